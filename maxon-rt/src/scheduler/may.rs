//! A scheduler on the `may` crate.
//!
//! At most one `may` coroutine per processor is in flight. It borrows a worker, runs turns from one shared queue and
//! ends when that is empty. Stacks, timers and the order of turns stay ours, so `may`'s limit on live coroutines
//! never applies. Its threads run a loop of their own, so here the main thread does nothing but sleep in the driver.

use std::sync::{Mutex, MutexGuard};

use super::order::RunQueue;
use super::{Place, Scheduler};
use crate::fatal::{self, Exit};
use crate::green::Runnable;
use crate::lifecycle;
use crate::runtime::{self, Runtime};
use crate::sync::Lock;
use crate::worker::Worker;

/// In words. Only the turn loop runs on it; generated code has stacks of its own.
const STACK_SIZE: usize = 0x8000;

pub struct May {
    processors: usize,
    /// Never freed, since the coroutines refer to it.
    state: &'static Mutex<State>,
}

struct State {
    queue: RunQueue<Runnable>,
    /// The workers that no coroutine has borrowed.
    idle: Vec<usize>,
}

impl May {
    pub fn new(processors: usize) -> May {
        may::config().set_workers(processors).set_pool_capacity(1).set_stack_size(STACK_SIZE).set_worker_pin(false);
        let state = State { queue: RunQueue::new(), idle: (0..processors).rev().collect() };
        May { processors, state: Box::leak(Box::new(Mutex::new(state))) }
    }
}

/// Unlocks, and starts a coroutine if there is both a turn and a worker for it.
fn dispatch(shared: &'static Mutex<State>, mut state: MutexGuard<'_, State>) {
    let Some(index) = (!state.queue.is_empty()).then(|| state.idle.pop()).flatten() else { return };
    drop(state);
    let body = move || run_turns(shared, &runtime::get().workers[index]);
    // SAFETY: the coroutine never yields to `may`, so it stays on one thread, and its stack is ample.
    if let Err(error) = unsafe { may::coroutine::Builder::new().id(index).spawn(body) } {
        fatal::stop(Exit::Failure, format_args!("cannot start a coroutine of the may scheduler: {error}"));
    }
}

fn run_turns(shared: &'static Mutex<State>, worker: &'static Worker) {
    let runtime = worker.runtime();
    let mut flushed = false;
    loop {
        let mut state = shared.locked();
        if let Some(turn) = state.queue.pop() {
            dispatch(shared, state);
            turn.run(worker);
            flushed = false;
        } else if !std::mem::replace(&mut flushed, true) {
            drop(state);
            runtime.driver.flush();
        } else {
            state.idle.push(worker.index);
            let drained = (state.idle.len() == runtime.workers.len()).then(|| lifecycle::on_quiet(runtime)).flatten();
            drop(state);
            return drained.map_or((), |main| main.wake(None, Place::Next));
        }
    }
}

impl Scheduler for May {
    fn workers(&self) -> usize {
        self.processors
    }

    fn run(&'static self, runtime: &'static Runtime) -> ! {
        self.schedule(None, Runnable::main(), Place::Next);
        loop {
            runtime.driver.sleep(None, None);
        }
    }

    fn schedule(&self, from: Option<&Worker>, turn: Runnable, place: Place) {
        let mut state = self.state.locked();
        state.queue.push(turn, place);
        if from.is_none_or(Worker::is_in_turn) {
            dispatch(self.state, state);
        }
    }

    fn prune_tasks(&self, _: &Worker) {
        self.state.locked().queue.prune(Runnable::unless_spent);
    }

    fn has_work(&self, _: &Worker) -> bool {
        !self.state.locked().queue.is_empty()
    }
}
