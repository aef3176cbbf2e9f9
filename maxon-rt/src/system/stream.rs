//! Streams: a socket, a listener or one end of a pipe, with a read buffer and a deadline in each direction.
//!
//! A stream never leaves its green thread. While a fiber is using one direction the descriptor stays open, and a
//! `close` only marks the stream and wakes that fiber, which closes the descriptor as it leaves.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use crate::fibers::protocol::parker::Parked;
use crate::green::io::perform;
use crate::green::{Cx, runtime, timers};
use crate::platform::clock::NEVER;
use crate::platform::fatal::{self, Exit};
use crate::seams::reactor::{Direction, Operation, Request};
use crate::seams::scheduler::Place;
use crate::values::{Owned, Str};

const SMALLEST_READ: usize = 4 << 10;
const LARGEST_READ: usize = 64 << 10;
/// How many milliseconds a second user of a direction gives the first to turn out not to be waiting after all.
const GRACE: u32 = 3;

/// `MX_STREAM_…`: how the last read, or the opening, went.
#[repr(i64)]
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Ok,
    End,
    TimedOut,
    Failed,
    Closed,
    Unresolved,
    TooLong,
}

pub struct Stream {
    fd: RefCell<Option<OwnedFd>>,
    is_socket: bool,
    closed: Cell<bool>,
    status: Cell<Status>,
    /// By direction.
    users: [Cell<Option<Cx>>; 2],
    deadlines: [Cell<u64>; 2],
    buffer: RefCell<Vec<u8>>,
    /// How much of the buffer has been given out.
    consumed: Cell<usize>,
}

/// The use of one direction by one fiber.
pub struct Use<'a> {
    stream: &'a Stream,
    cx: Cx,
    direction: Direction,
    fd: RawFd,
    was_dropped: bool,
}

impl Stream {
    pub fn open(cx: Cx, fd: OwnedFd, is_socket: bool) -> Stream {
        let mut stream = Stream::failed(Status::Failed);
        if cx.runtime().driver.reactor().attach(fd.as_raw_fd()).is_err() {
            return stream;
        }
        (*stream.fd.get_mut(), stream.is_socket) = (Some(fd), is_socket);
        stream.closed.set(false);
        stream.status.set(Status::Ok);
        stream
    }

    /// A closed stream that says why it never opened.
    pub fn failed(status: Status) -> Stream {
        Stream {
            fd: RefCell::new(None),
            is_socket: false,
            closed: Cell::new(true),
            status: Cell::new(status),
            users: Default::default(),
            deadlines: [Cell::new(NEVER), Cell::new(NEVER)],
            buffer: RefCell::default(),
            consumed: Cell::new(0),
        }
    }

    pub fn with_fd<T>(&self, body: impl FnOnce(&OwnedFd) -> T) -> Option<T> {
        self.fd.borrow().as_ref().map(body)
    }

    pub fn set_deadline(&self, cx: Cx, direction: Direction, deadline: u64) {
        self.deadlines[direction as usize].set(deadline);
        self.users[direction as usize].get().inspect(|user| user.wake(Some(cx.worker()), Place::Next));
    }

