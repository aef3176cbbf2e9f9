//! Text to tokens.
//!
//! A string is several tokens (its quotes, its text, and the tokens of each interpolation), so the parser never
//! re-enters the lexer. Escapes and digits are left as written. Text that is no token becomes one [`Kind::Error`]
//! and one diagnostic.

use std::ops::Range;

use crate::token::{Kind, Token};
use crate::{Code, Diagnostic, FileId, Label, MAX_NESTING, Span};

/// The tokens of a file.
#[derive(Clone, Debug, Default)]
pub struct Lexed {
    /// The tokens, ending in [`Kind::Newline`] and [`Kind::Eof`].
    pub tokens: Vec<Token>,
    /// The comments, a `#!` line included.
    pub comments: Vec<Span>,
    /// One for each [`Kind::Error`].
    pub diagnostics: Vec<Diagnostic>,
}

/// Splits `text`, the content of `file`, into tokens.
pub fn lex(file: FileId, text: &str) -> Lexed {
    let mut lexer = Lexer { file, text, at: 0, out: Lexed::default() };
    if text.starts_with("#!") {
        lexer.line_comment();
    }
    while lexer.skip_spaces().is_some() {
        let (start, count) = (lexer.at, lexer.out.tokens.len());
        if let Err(error) = lexer.token(0) {
            lexer.out.tokens.truncate(count);
            lexer.out.diagnostics.push(*error);
            lexer.push(Kind::Error, start);
        }
    }
    lexer.push(Kind::Newline, text.len());
    lexer.push(Kind::Eof, text.len());
    lexer.out
}

type Scanned<T = ()> = Result<T, Box<Diagnostic>>;

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    out: Lexed,
}

