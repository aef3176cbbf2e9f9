//! `MxResource`: a Rust value behind a counted head, which generated code holds as a `__Handle`.

use std::ops::Deref;
use std::ptr::NonNull;

use crate::green::Cx;
use crate::values::{Count, Owned, ResourceHead};

#[repr(C)]
pub struct Resource<T> {
    pub(crate) head: ResourceHead,
    pub(crate) destroy: unsafe extern "C" fn(Cx, NonNull<Resource<T>>),
    value: T,
}

/// A resource with one owner, for generated code to take over.
pub type Handle<T> = Owned<Resource<T>>;

pub fn handle<T>(cx: Cx, value: T) -> Handle<T> {
    Owned::new(cx.heap(), Resource { head: ResourceHead::new(Count::one()), destroy: destroy::<T>, value })
}

/// A resource that the library holds as a `__SharedHandle`. Any green thread may use it, and drop it.
pub fn shared_handle<T: Send + Sync>(cx: Cx, value: T) -> Handle<T> {
    Owned::new(cx.heap(), Resource { head: ResourceHead::new(Count::one_shared()), destroy: destroy::<T>, value })
}

/// # Safety
/// The last owner has gone.
unsafe extern "C" fn destroy<T>(cx: Cx, resource: NonNull<Resource<T>>) {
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
