//! Idle fibers: a short list per worker, over a shared one. Those with a stack of their own are kept apart from
//! those that will be tenants of a shared one.

use std::cell::RefCell;
use std::sync::Mutex;

use super::{Context, Cx};
use crate::fibers::{Segment, Slab};
use crate::green::Worker;
use crate::green::thread::GreenRef;
use crate::green::thread::turn::Job;
use crate::platform::sync::Lock;

/// A green thread with more coroutines than this puts further ones on its shared stack.
const CROWD: usize = 256;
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
            fiber.fiber.move_in(worker, &green.shared_stack, || fiber.do_job());
        }
        worker.counts.fibers.add(1);
        fiber
    }

    #[inline]
    pub fn give(&self, worker: &Worker, fiber: Cx) {
        worker.counts.fibers.add(-1);
        let tenant = fiber.fiber.is_tenant();
        if tenant {
            fiber.fiber.move_out(worker, &fiber.green.get().shared_stack);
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
            if !tenant {
                let is_main = matches!(job, Job::Main);
                let segment = if is_main { Segment::map(MAIN_STACK) } else { self.slab.borrow_mut().carve() };
                fiber.fiber.install(segment, || fiber.do_job());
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
