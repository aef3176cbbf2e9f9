//! The descriptors that a compiled program hands to the runtime, laid out as in `maxon_rt.h`.
//!
//! They are statics in the program, so the runtime keeps `'static` references to them.

use std::ffi::c_void;

use super::Context;
use crate::platform::fatal::{self, Exit};
use crate::values::Text;

/// `MX_ABI_VERSION`: raised whenever a release changes a layout or a signature. `mx_main` refuses a mismatch.
pub const ABI_VERSION: i64 = 2;

/// Generated code that acts on one frame or one object.
pub type Callback = extern "C" fn(&Context, *mut c_void);

/// `MxTaskType`: a coroutine, a message or a parallel task.
#[repr(C)]
pub struct TaskType {
    /// Bytes for the result and the arguments.
    pub frame_size: usize,
    /// Given the service's state and the frame, consumes the arguments and writes the result.
    pub run: extern "C" fn(&Context, *mut c_void, *mut c_void),
    /// Releases the arguments of a task that never runs.
    pub abandon: Option<Callback>,
    /// Releases a result that nobody will take.
    pub drop_result: Option<Callback>,
    /// Shown in reports and traces.
    pub name: Text,
    /// For a message: whether its handler runs as a coroutine of the service.
    pub overlaps: bool,
}

/// `MxServiceType`.
#[repr(C)]
pub struct ServiceType {
    /// Shown in reports and traces.
    pub name: Text,
    /// Releases the state when the service stops.
    pub drop_state: Option<Callback>,
}

/// `MxSymbol`: a C function and its name in a panic trace.
#[repr(C)]
pub struct Symbol {
    /// The name in the executable's symbol table.
    pub symbol: Text,
    /// The name in the source.
    pub name: Text,
}

/// `MxProgram`.
#[repr(C)]
pub struct Program {
    /// Must equal [`ABI_VERSION`].
    pub abi_version: i64,
    /// Runs the global initialisers.
    pub init_globals: Option<extern "C" fn(&Context)>,
    /// Returns the exit code.
    pub main: extern "C" fn(&Context) -> i64,
    /// Releases the globals.
    pub drop_globals: Option<extern "C" fn(&Context)>,
    /// Whether any service or parallel task may be started.
    pub spawns: bool,
    /// Whether to trace to stderr if `MAXON_TRACE` names no file.
    pub traces: bool,
    /// The default reactor.
    pub reactor: Text,
    /// The default scheduler.
    pub scheduler: Text,
    /// The first of `symbol_count` symbols.
    pub symbols: *const Symbol,
    /// How many symbols there are.
    pub symbol_count: usize,
}

// SAFETY: `symbols` points to statics that are never written.
unsafe impl Sync for Program {}

impl Program {
    pub(crate) fn require_our_abi(&self) {
        if self.abi_version != ABI_VERSION {
            let (built, linked) = (self.abi_version, ABI_VERSION);
            let reason =
                format_args!("the program needs runtime ABI version {built}, but was linked with version {linked}");
            fatal::stop(Exit::Failure, reason);
        }
    }

    pub(crate) fn symbols(&self) -> &[Symbol] {
        if self.symbols.is_null() {
            return &[];
        }
        // SAFETY: whoever calls `start` vouches for the table and its length.
        unsafe { std::slice::from_raw_parts(self.symbols, self.symbol_count) }
    }
}
