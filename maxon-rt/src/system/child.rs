//! Child processes: starting one, its pipes, and its end. No shell is involved.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::IsTerminal;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};

use super::resource::{Handle, handle};
use super::stream::{Status, Stream};
use crate::green::io::has_passed;
use crate::green::{Cx, Timer, Wait, helpers, timers};
use crate::platform::clock::NEVER;
use crate::platform::{output, sync};
use crate::seams::reactor::{Direction, Request};
use crate::values::{Array, Owned, Str};

/// `MX_CHILD_NOT_FOUND`: this and the next two stand in for a process id or an exit code.
const NOT_FOUND: i64 = -1;
/// `MX_CHILD_FAILED`.
const FAILED: i64 = -2;
/// `MX_CHILD_RUNNING`.
const RUNNING: i64 = -3;
/// `MX_SPAWN_SEARCH_PATH`.
const SEARCH_PATH: u64 = 1;
/// `MX_SPAWN_INHERIT_ENVIRONMENT`.
const INHERIT_ENVIRONMENT: u64 = 2;
/// `MX_SPAWN_OWN_GROUP`.
const OWN_GROUP: u64 = 4;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// How many milliseconds apart a child is looked at, at most, where the system cannot say when it ends.
const LONGEST_PAUSE: u64 = 20;

struct Plan {
    /// The program, then its arguments.
    command: Vec<OsString>,
    directory: PathBuf,
    /// `NAME=VALUE`.
    environment: Vec<OsString>,
    /// For each standard stream: `null`, `inherit`, `pipe`, or `file:` and a path.
    streams: Vec<OsString>,
    flags: u64,
}

enum Failure {
    NotFound,
    Other(String),
}

pub struct Child {
    process: Result<RefCell<Option<process::Child>>, Failure>,
    own_group: bool,
}

impl Plan {
    fn spawn(&self) -> Result<process::Child, Failure> {
        let failure = |subject: &Path, error| Failure::Other(format!("{}: {error}", subject.display()));
        let [name, arguments @ ..] = self.command.as_slice() else { return Err(Failure::NotFound) };
        let directory = std::path::absolute(Path::new(".").join(&self.directory));
        let directory = directory.and_then(|it| it.join(".").metadata().map(|_| it));
        let directory = directory.map_err(|error| failure(&self.directory, error))?;
        let program = self.find(name, &directory).ok_or(Failure::NotFound)?;

        let mut command = Command::new(&program);
        command.arg0(name).args(arguments);
        if !self.directory.as_os_str().is_empty() {
            command.current_dir(directory);
        }
        if self.flags & INHERIT_ENVIRONMENT == 0 {
            command.env_clear();
        }
        for entry in self.environment.iter().map(|entry| entry.as_bytes()) {
            let (name, value) = entry.split_at(memchr::memchr(b'=', entry).unwrap_or(entry.len()));
            command.env(OsStr::from_bytes(name), OsStr::from_bytes(value.get(1..).unwrap_or_default()));
        }
        if self.flags & OWN_GROUP != 0 {
            command.process_group(0);
        }
        let mut output_file: Option<(&[u8], File)> = None;
        for (index, stream) in self.streams.iter().map(|stream| stream.as_bytes()).enumerate() {
            let stdio = match stream.strip_prefix(b"file:") {
                None if stream == b"pipe" => Stdio::piped(),
                None if stream == b"inherit" => Stdio::inherit(),
                None => Stdio::null(),
                Some(name) => {
                    let path = Path::new(OsStr::from_bytes(name));
                    // Two streams into one file must share a position, or each would overwrite the other.
                    let file = match output_file.take_if(|(earlier, _)| *earlier == name) {
                        Some((_, file)) => Ok(file),
                        None if index == 0 => File::open(path),
                        None => File::create(path),
                    };
                    let file = file.map_err(|error| failure(path, error))?;
                    output_file = file.try_clone().ok().filter(|_| index == 1).map(|file| (name, file));
                    file.into()
                }
            };
            [Command::stdin::<Stdio>, Command::stdout::<Stdio>, Command::stderr::<Stdio>][index](&mut command, stdio);
        }
        command.spawn().map_err(|error| failure(Path::new(name), error))
    }

    /// A search uses our own `PATH`, whatever the child's will be, and passes over empty entries.
    fn find(&self, name: &OsStr, directory: &Path) -> Option<PathBuf> {
        if self.flags & SEARCH_PATH == 0 || name.as_bytes().contains(&b'/') {
            return Some(directory.join(name)).filter(|program| !name.is_empty() && program.exists());
        }
        let path = std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        let entries = std::env::split_paths(&path).filter(|entry| !entry.as_os_str().is_empty());
        let runnable = |program: &PathBuf| program.metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0);
        entries.map(|entry| directory.join(entry).join(name)).find(runnable)
    }
}

