//! Compiles and runs every test program, example and documented snippet. `README.md` gives the format.

mod case;
mod declarations;
mod elsewhere;
mod expectations;
mod explanations;
mod judge;
mod markdown;
mod mir;
mod research;

use std::env;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};
use maxon_cli::mir::ir::Phase;

use crate::case::Case;
use crate::judge::Build;

type Test = Box<dyn FnOnce(&Case) -> Result<(), Failed> + Send>;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut cases =
        [case::under(root, "programs"), case::under(root, "refused")].into_iter().flatten().collect::<Vec<_>>();
    cases.extend(case::examples(&root.join("..")));
    cases.extend(markdown::snippets(&root.join("..")));
    if let Some(trials) = elsewhere::trials(&cases) {
        return libtest_mimic::run(&Arguments::from_args(), trials).exit_code();
    }
    let also = env::var("MAXON_TEST_ALSO").unwrap_or_default();
    let also: Vec<&str> = also.split(',').filter(|name| !["", "gdb"].contains(name)).collect();
    let trials = cases
        .into_iter()
        .flat_map(|case| trials(Arc::new(case), &also))
        .chain(explanations::trials(root))
        .chain(declarations::trials(root))
        .chain(mir::trials(root));
    let corpus = env::var_os("MAXON_TEST_FORMAT")
        .map(|folder| Trial::test("formatting a corpus", move || judge::corpus(folder.as_ref())));
    libtest_mimic::run(&Arguments::from_args(), trials.chain(corpus).collect()).exit_code()
}

fn trials(case: Arc<Case>, also: &[&str]) -> Vec<Trial> {
    let mut trials = Vec::new();
    let mut add = |variant: &str, test: Test| {
        let name = if variant.is_empty() { case.name.clone() } else { format!("{} [{variant}]", case.name) };
        let case = Arc::clone(&case);
        trials.push(Trial::test(name, move || test(&case)));
    };
    add(
        "",
        Box::new(|case| {
            judge::formatting(&case.project, !case.expected.errors.is_empty())
                .and_then(|()| judge::case(case, &Build::Plain))
        }),
    );
    if case.expected.errors.is_empty() {
        add("round trip", Box::new(|case| mir::round_trip(&judge::compilation(case, &Build::Plain))));
    }
    add("research", Box::new(research::tools));
    if case.is_sampled("resaved", 6) {
        add("resaved", Box::new(|case| judge::case(&case.resaved(), &Build::Plain)));
    }
    if !case.is_executed() || !case.name.starts_with("programs/") {
        return trials;
    }
    if case.is_sampled("debug", 4) {
        add("debug", Box::new(|case| judge::case(case, &Build::Debug)));
    }
    for (phase, variant) in [(Phase::Source, "from MIR"), (Phase::Prepared, "from prepared MIR")] {
        // What a program writes to stderr names lines of its source, and C files lie beside that source.
        if case.is_sampled(variant, 10) && case.expected.stderr.is_empty() && case.project.directories.is_empty() {
            add(variant, Box::new(move |case| judge::case(&mir::written_out(case, phase)?, &Build::Plain)));
        }
    }
    for &name in also {
        let build = match name {
            "sanitizers" => Build::Sanitized,
            "facts" => Build::CheckingFacts,
            cc => Build::With(cc.into()),
        };
        if name != "sanitizers" || case.is_sampled(name, 3) {
            add(name, Box::new(move |case| judge::case(case, &build)));
        }
    }
    trials
}
