//! Waits between the coroutines of one green thread: the lines that channels are built on, and task groups.

use crate::green::tasks::group::Group;
use crate::green::tasks::promise::Promise;
use crate::green::tasks::waiters::Waiters;
use crate::green::{Cx, Timer, Wait};
use crate::system::resource::{Handle, Resource, handle};
use crate::values::Owned;

/// An empty line of waiters.
#[unsafe(no_mangle)]
extern "C" fn mx_line_new(cx: Cx) -> Handle<Waiters> {
    handle(cx, Waiters::default())
}

/// For a receiver: joins the line, at its front if `again`, and waits to be woken. False at a cancel. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_line_wait(cx: Cx, line: &Resource<Waiters>, again: bool) -> bool {
    line.wait(cx, &Wait::Sibling("a value from a channel"), again).is_ok()
}

/// For a sender: joins the line and waits. Gives -1 if it has been served, and -2 if it has only been woken. After a cancel
/// that came first, gives the place that it has left. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_line_await_service(cx: Cx, line: &Resource<Waiters>) -> i64 {
    match line.await_service(cx, &Wait::Sibling("room in a channel")) {
        Ok(true) => -1,
        Ok(false) => -2,
        Err(place) => place as i64,
    }
}

/// Wakes the first in line, and serves it unless it has been cancelled. Says whether it has served one.
#[unsafe(no_mangle)]
extern "C" fn mx_line_serve_first(cx: Cx, line: &Resource<Waiters>) -> bool {
    line.serve_first(cx)
}

/// Wakes the first in line, if there is one. Says whether more are waiting.
#[unsafe(no_mangle)]
extern "C" fn mx_line_wake_one(cx: Cx, line: &Resource<Waiters>) -> bool {
    line.wake_one(cx)
}

#[unsafe(no_mangle)]
extern "C" fn mx_line_wake_all(cx: Cx, line: &Resource<Waiters>) {
    line.wake_all(cx);
}

/// For the start of a wait that a cancel ends: false if it must fail at once. Waits only then.
#[unsafe(no_mangle)]
extern "C" fn mx_may_wait(cx: Cx) -> bool {
    cx.check_cancelled().is_ok()
}

#[unsafe(no_mangle)]
extern "C" fn mx_group_new(cx: Cx) -> Owned<Group> {
    Group::create(cx)
}

/// Moves a coroutine from its cell to the group. False if the cell is empty.
#[unsafe(no_mangle)]
extern "C" fn mx_group_add(cx: Cx, group: &Group, promise: Option<&Promise>) -> bool {
    promise.and_then(|promise| promise.take(cx)).map(|task| group.add(cx, task)).is_some()
}

/// How many members have not finished.
#[unsafe(no_mangle)]
extern "C" fn mx_group_count(_: Cx, group: &Group) -> i64 {
    group.count() as i64
}

/// Until there is no member. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_group_wait(cx: Cx, group: &Group) {
    group.wait(cx, None);
}

/// Whether all finished in time. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_group_wait_within(cx: Cx, group: &Group, milliseconds: i64) -> bool {
    group.wait(cx, Some(Timer::after(cx, milliseconds as u64)))
}

/// Members that have not started never will. The others are told, and stay members until they end.
#[unsafe(no_mangle)]
extern "C" fn mx_group_cancel(cx: Cx, group: &Group) {
    group.cancel(cx);
}