impl Child {
    fn with<T>(&self, body: impl FnOnce(&mut process::Child) -> T) -> Option<T> {
        self.process.as_ref().ok()?.borrow_mut().as_mut().map(body)
    }

    pub fn poll(&self) -> i64 {
        match self.with(process::Child::try_wait) {
            Some(Ok(Some(status))) => status.code().or(status.signal().map(|n| 128 + n)).map_or(FAILED, i64::from),
            Some(Ok(None)) => RUNNING,
            Some(Err(_)) | None => FAILED,
        }
    }

    /// A descriptor that becomes readable when the child ends. Only for one that has not been reaped.
    fn exit_notice(&self) -> Option<OwnedFd> {
        #[cfg(target_os = "linux")]
        {
            let pid = self.with(|process| process.id())?;
            // SAFETY: the call takes no pointer, and a descriptor that it returns is new.
            unsafe {
                let fd = libc::syscall(libc::SYS_pidfd_open, pid, 0);
                (fd >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(fd as i32))
            }
        }
        #[cfg(not(target_os = "linux"))]
        None
    }
}

impl Drop for Child {
    /// A child that is still running is left to run, and reaped when it ends.
    fn drop(&mut self) {
        if self.poll() == RUNNING
            && let Some(mut process) = self.process.as_ref().ok().and_then(RefCell::take)
        {
            sync::start_thread("reaper", Box::new(move || drop(process.wait())));
        }
    }
}

pub fn spawn(
    cx: Cx,
    command: &Array<&Str>,
    directory: &Str,
    environment: &Array<&Str>,
    streams: &Array<&Str>,
    flags: u64,
) -> Handle<Child> {
    let copy = |texts: &Array<&Str>| texts.elements().iter().map(|text| super::path(text).into()).collect();
    let directory = super::path(directory);
    // A child in a group of its own would be stopped as soon as it read our terminal.
    let reads_terminal =
        streams.elements().first().is_some_and(|input| input.bytes() == b"inherit") && std::io::stdin().is_terminal();
    let flags = if reads_terminal { flags & !OWN_GROUP } else { flags };
    let plan =
        Plan { command: copy(command), directory, environment: copy(environment), streams: copy(streams), flags };
    cx.defer();
    drop(output::flush());
    let process = helpers::block(cx, "a child process to start", move || plan.spawn());
    handle(cx, Child { process: process.map(|process| RefCell::new(Some(process))), own_group: flags & OWN_GROUP != 0 })
}

pub fn pid(child: &Child) -> i64 {
    let failure = if let Err(Failure::NotFound) = child.process { NOT_FOUND } else { FAILED };
    child.with(|process| process.id().into()).unwrap_or(failure)
}

pub fn failure(cx: Cx, child: &Child) -> Owned<Str> {
    Str::create(cx.heap(), if let Err(Failure::Other(reason)) = &child.process { reason.as_bytes() } else { b"" })
}

pub fn pipe(cx: Cx, child: &Child, index: i64) -> Handle<Stream> {
    let fd = child.with(|process| match index {
        0 => process.stdin.take().map(OwnedFd::from),
        1 => process.stdout.take().map(OwnedFd::from),
        _ => process.stderr.take().map(OwnedFd::from),
    });
    handle(cx, fd.flatten().map_or_else(|| Stream::failed(Status::Closed), |fd| Stream::open(cx, fd, false)))
}

pub fn wait(cx: Cx, child: &Child, milliseconds: u64) -> i64 {
    let deadline = if milliseconds == 0 { NEVER } else { timers::deadline_after(cx, milliseconds) };
    if child.poll() == RUNNING
        && let Some(fd) = child.exit_notice()
    {
        let notice = Stream::open(cx, fd, false);
        notice.set_deadline(cx, Direction::In, deadline);
        // SAFETY: the request points to nothing. However the wait ends, the loop below finds out what is so.
        let _ = notice.begin(cx, Direction::In).and_then(|reader| unsafe { reader.perform(Request::Readable) });
    }
    let mut pause = 1;
    loop {
        match child.poll() {
            RUNNING if cx.is_cancelled() => return FAILED,
            RUNNING if !has_passed(cx, deadline) => {}
            code => return code,
        }
        let _timer = Timer::at(cx, timers::deadline_after(cx, pause).min(deadline));
        cx.park(Wait::Outside("a child process"));
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

/// A group keeps its id while it has a member, even after its leader has been reaped.
pub fn kill(child: &Child) {
    child.with(|process| {
        if child.own_group {
            // SAFETY: a signal touches no memory.
            unsafe { libc::killpg(process.id() as libc::pid_t, libc::SIGKILL) };
        }
        // It fails only for a child that has ended.
        let _ = process.kill();
    });
}
