//! The life of a program: `main`, the draining of services, the leak check, and deadlock.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use crate::green::reports::deadlock;
use crate::green::tasks::parallel;
use crate::green::{Cx, Runtime, Wait, services};
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;

/// The main fiber, while it waits for all other work to end.
static DRAINING: Mutex<Option<Cx>> = Mutex::new(None);

static MAIN_RETURNED: AtomicBool = AtomicBool::new(false);

pub fn has_main_returned() -> bool {
    MAIN_RETURNED.load(Relaxed)
}

static OTHER_MAIN: OnceLock<fn(Cx) -> !> = OnceLock::new();

/// Has the main green thread run `main`, and not the program from its start to its end.
pub fn replace_main(main: fn(Cx) -> !) {
    OTHER_MAIN.get_or_init(|| main);
}

/// Not inlined, since that would enlarge the first frame of every fiber.
#[inline(never)]
pub fn run_main(cx: Cx) -> ! {
    OTHER_MAIN.get().inspect(|main| main(cx));
    begin(cx);
    let code = (cx.runtime().program.main)(cx) as i32;
    finish(cx);
    fatal::exit(code, b"")
}

/// What comes before `main`.
pub fn begin(cx: Cx) {
    MAIN_RETURNED.store(false, Relaxed);
    cx.runtime().program.init_globals.inspect(|init| init(cx));
}

/// What comes after `main`: services finish and stop, the globals are released, and leaks are looked for.
///
/// False if coroutines stay parked on the way. They are abandoned, and so are the steps that are left, since what they
/// hold is no leak and the globals must outlive them.
pub fn finish(cx: Cx) -> bool {
    let runtime = cx.runtime();
    MAIN_RETURNED.store(true, Relaxed);
    parallel::cancel_all_tasks(cx);
    if !drain(cx) {
        return false;
    }
    if runtime.total(|counts| &counts.services) > 0 {
        services::stop_all_services(cx);
        if !drain(cx) {
            return false;
        }
    }
    runtime.program.drop_globals.inspect(|release| release(cx));
    drain(cx).then(|| check_leaks(runtime)).is_some()
}

/// Waits until no handler is left to run or finish. False if coroutines are still parked then.
fn drain(cx: Cx) -> bool {
    let others = || cx.runtime().total(|counts| &counts.fibers) > 1;
    if !cx.runtime().is_parallel() && !cx.green.get().has_ready() && !others() {
        return true;
    }
    *DRAINING.locked() = Some(cx);
    while DRAINING.locked().is_some() {
        cx.park(Wait::Quiet);
    }
    !others()
}

fn check_leaks(runtime: &Runtime) {
    if let promises @ 1.. = runtime.total(|counts| &counts.promises) {
        let reason = format_args!("{promises} promise(s) were neither awaited nor dropped when the program ended");
        fatal::stop(Exit::UnconsumedPromise, reason);
    }
    // One block is the record of `main`'s own green thread.
    fatal::require_no_leak(runtime.workers.iter().map(|worker| worker.heap.live_blocks()).sum::<i64>() - 1);
}

/// LeakSanitizer asks this. It cannot see the stacks of fibers, so what only they refer to would count as lost.
#[unsafe(no_mangle)]
extern "C" fn __lsan_is_turned_off() -> std::ffi::c_int {
    1
}

/// For a scheduler with no turn running and none queued, which must keep it so during the call. Ends the program if
/// it is deadlocked. Returns a fiber for the scheduler to wake, if the program has drained.
pub fn on_quiet(runtime: &Runtime) -> Option<Cx> {
    let stuck = runtime.total(|counts| &counts.outside_waits) == 0;
    let mut draining = DRAINING.locked();
    if draining.is_none() && stuck {
        deadlock::report();
    }
    draining.take_if(|_| stuck || runtime.total(|counts| &counts.exit_holds) == 1)
}
