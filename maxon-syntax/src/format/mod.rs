//! The formatter. It keeps the author's line breaks, and decides indentation, blank lines and the spaces between tokens.

mod layout;
mod spacing;

use crate::token::{Kind, Token};
use crate::{Diagnostic, FileId, Interner, Lexed, SourceMap, Span, lex, parser};

/// The text of `file` in standard form, with the same tokens and comments. Lines end as its first line does.
///
/// ```
/// let mut sources = maxon_syntax::SourceMap::new();
/// let file = sources.add("a.maxon", "enum Side\n  left\n      right\nend 'Side'\nlet  start=Side.left");
/// let text = maxon_syntax::format(&sources, file).unwrap();
/// assert_eq!(text, "enum Side\n\tleft\n\tright\nend 'Side'\n\nlet start = Side.left\n");
/// ```
///
/// # Errors
/// If syntax errors hide its structure.
pub fn format(sources: &SourceMap, file: FileId) -> Result<String, Vec<Diagnostic>> {
    if let Some(error) = sources[file].unreadable(file) {
        return Err(vec![error]);
    }
    let text = sources[file].text();
    let lexed = lex(file, text);
    let lines = split(&lexed);

    // Both branches of every `#if` are formatted, so the parser sees them all.
    let is_code = |line: &&[Token]| !is_directive(line[0].kind);
    let tokens = lexed.tokens.split_inclusive(|token| token.kind == Kind::Newline).filter(is_code).flatten().copied();
    let code = Lexed { tokens: tokens.collect(), ..lexed.clone() };
    let (tree, diagnostics) = parser::parse(file, text, code, &Interner::new(), true);
    if tree.damaged || !lexed.diagnostics.is_empty() {
        return Err(diagnostics);
    }

    let line_break = if text.split('\n').next().is_some_and(|first| first.ends_with('\r')) { "\r\n" } else { "\n" };
    let mut formatted = String::with_capacity(text.len());
    for placed in layout::place(&lines, &tree) {
        if placed.blank_before {
            formatted += line_break;
        }
        formatted.extend(std::iter::repeat_n('\t', placed.indent));
        spacing::write(&mut formatted, text, placed.line);
        formatted += line_break;
    }
    Ok(formatted)
}

/// The tokens and comments between two line breaks. A block comment may make it several lines of text.
struct Line<'a> {
    tokens: &'a [Token],
    comments: &'a [Span],
    /// The line break that ends it.
    newline: Span,
}

impl Line<'_> {
    fn is_blank(&self) -> bool {
        self.tokens.is_empty() && self.comments.is_empty()
    }

    fn first(&self) -> Option<Kind> {
        self.tokens.first().map(|token| token.kind)
    }
}

fn split(lexed: &Lexed) -> Vec<Line<'_>> {
    let mut comments = lexed.comments.as_slice();
    let lines = lexed.tokens.split_inclusive(|token| token.kind == Kind::Newline).filter_map(<[Token]>::split_last);
    let line = |(newline, tokens): (&Token, _)| {
        let own;
        (own, comments) = comments.split_at(comments.partition_point(|comment| comment.start < newline.span.start));
        Line { tokens, comments: own, newline: newline.span }
    };
    lines.map(line).collect()
}

fn is_directive(kind: Kind) -> bool {
    matches!(kind, Kind::HashIf | Kind::HashElse | Kind::HashEndif)
}
