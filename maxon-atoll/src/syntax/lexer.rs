//! Text to tokens. A string is several tokens, with those of each `${…}` among them.

use maxon_syntax::{Code, Diagnostic, FileId, Span};

/// Longer ones come first.
const SYMBOLS: [&str; 38] = [
    ":=", "=>", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "+=", "-=", "*=", "/=", "%=", "(", ")", "[", "]", "{",
    "}", ",", ".", ":", ";", "=", "<", ">", "+", "-", "*", "/", "%", "!", "?", "&", "|", "^",
];

const KEYWORDS: [&str; 16] = [
    "fn", "struct", "error", "mut", "if", "else", "for", "in", "break", "continue", "return", "match", "catch",
    "spawn", "true", "false",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    /// A keyword or a symbol, which its text identifies.
    Fixed,
    StringOpen,
    /// With its escapes as written.
    StringText,
    HoleOpen,
    StringClose,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

/// A string that is not closed yet.
struct OpenString {
    quote: Span,
    /// How many braces are open in its current `${…}`, that one included. 0 in its text.
    braces: u32,
}

/// The tokens, which end in [`Kind::End`].
pub fn lex(file: FileId, text: &str) -> Result<Vec<Token<'_>>, Box<Diagnostic>> {
    let (mut tokens, mut strings) = (Vec::new(), Vec::<OpenString>::new());
    let (mut at, mut starts_line) = (0, true);
    let fault = |code, span, message: &str| Box::new(Diagnostic::new(code, span, message));
    if text.starts_with("#!") {
        at = line_length(text);
    }
    loop {
        let rest = &text[at..];
        let here = Span::new(file, at..at + rest.chars().next().map_or(0, char::len_utf8));
        if let Some(open) = strings.last()
            && (rest.is_empty() || rest.starts_with('\n'))
        {
            return Err(fault(Code::UNCLOSED_QUOTE, open.quote, "this string is not closed on its line"));
        }
        let (kind, length) = match strings.last_mut() {
            Some(OpenString { braces: braces @ 0, .. }) if rest.starts_with("${") => {
                *braces = 1;
                (Kind::HoleOpen, 2)
            }
            Some(OpenString { braces: 0, .. }) if rest.starts_with('"') => {
                strings.pop();
                (Kind::StringClose, 1)
            }
            Some(OpenString { braces: 0, .. }) => (Kind::StringText, text_length(rest)),
            _ if let blank @ 1.. = blank_length(rest)
                .ok_or_else(|| fault(Code::UNCLOSED_COMMENT, here, "this comment is never closed"))? =>
            {
                starts_line |= rest[..blank].contains('\n');
                at += blank;
                continue;
            }
            _ if rest.starts_with('"') => {
                strings.push(OpenString { quote: here, braces: 0 });
                (Kind::StringOpen, 1)
            }
            open => {
                if let Some(open) = open {
                    open.braces = open.braces + u32::from(rest.starts_with('{')) - u32::from(rest.starts_with('}'));
                }
                code_token(rest).ok_or_else(|| Box::new(stray(rest, here)))?
            }
        };
        tokens.push(Token { kind, text: &rest[..length], span: Span::new(file, at..at + length), starts_line });
        if kind == Kind::End {
            return Ok(tokens);
        }
        (at, starts_line) = (at + length, false);
    }
}

fn code_token(rest: &str) -> Option<(Kind, usize)> {
    let word = &rest[..rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()];
    Some(match word.bytes().next() {
        Some(b'0'..=b'9') => (Kind::Number, word.len()),
        Some(_) => (if KEYWORDS.contains(&word) { Kind::Fixed } else { Kind::Name }, word.len()),
        None if rest.is_empty() => (Kind::End, 0),
        None => (Kind::Fixed, SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol))?.len()),
    })
}

fn stray(rest: &str, span: Span) -> Diagnostic {
    let character = rest.chars().next().unwrap_or_default();
    let error = Diagnostic::stray_character(span, character);
    if "'‘’".contains(character) { error.with_help("a string goes between straight double quotes") } else { error }
}

/// The length of the space or comment that `rest` starts with. `None` if a comment is not closed.
fn blank_length(rest: &str) -> Option<usize> {
    match rest.get(..2) {
        Some("//") => Some(line_length(rest)),
        Some("/*") => Some(rest[2..].find("*/")? + 4),
        _ => Some(rest.bytes().next().is_some_and(|byte| byte.is_ascii_whitespace()).into()),
    }
}

fn line_length(rest: &str) -> usize {
    rest.find('\n').unwrap_or(rest.len())
}

/// The length of the text before a string's next quote, `${` or line break.
fn text_length(rest: &str) -> usize {
    let mut escaped = false;
    let ends = |&(at, character): &(usize, char)| {
        let ends = character == '\n' || (!escaped && (character == '"' || rest[at..].starts_with("${")));
        escaped = !escaped && character == '\\';
        ends
    };
    rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)
}
