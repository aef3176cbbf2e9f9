//! Child processes: starting one, its pipes, and its end. No shell is involved.
//!
//! The end of a child is seen without reaping it. Its id, and so its group's, then cannot pass to another process
//! until [`Child::release`], after which no signal is sent.

mod plan;
mod wards;

use std::cell::{Cell, RefCell};
use std::io::IsTerminal;
use std::os::fd::{AsFd, OwnedFd};
use std::process;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use self::plan::{Failure, OWN_GROUP, Plan};
use self::wards::Ward;
use super::descriptor::await_ready;
use super::stream::{Kind, Status, Stream};
use crate::green::io::has_passed;
use crate::green::{Cx, Timer, Wait, helpers, timers};
use crate::platform::clock::NEVER;
use crate::platform::{output, sync};
use crate::seams::reactor::Request;
use crate::values::{Array, Str};

/// `MX_CHILD_NOT_FOUND`: what stands in for a process id or an exit code.
const NOT_FOUND: i64 = -1;
/// `MX_CHILD_FAILED`
const FAILED: i64 = -2;
/// `MX_CHILD_RUNNING`
const RUNNING: i64 = -3;

/// How many milliseconds apart a child is looked at, at most, where the system cannot say when it ends.
const LONGEST_PAUSE: u64 = 20;

pub struct Child {
    id: Result<Pid, Failure>,
    /// `None` once it has been released.
    process: RefCell<Option<process::Child>>,
    ward: RefCell<Option<Ward>>,
    exit_code: Cell<i64>,
}

impl Child {
    /// The arguments are as `mx_child_spawn` describes.
    pub fn spawn(
        cx: Cx,
        command: &Array<&Str>,
        directory: &Str,
        environment: &Array<&Str>,
        streams: &Array<&Str>,
        flags: u64,
    ) -> Child {
        let copy = |texts: &Array<&Str>| texts.elements().iter().map(|text| super::path(text).into()).collect();
        // A child in a group of its own would be stopped as soon as it read our terminal.
        let inherits_input = streams.elements().first().is_some_and(|input| input.bytes() == b"inherit");
        let flags = if inherits_input && std::io::stdin().is_terminal() { flags & !OWN_GROUP } else { flags };
        let directory = super::path(directory);
        let plan =
            Plan { command: copy(command), directory, environment: copy(environment), streams: copy(streams), flags };
        cx.defer();
        drop(output::flush());
        let (id, process, ward) = match helpers::block(cx, "a child process to start", move || plan.spawn()) {
            Ok((process, ward)) => (Ok(Pid::from_child(&process)), Some(process), ward),
            Err(failure) => (Err(failure), None, None),
        };
        Child { id, process: RefCell::new(process), ward: RefCell::new(ward), exit_code: Cell::new(RUNNING) }
    }

    pub fn id(&self) -> i64 {
        match self.id {
            Ok(id) => id.as_raw_nonzero().get().into(),
            Err(Failure::NotFound) => NOT_FOUND,
            Err(Failure::Other(_)) => FAILED,
        }
    }

    /// Why it did not start.
    pub fn failure(&self) -> &str {
        if let Err(Failure::Other(reason)) = &self.id { reason } else { "" }
    }

    /// Takes our end of a standard stream.
    pub fn pipe(&self, index: i64) -> Stream {
        let fd = self.process.borrow_mut().as_mut().and_then(|process| match index {
            0 => process.stdin.take().map(OwnedFd::from),
            1 => process.stdout.take().map(OwnedFd::from),
            _ => process.stderr.take().map(OwnedFd::from),
        });
        fd.map_or_else(|| Stream::failed(Status::Closed), |fd| Stream::open(fd, Kind::Pipe))
    }

    /// The exit code, or 128 + n for a death by signal n.
    pub fn poll(&self) -> i64 {
        if self.exit_code.get() == RUNNING {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let id = self.process.borrow().as_ref().map(Pid::from_child);
            self.exit_code.set(match id.map(|id| waitid(WaitId::Pid(id), options)) {
                Some(Ok(Some(end))) => {
                    end.exit_status().or(end.terminating_signal().map(|n| 128 + n)).map_or(FAILED, i64::from)
                }
                Some(Ok(None)) => RUNNING,
                Some(Err(_)) | None => FAILED,
            });
        }
        self.exit_code.get()
    }

    /// As `poll`, once the child has ended or `deadline` has passed. FAILED if the coroutine is cancelled.
    ///
    /// A deadline is the child's time limit, so from now on the child does not outlive its handle or the program.
    pub fn wait(&self, cx: Cx, deadline: u64) -> i64 {
        self.ward.borrow().as_ref().filter(|_| deadline != NEVER).inspect(|ward| ward.limit());
        if self.poll() == RUNNING
            && let Some(notice) = self.exit_notice()
        {
            // However the wait ends, the loop below finds out what is so.
            let _ = await_ready(cx, notice.as_fd(), Request::Readable, || deadline);
        }
        let mut pause = 1;
        while self.poll() == RUNNING && !has_passed(cx, deadline) {
            if cx.check_cancelled().is_err() {
                return FAILED;
            }
            let _timer = Timer::at(cx, timers::deadline_after(cx, pause).min(deadline));
            cx.park(Wait::Outside("a child process"));
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        self.poll()
    }

    /// A descriptor that becomes readable when the child ends.
    fn exit_notice(&self) -> Option<OwnedFd> {
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{PidfdFlags, pidfd_open};
            let id = *self.id.as_ref().ok()?;
            super::descriptor::within_limit(|| Ok(pidfd_open(id, PidfdFlags::empty())?)).ok()
        }
        #[cfg(not(target_os = "linux"))]
        None
    }

    /// Kills the child, and its group if it has its own.
    pub fn kill(&self) {
        self.ward.borrow().as_ref().inspect(|ward| ward.kill());
    }

    /// Lets the system forget a child that has ended. One that is still running is left to run, and reaped when it ends.
    pub fn release(&self) {
        self.ward.take();
        self.poll();
        if let Some(mut process) = self.process.take()
            && let Ok(None) = process.try_wait()
        {
            sync::start_thread("reaper", Box::new(move || drop(process.wait())));
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.ward.borrow().as_ref().filter(|ward| ward.is_limited()).inspect(|ward| ward.kill());
        self.release();
    }
}