    /// Lets the coroutines that are ready run, and then takes a direction.
    pub fn begin(&self, cx: Cx, direction: Direction) -> Result<Use<'_>, Status> {
        if !self.users[direction as usize].get().is_some_and(|user| user.is_cancelled()) {
            cx.defer();
        }
        self.begin_at_once(cx, direction)
    }

    /// Takes a direction. Ends the program if it is taken.
    pub fn begin_at_once(&self, cx: Cx, direction: Direction) -> Result<Use<'_>, Status> {
        let user = &self.users[direction as usize];
        // With a completion reactor the first user is parked even if its bytes were there all along.
        for waited in 0.. {
            match user.get() {
                Some(_) if self.closed.get() => break,
                Some(first) if waited == GRACE || first.is_cancelled() => second_waiter(direction),
                Some(_) => timers::sleep(cx, 1),
                None => break,
            }
        }
        let fd = self.with_fd(OwnedFd::as_raw_fd).filter(|_| !self.closed.get()).ok_or(Status::Closed)?;
        user.set(Some(cx));
        Ok(Use { stream: self, cx, direction, fd, was_dropped: cx.is_cancelled() })
    }

    fn close_if_unused(&self) {
        if self.users.iter().all(|user| user.get().is_none())
            && let Some(fd) = self.fd.take()
        {
            runtime::get().driver.reactor().detach(fd.as_raw_fd());
        }
    }

    fn buffered<T>(&self, body: impl FnOnce(&[u8]) -> T) -> T {
        body(&self.buffer.borrow()[self.consumed.get()..])
    }

    /// Gives out `length` bytes, and passes over `skipped` more.
    fn take(&self, cx: Cx, length: usize, skipped: usize) -> Owned<Str> {
        let text = self.buffered(|bytes| Str::create(cx.heap(), &bytes[..length]));
        self.consumed.set(self.consumed.get() + length + skipped);
        text
    }

    /// Notes how a read went, and gives its text or else an empty one.
    fn answer(&self, cx: Cx, read: impl FnOnce(Use) -> Result<(Owned<Str>, Status), Status>) -> Owned<Str> {
        let (text, status) =
            self.begin(cx, Direction::In).and_then(read).unwrap_or_else(|status| (Str::create(cx.heap(), b""), status));
        self.status.set(status);
        text
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.close_if_unused();
    }
}

impl Use<'_> {
    /// The instant at which to give up, which has passed if the stream is closed or the coroutine dropped.
    pub fn deadline(&self) -> u64 {
        let interrupted = self.stream.closed.get() || self.cx.is_cancelled();
        if interrupted { 0 } else { self.stream.deadlines[self.direction as usize].get() }
    }

    /// Why the deadline passed.
    pub fn given_up(&self) -> Status {
        match () {
            () if self.stream.closed.get() => Status::Closed,
            () if self.was_dropped => Status::Failed,
            () => Status::TimedOut,
        }
    }

    /// # Safety
    /// The memory that the request points to is not on the stack, and stays valid, and otherwise unused, during the call.
    pub unsafe fn perform(&self, request: Request) -> Result<io::Result<usize>, Status> {
        // SAFETY: the caller's promise, and the descriptor stays open while it is in use.
        let result =
            unsafe { perform(self.cx, Parked::Sharing, &Operation { fd: self.fd, request }, || self.deadline()) };
        result
            .filter(|result| !(self.stream.closed.get() && matches!(result, Ok(0) | Err(_))))
            .ok_or_else(|| self.given_up())
    }

    /// Adds at least one byte to the buffer.
    fn fill(&self, wanted: usize) -> Result<(), Status> {
        let mut buffer = self.stream.buffer.borrow_mut();
        buffer.drain(..self.stream.consumed.replace(0));
        buffer.reserve(wanted.clamp(SMALLEST_READ, LARGEST_READ));
        let room = std::ptr::from_mut(buffer.spare_capacity_mut()) as *mut [u8];
        // SAFETY: only the user of this direction touches the buffer.
        match unsafe { self.perform(if self.stream.is_socket { Request::Receive(room) } else { Request::Read(room) }) }?
        {
            Ok(0) => Err(Status::End),
            Ok(count) => {
                let length = buffer.len() + count;
                // SAFETY: the system has written that many bytes.
                unsafe { buffer.set_len(length) };
                Ok(())
            }
            Err(_) => Err(Status::Failed),
        }
    }

    /// At most `limit` bytes, without the LF or CR LF. A last line needs none. A wait that fails loses nothing.
    fn read_line(&self, limit: usize) -> Result<(Owned<Str>, Status), Status> {
        let (stream, mut searched) = (self.stream, 0);
        loop {
            let (length, end) = stream.buffered(|bytes| {
                let end = memchr::memchr(b'\n', &bytes[searched..]).map(|index| searched + index);
                let line = &bytes[..end.unwrap_or(bytes.len())];
                searched = line.len();
                (line.strip_suffix(b"\r").unwrap_or(line).len(), end)
            });
            if length > limit {
                return Ok((stream.take(self.cx, limit, 0), Status::TooLong));
            }
            if let Some(end) = end {
                return Ok((stream.take(self.cx, length, end + 1 - length), Status::Ok));
            }
            match self.fill(searched) {
                Err(Status::End) if searched > 0 => return Ok((stream.take(self.cx, searched, 0), Status::Ok)),
                filled => filled?,
            }
        }
    }

    fn write(&self, text: &Str) -> Result<(), Status> {
        let request = if self.stream.is_socket { Request::Send } else { Request::Write };
        let mut sent = 0;
        // Nearly always the socket has room, and then nothing has to be copied or waited for.
        if self.stream.is_socket {
            // SAFETY: the text cannot change before the call returns.
            let attempt = unsafe { Operation { fd: self.fd, request: request(text.bytes()) }.attempt() };
            sent = attempt.unwrap_or(Ok(0)).map_err(|_| Status::Failed)?;
        }
        let copy = text.bytes()[sent..].to_vec();
        let mut rest = copy.as_slice();
        while !rest.is_empty() {
            // SAFETY: the copy is ours.
            let written = unsafe { self.perform(request(rest)) }?;
            let written =
                written.and_then(|count| if count == 0 { Err(ErrorKind::WriteZero.into()) } else { Ok(count) });
            rest = &rest[written.map_err(|_| Status::Failed)?..];
        }
        Ok(())
    }
}

