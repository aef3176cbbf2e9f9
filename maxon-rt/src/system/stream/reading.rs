//! Reading from a stream: bytes, lines, and the TLS handshake.

use std::os::fd::AsFd;
use std::sync::atomic::AtomicBool;

use maxon_rt_tls::Peer;

use super::{Caller, Kind, Link, Role, Status, Stream, Turn};
use crate::green::Cx;
use crate::seams::reactor::{Direction, Request};
use crate::system::buffer::{Buffer, without_terminator};
use crate::system::descriptor::is_ready;
use crate::values::{Owned, Str};

const SMALLEST_READ: usize = 4 << 10;
const LARGEST_READ: usize = 64 << 10;
/// How much of a pipe is gathered while nobody reads it. Beyond that its writer has to wait.
const MOST_GATHERED: usize = 256 << 20;

/// `MX_LINES_…`: what a read makes of a line that has no LF within its limit.
#[repr(i64)]
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "generated code makes the cases")]
pub enum Lines {
    /// It is an error. The next such read passes over a line that was too long.
    Whole,
    /// It comes in pieces, and the last line needs no LF.
    Pieces,
    /// As `Pieces`, but the read takes only what has arrived, and times out rather than wait.
    Arrived,
}

impl Link {
    /// Whether a read would end at once.
    pub(super) fn has_input(&self) -> bool {
        !self.input.is_empty()
            || self.tls.as_ref().is_some_and(|tls| tls.session.peer != Peer::Open)
            || self.fd.as_ref().is_none_or(|fd| is_ready(fd.as_fd(), Request::Readable))
    }

    /// Where the system puts what it receives.
    fn inlet(&mut self) -> &mut Buffer {
        self.tls.as_mut().map_or(&mut self.input, |tls| &mut tls.received)
    }
}

impl Turn<'_> {
    #[inline]
    pub fn input<T>(&self, body: impl FnOnce(&mut Buffer) -> T) -> T {
        body(&mut self.stream.link.borrow_mut().input)
    }

    /// Adds at least one byte to the input. `wanted` is how many the caller could use.
    pub fn fill(&self, wanted: usize) -> Result<(), Status> {
        let before = self.input(|input| input.unread().len());
        while self.input(|input| input.unread().len()) == before {
            self.receive(wanted)?;
        }
        Ok(())
    }

    /// Whether the end of the input, once it has come, is known to be the peer's own doing. Under TLS, anyone on the
    /// way could have closed the connection.
    pub fn is_end_authentic(&self) -> bool {
        self.stream.link.borrow().tls.as_ref().is_none_or(|tls| tls.session.peer == Peer::Finished)
    }

    /// Receives once. Under TLS that may bring no text.
    fn receive(&self, wanted: usize) -> Result<(), Status> {
        let mut link = self.stream.link.borrow_mut();
        match link.tls.as_ref().map(|tls| tls.session.peer) {
            Some(Peer::Finished) => return Err(Status::End),
            Some(Peer::Failed) => return Err(Status::Failed),
            Some(Peer::Open) | None => {}
        }
        let room = link.inlet().room(wanted.clamp(SMALLEST_READ, LARGEST_READ));
        let request = if let Kind::Pipe = link.kind { Request::Read(room) } else { Request::Receive(room) };
        drop(link);
        let was_cancelled = self.cx.is_cancelled();
        // SAFETY: only the fiber whose turn it is touches the buffer.
        let count = unsafe { self.perform(request) }?.map_err(|_| Status::Failed)?;
        let link = &mut *self.stream.link.borrow_mut();
        // SAFETY: the system has written that many bytes.
        unsafe { link.inlet().add_filled(count) };
        if let Some(tls) = &mut link.tls {
            tls.session.decrypt(self.cx, tls.received.take_all(), link.input.back());
        }
        // Bytes may arrive together with a cancel or a `detach`. They are then kept for the next reader.
        match () {
            () if self.stream.closed.get() => Err(Status::Closed),
            () if self.cx.is_cancelled() != was_cancelled => Err(Status::TimedOut),
            () if count == 0 => Err(Status::End),
            () => Ok(()),
        }
    }

    /// Adds to the input only if that needs no wait.
    fn fill_if_arrived(&self) -> Result<(), Status> {
        if self.operation(Request::Readable).is_ready() { self.fill(LARGEST_READ) } else { Err(Status::TimedOut) }
    }

    fn give(&self, text: impl FnOnce(&mut Buffer) -> &[u8]) -> Owned<Str> {
        self.input(|input| Str::create(self.cx.heap(), text(input)))
    }

    fn read_line(&self, limit: usize, lines: Lines) -> Result<Owned<Str>, Status> {
        let link = &self.stream.link;
        loop {
            let (whole, length) = self.input(|input| {
                let whole = input.line_length();
                (whole, without_terminator(&input.unread()[..whole.unwrap_or(input.unread().len())]).len())
            });
            if link.borrow().is_in_long_line {
                self.input(|input| _ = input.take(whole.unwrap_or(input.unread().len())));
                link.borrow_mut().is_in_long_line = whole.is_none();
                if whole.is_some() {
                    continue;
                }
                // A line without end must not keep the reader beyond its deadline.
                self.check_deadline()?;
            } else if length > limit && lines == Lines::Whole {
                link.borrow_mut().is_in_long_line = true;
                return Err(Status::TooLong);
            } else if length > limit {
                return Ok(self.give(|input| input.take(limit)));
            } else if let Some(whole) = whole {
                return Ok(self.give(|input| &input.take(whole)[..length]));
            }
            match if lines == Lines::Arrived { self.fill_if_arrived() } else { self.fill(length) } {
                Err(Status::End) if lines != Lines::Whole && !self.input(|input| input.is_empty()) => {
                    return Ok(self.give(Buffer::take_all));
                }
                filled => filled?,
            }
        }
    }
}

