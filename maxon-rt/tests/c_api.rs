//! The runtime as compiled programs see it: the contract of schedulers, I/O on every pair of back ends, the choice of
//! a back end, and each way to stop. The programs are in `tests/c`.

mod support;

use std::collections::BTreeSet;

use maxon_rt::reactor::BUILT_IN;
use support::{output, run};

const SCHEDULERS: [&str; 3] = ["native", "may", "sim"];

#[track_caller]
fn on_every_scheduler(scenario: &str, expected: &str) {
    for scheduler in SCHEDULERS {
        for processors in ["1", "2", "16"] {
            let environment = [("MAXON_SCHEDULER", scheduler), ("MAXON_TEST_CPUS", processors)];
            assert_eq!(output(scenario, &environment), expected, "{environment:?}");
        }
    }
}

/// Those that this machine allows, and the example's.
fn reactors() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().filter(|backend| (backend.open)().is_ok()).map(|backend| backend.name).chain(["poll"])
}

/// The scenario makes its own checks.
#[track_caller]
fn on_every_reactor(scenario: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("file");
    for reactor in reactors() {
        for scheduler in SCHEDULERS {
            let file = ("SCRATCH_FILE", file.to_str().unwrap());
            output(scenario, &[("MAXON_REACTOR", reactor), ("MAXON_SCHEDULER", scheduler), file]);
        }
    }
}

#[track_caller]
fn stops(scenario: &str, environment: &[(&str, &str)], code: i32, says: &[&str]) -> String {
    let ended = run(scenario, environment);
    assert!(ended.code == Some(code) && says.iter().all(|text| ended.stderr.contains(text)), "{ended:#?}");
    ended.stdout
}

#[test]
fn messages_keep_their_order() {
    on_every_scheduler("messages keep their order", "20000");
}

#[test]
fn sleepers_wake_by_deadline() {
    on_every_scheduler("sleepers wake by deadline", "0 100 200 ");
}

#[test]
fn a_cancel_ends_a_pause_but_no_sleep() {
    on_every_scheduler("a cancel ends a pause but no sleep", "cancelled ");
}

#[test]
fn shutdown_answers_later_messages() {
    on_every_scheduler("shutdown answers later messages", "5 -1");
}

#[test]
fn services_drain_after_main() {
    on_every_scheduler("services drain after main", "5 1 ");
}

#[test]
fn a_busy_service_is_preempted() {
    on_every_scheduler("a busy service is preempted", "woke");
}

/// `mx_preempt` is declared pure, although the caller goes on with another worker's heap.
#[test]
fn a_loop_that_allocates_survives_changing_workers() {
    assert_eq!(output("a loop changes workers", &[("MAXON_TEST_CPUS", "2")]), "moved");
}

#[test]
fn a_flood_is_held_back() {
    on_every_scheduler("a flood is held back", "bounded");
}

#[test]
fn a_stalled_receiver_blocks_nobody() {
    for scheduler in ["native", "may"] {
        assert_eq!(output("a stalled receiver blocks nobody", &[("MAXON_SCHEDULER", scheduler)]), "10000");
    }
}

#[test]
fn more_can_wait_than_there_are_mappings() {
    for scheduler in ["native", "may"] {
        assert_eq!(output("many wait at once", &[("MAXON_SCHEDULER", scheduler)]), "70000");
    }
}

#[test]
fn stacks_grow_up_to_a_limit() {
    on_every_scheduler("stacks grow", "500000 500000");
    stops("a stack overflows", &[], 1, &["panic: stack overflow"]);
}

#[test]
fn the_order_of_services_is_fixed_on_one_processor_without_preemption() {
    for scheduler in SCHEDULERS {
        let environment = [("MAXON_SCHEDULER", scheduler), ("MAXON_MAX_PROCS", "1"), ("MAXON_PREEMPT", "off")];
        assert_eq!(output("services race", &environment), "70123456", "{scheduler}");
    }
}

#[test]
fn a_simulation_replays_its_seed_and_sleeps_for_free() {
    let race = |seed: u32| output("services race", &[("MAXON_SCHEDULER", "sim"), ("MAXON_SEED", &seed.to_string())]);
    let orders: Vec<_> = (0..8).map(race).collect();
    assert_eq!(orders, (0..8).map(race).collect::<Vec<_>>());
    assert!(orders.iter().collect::<BTreeSet<_>>().len() > 4, "{orders:?}");
    assert_eq!(output("an hour passes", &[("MAXON_SCHEDULER", "sim")]), "3600");
}

