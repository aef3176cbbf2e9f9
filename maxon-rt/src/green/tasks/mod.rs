//! Tasks and their promises. A task is one piece of work with a result: a coroutine, a message or a parallel task.

pub mod group;
pub mod parallel;
pub mod promise;
pub mod select;
pub mod task;
pub mod waiters;
mod watch;
