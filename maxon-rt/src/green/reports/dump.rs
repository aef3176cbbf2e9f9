//! What `SIGQUIT` writes: the back ends, the counters, the services by type, and who waits for what.

use std::collections::BTreeMap;

use super::{stats, waits};
use crate::green::Runtime;
use crate::green::process::halt;
use crate::green::thread::{Green, queue};
use crate::values::heap::{self, reclaim};

#[derive(Default)]
struct Group {
    services: usize,
    /// Those that are running, or waiting for a worker.
    active: usize,
    messages: usize,
    fullest: usize,
}

/// For a thread that is no worker's.
pub fn describe(runtime: &Runtime) -> String {
    let counters = stats::counters(runtime).map(|(name, value)| format!("{name} {value}")).join(", ");
    // SAFETY: every worker is halted.
    let details = halt::during(runtime, |running| unsafe {
        format!("services:{}\nwaits:{}", or_none(services()), or_none(waits::describe(&running, true)))
    });
    let details = details.unwrap_or_else(|workers| {
        format!("no details: {workers} worker(s) stayed in a blocking call or in a loop that cannot be preempted")
    });
    let (scheduler, workers, reactor) = (&runtime.settings.scheduler, runtime.workers.len(), reactor(runtime));
    format!("scheduler: {scheduler}, {workers} worker(s)\nreactor: {reactor}\ncounters: {counters}\n{details}\n")
}

fn or_none(lines: String) -> String {
    if lines.is_empty() { " none".into() } else { lines }
}

fn reactor(runtime: &Runtime) -> String {
    match runtime.driver.choice() {
        None => "none is open, since the program has needed none".into(),
        Some((name, _)) if runtime.settings.reactor != "auto" => format!("{name}, asked for by name"),
        Some((name, [])) => format!("{name}, the first choice of auto"),
        Some((name, refusals)) => format!("{name}, since auto was refused {}", refusals.join("; ")),
    }
}

/// A line for each type, those with the most messages waiting first.
///
/// # Safety
/// No worker moves meanwhile.
unsafe fn services() -> String {
    let _reading = reclaim::hold_off();
    let mut groups = BTreeMap::<&[u8], Group>::new();
    for record in heap::all_records::<Green>() {
        // SAFETY: a record that is not in use has no service type.
        let service = unsafe { record.as_ref() };
        let Some(kind) = service.service.get().filter(|_| !service.stopped.get()) else { continue };
        // SAFETY: the caller's promise.
        let messages = unsafe { queue::count_messages(&service.inbox, &service.messages) };
        let group = groups.entry(kind.name.bytes()).or_default();
        group.services += 1;
        group.active += usize::from(service.inbox.is_held());
        group.messages += messages;
        group.fullest = group.fullest.max(messages);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_unstable_by_key(|(name, group)| (std::cmp::Reverse(group.messages), *name));
    waits::listed(groups.into_iter().map(|(name, Group { services, active, messages, fullest })| {
        let name = String::from_utf8_lossy(name);
        format!(
            "{name}: {services} alive, {active} active, {messages} messages waiting, {fullest} in the fullest mailbox"
        )
    }))
}
