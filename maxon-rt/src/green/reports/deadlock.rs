//! The report of a deadlock.

use super::waits;
use crate::platform::fatal::{self, Exit};

/// Only while no fiber can run.
pub fn report() -> ! {
    // SAFETY: the caller's promise.
    let lines = unsafe { waits::describe(&[], false) };
    fatal::stop(Exit::Deadlock, format_args!("deadlock: main has not finished and nothing can ever run again{lines}"))
}
