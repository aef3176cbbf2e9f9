//! Idle fibers: short lists for each worker, over shared ones. Those with a stack of their own are kept apart from the
//! *bare* ones, which can be tenants of a shared stack.

use std::cell::{Cell, RefCell};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use super::arena::all as all_fibers;
use super::{Cx, arena};
use crate::fibers::{Segment, Slab};
use crate::green::Worker;
use crate::green::thread::Held;
use crate::green::thread::turn::Job;
use crate::platform::memory;
use crate::platform::sync::Lock;
use crate::values::heap::reclaim::{self, Shelf};

/// A green thread with more coroutines than this puts further ones on its shared stack.
const CROWD: usize = 256;
const BATCH: usize = 32;
/// So many spare fibers of a kind are worth giving back.
const MANY: usize = 128;
const MAIN_STACK: usize = 8 << 20;

const WITH_STACK: usize = 0;
const BARE: usize = 1;

static SPARE: [Mutex<Shelf<Cx>>; 2] = [const { Mutex::new(Shelf::new()) }; 2];
/// How many bare fibers the last pass could not give back, since they share their pages with fibers in use.
static STRANDED: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct FiberPool {
    /// The last fiber with a stack to have come back. A worker mostly needs no other.
    latest: Cell<Option<Cx>>,
    idle: [RefCell<Vec<Cx>>; 2],
    slab: RefCell<Slab>,
}

impl FiberPool {
    /// A fiber that will do `job` for `green`. It must be resumed before any other of that green thread.
    #[inline]
    pub fn take(&self, worker: &'static Worker, green: &Held, job: Job) -> Cx {
        let is_tenant = matches!(job, Job::Coroutine(_)) && green.coroutines() > CROWD && may_copy_stacks(worker);
        let (kind, latest) = if is_tenant { (BARE, None) } else { (WITH_STACK, self.latest.take()) };
        let idle = latest.or_else(|| self.idle[kind].borrow_mut().pop());
        let context = idle.unwrap_or_else(|| self.refill(worker, kind, matches!(job, Job::Main)));
        // SAFETY: the job is set next.
        unsafe { context.green.replace(green.as_ptr()) };
        // An idle fiber has no job to drop.
        std::mem::forget(context.job.replace(Some(job)));
        if is_tenant {
            // SAFETY: the fiber is bare.
            unsafe { context.fiber.move_in(worker, &green.extras().shared_stack, || context.do_job()) };
        }
        worker.counts.fibers.add(1);
        context
    }

    /// For a fiber that has just done a job for `green`.
    #[inline]
    pub fn give(&self, worker: &Worker, green: &Held, context: Cx) {
        worker.counts.fibers.add(-1);
        if context.fiber.is_tenant() {
            // SAFETY: its job is done.
            unsafe { context.fiber.move_out(worker, &green.extras().shared_stack) };
            self.keep(BARE, context);
        } else if let Some(earlier) = self.latest.replace(Some(context)) {
            self.keep(WITH_STACK, earlier);
        }
    }

    fn keep(&self, kind: usize, context: Cx) {
        let mut idle = self.idle[kind].borrow_mut();
        idle.push(context);
        if idle.len() > 2 * BATCH {
            spill(kind, idle.drain(..BATCH));
        }
    }

    /// For a worker that is going idle after a burst.
    pub fn empty(&self) {
        (0..).zip(&self.idle).for_each(|(kind, idle)| spill(kind, idle.take()));
    }

    #[cold]
    fn refill(&self, worker: &'static Worker, kind: usize, is_main: bool) -> Cx {
        let mut idle = self.idle[kind].borrow_mut();
        idle.extend(SPARE[kind].locked().take(BATCH));
        idle.pop().unwrap_or_else(|| {
            let bare = SPARE[BARE].locked().take(1).next();
            let context = bare.unwrap_or_else(|| arena::create(worker));
            if kind == WITH_STACK {
                let segment = if is_main { Segment::map(MAIN_STACK) } else { self.slab.borrow_mut().carve() };
                // SAFETY: the fiber is bare.
                unsafe { context.fiber.install(segment, || context.do_job()) };
            }
            context
        })
    }
}

/// Valgrind, for which `MAXON_HEAP=system` is meant, would take the copying for a fault. AddressSanitizer can be told.
#[inline]
fn may_copy_stacks(worker: &Worker) -> bool {
    !worker.heap.is_system() || memory::UNPOISON.is_some()
}

#[cold]
fn spill(kind: usize, contexts: impl IntoIterator<Item = Cx>) {
    let mut spare = SPARE[kind].locked();
    spare.put(contexts);
    if has_many(kind, &spare) {
        drop(spare);
        reclaim::also(give_back_unused);
        reclaim::request();
    }
}

fn has_many(kind: usize, spare: &Shelf<Cx>) -> bool {
    let stranded = if kind == BARE { STRANDED.fetch_min(spare.len(), Relaxed).min(spare.len()) } else { 0 };
    spare.len() - stranded >= MANY
}

/// Gives back the stacks and the contexts that have lain unused since the last call. Says whether many are left.
fn give_back_unused() -> bool {
    let is_wanted = || [WITH_STACK, BARE].into_iter().any(|kind| has_many(kind, &SPARE[kind].locked()));
    if !is_wanted() {
        return false;
    }
    let unused = [WITH_STACK, BARE].map(|kind| SPARE[kind].locked().take_unused()).concat();
    // SAFETY: the fibers are idle, and on no list but this.
    let stranded = unsafe {
        Slab::give_back(unused.iter().filter_map(|context| context.fiber.uninstall()));
        arena::give_back(unused)
    };
    reclaim::request_trim();
    STRANDED.store(stranded.len(), Relaxed);
    SPARE[BARE].locked().put_unused(stranded);
    is_wanted()
}
