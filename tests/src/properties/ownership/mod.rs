//! An accepted program cannot crash, race or leak: random programs that the rules accept are run in every way.
//!
//! Each is built with the MIR optimiser under AddressSanitizer and UBSan, and again with `--debug`, to which every second
//! batch adds `--verify-facts`. Both builds run on the native scheduler and under `sim`, with several seeds between them.
//! All runs must agree. Exit 96 is a result like any other, unless every send is proved, since the language leaves that
//! check to run time. A panic is not: neither the frozen check nor a handler's own watch may ever fire.
//!
//! A C compiler takes far longer than the rules do, so the accepted programs are built in batches. Each still runs in
//! a process of its own. `MAXON_TEST_KEEP=DIR` writes every program there, accepted or not.

mod careless;
mod generator;
mod kinds;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use maxon_cli::mir::facts::sends;
use maxon_cli::{Compilation, Format, Options, Project, Toolchain, compile};

use crate::{random, rounds, toolchain};
use generator::NUMBER;

const BATCH: usize = 50;
const SIM_SEEDS: [&str; 3] = ["1", "2", "3"];
/// The codes of the ownership rules. Any other means that the generator has written nonsense.
const OWNERSHIP_CODES: [u16; 11] = [2015, 3019, 3070, 3078, 3102, 3137, 3138, 3159, 3160, 3163, 4014];

/// One source file for all `programs`, which runs the one whose position is in the environment.
fn source_of(programs: &[String]) -> String {
    let mut main = "function main() returns ExitCode\n".to_owned();
    main += "let wanted = try Process.environmentVariable(\"PROGRAM\") otherwise \"0\"\n";
    let mut source = String::new();
    for (number, program) in programs.iter().enumerate() {
        source += &program.replace(NUMBER, &format!("_{number}_"));
        main += &format!("if wanted == \"{number}\" 'wanted'\nrun_{number}_()\nend\n");
    }
    format!("{}{source}{main}return 0\nend\n", kinds::prelude(&source))
}

fn check(programs: &[String], options: Options) -> Compilation {
    compile(&Project::from_sources([("main.maxon", source_of(programs))]), &Options { verify: true, ..options })
}

/// The C compiler's own optimiser is not what is tested here, and would take most of the time.
fn sanitizers() -> Toolchain {
    toolchain(&["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"])
}

fn run(executable: &Path, number: usize, scheduler: &str, seed: &str) -> Output {
    let settings = [("PROGRAM", &*number.to_string()), ("MAXON_SCHEDULER", scheduler), ("MAXON_SEED", seed)];
    Command::new(executable).envs(settings).output().unwrap()
}

/// Leaves a program where it can be looked at, and gives its path.
fn keep(folder: &Path, name: &str, program: &str) -> PathBuf {
    let path = folder.join(format!("{name}.maxon"));
    std::fs::write(&path, source_of(&[program.to_owned()])).unwrap();
    path
}

/// Runs each of `programs`, and counts their exit codes. `proved` has those of which every send is.
fn run_all(programs: &[String], proved: &BTreeSet<String>, verify_facts: bool, exits: &mut BTreeMap<i32, u64>) {
    if let Some(folder) = std::env::var_os("MAXON_TEST_KEEP") {
        std::fs::write(Path::new(&folder).join("latest_batch.maxon"), source_of(programs)).unwrap();
    }
    let optimised = check(programs, Options::default());
    // Programs that are right alone can still be refused together, since a call may reach any function of its shape.
    if !optimised.diagnostics().is_empty() && programs.len() > 1 {
        let (left, right) = programs.split_at(programs.len() / 2);
        return [left, right].into_iter().for_each(|half| run_all(half, proved, verify_facts, exits));
    }
    let folder = tempfile::tempdir().unwrap();
    let [sanitized, debug] = ["sanitized", "debug"].map(|name| folder.path().join(name));
    optimised.build(&sanitizers(), &sanitized).unwrap();
    let unoptimised = check(programs, Options { debug: true, verify_facts, ..Options::default() });
    unoptimised.build(&toolchain(&["-g0", "-Wall", "-Wextra", "-Werror"]), &debug).unwrap();

    for (number, program) in programs.iter().enumerate() {
        let run = |executable, scheduler, seed| run(executable, number, scheduler, seed);
        let mut runs = vec![run(&debug, "native", "0"), run(&sanitized, "native", "0"), run(&sanitized, "sim", "0")];
        runs.extend(SIM_SEEDS.iter().map(|seed| run(&debug, "sim", seed)));
        let exit = runs[0].status.code().unwrap_or(-1);
        let agree = runs.iter().all(|it| it.status == runs[0].status && (exit != 0 || it.stdout == runs[0].stdout));
        // A supervised service survives a panic, and leaves only its report.
        let is_alarm = |it: &Output| {
            ["is frozen", "has changed"].iter().any(|word| String::from_utf8_lossy(&it.stderr).contains(word))
        };
        if !agree || !(exit == 0 || (exit == 96 && !proved.contains(program))) || runs.iter().any(is_alarm) {
            let kept = keep(Path::new(env!("CARGO_TARGET_TMPDIR")), "ownership", program);
            panic!("{} has gone wrong: {runs:#?}", kept.display());
        }
        *exits.entry(exit).or_default() += 1;
    }
}

#[test]
fn accepted_programs_give_one_result_and_write_nothing_that_is_shared() {
    let (mut random, wanted) = (random(), rounds(2 * BATCH as u64));
    let (mut batch, mut exits, mut refusals) = (Vec::new(), BTreeMap::new(), BTreeMap::<u16, u64>::new());
    let (mut proved, mut verify_facts) = (BTreeSet::new(), false);
    for number in 0.. {
        let program = generator::program(random.fork());
        if let Some(folder) = std::env::var_os("MAXON_TEST_KEEP") {
            keep(Path::new(&folder), &number.to_string(), &program);
        }
        let compilation = check(std::slice::from_ref(&program), Options::default());
        if compilation.diagnostics().iter().any(|it| !OWNERSHIP_CODES.contains(&it.code.0)) {
            let kept = keep(Path::new(env!("CARGO_TARGET_TMPDIR")), "ownership", &program);
            let report = maxon_cli::syntax::render(compilation.sources(), compilation.diagnostics(), Format::Human);
            panic!("{} is not well formed:\n{report}", kept.display());
        }
        match compilation.diagnostics().first() {
            Some(refusal) => *refusals.entry(refusal.code.0).or_default() += 1,
            None => {
                let (mir, facts) = compilation.accepted().unwrap();
                proved.extend(sends(mir, facts).iter().all(|send| send.doubt.is_none()).then(|| program.clone()));
                batch.push(program);
            }
        }
        if batch.len() == BATCH {
            verify_facts = !verify_facts;
            run_all(&std::mem::take(&mut batch), &proved, verify_facts, &mut exits);
        }
        if exits.values().sum::<u64>() >= wanted {
            break;
        }
    }
    println!("accepted, by exit code: {exits:?}\nrefused, by first error: {refusals:?}");
    println!("accepted with every send proved: {}", proved.len());
    let refused: u64 = refusals.values().sum();
    assert!(
        refused * 5 > wanted && exits[&0] * 2 > wanted,
        "the generator no longer comes near the line from both sides"
    );
}
