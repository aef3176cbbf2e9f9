//! Clocks and timers. Timers fire by deadline, and those with the same deadline in the order they were armed.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::time::SystemTime;

use crate::fiber::{Cx, Wait};
use crate::scheduler::Place;
use crate::sync::Lock;
use crate::worker::Worker;

/// In nanoseconds, as all instants and durations here are.
pub const MILLISECOND: u64 = 1_000_000;
pub const NEVER: u64 = u64::MAX;
/// What the wall clock of a simulation says when its monotonic clock says 0: the start of the year 2000.
const SIMULATED_EPOCH: u64 = 946_684_800;

pub fn monotonic() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: a valid place to write, and a clock that every system has.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1000 * MILLISECOND + now.tv_nsec as u64
}

/// The instant that lies so far ahead.
pub fn deadline_after(cx: Cx, milliseconds: u64) -> u64 {
    cx.runtime().now().saturating_add(milliseconds.saturating_mul(MILLISECOND))
}

/// A deadline and a serial number.
type Key = (u64, u64);

pub struct Timers {
    armed: Mutex<(BTreeMap<Key, Cx>, u64)>,
    earliest: AtomicU64,
    /// Every timer up to this instant has fired.
    fired_until: AtomicU64,
}

impl Timers {
    pub fn new() -> Timers {
        Timers { armed: Mutex::default(), earliest: AtomicU64::new(NEVER), fired_until: AtomicU64::new(0) }
    }

    /// No timer is due before this.
    pub fn earliest(&self) -> u64 {
        self.earliest.load(SeqCst)
    }

    pub fn fire(&self, now: u64, from: Option<&Worker>) {
        if now < self.earliest() {
            return;
        }
        // The lock is kept while waking, so that two threads that fire at once cannot change the order.
        let (armed, _) = &mut *self.armed.locked();
        self.fired_until.fetch_max(now, Release);
        while let Some(entry) = armed.first_entry().filter(|entry| entry.key().0 <= now) {
            entry.remove().wake(from, Place::Back);
        }
        self.earliest.store(armed.first_key_value().map_or(NEVER, |(key, _)| key.0), SeqCst);
    }
}

/// Wakes a fiber at an instant, unless it is dropped first.
pub struct Timer {
    timers: &'static Timers,
    key: Key,
}

impl Timer {
    pub fn after(cx: Cx, milliseconds: u64) -> Timer {
        Timer::at(cx, deadline_after(cx, milliseconds))
    }

    pub fn at(cx: Cx, deadline: u64) -> Timer {
        let driver = &cx.runtime().driver;
        let timers = &driver.timers;
        if deadline == NEVER {
            return Timer { timers, key: (NEVER, 0) };
        }
        let mut armed = timers.armed.locked();
        armed.1 += 1;
        let key = (deadline.max(timers.fired_until.load(Acquire) + 1), armed.1);
        armed.0.insert(key, cx);
        if key.0 < timers.earliest() {
            timers.earliest.store(key.0, SeqCst);
            drop(armed);
            driver.wake_by(key.0);
        }
        Timer { timers, key }
    }

    pub fn has_fired(&self) -> bool {
        self.key.0 <= self.timers.fired_until.load(Acquire)
    }
}

impl Drop for Timer {
    /// `earliest` is left as it is: at worst the driver wakes once for nothing.
    fn drop(&mut self) {
        if self.key.0 != NEVER && !self.has_fired() {
            self.timers.armed.locked().0.remove(&self.key);
        }
    }
}

/// A coroutine that is dropped while it sleeps wakes early. One that was dropped before sleeps in full.
#[unsafe(no_mangle)]
pub extern "C" fn mx_sleep(cx: Cx, milliseconds: u64) {
    let (timer, was_dropped) = (Timer::after(cx, milliseconds), cx.is_dropped());
    while !timer.has_fired() && cx.is_dropped() == was_dropped {
        cx.park(Wait::Outside("a timer"));
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_clock_nanos(cx: Cx) -> u64 {
    cx.runtime().now()
}

#[unsafe(no_mangle)]
extern "C" fn mx_unix_seconds(cx: Cx) -> u64 {
    match cx.runtime().scheduler.virtual_time() {
        Some(now) => SIMULATED_EPOCH + now / (1000 * MILLISECOND),
        None => SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
    }
}
