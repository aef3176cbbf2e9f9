//! Who may use one direction of a stream. Fibers get turns in the order in which they ask.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::{Status, Stream};
use crate::fibers::protocol::parker::Parked;
use crate::green::io::{has_passed, perform};
use crate::green::timers::Alarm;
use crate::green::{Cx, Timer, Wait, timers};
use crate::platform::clock::NEVER;
use crate::platform::fatal::{self, Exit};
use crate::seams::reactor::{Direction, Operation, Request};
use crate::seams::scheduler::Place;
use crate::values::Str;

/// How many milliseconds a second reader gives the first to turn out not to be waiting after all.
const GRACE: u32 = 3;
const WAIT: Wait = Wait::Outside("its turn at a socket or pipe");

/// The line of the program that is reading.
#[derive(Clone, Copy)]
pub struct Caller {
    file: NonNull<Str>,
    line: i64,
}

impl Caller {
    /// # Safety
    /// `file` lives for as long as the call that this is given to.
    pub unsafe fn new(file: &Str, line: i64) -> Caller {
        Caller { file: file.into(), line }
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: a caller is kept only during its call.
        write!(out, "{}:{}", String::from_utf8_lossy(unsafe { self.file.as_ref() }.bytes()), self.line)
    }
}

/// Why a fiber wants a turn.
#[derive(Clone, Copy)]
pub enum Role {
    /// The program reads or accepts. Two at once would split the input between them at random, which ends the program.
    Reader(Caller),
    /// It queues behind any others, as writers do.
    Queuer,
    /// It only keeps a pipe from filling up, and makes way for all others.
    Standby,
}

#[derive(Clone, Copy)]
struct User {
    fiber: Cx,
    role: Role,
}

/// When a wait is given up.
#[derive(Clone, Copy)]
pub enum Deadline {
    At(u64),
    /// So many milliseconds after it is first asked for, or never if 0. Work that need not wait then reads no clock.
    Within(u64),
}

impl Default for Deadline {
    fn default() -> Deadline {
        Deadline::At(NEVER)
    }
}

#[derive(Default)]
pub struct Turns {
    current: Cell<Option<User>>,
    queue: RefCell<VecDeque<User>>,
    deadline: Cell<Deadline>,
    alarm: Alarm,
}

impl Turns {
    pub fn is_in_use(&self) -> bool {
        self.current.get().is_some() || !self.queue.borrow().is_empty()
    }

    #[inline]
    pub fn set_deadline(&self, cx: Cx, deadline: Deadline) {
        self.deadline.set(deadline);
        if self.is_in_use() {
            self.wake_all(cx);
        }
    }

    fn deadline(&self, cx: Cx) -> u64 {
        let instant = match self.deadline.get() {
            Deadline::At(instant) => instant,
            Deadline::Within(milliseconds) => crate::system::deadline(cx, milliseconds),
        };
        self.deadline.set(Deadline::At(instant));
        instant
    }

    pub fn wake_all(&self, cx: Cx) {
        self.current.get().iter().chain(&*self.queue.borrow()).for_each(|user| user.wake(cx));
    }

    /// The reader, current or queued, that has not been cancelled.
    fn live_reader(&self) -> Option<Caller> {
        let caller = |user: &User| if let Role::Reader(caller) = user.role { Some(caller) } else { None };
        self.current
            .get()
            .iter()
            .chain(&*self.queue.borrow())
            .filter(|user| !user.fiber.is_cancelled())
            .find_map(caller)
    }

    fn refuse_second_reader(&self, cx: Cx, second: Caller) {
        // With a completion reactor the first is parked even if its bytes were there all along.
        for waited in 0.. {
            match self.live_reader().filter(|_| !cx.is_cancelled()) {
                Some(first) if waited == GRACE => fatal::stop(
                    Exit::SecondWaiter,
                    format_args!(
                        "two coroutines wait at once to read one socket or pipe, or to accept on one listener: at {first} and at {second}"
                    ),
                ),
                Some(_) => timers::sleep(cx, 1),
                None => break,
            }
        }
    }

    /// Waits until the direction is free and `user` is first in the queue. False if `deadline` passes first.
    #[cold]
    fn queue_up(&self, user: User, deadline: impl Fn() -> u64) -> bool {
        let cx = user.fiber;
        let is_us = |other: &User| std::ptr::eq(other.fiber, cx);
        self.queue.borrow_mut().push_back(user);
        self.current.get().filter(User::is_standby).inspect(|standby| standby.wake(cx));
        let is_next = || self.current.get().is_none() && self.queue.borrow().front().is_some_and(is_us);
        while !is_next() && !has_passed(cx, deadline()) {
            let _timer = Timer::at(cx, deadline());
            cx.park(WAIT);
        }
        // A cancel comes first, so that a cancelled fiber takes nothing.
        let has_turn = is_next() && !cx.is_cancelled();
        let place = self.queue.borrow().iter().position(is_us);
        place.map(|place| self.queue.borrow_mut().remove(place));
        if !has_turn {
            self.wake_next(cx);
        }
        has_turn
    }

    fn wake_next(&self, cx: Cx) {
        self.queue.borrow().front().inspect(|next| next.wake(cx));
    }
}

impl User {
    fn wake(&self, from: Cx) {
        self.fiber.wake(Some(from.worker()), Place::Next);
    }

    fn is_standby(&self) -> bool {
        matches!(self.role, Role::Standby)
    }
}

