//! A program that is a library. The host's threads call the `mx_library` functions, which give 0, or else 1 and a
//! reason for `mx_library_error`. For each call the program's `main` is run, which uses the `mx_export` functions.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};

use crate::green::Cx;
use crate::green::descriptors::Program;
use crate::green::process::library::{self, Answer, Value};
use crate::system::foreign;
use crate::values::{Array, Owned, Str};

/// `MX_VALUE_…`: what an `MxValue` holds.
#[repr(i64)]
#[allow(dead_code, reason = "generated code makes the cases")]
pub(super) enum Kind {
    Integer,
    Unsigned,
    Real,
    Text,
    Bytes,
}

/// `MxValue`.
#[repr(C)]
pub(super) struct CValue {
    pub kind: Kind,
    pub integer: i64,
    pub real: f64,
    pub data: *const c_void,
}

thread_local! {
    /// Why this thread's latest call failed, with a NUL at its end. Empty if it did not.
    static REASON: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes a request for the host, and notes how it went.
fn status(request: impl FnOnce() -> Answer) -> c_int {
    // The request might wait for the very thread that makes it.
    let is_nested = foreign::is_ours();
    let failure = if is_nested { Err("C that the library has called cannot call it back".into()) } else { request() };
    let reason = failure.err().map(|reason| [&reason, &b"\0"[..]].concat());
    let has_failed = reason.is_some();
    // An exit handler may call when the thread's variables have gone.
    let _ = REASON.try_with(|slot| slot.replace(reason.unwrap_or_default()));
    has_failed.into()
}

/// Sets up the globals, unless an earlier start has and no stop has released them.
#[unsafe(no_mangle)]
extern "C" fn mx_library_start(program: &'static Program, system_heap: bool) -> c_int {
    status(|| library::start(program, system_heap))
}

#[unsafe(no_mangle)]
extern "C" fn mx_library_stop() -> c_int {
    status(library::stop)
}

/// Why the calling thread's latest request failed, until its next. Empty if it did not.
#[unsafe(no_mangle)]
extern "C" fn mx_library_error() -> *const c_char {
    let reason = REASON.try_with(|slot| slot.borrow().first().map(std::ptr::from_ref));
    reason.ok().flatten().map_or(c"".as_ptr(), <*const u8>::cast)
}

/// Calls an export by its position. `values` has `count` arguments, and then room for the result. Text that is
/// returned comes from `malloc`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_library_call(index: i64, values: *mut CValue, count: usize) -> c_int {
    // SAFETY: the header's contract.
    let (arguments, result) = unsafe { (std::slice::from_raw_parts(values, count), &mut *values.add(count)) };
    status(|| {
        // SAFETY: the header's contract.
        let copies = (1..).zip(arguments).map(|(position, argument)| unsafe { copy(argument, position) });
        match library::call(index, copies.collect::<Result<_, _>>()?)? {
            Value::Nothing => {}
            Value::Integer(integer) => result.integer = integer,
            Value::Real(real) => result.real = real,
            Value::Bytes(text) => result.data = allocated(&text).ok_or("no memory for the result")?,
        }
        Ok(Value::Nothing)
    })
}

/// Frees text that was returned to a host which does not want it.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_library_discard(result: &CValue) {
    // SAFETY: the header's contract.
    unsafe { libc::free(result.data.cast_mut()) }
}

/// # Safety
/// The argument is as `MxValue` describes.
unsafe fn copy(argument: &CValue, position: usize) -> Answer {
    let CValue { integer, data, .. } = *argument;
    Ok(match argument.kind {
        Kind::Unsigned | Kind::Bytes if integer < 0 => {
            return Err(format!("argument {position} is 2^63 or more, which is beyond Maxon's integers").into());
        }
        Kind::Bytes if data.is_null() && integer > 0 => {
            return Err(format!("argument {position} is NULL, but has a length").into());
        }
        Kind::Integer | Kind::Unsigned => Value::Integer(integer),
        Kind::Real => Value::Real(argument.real),
        Kind::Text | Kind::Bytes if data.is_null() => Value::Bytes(Vec::new()),
        // SAFETY: the caller's promise.
        Kind::Text => Value::Bytes(unsafe { CStr::from_ptr(data.cast()) }.to_bytes().into()),
        // SAFETY: the caller's promise.
        Kind::Bytes => Value::Bytes(unsafe { std::slice::from_raw_parts(data.cast(), integer as usize) }.into()),
    })
}

/// A copy with a NUL at its end, for the host to `free`.
fn allocated(text: &[u8]) -> Option<*const c_void> {
    // SAFETY: the block has room for the text, and its last byte stays zero.
    unsafe {
        let block = std::ptr::NonNull::new(libc::calloc(text.len() + 1, 1))?.as_ptr();
        block.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
        Some(block)
    }
}

fn argument(position: i64) -> Value {
    library::with_call(|call| std::mem::take(&mut call.arguments[position as usize]))
}

fn bytes(position: i64) -> Vec<u8> {
    if let Value::Bytes(bytes) = argument(position) { bytes } else { Vec::new() }
}

fn give(answer: Answer) {
    library::with_call(|call| call.answer.is_ok().then(|| call.answer = answer));
}

/// The position of the function that is called.
#[unsafe(no_mangle)]
extern "C" fn mx_export_index(_: Cx) -> i64 {
    library::with_call(|call| call.export)
}

/// This and the next three take an argument.
#[unsafe(no_mangle)]
extern "C" fn mx_export_take_integer(_: Cx, position: i64) -> i64 {
    if let Value::Integer(integer) = argument(position) { integer } else { 0 }
}

#[unsafe(no_mangle)]
extern "C" fn mx_export_take_real(_: Cx, position: i64) -> f64 {
    if let Value::Real(real) = argument(position) { real } else { 0.0 }
}

#[unsafe(no_mangle)]
extern "C" fn mx_export_take_text(cx: Cx, position: i64) -> Owned<Str> {
    Str::create(cx.heap(), &bytes(position))
}

#[unsafe(no_mangle)]
extern "C" fn mx_export_take_bytes(cx: Cx, position: i64) -> Owned<Array<u8>> {
    Array::create(cx.heap(), &bytes(position))
}

/// This and the next two give the result.
#[unsafe(no_mangle)]
extern "C" fn mx_export_give_integer(_: Cx, result: i64) {
    give(Ok(Value::Integer(result)));
}

#[unsafe(no_mangle)]
extern "C" fn mx_export_give_real(_: Cx, result: f64) {
    give(Ok(Value::Real(result)));
}

#[unsafe(no_mangle)]
extern "C" fn mx_export_give_text(_: Cx, result: &Str) {
    give(Ok(Value::Bytes(result.bytes().into())));
}

/// Says what the function has thrown.
#[unsafe(no_mangle)]
extern "C" fn mx_export_fail(_: Cx, reason: &Str) {
    give(Err(reason.bytes().into()));
}
