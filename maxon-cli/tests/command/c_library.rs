//! `--lib`: libraries that hosts in C and C++ call.

use crate::{Sandbox, printing};

const CALC: [(&str, &str); 2] = [
    ("calc.maxon", include_str!("../../../examples/c_host/calc.maxon")),
    ("host.c", include_str!("../../../examples/c_host/host.c")),
];
const PROBE: [(&str, &str); 2] =
    [("probe.maxon", include_str!("hosts/probe.maxon")), ("probe.c", include_str!("hosts/probe.c"))];
const STRICT: &str = "-Wall -Wextra -Werror";

fn giving(value: &str) -> String {
    format!("var n = {value}\n\npublic function next() returns CLong\n\tn = n + 1\n\treturn n\nend 'next'\n")
}

#[test]
fn the_example_host_links_either_kind() {
    let sandbox = Sandbox::with(&CALC);
    let expected = "42\ncannot divide: CalcError.divisionByZero\nC made 2 calculations\n";
    assert_eq!(sandbox.ok("maxon build calc.maxon --lib=static -o out"), "Compiled -> out/libcalc.a\n");
    assert_eq!(sandbox.ok("cc -Iout host.c out/libcalc.a -lm -lpthread -o host && ./host"), expected);
    assert!(sandbox.read("out/calc.h").contains("int calc_triple(long n, long *result);"));

    sandbox.ok("maxon build calc.maxon --lib=shared");
    assert_eq!(sandbox.ok("cc host.c -L. -lcalc -o host && LD_LIBRARY_PATH=. ./host"), expected);
    for library in ["-D libcalc.so", "out/libcalc.a"] {
        let symbols = sandbox.ok(&format!("nm -gj --defined-only {library} | grep '^[^.]*$' | xargs"));
        assert_eq!(symbols, "calc_divide calc_error calc_start calc_stop calc_summary calc_triple\n");
    }
}

#[test]
fn a_host_outlives_whatever_its_library_does() {
    let sandbox = Sandbox::with(&PROBE);
    sandbox.ok(&format!("CFLAGS='{STRICT}' maxon build probe.maxon --lib=shared"));
    sandbox.ok(&format!("c++ {STRICT} -xc++ probe.c -L. -lprobe -lpthread -Wl,-rpath,. -o host"));
    for settings in ["", "MAXON_MAX_PROCS=1", "MAXON_SCHEDULER=may", "MAXON_SCHEDULER=sim"] {
        assert_eq!(sandbox.ok(&format!("{settings} timeout 120 ./host")), "ok\n");
    }
    let deaths =
        [("service", "the worker failed"), ("deadlock", "deadlock"), ("exit", "with 3"), ("stack", "stack overflow")];
    for (way, reason) in deaths {
        let said = sandbox.ok(&format!("timeout 120 ./host {way}"));
        assert!(said.contains(reason), "{said}");
    }
    let said = sandbox.sh("MAXON_SCHEDULER=none timeout 120 ./host").stdout;
    assert!(said.contains("probe_start() == 0: fatal: this runtime has no scheduler 'none'"), "{said}");
}

#[test]
fn two_static_libraries_share_nothing() {
    let host = r#"#include <stdio.h>
        #include "one.h"
        #include "the-other.h"
        int main(void) {
            long a, b;
            if (one_start() || the_other_start() || one_next(&a) || one_stop() || the_other_next(&b)) return 1;
            printf("%ld %ld", a, b);
        }"#;
    let sandbox =
        Sandbox::with(&[("one.maxon", &giving("10")), ("the-other/main.maxon", &giving("20")), ("host.c", host)]);
    sandbox.ok("maxon build one.maxon --lib=static && maxon build the-other --lib=static --debug -o .");
    assert_eq!(sandbox.ok("cc host.c libone.a libthe-other.a -lm -lpthread && ./a.out"), "11 21");
}

#[test]
fn a_panic_while_the_globals_are_set_up_fails_the_start() {
    let source = giving("0")
        + "\nlet early = first()\nfunction first() returns StringArray\n\tpanic(\"too early\")\nend 'first'\n";
    let host =
        "#include <stdio.h>\n#include \"a.h\"\nint main(void) { int s = a_start(); printf(\"%d %s\", s, a_error()); }";
    let sandbox = Sandbox::with(&[("a.maxon", &source), ("host.c", host)]);
    let said =
        sandbox.ok("maxon build a.maxon --lib=static >&2 && cc host.c liba.a -lm -lpthread && timeout 120 ./a.out");
    assert_eq!(said, "1 panic at a.maxon:10: too early");
}

#[test]
fn unusable_requests_say_why_and_lose_nothing() {
    let source = giving("0");
    let files = [("a.maxon", &*source), ("a.h", "mine"), ("2d.maxon", &source), ("b.atoll", "fn main() {}")];
    let sandbox = Sandbox::with(&files);
    sandbox.ok("maxon check a.maxon --lib");
    sandbox.fails("maxon build a.maxon --lib=static", 1, "a.h would be overwritten");
    assert_eq!(sandbox.read("a.h"), "mine");
    sandbox.fails("maxon build 2d.maxon --lib=static", 1, "a library cannot be called `2d`");
    sandbox.fails("maxon build b.atoll --lib=static", 1, "only a Maxon program can be a C library");
    sandbox.fails("maxon build a.maxon --lib=static -o out --target=wasm32-wasi", 1, "--lib is for Linux");
}

#[test]
fn a_missing_library_or_symbol_names_its_declaration() {
    let calling = |library: &str| {
        let caller = "public function go() returns CInt\n\treturn absent()\nend 'go'\n";
        format!("\nextern {library} function absent() returns CInt\n{caller}{}", printing("{go()}"))
    };
    let sandbox = Sandbox::with(&[
        ("a.maxon", &calling("\"nowhere\"")),
        ("b.maxon", &calling("\"m\"")),
        ("c.maxon", &calling("")),
    ]);
    sandbox.fails("maxon build a.maxon", 1, "a.maxon:2: `extern function absent`: its library `nowhere` was not found");
    sandbox.fails("maxon build b.maxon", 1, "b.maxon:2: `extern function absent`: the library `m` does not define it");
    sandbox.fails("maxon build c.maxon --lib=shared", 1, "c.maxon:2: `extern function absent`: nothing defines it");
}
