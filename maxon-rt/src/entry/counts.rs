//! Counts of shared objects.

use crate::values::Count;

/// Adds an owner of a shared object.
#[unsafe(no_mangle)]
extern "C" fn mx_retain_shared(object: &Count) {
    object.retain_shared();
}

/// Removes an owner of a shared object. True if it was the last.
#[unsafe(no_mangle)]
extern "C" fn mx_release_shared(object: &Count) -> bool {
    object.release_shared()
}
