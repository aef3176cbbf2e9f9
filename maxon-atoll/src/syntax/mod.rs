//! A recursive-descent parser. This module has its cursor, and the grammar of items, types and patterns.
//!
//! After a fault it skips to the next item. A line break matters only where the next token could either continue an
//! expression or start one.

pub mod ast;
mod expr;
mod lexer;

use maxon_syntax::{Code, Diagnostic, FileId, MAX_NESTING, SourceFile, Span};

use self::ast::{Case, Function, Item, Name, Path, Pattern, PatternKind, Type};
use self::lexer::{Kind, Token};

type Parse<T> = Result<T, Box<Diagnostic>>;

pub fn parse<'a>(id: FileId, file: &'a SourceFile, diagnostics: &mut Vec<Diagnostic>) -> Vec<Item<'a>> {
    let lexed = file.unreadable(id).map_or_else(|| lexer::lex(id, file.text()), |error| Err(Box::new(error)));
    let Ok(tokens) = lexed.map_err(|error| diagnostics.push(*error)) else { return Vec::new() };
    let mut parser = Parser { tokens, at: 0, depth: 0, chain: 0, allows_records: true };
    let mut items = Vec::new();
    while parser.peek().kind != Kind::End {
        let start = parser.at;
        parser.chain = 0;
        match parser.item() {
            Ok(item) => items.push(item),
            Err(error) => {
                diagnostics.push(*error);
                parser.at = parser.at.max(start + 1);
                while parser.peek().kind != Kind::End && !(parser.is("fn") || parser.is("struct")) {
                    parser.at += 1;
                }
            }
        }
    }
    items
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    /// How many constructs enclose the cursor.
    depth: u32,
    /// An upper bound on the height of the expression being built.
    chain: u32,
    /// False in the header of `if`, `for` and `match`, where a brace opens the body.
    allows_records: bool,
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn bump(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    /// The keyword or symbol this far ahead, or nothing.
    fn fixed(&self, distance: usize) -> &'a str {
        Some(self.ahead(distance)).filter(|token| token.kind == Kind::Fixed).map_or("", |token| token.text)
    }

    fn is(&self, fixed: &str) -> bool {
        self.fixed(0) == fixed
    }

    fn eat(&mut self, fixed: &str) -> bool {
        let found = self.is(fixed);
        self.at += usize::from(found);
        found
    }

    fn eat_on_line(&mut self, fixed: &str) -> bool {
        !self.peek().starts_line && self.eat(fixed)
    }

    fn expect(&mut self, fixed: &str) -> Parse<()> {
        if self.eat(fixed) { Ok(()) } else { Err(self.expected(Code::MISSING_TOKEN, &format!("`{fixed}`"))) }
    }

    fn expected(&self, code: Code, what: &str) -> Box<Diagnostic> {
        let token = self.peek();
        let (code, found) = if token.kind == Kind::End {
            (Code::UNFINISHED_FILE, "the end of the file".into())
        } else {
            (code, format!("`{}`", token.text))
        };
        Box::new(Diagnostic::new(code, token.span, format!("expected {what}, found {found}")))
    }

    /// From `start` to the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn name(&mut self) -> Parse<Name<'a>> {
        if self.peek().kind != Kind::Name {
            return Err(self.expected(Code::MISSING_TOKEN, "a name"));
        }
        let Token { text, span, .. } = self.bump();
        Ok(Name { text, span })
    }

    /// Runs `rule` one level deeper.
    fn nested<T>(&mut self, allows_records: bool, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth >= MAX_NESTING {
            let message = format!("blocks, brackets and operators nest more than {MAX_NESTING} deep here");
            return Err(Box::new(Diagnostic::new(Code::UNSUPPORTED, self.peek().span, message)));
        }
        let outer = std::mem::replace(&mut self.allows_records, allows_records);
        self.depth += 1;
        let result = rule(self);
        (self.depth, self.allows_records) = (self.depth - 1, outer);
        result
    }

    /// Items up to `close`, which is consumed, with a comma or a line break after each but the last.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.nested(true, &mut item)?);
            if !(self.eat(",") || self.is(close) || (close == "}" && self.peek().starts_line)) {
                return Err(self.expected(Code::MISSING_TOKEN, &format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn item(&mut self) -> Parse<Item<'a>> {
        if self.eat("fn") {
            let name = self.name()?;
            self.expect("(")?;
            let params = self.list(")", Self::typed_name)?;
            let result = if self.eat(":") { Some(self.ty()?) } else { None };
            return Ok(Item::Function(Box::new(Function { name, params, result, body: self.block()? })));
        }
        let is_error = self.is("error");
        if !(self.eat("struct") || self.eat("error")) {
            return Err(self.expected(Code::UNEXPECTED_TOKEN, "`fn`, `struct` or `error`"));
        }
        let name = self.name()?;
        self.expect("{")?;
        let cases = if is_error {
            self.list("}", Self::variant)?
        } else {
            vec![Case { name, fields: self.list("}", Self::typed_name)? }]
        };
        Ok(Item::Type { name, is_error, cases })
    }

    fn variant(&mut self) -> Parse<Case<'a>> {
        let name = self.name()?;
        Ok(Case { name, fields: if self.eat("{") { self.list("}", Self::typed_name)? } else { Vec::new() } })
    }

    fn typed_name(&mut self) -> Parse<(Name<'a>, Type<'a>)> {
        let name = self.name()?;
        self.expect(":")?;
        Ok((name, self.ty()?))
    }

    fn ty(&mut self) -> Parse<Type<'a>> {
        let value = self.plain_type()?;
        Ok(if self.eat("!") { Type::Fallible(Box::new(value), Box::new(self.plain_type()?)) } else { value })
    }

    fn plain_type(&mut self) -> Parse<Type<'a>> {
        if self.eat("[") {
            self.expect("]")?;
            return Ok(Type::List(Box::new(self.nested(true, Self::plain_type)?)));
        }
        if self.is("(") {
            let mut items = self.parenthesized(Self::ty)?;
            return Ok(if items.len() == 1 { items.remove(0) } else { Type::Tuple(items) });
        }
        let name = self.name().map_err(|_| self.expected(Code::NO_USABLE_TYPE, "a type"))?;
        Ok(Type::Named(name, if self.eat_on_line("[") { self.list("]", Self::ty)? } else { Vec::new() }))
    }

    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.expect("(")?;
        self.list(")", item)
    }

    fn path(&mut self) -> Parse<Path<'a>> {
        let first = self.name()?;
        Ok(if self.eat(".") {
            Path { qualifier: Some(first), name: self.name()? }
        } else {
            Path { qualifier: None, name: first }
        })
    }

    fn pattern(&mut self) -> Parse<Pattern<'a>> {
        let start = self.peek().span;
        let kind = match (self.peek().kind, self.fixed(0)) {
            (_, "(") => match self.parenthesized(Self::pattern)? {
                mut items if items.len() == 1 => return Ok(items.remove(0)),
                items => PatternKind::Tuple(items),
            },
            (Kind::Number | Kind::StringOpen, _) | (_, "-" | "true" | "false") => {
                PatternKind::Literal(Box::new(self.unary()?))
            }
            (Kind::Name, _) => self.named_pattern()?,
            _ => return Err(self.expected(Code::NO_USABLE_VALUE, "a pattern")),
        };
        Ok(Pattern { kind, span: self.since(start) })
    }

    fn named_pattern(&mut self) -> Parse<PatternKind<'a>> {
        let path = self.path()?;
        if self.eat("(") {
            let nothing = Pattern { kind: PatternKind::Tuple(Vec::new()), span: self.peek().span };
            let inner = if self.is(")") { nothing } else { self.nested(true, Self::pattern)? };
            return self.expect(")").map(|()| PatternKind::Wrapped(path.name, Box::new(inner)));
        }
        if !self.eat("{") {
            return Ok(PatternKind::Path(path));
        }
        let field = |parser: &mut Self| {
            let name = parser.name()?;
            let same = Pattern { kind: PatternKind::Path(Path { qualifier: None, name }), span: name.span };
            Ok((name, if parser.eat(":") { parser.pattern()? } else { same }))
        };
        Ok(PatternKind::Record(path, self.list("}", field)?))
    }
}
