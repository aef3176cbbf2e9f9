//! The contract of `Reactor`, held against each one that this machine allows and against the example's.

#[cfg(not(feature = "custom-start"))]
#[path = "../examples/poll_reactor.rs"]
mod example;

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd};
use std::time::Duration;

use maxon_rt::reactor::{BUILT_IN, Operation, Reactor, Request, Token};
use socket2::{Domain, SockAddr, Socket, Type};

const TOKEN: Token = 8;

fn for_each_reactor(check: impl Fn(&dyn Reactor)) {
    let mut backends = BUILT_IN.to_vec();
    #[cfg(not(feature = "custom-start"))]
    backends.push(example::POLL);
    backends.retain(|backend| backend.name != "io-uring" || (backend.open)().is_ok());
    for backend in backends {
        println!("reactor: {}", backend.name);
        check(&*(backend.open)().unwrap());
    }
}

/// Our end, which is attached, and the peer's.
fn connection(reactor: &dyn Reactor) -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let ours = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    reactor.attach(ours.as_raw_fd()).unwrap();
    (ours, listener.accept().unwrap().0)
}

fn start(reactor: &dyn Reactor, operation: &Operation) -> Option<io::Result<usize>> {
    // SAFETY: each test keeps its descriptor and its buffer until the operation is over.
    unsafe { reactor.start(operation, TOKEN) }
}

/// Waits for the one completion, and starts the operation again for as long as that is asked.
fn complete(reactor: &dyn Reactor, operation: &Operation) -> io::Result<usize> {
    for _ in 0..100 {
        let mut completions = Vec::new();
        reactor.poll(Some(Duration::from_millis(200)), &mut completions);
        assert!(completions.len() <= 1 && completions.iter().all(|completion| completion.token == TOKEN));
        let result = completions.pop().and_then(|completion| match completion.result {
            Err(error) if error.kind() == ErrorKind::WouldBlock => start(reactor, operation),
            result => Some(result),
        });
        if let Some(result) = result {
            return result;
        }
    }
    panic!("the operation never completed");
}

fn perform(reactor: &dyn Reactor, on: &impl AsRawFd, request: Request) -> io::Result<usize> {
    let operation = Operation { fd: on.as_raw_fd(), request };
    start(reactor, &operation).unwrap_or_else(|| complete(reactor, &operation))
}

fn assert_quiet(reactor: &dyn Reactor) {
    let mut completions = Vec::new();
    reactor.poll(Some(Duration::from_millis(5)), &mut completions);
    assert!(completions.is_empty());
}

#[test]
fn a_receive_waits_for_bytes_and_then_for_the_end() {
    for_each_reactor(|reactor| {
        let ((ours, mut peer), mut buffer) = (connection(reactor), [0; 8]);
        let operation = Operation { fd: ours.as_raw_fd(), request: Request::Receive(&raw mut buffer) };
        assert!(start(reactor, &operation).is_none());
        assert_quiet(reactor);
        peer.write_all(b"ping").unwrap();
        assert_eq!(complete(reactor, &operation).unwrap(), 4);
        assert_eq!(&buffer[..4], b"ping");
        drop(peer);
        assert_eq!(perform(reactor, &ours, Request::Receive(&raw mut buffer)).unwrap(), 0);
    });
}

#[test]
fn sends_go_on_as_the_peer_makes_room() {
    for_each_reactor(|reactor| {
        let (ours, mut peer) = connection(reactor);
        let bytes: Vec<u8> = (0..=250).cycle().take(8 << 20).collect();
        let reader = std::thread::spawn(move || {
            let mut received = vec![0; 8 << 20];
            peer.read_exact(&mut received).map(|()| received)
        });
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            rest = &rest[perform(reactor, &ours, Request::Send(rest)).unwrap()..];
        }
        assert!(reader.join().unwrap().unwrap() == bytes);
    });
}

#[test]
fn a_connect_meets_an_accept_or_a_refusal() {
    for_each_reactor(|reactor| {
        let connect = |address: SockAddr| {
            let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
            reactor.attach(socket.as_raw_fd()).unwrap();
            let result = perform(reactor, &socket, Request::Connect(address.as_ptr().cast(), address.len()));
            reactor.detach(socket.as_raw_fd());
            result.map(|_| socket)
        };
        let listener = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        listener.bind(&std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
        assert_eq!(connect(listener.local_addr().unwrap()).unwrap_err().kind(), ErrorKind::ConnectionRefused);

        listener.listen(1).unwrap();
        reactor.attach(listener.as_raw_fd()).unwrap();
        let client = connect(listener.local_addr().unwrap()).unwrap();
        // SAFETY: an accepted descriptor is ours alone.
        let accepted = unsafe { Socket::from_raw_fd(perform(reactor, &listener, Request::Accept).unwrap() as i32) };
        assert_eq!(accepted.peer_addr().unwrap(), client.local_addr().unwrap());
        // SAFETY: this request takes no argument.
        assert_eq!(unsafe { libc::fcntl(accepted.as_raw_fd(), libc::F_GETFD) }, libc::FD_CLOEXEC);
    });
}

#[test]
fn a_cancelled_receive_takes_no_bytes() {
    for_each_reactor(|reactor| {
        let ((ours, mut peer), mut buffer) = (connection(reactor), [0; 8]);
        let operation = Operation { fd: ours.as_raw_fd(), request: Request::Receive(&raw mut buffer) };
        assert!(start(reactor, &operation).is_none());
        if !reactor.cancel(&operation, TOKEN) {
            assert_eq!(complete(reactor, &operation).unwrap_err().kind(), ErrorKind::Interrupted);
        }
        peer.write_all(b"kept").unwrap();
        assert_quiet(reactor);
        assert_eq!(perform(reactor, &ours, Request::Receive(&raw mut buffer)).unwrap(), 4);
    });
}

#[test]
fn pipes_are_written_watched_and_read() {
    for_each_reactor(|reactor| {
        let ((reader, writer), mut buffer) = (io::pipe().unwrap(), [0; 8]);
        reactor.attach(reader.as_raw_fd()).unwrap();
        reactor.attach(writer.as_raw_fd()).unwrap();
        assert_eq!(perform(reactor, &writer, Request::Write(b"abc")).unwrap(), 3);
        perform(reactor, &reader, Request::Readable).unwrap();
        assert_eq!(perform(reactor, &reader, Request::Read(&raw mut buffer)).unwrap(), 3);
    });
}

#[test]
fn a_notification_ends_the_current_poll_or_the_next() {
    for_each_reactor(|reactor| {
        let mut completions = Vec::new();
        reactor.notify();
        reactor.poll(None, &mut completions);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(10));
                reactor.notify();
            });
            reactor.poll(None, &mut completions);
        });
        assert!(completions.is_empty());
    });
}
