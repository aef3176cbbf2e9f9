//! Operands: literals, names and bracketed forms.

use unicode_segmentation::UnicodeSegmentation;

use super::{Parse, Parser};
use crate::ast::*;
use crate::token::Kind;
use crate::{Code, Span, literal};

impl Parser<'_> {
    pub(super) fn atom(&mut self) -> Parse<ExprId> {
        let start = self.span();
        let kind = match self.peek() {
            Kind::StringOpen => return self.string(),
            _ if self.at_constant() => self.constant().map(|constant| ExprKind::Literal(constant.value)),
            Kind::LParen => self.parenthesized(),
            Kind::LBracket => self.collection(),
            Kind::Match => self.matching(true).map(ExprKind::Match),
            Kind::Function => self.closure(),
            Kind::Sizeof => self.type_operand().map(ExprKind::SizeOf),
            Kind::Countof => self.type_operand().map(ExprKind::CountOf),
            Kind::Name | Kind::SelfType if self.at_typed_literal() => self.typed_literal(),
            _ => self.named(),
        }?;
        Ok(self.alloc(kind, start))
    }

    fn named(&mut self) -> Parse<ExprKind> {
        match self.peek() {
            keyword @ (Kind::While | Kind::For | Kind::End) => {
                let message = format!("{} cannot be used as a value", keyword.describe());
                Err(self.refuse(Code::UNSUPPORTED, message, "if it names a parameter, rename that"))
            }
            Kind::Try | Kind::Not | Kind::Async | Kind::Await => Err(self.refuse(
                Code::NO_USABLE_VALUE,
                "expected an operand",
                "put the expression that starts here in parentheses",
            )),
            _ if self.at_word("__line__") || self.at_word("__file__") => {
                let message = format!("`{}` can only be a parameter's default", self.source(self.span()));
                Err(self.refuse(Code::MISPLACED_CALLER_LOCATION, message, "call a function that has such a parameter"))
            }
            _ if self.eat(Kind::SelfValue) => Ok(ExprKind::SelfValue),
            kind if kind.is_word() => Ok(ExprKind::Name(self.ident().name)),
            _ => Err(self.expected(Code::NO_USABLE_VALUE, "an expression")),
        }
    }

    fn parenthesized(&mut self) -> Parse<ExprKind> {
        self.bump();
        if self.at(Kind::RParen) {
            return Err(self.expected(Code::NO_USABLE_VALUE, "an expression"));
        }
        let elements = self.list(Kind::RParen, Self::expr)?;
        if let [only] = elements[..] {
            return Ok(ExprKind::Paren(only));
        }
        self.ast.tuple_lengths.insert(elements.len());
        Ok(ExprKind::Tuple(elements))
    }

    fn collection(&mut self) -> Parse<ExprKind> {
        self.bump();
        let (mut elements, mut pairs) = (Vec::new(), Vec::new());
        self.list(Kind::RBracket, |parser| {
            let first = parser.expr()?;
            if pairs.is_empty() && !(elements.is_empty() && parser.at(Kind::Colon)) {
                elements.push(first);
            } else {
                parser.expect(Kind::Colon)?;
                pairs.push((first, parser.expr()?));
            }
            Ok(())
        })?;
        Ok(if pairs.is_empty() { ExprKind::Array(elements) } else { ExprKind::Map(pairs) })
    }

    fn closure(&mut self) -> Parse<ExprKind> {
        self.bump();
        self.expect(Kind::LParen)?;
        let params = self.list(Kind::RParen, |parser| {
            let name = parser.new_word()?;
            let untyped = matches!(parser.peek(), Kind::Comma | Kind::RParen | Kind::Newline);
            Ok((name, if untyped { None } else { Some(parser.ty()?) }))
        })?;
        self.expect(Kind::Gives)?;
        Ok(ExprKind::Closure(params, self.expr()?))
    }

    fn type_operand(&mut self) -> Parse<Type> {
        self.bump();
        self.expect(Kind::LParen)?;
        let ty = self.instance()?;
        self.expect(Kind::RParen).map(|_| ty)
    }

    /// Whether the path at the cursor is followed by `{fields}` or `from literal`.
    fn at_typed_literal(&self) -> bool {
        let after = (1..).step_by(2).find(|&at| self.nth(at) != Kind::Dot || !self.nth(at + 1).is_word()).unwrap_or(1);
        matches!(
            (self.nth(after), self.nth(after + 1)),
            (Kind::LBrace, _) | (Kind::From, Kind::StringOpen | Kind::Quoted | Kind::LBracket)
        )
    }

    fn typed_literal(&mut self) -> Parse<ExprKind> {
        let path = self.path()?;
        if self.eat(Kind::From) {
            return Ok(ExprKind::From(path, self.atom()?));
        }
        self.bump();
        let fields = self.list(Kind::RBrace, |parser| {
            let name = parser.word()?;
            parser.expect(Kind::Colon)?;
            Ok((name, parser.expr()?))
        })?;
        Ok(ExprKind::Record(path, fields))
    }

    pub(super) fn string(&mut self) -> Parse<ExprId> {
        let start = self.span();
        let kind = self.string_kind()?;
        Ok(self.alloc(kind, start))
    }

    fn string_kind(&mut self) -> Parse<ExprKind> {
        self.bump();
        let mut parts = Vec::new();
        while !self.eat(Kind::StringClose) {
            if self.at(Kind::StringText) {
                let span = self.bump();
                parts.push(StringPart::Text(self.unescape(span, true).unwrap_or_default()));
                continue;
            }
            self.expect(Kind::HoleOpen)?;
            let value = self.expr()?;
            let spec = self.at(Kind::HoleSpec).then(|| self.bump()).map(|span| self.source(span)[1..].to_owned());
            self.expect(Kind::HoleClose)?;
            parts.push(StringPart::Value(value, spec));
        }
        Ok(match &mut parts[..] {
            [] => ExprKind::Literal(Literal::String(String::new())),
            [StringPart::Text(text)] => ExprKind::Literal(Literal::String(std::mem::take(text))),
            _ => ExprKind::Interpolation(parts),
        })
    }

    fn unescape(&mut self, span: Span, braces: bool) -> Option<String> {
        literal::unescape(self.source(span), span, braces).map_err(|error| self.diagnostics.push(*error)).ok()
    }

    pub(super) fn at_number(&self) -> bool {
        matches!(self.nth(usize::from(self.at(Kind::Minus))), Kind::Integer | Kind::Decimal)
    }

    pub(super) fn at_limit(&self) -> bool {
        self.nth(1) == Kind::Dot
            && matches!(self.source(self.token(2).span), "min" | "max")
            && literal::machine_type(self.source(self.span())).is_some()
    }

    pub(super) fn at_constant(&self) -> bool {
        matches!(self.peek(), Kind::StringOpen | Kind::Quoted | Kind::Bytes | Kind::True | Kind::False)
            || self.at_number()
            || self.at_limit()
    }

    /// A literal without interpolation.
    pub(super) fn constant(&mut self) -> Parse<Constant> {
        let start = self.span();
        let value = match self.peek() {
            Kind::StringOpen => match self.string_kind()? {
                ExprKind::Literal(value) => value,
                _ => {
                    return Err(self.refuse(
                        Code::NO_USABLE_VALUE,
                        "this string cannot be interpolated",
                        "write `\\{` for a brace",
                    ));
                }
            },
            Kind::Quoted => self.character(),
            Kind::Bytes => self.bytes(),
            Kind::True | Kind::False => Literal::Bool(self.bump_text() == "true"),
            _ if self.at_number() => self.number(),
            _ => {
                let limit = literal::machine_type(self.source(start)).filter(|_| self.at_limit());
                let Some(limit) = limit else { return Err(self.expected(Code::NO_USABLE_VALUE, "a literal")) };
                self.at += 2;
                Literal::Limit(Limit { max: self.bump_text() == "max", ..limit })
            }
        };
        Ok(Constant { value, span: self.since(start) })
    }

    fn number(&mut self) -> Literal {
        let (start, negative) = (self.span(), self.eat(Kind::Minus));
        let (kind, digits) = (self.peek(), self.source(self.span()));
        self.bump();
        let (value, help) = match kind {
            Kind::Integer => {
                (literal::integer(digits, negative).map(Literal::Int), "integers lie within `i64.min to i64.max`")
            }
            _ => (literal::float(digits, negative).map(Literal::Float), "floats lie within `f64.min to f64.max`"),
        };
        value.unwrap_or_else(|| {
            self.report(Code::NUMBER_TOO_LARGE, self.since(start), "this number is too large", help);
            if kind == Kind::Integer { Literal::Int(1) } else { Literal::Float(1.0) }
        })
    }

    /// Consumes the integer token at the cursor.
    pub(super) fn integer(&mut self) -> i64 {
        if let Literal::Int(value) = self.number() { value } else { 1 }
    }

    fn character(&mut self) -> Literal {
        let span = self.bump();
        let text = self.unescape(Span { start: span.start + 1, end: span.end - 1, ..span }, false);
        match text.as_ref().map(|text| text.graphemes(true).count()) {
            Some(0) => self.report(
                Code::NOT_ONE_CHARACTER,
                span,
                "this character literal is empty",
                "for an empty string, write `\"\"`",
            ),
            Some(2..) => self.report(
                Code::NOT_ONE_CHARACTER,
                span,
                "this is more than one character",
                "a string is written in double quotes",
            ),
            _ => {}
        }
        Literal::Character(text.unwrap_or_else(|| " ".to_owned()))
    }

    fn bytes(&mut self) -> Literal {
        let span = self.bump();
        let text = self.unescape(Span { start: span.start + 2, end: span.end - 1, ..span }, false).unwrap_or_default();
        Literal::Bytes(text.chars().map(u8::try_from).collect::<Result<_, _>>().unwrap_or_else(|_| {
            self.report(
                Code::INVALID_ESCAPE,
                span,
                "a byte string holds no character above U+00FF",
                "write each byte as `\\xNN`",
            );
            Vec::new()
        }))
    }
}
