//! Calls into C that the program has declared.
//!
//! C code checks no stack limit, so it cannot run on a fiber's segment. Each thread that calls C has one large stack for
//! that, with a guard below it. C cannot call back or wait, so one is enough.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;

use corosensei::stack::{Stack, StackPointer};

use crate::fibers::protocol::parker::Parked;
use crate::green::{Cx, helpers};
use crate::platform::memory;

/// What a main thread usually has.
const STACK_SIZE: usize = 8 << 20;
/// One page would let a large frame step over it.
const GUARD_SIZE: usize = 1 << 20;

/// Generated code that makes the call, with the arguments in a frame. It only passes `cx` on to `mx_c_keep`.
pub type Runner = extern "C" fn(Cx, *mut c_void);

/// Its lowest address, which is the guard's.
#[derive(Clone, Copy)]
struct LargeStack(NonNull<u8>);

// SAFETY: the memory is mapped and page-aligned, it has a guard, and only one thread uses it.
unsafe impl Stack for LargeStack {
    fn base(&self) -> StackPointer {
        self.0.addr().saturating_add(GUARD_SIZE + STACK_SIZE)
    }

    fn limit(&self) -> StackPointer {
        self.0.addr()
    }
}

thread_local! {
    static STACK: Cell<Option<LargeStack>> = const { Cell::new(None) };
    /// Apart from `STACK`, since a thread-local that has to be dropped is slower to reach.
    static JANITOR: Janitor = const { Janitor };
}

/// Frees a thread's stack when the thread ends.
struct Janitor;

impl Drop for Janitor {
    fn drop(&mut self) {
        // If C calls `exit`, this runs on that very stack.
        let here = 0u8;
        let is_in_use =
            |stack: &LargeStack| (stack.limit().get()..stack.base().get()).contains(&(&raw const here).addr());
        if let Some(stack) = STACK.take().filter(|stack| !is_in_use(stack)) {
            // SAFETY: it is a whole mapping, and no frame is on it.
            unsafe { memory::unmap(stack.0, GUARD_SIZE + STACK_SIZE) };
        }
    }
}

/// Whether the calling thread is one of the runtime's that has called C.
pub fn is_ours() -> bool {
    STACK.get().is_some()
}

#[cold]
fn map_stack() -> LargeStack {
    let low = memory::map(GUARD_SIZE + STACK_SIZE);
    memory::advise_huge_pages(low, GUARD_SIZE + STACK_SIZE, false);
    // SAFETY: the mapping is new, and its first part is never used.
    unsafe { memory::forbid(low, GUARD_SIZE) };
    STACK.set(Some(LargeStack(low)));
    JANITOR.with(|_| LargeStack(low))
}

/// Returns the `errno` that the call left. The caller has not waited since it was entered, so the addresses of the
/// thread's own variables cannot be stale.
#[inline]
fn run(cx: Cx, runner: Runner, frame: *mut c_void) -> i32 {
    let stack = STACK.get().unwrap_or_else(map_stack);
    errno::set_errno(errno::Errno(0));
    corosensei::on_stack(stack, || runner(cx, frame));
    errno::errno().0
}

#[inline]
pub fn call(cx: Cx, runner: Runner, frame: *mut c_void) {
    cx.c_errno().set(run(cx, runner, frame));
}

/// Makes the call on a helper thread, while sibling coroutines run. A cancel does not end the wait.
pub fn call_blocking(cx: Cx, runner: Runner, frame: NonNull<u8>, size: usize) {
    // The caller's stack may be moved away during the wait. Words keep the frame aligned.
    let mut copy = vec![0u64; size.div_ceil(8)];
    // SAFETY: the frame has `size` bytes, and the copy no fewer.
    unsafe { copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(frame.as_ptr(), size) };
    let (errno, copy) =
        helpers::run(cx, Parked::Sharing, "a C function", move || (run(cx, runner, copy.as_mut_ptr().cast()), copy));
    // SAFETY: as above, and the stack is back where it was.
    unsafe { frame.as_ptr().copy_from_nonoverlapping(copy.as_ptr().cast(), size) };
    cx.c_errno().set(errno);
}
