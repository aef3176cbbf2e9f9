//! What wakes a fiber from outside the program: timers, the reactor and helper threads. A fiber that waits for one of
//! these is never part of a deadlock.

pub mod driver;
pub mod helpers;
pub mod io;
pub mod timers;
