//! Brings every worker to a stop for a moment, so that another thread can look at all green threads.
//!
//! A worker obeys as a turn begins, or where it could be preempted. One that is between turns counts as stopped, since
//! it changes nothing but inboxes and the scheduler's queues.

use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, fence};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::green::{Cx, Runtime, Worker};
use crate::platform::sync::Lock;

const LOOK_EVERY: Duration = Duration::from_millis(2);
const PATIENCE: Duration = Duration::from_millis(500);

static WANTED: AtomicBool = AtomicBool::new(false);
/// The index of each worker that has obeyed, and the fiber that it was running.
static HALTED: Mutex<Vec<(usize, Option<Cx>)>> = Mutex::new(Vec::new());
static OVER: Condvar = Condvar::new();

/// Waits out a halt, if there is one, and says whether there was.
#[inline]
pub fn obey(worker: &Worker, running: Option<Cx>) -> bool {
    let is_wanted = WANTED.load(Relaxed);
    if is_wanted {
        stand_still(worker, running);
    }
    is_wanted
}

#[cold]
#[inline(never)]
fn stand_still(worker: &Worker, running: Option<Cx>) {
    let mut halted = HALTED.locked();
    halted.push((worker.index, running));
    if let Ok(mut halted) = OVER.wait_while(halted, |_| WANTED.load(Relaxed)) {
        halted.retain(|&(index, _)| index != worker.index);
    }
}

/// Has every worker stop at its next chance, and never go on.
pub fn for_good() {
    WANTED.store(true, SeqCst);
}

/// Calls `look` with the fibers that were running, while no worker moves. Fails with the number of workers that have
/// not stopped in time. For one thread at a time, which is no worker's.
pub fn during<T>(runtime: &Runtime, look: impl FnOnce(Vec<Cx>) -> T) -> Result<T, usize> {
    WANTED.store(true, SeqCst);
    let start = Instant::now();
    let outcome = loop {
        // The flag goes up a whole look early, so a turn that misses it is seen without a fence on the worker's side.
        std::thread::sleep(LOOK_EVERY);
        let halted = HALTED.locked();
        let is_moving = |worker: &&Worker| worker.is_in_turn() && halted.iter().all(|it| it.0 != worker.index);
        let moving = runtime.workers.iter().filter(is_moving).inspect(|worker| worker.request_preemption()).count();
        if moving == 0 {
            fence(Acquire);
            break Ok(look(halted.iter().filter_map(|it| it.1).collect()));
        } else if start.elapsed() > PATIENCE {
            break Err(moving);
        }
    };
    let _guard = HALTED.locked();
    WANTED.store(false, Relaxed);
    OVER.notify_all();
    outcome
}
