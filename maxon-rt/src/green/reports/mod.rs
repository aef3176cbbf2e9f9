//! What the runtime tells the user about a program: panics, deadlocks and traces.

pub mod deadlock;
pub mod panic;
pub mod trace;
