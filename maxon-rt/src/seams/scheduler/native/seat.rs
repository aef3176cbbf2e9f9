//! Keeps two workers of a server from sharing one CPU.
//!
//! When another program is busy, the system may have no free CPU for a worker that wakes, and puts it on that of
//! another worker. The two then get no more done than one. Worse, they displace each other in the middle of turns, and
//! what a displaced worker holds waits for the system's next tick, which may be 4 ms away.
//!
//! So each worker that is taking turns says on which CPU, in its [`Seat`]. One that has run out of turns on a CPU which
//! is taken may nap, where it would have stolen more. The system would perhaps have moved it to a CPU that is only
//! partly used, so whether napping loses anything is a [`Trial`]. To the [`sleep`](super::sleep) protocol a napping
//! worker is awake and has an empty lane, so no turn can wait for it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Native;
use super::trial::{Reading, Terms, Trial};
use crate::platform::clock::MILLISECOND;
use crate::platform::sync::current_cpu;
use crate::seams::scheduler::Processor;

const NAP: Duration = Duration::from_millis(2);
/// A window spans two of the system's ticks, and has 40 pieces of work or more.
const TERMS: Terms = Terms {
    window: 8 * MILLISECOND,
    least_rate: 0.005,
    shortest_spell: 64 * MILLISECOND,
    longest_spell: 512 * MILLISECOND,
};

const VACANT: u32 = u32::MAX;

/// The CPU on which a worker has begun a turn since this was last vacated. It is only a hint.
pub struct Seat(AtomicU32);

impl Default for Seat {
    fn default() -> Seat {
        Seat(AtomicU32::new(VACANT))
    }
}

impl Seat {
    /// For its worker, before each turn.
    #[inline]
    pub fn take(&self) {
        if self.0.load(Relaxed) == VACANT {
            current_cpu().inspect(|&cpu| self.0.store(cpu, Relaxed));
        }
    }

    pub fn vacate(&self) {
        self.0.store(VACANT, Relaxed);
    }
}

/// Whether one worker gives way to another that is on its CPU.
#[derive(Default)]
pub struct Courtesy {
    trial: Trial,
    gives_way: bool,
}

impl Courtesy {
    /// Whether the worker on `cpu` is to nap. The seat that it gives way to is vacated, so one nap is all that is lost
    /// to a worker which has moved since, or is in a long turn and needs help with the rest.
    fn should_nap<'a>(
        &mut self,
        cpu: u32,
        mut seats: impl Iterator<Item = &'a Seat>,
        now: impl FnOnce() -> Reading,
    ) -> bool {
        let Some(seat) = seats.find(|seat| seat.0.load(Relaxed) == cpu) else { return false };
        self.gives_way = match self.gives_way {
            true => !self.trial.should_spread(&TERMS, now()),
            false => self.trial.should_gather(&TERMS, now()),
        };
        if self.gives_way {
            seat.vacate();
        }
        self.gives_way
    }
}

impl Native {
    /// For a worker whose lane is empty: naps for as long as another has its CPU, and does as well without it.
    #[inline]
    pub(super) fn give_way_if_crowded(&self, worker: &mut Processor) {
        let (lane, operations) = (&self.lanes[worker.index()], self.host.operations(worker.index()));
        // A program that does no I/O has nobody waiting for an answer, and is left to the system.
        if lane.seen_operations.replace(operations) != operations {
            self.nap_while_crowded(worker);
        }
    }

    #[cold]
    fn nap_while_crowded(&self, worker: &mut Processor) {
        let lane = &self.lanes[worker.index()];
        lane.seat.vacate();
        let now = || self.reading(|index| self.host.operations(index) + self.host.messages(index));
        let seats = || self.lanes.iter().map(|lane| &lane.seat);
        while current_cpu().is_some_and(|cpu| lane.courtesy.borrow_mut().should_nap(cpu, seats(), now)) {
            self.napping.fetch_add(1, Relaxed);
            self.host.flush(worker);
            std::thread::sleep(NAP);
            self.napping.fetch_sub(1, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of ten seconds for which a worker on CPU 0 naps. The other begins a turn on `other_cpu` after every so
    /// many steps, which are as long as a nap. A step gets `together` pieces of work done, or `alone` during a nap.
    fn share_napping(other_cpu: u32, turn_steps: u32, together: u64, alone: u64) -> f64 {
        let (mut courtesy, seat, mut now, mut naps) = (Courtesy::default(), Seat::default(), Reading::default(), 0);
        for step in 0..5000 {
            if step % turn_steps == 0 {
                seat.0.store(other_cpu, Relaxed);
            }
            let is_napping = courtesy.should_nap(0, [&seat].into_iter(), || now);
            naps += u32::from(is_napping);
            now.nanos += NAP.as_nanos() as u64;
            now.work += if is_napping { alone } else { together };
        }
        f64::from(naps) / 5000.0
    }

    #[test]
    fn a_worker_naps_only_where_the_other_does_as_well_alone() {
        assert!(share_napping(0, 1, 180, 180) > 0.97);
        assert!(share_napping(0, 1, 72, 52) < 0.07);
    }

    #[test]
    fn a_worker_with_a_cpu_of_its_own_or_in_a_quiet_program_never_naps() {
        assert_eq!(share_napping(1, 1, 180, 180), 0.0);
        assert_eq!(share_napping(0, 1, 2, 2), 0.0);
    }

    #[test]
    fn a_long_turn_costs_one_nap() {
        assert!((0.01..=0.02).contains(&share_napping(0, 50, 180, 180)));
    }
}
