//! `MxString`: a counted record, and bytes in one of five places.
//!
//! ```text
//!   inline     [count|length|capacity|bytes] [text .......... room]     one block
//!   outgrown   [count|length|capacity|bytes] [block size]  ->  [text .......... room]
//!   long       [count|length|capacity|bytes] [block size]  ->  [owners|size] [text .......... room] [memo]
//!   static     [count|length|   0    |bytes] [block size]  ->  "text"
//!   slice      [count|length|   0    |bytes] [block size|buffer|memo]  ->  [owners|size] [.... text ....]
//! ```
//!
//! A string that outgrows its inline bytes keeps its record's size in the first of them, which is why every record on
//! the heap has at least eight. Text with no capacity is copied at the first append. A slice points into the buffer
//! of a long string, or into a copy of a part. [`super::long`] says what the sharing and the memos are for.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;

use super::long::{Buffer, Memo};
use super::unicode;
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
const WORD: usize = 8;
/// The longest text that `copy_short` takes.
const SHORT: usize = 4 * WORD;
const SMALLEST: usize = HEADER + WORD;
/// The least room that a string is given to grow into.
const FIRST_ROOM: usize = 24;
/// The most text that fits in one block with its record. More than this is *long*.
const LONGEST_INLINE: usize = SMALL_MAX - HEADER;

/// The record of a slice. No other record without capacity has its size.
#[repr(C)]
struct Slice {
    string: Str,
    block_size: usize,
    buffer: NonNull<Buffer>,
    memo: Memo,
}

