//! The top-level names, and which of them a file can see.

use maxon_syntax::ast::Visibility;
use maxon_syntax::{Code, Diagnostic, Edit, FileId, Fix, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Declarations, Entries, Entry, Item, Move};
use crate::findings::error;

/// Top-level declarations by name, indexed so that a look-up never walks other files' private names.
#[derive(Default)]
pub(crate) struct Names<'a> {
    /// A small table for each file, which stays in the cache while the file is checked.
    by_file: Vec<FxHashMap<&'a str, Entries>>,
    /// The program's declarations that have a visibility modifier.
    shared: FxHashMap<&'a str, Entries>,
    library: FxHashMap<&'a str, Entries>,
    /// Every directory of the program, and every directory above one.
    directories: FxHashSet<&'a str>,
    /// Every declaration, in source order.
    pub all: Vec<(&'a str, Entry)>,
}

impl<'a> Names<'a> {
    pub(super) fn add(&mut self, name: &'a str, entry: Entry, is_library: bool) {
        let file = entry.span.file.index();
        self.by_file.resize_with(self.by_file.len().max(file + 1), FxHashMap::default);
        self.by_file[file].entry(name).or_default().push(entry);
        if is_library {
            self.library.entry(name).or_default().push(entry);
        } else if entry.visibility != Visibility::Private {
            self.shared.entry(name).or_default().push(entry);
        }
        self.all.push((name, entry));
    }

    pub(super) fn follow(&mut self, edit: &Move) {
        let own = self.by_file.get_mut(edit.file.index()).into_iter().flat_map(|names| names.values_mut());
        edit.entries(own.chain(self.shared.values_mut()).flatten().chain(self.all.iter_mut().map(|(_, entry)| entry)));
    }

    pub(super) fn add_directory(&mut self, directory: &'a str) {
        self.directories.extend(directory.match_indices('/').map(|(at, _)| &directory[..at]));
        self.directories.insert(directory);
    }

    pub fn is_directory(&self, path: &str) -> bool {
        self.directories.contains(path)
    }

    pub fn in_file(&self, file: FileId, name: &'a str) -> &[Entry] {
        self.by_file.get(file.index()).and_then(|names| names.get(name)).map_or(&[], |entries| entries)
    }

    pub fn shared(&self, name: &str) -> &[Entry] {
        self.shared.get(name).map_or(&[], |entries| entries)
    }

    pub fn library(&self, name: &str) -> impl Iterator<Item = Item> {
        self.library.get(name).into_iter().flatten().map(|entry| entry.item)
    }
}

impl Item {
    pub fn is_type(self) -> bool {
        matches!(self, Item::Adt(_) | Item::Interface(_) | Item::Alias(_))
    }

    pub fn is_function(self) -> bool {
        matches!(self, Item::Function(_))
    }

    pub fn is_global(self) -> bool {
        matches!(self, Item::Global(_))
    }
}

impl<'a> Declarations<'a> {
    /// The nearest visible declarations of `name` that are `wanted`.
    pub fn lookup(&self, from: FileId, name: &'a str, wanted: impl Fn(Item) -> bool + Copy) -> Entries {
        let own: Entries = self.names.in_file(from, name).iter().filter(|entry| wanted(entry.item)).copied().collect();
        if !own.is_empty() {
            return own;
        }
        let mut found = self.visible(from, name, wanted);
        let nearest = found.iter().map(|entry| self.distance(from, entry)).min();
        found.retain(|entry| Some(self.distance(from, entry)) == nearest);
        found
    }

    /// Every visible declaration of `name` that is `wanted`: the program's, or failing that the library's.
    pub fn visible(&self, from: FileId, name: &'a str, wanted: impl Fn(Item) -> bool) -> Entries {
        let admitted = |entry: &&Entry| wanted(entry.item) && self.can_see(from, entry);
        let mut found = Entries::new();
        if !self.is_library(from) {
            let elsewhere = self.names.shared(name).iter().filter(|entry| entry.span.file != from);
            found.extend(self.names.in_file(from, name).iter().chain(elsewhere).filter(admitted).copied());
        }
        if found.is_empty() {
            found.extend(self.names.library.get(name).into_iter().flatten().filter(admitted).copied());
        }
        found
    }

    /// The declarations of `name` in one directory that `from` can see.
    pub fn lookup_in(&self, from: FileId, directory: &str, name: &'a str, wanted: impl Fn(Item) -> bool) -> Entries {
        let mut found = self.visible(from, name, wanted);
        found.retain(|entry| self.files[entry.span.file.index()].directory == directory);
        found
    }

