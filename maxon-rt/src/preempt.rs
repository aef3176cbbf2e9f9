//! Time slices. A monitor thread spoils the stack limit of a fiber whose turn has lasted too long, so that its next
//! entry check or loop poll comes here. The monitor sleeps for good while no turn runs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::fiber::{Cx, Pause};
use crate::runtime::Runtime;
use crate::sync::{self, Lock};
use crate::trace;
use crate::worker::Worker;

const LOOK_EVERY: Duration = Duration::from_micros(2500);
/// A turn that this many further looks have found still running has had its 10 ms.
const LOOKS_PER_SLICE: u32 = 4;

#[derive(Default)]
pub struct Monitor {
    dozing: AtomicBool,
    lock: Mutex<()>,
    roused: Condvar,
}

impl Monitor {
    pub fn start(&'static self, runtime: &'static Runtime) {
        sync::start_thread("monitor", Box::new(|| self.watch(runtime)));
    }

    /// Due as each turn begins.
    #[inline]
    pub fn keep_awake(&self) {
        if self.dozing.load(Relaxed) {
            self.rouse();
        }
    }

    #[cold]
    fn rouse(&self) {
        let _guard = self.lock.locked();
        self.dozing.store(false, Relaxed);
        self.roused.notify_one();
    }

    fn watch(&self, runtime: &Runtime) {
        let mut seen = vec![(0, 0); runtime.workers.len()];
        loop {
            std::thread::sleep(LOOK_EVERY);
            let mut busy = false;
            for (worker, (turns, looks)) in runtime.workers.iter().zip(&mut seen) {
                let same = std::mem::replace(turns, worker.turns()) == *turns;
                *looks = if same && worker.is_in_turn() { LOOKS_PER_SLICE.min(*looks + 1) } else { 0 };
                busy |= !same || worker.is_in_turn();
                if *looks == LOOKS_PER_SLICE {
                    worker.request_preemption();
                }
            }
            // The flag goes up a whole look before the sleep, so a turn that misses it is seen without any fence.
            if self.dozing.swap(!busy, Relaxed) && !busy {
                drop(self.roused.wait_while(self.lock.locked(), |()| self.dozing.load(Relaxed)));
            }
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn mx_preempt(cx: Cx) -> &'static Worker {
    cx.reset_limit();
    if cx.runtime().scheduler.confirm_preemption() {
        trace::event(cx, "preempt", &cx.green.get());
        cx.runtime().driver.check(cx.worker());
        cx.pause(Pause::Preempted);
    }
    cx.worker()
}
