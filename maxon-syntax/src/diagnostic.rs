//! Errors as data. Every stage reports these, and [`crate::render`] turns them into text.

use crate::{Code, Fix, Span};

/// A second place that helps to explain a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// What it has to do with the fault.
    pub text: String,
}

/// One reason to refuse a program. Maxon has no warnings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// The rule broken.
    pub code: Code,
    /// The cause, unless the fault belongs to the whole program.
    pub span: Option<Span>,
    /// What is wrong, on one line.
    pub message: String,
    /// What the cause conflicts with.
    pub labels: Vec<Label>,
    /// Background.
    pub notes: Vec<String>,
    /// What to write instead.
    pub help: Option<String>,
    /// The edits that would repair it, where the stage that found it can tell.
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    /// A diagnostic at `span`, which is a [`Span`] or `None`.
    pub fn new(code: Code, span: impl Into<Option<Span>>, message: impl Into<String>) -> Diagnostic {
        let (labels, notes, help, fixes) = Default::default();
        Diagnostic { code, span: span.into(), message: message.into(), labels, notes, help, fixes }
    }

    /// The error for a character that starts no token, with a guess at how it got there.
    pub fn stray_character(span: Span, found: char) -> Diagnostic {
        let unexpected = format!("unexpected character `{}`", found.escape_debug());
        let typographic = format!("`{found}` is a typographic quote");
        let (message, help) = match found {
            '“' | '”' | '„' | '«' | '»' => (typographic, "write a straight `\"`"),
            '‘' | '’' | '‚' => (typographic, "write a straight `'`"),
            '\0' => (unexpected, "if the file is UTF-16, save it as UTF-8"),
            _ if found.is_whitespace() => (unexpected, "write an ordinary space"),
            _ if found.is_alphabetic() => (unexpected, "a name consists of ASCII letters, digits and `_`"),
            _ => (unexpected, "remove it, or put it in a string or a comment"),
        };
        Diagnostic::new(Code::UNEXPECTED_TOKEN, span, message).with_help(help)
    }

    /// Points at a related place.
    #[must_use]
    pub fn with_label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    /// Says what to write instead.
    #[must_use]
    pub fn with_help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help = Some(text.into());
        self
    }

    /// Adds background.
    #[must_use]
    pub fn with_note(mut self, text: impl Into<String>) -> Diagnostic {
        self.notes.push(text.into());
        self
    }

    /// Offers a repair, or none.
    #[must_use]
    pub fn with_fix(mut self, fix: impl Into<Option<Fix>>) -> Diagnostic {
        self.fixes.extend(fix.into());
        self
    }

    /// Every place that it points at.
    pub fn places(&self) -> impl Iterator<Item = Span> {
        let edits = self.fixes.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
        self.span.into_iter().chain(self.labels.iter().map(|label| label.span)).chain(edits)
    }

    /// The same, for moving them.
    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let edits = self.fixes.iter_mut().flat_map(|fix| &mut fix.edits).map(|edit| &mut edit.span);
        self.span.iter_mut().chain(self.labels.iter_mut().map(|label| &mut label.span)).chain(edits)
    }

    /// Puts diagnostics in source order and drops repeats, so that a report never depends on thread timing.
    pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.sort_by(|a, b| {
            (a.span.is_none(), a.span, a.code, &a.message).cmp(&(b.span.is_none(), b.span, b.code, &b.message))
        });
        diagnostics.dedup_by(|a, b| (a.span, a.code, &a.message) == (b.span, b.code, &b.message));
    }
}
