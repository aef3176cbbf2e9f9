//! What the standard library asks of the operating system. Results are plain values and status codes; the library's
//! Maxon half turns those into errors.

pub mod child;
pub mod environment;
pub mod file;
pub mod print;
pub mod resource;
pub mod stream;
pub mod tcp;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::values::Str;

/// A copy, since a sibling coroutine may change the string during a wait.
fn path(text: &Str) -> PathBuf {
    OsStr::from_bytes(text.bytes()).into()
}
