//! Writing a file so that a reader, or a failure, never meets half of it.

use std::fs;
use std::path::Path;

use maxon_syntax::Code;

use crate::{Error, Result};

/// How the name of a draft's directory starts.
pub(crate) const DRAFT_PREFIX: &str = ".maxon-draft";

/// Replaces the contents of a file in one step, keeping its permissions and any link to it. Creates it if it is missing.
///
/// # Errors
/// If it or its directory cannot be written.
pub fn replace_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    produce(&real, |draft| {
        fs::write(draft, contents).map_err(Error::io("write", path))?;
        let Ok(old) = fs::metadata(&real) else { return Ok(()) };
        fs::set_permissions(draft, old.permissions()).map_err(Error::io("write", path))
    })
}

/// Has `make` write a draft beside `path`, and then renames it into place.
pub(crate) fn produce(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let fault = |code, what| move |error| Error::coded(code, format!("cannot {what} {}: {error}", path.display()));
    // A rename would replace a device such as `/dev/null`, or a pipe, where the user meant to write into it.
    let is_stream = fs::metadata(path).is_ok_and(|old| !old.is_file() && !old.is_dir());
    let folder = if is_stream { std::env::temp_dir() } else { Path::new(".").join(path.parent().unwrap_or(path)) };
    fs::create_dir_all(&folder).map_err(fault(Code::NO_OUTPUT_DIRECTORY, "create the directory of"))?;
    let scratch = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .tempdir_in(folder)
        .map_err(fault(Code::OUTPUT_NOT_WRITTEN, "write"))?;
    let draft = scratch.path().join("draft");
    make(&draft)?;
    if is_stream {
        return fs::read(&draft)
            .and_then(|bytes| fs::write(path, bytes))
            .map_err(fault(Code::OUTPUT_NOT_WRITTEN, "write"));
    }
    fs::rename(&draft, path).map_err(fault(Code::OUTPUT_NOT_REPLACED, "replace"))
}
