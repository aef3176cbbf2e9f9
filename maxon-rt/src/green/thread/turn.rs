//! A turn: a worker runs one green thread's fibers, one step after another, until it has none or must give way.

use std::ptr::NonNull;
use std::sync::Arc;

use super::Held;
use super::queue::{Kind, Queued};
use crate::fibers::protocol::parker::Parked;
use crate::green::process::lifecycle;
use crate::green::reports::trace;
use crate::green::tasks::parallel::{self, Scope};
use crate::green::tasks::task::Producer;
use crate::green::{Cx, Pause, Worker, services};
use crate::platform::clock;
use crate::seams::scheduler::{Place, Turn};

/// What a fiber is lent for.
pub enum Job {
    Main,
    /// Queued messages, for as long as there is nothing else to do.
    Serve,
    Coroutine(Producer),
    Parallel(Arc<Scope>),
}

/// The body of every fiber.
#[inline(always)]
pub fn perform(cx: Cx, job: Job) {
    match job {
        Job::Main => lifecycle::run_main(cx),
        Job::Serve => services::serve(cx),
        Job::Coroutine(task) => task.run_coroutine(cx),
        Job::Parallel(scope) => parallel::run_alone(cx, scope),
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
    worker.begin_turn();
    let green = if turn.id() & (TASK | MAIN) == 0 {
        // SAFETY: such a turn was made from a hold.
        Some(unsafe { Held::from_raw(turn.into_raw().cast()) })
    } else {
        start(worker, turn)
    };
    let requeue = green.and_then(|green| take_turn(worker, green));
    worker.end_turn();
    if let Some((green, place)) = requeue {
        green.schedule(Some(worker), place);
    }
}

/// Makes a green thread for a first turn, unless that is a task which its parent has run in the meantime.
fn start(worker: &'static Worker, turn: Turn) -> Option<Held> {
    let job = match into_scope(turn) {
        Ok(scope) => Job::Parallel(scope.claim().then_some(scope)?),
        Err(_main) => Job::Main,
    };
    let green = Held::for_job(worker, matches!(job, Job::Main));
    green.interrupted.set(Some(worker.fibers.take(worker, &green, job)));
    Some(green)
}

/// A service that another worker keeps supplied never runs out of messages. Its turn ends after so many, because only
/// between turns can a scheduler move it to where its senders are.
const MESSAGES_IN_A_TURN: i64 = 1024;

/// Returns the green thread that is still held, and its place, if it has to go behind the others.
#[inline]
fn take_turn(worker: &'static Worker, mut green: Held) -> Option<(Held, Place)> {
    // For the dump's sake. Fibers that hand over to each other share one reading of the clock, until the next tick.
    let mut now = None;
    let last_message = worker.counts.messages.get() + MESSAGES_IN_A_TURN;
    loop {
        let Some(fiber) = next_fiber(worker, &green) else {
            green = green.rest(worker)?;
            green.absorb();
            continue;
        };
        let (fiber, pause) = relay(worker, fiber, now);
        // SAFETY: the fiber had the hold while it ran. If it paused in an inline call, it has let go of ours, and
        // leaves us that of the service which it called.
        green = unsafe { Held::from_raw(fiber.green.as_ptr()) };
        match pause {
            Pause::Done => worker.fibers.give(worker, &green, fiber),
            Pause::Parked => {
                now = now.filter(|_| !green.ready.is_empty());
                fiber.fiber.parked_at.set(*now.get_or_insert_with(clock::coarse));
            }
            Pause::Deferred | Pause::Yielded => {
                green.absorb();
                // SAFETY: the fiber has just stopped running.
                green.ready.push_back(unsafe { Queued::of_fiber(fiber) });
                if let Pause::Yielded = pause {
                    return Some((green, Place::Last));
                }
            }
            Pause::Preempted => {
                green.interrupted.set(Some(fiber));
                return Some((green, Place::Last));
            }
            Pause::Holding => {
                fiber.fiber.parked_at.set(clock::coarse());
                green.interrupted.set(Some(fiber));
                if fiber.fiber.parker.park(Parked::Holding) {
                    return None;
                }
            }
            Pause::Returned => {
                // SAFETY: the fiber has just stopped running, and has a job in the caller still.
                let woken = unsafe {
                    fiber.green.replace(worker.returning_to.get());
                    Held::post_wake(fiber)
                };
                woken.into_iter().for_each(|caller| caller.schedule(Some(worker), Place::Next));
            }
        }
        if worker.tick() {
            now = None;
            // Steady I/O refills a green thread as fast as it runs, so it would keep the worker for whole time slices.
            if worker.runtime().driver.check(worker) && worker.has_work() {
                return Some((green, Place::Back));
            }
        }
        if worker.counts.messages.get() > last_message && worker.runtime().workers.len() > 1 {
            return Some((green, Place::Back));
        }
    }
}

/// Runs a fiber, and gives the last that ran with its pause. Coroutines that hand over to each other, as those of a
/// channel do, each park with the next one ready. Such a step needs none of `take_turn`'s other decisions.
#[inline(always)]
fn relay(worker: &'static Worker, mut fiber: Cx, now: Option<u32>) -> (Cx, Pause) {
    loop {
        trace::begin(worker, fiber);
        let pause = fiber.resume(worker);
        trace::end(worker);
        let (Pause::Parked, Some(now), false) = (pause, now, worker.is_about_to_tick()) else { return (fiber, pause) };
        let Some(sibling) = fiber.green.get().take_sibling() else { return (fiber, pause) };
        fiber.fiber.parked_at.set(now);
        worker.tick();
        fiber = sibling;
    }
}

/// Handlers and coroutines take steps alternately, so that neither starves the other.
#[inline]
fn next_fiber(worker: &'static Worker, green: &Held) -> Option<Cx> {
    if let Some(fiber) = green.interrupted.take() {
        return Some(fiber);
    }
    if green.messages.is_empty() {
        green.absorb()
    } else {
        green.absorb_wakes()
    }
    loop {
        if green.can_serve() && (green.ready.is_empty() || !green.just_served.get()) {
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
        let task = unsafe { Producer::from_node(node) };
        if task.node.kind.get() == Kind::Coroutine {
            return Some(worker.fibers.take(worker, green, Job::Coroutine(task)));
        }
        green.count_coroutines(-1);
        task.free_abandoned(worker);
    }
}
