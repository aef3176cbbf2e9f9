//! What a program with `extern` functions adds to a build: libraries, and the C files beside its source.

use std::fs;
use std::path::{Path, PathBuf};

use maxon_codegen_c::{CProgram, Import};

use crate::{Error, Result};

/// The `.c` and `.h` files that lie directly in these directories, in the order of their names.
pub(super) fn c_files(directories: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for directory in directories {
        let entries = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(Error::io("read", directory))?;
        entries.sort();
        // Editors and macOS leave hidden files beside the real ones.
        let is_visible = |path: &Path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
        let is_c = |path: &Path| is_source(path) || is_header(path);
        files.extend(entries.into_iter().filter(|path| is_c(path) && is_visible(path) && path.is_file()));
    }
    Ok(files)
}

pub(super) fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c")
}

pub(super) fn is_header(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "h")
}

/// Our flags for the program's own C, which is written in the C compiler's default dialect.
pub(super) fn compile_flags(debug: bool) -> &'static [&'static str] {
    if debug { &["-O0", "-g"] } else { &["-O2"] }
}

/// `-l` for each library that the program calls into.
pub(super) fn library_flags(program: &CProgram) -> Vec<String> {
    let mut flags = Vec::new();
    for library in program.imports.iter().filter_map(|import| import.library.as_ref()) {
        let flag = format!("-l{library}");
        if !flags.contains(&flag) {
            flags.push(flag);
        }
    }
    flags
}

/// Puts the declarations that a failed link complains of before its complaint. Linkers word that in their own ways, but
/// all name the library as `-lNAME` or `'NAME'`, and the symbol on a line that says "undefined".
pub(super) fn blame_declarations(program: &CProgram, error: Error) -> Error {
    let Error::CCompiler { command, problem } = error else { return error };
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
    let says = |cues: &[&str], words: &[&str]| {
        let is_cued = |line: &&str| cues.iter().any(|cue| line.to_lowercase().contains(cue));
        problem.lines().filter(is_cued).flat_map(|line| line.split(|c| !is_word(c))).any(|word| words.contains(&word))
    };
    let blame = |Import { symbol, library, place }: &Import| {
        let is_missing = |library: &&String| says(&["find", "found"], &[&format!("-l{library}"), library]);
        let reason = match library.as_ref().filter(is_missing) {
            Some(library) => {
                format!("its library `{library}` was not found; install it, or give its directory with LDFLAGS=-LDIR")
            }
            None if !says(&["undefined", "referenced from"], &[symbol, &format!("_{symbol}")]) => return None,
            None => match library {
                Some(library) => format!("the library `{library}` does not define it"),
                None => "nothing defines it; name its library, as in `extern \"z\" function`".into(),
            },
        };
        Some(format!("\n  {place}: `extern function {symbol}`: {reason}"))
    };
    match program.imports.iter().filter_map(blame).collect::<String>() {
        blamed if blamed.is_empty() => Error::CCompiler { command, problem },
        blamed => Error::CCompiler { command, problem: format!("cannot link the program's C functions:{blamed}") },
    }
}