/// A word can be read at each character.
static ASCII_TEXT: [u8; 128 + WORD] = {
    let mut text = [0; 128 + WORD];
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
    #[inline(always)]
    pub fn with_capacity(heap: &Heap, capacity: usize) -> Owned<Str> {
        if capacity > LONGEST_INLINE {
            return Str::with_buffer(heap, capacity);
        }
        let size = (HEADER + capacity.max(1) + WORD - 1) & !(WORD - 1);
        let record = heap.alloc(size);
        // SAFETY: the block has `size` bytes: a header and what follows it.
        unsafe { Str::write(record, record.add(HEADER), 0, size - HEADER) }
    }

    #[inline(never)]
    fn with_buffer(heap: &Heap, capacity: usize) -> Owned<Str> {
        let string = Str::outside(heap, NonNull::dangling(), 0);
        string.grow(heap, capacity);
        string
    }

    /// A fresh copy of `bytes`.
    #[inline]
    pub fn create(heap: &Heap, bytes: &[u8]) -> Owned<Str> {
        let string = Str::with_capacity(heap, bytes.len());
        // SAFETY: the string is fresh and has the room.
        unsafe { copy(bytes, string.bytes.get()) };
        string.length.set(bytes.len());
        string
    }

    /// A fresh string of static text. Unless that is short, it is copied only at the first append.
    #[inline]
    pub fn literal(heap: &Heap, text: &'static [u8]) -> Owned<Str> {
        match text.len() {
            // An empty string is usually the start of a longer one.
            0 => Str::with_capacity(heap, FIRST_ROOM),
            1..=FIRST_ROOM => Str::create(heap, text),
            length => Str::outside(heap, NonNull::from(text).cast(), length),
        }
    }

    /// A fresh string with the same text. A long one is a slice of the whole.
    #[inline]
    pub fn duplicate(&self, heap: &Heap) -> Owned<Str> {
        if self.length.get() <= SHORT { self.slice(heap, 0..self.length.get()) } else { self.duplicate_longer(heap) }
    }

    #[inline(never)]
    fn duplicate_longer(&self, heap: &Heap) -> Owned<Str> {
        let (length, is_static) = (self.length.get(), self.capacity.get() == 0 && self.as_slice().is_none());
        if is_static { Str::outside(heap, self.bytes.get(), length) } else { self.any_slice(heap, 0..length) }
    }

    /// A fresh string with a part of the text.
    #[inline(always)]
    pub fn slice(&self, heap: &Heap, range: Range<usize>) -> Owned<Str> {
        let (start, length, readable) = (range.start, range.end.wrapping_sub(range.start), self.readable());
        let capacity = (length.wrapping_sub(1) & (SHORT - WORD)) + WORD;
        if length.wrapping_sub(1) < SHORT
            && range.end <= self.length.get()
            && readable >= WORD
            && let Some(record) = heap.try_alloc(HEADER + capacity)
        {
            // Where less than a word is left, the move starts early. What it spills lands in the head, which comes after.
            let early = (start + WORD).saturating_sub(readable);
            // SAFETY: the block has a head and `capacity` bytes, and the source has a word from where the move starts.
            unsafe {
                copy_short(self.bytes.get().add(start - early), record.add(HEADER - early), length);
                return Str::write(record, record.add(HEADER), length, capacity);
            }
        }
        self.any_slice(heap, range)
    }

    #[inline(never)]
    fn any_slice(&self, heap: &Heap, range: Range<usize>) -> Owned<Str> {
        if range.len() > LONGEST_INLINE {
            self.long_slice(heap, range)
        } else {
            Str::create(heap, &self.bytes()[range])
        }
    }

    /// How many bytes can be read, though those beyond the length may be anything.
    #[inline(always)]
    fn readable(&self) -> usize {
        self.length.get().max(self.capacity.get())
    }

    #[inline(never)]
    fn long_slice(&self, heap: &Heap, range: Range<usize>) -> Owned<Str> {
        let part = &self.bytes()[range.clone()];
        // SAFETY: a string owns its buffer, and a new one has room for the part.
        let (buffer, bytes) = unsafe {
            match self.buffer() {
                Some(shared) if shared.as_ref().try_share(part.len()) => (shared, self.bytes.get().add(range.start)),
                _ => {
                    let fresh = Buffer::new(heap, part.len());
                    copy(part, Buffer::bytes(fresh));
                    (fresh, Buffer::bytes(fresh))
                }
            }
        };
        let memo = Memo::default();
        if let Some(characters) = self.characters_by_memo(range) {
            memo.set(part.len(), characters);
        }
        let string = Str {
            count: Count::one(),
            length: Length::new(part.len()),
            capacity: Length::new(0),
            bytes: Cell::new(bytes),
        };
        // SAFETY: the record is fresh, starts with its string, and has a count of one.
        unsafe { Owned::from_raw(heap.place(Slice { string, block_size: size_of::<Slice>(), buffer, memo }).cast()) }
    }

    /// How many characters lie in a part of the text.
    #[inline]
    pub fn characters(&self, range: Range<usize>) -> usize {
        if range.len() <= LONGEST_INLINE {
            return unicode::cluster_count(&self.bytes()[range]);
        }
        self.characters_by_memo(range.clone()).unwrap_or_else(|| {
            let characters = unicode::cluster_count(&self.bytes()[range.clone()]);
            if let Some(memo) = self.memo().filter(|_| range.len() == self.length.get()) {
                memo.set(range.len(), characters);
            }
            characters
        })
    }

    /// The characters in most of the text: those of the whole, less those of the two ends that are cut off.
    fn characters_by_memo(&self, range: Range<usize>) -> Option<usize> {
        let bytes = self.bytes();
        let whole = self.memo()?.get(bytes.len())?;
        if whole == bytes.len() {
            return Some(range.len());
        }
        let is_cheaper = 2 * range.len() >= bytes.len();
        (is_cheaper && unicode::surely_breaks(bytes, range.start) && unicode::surely_breaks(bytes, range.end)).then(
            || whole - unicode::cluster_count(&bytes[..range.start]) - unicode::cluster_count(&bytes[range.end..]),
        )
    }

    fn memo(&self) -> Option<&Memo> {
        match self.capacity.get() {
            // SAFETY: `relocate` puts a memo behind the capacity of a long buffer.
            capacity if capacity > LONGEST_INLINE => Some(unsafe { self.bytes.get().add(capacity).cast().as_ref() }),
            _ => self.as_slice().map(|slice| &slice.memo),
        }
    }

    /// The buffer of a long string or a slice.
    fn buffer(&self) -> Option<NonNull<Buffer>> {
        match self.capacity.get() {
            // SAFETY: the text of a long string starts just behind the head of its buffer.
            capacity if capacity > LONGEST_INLINE => Some(unsafe { self.bytes.get().cast::<Buffer>().sub(1) }),
            _ => self.as_slice().map(|slice| slice.buffer),
        }
    }

    fn as_slice(&self) -> Option<&Slice> {
        // An immortal string may be static, with nothing after its head.
        if self.capacity.get() > 0 || (self.count.plain_owners().is_none() && !self.count.is_shared()) {
            return None;
        }
        // The reference covers only the head, but generated code has exposed the address of the whole block.
        let record = std::ptr::with_exposed_provenance::<Slice>(std::ptr::from_ref(self).addr());
        // SAFETY: a record on the heap whose text lies elsewhere has its size after its head.
        unsafe { ((*record).block_size == size_of::<Slice>()).then(|| &*record) }
    }

    /// A fresh copy of `bytes` in which the 26 ASCII letters from `first` on have the other case.
    #[inline]
    pub fn with_case_changed(heap: &Heap, bytes: &[u8], first: u8) -> Owned<Str> {
        // A word at a time. A sum carries into the high bit of each byte that has reached a bound.
        let each = |byte: u8| u64::from_ne_bytes([byte; WORD]);
        let change = |word: u64| {
            let has_reached = |bound: u8| (word & each(0x7F)) + each(0x80 - bound);
            word ^ ((has_reached(first) & !has_reached(first + 26) & !word & each(0x80)) >> 2)
        };
        let (words, rest) = bytes.as_chunks();
        let last = match bytes.last_chunk() {
            Some(&last) => u64::from_le_bytes(last).unbounded_shr(8 * (WORD - rest.len()) as u32),
            None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let copy = Str::with_capacity(heap, (words.len() + 1) * WORD);
        // SAFETY: the string is fresh, and has room for so many words.
        let put =
            |index: usize, word: u64| unsafe { copy.bytes.get().cast().add(index).write(change(word).to_le_bytes()) };
        words.iter().enumerate().for_each(|(index, &word)| put(index, u64::from_le_bytes(word)));
        put(words.len(), last);
        copy.length.set(bytes.len());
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
                heap.free(record.cast(), HEADER + capacity)
            } else {
                Str::destroy_parts(record, heap)
            }
        }
    }

    /// # Safety
    /// As for `destroy`, and the bytes lie outside the record.
    #[inline(never)]
    unsafe fn destroy_parts(record: NonNull<Str>, heap: &Heap) {
        // SAFETY: the caller's promise, and each block is freed with the size that the record keeps for it.
        unsafe {
            let (string, block_size) = (record.as_ref(), record.add(1).cast::<usize>().read());
            match string.capacity.get() {
                0 if block_size == size_of::<Slice>() => Buffer::release(record.cast::<Slice>().as_ref().buffer, heap),
                0 => {}
                capacity @ ..=LONGEST_INLINE => heap.free(string.bytes.get(), capacity),
                _ => string.buffer().into_iter().for_each(|buffer| Buffer::release(buffer, heap)),
            }
            heap.free(record.cast(), block_size);
        }
    }

    /// Empties the string and keeps its capacity. Text that others share is not written over.
    #[inline]
    pub fn clear(&self, heap: &Heap) {
        self.length.set(0);
        self.memo().inspect(|memo| memo.set(0, 0));
        // SAFETY: a string owns its buffer.
        if self.capacity.get() > 0 && self.buffer().is_some_and(|buffer| !unsafe { buffer.as_ref() }.has_one_owner()) {
            self.relocate(heap, self.capacity.get());
        }
    }

    /// Appends a part of `other`, which may be this very string.
    #[inline(always)]
    pub fn append_range(&self, heap: &Heap, other: &Str, range: Range<usize>) {
        let (length, added) = (self.length.get(), range.end.wrapping_sub(range.start));
        let moved = added.max(WORD);
        if added <= SHORT && range.start + moved <= other.readable() && length + moved <= self.capacity.get() {
            // SAFETY: so many bytes can be read and written, as has just been seen.
            unsafe { copy_short(other.bytes.get().add(range.start), self.bytes.get().add(length), added) };
            return self.length.set(length + added);
        }
        self.append_any_range(heap, other, range);
    }

    #[inline(never)]
    fn append_any_range(&self, heap: &Heap, other: &Str, range: Range<usize>) {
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
        unsafe { copy(bytes, self.bytes.get().add(length)) };
        self.length.set(length + bytes.len());
    }

    /// Appends the first `length` bytes of a word with one store, if there is room for all eight.
    #[inline]
    pub fn try_append_word(&self, word: [u8; 8], length: usize) -> bool {
        let has_room = length <= word.len() && self.length.get() + word.len() <= self.capacity.get();
        if has_room {
            // SAFETY: there is room, as has just been seen.
            unsafe { self.bytes.get().add(self.length.get()).cast().write(word) };
            self.length.set(self.length.get() + length);
        }
        has_room
    }

    #[inline]
    pub fn reserve(&self, heap: &Heap, total: usize) {
        if total > self.capacity.get() {
            self.grow(heap, total);
        }
    }

    #[cold]
    fn grow(&self, heap: &Heap, total: usize) {
        let least = total.max(self.capacity.get() * 2).max(self.length.get());
        self.relocate(heap, least.max(FIRST_ROOM).next_multiple_of(WORD));
    }

    /// Moves the text to room of its own for `size` bytes, which is no less than its length or its capacity.
    #[inline]
    fn relocate(&self, heap: &Heap, size: usize) {
        let (old, length, capacity) = (self.bytes.get(), self.length.get(), self.capacity.get());
        let (is_long, long_size) = (size > LONGEST_INLINE, size + size_of::<Memo>());
        // SAFETY: each arm moves `length` bytes out of storage of the kind that it tests for. Once the inline bytes
        // have been copied, their first word is free for the record's size. A long buffer has room for the memo.
        unsafe {
            let bytes = match self.buffer() {
                Some(buffer) if capacity > 0 && buffer.as_ref().has_one_owner() => {
                    Buffer::bytes(Buffer::resize(buffer, heap, long_size, length))
                }
                None if capacity > 0 && !is_long && !self.is_inline() => heap.resize(old, capacity, size, length),
                buffer => {
                    let bytes = if is_long { Buffer::bytes(Buffer::new(heap, long_size)) } else { heap.alloc(size) };
                    bytes.copy_from_nonoverlapping(old, length);
                    match buffer {
                        Some(buffer) => Buffer::release(buffer, heap),
                        None if self.is_inline() => old.cast().write(HEADER + capacity),
                        None if capacity > 0 => heap.free(old, capacity),
                        None => {}
                    }
                    bytes
                }
            };
            if is_long {
                bytes.add(size).cast().write(Memo::default());
            }
            self.bytes.set(bytes);
        }
        self.capacity.set(size);
    }

    /// A buffer may start just where the smallest record ends, but never just where its header does.
    fn is_inline(&self) -> bool {
        self.bytes.get().addr().get() == std::ptr::from_ref(self).addr() + HEADER
    }

    fn outside(heap: &Heap, bytes: NonNull<u8>, length: usize) -> Owned<Str> {
        let record = heap.alloc(SMALLEST);
        // SAFETY: the block holds a header and one word.
        unsafe {
            record.add(HEADER).cast().write(SMALLEST);
            Str::write(record, bytes, length, 0)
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
        let bytes = Cell::new(NonNull::from_ref(ASCII_TEXT.split_at(byte).1).cast());
        Str { count: Count::immortal(), length: Length::new(1), capacity: Length::new(WORD), bytes }
    }
}

