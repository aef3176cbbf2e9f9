//! Green threads, and all that runs on them: coroutines, promises, services, parallel tasks and timers.
//!
//! | Folder | What it has |
//! |---|---|
//! | `context` | the calling fiber as this layer sees it: the pool, parking, waking and cancellation |
//! | `thread` | a green thread's record and queues, and how a worker runs one turn of it |
//! | `tasks` | the block behind a coroutine, a message or a parallel task; promises |
//! | `services` | spawning, sending, serving and stopping |
//! | `outside` | what wakes a fiber from outside the program: timers, I/O and helper threads |
//! | `process` | the one runtime: its start, its workers, time slices and its end |
//! | `reports` | panics, deadlocks and traces |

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
