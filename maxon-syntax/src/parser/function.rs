//! Functions: signatures, parameters and bodies.

use super::decl::Container;
use super::{Parse, Parser};
use crate::Code;
use crate::ast::{ExprId, ExprKind, Function, FunctionBody, Literal, Param};
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn function(&mut self, is_static: bool, container: Container) -> Parse<Function> {
        let (start, skips) = (self.bump(), self.skips);
        let name = self.new_word()?;
        if container == Container::File && self.source(name.span) == "maxon_force_segfault" {
            self.report(Code::RESERVED_NAME, name.span, "`maxon_force_segfault` is reserved", "choose another name");
        }
        self.expect(Kind::LParen)?;
        let params = self.list(Kind::RParen, Self::param)?;
        if matches!(self.peek(), Kind::Name | Kind::Int | Kind::Float | Kind::Bool | Kind::Colon | Kind::Minus) {
            return Err(self.refuse(
                Code::UNEXPECTED_TOKEN,
                "expected `returns`, `throws` or the end of the line",
                "write `returns Type`",
            ));
        }
        let returns = self.after(Kind::Returns, Self::ty)?;
        let throws = self.after(Kind::Throws, Self::ty)?;
        let signature = self.since(start);
        let body = if container == Container::Interface {
            FunctionBody::Required
        } else if self.library && self.eat(Kind::Eq) {
            self.implementation()?
        } else {
            self.end_of_line()?;
            FunctionBody::Block(self.block(name)?)
        };
        Ok(Function { name, is_static, params, returns, throws, signature, body, damaged: self.skips > skips })
    }

    fn param(&mut self) -> Parse<Param> {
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

    /// `__intrinsic("name")` or `__runtime("symbol", does: "what")`.
    fn implementation(&mut self) -> Parse<FunctionBody> {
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
            FunctionBody::Runtime { symbol: name, does: self.plain_string()? }
        };
        self.expect(Kind::RParen).map(|_| body)
    }

    fn plain_string(&mut self) -> Parse<String> {
        match self.constant()?.value {
            Literal::String(text) => Ok(text),
            _ => Err(self.expected(Code::MISSING_TOKEN, "a string")),
        }
    }
}
