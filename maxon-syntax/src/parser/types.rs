//! Types, and the further forms that a typealias may name.

use super::{Parse, Parser};
use crate::Code;
use crate::ast::{Applied, Constant, Ident, Path, Ranged, Type, TypeKind};
use crate::literal;
use crate::token::Kind;

impl Parser<'_> {
    /// A type in a signature, field or cast. The library, and a generic function, may write there whatever an alias could name.
    pub(super) fn ty(&mut self) -> Parse<Type> {
        if self.library || self.in_generic_function { self.any_type() } else { self.plain_type() }
    }

    fn plain_type(&mut self) -> Parse<Type> {
        let start = self.span();
        let kind = match self.peek() {
            Kind::Name | Kind::SelfType => TypeKind::Path(self.path()?),
            Kind::LParen => {
                self.bump();
                let elements = self.nested(|parser| parser.list(Kind::RParen, Self::ty))?;
                if elements.len() < 2 {
                    return Err(self.refuse(
                        Code::NO_USABLE_TYPE,
                        "a tuple type has two or more elements",
                        "remove the parentheses",
                    ));
                }
                self.ast.tuple_lengths.insert(elements.len());
                TypeKind::Tuple(elements)
            }
            Kind::Function => {
                let help = "name it first, as in `typealias Action = function(Item) returns bool`";
                return Err(self.refuse(Code::NO_USABLE_TYPE, "a function type is written only in a typealias", help));
            }
            keyword => {
                let kind = match keyword {
                    Kind::Bool => TypeKind::Bool,
                    Kind::Cstring => TypeKind::CString,
                    Kind::Int => TypeKind::Int,
                    Kind::Float => TypeKind::Float,
                    _ => return Err(self.expected(Code::NO_USABLE_TYPE, "a type")),
                };
                self.bump();
                kind
            }
        };
        Ok(Type { kind, span: self.since(start) })
    }

    pub(super) fn path(&mut self) -> Parse<Path> {
        let mut segments = vec![if self.at(Kind::SelfType) { self.ident() } else { self.name()? }];
        while self.at(Kind::Dot) && self.nth(1).is_word() {
            self.bump();
            segments.push(self.ident());
        }
        Ok(Path { span: self.since(segments[0].span), segments })
    }

    pub(super) fn applied(&mut self) -> Parse<Applied> {
        let path = self.path()?;
        let (mut length, mut args) = (None, Vec::new());
        if self.eat(Kind::With) {
            if self.at(Kind::Integer) {
                let span = self.span();
                length = Some((self.integer(), span));
            }
            args = if length.is_none() && self.eat(Kind::LParen) {
                let args = self.nested(|parser| parser.separated(Kind::Comma, Self::instance))?;
                self.expect(Kind::RParen).map(|_| args)?
            } else {
                let mut args = vec![self.nested(Self::instance)?];
                // What cannot start the next interface, constraint or parameter is a further argument.
                while self.at(Kind::Comma) && matches!(self.nth(1), Kind::Bool | Kind::Cstring | Kind::LParen) {
                    self.bump();
                    args.push(self.plain_type()?);
                }
                args
            };
        }
        Ok(Applied { span: self.since(path.span), path, length, args })
    }

    /// A type that may have arguments.
    pub(super) fn instance(&mut self) -> Parse<Type> {
        if !matches!(self.peek(), Kind::Name | Kind::SelfType) {
            return self.plain_type();
        }
        let applied = self.applied()?;
        let span = applied.span;
        let kind =
            if applied.args.is_empty() { TypeKind::Path(applied.path) } else { TypeKind::Applied(Box::new(applied)) };
        Ok(Type { kind, span })
    }

    /// What a typealias names. Nothing follows it, so its arguments need no parentheses.
    pub(super) fn alias_body(&mut self) -> Parse<Type> {
        let mut ty = self.any_type()?;
        if let TypeKind::Applied(applied) = &mut ty.kind {
            while self.eat(Kind::Comma) {
                applied.args.push(self.instance()?);
            }
            ty.span = self.since(ty.span);
            applied.span = ty.span;
        }
        Ok(ty)
    }

    fn any_type(&mut self) -> Parse<Type> {
        let start = self.span();
        let kind = match (self.peek(), self.nth(1)) {
            (Kind::Int | Kind::Float, Kind::LParen) => TypeKind::Ranged(Box::new(self.ranged()?)),
            (Kind::Function, _) => self.nested(Self::function_type)?,
            (Kind::Name, Kind::LParen) if self.at_word("bits") => {
                self.at += 2;
                if !self.at(Kind::Integer) {
                    return Err(self.expected(Code::MISSING_TOKEN, "a number of bits"));
                }
                let width = self.integer();
                self.expect(Kind::RParen).map(|_| TypeKind::Bits(width))?
            }
            (Kind::Name, Kind::Newline) if literal::machine_type(self.source(start)).is_some() => {
                let name = self.bump_text();
                let base = if name.starts_with('f') { "float" } else { "int" };
                self.report(
                    Code::NO_USABLE_TYPE,
                    start,
                    format!("`{name}` is not a type"),
                    format!("write `{base}({name}.min to {name}.max)`"),
                );
                TypeKind::Error
            }
            _ => return self.instance(),
        };
        Ok(Type { kind, span: self.since(start) })
    }

    fn ranged(&mut self) -> Parse<Ranged> {
        let float = self.at(Kind::Float);
        self.at += 2;
        let low = self.bound()?;
        let Some(inclusive) = self.range_operator() else {
            return Err(self.expected(Code::MISSING_TOKEN, "`to` or `upto`"));
        };
        let high = self.bound()?;
        self.expect(Kind::RParen).map(|_| Ranged { float, low, high, inclusive })
    }

    fn bound(&mut self) -> Parse<Constant> {
        if !self.at_number() && !self.at_limit() {
            return Err(self.expected(Code::MISSING_TOKEN, "a number or a limit such as `i64.max`"));
        }
        self.constant()
    }

    /// Consumes `to` or `upto`, and says whether it includes its bound.
    pub(super) fn range_operator(&mut self) -> Option<bool> {
        let inclusive = self.eat(Kind::To);
        (inclusive || self.eat(Kind::Upto)).then_some(inclusive)
    }

    fn function_type(&mut self) -> Parse<TypeKind> {
        self.bump();
        self.expect(Kind::LParen)?;
        let params = self.list(Kind::RParen, Self::function_type_param)?;
        Ok(TypeKind::Function { params, returns: self.after(Kind::Returns, Self::ty)?.map(Box::new) })
    }

    fn function_type_param(&mut self) -> Parse<(Option<Ident>, Type)> {
        let type_follows = (self.nth(1).is_word() && self.nth(1) != Kind::With) || self.nth(1) == Kind::LParen;
        let name = (self.peek().is_word() && type_follows).then(|| self.ident());
        Ok((name, self.ty()?))
    }
}
