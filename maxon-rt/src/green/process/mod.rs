//! The one runtime of a process: its settings, its start, its workers, their time slices, and its end.

pub mod halt;
mod host;
pub mod library;
pub mod lifecycle;
pub mod preempt;
pub mod runtime;
pub mod settings;
pub mod worker;
