//! Why a compilation or a build did not finish.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use maxon_syntax::{Code, Diagnostic, Format, SourceMap, render};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. Both `Display` and `Debug` give the message that the `maxon` command would show.
#[non_exhaustive]
pub enum Error {
    /// The program breaks a rule of the language, or its output cannot be written.
    Refused(Report),
    /// The request cannot be met, such as one to build a path that does not exist.
    Usage(String),
    /// A file operation failed.
    Io {
        /// What was tried: `read`, `write`, `create` and so on.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The C compiler is missing, or it failed.
    CCompiler {
        /// Its command.
        command: String,
        /// What went wrong, and what to do about it.
        problem: String,
    },
}

/// Diagnostics with the text that they point into.
#[derive(Clone, Debug)]
pub struct Report {
    /// The files of the compilation.
    pub sources: Arc<SourceMap>,
    /// The faults, in source order.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// The diagnostics as text.
    pub fn render(&self, format: Format) -> String {
        render(&self.sources, &self.diagnostics, format)
    }
}

impl Error {
    /// For `map_err`: says what was being done to `path`.
    pub fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Error {
        move |source| Error::Io { action, path: path.as_ref().to_owned(), source }
    }

    /// A fault that has a code but no place in the source.
    pub(crate) fn coded(code: Code, message: String) -> Error {
        Error::Refused(Report { sources: Arc::default(), diagnostics: vec![Diagnostic::new(code, None, message)] })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Refused(report) => f.write_str(report.render(Format::Human).trim_end()),
            Error::Usage(message) => f.write_str(message),
            Error::Io { action, path, source } => write!(f, "cannot {action} {}: {source}", path.display()),
            Error::CCompiler { command, problem } => write!(f, "the C compiler `{command}` {problem}"),
        }
    }
}

// A `main` or a build script that returns this error shows its `Debug` form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
