//! The contract of `Scheduler`, held against each built-in one and the example's, as another crate would.

#[path = "../examples/fifo_scheduler.rs"]
mod example;

use maxon_rt::scheduler::{BUILT_IN, Backend, Caller, Place, Scheduler, Turn, contract};

#[test]
fn every_scheduler_keeps_the_contract() {
    for &backend in BUILT_IN.iter().chain([&example::FIFO]) {
        for processors in [16, 2, 1] {
            assert_eq!(contract::check(backend, processors), Ok(()), "with {processors} processors");
        }
    }
}

/// Loses every turn that has yielded.
struct Forgetful(&'static dyn Scheduler);

impl Scheduler for Forgetful {
    fn run(&'static self, first: Turn) -> ! {
        self.0.run(first)
    }

    fn schedule(&self, from: Option<Caller>, turn: Turn, place: Place) {
        if place != Place::Last {
            self.0.schedule(from, turn, place);
        }
    }

    fn has_work(&self, from: Caller) -> bool {
        self.0.has_work(from)
    }
}

#[test]
fn a_scheduler_that_loses_turns_is_caught() {
    let create = |setup| Box::new(Forgetful(Box::leak((example::FIFO.create)(setup)))) as _;
    let fault = contract::check(Backend { name: "forgetful", create }, 2).unwrap_err();
    assert!(fault.starts_with("forgetful: every turn runs once"), "{fault}");
}
