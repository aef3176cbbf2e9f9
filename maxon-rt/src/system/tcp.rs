//! TCP: connecting, listening and accepting. What comes of each is a [`Stream`].

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::sync::{Arc, Mutex, Weak};

use maxon_rt_tls::Engine;
use socket2::{Domain, SockAddr, SockRef, Socket, Type};

use super::descriptor::{double_limit, within_limit};
use super::stream::{Caller, Deadline, Kind, Role, Status, Stream, Turn};
use super::tls::Session;
use crate::green::io::has_passed;
use crate::green::{Cx, Timer, Wait, helpers, timers};
use crate::platform::clock::NEVER;
use crate::platform::sync::Lock;
use crate::seams::reactor::{Direction, Request};

/// The system cuts this down to its own limit.
const BACKLOG: i32 = 65535;
/// With so many coroutines, a green thread counts as a busy server.
const BUSY: usize = 32;
/// How many milliseconds `accept` pauses at most while descriptors or memory have run out.
const LONGEST_PAUSE: u64 = 100;

/// A host without the brackets that an IPv6 address has in a URL.
fn bare(host: &[u8]) -> &[u8] {
    host.strip_prefix(b"[").and_then(|host| host.strip_suffix(b"]")).unwrap_or(host)
}

/// At least one address, and IPv4 ones first.
fn resolve(cx: Cx, host: &[u8], port: u16, deadline: u64) -> Result<Vec<SocketAddr>, Status> {
    let host = String::from_utf8(bare(host).to_vec()).map_err(|_| Status::Unresolved)?;
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![SocketAddr::new(address, port)]);
    }
    let lookup = helpers::start(cx, move || (host, port).to_socket_addrs().map(Vec::from_iter).unwrap_or_default());
    let _timer = Timer::at(cx, deadline);
    let outcome = || lookup.poll(cx).map(Ok).or_else(|| has_passed(cx, deadline).then_some(Err(Status::TimedOut)));
    let mut addresses = cx.wait_until(Wait::Outside("a name lookup"), outcome).map_err(|_| Status::Failed)??;
    addresses.sort_by_key(SocketAddr::is_ipv6);
    if addresses.is_empty() { Err(Status::Unresolved) } else { Ok(addresses) }
}

fn socket(address: SocketAddr) -> io::Result<Socket> {
    within_limit(|| Socket::new(Domain::for_address(address), Type::STREAM, None))
}

fn connection(fd: OwnedFd, peer: Option<SocketAddr>) -> Stream {
    // Only a peer that has gone already makes this fail, and the first read or write reports that.
    let _ = SockRef::from(&fd).set_tcp_nodelay(true);
    Stream::open(fd, Kind::Connection { peer: peer.map(|peer| SocketAddr::new(peer.ip().to_canonical(), peer.port())) })
}

fn connect_to(cx: Cx, address: SocketAddr, deadline: u64) -> Result<Stream, Status> {
    cx.check_cancelled().map_err(|_| Status::Failed)?;
    let stream = connection(socket(address).map_err(|_| Status::Failed)?.into(), Some(address));
    let target = Box::new(SockAddr::from(address));
    stream.set_deadline(cx, Direction::Out, Deadline::At(deadline));
    let connected = stream.in_turn(cx, Direction::Out, Role::Queuer, |turn| {
        // SAFETY: the address is ours, and on the heap.
        unsafe { turn.perform(Request::Connect(target.as_ptr().cast(), target.len())) }?.map_err(|_| Status::Failed)
    });
    stream.set_deadline(cx, Direction::Out, Deadline::At(NEVER));
    connected.map(|_| stream).map_err(|status| if cx.is_cancelled() { Status::Failed } else { status })
}

