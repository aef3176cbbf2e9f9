//! Who waits for what, and where. Fibers that would have the same line share one.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ptr::NonNull;

use crate::green::context::pool;
use crate::green::tasks::task::Task;
use crate::green::thread::{Green, visit};
use crate::green::{Cx, Wait};
use crate::platform::clock;
use crate::values::At;
use crate::values::heap::reclaim;

pub const MAX_LINES: usize = 50;

struct Line {
    /// How many different lines came before it.
    order: usize,
    fibers: usize,
    /// In tenths of a second. `None` for a fiber that is running.
    longest: Option<u32>,
}

/// The lines, each of which starts with a line break.
///
/// # Safety
/// No fiber runs meanwhile.
pub unsafe fn describe(running: &[Cx], with_times: bool) -> String {
    let _reading = reclaim::hold_off();
    let (mut lines, mut text, now) = (BTreeMap::<String, Line>::new(), String::new(), clock::coarse());
    let parked = pool::all_fibers().into_iter().filter(|fiber| fiber.wait.get().is_some());
    for fiber in running.iter().copied().chain(parked) {
        let waited = fiber.wait.get().map(|_| now.saturating_sub(fiber.fiber.parked_at.get()));
        let mut waiters = vec![(fiber.green.as_ptr(), fiber.coroutine.get(), fiber.wait.get())];
        waiters.extend(visit::visits(fiber).map(|visit| (visit.caller, visit.coroutine, Some(visit.wait))));
        for (depth, &(green, coroutine, wait)) in waiters.iter().enumerate().rev() {
            text.clear();
            // SAFETY: a fiber that has a job keeps its green threads and its coroutines alive.
            unsafe { write_waiter(&mut text, green, coroutine, wait) };
            if depth == 0 && wait.is_some_and(|wait| !wait.has_site()) {
                let _ = write!(text, "{}", At(fiber.fiber.site.get()));
            }
            if let Some(line) = lines.get_mut(&text) {
                (line.fibers, line.longest) = (line.fibers + 1, line.longest.max(waited));
            } else {
                lines.insert(text.clone(), Line { order: lines.len(), fibers: 1, longest: waited });
            }
        }
    }
    let mut lines = Vec::from_iter(lines);
    lines.sort_unstable_by_key(|(_, line)| line.order);
    listed(lines.into_iter().map(|(text, Line { fibers, longest, .. })| {
        let time = longest.filter(|_| with_times).map(|tenths| format!("{}.{} s", tenths / 10, tenths % 10));
        match (fibers, time) {
            (1, None) => text,
            (1, Some(time)) => format!("{text} ({time})"),
            (_, None) => format!("{text} ({fibers} of them)"),
            (_, Some(time)) => format!("{text} ({fibers} of them, up to {time})"),
        }
    }))
}

/// Indents the first few lines, and counts the rest.
pub fn listed(mut lines: impl Iterator<Item = String>) -> String {
    let mut list: String = lines.by_ref().take(MAX_LINES).map(|line| format!("\n  {line}")).collect();
    if let rest @ 1.. = lines.count() {
        let _ = write!(list, "\n  and {rest} more");
    }
    list
}

/// # Safety
/// The green thread and the coroutine are alive.
unsafe fn write_waiter(out: &mut String, green: NonNull<Green>, coroutine: Option<NonNull<Task>>, wait: Option<Wait>) {
    // SAFETY: the caller's promise.
    let (green, coroutine) = unsafe { (green.as_ref(), coroutine.map(|task| task.as_ref().kind)) };
    if let Some(kind) = coroutine {
        let _ = write!(out, "{} '{}' of ", if kind.overlaps { "handler" } else { "coroutine" }, kind.name);
    }
    let _ = match wait {
        Some(wait) => write!(out, "{green} waits for {wait}"),
        None => write!(out, "{green} is running"),
    };
}
