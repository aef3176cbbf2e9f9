//! The report of a deadlock: who waits for what, and where.

use std::fmt::Write;
use std::ptr::NonNull;

use crate::green::Wait;
use crate::green::context::pool;
use crate::green::tasks::task::Task;
use crate::green::thread::{Green, visit};
use crate::platform::fatal::{self, Exit};

const MAX_LINES: usize = 50;

/// Only while no fiber can run.
pub fn report() -> ! {
    let mut waits = Vec::new();
    for fiber in pool::all_fibers() {
        let Some(wait) = fiber.wait.get() else { continue };
        let start = waits.len();
        waits.push((fiber.green.as_ptr(), fiber.coroutine.get(), wait));
        waits.extend(visit::visits(fiber).map(|visit| (visit.caller, visit.coroutine, visit.wait)));
        waits[start..].reverse();
    }
    // SAFETY: a parked fiber keeps its green threads and its coroutines alive.
    let line = |&(green, task, wait): &(NonNull<Green>, Option<NonNull<Task>>, Wait)| unsafe {
        describe(green.as_ref(), task.map(|it| it.as_ref()), wait)
    };
    let mut lines: String = waits.iter().take(MAX_LINES).map(line).collect();
    if waits.len() > MAX_LINES {
        let _ = write!(lines, "\n  and {} more", waits.len() - MAX_LINES);
    }
    fatal::stop(Exit::Deadlock, format_args!("deadlock: main has not finished and nothing can ever run again{lines}"))
}

fn describe(green: &Green, coroutine: Option<&Task>, wait: Wait) -> String {
    match coroutine {
        Some(task) => format!("\n  coroutine '{}' of {green} waits for {wait}", task.kind.name),
        None => format!("\n  {green} waits for {wait}"),
    }
}
