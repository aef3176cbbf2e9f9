//! What must hold of every input: seeded random programs, and programs at and beyond the limits.
//!
//! `MAXON_TEST_SEED` picks other random programs, and `MAXON_TEST_EFFORT` multiplies their number.

mod aliasing;
mod arithmetic;
mod damaged_mir;
mod edits;
mod mutations;
mod ownership;
mod scale;

use std::path::Path;
use std::process::Command;

use maxon_cli::{Cache, Options, Project, Toolchain, compile};

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().unwrap_or_else(|_| panic!("{name} should be a number")))
}

fn random() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("MAXON_TEST_SEED"))
}

fn rounds(usual: u64) -> u64 {
    usual * setting("MAXON_TEST_EFFORT")
}

fn toolchain(cflags: &[&str]) -> Toolchain {
    let toolchain = Toolchain::new(Cache::at(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).unwrap());
    Toolchain { cflags: cflags.iter().map(|&flag| flag.into()).collect(), ..toolchain }
}

/// What a program prints. It must be accepted and succeed.
fn output_of(source: &str, options: &Options) -> String {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    compile(&Project::from_sources([("main.maxon", source)]), options).build(&toolchain(&[]), &program).unwrap();
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}
