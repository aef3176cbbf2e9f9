//! A recursive-descent parser. This module is its cursor; each submodule is one part of the grammar.
//!
//! A rule that cannot go on reports once and returns [`Reported`]. The nearest statement, arm or declaration then
//! skips to the end of its line, and past any block that the line opens.

mod atom;
mod block;
mod decl;
mod expr;
mod foreign;
mod function;
mod matching;
mod stmt;
mod types;

use crate::ast::{Ast, Ident};
use crate::token::{Kind, Token};
use crate::{Code, Diagnostic, FileId, Interner, Lexed, MAX_NESTING, Span};

/// The rule failed, and a diagnostic says why.
#[derive(Clone, Copy)]
struct Reported;

type Parse<T> = Result<T, Reported>;

/// Parses the tokens of one file. `library` admits the standard library's extra forms.
pub(crate) fn parse(file: FileId, text: &str, lexed: Lexed, names: &Interner, library: bool) -> (Ast, Vec<Diagnostic>) {
    let mut parser = Parser {
        text,
        names,
        library,
        in_generic_function: false,
        tokens: lexed.tokens,
        at: 0,
        ast: Ast { file, comments: lexed.comments, ..Ast::default() },
        diagnostics: lexed.diagnostics,
        failed_at: None,
        skips: 0,
        depth: 0,
        chain: 0,
        open: Vec::new(),
    };
    parser.file();
    parser.ast.damaged = parser.skips > 0;
    (parser.ast, parser.diagnostics)
}

struct Parser<'a> {
    text: &'a str,
    names: &'a Interner,
    library: bool,
    /// Whether the cursor is in a function with `uses`, whose instance and function types no alias could name.
    in_generic_function: bool,
    tokens: Vec<Token>,
    at: usize,
    ast: Ast,
    diagnostics: Vec<Diagnostic>,
    /// The token of the last failure, which is not blamed twice.
    failed_at: Option<usize>,
    /// How often text has been skipped.
    skips: u32,
    /// How many constructs enclose the cursor.
    depth: u32,
    /// An upper bound on the height of the expression being built.
    chain: u32,
    /// The labels of the enclosing blocks.
    open: Vec<Ident>,
}

impl<'a> Parser<'a> {
    fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Kind {
        self.token(0).kind
    }

    fn nth(&self, ahead: usize) -> Kind {
        self.token(ahead).kind
    }

    fn at(&self, kind: Kind) -> bool {
        self.peek() == kind
    }

    /// Whether the cursor is at `word`, a name that is a keyword in one position only.
    fn at_word(&self, word: &str) -> bool {
        self.at(Kind::Name) && self.source(self.span()) == word
    }

    fn span(&self) -> Span {
        self.token(0).span
    }

    /// From `start` to the last token read.
    fn since(&self, start: Span) -> Span {
        Span { end: self.tokens[self.at.saturating_sub(1)].span.end.max(start.start), ..start }
    }

    fn source(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    fn bump(&mut self) -> Span {
        let span = self.span();
        self.at += usize::from(!self.at(Kind::Eof));
        span
    }

    fn bump_text(&mut self) -> &'a str {
        let span = self.bump();
        self.source(span)
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        self.at += usize::from(found);
        found
    }

    fn skip_newlines(&mut self) {
        while self.eat(Kind::Newline) {}
    }

    fn expect(&mut self, kind: Kind) -> Parse<Span> {
        if self.at(kind) { Ok(self.bump()) } else { Err(self.expected(Code::MISSING_TOKEN, kind.describe())) }
    }

