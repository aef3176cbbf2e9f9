//! `awaitAny`, in a time that does not grow with the array.
//!
//! The first wait on an array makes a [`Selector`] for it, with an [`Entry`] that watches each promise. The selector
//! stays for later waits, and generated code reports every store to an array of promises, so it misses none:
//!
//! ```text
//!   stored in the array --> news --> watching its task --> news --> finished --> consumed, and retired
//! ```
//!
//! Removals are not reported. An entry remembers where its promise was, and is checked against the array before use.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;

use super::promise::Promise;
use super::task::Task;
use super::watch::Watcher;
use crate::green::{Cx, Wait};
use crate::platform::sync::Lock;
use crate::seams::scheduler::Place;
use crate::values::{Array, Owned, Site};

pub type Promises = Array<Option<Owned<Promise>>>;

/// An array up to this length is simply searched, as long as there is no need to wait.
const SHORT: usize = 32;

/// A green thread's selectors, by the address of their arrays. One goes when it has no entry and no waiter.
#[derive(Default)]
pub struct Selectors(RefCell<FxHashMap<usize, Arc<Selector>>>);

#[derive(Default)]
struct Selector {
    array: usize,
    /// Entries that have not been retired, and fibers that are waiting.
    users: Cell<usize>,
    /// By index, and then by address.
    finished: RefCell<BTreeMap<(usize, usize), Arc<Entry>>>,
    news: Mutex<News>,
}

#[derive(Default)]
struct News {
    /// Those whose tasks have to be looked at.
    entries: Vec<Arc<Entry>>,
    waiters: Vec<Cx>,
}

pub struct Entry {
    selector: Weak<Selector>,
    /// `None` once retired, which a cell does before it is emptied or freed.
    promise: Cell<Option<NonNull<Promise>>>,
    /// Where the promise was last seen.
    index: Cell<usize>,
    displaced: Mutex<Option<Watcher>>,
}

// SAFETY: other green threads only call `notify`, which uses what is behind the locks.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}
// SAFETY: as above.
unsafe impl Sync for Selector {}

/// The index of a finished promise: the lowest, unless promises have been moved about in a long array.
pub fn wait_for_any(cx: Cx, promises: &Promises, site: Option<&'static Site>) -> usize {
    let is_finished = |slot: &Option<Owned<Promise>>| slot.as_ref().and_then(|it| it.with_task(Task::is_finished));
    let in_short = || {
        Some(promises.elements()).filter(|all| all.len() <= SHORT)?.iter().position(|it| is_finished(it) == Some(true))
    };
    if let Some(index) = in_short() {
        return index;
    }
    let selector = Selector::of(cx, promises).unwrap_or_else(|| Selector::create(cx, promises));
    selector.users.update(|users| users + 1);
    let index = loop {
        selector.read_news(cx);
        match in_short().or_else(|| selector.first_finished(cx, promises)) {
            None if !cx.is_unwinding() => cx.park(Wait::Any(selector.users.get() - 1, site)),
            found => break found.unwrap_or(0),
        }
    };
    selector.release(cx);
    index
}

/// For when the elements from `start` up to `end` have been stored.
#[inline]
pub fn note_stores(cx: Cx, promises: &Promises, start: usize, end: usize) {
    if let Some(selector) = Selector::of(cx, promises) {
        (start..end).for_each(|index| selector.enter(cx, promises, index));
    }
}

impl Selector {
    #[inline]
    fn of(cx: Cx, promises: &Promises) -> Option<Arc<Selector>> {
        cx.green.get().existing_extras()?.selectors.0.borrow().get(&std::ptr::from_ref(promises).addr()).cloned()
    }

    fn create(cx: Cx, promises: &Promises) -> Arc<Selector> {
        let selector = Arc::new(Selector { array: std::ptr::from_ref(promises).addr(), ..Selector::default() });
        cx.green.get().extras().selectors.0.borrow_mut().insert(selector.array, Arc::clone(&selector));
        (0..promises.elements().len()).for_each(|index| selector.enter(cx, promises, index));
        selector
    }

