//! Answers signals with work that a handler may not do: the dump, and the end of a trace.
//!
//! A thread does that work. It is started when the program first spawns or goes idle, so a short one never pays for it.

use std::ffi::c_int;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::thread::{self, Thread};

use super::dump;
use crate::green::runtime;
use crate::platform::{fatal, signals};

const HEADING: &str = "--- state of the program, on SIGQUIT ---\n";
const NEVER_IDLE: &str = "main is running, and has not yet spawned or been idle\n";

/// A program that may start no more threads goes without.
static OPERATOR: OnceLock<Option<Thread>> = OnceLock::new();
static DUMP_WANTED: AtomicBool = AtomicBool::new(false);
/// The signal by which the program is to end, or 0.
static ENDING: AtomicI32 = AtomicI32::new(0);

/// Even if the signal was ignored, as a shell has it for a job in the background.
pub fn listen() {
    signals::handle(libc::SIGQUIT, ask_for_dump);
}

#[inline]
pub fn start() {
    OPERATOR.get_or_init(|| {
        let builder = thread::Builder::new().name("operator".into()).stack_size(128 << 10);
        builder.spawn(serve).ok().map(|started| started.thread().clone())
    });
}

/// From now on, a signal that ends the program first lets it do what an exit would.
pub fn say_last_words_on_signals() {
    start();
    signals::postpone_ending(|signal| match OPERATOR.get() {
        // A second signal is not kept waiting, since the last words may be going to a pipe that nobody reads.
        Some(Some(operator)) if ENDING.swap(signal, SeqCst) == 0 => operator.unpark(),
        _ => signals::die_by(signal),
    });
}

extern "C" fn ask_for_dump(_: c_int) {
    signals::keeping_errno(|| {
        if let Some(Some(operator)) = OPERATOR.get() {
            DUMP_WANTED.store(true, SeqCst);
            return operator.unpark();
        }
        for line in [HEADING, NEVER_IDLE] {
            // SAFETY: the pointer and the length are those of a string.
            unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
        }
    });
}

fn serve() {
    loop {
        thread::park();
        if DUMP_WANTED.swap(false, SeqCst) {
            // Not through the program's own output, whose lock a stuck `print` may hold.
            let _ = std::io::stderr().write_all([HEADING, &dump::describe(runtime::get())].concat().as_bytes());
        }
        if let signal @ 1.. = ENDING.load(SeqCst) {
            fatal::say_last_words();
            signals::die_by(signal);
        }
    }
}
