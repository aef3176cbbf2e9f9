//! Parallel tasks. They form a tree under their spawners. Dropping the cell leaves the task running, `mx_cancel`
//! reaches its whole subtree, and those left when `main` returns are cancelled and joined. Once a wait has reported
//! cancellation, the task must release what it owns and return without writing a result. Captures and results cross
//! threads: they must have no other owner, or be shared.

use crate::green::Cx;
use crate::green::tasks::parallel;
use crate::green::tasks::promise::Promise;
use crate::green::tasks::task::Frame;
use crate::values::{Owned, Site};

#[unsafe(no_mangle)]
extern "C" fn mx_task_spawn(cx: Cx, frame: Frame) -> Owned<Promise> {
    parallel::spawn(cx, frame)
}

/// As `mx_await`, but NULL if the caller is cancelled or the task ended without a result. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_task_await(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) -> Option<Frame> {
    parallel::wait(cx, promise, site)
}

/// False if the caller is cancelled. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_task_sleep(cx: Cx, milliseconds: i64) -> bool {
    parallel::sleep(cx, milliseconds as u64)
}
