//! The server's side. One green thread accepts, and each [`Connection`] is served by a service of its own.
//!
//! A connection lies outside that service's state, so it outlasts a panic in the handler. It remembers that a request
//! is unanswered, and the service's next life is told to answer it with a 500.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::message::{Fields, Framing, Words, read_body, read_head, stacked};
use crate::green::{Cx, Wait};
use crate::platform::sync::Lock;
use crate::seams::reactor::Direction;
use crate::seams::scheduler::Place;
use crate::system::stream::{Deadline, Role, Status, Stream, Turn};
use crate::system::tls::Identity;
use crate::system::{Strings, environment};
use crate::values::Str;

/// `MX_HTTP_REQUEST`: what came of reading a request, unless it is the status with which to refuse it.
const REQUEST: i64 = 0;
/// `MX_HTTP_CLOSED`
const CLOSED: i64 = -1;

/// A body up to this size is copied behind its head. That costs less than a send of two parts, or a second TLS record.
const LARGEST_JOINED: usize = 16 << 10;
/// How many milliseconds a connection that is being closed goes on reading. See [`Connection::close`].
const LINGER: u64 = 1000;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub head_bytes: usize,
    pub body_bytes: usize,
    pub read_milliseconds: u64,
    pub write_milliseconds: u64,
}

/// What a server shares with its connections.
#[derive(Default)]
struct Roster {
    is_stopping: AtomicBool,
    fibers: Mutex<Fibers>,
}

#[derive(Default)]
struct Fibers {
    /// Each open connection by its number, with the fiber that serves it once one does.
    serving: FxHashMap<u64, Option<Cx>>,
    latest_number: u64,
    /// Those that wait for the last connection to close.
    draining: Vec<Cx>,
}

#[derive(Default)]
pub struct Server {
    roster: Arc<Roster>,
    pub limits: Cell<Limits>,
    pub identity: RefCell<Option<Identity>>,
}

impl Server {
    /// Takes the connection out of a stream that has just been accepted.
    pub fn admit(&self, cx: Cx, accepted: &Stream) -> Connection {
        let stream = accepted.detach(cx).map_or_else(|| Stream::failed(Status::Closed), |link| link.attach());
        match self.identity.borrow().as_ref().map(Identity::accept) {
            Some(Some(session)) => stream.secure(session),
            Some(None) => stream.close(cx),
            None => {}
        }
        let mut fibers = self.roster.fibers.locked();
        fibers.latest_number += 1;
        let number = fibers.latest_number;
        fibers.serving.insert(number, None);
        Connection {
            stream,
            roster: Arc::clone(&self.roster),
            number,
            limits: self.limits.get(),
            fiber: Cell::new(None),
            unanswered: Cell::new(None),
            has_answered: Cell::new(false),
            outcome: Cell::new(CLOSED),
        }
    }

    /// Idle connections close now, and the others after their present request.
    pub fn stop(&self) {
        self.roster.is_stopping.store(true, SeqCst);
        self.roster.fibers.locked().serving.values().flatten().for_each(|fiber| fiber.wake(None, Place::Back));
    }

