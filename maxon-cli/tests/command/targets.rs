//! What `--target` and `--static` say when a tool is missing. `tests/targets.sh` has the tools, and runs the programs.

use maxon_cli::Target;

use crate::{Sandbox, printing};

/// A Linux target that is not this machine, with its name in Rust.
fn other() -> (&'static str, &'static str) {
    match Target::default().arch {
        "x64" => ("arm64-linux", "aarch64-unknown-linux-gnu"),
        _ => ("x64-linux", "x86_64-unknown-linux-gnu"),
    }
}

#[test]
fn a_missing_tool_comes_with_the_command_that_installs_it() {
    let (target, triple) = other();
    let sandbox = Sandbox::with(&[
        ("a.maxon", &printing("")),
        ("any-cc", "#!/bin/sh\ncat >/dev/null\n"),
        ("bare-rustc", "#!/bin/sh\necho /no/such/directory\n"),
    ]);
    sandbox.ok("chmod +x any-cc bare-rustc");
    let build = format!("$(command -v maxon) build a.maxon --target={target}");
    sandbox.fails(&format!("env -u CC PATH= {build}"), 1, "run `apt install gcc-");
    sandbox.fails(&format!("{build} --cc=gcc"), 1, &format!("`gcc` does not build for {target}"));
    sandbox.fails(&format!("RUSTC=none {build} --cc=./any-cc"), 1, "install Rust");
    sandbox.fails(&format!("RUSTC=$PWD/bare-rustc {build} --cc=./any-cc"), 1, &format!("`rustup target add {triple}`"));
    sandbox.fails(&format!("env -u MAXON_RUNNER maxon run --target={target} a.maxon"), 1, "set MAXON_RUNNER");
}

#[test]
fn what_no_tool_could_build_is_refused() {
    let sandbox = Sandbox::with(&[("a.maxon", &printing(""))]);
    sandbox.ok("maxon check a.maxon --target=x64-windows");
    sandbox.fails("maxon build a.maxon --target=x64-windows", 1, "x64-windows cannot be built for");
    sandbox.fails("maxon build a.maxon --target=arm64-macos --static", 1, "--static is for Linux");
}

#[test]
fn c_and_the_runtimes_source_are_exported_without_any_tool() {
    let (target, triple) = other();
    let source =
        format!("#if arch({})\n{}#else\n{}#endif\n", Target::default().arch, printing("here"), printing("there"));
    let sandbox = Sandbox::with(&[("a.maxon", &source)]);
    sandbox.ok(&format!(
        "env -u CC PATH= $(command -v maxon) build a.maxon --target={target} --emit=c --runtime-source -o out"
    ));
    assert!(sandbox.read("out/program.c").contains("\"there\""));
    let plan = sandbox.ok("env -u CC make -n -C out");
    assert!(plan.contains(&format!("--target {triple}")) && plan.contains("-linux-gnu-gcc -std=c11"), "{plan}");
    assert!(sandbox.read("out/runtime/maxon-rt/src/lib.rs").contains("mod values;"));
}
