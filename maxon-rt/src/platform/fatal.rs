//! The ways a program ends: its own exit code, a panic, or a stop that the runtime explains on stderr.

use std::fmt::Arguments;
use std::io::Write;
use std::sync::OnceLock;

use super::output;

/// The exit codes that the runtime chooses.
#[derive(Clone, Copy)]
pub enum Exit {
    Failure = 1,
    UnconsumedPromise = 75,
    Deadlock = 92,
    SecondOwner = 96,
    WrongFact = 97,
    Leak = 101,
    SecondWaiter = 107,
    BadPreemptSetting = 116,
    EmptyPromise = 118,
    Uncopyable = 120,
}

static LAST_WORDS: OnceLock<fn()> = OnceLock::new();

/// Has `finish` called at every kind of exit, after the output has been written. There is room for one such function.
pub fn before_exit(finish: fn()) {
    LAST_WORDS.get_or_init(|| finish);
}

pub fn say_last_words() {
    LAST_WORDS.get().inspect(|finish| finish());
}

/// Takes an exit code and a message.
type Ending = fn(i32, &[u8]) -> !;

static DIVERSION: OnceLock<Ending> = OnceLock::new();

/// Has `end` called in place of every exit, for a library, whose process is its host's.
pub fn divert(end: Ending) {
    DIVERSION.get_or_init(|| end);
}

/// Ends the process once everything printed, and then `message`, has been written.
pub fn exit(code: i32, message: &[u8]) -> ! {
    if let Some(end) = DIVERSION.get() {
        let _output = output::finish(b"");
        end(code, message);
    }
    // The guard is kept, so that of two threads that fail at once only one reports.
    let (_output, is_whole) = output::finish(message);
    exit_at_once(if code == 0 && !is_whole { Exit::Failure as i32 } else { code })
}

/// For whoever holds the lock on the output.
pub(super) fn exit_at_once(code: i32) -> ! {
    say_last_words();
    DIVERSION.get().inspect(|end| end(code, b""));
    // SAFETY: other threads may still be running, but they rely on nothing that an exit handler tears down.
    unsafe { libc::exit(code) }
}

#[cold]
pub fn stop(code: Exit, reason: Arguments<'_>) -> ! {
    exit(code as i32, format!("fatal: {reason}\n").as_bytes())
}

pub fn require_no_leak(live_blocks: i64) {
    if live_blocks != 0 {
        stop(Exit::Leak, format_args!("memory leak: {live_blocks} block(s) were still allocated at exit"));
    }
}

/// Allocates nothing.
#[cold]
pub fn out_of_memory(size: usize) -> ! {
    let mut message = std::io::Cursor::new([0; 80]);
    let _ = writeln!(message, "fatal: out of memory: cannot allocate {size} bytes");
    exit(Exit::Failure as i32, &message.get_ref()[..message.position() as usize])
}
