//! The descriptors that a compiled program hands to the runtime, laid out as in `maxon_rt.h`.
//!
//! They are statics in the program, so the runtime keeps `'static` references to them. The header is the contract
//! of every `mx_` function: where one takes a reference or a pointer, its caller vouches for it.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

pub use crate::fiber::Context;

/// `MX_ABI_VERSION`.
pub const ABI_VERSION: i64 = 1;

/// A static C string, or NULL.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(Option<&'static c_char>);

impl Text {
    /// No text.
    pub const NULL: Text = Text(None);

    /// Wraps a C string literal.
    pub const fn new(text: &'static CStr) -> Text {
        // SAFETY: a C string has at least its terminator, and this one is static.
        Text(Some(unsafe { &*text.as_ptr() }))
    }

    /// The bytes before the terminator; none for NULL.
    pub fn bytes(self) -> &'static [u8] {
        // SAFETY: a `Text` comes from `new` or from the program, and either way ends in NUL and is static.
        self.0.map_or(&[], |start| unsafe { CStr::from_ptr(start) }.to_bytes())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(self.bytes()))
    }
}

/// `MxSite`: a place in the source.
#[repr(C)]
pub struct Site {
    /// The file's name without its directory.
    pub file: Text,
    /// Counted from 1.
    pub line: i64,
    /// The enclosing function.
    pub function: Text,
}

/// Shows as ` at file:line`, or as nothing.
pub(crate) struct At(pub Option<&'static Site>);

impl fmt::Display for At {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |site| write!(out, " at {}:{}", site.file, site.line))
    }
}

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
    pub(crate) fn symbols(&self) -> &[Symbol] {
        if self.symbols.is_null() {
            return &[];
        }
        // SAFETY: whoever calls `start` vouches for the table and its length.
        unsafe { std::slice::from_raw_parts(self.symbols, self.symbol_count) }
    }
}
