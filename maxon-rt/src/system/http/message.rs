//! What requests and responses have in common: a head of bounded size, and a body that its fields frame.

use std::mem::MaybeUninit;

use httparse::Header;

use crate::green::Cx;
use crate::system::Strings;
use crate::system::stream::{Status, Turn};
use crate::values::text::search::find_byte;
use crate::values::{Array, Owned, Str};

/// The most bytes that a chunk's size and extensions may take.
const LONGEST_CHUNK_LINE: usize = 4096;
/// A head with no more fields than this is parsed on the stack.
const USUAL_FIELDS: usize = 32;

/// The strings of a head: those of its first line, and then a name and a value for each field.
pub type Words = Vec<Owned<Str>>;

/// The words for the library, the first one last. It pops each, and so needs no copy of those that it keeps.
pub fn stacked(cx: Cx, mut words: Words) -> Strings {
    words.reverse();
    Array::from_vec(cx.heap(), words)
}

/// Where a body ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Length(usize),
    Chunked,
    UntilClose,
}

/// What the fields of a head say about the message and the connection.
#[derive(Default)]
pub struct Fields {
    pub length: Option<usize>,
    /// A length is no number, or two differ.
    pub has_bad_length: bool,
    /// How many transfer codings are named.
    pub codings: usize,
    /// How many of them are `chunked`.
    pub chunked_codings: usize,
    pub ends_chunked: bool,
    pub hosts: usize,
    pub expects_continue: bool,
    pub expects_other: bool,
    asks_close: bool,
    asks_keep_alive: bool,
}

impl Fields {
    /// Also adds the fields to `words`, with their names in lower case.
    pub fn read(cx: Cx, headers: &[Header<'_>], words: &mut Words) -> Fields {
        let mut fields = Fields::default();
        for Header { name, value } in headers {
            let name = Str::with_case_changed(cx.heap(), name.as_bytes(), b'A');
            fields.note(name.bytes(), value);
            words.extend([name, unfolded(cx, value)]);
        }
        fields
    }

    fn note(&mut self, name: &[u8], value: &[u8]) {
        let items = || value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        let has = |wanted: &[u8]| items().any(|item| item.eq_ignore_ascii_case(wanted));
        match name {
            b"content-length" => {
                for length in items().map(decimal) {
                    self.has_bad_length |=
                        length.is_none() || self.length.is_some_and(|earlier| Some(earlier) != length);
                    self.length = length;
                }
            }
            b"transfer-encoding" => {
                for coding in items() {
                    self.ends_chunked = coding.eq_ignore_ascii_case(b"chunked");
                    self.chunked_codings += usize::from(self.ends_chunked);
                    self.codings += 1;
                }
            }
            b"connection" => {
                self.asks_close |= has(b"close");
                self.asks_keep_alive |= has(b"keep-alive");
            }
            b"expect" if value.eq_ignore_ascii_case(b"100-continue") => self.expects_continue = true,
            b"expect" => self.expects_other = true,
            b"host" => self.hosts += 1,
            _ => {}
        }
    }

    /// Whether the sender will go on using the connection. `minor` is that of its HTTP version.
    pub fn is_persistent(&self, minor: u8) -> bool {
        !self.asks_close && (minor > 0 || self.asks_keep_alive)
    }
}

/// A number too large to hold counts as the largest.
fn decimal(digits: &[u8]) -> Option<usize> {
    let add = |total: usize, &digit: &u8| {
        Some(total.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)? as usize))
    };
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

/// Old servers continue a value on the next line, which stands for a space.
fn unfolded(cx: Cx, value: &[u8]) -> Owned<Str> {
    if find_byte(value, b'\n').is_none() {
        return Str::create(cx.heap(), value);
    }
    let lines: Vec<_> = value.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect();
    Str::create(cx.heap(), &lines.join(&b' '))
}

/// Receives more of a message that has begun. A peer that never pauses has to keep the deadline too.
fn more(turn: &Turn, wanted: usize) -> Result<(), Status> {
    turn.check_deadline()?;
    turn.fill(wanted).map_err(|status| if status == Status::End { Status::Malformed } else { status })
}

