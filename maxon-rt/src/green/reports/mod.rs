//! What the runtime tells the user about a program: panics, deadlocks, dumps, statistics and traces.

pub mod deadlock;
mod dump;
pub mod operator;
pub mod panic;
pub mod stats;
pub mod trace;
mod waits;