    /// Gives the promise at `index` a new entry.
    fn enter(self: &Arc<Selector>, cx: Cx, promises: &Promises, index: usize) {
        let Some(promise) = promises.elements()[index].as_deref().filter(|it| it.with_task(|_| ()).is_some()) else {
            return;
        };
        let entry = Arc::new(Entry {
            selector: Arc::downgrade(self),
            promise: Cell::new(Some(promise.into())),
            index: Cell::new(index),
            displaced: Mutex::new(None),
        });
        self.users.update(|users| users + 1);
        promise.entry.replace(Some(Arc::clone(&entry))).inspect(|earlier| earlier.retire(cx));
        entry.notify(cx);
    }

    fn release(&self, cx: Cx) {
        self.users.update(|users| users - 1);
        if self.users.get() == 0 {
            cx.green.get().extras().selectors.0.borrow_mut().remove(&self.array);
        }
    }

    /// Files each entry in the news as finished, or has it watch its task. Further news will wake the caller.
    fn read_news(&self, cx: Cx) {
        let mut news = self.news.locked();
        if !news.waiters.iter().any(|&waiter| std::ptr::eq(waiter, cx)) {
            news.waiters.push(cx);
        }
        let entries = std::mem::take(&mut news.entries);
        drop(news);
        for entry in entries.into_iter().filter(Entry::is_finished_or_watch) {
            self.finished.borrow_mut().insert((entry.index.get(), Arc::as_ptr(&entry).addr()), entry);
        }
    }

    fn first_finished(&self, cx: Cx, promises: &Promises) -> Option<usize> {
        let mut finished = self.finished.borrow_mut();
        while let Some(first) = finished.first_entry() {
            if let Some(index) = first.get().locate(promises) {
                return Some(index);
            }
            first.remove().retire(cx);
        }
        None
    }
}

impl Entry {
    /// Puts the entry in its selector's news. From any green thread.
    pub fn notify(self: Arc<Entry>, cx: Cx) {
        let displaced = self.displaced.locked().take();
        displaced.into_iter().for_each(|watcher| watcher.notify(cx));
        if let Some(selector) = self.selector.upgrade() {
            let mut news = selector.news.locked();
            news.entries.push(self);
            news.waiters.drain(..).for_each(|waiter| waiter.wake(Some(cx.worker()), Place::Next));
        }
    }

    /// For a promise that has been consumed, or has left the array.
    pub fn retire(&self, cx: Cx) {
        if let (Some(_), Some(selector)) = (self.promise.take(), self.selector.upgrade()) {
            selector.release(cx);
        }
    }

    fn is_finished_or_watch(self: &Arc<Entry>) -> bool {
        // SAFETY: the cell of an entry that has not been retired is alive.
        let Some(promise) = self.promise.get().map(|promise| unsafe { promise.as_ref() }) else { return false };
        // Locked first, since the task may finish, and notify the entry, at any moment after the exchange.
        let mut displaced = self.displaced.locked();
        let watched = promise.with_task(|task| Watcher::Entry(Arc::clone(self)).watch(task));
        watched.is_some_and(|watched| watched.map(|other| *displaced = other).is_err())
    }

    /// Where the promise is now. Removals move it towards the front, so that is searched first.
    fn locate(&self, promises: &Promises) -> Option<usize> {
        let (promise, all) = (self.promise.get()?, promises.elements());
        let is_it = |slot: &Option<Owned<Promise>>| slot.as_deref().map(NonNull::from) == Some(promise);
        let (front, back) = all.split_at(all.len().min(self.index.get() + 1));
        let index = front.iter().rposition(is_it).or_else(|| Some(front.len() + back.iter().position(is_it)?))?;
        self.index.set(index);
        Some(index)
    }
}
