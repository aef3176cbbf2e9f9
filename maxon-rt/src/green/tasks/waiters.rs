//! A line of coroutines that wait for a sibling to do something. Channels and task groups are built on it.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::fibers::protocol::parker::Parked;
use crate::green::{Cancelled, Cx, Wait};

/// It stays on one green thread.
#[derive(Default)]
pub struct Waiters(RefCell<VecDeque<Cx>>);

impl Waiters {
    /// Joins the line, at its front if `again`, and parks until it is this fiber's turn. A waiter that is cancelled
    /// passes its turn on.
    #[inline]
    pub fn wait(&self, cx: Cx, wait: Wait, again: bool) -> Result<(), Cancelled> {
        cx.check_cancelled()?;
        cx.is_in_line.set(true);
        if again {
            self.0.borrow_mut().push_front(cx)
        } else {
            self.0.borrow_mut().push_back(cx)
        }
        while cx.is_in_line.get() && !cx.is_cancelled() {
            cx.park_in_place(Parked::Sharing, wait);
        }
        if cx.is_in_line.get() {
            self.leave(cx);
        } else if cx.is_cancelled() {
            self.wake_one(cx);
        }
        cx.check_cancelled()
    }

    /// Parks once, in line. For a wait with a condition of its own, which a cancel does not end.
    pub fn park(&self, cx: Cx, wait: Wait) {
        cx.is_in_line.set(true);
        self.0.borrow_mut().push_back(cx);
        cx.park(wait);
        if cx.is_in_line.get() {
            self.leave(cx);
        }
    }

    /// False if nobody was waiting.
    #[inline]
    pub fn wake_one(&self, cx: Cx) -> bool {
        let Some(first) = self.0.borrow_mut().pop_front() else { return false };
        first.is_in_line.set(false);
        cx.wake_sibling(first);
        true
    }

    pub fn wake_all(&self, cx: Cx) {
        while self.wake_one(cx) {}
    }

    /// Many that are cancelled together leave in the order in which they came, or in the reverse, so the search goes
    /// inwards from both ends.
    fn leave(&self, cx: Cx) {
        let mut line = self.0.borrow_mut();
        let mut inwards = (0..line.len()).flat_map(|step| [step, line.len() - 1 - step]);
        inwards.find(|&index| std::ptr::eq(line[index], cx)).map(|index| line.remove(index));
    }
}