/// Tries each address of a name in turn.
pub fn connect(cx: Cx, host: &[u8], port: u16, deadline: u64) -> Result<Stream, Status> {
    let addresses = resolve(cx, host, port, deadline)?;
    let mut outcome = Err(Status::Unresolved);
    for (tried, &address) in addresses.iter().enumerate() {
        // Each gets an equal share of the time that is left, so that a silent one does not hide the others.
        let (now, untried) = (cx.runtime().now(), (addresses.len() - tried) as u64);
        let share = if deadline == NEVER { NEVER } else { now + deadline.saturating_sub(now) / untried };
        outcome = connect_to(cx, address, share);
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

/// Makes a new connection a TLS client's, which accepts only a certificate for `host`.
pub fn secure(cx: Cx, stream: &Stream, engine: &'static Engine, host: &[u8], deadline: u64) -> Result<(), Status> {
    let set_deadlines =
        |deadline| [Direction::In, Direction::Out].map(|way| stream.set_deadline(cx, way, Deadline::At(deadline)));
    stream.secure(Session::client(cx, engine, bare(host)).ok_or(Status::Failed)?);
    set_deadlines(deadline);
    stream.handshake(cx, None)?;
    set_deadlines(NEVER);
    Ok(())
}

/// Only a name's first address is tried: the port is taken if it is taken there.
pub fn listen(cx: Cx, host: &[u8], port: u16, is_shared: bool) -> Result<Stream, Status> {
    let address = resolve(cx, host, port, NEVER)?[0];
    let listener =
        if is_shared { listen_shared(address) } else { listen_on(address, false).map(|socket| (socket, None)) };
    let (socket, _shared_port) = listener.map_err(|_| Status::Failed)?;
    Ok(Stream::open(socket.into(), Kind::Listener { _shared_port }))
}

fn listen_on(address: SocketAddr, joins_others: bool) -> io::Result<Socket> {
    let socket = socket(address)?;
    socket.set_reuse_address(true)?;
    socket.set_reuse_port(joins_others)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket)
}

/// The first listener on a port binds as a lone one would, and only then lets others in. So a second copy of the
/// program fails to bind, instead of silently taking half the clients.
fn listen_shared(address: SocketAddr) -> io::Result<(Socket, Option<Arc<u16>>)> {
    static OUR_PORTS: Mutex<Vec<Weak<u16>>> = Mutex::new(Vec::new());
    let mut ports = OUR_PORTS.locked();
    ports.retain(|port| port.strong_count() > 0);
    if let Some(port) = ports.iter().filter_map(Weak::upgrade).find(|port| **port == address.port()) {
        return Ok((listen_on(address, true)?, Some(port)));
    }
    let socket = listen_on(address, false)?;
    socket.set_reuse_port(true)?;
    let port = Arc::new(socket.local_addr()?.as_socket().map_or(0, |address| address.port()));
    ports.push(Arc::downgrade(&port));
    Ok((socket, Some(port)))
}

pub fn port(stream: &Stream) -> u16 {
    let address = stream.with_fd(|fd| SockRef::from(&fd).local_addr().ok()?.as_socket()).flatten();
    address.map_or(0, |address| address.port())
}

pub fn accept(cx: Cx, listener: &Stream, caller: Caller) -> Result<Stream, Status> {
    let accepted = match accept_in_burst(cx, listener) {
        Some(fd) => Ok(fd),
        None => listener.in_turn(cx, Direction::In, Role::Reader(caller), accept_in_turn),
    };
    // Only a deadline is a time-out here, and a cancel is not.
    let fd = accepted.map_err(|status| if cx.is_cancelled() { Status::Failed } else { status })?;
    // SAFETY: the descriptor is new, and nobody else has it.
    let fd = unsafe { OwnedFd::from_raw_fd(fd as RawFd) };
    let peer = SockRef::from(&fd).peer_addr().ok().and_then(|peer| peer.as_socket());
    Ok(connection(fd, peer))
}

/// A busy server that let all its sessions run before each `accept` would take one client a round, and leave a long
/// queue waiting for seconds. So it takes those that are there in bursts, which a worker's tick ends.
fn accept_in_burst(cx: Cx, listener: &Stream) -> Option<usize> {
    if cx.green.get().coroutines() < BUSY || !cx.green.get().has_ready() || cx.worker().tick() {
        return None;
    }
    let operation = listener.turn_at_once(cx, Direction::In)?.operation(Request::Accept);
    // SAFETY: the request points to nothing.
    operation.is_ready().then(|| unsafe { operation.attempt() }?.ok())?
}

fn accept_in_turn(turn: &Turn) -> Result<usize, Status> {
    let (cx, mut pause) = (turn.cx, 1);
    loop {
        // SAFETY: the request points to nothing.
        let error = match unsafe { turn.perform(Request::Accept) }? {
            Ok(fd) => return Ok(fd),
            Err(error) => error,
        };
        match error.raw_os_error() {
            // The trouble of one client, who has left the queue.
            Some(libc::ECONNABORTED | libc::EPROTO | libc::ENETDOWN | libc::ENETUNREACH) => {}
            Some(libc::EHOSTDOWN | libc::EHOSTUNREACH | libc::ENOPROTOOPT) => {}
            Some(libc::EMFILE) if double_limit() => {}
            Some(libc::EMFILE | libc::ENFILE | libc::ENOBUFS | libc::ENOMEM) => {
                let _timer = Timer::at(cx, timers::deadline_after(cx, pause).min(turn.deadline()));
                cx.park(Wait::Outside("a free descriptor"));
                turn.check_deadline()?;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
            _ => return Err(Status::Failed),
        }
    }
}
