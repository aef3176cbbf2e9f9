//! `maxon execute` and `maxon run`: build into the cache, then become the program.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use maxon_cli::{Error, Language, Project, Result, cached_executable};

use crate::arguments::Run;
use crate::console::Console;

pub fn run(request: &Run, console: &Console) -> Result<ExitCode> {
    execute(request, console)
}

/// A first word that names no command.
pub fn script(words: Vec<OsString>, console: &Console) -> Result<ExitCode> {
    let path = Path::new(&words[0]);
    if Language::of(path).is_none() && !path.is_file() {
        return Err(Error::Usage(format!("unknown command: {}; `maxon help` lists the commands", path.display())));
    }
    execute(&Run { words, ..Run::default() }, console)
}

/// Returns only if the program could not be started.
pub fn execute(request: &Run, console: &Console) -> Result<ExitCode> {
    let Some((path, arguments)) = request.words.split_first() else {
        return Err(Error::Usage("name a source file or a directory to execute".into()));
    };
    let (options, toolchain) = (request.settings.options()?, request.settings.toolchain(console)?);
    let project = Project::load(&[path])?;
    let program = console.with_progress(|| cached_executable(&project, &options, &toolchain))?;
    Err(Error::io("run", &program)(Command::new(&program).arg0(path).args(arguments).exec()))
}