impl Lexer<'_> {
    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    fn byte(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) {
        self.at += self.rest().bytes().take_while(|&byte| accept(byte)).count();
    }

    fn skip_spaces(&mut self) -> Option<u8> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
        self.byte(0)
    }

    fn skip_line(&mut self) {
        self.skip_while(|byte| byte != b'\n');
    }

    fn push(&mut self, kind: Kind, start: usize) {
        self.out.tokens.push(Token { kind, span: Span::new(self.file, start..self.at) });
    }

    fn single(&mut self, kind: Kind) {
        self.at += 1;
        self.push(kind, self.at - 1);
    }

    fn error(&self, code: Code, range: Range<usize>, message: impl Into<String>, help: &str) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(code, Span::new(self.file, range), message).with_help(help))
    }

    /// Reads one token, comment or whole string, inside `depth` interpolations.
    fn token(&mut self, depth: u32) -> Scanned {
        let start = self.at;
        let kind = match (self.byte(0).unwrap_or(b'\n'), self.byte(1)) {
            (b'\n', _) => {
                self.at += 1;
                Kind::Newline
            }
            (b'/', Some(b'/')) if depth == 0 => {
                self.line_comment();
                return Ok(());
            }
            (b'/', Some(b'*')) if depth == 0 => return self.block_comment(),
            (b'"', _) => return self.string(depth),
            (b'b', Some(b'"')) => {
                self.at += 1;
                self.delimited(b'"', "byte string")?;
                Kind::Bytes
            }
            (b'\'', _) => {
                self.delimited(b'\'', "label or character")?;
                Kind::Quoted
            }
            (b'0'..=b'9', _) => self.number()?,
            (b'#', _) => self.directive()?,
            (byte, _) if is_word_byte(byte) => {
                self.skip_while(is_word_byte);
                Kind::keyword(&self.text[start..self.at]).unwrap_or(Kind::Name)
            }
            _ => {
                let Some((kind, length)) = Kind::symbol(self.rest()) else { return Err(self.stray()) };
                self.at += length;
                kind
            }
        };
        self.push(kind, start);
        Ok(())
    }

    fn line_comment(&mut self) {
        let start = self.at;
        self.skip_line();
        let length = self.text[start..self.at].trim_end_matches('\r').len();
        self.out.comments.push(Span::new(self.file, start..start + length));
    }

    fn block_comment(&mut self) -> Scanned {
        let start = self.at;
        let Some(length) = self.text[start + 2..].find("*/") else {
            self.at = self.text.len();
            return Err(self.error(
                Code::UNCLOSED_COMMENT,
                start..start + 2,
                "this comment is never closed",
                "end it with `*/`",
            ));
        };
        self.at += length + 4;
        self.out.comments.push(Span::new(self.file, start..self.at));
        Ok(())
    }

    fn directive(&mut self) -> Scanned<Kind> {
        let start = self.at;
        self.at += 1;
        self.skip_while(is_word_byte);
        let written = start..self.at;
        match Kind::symbol(&self.text[written.clone()]) {
            Some((kind, length)) if length == written.len() => Ok(kind),
            _ => {
                let (message, help) = match self.byte(0) {
                    Some(b'!') => ("`#!` must be the first two bytes of the file", "move this line to the very top"),
                    _ => ("unknown directive", "use `#if`, `#else` or `#endif`; a comment starts with `//`"),
                };
                self.skip_line();
                Err(self.error(Code::UNKNOWN_DIRECTIVE, written, message, help))
            }
        }
    }

    fn number(&mut self) -> Scanned<Kind> {
        let start = self.at;
        let decimal = |byte: u8| byte.is_ascii_digit() || byte == b'_';
        let digit = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_digit());
        let radix = crate::literal::radix(self.rest());
        if radix != 10 && self.byte(2).is_some_and(|byte| char::from(byte).is_digit(radix)) {
            self.at += 2;
            self.skip_while(|byte| char::from(byte).is_digit(radix) || byte == b'_');
            return Ok(Kind::Integer);
        }
        self.skip_while(decimal);
        let selects_element = self.out.tokens.last().is_some_and(|token| token.kind == Kind::Dot);
        if selects_element || self.byte(0) != Some(b'.') || !digit(self.byte(1)) {
            return Ok(Kind::Integer);
        }
        self.at += 1;
        self.skip_while(decimal);
        let sign = usize::from(matches!(self.byte(1), Some(b'+' | b'-')));
        if matches!(self.byte(0), Some(b'e' | b'E')) && digit(self.byte(1 + sign)) {
            self.at += 1 + sign;
            self.skip_while(decimal);
        }
        if self.byte(0) == Some(b'.') && digit(self.byte(1)) {
            self.skip_while(|byte| decimal(byte) || byte == b'.');
            return Err(self.error(
                Code::MALFORMED_NUMBER,
                start..self.at,
                "malformed number",
                "a number has at most one `.`",
            ));
        }
        Ok(Kind::Decimal)
    }

    /// Skips text and escapes up to the end of the line or a byte in `stops`, which it returns.
    fn text_until(&mut self, stops: &[u8]) -> Option<u8> {
        loop {
            match self.byte(0)? {
                b'\n' => return None,
                byte if stops.contains(&byte) => return Some(byte),
                b'\\' if self.byte(1).is_some_and(|next| next != b'\n') => self.at += 2,
                _ => self.at += 1,
            }
        }
    }

    fn unclosed(&self, start: usize, what: &str, quote: u8) -> Box<Diagnostic> {
        let help = format!("close it with `{}`; a line break inside it is written `\\n`", char::from(quote));
        self.error(Code::UNCLOSED_QUOTE, start..self.at, format!("this {what} is not closed on its line"), &help)
    }

    fn delimited(&mut self, quote: u8, what: &str) -> Scanned {
        let start = self.at;
        self.at += 1;
        self.text_until(&[quote]).ok_or_else(|| self.unclosed(start, what, quote))?;
        self.at += 1;
        Ok(())
    }

    fn string(&mut self, depth: u32) -> Scanned {
        let start = self.at;
        self.single(Kind::StringOpen);
        loop {
            let text = self.at;
            let stop = self.text_until(b"\"{").ok_or_else(|| self.unclosed(start, "string", b'"'))?;
            if text < self.at {
                self.push(Kind::StringText, text);
            }
            if stop == b'"' {
                self.single(Kind::StringClose);
                return Ok(());
            }
            let brace = self.at..self.at + 1;
            let mut cause = None;
            if self.hole(depth + 1, &mut cause).is_none() {
                self.skip_line();
                let help = "write `\\{` for a brace, or close the interpolation with `}`";
                let mut error = self.error(Code::STRAY_BRACE, brace, "this `{` opens no interpolation", help);
                // The string's own closing quote looks like an unclosed string, which would explain nothing.
                if let Some(Diagnostic {
                    code: Code::UNEXPECTED_TOKEN | Code::MALFORMED_NUMBER,
                    span: Some(span),
                    help: Some(help),
                    ..
                }) = cause
                {
                    error.labels.push(Label { span, text: format!("no expression has this: {help}") });
                }
                return Err(error);
            }
        }
    }

    /// Reads `{expression}` or `{expression:spec}`. If a bad token stops it, that token's error is the `cause`.
    fn hole(&mut self, depth: u32, cause: &mut Option<Diagnostic>) -> Option<()> {
        self.single(Kind::HoleOpen);
        let count = self.out.tokens.len();
        let mut brackets = 0u32;
        loop {
            match self.skip_spaces().filter(|_| depth <= MAX_NESTING)? {
                b'\n' => return None,
                b'}' | b':' if brackets == 0 => break,
                b'(' | b'[' | b'{' => brackets += 1,
                b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
                _ => {}
            }
            self.token(depth).map_err(|error| *cause = Some(*error)).ok()?;
        }
        if self.out.tokens.len() == count {
            return None;
        }
        if self.byte(0) == Some(b':') {
            let spec = self.at;
            self.text_until(b"}\"").filter(|&stop| stop == b'}')?;
            self.push(Kind::HoleSpec, spec);
        }
        self.single(Kind::HoleClose);
        Some(())
    }

    /// Explains a character that starts no token. The rest of its line is skipped.
    fn stray(&mut self) -> Box<Diagnostic> {
        let found = self.rest().chars().next().unwrap_or(char::REPLACEMENT_CHARACTER);
        let range = self.at..self.at + found.len_utf8();
        self.skip_line();
        let error = Diagnostic::stray_character(Span::new(self.file, range), found);
        let help = match found {
            '%' => "the remainder operator is `mod`",
            '!' | '~' => "negation is written `not`",
            '&' => "write `and`, for both `bool`s and bits",
            '|' => "write `or`, for both `bool`s and bits",
            '^' => "write `xor`",
            ';' => "a statement ends with its line, without a semicolon",
            '?' => "a conditional is written `a if condition else b`",
            _ => return Box::new(error),
        };
        Box::new(error.with_help(help))
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
