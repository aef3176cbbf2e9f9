//! The two parts of the runtime that can be swapped: the [`scheduler`] decides where and when a turn runs, and the
//! [`reactor`] how an I/O operation completes. Neither knows what a turn or an operation is for.

pub mod reactor;
pub mod scheduler;
