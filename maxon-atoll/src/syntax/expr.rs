//! The grammar of statements and expressions.

use maxon_syntax::{Code, Diagnostic, MAX_CHAIN, Span};

use super::ast::{Arm, Child, Expr, ExprKind, Name, Operator, Piece};
use super::lexer::{Kind, Token};
use super::{Parse, Parser};

impl<'a> Parser<'a> {
    fn node(&self, kind: ExprKind<'a>, start: Span) -> Expr<'a> {
        Expr { kind, span: self.since(start) }
    }

    pub(super) fn block(&mut self) -> Parse<Expr<'a>> {
        let start = self.peek().span;
        self.expect("{")?;
        let (mut statements, outer, mut tallest) = (Vec::new(), self.chain, self.chain);
        while !self.eat("}") {
            if self.is("fn") || self.is("struct") {
                return Err(Box::new(
                    self.expected(Code::MISSING_TOKEN, "`}`").with_label(start, "this block is never closed"),
                ));
            }
            statements.push(self.nested(true, Self::statement)?);
            tallest = tallest.max(std::mem::replace(&mut self.chain, outer));
            self.eat(";");
        }
        self.chain = tallest;
        Ok(self.node(ExprKind::Block(statements), start))
    }

    fn statement(&mut self) -> Parse<Expr<'a>> {
        let start = self.peek().span;
        let mutable = self.eat("mut");
        if mutable || matches!(self.after_pattern(), ":=" | ":") {
            let pattern = self.pattern()?;
            let ty = if self.eat(":") { Some(self.ty()?) } else { None };
            self.expect(if ty.is_some() { "=" } else { ":=" })?;
            let value = Box::new(self.expr()?);
            return Ok(self.node(ExprKind::Let { mutable, pattern, ty, value }, start));
        }
        let target = self.expr()?;
        let operator = match self.fixed(0) {
            "=" => None,
            symbol @ ("+=" | "-=" | "*=" | "/=" | "%=") => operator(&symbol[..1]).map(|(operator, _)| operator),
            _ => return Ok(target),
        };
        self.bump();
        let value = Box::new(self.expr()?);
        Ok(self.node(ExprKind::Assign(Box::new(target), operator, value), start))
    }

    /// The symbol after the name, or the tuple of names, at the cursor.
    fn after_pattern(&self) -> &'a str {
        let (mut distance, mut open) = (0, 0);
        loop {
            match self.fixed(distance) {
                "(" => open += 1,
                ")" if open > 0 => open -= 1,
                "," if open > 0 => {}
                _ if self.ahead(distance).kind == Kind::Name => {}
                _ => return "",
            }
            distance += 1;
            if open == 0 {
                return self.fixed(distance);
            }
        }
    }

    fn expr(&mut self) -> Parse<Expr<'a>> {
        self.binary(0)
    }

    /// The expression between a keyword and its block.
    fn header(&mut self) -> Parse<Child<'a>> {
        self.nested(false, Self::expr).map(Box::new)
    }

    fn operand(&mut self, rule: impl FnOnce(&mut Self) -> Parse<Expr<'a>>) -> Parse<Child<'a>> {
        self.nested(self.allows_records, rule).map(Box::new)
    }

    /// Counts one more level of an expression that grows to the left.
    fn lengthen(&mut self) -> Parse<()> {
        self.chain += 1;
        if self.chain > MAX_CHAIN {
            let message = format!("this statement has more than {MAX_CHAIN} operators");
            return Err(Box::new(Diagnostic::new(Code::UNSUPPORTED, self.peek().span, message)));
        }
        Ok(())
    }

    fn binary(&mut self, above: u8) -> Parse<Expr<'a>> {
        let mut left = self.unary()?;
        while let Some((operator, level)) = operator(self.fixed(0)).filter(|&(_, level)| level > above)
            && !(operator == Operator::Subtract && self.peek().starts_line)
        {
            self.bump();
            self.lengthen()?;
            let (start, right) = (left.span, self.binary(level)?);
            left = self.node(ExprKind::Binary(operator, Box::new(left), Box::new(right)), start);
        }
        Ok(left)
    }

    pub(super) fn unary(&mut self) -> Parse<Expr<'a>> {
        let start = self.peek().span;
        let is_not = self.is("!");
        if !(self.eat("!") || self.eat("-")) {
            return self.postfix();
        }
        let kind = match self.operand(Self::unary)? {
            operand if is_not => ExprKind::Not(operand),
            operand if let ExprKind::Int(value) = operand.kind => ExprKind::Int(-value),
            operand => ExprKind::Negate(operand),
        };
        Ok(self.node(kind, start))
    }

    fn postfix(&mut self) -> Parse<Expr<'a>> {
        let mut base = self.atom()?;
        loop {
            let start = base.span;
            let kind = if self.eat(".") {
                let name = if self.peek().kind == Kind::Number { name_of(self.bump()) } else { self.name()? };
                match self.eat_on_line("(") {
                    true => ExprKind::Method(Box::new(base), name, self.list(")", Self::expr)?),
                    false => ExprKind::Field(Box::new(base), name),
                }
            } else if self.eat_on_line("[") {
                let index = self.nested(true, Self::expr)?;
                self.expect("]")?;
                ExprKind::Index(Box::new(base), Box::new(index))
            } else if self.eat("?") {
                ExprKind::Propagate(Box::new(base))
            } else if self.eat("catch") {
                ExprKind::Catch(Box::new(base), self.arms()?)
            } else {
                return Ok(base);
            };
            self.lengthen()?;
            base = self.node(kind, start);
        }
    }

    fn atom(&mut self) -> Parse<Expr<'a>> {
        let token = self.peek();
        let kind = match (token.kind, self.fixed(0)) {
            (Kind::Name, _) => self.named()?,
            (Kind::Number, _) => ExprKind::Int(number(self.bump())?),
            (Kind::StringOpen, _) => self.string()?,
            (_, "{") => return self.block(),
            (_, "(") => match self.parenthesized(Self::expr)? {
                mut items if items.len() == 1 => items.remove(0).kind,
                items => ExprKind::Tuple(items),
            },
            (
                _,
                "[" | "true" | "false" | "if" | "for" | "match" | "spawn" | "return" | "error" | "break" | "continue",
            ) => {
                let keyword = self.bump().text;
                self.introduced_by(keyword)?
            }
            _ => return Err(self.expected(Code::NO_USABLE_VALUE, "an expression")),
        };
        Ok(self.node(kind, token.span))
    }

    fn introduced_by(&mut self, keyword: &str) -> Parse<ExprKind<'a>> {
        Ok(match keyword {
            "[" => ExprKind::List(self.list("]", Self::expr)?),
            "true" | "false" => ExprKind::Bool(keyword == "true"),
            "if" => {
                let (condition, then) = (self.header()?, Box::new(self.block()?));
                let rest = |parser: &mut Self| if parser.is("if") { parser.atom() } else { parser.block() };
                let otherwise = if self.eat("else") { Some(self.lengthen().and_then(|()| rest(self))?) } else { None };
                ExprKind::If(condition, then, otherwise.map(Box::new))
            }
            "for" if self.after_pattern() == "in" => {
                let pattern = self.pattern()?;
                self.bump();
                ExprKind::For(pattern, self.header()?, Box::new(self.block()?))
            }
            "for" => ExprKind::While(if self.is("{") { None } else { Some(self.header()?) }, Box::new(self.block()?)),
            "match" => ExprKind::Match(self.header()?, self.arms()?),
            "spawn" => ExprKind::Spawn(Box::new(self.block()?)),
            "return" if self.peek().starts_line || matches!(self.fixed(0), "}" | "," | ";") => ExprKind::Return(None),
            "return" => ExprKind::Return(Some(self.operand(Self::expr)?)),
            "error" => ExprKind::Fail(self.operand(Self::expr)?),
            "break" => ExprKind::Break,
            _ => ExprKind::Continue,
        })
    }

    /// A variable, a call or a record.
    fn named(&mut self) -> Parse<ExprKind<'a>> {
        let brace = if self.fixed(1) == "." && self.ahead(2).kind == Kind::Name { 3 } else { 1 };
        if self.allows_records && self.fixed(brace) == "{" && !self.ahead(brace).starts_line {
            let path = self.path()?;
            self.bump();
            let field = |parser: &mut Self| {
                let name = parser.name()?;
                Ok((name, if parser.eat(":") { parser.expr()? } else { parser.node(ExprKind::Name(name), name.span) }))
            };
            return Ok(ExprKind::Record(path, self.list("}", field)?));
        }
        let name = self.name()?;
        Ok(if self.eat_on_line("(") { ExprKind::Call(name, self.list(")", Self::expr)?) } else { ExprKind::Name(name) })
    }

    fn arms(&mut self) -> Parse<Vec<Arm<'a>>> {
        self.expect("{")?;
        self.list("}", |parser| {
            let pattern = parser.pattern()?;
            parser.expect("=>")?;
            Ok(Arm { pattern, body: parser.statement()? })
        })
    }

    fn string(&mut self) -> Parse<ExprKind<'a>> {
        self.bump();
        let mut pieces = Vec::new();
        loop {
            let token = self.bump();
            pieces.push(match token.kind {
                Kind::StringText => Piece::Text(unescape(token)?),
                Kind::HoleOpen => {
                    let value = self.nested(true, Self::expr)?;
                    self.expect("}").map(|()| Piece::Value(value))?
                }
                _ => return Ok(ExprKind::Text(pieces)),
            });
        }
    }
}

