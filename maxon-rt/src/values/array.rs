//! `MxArray`: a counted record around a buffer whose elements only generated code understands.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;

use super::{Count, Heap, Length, Owned};
use crate::platform::fatal;

/// An array of `T`. The functions that C calls for any element type see it as an array of bytes and a size.
#[repr(C)]
pub struct Array<T> {
    pub(crate) count: Count,
    pub(crate) length: Length,
    pub(crate) capacity: Length,
    pub(crate) data: Cell<NonNull<u8>>,
    element: PhantomData<T>,
}

impl<T> Array<T> {
    /// A fresh array of copies of these elements.
    pub fn create(heap: &Heap, elements: &[T]) -> Owned<Array<T>>
    where
        T: Copy,
    {
        // SAFETY: the copies own nothing.
        unsafe { Array::copy_of(heap, elements) }
    }

    /// A fresh array that takes over these elements.
    pub fn from_vec(heap: &Heap, mut elements: Vec<T>) -> Owned<Array<T>> {
        // SAFETY: the vector forgets the elements that have been copied.
        unsafe {
            let array = Array::copy_of(heap, &elements);
            elements.set_len(0);
            array
        }
    }

    /// # Safety
    /// Whatever the elements own passes to the array.
    unsafe fn copy_of(heap: &Heap, elements: &[T]) -> Owned<Array<T>> {
        let data =
            if elements.is_empty() { NonNull::<T>::dangling().cast() } else { heap.alloc(size_of_val(elements)) };
        // SAFETY: the buffer was just allocated for exactly these elements.
        unsafe { data.cast::<T>().as_ptr().copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        let (length, capacity) = (Length::new(elements.len()), Length::new(elements.len()));
        Owned::new(heap, Array { count: Count::one(), length, capacity, data: Cell::new(data), element: PhantomData })
    }

    /// Not to be kept across a wait, during which a sibling coroutine may change the array.
    pub fn elements(&self) -> &[T] {
        // SAFETY: `data` is never NULL and holds `length` elements, of the type that the header gives.
        unsafe { std::slice::from_raw_parts(self.data.get().cast().as_ptr(), self.length.get()) }
    }
}

impl Array<i64> {
    /// # Safety
    /// No reference to the elements is in use.
    pub unsafe fn sort(&self, range: Range<usize>) {
        // SAFETY: as for `elements`, and the caller's promise.
        let elements: &mut [i64] =
            unsafe { std::slice::from_raw_parts_mut(self.data.get().cast().as_ptr(), self.length.get()) };
        elements[range].sort_unstable();
    }
}

impl Array<u8> {
    /// # Safety
    /// The array's elements really have `size` bytes, and no padding.
    pub unsafe fn bytes(&self, size: usize) -> &[u8] {
        // SAFETY: as for `elements`, and the caller's promise.
        unsafe { std::slice::from_raw_parts(self.data.get().as_ptr(), self.length.get() * size) }
    }

    /// Makes room for `total` elements, at least doubling the buffer if it has to grow.
    ///
    /// # Safety
    /// The array's elements really have `size` bytes.
    #[inline]
    pub unsafe fn grow(&self, heap: &Heap, total: usize, size: usize) {
        if total > self.capacity.get() {
            let least = if size == 1 { 32 } else { 4 };
            // SAFETY: the caller's promise.
            unsafe { self.reserve(heap, total.max(self.capacity.get() * 2).max(least), size) };
        }
    }

    /// Makes room for exactly `total` elements, unless there is more already.
    ///
    /// # Safety
    /// As for `grow`.
    #[inline(always)]
    pub unsafe fn reserve(&self, heap: &Heap, total: usize, size: usize) {
        let capacity = self.capacity.get();
        if total <= capacity {
            return;
        }
        let bytes = total.checked_mul(size).unwrap_or_else(|| fatal::out_of_memory(usize::MAX));
        let (old, kept) = (self.data.get(), self.length.get() * size);
        self.data.set(match capacity {
            0 => heap.alloc(bytes),
            // SAFETY: a buffer has `capacity` elements, of which `length` are in use.
            _ => unsafe { heap.resize(old, capacity * size, bytes, kept) },
        });
        self.capacity.set(total);
    }
}
