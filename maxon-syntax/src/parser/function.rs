//! Functions: signatures, parameters and bodies.

use super::decl::Container;
use super::{Parse, Parser};
use crate::ast::{Attribute, Conduct, ExprId, ExprKind, Function, FunctionBody, Literal, Param};
use crate::token::Kind;
use crate::{Code, Span};

impl Parser<'_> {
    pub(super) fn function(&mut self, is_static: bool, container: Container) -> Parse<Function> {
        self.in_generic_function = self.declares_type_parameters();
        let function = self.signature_and_body(is_static, container);
        self.in_generic_function = false;
        function
    }

    /// Whether `uses` follows the parameters of the function at the cursor.
    fn declares_type_parameters(&self) -> bool {
        let mut depth = 0;
        for ahead in 2.. {
            match self.nth(ahead) {
                Kind::LParen => depth += 1,
                Kind::RParen if depth == 1 => return self.nth(ahead + 1) == Kind::Uses,
                Kind::RParen if depth > 1 => depth -= 1,
                Kind::End if self.nth(ahead + 1) == Kind::Quoted => break,
                kind if depth == 0 || kind == Kind::Eof => break,
                _ => {}
            }
        }
        false
    }

    fn signature_and_body(&mut self, is_static: bool, container: Container) -> Parse<Function> {
        let (start, skips) = (self.bump(), self.skips);
        let name = self.new_word()?;
        if container == Container::File && self.source(name.span) == "maxon_force_segfault" {
            self.report(Code::RESERVED_NAME, name.span, "`maxon_force_segfault` is reserved", "choose another name");
        }
        self.expect(Kind::LParen)?;
        let params = self.list(Kind::RParen, Self::param)?;
        let uses = self.clause(Kind::Uses, Self::new_name)?;
        let lacks_returns =
            matches!(self.peek(), Kind::Name | Kind::Int | Kind::Float | Kind::Bool | Kind::Colon | Kind::Minus);
        if lacks_returns && !self.at_attributes() {
            return Err(self.refuse(
                Code::UNEXPECTED_TOKEN,
                "expected `returns`, `throws` or the end of the line",
                "write `returns Type`",
            ));
        }
        let returns = self.after(Kind::Returns, Self::ty)?;
        let throws = self.after(Kind::Throws, Self::ty)?;
        let constraints = if uses.is_empty() { Vec::new() } else { self.clause(Kind::Where, Self::constraint)? };
        let signature = self.since(start);
        let attributes = if self.at_attributes() { self.attributes()? } else { Vec::new() };
        let body = if container == Container::Interface {
            FunctionBody::Required
        } else if self.library && self.eat(Kind::Eq) {
            self.implementation(params.len() + usize::from(container != Container::File && !is_static))?
        } else {
            self.end_of_line()?;
            FunctionBody::Block(self.block(name)?)
        };
        Ok(Function {
            name,
            is_static,
            is_async: false,
            params,
            uses,
            constraints,
            returns,
            throws,
            attributes,
            signature,
            body,
            damaged: self.skips > skips,
        })
    }

    pub(super) fn param(&mut self) -> Parse<Param> {
        let name = self.new_word()?;
        if self.at(Kind::Colon) {
            return Err(self.refuse(
                Code::NO_USABLE_TYPE,
                "expected a type, found `:`",
                "a parameter is written `name Type`",
            ));
        }
        Ok(Param { name, ty: self.ty()?, default: self.after(Kind::Eq, Self::default_argument)? })
    }

    fn default_argument(&mut self) -> Parse<ExprId> {
        let alone = matches!(self.nth(1), Kind::Comma | Kind::RParen | Kind::Newline);
        let kind = match self.source(self.span()) {
            "__line__" if alone => ExprKind::CallerLine,
            "__file__" if alone => ExprKind::CallerFile,
            _ => return self.expr(),
        };
        let start = self.bump();
        Ok(self.alloc(kind, start))
    }

    fn at_attributes(&self) -> bool {
        self.library && self.at_word("__attributes")
    }

    /// `__attributes(word, word)`.
    fn attributes(&mut self) -> Parse<Vec<Attribute>> {
        let start = self.bump();
        self.expect(Kind::LParen)?;
        let attributes = self.list(Kind::RParen, |parser| {
            let span = parser.name()?.span;
            let word = parser.source(span);
            Ok(Attribute::named(word).ok_or_else(|| parser.unknown_attribute(word, span)).ok())
        })?;
        let attributes: Vec<_> = attributes.into_iter().flatten().collect();
        if attributes.iter().filter_map(|attribute| attribute.element_use()).count() > 1 {
            let message = "a function treats elements in one way only";
            self.report(Code::UNEXPECTED_TOKEN, self.since(start), message, "remove one of these attributes");
        }
        Ok(attributes)
    }

    /// The string after `does:`, for a function of `arity` parameters.
    fn conduct(&mut self, arity: usize) -> Parse<Vec<Conduct>> {
        let (span, words) = (self.span(), self.plain_string()?);
        let is_possible = |conduct: &Conduct| !matches!(*conduct, Conduct::Writes(position) if position >= arity);
        let known =
            |word| Conduct::named(word).filter(is_possible).ok_or_else(|| self.unknown_attribute(word, span)).ok();
        Ok(words.split(' ').filter_map(known).collect())
    }

    fn unknown_attribute(&mut self, word: &str, span: Span) {
        let help = "`maxon_syntax::ast::Attribute` and `Conduct` list the words";
        self.report(Code::UNEXPECTED_TOKEN, span, format!("`{word}` is no attribute of this function"), help);
    }

    /// `__intrinsic("name")` or `__runtime("symbol", does: "word word")`.
    fn implementation(&mut self, arity: usize) -> Parse<FunctionBody> {
        let intrinsic = self.at_word("__intrinsic");
        if !intrinsic && !self.at_word("__runtime") {
            return Err(self.expected(Code::MISSING_TOKEN, "`__intrinsic` or `__runtime`"));
        }
        self.bump();
        self.expect(Kind::LParen)?;
        let name = self.plain_string()?;
        let body = if intrinsic {
            FunctionBody::Intrinsic(name)
        } else {
            for kind in [Kind::Comma, Kind::Name, Kind::Colon] {
                self.expect(kind)?;
            }
            FunctionBody::Runtime { symbol: name, does: self.conduct(arity)? }
        };
        self.expect(Kind::RParen).map(|_| body)
    }

    pub(super) fn plain_string(&mut self) -> Parse<String> {
        match self.constant()?.value {
            Literal::String(text) => Ok(text),
            _ => Err(self.expected(Code::MISSING_TOKEN, "a string")),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{ParseOptions, SourceMap, parse};

    fn faults(declaration: &str, is_library: bool) -> Vec<String> {
        let mut sources = SourceMap::new();
        let file = sources.add("file.maxon", declaration);
        let options = ParseOptions { library: is_library.then_some(file).into_iter().collect(), ..Default::default() };
        parse(&sources, &options).diagnostics.into_iter().map(|fault| fault.message).collect()
    }

    #[test]
    fn attributes_are_validated() {
        let with = |words: &str| format!("function f(a int) __attributes({words}) = __intrinsic(\"retype\")\n");
        assert!(faults(&with("readsSlot, takesPosition"), true).is_empty());
        assert_eq!(faults(&with("readsSlots"), true), ["`readsSlots` is no attribute of this function"]);
        assert_eq!(faults(&with("readsSlot, readsElement"), true), ["a function treats elements in one way only"]);
        assert!(!faults(&with("readsSlot"), false).is_empty());
    }

    #[test]
    fn the_conduct_of_a_runtime_function_is_validated() {
        let with = |words: &str| format!("function f(a String) = __runtime(\"mx_f\", does: \"{words}\")\n");
        assert!(faults(&with("waits effect writes0"), true).is_empty());
        assert_eq!(faults(&with("wait"), true), ["`wait` is no attribute of this function"]);
        assert_eq!(faults(&with("writes1"), true), ["`writes1` is no attribute of this function"]);
    }
}
