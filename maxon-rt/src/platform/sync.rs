//! Locks and threads, as the whole runtime uses them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::fatal;

pub trait Lock<T> {
    /// Locks. Poison is ignored, since a panic in the runtime ends the process. Never hold the guard across a wait.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Lock<T> for Mutex<T> {
    #[inline]
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Starts a detached OS thread, or ends the program with a message. Generated code never runs on its stack.
pub fn start_thread(name: &str, body: Box<dyn FnOnce() + Send>) {
    if let Err(error) = std::thread::Builder::new().name(name.to_owned()).stack_size(512 << 10).spawn(body) {
        fatal::stop(fatal::Exit::Failure, format_args!("cannot start the {name} thread: {error}"));
    }
}
