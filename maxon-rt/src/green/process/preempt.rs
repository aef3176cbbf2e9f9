//! Time slices. A monitor thread spoils the stack limit of a fiber whose turn has lasted too long, so that its next
//! entry check or loop poll comes here. The monitor sleeps for good while no turn runs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::halt;
use crate::green::reports::trace;
use crate::green::{Cx, Pause, Runtime};
use crate::platform::sync::{self, Lock};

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
        let mut seen = vec![(0_u64, 0); runtime.workers.len()];
        loop {
            std::thread::sleep(LOOK_EVERY);
            let mut busy = false;
            for (worker, (turns, looks)) in runtime.workers.iter().zip(&mut seen) {
                let before = std::mem::replace(turns, worker.turns());
                *looks = match turns.wrapping_sub(before) {
                    0 if worker.is_in_turn() => LOOKS_PER_SLICE.min(*looks + 1),
                    // One turn has ended and one begun. If the first was preempted, that was at the last look.
                    2 if *looks == LOOKS_PER_SLICE => 1,
                    _ => 0,
                };
                busy |= *turns != before || worker.is_in_turn();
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

/// For a fiber whose entry check or loop poll has failed: goes behind the other green threads.
#[cold]
pub fn give_way(cx: Cx) {
    let (runtime, was_halted) = (cx.runtime(), halt::obey(cx.worker(), Some(cx)));
    cx.fiber.reset_limit();
    if !was_halted && runtime.settings.preempt && runtime.simulation.is_none_or(|it| it.is_slice_over()) {
        trace::event(cx, "preempt", cx.green.get());
        cx.worker().counts.preemptions.add(1);
        runtime.driver.check(cx.worker());
        cx.pause(Pause::Preempted);
    }
}
