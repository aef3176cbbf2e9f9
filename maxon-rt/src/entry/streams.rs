//! Streams: sockets, listeners and pipes. A failure to open gives a closed stream.

use crate::green::Cx;
use crate::system::resource::{Handle, Resource};
use crate::system::stream::{self, Status, Stream};
use crate::system::tcp;
use crate::values::{Owned, Str};

/// Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_tcp_connect(cx: Cx, host: &Str, port: i64) -> Handle<Stream> {
    tcp::connect_to(cx, host, port)
}

/// `shared` lets other listeners have the same port. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_tcp_listen(cx: Cx, host: &Str, port: i64, shared: bool) -> Handle<Stream> {
    tcp::listen_on(cx, host, port, shared)
}

/// Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_tcp_accept(cx: Cx, listener: &Resource<Stream>) -> Handle<Stream> {
    tcp::accept_from(cx, listener)
}

#[unsafe(no_mangle)]
extern "C" fn mx_tcp_port(_: Cx, stream: &Resource<Stream>) -> i64 {
    tcp::port(stream)
}

/// How the opening, or the last read, went.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_status(_: Cx, stream: &Resource<Stream>) -> Status {
    stream::status(stream)
}

/// Between 1 and `limit` bytes, or none on a failure. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_read(cx: Cx, stream: &Resource<Stream>, limit: i64) -> Owned<Str> {
    stream::read(cx, stream, limit as usize)
}

/// A line without its terminator, or its first `limit` bytes and TOO_LONG. Waits; unless `wait` is set, only for bytes
/// that have arrived.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_read_line(cx: Cx, stream: &Resource<Stream>, limit: i64, wait: bool) -> Owned<Str> {
    stream::read_line(cx, stream, limit as usize, wait)
}

/// Writes everything, and returns a status. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_write(cx: Cx, stream: &Resource<Stream>, text: &Str) -> Status {
    stream::write(cx, stream, text)
}

/// Counted from now; 0 removes the deadline. False if the stream is closed.
#[unsafe(no_mangle)]
extern "C" fn mx_stream_set_deadline(cx: Cx, stream: &Resource<Stream>, writing: bool, milliseconds: i64) -> bool {
    stream::set_deadline(cx, stream, writing, milliseconds as u64)
}

#[unsafe(no_mangle)]
extern "C" fn mx_stream_close(cx: Cx, stream: &Resource<Stream>) {
    stream::close(cx, stream);
}
