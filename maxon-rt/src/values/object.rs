//! How the runtime holds the program's counted objects.
//!
//! A `&T` borrows an object, and cannot outlive the call that was given it. An [`Owned<T>`] is one of the object's
//! owners, and is neither `Copy` nor `Clone`, so it can be handed to generated code only once.

use std::cell::Cell;
use std::ops::Deref;
use std::ptr::NonNull;

use super::{Count, Heap};
use crate::platform::fatal;

/// One count of a counted object. To C it is a plain pointer. Releasing needs a heap, so merely dropping it is a leak.
#[repr(transparent)]
#[must_use]
pub struct Owned<T>(NonNull<T>);

impl<T> Owned<T> {
    /// Moves an object, whose count is one, to the heap.
    #[inline]
    pub fn new(heap: &Heap, object: T) -> Owned<T> {
        Owned(heap.place(object))
    }

    /// # Safety
    /// The caller has a count of the object, and gives it up.
    #[inline]
    pub unsafe fn from_raw(object: NonNull<T>) -> Owned<T> {
        Owned(object)
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: our count keeps the object alive.
        unsafe { self.0.as_ref() }
    }
}

/// A length or a capacity in an object's head. It is an `int64_t` on every target, as generated code expects.
#[repr(transparent)]
pub struct Length(Cell<i64>);

impl Length {
    #[inline]
    pub const fn new(length: usize) -> Length {
        Length(Cell::new(length as i64))
    }

    #[inline]
    pub fn get(&self) -> usize {
        self.0.get() as usize
    }

    #[inline]
    pub fn set(&self, length: usize) {
        self.0.set(length as i64);
    }
}

/// A number of bytes or elements that the program asks for. Where addresses have 32 bits, one that cannot fit ends the
/// program, and is not cut short.
#[inline]
pub fn size(asked: i64) -> usize {
    if size_of::<usize>() < size_of::<i64>() && isize::try_from(asked).is_err() {
        fatal::out_of_memory(usize::MAX);
    }
    asked as usize
}

/// How every `MxResource` starts, before the function that destroys it.
#[repr(C)]
pub struct ResourceHead {
    pub count: Count,
    /// Whether it is tied to coroutines of its green thread, so that it cannot even become part of a new service.
    pub is_bound: Cell<bool>,
}

impl ResourceHead {
    pub fn new(count: Count) -> ResourceHead {
        ResourceHead { count, is_bound: Cell::new(false) }
    }
}