#[test]
fn a_simulation_finds_both_outcomes_of_a_race() {
    let race =
        |seed: u32| output("a send races a call", &[("MAXON_SCHEDULER", "sim"), ("MAXON_SEED", &seed.to_string())]);
    assert_eq!((0..30).map(race).collect::<BTreeSet<_>>(), BTreeSet::from(["0".into(), "1".into()]));
}

#[test]
fn a_long_write_arrives_whole() {
    on_every_reactor("a long write arrives whole");
}

#[test]
fn a_deadline_loses_nothing() {
    on_every_reactor("a deadline loses nothing");
}

#[test]
fn a_close_ends_a_read_and_fails_the_peer() {
    on_every_reactor("a close ends a read");
}

#[test]
fn exit_leaves_a_read_behind() {
    on_every_reactor("exit leaves a read behind");
}

#[test]
fn accept_outlasts_a_lack_of_descriptors() {
    on_every_reactor("accept outlasts a lack of descriptors");
}

#[test]
fn a_full_pipe_holds_up_only_the_printer() {
    for scheduler in ["native", "may"] {
        output("a full pipe holds up only the printer", &[("MAXON_SCHEDULER", scheduler), ("MAXON_MAX_PROCS", "1")]);
    }
}

#[test]
fn a_file_reads_back() {
    on_every_reactor("a file reads back");
}

#[test]
#[cfg(target_os = "linux")]
fn auto_falls_back_where_io_uring_is_refused() {
    let opened = |environment: &[_]| output("name the reactor", environment);
    assert_eq!(opened(&[]).contains("io_uring"), reactors().any(|name| name == "io-uring"));
    assert!(opened(&[("REFUSE_IO_URING", "1")]).contains("eventpoll"));
    let insisting = [("REFUSE_IO_URING", "1"), ("BUILT_FOR_REACTOR", "io-uring"), ("MAXON_REACTOR", "polling")];
    stops("name the reactor", &insisting[..2], 1, &["io-uring: Operation not permitted", "MAXON_REACTOR"]);
    assert!(opened(&insisting).contains("eventpoll"));
}

#[test]
fn a_setting_that_makes_no_sense_is_refused() {
    stops("leak", &[("MAXON_REACTOR", "kqueue")], 1, &["no reactor 'kqueue'", "polling"]);
    stops("leak", &[("MAXON_SCHEDULER", "go")], 1, &["no scheduler 'go'", "native, may, sim"]);
    stops("leak", &[("MAXON_SEED", "x")], 1, &["MAXON_SEED is 'x'"]);
    stops("leak", &[("MAXON_PREEMPT", "no")], 116, &["MAXON_PREEMPT is 'no'"]);
    stops("leak", &[("OTHER_ABI", "1")], 1, &["ABI version"]);
}

#[test]
fn each_stop_says_why() {
    stops("forget a promise", &[], 75, &["1 promise(s) were neither awaited nor dropped"]);
    stops("leak", &[], 101, &["1 block(s)"]);
    stops("await twice", &[], 118, &["at other.maxon:12"]);
    let says = ["'Counter.take' at other.maxon:12", "'String' at `pair.first` that has a second owner"];
    assert_eq!(stops("send a second owner", &[], 96, &says), "crossed");
}

#[test]
fn a_deadlock_lists_who_waits_for_what() {
    let says = ["main waits for 'relay' at scenario.maxon:7", "service 'Counter' waits for 'rest' at other.maxon:12"];
    for scheduler in SCHEDULERS {
        stops("deadlock", &[("MAXON_SCHEDULER", scheduler)], 92, &says);
    }
}

#[test]
fn a_panic_loses_no_output() {
    assert_eq!(stops("print and panic", &[], 1, &["panic at other.maxon:12: enough"]).lines().count(), 1000);
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_ends_with_a_message() {
    stops("exhaust memory", &[], 1, &["out of memory"]);
    stops("exhaust threads", &[], 1, &["cannot start the", "thread"]);
}

#[test]
fn a_trace_shows_turns_messages_waits_and_preemptions() {
    let file = tempfile::NamedTempFile::new().unwrap();
    output("a busy service is preempted", &[("MAXON_TRACE", file.path().to_str().unwrap())]);
    let events: Vec<serde_json::Value> = serde_json::from_reader(file.reopen().unwrap()).unwrap();
    let names: BTreeSet<_> = events.iter().filter_map(|event| event["name"].as_str()).collect();
    for name in ["main", "service 'Counter'", "send spin", "wait a timer", "preempt service 'Counter'"] {
        assert!(names.contains(name), "no {name} in {names:?}");
    }
}
