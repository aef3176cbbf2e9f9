//! The default scheduler: a thread per processor, with work stealing.
//!
//! Each worker has a `next` slot and a queue, and all share one queue for what has yielded. Filling the slot wakes
//! nobody, since its owner nearly always empties it within a microsecond. Instead, while turns are being taken, one
//! idle worker *watches*: it wakes every [`WATCH_INTERVAL`] and steals from a slot whose owner is in a long turn.
//! One idle worker sleeps in the driver, and the rest on a condition variable.
//!
//! New parallel tasks wait on a stack. Its owner prunes the top, thieves take from the bottom, where the largest pieces
//! of work are, and before each turn the oldest moves to the queue.

use std::cell::Cell;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, fence};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_deque::{Injector, Steal, Stealer, Worker as Deque};
use crossbeam_utils::CachePadded;

use super::order::Fairness;
use super::{Caller, Host, Place, Processor, Scheduler, Setup, Turn};
use crate::platform::sync::{self, Lock};

const WATCH_INTERVAL: Duration = Duration::from_micros(250);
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
    /// Workers that are asleep, in the driver or not. Changed under the lock, as `watched` is.
    sleepers: AtomicUsize,
    watched: AtomicBool,
    /// Whether a sleeper has been told to wake and has yet to.
    waking: AtomicBool,
}

struct Idle {
    started: usize,
    driver_taken: bool,
}

struct Lane {
    next: AtomicPtr<u8>,
    has_thieves: bool,
    stealer: Stealer<Turn>,
    queue: Deque<Turn>,
    task_stealer: Stealer<Turn>,
    tasks: Deque<Turn>,
    fairness: Cell<Fairness>,
    /// The sum of the other workers' turns when this one last went to sleep.
    seen_turns: Cell<u64>,
}

// SAFETY: other threads use only `next` and the stealers. The rest is reached only with the lane's `Processor` or `Caller`.
unsafe impl Sync for Lane {}

impl Lane {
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
        !self.next.load(SeqCst).is_null()
    }

    /// For the owner, who alone fills the slot. Returns the turn that was there.
    #[inline]
    fn put_next(&self, turn: Turn) -> Option<Turn> {
        if self.has_next() {
            return self.swap_next(Some(turn));
        }
        // A worker that is falling asleep may miss this store. That loses no turn, since the owner is awake.
        self.next.store(turn.into_raw().as_ptr(), Release);
        None
    }

    #[inline]
    fn swap_next(&self, turn: Option<Turn>) -> Option<Turn> {
        let new = turn.map_or(null_mut(), |turn| turn.into_raw().as_ptr());
        let old = if self.has_thieves {
            self.next.swap(new, SeqCst)
        } else {
            let old = self.next.load(Relaxed);
            self.next.store(new, Relaxed);
            old
        };
        // SAFETY: the slot holds null or a turn, which the swap gives to one caller.
        NonNull::new(old).map(|raw| unsafe { Turn::from_raw(raw) })
    }
}

fn settled(steal: impl Fn() -> Steal<Turn>) -> Option<Turn> {
    std::iter::repeat_with(steal).find(|stolen| !stolen.is_retry())?.success()
}

pub fn create(Setup { host, mut processors, .. }: Setup) -> Box<dyn Scheduler> {
    let lane = |_| {
        let (queue, tasks) = (Deque::new_fifo(), Deque::new_lifo());
        let (stealer, task_stealer, has_thieves) = (queue.stealer(), tasks.stealer(), processors.len() > 1);
        let (next, fairness, seen_turns) = Default::default();
        CachePadded::new(Lane { next, has_thieves, stealer, queue, task_stealer, tasks, fairness, seen_turns })
    };
    let lanes = processors.iter().map(lane).collect();
    processors.reverse();
    Box::new(Native {
        host,
        unused: Mutex::new(processors),
        lanes,
        shared: Injector::new(),
        idle: Mutex::new(Idle { started: 1, driver_taken: false }),
        wakeup: Condvar::new(),
        sleepers: AtomicUsize::new(0),
        watched: AtomicBool::new(false),
        waking: AtomicBool::new(false),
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
        }
    }

    #[inline]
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
            if let Some(turn) = self.pop(&self.lanes[worker.index()]).or_else(|| self.steal(worker)) {
                // This worker may have been the watcher or have left the driver, so another takes that over.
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
            if self.host.turns(victim) == turns { lane.swap_next(None) } else { None }
        };
        victims().find_map(from_queue).or_else(|| victims().find_map(from_slot))
    }

    fn sleep(&self, worker: &mut Processor) -> Option<Turn> {
        let mut idle = self.idle.locked();
        if idle.driver_taken {
            drop(idle);
            self.host.flush(worker);
            idle = self.idle.locked();
        }
        // Whoever queues a turn looks at `sleepers` afterwards, so either it sees this step or we see the turn.
        let sleepers = self.sleepers.fetch_add(1, SeqCst) + 1;
        fence(SeqCst);
        let queued = !self.shared.is_empty()
            || self.lanes.iter().any(|lane| !(lane.stealer.is_empty() && lane.task_stealer.is_empty()));
        let slotted = self.lanes.iter().any(|lane| lane.has_next());
        let drained = if sleepers == idle.started && !queued && !slotted { self.host.on_quiet() } else { None };
        let mut must_check = false;
        if !queued && drained.is_none() {
            let turns = (0..self.lanes.len())
                .filter(|&index| index != worker.index())
                .map(|index| self.host.turns(index))
                .sum();
            let active = self.lanes[worker.index()].seen_turns.replace(turns) != turns;
            let watch = (slotted || active) && !self.watched.swap(true, SeqCst);
            // A worker that is taking short turns will soon be back in the driver. Taking its place would make the two
            // wake each other for every event.
            let stands_by = watch && active && sleepers < idle.started;
            idle = if !idle.driver_taken && !stands_by {
                idle.driver_taken = true;
                drop(idle);
                self.host.sleep(Some(worker), watch.then_some(WATCH_INTERVAL));
                let mut idle = self.idle.locked();
                idle.driver_taken = false;
                idle
            } else if watch {
                self.wakeup.wait_timeout(idle, WATCH_INTERVAL).unwrap_or_else(PoisonError::into_inner).0
            } else {
                self.wakeup.wait(idle).unwrap_or_else(PoisonError::into_inner)
            };
            if watch {
                self.watched.store(false, SeqCst);
                must_check = stands_by && !idle.driver_taken;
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
    fn wake_one(&self) {
        if self.sleepers.load(SeqCst) > 0 && !self.waking.load(SeqCst) {
            self.wake_sleeper();
        }
    }

    #[cold]
    fn wake_sleeper(&self) {
        let idle = self.idle.locked();
        let (sleepers, in_driver) = (self.sleepers.load(SeqCst), usize::from(idle.driver_taken));
        if sleepers == 0 || self.waking.swap(true, SeqCst) {
            return;
        }
        drop(idle);
        if sleepers > in_driver { self.wakeup.notify_one() } else { self.host.interrupt() }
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
            (Some(lane), Place::Next) => match lane.put_next(turn) {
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

    fn take_back(&self, worker: Caller, id: usize) -> Option<Turn> {
        // Only the owner fills the slot, so it holds that turn still or else nothing.
        let lane = &self.lanes[worker.index()];
        if lane.next.load(Relaxed).addr() == id { lane.swap_next(None) } else { None }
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