/// Copies up to [`SHORT`] bytes as four words, which may overlap. It has no branch on the length, which the processor
/// would often mispredict. It reads all before it writes any.
///
/// # Safety
/// `length` bytes can be read and written, and at least a word.
#[inline(always)]
unsafe fn copy_short(source: NonNull<u8>, target: NonNull<u8>, length: usize) {
    let last = length.saturating_sub(WORD);
    // SAFETY: the caller's promise.
    unsafe {
        let words = [0, WORD.min(last), (2 * WORD).min(last), last]
            .map(|at| (at, source.add(at).cast::<MaybeUninit<u64>>().read_unaligned()));
        words.into_iter().for_each(|(at, word)| target.add(at).cast().write_unaligned(word));
    }
}

/// Most pieces of text are short, and two moves of a fixed size, which may overlap, copy those without a call.
///
/// # Safety
/// `target` has room for `bytes`, and lies apart from them.
#[inline]
unsafe fn copy(bytes: &[u8], target: NonNull<u8>) {
    let (source, target, length) = (bytes.as_ptr(), target.as_ptr(), bytes.len());
    // SAFETY: every move lies within `length` bytes of both.
    unsafe {
        let both_ends = |size: usize| {
            target.copy_from_nonoverlapping(source, size);
            target.add(length - size).copy_from_nonoverlapping(source.add(length - size), size);
        };
        match length {
            0 => {}
            1 => both_ends(1),
            2..4 => both_ends(2),
            4..8 => both_ends(4),
            8..16 => both_ends(8),
            16..=32 => both_ends(16),
            33..=64 => both_ends(32),
            65..=128 => both_ends(64),
            _ => target.copy_from_nonoverlapping(source, length),
        }
    }
}
