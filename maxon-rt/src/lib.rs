//! The runtime of compiled Maxon programs: memory, strings, green threads, timers and I/O.
//!
//! Programs reach it through the C header `include/maxon_rt.h`. The Rust interface is for building a runtime of your
//! own around a [`scheduler::Scheduler`] or a [`reactor::Reactor`] of your own: see [`start_with`] and `examples/`.
//!
//! ```
//! // The reactors in this build, in the order in which `auto` tries them.
//! for backend in maxon_rt::reactor::BUILT_IN {
//!     println!("{}: {}", backend.name, if (backend.open)().is_ok() { "usable" } else { "refused" });
//! }
//! ```
//!
//! The modules are layers. Each uses only those above it in this table, and `tests/layers.rs` holds it to that. One
//! that must call the other way does so through a trait of its own.
//!
//! | Layer | What it has |
//! |---|---|
//! | `platform` | clocks, mappings, threads, the standard streams and fatal exits |
//! | `values` | the allocator, counts, arrays, text and the ownership walk |
//! | `fibers` | growable stacks, switching, and the lock-free protocols |
//! | `seams` | the [`scheduler`] and [`reactor`] traits, and their back ends |
//! | `green` | green threads, coroutines, promises, services, parallel tasks and timers |
//! | `system` | sockets, files, child processes and the environment, for the standard library |
//! | `entry` | every `mx_` function, from which the header is generated |
//!
//! On WebAssembly there are no `fibers` and no `seams`, and `green/solo.rs` stands in for `green`.

#![cfg_attr(not(unix), allow(unused, reason = "the layers that are left out use the rest"))]

mod entry;
#[cfg(unix)]
mod fibers;
#[cfg_attr(not(unix), path = "green/solo.rs")]
mod green;
mod platform;
#[cfg(unix)]
mod seams;
mod system;
mod values;

/// The descriptors that a compiled program hands to the runtime, laid out as in `maxon_rt.h`.
pub mod abi {
    pub use crate::green::Context;
    pub use crate::green::descriptors::*;
    pub use crate::values::{Site, Text};
}

#[cfg(unix)]
pub use entry::start::start;
#[cfg(unix)]
pub use green::runtime::{Backends, start_with};
pub use platform::faults::Allocator;
#[cfg(unix)]
pub use seams::{reactor, scheduler};