    /// Waits until every connection has closed, or the coroutine is cancelled.
    pub fn drain(&self, cx: Cx) {
        self.roster.fibers.locked().draining.push(cx);
        let is_drained = || self.roster.fibers.locked().serving.is_empty().then_some(());
        let _ = cx.wait_until(Wait::Outside("the requests in progress"), is_drained);
        self.roster.fibers.locked().draining.retain(|fiber| !std::ptr::eq(*fiber, cx));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

/// What the response to a request depends on.
#[derive(Clone, Copy, Default)]
struct Request {
    is_head: bool,
    is_old_version: bool,
    /// Whether another may follow. Not so until all of this one has been read.
    is_persistent: bool,
    has_been_read: bool,
}

pub struct Connection {
    stream: Stream,
    roster: Arc<Roster>,
    number: u64,
    limits: Limits,
    /// The fiber that the roster has for it.
    fiber: Cell<Option<Cx>>,
    unanswered: Cell<Option<Request>>,
    has_answered: Cell<bool>,
    /// What came of the last `read_request`.
    pub outcome: Cell<i64>,
}

// SAFETY: the library gives a connection to one service, and uses it nowhere else. The message orders the hand-over.
unsafe impl Send for Connection {}
// SAFETY: as above.
unsafe impl Sync for Connection {}

impl Connection {
    pub fn is_closed(&self) -> bool {
        self.stream.is_closed()
    }

    /// As `mx_http_read_request` describes.
    pub fn read_request(&self, cx: Cx, body: &Str) -> Strings {
        let mut words = Words::new();
        let outcome = if self.unanswered.get().is_some() {
            500
        } else {
            self.read(cx, body, &mut words).err().unwrap_or(REQUEST)
        };
        if outcome == CLOSED {
            self.close(cx, false);
        }
        self.outcome.set(outcome);
        stacked(cx, words)
    }

    fn read(&self, cx: Cx, body: &Str, words: &mut Words) -> Result<(), i64> {
        if !self.fiber.replace(Some(cx)).is_some_and(|known| std::ptr::eq(known, cx)) {
            self.roster.fibers.locked().serving.get_mut(&self.number).map(|fiber| fiber.replace(cx));
        }
        self.stream.set_deadline(cx, Direction::In, Deadline::Within(self.limits.read_milliseconds));
        if !self.has_answered.get() {
            self.stream.set_deadline(cx, Direction::Out, Deadline::Within(self.limits.read_milliseconds));
            self.stream.handshake(cx, Some(&self.roster.is_stopping)).map_err(|_| CLOSED)?;
        }
        let read =
            self.stream.in_turn(cx, Direction::In, Role::Queuer, |turn| Ok(self.read_in_turn(turn, body, words)));
        read.unwrap_or(Err(CLOSED))
    }

    fn read_in_turn<'a>(&'a self, turn: &Turn<'a>, body: &Str, words: &mut Words) -> Result<(), i64> {
        let Limits { head_bytes, body_bytes, read_milliseconds, .. } = self.limits;
        if turn.input(|input| input.is_empty()) {
            turn.ends_when.set(Some(&self.roster.is_stopping));
            match turn.fill(0) {
                // Between requests a client expects no response, and might take a 408 for that of its next request.
                Err(Status::TimedOut) if !self.has_answered.get() && !self.is_stopping() => return Err(408),
                filled => filled.map_err(|_| CLOSED)?,
            }
            turn.ends_when.set(None);
            turn.set_deadline(Deadline::Within(read_milliseconds));
        }
        let head = read_head(turn, head_bytes, |bytes, headers| parse(turn.cx, bytes, headers, words));
        let (minor, fields) = head.map_err(|status| refusal(status, 431))?;
        let request =
            Request { is_head: words[0].bytes() == b"HEAD", is_old_version: minor == 0, ..Request::default() };
        self.unanswered.set(Some(request));
        let framing = framing(&fields, minor)?;
        if matches!(framing, Framing::Length(length) if length > body_bytes) {
            return Err(413);
        }
        if fields.expects_continue && minor > 0 && framing != Framing::Length(0) {
            self.send(turn.cx, || [b"HTTP/1.1 100 Continue\r\n\r\n"]).map_err(|_| CLOSED)?;
        }
        read_body(turn, framing, body, body_bytes, head_bytes).map_err(|status| refusal(status, 413))?;
        self.unanswered.set(Some(Request {
            is_persistent: fields.is_persistent(minor),
            has_been_read: true,
            ..request
        }));
        Ok(())
    }

    fn is_stopping(&self) -> bool {
        self.roster.is_stopping.load(SeqCst)
    }

    fn send<'t, const N: usize>(&self, cx: Cx, parts: impl FnOnce() -> [&'t [u8]; N]) -> Result<(), Status> {
        self.stream.set_deadline(cx, Direction::Out, Deadline::Within(self.limits.write_milliseconds));
        self.stream.write(cx, parts)
    }

    /// As `mx_http_respond` describes.
    pub fn respond(&self, cx: Cx, code: i64, head: &Str, body: &Str, asks_close: bool) {
        let request = self.unanswered.take().unwrap_or_default();
        let is_persistent = request.is_persistent && !asks_close && code >= 200 && !self.is_stopping();
        let may_have_body = !matches!(code, ..200 | 204 | 304);
        let append = |text: &[u8]| head.append(cx.heap(), text);
        if may_have_body {
            append(b"Content-Length: ");
            append(itoa::Buffer::new().format(body.bytes().len()).as_bytes());
            append(b"\r\n");
        }
        append(match (is_persistent, request.is_old_version) {
            (false, _) => b"Connection: close\r\n\r\n",
            (true, true) => b"Connection: keep-alive\r\n\r\n",
            (true, false) => b"\r\n",
        });
        let body = || if may_have_body && !request.is_head { body.bytes() } else { b"" };
        let sent = if body().len() <= LARGEST_JOINED {
            append(body());
            self.send(cx, || [head.bytes()])
        } else {
            self.send(cx, || [head.bytes(), body()])
        };
        self.has_answered.set(true);
        if sent.is_err() || !is_persistent {
            // Unless the client said that this request was its last, more of it may be on the way.
            let was_last = request.has_been_read && !request.is_persistent;
            self.close(
                cx,
                sent.is_ok()
                    && (self.stream.has_unread() || !(was_last || request.has_been_read && self.is_stopping())),
            );
        }
    }

    /// Closing a socket on which more arrives resets the connection, and the client may lose the response that it has
    /// yet to read. So if `lingers`, what arrives is first dropped, until the client closes or time is up.
    fn close(&self, cx: Cx, lingers: bool) {
        if lingers {
            self.stream.finish_writing(cx);
            self.stream.set_deadline(cx, Direction::In, Deadline::Within(LINGER));
            let discard = |turn: &Turn| {
                turn.input(|input| _ = input.take_all());
                turn.check_deadline()?;
                turn.fill(usize::MAX)
            };
            while self.stream.in_turn(cx, Direction::In, Role::Queuer, discard).is_ok() {}
        }
        self.stream.close(cx);
        self.leave_roster();
    }

    fn leave_roster(&self) {
        let mut fibers = self.roster.fibers.locked();
        if fibers.serving.remove(&self.number).is_some() && fibers.serving.is_empty() {
            fibers.draining.iter().for_each(|fiber| fiber.wake(None, Place::Back));
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.leave_roster();
    }
}

