//! Idle fibers: a short list per worker, over a shared one. Those with a stack of their own are kept apart from
//! those that will be tenants of a shared one.

use std::cell::RefCell;
use std::sync::Mutex;

use super::shared::CROWD;
use super::stack::{Segment, Slab};
use super::{Context, Cx};
use crate::green::{GreenRef, Job};
use crate::sync::Lock;
use crate::worker::Worker;

const BATCH: usize = 32;
const MAIN_STACK: usize = 8 << 20;

/// By whether they are tenants.
static SPARE: [Mutex<Vec<Cx>>; 2] = [const { Mutex::new(Vec::new()) }; 2];
static ALL: Mutex<Vec<Cx>> = Mutex::new(Vec::new());

#[derive(Default)]
pub struct FiberPool {
    idle: [RefCell<Vec<Cx>>; 2],
    slab: RefCell<Slab>,
}

impl FiberPool {
    /// A fiber that will do `job` for `green`. It must be resumed before any other of that green thread.
    #[inline]
    pub fn take(&self, worker: &'static Worker, green: GreenRef, job: Job) -> Cx {
        // Memory checkers would take the moving of a stack for a fault.
        let tenant = matches!(job, Job::Coroutine(_)) && green.coroutines() > CROWD && !worker.heap.is_system();
        let idle = self.idle[usize::from(tenant)].borrow_mut().pop();
        let fiber = idle.unwrap_or_else(|| self.refill(worker, green, job, tenant));
        fiber.green.set(green);
        fiber.job.set(Some(job));
        if tenant {
            fiber.move_in(worker);
        }
        worker.counts.fibers.add(1);
        fiber
    }

    #[inline]
    pub fn give(&self, worker: &Worker, fiber: Cx) {
        worker.counts.fibers.add(-1);
        let tenant = fiber.is_tenant();
        if tenant {
            fiber.move_out(worker);
        }
        let mut idle = self.idle[usize::from(tenant)].borrow_mut();
        idle.push(fiber);
        if idle.len() > 2 * BATCH {
            SPARE[usize::from(tenant)].locked().extend(idle.drain(..BATCH));
        }
    }

    #[cold]
    fn refill(&self, worker: &'static Worker, green: GreenRef, job: Job, tenant: bool) -> Cx {
        let (mut spare, mut idle) = (SPARE[usize::from(tenant)].locked(), self.idle[usize::from(tenant)].borrow_mut());
        let kept = spare.len().saturating_sub(BATCH);
        idle.extend(spare.drain(kept..));
        drop(spare);
        idle.pop().unwrap_or_else(|| {
            let fiber = Context::create(worker, green);
            match job {
                Job::Main => fiber.install(Segment::map(MAIN_STACK)),
                _ if tenant => {}
                _ => fiber.install(self.slab.borrow_mut().carve()),
            }
            ALL.locked().push(fiber);
            fiber
        })
    }
}

/// Every fiber ever made, in that order.
pub fn all_fibers() -> Vec<Cx> {
    ALL.locked().clone()
}
