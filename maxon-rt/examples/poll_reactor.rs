//! A runtime with a reactor of its own, on `poll(2)`.
//!
//! ```sh
//! cargo build --release -p maxon-rt --example poll_reactor --features custom-start
//! maxon build server.maxon --runtime=target/release/examples/libpoll_reactor.a
//! MAXON_REACTOR=poll ./server
//! ```

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::time::Duration;

use maxon_rt::reactor::{self, Backend, Completion, Direction, Operation, Reactor, Token};

/// The new reactor, under the name that chooses it.
pub const POLL: Backend = Backend { name: "poll", open };

struct Poll {
    waiting: Mutex<Vec<(Token, libc::pollfd)>>,
    /// A byte sent to the first of these ends a `poll`.
    bell: (UnixStream, UnixStream),
}

fn open() -> io::Result<Box<dyn Reactor>> {
    let bell = UnixStream::pair()?;
    bell.0.set_nonblocking(true)?;
    bell.1.set_nonblocking(true)?;
    Ok(Box::new(Poll { waiting: Mutex::default(), bell }))
}

impl Poll {
    fn withdraw(&self, token: Token) -> bool {
        let mut waiting = self.waiting.lock().unwrap();
        waiting.iter().position(|entry| entry.0 == token).map(|index| waiting.swap_remove(index)).is_some()
    }
}

impl Reactor for Poll {
    fn attach(&self, fd: RawFd) -> io::Result<()> {
        reactor::set_nonblocking(fd, true)
    }

    /// A `poll` in progress would keep the descriptor's socket open.
    fn detach(&self, _: RawFd) {
        self.notify();
    }

    unsafe fn start(&self, operation: &Operation, token: Token) -> Option<io::Result<usize>> {
        // SAFETY: the caller's promise.
        let result = unsafe { operation.attempt() };
        if result.is_none() {
            let events = if operation.direction() == Direction::In { libc::POLLIN } else { libc::POLLOUT };
            self.waiting.lock().unwrap().push((token, libc::pollfd { fd: operation.fd, events, revents: 0 }));
            self.notify();
        }
        result
    }

    fn cancel(&self, _: &Operation, token: Token) -> bool {
        self.withdraw(token)
    }

    fn poll(&self, timeout: Option<Duration>, completions: &mut Vec<Completion>) {
        let (tokens, mut fds): (Vec<_>, Vec<_>) = self.waiting.lock().unwrap().iter().copied().unzip();
        fds.push(libc::pollfd { fd: self.bell.1.as_raw_fd(), events: libc::POLLIN, revents: 0 });
        let milliseconds = timeout.map_or(-1, |time| time.as_micros().div_ceil(1000).try_into().unwrap_or(i32::MAX));
        // SAFETY: the pointer and the length are those of a vector.
        unsafe { libc::poll(fds.as_mut_ptr(), fds.len() as libc::nfds_t, milliseconds) };
        while (&self.bell.1).read(&mut [0; 256]).is_ok() {}
        for (token, fd) in tokens.into_iter().zip(fds) {
            if fd.revents != 0 && self.withdraw(token) {
                completions.push(Completion { token, result: Err(ErrorKind::WouldBlock.into()) });
            }
        }
    }

    fn notify(&self) {
        // If the socket is full, the bell is ringing already.
        let _ = (&self.bell.0).write(&[0]);
    }
}

#[cfg(feature = "custom-start")]
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_start(
    argc: libc::c_int,
    argv: *const *const libc::c_char,
    program: &'static maxon_rt::abi::Program,
    system_heap: bool,
) -> libc::c_int {
    // SAFETY: the arguments are those of `mx_main`.
    unsafe { maxon_rt::start(argc, argv, program, system_heap, &[reactor::BUILT_IN, &[POLL]].concat()) }
}
