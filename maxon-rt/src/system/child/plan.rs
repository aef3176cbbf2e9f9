//! How a child is to be started, and the starting of it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::Duration;

use super::wards::Ward;
use crate::platform::signals;
use crate::system::descriptor::within_limit;

/// `MX_SPAWN_SEARCH_PATH`: how a child is started.
const SEARCH_PATH: u64 = 1;
/// `MX_SPAWN_INHERIT_ENVIRONMENT`
const INHERIT_ENVIRONMENT: u64 = 2;
/// `MX_SPAWN_OWN_GROUP`
pub const OWN_GROUP: u64 = 4;
/// `MX_SPAWN_DETACHED`
pub const DETACHED: u64 = 8;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub struct Plan {
    /// The program, then its arguments.
    pub command: Vec<OsString>,
    pub directory: PathBuf,
    /// `NAME=VALUE`.
    pub environment: Vec<OsString>,
    /// For each standard stream: `null`, `inherit`, `pipe`, or `file:` and a path.
    pub streams: Vec<OsString>,
    pub flags: u64,
}

pub enum Failure {
    NotFound,
    Other(String),
}

impl Plan {
    pub fn spawn(&self) -> Result<(process::Child, Option<Ward>), Failure> {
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
                        None if index == 0 => within_limit(|| File::open(path)),
                        None => within_limit(|| File::create(path)),
                    };
                    let file = file.map_err(|error| failure(path, error))?;
                    output_file =
                        within_limit(|| file.try_clone()).ok().filter(|_| index == 1).map(|file| (name, file));
                    file.into()
                }
            };
            [Command::stdin::<Stdio>, Command::stdout::<Stdio>, Command::stderr::<Stdio>][index](&mut command, stdio);
        }
        let started = match self.flags & DETACHED {
            0 => Ward::start(self.flags & OWN_GROUP != 0, || start(&mut command))
                .map(|(child, ward)| (child, Some(ward))),
            _ => start(&mut command).map(|child| (child, None)),
        };
        started.map_err(|error| failure(Path::new(name), error))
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

fn start(command: &mut Command) -> io::Result<process::Child> {
    // Our parent may have left it so, and then the system would discard how each child ended.
    if signals::is_ignored(libc::SIGCHLD) {
        signals::restore_default(libc::SIGCHLD);
    }
    signals::unblock_in_child(command);
    // A program that has just been written stays busy while any other child that was starting at the time still has a
    // copy of the descriptor. That passes, so it is tried again, for about a second in all.
    let mut pauses = (0..10).map(|step| Duration::from_millis(1 << step));
    loop {
        match within_limit(|| command.spawn()) {
            Err(error)
                if error.kind() == ErrorKind::ExecutableFileBusy
                    && let Some(pause) = pauses.next() =>
            {
                std::thread::sleep(pause);
            }
            started => return started,
        }
    }
}
