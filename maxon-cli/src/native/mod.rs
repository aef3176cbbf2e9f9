//! From a compilation to an executable for this machine. Only this module starts processes, keeps a cache or needs the
//! runtime, and the feature `build` turns it on.

mod cache;
mod export;
mod foreign;
mod runtime;
mod toolchain;

use std::path::{Path, PathBuf};

use maxon_codegen_c::CProgram;
use maxon_syntax::Target;

use self::cache::Shelf;
pub use self::cache::{Cache, CacheUsage};
pub use self::toolchain::{Progress, Toolchain};
use crate::{Compilation, Error, Options, Project, Result, compile};

/// The path of an executable of `project` in the toolchain's cache. It is built only if the source, the options, the
/// compiler or the C toolchain differ from those of every earlier call.
///
/// # Errors
/// As [`Compilation::build`].
pub fn cached_executable(project: &Project, options: &Options, toolchain: &Toolchain) -> Result<PathBuf> {
    let compiler = std::env::current_exe().map_err(Error::io("find", "the compiler's own executable"))?;
    let mut key = toolchain.link_key(options.debug)?.file(&compiler).text(format!("{options:?}"));
    for file in &project.files {
        key = key.text(&file.name).text(&file.bytes).text(file.path.as_os_str().as_encoded_bytes());
    }
    let key = foreign::c_files(&project.directories)?.iter().fold(key, |key, file| key.file(file));
    toolchain.cache.entry(Shelf::Programs, &key.name(), |path| compile(project, options).build(toolchain, path))
}

impl Compilation {
    /// Writes an executable, creating its directory if need be. A failure leaves an earlier file there whole.
    ///
    /// # Errors
    /// If the program is refused or is for another target, the C compiler fails, or `path` cannot be written.
    pub fn build(&self, toolchain: &Toolchain, path: impl AsRef<Path>) -> Result<()> {
        toolchain.link_with(&self.native_c()?, &self.c_files()?, self.options.debug, path.as_ref())
    }

    /// Writes the C, the runtime and a Makefile to `folder`, where `make` then builds an executable called `name`.
    ///
    /// # Errors
    /// If the program is refused or is for another target, or `folder` cannot be written or has a Makefile of its own.
    pub fn export(&self, toolchain: &Toolchain, folder: impl AsRef<Path>, name: &str) -> Result<()> {
        export::write(
            &self.native_c()?,
            &self.c_files()?,
            self.options.debug,
            toolchain.runtime.as_deref(),
            folder.as_ref(),
            name,
        )
    }

    /// The C files and headers that belong to the program, which has none unless it declares an `extern`.
    fn c_files(&self) -> Result<Vec<PathBuf>> {
        let has_extern =
            self.program().is_some_and(|it| it.functions.values().any(|function| function.foreign().is_some()));
        foreign::c_files(if has_extern { &self.directories } else { &[] })
    }

    /// The C, if the embedded runtime can be linked with it.
    fn native_c(&self) -> Result<CProgram> {
        self.verdict()?;
        let target = &self.options.target;
        if *target != Target::default() {
            let (target, host) = (target.name(), Target::default().name());
            let message =
                format!("cannot produce {target} programs yet, only {host}; `maxon check` works for any target");
            return Err(Error::Usage(message));
        }
        self.to_c()
    }
}
