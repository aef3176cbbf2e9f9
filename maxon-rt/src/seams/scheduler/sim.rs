//! The deterministic scheduler: one thread, virtual time, and every open choice drawn from `MAXON_SEED`.
//!
//! The choices are which runnable green thread goes next, at which loop poll, send, spawn or print one is
//! preempted, and whether a call runs inline. Time moves a little with each turn, poll and look at the clock, and jumps
//! to the next timer when nothing can run. While real I/O is outstanding it passes for real, so a peer can answer.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;

use super::order::RunQueue;
use super::{Caller, Host, Place, Processor, Scheduler, Setup, Simulation, Turn};
use crate::platform::clock::{self, MILLISECOND, NEVER};
use crate::platform::sync::Lock;

/// In nanoseconds.
const CHECK_COST: u64 = 10;
const CLOCK_COST: u64 = 100;
const TURN_COST: u64 = 1000;
/// A time slice lasts up to 2 to this power checks. Short ones are as likely as long ones.
const SLICE_BITS: u32 = 14;

struct Sim {
    host: &'static dyn Host,
    /// Until `run` takes it.
    processor: Mutex<Option<Processor>>,
    state: Mutex<State>,
    /// Whether the language leaves the order of turns open.
    shuffles: bool,
    now: AtomicU64,
    checks_left: AtomicU64,
}

struct State {
    queue: RunQueue<Turn>,
    random: Rng,
}

pub fn create(setup: Setup) -> Box<dyn Scheduler> {
    Box::new(Sim {
        host: setup.host,
        processor: Mutex::new(setup.processors.into_iter().next()),
        state: Mutex::new(State { queue: RunQueue::new(), random: Rng::with_seed(setup.seed) }),
        shuffles: !setup.fixed_order,
        now: AtomicU64::new(1000 * MILLISECOND),
        checks_left: AtomicU64::new(0),
    })
}

impl Sim {
    fn advance(&self, nanoseconds: u64) -> u64 {
        let now = self.now.load(Relaxed).saturating_add(nanoseconds).min(NEVER - 1);
        self.now.store(now, Relaxed);
        now
    }

    fn pick(&self) -> Option<Turn> {
        let State { queue, random } = &mut *self.state.locked();
        if self.shuffles && !queue.back.is_empty() {
            queue.back.swap(0, random.u32(..queue.back.len() as u32) as usize);
        }
        let bits = random.u32(..=SLICE_BITS);
        self.checks_left.store(random.u64(..1 << bits), Relaxed);
        queue.pop()
    }

    fn pass_time(&self, processor: &mut Processor) {
        if let Some(instant) = self.host.next_event() {
            self.now.fetch_max(instant, Relaxed);
        } else {
            let start = clock::monotonic();
            self.host.sleep(Some(processor), None);
            self.advance(clock::monotonic() - start);
        }
    }
}

impl Scheduler for Sim {
    fn run(&'static self, first: Turn) -> ! {
        let processor = &mut self.processor.locked().take().expect("a scheduler has a processor, and runs once");
        self.schedule(None, first, Place::Next);
        loop {
            self.host.fire_timers(processor, self.advance(TURN_COST));
            match self.pick().or_else(|| self.host.on_quiet()) {
                Some(turn) => self.host.run(processor, turn),
                None => self.pass_time(processor),
            }
        }
    }

    fn schedule(&self, _: Option<Caller>, turn: Turn, place: Place) {
        let place = if self.shuffles && place == Place::Next { Place::Back } else { place };
        self.state.locked().queue.push(turn, place);
    }

    fn prune_tasks(&self, _: Caller) {
        self.state.locked().queue.prune(|turn| self.host.unless_spent(turn));
    }

    fn has_work(&self, _: Caller) -> bool {
        !self.state.locked().queue.is_empty()
    }

    fn simulation(&self) -> Option<&dyn Simulation> {
        Some(self)
    }
}

impl Simulation for Sim {
    fn may_run_inline(&self) -> bool {
        !self.shuffles || self.state.locked().random.bool()
    }

    fn is_slice_over(&self) -> bool {
        self.advance(CHECK_COST);
        let left = self.checks_left.load(Relaxed);
        self.checks_left.store(left.saturating_sub(1), Relaxed);
        left == 0
    }

    fn is_overtaken(&self) -> bool {
        let State { queue, random } = &mut *self.state.locked();
        !queue.is_empty() && random.u8(..3) == 0
    }

    fn now(&self) -> u64 {
        self.advance(CLOCK_COST)
    }
}
