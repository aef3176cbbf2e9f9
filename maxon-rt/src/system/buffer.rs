//! A queue of bytes: the system fills it at the back, and the program takes from the front.

use crate::values::text::search::find_byte;

/// What some editors put before the first line of a UTF-8 file.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// An empty buffer gives back any more memory than this.
const LARGEST_KEPT: usize = 128 << 10;

#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    /// How many have been taken.
    start: usize,
    /// How many of the rest are known to hold no LF, so that a long line is searched only once.
    searched: usize,
}

impl Buffer {
    pub const fn new() -> Buffer {
        Buffer { bytes: Vec::new(), start: 0, searched: 0 }
    }

    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.bytes.len()
    }

    /// Removes `count` bytes, and returns them.
    #[inline]
    pub fn take(&mut self, count: usize) -> &[u8] {
        self.start += count;
        self.searched = self.searched.saturating_sub(count);
        &self.bytes[self.start - count..self.start]
    }

    pub fn take_all(&mut self) -> &[u8] {
        self.take(self.unread().len())
    }

    /// The length of the first line with its LF, if it has one yet.
    #[inline]
    pub fn line_length(&mut self) -> Option<usize> {
        let found = find_byte(&self.unread()[self.searched..], b'\n').map(|index| self.searched + index);
        self.searched = found.unwrap_or(self.unread().len());
        found.map(|index| index + 1)
    }

    /// Removes the first line, and returns it without its terminator. At the end of the input it needs none.
    #[inline(always)]
    pub fn take_line(&mut self, has_ended: bool) -> Option<&[u8]> {
        match self.line_length() {
            Some(length) => Some(without_terminator(self.take(length))),
            None if has_ended && !self.is_empty() => Some(self.take_all()),
            None => None,
        }
    }

    pub fn skip_byte_order_mark(&mut self) {
        if self.unread().starts_with(BYTE_ORDER_MARK) {
            self.take(BYTE_ORDER_MARK.len());
        }
    }

    /// The vector, for appending to.
    #[inline]
    pub fn back(&mut self) -> &mut Vec<u8> {
        self.tidy();
        &mut self.bytes
    }

    /// Room for at least `wanted` bytes, which stays where it is until the buffer is next added to or tidied.
    pub fn room(&mut self, wanted: usize) -> *mut [u8] {
        self.back().reserve(wanted);
        std::ptr::from_mut(self.bytes.spare_capacity_mut()) as *mut [u8]
    }

    /// # Safety
    /// So many bytes have been written at the start of the latest `room`.
    pub unsafe fn add_filled(&mut self, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.bytes.set_len(self.bytes.len() + count) };
    }

    /// Forgets what has been taken, once that is no less than what would have to be moved.
    #[inline]
    pub fn tidy(&mut self) {
        if self.is_empty() && self.bytes.capacity() > LARGEST_KEPT {
            *self = Buffer::new();
        } else if self.start >= self.unread().len() {
            self.bytes.drain(..std::mem::take(&mut self.start));
        }
    }
}

/// A line without its LF or CR LF. A CR that an LF may yet follow is left off too.
#[inline]
pub fn without_terminator(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}
