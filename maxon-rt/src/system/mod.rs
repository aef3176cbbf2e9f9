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

mod buffer;
pub mod child;
mod descriptor;
pub mod encodings;
pub mod environment;
pub mod facts;
pub mod files;
pub mod foreign;
pub mod http;
pub mod input;
pub mod print;
pub mod random;
pub mod resource;
pub mod signals;
pub mod stream;
pub mod tcp;
pub mod tls;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::green::{Cx, timers};
use crate::platform::clock::NEVER;
use crate::values::{Array, Owned, Str};

pub type Strings = Owned<Array<Owned<Str>>>;

/// A copy, since a sibling coroutine may change the string during a wait.
fn path(text: &Str) -> PathBuf {
    OsStr::from_bytes(text.bytes()).into()
}

/// The instant at which a time limit runs out. To the library, 0 means no limit.
pub fn deadline(cx: Cx, milliseconds: u64) -> u64 {
    if milliseconds == 0 { NEVER } else { timers::deadline_after(cx, milliseconds) }
}

/// Runs code that may need more stack than the runtime's own calls are sure of. It must not wait.
fn on_large_stack<T>(cx: Cx, body: impl FnOnce() -> T) -> T {
    let mut result = None;
    cx.fiber.grow(256 << 10, || result = Some(body()));
    result.expect("`grow` runs its body")
}
