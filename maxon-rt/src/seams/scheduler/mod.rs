//! Schedulers: on which processor, and when, each [`Turn`] runs.
//!
//! The runtime gives a scheduler turns, and the scheduler gives each back through [`Host::run`]. Mailboxes, stacks,
//! timers and deadlock detection lie behind the [`Host`], and exist once. `examples/fifo_scheduler.rs` is a whole
//! scheduler in one page, and [`contract::check`] tests one without a program.

pub mod contract;
mod host;
#[cfg(feature = "may")]
mod may;
mod native;
mod order;
#[cfg(feature = "sim")]
mod sim;

pub use self::host::{Caller, Host, Processor, Turn};

/// The schedulers of this build. The first is the default.
pub const BUILT_IN: &[Backend] = &[
    Backend { name: "native", create: native::create },
    #[cfg(feature = "may")]
    Backend { name: "may", create: may::create },
    #[cfg(feature = "sim")]
    Backend { name: "sim", create: sim::create },
];

/// The turn at the head of a queue is passed over at most this many times. The runtime looks at timers and I/O as
/// often. It is a prime, so as not to fall into step with a program's loop.
pub const FAIRNESS: u32 = 61;

/// A scheduler that `MAXON_SCHEDULER` can name.
#[derive(Clone, Copy)]
pub struct Backend {
    /// The value that chooses it.
    pub name: &'static str,
    /// Makes the scheduler, which leaves the host alone until [`Scheduler::run`].
    pub create: fn(Setup) -> Box<dyn Scheduler>,
}

/// What a scheduler is made from.
#[non_exhaustive]
pub struct Setup {
    /// The rest of the runtime.
    pub host: &'static dyn Host,
    /// At least one, in the order of their indices. A scheduler need not use them all.
    pub processors: Vec<Processor>,
    /// `MAXON_SEED`, or 0.
    pub seed: u64,
    /// Whether the program has asked for a fixed order of turns, by using one processor and no preemption. A
    /// scheduler that follows [`Place`] exactly gives the same order as the built-in ones.
    pub fixed_order: bool,
}

/// Where the runtime would like a turn to go among those that wait.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Place {
    /// Straight after the current one, which has woken it and will probably wait for it.
    Next,
    /// Behind those that are queued.
    Back,
    /// Behind those too that are queued later: it has yielded, or been preempted.
    Last,
}

/// What a scheduler must do:
///
/// 1. Run every turn that it is given exactly once, and let none wait for ever (see [`FAIRNESS`]).
/// 2. While it has nothing to run, keep one thread in [`Host::sleep`], since only that notices timers and I/O.
/// 3. Call [`Host::on_quiet`] each time that it runs out of work altogether.
///
/// The first three methods are all that it needs. The others are chances to be faster.
pub trait Scheduler: Send + Sync {
    /// Takes over the main thread, and runs the program's first turn and all that follow from it.
    fn run(&'static self, first: Turn) -> !;

    /// Queues a turn. `from` is `None` on a thread that has no processor, such as one that has done a blocking call.
    fn schedule(&self, from: Option<Caller>, turn: Turn, place: Place);

    /// Whether a turn is waiting that the caller's processor could run. A yield gives way only if so.
    fn has_work(&self, from: Caller) -> bool;

    /// Called once, before the program's first spawn. Until then there is at most one turn at a time, so a scheduler
    /// can put off starting its threads.
    fn go_parallel(&'static self) {}

    /// Gives back the turn with this [`Turn::id`], if it is the one that the caller's processor would run next. The
    /// runtime then does that work in place.
    fn take_back(&self, _from: Caller, _id: usize) -> Option<Turn> {
        None
    }

    /// Queues the first turn of a parallel task, whose parent may do the work before the scheduler comes to it.
    fn schedule_task(&self, from: Caller, task: Turn) {
        self.schedule(Some(from), task, Place::Back);
    }

    /// Says that a parent has just taken over a task. A scheduler that passes its latest tasks through
    /// [`Host::unless_spent`] keeps a recursive fan-out from queueing an entry for every task that it ever had.
    fn prune_tasks(&self, _from: Caller) {}

    /// How often a processor has taken work from another, for the program's statistics.
    fn steals(&self) -> u64 {
        0
    }

    /// `Some` if runs must repeat exactly.
    fn simulation(&self) -> Option<&dyn Simulation> {
        None
    }
}

/// A scheduler that keeps the time and makes every open choice itself. It uses only the first processor, and the
/// runtime starts no thread beside it.
pub trait Simulation: Sync {
    /// The time in nanoseconds.
    fn now(&self) -> u64;

    /// Whether the caller of an idle service, or the parent of a task that has not started, is to run it in place.
    fn may_run_inline(&self) -> bool;

    /// Asked at every loop poll: whether the time slice is over.
    fn is_slice_over(&self) -> bool;

    /// Whether a green thread that has just sent, spawned or printed is to be preempted.
    fn is_overtaken(&self) -> bool;
}
