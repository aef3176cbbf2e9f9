//! The spaces within one line. Strings and comments, and the gaps around comments, stay as written.

use super::Line;
use crate::Span;
use crate::token::Kind;

pub(super) fn write(out: &mut String, text: &str, line: &Line<'_>) {
    let tokens = line.tokens.iter().map(|token| (token.span, Some(token.kind)));
    let mut pieces: Vec<(Span, Option<Kind>)> = tokens.chain(line.comments.iter().map(|&span| (span, None))).collect();
    pieces.sort_by_key(|(span, _)| span.start);

    let mut open_strings = 0;
    let mut previous: Option<(Span, Option<Kind>)> = None;
    let mut after_subtraction = false;
    for (span, kind) in pieces {
        let is_subtraction = kind == Some(Kind::Minus) && previous.and_then(|(_, kind)| kind).is_some_and(ends_operand);
        if let Some((before, before_kind)) = previous {
            let gap = &text[before.end as usize..span.start as usize];
            match before_kind.zip(kind) {
                Some((left, right)) if open_strings == 0 => {
                    let otherwise = is_subtraction || after_subtraction || !gap.is_empty();
                    out.extend(is_spaced(left, right).unwrap_or(otherwise).then_some(' '));
                }
                _ => *out += gap,
            }
        }
        *out += if kind.is_some() { &text[span.range()] } else { text[span.range()].trim_end() };
        open_strings += i32::from(kind == Some(Kind::StringOpen)) - i32::from(kind == Some(Kind::StringClose));
        (previous, after_subtraction) = (Some((span, kind)), is_subtraction);
    }
}

/// Whether a space goes between two tokens, if their kinds settle it.
fn is_spaced(left: Kind, right: Kind) -> Option<bool> {
    use Kind::{Colon, Comma, LBrace, LBracket, LParen, RBrace, RBracket, RParen};
    match (left, right) {
        (LParen | LBracket | LBrace, _) | (_, RParen | RBracket | RBrace | Comma | Colon) => Some(false),
        (Comma | Colon, _) => Some(true),
        _ => (is_infix(left) || is_infix(right)).then_some(true),
    }
}

fn is_infix(kind: Kind) -> bool {
    use Kind::{Eq, EqEq, Greater, GreaterEq, Less, LessEq, NotEq, Plus, Slash, Star};
    matches!(kind, Eq | EqEq | NotEq | Less | LessEq | Greater | GreaterEq | Plus | Star | Slash)
}

fn ends_operand(kind: Kind) -> bool {
    matches!(kind, Kind::Name | Kind::Integer | Kind::Decimal | Kind::RParen)
}