    /// Reports a fault that leaves the tree whole.
    fn report(&mut self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(code, span, message).with_help(help));
    }

    /// Gives up at the cursor. The lexer has already explained an error token.
    fn fail(&mut self, diagnostic: Diagnostic) -> Reported {
        if self.failed_at.replace(self.at) != Some(self.at) && !self.at(Kind::Error) {
            self.diagnostics.push(diagnostic);
        }
        self.skips += 1;
        Reported
    }

    fn refuse(&mut self, code: Code, message: impl Into<String>, help: impl Into<String>) -> Reported {
        self.fail(Diagnostic::new(code, self.span(), message).with_help(help))
    }

    fn expected(&mut self, code: Code, what: &str) -> Reported {
        let found = match self.peek() {
            Kind::Name | Kind::Integer | Kind::Decimal | Kind::Quoted => format!("`{}`", self.source(self.span())),
            kind => kind.describe().to_owned(),
        };
        let code = if self.at(Kind::Eof) { Code::UNFINISHED_FILE } else { code };
        let error = Diagnostic::new(code, self.span(), format!("expected {what}, found {found}"));
        let help = match (self.peek(), self.nth(1)) {
            (Kind::With, _) => "name the instance first, as in `typealias Names = Array with String`",
            (Kind::LBracket, _) => "there is no subscript; write `try items.get(index)`",
            (Kind::LBrace, Kind::Newline) => "a block has no braces; it runs to its `end`",
            _ => return self.fail(error),
        };
        self.fail(error.with_help(help))
    }

    fn end_of_line(&mut self) -> Parse<()> {
        if self.eat(Kind::Newline) || self.at(Kind::Eof) {
            Ok(())
        } else {
            Err(self.expected(Code::UNEXPECTED_TOKEN, "the end of the line"))
        }
    }

    /// Runs `rule` one level deeper, which bounds the stack that any stage needs.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Abandons the file, since the matching closers would each be another error.
    fn too_deep(&mut self) -> Reported {
        let message = format!("blocks, brackets and operators nest more than {MAX_NESTING} deep here");
        self.refuse(Code::UNSUPPORTED, message, "move the inner part into a function or a variable");
        self.at = self.tokens.len() - 1;
        self.failed_at = Some(self.at);
        Reported
    }

    /// Items between commas up to `close`, which is consumed. Lines may break around the items.
    fn list<T>(&mut self, close: Kind, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        self.skip_newlines();
        if self.eat(close) {
            return Ok(items);
        }
        loop {
            items.push(item(self)?);
            if !self.more(close)? {
                return Ok(items);
            }
        }
    }

    /// After an item of a list: consumes a comma and is true, or consumes `close`, after a comma or not, and is false.
    fn more(&mut self, close: Kind) -> Parse<bool> {
        if self.eat(Kind::Comma) {
            self.skip_newlines();
            return Ok(!self.eat(close));
        }
        let after_item = self.at;
        self.skip_newlines();
        if self.eat(close) {
            return Ok(false);
        }
        self.at = after_item;
        Err(self.expected(Code::MISSING_TOKEN, &format!("`,` or {}", close.describe())))
    }

    /// One or more items with `separator` between them.
    fn separated<T>(&mut self, separator: Kind, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `rule`, if `keyword` announces it.
    fn after<T>(&mut self, keyword: Kind, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<Option<T>> {
        if self.eat(keyword) { rule(self).map(Some) } else { Ok(None) }
    }

    /// Consumes the token at the cursor as a name.
    fn ident(&mut self) -> Ident {
        let span = self.bump();
        Ident { name: self.names.intern(self.source(span)), span }
    }

    /// A name that is not a keyword.
    fn name(&mut self) -> Parse<Ident> {
        match self.peek() {
            Kind::Name => Ok(self.ident()),
            kind if kind.is_keyword() => Err(self.refuse(
                Code::MISSING_TOKEN,
                format!("expected a name, found the keyword {}", kind.describe()),
                "choose another name",
            )),
            _ => Err(self.expected(Code::MISSING_TOKEN, "a name")),
        }
    }

    /// A name or a keyword.
    fn word(&mut self) -> Parse<Ident> {
        if self.peek().is_word() { Ok(self.ident()) } else { Err(self.expected(Code::MISSING_TOKEN, "a name")) }
    }

    fn new_name(&mut self) -> Parse<Ident> {
        self.name().map(|name| self.declared(name))
    }

    fn new_word(&mut self) -> Parse<Ident> {
        self.word().map(|name| self.declared(name))
    }

    /// Reports a declaration of a reserved name.
    fn declared(&mut self, name: Ident) -> Ident {
        let text = self.source(name.span);
        if text == "self" {
            self.report(Code::RESERVED_NAME, name.span, "`self` cannot be declared", "choose another name");
        } else if text.starts_with("__") && !self.library {
            self.report(
                Code::RESERVED_NAME,
                name.span,
                format!("`{text}` is reserved"),
                "choose a name that does not start with `__`",
            );
        }
        name
    }
}
