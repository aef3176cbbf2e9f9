//! Leaves services that do little but talk to each other on one worker, for as long as that is faster.
//!
//! A message within one worker takes about 20 ns. Between two it takes several cache misses, so two workers can get
//! less done than one. Whether they do depends on who talks to whom, so it is measured:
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
use crate::platform::clock::{self, MILLISECOND};
use crate::platform::sync::Lock;
use crate::seams::scheduler::Processor;

/// A worker reads the clock once in so many of its messages.
const LOOK_EVERY: u64 = 256;
const POLL: Duration = Duration::from_micros(400);
/// The least time over which a rate is taken.
const WINDOW: u64 = MILLISECOND / 2;
/// With fewer messages in a microsecond, the misses are a small part of the work.
const LEAST_RATE: f64 = 2.0;
/// One worker is preferred unless it gets less than this share of the others' rate, since it leaves processors free.
const MARGIN: f64 = 0.9;
/// The first window after gathering is spent on moving data to one cache, so this share is enough to get a second.
const SETTLING_MARGIN: f64 = 0.25;
/// How long the better way is kept before the other is tried again. It doubles while the answer stays the same.
const SHORTEST_SPELL: u64 = 4 * MILLISECOND;
const LONGEST_SPELL: u64 = 64 * MILLISECOND;

#[derive(Default)]
pub struct Gathering {
    /// Changed under the lock, as `resting` is.
    is_on: AtomicBool,
    resting: AtomicUsize,
    policy: Mutex<Policy>,
    ended: Condvar,
}

/// How many messages the whole program had handled at some time.
#[derive(Clone, Copy, Default)]
struct Reading {
    nanos: u64,
    messages: u64,
}

impl Reading {
    /// Messages in a microsecond, if enough time has passed to tell.
    fn rate_since(self, start: Reading) -> Option<f64> {
        let nanos = Some(self.nanos.saturating_sub(start.nanos)).filter(|&nanos| nanos >= WINDOW)?;
        Some(self.messages.saturating_sub(start.messages) as f64 * 1e3 / nanos as f64)
    }
}

/// When to gather and when to spread.
#[derive(Default)]
struct Policy {
    /// Where the present window began.
    start: Option<Reading>,
    spread_rate: f64,
    /// When the present way is next compared with the other.
    until: u64,
    /// Whether the present window is the first of a spell on one worker.
    is_settling: bool,
    /// Whether one worker has kept up for a window of the present spell.
    has_kept_up: bool,
    /// How many comparisons in a row gathering has won, and lost.
    wins: u32,
    losses: u32,
}

fn spell(streak: u32) -> u64 {
    (SHORTEST_SPELL << streak.min(16)).min(LONGEST_SPELL)
}

impl Policy {
    /// The rate in the window that `now` ends, which also begins the next.
    fn rate(&mut self, now: Reading) -> Option<f64> {
        let rate = now.rate_since(*self.start.get_or_insert(now))?;
        self.start = Some(now);
        Some(rate)
    }

    fn should_gather(&mut self, now: Reading) -> bool {
        let Some(rate) = self.rate(now).filter(|&rate| rate >= LEAST_RATE && now.nanos >= self.until) else {
            return false;
        };
        (self.spread_rate, self.until, self.has_kept_up) = (rate, now.nanos + spell(self.wins + 1), false);
        self.is_settling = true;
        true
    }

    fn should_spread(&mut self, now: Reading) -> bool {
        let Some(rate) = self.rate(now) else { return false };
        let keeps_up = rate >= self.spread_rate * MARGIN;
        self.has_kept_up |= keeps_up;
        let may_settle = std::mem::take(&mut self.is_settling) && rate >= self.spread_rate * SETTLING_MARGIN;
        if (keeps_up || may_settle) && now.nanos < self.until {
            return false;
        }
        (self.wins, self.losses, self.until) = match self.has_kept_up {
            true => (self.wins.saturating_add(1).min(16), 0, 0),
            false => (0, self.losses.saturating_add(1), now.nanos + spell(self.losses) / 2),
        };
        self.start = None;
        true
    }
}

