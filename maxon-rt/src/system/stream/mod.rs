//! Streams: a socket, a listener or one end of a pipe, with a buffer and a deadline in each direction.
//!
//! A stream stays on one green thread, whose coroutines take [turns](turns) at each direction. While a fiber has a
//! turn the descriptor stays open, and a `close` only marks the stream and wakes that fiber, which closes the
//! descriptor as it leaves. Bytes that have arrived stay in the buffer until a read succeeds, so no failure loses any.

mod reading;
mod turns;
mod writing;

use std::cell::{Cell, RefCell};
use std::net::{Shutdown, SocketAddr};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use socket2::SockRef;

pub use self::reading::Lines;
use self::turns::Turns;
pub use self::turns::{Caller, Deadline, Role, Turn};
use super::buffer::Buffer;
use super::descriptor::Attached;
use super::tls::Session;
use crate::green::Cx;
use crate::seams::reactor::Direction;

/// `MX_STREAM_…`: how the opening of a stream, a read or a write went.
#[repr(i64)]
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Status {
    #[default]
    Ok,
    End,
    TimedOut,
    Failed,
    Closed,
    Unresolved,
    TooLong,
    Malformed,
}

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Pipe,
    Connection {
        peer: Option<SocketAddr>,
    },
    /// Listeners that share a port each have a count of its number.
    Listener {
        _shared_port: Option<Arc<u16>>,
    },
}

/// All of a stream that moves when it is handed over.
#[derive(Default)]
struct Link {
    fd: Option<Attached>,
    kind: Kind,
    tls: Option<Box<Tls>>,
    /// Received, decrypted, and not yet read.
    input: Buffer,
    /// The rest of a write that ran out of time. It goes out before any later one.
    unsent: Buffer,
    /// Whether the line at the front of `input` has been refused as too long.
    is_in_long_line: bool,
}

struct Tls {
    session: Session,
    /// Where ciphertext is received.
    received: Buffer,
}

#[derive(Default)]
pub struct Stream {
    /// Never borrowed across a wait.
    link: RefCell<Link>,
    closed: Cell<bool>,
    pub status: Cell<Status>,
    /// By direction.
    turns: [Turns; 2],
}

/// A stream that no fiber is using, on its way to another green thread.
pub struct Detached(Link);

// SAFETY: a link refers to no fiber and to no value of the program, and a TLS session may change threads.
unsafe impl Send for Detached {}

impl Stream {
    pub fn open(fd: OwnedFd, kind: Kind) -> Stream {
        match Attached::new(fd) {
            Ok(fd) => Stream::of(Link::new(fd, kind)),
            Err(_) => Stream::failed(Status::Failed),
        }
    }

    fn of(link: Link) -> Stream {
        Stream { closed: Cell::new(link.fd.is_none()), link: RefCell::new(link), ..Stream::default() }
    }

    /// A closed stream that says why it never opened.
    pub fn failed(status: Status) -> Stream {
        Stream { status: Cell::new(status), ..Stream::of(Link::default()) }
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get()
    }

    pub fn with_fd<T>(&self, body: impl FnOnce(BorrowedFd<'_>) -> T) -> Option<T> {
        self.link.borrow().fd.as_ref().map(|fd| body(fd.as_fd()))
    }

    pub fn peer(&self) -> Option<SocketAddr> {
        if let Kind::Connection { peer } = self.link.borrow().kind { peer } else { None }
    }

    /// From now on the bytes go through `session`. Nothing has been read or written yet.
    pub fn secure(&self, session: Session) {
        self.link.borrow_mut().tls = Some(Box::new(Tls { session, received: Buffer::new() }));
    }

    pub fn set_deadline(&self, cx: Cx, direction: Direction, deadline: Deadline) {
        self.turns[direction as usize].set_deadline(cx, deadline);
    }

    pub fn close(&self, cx: Cx) {
        if self.closed.replace(true) {
            return;
        }
        if self.is_in_use() {
            if !self.turns[Direction::Out as usize].is_in_use() {
                self.link.borrow_mut().say_goodbye();
            }
            // The descriptor has to wait for its users, but the peer and the port need not.
            if !matches!(self.link.borrow().kind, Kind::Pipe) {
                self.with_fd(|fd| SockRef::from(&fd).shutdown(Shutdown::Both));
            }
            self.turns.iter().for_each(|turns| turns.wake_all(cx));
        } else {
            self.link.borrow_mut().close();
        }
    }

    /// Takes the connection with all that is buffered, and leaves this stream closed. Reads and writes that are
    /// waiting fail first.
    pub fn detach(&self, cx: Cx) -> Option<Detached> {
        if self.closed.replace(true) {
            return None;
        }
        self.turns.iter().for_each(|turns| turns.wake_all(cx));
        let last_turns = [Direction::In, Direction::Out].map(|direction| self.last_turn(cx, direction));
        let link = self.link.take();
        drop(last_turns);
        Some(Detached(link))
    }

    fn is_in_use(&self) -> bool {
        self.turns.iter().any(Turns::is_in_use)
    }
}

impl Detached {
    pub fn attach(self) -> Stream {
        Stream::of(self.0)
    }

    /// Whether the peer has neither sent more nor gone.
    pub fn is_silent(&self) -> bool {
        !self.0.has_input()
    }
}

impl Link {
    fn new(fd: Attached, kind: Kind) -> Link {
        let mut link = Link::default();
        (link.fd, link.kind) = (Some(fd), kind);
        link
    }

    /// The peer's address stays known.
    fn close(&mut self) {
        let closing = std::mem::take(self);
        if let Kind::Connection { .. } = closing.kind {
            self.kind = closing.kind.clone();
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.say_goodbye();
    }
}