impl Drop for Use<'_> {
    fn drop(&mut self) {
        self.stream.users[self.direction as usize].set(None);
        if self.stream.closed.get() {
            self.stream.close_if_unused();
        }
    }
}

#[cold]
fn second_waiter(direction: Direction) -> ! {
    let action = if direction == Direction::In { "read from or accept on" } else { "write to" };
    fatal::stop(Exit::SecondWaiter, format_args!("two coroutines wait at once to {action} one socket or pipe"))
}

#[inline]
pub fn status(stream: &Stream) -> Status {
    stream.status.get()
}

#[inline]
pub fn read(cx: Cx, stream: &Stream, limit: usize) -> Owned<Str> {
    stream.answer(cx, |reader| {
        if limit > 0 && stream.buffered(<[u8]>::is_empty) {
            reader.fill(limit)?;
        }
        Ok((stream.take(cx, stream.buffered(<[u8]>::len).min(limit), 0), Status::Ok))
    })
}

#[inline]
pub fn read_line(cx: Cx, stream: &Stream, limit: usize, wait: bool) -> Owned<Str> {
    stream.answer(cx, |reader| {
        if wait {
            return reader.read_line(limit);
        }
        let deadline = &stream.deadlines[Direction::In as usize];
        let kept = deadline.replace(0);
        let line = reader.read_line(limit);
        deadline.set(kept);
        line
    })
}

#[inline]
pub fn write(cx: Cx, stream: &Stream, text: &Str) -> Status {
    stream.begin(cx, Direction::Out).and_then(|writer| writer.write(text)).err().unwrap_or(Status::Ok)
}

#[inline]
pub fn set_deadline(cx: Cx, stream: &Stream, writing: bool, milliseconds: u64) -> bool {
    let deadline = if milliseconds == 0 { NEVER } else { timers::deadline_after(cx, milliseconds) };
    stream.set_deadline(cx, if writing { Direction::Out } else { Direction::In }, deadline);
    !stream.closed.get()
}

#[inline]
pub fn close(cx: Cx, stream: &Stream) {
    stream.closed.set(true);
    stream.close_if_unused();
    if stream.is_socket {
        // The descriptor has to wait for its users, but the peer and the port need not.
        stream.with_fd(|fd| socket2::SockRef::from(fd).shutdown(std::net::Shutdown::Both));
    }
    stream.users.iter().filter_map(Cell::get).for_each(|user| user.wake(Some(cx.worker()), Place::Next));
}