impl Native {
    /// Between turns: rests for a while, if the other workers are better off without this one.
    #[inline]
    pub(super) fn rest_if_in_the_way(&self, worker: &mut Processor) {
        if self.sleepers.load(Relaxed) + self.gathering.resting.load(Relaxed) + 1 >= self.lanes.len() {
            return;
        }
        let (lane, messages) = (&self.lanes[worker.index()], self.host.messages(worker.index()));
        if messages - lane.seen_messages.get() >= LOOK_EVERY || self.gathering.is_on.load(Relaxed) {
            lane.seen_messages.set(messages);
            self.consider_resting(worker);
        }
    }

    fn reading(&self) -> Reading {
        Reading {
            nanos: clock::monotonic(),
            messages: (0..self.lanes.len()).map(|index| self.host.messages(index)).sum(),
        }
    }

    #[cold]
    fn consider_resting(&self, worker: &mut Processor) {
        let (Gathering { is_on, resting, policy, ended }, lane) = (&self.gathering, &self.lanes[worker.index()]);
        // Tasks are there to be run in parallel.
        let Some(mut decider) = policy.try_lock().ok().filter(|_| lane.tasks.is_empty()) else { return };
        let is_judge = !is_on.load(Relaxed);
        if resting.load(Relaxed) + 1 >= self.lanes.len() || (is_judge && !decider.should_gather(self.reading())) {
            return;
        }
        is_on.store(true, Relaxed);
        resting.fetch_add(1, Relaxed);
        drop(decider);

        self.host.flush(worker);
        let turns = lane.swap_next(None).into_iter().chain(std::iter::from_fn(|| lane.queue.pop()));
        turns.for_each(|turn| self.shared.push(turn));
        fence(SeqCst);
        self.wake_one();

        let _decider = if is_judge {
            let mut decider = policy.locked();
            while !decider.should_spread(self.reading()) {
                drop(decider);
                std::thread::sleep(POLL);
                decider = policy.locked();
            }
            is_on.store(false, Relaxed);
            ended.notify_all();
            decider
        } else {
            ended.wait_while(policy.locked(), |_| is_on.load(Relaxed)).unwrap_or_else(|it| it.into_inner())
        };
        resting.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of a second for which a program is gathered, if it handles so many messages a microsecond each way.
    fn share_gathered(spread: impl Fn(u64) -> u64, gathered: impl Fn(u64) -> u64) -> f64 {
        let (mut policy, mut now, mut is_on, mut steps) = (Policy::default(), Reading::default(), false, 0);
        for step in 0..10_000 {
            now.nanos += 100_000;
            now.messages += 100 * if is_on { gathered(step) } else { spread(step) };
            steps += u32::from(is_on);
            is_on = if is_on { !policy.should_spread(now) } else { policy.should_gather(now) };
        }
        f64::from(steps) / 10_000.0
    }

    #[test]
    fn the_faster_way_gets_nearly_all_of_the_time() {
        assert!(share_gathered(|_| 15, |_| 40) > 0.97);
        assert!(share_gathered(|_| 75, |_| 40) < 0.04);
    }

    /// For how many windows one worker is kept, if it handles so many messages a microsecond in each, and two had 8.
    fn windows_kept(rates: &[u64]) -> usize {
        let (mut policy, mut now) = (Policy::default(), Reading::default());
        let mut after = |rate: u64| {
            now = Reading { nanos: now.nanos + WINDOW, messages: now.messages + rate * WINDOW / 1000 };
            now
        };
        assert!(!policy.should_gather(after(8)) && policy.should_gather(after(8)));
        rates.iter().take_while(|&&rate| !policy.should_spread(after(rate))).count()
    }

    #[test]
    fn one_worker_may_start_slowly_but_must_then_keep_up() {
        assert_eq!(windows_kept(&[3, 15, 15]), 3);
        assert_eq!(windows_kept(&[3, 3, 15]), 1);
        assert_eq!(windows_kept(&[15, 3, 15]), 1);
        assert_eq!(windows_kept(&[0, 15, 15]), 0);
    }

    #[test]
    fn a_program_with_few_messages_is_never_gathered() {
        assert_eq!(share_gathered(|_| 1, |_| 1), 0.0);
    }

    #[test]
    fn a_change_in_the_program_is_followed() {
        let share = share_gathered(|_| 15, |step| if step < 5000 { 40 } else { 0 });
        assert!((0.47..0.53).contains(&share), "{share}");
    }
}
