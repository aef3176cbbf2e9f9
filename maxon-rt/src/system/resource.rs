//! `MxResource`: a Rust value behind a counted head, which generated code holds as a `__Handle`.

use std::ops::Deref;
use std::ptr::NonNull;

use crate::fiber::Cx;
use crate::memory::count::Count;

#[repr(C)]
pub struct Resource<T> {
    count: Count,
    destroy: unsafe extern "C" fn(Cx, NonNull<Resource<T>>),
    value: T,
}

/// A resource with one owner, for generated code to take over.
pub type Handle<T> = NonNull<Resource<T>>;

pub fn handle<T>(cx: Cx, value: T) -> Handle<T> {
    cx.heap().place(Resource { count: Count::one(), destroy: destroy::<T>, value })
}

/// # Safety
/// The last owner has gone.
unsafe extern "C" fn destroy<T>(cx: Cx, resource: Handle<T>) {
    // SAFETY: the caller's promise; `handle` allocated exactly this.
    unsafe {
        resource.drop_in_place();
        cx.heap().free(resource.cast(), size_of::<Resource<T>>());
    }
}

impl<T> Deref for Resource<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
