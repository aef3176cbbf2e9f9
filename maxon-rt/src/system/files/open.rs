//! A file that the program holds open. Reads are buffered. Writes are not: each has reached the system when it returns.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use super::opened::Opened;
use super::{Status, on_disk};
use crate::green::Cx;
use crate::platform::output;
use crate::system::buffer::Buffer;
use crate::system::path;
use crate::values::{Owned, Str};

const READ_SIZE: usize = 64 << 10;

/// `MX_OPEN_…`: what a file is opened for.
#[repr(i64)]
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "generated code makes the cases")]
pub enum Mode {
    Read,
    Write,
    Append,
    CreateNew,
}

/// None of its cells is borrowed while sibling coroutines can run.
pub struct OpenFile {
    /// `None` once it is closed.
    opened: RefCell<Option<Opened>>,
    mode: Mode,
    input: RefCell<Buffer>,
    /// Whether nothing has been read from the start on, so that a byte-order mark may come next.
    is_at_start: Cell<bool>,
    /// Its path, until its entry in the directory has been synced.
    unsynced_name: Cell<Option<PathBuf>>,
    /// How the opening, or the last read, went.
    pub status: Cell<Status>,
}

impl OpenFile {
    /// A file that cannot be opened is closed, and its status says why.
    pub fn open(cx: Cx, name: &Str, mode: Mode) -> OpenFile {
        let name = path(name);
        let for_writing = |flags| {
            cx.yield_now();
            Opened::for_writing(cx, name.clone(), flags)
        };
        let opened = match mode {
            Mode::Read => Opened::for_reading(cx, name.clone()),
            Mode::Write => for_writing(libc::O_TRUNC),
            Mode::Append => for_writing(libc::O_APPEND),
            Mode::CreateNew => for_writing(libc::O_EXCL),
        };
        OpenFile {
            opened: RefCell::new(opened.as_ref().ok().cloned()),
            mode,
            input: RefCell::default(),
            is_at_start: Cell::new(true),
            unsynced_name: Cell::new((mode != Mode::Read).then_some(name)),
            status: Cell::new(opened.into()),
        }
    }

    fn opened(&self) -> io::Result<Opened> {
        self.opened.borrow().clone().ok_or(ErrorKind::NotConnected.into())
    }

    /// Lets other work run, and then reads into the buffer, unless `has_enough` has come true meanwhile. False at the end.
    fn fill(&self, cx: Cx, has_enough: impl Fn(&mut Buffer) -> bool) -> io::Result<bool> {
        if self.mode != Mode::Read {
            return Err(ErrorKind::InvalidInput.into());
        }
        cx.yield_now();
        self.opened()?.await_input(cx)?;
        let (opened, mut input) = (self.opened()?, self.input.borrow_mut());
        if has_enough(&mut input) {
            return Ok(true);
        }
        // SAFETY: the buffer is on the heap and ours, and the system has written as many bytes as it reports.
        let count = unsafe { opened.read(cx, input.room(READ_SIZE))?.inspect(|&count| input.add_filled(count)) };
        Ok(count != Some(0))
    }

    /// Notes how a read went, and gives its text or else an empty one.
    fn answer(&self, cx: Cx, text: io::Result<Owned<Str>>) -> Owned<Str> {
        self.status.set(Status::Ok);
        text.unwrap_or_else(|error| {
            self.status.set(Err::<(), _>(error).into());
            Str::create(cx.heap(), b"")
        })
    }

    /// `most` bytes. Fewer only at the end of a file on a disk, or if no more have arrived in any other.
    pub fn read(&self, cx: Cx, most: usize) -> Owned<Str> {
        let read = || {
            let least = if self.opened()?.is_on_disk { most } else { most.min(1) };
            let has_enough = |input: &mut Buffer| input.unread().len() >= least;
            while !has_enough(&mut self.input.borrow_mut()) && self.fill(cx, has_enough)? {}
            let mut input = self.input.borrow_mut();
            let count = input.unread().len().min(most);
            if count == 0 && most > 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            self.is_at_start.set(self.is_at_start.get() && count == 0);
            Ok(Str::create(cx.heap(), input.take(count)))
        };
        self.answer(cx, read())
    }

    #[inline]
    pub fn read_line(&self, cx: Cx) -> Owned<Str> {
        if !self.is_at_start.get()
            && let Some(line) = self.input.borrow_mut().take_line(false)
        {
            self.status.set(Status::Ok);
            return Str::create(cx.heap(), line);
        }
        self.read_first_or_further(cx)
    }

    /// Reads the first line, or one that is not yet whole in the buffer.
    #[cold]
    fn read_first_or_further(&self, cx: Cx) -> Owned<Str> {
        let has_line = |input: &mut Buffer| input.line_length().is_some();
        let read = || {
            while !has_line(&mut self.input.borrow_mut()) && self.fill(cx, has_line)? {}
            let mut input = self.input.borrow_mut();
            if self.is_at_start.get() && !input.is_empty() {
                self.is_at_start.set(false);
                input.skip_byte_order_mark();
            }
            Ok(Str::create(cx.heap(), input.take_line(true).ok_or(ErrorKind::UnexpectedEof)?))
        };
        self.answer(cx, read())
    }

    pub fn write(&self, cx: Cx, text: &Str) -> io::Result<()> {
        if self.mode == Mode::Read {
            return Err(ErrorKind::InvalidInput.into());
        }
        cx.yield_now();
        let opened = self.opened()?;
        if opened.is_on_disk {
            return opened.write(cx, text.bytes());
        }
        // It may be our own standard output.
        drop(output::flush());
        let copy = text.bytes().to_vec();
        opened.write(cx, &copy)
    }

    pub fn seek(&self, position: u64) -> io::Result<()> {
        (&*self.opened()?.file).seek(SeekFrom::Start(position))?;
        self.input.take();
        self.is_at_start.set(position == 0);
        Ok(())
    }

    /// A new file would be lost with its entry in the directory, so the first call syncs that too.
    pub fn sync(&self, cx: Cx) -> io::Result<()> {
        cx.yield_now();
        let opened = self.opened()?;
        if !opened.is_on_disk {
            return Ok(());
        }
        let (file, name) = (Arc::clone(&opened.file), self.unsynced_name.take());
        let kept = name.clone();
        let sync = move || {
            file.sync_data()?;
            match name.as_ref().map(|name| File::open(name.canonicalize()?.with_file_name("."))) {
                // The file has been renamed or removed, or lies where we may write but not look.
                Some(Err(error)) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(()),
                Some(directory) => directory?.sync_all(),
                None => Ok(()),
            }
        };
        on_disk(cx, sync).inspect_err(|_| self.unsynced_name.set(kept))
    }

    pub fn close(&self, cx: Cx) -> io::Result<()> {
        self.input.take();
        // Only the close of a file that was written can fail, or take long.
        self.opened.take().filter(|_| self.mode != Mode::Read).map_or(Ok(()), |opened| opened.close(cx))
    }
}
