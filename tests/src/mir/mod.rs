//! Tests on MIR's text form: the files under `mir/`, and the round trip that every accepted program makes.

mod facts;

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use maxon_cli::mir::ir::{Phase, parse, verify};
use maxon_cli::mir::{AnalysisOptions, PASSES, PrepareOptions, Program, analyze, instantiate, prepare};
use maxon_cli::syntax::{FileId, SourceMap, render};
use maxon_cli::{Compilation, Diagnostic, Format, Project, on_compiler_threads};
use walkdir::WalkDir;

use crate::case::Case;
use crate::judge::{self, Build};

/// Starts the line that lists a file's steps.
const STEPS: &str = "// steps: ";

pub fn trials(root: &Path) -> Vec<Trial> {
    let paths = WalkDir::new(root.join("mir")).sort_by_file_name().into_iter().flatten().map(|it| it.into_path());
    let (mut trials, mut taken) = (Vec::new(), Vec::new());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "mir")) {
        let name = path.strip_prefix(root).expect("the walk stays under its root").display().to_string();
        let text = fs::read_to_string(&path).expect("a test should be readable");
        taken.extend(steps(&text).map(String::from));
        trials.push(Trial::test(name, move || {
            let mut sources = SourceMap::new();
            sources.add(path.file_name().unwrap_or_default().to_string_lossy(), &text);
            let output =
                on_compiler_threads(|| run(&sources)).unwrap_or_else(|it| render(&sources, &it, Format::Human));
            expect_test::expect_file![path.with_extension("out")].assert_eq(&output);
            Ok(())
        }));
    }
    trials.push(Trial::test("mir/complete", move || {
        let all = PASSES.iter().map(|(name, _)| *name).chain(facts::PRINTERS.iter().map(|(name, _)| *name));
        let untested: Vec<_> = all.filter(|name| !taken.iter().any(|step| step == name)).collect();
        if untested.is_empty() { Ok(()) } else { Err(format!("no file under mir/ has the steps {untested:?}").into()) }
    }));
    trials
}

fn steps(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix(STEPS)).flat_map(str::split_whitespace)
}

/// Takes a file's steps, and gives what they print. That is the program itself, unless a step prints facts.
fn run(sources: &SourceMap) -> Result<String, Vec<Diagnostic>> {
    let text = sources[FileId(0)].text();
    let (mut program, mut phase) = parse(FileId(0), text)?;
    let mut printed = String::new();
    for step in steps(text) {
        if let Some((_, pass)) = PASSES.iter().find(|(name, _)| *name == step) {
            pass(&mut program, &PrepareOptions::default());
        } else {
            let options = AnalysisOptions { sandboxed: step == "sandboxed-rules", ..AnalysisOptions::default() };
            let (facts, faults) = analyze(&program, &options);
            match step {
                "rules" | "sandboxed-rules" | "mono" if !faults.is_empty() => return Err(faults),
                "rules" | "sandboxed-rules" => printed += "accepted\n",
                "mono" => (program, phase) = (instantiate(&program, &facts).map_err(|it| vec![*it])?, Phase::Prepared),
                _ => {
                    let (_, print) = facts::PRINTERS.iter().find(|(name, _)| *name == step).expect("no such step");
                    printed.extend(
                        print(&facts::Subject { program: &program, facts: &facts, sources })
                            .into_iter()
                            .map(|it| it + "\n"),
                    );
                }
            }
        }
        verify(&program, phase).map_err(|fault| vec![*fault])?;
    }
    Ok(if printed.is_empty() { program.to_text(phase, |_| None) } else { printed })
}

/// Both forms of an accepted program read back as the same text, and the source form still prepares to the same MIR.
pub fn round_trip(compilation: &Compilation) -> Result<(), Failed> {
    let Some((source, facts)) = compilation.analyzed() else { return Ok(()) };
    on_compiler_threads(|| {
        let again = reread(&source.to_string())?;
        let (facts_again, faults) = analyze(&again, &AnalysisOptions::default());
        if let Some(fault) = faults.first() {
            return Err(format!("its MIR is refused once it has been read back: {}", fault.message).into());
        }
        let options = PrepareOptions { optimize: true, verify: false };
        let [first, second] = [(source, facts), (&again, &facts_again)]
            .map(|(program, facts)| prepare(program, facts, &options).map(|it| it.to_string()).unwrap_or_default());
        same_lines(&first, &second, "its MIR prepares differently once it has been read back")?;
        reread(&first).map(drop)
    })
}

/// The same case, with its program in a `.mir` file.
pub fn written_out(case: &Case, phase: Phase) -> Result<Case, Failed> {
    let compilation = judge::compilation(case, &Build::Plain);
    let text = match phase {
        Phase::Source => compilation.accepted()?.0.to_string(),
        Phase::Prepared => compilation.prepared()?.to_string(),
    };
    let mut case = Case { project: Project::from_sources([("program.mir", text)]), ..case.clone() };
    case.expected.defines.clear();
    Ok(case)
}

fn reread(text: &str) -> Result<Program, Failed> {
    let (program, phase) = parse(FileId(0), text).map_err(|faults| {
        let mut sources = SourceMap::new();
        sources.add("printed.mir", text);
        render(&sources, &faults, Format::Human)
    })?;
    same_lines(text, &program.to_text(phase, |_| None), "its MIR prints differently once it has been read back")?;
    Ok(program)
}

fn same_lines(first: &str, second: &str, fault: &str) -> Result<(), Failed> {
    match first.lines().chain([""]).zip(second.lines().chain([""])).find(|(one, other)| one != other) {
        Some((one, other)) => Err(format!("{fault}:\n{one}\n{other}").into()),
        None => Ok(()),
    }
}
