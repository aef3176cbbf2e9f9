//! The open documents, and which files form a program with each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lsp_types::Uri;
use maxon_syntax::FileId;
use serde_json::Value;

use super::analysis::{Analysis, Source};
use super::uris;
use crate::{Language, Options, Walk};

pub(crate) struct Workspace<'a> {
    folders: Vec<PathBuf>,
    pub options: &'a Options,
    documents: BTreeMap<Uri, Document>,
    /// The programs that have been analysed since the last change.
    analyses: Vec<Rc<Analysis>>,
}

struct Document {
    path: Option<PathBuf>,
    version: i32,
    text: String,
}

impl<'a> Workspace<'a> {
    /// `params` are those of `initialize`, of which only the folders matter.
    pub fn new(params: &Value, options: &'a Options) -> Self {
        let listed = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let folders = listed.chain([&params["rootUri"]]).filter_map(|uri| uris::to_path(uri.as_str()?)).collect();
        Workspace { folders, options, documents: BTreeMap::new(), analyses: Vec::new() }
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        self.documents.insert(uri.clone(), Document { path: uris::to_path(uri.as_str()), version, text });
        self.forget_analyses();
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(uri);
        self.forget_analyses();
    }

    pub fn forget_analyses(&mut self) {
        self.analyses.clear();
    }

    pub fn open_documents(&self) -> Vec<(Uri, i32)> {
        self.documents.iter().map(|(uri, document)| (uri.clone(), document.version)).collect()
    }

    /// The program that an open document belongs to, and the document's place in it.
    pub fn analysis(&mut self, uri: &Uri) -> Option<(Rc<Analysis>, FileId)> {
        let known = |analysis: &Rc<Analysis>| Some((Rc::clone(analysis), analysis.file_of(uri)?));
        if let Some(found) = self.analyses.iter().find_map(known) {
            return Some(found);
        }
        self.analyses.push(Rc::new(Analysis::of(self.program_of(uri)?, self.options)));
        self.analyses.last().and_then(known)
    }

    /// The files that are compiled with an open document, itself included.
    pub fn program_of(&self, uri: &Uri) -> Option<Vec<Source>> {
        let document = self.documents.get(uri)?;
        let project = document.path.as_deref().and_then(|path| self.project_of(path));
        let name = uri.as_str().rsplit('/').next().unwrap_or_default().to_owned();
        Some(project.unwrap_or_else(|| {
            vec![Source { uri: uri.clone(), name, bytes: document.text.clone().into(), is_open: true }]
        }))
    }

    /// The sources of the project around a file, unless the file stands alone.
    fn project_of(&self, path: &Path) -> Option<Vec<Source>> {
        let marked = path.ancestors().skip(1).find(|directory| directory.join("project.maxon").is_file());
        let folder = self.folders.iter().filter(|folder| path.starts_with(folder)).max().map(PathBuf::as_path);
        let (widest, directory) = (marked.or(folder), path.parent()?);
        let mut roots = widest.into_iter().chain(marked.is_none().then_some(directory));
        // Unless a manifest says so, files with a `main` each are separate programs that share a directory.
        roots.find_map(|root| {
            let sources = self.sources_under(root, path)?;
            (marked.is_some() || sources.iter().filter(|source| source.declares_main()).count() < 2).then_some(sources)
        })
    }

    /// The sources under `root`, if `member` is one of them or has not been saved yet.
    fn sources_under(&self, root: &Path, member: &Path) -> Option<Vec<Source>> {
        let mut paths = Walk::Tests.find(root).unwrap_or_default();
        paths.retain(|path| Language::of(path) == Some(Language::Maxon));
        if !member.exists() {
            paths.push(member.to_owned());
        }
        let source = |path: &PathBuf| {
            let name = path.strip_prefix(root).ok()?.to_string_lossy().into_owned();
            Some(match self.documents.iter().find(|(_, document)| document.path.as_ref() == Some(path)) {
                Some((uri, document)) => {
                    Source { uri: uri.clone(), name, bytes: document.text.clone().into(), is_open: true }
                }
                None => Source { uri: uris::of_path(path)?, name, bytes: fs::read(path).ok()?, is_open: false },
            })
        };
        paths.iter().any(|path| path == member).then(|| paths.iter().filter_map(source).collect())
    }
}
