//! The source files of one program, and the rules that find them on disk.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use maxon_syntax::SourceMap;
use walkdir::{DirEntry, WalkDir};

use crate::{Error, Result};

const TEST_SUFFIX: &str = ".test.maxon";

/// The source of one program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Project {
    /// Its files, in the order that they are compiled in.
    pub files: Vec<File>,
    /// The directories that it was loaded from. If it declares an `extern`, their own `.c` files are linked with it.
    pub directories: Vec<PathBuf>,
}

/// One source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its path from the project's root, with `/` between the parts. This decides its namespace.
    pub name: String,
    /// Its path from the working directory, which diagnostics show.
    pub path: PathBuf,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// A language that there is a front end for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// `.maxon`, and any named file with an unknown extension.
    Maxon,
    /// `.atoll`.
    Atoll,
    /// `.mir`: a whole program in the text form of MIR. Such a file is only ever named, and no directory is searched for it.
    Mir,
}

/// What a directory is searched for. Every search leaves out directories that hold a `.maxonignore`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    /// A program: no tests, and no `project.maxon` or `tasks.maxon` at the top.
    Program,
    /// A program with its `*.test.maxon` files.
    Tests,
    /// Maxon files to format: all but `project.maxon`, and none in another repository.
    Format,
}

impl Project {
    /// A project of files in memory, each given as its name and its text.
    pub fn from_sources<N: Into<String>, T: Into<Vec<u8>>>(sources: impl IntoIterator<Item = (N, T)>) -> Project {
        let file = |(name, text): (N, T)| {
            let name = name.into();
            File { path: PathBuf::from(&name), name, bytes: text.into() }
        };
        Project { files: sources.into_iter().map(file).collect(), directories: Vec::new() }
    }

    /// Reads the program that these files and directories make up.
    ///
    /// # Errors
    /// If a path cannot be read, or there is no source file.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Project> {
        Project::load_with(paths, Walk::Program)
    }

    /// As [`Project::load`], with a choice of what directories are searched for.
    ///
    /// # Errors
    /// As [`Project::load`].
    pub fn load_with(paths: &[impl AsRef<Path>], walk: Walk) -> Result<Project> {
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        let anchors = paths.iter().map(|path| anchor(path)).collect::<Result<Vec<_>>>()?;
        let root = common_ancestor(&anchors);
        let mut seen = std::collections::HashSet::new();
        let mut files = Vec::new();
        for (&path, anchor) in paths.iter().zip(&anchors) {
            let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
            for found in walk.find(path)? {
                let absolute = anchor.join(found.strip_prefix(folder).unwrap_or(&found));
                let name = absolute.strip_prefix(&root).unwrap_or(&absolute).to_string_lossy().into_owned();
                if seen.insert(absolute) {
                    let bytes = fs::read(&found).map_err(Error::io("read", &found))?;
                    files.push(File { name, path: found.strip_prefix(".").unwrap_or(&found).to_owned(), bytes });
                }
            }
        }
        if files.is_empty() {
            let places: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            return Err(Error::Usage(format!("no .maxon or .atoll files in {}", places.join(", "))));
        }
        let mut directories: Vec<_> =
            paths.iter().zip(anchors).filter(|(path, _)| path.is_dir()).map(|it| it.1).collect();
        directories.sort();
        directories.dedup();
        Ok(Project { files, directories })
    }

    /// The language of its first file. A program is in one language.
    pub fn language(&self) -> Language {
        self.files.first().map_or(Language::Maxon, File::language)
    }

    /// Refuses an output path that is one of its own files.
    ///
    /// # Errors
    /// If it is.
    pub fn protect(&self, output: &Path) -> Result<()> {
        let Ok(real) = output.canonicalize() else { return Ok(()) };
        if self.files.iter().any(|file| file.path.canonicalize().is_ok_and(|input| input == real)) {
            return Err(Error::Usage(format!(
                "the output {} is a source file; name another with -o",
                output.display()
            )));
        }
        Ok(())
    }

    /// Its files, ready for parsing.
    pub fn source_map(&self) -> SourceMap {
        let mut sources = SourceMap::new();
        for file in &self.files {
            let id = sources.add_bytes(&file.name, &file.bytes);
            sources.set_path(id, file.path.to_string_lossy());
        }
        sources
    }
}

impl File {
    /// Whether it is a `*.test.maxon` file.
    pub fn is_test(&self) -> bool {
        self.name.ends_with(TEST_SUFFIX)
    }

    /// The language that its extension names.
    pub fn language(&self) -> Language {
        Language::of(Path::new(&self.name)).unwrap_or(Language::Maxon)
    }
}

impl Language {
    /// The language that the extension of `path` names.
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "maxon" => Some(Language::Maxon),
            "atoll" => Some(Language::Atoll),
            "mir" => Some(Language::Mir),
            _ => None,
        }
    }
}

impl Walk {
    /// The files that `path` stands for, sorted by name. A file stands for itself, whatever it is called.
    ///
    /// # Errors
    /// If `path` does not exist, or a directory under it cannot be read.
    pub fn find(self, path: &Path) -> Result<Vec<PathBuf>> {
        if !path.is_dir() {
            return anchor(path).map(|_| vec![path.to_owned()]);
        }
        let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| self.enters(entry));
        let mut found = Vec::new();
        for entry in entries {
            let entry =
                entry.map_err(|error| Error::io("read", error.path().unwrap_or(path).to_owned())(error.into()))?;
            if self.takes(&entry) {
                found.push(entry.into_path());
            }
        }
        Ok(found)
    }

    fn enters(self, entry: &DirEntry) -> bool {
        let holds = |name| entry.path().join(name).exists();
        let closed = || holds(".maxonignore") || (self == Walk::Format && holds(".git"));
        entry.depth() == 0 || !entry.file_type().is_dir() || !closed()
    }

    fn takes(self, entry: &DirEntry) -> bool {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let Some(language) = Language::of(entry.path()).filter(|&it| it != Language::Mir) else { return false };
        // Emacs locks a file with a dangling link, and macOS leaves `._name` beside files that it copies.
        if !entry.path().is_file() || name.starts_with("._") {
            return false;
        }
        let is_script = entry.depth() == 1 && matches!(name.as_str(), "project.maxon" | "tasks.maxon");
        match self {
            Walk::Program => !is_script && !name.ends_with(TEST_SUFFIX),
            Walk::Tests => !is_script,
            Walk::Format => language == Language::Maxon && name != "project.maxon",
        }
    }
}

/// The real path of a directory, or of the one that holds a file.
fn anchor(path: &Path) -> Result<PathBuf> {
    let metadata = fs::metadata(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::Usage(format!("file not found: {}", path.display())),
        _ => Error::io("read", path)(error),
    })?;
    let folder = if metadata.is_dir() { path } else { path.parent().unwrap_or(path) };
    Path::new(".").join(folder).canonicalize().map_err(Error::io("read", folder))
}

fn common_ancestor(folders: &[PathBuf]) -> PathBuf {
    let mut candidates = folders.first().into_iter().flat_map(|first| first.ancestors());
    let common = candidates.find(|candidate| folders.iter().all(|folder| folder.starts_with(candidate)));
    common.map_or(OsStr::new(""), Path::as_os_str).into()
}
