//! One program as the editor sees it: a [`Session`], and what has been looked up in it since its last edit.

use std::cell::OnceCell;
use std::path::PathBuf;

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Position, Range, Uri};
use maxon_sema::index::{Index, Reference};
use maxon_syntax::ast::Ast;
use maxon_syntax::{Diagnostic, FileId, SourceMap, Span};

use super::position::Lines;
use super::sources::Source;
use crate::{File, Options, Project, Session};

pub(crate) struct Analysis {
    /// Indexed by [`FileId`]. The library's files come after these, and have none.
    pub files: Vec<Source>,
    pub session: Session,
    /// These two are by [`FileId`], the library included.
    lines: Vec<OnceCell<Lines>>,
    indexes: Vec<OnceCell<Index>>,
    whole_index: OnceCell<Index>,
}

impl Analysis {
    pub fn of(files: Vec<Source>, options: &Options) -> Analysis {
        let file = |source: &Source| File {
            name: source.name.clone(),
            path: PathBuf::from(&source.name),
            bytes: source.contents.bytes.to_vec(),
        };
        let session =
            Session::new(Project { files: files.iter().map(file).collect(), ..Project::default() }, options.clone());
        let count = session.sources().files().len();
        let (lines, indexes) = ((0..count).map(|_| OnceCell::new()).collect(), vec![OnceCell::new(); count]);
        Analysis { files, session, lines, indexes, whole_index: OnceCell::new() }
    }

    /// Takes a new version of one of its files, and says whether that differs.
    pub fn update(&mut self, file: FileId, source: Source) -> bool {
        let old = std::mem::replace(&mut self.files[file.index()], source);
        let new = &self.files[file.index()];
        let is_edited = old.contents.bytes != new.contents.bytes;
        if is_edited || old.is_open != new.is_open {
            self.lines[file.index()].take();
        }
        if is_edited {
            self.session.edit(file, new.contents.bytes.to_vec());
            self.indexes.fill(OnceCell::new());
            self.whole_index.take();
        }
        is_edited || old.uri != new.uri
    }

    pub fn sources(&self) -> &SourceMap {
        self.session.sources()
    }

    pub fn text(&self, file: FileId) -> &str {
        self.sources()[file].text()
    }

    pub fn ast(&self, file: FileId) -> &Ast {
        &self.session.parsed().files[file.index()]
    }

    /// Looks up the names of one file or of all, for [`Analysis::index_of`] or [`Analysis::index`] to give.
    pub fn look_up(&mut self, file: Option<FileId>) -> &Analysis {
        let slot = file.map_or(&self.whole_index, |file| &self.indexes[file.index()]);
        slot.get_or_init(|| self.session.index(file));
        self
    }

    pub fn index_of(&self, file: FileId) -> &Index {
        self.indexes[file.index()].get().expect("the file's names have been looked up")
    }

    pub fn index(&self) -> &Index {
        self.whole_index.get().expect("all names have been looked up")
    }

    /// The faults. There are none until the session has been checked.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.session.diagnostics().unwrap_or_default()
    }

    pub fn file_of(&self, uri: &Uri) -> Option<FileId> {
        self.files.iter().position(|file| file.uri == *uri).map(|index| FileId(index as u32))
    }

    fn lines(&self, file: FileId) -> &Lines {
        let has_mark = |source: &Source| source.is_open && source.contents.bytes.starts_with("\u{feff}".as_bytes());
        self.lines[file.index()]
            .get_or_init(|| Lines::of(self.text(file), self.files.get(file.index()).is_some_and(has_mark)))
    }

    pub fn range(&self, span: Span) -> Range {
        let (lines, text) = (self.lines(span.file), self.text(span.file));
        Range::new(lines.position(text, span.start), lines.position(text, span.end))
    }

    /// Where an editor finds a span, unless it is in the library.
    pub fn location(&self, span: Span) -> Option<Location> {
        Some(Location::new(self.files.get(span.file.index())?.uri.clone(), self.range(span)))
    }

    /// The empty span at a position.
    pub fn cursor(&self, file: FileId, position: Position) -> Span {
        let offset = self.lines(file).offset(self.text(file), position);
        Span::new(file, offset..offset)
    }

    pub fn reference(&self, file: FileId, position: Position) -> Option<&Reference> {
        self.index_of(file).at(self.cursor(file, position))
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
