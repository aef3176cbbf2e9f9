//! Schedulers: where and when a runnable green thread takes its turn. Mailboxes, stacks, timers and deadlock
//! detection lie above this seam, and exist once.

#[cfg(feature = "may")]
mod may;
mod native;
mod order;
#[cfg(feature = "sim")]
mod sim;

use crate::fatal::{self, Exit};
use crate::green::Runnable;
use crate::runtime::Runtime;
use crate::settings::Settings;
use crate::worker::Worker;

/// Where a turn goes among those that wait.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Straight after the current one, which has woken it and will probably wait for it.
    Next,
    /// Behind those that are queued.
    Back,
    /// Behind those too that are queued later: it has yielded, or been preempted.
    Last,
}

/// A scheduler runs every turn that it is given exactly once, and passes none over more than
/// [`FAIRNESS`](crate::worker::FAIRNESS) times at the head of its queue. While it has nothing to run it sleeps in the
/// driver, and each time that it runs out of work altogether it calls [`on_quiet`](crate::lifecycle::on_quiet).
pub trait Scheduler: Send + Sync {
    /// How many workers it needs.
    fn workers(&self) -> usize;

    /// Takes over the main thread, and runs [`Runnable::main`] and all that follows from it.
    fn run(&'static self, runtime: &'static Runtime) -> !;

    /// `from` is the caller's worker, if it has one.
    fn schedule(&self, from: Option<&Worker>, turn: Runnable, place: Place);

    /// Gives up the turn with this raw address, if it is the one that the worker would take next.
    fn take_back(&self, _worker: &Worker, _turn: *mut u8) -> bool {
        false
    }

    /// For a new parallel task, which its parent may run before the scheduler does.
    fn schedule_task(&self, from: &Worker, task: Runnable) {
        self.schedule(Some(from), task, Place::Back);
    }

    /// Forgets the latest tasks, as far as their parents have run them. Otherwise a recursive fan-out would keep an
    /// entry for every task that it ever had.
    fn prune_tasks(&self, worker: &Worker);

    /// Whether a yield on this worker would let another green thread run.
    fn has_work(&self, worker: &Worker) -> bool;

    /// Called once, before the first spawn.
    fn go_parallel(&'static self, _runtime: &'static Runtime) {}

    /// Whether the caller of an idle service, or the parent of a task that has not started, may run it in place.
    fn may_run_inline(&self) -> bool {
        true
    }

    /// Whether runs must repeat exactly. The runtime then starts no thread of its own, and every loop poll asks
    /// `confirm_preemption`.
    fn is_simulated(&self) -> bool {
        false
    }

    fn confirm_preemption(&self) -> bool {
        true
    }

    /// Whether a green thread that has just sent, spawned or printed is to be preempted. Only a simulation is asked.
    fn is_overtaken(&self) -> bool {
        false
    }

    /// The time in nanoseconds, if the scheduler keeps its own.
    fn virtual_time(&self) -> Option<u64> {
        None
    }
}

/// Makes a scheduler for so many processors.
type Constructor = fn(&Settings, usize) -> Box<dyn Scheduler>;

const BUILT_IN: &[(&str, Constructor)] = &[
    ("native", |_, processors| Box::new(native::Native::new(processors))),
    #[cfg(feature = "may")]
    ("may", |_, processors| Box::new(may::May::new(processors))),
    #[cfg(feature = "sim")]
    ("sim", |settings, _| Box::new(sim::Sim::new(settings))),
];

pub fn choose(settings: &Settings, processors: usize) -> Box<dyn Scheduler> {
    let choice = &settings.scheduler;
    let Some((_, construct)) = BUILT_IN.iter().find(|(name, _)| name == choice) else {
        let known = BUILT_IN.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        fatal::stop(Exit::Failure, format_args!("this runtime has no scheduler '{choice}'; it has {known}"));
    };
    construct(settings, processors)
}
