//! `build`, `check`, `graph` and the command line itself.

use crate::{Sandbox, printing};

const BROKEN: &str = "function main() returns ExitCode\n\treturn missing\nend 'main'\n";

#[test]
fn output_is_named_after_the_first_path() {
    let sandbox =
        Sandbox::with(&[("mes données/é x.maxon", &printing("file")), ("app/main.maxon", &printing("directory"))]);
    assert_eq!(
        sandbox.ok("maxon build 'mes données/é x.maxon' && 'mes données/é x'"),
        "Compiled -> mes données/é x\nfile"
    );
    assert_eq!(sandbox.ok("maxon build app/ && app/app"), "Compiled -> app/app\ndirectory");
    assert_eq!(sandbox.ok("maxon build app -o a/b/c >/dev/null && a/b/c && ls -A a/b"), "directoryc\n");
}

#[test]
fn a_directory_leaves_out_tests_scripts_and_ignored_trees() {
    let sandbox = Sandbox::with(&[
        ("app/main.maxon", &printing("{util.greeting()}")),
        ("app/util/tasks.maxon", "export function greeting() returns String\n\treturn \"hi\"\nend 'greeting'\n"),
        ("app/Project.maxon", "not Maxon"),
        ("app/tasks.maxon", "not Maxon"),
        ("app/a.TEST.maxon", "not Maxon"),
        ("app/._main.maxon", "not Maxon"),
        ("app/old/.maxonignore", ""),
        ("app/old/deep/b.maxon", BROKEN),
    ]);
    sandbox.ok("ln -s nowhere 'app/.#main.maxon' && maxon check app && maxon check app/main.maxon app/util app");
    sandbox.fails("maxon check app/old --message-format=short", 1, "error E2004: app/old/deep/b.maxon:2:9: ");
}

#[test]
fn a_failed_build_leaves_the_old_output_whole() {
    let sandbox = Sandbox::with(&[("bad.maxon", BROKEN), ("good.maxon", &printing("")), ("out", "old")]);
    sandbox.fails("maxon build bad.maxon -o out", 1, "E2004");
    sandbox.fails("LDFLAGS=-lno-such-library maxon build good.maxon -o out", 1, "failed to link");
    assert_eq!(sandbox.read("out"), "old");
    assert_eq!(sandbox.ok("ls -A"), "bad.maxon\ngood.maxon\nout\n");
    sandbox.fails("maxon build good.maxon -o out/x", 1, "E6004");
    sandbox.fails("mkdir folder && maxon build good.maxon -o folder", 1, "E6002");
    sandbox.ok("mkfifo pipe; cat pipe >copy & maxon build good.maxon -o pipe && wait && test -p pipe && test -s copy");
}

#[test]
fn source_is_never_overwritten() {
    let sandbox = Sandbox::with(&[("script", &printing("")), ("a.maxon", &printing("")), ("Makefile", "mine")]);
    sandbox.fails("maxon build script", 1, "is a source file");
    sandbox.fails("maxon build a.maxon --emit=mir -o ./a.maxon", 1, "is a source file");
    sandbox.fails("maxon build a.maxon --emit=c -o .", 1, "Makefile would be overwritten");
}

#[test]
fn diagnostics_come_in_three_formats() {
    let sandbox = Sandbox::with(&[("a.maxon", BROKEN)]);
    sandbox.fails("maxon check a.maxon", 1, "2 │     return missing");
    sandbox.fails("maxon --color=always check a.maxon", 1, "\x1b[");
    let json: serde_json::Value =
        serde_json::from_str(&sandbox.sh("maxon check --message-format=json").stderr).unwrap();
    assert_eq!((&json["code"], &json["span"]["line"]), (&"E2004".into(), &2.into()));
    sandbox.write("a.maxon", b"// caf\xe9\n");
    sandbox.fails("maxon check", 1, "not UTF-8");
    sandbox.write("a.maxon", format!("// old\n{BROKEN}").replace('\n', "\r"));
    sandbox.fails("maxon check", 1, "end in CR alone");
}

#[test]
fn every_stage_can_be_printed() {
    let task = "fn stop(task: Task[int]) { task.cancel() }\nfn main() { stop(spawn { 1 }) sleep(1) }";
    let sandbox = Sandbox::with(&[("a.maxon", &printing("marker")), ("b.atoll", task)]);
    for stage in ["ast", "hir", "mir", "prepared-mir", "c"] {
        assert!(sandbox.ok(&format!("maxon build a.maxon --emit={stage}")).contains("marker"), "{stage}");
    }
    let mir = sandbox.ok("maxon check b.atoll --emit=mir");
    assert!(mir.contains("[Cancel, ") && mir.contains("[Suspend, Cancel, "), "{mir}");
    sandbox.fails("maxon check", 1, "a program is in one language");
}

#[test]
fn a_refused_program_still_has_a_graph() {
    let sandbox = Sandbox::with(&[(
        "a.atoll",
        "fn twice(t: Task[int]) { t.await() t.await() }\nfn main() { twice(spawn { 1 }) }",
    )]);
    let finished = sandbox.sh("maxon graph --kind=calls");
    assert!(
        finished.stdout.starts_with("digraph")
            && finished.stdout.contains("twice")
            && finished.stderr.contains("E3142")
    );
    serde_json::from_str::<serde_json::Value>(&sandbox.sh("maxon graph --kind=ownership --format=json").stdout)
        .unwrap();
}

#[test]
fn unusable_command_lines_say_why() {
    let sandbox = Sandbox::with(&[("a.maxon", &printing(""))]);
    sandbox.fails("maxon build a.maxon --frobnicate", 1, "error: unknown option: --frobnicate");
    sandbox.fails("maxon test --frobnicate", 2, "error: unknown option: --frobnicate");
    sandbox.fails("maxon build ./nope.maxon", 1, "error: file not found: ./nope.maxon");
    sandbox.fails("maxon build", 1, "no project.maxon");
    sandbox.fails("maxon biuld", 1, "unknown command: biuld");
    sandbox.fails("maxon help biuld", 1, "biuld");
    sandbox.fails("maxon build a.maxon --reactor=epoll", 1, "no reactor `epoll`");
}

#[test]
fn a_program_can_be_built_to_trace() {
    let sandbox =
        Sandbox::with(&[("a.maxon", "function main() returns ExitCode\n\tsleep(1)\n\treturn 0\nend 'main'\n")]);
    sandbox.ok("maxon run a.maxon 2> quiet && maxon run --async-trace a.maxon 2> traced");
    assert_eq!(sandbox.read("quiet"), "");
    assert!(sandbox.read("traced").contains("wait a timer"));
}

#[test]
fn it_describes_itself() {
    let sandbox = Sandbox::with(&[]);
    assert!(sandbox.ok("maxon").contains("build"));
    assert!(sandbox.ok("maxon help build").contains("--define"));
    assert!(sandbox.ok("maxon version").starts_with(concat!("maxon ", env!("CARGO_PKG_VERSION"), " (")));
    assert_eq!(sandbox.ok("maxon version"), sandbox.ok("maxon --version"));
    assert!(sandbox.ok("maxon completions bash").contains("--message-format"));
}
