//! The figures that `Runtime.stats()` and the dump give. Each worker counts for itself, and they are added up here.

use crate::green::Runtime;
use crate::values::heap;

/// Names and values, in the order of the library's `RuntimeStats`. From any thread.
pub fn counters(runtime: &Runtime) -> [(&'static str, i64); 7] {
    let counters = [
        ("services", runtime.total(|counts| &counts.services)),
        ("coroutines", runtime.total(|counts| &counts.coroutines)),
        ("messages", runtime.total(|counts| &counts.messages)),
        ("steals", runtime.scheduler.steals() as i64),
        ("preemptions", runtime.total(|counts| &counts.preemptions)),
        ("restarts", runtime.total(|counts| &counts.restarts)),
        ("heap bytes", heap::bytes_in_use(runtime.workers.iter().map(|worker| &worker.heap)) as i64),
    ];
    // An end on one worker may be seen without its beginning on another.
    counters.map(|(name, value)| (name, value.max(0)))
}

/// The reactor's name. Asking opens it, so that a program which has done no I/O yet learns what it will get.
pub fn reactor(runtime: &Runtime) -> &'static str {
    runtime.driver.try_reactor().and_then(|_| runtime.driver.choice()).map_or("none", |(name, _)| name)
}
