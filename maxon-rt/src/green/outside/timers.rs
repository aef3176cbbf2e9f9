//! Timers. A timer's deadline is rounded up to a [`TICK`]. Timers fire by deadline, and those with the same
//! one in the order they were armed.

use std::cell::RefCell;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use crate::green::{Cancelled, Cx, Wait, Worker, runtime};
use crate::platform::clock::{MILLISECOND, NEVER};
use crate::platform::sync::Lock;
use crate::seams::scheduler::Place;

const TICK: u64 = MILLISECOND / 16;

/// The instant that lies so far ahead.
pub fn deadline_after(cx: Cx, milliseconds: u64) -> u64 {
    cx.runtime().now().saturating_add(milliseconds.saturating_mul(MILLISECOND))
}

/// The timers of one deadline.
#[derive(Default)]
struct Bucket {
    /// By serial number. A timer that has been dropped has no fiber.
    timers: Vec<(u64, Option<Cx>)>,
    dropped: usize,
}

impl Bucket {
    fn fire(self, from: Option<&Worker>) {
        const LOOKAHEAD: usize = 8;
        for (index, (_, fiber)) in self.timers.iter().enumerate() {
            let later = self.timers.get(index + LOOKAHEAD).and_then(|timer| timer.1);
            later.inspect(|later| later.prefetch_for_wake());
            if let Some(fiber) = fiber {
                later.inspect(|later| fiber.woken_later.store(later.address(), Relaxed));
                fiber.wake(from, Place::Back);
            }
        }
    }

    fn remove(&mut self, serial: u64) {
        if let Ok(index) = self.timers.binary_search_by_key(&serial, |timer| timer.0) {
            self.timers[index].1 = None;
            self.dropped += 1;
        }
        if self.dropped * 2 > self.timers.len() {
            self.timers.retain(|timer| timer.1.is_some());
            self.dropped = 0;
        }
    }
}

pub struct Timers {
    /// By deadline, and the latest serial number.
    armed: Mutex<(BTreeMap<u64, Bucket>, u64)>,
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
        while let Some(entry) = armed.first_entry().filter(|entry| *entry.key() <= now) {
            entry.remove().fire(from);
        }
        self.earliest.store(armed.first_key_value().map_or(NEVER, |(deadline, _)| *deadline), SeqCst);
    }
}

/// Wakes a fiber at an instant, unless it is dropped first.
pub struct Timer {
    deadline: u64,
    serial: u64,
}

impl Timer {
    pub fn after(cx: Cx, milliseconds: u64) -> Timer {
        Timer::at(cx, deadline_after(cx, milliseconds))
    }

    pub fn at(cx: Cx, deadline: u64) -> Timer {
        let driver = &cx.runtime().driver;
        let timers = &driver.timers;
        if deadline > NEVER - TICK {
            return Timer { deadline: NEVER, serial: 0 };
        }
        let mut armed = timers.armed.locked();
        armed.1 += 1;
        let (deadline, serial) = (deadline.max(timers.fired_until.load(Acquire) + 1).next_multiple_of(TICK), armed.1);
        armed.0.entry(deadline).or_default().timers.push((serial, Some(cx)));
        if deadline < timers.earliest() {
            timers.earliest.store(deadline, SeqCst);
            drop(armed);
            driver.wake_by(deadline);
        }
        Timer { deadline, serial }
    }

    pub fn has_fired(&self) -> bool {
        self.deadline <= runtime::get().driver.timers.fired_until.load(Acquire)
    }

    /// `earliest` is left as it is: at worst the driver wakes once for nothing.
    fn disarm(&self) {
        if let Entry::Occupied(mut bucket) = runtime::get().driver.timers.armed.locked().0.entry(self.deadline) {
            bucket.get_mut().remove(self.serial);
            if bucket.get().timers.is_empty() {
                bucket.remove();
            }
        }
    }
}

impl Drop for Timer {
    #[inline]
    fn drop(&mut self) {
        if self.deadline != NEVER && !self.has_fired() {
            self.disarm();
        }
    }
}

/// The timer for a series of waits whose time limits are seldom reached, such as the reads of one connection.
///
/// It stays armed from one wait to the next. With a limit of 10 s for each read, a busy connection is woken once in
/// 10 s for nothing, and in return arms a timer only that often.
#[derive(Default)]
pub struct Alarm(RefCell<Option<(Cx, Timer)>>);

impl Alarm {
    /// Makes sure that the fiber is woken by `deadline`, or perhaps sooner. False if that has passed.
    #[inline]
    pub fn wake_by(&self, cx: Cx, deadline: u64) -> bool {
        let will_do =
            |(fiber, timer): &(Cx, Timer)| std::ptr::eq(*fiber, cx) && timer.deadline <= deadline && !timer.has_fired();
        deadline == NEVER || self.0.borrow().as_ref().is_some_and(will_do) || self.arm(cx, deadline)
    }

    /// It may be late by a thousandth of the time that is left, so that the limits of many waits share one bucket.
    fn arm(&self, cx: Cx, deadline: u64) -> bool {
        let left @ 1.. = deadline.saturating_sub(cx.runtime().now()) else { return false };
        let grain = (left / TICK / 2048).next_power_of_two() * TICK;
        self.0.replace(Some((cx, Timer::at(cx, deadline.checked_next_multiple_of(grain).unwrap_or(NEVER)))));
        true
    }
}

/// A cancel does not cut this short.
#[inline]
pub fn sleep(cx: Cx, milliseconds: u64) {
    let timer = Timer::after(cx, milliseconds);
    while !timer.has_fired() && !cx.is_unwinding() {
        cx.park(Wait::Outside("a timer"));
    }
    cx.stop_if_abandoned();
}

/// As `sleep`, but a cancel ends it.
pub fn pause(cx: Cx, milliseconds: u64) -> Result<(), Cancelled> {
    let timer = Timer::after(cx, milliseconds);
    cx.wait_until(Wait::Outside("a timer"), || timer.has_fired().then_some(()))
}
