//! Builds the C programs in `tests/c` against the runtime's archive, and runs their scenarios.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// The example's archive is the whole runtime and one more reactor.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let (root, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let target = scratch.parent().unwrap();
    let lock = std::fs::File::create(scratch.join("scenarios.lock")).unwrap();
    lock.lock().unwrap();
    let build = ["build", "--example", "poll_reactor", "--features", "custom-start", "--target-dir"];
    succeed(Command::new(env!("CARGO")).args(build).arg(target).current_dir(root));

    let archive = target.join("debug/examples/libpoll_reactor.a");
    let sources = std::fs::read_dir(root.join("tests/c")).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = sources.chain([archive, root.join("include/maxon_rt.h")]).collect();
    let program = scratch.join("scenarios");
    let modified = |path: &PathBuf| path.metadata().and_then(|it| it.modified()).ok();
    if inputs.iter().any(|input| modified(input) >= modified(&program)) {
        let mut cc = Command::new("cc");
        cc.args(["-std=c11", "-O3", "-Wall", "-Wextra", "-Werror", "-I"]).arg(root.join("include"));
        cc.args(inputs.iter().filter(|input| input.extension().is_some_and(|it| it != "h")));
        succeed(cc.args(["-Wl,--gc-sections", "-lm", "-lpthread", "-ldl", "-o"]).arg(&program));
    }
    program
});

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// How a scenario ended.
#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a scenario with only these variables set. It ends itself if it hangs.
pub fn run(scenario: &str, environment: &[(&str, &str)]) -> Ended {
    let mut command = Command::new(&*PROGRAM);
    let Output { status, stdout, stderr } =
        command.arg(scenario).env_clear().envs(environment.iter().copied()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ended { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
}

/// What a scenario prints, if it ends with 0.
#[track_caller]
pub fn output(scenario: &str, environment: &[(&str, &str)]) -> String {
    let ended = run(scenario, environment);
    assert_eq!(ended.code, Some(0), "{scenario} under {environment:?}: {ended:?}");
    ended.stdout
}