/// The minor version and the fields of a request.
type Head = (u8, Fields);

fn parse<'b>(
    cx: Cx,
    bytes: &'b [u8],
    headers: &mut [MaybeUninit<httparse::Header<'b>>],
    words: &mut Words,
) -> Result<Option<(usize, Head)>, httparse::Error> {
    let mut request = httparse::Request::new(&mut []);
    let parsed = request.parse_with_uninit_headers(bytes, headers)?;
    let (httparse::Status::Complete(length), Some(minor)) = (parsed, request.version) else {
        return Ok(None);
    };
    words.reserve_exact(2 + 2 * request.headers.len());
    words.extend([request.method, request.path].map(|word| Str::create(cx.heap(), word.unwrap_or("").as_bytes())));
    Ok(Some((length, (minor, Fields::read(cx, request.headers, words)))))
}

/// How the body of a request is framed, or the status that refuses it. Whatever a proxy before us might read in
/// another way is refused.
fn framing(fields: &Fields, minor: u8) -> Result<Framing, i64> {
    match fields.codings {
        _ if fields.has_bad_length || fields.hosts > 1 || (fields.hosts == 0 && minor > 0) => Err(400),
        1.. if fields.length.is_some() || minor == 0 || !fields.ends_chunked || fields.chunked_codings > 1 => Err(400),
        2.. => Err(501),
        _ if fields.expects_other && minor > 0 => Err(417),
        1 => Ok(Framing::Chunked),
        0 => Ok(Framing::Length(fields.length.unwrap_or(0))),
    }
}

/// The status for a read that failed. `too_long` is that for the part that was being read.
fn refusal(status: Status, too_long: i64) -> i64 {
    match status {
        Status::TimedOut => 408,
        Status::TooLong => too_long,
        Status::Malformed => 400,
        _ => CLOSED,
    }
}

/// Appends the present time as a `Date` field has it.
pub fn append_date(cx: Cx, into: &Str) {
    thread_local! {
        /// The second that was last asked for, and its text.
        static LATEST: Cell<(u64, [u8; 29])> = const { Cell::new((u64::MAX, [0; 29])) };
    }
    let (now, (second, mut text)) = (environment::unix_seconds(cx), LATEST.get());
    if second != now {
        let date = httpdate::HttpDate::from(SystemTime::UNIX_EPOCH + Duration::from_secs(now));
        write!(&mut text[..], "{date}").expect("every date has the same length");
        LATEST.set((now, text));
    }
    into.append(cx.heap(), &text);
}
