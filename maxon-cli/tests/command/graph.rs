//! `maxon graph`, and that no output depends on the number of threads.

use serde_json::Value;

use crate::Sandbox;

const PROGRAM: &str = "
typealias Count = int(0 to 9)
type Ping
	static function create() returns Self
		return Self{}
	end 'create'
	export function hit(pong Pong.handle) returns Count
		return try await pong.hit(spawn Ping.create()) otherwise 0
	end 'hit'
	export function read(text String)
		print(text)
	end 'read'
end 'Ping'
type Pong
	static function create() returns Self
		return Self{}
	end 'create'
	export function hit(ping Ping.handle) returns Count
		return try await ping.hit(spawn Pong.create()) otherwise 0
	end 'hit'
end 'Pong'
function main() returns ExitCode
	let ping = spawn Ping.create()
	var first = \"{1}\"
	let second = first
	ping.read(second)
	return 0
end 'main'
";

/// Each edge as `from kind to`, with `!` after it on a cycle.
fn edges(kind: &str) -> Vec<String> {
    let finished = Sandbox::with(&[("main.maxon", PROGRAM)]).sh(&format!("maxon graph --kind={kind} --format=json"));
    assert!(finished.stderr.contains("E3139"), "{finished:?}");
    let graph: Value = serde_json::from_str(&finished.stdout).unwrap();
    let label = |id: &Value| graph["nodes"][id.as_u64().unwrap() as usize]["label"].as_str().unwrap();
    let describe = |edge: &Value| {
        let mark = if edge["in_cycle"] == true { "!" } else { "" };
        format!("{} {} {}{mark}", label(&edge["from"]), edge["kind"].as_str().unwrap(), label(&edge["to"]))
    };
    graph["edges"].as_array().unwrap().iter().map(describe).collect()
}

#[track_caller]
fn has_all(found: &[String], wanted: &[&str]) {
    assert!(wanted.iter().all(|edge| found.iter().any(|it| it == edge)), "{found:#?}");
}

#[test]
fn the_await_graph_marks_its_cycle() {
    assert_eq!(edges("awaits"), ["Ping awaits Pong!", "Pong awaits Ping!"]);
}

#[test]
fn the_call_graph_tells_calls_from_sends() {
    has_all(&edges("calls"), &["main calls Ping.create", "main sends Ping.read", "Ping.hit sends Pong.hit!"]);
}

#[test]
fn a_graph_shows_the_library_only_when_asked_and_can_start_at_a_function() {
    assert_eq!(edges("calls --function=Ping.read"), [""; 0]);
    assert_eq!(edges("calls --function=Ping.read --library --depth=1"), ["Ping.read calls print"]);
    assert_eq!(edges("calls --depth=1"), ["main calls Ping.create", "main sends Ping.read"]);
    assert_eq!(edges("ownership --function=Ping.read"), ["self borrows *self", "text borrows *text"]);
}

#[test]
fn the_waits_of_coroutines_are_dashed_and_nothing_synthetic_is_drawn() {
    let sandbox = Sandbox::with(&[("main.maxon", include_str!("../../../examples/job_queue.maxon"))]);
    let dot = sandbox.ok("maxon graph --kind=awaits");
    assert!(dot.lines().any(|line| line.contains("label=\"ask\\n") && line.contains("style=dashed")), "{dot}");
    let dot = sandbox.ok("maxon graph");
    assert!(dot.contains("Queue.release") && !dot.contains("hash") && !dot.contains("Workers"), "{dot}");
}

#[test]
fn the_ownership_graph_has_every_relation() {
    let wanted =
        ["var first owns String@24", "var first moves let second", "let second lends Ping", "text borrows *text"];
    has_all(&edges("ownership"), &wanted);
}

#[test]
fn a_file_name_stays_text_in_dot() {
    let dot = Sandbox::with(&[("a\"&lt;.maxon", PROGRAM)]).sh("maxon graph --kind=awaits").stdout;
    assert!(dot.contains(r#"label="Ping.hit\na\"&amp;lt;.maxon:8:14""#) && dot.contains("color=red"), "{dot}");
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::with(&[("main.maxon", include_str!("../../../examples/kv_server.maxon"))]);
    for command in ["build main.maxon --emit=c", "graph --kind=ownership"] {
        let on = |threads| sandbox.ok(&format!("RAYON_NUM_THREADS={threads} maxon {command}"));
        assert!(on(1) == on(5), "{command}");
    }
}
