//! A turn: a worker runs one green thread's fibers, one step after another, until it has none or must give way.

use std::ptr::NonNull;
use std::sync::Arc;

use super::queue::{Kind, NodeRef};
use super::{GreenRef, Scope, TaskRef, parallel, service};
use crate::fiber::{Cx, Pause};
use crate::protocol::parker::Parked;
use crate::scheduler::Place;
use crate::worker::Worker;
use crate::{lifecycle, trace};

/// What a fiber is lent for.
#[derive(Clone, Copy)]
pub enum Job {
    Main,
    /// Queued messages, for as long as there is nothing else to do.
    Serve,
    Coroutine(TaskRef),
    /// A parallel task, with one count of its scope.
    Parallel(NonNull<Scope>),
}

/// The body of every fiber.
#[inline]
pub fn perform(cx: Cx, job: Job) {
    match job {
        Job::Main => lifecycle::run_main(cx),
        Job::Serve => service::serve(cx),
        Job::Coroutine(task) => task.run_coroutine(cx),
        // SAFETY: the job came with this count.
        Job::Parallel(scope) => parallel::run_alone(cx, &unsafe { Arc::from_raw(scope.as_ptr()) }),
    }
}

/// The right to run one turn: a held green thread, or a parallel task that has none yet. A scheduler must run each
/// exactly once. The low bits of the pointer say which it is.
#[must_use]
pub struct Runnable(NonNull<u8>);

// SAFETY: it is the only right to what it points to.
unsafe impl Send for Runnable {}

const TASK: usize = 1;
const MAIN: usize = 2;

impl Runnable {
    /// The first turn of the program.
    pub fn main() -> Runnable {
        Runnable(NonNull::without_provenance(const { std::num::NonZero::new(MAIN).unwrap() }))
    }

    #[inline]
    pub(super) fn of_green(green: GreenRef) -> Runnable {
        Runnable(green.0.cast())
    }

    pub(super) fn of_task(scope: Arc<Scope>) -> Runnable {
        // SAFETY: an `Arc` is never null.
        Runnable(unsafe { NonNull::new_unchecked(Arc::into_raw(scope).cast_mut()) }.cast().map_addr(|at| at | TASK))
    }

    #[inline]
    pub fn into_raw(self) -> *mut u8 {
        self.0.as_ptr()
    }

    /// # Safety
    /// `raw` is null, or came from `into_raw` and is not used again.
    #[inline]
    pub unsafe fn from_raw(raw: *mut u8) -> Option<Runnable> {
        NonNull::new(raw).map(Runnable)
    }

    /// Nothing, if this is a task that its parent has run.
    pub fn unless_spent(self) -> Option<Runnable> {
        if self.0.addr().get() & TASK == 0 {
            return Some(self);
        }
        // SAFETY: `of_task` tagged this pointer, and gave it a count.
        let scope = unsafe { Arc::from_raw(self.0.sub(TASK).cast::<Scope>().as_ptr()) };
        (!scope.is_claimed()).then(|| Runnable::of_task(scope))
    }

    /// Runs the turn on the calling thread, which alone is using `worker`.
    #[inline]
    pub fn run(self, worker: &'static Worker) {
        let green =
            if self.0.addr().get() & (TASK | MAIN) == 0 { Some(GreenRef(self.0.cast())) } else { self.start(worker) };
        if let Some(green) = green {
            worker.begin_turn();
            let requeue = take_turn(worker, green);
            worker.end_turn();
            if let Some((green, place)) = requeue {
                green.schedule(Some(worker), place);
            }
        }
    }

    /// Makes a green thread, unless this is a task that its parent has run in the meantime.
    fn start(self, worker: &'static Worker) -> Option<GreenRef> {
        let is_main = self.0.addr().get() == MAIN;
        let job = if is_main {
            Job::Main
        } else {
            // SAFETY: `of_task` tagged this pointer, and gave it a count.
            let (pointer, scope) = unsafe {
                let pointer = self.0.sub(TASK).cast::<Scope>();
                (pointer, Arc::from_raw(pointer.as_ptr()))
            };
            scope.claim().then(|| std::mem::forget(scope))?;
            Job::Parallel(pointer)
        };
        let green = GreenRef::for_job(worker, is_main);
        green.held.set(Some(worker.fibers.take(worker, green, job)));
        Some(green)
    }
}

/// Returns the green thread that is still held, and its place, if it has to go behind the others.
#[inline]
fn take_turn(worker: &'static Worker, mut green: GreenRef) -> Option<(GreenRef, Place)> {
    loop {
        let Some(fiber) = next_fiber(worker, green) else {
            if green.rest(worker) {
                return None;
            }
            green.absorb();
            continue;
        };
        trace::begin(worker, fiber);
        let pause = fiber.resume(worker);
        trace::end(worker);
        // If the fiber paused in an inline call, the turn has passed to the service that it called.
        green = fiber.green.get();
        match pause {
            Pause::Done => worker.fibers.give(worker, fiber),
            Pause::Parked => {}
            Pause::Deferred | Pause::Yielded => {
                green.absorb();
                green.ready.push_back(NodeRef::of_fiber(fiber));
                if let Pause::Yielded = pause {
                    return Some((green, Place::Last));
                }
            }
            Pause::Preempted => {
                green.held.set(Some(fiber));
                return Some((green, Place::Last));
            }
            Pause::Holding => {
                green.held.set(Some(fiber));
                if fiber.parker.park(Parked::Holding) {
                    return None;
                }
            }
            Pause::Returned(caller) => {
                fiber.green.set(caller);
                caller.post_wake(fiber, Some(worker), Place::Next);
            }
        }
        // Steady I/O refills a green thread as fast as it runs, so it would keep the worker for whole time slices.
        if worker.tick() && worker.runtime().driver.check(worker) && worker.runtime().scheduler.has_work(worker) {
            return Some((green, Place::Back));
        }
    }
}

/// Handlers and coroutines take steps alternately, so that neither starves the other.
#[inline]
fn next_fiber(worker: &'static Worker, green: GreenRef) -> Option<Cx> {
    if let Some(fiber) = green.held.take() {
        return Some(fiber);
    }
    if green.messages.is_empty() {
        green.absorb()
    } else {
        green.absorb_wakes()
    }
    loop {
        let can_serve = !green.serving.get() && !green.messages.is_empty();
        if can_serve && (green.ready.is_empty() || !green.just_served.get()) {
            green.serving.set(true);
            return Some(worker.fibers.take(worker, green, Job::Serve));
        }
        green.just_served.set(false);
        let node = green.ready.pop()?;
        green.ready.prefetch();
        if let Some(fiber) = node.fiber() {
            return Some(fiber);
        }
        // SAFETY: what is ready and is no fiber is a coroutine.
        let task = unsafe { node.task() };
        if node.kind() == Kind::Coroutine {
            return Some(worker.fibers.take(worker, green, Job::Coroutine(task)));
        }
        green.coroutines.set(green.coroutines.get() - 1);
        task.free(worker);
    }
}
