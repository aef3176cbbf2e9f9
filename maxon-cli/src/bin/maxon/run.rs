//! `maxon execute` and `maxon run`: build into the cache, then become the program; or run a task.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode};

use maxon_cli::sema::entry_faults;
use maxon_cli::syntax::Code;
use maxon_cli::syntax::ast::Visibility;
use maxon_cli::{Entry, Error, Language, Options, Project, Result, Target, cached_executable, compile};

use crate::arguments::{Build, Run};
use crate::build;
use crate::console::Console;
use crate::manifest::Script;

const TASKS: &str = "tasks.maxon";

/// A source file is executed. Any other word is a task if there is one of that name, and otherwise a path.
pub fn run(request: &Run, console: &Console) -> Result<ExitCode> {
    let word = request.words.first().map(Path::new);
    let has_tasks = Path::new(TASKS).is_file();
    let Some(word) = word else {
        if !has_tasks {
            return Err(Error::Usage(format!("there is no {TASKS} here; name a source file or a directory to run")));
        }
        console.print(task_names()?.iter().map(|name| format!("{name}\n")).collect::<String>())?;
        return Ok(ExitCode::SUCCESS);
    };
    if !has_tasks || Language::of(word).is_some() {
        return execute(request, console);
    }
    let (wanted, tasks) = (word.to_string_lossy().replace('-', "_"), task_names()?);
    if tasks.contains(&wanted) {
        run_task(&wanted, request, console)
    } else if word.exists() {
        execute(request, console)
    } else {
        Err(Error::Usage(format!("no task or path is called {}; the tasks are: {}", word.display(), tasks.join(", "))))
    }
}

/// The exported functions of `tasks.maxon` that have the signature of an entry point.
fn task_names() -> Result<Vec<String>> {
    let project = Project::load(&[TASKS])?;
    let parsed = build::parse(&project, Target::default())?.1;
    let exported = parsed.files[0].decls.iter().filter(|decl| decl.visibility >= Visibility::Export);
    let exported: Vec<_> = exported.map(|decl| decl.name().span).collect();
    let compilation = compile(&project, &Options { entry: Entry::None, ..Options::default() });
    let Some(program) = compilation.hir() else { return Ok(Vec::new()) };
    // One that only throws is still a task, so that running it says what is wrong.
    let fits = |function| entry_faults(program, function).iter().all(|fault| fault.code != Code::MAIN_SIGNATURE);
    let functions = program.functions.values().filter(|function| !function.is_synthetic);
    let tasks = functions.filter(|function| exported.contains(&function.span) && fits(function));
    Ok(tasks.map(|function| function.name.clone()).collect())
}

fn run_task(name: &str, request: &Run, console: &Console) -> Result<ExitCode> {
    let script = Script { directory: Path::new(""), file: TASKS, entry: name };
    let (status, described) = script.run(&request.words[1..], &request.settings, console)?;
    if !status.success() {
        // A shell reports death by a signal as 128 plus its number.
        return Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8));
    }
    for target in described {
        let request = Build { settings: request.settings.clone(), ..Build::default() };
        build::build_paths(&target.into_request(script.directory, request, console)?, console)?;
    }
    Ok(ExitCode::SUCCESS)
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
    let (project, runner) = (Project::load(&[path])?, request.settings.runner()?);
    let program = console.with_progress(|| cached_executable(&project, &options, &toolchain))?;
    let mut command = launch(&runner, &program);
    if runner.is_empty() {
        command.arg0(path);
    }
    let error = command.args(arguments).exec();
    Err(Error::io("run", command.get_program())(error))
}

/// The command that runs `program`, by way of `runner` if that has any words.
pub fn launch(runner: &[String], program: &Path) -> Command {
    let Some((first, rest)) = runner.split_first() else { return Command::new(program) };
    let mut command = Command::new(first);
    command.args(rest).arg(program);
    command
}
