//! The deterministic scheduler: one thread, virtual time, and every open choice drawn from `MAXON_SEED`.
//!
//! The choices are which runnable green thread goes next, at which loop poll, send, spawn or print one is
//! preempted, and whether a call runs inline. Time moves a little with each turn, poll and look at the clock, and jumps
//! to the next timer when nothing can run. While real I/O is outstanding it passes for real, so a peer can answer.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;

use super::order::RunQueue;
use super::{Place, Scheduler};
use crate::green::Runnable;
use crate::lifecycle;
use crate::runtime::Runtime;
use crate::settings::Settings;
use crate::sync::Lock;
use crate::time::{self, MILLISECOND, NEVER};
use crate::worker::Worker;

/// In nanoseconds.
const CHECK_COST: u64 = 10;
const CLOCK_COST: u64 = 100;
const TURN_COST: u64 = 1000;
/// A time slice lasts up to 2 to this power checks. Short ones are as likely as long ones.
const SLICE_BITS: u32 = 14;

pub struct Sim {
    state: Mutex<State>,
    /// Whether the language leaves the order of turns open.
    shuffles: bool,
    now: AtomicU64,
    checks_left: AtomicU64,
}

struct State {
    queue: RunQueue<Runnable>,
    random: Rng,
}

impl Sim {
    pub fn new(settings: &Settings) -> Sim {
        Sim {
            state: Mutex::new(State { queue: RunQueue::new(), random: Rng::with_seed(settings.seed.unwrap_or(0)) }),
            shuffles: !settings.has_fixed_order(),
            now: AtomicU64::new(1000 * MILLISECOND),
            checks_left: AtomicU64::new(0),
        }
    }

    fn advance(&self, nanoseconds: u64) -> u64 {
        let now = self.now.load(Relaxed).saturating_add(nanoseconds).min(NEVER - 1);
        self.now.store(now, Relaxed);
        now
    }

    fn pick(&self) -> Option<Runnable> {
        let State { queue, random } = &mut *self.state.locked();
        if self.shuffles && !queue.back.is_empty() {
            queue.back.swap(0, random.u32(..queue.back.len() as u32) as usize);
        }
        let bits = random.u32(..=SLICE_BITS);
        self.checks_left.store(random.u64(..1 << bits), Relaxed);
        queue.pop()
    }

    fn pass_time(&self, runtime: &Runtime, worker: &Worker) {
        let driver = &runtime.driver;
        if driver.operations.load(Relaxed) > 0 || driver.timers.earliest() == NEVER {
            let start = time::monotonic();
            driver.sleep(Some(worker), None);
            self.advance(time::monotonic() - start);
        } else {
            self.now.fetch_max(driver.timers.earliest(), Relaxed);
        }
    }
}

impl Scheduler for Sim {
    fn workers(&self) -> usize {
        1
    }

    fn run(&'static self, runtime: &'static Runtime) -> ! {
        let worker = &runtime.workers[0];
        self.schedule(None, Runnable::main(), Place::Next);
        loop {
            runtime.driver.timers.fire(self.advance(TURN_COST), Some(worker));
            if let Some(turn) = self.pick() {
                turn.run(worker);
            } else if let Some(main) = lifecycle::on_quiet(runtime) {
                main.wake(Some(worker), Place::Next);
            } else {
                self.pass_time(runtime, worker);
            }
        }
    }

    fn schedule(&self, _: Option<&Worker>, turn: Runnable, place: Place) {
        let place = if self.shuffles && place == Place::Next { Place::Back } else { place };
        self.state.locked().queue.push(turn, place);
    }

    fn prune_tasks(&self, _: &Worker) {
        self.state.locked().queue.prune(Runnable::unless_spent);
    }

    fn has_work(&self, _: &Worker) -> bool {
        !self.state.locked().queue.is_empty()
    }

    fn may_run_inline(&self) -> bool {
        !self.shuffles || self.state.locked().random.bool()
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn confirm_preemption(&self) -> bool {
        self.advance(CHECK_COST);
        let left = self.checks_left.load(Relaxed);
        self.checks_left.store(left.saturating_sub(1), Relaxed);
        left == 0
    }

    fn is_overtaken(&self) -> bool {
        let State { queue, random } = &mut *self.state.locked();
        !queue.is_empty() && random.u8(..3) == 0
    }

    fn virtual_time(&self) -> Option<u64> {
        Some(self.advance(CLOCK_COST))
    }
}
