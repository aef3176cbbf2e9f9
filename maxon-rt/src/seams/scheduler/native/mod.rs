//! The default scheduler: a thread per processor, with work stealing.
//!
//! Each worker has a *lane*: a `next` slot and a queue. All share one queue for what has yielded. A worker with nothing
//! in its lane steals from the others, and then goes to [`sleep`]. Workers that only get in each other's way
//! [`gather`] their turns on one, and one whose CPU is wanted may give way, as a [`courtesy`].
//!
//! New parallel tasks wait on a stack. Its owner prunes the top, thieves take from the bottom, where the largest pieces
//! of work are, and before each turn the oldest moves to the queue.

mod courtesy;
mod gather;
mod sleep;
mod trial;

use std::cell::{Cell, RefCell};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use crossbeam_deque::{Injector, Steal, Stealer, Worker as Deque};
use crossbeam_utils::CachePadded;

use self::courtesy::Courtesy;
use self::gather::Gathering;
use self::sleep::Idle;
use self::trial::Reading;
use super::order::Fairness;
use super::{Caller, Host, Place, Processor, Scheduler, Setup, Turn};
use crate::fibers::protocol::slot::{SPELL, Slot};
use crate::platform::barrier::prepare_heavy_barrier;
use crate::platform::clock;
use crate::platform::sync::{self, Lock};

/// How long a thief gives the owner of a slot to empty it.
const SLOT_GRACE: Duration = Duration::from_micros(5);

struct Native {
    host: &'static dyn Host,
    /// Those that no thread has taken yet, the first one last.
    unused: Mutex<Vec<Processor>>,
    lanes: Vec<CachePadded<Lane>>,
    shared: Injector<Turn>,
    idle: Mutex<Idle>,
    wakeup: Condvar,
    /// Workers that are asleep, in the host or not. Changed under the lock, as `watched` is.
    sleepers: AtomicUsize,
    /// Whether a sleeper is the watcher.
    watched: AtomicBool,
    /// Whether a sleeper has been told to wake and has yet to.
    waking: AtomicBool,
    /// Workers that give way as a [`courtesy`].
    napping: AtomicUsize,
    steals: CachePadded<AtomicU64>,
    gathering: Gathering,
}

struct Lane {
    next: Slot,
    stealer: Stealer<Turn>,
    queue: Deque<Turn>,
    task_stealer: Stealer<Turn>,
    tasks: Deque<Turn>,
    fairness: Cell<Fairness>,
    /// The sum of the other workers' turns when this one last went to sleep.
    seen_turns: Cell<u64>,
    /// How many messages this worker had handled when it last thought of resting.
    seen_messages: Cell<u64>,
    /// How many I/O operations it had ended when it last ran out of turns.
    seen_operations: Cell<u64>,
    courtesy: RefCell<Courtesy>,
}

// SAFETY: other threads use only `next` and the stealers. The rest is reached only with the lane's `Processor`
// or `Caller`.
unsafe impl Sync for Lane {}

impl Lane {
    fn new(spell: Option<usize>) -> Lane {
        let (queue, tasks) = (Deque::new_fifo(), Deque::new_lifo());
        Lane {
            next: Slot::new(spell),
            stealer: queue.stealer(),
            queue,
            task_stealer: tasks.stealer(),
            tasks,
            fairness: Cell::default(),
            seen_turns: Cell::new(0),
            seen_messages: Cell::new(0),
            seen_operations: Cell::new(0),
            courtesy: RefCell::default(),
        }
    }

    /// For the owner.
    #[inline]
    fn has_queued(&self) -> bool {
        !(self.queue.is_empty() && self.tasks.is_empty())
    }

    fn oldest_task(&self, host: &dyn Host) -> Option<Turn> {
        std::iter::from_fn(|| settled(|| self.task_stealer.steal())).find_map(|task| host.unless_spent(task))
    }

