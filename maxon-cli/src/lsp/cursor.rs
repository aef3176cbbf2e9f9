//! What could stand at the cursor in half-typed code, and which call the cursor is in.
//!
//! Text in the middle of typing rarely parses. So the checker is given a repaired copy. For a member, the selection is
//! made a complete call: first within its line, and failing that as a statement of its own.

use std::ops::Range;

use maxon_sema::index::Symbol;
use maxon_syntax::{FileId, Span, Token, TokenKind};

use super::analysis::Analysis;
use crate::Session;

const PLACEHOLDER: &str = "member";

/// A call whose parentheses are around the cursor.
pub(crate) struct OpenCall {
    /// The name that is called.
    pub callee: Span,
    /// The label, if any, of each argument up to the one at the cursor.
    pub labels: Vec<Option<String>>,
}

/// Lets `read` look at what could be named in place of the word at `cursor`. Positions hold only in the session that
/// it is given.
pub(crate) fn offers<T>(analysis: &mut Analysis, cursor: Span, read: impl Fn(&Session, &[Symbol]) -> T) -> Option<T> {
    analysis.files.get(cursor.file.index())?;
    repairs(analysis.text(cursor.file), cursor.start as usize).into_iter().find_map(|(text, at)| {
        analysis.session.supposing(text.into(), Span::new(cursor.file, at..at), |session, index| {
            (!index.offers.is_empty()).then(|| read(session, &index.offers))
        })
    })
}

/// The text before the word that the cursor is in, and the part of that word up to the cursor.
pub(crate) fn split_word(text: &str, cursor: usize) -> (&str, &str) {
    text[..cursor].split_at(text[..cursor].trim_end_matches(is_word).len())
}

/// The texts to try, each with the offset of the name.
fn repairs(text: &str, cursor: usize) -> Vec<(String, usize)> {
    let (before, after) = (split_word(text, cursor).0, text[cursor..].trim_start_matches(is_word));
    let line: Range<usize> = before.rfind('\n').map_or(0, |at| at + 1)..after.find('\n').unwrap_or(after.len());
    let Some(receiver) = before.strip_suffix('.') else {
        // An unclosed string would swallow the rest of the function, so such a line gives way to the name alone.
        let typed = format!("{}{PLACEHOLDER}{}", &before[line.start..], &after[..line.end]);
        let (before, after) = match maxon_syntax::lex(FileId(0), &typed).diagnostics.is_empty() {
            true => (before, after),
            false => (&before[..line.start], &after[line.end..]),
        };
        return vec![(format!("{before}{PLACEHOLDER}{after}"), before.len())];
    };
    let call = if after.starts_with('(') { "" } else { "()" };
    let alone = format!("{}_ = {}.", &text[..line.start], trailing_operand(&receiver[line.start..]));
    vec![
        (format!("{before}{PLACEHOLDER}{call}{after}"), before.len()),
        (format!("{alone}{PLACEHOLDER}(){}", &after[line.end..]), alone.len()),
    ]
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The chain of names, selections and calls that a line ends with.
fn trailing_operand(line: &str) -> &str {
    let mut depth = 0;
    let outside = line.char_indices().rev().find(|&(_, character)| {
        match character {
            ')' | ']' => depth += 1,
            '(' | '[' if depth > 0 => depth -= 1,
            _ => return depth == 0 && character != '.' && !is_word(character),
        }
        false
    });
    &line[outside.map_or(0, |(at, character)| at + character.len_utf8())..]
}

/// Whether the cursor is in a comment, a label or the text of a string.
pub(crate) fn is_in_prose(analysis: &Analysis, cursor: Span) -> bool {
    use TokenKind::*;
    let text = analysis.text(cursor.file);
    let lexed = maxon_syntax::lex(cursor.file, text);
    let is_inside = |span: &Span| span.start < cursor.start && cursor.start < span.end;
    let ends_line_comment = |span: &Span| span.end == cursor.start && !text[span.range()].starts_with("/*");
    let last = lexed.tokens.iter().rfind(|token| token.span.start < cursor.start);
    lexed.comments.iter().any(|comment| is_inside(comment) || ends_line_comment(comment))
        || last.is_some_and(|last| match last.kind {
            StringOpen | StringText | HoleClose | HoleSpec => true,
            Quoted | Bytes => is_inside(&last.span),
            _ => false,
        })
}

/// The innermost call around the cursor, whether or not it is closed yet.
pub(crate) fn open_call(analysis: &Analysis, cursor: Span) -> Option<OpenCall> {
    use TokenKind::*;
    let text = analysis.text(cursor.file);
    let mut tokens = maxon_syntax::lex(cursor.file, text).tokens;
    let label_after = |tokens: &[Token], at: usize| {
        let mut rest = tokens[at + 1..].iter().filter(|token| token.kind != Newline);
        let (name, colon) = (rest.next()?, rest.next()?);
        (name.kind.is_word() && colon.kind == Colon).then(|| text[name.span.range()].to_owned())
    };
    tokens.retain(|token| token.span.start < cursor.start);
    let (mut depth, mut labels) = (0, Vec::new());
    for at in (1..tokens.len()).rev() {
        let previous = tokens[at - 1];
        match tokens[at].kind {
            RParen | RBracket | RBrace | HoleClose => depth += 1,
            LParen | LBracket | LBrace | HoleOpen if depth > 0 => depth -= 1,
            LParen if previous.kind == Name || (at > 1 && tokens[at - 2].kind == Dot) => {
                labels.push(label_after(&tokens, at));
                labels.reverse();
                let is_declaration = at > 1 && tokens[at - 2].kind == Function;
                return (!is_declaration).then_some(OpenCall { callee: previous.span, labels });
            }
            LParen | LBracket | LBrace | HoleOpen => labels.clear(),
            Comma if depth == 0 => labels.push(label_after(&tokens, at)),
            Newline if depth == 0 && !matches!(previous.kind, Comma | LParen | LBracket | LBrace | Newline) => break,
            _ => {}
        }
    }
    None
}
