//! The process: its arguments, its environment, its signals and its standard streams.

use crate::green::Cx;
use crate::platform::fatal;
use crate::system::{environment, print, random};
#[cfg(unix)]
use crate::system::{input, signals};
use crate::values::{Array, Owned, Str, size};

/// An array of strings.
#[unsafe(no_mangle)]
extern "C" fn mx_arguments(cx: Cx) -> Owned<Array<Owned<Str>>> {
    environment::arguments(cx)
}

/// An array of strings, each `NAME=VALUE`.
#[unsafe(no_mangle)]
extern "C" fn mx_environment(cx: Cx) -> Owned<Array<Owned<Str>>> {
    environment::variables(cx)
}

/// Empty on a failure.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_executable_path(cx: Cx) -> Owned<Str> {
    environment::executable_path(cx)
}

/// Empty on a failure.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_current_directory(cx: Cx) -> Owned<Str> {
    environment::current_directory(cx)
}

/// Appends a line without its terminator; false at the end, or at a cancel. Waits.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_stdin_read_line(cx: Cx, into: &Str) -> bool {
    input::read_line(cx, into)
}

/// May wait for its reader, but lets no sibling coroutine run.
#[unsafe(no_mangle)]
extern "C" fn mx_print(cx: Cx, text: &Str) {
    print::print(cx, libc::STDOUT_FILENO, text.bytes());
}

/// As `mx_print`, to standard error.
#[unsafe(no_mangle)]
extern "C" fn mx_print_error(cx: Cx, text: &Str) {
    print::print(cx, libc::STDERR_FILENO, text.bytes());
}

#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_process_id(_: Cx) -> i64 {
    std::process::id().into()
}

/// Writes out what has been printed, and ends the program without the leak check.
#[unsafe(no_mangle)]
extern "C" fn mx_process_exit(_: Cx, code: i64) -> ! {
    fatal::exit(code as i32, b"")
}

/// Bits 0 to 4 of `wanted` stand for SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGUSR2, which are caught from now on.
/// Returns the bit of the oldest of them that has not been taken, or -1 at a cancel. Waits.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_wait_for_signal(cx: Cx, wanted: i64) -> i64 {
    signals::wait(cx, wanted as u64).map_or(-1, |bit| bit as i64)
}

/// 63 random bits, or -1 on a failure.
#[unsafe(no_mangle)]
extern "C" fn mx_random_draw(cx: Cx) -> i64 {
    let mut bytes = [0; 8];
    if random::fill(cx, &mut bytes) { i64::from_le_bytes(bytes) & i64::MAX } else { -1 }
}

/// So many random bytes, or none on a failure.
#[unsafe(no_mangle)]
extern "C" fn mx_random_bytes(cx: Cx, count: i64) -> Owned<Array<u8>> {
    let (mut bytes, count) = (Vec::new(), size(count));
    bytes.try_reserve_exact(count).unwrap_or_else(|_| fatal::out_of_memory(count));
    bytes.resize(count, 0);
    let is_filled = random::fill(cx, &mut bytes);
    Array::create(cx.heap(), if is_filled { &bytes } else { &[] })
}

#[unsafe(no_mangle)]
extern "C" fn mx_unix_nanos(cx: Cx) -> i64 {
    environment::unix_nanos(cx) as i64
}
