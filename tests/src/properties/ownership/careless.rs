//! The floor holds without the rules: with an alias analysis that is wrong on purpose, programs that should be refused
//! are built and run. Each may stop with a report, but none may touch memory that is not its own, or leak.

use std::sync::Arc;

use maxon_cli::Options;
use maxon_cli::mir::facts::alias::{AliasAnalysis, AliasOptions, Answer, PointsTo, Question};

use super::{BATCH, check, generator, keep, run, sanitizers};
use crate::{random, rounds};

/// Believes that no function writes, keeps or shares anything.
#[derive(Debug)]
struct Careless;

impl AliasAnalysis for Careless {
    fn name(&self) -> &str {
        "careless"
    }

    fn analyze(&self, _: &Question<'_>) -> Answer {
        Answer::default()
    }
}

/// Is right, except that no summary lists a write.
#[derive(Debug)]
struct Forgetful;

impl AliasAnalysis for Forgetful {
    fn name(&self) -> &str {
        "forgetful"
    }

    fn analyze(&self, question: &Question<'_>) -> Answer {
        let mut answer = PointsTo.analyze(question);
        answer.summary.writes.clear();
        answer
    }
}

fn with(analysis: impl AliasAnalysis + 'static) -> Options {
    Options {
        alias: AliasOptions { analysis: Some(Arc::new(analysis)), ..AliasOptions::default() },
        ..Options::default()
    }
}

/// The stderr of each of `count` programs that the rules refuse and `options` accept.
fn reports(options: &Options, count: usize) -> Vec<String> {
    let mut random = random();
    let is_accepted =
        |program: &String, options: Options| check(std::slice::from_ref(program), options).diagnostics().is_empty();
    let programs = std::iter::repeat_with(|| generator::program(random.fork()));
    let wrong: Vec<_> = programs
        .filter(|it| !is_accepted(it, Options::default()) && is_accepted(it, options.clone()))
        .take(count)
        .collect();
    wrong.chunks(BATCH).flat_map(|batch| run_batch(batch, options)).collect()
}

fn run_batch(programs: &[String], options: &Options) -> Vec<String> {
    let (compilation, folder) = (check(programs, options.clone()), tempfile::tempdir().unwrap());
    if !compilation.diagnostics().is_empty() && programs.len() > 1 {
        return programs.chunks(programs.len().div_ceil(2)).flat_map(|half| run_batch(half, options)).collect();
    }
    let executable = folder.path().join("program");
    compilation.build(&sanitizers(), &executable).unwrap();
    let report = |(number, program): (usize, &String)| {
        let output = run(&executable, number, "native", "0");
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let is_clean =
            !stderr.contains("Sanitizer") && !stderr.contains("runtime error") && !stderr.contains("has changed");
        if !is_clean || !matches!(output.status.code(), Some(0 | 1 | 96 | 97)) {
            let kept = keep(env!("CARGO_TARGET_TMPDIR").as_ref(), "careless", program);
            panic!("{} has gone wrong: {output:#?}", kept.display());
        }
        stderr
    };
    programs.iter().enumerate().map(report).collect()
}

#[test]
fn a_wrong_analysis_cannot_corrupt_memory() {
    let reports = reports(&with(Careless), rounds(BATCH as u64) as usize);
    let count = |words: &str| reports.iter().filter(|report| report.contains(words)).count();
    println!(
        "of {} programs, {} met the frozen check and {} the walk",
        reports.len(),
        count("is frozen"),
        count("fatal: the")
    );
    assert!(count("is frozen") > 0 && count("fatal: the") > 0, "the floor has had nothing to catch");
}

#[test]
fn a_write_that_a_summary_leaves_out_is_caught_with_both_places() {
    let reports = reports(&Options { verify_facts: true, ..with(Forgetful) }, 10);
    let caught =
        reports.iter().find(|report| report.contains("a fact is wrong: the summary of")).expect("none is caught");
    assert_eq!(caught.matches(" at main.maxon:").count(), 2, "{caught}");
}
