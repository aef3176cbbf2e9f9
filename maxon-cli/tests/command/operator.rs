//! What an operator can learn of a running program: the dump on `SIGQUIT`, the trace, and names for a profiler.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::Sandbox;

const CLERK: &str = r#"typealias Number = int(0 to 100000000)

type Clerk
	var done as Number

	static function create() returns Self
		return Self{done: 0}
	end 'create'

	export function nap()
		sleep(3600000)
	end 'nap'

	export function spin()
		while done < 2 'forever'
			done = 1 - done
		end 'forever'
	end 'spin'

	export function count() returns Number
		done = done + 1
		return done
	end 'count'
end 'Clerk'
"#;

const STUCK: &str = r#"typealias Clerks = Array with Clerk.handle

function listens(listener TcpListener)
	let client = try listener.accept() otherwise return
	client.close()
end 'listens'

function main() returns ExitCode
	let waiting = async listens(try TcpListener.bind("127.0.0.1", port: 0) otherwise panic("no port"))
	var clerks = Clerks.create()
	for index in 0 upto 10000 'each'
		let clerk = spawn Clerk.create()
		if index < 100 'few'
			clerk.nap()
			clerk.nap()
			clerk.nap()
		end 'few'
		clerks.push(clerk)
	end 'each'
	while Runtime.stats().messages < 100 or Runtime.stats().coroutines == 0 'start'
		sleep(1)
	end 'start'
	for _ in 0 upto 4 'busy'
		let clerk = spawn Clerk.create()
		clerk.spin()
	end 'busy'
	print("ready\n")
	await waiting
	return clerks.count() - 10000
end 'main'
"#;

const CHATTY: &str = r#"function main() returns ExitCode
	let clerk = spawn Clerk.create()
	for _ in 0 upto 100000 'each'
		_ = try await clerk.count() otherwise 0
	end 'each'
	clerk.nap()
	sleep(50)
	print("ready\n")
	sleep(3600000)
	return 0
end 'main'
"#;

/// A program that has printed its first line. It is killed when dropped.
struct Running(Child);

impl Running {
    fn start(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Running {
        let mut command = Command::new(sandbox.path("program"));
        command.current_dir(sandbox.path("")).envs(variables.iter().copied()).env("MAXON_MAX_PROCS", "2");
        let mut running = Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
        running.0.stdout.as_mut().unwrap().read_exact(&mut [0; "ready\n".len()]).unwrap();
        running
    }

    fn signal(&self, name: &str) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status().unwrap().success());
    }

    /// The dump comes in one write.
    fn dump(&mut self) -> String {
        self.signal("QUIT");
        String::from_utf8(BufReader::new(self.0.stderr.as_mut().unwrap()).fill_buf().unwrap().to_vec()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn built(main: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("main.maxon", &format!("{main}\n{CLERK}"))]);
    sandbox.ok("maxon build main.maxon -o program");
    sandbox
}

#[test]
fn a_busy_program_says_what_it_is_doing_and_goes_on() {
    let sandbox = built(STUCK);
    for scheduler in ["native", "may"] {
        let mut program = Running::start(&sandbox, &[("MAXON_SCHEDULER", scheduler), ("MAXON_REACTOR", "polling")]);
        let expected = [
            &format!("scheduler: {scheduler}, "),
            "reactor: polling, asked for by name\n",
            "counters: services 10004, coroutines 1, ",
            "  Clerk: 10004 alive, ",
            " messages waiting, 2 in the fullest mailbox\n",
            "  main waits for 'listens' at main.maxon:28 (",
            "  service 'Clerk' waits for a timer at main.maxon:42 (100 of them, up to ",
            "  coroutine 'listens' of main waits for a client to connect at main.maxon:4 (",
        ];
        // `main` may be some way from its last wait yet.
        let mut dumps = std::iter::repeat_with(|| program.dump()).take(200);
        let dump =
            dumps.find(|dump| dump.contains("main waits for 'l") && dump.contains("'Clerk' is running")).unwrap();
        expected.iter().for_each(|line| assert!(dump.contains(line), "no {line:?} in\n{dump}"));
        assert!(dump.lines().count() < 15, "{dump}");
        assert!(program.dump().contains("10004 alive"));
    }
}

#[test]
fn a_trace_keeps_the_latest_events_and_is_finished_on_a_signal() {
    let sandbox = built(CHATTY);
    let mut program = Running::start(&sandbox, &[("MAXON_TRACE", "trace.json")]);
    program.signal("TERM");
    assert_eq!(program.0.wait().unwrap().signal(), Some(15));
    let events: Vec<serde_json::Value> = serde_json::from_str(&sandbox.read("trace.json")).unwrap();
    assert_eq!(events.len(), 100_001);
    let has = |name: &str| events.iter().any(|event| event["name"].as_str().is_some_and(|it| it.starts_with(name)));
    assert!(has("wait a timer") && !has("spawn"));
}

#[test]
fn the_runtime_keeps_its_names_for_a_profiler() {
    let symbols = built(CHATTY).ok("nm program");
    assert!(symbols.lines().any(|line| line.contains(" t ") && line.contains("maxon_rt")));
}
