//! The standard library as files that an editor can open.
//!
//! The library is embedded in the compiler. A file of it is written out, read-only, when a definition first leads there.

use std::fs;

use lsp_types::Uri;
use maxon_syntax::FileId;
use tempfile::TempDir;

use super::analysis::Analysis;
use super::uris;
use crate::Options;

/// How the name of the directory starts. That also tells the files that an earlier run of the server wrote.
const PREFIX: &str = "maxon-library-";

#[derive(Default)]
pub(crate) struct Library {
    /// It is removed when the server ends.
    directory: Option<TempDir>,
    /// A program of no files, which answers questions about the library's own.
    analysis: Option<Analysis>,
}

impl Library {
    /// Where the editor can read the library's file of this name.
    pub fn write_out(&mut self, name: &str) -> Option<Uri> {
        let (_, text) = maxon_sema::library::FILES.iter().find(|(known, _)| *known == name)?;
        if self.directory.as_ref().is_none_or(|directory| !directory.path().exists()) {
            self.directory = tempfile::Builder::new().prefix(PREFIX).tempdir().ok();
        }
        let path = std::path::absolute(self.directory.as_ref()?.path().join(name)).ok()?;
        if !path.exists() {
            fs::create_dir_all(path.parent()?).and_then(|()| fs::write(&path, text)).ok()?;
            let mut permissions = fs::metadata(&path).ok()?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&path, permissions).ok()?;
        }
        uris::of_path(&path)
    }

    pub fn analysis(&mut self, name: &str, options: &Options) -> Option<(&mut Analysis, FileId)> {
        let analysis = self.analysis.get_or_insert_with(|| Analysis::of(Vec::new(), options));
        let (file, _) = analysis.sources().files().find(|(_, file)| file.name() == name)?;
        Some((analysis, file))
    }
}

/// The name of the library's file that was written out at `uri`.
pub(crate) fn file_name(uri: &Uri) -> Option<&'static str> {
    let (_, name) = uri.as_str().rsplit_once(PREFIX)?.1.split_once('/')?;
    maxon_sema::library::FILES.iter().map(|&(known, _)| known).find(|&known| known == name)
}