impl Stream {
    /// From 1 to `limit` bytes.
    pub fn read(&self, cx: Cx, limit: usize, caller: Caller) -> Owned<Str> {
        self.answer(cx, caller, |turn| {
            if limit > 0 && turn.input(|input| input.is_empty()) {
                turn.fill(limit)?;
            }
            let count = turn.input(|input| input.unread().len().min(limit));
            if self.link.borrow().is_in_long_line && turn.input(Buffer::line_length).is_some_and(|line| line <= count) {
                self.link.borrow_mut().is_in_long_line = false;
            }
            Ok(turn.give(|input| input.take(count)))
        })
    }

    /// `count` bytes, unless the stream ends first. They stay in the buffer until all have come, so a cancel loses none.
    pub fn read_exactly(&self, cx: Cx, count: usize, caller: Caller) -> Owned<Str> {
        self.answer(cx, caller, |turn| {
            while let missing @ 1.. = count.saturating_sub(turn.input(|input| input.unread().len())) {
                match turn.fill(missing) {
                    Err(Status::End) if missing < count => return Ok(turn.give(Buffer::take_all)),
                    filled => filled?,
                }
            }
            Ok(turn.give(|input| input.take(count)))
        })
    }

    /// A line of at most `limit` bytes, without its LF or CR LF.
    pub fn read_line(&self, cx: Cx, limit: usize, lines: Lines, caller: Caller) -> Owned<Str> {
        self.answer(cx, caller, |turn| turn.read_line(limit, lines))
    }

    /// Notes how a read went, and gives its text or else an empty one.
    fn answer(&self, cx: Cx, caller: Caller, read: impl FnOnce(&Turn) -> Result<Owned<Str>, Status>) -> Owned<Str> {
        let text = self.in_turn(cx, Direction::In, Role::Reader(caller), read);
        self.status.set(text.as_ref().err().copied().unwrap_or(Status::Ok));
        text.unwrap_or_else(|_| Str::create(cx.heap(), b""))
    }

    /// Whether a whole line has been received and not yet read.
    pub fn has_line(&self) -> bool {
        self.link.borrow_mut().input.line_length().is_some()
    }

    /// Whether anything has been received and not yet read.
    pub fn has_unread(&self) -> bool {
        !self.link.borrow().input.is_empty()
    }

    /// Moves what arrives in a pipe to its buffer, so that its writer never has to wait. Returns at the end of the pipe
    /// or at a cancel. Unless `keeps_on`, it takes only what has arrived.
    pub fn gather(&self, cx: Cx, keeps_on: bool) {
        let has_room = || self.link.borrow().input.unread().len() < MOST_GATHERED;
        if !keeps_on {
            self.turn_at_once(cx, Direction::In).filter(|_| has_room()).map(|turn| turn.fill_if_arrived());
            return;
        }
        while has_room() && !cx.is_cancelled() {
            let filled = self.in_turn(cx, Direction::In, Role::Standby, |turn| turn.fill(LARGEST_READ));
            // It times out when it has made way for a reader.
            if !matches!(filled, Ok(()) | Err(Status::TimedOut)) {
                return;
            }
        }
    }

    /// Finishes the TLS handshake, if there is one to finish. The wait for the peer ends once `stop` is set.
    pub fn handshake(&self, cx: Cx, stop: Option<&AtomicBool>) -> Result<(), Status> {
        let is_handshaking = || self.link.borrow().tls.as_ref().is_some_and(|tls| tls.session.is_handshaking());
        let send_due = || self.write(cx, || [b""]);
        if !is_handshaking() {
            return Ok(());
        }
        while is_handshaking() {
            // After a failure this sends the alert that tells the peer why.
            send_due()?;
            self.in_turn(cx, Direction::In, Role::Queuer, |turn| {
                turn.ends_when.set(stop);
                turn.check_deadline()?;
                turn.receive(SMALLEST_READ)
            })?;
        }
        send_due()
    }
}
