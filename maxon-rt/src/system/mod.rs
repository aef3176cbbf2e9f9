//! What the standard library asks of the operating system. Results are plain values and status codes; the library's
//! Maxon half turns those into errors.
//!
//! | Modules | What they have |
//! |---|---|
//! | `resource`, `buffer`, `descriptor` | what the others are built from |
//! | `stream`, `tcp`, `tls` | sockets, listeners and pipes |
//! | `http` | HTTP/1.1 on a stream, in both roles |
//! | `files` | whole files, open files and directories |
//! | `child` | child processes |
//! | `input`, `print`, `signals`, `environment`, `random` | the process itself |
//! | `foreign` | calls into the C functions that a program declares |
//! | `encodings` | digests, Base64 and dates |
//! | `facts` | the checks of `--verify-facts` |

#[cfg(unix)]
mod buffer;
#[cfg(unix)]
pub mod child;
#[cfg(unix)]
mod descriptor;
pub mod encodings;
pub mod environment;
#[cfg(unix)]
pub mod facts;
#[cfg(unix)]
pub mod files;
#[cfg(unix)]
pub mod foreign;
#[cfg(unix)]
pub mod http;
#[cfg(unix)]
pub mod input;
pub mod print;
pub mod random;
#[cfg(unix)]
pub mod resource;
#[cfg(unix)]
pub mod signals;
#[cfg(unix)]
pub mod stream;
#[cfg(unix)]
pub mod tcp;
#[cfg(unix)]
pub mod tls;

#[cfg(unix)]
use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf};

#[cfg(unix)]
use crate::green::{Cx, timers};
#[cfg(unix)]
use crate::platform::clock::NEVER;
use crate::values::{Array, Owned, Str};

pub type Strings = Owned<Array<Owned<Str>>>;

/// A copy, since a sibling coroutine may change the string during a wait.
#[cfg(unix)]
fn path(text: &Str) -> PathBuf {
    OsStr::from_bytes(text.bytes()).into()
}

/// The instant at which a time limit runs out. To the library, 0 means no limit.
#[cfg(unix)]
pub fn deadline(cx: Cx, milliseconds: u64) -> u64 {
    if milliseconds == 0 { NEVER } else { timers::deadline_after(cx, milliseconds) }
}

/// Runs code that may need more stack than the runtime's own calls are sure of. It must not wait.
#[cfg(unix)]
fn on_large_stack<T>(cx: Cx, body: impl FnOnce() -> T) -> T {
    let mut result = None;
    cx.fiber.grow(256 << 10, || result = Some(body()));
    result.expect("`grow` runs its body")
}
