//! `maxon test`.

use crate::Sandbox;

const TESTS: &str = r#"test 'adds'
	try Expect.equal(1 + 1, expected: 2)
	try Expect.close(0.1 + 0.2, expected: 0.3, within: 0.001)
	try Expect.startsWith("maxon", needle: "max")
end 'adds'

test 'compares'
	try Expect.equal("a", expected: "b", message: "why")
end 'compares'

test 'panics'
	panic("boom")
end 'panics'

test 'throws'
	let number = try int.fromString("x")
	try Expect.atLeast(number, than: 0)
end 'throws'
"#;

const RACE: &str = r#"typealias Count = int(0 to 100)

type Register
	var value as Count

	export static function create() returns Self
		return Self{value: 0}
	end 'create'

	export function write(next Count)
		value = next
	end 'write'

	export function read() returns Count
		return value
	end 'read'
end 'Register'

type Writer
	let register as Register.handle

	export static function create(target Register.handle) returns Self
		return Self{register: target}
	end 'create'

	export function start(value Count)
		register.write(value)
	end 'start'
end 'Writer'

test 'assumes an order'
	let register = spawn Register.create()
	let writer = spawn Writer.create(register.clone())
	let rival = spawn Writer.create(register.clone())
	writer.start(1)
	rival.start(2)
	sleep(10)
	try Expect.equal((try await register.read()) as AssertedInt, expected: 2)
end 'assumes an order'
"#;

fn states(json: &str) -> Vec<String> {
    let report: serde_json::Value = serde_json::from_str(json).unwrap();
    report["tests"].as_array().unwrap().iter().map(|test| test["state"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_report_shows_each_kind_of_failure() {
    let sandbox = Sandbox::with(&[("app/math.test.maxon", TESTS)]);
    let finished = sandbox.sh("maxon test app --no-timing -t adds,COMPARES,throws");
    let expected = r#"app/math.test.maxon:
  ✓ adds
  ✗ compares
  ✗ throws

FAIL  app/math.test.maxon > compares
  FAIL math.test.maxon:8: Expect.equal
    expected: "b"
    received: "a"
    message: why

FAIL  app/math.test.maxon > throws
  threw ParseError.invalidFormat
  at app/math.test.maxon:16

 1 pass
 2 fail

 3 tests across 1 file.
"#;
    assert_eq!((finished.code, &*finished.stdout), (Some(1), expected), "{finished:#?}");
    assert_eq!(states(&sandbox.sh("maxon test app --json").stdout), ["passed", "failed", "crashed", "failed"]);
    assert_eq!(
        states(&sandbox.sh("maxon test app --json --isolate --bail").stdout),
        ["passed", "failed", "didNotRun", "didNotRun"]
    );
    assert!(sandbox.ok("maxon test app -t=adds").contains(" 1 test across 1 file. compile "));
    assert_eq!(sandbox.ok("maxon test app --list --filter=pan"), "app/math.test.maxon > panics\n");
}

#[test]
fn a_test_that_hangs_does_not_hold_up_the_next() {
    let tests = "test 'hangs'\n\tsleep(600000)\nend 'hangs'\n\ntest 'next'\n\ttry Expect.isTrue(true)\nend 'next'\n";
    let sandbox = Sandbox::with(&[("a.test.maxon", tests)]);
    assert_eq!(states(&sandbox.sh("maxon test --json --timeout=2000").stdout), ["timedOut", "passed"]);
}

#[test]
fn no_tests_is_a_failure_and_no_program_is_worse() {
    let sandbox = Sandbox::with(&[("a.maxon", "")]);
    sandbox.fails("maxon test", 1, "");
    sandbox.fails("maxon test nowhere", 2, "file not found");
    sandbox.write("a.test.maxon", "test 'x'\n\tmissing()\nend 'x'\n");
    sandbox.fails("maxon test", 2, "E3004");
}

#[test]
fn seeds_find_an_ordering_bug_and_replay_it() {
    let sandbox = Sandbox::with(&[("race.test.maxon", RACE)]);
    let finished = sandbox.sh("maxon test --no-timing --seeds=500");
    let seed = finished.stdout.lines().find_map(|line| line.strip_prefix("  replay it with "));
    let seed = seed.unwrap_or_else(|| panic!("{finished:#?}"));
    assert!(finished.stdout.contains("received: 1"));
    assert_eq!(sandbox.sh(&format!("maxon test --no-timing {seed}")).stdout, finished.stdout);
}

/// A line that ends in `// N` is run N times by the tests.
const COUNTED: &str = r#"public typealias Number = int(-100 to 100)

public function sign(number Number) returns String
	if number < 0 'negative' // 3
		return "minus" // 0
	end 'negative'
	var text = ""
	for _ in 0 upto number 'each'
		if number == 99 'never'
			break // 0
		end 'never'
		text.append("+") // 5
	end 'each'
	if number == 0 'zero'
		text = "none" // 1
	end 'zero'
	let width = match number 'size'
		-1 gives 0 // 0
		default gives 1 // 3
	end 'size'
	return text if width == 1 else "?"
end 'sign'

public function neverCalled()
	print("a") // 0
	print("b") // 0
end 'neverCalled'

public function giveUp(number Number)
	sleep(1) // 1
	if number > 0 'bad'
		panic("too large") // 1
	end 'bad'
	print("fine") // 0
end 'giveUp'
"#;

const COUNTING: &str = r#"test 'signs'
	try Expect.equal("{sign(0)}{sign(2)}", expected: "none++")
end 'signs'

test 'panics'
	let task = async giveUp(1)
	await task
end 'panics'

test 'in the next process'
	try Expect.equal(sign(3), expected: "+++")
end 'in the next process'
"#;

#[test]
fn coverage_counts_each_line_over_every_process() {
    let sandbox = Sandbox::with(&[("my app/sign: 1.maxon", COUNTED), ("my app/sign.test.maxon", COUNTING)]);
    let has_clang = std::env::var("MAXON_TEST_ALSO").is_ok_and(|also| also.contains("clang"));
    // The second run with one compiler starts from nothing again.
    for cc in ["cc", if has_clang { "clang" } else { "cc" }] {
        let finished = sandbox.sh(&format!("maxon test 'my app' --cc={cc} --coverage=out.info"));
        assert!(finished.stdout.contains("sign: 1.maxon  (not 5, 1"), "{finished:#?}");
        let lcov = sandbox.ok("cat out.info");
        assert_eq!(lcov.matches("SF:").count(), 1, "{lcov}");
        for (line, count) in (1..).zip(COUNTED.lines()).filter_map(|(at, text)| Some((at, text.split_once("// ")?.1))) {
            assert!(lcov.contains(&format!("DA:{line},{count}\n")), "{cc}, line {line}: {lcov}");
        }
    }
    sandbox.fails("maxon test 'my app' --coverage='my app/sign.test.maxon'", 2, "source");
    sandbox.fails("GCOV=nothing maxon test 'my app' --coverage", 2, "set GCOV");
}
