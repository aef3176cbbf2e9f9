//! Child processes.

use crate::green::Cx;
use crate::system::child::Child;
use crate::system::deadline;
use crate::system::resource::{Handle, Resource, handle};
use crate::system::stream::Stream;
use crate::values::{Array, Owned, Str};

/// `command` is the program and its arguments. `streams` has `null`, `inherit`, `pipe` or `file:PATH` for each of the
/// three standard streams. `flags` are `MX_SPAWN_` bits. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_child_spawn(
    cx: Cx,
    command: &Array<&Str>,
    directory: &Str,
    environment: &Array<&Str>,
    streams: &Array<&Str>,
    flags: i64,
) -> Handle<Child> {
    handle(cx, Child::spawn(cx, command, directory, environment, streams, flags as u64))
}

#[unsafe(no_mangle)]
extern "C" fn mx_child_pid(_: Cx, child: &Resource<Child>) -> i64 {
    child.id()
}

/// Why it did not start.
#[unsafe(no_mangle)]
extern "C" fn mx_child_failure(cx: Cx, child: &Resource<Child>) -> Owned<Str> {
    Str::create(cx.heap(), child.failure().as_bytes())
}

/// Takes our end of a standard stream. It is closed if that is no pipe.
#[unsafe(no_mangle)]
extern "C" fn mx_child_pipe(cx: Cx, child: &Resource<Child>, index: i64) -> Handle<Stream> {
    handle(cx, child.pipe(index))
}

/// The exit code; 128 + n for a death by signal n.
#[unsafe(no_mangle)]
extern "C" fn mx_child_poll(_: Cx, child: &Resource<Child>) -> i64 {
    child.poll()
}

/// The same, after waiting for at most so long; 0 is no limit. FAILED if the coroutine is cancelled. A child that has
/// been given a limit is killed if its handle or the program goes before it is released.
#[unsafe(no_mangle)]
extern "C" fn mx_child_wait(cx: Cx, child: &Resource<Child>, milliseconds: i64) -> i64 {
    child.wait(cx, deadline(cx, milliseconds as u64))
}

/// Kills the child, and its group if it has its own.
#[unsafe(no_mangle)]
extern "C" fn mx_child_kill(_: Cx, child: &Resource<Child>) {
    child.kill();
}

/// Reaps a child that has ended, and leaves any other to run. It cannot be killed afterwards.
#[unsafe(no_mangle)]
extern "C" fn mx_child_release(_: Cx, child: &Resource<Child>) {
    child.release();
}
