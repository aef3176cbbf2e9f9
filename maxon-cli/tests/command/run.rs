//! `execute`, scripts and the cache.

use crate::{Sandbox, printing};

const ECHO: &str = r#"#!/usr/bin/env maxon
function main() returns ExitCode
	for word in CommandLine.args() 'each'
		print("<{word}>")
	end 'each'

	print(try Console.stdin().readLine() otherwise "")
	return 3
end 'main'
"#;

#[test]
fn a_program_gets_its_arguments_streams_and_exit_code() {
    let sandbox = Sandbox::with(&[("echo.maxon", ECHO), ("echo", ECHO)]);
    for start in ["maxon execute echo.maxon", "maxon run echo.maxon", "maxon echo.maxon", "./echo"] {
        let finished =
            sandbox.sh(&format!("chmod +x echo && echo typed | {start} --help -- --debug 'a b' --log=none build"));
        let name = start.rsplit(' ').next().unwrap();
        assert_eq!(
            finished.stdout,
            format!("<{name}><--help><--><--debug><a b><--log=none><build>typed"),
            "{finished:?}"
        );
        assert_eq!((finished.code, &*finished.stderr), (Some(3), ""));
    }
}

#[test]
fn a_build_is_reused_until_its_contents_change() {
    let sandbox = Sandbox::with(&[("a.maxon", &printing("one"))]);
    let run = || sandbox.sh("maxon --log=debug run a.maxon");
    assert!(run().stderr.contains("compile: "));
    sandbox.write("a.maxon", printing("one"));
    assert_eq!(run().stderr, "");
    sandbox.write("a.maxon", printing("two"));
    assert_eq!(run().stdout, "two");

    assert!(
        sandbox
            .ok("maxon cache")
            .lines()
            .next()
            .is_some_and(|line| line.contains("2 build(s)") && line.ends_with("(in use)"))
    );
    assert!(sandbox.ok("ls -ld ../maxon").starts_with("drwx------"));
    assert_eq!(sandbox.ok("touch ../maxon/mine && maxon cache clear >/dev/null && ls -A ../maxon"), "mine\n");
}

#[test]
fn idle_entries_and_abandoned_drafts_are_swept() {
    let sandbox = Sandbox::with(&[("a.maxon", &printing("a")), ("b.maxon", &printing("b"))]);
    sandbox.ok("maxon a.maxon && cd ../maxon && mkdir programs/.maxon-draft1 && touch -t 200101010000 swept programs/* programs/.m*");
    assert_eq!(sandbox.ok("maxon b.maxon && ls -A ../maxon/programs | grep -c ."), "b1\n");
}

#[test]
fn concurrent_runs_do_not_disturb_each_other() {
    let sandbox = Sandbox::with(&[("a.maxon", &printing("x"))]);
    assert_eq!(sandbox.ok("for i in 1 2 3 4 5 6; do maxon a.maxon & done; wait"), "xxxxxx");
}

#[test]
fn a_cache_that_others_can_write_is_passed_over() {
    let sandbox = Sandbox::with(&[("a.maxon", &printing("x"))]);
    assert_eq!(sandbox.ok("mkdir -m 777 ../maxon && maxon a.maxon && ls -A ../maxon"), "x");
    sandbox.fails("HOME= maxon a.maxon", 1, "other users can write to it");
}
