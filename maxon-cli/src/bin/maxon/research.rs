//! `maxon facts` and `maxon why`. Like `maxon graph`, they answer for a refused program too, and then fail.

use std::path::{Path, PathBuf};

use maxon_cli::mir::explain;
use maxon_cli::mir::export::Tables;
use maxon_cli::mir::ir::{Code, Origin, Program};
use maxon_cli::{Entry, Error, Measurement, Options, Project, Result, compile, on_compiler_threads, replace_file};

use crate::arguments::{Facts, FactsFormat, Why};
use crate::console::Console;

pub fn facts(request: &Facts, console: &Console) -> Result<()> {
    let options = Options { entry: Entry::None, ..request.settings.options()? };
    if request.format == FactsFormat::Datalog && (request.output.is_none() || request.stats) {
        let fault = if request.stats { "--stats is text or JSON" } else { "name a directory for the files with -o" };
        return Err(Error::Usage(format!("--format=datalog: {fault}")));
    }
    if request.stats {
        let measured = Measurement::of_all(&request.paths, &options)?;
        let text = if request.format == FactsFormat::Json { measured.to_json() } else { measured.to_string() };
        return deliver(&text, request.output.as_deref(), &Project::load(&request.paths)?, console);
    }
    let project = Project::load(&request.paths)?;
    let compilation = compile(&project, &options);
    let Some((program, facts)) = compilation.analyzed() else { return compilation.accepted().map(drop) };
    let (sources, output) = (compilation.sources(), request.output.as_deref());
    let tables = || on_compiler_threads(|| Tables::of(program, facts, sources));
    match (request.format, output) {
        (FactsFormat::Datalog, Some(folder)) => {
            tables().to_datalog().into_iter().try_for_each(|(name, text)| replace_file(&folder.join(name), text))?;
        }
        (FactsFormat::Json, _) => deliver(&tables().to_json(), output, &project, console)?,
        _ => deliver(&on_compiler_threads(|| facts.display(program, sources).to_string()), output, &project, console)?,
    }
    compilation.verdict()
}

fn deliver(text: &str, output: Option<&Path>, project: &Project, console: &Console) -> Result<()> {
    let Some(file) = output else { return console.print(text) };
    project.protect(file)?;
    replace_file(file, text)
}

pub fn why(request: &Why, console: &Console) -> Result<()> {
    let (path, line, name) = &request.name;
    let project = Project::load(if request.paths.is_empty() { std::slice::from_ref(path) } else { &request.paths })?;
    let real = path.canonicalize().map_err(Error::io("read", path))?;
    let is_named = |candidate: &str| PathBuf::from(candidate).canonicalize().is_ok_and(|it| it == real);
    let compilation = compile(&project, &Options { entry: Entry::None, ..request.settings.options()? });
    let Some((program, facts)) = compilation.analyzed() else { return compilation.accepted().map(drop) };

    let sources = compilation.sources();
    let file = sources.files().map(|(file, _)| file).find(|&file| is_named(sources.path(file)));
    let file = file.ok_or_else(|| Error::Usage(format!("{} is not a part of that program", path.display())))?;
    match on_compiler_threads(|| explain::why(program, facts, sources, (file, *line, name))) {
        Ok(text) => console.print(text),
        // A function with a type error in it may have no facts, and then that error is the cause.
        Err(_) if compilation.verdict().is_err() && has_faulty_body(program) => compilation.verdict(),
        Err(message) => Err(Error::Usage(message)),
    }
}

fn has_faulty_body(program: &Program) -> bool {
    program
        .functions
        .values()
        .any(|it| it.origin == Origin::User && !it.is_synthetic && matches!(it.code, Code::Missing))
}
