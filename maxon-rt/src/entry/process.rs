//! The process: its arguments, its environment and its standard streams.

use crate::green::Cx;
use crate::system::{environment, print};
use crate::values::{Array, Owned, Str};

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
#[unsafe(no_mangle)]
extern "C" fn mx_executable_path(cx: Cx) -> Owned<Str> {
    environment::executable_path(cx)
}

/// Empty on a failure.
#[unsafe(no_mangle)]
extern "C" fn mx_current_directory(cx: Cx) -> Owned<Str> {
    environment::current_directory(cx)
}

/// Appends a line without its terminator; false at the end. Waits, but lets no sibling coroutine run.
#[unsafe(no_mangle)]
extern "C" fn mx_stdin_read_line(cx: Cx, into: &Str) -> bool {
    environment::read_input_line(cx, into)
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
