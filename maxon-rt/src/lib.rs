//! The runtime of compiled Maxon programs: memory, strings, green threads, timers and I/O.
//!
//! Programs reach it through the C header `include/maxon_rt.h`. The Rust interface is for building a runtime of your
//! own around a [`reactor::Reactor`] of your own: see [`start`], and `examples/poll_reactor.rs`.
//!
//! ```
//! // The reactors in this build, in the order in which `auto` tries them.
//! for backend in maxon_rt::reactor::BUILT_IN {
//!     println!("{}: {}", backend.name, if (backend.open)().is_ok() { "usable" } else { "refused" });
//! }
//! ```
//!
//! From the bottom up:
//!
//! | Modules | Job |
//! |---|---|
//! | `memory`, `text`, `walk`, `output` | the allocator, counts, strings, the ownership walk, printing |
//! | `protocol` | the three lock-free words: inbox, parker, outcome |
//! | `fiber` | growable stacks, parking and waking |
//! | `green` | green threads: turns, coroutines, promises, services, parallel tasks |
//! | `scheduler` | where a turn runs: `native`, `may`, `sim` |
//! | `reactor` | how I/O completes: `io-uring`, `polling` |
//! | `driver`, `time`, `helpers`, `preempt` | what wakes a fiber from outside |
//! | `system` | sockets, files, child processes and the environment, for the standard library |
//! | `runtime`, `settings`, `lifecycle`, `fatal`, `trace` | start, end and reports |

pub mod abi;
pub mod reactor;

mod driver;
mod fatal;
mod fiber;
mod green;
mod helpers;
mod lifecycle;
mod memory;
mod output;
mod preempt;
mod protocol;
mod runtime;
mod scheduler;
mod settings;
mod sync;
mod system;
mod text;
mod time;
mod trace;
mod walk;
mod worker;

pub use runtime::start;
