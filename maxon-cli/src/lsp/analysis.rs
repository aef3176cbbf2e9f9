//! One run of the compiler over a program, kept for answering questions.

use std::sync::Arc;

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Position, Range, Uri};
use maxon_sema::index::{Index, Reference};
use maxon_syntax::{Diagnostic, FileId, Parsed, SourceMap, Span};

use super::position::Lines;
use crate::frontend::{self, Front};
use crate::{Compilation, Options};

/// One file of a program.
#[derive(Clone)]
pub(crate) struct Source {
    pub uri: Uri,
    /// Its path from the project's root.
    pub name: String,
    pub bytes: Vec<u8>,
    /// Whether the text is the editor's, and not the disk's.
    pub is_open: bool,
}

impl Source {
    /// The lines of `text`, which is what the compiler makes of its bytes.
    pub fn lines(&self, text: &str) -> Lines {
        Lines::of(text, self.is_open && self.bytes.starts_with("\u{feff}".as_bytes()))
    }

    pub fn declares_main(&self) -> bool {
        String::from_utf8_lossy(&self.bytes).lines().any(|line| line.starts_with("function main("))
    }
}

pub(crate) struct Analysis {
    /// Indexed by [`FileId`]. The library's files come after these, and have none.
    pub files: Vec<Source>,
    lines: Vec<Lines>,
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
        let lines = files.iter().zip(sources.files()).map(|(file, (_, source))| file.lines(source.text())).collect();
        Analysis { files, lines, sources, parsed, index, diagnostics }
    }

    pub fn file_of(&self, uri: &Uri) -> Option<FileId> {
        self.files.iter().position(|file| file.uri == *uri).map(|index| FileId(index as u32))
    }

    pub fn range(&self, span: Span) -> Range {
        let (lines, text) = (&self.lines[span.file.index()], self.sources[span.file].text());
        Range::new(lines.position(text, span.start), lines.position(text, span.end))
    }

    /// Where an editor finds a span, unless it is in the library.
    pub fn location(&self, span: Span) -> Option<Location> {
        Some(Location::new(self.files.get(span.file.index())?.uri.clone(), self.range(span)))
    }

    /// The empty span at a position.
    pub fn cursor(&self, file: FileId, position: Position) -> Span {
        let offset = self.lines[file.index()].offset(self.sources[file].text(), position);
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
