//! One run of the compiler over a program, kept for answering questions.

use std::sync::Arc;

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Position, Range, Uri};
use maxon_sema::index::{Index, Reference};
use maxon_syntax::{Diagnostic, FileId, Parsed, SourceMap, Span};

use super::position;
use crate::frontend::{self, Front};
use crate::{Compilation, Options};

/// One file of a program.
#[derive(Clone)]
pub(crate) struct Source {
    pub uri: Uri,
    /// Its path from the project's root.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    pub fn declares_main(&self) -> bool {
        String::from_utf8_lossy(&self.bytes).lines().any(|line| line.starts_with("function main("))
    }
}

pub(crate) struct Analysis {
    /// Indexed by [`FileId`]. The library's files come after these, and have none.
    uris: Vec<Uri>,
    pub sources: Arc<SourceMap>,
    pub parsed: Parsed,
    pub index: Index,
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses and checks a program, noting what may be selected at `cursor`.
pub(crate) fn check(files: &[Source], options: &Options, cursor: Option<Span>) -> Front {
    let mut sources = SourceMap::new();
    for file in files {
        sources.add_bytes(&file.name, &file.bytes);
    }
    Front::check(sources, options, maxon_sema::Options { index: true, cursor, ..Default::default() })
}

impl Analysis {
    pub fn of(files: Vec<Source>, options: &Options) -> Analysis {
        let Front { sources, parsed, mut checked } = check(&files, options, None);
        let index = std::mem::take(&mut checked.index);
        let lowered = frontend::lower_checked(sources, &parsed, checked, options);
        let Compilation { sources, diagnostics, .. } = Compilation::analyze(lowered, options);
        Analysis { uris: files.into_iter().map(|file| file.uri).collect(), sources, parsed, index, diagnostics }
    }

    pub fn file_of(&self, uri: &Uri) -> Option<FileId> {
        self.uris.iter().position(|other| other == uri).map(|index| FileId(index as u32))
    }

    pub fn range(&self, span: Span) -> Range {
        let file = &self.sources[span.file];
        Range::new(position::at(file, span.start), position::at(file, span.end))
    }

    /// Where an editor finds a span, unless it is in the library.
    pub fn location(&self, span: Span) -> Option<Location> {
        Some(Location::new(self.uris.get(span.file.index())?.clone(), self.range(span)))
    }

    /// The empty span at a position.
    pub fn cursor(&self, file: FileId, position: Position) -> Span {
        let offset = position::offset(&self.sources[file], position);
        Span::new(file, offset..offset)
    }

    pub fn reference(&self, file: FileId, position: Position) -> Option<&Reference> {
        self.index.at(self.cursor(file, position))
    }

    pub fn diagnostics_of(&self, file: FileId) -> Vec<lsp_types::Diagnostic> {
        let own = self.diagnostics.iter().filter(|diagnostic| diagnostic.span.is_some_and(|span| span.file == file));
        own.map(|diagnostic| self.convert(diagnostic)).collect()
    }

    pub fn convert(&self, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
        let notes = diagnostic.notes.iter().map(|note| format!("\nnote: {note}"));
        let advice: String = notes.chain(diagnostic.help.iter().map(|help| format!("\nhelp: {help}"))).collect();
        let related = diagnostic.labels.iter().filter_map(|label| {
            Some(DiagnosticRelatedInformation { location: self.location(label.span)?, message: label.text.clone() })
        });
        lsp_types::Diagnostic {
            range: diagnostic.span.map(|span| self.range(span)).unwrap_or_default(),
            severity: Some(DiagnosticSeverity::ERROR),
            code: Some(NumberOrString::String(diagnostic.code.to_string())),
            source: Some("maxon".into()),
            message: diagnostic.message.clone() + &advice,
            related_information: Some(related.collect()),
            ..Default::default()
        }
    }
}
