//! What other files can see of a file: its text without bodies, comments and spacing.

use crate::ast::{Ast, Decl, DeclKind, FunctionBody};
use crate::{SourceFile, Span, TokenKind, lex};

/// The tokens of a file that lie outside the bodies of its functions and tests.
///
/// Two versions of a file whose outlines [match](Outline::matches) declare the same things, in the same order.
#[derive(Clone, Debug)]
pub struct Outline {
    /// Absent if the file cannot be read at all.
    text: Option<String>,
    tokens: Vec<Span>,
}

impl Outline {
    /// The outline of a file, whose tree is `ast`.
    pub fn of(file: &SourceFile, ast: &Ast) -> Outline {
        let (source, mut text, mut tokens) = (file.text(), String::new(), Vec::new());
        if file.unreadable(ast.file).is_some() {
            return Outline { text: None, tokens };
        }
        // A directive in a body may close one that decides which declarations there are.
        let is_plain = |body: &Span| !["#if", "#else", "#endif"].iter().any(|word| source[body.range()].contains(word));
        let mut bodies = ast.declarations().filter_map(body_of).filter(is_plain).peekable();
        for token in lex(ast.file, source).tokens {
            while bodies.next_if(|body| body.end <= token.span.start).is_some() {
                text.push_str("…\n");
            }
            match token.kind {
                _ if bodies.peek().is_some_and(|body| body.contains(token.span)) => {}
                TokenKind::Newline if text.is_empty() || text.ends_with('\n') => {}
                TokenKind::Newline => text.push('\n'),
                _ => {
                    text.extend([&source[token.span.range()], "\0"]);
                    tokens.push(token.span);
                }
            }
        }
        Outline { text: Some(text), tokens }
    }

    /// Whether the two are the same but for the positions of their tokens.
    pub fn matches(&self, other: &Outline) -> bool {
        self.text.is_some() && self.text == other.text
    }

    /// Where a span of this outline's tokens is in another version that matches. It has none if it lies in a body.
    pub fn moved(&self, span: Span, to: &Outline) -> Option<Span> {
        let within = |offset: u32, at: usize| {
            let old = self.tokens.get(at).filter(|old| (old.start..=old.end).contains(&offset))?;
            Some(to.tokens[at].start + (offset - old.start))
        };
        let start = within(span.start, self.tokens.partition_point(|token| token.start <= span.start).checked_sub(1)?)?;
        let end = within(span.end, self.tokens.partition_point(|token| token.end < span.end))?;
        Some(Span { start, end: end.max(start), ..span })
    }
}

/// From the end of the header to the end of the declaration.
fn body_of(decl: &Decl) -> Option<Span> {
    let header = match &decl.kind {
        DeclKind::Function(function) if matches!(function.body, FunctionBody::Block(_)) => function.signature,
        DeclKind::Test(test) => test.name.span,
        _ => return None,
    };
    Some(Span { start: header.end, end: decl.span.end.max(header.end), ..header })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FileId, ParseOptions, SourceMap, parse};

    const TEXT: &str = "let a = 1\nfunction f(x Real)\n\tg(x)\nend 'f'\nlet b = 2\n";

    fn outline(text: &str) -> Outline {
        let mut sources = SourceMap::new();
        let file = sources.add("a.maxon", text);
        Outline::of(&sources[file], &parse(&sources, &ParseOptions::default()).files[0])
    }

    #[test]
    fn only_declarations_count() {
        for (old, new) in [("g(x)", "if x 'y'"), ("g(x)", "\"open"), ("let b", "\n// note\nlet  b"), ("'f'", "'e'")] {
            assert!(outline(&TEXT.replace(old, new)).matches(&outline(TEXT)), "{new}");
        }
        for (old, new) in [("x Real", "y Real"), ("= 2", "= 3"), ("g(x)", "/*"), ("g(x)", "end 'f'\nfunction h()")] {
            assert!(!outline(&TEXT.replace(old, new)).matches(&outline(TEXT)), "{new}");
        }
    }

    #[test]
    fn spans_follow_their_tokens() {
        let edited = TEXT.replace("g(x)", "longer(x)").replace("b =", "b  =");
        let span = |part: &str| TEXT.find(part).map(|at| Span::new(FileId(0), at..at + part.len())).unwrap();
        let moved = |part| outline(TEXT).moved(span(part), &outline(&edited)).map(|span| &edited[span.range()]);
        assert_eq!([moved("x Real"), moved("b = 2"), moved("g(x)")], [Some("x Real"), Some("b  = 2"), None]);
    }
}
