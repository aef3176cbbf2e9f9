//! The `maxon` command: reads the command line, calls the library and prints what happened.

mod arguments;
mod build;
mod cache;
mod console;
mod explain;
mod fix;
mod format;
mod graph;
mod init;
mod language_server;
mod manifest;
mod research;
mod run;
mod settings;
mod test;

use std::process::ExitCode;

use clap::CommandFactory;
use maxon_cli::Result;

use crate::arguments::{Arguments, Command};
use crate::console::Console;

/// A compilation is millions of small allocations, on which glibc's allocator spends a third of the time.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = match Arguments::read() {
        Ok(arguments) => arguments,
        Err(status) => return status,
    };
    let console = Console::new(&arguments.reporting);
    dispatch(arguments.command, &console).unwrap_or_else(|error| {
        console.error(&error);
        ExitCode::FAILURE
    })
}

fn dispatch(command: Option<Command>, console: &Console) -> Result<ExitCode> {
    match command {
        None => console.print(Arguments::command().render_help())?,
        Some(Command::Build(request)) => build::build(request, console)?,
        Some(Command::Check(request)) => build::check(&request, console)?,
        Some(Command::Run(request)) => return run::run(&request, console),
        Some(Command::Execute(request)) => return run::execute(&request, console),
        Some(Command::Script(words)) => return run::script(words, console),
        Some(Command::Test(request)) => return Ok(test::test(&request, console)),
        Some(Command::Fmt { path, check }) => return format::format(&path, check, console),
        Some(Command::Init { directory }) => init::init(&directory, console)?,
        Some(Command::Explain { code }) => explain::explain(code.as_deref(), console)?,
        Some(Command::LspServer { settings, .. }) => return language_server::serve(&settings.options()?),
        Some(Command::Graph(request)) => graph::graph(&request, console)?,
        Some(Command::Facts(request)) => research::facts(&request, console)?,
        Some(Command::Why(request)) => research::why(&request, console)?,
        Some(Command::Cache { action }) => cache::manage(action, console)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "maxon", &mut script);
            console.print(String::from_utf8_lossy(&script))?;
        }
        Some(Command::Version) => console.print(Arguments::command().render_version())?,
    }
    Ok(ExitCode::SUCCESS)
}