/// Reads a head of at most `limit` bytes, whose first byte has arrived. `parse` is given the bytes so far and room for
/// their fields. If they hold a whole head, it returns that head's length.
pub fn read_head<T>(
    turn: &Turn,
    limit: usize,
    mut parse: impl for<'b> FnMut(&'b [u8], &mut [MaybeUninit<Header<'b>>]) -> Result<Option<(usize, T)>, httparse::Error>,
) -> Result<T, Status> {
    let mut seen = 0;
    loop {
        let parsed = turn.input(|input| {
            let bytes = &input.unread()[..input.unread().len().min(limit)];
            // A head that comes a byte at a time is parsed once for each line, and not for each byte.
            let is_due = seen == 0 || find_byte(&bytes[seen..], b'\n').is_some();
            seen = bytes.len();
            let parsed = if is_due { with_room_for_fields(bytes, &mut parse) } else { Ok(None) };
            parsed.map(|parsed| parsed.inspect(|(length, _)| _ = input.take(*length)))
        });
        match parsed.map_err(|_| Status::Malformed)? {
            Some((_, head)) => return Ok(head),
            None if seen == limit => return Err(Status::TooLong),
            None => more(turn, seen)?,
        }
    }
}

/// Not inlined, so that the room is no part of the frames that a waiting connection keeps.
#[inline(never)]
fn with_room_for_fields<'b, T>(
    bytes: &'b [u8],
    mut parse: impl FnMut(&'b [u8], &mut [MaybeUninit<Header<'b>>]) -> Result<T, httparse::Error>,
) -> Result<T, httparse::Error> {
    match parse(bytes, &mut [MaybeUninit::uninit(); USUAL_FIELDS]) {
        Err(httparse::Error::TooManyHeaders) => {
            parse(bytes, &mut Box::new_uninit_slice(memchr::memchr_iter(b'\n', bytes).count()))
        }
        parsed => parsed,
    }
}

/// Appends a body of at most `limit` bytes to `into`, which is empty. Trailers may take `trailer_limit`, and are dropped.
pub fn read_body(turn: &Turn, framing: Framing, into: &Str, limit: usize, trailer_limit: usize) -> Result<(), Status> {
    let copy =
        |count: usize| if count > limit - into.bytes().len() { Err(Status::TooLong) } else { copy(turn, count, into) };
    match framing {
        Framing::Length(0) => Ok(()),
        Framing::Length(length) => copy(length),
        Framing::Chunked => {
            while let size @ 1.. = read_line(turn, LONGEST_CHUNK_LINE, chunk_size)? {
                copy(size)?;
                read_line(turn, 2, |_| Some(()))?;
            }
            let mut room = trailer_limit;
            while let length @ 3.. = read_line(turn, room, |line| Some(line.len()))? {
                room -= length;
            }
            Ok(())
        }
        Framing::UntilClose => loop {
            copy(turn.input(|input| input.unread().len()))?;
            turn.check_deadline()?;
            match turn.fill(usize::MAX) {
                Err(Status::End) => return if turn.is_end_authentic() { Ok(()) } else { Err(Status::Malformed) },
                filled => filled?,
            }
        },
    }
}

/// Memory is taken as bytes arrive, and not on the word of the head.
fn copy(turn: &Turn, mut missing: usize, into: &Str) -> Result<(), Status> {
    loop {
        missing -= turn.input(|input| {
            let piece = input.take(input.unread().len().min(missing));
            into.append(turn.cx.heap(), piece);
            piece.len()
        });
        if missing == 0 {
            return Ok(());
        }
        more(turn, missing)?;
    }
}

/// Takes a line of at most `limit` bytes, its CR LF included, and lets `parse` judge it. A proxy may not end a line at a
/// bare LF or CR, and would then see other chunks than we do, so those are refused.
fn read_line<T>(turn: &Turn, limit: usize, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<T, Status> {
    loop {
        match turn.input(|input| (input.line_length(), input.unread().len())) {
            (Some(length), _) if length <= limit => {
                let is_clean = |line: &&[u8]| line.strip_suffix(b"\r\n").is_some_and(|text| !text.contains(&b'\r'));
                return turn
                    .input(|input| Some(input.take(length)).filter(is_clean).and_then(parse))
                    .ok_or(Status::Malformed);
            }
            (None, length) if length < limit => more(turn, length)?,
            _ => return Err(Status::Malformed),
        }
    }
}

fn chunk_size(line: &[u8]) -> Option<usize> {
    match httparse::parse_chunk_size(line) {
        // The crate takes a line without digits for a size of 0.
        Ok(httparse::Status::Complete((_, size))) if line[0].is_ascii_hexdigit() => {
            Some(size.try_into().unwrap_or(usize::MAX))
        }
        _ => None,
    }
}
