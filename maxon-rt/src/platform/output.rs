//! Standard output and standard error.
//!
//! A print is written whole, under a lock. The first few go straight to the OS. A program that prints more than that
//! gets a buffer, which a thread empties within [`FLUSH_DELAY`], and which is emptied before anything else could be
//! seen to overtake it: a write to stderr, a child process, a read of stdin, and every kind of exit.

use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use super::signals;
use super::sync::{self, Lock};

const UNBUFFERED_PRINTS: u32 = 256;
const BUFFER_SIZE: usize = 32 << 10;
const FLUSH_DELAY: Duration = Duration::from_millis(2);

pub struct Output {
    buffer: Vec<u8>,
    prints: u32,
    /// Whether the flushing thread will look at the buffer without being told.
    flush_due: bool,
    has_lost_errors: bool,
}

static OUTPUT: Mutex<Output> =
    Mutex::new(Output { buffer: Vec::new(), prints: 0, flush_due: false, has_lost_errors: false });
/// Whether the holder of the lock is in a system call, which may last.
static WRITING: AtomicBool = AtomicBool::new(false);
static FILLED: Condvar = Condvar::new();

/// Writes out what has been printed. Nothing more is printed until the guard goes.
pub fn flush() -> MutexGuard<'static, Output> {
    let mut output = OUTPUT.locked();
    output.write_out();
    output
}

/// As [`flush`], for the end of the program, with a last message for standard error. Also says whether all that the
/// program printed could be written.
pub fn finish(message: &[u8]) -> (MutexGuard<'static, Output>, bool) {
    let mut output = OUTPUT.locked();
    let written = write_all(libc::STDOUT_FILENO, &std::mem::take(&mut output.buffer));
    output.write(libc::STDERR_FILENO, message);
    let is_whole = written.inspect_err(report_loss).is_ok() && !output.has_lost_errors;
    (output, is_whole)
}

/// Opens the null device in place of each standard stream that the program was started without. Otherwise the next
/// socket or file would get its number, and with it what the program prints.
pub fn fill_standard_streams() {
    let mut streams = [0, 1, 2].map(|fd| libc::pollfd { fd, events: 0, revents: 0 });
    // SAFETY: three valid `pollfd`s, and a path that ends in a NUL. `open` takes the lowest number that is free.
    unsafe {
        libc::poll(streams.as_mut_ptr(), 3, 0);
        for _ in streams.iter().filter(|stream| stream.revents & libc::POLLNVAL != 0) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
}

fn report_loss(error: &io::Error) {
    let _ = write_all(libc::STDERR_FILENO, format!("fatal: cannot write to standard output: {error}\n").as_bytes());
}

impl Output {
    /// A print cannot report a failure. One on stdout ends the program, whose work would be lost. One on stderr only
    /// shows in the exit code, so that a full log does not stop a server.
    fn write(&mut self, fd: RawFd, bytes: &[u8]) {
        match write_all(fd, bytes) {
            Err(error) if fd == libc::STDOUT_FILENO => {
                report_loss(&error);
                super::fatal::exit_at_once(super::fatal::Exit::Failure as i32);
            }
            written => self.has_lost_errors |= written.is_err(),
        }
    }

    fn write_out(&mut self) {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.write(libc::STDOUT_FILENO, &buffer);
        buffer.clear();
        self.buffer = buffer;
    }

    fn is_buffered(&self, fd: RawFd) -> bool {
        fd == libc::STDOUT_FILENO && self.prints == UNBUFFERED_PRINTS
    }

    /// Whether so many bytes can be printed without a wait.
    fn has_room(&self, fd: RawFd, length: usize) -> bool {
        if self.is_buffered(fd) {
            return self.buffer.len() + length <= BUFFER_SIZE;
        }
        let writable = |fd, length| length == 0 || (length <= libc::PIPE_BUF && await_writable(fd, 0));
        writable(libc::STDOUT_FILENO, self.buffer.len()) && writable(fd, length)
    }

    fn print(&mut self, fd: RawFd, bytes: &[u8]) {
        let buffered = self.is_buffered(fd);
        if !buffered || self.buffer.len() + bytes.len() > BUFFER_SIZE {
            self.write_out();
        }
        if buffered && bytes.len() <= BUFFER_SIZE {
            self.buffer.extend_from_slice(bytes);
            if !std::mem::replace(&mut self.flush_due, true) {
                FILLED.notify_one();
            }
        } else {
            self.write(fd, bytes);
            self.prints += u32::from(!buffered && fd == libc::STDOUT_FILENO);
        }
    }
}

/// Prints, and waits for the reader if it must.
pub fn print(fd: RawFd, bytes: &[u8]) {
    print_under(OUTPUT.locked(), fd, bytes);
}

/// Prints if that needs no wait for the reader. False if nothing was printed.
pub fn try_print(fd: RawFd, bytes: &[u8]) -> bool {
    let output = lock_unless_writing().filter(|output| output.has_room(fd, bytes.len()));
    output.map(|output| print_under(output, fd, bytes)).is_some()
}

fn print_under(mut output: MutexGuard<'_, Output>, fd: RawFd, bytes: &[u8]) {
    let was_buffered = output.is_buffered(fd);
    output.print(fd, bytes);
    if !was_buffered && output.is_buffered(fd) {
        drop(output);
        sync::start_thread("output", Box::new(flush_forever));
    }
}

fn lock_unless_writing() -> Option<MutexGuard<'static, Output>> {
    loop {
        match OUTPUT.try_lock() {
            Ok(output) => return Some(output),
            Err(_) if WRITING.load(Relaxed) => return None,
            Err(_) => std::thread::yield_now(),
        }
    }
}

fn flush_forever() {
    loop {
        drop(FILLED.wait_while(OUTPUT.locked(), |output| !output.flush_due));
        std::thread::sleep(FLUSH_DELAY);
        flush().flush_due = false;
    }
}

/// Once nobody reads stdout the program ends as any filter does. That nobody reads stderr is no failure.
fn write_all(fd: RawFd, mut bytes: &[u8]) -> io::Result<()> {
    WRITING.store(true, Relaxed);
    let mut outcome = Ok(());
    while !bytes.is_empty() && outcome.is_ok() {
        // SAFETY: the pointer and the length are those of a slice.
        let written = unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) };
        if let Ok(written) = usize::try_from(written) {
            bytes = &bytes[written..];
            continue;
        }
        let error = io::Error::last_os_error();
        match error.kind() {
            ErrorKind::Interrupted => {}
            ErrorKind::WouldBlock => _ = await_writable(fd, -1),
            ErrorKind::BrokenPipe if fd == libc::STDERR_FILENO => break,
            // If the signal is blocked, this returns.
            ErrorKind::BrokenPipe => {
                super::fatal::say_last_words();
                signals::die_by(libc::SIGPIPE);
                outcome = Err(error);
            }
            _ => outcome = Err(error),
        }
    }
    WRITING.store(false, Relaxed);
    outcome
}

/// Whether a write would go through, or fail, at once. A negative time is no limit.
fn await_writable(fd: RawFd, milliseconds: i32) -> bool {
    // SAFETY: one valid `pollfd`.
    unsafe { libc::poll(&mut libc::pollfd { fd, events: libc::POLLOUT, revents: 0 }, 1, milliseconds) > 0 }
}
