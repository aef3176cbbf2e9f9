//! Green threads, and all that runs on them: coroutines, promises, services, parallel tasks and timers.
//!
//! # Words
//!
//! - A **green thread** is `main`, a service or a parallel task. It owns its values, and runs on one OS thread at a time.
//! - A **fiber** is a stack. A green thread borrows one for each **job**: a coroutine, or the work of its **owner**,
//!   which is `main` itself, a run of plain handlers, or the body of a parallel task.
//! - A **worker** is what one processor needs to run green threads: a heap, idle fibers and some counters.
//! - A **step** is one fiber running until it pauses. A **turn** is a worker running one green thread's steps.
//! - To **hold** a green thread is to have the one right to run it. An idle one is held by nobody.
//! - A fiber **parks** to wait. Its siblings, the other fibers of its green thread, run meanwhile, unless it parks
//!   *holding* the green thread, as it does for a `print` to a full pipe.
//! - A **visit** is an awaited call to an idle service, which the caller runs on its own stack.
//! - A **tenant** is a coroutine that shares one stack with others. Its frames are copied away while it is parked.
//! - A **life** of a supervised service lasts from one run of its factory to the next panic.
//!
//! # Invariants
//!
//! 1. At most one thread holds a green thread, and only that thread touches the green thread's queues, flags, fibers
//!    and values. The hold changes hands through the inbox word or a scheduler's queue, and both order the memory
//!    accesses of one holder before those of the next. That is why plain `Cell`s and plain counts are enough.
//! 2. A green thread that has something to do is held: it is running, it is in a scheduler's queue, or one of its
//!    fibers is parked holding it. Whoever posts to an idle one gets the hold in the same atomic step.
//! 3. A green thread's record is freed by its holder, once no handle, no fiber and no queued node refers to it.
//! 4. A task is freed exactly once, by whichever of its producer and its consumer gives it up last.
//! 5. Any park may end for no reason, so every wait checks its own condition again. And the memory of a fiber's
//!    context is never used for anything else. Together these make a late wake-up harmless, so none is ever withdrawn.
//! 6. Nothing outside a parked fiber points into its stack, so a tenant's frames can be moved. A visit would break
//!    that rule, so a tenant makes none.
//! 7. A fiber may be on another OS thread after any pause. It keeps no lock, no thread-local address and no reference
//!    to its worker across one.
//! 8. Each parked fiber is counted as waiting either for the outside world or for the program. If no turn is running
//!    or queued and nothing waits for the outside world, nothing can ever run again.
//!
//! # Contents
//!
//! | Folder | What it has |
//! |---|---|
//! | `context` | the calling fiber as this layer sees it: the pool, parking, waking and cancellation |
//! | `thread` | a green thread's record and queues, and how a worker runs one turn of it |
//! | `tasks` | the block behind a coroutine, a message or a parallel task; promises, `awaitAny` and task groups |
//! | `services` | spawning, sending, serving, stopping and restarting |
//! | `outside` | what wakes a fiber from outside the program: timers, I/O and helper threads |
//! | `process` | the one runtime: its start, its workers, time slices and its end |
//! | `reports` | panics, deadlocks, the dump on `SIGQUIT`, statistics and traces |

mod context;
pub mod descriptors;
pub mod outside;
pub mod process;
pub mod reports;
pub mod services;
pub mod tasks;
pub mod thread;

pub use self::context::{Cancelled, Context, Cx, Pause, Wait};
pub use self::outside::timers::{self, Timer};
pub use self::outside::{helpers, io};
pub use self::process::runtime::{self, Runtime};
pub use self::process::worker::Worker;
