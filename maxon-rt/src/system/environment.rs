//! The process's surroundings: arguments, variables, paths and the time of day.

use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Strings;
use crate::green::Cx;
use crate::values::{Array, Owned, Str};

fn strings(cx: Cx, items: impl Iterator<Item: AsRef<[u8]>>) -> Strings {
    Array::from_vec(cx.heap(), items.map(|item| Str::create(cx.heap(), item.as_ref())).collect())
}

fn path_or_empty(cx: Cx, path: io::Result<PathBuf>) -> Owned<Str> {
    Str::create(cx.heap(), path.unwrap_or_default().as_os_str().as_encoded_bytes())
}

pub fn arguments(cx: Cx) -> Strings {
    strings(cx, cx.runtime().arguments.iter())
}

pub fn variables(cx: Cx) -> Strings {
    strings(
        cx,
        std::env::vars_os().map(|(name, value)| [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat()),
    )
}

pub fn executable_path(cx: Cx) -> Owned<Str> {
    path_or_empty(cx, std::env::current_exe())
}

pub fn current_directory(cx: Cx) -> Owned<Str> {
    path_or_empty(cx, std::env::current_dir())
}

/// A simulation starts with the year 2000.
pub fn unix_nanos(cx: Cx) -> u64 {
    const SIMULATED_EPOCH: u64 = 946_684_800_000_000_000;
    #[cfg(unix)]
    if let Some(simulation) = cx.runtime().simulation {
        return SIMULATED_EPOCH.saturating_add(simulation.now());
    }
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as u64)
}

/// The same in whole seconds, which costs less.
#[cfg(unix)]
pub fn unix_seconds(cx: Cx) -> u64 {
    if cx.runtime().is_simulated() { unix_nanos(cx) / 1_000_000_000 } else { crate::platform::clock::unix_seconds() }
}
