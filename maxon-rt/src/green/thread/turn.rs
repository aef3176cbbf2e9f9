//! A turn: a worker runs one green thread's fibers, one step after another, until it has none or must give way.

use std::ptr::NonNull;
use std::sync::Arc;

use super::GreenRef;
use super::queue::{Kind, NodeRef};
use crate::fibers::protocol::parker::Parked;
use crate::green::process::lifecycle;
use crate::green::reports::trace;
use crate::green::tasks::parallel::{self, Scope};
use crate::green::tasks::task::TaskRef;
use crate::green::{Cx, Pause, Worker, services};
use crate::seams::scheduler::{Place, Turn};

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
        Job::Serve => services::serve(cx),
        Job::Coroutine(task) => task.run_coroutine(cx),
        // SAFETY: the job came with this count.
        Job::Parallel(scope) => parallel::run_alone(cx, &unsafe { Arc::from_raw(scope.as_ptr()) }),
    }
}

/// A turn points to a green thread that is held, unless one of these low bits says that it has none yet.
const TASK: usize = 1;
const MAIN: usize = 2;

/// The first turn of the program.
pub fn of_main() -> Turn {
    // SAFETY: `start` knows this tag, and follows no pointer for it.
    unsafe { Turn::from_raw(NonNull::without_provenance(const { std::num::NonZero::new(MAIN).unwrap() })) }
}

/// The first turn of a parallel task.
pub fn of_task(scope: Arc<Scope>) -> Turn {
    // SAFETY: an `Arc` is never null, and `into_scope` undoes this.
    unsafe { Turn::from_raw(NonNull::new_unchecked(Arc::into_raw(scope).cast_mut()).cast().map_addr(|at| at | TASK)) }
}

/// Gives the turn back if it is not a parallel task's.
fn into_scope(turn: Turn) -> Result<Arc<Scope>, Turn> {
    if turn.id() & TASK == 0 {
        return Err(turn);
    }
    // SAFETY: `of_task` tagged this pointer, and gave it a count.
    Ok(unsafe { Arc::from_raw(turn.into_raw().sub(TASK).cast::<Scope>().as_ptr()) })
}

/// Nothing, if this is a task that its parent has run.
pub fn unless_spent(turn: Turn) -> Option<Turn> {
    into_scope(turn).map_or_else(Some, |scope| (!scope.is_claimed()).then(|| of_task(scope)))
}

/// Runs a turn on the calling thread, which alone is using `worker`.
#[inline]
pub fn run(worker: &'static Worker, turn: Turn) {
    let green =
        if turn.id() & (TASK | MAIN) == 0 { Some(GreenRef(turn.into_raw().cast())) } else { start(worker, turn) };
    if let Some(green) = green {
        worker.begin_turn();
        let requeue = take_turn(worker, green);
        worker.end_turn();
        if let Some((green, place)) = requeue {
            green.schedule(Some(worker), place);
        }
    }
}

/// Makes a green thread for a first turn, unless that is a task which its parent has run in the meantime.
fn start(worker: &'static Worker, turn: Turn) -> Option<GreenRef> {
    let job = match into_scope(turn) {
        Ok(scope) => Job::Parallel(NonNull::new(scope.claim().then(|| Arc::into_raw(scope).cast_mut())?)?),
        Err(_main) => Job::Main,
    };
    let green = GreenRef::for_job(worker, matches!(job, Job::Main));
    green.held.set(Some(worker.fibers.take(worker, green, job)));
    Some(green)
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
                if fiber.fiber.parker.park(Parked::Holding) {
                    return None;
                }
            }
            Pause::Returned(caller) => {
                fiber.green.set(caller);
                if let Some(turn) = caller.post_wake(fiber) {
                    Worker::schedule(Some(worker), turn, Place::Next);
                }
            }
        }
        // Steady I/O refills a green thread as fast as it runs, so it would keep the worker for whole time slices.
        if worker.tick() && worker.runtime().driver.check(worker) && worker.has_work() {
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
