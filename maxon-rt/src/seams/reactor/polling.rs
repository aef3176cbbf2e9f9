//! The readiness reactor, on the `polling` crate: epoll or kqueue, edge-triggered.
//!
//! A descriptor is registered once. An operation is tried on the caller's thread, and only if it would block is its
//! token left in the descriptor's slot, for the next edge to complete with "try again".

use std::io::{self, ErrorKind};
use std::os::fd::{BorrowedFd, RawFd};
use std::sync::Mutex;
use std::time::Duration;

use polling::{Event, Events, PollMode, Poller};

use super::{Completion, Operation, Reactor, Token};
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;

struct Polling {
    poller: Poller,
    events: Mutex<Events>,
    /// By descriptor, then by direction.
    slots: Mutex<Vec<[Slot; 2]>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Empty,
    /// An edge came while nobody waited.
    Edge,
    Waiting(Token),
}

pub fn open() -> io::Result<Box<dyn Reactor>> {
    let poller = Poller::new()?;
    if !poller.supports_edge() {
        return Err(io::Error::new(ErrorKind::Unsupported, "this system has no edge-triggered polling"));
    }
    Ok(Box::new(Polling { poller, events: Mutex::new(Events::new()), slots: Mutex::default() }))
}

impl Reactor for Polling {
    fn attach(&self, fd: RawFd) -> io::Result<()> {
        super::set_nonblocking(fd, true)?;
        let (index, mut slots) = (fd as usize, self.slots.locked());
        if slots.len() <= index {
            slots.resize(index + 1, [Slot::Empty; 2]);
        }
        drop(slots);
        // SAFETY: `detach` removes the descriptor before it is closed.
        unsafe { self.poller.add_with_mode(fd, Event::all(index), PollMode::Edge) }
    }

    fn detach(&self, fd: RawFd) {
        // SAFETY: the descriptor is still open. If this fails, closing it removes it anyway.
        let _ = self.poller.delete(unsafe { BorrowedFd::borrow_raw(fd) });
    }

    unsafe fn start(&self, operation: &Operation, token: Token) -> Option<io::Result<usize>> {
        loop {
            // SAFETY: the caller's promise.
            if let Some(result) = unsafe { operation.attempt() } {
                return Some(result);
            }
            let slot = &mut self.slots.locked()[operation.fd as usize][operation.direction() as usize];
            // The edge may have come after the attempt.
            if std::mem::replace(slot, Slot::Empty) != Slot::Edge {
                *slot = Slot::Waiting(token);
                return None;
            }
        }
    }

    fn cancel(&self, operation: &Operation, token: Token) -> bool {
        let slot = &mut self.slots.locked()[operation.fd as usize][operation.direction() as usize];
        let waiting = *slot == Slot::Waiting(token);
        if waiting {
            *slot = Slot::Empty;
        }
        waiting
    }

    fn poll(&self, timeout: Option<Duration>, completions: &mut Vec<Completion>) {
        let mut events = self.events.locked();
        events.clear();
        if let Err(error) = self.poller.wait(&mut events, timeout) {
            fatal::stop(Exit::Failure, format_args!("the polling reactor cannot wait: {error}"));
        }
        let mut slots = self.slots.locked();
        for event in events.iter() {
            for (slot, ready) in slots[event.key].iter_mut().zip([event.readable, event.writable]) {
                match *slot {
                    _ if !ready => {}
                    Slot::Waiting(token) => {
                        *slot = Slot::Empty;
                        completions.push(Completion { token, result: Err(ErrorKind::WouldBlock.into()) });
                    }
                    Slot::Empty | Slot::Edge => *slot = Slot::Edge,
                }
            }
        }
    }

    fn notify(&self) {
        if let Err(error) = self.poller.notify() {
            fatal::stop(Exit::Failure, format_args!("the polling reactor cannot be woken: {error}"));
        }
    }
}
