//! The test programs on another target or C library, as `targets.sh` asks for them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Completion, Trial};
use maxon_cli::Target;
use maxon_cli::syntax::Code;

use crate::case::Case;
use crate::judge::{self, Build};

pub struct Elsewhere {
    pub target: Target,
    pub is_static: bool,
    pub runtime: Option<PathBuf>,
    /// The words that go before a program in order to run it.
    runner: Vec<String>,
}

/// What to run in place of the usual tests, if `MAXON_TEST_TARGET` is set.
pub fn trials(cases: &[Case]) -> Option<Vec<Trial>> {
    let name = env::var("MAXON_TEST_TARGET").ok()?;
    let target = name.trim_end_matches("-static");
    let elsewhere: &Elsewhere = Box::leak(Box::new(Elsewhere {
        target: Target::named(target).expect("MAXON_TEST_TARGET should name a target"),
        is_static: target != name,
        runtime: env::var_os("MAXON_TEST_RUNTIME").map(PathBuf::from),
        runner: env::var("MAXON_RUNNER").unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
    }));
    let every =
        env::var("MAXON_TEST_EVERY").map_or(1, |text| text.parse().expect("MAXON_TEST_EVERY should be a number"));
    let suits = |case: &&Case| {
        let is_excused = case.expected.not_on.iter().any(|word| name.split('-').any(|part| part == word));
        case.is_executed() && case.name.starts_with("programs/") && case.is_sampled(&name, every) && !is_excused
    };
    let trial = |case: Case| {
        Trial::ignorable_test(format!("{} [{name}]", case.name), move || {
            let build = Build::For(elsewhere);
            if elsewhere.target.os == "Wasi" && needs_an_operating_system(&case, &build) {
                return Ok(Completion::ignored());
            }
            judge::case(&case, &build).map(|()| Completion::Completed)
        })
    };
    Some(cases.iter().filter(suits).cloned().map(trial).collect())
}

fn needs_an_operating_system(case: &Case, build: &Build) -> bool {
    let codes = [Code::NOT_ON_TARGET, Code::NO_PROCESSES];
    judge::compilation(case, build).diagnostics().iter().any(|diagnostic| codes.contains(&diagnostic.code))
}

impl Elsewhere {
    pub fn command(&self, program: &Path) -> Command {
        let Some((first, rest)) = self.runner.split_first() else { return Command::new(program) };
        let mut command = Command::new(first);
        command.args(rest).arg(program);
        command
    }
}
