//! Very long code compiles, and very deep code is refused with a code. Neither overflows the stack.

use maxon_cli::syntax::Code;
use maxon_cli::{Error, Options, Project, compile};

/// A program whose `main` has a `var n` that is known only at run time, runs `body` and prints `n`.
fn program(body: &str) -> Project {
    let text = format!(
        "function main() returns ExitCode\n\tvar n = CommandLine.args().count()\n{body}\n\tprint(\"{{n}}\")\n\treturn 0\nend 'main'\n"
    );
    Project::from_sources([("main.maxon", text)])
}

fn atoll(body: &str) -> Project {
    Project::from_sources([("main.atoll", format!("fn main() {{\n mut n := 1\n{body}\n println(n)\n}}"))])
}

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[track_caller]
fn reaches_c(project: &Project, last_constant: &str) {
    let program = compile(project, &Options::default()).to_c().unwrap();
    assert!(program.units.iter().any(|unit| unit.text.contains(last_constant)));
}

#[track_caller]
fn refusals(project: &Project) -> Vec<Code> {
    let Err(Error::Refused(report)) = compile(project, &Options::default()).to_c() else {
        panic!("it should be refused")
    };
    report.diagnostics.iter().map(|error| error.code).collect()
}

#[track_caller]
fn is_too_deep(project: &Project) {
    assert_eq!(refusals(project), [Code::UNSUPPORTED]);
}

#[test]
fn a_match_of_10_000_arms() {
    let arms = repeated(10_000, |arm| format!("{arm} gives {}\n", arm + 700_000));
    reaches_c(&program(&format!("n = match n 'wide'\n{arms}default gives 0\nend 'wide'")), "709999");
}

#[test]
fn an_expression_of_10_000_terms() {
    let sum = format!("n = n{}", repeated(10_000, |term| format!(" + n * {}", term + 700_000)));
    reaches_c(&program(&sum), "709999");
    reaches_c(&atoll(&format!("n = (spawn {{ 1 }}).await()\n{sum}")), "709999");
}

#[test]
fn a_function_of_50_000_lines() {
    let step = |step| {
        format!("let s{step} = \"{{n}}\"\nif s{step}.isEmpty() 'a'\nn = n + {}\nend 'a'\nn = n xor 5\n", step + 700_000)
    };
    reaches_c(&program(&repeated(10_000, step)), "709999");
}

/// `count` arrays that are all alive across as many branches, with `between` before they are read.
fn live_arrays(count: usize, between: &str) -> Project {
    let declare = |it| format!("var a{it} = [\"{{n}}\"]\nif n > {it} 'a'\na{it}.push(\"x\")\nend 'a'\n");
    let read = |it| format!("n = n + a{it}.count() + {}\n", it + 700_000);
    program(&(repeated(count, declare) + between + &repeated(count, read)))
}

#[test]
fn a_function_with_thousands_of_live_records() {
    reaches_c(&live_arrays(2000, ""), "701999");
}

#[test]
fn one_fault_among_many_live_records_is_found() {
    let borrow = "let first = try a300.get(0) otherwise \"\"\nif n > 0 'b'\na300.clear()\nend 'b'\nprint(first)\n";
    assert_eq!(refusals(&live_arrays(600, borrow)), [Code::CHANGED_WHILE_BORROWED]);
    assert_eq!(
        refusals(&live_arrays(600, "let seen = a300\na300.clear()\nn = seen.count()\n")),
        [Code::USE_AFTER_MOVE]
    );
    let reader = "var box = [a300]\nlet seen = try box.get(0) otherwise [\"\"]\na300.clear()\nn = seen.count()\n";
    assert_eq!(refusals(&live_arrays(600, reader)), [Code::IMMUTABLE_WRITTEN]);
}

#[test]
fn nesting_and_chains_beyond_the_limits() {
    let parentheses = format!("n = {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let chain = format!("n = n{}", " + 1".repeat(200_000));
    for body in [&parentheses, &chain] {
        is_too_deep(&program(body));
        is_too_deep(&atoll(body));
    }
    is_too_deep(&program(&("if n > 0 'a'\n".repeat(5000) + "n = 1\n" + &"end 'a'\n".repeat(5000))));
    is_too_deep(&atoll(&("if n > 0 { ".repeat(5000) + &"}".repeat(5000))));
}

/// One record goes through twelve kinds of holder, each hidden behind `hidden`, so every call may be of any of them.
fn through_holders(hidden: &str, hide: &str, read: &str) -> Project {
    let holder = |it: usize| {
        let (inner, made, got) = match it.checked_sub(4) {
            Some(other) => (format!("H{other}"), format!("H{other}.of(item)"), "inner.get()"),
            None => ("Item".into(), "item".into(), "inner"),
        };
        let fields = repeated(it % 5, |pad| format!("var pad{pad} as bool = true\n"));
        format!(
            "type H{it} implements Source\n{fields}var inner as {inner}\n\
             static function of(item Item) returns Self\nreturn Self{{inner: {made}}}\nend\n\
             function get() returns Item\nreturn {got}\nend\nend\n\
             function wrap{it}(item Item) returns {hidden}\nlet holder = H{it}.of(item)\nreturn {hide}\nend\n"
        )
    };
    let text = format!(
        "public typealias Getter = function() returns Item\ninterface Source\nfunction get() returns Item\nend\n\
         public type Item\nexport var code as ExitCode = 0\nstatic function make() returns Self\nreturn Self{{}}\nend\nend\n\
         {}function read(it {hidden}) returns Item\nreturn {read}\nend\n\
         function main() returns ExitCode\nvar item = Item.make()\nfor _ in 0 upto 2 'twice'\n{}end\n\
         print(\"the end\")\nreturn item.code\nend\n",
        repeated(12, holder),
        repeated(12, |it| format!("item = read(wrap{it}(item))\n")),
    );
    Project::from_sources([("main.maxon", text)])
}

#[test]
fn paths_through_unknown_callees_do_not_multiply_without_end() {
    reaches_c(&through_holders("Getter", "function() gives holder.get()", "it()"), "the end");
    reaches_c(&through_holders("Source", "holder", "it.get()"), "the end");
}
