//! Giving memory back to the system after a burst.
//!
//! The first burst starts a thread. While there is something to do it makes a pass every [`INTERVAL`], and takes only
//! what has lain unused since the pass before. So a program that keeps reusing its memory keeps it, one that is done
//! with it has given it back within half a second, and an idle one is not woken.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, Once, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use super::{pages, pool};
use crate::platform::memory;
use crate::platform::sync::Lock;

const INTERVAL: Duration = Duration::from_millis(200);
/// While large blocks keep being freed, `malloc` is trimmed once in so many passes.
const PASSES_PER_TRIM: u32 = 5;

static REQUESTED: AtomicBool = AtomicBool::new(false);
static TRIM_REQUESTED: AtomicBool = AtomicBool::new(false);
static PASSING: Mutex<()> = Mutex::new(());
static ALSO: OnceLock<fn() -> bool> = OnceLock::new();

/// A program that may start no more threads merely keeps its memory.
static RECLAIMER: LazyLock<Option<Thread>> = LazyLock::new(|| {
    cfg!(unix).then_some(())?;
    let builder = thread::Builder::new().name("reclaimer".into()).stack_size(128 << 10);
    builder.spawn(reclaim_forever).ok().map(|started| started.thread().clone())
});

/// Says that much memory is lying free.
#[inline]
pub fn request() {
    if !REQUESTED.load(Relaxed) && !REQUESTED.swap(true, Relaxed) {
        RECLAIMER.as_ref().inspect(|thread| thread.unpark());
    }
}

/// Says that much has been given to `free`.
#[cold]
pub fn request_trim() {
    static FIRST_BURST: Once = Once::new();
    FIRST_BURST.call_once(memory::keep_malloc_warm);
    TRIM_REQUESTED.store(true, Relaxed);
    request();
}

/// Lets a higher layer give back memory of its own in each pass. `pass` says whether it wants another.
pub fn also(pass: fn() -> bool) {
    ALSO.get_or_init(|| pass);
}

/// Gives back at once all that is free, but for what other workers have in their bins.
pub fn now() {
    // The second pass takes what the first has found.
    for _ in 0..2 {
        pass();
    }
    memory::trim_malloc();
}

/// Keeps memory from being given back, for someone who reads records and contexts whether or not they are in use.
pub fn hold_off() -> MutexGuard<'static, ()> {
    PASSING.locked()
}

/// Says whether another pass is wanted.
fn pass() -> bool {
    let _passing = hold_off();
    let is_wanted = ALSO.get().is_some_and(|pass| pass()) | pool::settle_unused();
    // The runtime's own tables, which come from `malloc`, have probably shrunk too.
    if pages::give_back_idle() {
        TRIM_REQUESTED.store(true, Relaxed);
    }
    is_wanted
}

fn reclaim_forever() {
    let mut passes_since_trim = 0;
    loop {
        REQUESTED.store(false, Relaxed);
        let is_wanted = pass() || REQUESTED.load(Relaxed);
        thread::sleep(INTERVAL);
        let is_wanted = is_wanted || REQUESTED.load(Relaxed);
        passes_since_trim += 1;
        if (!is_wanted || passes_since_trim >= PASSES_PER_TRIM) && TRIM_REQUESTED.swap(false, Relaxed) {
            memory::trim_malloc();
            passes_since_trim = 0;
        }
        if !is_wanted {
            thread::park();
        }
    }
}

/// A stack of spare things that knows how many at its bottom have lain unused.
pub struct Shelf<T> {
    items: Vec<T>,
    /// The least that it has held since the last `take_unused`.
    unused: usize,
}

impl<T> Shelf<T> {
    pub const fn new() -> Shelf<T> {
        Shelf { items: Vec::new(), unused: 0 }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub fn put(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
    }

    /// Puts back some of those that `take_unused` gave.
    pub fn put_unused(&mut self, items: Vec<T>) {
        self.unused += items.len();
        self.items.splice(..0, items);
    }

    /// The latest, at most so many.
    #[inline]
    pub fn take(&mut self, most: usize) -> impl Iterator<Item = T> {
        let kept = self.items.len().saturating_sub(most);
        self.unused = self.unused.min(kept);
        self.items.drain(kept..)
    }

    /// Those that have been here since the last call.
    pub fn take_unused(&mut self) -> Vec<T> {
        let used = self.items.split_off(self.unused);
        self.unused = used.len();
        std::mem::replace(&mut self.items, used)
    }
}
