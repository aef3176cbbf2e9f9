//! `maxon facts` and `maxon why`, and the tutorial in `docs/research.md`.

#[path = "../../examples/datalog_rules.rs"]
#[expect(dead_code, reason = "its `main` is for the command line")]
mod datalog_rules;
#[path = "../../examples/own_alias.rs"]
#[expect(dead_code, reason = "its `main` is for the command line")]
mod own_alias;

use maxon_cli::mir::export::Relation;
use serde_json::Value;

use crate::Sandbox;

const PAGE: &str = include_str!("../../../docs/research.md");

/// The text of each fenced block with this tag.
fn blocks(tag: &str) -> Vec<&'static str> {
    PAGE.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(tag)?.strip_prefix('\n')).collect()
}

fn shop() -> Sandbox {
    Sandbox::with(&[("shop.maxon", blocks("maxon")[0])])
}

/// What a line of the tutorial prints. The examples run inside this test, so that it need not call Cargo.
fn output_of(sandbox: &Sandbox, line: &str) -> String {
    let Some(example) = line.strip_prefix("cargo run -q --example ") else {
        return sandbox.sh(&format!("({line}) 2>&1")).stdout;
    };
    match example.split(' ').collect::<Vec<_>>()[..] {
        ["datalog_rules", "--", folder] => {
            datalog_rules::errors(&sandbox.path(folder)).unwrap().into_iter().map(|it| it + "\n").collect()
        }
        ["own_alias", "--", verb, path, ref flags @ ..] => {
            own_alias::run(&[&[verb, sandbox.path(path).to_str().unwrap()], flags].concat()).unwrap()
        }
        _ => panic!("the tutorial runs an unknown example: {line}"),
    }
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let sandbox = shop();
    let sessions = blocks("console").concat();
    for session in format!("\n{sessions}").split("\n$ ").skip(1) {
        let (line, shown) = session.split_once('\n').unwrap_or((session, ""));
        let output = output_of(&sandbox, line);
        // A line with only `…` stands for any lines.
        let mut rest = output.as_str();
        for part in format!("{}\n", shown.trim_end()).trim_start_matches('\n').split("…\n") {
            let found = rest.find(part).filter(|&at| at == 0 || shown.contains('…'));
            rest = &rest
                [found.unwrap_or_else(|| panic!("{line}\nshould print\n{shown}\nand prints\n{output}")) + part.len()..];
        }
        assert!(rest.is_empty() || shown.trim_end().ends_with('…'), "{line} also prints\n{rest}");
    }
    assert!(sessions.matches("\n$ ").count() >= 8);
}

#[test]
fn the_tutorial_quotes_the_examples() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let examples =
        words(concat!(include_str!("../../examples/own_alias.rs"), include_str!("../../examples/datalog_rules.rs")));
    let quoted = blocks("rust,ignore");
    assert!(quoted.len() >= 2);
    quoted.iter().for_each(|block| assert!(examples.contains(&words(block)), "no example has\n{block}"));
}

#[test]
fn the_manual_has_every_relation() {
    for relation in Relation::ALL {
        let row = format!("| `{}({})` | {} |", relation.name(), relation.columns().join(", "), relation.meaning());
        assert!(PAGE.contains(&row), "docs/research.md lacks\n{row}");
    }
}

#[test]
fn both_formats_have_the_same_rows_on_any_number_of_threads() {
    let sandbox = Sandbox::with(&[("a\tb.maxon", include_str!("../../../examples/job_queue.maxon"))]);
    let on = |threads| sandbox.ok(&format!("RAYON_NUM_THREADS={threads} maxon facts --format=json"));
    let json = on(1);
    assert!(json == on(5));
    let json: Value = serde_json::from_str(&json).unwrap();
    sandbox.ok("maxon facts --format=datalog -o out");
    for relation in Relation::ALL {
        let (name, rows) = (relation.name(), sandbox.read(&format!("out/{}.facts", relation.name())));
        assert_eq!(rows.lines().count(), json[name].as_array().unwrap().len(), "{name}");
        assert!(rows.lines().all(|row| row.split('\t').count() == relation.columns().len()), "{name}");
        assert!(sandbox.read("out/schema.dl").contains(&format!(".input {name}\n")));
    }
    let wait = json["awaits"].as_array().unwrap().iter().find(|row| row["function"] == "Queue.run").unwrap();
    assert_eq!((&wait["service"], &wait["file"]), (&"Worker".into(), &"a\tb.maxon".into()));
    assert!(wait["line"].is_u64());
}

#[test]
fn a_lower_limit_refuses_more() {
    let program = "
typealias Count = int(0 to 9)
type Cell
	export var count as Count = 0
	static function create() returns Self
		return Self{}
	end 'create'
end 'Cell'
type Pair
	export var left as Cell
	export var right as Cell
	static function create() returns Self
		return Self{left: Cell.create(), right: Cell.create()}
	end 'create'
end 'Pair'
type Box
	export var pair as Pair
	static function create() returns Self
		return Self{pair: Pair.create()}
	end 'create'
end 'Box'
function main() returns ExitCode
	var box = Box.create()
	let left = box.pair.left
	box.pair.right.count = 1
	return left.count
end 'main'
";
    let sandbox = Sandbox::with(&[("main.maxon", program)]);
    sandbox.ok("maxon check --alias-depth=2 && maxon run --verify-facts --alias=points-to main.maxon");
    sandbox.fails("maxon check --alias-depth=1", 1, "E3159");
    sandbox.fails("maxon check --alias=types", 1, "E3159");
    sandbox.fails("maxon check --alias-depth=13", 1, "1..=12");
    sandbox.fails("maxon check --alias=magic", 1, "points-to, types");
}

#[test]
fn bad_requests_name_their_cause() {
    let sandbox = shop();
    sandbox.fails("maxon why shop.maxon:33", 1, "write FILE:LINE:NAME");
    sandbox.fails("maxon why shop.maxon:33:nobody", 1, "the names there are `line`, `order`");
    sandbox.fails("maxon why other.maxon:1:x shop.maxon", 1, "other.maxon");
    sandbox.fails("maxon facts --format=datalog", 1, "name a directory");
    sandbox.fails("maxon facts -o shop.maxon", 1, "is a source file");
    sandbox.fails("maxon graph --function=nobody", 1, "there is no function `nobody`");
}

#[test]
fn a_send_is_not_proved_by_a_limit_on_depth() {
    let program = blocks("maxon")[0].split("function main").next().unwrap().to_owned()
        + "typealias Lines = Array with Line
type Crate
	export var order as Order
	static function create() returns Self
		return Self{order: Order.create()}
	end
end
type Till
	static function create() returns Self
		return Self{}
	end
	export function ring(lines Lines)
		print(\"{lines.count()}\")
	end
end
function main() returns ExitCode
	let till = spawn Till.create()
	var held = Crate.create()
	double(held.order.line)
	held.order.line = pick(held.order)
	till.ring([pick(held.order)])
	return held.order.line.count as ExitCode
end
";
    let sandbox = Sandbox::with(&[("main.maxon", &program)]);
    sandbox.fails("maxon run main.maxon", 96, "second owner");
    for depth in [1, 2, 12] {
        sandbox.fails(&format!("maxon check main.maxon --prove-sends --alias-depth={depth}"), 1, "E7001");
    }
}
