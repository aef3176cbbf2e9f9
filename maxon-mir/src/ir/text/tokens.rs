//! Splits the text form into lines of tokens, and quotes the names and bytes that are not plain words.

use std::fmt::Write;

use maxon_syntax::{Code, Diagnostic, FileId, Span};

/// What reading gives: a value, or the first thing that is wrong.
pub(super) type Read<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind<'a> {
    Word(&'a str),
    /// Wide enough for both an `i64` and a `u64`.
    Integer(i128),
    Float(f64),
    /// Bytes between `"` marks.
    Text(Vec<u8>),
    /// The instance of a function, between backticks.
    Instance(String),
    /// `name%3`, or `%3` for a temporary.
    Local(Option<String>, u32),
    Mark(&'a str),
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind<'a>,
    pub span: Span,
}

pub(super) fn fault<T>(span: Span, message: impl Into<String>) -> Read<T> {
    Err(Box::new(Diagnostic::new(Code::ILL_FORMED_MIR, span, message)))
}

/// The tokens of each line that has any.
pub(super) fn lines(file: FileId, text: &str) -> Read<Vec<Vec<Token<'_>>>> {
    let (mut lines, mut at) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let mut lexer = Lexer { file, text: &text[..at + line.len()], at };
        let tokens = std::iter::from_fn(|| lexer.token().transpose()).collect::<Read<Vec<_>>>()?;
        lines.extend((!tokens.is_empty()).then_some(tokens));
        at += line.len();
    }
    Ok(lines)
}

/// Whether `text` is read as a single word.
pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| is_in_word(c) && !c.is_ascii_digit()) && text.chars().all(is_in_word)
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `bytes` between two `mark`s, with escapes for whatever would not read back.
pub(super) fn quoted(bytes: &[u8], mark: char) -> String {
    let mut text = String::from(mark);
    let escape = |text: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '\n' => text += "\\n",
                '\t' => text += "\\t",
                _ if c == mark || c == '\\' => text.extend(['\\', c]),
                _ if c.is_control() => escape(&mut text, c.encode_utf8(&mut [0; 4]).as_bytes()),
                _ => text.push(c),
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text.push(mark);
    text
}

struct Lexer<'a> {
    file: FileId,
    /// The file up to the end of the line that is being read.
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span::new(self.file, start..self.at)
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !test(c)).unwrap_or(self.rest().len()))
    }

    fn token(&mut self) -> Read<Option<Token<'a>>> {
        self.take_while(char::is_whitespace);
        let (start, rest) = (self.at, self.rest());
        let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) else { return Ok(None) };
        let kind = match first {
            '%' => self.local(None, start)?,
            '`' => Kind::Instance(String::from_utf8_lossy(&self.quoted(first)?).into()),
            '"' => match self.quoted(first)? {
                name if self.rest().starts_with('%') => {
                    self.local(Some(String::from_utf8_lossy(&name).into()), start)?
                }
                bytes => Kind::Text(bytes),
            },
            _ if rest.strip_prefix('-').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) => self.number()?,
            _ if is_in_word(first) => match self.take_while(is_in_word) {
                name if self.rest().starts_with('%') => self.local(Some(name.into()), start)?,
                word => Kind::Word(word),
            },
            _ if rest.starts_with("->") => Kind::Mark(self.take(2)),
            _ => Kind::Mark(self.take(first.len_utf8())),
        };
        Ok(Some(Token { kind, span: self.since(start) }))
    }

    fn local(&mut self, name: Option<String>, start: usize) -> Read<Kind<'a>> {
        self.take(1);
        match self.take_while(is_in_word).parse() {
            Ok(number) => Ok(Kind::Local(name, number)),
            Err(_) => fault(self.since(start), "a local is written with a number after its `%`"),
        }
    }

    fn number(&mut self) -> Read<Kind<'a>> {
        let start = self.at;
        self.take(1);
        while self.take_while(|c| is_in_word(c) || c == '.').ends_with('e') && self.rest().starts_with('-') {
            self.take(1);
        }
        let text = &self.text[start..self.at];
        let number = text.parse().map(Kind::Integer).ok().or_else(|| text.parse().map(Kind::Float).ok());
        number.map_or_else(|| fault(self.since(start), format!("`{text}` is not a number")), Ok)
    }

    fn quoted(&mut self, mark: char) -> Read<Vec<u8>> {
        let (start, mut bytes) = (self.at, Vec::new());
        self.take(1);
        loop {
            bytes.extend(self.take_while(|c| c != mark && c != '\\' && c != '\n').bytes());
            let (byte, length) = match self.rest().as_bytes() {
                [] | [b'\n', ..] => return fault(self.since(start), format!("this has no closing {mark}")),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte @ (b'\\' | b'"' | b'`'), ..] => (*byte, 2),
                [b'\\', b'x', ..]
                    if let Some(Ok(byte)) = self.rest().get(2..4).map(|it| u8::from_str_radix(it, 16)) =>
                {
                    (byte, 4)
                }
                [b'\\', ..] => return fault(Span::new(self.file, self.at..self.at + 1), "there is no such escape"),
                _ => {
                    self.take(1);
                    return Ok(bytes);
                }
            };
            bytes.push(byte);
            self.take(length);
        }
    }
}
