//! Compiles and runs one case, and compares what happens with what should.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use libtest_mimic::Failed;
use maxon_cli::syntax::{self, FileId, SourceMap, TokenKind};
use maxon_cli::{
    Cache, Compilation, Entry, Error, Format, Language, Options, Project, Report, Toolchain, Walk, compile,
    on_compiler_threads,
};
use wait_timeout::ChildExt;

use crate::case::Case;
use crate::elsewhere::Elsewhere;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const OTHER_BACKENDS: [(&str, &str); 5] = [
    ("MAXON_TEST_CPUS", "16"),
    ("MAXON_SCHEDULER", "may"),
    ("MAXON_SCHEDULER", "sim"),
    ("MAXON_REACTOR", "polling"),
    ("MAXON_MAX_PROCS", "1"),
];

/// A way to build a case.
pub enum Build {
    Plain,
    Debug,
    Sanitized,
    /// With `--verify-facts`.
    CheckingFacts,
    /// With this C compiler.
    With(String),
    For(&'static Elsewhere),
}

impl Build {
    fn elsewhere(&self) -> Option<&'static Elsewhere> {
        if let Build::For(elsewhere) = self { Some(elsewhere) } else { None }
    }
}

pub fn compilation(case: &Case, build: &Build) -> Compilation {
    let elsewhere = build.elsewhere();
    let without_main = case.expected.library.clone().map_or(Entry::None, Entry::Library);
    let options = Options {
        target: elsewhere.map_or(&case.expected.target, |it| &it.target).clone(),
        is_static: elsewhere.is_some_and(|it| it.is_static),
        entry: if case.has_main { Entry::Main } else { without_main },
        defines: case.expected.defines.clone(),
        debug: matches!(build, Build::Debug),
        prove_sends: case.expected.proves_sends,
        verify_facts: matches!(build, Build::CheckingFacts),
        verify: true,
        ..Options::default()
    };
    compile(&case.project, &options)
}

pub fn case(case: &Case, build: &Build) -> Result<(), Failed> {
    let compilation = compilation(case, build);
    let scratch = tempfile::tempdir()?;
    let program = scratch.path().join("program");
    let outcome = if case.is_built() { compilation.build(&toolchain(build)?, &program) } else { compilation.verdict() };
    match outcome {
        Err(Error::Refused(report)) => return refusal(case, &report),
        Err(error) => return Err(error.into()),
        Ok(()) if !case.expected.errors.is_empty() => {
            return Err(format!("accepted, despite {:?}", case.expected.errors).into());
        }
        Ok(()) if !case.is_executed() => return Ok(()),
        // Checking the facts is slow, and has nothing to do with the back end.
        Ok(()) if matches!(build, Build::CheckingFacts) => return run(case, build, &program, None),
        Ok(()) => run(case, build, &program, None)?,
    }
    for backend in OTHER_BACKENDS.into_iter().filter(|_| case.expected.on_all_backends) {
        run(case, build, &program, Some(backend))
            .map_err(|fault| format!("with {backend:?}: {}", fault.message().unwrap_or_default()))?;
    }
    Ok(())
}

/// Checks the formatter on every file under `folder` that it accepts.
pub fn corpus(folder: &Path) -> Result<(), Failed> {
    formatting(&Project::load_with(&[folder], Walk::Format)?, true)
}

/// Formatting keeps every token and comment, and a second time changes nothing.
pub fn formatting(project: &Project, may_be_unparsable: bool) -> Result<(), Failed> {
    for file in project.files.iter().filter(|file| file.language() == Language::Maxon) {
        let mut sources = SourceMap::new();
        let original = sources.add_bytes("original", &file.bytes);
        let text = match on_compiler_threads(|| syntax::format(&sources, original)) {
            Ok(text) => text,
            Err(_) if may_be_unparsable => continue,
            Err(faults) => return Err(syntax::render(&sources, &faults, Format::Human).into()),
        };
        let formatted = sources.add("formatted", &text);
        if words(&sources, original) != words(&sources, formatted) {
            return Err(format!("formatting changed the tokens of {}:\n{text}", file.name).into());
        }
        if on_compiler_threads(|| syntax::format(&sources, formatted)).as_ref() != Ok(&text) {
            return Err(format!("formatting {} again changes it:\n{text}", file.name).into());
        }
    }
    Ok(())
}

