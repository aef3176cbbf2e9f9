//! A line of coroutines that wait for a sibling to do something. Channels and task groups are built on it.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::green::{Cancelled, Cx, Wait};

/// It stays on one green thread.
#[derive(Default)]
pub struct Waiters(RefCell<VecDeque<Cx>>);

/// How a fiber stands in the line that it has last joined.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Waiting,
    Woken,
    /// Woken, by a sibling that has also done for it what it was waiting to do.
    Served,
}

impl Waiters {
    /// Joins the line, at its front if `again`, and parks until it is this fiber's turn. A waiter that is cancelled
    /// passes its turn on.
    #[inline]
    pub fn wait(&self, cx: Cx, wait: &'static Wait, again: bool) -> Result<(), Cancelled> {
        cx.check_cancelled()?;
        if self.stand(cx, wait, again).is_none() && cx.is_cancelled() {
            self.wake_one(cx);
        }
        cx.check_cancelled()
    }

    /// Joins the line, and parks until it is woken, and says whether it has been served. If a cancel comes first, gives
    /// the place that it has left.
    #[inline]
    pub fn await_service(&self, cx: Cx, wait: &'static Wait) -> Result<bool, usize> {
        self.stand(cx, wait, false).map_or_else(|| Ok(cx.standing.get() == Standing::Served), Err)
    }

    /// Gives the fiber's place, if a cancel has made it leave.
    #[inline(always)]
    fn stand(&self, cx: Cx, wait: &'static Wait, in_front: bool) -> Option<usize> {
        cx.standing.set(Standing::Waiting);
        if in_front {
            self.0.borrow_mut().push_front(cx)
        } else {
            self.0.borrow_mut().push_back(cx)
        }
        while cx.standing.get() == Standing::Waiting {
            if cx.is_cancelled() {
                return self.leave(cx);
            }
            cx.park_for_sibling(wait);
        }
        None
    }

    /// Parks once, in line. For a wait with a condition of its own, which a cancel does not end.
    pub fn park(&self, cx: Cx, wait: Wait) {
        cx.standing.set(Standing::Waiting);
        self.0.borrow_mut().push_back(cx);
        cx.park(wait);
        if cx.standing.get() == Standing::Waiting {
            self.leave(cx);
        }
    }

    /// Says whether more are waiting.
    #[inline]
    pub fn wake_one(&self, cx: Cx) -> bool {
        self.call_first(cx, |_| Standing::Woken);
        !self.0.borrow().is_empty()
    }

    /// Wakes the first in line. It counts as served unless it has been cancelled, and this says which.
    #[inline]
    pub fn serve_first(&self, cx: Cx) -> bool {
        self.call_first(cx, |first| if first.is_cancelled() { Standing::Woken } else { Standing::Served })
            == Some(Standing::Served)
    }

    #[inline(always)]
    fn call_first(&self, cx: Cx, standing: impl FnOnce(Cx) -> Standing) -> Option<Standing> {
        let first = self.0.borrow_mut().pop_front()?;
        first.standing.set(standing(first));
        cx.wake_sibling(first);
        Some(first.standing.get())
    }

    pub fn wake_all(&self, cx: Cx) {
        while self.wake_one(cx) {}
    }

    /// Many that are cancelled together leave in the order in which they came, or in the reverse, so the search goes
    /// inwards from both ends.
    #[cold]
    fn leave(&self, cx: Cx) -> Option<usize> {
        let mut line = self.0.borrow_mut();
        let mut inwards = (0..line.len()).flat_map(|step| [step, line.len() - 1 - step]);
        inwards.find(|&index| std::ptr::eq(line[index], cx)).inspect(|&index| _ = line.remove(index))
    }
}
