//! The client's side: reading a response, and the connections that wait for another request.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::sync::Mutex;

use super::message::{Fields, Framing, Words, read_body, read_head, stacked};
use crate::green::Cx;
use crate::platform::clock::MILLISECOND;
use crate::platform::sync::Lock;
use crate::seams::reactor::Direction;
use crate::system::Strings;
use crate::system::stream::{Detached, Role, Status, Stream, Turn};
use crate::values::Str;

const LARGEST_HEAD: usize = 256 << 10;
const MOST_IDLE: usize = 128;
/// Routers forget a silent connection without telling either end, so an older one is not trusted.
const LONGEST_IDLE: u64 = 60_000 * MILLISECOND;

struct Idle {
    /// Its scheme, host and port.
    origin: Vec<u8>,
    since: u64,
    connection: Detached,
}

/// For all green threads, oldest first.
static IDLE: Mutex<VecDeque<Idle>> = Mutex::new(VecDeque::new());

/// The latest idle connection to `origin` that the server has not closed.
pub fn take_idle(cx: Cx, origin: &[u8]) -> Option<Stream> {
    loop {
        let mut idle = IDLE.locked();
        while idle.pop_front_if(|oldest| cx.runtime().now() - oldest.since > LONGEST_IDLE).is_some() {}
        let latest = idle.iter().rposition(|idle| idle.origin == origin)?;
        let connection = idle.remove(latest)?.connection;
        drop(idle);
        if connection.is_silent() {
            return Some(connection.attach());
        }
    }
}

/// Takes the connection out of `stream`, for a later request.
pub fn keep_idle(cx: Cx, origin: &[u8], stream: &Stream) {
    let origin = origin.to_vec();
    if let Some(connection) = stream.detach(cx) {
        let mut idle = IDLE.locked();
        if idle.len() == MOST_IDLE {
            idle.pop_front();
        }
        idle.push_back(Idle { origin, since: cx.runtime().now(), connection });
    }
}

/// As `mx_http_read_response` describes.
pub fn read_response(cx: Cx, stream: &Stream, was_head: bool, body: &Str, limit: usize) -> Strings {
    let mut words = Words::new();
    let read = stream.in_turn(cx, Direction::In, Role::Queuer, |turn| {
        let (framing, is_reusable) = read_final_head(turn, was_head, &mut words)?;
        words.insert(2, Str::literal(cx.heap(), if is_reusable { b"keep-alive" } else { b"close" }));
        read_body(turn, framing, body, limit, LARGEST_HEAD)
    });
    stream.status.set(read.err().unwrap_or(Status::Ok));
    stacked(cx, words)
}

/// Passes over interim responses. Returns how the body is framed, and whether the connection can be used again.
fn read_final_head(turn: &Turn, was_head: bool, words: &mut Words) -> Result<(Framing, bool), Status> {
    let (code, minor, fields) = loop {
        if turn.input(|input| input.is_empty()) {
            turn.fill(0)?;
        }
        match read_head(turn, LARGEST_HEAD, |bytes, headers| parse(turn.cx, bytes, headers, words))? {
            Some(head) => break head,
            None => turn.check_deadline()?,
        }
    };
    let framing = match fields.length {
        _ if code < 100 => return Err(Status::Malformed),
        _ if was_head || matches!(code, 101 | 204 | 304) => Framing::Length(0),
        _ if fields.codings > 0 && minor == 0 => return Err(Status::Malformed),
        _ if fields.ends_chunked => Framing::Chunked,
        _ if fields.codings > 0 => Framing::UntilClose,
        _ if fields.has_bad_length => return Err(Status::Malformed),
        length => length.map_or(Framing::UntilClose, Framing::Length),
    };
    let is_in_doubt = code == 101 || (fields.codings > 0 && fields.length.is_some());
    Ok((framing, fields.is_persistent(minor) && framing != Framing::UntilClose && !is_in_doubt))
}

/// The status, the minor version and the fields of a final response.
type Head = (u16, u8, Fields);

fn parse<'b>(
    cx: Cx,
    bytes: &'b [u8],
    headers: &mut [MaybeUninit<httparse::Header<'b>>],
    words: &mut Words,
) -> Result<Option<(usize, Option<Head>)>, httparse::Error> {
    let (mut response, mut config) = (httparse::Response::new(&mut []), httparse::ParserConfig::default());
    config.allow_obsolete_multiline_headers_in_responses(true);
    let parsed = config.parse_response_with_uninit_headers(&mut response, bytes, headers)?;
    let (httparse::Status::Complete(length), Some(code), Some(minor)) = (parsed, response.code, response.version)
    else {
        return Ok(None);
    };
    if matches!(code, 100 | 102..200) {
        return Ok(Some((length, None)));
    }
    let first_line = [itoa::Buffer::new().format(code), response.reason.unwrap_or("").trim()]
        .map(|word| Str::create(cx.heap(), word.as_bytes()));
    words.extend(first_line);
    Ok(Some((length, Some((code, minor, Fields::read(cx, response.headers, words))))))
}
