//! `maxon test`: compiles a project's tests into one program, runs it, and reports.

mod coverage;
mod report;
mod runner;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use maxon_cli::syntax::ast::DeclKind;
use maxon_cli::{Entry, Error, Language, Options, Project, Result, Walk, compile, replace_file};
use serde::Serialize;

use self::report::Summary;
use self::runner::Runner;
use crate::arguments::Test;
use crate::build;
use crate::console::Console;

/// The exit status when the tests could not be run at all.
const UNUSABLE: u8 = 2;

/// One `test` declaration.
#[derive(Clone, Serialize)]
struct Case {
    /// Its position among all the program's tests.
    #[serde(skip)]
    index: usize,
    file: String,
    name: String,
    line: u32,
}

/// How a test ended.
#[derive(Clone)]
struct Outcome {
    state: State,
    /// What it wrote, and why it did not pass.
    detail: String,
    duration: Duration,
    /// The schedule that it did not pass under.
    seed: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
enum State {
    Passed,
    Failed,
    Crashed,
    TimedOut,
    DidNotRun,
    Leaked,
}

pub fn test(request: &Test, console: &Console) -> ExitCode {
    match all_pass(request, console) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            console.error(&error);
            ExitCode::from(UNUSABLE)
        }
    }
}

fn all_pass(request: &Test, console: &Console) -> Result<bool> {
    let start = Instant::now();
    if request.directory.is_file() {
        return Err(Error::Usage("name the project's directory; --filter selects the tests of one file".into()));
    }
    let project = Project::load_with(&[&request.directory], Walk::Tests)?;
    if project.language() != Language::Maxon {
        return Err(Error::Usage("only a Maxon project has `test` declarations".into()));
    }
    let (usual, coverage) = (request.settings.options()?, request.coverage.is_some());
    let options = Options { entry: Entry::Tests, debug: usual.debug || coverage, coverage, ..usual };
    let all = declared(&project, &options)?;
    let selected: Vec<Case> = all.iter().filter(|case| case.matches(&request.filter)).cloned().collect();
    if request.list {
        console.print(report::list(&selected, request.json))?;
        return Ok(!selected.is_empty());
    }

    request.settings.runner()?;
    let folder = std::path::absolute(request.directory.join(".maxon/test")).map_err(Error::io("find", "."))?;
    let (toolchain, plain) = (request.settings.toolchain(console)?, folder.join("tests"));
    let compilation = build::kept(console.with_progress(|| compile(&project, &options)));
    let covered = console.with_progress(|| match request.coverage {
        Some(_) => compilation.build_covered(&toolchain, &folder.join("coverage")).map(Some),
        None => compilation.build(&toolchain, &plain).map(|()| None),
    })?;
    let program = covered.as_ref().map_or(plain, |covered| covered.executable().into());
    let compiling = start.elapsed();
    let outcomes = Runner { program, total: all.len(), request }.run(&selected)?;
    let running = start.elapsed() - compiling;
    let coverage = covered.map(|covered| covered.coverage()).transpose()?.map(|it| coverage::Report::new(&project, it));
    if let Some(coverage) = &coverage {
        let file = request.coverage.clone().flatten().unwrap_or_else(|| folder.with_file_name("lcov.info"));
        project.protect(&file)?;
        replace_file(&file, coverage.lcov())?;
    }
    let summary = Summary { results: selected.into_iter().zip(outcomes).collect(), compiling, running, coverage };
    let timed = !request.no_timing;
    console.print(if request.json {
        summary.json(timed)
    } else {
        summary.text(timed, console.colors(&std::io::stdout()))
    })?;
    Ok(!summary.results.is_empty() && summary.results.iter().all(|(_, outcome)| outcome.state == State::Passed))
}

/// Every test, in source order.
fn declared(project: &Project, options: &Options) -> Result<Vec<Case>> {
    let (sources, parsed) = build::parse(project, options.target.clone())?;
    let tests = parsed.files.iter().flat_map(|file| &file.decls).filter(|decl| matches!(decl.kind, DeclKind::Test(_)));
    let case = |(index, name): (usize, maxon_cli::syntax::ast::Ident)| Case {
        index,
        file: sources.path(name.span.file).to_owned(),
        name: parsed.names[name.name].to_owned(),
        line: sources.line(name.span),
    };
    Ok(tests.map(|decl| decl.name()).enumerate().map(case).collect())
}

impl Case {
    fn matches(&self, filter: &[String]) -> bool {
        let holds = |text: &str, wanted: &str| text.to_lowercase().contains(&wanted.trim().to_lowercase());
        let mut alternatives = filter.iter().filter(|wanted| !wanted.trim().is_empty()).peekable();
        alternatives.peek().is_none()
            || alternatives.any(|wanted| holds(&self.name, wanted) || holds(&self.file, wanted))
    }
}

impl Outcome {
    fn new(state: State, detail: impl Into<String>) -> Outcome {
        Outcome { state, detail: detail.into(), duration: Duration::ZERO, seed: None }
    }
}
