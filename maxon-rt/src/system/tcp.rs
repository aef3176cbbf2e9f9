//! TCP: connecting, listening and accepting. What comes of each is a [`Stream`].

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use socket2::{Domain, SockAddr, SockRef, Socket, Type};

use super::resource::{Handle, handle};
use super::stream::{Status, Stream};
use crate::green::io::has_passed;
use crate::green::{Cx, Timer, Wait, helpers, timers};
use crate::seams::reactor::{Direction, Operation, Request};
use crate::values::Str;

/// The system cuts this down to its own limit.
const BACKLOG: i32 = 65535;
/// With so many coroutines, a green thread counts as a busy server.
const BUSY: usize = 32;
/// How many milliseconds `accept` pauses at most while descriptors or memory have run out.
const LONGEST_PAUSE: u64 = 100;

/// IPv4 addresses first. Empty if the name is unknown.
fn resolve(cx: Cx, host: &Str, port: i64) -> Vec<SocketAddr> {
    let (Ok(host), Ok(port)) = (String::from_utf8(host.bytes().to_vec()), u16::try_from(port)) else {
        return Vec::new();
    };
    let bare = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(&host);
    if let Ok(address) = bare.parse::<IpAddr>() {
        return vec![SocketAddr::new(address, port)];
    }
    let look_up = move || (host, port).to_socket_addrs().map(Vec::from_iter).unwrap_or_default();
    let mut addresses = helpers::start(cx, look_up).wait(cx, "a name lookup").unwrap_or_default();
    addresses.sort_by_key(SocketAddr::is_ipv6);
    addresses
}

fn socket(address: SocketAddr) -> io::Result<Socket> {
    let create = || Socket::new(Domain::for_address(address), Type::STREAM, None);
    create().or_else(|error| if raise_descriptor_limit(&error) { create() } else { Err(error) })
}

/// Doubles the soft limit on open descriptors, as far as the hard one allows, if `error` says it has been reached.
fn raise_descriptor_limit(error: &io::Error) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls take one valid `rlimit`.
    error.raw_os_error() == Some(libc::EMFILE)
        && unsafe {
            libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < limit.rlim_max && {
                limit.rlim_cur = limit.rlim_cur.saturating_mul(2).min(limit.rlim_max);
                libc::setrlimit(libc::RLIMIT_NOFILE, &limit) == 0
            }
        }
}

fn connection(cx: Cx, fd: OwnedFd) -> Stream {
    // Only a peer that has gone already makes this fail, and the first read or write reports that.
    let _ = SockRef::from(&fd).set_tcp_nodelay(true);
    Stream::open(cx, fd, true)
}

fn connect(cx: Cx, address: SocketAddr) -> Option<Stream> {
    let (stream, target) = (connection(cx, socket(address).ok()?.into()), Box::new(SockAddr::from(address)));
    let writer = stream.begin(cx, Direction::Out).ok().filter(|_| !cx.is_cancelled())?;
    // SAFETY: the address is ours, and on the heap.
    unsafe { writer.perform(Request::Connect(target.as_ptr().cast(), target.len())) }.ok()?.ok()?;
    drop(writer);
    Some(stream)
}

fn listen(address: SocketAddr, shared: bool) -> io::Result<OwnedFd> {
    let socket = socket(address)?;
    socket.set_reuse_address(true)?;
    socket.set_reuse_port(shared)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// A busy server that let all its sessions run before each `accept` would take one client a round, and leave a long
/// queue waiting for seconds. So it takes those that are there in bursts, which a worker's tick ends.
fn accept_in_burst(cx: Cx, listener: &Stream) -> Option<OwnedFd> {
    if cx.green.get().coroutines() < BUSY || !cx.green.get().has_ready() || cx.worker().tick() {
        return None;
    }
    let _acceptor = listener.begin_at_once(cx, Direction::In).ok()?;
    let operation = Operation { fd: listener.with_fd(OwnedFd::as_raw_fd)?, request: Request::Accept };
    // SAFETY: the request points to nothing, and a descriptor that it gives is new.
    operation.is_ready().then(|| unsafe { Some(OwnedFd::from_raw_fd(operation.attempt()?.ok()? as RawFd)) })?
}

fn accept(cx: Cx, listener: &Stream) -> Result<Stream, Status> {
    if let Some(fd) = accept_in_burst(cx, listener) {
        return Ok(connection(cx, fd));
    }
    let (acceptor, mut pause) = (listener.begin(cx, Direction::In)?, 1);
    loop {
        // SAFETY: the request points to nothing.
        let error = match unsafe { acceptor.perform(Request::Accept) }? {
            // SAFETY: the descriptor is new, and nobody else has it.
            Ok(fd) => return Ok(connection(cx, unsafe { OwnedFd::from_raw_fd(fd as RawFd) })),
            Err(error) => error,
        };
        match error.raw_os_error() {
            // The trouble of one client, who has left the queue.
            Some(libc::ECONNABORTED | libc::EPROTO | libc::ENETDOWN | libc::ENETUNREACH | libc::EHOSTUNREACH) => {}
            _ if raise_descriptor_limit(&error) => {}
            Some(libc::EMFILE | libc::ENFILE | libc::ENOBUFS | libc::ENOMEM) => {
                if has_passed(cx, acceptor.deadline()) {
                    return Err(acceptor.given_up());
                }
                let _timer = Timer::at(cx, timers::deadline_after(cx, pause).min(acceptor.deadline()));
                cx.park(Wait::Outside("a free descriptor"));
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
            _ => return Err(Status::Failed),
        }
    }
}

pub fn connect_to(cx: Cx, host: &Str, port: i64) -> Handle<Stream> {
    let addresses = resolve(cx, host, port);
    let failure = if addresses.is_empty() { Status::Unresolved } else { Status::Failed };
    handle(
        cx,
        addresses.into_iter().find_map(|address| connect(cx, address)).unwrap_or_else(|| Stream::failed(failure)),
    )
}

/// Only a name's first address is tried: the port is taken if it is taken there.
pub fn listen_on(cx: Cx, host: &Str, port: i64, shared: bool) -> Handle<Stream> {
    let fd = resolve(cx, host, port).first().and_then(|&address| listen(address, shared).ok());
    handle(cx, fd.map_or_else(|| Stream::failed(Status::Failed), |fd| Stream::open(cx, fd, true)))
}

pub fn accept_from(cx: Cx, listener: &Stream) -> Handle<Stream> {
    // Only a deadline is a time-out here, not the dropping of the coroutine.
    let failed = |status| Stream::failed(if cx.is_cancelled() { Status::Failed } else { status });
    handle(cx, accept(cx, listener).unwrap_or_else(failed))
}

pub fn port(stream: &Stream) -> i64 {
    let address = stream.with_fd(|fd| SockRef::from(fd).local_addr().ok()?.as_socket()).flatten();
    address.map_or(0, |address| address.port().into())
}
