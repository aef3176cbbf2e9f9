//! Standard output and standard error.
//!
//! A print is written whole, under a lock. The first few go straight to the OS. A program that prints more than that
//! gets a buffer, which a thread empties within [`FLUSH_DELAY`], and which is emptied before anything else could be
//! seen to overtake it: a write to stderr, a child process, a read of stdin, and every kind of exit.

use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use crate::fiber::Context;
use crate::sync::{self, Lock};
use crate::text::Str;

const UNBUFFERED_PRINTS: u32 = 256;
const BUFFER_SIZE: usize = 32 << 10;
const FLUSH_DELAY: Duration = Duration::from_millis(2);

pub struct Output {
    buffer: Vec<u8>,
    prints: u32,
    /// Whether the flushing thread will look at the buffer without being told.
    flush_due: bool,
}

static OUTPUT: Mutex<Output> = Mutex::new(Output { buffer: Vec::new(), prints: 0, flush_due: false });
static FILLED: Condvar = Condvar::new();

/// Writes out what has been printed. Nothing more is printed until the guard goes.
pub fn flush() -> MutexGuard<'static, Output> {
    let mut output = OUTPUT.locked();
    output.write_out();
    output
}

impl Output {
    pub fn write_error(&mut self, bytes: &[u8]) {
        write_all(libc::STDERR_FILENO, bytes);
    }

    fn write_out(&mut self) {
        write_all(libc::STDOUT_FILENO, &self.buffer);
        self.buffer.clear();
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_print(cx: &Context, text: &Str) {
    print(text.bytes());
    cx.offer_race();
}

fn print(bytes: &[u8]) {
    let mut output = OUTPUT.locked();
    if output.prints < UNBUFFERED_PRINTS {
        write_all(libc::STDOUT_FILENO, bytes);
        output.prints += 1;
        if output.prints == UNBUFFERED_PRINTS {
            drop(output);
            sync::start_thread("output", Box::new(flush_forever));
        }
        return;
    }
    if output.buffer.len() + bytes.len() > BUFFER_SIZE {
        output.write_out();
    }
    if bytes.len() > BUFFER_SIZE {
        return write_all(libc::STDOUT_FILENO, bytes);
    }
    output.buffer.extend_from_slice(bytes);
    if !std::mem::replace(&mut output.flush_due, true) {
        FILLED.notify_one();
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_print_error(_: &Context, text: &Str) {
    flush().write_error(text.bytes());
}

fn flush_forever() {
    loop {
        drop(FILLED.wait_while(OUTPUT.locked(), |output| !output.flush_due));
        std::thread::sleep(FLUSH_DELAY);
        flush().flush_due = false;
    }
}

/// Once nobody reads stdout the program ends as any filter does. Other failures lose the text, since a print has no
/// way to report them.
fn write_all(fd: RawFd, mut bytes: &[u8]) {
    while !bytes.is_empty() {
        // SAFETY: the pointer and the length are those of a slice.
        let written = unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) };
        if let Ok(written) = usize::try_from(written) {
            bytes = &bytes[written..];
            continue;
        }
        match io::Error::last_os_error().kind() {
            ErrorKind::Interrupted => {}
            // SAFETY: one valid `pollfd`.
            ErrorKind::WouldBlock => unsafe {
                libc::poll(&mut libc::pollfd { fd, events: libc::POLLOUT, revents: 0 }, 1, -1);
            },
            // SAFETY: restoring and raising a signal touches no memory.
            ErrorKind::BrokenPipe if fd == libc::STDOUT_FILENO => unsafe {
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                libc::raise(libc::SIGPIPE);
                return;
            },
            _ => return,
        }
    }
}
