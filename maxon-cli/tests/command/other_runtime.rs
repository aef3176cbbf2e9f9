//! `--runtime`, with the runtime's own example of a scheduler from another crate.

use std::path::Path;
use std::process::Command;

use crate::Sandbox;

const PROGRAM: &str = r#"
typealias Count = int(0 to 1000000)
typealias Tallies = Array with Tally.handle

type Tally
	var total as Count

	static function create() returns Self
		return Self{total: 0}
	end 'create'

	export function add(amount Count)
		total = total + amount
	end 'add'

	export function slowTotal() returns Count
		sleep(1)
		return total
	end 'slowTotal'
end 'Tally'

function main() returns ExitCode
	var tallies = Tallies.create()
	for _ in 0 upto 8 'start'
		tallies.push(spawn Tally.create())
	end 'start'
	var sum = 0
	for tally in tallies 'each'
		for _ in 0 upto 5000 'send'
			tally.add(2)
		end 'send'
		sum = sum + (try await tally.slowTotal() otherwise 0)
	end 'each'
	print("{sum}\n")
	return 0
end 'main'
"#;

#[test]
fn a_program_runs_on_a_scheduler_from_another_crate() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let build =
        ["build", "-p", "maxon-rt", "--example", "fifo_scheduler", "--features", "custom-start", "--target-dir"];
    assert!(Command::new(env!("CARGO")).args(build).arg(target).status().unwrap().success());
    let archive = target.join("debug/examples/libfifo_scheduler.a");

    let sandbox = Sandbox::with(&[("tally.maxon", PROGRAM)]);
    sandbox.fails("MAXON_SCHEDULER=fifo maxon run tally.maxon", 1, "no scheduler 'fifo'");
    sandbox.ok(&format!("maxon build tally.maxon --runtime='{}' -o tally", archive.display()));
    for processors in [1, 16] {
        assert_eq!(sandbox.ok(&format!("MAXON_SCHEDULER=fifo MAXON_TEST_CPUS={processors} ./tally")), "80000\n");
    }
}
