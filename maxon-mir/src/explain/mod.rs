//! Facts in words: names for records, a listing of what is known, and the statements behind a belief.

mod listing;
mod names;
mod trail;
mod why;

pub use listing::Listing;
pub use names::{Names, describe_doubt};
pub use trail::{Deed, Step, StepKind, Trails};
pub use why::why;

use maxon_syntax::{SourceMap, Span};

/// `file:line:column`, if the span has a source.
pub fn position(sources: &SourceMap, span: Span) -> Option<String> {
    let file = sources.get(span.file)?;
    let at = file.location(span.start);
    Some(format!("{}:{}:{}", file.name(), at.line, at.column))
}
