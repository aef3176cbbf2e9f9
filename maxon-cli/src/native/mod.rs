//! From a compilation to an executable or a C library. Only this module starts processes, keeps a cache or needs the
//! runtime, and the feature `build` turns it on.

mod cache;
mod coverage;
mod export;
mod foreign;
mod library;
mod platform;
mod runtime;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};

use maxon_codegen_c::{CProgram, Library};
use maxon_mir::ir::{Function, Origin};

use self::cache::Shelf;
pub use self::cache::{Cache, CacheUsage};
pub use self::coverage::{Coverage, Covered};
pub use self::export::Exported;
pub use self::library::Linkage;
use self::toolchain::Job;
pub use self::toolchain::{Progress, Toolchain};
use crate::{Compilation, Error, Options, Project, Result, compile, replace_file};

/// The path of an executable of `project` in the toolchain's cache. It is built only if the source, the options, the
/// compiler or the C toolchain differ from those of every earlier call.
///
/// # Errors
/// As [`Compilation::build`].
pub fn cached_executable(project: &Project, options: &Options, toolchain: &Toolchain) -> Result<PathBuf> {
    let compiler = std::env::current_exe().map_err(Error::io("find", "the compiler's own executable"))?;
    let mut key = toolchain.aimed(options)?.0.link_key(options.debug)?.file(&compiler).text(format!("{options:?}"));
    for file in &project.files {
        key = key.text(&file.name).text(&file.bytes).text(file.path.as_os_str().as_encoded_bytes());
    }
    let key =
        foreign::c_files(&project.directories)?.iter().chain(&options.objects).fold(key, |key, file| key.file(file));
    toolchain.cache.entry(Shelf::Programs, &key.name(), |path| compile(project, options).build(toolchain, path))
}

impl Compilation {
    /// Writes an executable, creating its directory if need be. A failure leaves an earlier file there whole.
    ///
    /// # Errors
    /// If the program is refused or is a library, a tool for its target is missing or fails, or `path` cannot be written.
    pub fn build(&self, toolchain: &Toolchain, path: impl AsRef<Path>) -> Result<()> {
        Job::new(toolchain, &self.executable_c()?, &self.options, self.extras()?)?.link(path.as_ref())
    }

    /// Writes a C library and its header to `folder`, and returns the library's path.
    ///
    /// # Errors
    /// As [`Compilation::build`], or if the program was not compiled with [`Entry::Library`](crate::Entry::Library).
    pub fn build_library(&self, toolchain: &Toolchain, linkage: Linkage, folder: impl AsRef<Path>) -> Result<PathBuf> {
        let (program, folder) = (self.to_c()?, folder.as_ref());
        let Some(library) = &program.library else {
            return Err(Error::Usage("only a program that was compiled with `Entry::Library` can be a library".into()));
        };
        let header = library.header();
        let path = folder.join(&header.name);
        if fs::read(&path).is_ok_and(|old| !old.starts_with(Library::SIGNATURE.as_bytes())) {
            return Err(export::in_the_way(&path));
        }
        library::link(&Job::new(toolchain, &program, &self.options, self.extras()?)?, library, linkage, folder)?;
        replace_file(&path, header.text)?;
        Ok(folder.join(linkage.file_name(&library.name)))
    }

    /// Writes the C, the runtime and a Makefile to `folder`, where `make` then builds an executable called `name`.
    ///
    /// # Errors
    /// As [`Compilation::export_with`].
    pub fn export(&self, toolchain: &Toolchain, folder: impl AsRef<Path>, name: &str) -> Result<()> {
        self.export_with(toolchain, folder, name, Exported::Archive)
    }

    /// As [`Compilation::export`], with a choice of the form that the runtime takes.
    ///
    /// # Errors
    /// If the program is refused or is a library, its runtime cannot be built, or `folder` cannot be written or has a
    /// Makefile of its own.
    pub fn export_with(
        &self,
        toolchain: &Toolchain,
        folder: impl AsRef<Path>,
        name: &str,
        runtime: Exported,
    ) -> Result<()> {
        let (program, extras) = (&self.executable_c()?, &self.extras()?);
        export::Export { program, extras, options: &self.options, name, runtime }.write(toolchain, folder.as_ref())
    }

    /// What is linked with the program: its own C files and headers, if it declares an `extern`, and the embedder's.
    fn extras(&self) -> Result<Vec<PathBuf>> {
        let is_own_extern = |function: &Function| function.origin == Origin::User && function.foreign().is_some();
        let has_extern = self.program().is_some_and(|it| it.functions.values().any(is_own_extern));
        Ok([foreign::c_files(if has_extern { &self.directories } else { &[] })?, self.options.objects.clone()].concat())
    }

    fn executable_c(&self) -> Result<CProgram> {
        let program = self.to_c()?;
        match program.library {
            Some(_) => Err(Error::Usage("a library has no `main`, so it cannot be an executable".into())),
            None => Ok(program),
        }
    }
}
