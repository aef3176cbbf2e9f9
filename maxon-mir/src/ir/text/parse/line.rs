//! A cursor over the tokens of one line. Nothing in the text form spans two lines.

use maxon_syntax::Span;

use crate::ir::text::tokens::{Kind, Read, Token, fault};
use crate::ir::text::words::Worded;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Never empty.
    tokens: &'a [Token<'a>],
    at: usize,
}

/// What an item is called in the text: ``name`instance`#number``.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label {
    pub name: String,
    pub instance: String,
    /// Tells apart the items that have one name, from 1.
    pub number: u32,
}

impl<'a> Line<'a> {
    pub fn new(tokens: &'a [Token<'a>]) -> Line<'a> {
        Line { tokens, at: 0 }
    }

    pub fn peek(&self) -> Option<&'a Kind<'a>> {
        self.tokens.get(self.at).map(|token| &token.kind)
    }

    pub fn ends_with(&self, mark: &str) -> bool {
        self.tokens[self.tokens.len() - 1].kind == Kind::Mark(mark)
    }

    /// The whole line.
    pub fn span(&self) -> Span {
        self.tokens[0].span.to(self.tokens[self.tokens.len() - 1].span)
    }

    /// The next token, or the last one at the end of the line.
    pub fn here(&self) -> Span {
        self.tokens[self.at.min(self.tokens.len() - 1)].span
    }

    /// From `start` to the end of what has been read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    pub fn expected<T>(&self, what: &str) -> Read<T> {
        fault(self.here(), format!("expected {what}{}", if self.peek().is_some() { " here" } else { " after this" }))
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a Kind<'a>) -> Option<T>) -> Option<T> {
        self.peek().and_then(read).inspect(|_| self.at += 1)
    }

    /// Takes the next token if it is a word that `read` knows.
    pub fn word<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        self.take(|kind| if let Kind::Word(word) = kind { read(word) } else { None })
    }

    pub fn worded<T: Worded>(&mut self) -> Option<T> {
        self.word(T::from_word)
    }

    /// Whether this word or mark is next.
    pub fn sees(&self, text: &str) -> bool {
        matches!(self.peek(), Some(Kind::Word(found) | Kind::Mark(found)) if *found == text)
    }

    /// Takes this word or mark if it is next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.sees(text);
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Read<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// Reads something after this word or mark.
    pub fn after<T>(&mut self, text: &str, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.expect(text)?;
        read(self)
    }

    /// Reads something if this word or mark comes before it.
    pub fn if_after<T>(&mut self, text: &str, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<Option<T>> {
        self.eat(text).then(|| read(self)).transpose()
    }

    /// Reads all the rest of the line.
    pub fn read<T>(mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let value = read(&mut self)?;
        if self.peek().is_some() { self.expected("the end of the line") } else { Ok(value) }
    }

    /// Reads items with commas between them, inside `brackets` such as `"()"`.
    pub fn list<T>(&mut self, brackets: &str, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let ((open, close), mut items) = (brackets.split_at(1), Vec::new());
        self.expect(open)?;
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn integer<T: TryFrom<i128>>(&mut self) -> Read<T> {
        let span = self.here();
        let Some(value) = self.take(|kind| if let Kind::Integer(value) = kind { Some(*value) } else { None }) else {
            return self.expected("an integer");
        };
        T::try_from(value).or_else(|_| fault(span, "this number is out of range"))
    }

    pub fn text(&mut self) -> Option<&'a [u8]> {
        self.take(|kind| if let Kind::Text(bytes) = kind { Some(&bytes[..]) } else { None })
    }

    /// A word, or any text in quotes.
    pub fn name(&mut self) -> Read<String> {
        let name = self.word(|word| Some(word.into())).or_else(|| Some(String::from_utf8_lossy(self.text()?).into()));
        name.map_or_else(|| self.expected("a name"), Ok)
    }

    /// Names with dots between them.
    pub fn dotted_name(&mut self) -> Read<String> {
        let mut name = self.name()?;
        while self.eat(".") {
            name = format!("{name}.{}", self.name()?);
        }
        Ok(name)
    }

    pub fn label(&mut self) -> Read<Label> {
        let name = self.dotted_name()?;
        let instance = self.take(|kind| if let Kind::Instance(text) = kind { Some(text.clone()) } else { None });
        let number = self.if_after("#", Line::integer)?.unwrap_or(1);
        Ok(Label { name, instance: instance.unwrap_or_default(), number })
    }
}
