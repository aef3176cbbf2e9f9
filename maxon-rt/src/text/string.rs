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
use std::ptr::NonNull;

use crate::fiber::Context;
use crate::memory::array::Array;
use crate::memory::count::Count;
use crate::memory::heap::{Heap, SMALL_MAX};

#[repr(C)]
pub struct Str {
    pub count: Count,
    length: Cell<usize>,
    capacity: Cell<usize>,
    bytes: Cell<NonNull<u8>>,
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
    /// A fresh empty string. The reference stands for the count that the caller now owns.
    #[inline]
    pub fn with_capacity(heap: &Heap, capacity: usize) -> &'static Str {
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
    pub fn create(heap: &Heap, bytes: &[u8]) -> &'static Str {
        let string = Str::with_capacity(heap, bytes.len());
        string.append(heap, bytes);
        string
    }

    /// A Character, which is immortal if it is ASCII.
    pub fn character(heap: &Heap, character: char) -> &'static Str {
        ASCII
            .get(character as usize)
            .unwrap_or_else(|| Str::create(heap, character.encode_utf8(&mut [0; 4]).as_bytes()))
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

    fn outside(heap: &Heap, bytes: NonNull<u8>, length: usize, capacity: usize) -> &'static Str {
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
    unsafe fn write(record: NonNull<u8>, bytes: NonNull<u8>, length: usize, capacity: usize) -> &'static Str {
        let (length, capacity, bytes) = (Cell::new(length), Cell::new(capacity), Cell::new(bytes));
        // SAFETY: the caller's promise.
        unsafe {
            record.cast().write(Str { count: Count::one(), length, capacity, bytes });
            record.cast().as_ref()
        }
    }

    const fn ascii(byte: usize) -> Str {
        let bytes = Cell::new(NonNull::from_ref(&ASCII_TEXT[byte]));
        Str { count: Count::immortal(), length: Cell::new(1), capacity: Cell::new(0), bytes }
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_new(cx: &Context, capacity: usize) -> &'static Str {
    Str::with_capacity(cx.heap(), capacity)
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_literal(cx: &Context, text: NonNull<u8>, length: usize) -> &'static Str {
    Str::outside(cx.heap(), text, length, 0)
}

#[unsafe(no_mangle)]
pub extern "C" fn mx_string_clone(cx: &Context, string: &Str) -> &'static Str {
    match string.capacity.get() {
        0 => Str::outside(cx.heap(), string.bytes.get(), string.length.get(), 0),
        _ => Str::create(cx.heap(), string.bytes()),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mx_string_destroy(cx: &Context, record: NonNull<Str>) {
    // SAFETY: the last owner has gone, and the sizes are those of the layouts above.
    unsafe {
        let string = record.as_ref();
        let capacity = string.capacity.get();
        if string.is_inline() {
            return cx.heap().free(record.cast(), HEADER + capacity);
        }
        if capacity > 0 {
            cx.heap().free(string.bytes.get(), capacity);
        }
        cx.heap().free(record.cast(), record.add(1).cast::<usize>().read());
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_reserve(cx: &Context, string: &Str, total: usize) {
    string.reserve(cx.heap(), total);
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_clear(_: &Context, string: &Str) {
    string.length.set(0);
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_append(cx: &Context, string: &Str, other: &Str) {
    string.reserve(cx.heap(), string.length.get() + other.length.get());
    string.append(cx.heap(), other.bytes());
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_append_range(cx: &Context, string: &Str, other: &Str, start: usize, end: usize) {
    string.reserve(cx.heap(), string.length.get() + (end - start));
    string.append(cx.heap(), &other.bytes()[start..end]);
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_slice(cx: &Context, string: &Str, start: usize, end: usize) -> &'static Str {
    Str::create(cx.heap(), &string.bytes()[start..end])
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_to_lower(cx: &Context, string: &Str) -> &'static Str {
    changed_copy(cx, string, <[u8]>::make_ascii_lowercase)
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_to_upper(cx: &Context, string: &Str) -> &'static Str {
    changed_copy(cx, string, <[u8]>::make_ascii_uppercase)
}

fn changed_copy(cx: &Context, string: &Str, change: impl FnOnce(&mut [u8])) -> &'static Str {
    let copy = Str::create(cx.heap(), string.bytes());
    // SAFETY: nothing else refers to a fresh string's bytes.
    change(unsafe { std::slice::from_raw_parts_mut(copy.bytes.get().as_ptr(), copy.length.get()) });
    copy
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_from_bytes(cx: &Context, bytes: &Array<u8>) -> &'static Str {
    Str::create(cx.heap(), bytes.elements())
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_to_bytes(cx: &Context, string: &Str) -> NonNull<Array<u8>> {
    Array::create(cx.heap(), string.bytes())
}
