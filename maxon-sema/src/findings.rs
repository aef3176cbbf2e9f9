//! What checking one declaration or body finds besides its result, and helpers for wording diagnostics.

use maxon_syntax::{Code, Diagnostic, Span};

use crate::decl::Item;
use crate::index::Index;

/// The by-products of checking. Each parallel job fills its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Each place that names a declaration, for the rules on unused declarations.
    pub mentions: Vec<(Span, Item)>,
    /// What only an editor needs.
    pub index: Index,
    /// Aliases and globals whose types were needed but not yet known. The job is run again once they are.
    pub blocked_on: Vec<Item>,
}

impl Findings {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Adds what another job has found. That keeps its diagnostics, for a later check to report again.
    pub fn copy_from(&mut self, other: &mut Findings) {
        self.diagnostics.extend_from_slice(&other.diagnostics);
        self.mentions.extend(std::mem::take(&mut other.mentions));
        self.index.references.append(&mut other.index.references);
        self.index.offers.append(&mut other.index.offers);
    }
}

/// A diagnostic for the rule with this number.
pub(crate) fn error(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(code, span, message)
}

/// Adds the candidate that `name` is most likely a misspelling of, if any is close.
pub(crate) fn suggest<'n>(diagnostic: Diagnostic, name: &str, candidates: impl Iterator<Item = &'n str>) -> Diagnostic {
    diagnostic.with_suggestion(name, candidates)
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

    #[test]
    fn lists_read_as_prose() {
        assert_eq!(quoted_list(&["a"]), "`a`");
        assert_eq!(quoted_list(&["a", "b", "c"]), "`a`, `b` and `c`");
        assert!(quoted_list(&["a"; 9]).ends_with("`a` and 3 more"));
    }
}
