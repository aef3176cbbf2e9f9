//! Waits that end when a coroutine's promise is cancelled or dropped.
//!
//! Cancelling never interrupts a coroutine. It sets a flag and wakes the coroutine's fiber, and a wait that can end
//! early asks [`Context::check_cancelled`] before each park. [`Context::wait_until`] is that loop, ready made.

use std::sync::atomic::Ordering::SeqCst;

use super::{Context, Wait};
use crate::green::process::lifecycle;
use crate::green::tasks::task::Task;
use crate::green::thread::queue::Kind;

/// The waiting coroutine's promise has been cancelled or dropped.
pub struct Cancelled;

impl Context {
    /// Whether this is a coroutine whose promise has been cancelled or dropped, or any fiber that is unwinding.
    /// Unlike `check_cancelled`, it never pauses, and may be asked of any fiber of the same green thread.
    #[inline]
    pub(crate) fn is_cancelled(&self) -> bool {
        self.is_unwinding() || self.with_coroutine(|task| task.node.cancelled.load(SeqCst)) == Some(true)
    }

    /// For a wait that is about to park, or to fail because of a cancel. The caller has no operation outstanding.
    ///
    /// A coroutine may well ignore the error and wait again, in a loop. So from its second error on, it first lets
    /// other work run; and once `main` has returned it is abandoned here, and the call never returns.
    #[inline]
    pub(crate) fn check_cancelled(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(self.report_cancel()) } else { Ok(()) }
    }

    #[cold]
    fn report_cancel(&self) -> Cancelled {
        if !self.is_unwinding() && self.with_coroutine(|task| task.node.knows_of_cancel.replace(true)) == Some(true) {
            self.yield_now();
            self.stop_if_abandoned();
        }
        Cancelled
    }

    /// Never returns if this is a dropped coroutine and `main` has returned. The program then ends without it.
    #[inline]
    pub(crate) fn stop_if_abandoned(&self) {
        // A handler may yet wait for the members of a group that it has cancelled, but `main` no longer can.
        let is_dropped =
            |task: &Task| task.node.kind.get() == Kind::Started && (task.is_disowned() || self.green.get().is_main);
        while self.is_cancelled()
            && !self.is_unwinding()
            && lifecycle::has_main_returned()
            && self.with_coroutine(is_dropped) == Some(true)
        {
            self.park(Wait::Quiet);
        }
    }

    /// Parks until `ready` gives a value, which whoever makes it so must follow with a `wake`. A cancel comes first:
    /// `ready` is not asked after one, so a wait that fails has consumed nothing.
    #[inline]
    pub(crate) fn wait_until<T>(&self, wait: Wait, mut ready: impl FnMut() -> Option<T>) -> Result<T, Cancelled> {
        loop {
            self.check_cancelled()?;
            if let Some(value) = ready() {
                return Ok(value);
            }
            self.park(wait);
        }
    }
}
