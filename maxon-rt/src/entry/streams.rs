//! Streams: sockets, listeners and pipes. A failure to open gives a closed stream.
//! A time limit is counted from the call, and 0 is none. `file` and `line` are the place of the program's own call.

use std::sync::Mutex;

use maxon_rt_tls::Engine;

use crate::green::Cx;
use crate::platform::sync::Lock;
use crate::seams::reactor::Direction;
use crate::system::resource::{Handle, Resource, handle, shared_handle};
use crate::system::stream::{Caller, Deadline, Detached, Lines, Status, Stream};
use crate::system::{deadline, tcp};
use crate::values::{Owned, Str};

fn opened(cx: Cx, stream: Result<Stream, Status>) -> Handle<Stream> {
    handle(cx, stream.unwrap_or_else(Stream::failed))
}

/// Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_tcp_connect(cx: Cx, host: &Str, port: i64, milliseconds: i64) -> Handle<Stream> {
    opened(cx, tcp::connect(cx, host.bytes(), port as u16, deadline(cx, milliseconds as u64)))
}

/// Makes a new connection a TLS client's, and returns the status of the handshake. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_tls_start(
    cx: Cx,
    stream: &Resource<Stream>,
    engine: &'static Engine,
    host: &Str,
    milliseconds: i64,
) -> Status {
    tcp::secure(cx, stream, engine, host.bytes(), deadline(cx, milliseconds as u64)).err().unwrap_or(Status::Ok)
}

/// `shared` lets this process's other listeners have the same port. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_tcp_listen(cx: Cx, host: &Str, port: i64, shared: bool) -> Handle<Stream> {
    opened(cx, tcp::listen(cx, host.bytes(), port as u16, shared))
}

/// Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_tcp_accept(cx: Cx, listener: &Resource<Stream>, file: &Str, line: i64) -> Handle<Stream> {
    // SAFETY: an argument outlives its call.
    opened(cx, tcp::accept(cx, listener, unsafe { Caller::new(file, line) }))
}

#[unsafe(no_mangle)]
extern "C" fn mx_tcp_port(_: Cx, stream: &Resource<Stream>) -> i64 {
    tcp::port(stream).into()
}

/// The peer's address and port, or an empty string.
#[unsafe(no_mangle)]
extern "C" fn mx_tcp_peer(cx: Cx, stream: &Resource<Stream>) -> Owned<Str> {
    Str::create(cx.heap(), stream.peer().map(|peer| peer.to_string()).unwrap_or_default().as_bytes())
}

/// Moves the connection to a resource that any green thread may hold, and leaves the stream closed. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_detach(cx: Cx, stream: &Resource<Stream>) -> Handle<Mutex<Option<Detached>>> {
    shared_handle(cx, Mutex::new(stream.detach(cx)))
}

/// Moves the connection back into a stream. After the first time, that stream is closed.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_attach(cx: Cx, detached: &Resource<Mutex<Option<Detached>>>) -> Handle<Stream> {
    opened(cx, detached.locked().take().map(Detached::attach).ok_or(Status::Closed))
}

/// How the opening, or the last read, went.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_status(_: Cx, stream: &Resource<Stream>) -> Status {
    stream.status.get()
}

/// Between 1 and `limit` bytes, or none on a failure. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_read(cx: Cx, stream: &Resource<Stream>, limit: i64, file: &Str, line: i64) -> Owned<Str> {
    // SAFETY: an argument outlives its call.
    stream.read(cx, limit as usize, unsafe { Caller::new(file, line) })
}

/// `count` bytes, unless the stream ends first, or none on a failure. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_read_exactly(
    cx: Cx,
    stream: &Resource<Stream>,
    count: i64,
    file: &Str,
    line: i64,
) -> Owned<Str> {
    // SAFETY: an argument outlives its call.
    stream.read_exactly(cx, count as usize, unsafe { Caller::new(file, line) })
}

/// A line without its terminator, or nothing on a failure. `lines` is an `MX_LINES_` constant. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_read_line(
    cx: Cx,
    stream: &Resource<Stream>,
    limit: i64,
    lines: Lines,
    file: &Str,
    line: i64,
) -> Owned<Str> {
    // SAFETY: an argument outlives its call.
    stream.read_line(cx, limit as usize, lines, unsafe { Caller::new(file, line) })
}

/// Whether a whole line has been received and not yet read.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_has_line(_: Cx, stream: &Resource<Stream>) -> bool {
    stream.has_line()
}

/// Moves what has arrived in a pipe to its buffer; with `keeps_on`, until the pipe ends or the coroutine is cancelled.
/// It makes way for readers. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_gather(cx: Cx, stream: &Resource<Stream>, keeps_on: bool) {
    stream.gather(cx, keeps_on);
}

/// Writes everything, after the writes that came before, and returns a status. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_write(cx: Cx, stream: &Resource<Stream>, text: &Str) -> Status {
    stream.write(cx, || [text.bytes()]).err().unwrap_or(Status::Ok)
}

/// Tells the peer that no more will be written. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_finish_writing(cx: Cx, stream: &Resource<Stream>) {
    stream.finish_writing(cx);
}

/// False if the stream is closed.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_set_deadline(cx: Cx, stream: &Resource<Stream>, writing: bool, milliseconds: i64) -> bool {
    let direction = if writing { Direction::Out } else { Direction::In };
    stream.set_deadline(cx, direction, Deadline::At(deadline(cx, milliseconds as u64)));
    !stream.is_closed()
}

#[unsafe(no_mangle)]
extern "C" fn mx_stream_close(cx: Cx, stream: &Resource<Stream>) {
    stream.close(cx);
}
