//! Task groups: coroutines whose results nobody wants, but whose ends somebody may wait for.
//!
//! Each member watches its own task, so it leaves the group and is freed the moment that it finishes.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use super::task::Consumer;
use super::waiters::Waiters;
use super::watch::Watcher;
use crate::green::thread::queue::Kind;
use crate::green::{Cx, Timer, Wait};
use crate::values::{Count, Owned, ResourceHead};

/// It starts as `MxResource` does, and stays on one green thread while it has members.
#[repr(C)]
pub struct Group {
    pub(crate) head: ResourceHead,
    pub(crate) destroy: unsafe extern "C" fn(Cx, NonNull<Group>),
    members: RefCell<Vec<NonNull<Member>>>,
    waiters: Waiters,
    /// How many members have ever been added.
    added: Cell<u64>,
}

pub struct Member {
    group: NonNull<Group>,
    /// Its place among the group's members.
    index: Cell<usize>,
    serial: u64,
    task: Consumer,
}

/// Drops every member's promise, and frees the group.
///
/// # Safety
/// The group's last owner has gone.
unsafe extern "C" fn destroy(cx: Cx, group: NonNull<Group>) {
    // SAFETY: the caller's promise, and no member is left to refer to it.
    unsafe {
        group.as_ref().give_up(cx, |_| true);
        group.drop_in_place();
        cx.heap().free(group.cast(), size_of::<Group>());
    }
}

impl Group {
    pub fn create(cx: Cx) -> Owned<Group> {
        let (members, waiters, added) = Default::default();
        Owned::new(cx.heap(), Group { head: ResourceHead::new(Count::one()), destroy, members, waiters, added })
    }

    /// `task` is a coroutine, and so belongs to the calling green thread.
    pub fn add(&self, cx: Cx, task: Consumer) {
        assert!(!matches!(task.node.kind.get(), Kind::Message | Kind::Parallel));
        let task = match task.into_frame() {
            Ok(finished) => return finished.discard(cx),
            Err(task) => task,
        };
        let (index, serial) = (Cell::new(self.count()), self.added.replace(self.added.get() + 1));
        let member = cx.heap().place(Member { group: self.into(), index, serial, task });
        self.members.borrow_mut().push(member);
        self.head.is_bound.set(true);
        // SAFETY: the member has just been made.
        if let Ok(Some(displaced)) = Watcher::Member(member).watch(&unsafe { member.as_ref() }.task) {
            displaced.notify(cx);
        }
    }

    /// How many have not finished.
    pub fn count(&self) -> usize {
        self.members.borrow().len()
    }

    /// Waits until there is no member, or until the timer fires. Says whether there is none.
    pub fn wait(&self, cx: Cx, timer: Option<Timer>) -> bool {
        let wait =
            if timer.is_some() { Wait::Outside("a task group or a timer") } else { Wait::Sibling("a task group") };
        while self.count() > 0 && !cx.is_unwinding() && !timer.as_ref().is_some_and(Timer::has_fired) {
            self.waiters.park(cx, wait);
        }
        self.count() == 0
    }

    /// Cancels every member. Those that have started stay members until they end.
    pub fn cancel(&self, cx: Cx) {
        self.give_up(cx, |task| {
            let has_started = task.node.kind.get() == Kind::Started;
            has_started.then(|| task.request_cancel(cx)).is_none()
        });
    }

    /// Goes through the members, oldest first, and drops the promises of those that `must_go`.
    fn give_up(&self, cx: Cx, must_go: impl Fn(&Consumer) -> bool) {
        let mut members = self.members.borrow().clone();
        // SAFETY: a member is alive while it is on the list, and all leave it before any promise is dropped.
        let leaving: Vec<_> = unsafe {
            members.sort_unstable_by_key(|member| member.as_ref().serial);
            members.retain(|member| must_go(&member.as_ref().task));
            members.into_iter().map(|member| Member::remove(member, cx)).collect()
        };
        for task in leaving {
            task.outcome.unwatch();
            task.disown(cx);
        }
    }
}

impl Member {
    /// For when the member's task has finished.
    ///
    /// # Safety
    /// The member is alive, and is not used again.
    pub unsafe fn leave(member: NonNull<Member>, cx: Cx) {
        // SAFETY: the caller's promise.
        unsafe { Member::remove(member, cx) }.disown(cx);
    }

    /// # Safety
    /// As for `leave`.
    unsafe fn remove(member: NonNull<Member>, cx: Cx) -> Consumer {
        // SAFETY: the caller's promise; a group outlives its members, and its list has only live ones.
        unsafe {
            let Member { group, index, task, .. } = member.read();
            cx.heap().free(member.cast(), size_of::<Member>());
            let (group, index) = (group.as_ref(), index.get());
            let mut members = group.members.borrow_mut();
            members.swap_remove(index);
            members.get(index).inspect(|moved| moved.as_ref().index.set(index));
            if members.is_empty() {
                members.shrink_to(64);
                group.head.is_bound.set(false);
                group.waiters.wake_all(cx);
            }
            task
        }
    }
}
