//! Repairs: the edits of the source that make a diagnostic go away.

use crate::Span;

/// One way to repair a fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    /// What it does, as a menu would show it.
    pub title: String,
    /// The changes, which do not overlap.
    pub edits: Vec<Edit>,
    /// Whether it can be made without asking: it loses no code, adds no panic, and leaves nothing to fill in.
    pub is_certain: bool,
}

/// New text for a part of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// What is replaced. It is empty for an insertion.
    pub span: Span,
    /// What takes its place.
    pub text: String,
}

impl Fix {
    /// A repair that the author has to choose.
    pub fn possible(title: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        Fix { title: title.into(), edits: edits.into_iter().collect(), is_certain: false }
    }

    /// A repair that needs no thought.
    pub fn certain(title: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        Fix::possible(title, edits).certain_if(true)
    }

    /// The same repair, which is certain only under a condition.
    #[must_use]
    pub fn certain_if(self, is_certain: bool) -> Fix {
        Fix { is_certain, ..self }
    }
}

impl Edit {
    /// Writes `text` in place of `span`.
    pub fn replace(span: Span, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into() }
    }

    /// Removes `span`.
    pub fn remove(span: Span) -> Edit {
        Edit::replace(span, "")
    }

    /// Inserts `text` in front of `span`.
    pub fn before(span: Span, text: impl Into<String>) -> Edit {
        Edit::replace(Span { end: span.start, ..span }, text)
    }

    /// Inserts `text` behind `span`.
    pub fn after(span: Span, text: impl Into<String>) -> Edit {
        Edit::replace(Span { start: span.end, ..span }, text)
    }

    /// `text` after some edits of it, which do not overlap.
    pub fn apply<'e>(text: &str, edits: impl IntoIterator<Item = &'e Edit>) -> String {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| edit.span);
        let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
        for edit in edits {
            edited.extend([&text[done..edit.span.start as usize], &edit.text]);
            done = edit.span.end as usize;
        }
        edited + &text[done..]
    }
}
