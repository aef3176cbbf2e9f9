//! The build cache: files named by a digest of everything that they were made from.
//!
//! An entry appears by a rename and never changes, so concurrent builds need no lock. Using one refreshes its
//! modification time, and those unused for [`MAX_IDLE`] are removed.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use sha2::{Digest, Sha256};

use crate::{Error, Result, output};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_IDLE: Duration = DAY.saturating_mul(14);
/// Tells entries from anything else that a user keeps in the same directory.
const ENTRY_PREFIX: &str = "mx-";
/// An empty file whose age says when idle entries were last removed.
const SWEEP_MARK: &str = "swept";

/// A directory of build products that only its owner can enter.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

/// What a cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheUsage {
    /// The number of executables.
    pub builds: usize,
    /// The size of all its files.
    pub bytes: u64,
}

/// The subdirectory for one kind of entry.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
    Programs,
    Objects,
    Runtime,
}

impl Shelf {
    const ALL: [Shelf; 3] = [Shelf::Programs, Shelf::Objects, Shelf::Runtime];

    fn under(self, root: &Path) -> PathBuf {
        root.join(match self {
            Shelf::Programs => "programs",
            Shelf::Objects => "objects",
            Shelf::Runtime => "runtime",
        })
    }
}

impl Cache {
    /// Where the cache may be, best first: `$MAXON_RUN_CACHE_ROOT/maxon`, `$HOME/.maxon/cache`, `$TMPDIR/maxon`.
    pub fn candidates() -> Vec<PathBuf> {
        let under =
            |variable, rest| Some(Path::new(&env::var_os(variable).filter(|root| !root.is_empty())?).join(rest));
        let chosen = [under("MAXON_RUN_CACHE_ROOT", "maxon"), under("HOME", ".maxon/cache")];
        chosen.into_iter().flatten().chain([env::temp_dir().join("maxon")]).collect()
    }

    /// Opens the first of the [candidates](Cache::candidates) that can be used.
    ///
    /// # Errors
    /// If none can.
    pub fn from_env() -> Result<Cache> {
        let mut reasons = String::new();
        for root in Cache::candidates() {
            match Cache::at(root) {
                Ok(cache) => return Ok(cache),
                Err(reason) => reasons += &format!("\n  {reason}"),
            }
        }
        Err(Error::Usage(format!(
            "no place for the build cache; set MAXON_RUN_CACHE_ROOT to a directory of yours{reasons}"
        )))
    }

    /// Opens the cache at `root`, creating it if need be.
    ///
    /// # Errors
    /// If it cannot be written, or another user could have put programs in it.
    pub fn at(root: impl AsRef<Path>) -> Result<Cache> {
        let root = root.as_ref();
        let open = || {
            let mut private = DirBuilder::new();
            private.recursive(true).mode(0o700).create(root)?;
            require_private(root)?;
            Shelf::ALL.into_iter().try_for_each(|shelf| private.create(shelf.under(root)))?;
            rustix::fs::access(root, rustix::fs::Access::WRITE_OK)?;
            std::path::absolute(root)
        };
        Ok(Cache { root: open().map_err(Error::io("keep a cache in", root))? })
    }

    /// Its directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What the cache at `root` holds. A missing one holds nothing.
    pub fn usage(root: &Path) -> CacheUsage {
        let size = |entry: fs::DirEntry| entry.metadata().map_or(0, |metadata| metadata.len());
        let bytes = Shelf::ALL.into_iter().flat_map(|shelf| entries(&shelf.under(root))).map(size).sum();
        CacheUsage {
            builds: entries(&Shelf::Programs.under(root)).filter(|entry| entry.path().is_file()).count(),
            bytes,
        }
    }

    /// Removes the cache at `root`, if it is this user's. Files that no build put there stay.
    ///
    /// # Errors
    /// If an entry cannot be removed.
    pub fn clear(root: &Path) -> Result<()> {
        if require_private(root).is_err() {
            return Ok(());
        }
        for shelf in Shelf::ALL.map(|shelf| shelf.under(root)) {
            for entry in entries(&shelf) {
                remove(&entry.path()).map_err(Error::io("remove", entry.path()))?;
            }
            let _ = fs::remove_dir(shelf);
        }
        let _ = fs::remove_file(root.join(SWEEP_MARK));
        let _ = fs::remove_dir(root);
        Ok(())
    }

    /// The path of an entry. If it is missing, `make` first writes it to the path that it is given.
    pub(crate) fn entry(&self, shelf: Shelf, name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let path = shelf.under(&self.root).join(format!("{ENTRY_PREFIX}{name}"));
        if fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).is_err() {
            output::produce(&path, make)?;
            self.sweep();
        }
        Ok(path)
    }

    /// As `entry`, for one that takes so long to make that a second build had better wait for the first.
    pub(crate) fn costly_entry(
        &self,
        shelf: Shelf,
        name: &str,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = shelf.under(&self.root);
        let is_missing = !folder.join(format!("{ENTRY_PREFIX}{name}")).exists();
        // Where a directory cannot be locked, the work is merely done twice.
        let _lock = is_missing.then(|| fs::File::open(folder).inspect(|folder| _ = folder.lock()));
        self.entry(shelf, name, make)
    }

    /// Removes idle entries, at most once a day. A failure only leaves the cache larger.
    fn sweep(&self) {
        let mark = self.root.join(SWEEP_MARK);
        if age(&mark).is_some_and(|age| age < DAY) || fs::write(&mark, "").is_err() {
            return;
        }
        for entry in Shelf::ALL.into_iter().flat_map(|shelf| entries(&shelf.under(&self.root))) {
            if age(&entry.path()).is_some_and(|age| age > MAX_IDLE) {
                let _ = remove(&entry.path());
            }
        }
    }
}

/// The entries of a shelf, and the drafts that interrupted builds have left on it.
fn entries(shelf: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    let is_ours = |name: &str| name.starts_with(ENTRY_PREFIX) || name.starts_with(output::DRAFT_PREFIX);
    fs::read_dir(shelf)
        .into_iter()
        .flatten()
        .flatten()
        .filter(move |entry| is_ours(&entry.file_name().to_string_lossy()))
}

fn remove(entry: &Path) -> io::Result<()> {
    if entry.is_dir() { fs::remove_dir_all(entry) } else { fs::remove_file(entry) }
}

fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

fn require_private(root: &Path) -> io::Result<()> {
    let user = rustix::process::geteuid().as_raw();
    let (link, folder) = (fs::symlink_metadata(root)?, fs::metadata(root)?);
    if link.uid() != user || folder.uid() != user {
        return Err(io::Error::other("it belongs to another user"));
    }
    if folder.permissions().mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    Ok(())
}

/// A digest of the inputs of a cache entry.
#[derive(Clone, Default)]
pub(crate) struct Key(Sha256);

impl Key {
    pub fn text(mut self, text: impl AsRef<[u8]>) -> Key {
        self.0.update(text.as_ref().len().to_le_bytes());
        self.0.update(text);
        self
    }

    /// Adds the identity of a tool or library, which is too large to read on every build.
    pub fn file(self, path: &Path) -> Key {
        let stamp = fs::metadata(path).ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        self.text(format!("{path:?} {stamp:?}"))
    }

    pub fn name(self) -> String {
        self.0.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
