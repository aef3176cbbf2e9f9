//! The runtime's side of the scheduler seam.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{lifecycle, runtime};
use crate::green::Worker;
use crate::green::thread::turn;
use crate::platform::clock::NEVER;
use crate::seams::scheduler::{Host, Processor, Turn};

pub struct RuntimeHost;

/// Having the processor is what allows a thread to use the worker.
#[inline]
fn worker(processor: &mut Processor) -> &'static Worker {
    &runtime::get().workers[processor.index()]
}

impl Host for RuntimeHost {
    fn run(&self, processor: &mut Processor, turn: Turn) {
        turn::run(worker(processor), turn);
    }

    fn sleep(&self, processor: Option<&mut Processor>, limit: Option<Duration>) {
        runtime::get().driver.sleep(processor.map(worker).inspect(|worker| worker.tidy()), limit);
    }

    fn interrupt(&self) {
        runtime::get().driver.interrupt();
    }

    fn flush(&self, processor: &mut Processor) {
        worker(processor).tidy();
        runtime::get().driver.flush();
    }

    fn on_quiet(&self) -> Option<Turn> {
        lifecycle::on_quiet(runtime::get())?.wake_for_turn()
    }

    fn check(&self, processor: &mut Processor) {
        runtime::get().driver.check(worker(processor));
    }

    fn turns(&self, index: usize) -> u64 {
        runtime::get().workers[index].turns()
    }

    fn messages(&self, index: usize) -> u64 {
        runtime::get().workers[index].counts.messages.get().cast_unsigned()
    }

    fn operations(&self, index: usize) -> u64 {
        runtime::get().workers[index].counts.operations.get().cast_unsigned()
    }

    fn unless_spent(&self, turn: Turn) -> Option<Turn> {
        turn::unless_spent(turn)
    }

    fn fire_timers(&self, processor: &mut Processor, now: u64) {
        runtime::get().driver.timers.fire(now, Some(worker(processor)));
    }

    fn next_event(&self) -> Option<u64> {
        let driver = &runtime::get().driver;
        Some(driver.timers.earliest()).filter(|&instant| instant != NEVER && driver.operations.load(Relaxed) == 0)
    }
}
