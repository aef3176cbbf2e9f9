//! Idle fibers: a short list per worker, over a shared one.

use std::cell::RefCell;
use std::sync::Mutex;

use super::stack::{Segment, Slab};
use super::{Context, Cx};
use crate::green::{GreenRef, Job};
use crate::sync::Lock;
use crate::worker::Worker;

const BATCH: usize = 32;
const MAIN_STACK: usize = 8 << 20;

static SPARE: Mutex<Vec<Cx>> = Mutex::new(Vec::new());
static ALL: Mutex<Vec<Cx>> = Mutex::new(Vec::new());

#[derive(Default)]
pub struct FiberPool {
    idle: RefCell<Vec<Cx>>,
    slab: RefCell<Slab>,
}

impl FiberPool {
    /// A fiber that will do `job` for `green` when it is resumed.
    #[inline]
    pub fn take(&self, worker: &'static Worker, green: GreenRef, job: Job) -> Cx {
        let idle = self.idle.borrow_mut().pop();
        let fiber = idle.unwrap_or_else(|| self.refill(worker, green, job));
        fiber.green.set(green);
        fiber.job.set(Some(job));
        worker.counts.fibers.add(1);
        fiber
    }

    #[inline]
    pub fn give(&self, worker: &Worker, fiber: Cx) {
        worker.counts.fibers.add(-1);
        let mut idle = self.idle.borrow_mut();
        idle.push(fiber);
        if idle.len() > 2 * BATCH {
            SPARE.locked().extend(idle.drain(..BATCH));
        }
    }

    #[cold]
    fn refill(&self, worker: &'static Worker, green: GreenRef, job: Job) -> Cx {
        let (mut spare, mut idle) = (SPARE.locked(), self.idle.borrow_mut());
        let kept = spare.len().saturating_sub(BATCH);
        idle.extend(spare.drain(kept..));
        drop(spare);
        idle.pop().unwrap_or_else(|| {
            let segment = if let Job::Main = job { Segment::map(MAIN_STACK) } else { self.slab.borrow_mut().carve() };
            let fiber = Context::create(worker, green, segment);
            ALL.locked().push(fiber);
            fiber
        })
    }
}

/// Every fiber ever made, in that order.
pub fn all_fibers() -> Vec<Cx> {
    ALL.locked().clone()
}