/// One fiber's use of one direction.
pub struct Turn<'a> {
    pub(super) stream: &'a Stream,
    pub cx: Cx,
    pub(super) fd: RawFd,
    turns: &'a Turns,
    role: Role,
    /// A wait ends as if at its deadline once this is set. Whoever sets it wakes the fiber.
    pub ends_when: Cell<Option<&'a AtomicBool>>,
}

impl Stream {
    /// Lets the coroutines that are ready run, and then runs `body` in a turn at a direction.
    ///
    /// A cancel ends a wait as a deadline does. But if the coroutine was cancelled before the call, it is a failure.
    #[inline]
    pub fn in_turn<'a, T>(
        &'a self,
        cx: Cx,
        direction: Direction,
        role: Role,
        body: impl FnOnce(&Turn<'a>) -> Result<T, Status>,
    ) -> Result<T, Status> {
        let was_cancelled = cx.is_cancelled();
        cx.defer();
        let turn =
            if cx.is_cancelled() == was_cancelled { self.turn(cx, direction, role) } else { Err(Status::TimedOut) };
        turn.and_then(|turn| body(&turn)).map_err(|status| match cx.check_cancelled() {
            Err(_) if was_cancelled && status == Status::TimedOut => Status::Failed,
            _ => status,
        })
    }

    /// A turn, if nobody else has one or waits for one.
    pub fn turn_at_once(&self, cx: Cx, direction: Direction) -> Option<Turn<'_>> {
        (!self.turns[direction as usize].is_in_use()).then(|| self.turn(cx, direction, Role::Queuer).ok())?
    }

    #[inline]
    fn turn(&self, cx: Cx, direction: Direction, role: Role) -> Result<Turn<'_>, Status> {
        let turns = &self.turns[direction as usize];
        if let Role::Reader(caller) = role
            && turns.is_in_use()
            && !self.closed.get()
        {
            turns.refuse_second_reader(cx, caller);
        }
        // A reader only ever queues behind those who are about to leave, and bytes that are there beat a deadline.
        let patience = || if let Role::Reader(_) = role { NEVER } else { turns.deadline(cx) };
        let deadline = || if self.closed.get() || cx.is_cancelled() { 0 } else { patience() };
        let has_turn = !turns.is_in_use() || turns.queue_up(User { fiber: cx, role }, deadline);
        if self.closed.get() {
            self.pass_on(cx, turns);
            Err(Status::Closed)
        } else if has_turn {
            Ok(self.take_turn(cx, turns, role))
        } else {
            Err(Status::TimedOut)
        }
    }

    /// For a stream that is marked closed: waits for its users to leave, and keeps the descriptor open meanwhile.
    pub(super) fn last_turn(&self, cx: Cx, direction: Direction) -> Turn<'_> {
        let (turns, user) = (&self.turns[direction as usize], User { fiber: cx, role: Role::Queuer });
        while turns.is_in_use() && !turns.queue_up(user, || NEVER) {}
        self.take_turn(cx, turns, user.role)
    }

    #[inline]
    fn take_turn<'a>(&'a self, cx: Cx, turns: &'a Turns, role: Role) -> Turn<'a> {
        turns.current.set(Some(User { fiber: cx, role }));
        let fd = self.with_fd(|fd| fd.as_raw_fd()).unwrap_or(-1);
        Turn { stream: self, cx, fd, turns, role, ends_when: Cell::new(None) }
    }

    /// For a fiber that leaves. The last to leave a closed stream closes its descriptor.
    #[inline]
    fn pass_on(&self, cx: Cx, turns: &Turns) {
        turns.wake_next(cx);
        if self.closed.get() && !self.is_in_use() {
            self.link.borrow_mut().close();
        }
    }
}

impl Turn<'_> {
    /// The instant at which to give up a wait, which is 0 if there is any other reason to.
    pub fn deadline(&self) -> u64 {
        let is_in_the_way =
            matches!(self.role, Role::Standby) && self.turns.queue.borrow().iter().any(|user| !user.is_standby());
        let is_told_to_end = self.ends_when.get().is_some_and(|flag| flag.load(SeqCst));
        let must_leave = self.stream.closed.get() || self.cx.is_cancelled() || is_in_the_way || is_told_to_end;
        if must_leave { 0 } else { self.turns.deadline(self.cx) }
    }

    pub fn set_deadline(&self, deadline: Deadline) {
        self.turns.deadline.set(deadline);
    }

    /// Fails once the deadline has passed.
    pub fn check_deadline(&self) -> Result<(), Status> {
        if has_passed(self.cx, self.deadline()) { Err(self.given_up()) } else { Ok(()) }
    }

    fn given_up(&self) -> Status {
        if self.stream.closed.get() { Status::Closed } else { Status::TimedOut }
    }

    pub fn operation(&self, request: Request) -> Operation {
        Operation { fd: self.fd, request }
    }

    /// # Safety
    /// The memory that the request points to is not on the stack, and stays valid, and otherwise unused, during the call.
    pub unsafe fn perform(&self, request: Request) -> Result<io::Result<usize>, Status> {
        let (operation, alarm) = (self.operation(request), &self.turns.alarm);
        // SAFETY: the caller's promise, and the descriptor stays open during a turn.
        let result = unsafe { perform(self.cx, Parked::Sharing, &operation, alarm, || self.deadline()) };
        result
            .filter(|result| !(self.stream.closed.get() && matches!(result, Ok(0) | Err(_))))
            .ok_or_else(|| self.given_up())
    }
}

impl Drop for Turn<'_> {
    #[inline]
    fn drop(&mut self) {
        self.turns.current.set(None);
        self.stream.pass_on(self.cx, self.turns);
    }
}
