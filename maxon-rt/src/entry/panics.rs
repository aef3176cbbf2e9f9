//! Panics. Each writes its message and a trace to stderr, and exits with 1. `site` may be NULL.

use crate::green::Cx;
use crate::green::reports::panic;
use crate::platform::fatal::{self, Exit};
use crate::values::{Site, Str, Text};

#[unsafe(no_mangle)]
extern "C" fn mx_panic(_: Cx, site: Option<&'static Site>, text: &Str) -> ! {
    panic::raise(site, site, text.bytes())
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_text(_: Cx, site: Option<&'static Site>, text: Text) -> ! {
    panic::raise(site, site, text.bytes())
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_range(_: Cx, site: Option<&'static Site>, alias: Text) -> ! {
    panic::raise(site, site, format!("Range check failed: value outside typealias '{alias}'").as_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_shift(_: Cx, site: Option<&'static Site>) -> ! {
    panic::raise(site, site, b"negative shift count")
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_overflow(_: Cx, site: Option<&'static Site>) -> ! {
    panic::raise(None, site, b"integer overflow")
}

/// Exit 120: a deep copy met a value of the named type, which cannot be duplicated.
#[unsafe(no_mangle)]
extern "C" fn mx_abort_uncopyable(_: Cx, name: Text) -> ! {
    fatal::stop(Exit::Uncopyable, format_args!("a deep copy met a value of type '{name}', which cannot be duplicated"))
}

/// As `mx_panic`, but in a supervised service it returns, with `cx->unwinding` set.
#[cold]
#[unsafe(no_mangle)]
extern "C" fn mx_raise(cx: Cx, site: Option<&'static Site>, text: &Str) {
    panic::raise_or_unwind(cx, site, site, text.bytes());
}
