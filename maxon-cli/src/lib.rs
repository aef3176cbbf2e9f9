//! The Maxon compiler as a library: it loads a [`Project`], runs the stages, calls the C compiler and caches.
//!
//! ```
//! use maxon_cli::{Options, Project, Toolchain, compile};
//!
//! let source = "function main() returns ExitCode\n\tprint(\"{6 * 7}\")\n\treturn 0\nend 'main'\n";
//! let compilation = compile(&Project::from_sources([("main.maxon", source)]), &Options::default());
//! assert!(compilation.diagnostics().is_empty());
//!
//! let folder = tempfile::tempdir()?;
//! let program = folder.path().join("answer");
//! compilation.build(&Toolchain::from_env()?, &program)?;
//! assert_eq!(std::process::Command::new(program).output()?.stdout, b"42");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here prints or exits, and any number of compilations may run at once. With the default features off, the crate
//! goes as far as C and does not build the runtime. The feature `build` adds executables, `lsp` the language server, and
//! `command` both of those and the `maxon` command.

#![forbid(unsafe_code)]

mod compilation;
mod error;
mod explain;
mod fixes;
mod frontend;
mod library_entry;
mod line_marks;
#[cfg(feature = "lsp")]
pub mod lsp;
mod measurement;
#[cfg(feature = "build")]
mod native;
mod options;
mod output;
mod project;
mod session;
mod test_entry;

pub use compilation::{Compilation, compile, on_compiler_threads};
pub use error::{Error, Report, Result};
pub use explain::Explanation;
pub use maxon_codegen_c::{self as codegen, CProgram};
pub use maxon_mir as mir;
pub use maxon_sema as sema;
pub use maxon_syntax::{self as syntax, Diagnostic, Format, Target};
pub use measurement::Measurement;
#[cfg(feature = "build")]
pub use native::{Cache, CacheUsage, Coverage, Covered, Exported, Linkage, Progress, Toolchain, cached_executable};
pub use options::{Entry, Options};
pub use output::replace_file;
pub use project::{File, Language, Project, Walk};
pub use session::Session;
pub use test_entry::{TestEvent, TestEventKind};