fn operator(symbol: &str) -> Option<(Operator, u8)> {
    Operator::ALL.into_iter().find(|(_, spelling, _)| *spelling == symbol).map(|(operator, _, level)| (operator, level))
}

fn name_of(token: Token<'_>) -> Name<'_> {
    Name { text: token.text, span: token.span }
}

fn number(token: Token<'_>) -> Parse<i128> {
    let digits = token.text.replace('_', "");
    let parsed = match digits.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2),
        _ => digits.parse(),
    };
    parsed.map(i128::from).map_err(|error| {
        let (code, fault) = if *error.kind() == std::num::IntErrorKind::PosOverflow {
            (Code::NUMBER_TOO_LARGE, "too large")
        } else {
            (Code::MALFORMED_NUMBER, "not a number")
        };
        Box::new(Diagnostic::new(code, token.span, format!("`{}` is {fault}", token.text)))
    })
}

fn unescape(token: Token<'_>) -> Parse<String> {
    let (mut text, mut characters) = (String::new(), token.text.chars());
    while let Some(character) = characters.next() {
        text.push(match (character == '\\').then(|| characters.next().unwrap_or(' ')) {
            None => character,
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some('0') => '\0',
            Some(literal @ ('\\' | '"' | '$')) => literal,
            Some(other) => {
                let error = Diagnostic::new(Code::INVALID_ESCAPE, token.span, format!("`\\{other}` is not an escape"));
                return Err(Box::new(error.with_help(r#"the escapes are \n, \t, \r, \0, \\, \" and \$"#)));
            }
        });
    }
    Ok(text)
}
