//! Labels, bodies of lines up to an `end`, and recovery from a line that cannot be parsed.

use super::{Parse, Parser, Reported};
use crate::ast::{Block, Body, Ident, Stmt, StmtId, StmtKind};
use crate::token::Kind;
use crate::{Code, Diagnostic, Edit, Fix, Span};

impl Parser<'_> {
    /// Consumes the quoted token at the cursor as a label.
    pub(super) fn quoted_label(&mut self) -> Ident {
        let span = self.bump();
        let quoted = self.source(span);
        Ident { name: self.names.intern(&quoted[1..quoted.len() - 1]), span }
    }

    /// The label that ends a header, and the end of that line. `missing` is the code for its absence.
    pub(super) fn opening_label(&mut self, missing: Code) -> Parse<Ident> {
        let label = match self.peek() {
            Kind::Quoted => self.quoted_label(),
            Kind::Newline => {
                self.refuse(missing, "this block has no label", "end the line with a quoted label, such as `'check'`");
                Ident { name: self.names.intern(""), span: self.span() }
            }
            Kind::Eq => {
                return Err(self.refuse(
                    Code::UNEXPECTED_TOKEN,
                    "expected a label, found `=`",
                    "to compare, write `==`",
                ));
            }
            _ => return Err(self.expected(Code::UNEXPECTED_TOKEN, "a quoted label")),
        };
        self.end_of_line().map(|()| label)
    }

    /// A label and a block of at least one statement.
    pub(super) fn labelled_block(&mut self, missing: Code) -> Parse<Block> {
        let label = self.opening_label(missing)?;
        let block = self.block(label)?;
        if block.stmts.is_empty() {
            self.report(Code::EMPTY_BLOCK, label.span, "this block is empty", "give it a statement, or remove it");
        }
        Ok(block)
    }

    /// Statements up to the `end` that closes `label`.
    pub(super) fn block(&mut self, label: Ident) -> Parse<Block> {
        let mut stmts = Vec::new();
        let ends = |parser: &Self| parser.at(Kind::End) || parser.at_declaration();
        let end = self.lines(label, Code::WRONG_END_LABEL, ends, |parser| {
            let span = parser.span();
            let stmt = parser.stmt();
            stmts.push(stmt.unwrap_or_else(|Reported| parser.alloc_stmt(StmtKind::Error, span)));
            stmt.map(drop)
        })?;
        Ok(Block { label, stmts, end })
    }

    /// Parses each line with `line` until `ends`, then the `end`, whose span it returns.
    pub(super) fn lines(
        &mut self,
        label: Ident,
        wrong_label: Code,
        ends: impl Fn(&Self) -> bool,
        mut line: impl FnMut(&mut Self) -> Parse<()>,
    ) -> Parse<Span> {
        self.nested(|parser| {
            parser.open.push(label);
            let opening =
                parser.tokens[parser.at - usize::from(parser.tokens[parser.at - 1].kind == Kind::Newline)].span;
            parser.skip_newlines();
            while !parser.at(Kind::Eof) && !ends(parser) {
                parser.recovering(&mut line);
                parser.skip_newlines();
            }
            parser.open.pop();
            let end = parser.end(label, wrong_label);
            parser.ast.bodies.push(Body { opening, end });
            Ok(end)
        })
    }

    /// Parses one line with `line`, and skips what is left of it after a fault.
    pub(super) fn recovering(&mut self, line: impl FnOnce(&mut Self) -> Parse<()>) {
        let start = self.at;
        if let Err(Reported) = line(self).and_then(|()| self.end_of_line()) {
            self.skip_construct(start);
        }
    }

    /// Skips the rest of the line that starts at token `start`, the lines indented under it, and their `end` or
    /// closing bracket. Indentation means nothing in valid code, but it is the best guide in broken code.
    fn skip_construct(&mut self, start: usize) {
        let indent = self.indent(self.tokens[start].span);
        loop {
            while !matches!(self.peek(), Kind::Newline | Kind::Eof) {
                self.at += 1;
            }
            self.skip_newlines();
            let here = self.indent(self.span());
            let closes = match self.peek() {
                Kind::Eof => return,
                Kind::End => !self.closes_open_block(),
                kind => matches!(kind, Kind::RParen | Kind::RBracket | Kind::RBrace | Kind::Otherwise),
            };
            if here < indent || (here == indent && !closes) {
                return;
            }
        }
    }

    /// The width of the blanks that start the line of `span`.
    pub(super) fn indent(&self, span: Span) -> usize {
        let line = self.text[..span.start as usize].rfind('\n').map_or(0, |newline| newline + 1);
        let width = |byte| [(b' ', 1), (b'\t', 4)].into_iter().find(|blank| blank.0 == byte).map(|blank| blank.1);
        self.text[line..].bytes().map_while(width).sum()
    }

    /// The text of the label after the `end` at the cursor.
    fn end_label(&self) -> Option<&str> {
        let quoted = self.source(self.token(1).span);
        (self.nth(1) == Kind::Quoted).then(|| &quoted[1..quoted.len() - 1])
    }

    /// Whether the `end` at the cursor lines up with an enclosing block that it could close.
    fn closes_open_block(&self) -> bool {
        let fits = |open: &&Ident| self.end_label().is_none_or(|label| label == &self.names[open.name]);
        self.open.iter().filter(fits).any(|open| self.indent(open.span) == self.indent(self.span()))
    }

    fn end(&mut self, label: Ident, wrong_label: Code) -> Span {
        let (start, name) = (self.span(), &self.names[label.name]);
        let fault = |code, span, message| {
            let error = Diagnostic::new(code, span, message).with_label(label.span, "it opens here");
            error.with_help(format!("close it with `end '{name}'`"))
        };
        let written = self.end_label().filter(|&written| written != name && !name.is_empty()).map(str::to_owned);
        let dedented = |parser: &Self| parser.indent(start) < parser.indent(label.span) && parser.closes_open_block();
        if !self.at(Kind::End) || (written.is_some() && dedented(self)) {
            let code = match self.peek() {
                Kind::Eof => Code::UNFINISHED_FILE,
                Kind::End => wrong_label,
                _ => Code::MISSING_TOKEN,
            };
            self.fail(fault(code, start, format!("`{name}` is never closed")));
            // The line break before the cursor ends the construct instead.
            self.at -= usize::from(!self.at(Kind::Eof) && self.tokens[self.at - 1].kind == Kind::Newline);
            return Span { end: start.start, ..start };
        }
        self.bump();
        if let Some(written) = written {
            // With the label of an outer block, it is as likely that an `end` is missing.
            let is_outer = self.open.iter().any(|open| self.names[open.name] == written);
            let fix = Fix::possible(format!("Write `end '{name}'`"), [Edit::replace(self.span(), format!("'{name}'"))]);
            let error = fault(wrong_label, self.span(), format!("this `end` closes '{name}', not '{written}'"));
            self.diagnostics.push(error.with_fix(fix.certain_if(!is_outer)));
        }
        self.eat(Kind::Quoted);
        self.since(start)
    }

    pub(super) fn alloc_stmt(&mut self, kind: StmtKind, start: Span) -> StmtId {
        let span = self.since(start);
        self.ast.stmts.alloc(Stmt { kind, span })
    }
}
