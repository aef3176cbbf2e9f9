//! How the workers of the native scheduler go to sleep and are woken, without losing a turn or making a system call
//! for each one.
//!
//! One idle worker sleeps in the host, where timers and I/O wake it. The others sleep on a condition variable.
//!
//! **A queued turn wakes a sleeper.** Say worker A queues a turn just as worker B runs out of work:
//!
//! ```text
//!   A: pushes the turn          B: adds 1 to `sleepers`
//!   A: fence                    B: fence
//!   A: reads `sleepers`         B: looks in every queue
//! ```
//!
//! Each writes before it reads, so at least one sees the other. If B sees the turn, it does not sleep. If A sees B, it
//! takes the lock, which B holds until it is really asleep, and wakes it. `waking` then stays set until B is up, so a
//! hundred more turns cost no further system call.
//!
//! **A turn in a `next` slot wakes nobody.** Say a service on A sends to an idle one. Nearly always the sender is about
//! to wait, and A runs the receiver a microsecond later; waking B would take fifty times as long. But the sender might
//! compute for 10 ms first. So while any worker is taking turns, one sleeper is the *watcher*: it wakes every
//! [`WATCH_INTERVAL`], and steals from a slot whose owner is still in the same turn. Only if there is no watcher does
//! filling a slot wake a sleeper, which then becomes one. When a whole interval passes with no turn, the watcher goes
//! to sleep for good, so an idle program uses no processor time.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;
use std::time::Duration;

use super::Native;
use crate::platform::sync::Lock;
use crate::seams::scheduler::{Processor, Turn};

const WATCH_INTERVAL: Duration = Duration::from_micros(250);

pub struct Idle {
    /// How many workers have a thread.
    pub started: usize,
    /// Whether one of them is asleep in the host.
    pub host_taken: bool,
}

impl Native {
    /// Returns when there may be work again. Gives a turn if the program has gone quiet and the host has one.
    pub(super) fn sleep(&self, worker: &mut Processor) -> Option<Turn> {
        let mut idle = self.idle.locked();
        if idle.host_taken {
            drop(idle);
            self.host.flush(worker);
            idle = self.idle.locked();
        }
        let sleepers = self.sleepers.fetch_add(1, SeqCst) + 1;
        fence(SeqCst);
        let queued = !self.shared.is_empty()
            || self.lanes.iter().any(|lane| !(lane.stealer.is_empty() && lane.task_stealer.is_empty()));
        let slotted = self.lanes.iter().any(|lane| lane.has_next());
        let drained = if sleepers == idle.started && !queued && !slotted { self.host.on_quiet() } else { None };
        let mut must_check = false;
        if !queued && drained.is_none() {
            let turns = self.other_turns(worker);
            let active = self.lanes[worker.index()].seen_turns.replace(turns) != turns;
            let watch = (slotted || active) && !self.watched.swap(true, SeqCst);
            // A worker that is taking short turns will soon be back in the host. Taking its place would make the two
            // wake each other for every event.
            let stands_by = watch && active && sleepers < idle.started;
            idle = if !idle.host_taken && !stands_by {
                idle.host_taken = true;
                drop(idle);
                self.host.sleep(Some(worker), watch.then_some(WATCH_INTERVAL));
                let mut idle = self.idle.locked();
                idle.host_taken = false;
                idle
            } else if watch {
                self.wakeup.wait_timeout(idle, WATCH_INTERVAL).unwrap_or_else(PoisonError::into_inner).0
            } else {
                self.wakeup.wait(idle).unwrap_or_else(PoisonError::into_inner)
            };
            if watch {
                self.watched.store(false, SeqCst);
                must_check = stands_by && !idle.host_taken;
            }
        }
        self.sleepers.fetch_sub(1, SeqCst);
        self.waking.store(false, SeqCst);
        drop(idle);
        if must_check {
            self.host.check(worker);
        }
        drained
    }

    #[inline]
    pub(super) fn wake_one(&self) {
        if self.sleepers.load(SeqCst) > 0 && !self.waking.load(SeqCst) {
            self.wake_sleeper();
        }
    }

    #[cold]
    fn wake_sleeper(&self) {
        let idle = self.idle.locked();
        let (sleepers, in_host) = (self.sleepers.load(SeqCst), usize::from(idle.host_taken));
        if sleepers == 0 || self.waking.swap(true, SeqCst) {
            return;
        }
        drop(idle);
        if sleepers > in_host { self.wakeup.notify_one() } else { self.host.interrupt() }
    }
}
