//! Leaves services that do little but talk to each other on one worker, for as long as that is faster.
//!
//! A message within one worker takes about 20 ns. Between two it takes several cache misses, so two workers can get
//! less done than one. Whether they do depends on who talks to whom, so it is a [`Trial`]:
//!
//! ```text
//!            many messages a microsecond
//!   spread  ------------------------------>  gathered: all workers but one rest
//!           <------------------------------
//!            fewer messages than when spread, or it is time to compare again
//! ```
//!
//! The first worker to rest is the *judge*: it counts the messages every [`POLL`]. So whatever keeps the last worker
//! from its messages, be it a long computation or having nothing to do, brings the others back within four polls. To
//! the [`sleep`](super::sleep) protocol a resting worker is awake and has an empty lane, so no turn can wait for it.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, fence};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::Native;
use super::trial::{Terms, Trial};
use crate::platform::clock::MILLISECOND;
use crate::platform::sync::Lock;
use crate::seams::scheduler::Processor;

/// A worker reads the clock once in so many of its messages.
const LOOK_EVERY: u64 = 256;
const POLL: Duration = Duration::from_micros(400);
/// With fewer than two messages in a microsecond, the misses are a small part of the work.
const TERMS: Terms = Terms {
    window: MILLISECOND / 2,
    least_rate: 2.0,
    shortest_spell: 4 * MILLISECOND,
    longest_spell: 64 * MILLISECOND,
};

#[derive(Default)]
pub struct Gathering {
    /// Changed under the lock, as `resting` is.
    is_on: AtomicBool,
    resting: AtomicUsize,
    trial: Mutex<Trial>,
    ended: Condvar,
}

impl Gathering {
    #[inline]
    pub fn resting(&self) -> usize {
        self.resting.load(Relaxed)
    }
}

impl Native {
    /// Between turns: rests for a while, if the other workers are better off without this one.
    #[inline]
    pub(super) fn rest_if_in_the_way(&self, worker: &mut Processor) {
        let (lane, messages) = (&self.lanes[worker.index()], self.host.messages(worker.index()));
        if messages - lane.seen_messages.get() >= LOOK_EVERY || self.gathering.is_on.load(Relaxed) {
            lane.seen_messages.set(messages);
            self.consider_resting(worker);
        }
    }

    /// Leaves a worker's turns and its batched I/O to the others, for while it stands aside.
    fn hand_over(&self, worker: &mut Processor) {
        self.host.flush(worker);
        let lane = &self.lanes[worker.index()];
        let turns = lane.swap_next(None).into_iter().chain(std::iter::from_fn(|| lane.queue.pop()));
        turns.for_each(|turn| self.shared.push(turn));
        fence(SeqCst);
        self.wake_one();
    }

    #[cold]
    fn consider_resting(&self, worker: &mut Processor) {
        let (Gathering { is_on, resting, trial, ended }, lane) = (&self.gathering, &self.lanes[worker.index()]);
        // Tasks are there to be run in parallel.
        let Some(mut decider) = trial.try_lock().ok().filter(|_| lane.tasks.is_empty()) else { return };
        let now = || self.reading(|index| self.host.messages(index));
        let is_judge = !is_on.load(Relaxed);
        let is_last = resting.load(Relaxed) + 1 >= self.lanes.len();
        if is_last || (is_judge && !decider.should_gather(&TERMS, now(), || true)) {
            return;
        }
        is_on.store(true, Relaxed);
        resting.fetch_add(1, Relaxed);
        drop(decider);

        self.hand_over(worker);

        let _decider = if is_judge {
            let mut decider = trial.locked();
            while !decider.should_spread(&TERMS, now()) {
                drop(decider);
                std::thread::sleep(POLL);
                decider = trial.locked();
            }
            is_on.store(false, Relaxed);
            ended.notify_all();
            decider
        } else {
            ended.wait_while(trial.locked(), |_| is_on.load(Relaxed)).unwrap_or_else(|it| it.into_inner())
        };
        resting.fetch_sub(1, Relaxed);
    }
}
