//! The programs that the editor has open, kept in step with its documents and with the disk.
//!
//! A keystroke only replaces a text. The programs catch up when one of them is next asked for.

use std::collections::BTreeSet;

use lsp_types::Uri;
use maxon_syntax::FileId;
use serde_json::Value;

use super::analysis::Analysis;
use super::library::{self, Library};
use super::sources::{Contents, Document, Source, Sources};
use super::uris;
use crate::Options;

pub(crate) struct Workspace<'a> {
    pub options: &'a Options,
    pub library: Library,
    sources: Sources,
    programs: Vec<Analysis>,
    /// The documents that have a text which their programs lack.
    edited: BTreeSet<Uri>,
    /// Whether files may have come, gone or changed on disk, or now belong to other programs.
    needs_scan: bool,
}

impl<'a> Workspace<'a> {
    /// `params` are those of `initialize`, of which only the folders matter.
    pub fn new(params: &Value, options: &'a Options) -> Self {
        let listed = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let (mut sources, library, programs, edited): (Sources, _, _, _) = Default::default();
        sources.folders = listed.chain([&params["rootUri"]]).filter_map(|uri| uris::to_path(uri.as_str()?)).collect();
        Workspace { options, library, sources, programs, edited, needs_scan: true }
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: &str) {
        if library::file_name(&uri).is_some() {
            return;
        }
        let document =
            Document { path: uris::to_path(uri.as_str()), version, contents: Contents::new(text.as_bytes()) };
        let declares_main = document.contents.declares_main;
        let old = self.sources.documents.insert(uri.clone(), document);
        self.needs_scan |= old.is_none_or(|old| old.contents.declares_main != declares_main);
        self.edited.insert(uri);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.sources.documents.remove(uri);
        self.note_change_on_disk(uri);
    }

    pub fn note_change_on_disk(&mut self, uri: &Uri) {
        uris::to_path(uri.as_str()).inspect(|path| self.sources.forget(path));
        self.needs_scan = true;
    }

    /// The version of an open document.
    pub fn version(&self, uri: &Uri) -> Option<i32> {
        self.sources.documents.get(uri).map(|document| document.version)
    }

    /// The program that a file belongs to, and the file's place in it.
    pub fn analysis(&mut self, uri: &Uri) -> Option<(&mut Analysis, FileId)> {
        if let Some(name) = library::file_name(uri) {
            return self.library.analysis(name, self.options);
        }
        self.programs().iter_mut().find_map(|analysis| analysis.file_of(uri).map(|file| (analysis, file)))
    }

    /// The same, with the names of that file looked up.
    pub fn indexed(&mut self, uri: &Uri) -> Option<(&Analysis, FileId)> {
        self.analysis(uri).map(|(analysis, file)| (analysis.look_up(Some(file)), file))
    }

    /// Every program. Of those that share a file, the first answers for it.
    pub fn programs(&mut self) -> &mut [Analysis] {
        if self.needs_scan {
            self.scan();
        }
        for uri in std::mem::take(&mut self.edited) {
            for analysis in &mut self.programs {
                if let (Some(file), Some(document)) = (analysis.file_of(&uri), self.sources.documents.get(&uri)) {
                    let contents = document.contents.clone();
                    analysis.update(file, Source { contents, ..analysis.files[file.index()].clone() });
                }
            }
        }
        &mut self.programs
    }

    /// Looks at the disk, and says whether any program has changed. One that has the same files keeps its session.
    pub fn scan(&mut self) -> bool {
        self.needs_scan = false;
        let (mut old, mut has_changed) = (std::mem::take(&mut self.programs), false);
        for files in self.sources.programs() {
            let has_them = |known: &Analysis| known.files.iter().map(|it| &it.name).eq(files.iter().map(|it| &it.name));
            self.programs.push(match old.iter().position(has_them) {
                Some(at) => {
                    let mut known = old.remove(at);
                    (0..).zip(files).for_each(|(at, source)| has_changed |= known.update(FileId(at), source));
                    known
                }
                None => {
                    has_changed = true;
                    Analysis::of(files, self.options)
                }
            });
        }
        has_changed || !old.is_empty()
    }
}
