//! The texts of files, from the editor or from the disk, and the rules for which files form a program.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use lsp_types::Uri;

use super::uris;
use crate::{Language, Walk};

const MANIFEST: &str = "project.maxon";

/// One file of a program.
#[derive(Clone)]
pub(crate) struct Source {
    pub uri: Uri,
    /// Its path from the project's root.
    pub name: String,
    pub contents: Contents,
    /// Whether the text is the editor's, and not the disk's.
    pub is_open: bool,
}

#[derive(Clone)]
pub(crate) struct Contents {
    pub bytes: Rc<[u8]>,
    pub declares_main: bool,
}

/// A file that is open in the editor.
pub(crate) struct Document {
    pub path: Option<PathBuf>,
    pub version: i32,
    pub contents: Contents,
}

/// A file as it was last read, with the time and the size by which a change shows.
struct Saved {
    stamp: (Option<SystemTime>, u64),
    uri: Uri,
    contents: Contents,
}

#[derive(Default)]
pub(crate) struct Sources {
    pub folders: Vec<PathBuf>,
    pub documents: BTreeMap<Uri, Document>,
    saved: HashMap<PathBuf, Saved>,
}

impl Contents {
    pub fn new(bytes: &[u8]) -> Contents {
        let declares_main = bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"function main("));
        Contents { bytes: bytes.into(), declares_main }
    }
}

impl Sources {
    /// Has a file read again, even if it looks unchanged.
    pub fn forget(&mut self, path: &Path) {
        self.saved.remove(path);
    }

    /// The files of each program: of those that have an open document, and of each folder that has a manifest.
    pub fn programs(&mut self) -> Vec<Vec<Source>> {
        let marked: Vec<_> = self.folders.iter().filter(|folder| folder.join(MANIFEST).is_file()).cloned().collect();
        let mut found = BTreeMap::new();
        let (mut roots, mut alone) = (marked, Vec::new());
        for uri in Vec::from_iter(self.documents.keys().cloned()) {
            match self.root_of(&uri, &mut found) {
                Some(root) => roots.push(root),
                None => {
                    let (name, contents) = ("document.maxon".into(), self.documents[&uri].contents.clone());
                    let last = uri.as_str().rsplit('/').next().filter(|last| last.ends_with(".maxon"));
                    alone.push(vec![Source { name: last.map_or(name, Into::into), uri, contents, is_open: true }]);
                }
            }
        }
        // The deeper of two projects comes first, and so answers for the files that both have.
        roots.sort_by(|a, b| b.cmp(a));
        roots.dedup();
        let projects = roots.iter().map(|root| found.remove(root).unwrap_or_else(|| self.under(root)));
        alone.into_iter().chain(projects).filter(|files| !files.is_empty()).collect()
    }

    /// The root of the project around a document, unless that stands alone. `found` keeps what is under each root.
    fn root_of(&mut self, uri: &Uri, found: &mut BTreeMap<PathBuf, Vec<Source>>) -> Option<PathBuf> {
        let path = self.documents[uri].path.clone()?;
        let marked = path.ancestors().skip(1).find(|directory| directory.join(MANIFEST).is_file());
        let folder = self.folders.iter().filter(|folder| path.starts_with(folder)).max().cloned();
        let (widest, directory) = (marked.or(folder.as_deref()), path.parent()?);
        let mut roots = widest.into_iter().chain(marked.is_none().then_some(directory));
        let fits = |root: &&Path| {
            let sources = found.entry(root.into()).or_insert_with(|| self.under(root));
            // Unless a manifest says so, files with a `main` each are separate programs that share a directory.
            sources.iter().any(|source| source.uri == *uri)
                && (marked.is_some() || sources.iter().filter(|source| source.contents.declares_main).count() < 2)
        };
        roots.find(fits).map(Path::to_owned)
    }

    /// The sources under `root`, with those that have not been saved yet.
    fn under(&mut self, root: &Path) -> Vec<Source> {
        let mut paths = Walk::Tests.find(root).unwrap_or_default();
        paths.retain(|path| Language::of(path) == Some(Language::Maxon));
        let open: HashMap<_, _> =
            self.documents.iter().filter_map(|(uri, it)| Some((it.path.as_ref()?, (uri, it)))).collect();
        let is_unsaved =
            |path: &&PathBuf| path.starts_with(root) && Language::of(path) == Some(Language::Maxon) && !path.exists();
        paths.extend(open.keys().copied().filter(is_unsaved).cloned());
        paths.sort();
        let source = |path: PathBuf| {
            let name = path.strip_prefix(root).ok()?.to_string_lossy().into_owned();
            if let Some(&(uri, document)) = open.get(&path) {
                return Some(Source { uri: uri.clone(), name, contents: document.contents.clone(), is_open: true });
            }
            let Saved { uri, contents, .. } = read(&mut self.saved, path)?;
            Some(Source { uri: uri.clone(), name, contents: contents.clone(), is_open: false })
        };
        paths.into_iter().filter_map(source).collect()
    }
}

fn read(saved: &mut HashMap<PathBuf, Saved>, path: PathBuf) -> Option<&Saved> {
    let metadata = fs::metadata(&path).ok()?;
    let stamp = (metadata.modified().ok(), metadata.len());
    if saved.get(&path).is_none_or(|known| known.stamp != stamp) {
        let (uri, contents) = (uris::of_path(&path)?, Contents::new(&fs::read(&path).ok()?));
        saved.insert(path.clone(), Saved { stamp, uri, contents });
    }
    saved.get(&path)
}
