//! What the standard library asks of the operating system. Results are plain values and status codes; the library's
//! Maxon half turns those into errors.

mod child;
mod environment;
mod file;
pub mod io;
mod resource;
mod stream;
mod tcp;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::text::Str;

/// A copy, since a sibling coroutine may change the string during a wait.
fn path(text: &Str) -> PathBuf {
    OsStr::from_bytes(text.bytes()).into()
}
