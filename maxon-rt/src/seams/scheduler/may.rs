//! A scheduler on the `may` crate.
//!
//! At most one `may` coroutine per processor is in flight. It borrows a processor, runs turns from one shared queue and
//! ends when that is empty. Stacks, timers and the order of turns stay ours, so `may`'s limit on live coroutines
//! never applies. Its threads run a loop of their own, so here the main thread does nothing but sleep in the host.

use std::sync::{Mutex, MutexGuard};

use super::order::RunQueue;
use super::{Caller, Host, Place, Processor, Scheduler, Setup, Turn};
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;

/// In words. Only the turn loop runs on it; generated code has stacks of its own.
const STACK_SIZE: usize = 0x8000;

#[derive(Clone, Copy)]
struct May {
    host: &'static dyn Host,
    processors: usize,
    /// Never freed, since the coroutines refer to it.
    state: &'static Mutex<State>,
}

struct State {
    queue: RunQueue<Turn>,
    /// The processors that no coroutine has borrowed.
    idle: Vec<Processor>,
}

pub fn create(Setup { host, processors: mut idle, .. }: Setup) -> Box<dyn Scheduler> {
    let processors = idle.len();
    may::config().set_workers(processors).set_pool_capacity(1).set_stack_size(STACK_SIZE).set_worker_pin(false);
    idle.reverse();
    Box::new(May { host, processors, state: Box::leak(Box::new(Mutex::new(State { queue: RunQueue::new(), idle }))) })
}

impl May {
    /// Unlocks, and starts a coroutine if there is both a turn and a processor for it.
    fn dispatch(self, mut state: MutexGuard<'_, State>) {
        let Some(processor) = (!state.queue.is_empty()).then(|| state.idle.pop()).flatten() else { return };
        drop(state);
        let builder = may::coroutine::Builder::new().id(processor.index());
        // SAFETY: the coroutine never yields to `may`, so it stays on one thread, and its stack is ample.
        if let Err(error) = unsafe { builder.spawn(move || self.run_turns(processor)) } {
            fatal::stop(Exit::Failure, format_args!("cannot start a coroutine of the may scheduler: {error}"));
        }
    }

    fn run_turns(self, mut processor: Processor) {
        let mut flushed = false;
        loop {
            let mut state = self.state.locked();
            let is_last_awake = state.idle.len() + 1 == self.processors;
            let quiet = || (flushed && is_last_awake).then(|| self.host.on_quiet()).flatten();
            if let Some(turn) = state.queue.pop().or_else(quiet) {
                self.dispatch(state);
                self.host.run(&mut processor, turn);
                flushed = false;
            } else if !std::mem::replace(&mut flushed, true) {
                drop(state);
                self.host.flush(&mut processor);
            } else {
                return state.idle.push(processor);
            }
        }
    }
}

impl Scheduler for May {
    fn run(&'static self, first: Turn) -> ! {
        self.schedule(None, first, Place::Next);
        loop {
            self.host.sleep(None, None);
        }
    }

    fn schedule(&self, from: Option<Caller>, turn: Turn, place: Place) {
        let mut state = self.state.locked();
        state.queue.push(turn, place);
        if from.is_none_or(Caller::is_in_turn) {
            self.dispatch(state);
        }
    }

    fn has_work(&self, _: Caller) -> bool {
        !self.state.locked().queue.is_empty()
    }

    fn prune_tasks(&self, _: Caller) {
        self.state.locked().queue.prune(|turn| self.host.unless_spent(turn));
    }
}