    #[inline]
    fn has_next(&self) -> bool {
        !self.next.peek().is_null()
    }

    /// For the owner. Returns the turn that was there. A worker that is falling asleep may miss the new one. That loses no
    /// turn, since the owner is awake.
    #[inline]
    fn swap_next(&self, turn: Option<Turn>) -> Option<Turn> {
        let old = self.next.replace(turn.map_or(null_mut(), |turn| turn.into_raw().as_ptr()));
        // SAFETY: the slot holds null or a turn, which it gives to one caller.
        NonNull::new(old).map(|raw| unsafe { Turn::from_raw(raw) })
    }

    fn steal_next(&self) -> Option<Turn> {
        // SAFETY: as above.
        NonNull::new(self.next.steal()).map(|raw| unsafe { Turn::from_raw(raw) })
    }
}

fn settled(steal: impl Fn() -> Steal<Turn>) -> Option<Turn> {
    std::iter::repeat_with(steal).find(|stolen| !stolen.is_retry())?.success()
}

pub fn create(Setup { host, mut processors, .. }: Setup) -> Box<dyn Scheduler> {
    let spell = (processors.len() == 1 || prepare_heavy_barrier()).then_some(SPELL);
    let lanes = processors.iter().map(|_| CachePadded::new(Lane::new(spell))).collect();
    processors.reverse();
    Box::new(Native {
        host,
        unused: Mutex::new(processors),
        lanes,
        shared: Injector::new(),
        idle: Mutex::new(Idle { started: 1, host_taken: false }),
        wakeup: Condvar::new(),
        sleepers: AtomicUsize::new(0),
        watched: AtomicBool::new(false),
        waking: AtomicBool::new(false),
        napping: AtomicUsize::new(0),
        steals: CachePadded::default(),
        gathering: Gathering::default(),
    })
}

impl Native {
    fn work(&self, worker: &mut Processor) -> ! {
        let lane = &self.lanes[worker.index()];
        loop {
            let turn = self.pop(lane).unwrap_or_else(|| self.search(worker));
            if self.sleepers.load(Relaxed) > 0 && (lane.has_queued() || !self.shared.is_empty()) {
                self.wake_one();
            }
            self.host.run(worker, turn);
            if self.away() + 1 < self.lanes.len() {
                self.rest_if_in_the_way(worker);
            }
        }
    }

    #[inline(always)]
    fn pop(&self, lane: &Lane) -> Option<Turn> {
        if !lane.tasks.is_empty()
            && let Some(task) = lane.oldest_task(self.host)
        {
            lane.queue.push(task);
        }
        loop {
            let mut fairness = lane.fairness.get();
            let place = fairness.choose(lane.has_next(), !lane.queue.is_empty(), !self.shared.is_empty())?;
            lane.fairness.set(fairness);
            let turn = match place {
                Place::Next => lane.swap_next(None),
                Place::Back => lane.queue.pop(),
                Place::Last => self.shared.steal().success(),
            };
            if turn.is_some() {
                return turn;
            }
        }
    }

    /// Steals or sleeps until there is a turn to take.
    #[inline(never)]
    fn search(&self, worker: &mut Processor) -> Turn {
        let mut has_slept = false;
        loop {
            let own = self.pop(&self.lanes[worker.index()]);
            if own.is_none() {
                self.give_way_if_crowded(worker);
            }
            if let Some(turn) = own.or_else(|| self.steal(worker)) {
                // This worker may have been the watcher or the one in the host, so another takes that over.
                if has_slept && !self.watched.load(SeqCst) {
                    self.wake_one();
                }
                return turn;
            }
            if let Some(turn) = self.sleep(worker) {
                return turn;
            }
            has_slept = true;
        }
    }

    /// How many workers are asleep or stand aside.
    #[inline]
    fn away(&self) -> usize {
        self.sleepers.load(Relaxed) + self.napping.load(Relaxed) + self.gathering.resting()
    }

