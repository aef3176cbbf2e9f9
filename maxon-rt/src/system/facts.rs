//! The bookkeeping of a program that is built with `--verify-facts`.
//!
//! While a function of the user's runs, it has a [`Watch`], which holds the paths that its summary says it may write.
//! The program reports each record that it reads out of another. A watch notes of each such record whether it is older
//! than the call, and how far along the listed paths the way to it has come. An old record may be written only at the
//! end of a path.
//!
//! Steps are numbers that the compiler picks, and records are their addresses.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::green::Cx;
use crate::platform::fatal::{self, Exit};
use crate::values::heap;

/// The step that ends a path.
const END: i64 = 0;
/// The step that stands for one or more others.
const BELOW: i64 = 1;

/// A coroutine or handler. A handler may borrow its sender's fiber, so it takes both the fiber and the green thread.
type Runner = (usize, usize);

#[derive(Default)]
struct Watches {
    /// The calls that are under way, outermost first.
    open: FxHashMap<Runner, Vec<Watch>>,
    /// A number for each record that a watch has met, which goes when the record is freed and its address is used again.
    serials: FxHashMap<usize, u64>,
    latest_serial: u64,
}

static WATCHES: LazyLock<Mutex<Watches>> = LazyLock::new(|| {
    heap::on_system_free(|address| _ = watches().serials.remove(&address));
    Mutex::default()
});

fn watches() -> MutexGuard<'static, Watches> {
    WATCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One call.
struct Watch {
    function: i64,
    title: String,
    /// The listed paths, one after the other, each closed by [`END`].
    steps: Vec<i64>,
    records: FxHashMap<u64, Record>,
}

#[derive(Clone, Default)]
struct Record {
    age: Age,
    /// The positions in [`Watch::steps`] of the steps that may come next.
    positions: Vec<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Age {
    #[default]
    Unknown,
    /// It has been reached from a parameter or a global.
    Old,
    /// The call has stored it without having reached it so, and has therefore made it.
    New,
}

/// Keeps a watch open. A recursive call has none of its own, since the outermost call answers for it.
pub struct Guard(Option<Runner>);

impl Drop for Guard {
    fn drop(&mut self) {
        let (Some(runner), open) = (self.0, &mut watches().open) else { return };
        if open.get_mut(&runner).is_some_and(|calls| calls.pop().is_some() && calls.is_empty()) {
            open.remove(&runner);
        }
    }
}

impl Watch {
    /// The positions at which the listed paths start.
    fn starts(&self) -> Vec<usize> {
        (0..self.steps.len()).filter(|&position| position == 0 || self.steps[position - 1] == END).collect()
    }

    /// Notes that `step` has led to a record from a place that was at `positions`.
    fn reach(&mut self, positions: &[usize], step: i64, serial: u64, age: Age) {
        let record = self.records.entry(serial).or_default();
        for &position in positions {
            match self.steps[position] {
                BELOW => record.positions.extend([position, position + 1]),
                next => record.positions.extend((next == step).then_some(position + 1)),
            }
        }
        record.positions.sort_unstable();
        record.positions.dedup();
        if record.age == Age::Unknown {
            record.age = age;
        }
    }
}

fn runner(cx: Cx) -> Runner {
    (std::ptr::from_ref(cx).addr(), std::ptr::from_ref(cx.green.get()).addr())
}

/// Calls `visit` with each watch of the caller, the innermost first, and with the serials of `records`. Zero is no record.
fn with_watches<const N: usize>(cx: Cx, records: [i64; N], mut visit: impl FnMut(&mut Watch, [u64; N])) {
    let Watches { open, serials, latest_serial } = &mut *watches();
    let Some(calls) = open.get_mut(&runner(cx)).filter(|_| !records.contains(&0)) else { return };
    let serials = records.map(|address| {
        *latest_serial += 1;
        *serials.entry(address as usize).or_insert(*latest_serial)
    });
    calls.iter_mut().rev().for_each(|watch| visit(watch, serials));
}

/// Opens the watch of a call.
pub fn enter(cx: Cx, function: i64, steps: &[i64], title: &[u8]) -> Guard {
    let open = &mut watches().open;
    let calls = open.entry(runner(cx)).or_default();
    if calls.iter().any(|watch| watch.function == function) {
        return Guard(None);
    }
    let title = String::from_utf8_lossy(title).into();
    calls.push(Watch { function, title, steps: steps.into(), records: FxHashMap::default() });
    Guard(Some(runner(cx)))
}

/// The call that has just opened `guard` has been given a record, as the parameter that `step` stands for.
pub fn given(cx: Cx, guard: &Guard, step: i64, record: i64) {
    let mut is_innermost = guard.0.is_some();
    with_watches(cx, [record], |watch, [record]| {
        if std::mem::take(&mut is_innermost) {
            watch.reach(&watch.starts(), step, record, Age::Old);
        }
    });
}

/// A record has come from a global, a capture or a promise, where paths may start in any call.
pub fn found(cx: Cx, step: i64, record: i64, is_old: bool) {
    let age = if is_old { Age::Old } else { Age::Unknown };
    with_watches(cx, [record], |watch, [record]| watch.reach(&watch.starts(), step, record, age));
}

/// A record has been read out of another.
pub fn read(cx: Cx, holder: i64, step: i64, record: i64) {
    with_watches(cx, [holder, record], |watch, [holder, record]| {
        if let Some(Record { age, positions }) = watch.records.get(&holder).cloned() {
            watch.reach(&positions, step, record, if age == Age::Old { age } else { Age::Unknown });
        }
    });
}

/// A record is about to be stored.
pub fn store(cx: Cx, record: i64) {
    with_watches(cx, [record], |watch, [record]| watch.reach(&[], END, record, Age::New));
}

/// A record is about to be written. `what` describes it and the place.
pub fn write(cx: Cx, record: i64, what: &[u8]) {
    let mut culprit = None;
    with_watches(cx, [record], |watch, [record]| {
        let is_listed = |record: &Record| record.positions.iter().any(|&position| watch.steps[position] == END);
        if watch.records.get(&record).is_some_and(|record| record.age == Age::Old && !is_listed(record)) {
            culprit.get_or_insert_with(|| watch.title.clone());
        }
    });
    if let Some(function) = culprit {
        let what = String::from_utf8_lossy(what);
        fatal::stop(Exit::WrongFact, format_args!("a fact is wrong: the summary of {function} leaves out {what}"));
    }
}

/// Two records that `names` describes are held to be different.
pub fn distinct(left: i64, right: i64, names: &[u8]) {
    if left == right && left != 0 {
        let names = String::from_utf8_lossy(names);
        fatal::stop(
            Exit::WrongFact,
            format_args!("a fact is wrong: {names} are one record, but were held to be distinct"),
        );
    }
}
