//! The meeting of a task's producer with its consumer. Whichever comes second, `finish` or `disown`, frees the result.

use super::atomic::AtomicUsize;
use super::atomic::Ordering::{AcqRel, Acquire};

const PENDING: usize = 0;
const FINISHED: usize = 1;
const DISOWNED: usize = 2;

/// What the other side had done.
#[derive(PartialEq, Debug)]
pub enum State {
    Pending,
    /// Pending, and the watcher that this word stands for wants to be told.
    Watched(usize),
    Finished,
    Disowned,
}

pub struct Outcome(AtomicUsize);

impl Outcome {
    pub fn new(wanted: bool) -> Outcome {
        Outcome(AtomicUsize::new(if wanted { PENDING } else { DISOWNED }))
    }

    #[inline]
    pub fn state(&self) -> State {
        decode(self.0.load(Acquire))
    }

    /// For the producer, once the result is written. Unless that gives `Disowned`, the task is no longer its to touch.
    #[inline]
    pub fn finish(&self) -> State {
        if self.state() == State::Disowned { State::Disowned } else { decode(self.0.swap(FINISHED, AcqRel)) }
    }

    /// For the consumer. Unless that gives `Finished`, the task is no longer its to touch.
    #[inline]
    pub fn disown(&self) -> State {
        decode(self.0.swap(DISOWNED, AcqRel))
    }

    /// For the consumer, on the producer's thread and before the task has finished: removes the watcher.
    #[inline]
    pub fn unwatch(&self) {
        self.0.swap(PENDING, AcqRel);
    }

    /// For the consumer: makes `waiter`, a word above 2, the one to tell, unless the task has finished.
    #[inline]
    pub fn watch(&self, waiter: usize) -> State {
        let watched = |old| (old != FINISHED && old != waiter).then_some(waiter);
        decode(self.0.fetch_update(AcqRel, Acquire, watched).unwrap_or_else(|old| old))
    }
}

#[inline]
fn decode(word: usize) -> State {
    match word {
        PENDING => State::Pending,
        FINISHED => State::Finished,
        DISOWNED => State::Disowned,
        waiter => State::Watched(waiter),
    }
}
