//! `init`, manifests, tasks and `--define`.

use crate::{Sandbox, printing};

fn manifest(body: &str) -> String {
    format!("function build() returns ExitCode\n\t{body}\n\treturn 0\nend 'build'\n")
}

fn greeter() -> String {
    format!("let GREETING = \"default\"\n\n{}", printing("{GREETING}"))
}

#[test]
fn a_new_project_builds_and_is_not_overwritten() {
    let sandbox = Sandbox::with(&[]);
    assert_eq!(sandbox.ok("maxon init 'my app'"), "my app/project.maxon\nmy app/main.maxon\n");
    assert_eq!(
        sandbox.ok("cd 'my app' && maxon build && '.maxon/my app'"),
        "Compiled -> .maxon/my app\nHello, world!\n"
    );
    sandbox.ok("maxon fmt --check");
    sandbox.fails("maxon init 'my app'", 1, "already exists");
    sandbox.fails("maxon init 'a{b}'", 1, "braces");
    assert_eq!(sandbox.ok("ls"), "my app\n");
}

#[test]
fn targets_are_chosen_by_name_and_the_command_line_wins() {
    let targets = r#"Build.buildTargets([
		Build.target("hello", source: "src", output: "out/hello", defines: ["GREETING=a=\"b\""]),
		Build.delegateTarget("far", directory: "vendor")
	])"#;
    let sandbox = Sandbox::with(&[
        ("project.maxon", &manifest(targets)),
        ("src/main.maxon", &greeter()),
        ("vendor/project.maxon", &manifest(r#"Build.build(".", output: "tool")"#)),
        ("vendor/main.maxon", &printing("vendored")),
    ]);
    sandbox.fails("maxon build", 1, "\n  hello\n  far");
    assert_eq!(sandbox.ok("maxon build hello && out/hello"), "Compiled -> out/hello\na=\"b\"");
    assert_eq!(sandbox.ok("maxon build hello -o x --define=GREETING=mine && ./x"), "Compiled -> x\nmine");
    assert_eq!(sandbox.ok("maxon build far && vendor/tool"), "Compiled -> vendor/tool\nvendored");
    assert_eq!(sandbox.ok("maxon build src && src/src"), "Compiled -> src/src\ndefault");
    sandbox.fails("maxon build src --define=NOPE=1", 1, "E3149");
}

#[test]
fn a_faulty_manifest_fails_the_build() {
    let sandbox = Sandbox::with(&[]);
    for (text, complaint) in [
        (manifest("print(\"idle\")"), "describes no build"),
        (manifest("Build.delegate(\"loop\", directory: \".\")"), "more than 8 levels"),
        (manifest("Build.build(\".\", output: \"x\", version: \"one\")"), "version"),
        (printing(""), "E3001"),
    ] {
        sandbox.write("project.maxon", text);
        sandbox.fails("maxon build", 1, complaint);
    }
}

#[test]
fn tasks_are_listed_run_and_may_build() {
    let tasks = r#"export function count_words() returns ExitCode
	return CommandLine.args().count() - 1
end 'count_words'

export function release() returns ExitCode
	Build.build("app", output: destination())
	return 0
end 'release'

function destination() returns String
	return "dist/app"
end 'destination'
"#;
    let sandbox = Sandbox::with(&[("tasks.maxon", tasks), ("app/main.maxon", &printing("app"))]);
    assert_eq!(sandbox.ok("maxon run"), "count_words\nrelease\n");
    sandbox.fails("maxon run count-words a --b c d", 4, "");
    assert_eq!(sandbox.ok("maxon run release && dist/app && maxon run app"), "Compiled -> dist/app\nappapp");
    sandbox.fails("maxon run destination", 1, "the tasks are: count_words, release");
}
