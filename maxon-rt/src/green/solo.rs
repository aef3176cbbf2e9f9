//! This layer on a target that cannot switch stacks, which is WebAssembly. `main` is the only green thread, and runs
//! on the system's own stack. The compiler refuses all that would wait, so a context is little more than a heap.

pub mod descriptors;

pub mod reports {
    pub mod panic;
}

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};

use self::descriptors::Program;
use crate::platform::fatal;
use crate::values::{Heap, Site, text};

/// The linker puts the stack first in memory, so it ends at address 0. This much is left for the frames that make no
/// check, and for the runtime.
const STACK_LIMIT: usize = 128 << 10;

pub type Cx = &'static Context;

/// `MxContext`.
#[repr(C)]
pub struct Context {
    stack_limit: usize,
    heap: &'static Heap,
    site: Cell<Option<&'static Site>>,
    unwinding: bool,
    c_errno: Cell<i32>,
    runtime: &'static Runtime,
}

pub struct Runtime {
    pub program: &'static Program,
    pub arguments: Vec<&'static [u8]>,
}

impl Context {
    #[inline]
    pub(crate) fn heap(&self) -> &Heap {
        self.heap
    }

    pub(crate) fn c_errno(&self) -> &Cell<i32> {
        &self.c_errno
    }

    pub(crate) fn runtime(&self) -> &'static Runtime {
        self.runtime
    }
}

/// Runs a program to its end, and exits.
///
/// # Safety
/// `argv` holds `argc` C strings that are never freed, and `program` keeps to `maxon_rt.h`.
pub unsafe fn start(argc: c_int, argv: *const *const c_char, program: &'static Program, system_heap: bool) -> ! {
    program.require_our_abi();
    text::hash::set_seed(getrandom::u64().unwrap_or_default());
    // SAFETY: the caller's promise.
    let arguments = (0..argc as usize).map(|index| unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes()).collect();
    let cx: Cx = Box::leak(Box::new(Context {
        stack_limit: STACK_LIMIT,
        heap: Box::leak(Box::new(Heap::new(system_heap))),
        site: Cell::new(None),
        unwinding: false,
        c_errno: Cell::new(0),
        runtime: Box::leak(Box::new(Runtime { program, arguments })),
    }));
    program.init_globals.inspect(|init| init(cx));
    let code = (program.main)(cx) as i32;
    program.drop_globals.inspect(|release| release(cx));
    fatal::require_no_leak(cx.heap.live_blocks());
    fatal::exit(code, b"")
}
