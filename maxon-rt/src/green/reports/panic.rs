//! The report of a panic: its text, and the Maxon functions on the stack.

use std::io::Write;

#[cfg(unix)]
use crate::green::{Cx, runtime, services::supervision};
#[cfg(unix)]
use crate::platform::backtrace;
use crate::platform::fatal::{self, Exit};
use crate::values::{At, Site, Text};

const MAX_FRAMES: usize = 100;

/// The whole report, trace included.
pub struct Panic(Vec<u8>);

impl Panic {
    pub fn at(site: Option<&'static Site>, text: &[u8]) -> Panic {
        Panic(describe(site, site, text))
    }

    pub fn range(site: Option<&'static Site>, alias: Text) -> Panic {
        Panic::at(site, format!("Range check failed: value outside typealias '{alias}'").as_bytes())
    }

    pub fn shift(site: Option<&'static Site>) -> Panic {
        Panic::at(site, b"negative shift count")
    }

    pub fn overflow(site: Option<&'static Site>) -> Panic {
        Panic(describe(None, site, b"integer overflow"))
    }

    /// Ends the program.
    pub fn exit(self) -> ! {
        fatal::exit(Exit::Failure as i32, &self.0)
    }

    /// As `exit`, but in a supervised service it ends only the present life, and returns so that the caller can unwind.
    #[cfg(unix)]
    pub fn raise(self, cx: Cx) {
        supervision::contain(cx, Exit::Failure, &self.0);
    }
}

/// `place` goes in the first line; `innermost` is the first frame of the trace.
#[cold]
fn describe(place: Option<&'static Site>, innermost: Option<&'static Site>, text: &[u8]) -> Vec<u8> {
    let mut names = callers();
    // The C compiler may have inlined the function that panicked.
    if let Some(Site { function, .. }) = innermost
        && names.first().is_none_or(|first| first.bytes() != function.bytes())
    {
        names.insert(0, *function);
    }
    let mut report = [format!("panic{}: ", At(place)).as_bytes(), text, b"\nStack trace:\n"].concat();
    for name in names.iter().take(MAX_FRAMES) {
        let _ = writeln!(report, "  in {name}");
    }
    if names.len() > MAX_FRAMES {
        report.extend_from_slice(b"  ...additional frames elided...\n");
    }
    report
}

/// The program's functions on the stack, innermost first. A library lists no symbols, since the executable is another's.
#[cfg(unix)]
fn callers() -> Vec<Text> {
    let symbols = runtime::get().program.symbols();
    let name = |symbol: &[u8]| symbols.iter().find(|known| known.symbol.bytes() == symbol).map(|known| known.name);
    if symbols.is_empty() { Vec::new() } else { backtrace::frames(name).unwrap_or_default() }
}

/// WebAssembly code cannot see its own stack.
#[cfg(not(unix))]
fn callers() -> Vec<Text> {
    Vec::new()
}
