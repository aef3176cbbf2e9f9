//! Each repair makes its error go away, and `maxon check --fix` makes the certain ones.

use maxon_cli::syntax::{Edit, FileId};
use maxon_cli::{Options, Project, Session};

use crate::Sandbox;

const DECLARATIONS: &str = "
typealias Small = int(0 to 9)
typealias Large = int(0 to 999)
typealias Bags = Array with Bag

enum Fault implements Error
	lost
	late
	torn
end 'Fault'

type Bag
	export var size as Large

	static function create() returns Self
		return Self{size: 0}
	end 'create'
end 'Bag'

type Porter
	static function create() returns Self
		return Self{}
	end 'create'

	export function carry(bag Bag)
		print(\"{bag.size}\")
	end 'carry'
end 'Porter'

function risky(n Large) returns Large throws Fault
	if n > 5 'big'
		throw Fault.lost
	end 'big'
	return n
end 'risky'

function add(first Large, second Large, third Large = 0) returns Large
	return first + second + third
end 'add'

function main() returns ExitCode
	try subject(1, large: 2, bags: [Bag.create()]) otherwise ignore
	return 0
end 'main'
";

/// Faulty lines, what the first repair that is offered makes of them, and whether that is certain.
const REPAIRS: &[(&str, &str, bool)] = &[
    ("var n = 1\nprint(\"{n}\")", "let n = 1\nprint(\"{n}\")", true),
    ("var (a, b) = (1, 2)\nprint(\"{a}{b}\")", "let (a, b) = (1, 2)\nprint(\"{a}{b}\")", true),
    ("let n = 1\nn = 2\nprint(\"{n}\")", "var n = 1\nn = 2\nprint(\"{n}\")", false),
    ("let all = [1]\nall.push(2)", "var all = [1]\nall.push(2)", false),
    ("print(\"{risky(1)}\")", "print(\"{try risky(1)}\")", true),
    ("print(\"{risky(1) + 1}\")", "print(\"{(try risky(1)) + 1}\")", true),
    ("print(\"{[1].first()}\")", "print(\"{try [1].first() otherwise panic(\"unhandled error\")}\")", false),
    ("print(\"{9 / large}\")", "print(\"{try (9 / large) otherwise panic(\"unhandled error\")}\")", false),
    ("print(\"{try add(1, second: 2)}\")", "print(\"{add(1, second: 2)}\")", true),
    ("print(\"{try add(1, second: 2) otherwise 0}\")", "print(\"{add(1, second: 2)}\")", true),
    ("print(\"{large as Large}\")", "print(\"{large}\")", true),
    ("print(\"{add(small, second: 1)}\")", "print(\"{add(small as Large, second: 1)}\")", true),
    ("print(\"{add(small mod 2, second: 1)}\")", "print(\"{add((small mod 2) as Large, second: 1)}\")", false),
    ("print(\"{small + large}\")", "print(\"{small + large as Small}\")", false),
    ("print(\"{add(1, 2, 3)}\")", "print(\"{add(1, second: 2, third: 3)}\")", true),
    ("print(\"{add(first: 1, second: 2)}\")", "print(\"{add(1, second: 2)}\")", true),
    ("if large > 1 'a'\nprint(\"a\")\nend 'b'", "if large > 1 'a'\nprint(\"a\")\nend 'a'", true),
    ("while large > 1 'a'\nbreak 'a'\nend 'a'", "while large > 1 'a'\nbreak\nend 'a'", true),
    (
        "match Fault.lost 'm'\n\tlate then print(\"a\")\nend 'm'",
        "match Fault.lost 'm'\n\tlate then print(\"a\")\n\tlost panic(\"not handled yet\")\n\ttorn panic(\"not handled yet\")\nend 'm'",
        false,
    ),
    (
        "match small 'm'\n\t1 then print(\"a\")\nend 'm'",
        "match small 'm'\n\t1 then print(\"a\")\n\tdefault panic(\"not handled yet\")\nend 'm'",
        false,
    ),
    (
        "var a = [1]\na.push(2)\nlet b = a\nprint(\"{a.count()}{b.count()}\")",
        "var a = [1]\na.push(2)\nlet b = a.clone()\nprint(\"{a.count()}{b.count()}\")",
        false,
    ),
    (
        "let porter = spawn Porter.create()\nfor bag in bags 'all'\nporter.carry(bag)\nend 'all'",
        "let porter = spawn Porter.create()\nfor bag in bags 'all'\nporter.carry(bag.clone())\nend 'all'",
        false,
    ),
    (
        "for _ in bags 'all'\nbags.insert(0, value: Bag.create())\nend 'all'",
        "for _ in bags.clone() 'all'\nbags.insert(0, value: Bag.create())\nend 'all'",
        false,
    ),
    (
        "let bag = try bags.get(0) otherwise return\nbags.clear()\nprint(\"{bag.size}\")",
        "let bag = (try bags.get(0) otherwise return).clone()\nbags.clear()\nprint(\"{bag.size}\")",
        false,
    ),
    (
        "let a = Bag.create()\nvar b = a\nb.size = 1\nprint(\"{a.size}\")",
        "let a = Bag.create()\nvar b = a.clone()\nb.size = 1\nprint(\"{a.size}\")",
        false,
    ),
];

fn program(lines: &str) -> String {
    let header = "function subject(small Small, large Large, bags Bags) throws Fault";
    format!("{header}\nprint(\"{{small}}{{large}}{{bags.count()}}\")\n{lines}\nend 'subject'\n{DECLARATIONS}")
}

#[test]
fn each_repair_makes_its_error_go_away() {
    let mut session = Session::new(Project::from_sources([("main.maxon", "")]), Options::default());
    let mut failures = Vec::new();
    for &(faulty, repaired, is_certain) in REPAIRS {
        session.edit(FileId(0), program(faulty));
        let found = session.check().to_vec();
        let fix = found.first().and_then(|first| session.fixes(first).into_iter().next());
        let outcome = fix.as_ref().map(|fix| (Edit::apply(&program(faulty), &fix.edits), fix.is_certain));
        session.edit(FileId(0), program(repaired));
        if outcome != Some((program(repaired), is_certain)) || !session.check().is_empty() {
            failures.push(format!("{faulty}\nhas {found:?}\nand gets {fix:?}\nwhich leaves {:?}", session.check()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn check_rewrites_what_is_certain_and_reports_the_rest() {
    let helpers = "\u{feff}function twice(n Real, m Real) returns Real\r\n\treturn n + m\r\nend 'other'\r\n\
        export let spare = 1\r\nexport let tested = 2\r\n";
    let main =
        "function main() returns ExitCode\n\tvar x = twice(1.0, 2.0)\n\tprint(\"{x}\")\n\treturn 0\nend 'main'\n";
    let test = "test 'reads'\n\tprint(\"{tested}\")\nend 'reads'\n";
    let sandbox = Sandbox::with(&[("main.maxon", main), ("real/helpers.txt", helpers), ("a.test.maxon", test)]);
    sandbox.ok("ln -s real/helpers.txt helpers.maxon && chmod 600 real/helpers.txt");
    let finished = sandbox.sh("maxon check --fix --message-format short");
    assert_eq!(finished.stdout, "fixed: helpers.maxon\nfixed: main.maxon\ncheck: 5 repair(s) in 2 file(s).\n");
    assert_eq!((finished.code, finished.stderr.lines().count()), (Some(1), 1), "{finished:?}");
    assert!(finished.stderr.contains("E3092: helpers.maxon:5:12"), "{finished:?}");
    assert_eq!(sandbox.read("main.maxon"), main.replace("var", "let").replace(" 2.0", " m: 2.0"));
    let repaired = helpers.replace("function", "export function").replace("other", "twice");
    assert_eq!(sandbox.read("real/helpers.txt"), repaired.replace("export let spare", "let spare"));
    assert!(sandbox.ok("ls -l real/helpers.txt").starts_with("-rw-------"));

    sandbox.ok("rm a.test.maxon && maxon check --fix");
    assert_eq!(sandbox.ok("maxon check --fix"), "check: 0 repair(s) in 0 file(s).\n");
}
