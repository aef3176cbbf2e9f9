//! `MxString`: a counted record, and bytes in one of three places.
//!
//! ```text
//!   inline     [count|length|capacity|bytes] [text .......... room]     one block
//!   buffer     [count|length|capacity|bytes] [block size]  ->  [text .......... room]
//!   static     [count|length|   0    |bytes] [block size]  ->  "text"
//! ```
//!
//! A string that outgrows its inline bytes keeps its record's size in the first of them, which is why every record on
//! the heap has at least eight.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;

use crate::values::heap::SMALL_MAX;
use crate::values::{Count, Heap, Length, Owned};

#[repr(C)]
pub struct Str {
    pub count: Count,
    pub(crate) length: Length,
    pub(crate) capacity: Length,
    pub(crate) bytes: Cell<NonNull<u8>>,
}

// SAFETY: a string that two threads can reach is immortal or shared, and the language lets nobody write to those.
unsafe impl Sync for Str {}

const HEADER: usize = size_of::<Str>();
const SMALLEST: usize = HEADER + 8;

static ASCII_TEXT: [u8; 128] = {
    let mut text = [0; 128];
    let mut byte = 0;
    while byte < 128 {
        text[byte] = byte as u8;
        byte += 1;
    }
    text
};

#[unsafe(export_name = "mx_ascii_characters")]
static ASCII: [Str; 128] = {
    let mut characters = [const { Str::ascii(0) }; 128];
    let mut byte = 0;
    while byte < 128 {
        characters[byte] = Str::ascii(byte);
        byte += 1;
    }
    characters
};

impl Str {
    /// A fresh empty string.
    #[inline]
    pub fn with_capacity(heap: &Heap, capacity: usize) -> Owned<Str> {
        if capacity > SMALL_MAX - HEADER {
            return Str::outside(heap, heap.alloc(capacity), 0, capacity);
        }
        let size = (HEADER + capacity).next_multiple_of(8).max(SMALLEST);
        let record = heap.alloc(size);
        // SAFETY: the block has `size` bytes: a header and what follows it.
        unsafe { Str::write(record, record.add(HEADER), 0, size - HEADER) }
    }

    /// A fresh copy of `bytes`.
    #[inline]
    pub fn create(heap: &Heap, bytes: &[u8]) -> Owned<Str> {
        let string = Str::with_capacity(heap, bytes.len());
        string.append(heap, bytes);
        string
    }

    /// A Character, which is immortal if it is ASCII.
    pub fn character(heap: &Heap, character: char) -> Owned<Str> {
        ASCII
            .get(character as usize)
            .map_or_else(|| Str::create(heap, character.encode_utf8(&mut [0; 4]).as_bytes()), Owned::immortal)
    }

    /// A fresh record over static text, which is copied at the first append.
    #[inline]
    pub fn literal(heap: &Heap, text: &'static [u8]) -> Owned<Str> {
        Str::outside(heap, NonNull::from(text).cast(), text.len(), 0)
    }

    /// A fresh string with the same text.
    #[inline]
    pub fn duplicate(&self, heap: &Heap) -> Owned<Str> {
        match self.capacity.get() {
            0 => Str::outside(heap, self.bytes.get(), self.length.get(), 0),
            _ => Str::create(heap, self.bytes()),
        }
    }

    /// A fresh copy, whose bytes `change` has been over.
    #[inline]
    pub fn changed_copy(&self, heap: &Heap, change: impl FnOnce(&mut [u8])) -> Owned<Str> {
        let copy = Str::create(heap, self.bytes());
        // SAFETY: nothing else refers to a fresh string's bytes.
        change(unsafe { std::slice::from_raw_parts_mut(copy.bytes.get().as_ptr(), copy.length.get()) });
        copy
    }

    /// # Safety
    /// The string's last owner has gone.
    #[inline]
    pub unsafe fn destroy(record: NonNull<Str>, heap: &Heap) {
        // SAFETY: the caller's promise, and the sizes are those of the layouts above.
        unsafe {
            let string = record.as_ref();
            let capacity = string.capacity.get();
            if string.is_inline() {
                return heap.free(record.cast(), HEADER + capacity);
            }
            if capacity > 0 {
                heap.free(string.bytes.get(), capacity);
            }
            heap.free(record.cast(), record.add(1).cast::<usize>().read());
        }
    }

    /// Empties the string and keeps its buffer.
    #[inline]
    pub fn clear(&self) {
        self.length.set(0);
    }

    /// Appends a part of `other`, which may be this very string.
    #[inline]
    pub fn append_range(&self, heap: &Heap, other: &Str, range: Range<usize>) {
        self.reserve(heap, self.length.get() + range.len());
        self.append(heap, &other.bytes()[range]);
    }

    /// Not to be kept across an append or a wait.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `bytes` always points to `length` initialised bytes.
        unsafe { std::slice::from_raw_parts(self.bytes.get().as_ptr(), self.length.get()) }
    }

    /// `bytes` does not lie in this string, unless room has been reserved.
    #[inline]
    pub fn append(&self, heap: &Heap, bytes: &[u8]) {
        let length = self.length.get();
        self.reserve(heap, length + bytes.len());
        // SAFETY: there is room, and the source lies elsewhere or before `length`.
        unsafe { self.bytes.get().add(length).as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.length.set(length + bytes.len());
    }

    #[inline]
    pub fn reserve(&self, heap: &Heap, total: usize) {
        if total > self.capacity.get() {
            self.grow(heap, total);
        }
    }

    #[cold]
    fn grow(&self, heap: &Heap, total: usize) {
        let (old, length, capacity) = (self.bytes.get(), self.length.get(), self.capacity.get());
        let size = total.max(capacity * 2).max(length).max(24);
        // SAFETY: each arm moves `length` bytes out of storage of the kind that it tests for. Once the inline bytes
        // have been copied, their first word is free for the record's size.
        let buffer = unsafe {
            if capacity > 0 && !self.is_inline() {
                heap.resize(old, capacity, size, length)
            } else {
                let buffer = heap.alloc(size);
                buffer.copy_from_nonoverlapping(old, length);
                if capacity > 0 {
                    old.cast().write(HEADER + capacity);
                }
                buffer
            }
        };
        self.bytes.set(buffer);
        self.capacity.set(size);
    }

    /// A buffer may start just where the smallest record ends, but never just where its header does.
    fn is_inline(&self) -> bool {
        self.bytes.get().addr().get() == std::ptr::from_ref(self).addr() + HEADER
    }

    fn outside(heap: &Heap, bytes: NonNull<u8>, length: usize, capacity: usize) -> Owned<Str> {
        let record = heap.alloc(SMALLEST);
        // SAFETY: the block holds a header and one word.
        unsafe {
            record.add(HEADER).cast().write(SMALLEST);
            Str::write(record, bytes, length, capacity)
        }
    }

    /// # Safety
    /// `record` is a fresh block with room for a header.
    #[inline]
    unsafe fn write(record: NonNull<u8>, bytes: NonNull<u8>, length: usize, capacity: usize) -> Owned<Str> {
        let (length, capacity, bytes) = (Length::new(length), Length::new(capacity), Cell::new(bytes));
        // SAFETY: the caller's promise.
        unsafe {
            record.cast().write(Str { count: Count::one(), length, capacity, bytes });
            Owned::from_raw(record.cast())
        }
    }

    const fn ascii(byte: usize) -> Str {
        let bytes = Cell::new(NonNull::from_ref(&ASCII_TEXT[byte]));
        Str { count: Count::immortal(), length: Length::new(1), capacity: Length::new(0), bytes }
    }
}