/// The tokens of each line that has any, and the comments.
fn words(sources: &SourceMap, file: FileId) -> (Vec<Vec<&str>>, Vec<&str>) {
    let lexed = syntax::lex(file, sources[file].text());
    let lines = lexed.tokens.split(|token| token.kind == TokenKind::Newline).filter(|line| !line.is_empty());
    let lines = lines.map(|line| line.iter().map(|token| sources.snippet(token.span)).collect()).collect();
    (lines, lexed.comments.iter().map(|&comment| sources.snippet(comment).trim_end()).collect())
}

fn toolchain(build: &Build) -> Result<Toolchain, Error> {
    let cache = Cache::at(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))?;
    let mut toolchain = Toolchain::new(cache).with_cc(&std::env::var("CC").unwrap_or_default())?;
    toolchain.cflags = ["-Wall", "-Wextra", "-Werror"].map(String::from).into();
    match build {
        Build::Plain | Build::Debug => {}
        // The checks make much C, and its speed is not what is tested.
        Build::CheckingFacts => toolchain.cflags.push("-O0".into()),
        Build::Sanitized => {
            toolchain.cflags =
                ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"].map(String::from).into()
        }
        Build::For(elsewhere) => toolchain.runtime.clone_from(&elsewhere.runtime),
        Build::With(cc) => return toolchain.with_cc(cc),
    }
    Ok(toolchain)
}

fn refusal(case: &Case, report: &Report) -> Result<(), Failed> {
    let describe = |diagnostic: &maxon_cli::Diagnostic| match diagnostic.span {
        Some(span) => format!("{} {}:{}", diagnostic.code, report.sources.name(span.file), report.sources.line(span)),
        None => diagnostic.code.to_string(),
    };
    let mut found: Vec<String> = report.diagnostics.iter().map(describe).collect();
    found.sort();
    let rendered = report.render(Format::Human);
    if found != case.expected.errors {
        return Err(format!("expected {:?}\n   found {found:?}\n\n{rendered}", case.expected.errors).into());
    }
    if let Some(snapshot) = &case.snapshot {
        expect_test::expect_file![snapshot].assert_eq(&rendered);
    }
    Ok(())
}

fn run(case: &Case, build: &Build, program: &Path, backend: Option<(&str, &str)>) -> Result<(), Failed> {
    let (expected, folder) = (&case.expected, tempfile::tempdir()?);
    let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| program.with_file_name(name));
    fs::write(&stdin, &expected.stdin)?;
    let mut command = build.elsewhere().map_or_else(|| Command::new(program), |it| it.command(program));
    command
        .args(&expected.arguments)
        .current_dir(folder.path())
        .envs(expected.environment.iter().cloned())
        .envs(backend);
    let mut child =
        command.stdin(File::open(stdin)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?).spawn()?;
    let limit = if matches!(build, Build::CheckingFacts) { 5 * TIME_LIMIT } else { TIME_LIMIT };
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }

    let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let (stdout, stderr) = (read(stdout)?, read(stderr)?);
    let fault = match status {
        None => format!("still running after {limit:?}"),
        Some(status) if status.code() != Some(expected.exit) => {
            format!("expected exit {}, found {status}", expected.exit)
        }
        _ if let Some(fault) = expected.stdout.as_ref().and_then(|lines| first_difference(lines, &stdout)) => fault,
        _ if let Some(part) = expected.stderr.iter().find(|part| !stderr.contains(*part)) => {
            format!("stderr lacks {part:?}")
        }
        _ if expected.stderr.is_empty() && !stderr.is_empty() => "stderr should be empty".into(),
        _ => return Ok(()),
    };
    Err(format!("{fault}\n--- stdout\n{stdout}--- stderr\n{stderr}").into())
}

fn first_difference(expected: &[String], stdout: &str) -> Option<String> {
    let found: Vec<&str> = stdout.split_terminator('\n').collect();
    let pair = |at: usize| (at + 1, expected.get(at).map(String::as_str), found.get(at).copied());
    let (line, expected, found) = (0..expected.len().max(found.len())).map(pair).find(|(_, a, b)| a != b)?;
    Some(format!("line {line} of stdout: expected {expected:?}, found {found:?}"))
}
