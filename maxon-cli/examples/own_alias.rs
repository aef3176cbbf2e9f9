//! An alias analysis from outside the compiler, verified and measured against the built-in one.
//! `docs/research.md` walks through it.
//!
//! ```sh
//! cargo run --example own_alias -- verify main.maxon
//! cargo run --example own_alias -- measure programs/
//! ```
//!
//! `--fresh-results`, as a third argument, turns on an assumption that is wrong.

use std::process::Command;
use std::sync::Arc;

use maxon_cli::mir::facts::alias::{AliasAnalysis, AliasOptions, Answer, PointsTo, Question};
use maxon_cli::mir::facts::{Path, Root, Selector};
use maxon_cli::{Error, Measurement, Options, Project, Result, Toolchain, compile};

/// Forgets which part of an argument a function writes.
#[derive(Debug)]
struct WholeArguments {
    fresh_results: bool,
}

impl AliasAnalysis for WholeArguments {
    fn name(&self) -> &str {
        "whole"
    }

    fn analyze(&self, question: &Question<'_>) -> Answer {
        let mut answer = PointsTo.analyze(question);
        let summary = &mut answer.summary;
        for (path, kind) in summary.writes.clone() {
            if let Root::Param(_) = path.root {
                let whole = Path::of(path.root);
                summary.writes.extend([(whole.then(Selector::Below), kind), (whole, kind)]);
            }
        }
        if self.fresh_results && !summary.result.is_empty() {
            (summary.result, summary.result_shared) = ([Path::of(Root::RESULT)].into(), false);
        }
        answer
    }
}

/// Does what the arguments ask, and gives the text to print.
///
/// # Errors
/// If they make no sense, or the program is refused or cannot be run.
pub fn run(arguments: &[&str]) -> Result<String> {
    let analysis = WholeArguments { fresh_results: arguments.get(2) == Some(&"--fresh-results") };
    let alias = AliasOptions { analysis: Some(Arc::new(analysis)), ..AliasOptions::default() };
    match arguments {
        ["verify", path, ..] => {
            let options = Options { alias, verify_facts: true, ..Options::default() };
            let folder = tempfile::tempdir().map_err(Error::io("create", "a temporary directory"))?;
            let program = folder.path().join("program");
            compile(&Project::load(&[path])?, &options).build(&Toolchain::from_env()?, &program)?;
            let output = Command::new(&program).output().map_err(Error::io("run", &program))?;
            Ok(format!("{}{}\n", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), output.status))
        }
        ["measure", path, ..] => {
            Ok(Measurement::of_all(&[path], &Options { alias, ..Options::default() })?.to_string())
        }
        _ => Err(Error::Usage("usage: own_alias verify|measure PATH [--fresh-results]".into())),
    }
}

fn main() -> std::process::ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(text) => print!("{text}"),
        Err(error) => {
            eprintln!("{error}");
            return std::process::ExitCode::FAILURE;
        }
    }
    std::process::ExitCode::SUCCESS
}
