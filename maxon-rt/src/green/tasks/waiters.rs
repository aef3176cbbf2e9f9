//! A line of coroutines that wait for a sibling to do something. Channels and task groups are built on it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::hint::cold_path;

use crate::green::{Cancelled, Cx, Wait};

/// It stays on one green thread.
#[derive(Default)]
pub struct Waiters {
    /// Mostly there is no other, and then joining or leaving is one store. `None` only if the line is empty.
    first: Cell<Option<Cx>>,
    others: RefCell<VecDeque<Cx>>,
}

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
        self.join(cx, in_front);
        while !cx.is_cancelled() {
            cx.park_for_sibling(wait);
            if cx.standing.get() != Standing::Waiting {
                return None;
            }
            cold_path();
        }
        self.leave(cx)
    }

    /// Parks once, in line. For a wait with a condition of its own, which a cancel does not end.
    pub fn park(&self, cx: Cx, wait: Wait) {
        self.join(cx, false);
        cx.park(wait);
        if cx.standing.get() == Standing::Waiting {
            self.leave(cx);
        }
    }

    /// Says whether more are waiting.
    #[inline]
    pub fn wake_one(&self, cx: Cx) -> bool {
        self.call_first(cx, |_| Standing::Woken);
        self.first.get().is_some()
    }

    /// Wakes the first in line. It counts as served unless it has been cancelled, and this says which.
    #[inline]
    pub fn serve_first(&self, cx: Cx) -> bool {
        self.call_first(cx, |first| if first.is_cancelled() { Standing::Woken } else { Standing::Served })
            == Some(Standing::Served)
    }

    #[inline(always)]
    fn call_first(&self, cx: Cx, standing: impl FnOnce(Cx) -> Standing) -> Option<Standing> {
        let first = self.pop()?;
        let standing = standing(first);
        first.standing.set(standing);
        cx.wake_sibling(first);
        Some(standing)
    }

    pub fn wake_all(&self, cx: Cx) {
        while self.wake_one(cx) {}
    }

    #[inline(always)]
    fn join(&self, cx: Cx, in_front: bool) {
        cx.standing.set(Standing::Waiting);
        match self.first.get() {
            None => self.first.set(Some(cx)),
            Some(first) => self.join_others(cx, first, in_front),
        }
    }

    #[cold]
    fn join_others(&self, cx: Cx, first: Cx, in_front: bool) {
        if in_front {
            self.others.borrow_mut().push_front(first);
            self.first.set(Some(cx));
        } else {
            self.others.borrow_mut().push_back(cx);
        }
    }

    #[inline(always)]
    fn pop(&self) -> Option<Cx> {
        self.first.replace(self.others.borrow_mut().pop_front())
    }

    /// Many that are cancelled together leave in the order in which they came, or in the reverse, so the search goes
    /// inwards from both ends.
    #[cold]
    fn leave(&self, cx: Cx) -> Option<usize> {
        if std::ptr::eq(self.first.get()?, cx) {
            return self.pop().map(|_| 0);
        }
        let mut line = self.others.borrow_mut();
        let mut inwards = (0..line.len()).flat_map(|step| [step, line.len() - 1 - step]);
        let index = inwards.find(|&index| std::ptr::eq(line[index], cx))?;
        line.remove(index).map(|_| index + 1)
    }
}
