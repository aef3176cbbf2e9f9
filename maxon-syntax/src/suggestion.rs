//! The nearest name to a misspelt one.

use crate::Diagnostic;

impl Diagnostic {
    /// Offers the candidate that `name` is most likely a misspelling of, if any is close.
    #[must_use]
    pub fn with_suggestion<'n>(self, name: &str, candidates: impl Iterator<Item = &'n str>) -> Diagnostic {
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
            Some((_, candidate)) => self.with_help(format!("did you mean `{candidate}`?")),
            None => self,
        }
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

#[cfg(test)]
mod tests {
    use crate::{Code, Diagnostic};

    fn suggestion(name: &str, candidates: &[&'static str]) -> Option<String> {
        Diagnostic::new(Code::NO_USABLE_VALUE, None, "").with_suggestion(name, candidates.iter().copied()).help
    }

    #[test]
    fn suggests_only_close_names() {
        assert_eq!(suggestion("cuont", &["amount", "count"]).unwrap(), "did you mean `count`?");
        assert_eq!(suggestion("string", &["String"]).unwrap(), "did you mean `String`?");
        assert_eq!(suggestion("x", &["y"]), None);
        assert_eq!(suggestion("total", &["other"]), None);
    }
}
