//! Source text and positions in it.
//!
//! A [`Span`] is a byte range of one file of a [`SourceMap`]. Lines and columns are computed on demand.

use std::fmt;
use std::ops::{Index, Range};
use std::sync::Arc;

use crate::{Code, Diagnostic};

/// Identifies a file of a [`SourceMap`]. Files are numbered in the order they were added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

impl FileId {
    /// The file's position in its source map, for indexing side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in one file.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of `range` in `file`.
    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    /// The smallest span that covers both `self` and `other`, which must be in the same file.
    #[must_use]
    pub fn to(self, other: Span) -> Span {
        Span { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Whether `other` lies within `self`.
    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// The byte range, for slicing the file's text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}..{}", self.file.0, self.start, self.end)
    }
}

/// A position as an editor shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The line, from 1.
    pub line: u32,
    /// The column in Unicode scalar values, from 1.
    pub column: u32,
}

/// The name and text of one file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    name: String,
    path: Option<String>,
    text: String,
    line_starts: Vec<u32>,
    invalid_utf8_at: Option<usize>,
}

impl SourceFile {
    /// The path from the compile root, with `/` between its parts. It decides the file's namespace.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path that opens the file, as diagnostics and debuggers show it. By default, its name.
    pub fn path(&self) -> &str {
        self.path.as_deref().unwrap_or(&self.name)
    }

    /// The text, without any byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why it cannot be parsed at all, if it is too large, has no line feeds or was not UTF-8. `id` is its own.
    pub fn unreadable(&self, id: FileId) -> Option<Diagnostic> {
        if self.text.len() > SourceMap::MAX_FILE_SIZE {
            return Some(Diagnostic::new(Code::UNSUPPORTED, None, format!("{} is larger than 1 GiB", self.path())));
        }
        if let ([_], Some(at), None) = (&self.line_starts[..], self.text.trim_end().find('\r'), self.invalid_utf8_at) {
            let error = Diagnostic::new(
                Code::UNEXPECTED_TOKEN,
                Span::new(id, at..at + 1),
                "the lines of this file end in CR alone",
            );
            return Some(error.with_help("save it with LF or CR LF line endings"));
        }
        let at = self.invalid_utf8_at?;
        let span = Span::new(id, at..at + char::REPLACEMENT_CHARACTER.len_utf8());
        Some(
            Diagnostic::new(Code::UNEXPECTED_TOKEN, span, "this file is not UTF-8")
                .with_help("save it with the UTF-8 encoding"),
        )
    }

    /// The offset at which each line starts.
    pub fn line_starts(&self) -> &[u32] {
        &self.line_starts
    }

    /// The line of a byte offset, from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The line and column of a byte offset.
    pub fn location(&self, offset: u32) -> Location {
        let line = self.line(offset);
        let start = self.line_starts[line as usize - 1] as usize;
        let end = self.text.floor_char_boundary(offset as usize);
        Location { line, column: self.text[start..end].chars().count() as u32 + 1 }
    }
}

/// All the source text of one compilation. A clone shares the texts.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<Arc<SourceFile>>,
}

impl SourceMap {
    /// The size of the largest file that the parser accepts, in bytes.
    pub const MAX_FILE_SIZE: usize = 1 << 30;

    /// An empty map.
    pub fn new() -> SourceMap {
        SourceMap::default()
    }

    /// Adds a file. A leading byte-order mark is dropped.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        self.files.push(Arc::new(SourceFile {
            name: name.into(),
            path: None,
            text,
            line_starts,
            invalid_utf8_at: None,
        }));
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds a file as read from disk. If it is not UTF-8, parsing it reports where it stops being so.
    pub fn add_bytes(&mut self, name: impl Into<String>, bytes: &[u8]) -> FileId {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let id = self.add(name, String::from_utf8_lossy(bytes));
        Arc::make_mut(&mut self.files[id.index()]).invalid_utf8_at =
            str::from_utf8(bytes).err().map(|error| error.valid_up_to());
        id
    }

    /// Gives a file new contents, as [`SourceMap::add_bytes`] would read them.
    pub fn replace(&mut self, file: FileId, bytes: &[u8]) {
        self.add_bytes(self[file].name.clone(), bytes);
        let old = self.files.swap_remove(file.index());
        Arc::make_mut(&mut self.files[file.index()]).path.clone_from(&old.path);
    }

    /// Records where a file is, if its name does not open it.
    pub fn set_path(&mut self, file: FileId, path: impl Into<String>) {
        Arc::make_mut(&mut self.files[file.index()]).path = Some(path.into());
    }

    /// The file with this id, if it belongs to this map.
    pub fn get(&self, file: FileId) -> Option<&SourceFile> {
        self.files.get(file.index()).map(|file| &**file)
    }

    /// Every file, in the order added.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), &**file))
    }

    /// The name of a file.
    pub fn name(&self, file: FileId) -> &str {
        self[file].name()
    }

    /// The path that opens a file.
    pub fn path(&self, file: FileId) -> &str {
        self[file].path()
    }

    /// The text that a span covers.
    pub fn snippet(&self, span: Span) -> &str {
        &self[span.file].text[span.range()]
    }

    /// The line on which a span starts, from 1.
    pub fn line(&self, span: Span) -> u32 {
        self[span.file].line(span.start)
    }

    /// The line and column at which a span starts.
    pub fn location(&self, span: Span) -> Location {
        self[span.file].location(span.start)
    }
}

impl Index<FileId> for SourceMap {
    type Output = SourceFile;

    fn index(&self, file: FileId) -> &SourceFile {
        &self.files[file.index()]
    }
}
