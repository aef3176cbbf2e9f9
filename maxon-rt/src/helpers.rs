//! Helper threads, for system calls that block: name lookup, files and standard input.
//!
//! One is started whenever a call finds none free, up to a limit, and ends after a while without work.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::fiber::{Cx, Wait};
use crate::protocol::parker::Parked;
use crate::scheduler::Place;
use crate::sync::{self, Lock};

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

/// Makes a blocking call while the fiber is parked. A simulation makes it on the spot, to stay repeatable.
pub fn run<T: Send + 'static>(cx: Cx, how: Parked, what: &'static str, call: impl FnOnce() -> T + Send + 'static) -> T {
    if cx.runtime().scheduler.is_simulated() {
        return call();
    }
    let result = Arc::new(Mutex::new(None));
    let slot = Arc::clone(&result);
    submit(Box::new(move || {
        let value = call();
        *slot.locked() = Some(value);
        cx.wake(None, Place::Back);
    }));
    loop {
        if let Some(value) = result.locked().take() {
            return value;
        }
        cx.park_as(how, Wait::Outside(what));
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
