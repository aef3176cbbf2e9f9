//! What checking one declaration or body finds besides its result, and helpers for wording diagnostics.

use maxon_syntax::{Code, Diagnostic, Span};

use crate::decl::Item;

/// The by-products of checking. Each parallel job fills its own.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Each place that names a declaration, for the rules on unused declarations.
    pub mentions: Vec<(Span, Item)>,
    /// Aliases and globals whose types were needed but not yet known. The job is run again once they are.
    pub blocked_on: Vec<Item>,
}

impl Findings {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn absorb(&mut self, other: Findings) {
        self.diagnostics.extend(other.diagnostics);
        self.mentions.extend(other.mentions);
    }
}

/// A diagnostic for the rule with this number.
pub(crate) fn error(code: u16, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code(code), span, message)
}

/// Adds the candidate that `name` is most likely a misspelling of, if any is close.
pub(crate) fn suggest<'n>(diagnostic: Diagnostic, name: &str, candidates: impl Iterator<Item = &'n str>) -> Diagnostic {
    /// How many candidates are compared, so that many errors in a huge program still take linear time.
    const MOST_CANDIDATES: usize = 2000;
    const LONGEST_NAME: usize = 64;
    let limit = (name.len() / 3).max(1);
    let nearest = candidates
        .take(MOST_CANDIDATES)
        .filter(|candidate| name.len() <= LONGEST_NAME && candidate.len().abs_diff(name.len()) <= limit)
        .filter(|&candidate| candidate != name && !candidate.starts_with('_'))
        .map(|candidate| (edit_distance(name.as_bytes(), candidate.as_bytes()), candidate))
        .filter(|&(distance, _)| distance <= limit && distance < name.len())
        .min();
    match nearest {
        Some((_, candidate)) => diagnostic.with_help(format!("did you mean `{candidate}`?")),
        None => diagnostic,
    }
}

/// The number of insertions, deletions, replacements and swaps of neighbours between two names, ignoring case.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let same = |i: usize, j: usize| a[i].eq_ignore_ascii_case(&b[j]);
    let mut older = Vec::new();
    let mut previous: Vec<usize> = (0..=b.len()).collect();
    for i in 0..a.len() {
        let mut row = vec![i + 1];
        for j in 0..b.len() {
            let mut best = (previous[j] + usize::from(!same(i, j))).min(previous[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                best = best.min(older[j - 1] + 1);
            }
            row.push(best);
        }
        older = std::mem::replace(&mut previous, row);
    }
    previous[b.len()]
}

/// Names in backquotes, as in "`a`, `b` and `c`". A long list is cut short.
pub(crate) fn quoted_list<S: AsRef<str>>(names: &[S]) -> String {
    const MOST_SHOWN: usize = 6;
    let mut quoted: Vec<String> = names.iter().take(MOST_SHOWN).map(|name| format!("`{}`", name.as_ref())).collect();
    if names.len() > MOST_SHOWN {
        quoted.push(format!("{} more", names.len() - MOST_SHOWN));
    }
    match quoted.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}

/// "1 argument" or "2 arguments".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suggestion(name: &str, candidates: &[&'static str]) -> Option<String> {
        suggest(error(2004, Span::default(), ""), name, candidates.iter().copied()).help
    }

    #[test]
    fn suggests_only_close_names() {
        assert_eq!(suggestion("cuont", &["amount", "count"]).unwrap(), "did you mean `count`?");
        assert_eq!(suggestion("string", &["String"]).unwrap(), "did you mean `String`?");
        assert_eq!(suggestion("x", &["y"]), None);
        assert_eq!(suggestion("total", &["other"]), None);
    }

    #[test]
    fn lists_read_as_prose() {
        assert_eq!(quoted_list(&["a"]), "`a`");
        assert_eq!(quoted_list(&["a", "b", "c"]), "`a`, `b` and `c`");
        assert!(quoted_list(&["a"; 9]).ends_with("`a` and 3 more"));
    }
}
