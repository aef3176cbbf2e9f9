//! Files and directories. Each call first yields.
//!
//! A call on a disk then holds up the calling green thread, coroutines and all, but no other. A wait for a FIFO or a
//! terminal is like one for a socket: sibling coroutines run, and a cancel ends it.

pub mod open;
mod opened;
mod replace;

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use self::opened::Opened;
use super::descriptor::within_limit;
use super::{on_large_stack, path};
use crate::green::{Cx, helpers};
use crate::platform::clock::{self, MILLISECOND};
use crate::platform::output;
use crate::values::{Array, Heap, Owned, Str};

const SMALLEST_READ: usize = 8 << 10;

/// `MX_FILE_…`: how a call on a file or a directory went.
#[repr(i64)]
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Ok,
    NotFound,
    AccessDenied,
    AlreadyExists,
    IsDirectory,
    NotDirectory,
    NotEmpty,
    NoSpace,
    EndOfFile,
    Failed,
}

impl<T> From<io::Result<T>> for Status {
    fn from(result: io::Result<T>) -> Status {
        result.err().map_or(Status::Ok, |error| match error.kind() {
            ErrorKind::NotFound => Status::NotFound,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Status::AccessDenied,
            ErrorKind::AlreadyExists => Status::AlreadyExists,
            ErrorKind::IsADirectory => Status::IsDirectory,
            ErrorKind::NotADirectory => Status::NotDirectory,
            ErrorKind::DirectoryNotEmpty => Status::NotEmpty,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => Status::NoSpace,
            ErrorKind::UnexpectedEof => Status::EndOfFile,
            _ => Status::Failed,
        })
    }
}

/// Makes a call that may wait for a disk. Nothing of the green thread runs meanwhile, so the call may borrow from the
/// heap; but not from the stack, which a coroutine may share with others.
fn on_disk<T: Send + 'static>(cx: Cx, mut call: impl FnMut() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    helpers::block(cx, "the file system", move || within_limit(&mut call))
}

/// As [`on_disk`], for a call that handles `size` bytes and that the kernel nearly always finishes from its caches. The
/// trip to a helper thread would cost several times as much, so the worker makes it itself. Once such a call has held
/// a worker for longer than a time slice could, the disk counts as slow, and they go to helpers for a while.
fn on_disk_briefly<T: Send + 'static>(
    cx: Cx,
    size: usize,
    call: impl FnMut() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    const LARGEST: usize = 64 << 10;
    const LONGEST: u64 = 10 * MILLISECOND;
    static SLOW_UNTIL: AtomicU64 = AtomicU64::new(0);
    let start = clock::monotonic();
    if size > LARGEST || start < SLOW_UNTIL.load(Relaxed) {
        return on_disk(cx, call);
    }
    let result = within_limit(call);
    if let taken @ LONGEST.. = clock::monotonic() - start {
        // So workers spend at most a twentieth of the time waiting for a disk.
        SLOW_UNTIL.store(start + 20 * taken, Relaxed);
    }
    result
}

/// A brief call on one name.
fn on_path<T: Send + 'static>(
    cx: Cx,
    name: &Str,
    call: impl Fn(&Path) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let name = path(name);
    cx.yield_now();
    on_disk_briefly(cx, 0, move || call(&name))
}

/// Bytes that a helper thread uses during [`on_disk`].
#[derive(Clone, Copy)]
struct Lent(*const [u8]);

// SAFETY: the lender waits until the helper is done, and so does all else that could reach the bytes.
unsafe impl Send for Lent {}

impl Lent {
    /// # Safety
    /// The bytes are on the heap, and the call of `on_disk` that was given them has not returned.
    unsafe fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe { &*self.0 }
    }
}

/// A string or an array of bytes.
pub trait Bytes {
    fn bytes(&self) -> &[u8];
    /// What is left of the capacity. If that is nothing, it first grows by at least `more`.
    fn room(&self, heap: &Heap, more: usize) -> *mut [u8];
    /// # Safety
    /// So many bytes have been written at the start of the latest `room`.
    unsafe fn add_filled(&self, count: usize);
}

impl Bytes for Str {
    fn bytes(&self) -> &[u8] {
        self.bytes()
    }

    fn room(&self, heap: &Heap, more: usize) -> *mut [u8] {
        let length = self.length.get();
        if length == 0 || length >= self.capacity.get() {
            self.reserve(heap, length + more);
        }
        std::ptr::slice_from_raw_parts_mut(self.bytes.get().as_ptr().wrapping_add(length), self.capacity.get() - length)
    }

    unsafe fn add_filled(&self, count: usize) {
        self.length.set(self.length.get() + count);
    }
}

impl Bytes for Array<u8> {
    fn bytes(&self) -> &[u8] {
        self.elements()
    }

