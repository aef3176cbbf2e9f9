//! HTTP/1.1. A head is a stack of strings, to be popped: those of its first line, and then a name in lower case and a
//! value for each field. A body is appended to `body`, which is empty.

use maxon_rt_tls::Engine;

use crate::green::Cx;
use crate::system::http::client;
use crate::system::http::server::{self, Connection, Limits, Server};
use crate::system::resource::{Handle, Resource, handle, shared_handle};
use crate::system::stream::{Status, Stream};
use crate::system::tls::Identity;
use crate::values::{Array, Owned, Str};

/// The next final response. Its first words are the status, the reason, and `keep-alive` or `close`. They count only if
/// the stream's status is OK. That is END if the peer closed instead of answering. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_http_read_response(
    cx: Cx,
    stream: &Resource<Stream>,
    was_head: bool,
    body: &Str,
    limit: i64,
) -> Owned<Array<Owned<Str>>> {
    client::read_response(cx, stream, was_head, body, limit as usize)
}

/// An idle connection that was kept for `origin`, or a closed stream.
#[unsafe(no_mangle)]
extern "C" fn mx_http_take_idle(cx: Cx, origin: &Str) -> Handle<Stream> {
    handle(cx, client::take_idle(cx, origin.bytes()).unwrap_or_else(|| Stream::failed(Status::Closed)))
}

/// Keeps the connection for any green thread's next request, and leaves the stream closed. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_http_keep_idle(cx: Cx, origin: &Str, stream: &Resource<Stream>) {
    client::keep_idle(cx, origin.bytes(), stream);
}

/// What a server knows of its connections. Destroying it stops them.
#[unsafe(no_mangle)]
extern "C" fn mx_http_server_new(cx: Cx) -> Handle<Server> {
    handle(cx, Server::default())
}

/// Has later connections use TLS, with a chain of certificates and a key in PEM. Returns what is wrong with those, if
/// anything is.
#[unsafe(no_mangle)]
extern "C" fn mx_http_server_secure(
    cx: Cx,
    server: &Resource<Server>,
    engine: &'static Engine,
    chain: &Str,
    key: &Str,
) -> Owned<Str> {
    let problem =
        Identity::new(cx, engine, chain.bytes(), key.bytes()).map(|identity| server.identity.replace(Some(identity)));
    Str::create(cx.heap(), &problem.err().unwrap_or_default())
}

/// For the connections that are admitted from now on. A time of 0 is no limit.
#[unsafe(no_mangle)]
extern "C" fn mx_http_server_limit(
    _: Cx,
    server: &Resource<Server>,
    head_bytes: i64,
    body_bytes: i64,
    read_ms: i64,
    write_ms: i64,
) {
    server.limits.set(Limits {
        head_bytes: head_bytes as usize,
        body_bytes: body_bytes as usize,
        read_milliseconds: read_ms as u64,
        write_milliseconds: write_ms as u64,
    });
}

/// Moves an accepted connection to a resource that one other green thread may then use.
#[unsafe(no_mangle)]
extern "C" fn mx_http_server_admit(
    cx: Cx,
    server: &Resource<Server>,
    accepted: &Resource<Stream>,
) -> Handle<Connection> {
    shared_handle(cx, server.admit(cx, accepted))
}

/// Idle connections close now, and the others after their present request.
#[unsafe(no_mangle)]
extern "C" fn mx_http_server_stop(_: Cx, server: &Resource<Server>) {
    server.stop();
}

/// Returns once every connection has closed, or at a cancel. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_http_server_drain(cx: Cx, server: &Resource<Server>) {
    server.drain(cx);
}

/// The next request. Its first words are the method and the target. They count only if `mx_http_outcome` says so. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_http_read_request(cx: Cx, connection: &Resource<Connection>, body: &Str) -> Owned<Array<Owned<Str>>> {
    connection.read_request(cx, body)
}

/// What came of the last read: `MX_HTTP_REQUEST`, `MX_HTTP_CLOSED`, or a status to respond with. That is 500 if the
/// request before was never answered.
#[unsafe(no_mangle)]
extern "C" fn mx_http_outcome(_: Cx, connection: &Resource<Connection>) -> i64 {
    connection.outcome.get()
}

/// Sends a response, and closes the connection if it cannot or may not carry another request. `start` is the status
/// line and the fields, without those that frame the body or concern the connection. The rest is appended to it. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_http_respond(
    cx: Cx,
    connection: &Resource<Connection>,
    code: i64,
    start: &Str,
    body: &Str,
    close: bool,
) {
    connection.respond(cx, code, start, body, close);
}

#[unsafe(no_mangle)]
extern "C" fn mx_http_is_closed(_: Cx, connection: &Resource<Connection>) -> bool {
    connection.is_closed()
}

/// Appends the present time as a `Date` field has it.
#[unsafe(no_mangle)]
extern "C" fn mx_http_append_date(cx: Cx, into: &Str) {
    server::append_date(cx, into);
}
