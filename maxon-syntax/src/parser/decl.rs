//! Declarations other than functions.

use super::{Parse, Parser};
use crate::ast::*;
use crate::token::Kind;
use crate::{Code, Span};

/// What a declaration is written in, which decides the kinds it may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    File,
    Record,
    Enum,
    Interface,
    Extension,
}

impl Parser<'_> {
    pub(super) fn file(&mut self) {
        self.skip_newlines();
        while !self.at(Kind::Eof) {
            self.recovering(|parser| parser.decl(Container::File).map(|decl| parser.ast.decls.push(decl)));
            self.skip_newlines();
        }
    }

    /// Whether the line at the cursor can only be a declaration, so that a block still open lacks its `end`.
    pub(super) fn at_declaration(&self) -> bool {
        use Kind::*;
        match self.peek() {
            Function => self.nth(1).is_word(),
            Type | Enum | Union | Interface | Extension | Typealias => {
                self.nth(1) == Name && self.indent(self.span()) == 0
            }
            Export | Public | Static => {
                matches!(self.nth(1), Function | Async | Static | Type | Enum | Union | Interface)
            }
            _ => false,
        }
    }

    fn modifier(&self) -> Option<Visibility> {
        match self.peek() {
            Kind::Export => Some(Visibility::Export),
            Kind::Public => Some(Visibility::Public),
            _ => (self.at_word("module") && self.nth(1).is_word()).then_some(Visibility::Module),
        }
    }

    /// The `///` lines right above `start`.
    fn doc(&self, start: Span) -> Option<String> {
        let before = self.ast.comments.partition_point(|comment| comment.end <= start.start);
        let (mut lines, mut next) = (Vec::new(), start.start as usize);
        for &comment in self.ast.comments[..before].iter().rev() {
            let adjacent = self.text[..next].trim_end().len() <= comment.end as usize;
            let Some(line) = self.source(comment).strip_prefix("///").filter(|_| adjacent) else { break };
            lines.push(line.strip_prefix(' ').unwrap_or(line));
            next = comment.start as usize;
        }
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn decl(&mut self, container: Container) -> Parse<Decl> {
        let start = self.span();
        let visibility = self.modifier().inspect(|_| self.at += 1).unwrap_or_default();
        while self.modifier().is_some() {
            let second = self.bump();
            self.report(
                Code::UNEXPECTED_TOKEN,
                second,
                "a declaration takes one visibility modifier",
                "remove one of them",
            );
        }
        let early_async = self.async_modifier();
        let is_static = container != Container::File && self.eat(Kind::Static);
        let async_word = early_async.or_else(|| self.async_modifier());
        let is_message = visibility >= Visibility::Export
            && !is_static
            && matches!(container, Container::Record | Container::Extension);
        if let Some(word) = async_word.filter(|_| !is_message) {
            self.report(
                Code::UNEXPECTED_TOKEN,
                word,
                "only a message, which is an exported instance method of a type, can be declared `async`",
                "remove `async`: any function that waits can be started as a coroutine, with `async` before the call",
            );
        }
        let kind = match (self.peek(), container) {
            (Kind::Function, _) => {
                let is_async = is_message && async_word.is_some();
                DeclKind::Function(Box::new(Function { is_async, ..self.function(is_static, container)? }))
            }
            (Kind::Let | Kind::Var, Container::Record) if !is_static => DeclKind::Field(self.field()?),
            (Kind::Let | Kind::Var, Container::Record | Container::File) => DeclKind::Global(self.global()?),
            (Kind::Typealias, _) if !is_static && container != Container::Enum => DeclKind::Alias(self.alias()?),
            (Kind::Type, Container::File) => DeclKind::Record(self.record()?),
            (Kind::Enum | Kind::Union, Container::File) => DeclKind::Enum(self.enumeration()?),
            (Kind::Interface, Container::File) => DeclKind::Interface(self.interface()?),
            (Kind::Extension, Container::File) => DeclKind::Extension(self.extension()?),
            (_, Container::File) if self.at_word("test") && self.nth(1) == Kind::Quoted && start == self.span() => {
                DeclKind::Test(self.test()?)
            }
            (_, Container::File) if self.at_extern() => DeclKind::Function(Box::new(self.extern_function()?)),
            _ if self.at_extern() => {
                let help = "move it out of this type";
                return Err(self.refuse(Code::UNSUPPORTED, "a C function is declared at the top level", help));
            }
            (_, Container::File) => return Err(self.expected(Code::UNEXPECTED_TOKEN, "a declaration")),
            (_, Container::Record) => {
                return Err(self.expected(Code::UNEXPECTED_TOKEN, "`let`, `var`, `function` or `typealias`"));
            }
            _ => return Err(self.expected(Code::UNEXPECTED_TOKEN, "`function`")),
        };
        Ok(Decl { visibility, kind, doc: self.doc(start), span: self.since(start) })
    }

    fn async_modifier(&mut self) -> Option<Span> {
        (self.at(Kind::Async) && matches!(self.nth(1), Kind::Function | Kind::Static)).then(|| self.bump())
    }

    fn global(&mut self) -> Parse<Global> {
        let mutable = self.mutability();
        let name = self.new_name()?;
        Ok(Global { name, mutable, value: self.initializer()? })
    }

    fn field(&mut self) -> Parse<Field> {
        let mutable = self.mutability();
        let name = self.new_word()?;
        let ty = self.after(Kind::As, Self::ty)?;
        if ty.is_none() && !self.at(Kind::Eq) {
            return Err(self.refuse(
                Code::MISSING_TOKEN,
                "expected `as` or `=` after a field's name",
                "write `var name as Type`",
            ));
        }
        Ok(Field { name, mutable, ty, default: self.after(Kind::Eq, Self::expr)? })
    }

    fn alias(&mut self) -> Parse<Alias> {
        self.bump();
        let name = self.new_name()?;
        self.expect(Kind::Eq)?;
        Ok(Alias { name, ty: self.alias_body()?, parent: self.after(Kind::Implements, Self::instance)? })
    }

    /// Whether the cursor is at a declaration that cannot be a member.
    fn at_top_level_only(&self) -> bool {
        let at = usize::from(self.modifier().is_some());
        let keyword = matches!(self.nth(at), Kind::Type | Kind::Enum | Kind::Union | Kind::Interface | Kind::Extension);
        keyword && self.nth(at + 1) == Kind::Name && self.indent(self.span()) == 0
    }

    fn members(&mut self, name: Ident, container: Container) -> Parse<Vec<Decl>> {
        self.end_of_line()?;
        let mut members = Vec::new();
        let ends = |parser: &Self| parser.at(Kind::End) || parser.at_top_level_only();
        self.lines(name, Code::WRONG_END_LABEL, ends, |parser| {
            parser.decl(container).map(|member| members.push(member))
        })?;
        Ok(members)
    }

    pub(super) fn clause<T>(&mut self, keyword: Kind, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        Ok(self.after(keyword, |parser| parser.separated(Kind::Comma, item))?.unwrap_or_default())
    }

    pub(super) fn constraint(&mut self) -> Parse<Constraint> {
        let param = self.name()?;
        self.expect(Kind::Is)?;
        Ok(Constraint { param, bounds: self.separated(Kind::And, Self::applied)? })
    }

    fn record(&mut self) -> Parse<Record> {
        self.bump();
        let name = self.new_name()?;
        Ok(Record {
            name,
            uses: self.clause(Kind::Uses, Self::new_name)?,
            implements: self.clause(Kind::Implements, Self::applied)?,
            constraints: self.clause(Kind::Where, Self::constraint)?,
            members: self.members(name, Container::Record)?,
        })
    }

    fn interface(&mut self) -> Parse<Interface> {
        self.bump();
        let name = self.new_name()?;
        let mut uses = self.clause(Kind::Uses, Self::new_name)?;
        let extends = self.clause(Kind::Extends, Self::name)?;
        if uses.is_empty() {
            uses = self.clause(Kind::Uses, Self::new_name)?;
        }
        Ok(Interface { name, extends, uses, members: self.members(name, Container::Interface)? })
    }

    fn extension(&mut self) -> Parse<Extension> {
        self.bump();
        let name =
            if matches!(self.peek(), Kind::Int | Kind::Float | Kind::Bool) { self.ident() } else { self.name()? };
        Ok(Extension {
            name,
            implements: self.clause(Kind::Implements, Self::applied)?,
            constraints: self.clause(Kind::Where, Self::constraint)?,
            members: self.members(name, Container::Extension)?,
        })
    }

    fn enumeration(&mut self) -> Parse<Enum> {
        let is_union = self.at(Kind::Union);
        self.bump();
        let name = self.new_name()?;
        let implements = self.clause(Kind::Implements, Self::applied)?;
        self.end_of_line()?;
        let (mut cases, mut members) = (Vec::new(), Vec::new());
        let ends = |parser: &Self| parser.at_end_of_cases() || parser.at_top_level_only();
        self.lines(name, Code::WRONG_END_LABEL, ends, |parser| {
            if parser.peek().is_word() && parser.nth(1).is_word() {
                parser.decl(Container::Enum).map(|member| members.push(member))
            } else {
                parser.case(is_union).map(|case| cases.push(case))
            }
        })?;
        Ok(Enum { name, is_union, implements, cases, members })
    }

    /// Whether the cursor is at an `end` that is not the name of a case.
    fn at_end_of_cases(&self) -> bool {
        if !self.at(Kind::End) || self.nth(1) != Kind::Newline {
            return self.at(Kind::End) && !matches!(self.nth(1), Kind::Eq | Kind::LParen);
        }
        // A lone `end` is a case if only cases and methods lie between it and another `end`.
        let lines = self.tokens[self.at + 2..].split(|token| token.kind == Kind::Newline);
        let next = lines.filter(|line| !line.is_empty()).find(|line| {
            let declares = line.get(1).is_some_and(|second| second.kind.is_word() || second.kind == Kind::Quoted);
            declares || matches!(line[0].kind, Kind::End | Kind::Eof)
        });
        !next.is_some_and(|line| line[0].kind == Kind::End || self.indent(line[0].span) > 0)
    }

    fn case(&mut self, is_union: bool) -> Parse<Case> {
        let (start, doc) = (self.span(), self.doc(self.span()));
        if !is_union && matches!(self.peek(), Kind::StringOpen | Kind::Quoted) {
            let Constant { value, span } = self.constant()?;
            let (Literal::String(text) | Literal::Character(text)) = &value else { return Err(super::Reported) };
            let name = Ident { name: self.names.intern(text), span };
            return Ok(Case { name, payload: vec![], raw: Some(self.alloc(ExprKind::Literal(value), start)), doc });
        }
        let name = self.new_word()?;
        if !is_union && self.at(Kind::LParen) {
            return Err(self.refuse(
                Code::UNEXPECTED_TOKEN,
                "an enum's case carries no values",
                "declare a `union` instead",
            ));
        }
        let payload = self
            .after(Kind::LParen, |parser| parser.list(Kind::RParen, |parser| Ok((parser.new_word()?, parser.ty()?))))?;
        Ok(Case { name, payload: payload.unwrap_or_default(), raw: self.after(Kind::Eq, Self::expr)?, doc })
    }

    fn test(&mut self) -> Parse<Test> {
        self.bump();
        let name = self.quoted_label();
        if self.names[name.name].is_empty() {
            self.report(Code::UNNAMED_TEST, name.span, "a test needs a name", "say between the quotes what it checks");
        }
        self.end_of_line()?;
        let skips = self.skips;
        let body = self.block(name)?;
        if self.source(body.end) == "end" {
            let help = format!("write `end '{}'`", &self.names[name.name]);
            self.report(Code::WRONG_END_LABEL, body.end, "a test's `end` must repeat its name", help);
        }
        Ok(Test { name, body, damaged: self.skips > skips })
    }
}