    fn room(&self, heap: &Heap, more: usize) -> *mut [u8] {
        let length = self.length.get();
        if length == self.capacity.get() {
            // SAFETY: the elements are bytes.
            unsafe { self.grow(heap, length + more, 1) };
        }
        std::ptr::slice_from_raw_parts_mut(self.data.get().as_ptr().wrapping_add(length), self.capacity.get() - length)
    }

    unsafe fn add_filled(&self, count: usize) {
        self.length.set(self.length.get() + count);
    }
}

/// Reads a whole file straight into `into`, which is empty and which only the caller can reach.
pub fn read(cx: Cx, name: &Str, into: &impl Bytes) -> io::Result<()> {
    let file = Opened::for_reading(cx, path(name))?;
    // One byte more than the size shows, without another read, that the file has not grown. Those in /proc claim 0.
    let mut more =
        if file.size > 0 { usize::try_from(file.size + 1).map_err(io::Error::other)? } else { SMALLEST_READ };
    loop {
        file.await_input(cx)?;
        let room = into.room(cx.heap(), std::mem::replace(&mut more, SMALLEST_READ));
        // SAFETY: the room is on the heap and ours alone, and the system has written as many bytes as it reports.
        let Some(count) = (unsafe { file.read(cx, room)?.inspect(|&count| into.add_filled(count)) }) else { continue };
        if count == 0 || (count < room.len() && into.bytes().len() as u64 == file.size) {
            return Ok(());
        }
    }
}

/// Gives a file new contents: a regular one in one step, and anything else in place.
pub fn write(cx: Cx, name: &Str, content: &impl Bytes, executable: bool) -> io::Result<()> {
    // The path may be that of our own standard output.
    drop(output::flush());
    let name = path(name);
    cx.yield_now();
    let (target, lent) = (name.clone(), Lent(content.bytes()));
    // SAFETY: the contents of a string or an array are never on the stack.
    let replace = move || replace::replace(&target, unsafe { lent.bytes() }, executable);
    if on_disk_briefly(cx, content.bytes().len(), replace)? {
        return Ok(());
    }
    let copy = content.bytes().to_vec();
    let file = Opened::for_writing(cx, name, libc::O_TRUNC)?;
    file.write(cx, &copy)?;
    file.close(cx)
}

pub fn delete(cx: Cx, name: &Str) -> io::Result<()> {
    on_path(cx, name, |name| fs::remove_file(name))
}

pub fn rename(cx: Cx, from: &Str, to: &Str) -> io::Result<()> {
    let to = path(to);
    on_path(cx, from, move |from| fs::rename(from, &to))
}

/// As `mx_file_info` describes.
pub fn info(cx: Cx, name: &Str) -> Owned<Array<i64>> {
    let info = match on_path(cx, name, |name| fs::metadata(name)) {
        Ok(info) => info,
        failure => return Array::create(cx.heap(), &[Status::from(failure) as i64]),
    };
    let born = info.created().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    let created = born.map_or(info.ctime(), |since| since.as_secs() as i64);
    let flags = [info.is_dir(), info.permissions().readonly()].map(i64::from);
    let facts = [Status::Ok as i64, info.len() as i64, info.mtime(), created, info.atime(), flags[0], flags[1]];
    Array::create(cx.heap(), &facts.map(|fact| fact.max(0)))
}

/// Appends the names to `into`, with a `/` between each two.
pub fn list_directory(cx: Cx, name: &Str, into: &Str) -> io::Result<()> {
    let list = |name: &Path| fs::read_dir(name)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>();
    on_path(cx, name, list).map(|names| into.append(cx.heap(), names.join("/".as_ref()).as_bytes()))
}

pub fn create_directory(cx: Cx, name: &Str) -> bool {
    on_path(cx, name, |name| Ok(fs::create_dir_all(name).is_ok() && name.is_dir())).unwrap_or(false)
}

pub fn delete_directory(cx: Cx, name: &Str) -> io::Result<()> {
    on_path(cx, name, |name| fs::remove_dir(name))
}

/// Removes a directory and all in it. Of a symbolic link, only the link goes.
pub fn remove_tree(cx: Cx, name: &Str) -> io::Result<()> {
    // `link/` and `link/.` would name the directory behind the link.
    let name: PathBuf = path(name).components().collect();
    // `.`, `..` and `/` cannot be removed, which would show only once they had been emptied.
    name.file_name().ok_or(ErrorKind::InvalidInput)?;
    cx.yield_now();
    let remove = move || fs::remove_dir_all(&name);
    // It takes a frame for each level.
    if cx.runtime().is_parallel() && !cx.runtime().is_simulated() {
        on_disk(cx, remove)
    } else {
        on_large_stack(cx, || within_limit(remove))
    }
}