    /// How far a declaration is from a file. The nearer of two that both fit is the one meant.
    pub fn distance(&self, from: FileId, entry: &Entry) -> u8 {
        match entry.span.file {
            file if file == from => 0,
            file if self.is_library(file) => 3,
            file if self.is_within(from, file) => 1,
            _ => 2,
        }
    }

    pub fn can_see(&self, from: FileId, entry: &Entry) -> bool {
        let file = entry.span.file;
        if self.is_library(file) {
            let is_hidden = self.sources.snippet(entry.span).starts_with("__");
            let is_open = entry.visibility != Visibility::Private || entry.item.is_type();
            return self.is_library(from) || (is_open && (!is_hidden || entry.item == Item::Adt(self.known.builtins)));
        }
        match entry.visibility {
            Visibility::Private => file == from,
            Visibility::Module => self.is_within(from, file),
            Visibility::Export | Visibility::Public => true,
        }
    }

    /// Whether `file` lies in the directory of `other`, or below it.
    pub fn is_within(&self, file: FileId, other: FileId) -> bool {
        let (inner, outer) = (self.files[file.index()].directory, self.files[other.index()].directory);
        outer.is_empty() || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// A declaration of `name` in the program that `from` cannot see, to explain a failed look-up.
    pub fn hidden(&self, from: FileId, name: &'a str, wanted: impl Fn(Item) -> bool) -> Option<Entry> {
        let files = self.files.iter().filter(|file| !file.is_library);
        let mut entries = files.flat_map(|file| self.names.in_file(file.ast.file, name));
        entries.find(|entry| wanted(entry.item) && !self.can_see(from, entry)).copied()
    }

    /// The error for using a declaration that is out of sight. `code` applies if it is private to its file.
    pub fn hidden_error(&self, code: Code, span: Span, name: &str, entry: &Entry) -> Diagnostic {
        let file = entry.span.file;
        if self.is_library(file) {
            return error(code, span, format!("`{name}` is internal to the standard library"));
        }
        let diagnostic = if entry.visibility == Visibility::Module {
            let directory = self.files[file.index()].directory;
            error(Code::PRIVATE_TO_MODULE, span, format!("`{name}` is visible only within the directory `{directory}`"))
        } else {
            error(code, span, format!("`{name}` is private to `{}`", self.sources.name(file)))
        };
        let namesakes = self.files.iter().flat_map(|file| self.names.in_file(file.ast.file, name));
        let is_meant = namesakes.take(2).all(|other| other.span == entry.span);
        let fix = self.add_export(entry.span).map(|fix| fix.certain_if(is_meant));
        diagnostic
            .with_label(entry.span, "declared here")
            .with_help("declare it with `export` to use it from any file")
            .with_fix(fix)
    }

    /// Exports the declaration that has its name at `name`.
    pub fn add_export(&self, name: Span) -> Option<Fix> {
        let decl = self.files[name.file.index()].ast.declaration(name)?;
        let edit = match decl.visibility {
            Visibility::Private => Edit::before(decl.span, "export "),
            Visibility::Module => {
                Edit::replace(Span { end: decl.span.start + "module".len() as u32, ..decl.span }, "export")
            }
            Visibility::Export | Visibility::Public => return None,
        };
        Some(Fix::possible(format!("Export `{}`", self.sources.snippet(name)), [edit]))
    }

    /// The error for a bare name that several files declare.
    pub fn ambiguity_error(&self, code: Code, span: Span, name: &str, entries: &[Entry]) -> Diagnostic {
        let mut diagnostic = error(code, span, format!("`{name}` could mean any of {} declarations", entries.len()));
        for entry in entries.iter().take(4) {
            diagnostic = diagnostic.with_label(entry.span, "one is declared here");
        }
        let mut directories = entries.iter().map(|entry| self.files[entry.span.file.index()].directory);
        match directories.find(|directory| !directory.is_empty()) {
            Some(directory) => {
                diagnostic.with_help(format!("say which, as in `{}.{name}`", directory.replace('/', ".")))
            }
            None => diagnostic.with_help("rename one of them"),
        }
    }

    /// The names that `from` can see, for suggestions.
    pub fn visible_names(&self, from: FileId, wanted: impl Fn(Item) -> bool) -> impl Iterator<Item = &'a str> {
        let entries = self.names.all.iter().filter(move |(_, entry)| wanted(entry.item) && self.can_see(from, entry));
        entries.map(|&(name, _)| name)
    }
}
