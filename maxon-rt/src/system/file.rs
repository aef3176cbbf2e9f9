//! Files and directories. Each call first yields, and then holds up only the calling green thread.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

use super::path;
use crate::fibers::protocol::parker::Parked;
use crate::green::io::perform;
use crate::green::{Cx, helpers};
use crate::platform::clock::NEVER;
use crate::platform::output;
use crate::seams::reactor::{Operation, Request};
use crate::values::{Array, Owned, Str};

const SMALLEST_READ: usize = 8 << 10;

/// `MX_FILE_…`.
#[repr(i64)]
pub enum Status {
    Ok,
    NotFound,
    AccessDenied,
    NotEmpty,
    Failed,
}

fn status(result: io::Result<()>) -> Status {
    match result.map_err(|error| error.kind()) {
        Ok(()) => Status::Ok,
        Err(ErrorKind::NotFound) => Status::NotFound,
        Err(ErrorKind::PermissionDenied) => Status::AccessDenied,
        Err(ErrorKind::DirectoryNotEmpty) => Status::NotEmpty,
        Err(_) => Status::Failed,
    }
}

fn on_disk<T: Send + 'static>(cx: Cx, name: &Str, call: impl FnOnce(&Path) -> T + Send + 'static) -> T {
    let name = path(name);
    cx.yield_now();
    helpers::block(cx, "the file system", move || call(&name))
}

/// A program with one green thread and no reactor is best served by plain calls.
fn goes_through_reactor(cx: Cx) -> bool {
    let runtime = cx.runtime();
    let wanted = runtime.is_parallel() || runtime.driver.has_reactor();
    wanted && !runtime.is_simulated() && runtime.driver.try_reactor().is_some_and(|it| it.handles_files())
}

/// # Safety
/// The memory that the request points to is the caller's alone.
unsafe fn transfer(cx: Cx, file: &File, request: Request) -> io::Result<usize> {
    // SAFETY: the caller's promise, and the file is borrowed.
    let result = unsafe { perform(cx, Parked::Holding, &Operation { fd: file.as_raw_fd(), request }, || NEVER) };
    result.unwrap_or_else(|| Err(ErrorKind::Interrupted.into()))
}

fn read(cx: Cx, name: &Str) -> io::Result<Vec<u8>> {
    if !goes_through_reactor(cx) {
        return on_disk(cx, name, |name| fs::read(name));
    }
    let (size, file) = on_disk(cx, name, |name| File::open(name).and_then(|file| Ok((file.metadata()?.len(), file))))?;
    let mut bytes = Vec::new();
    bytes.try_reserve((size as usize).saturating_add(SMALLEST_READ))?;
    loop {
        if bytes.len() == bytes.capacity() {
            bytes.try_reserve(SMALLEST_READ)?;
        }
        // SAFETY: the vector is ours, and the system has written as many bytes as it reports.
        unsafe {
            match transfer(cx, &file, Request::Read(std::ptr::from_mut(bytes.spare_capacity_mut()) as *mut [u8]))? {
                0 => return Ok(bytes),
                count => bytes.set_len(bytes.len() + count),
            }
        }
    }
}

fn create(name: &Path, executable: bool) -> io::Result<File> {
    let mode = if executable { 0o755 } else { 0o666 };
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(name)?;
    // A file that was there already becomes executable for whoever may read it.
    if executable
        && let mode = file.metadata()?.mode()
        && mode & 0o100 == 0
    {
        file.set_permissions(Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    Ok(file)
}

fn write(cx: Cx, name: &Str, bytes: Vec<u8>, executable: bool) -> io::Result<()> {
    if !goes_through_reactor(cx) {
        return on_disk(cx, name, move |name| create(name, executable)?.write_all(&bytes));
    }
    let (file, mut rest) = (on_disk(cx, name, move |name| create(name, executable))?, bytes.as_slice());
    while !rest.is_empty() {
        // SAFETY: the bytes are ours.
        match unsafe { transfer(cx, &file, Request::Write(rest)) }? {
            0 => return Err(ErrorKind::WriteZero.into()),
            count => rest = &rest[count..],
        }
    }
    Ok(())
}

pub fn read_into(cx: Cx, name: &Str, into: &Str) -> Status {
    status(read(cx, name).map(|bytes| into.append(cx.heap(), &bytes)))
}

pub fn write_text(cx: Cx, name: &Str, content: &Str, executable: bool) -> Status {
    // The path may be that of our own standard output.
    drop(output::flush());
    status(write(cx, name, content.bytes().to_vec(), executable))
}

pub fn delete(cx: Cx, name: &Str) -> Status {
    status(on_disk(cx, name, |name| fs::remove_file(name)))
}

pub fn rename(cx: Cx, from: &Str, to: &Str) -> Status {
    let to = path(to);
    status(on_disk(cx, from, move |from| fs::rename(from, to)))
}

pub fn info(cx: Cx, name: &Str) -> Owned<Array<i64>> {
    let Ok(info) = on_disk(cx, name, |name| fs::metadata(name)) else { return Array::create(cx.heap(), &[]) };
    let born = info.created().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    let created = born.map_or(info.ctime(), |since| since.as_secs() as i64);
    let flags = [info.is_dir(), info.permissions().readonly()].map(i64::from);
    Array::create(
        cx.heap(),
        &[info.len() as i64, info.mtime(), created, info.atime(), flags[0], flags[1]].map(|n| n.max(0)),
    )
}

pub fn list_directory(cx: Cx, name: &Str, into: &Str) -> Status {
    let list = |name: &Path| fs::read_dir(name)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>();
    status(on_disk(cx, name, list).map(|names| into.append(cx.heap(), names.join("/".as_ref()).as_bytes())))
}

pub fn create_directory(cx: Cx, name: &Str) -> bool {
    on_disk(cx, name, |name| fs::create_dir_all(name).is_ok() && name.is_dir())
}

pub fn delete_directory(cx: Cx, name: &Str) -> Status {
    status(on_disk(cx, name, |name| fs::remove_dir(name)))
}
