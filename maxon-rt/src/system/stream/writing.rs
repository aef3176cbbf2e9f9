//! Writing to a stream. Each write goes out whole, or not at all: once a part of it has gone, the rest precedes any
//! later write, even if this one has been given up.

use std::io::IoSlice;
use std::net::Shutdown;

use rustix::io::Errno;
use rustix::net::{self, SendAncillaryBuffer, SendFlags};
use socket2::SockRef;

use super::{Kind, Link, Role, Status, Stream, Turn};
use crate::green::Cx;
use crate::seams::reactor::{Direction, Request};

impl Link {
    /// Sends as much as the socket has room for, with one system call, and returns how much that was.
    fn send_at_once<const N: usize>(&self, parts: [&[u8]; N]) -> Result<usize, Status> {
        let (Some(fd), Kind::Connection { .. }) = (&self.fd, &self.kind) else { return Ok(0) };
        let sent = match parts[..] {
            [[]] => Ok(0),
            [bytes] => net::send(fd, bytes, SendFlags::DONTWAIT),
            _ => net::sendmsg(fd, &parts.map(IoSlice::new), &mut SendAncillaryBuffer::default(), SendFlags::DONTWAIT),
        };
        if let Err(Errno::AGAIN | Errno::INTR) = sent { Ok(0) } else { sent.map_err(|_| Status::Failed) }
    }

    fn send_unsent_at_once(&mut self) -> Result<(), Status> {
        let sent = self.send_at_once([self.unsent.unread()])?;
        self.unsent.take(sent);
        Ok(())
    }

    /// Under TLS, tells the peer that the connection ends on purpose. A close cannot wait, so it tries only once.
    pub(super) fn say_goodbye(&mut self) {
        if let Some(tls) = &mut self.tls
            && self.unsent.is_empty()
            && !tls.session.is_handshaking()
        {
            tls.session.finish(self.unsent.back());
            let _ = self.send_unsent_at_once();
        }
    }
}

impl Turn<'_> {
    /// Waits until nothing is unsent.
    fn flush(&self) -> Result<(), Status> {
        loop {
            let mut link = self.stream.link.borrow_mut();
            if link.unsent.is_empty() {
                link.unsent.tidy();
                return Ok(());
            }
            let request = if let Kind::Pipe = link.kind { Request::Write } else { Request::Send }(link.unsent.unread());
            drop(link);
            // SAFETY: only the fiber whose turn it is touches the buffer.
            let sent = unsafe { self.perform(request) }?.ok().filter(|&sent| sent > 0).ok_or(Status::Failed)?;
            self.stream.link.borrow_mut().unsent.take(sent);
        }
    }

    fn write<'t, const N: usize>(&self, parts: impl FnOnce() -> [&'t [u8]; N]) -> Result<(), Status> {
        self.flush()?;
        let (parts, mut borrowed) = (parts(), self.stream.link.borrow_mut());
        let link = &mut *borrowed;
        // Nearly always the socket has room, and then nothing has to be waited for.
        if let Some(tls) = &mut link.tls {
            parts.iter().for_each(|part| tls.session.encrypt(part, link.unsent.back()));
            link.send_unsent_at_once()?;
        } else {
            let mut sent = link.send_at_once(parts)?;
            for part in parts {
                link.unsent.back().extend_from_slice(part.get(sent..).unwrap_or_default());
                sent = sent.saturating_sub(part.len());
            }
        }
        let length = parts.iter().map(|part| part.len()).sum();
        drop(borrowed);
        self.flush().inspect_err(|_| {
            // A record cannot be taken back, but plain text of which nothing has gone can.
            let mut link = self.stream.link.borrow_mut();
            if link.tls.is_none() && link.unsent.unread().len() == length {
                link.unsent.take_all();
            }
        })
    }
}

impl Stream {
    /// Writes the parts as one text. They are asked for after any wait for the turn, and are not used across a wait.
    pub fn write<'t, const N: usize>(&self, cx: Cx, parts: impl FnOnce() -> [&'t [u8]; N]) -> Result<(), Status> {
        self.in_turn(cx, Direction::Out, Role::Queuer, |turn| turn.write(parts))
    }

    /// Tells the peer that no more will be sent, after the writes that came before.
    pub fn finish_writing(&self, cx: Cx) {
        let finish = |turn: &Turn| {
            turn.flush()?;
            let mut borrowed = self.link.borrow_mut();
            let link = &mut *borrowed;
            link.tls.iter_mut().for_each(|tls| tls.session.finish(link.unsent.back()));
            drop(borrowed);
            turn.flush()
        };
        // If those cannot be sent in time, the peer learns of the end all the same.
        let _ = self.in_turn(cx, Direction::Out, Role::Queuer, finish);
        self.with_fd(|fd| SockRef::from(&fd).shutdown(Shutdown::Write));
    }
}
