//! The C compiler: choosing it, its flags, its cache, and building without `maxon`.

use crate::{Sandbox, printing};

/// The optional tools that `MAXON_TEST_ALSO` says are installed.
fn also() -> Vec<String> {
    std::env::var("MAXON_TEST_ALSO").unwrap_or_default().split_terminator(',').map(str::to_owned).collect()
}

fn compilers() -> Vec<String> {
    also()
        .into_iter()
        .filter(|name| !["sanitizers", "facts", "gdb"].contains(&name.as_str()))
        .chain(["cc".into()])
        .collect()
}

#[test]
fn a_debug_build_points_at_the_source() {
    let source = "function main() returns ExitCode\n\tlet n = CommandLine.args().count()\n\tprint(\"{n}\")\n\treturn 0\nend 'main'\n";
    let sandbox = Sandbox::with(&[("my src/main.maxon", source)]);
    sandbox.ok("maxon build 'my src' --debug -o program && grep -q 'my src' program");
    if also().iter().any(|name| name == "gdb") {
        let session = sandbox.ok("gdb -q -nx -batch -ex 'break main.maxon:2' -ex run -ex next -ex 'print n' ./program");
        assert!(session.contains("3\t\tprint(\"{n}\")\n$1 = 1\n"), "{session}");
    }
}

#[test]
fn a_debug_build_shares_the_library_between_records_and_keeps_their_names() {
    let module = "type PetN
	export let nameN as String
	export var age as Count

	static function of(age Count) returns Self
		return Self{nameN: \"pet {age}\", age: age}
	end 'of'
end 'PetN'

typealias PetsN = Map with (Count, PetN)

function oldestN() returns String
	var (byAge, pets) = (PetsN.create(), [PetN.of(0)])
	for age in 1 to 20 'fill'
		byAge.upsert(age * 7 mod 23, value: PetN.of(age * 7 mod 23 + N))
	end 'fill'
	for (_, pet) in byAge 'each'
		pets.push(pet)
	end 'each'
	pets.sort(function(a, b) gives b.age.compare(a.age))
	let oldest = try pets.first() otherwise return \"none\"
	return \"{oldest.nameN}, {(try byAge.get(0) otherwise oldest).age};\"
end 'oldestN'
";
    let calls: String = (0..12).map(|n| format!("\tprint(oldest{n}())\n")).collect();
    let sandbox =
        Sandbox::with(&[("main.maxon", &format!("function main() returns ExitCode\n{calls}\treturn 0\nend 'main'\n"))]);
    for n in 0..12 {
        sandbox.write(
            &format!("pet{n}.maxon"),
            module.replace('N', &n.to_string()).replace("function oldest", "export function oldest"),
        );
    }
    let sorts = sandbox.ok("maxon build . --debug --emit=prepared-mir | grep -c '^library.* fn .*partition'");
    assert_eq!(sorts, "1\n");
    let expected: String = (22..34).map(|age| format!("pet {age}, {age};")).collect();
    for cc in compilers() {
        assert_eq!(sandbox.ok(&format!("CFLAGS=-O2 maxon build . --debug --cc={cc} -o fast >&2 && ./fast")), expected);
    }
    if also().iter().any(|name| name == "gdb") {
        sandbox.ok("maxon build . --debug -o program");
        let session = sandbox.ok("gdb -q -nx -batch -ex 'break pet7.maxon:22' -ex run -ex 'ptype oldest' ./program");
        assert!(session.contains("struct Pet7 {") && session.contains("name7;"), "{session}");
    }
}

#[test]
fn the_compiler_and_its_flags_come_from_the_environment() {
    let sandbox = Sandbox::with(&[
        ("a.maxon", &printing("ran")),
        ("my tools/wrap", "#!/bin/sh\necho \"$*\" >>log\nexec \"$@\"\n"),
    ]);
    let line = r#"chmod +x my*/wrap && CC="'./my tools/wrap' cc" CFLAGS='-O1 -DA="b c"' LDFLAGS=-L/opt/none maxon run a.maxon"#;
    assert_eq!(sandbox.ok(line), "ran");
    let log = sandbox.read("log");
    let (compile, link) = (log.lines().next().unwrap(), log.lines().last().unwrap());
    assert!(
        compile.contains(" -O1 -DA=b c -c ") && !compile.contains("/opt/none") && link.contains("-L/opt/none"),
        "{log}"
    );
    assert_eq!(sandbox.ok("CC=false maxon run --cc=cc a.maxon"), "ran");
}

#[test]
fn a_missing_or_failing_compiler_is_named() {
    let sandbox = Sandbox::with(&[("a.maxon", &printing(""))]);
    sandbox.fails("maxon build a.maxon --cc=no-such-cc", 1, "the C compiler `no-such-cc` cannot be started");
    sandbox.fails("CC=false maxon build a.maxon", 1, "the C compiler `false` failed to compile");
    sandbox.fails("maxon build a.maxon --runtime=none.a", 1, "cannot read the runtime none.a");
    sandbox.fails("CFLAGS='\"' maxon build a.maxon", 1, "CFLAGS has an unclosed quote");
}

#[test]
fn exported_c_builds_with_make_alone() {
    let sandbox = Sandbox::with(&[("my $(app).atoll", "fn main() { println((spawn { 6 * 7 }).await()) }")]);
    sandbox.ok("maxon build my*.atoll --emit=c -o out && maxon build my*.atoll --emit=c -o out && mv out moved");
    for cc in compilers() {
        assert_eq!(sandbox.ok(&format!("cd moved && make -s clean && make -s CC={cc} 2>&1 && ./my___app_")), "42\n");
    }
    assert_eq!(sandbox.ok("maxon run --runtime=moved/libmaxon_rt.a my*.atoll"), "42\n");
}

#[test]
fn editing_one_function_recompiles_one_unit() {
    let function = |index: usize, factor: usize| {
        let steps: String =
            (0..12).map(|step| format!("\tprint(\"{{n * {factor} + {step}}} of {index}\\n\")\n")).collect();
        format!("function f{index}(n Number)\n{steps}end 'f{index}'\n")
    };
    let source = |edited: usize| {
        let functions: String = (0..300).map(|index| function(index, if index == 150 { edited } else { 2 })).collect();
        let calls: String = (0..300).map(|index| format!("\tf{index}(1)\n\tf{index}(2)\n")).collect();
        format!(
            "typealias Number = int(0 to 9)\n{functions}function main() returns ExitCode\n{calls}\treturn 0\nend 'main'\n"
        )
    };
    let sandbox = Sandbox::with(&[("a.maxon", &source(2))]);
    let compiled = || sandbox.sh("CFLAGS=-O0 maxon build a.maxon --log=debug").stderr.matches("compile: ").count();
    assert!(compiled() > 1);
    sandbox.write("a.maxon", source(3));
    assert_eq!(compiled(), 1);
    assert_eq!(compiled(), 0);
}
