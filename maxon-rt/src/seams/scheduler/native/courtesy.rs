//! Keeps a server from running more workers than the machine has CPUs to spare.
//!
//! When another program is busy, the system puts a worker on that program's CPU, or on another worker's. The two then
//! displace each other in the middle of turns, and what a displaced worker holds waits for the system's next tick,
//! which may be 4 ms away. Often the server gets no more done than it would without that worker.
//!
//! So a worker that has run out of turns now and then offers its CPU to other threads. If one takes it, the worker
//! naps, where it would have stolen more. Its share of that CPU might have been of use, so whether napping loses
//! anything is a [`Trial`]. To the [`sleep`](super::sleep) protocol a napping worker is awake and has an empty lane, so
//! no turn can wait for it.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Native;
use super::trial::{Reading, Terms, Trial};
use crate::platform::clock::{self, MILLISECOND};
use crate::seams::scheduler::Processor;

const NAP: Duration = Duration::from_millis(2);
/// An offer of the CPU that nobody takes is over in a microsecond or two.
const TAKEN_OFFER: Duration = Duration::from_micros(20);
/// Even a busy neighbour sometimes waits, so a CPU counts as free only after so many offers in a row were not taken.
const UNTAKEN_OFFERS: u32 = 4;
/// A window spans two of the system's ticks, and has 40 pieces of work or more.
const TERMS: Terms = Terms {
    window: 8 * MILLISECOND,
    least_rate: 0.005,
    shortest_spell: 64 * MILLISECOND,
    longest_spell: 512 * MILLISECOND,
};

/// Whether one worker gives way to the other threads that want its CPU.
#[derive(Default)]
pub struct Courtesy {
    trial: Trial,
    /// The sum of the other workers' turns when this was last asked.
    seen_turns: u64,
    /// While it gives way: how many of its latest offers were not taken.
    untaken: Option<u32>,
}

impl Courtesy {
    /// Whether the worker is to nap. It does so only while the others keep beginning turns, so one nap is all that is
    /// lost to a worker which is in a long turn and needs help with the rest.
    fn should_nap(&mut self, now: Reading, other_turns: u64, is_offer_taken: impl FnOnce() -> bool) -> bool {
        let is_covered = std::mem::replace(&mut self.seen_turns, other_turns) != other_turns;
        let is_crowded = || is_covered && is_offer_taken();
        self.untaken = match self.untaken {
            None => self.trial.should_gather(&TERMS, now, is_crowded).then_some(0),
            Some(_) if self.trial.should_spread(&TERMS, now) => None,
            Some(_) if is_crowded() => Some(0),
            Some(untaken) if is_covered && untaken + 1 < UNTAKEN_OFFERS => Some(untaken + 1),
            Some(_) => {
                self.trial.spread(&TERMS, now);
                None
            }
        };
        self.untaken.is_some()
    }
}

/// Lets any thread run that is waiting for this CPU, and says whether there was one.
fn offer_cpu() -> bool {
    let start = Instant::now();
    std::thread::yield_now();
    start.elapsed() > TAKEN_OFFER
}

impl Native {
    /// For a worker whose lane is empty: naps for as long as its CPU is wanted, and the others do as well without it.
    #[inline]
    pub(super) fn give_way_if_crowded(&self, worker: &mut Processor) {
        let (lane, operations) = (&self.lanes[worker.index()], self.host.operations(worker.index()));
        // A program that does no I/O has nobody waiting for an answer, and is left to the system.
        if lane.seen_operations.replace(operations) != operations
            && self.napping.load(Relaxed) + self.gathering.resting() + 1 < self.lanes.len()
            && lane.courtesy.borrow().trial.is_due(&TERMS, clock::monotonic())
        {
            self.nap_while_crowded(worker);
        }
    }

    #[cold]
    fn nap_while_crowded(&self, worker: &mut Processor) {
        let courtesy = &mut *self.lanes[worker.index()].courtesy.borrow_mut();
        let now = || self.reading(|index| self.host.operations(index) + self.host.messages(index));
        self.host.flush(worker);
        // It counts as napping during its first offer too, so that a worker which takes that does not offer it back.
        self.napping.fetch_add(1, Relaxed);
        while courtesy.should_nap(now(), self.other_turns(worker), offer_cpu) {
            std::thread::sleep(NAP);
        }
        self.napping.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of ten seconds for which a worker naps. A step is as long as a nap, and gets `together` pieces of work
    /// done, or `alone` during a nap. The other worker begins a turn after every so many steps.
    fn share_napping(is_wanted: impl Fn(u64) -> bool, turn_steps: u64, together: u64, alone: u64) -> f64 {
        let (mut courtesy, mut now, mut naps) = (Courtesy::default(), Reading::default(), 0);
        for step in 0..5000 {
            let is_napping = courtesy.should_nap(now, step / turn_steps, || is_wanted(step));
            naps += u32::from(is_napping);
            now.nanos += NAP.as_nanos() as u64;
            now.work += if is_napping { alone } else { together };
        }
        f64::from(naps) / 5000.0
    }

    #[test]
    fn a_worker_naps_only_where_the_other_does_as_well_alone() {
        assert!(share_napping(|_| true, 1, 180, 180) > 0.97);
        assert!(share_napping(|_| true, 1, 72, 52) < 0.07);
    }

    #[test]
    fn a_worker_with_a_cpu_of_its_own_or_in_a_quiet_program_never_naps() {
        assert_eq!(share_napping(|_| false, 1, 180, 180), 0.0);
        assert_eq!(share_napping(|_| true, 1, 2, 2), 0.0);
    }

    #[test]
    fn napping_outlasts_a_pause_of_the_neighbour_and_ends_when_it_has_gone() {
        assert!(share_napping(|step| step % 3 == 0, 1, 180, 180) > 0.9);
        let share = share_napping(|step| step < 1000, 1, 180, 180);
        assert!((0.19..=0.2).contains(&share), "{share}");
    }

    #[test]
    fn a_long_turn_costs_one_nap_at_most() {
        assert!((0.001..=0.02).contains(&share_napping(|_| true, 50, 180, 180)));
    }
}
