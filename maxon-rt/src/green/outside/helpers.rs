//! Helper threads, for system calls that block: name lookup, files and the start of a child.
//!
//! One is started whenever a call finds none free, up to a limit, and ends after a while without work.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::fibers::protocol::parker::Parked;
use crate::green::{Cx, Wait};
use crate::platform::sync::{self, Lock};
use crate::seams::scheduler::Place;

const MAX_THREADS: usize = 128;
const LINGER: Duration = Duration::from_secs(5);

struct Pool {
    calls: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { calls: VecDeque::new(), threads: 0, idle: 0 });
static QUEUED: Condvar = Condvar::new();

/// Makes a blocking call that holds up the calling green thread, coroutines and all, but no other.
pub fn block<T: Send + 'static>(cx: Cx, what: &'static str, call: impl FnOnce() -> T + Send + 'static) -> T {
    if cx.runtime().is_parallel() { run(cx, Parked::Holding, what, call) } else { call() }
}

/// Makes a blocking call while the fiber is parked. A cancel does not end the wait.
pub fn run<T: Send + 'static>(cx: Cx, how: Parked, what: &'static str, call: impl FnOnce() -> T + Send + 'static) -> T {
    let pending = start(cx, call);
    loop {
        if let Some(value) = pending.poll(cx) {
            return value;
        }
        cx.park_as(how, Wait::Outside(what));
    }
}

/// Starts a blocking call on a helper thread. A simulation makes it on the spot, to stay repeatable.
pub fn start<T: Send + 'static>(cx: Cx, call: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
    let pending = Pending(Arc::new(Mutex::new(Progress { result: None, waiter: None })));
    let progress = Arc::clone(&pending.0);
    let work = move || {
        let result = Some(call());
        let waiter = std::mem::replace(&mut *progress.locked(), Progress { result, waiter: None }).waiter;
        waiter.inspect(|waiter| waiter.wake(None, Place::Back));
    };
    if cx.runtime().is_simulated() {
        work()
    } else {
        submit(Box::new(work))
    }
    pending
}

/// A call on a helper thread. Dropping this abandons the call: it runs to its end, and its result is dropped.
/// One fiber at a time may wait.
pub struct Pending<T>(Arc<Mutex<Progress<T>>>);

struct Progress<T> {
    result: Option<T>,
    waiter: Option<Cx>,
}

impl<T> Pending<T> {
    /// Takes the result, or else has this fiber woken when there is one.
    pub fn poll(&self, cx: Cx) -> Option<T> {
        let mut progress = self.0.locked();
        progress.waiter = Some(cx);
        progress.result.take()
    }
}

fn submit(call: Box<dyn FnOnce() + Send>) {
    let mut pool = POOL.locked();
    pool.calls.push_back(call);
    if pool.calls.len() <= pool.idle {
        QUEUED.notify_one();
    } else if pool.threads < MAX_THREADS {
        pool.threads += 1;
        drop(pool);
        sync::start_thread("helper", Box::new(serve));
    }
}

fn serve() {
    loop {
        let mut pool = POOL.locked();
        pool.idle += 1;
        let waited = QUEUED.wait_timeout_while(pool, LINGER, |pool| pool.calls.is_empty());
        let (mut pool, _) = waited.unwrap_or_else(PoisonError::into_inner);
        pool.idle -= 1;
        let Some(call) = pool.calls.pop_front() else {
            pool.threads -= 1;
            return;
        };
        drop(pool);
        call();
    }
}
