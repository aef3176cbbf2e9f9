//! What a scheduler is given: turns, the processors that run them, and the rest of the runtime behind a trait.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::time::Duration;

/// The right to run one green thread until it waits or its time slice ends. It is one pointer wide.
#[must_use = "a turn that is dropped never runs"]
pub struct Turn(NonNull<u8>);

// SAFETY: a turn is the only right to what it points to.
unsafe impl Send for Turn {}

impl Turn {
    /// Tells the turns that are waiting apart.
    #[inline]
    pub fn id(&self) -> usize {
        self.0.addr().get()
    }

    /// For keeping a turn in an atomic. The pointer is not null, and its address is the turn's [`id`](Turn::id).
    #[inline]
    pub fn into_raw(self) -> NonNull<u8> {
        self.0
    }

    /// # Safety
    /// `raw` came from [`into_raw`](Turn::into_raw), and is not used again.
    #[inline]
    pub unsafe fn from_raw(raw: NonNull<u8>) -> Turn {
        Turn(raw)
    }
}

/// The right to run turns, one at a time. It can move between threads, but there is only one for each index.
pub struct Processor(usize);

impl Processor {
    /// So many processors, for one host.
    pub(crate) fn all(count: usize) -> Vec<Processor> {
        (0..count).map(Processor).collect()
    }

    /// Counted from 0.
    #[inline]
    pub fn index(&self) -> usize {
        self.0
    }
}

/// Says that a call comes from the thread that is using a processor. It cannot leave that call.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    index: usize,
    in_turn: bool,
    thread: PhantomData<*const &'a ()>,
}

impl Caller<'_> {
    #[inline]
    pub(crate) fn new(index: usize, in_turn: bool) -> Self {
        Caller { index, in_turn, thread: PhantomData }
    }

    /// That of the processor.
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    /// Whether a turn is running, which may go on for long. If not, the processor is about to return to the scheduler.
    #[inline]
    pub fn is_in_turn(self) -> bool {
        self.in_turn
    }
}

/// The runtime, as a scheduler sees it. `run`, `sleep`, `check` and `fire_timers` call back into
/// [`schedule`](super::Scheduler::schedule), so hold no lock of the scheduler's across them.
pub trait Host: Sync {
    /// Runs a turn on the calling thread.
    fn run(&self, processor: &mut Processor, turn: Turn);

    /// Blocks until a timer is due, I/O completes, `limit` has passed or someone interrupts, and then schedules
    /// whatever has become runnable. Only one thread at a time sleeps here.
    fn sleep(&self, processor: Option<&mut Processor>, limit: Option<Duration>);

    /// Ends the current `sleep`, or else the next.
    fn interrupt(&self);

    /// Hands batched I/O to the system, and spare memory too. Due before a processor goes idle other than in `sleep`.
    fn flush(&self, processor: &mut Processor);

    /// For when no turn is running and none is queued, which the scheduler must keep so during the call. Ends the
    /// program if it is deadlocked. A turn that it returns is run like any other.
    fn on_quiet(&self) -> Option<Turn>;

    /// Does what `sleep` does, without blocking.
    fn check(&self, processor: &mut Processor);

    /// A number that goes up as a turn begins and as it ends on the processor with this index.
    fn turns(&self, index: usize) -> u64;

    /// How many messages have been handled on the processor with this index.
    fn messages(&self, _index: usize) -> u64 {
        0
    }

    /// How many operations of the reactor have ended on the processor with this index.
    fn operations(&self, _index: usize) -> u64 {
        0
    }

    /// Gives a turn back, unless it is that of a task which its parent has run.
    fn unless_spent(&self, turn: Turn) -> Option<Turn>;

    /// For a simulation: schedules what waits for the timers that are due at `now`.
    fn fire_timers(&self, processor: &mut Processor, now: u64);

    /// For a simulation: the instant to which time may jump, if nothing but timers is awaited.
    fn next_event(&self) -> Option<u64>;
}