    /// What all workers have done by now, where `work` counts for the one with an index.
    fn reading(&self, work: impl Fn(usize) -> u64) -> Reading {
        Reading { nanos: clock::monotonic(), work: (0..self.lanes.len()).map(work).sum() }
    }

    /// The sum of the turns of all workers but this one.
    fn other_turns(&self, worker: &Processor) -> u64 {
        (0..self.lanes.len()).filter(|&index| index != worker.index()).map(|index| self.host.turns(index)).sum()
    }

    fn steal(&self, thief: &Processor) -> Option<Turn> {
        let count = self.lanes.len();
        let victims = || (1..count).map(|offset| (thief.index() + offset) % count);
        let from_queue = |victim: usize| {
            let (lane, own) = (&self.lanes[victim], &self.lanes[thief.index()].queue);
            settled(|| lane.stealer.steal_batch_and_pop(own)).or_else(|| lane.oldest_task(self.host))
        };
        let from_slot = |victim: usize| {
            let lane = &self.lanes[victim];
            let (turns, start) = lane.has_next().then(|| (self.host.turns(victim), Instant::now()))?;
            while start.elapsed() < SLOT_GRACE {
                std::hint::spin_loop();
            }
            if self.host.turns(victim) == turns { lane.steal_next() } else { None }
        };
        let stolen = victims().find_map(from_queue).or_else(|| victims().find_map(from_slot));
        stolen.inspect(|_| _ = self.steals.fetch_add(1, Relaxed))
    }
}

impl Scheduler for Native {
    fn run(&'static self, first: Turn) -> ! {
        let mut worker = self.unused.locked().pop().expect("a scheduler has a processor, and runs once");
        self.host.run(&mut worker, first);
        self.work(&mut worker)
    }

    fn schedule(&self, from: Option<Caller>, turn: Turn, place: Place) {
        match (from.map(|worker| &self.lanes[worker.index()]), place) {
            (None, _) | (_, Place::Last) => self.shared.push(turn),
            (Some(lane), Place::Back) => lane.queue.push(turn),
            (Some(lane), Place::Next) => match lane.swap_next(Some(turn)) {
                Some(displaced) => lane.queue.push(displaced),
                None if self.watched.load(SeqCst) || !from.is_some_and(Caller::is_in_turn) => return,
                None => return self.wake_one(),
            },
        }
        // A worker between turns takes one itself, and then wakes another if more are left.
        if from.is_none_or(|worker| worker.is_in_turn() && self.lanes.len() > 1) {
            fence(SeqCst);
            self.wake_one();
        }
    }

    fn steals(&self) -> u64 {
        self.steals.load(Relaxed)
    }

    fn take_back(&self, worker: Caller, id: usize) -> Option<Turn> {
        // Only the owner fills the slot, so it holds that turn still or else nothing.
        let lane = &self.lanes[worker.index()];
        if lane.next.peek().addr() == id { lane.swap_next(None) } else { None }
    }

    fn schedule_task(&self, from: Caller, task: Turn) {
        self.lanes[from.index()].tasks.push(task);
        if self.lanes.len() > 1 {
            fence(SeqCst);
            self.wake_one();
        }
    }

    fn prune_tasks(&self, worker: Caller) {
        if let Some(task) =
            std::iter::from_fn(|| self.lanes[worker.index()].tasks.pop()).find_map(|task| self.host.unless_spent(task))
        {
            self.schedule_task(worker, task);
        }
    }

    fn has_work(&self, worker: Caller) -> bool {
        let lane = &self.lanes[worker.index()];
        lane.has_next() || lane.has_queued() || !self.shared.is_empty()
    }

    fn go_parallel(&'static self) {
        self.idle.locked().started = self.lanes.len();
        for mut worker in std::mem::take(&mut *self.unused.locked()) {
            sync::start_thread("worker", Box::new(move || self.work(&mut worker)));
        }
    }
}
