//! `MxArray`: a counted record around a buffer whose elements only generated code understands.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::count::Count;
use super::heap::Heap;
use crate::fatal;
use crate::fiber::Context;

/// An array of `T`. The functions that C calls for any element type see it as an array of bytes and a size.
#[repr(C)]
pub struct Array<T> {
    count: Count,
    length: Cell<usize>,
    capacity: Cell<usize>,
    data: Cell<NonNull<u8>>,
    element: PhantomData<T>,
}

impl<T: Copy> Array<T> {
    /// A fresh array of these elements.
    pub fn create(heap: &Heap, elements: &[T]) -> NonNull<Array<T>> {
        let data =
            if elements.is_empty() { NonNull::<T>::dangling().cast() } else { heap.alloc(size_of_val(elements)) };
        // SAFETY: the buffer was just allocated for exactly these elements.
        unsafe { data.cast::<T>().as_ptr().copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        let length = Cell::new(elements.len());
        heap.place(Array {
            count: Count::one(),
            capacity: length.clone(),
            length,
            data: Cell::new(data),
            element: PhantomData,
        })
    }

    /// Not to be kept across a wait, during which a sibling coroutine may change the array.
    pub fn elements(&self) -> &[T] {
        // SAFETY: `data` is never NULL and holds `length` elements, of the type that the header gives.
        unsafe { std::slice::from_raw_parts(self.data.get().cast().as_ptr(), self.length.get()) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_array_grow(cx: &Context, array: &Array<u8>, total: usize, size: usize) {
    if total > array.capacity.get() {
        let least = (32 / size.max(1)).max(4);
        mx_array_reserve(cx, array, total.max(array.capacity.get() * 2).max(least), size);
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_array_reserve(cx: &Context, array: &Array<u8>, total: usize, size: usize) {
    let capacity = array.capacity.get();
    if total <= capacity {
        return;
    }
    let bytes = total.checked_mul(size).unwrap_or_else(|| fatal::out_of_memory(usize::MAX));
    let (old, kept) = (array.data.get(), array.length.get() * size);
    array.data.set(match capacity {
        0 => cx.heap().alloc(bytes),
        // SAFETY: a buffer has `capacity` elements, of which `length` are in use.
        _ => unsafe { cx.heap().resize(old, capacity * size, bytes, kept) },
    });
    array.capacity.set(total);
}
