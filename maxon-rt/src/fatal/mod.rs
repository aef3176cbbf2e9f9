//! The ways a program ends: its own exit code, a panic, or a stop that the runtime explains on stderr.

mod backtrace;
pub mod deadlock;

use std::fmt::Arguments;
use std::io::Write;

use crate::abi::{At, Site, Text};
use crate::fiber::Context;
use crate::text::Str;
use crate::{output, trace};

/// The exit codes that the runtime chooses.
#[derive(Clone, Copy)]
pub enum Exit {
    Failure = 1,
    UnconsumedPromise = 75,
    Deadlock = 92,
    SecondOwner = 96,
    Leak = 101,
    SecondWaiter = 107,
    BadPreemptSetting = 116,
    EmptyPromise = 118,
    Uncopyable = 120,
}

/// Ends the process once everything printed, and then `message`, has been written.
pub fn exit(code: i32, message: &[u8]) -> ! {
    // The guard is kept, so that of two threads that fail at once only one reports.
    let mut output = output::flush();
    output.write_error(message);
    trace::finish();
    // SAFETY: other threads may still be running, but they rely on nothing that an exit handler tears down.
    unsafe { libc::exit(code) }
}

#[cold]
pub fn stop(code: Exit, reason: Arguments<'_>) -> ! {
    exit(code as i32, format!("fatal: {reason}\n").as_bytes())
}

/// Allocates nothing.
#[cold]
pub fn out_of_memory(size: usize) -> ! {
    let mut message = std::io::Cursor::new([0; 80]);
    let _ = writeln!(message, "fatal: out of memory: cannot allocate {size} bytes");
    exit(Exit::Failure as i32, &message.get_ref()[..message.position() as usize])
}

/// `place` goes in the first line; `innermost` is the first frame of the trace.
#[cold]
pub fn panic(cx: &Context, place: Option<&'static Site>, innermost: Option<&'static Site>, text: &[u8]) -> ! {
    let mut message = format!("panic{}: ", At(place)).into_bytes();
    message.extend_from_slice(text);
    message.extend_from_slice(b"\nStack trace:\n");
    backtrace::write(&mut message, cx.runtime().program, innermost.map(|site| site.function));
    exit(Exit::Failure as i32, &message)
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic(cx: &Context, site: Option<&'static Site>, text: &Str) -> ! {
    panic(cx, site, site, text.bytes())
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_text(cx: &Context, site: Option<&'static Site>, text: Text) -> ! {
    panic(cx, site, site, text.bytes())
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_range(cx: &Context, site: Option<&'static Site>, alias: Text) -> ! {
    panic(cx, site, site, format!("Range check failed: value outside typealias '{alias}'").as_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_shift(cx: &Context, site: Option<&'static Site>) -> ! {
    panic(cx, site, site, b"negative shift count")
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_overflow(cx: &Context, site: Option<&'static Site>) -> ! {
    panic(cx, None, site, b"integer overflow")
}

#[unsafe(no_mangle)]
extern "C" fn mx_abort_uncopyable(_: &Context, name: Text) -> ! {
    stop(Exit::Uncopyable, format_args!("a deep copy met a value of type '{name}', which cannot be duplicated"))
}
