//! Panics. Each `mx_panic` writes its message and a trace to stderr, and exits with 1. Its `mx_raise` twin does the
//! same, except in a supervised service: there it returns, with `cx->unwinding` set. `site` may be NULL.

use crate::green::Cx;
use crate::green::reports::panic::Panic;
use crate::platform::fatal::{self, Exit};
use crate::values::{Site, Str, Text};

#[unsafe(no_mangle)]
extern "C" fn mx_panic(_: Cx, site: Option<&'static Site>, text: &Str) -> ! {
    Panic::at(site, text.bytes()).exit()
}

#[cold]
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_raise(cx: Cx, site: Option<&'static Site>, text: &Str) {
    Panic::at(site, text.bytes()).raise(cx);
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_text(_: Cx, site: Option<&'static Site>, text: Text) -> ! {
    Panic::at(site, text.bytes()).exit()
}

#[cold]
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_raise_text(cx: Cx, site: Option<&'static Site>, text: Text) {
    Panic::at(site, text.bytes()).raise(cx);
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_range(_: Cx, site: Option<&'static Site>, alias: Text) -> ! {
    Panic::range(site, alias).exit()
}

#[cold]
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_raise_range(cx: Cx, site: Option<&'static Site>, alias: Text) {
    Panic::range(site, alias).raise(cx);
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_shift(_: Cx, site: Option<&'static Site>) -> ! {
    Panic::shift(site).exit()
}

#[cold]
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_raise_shift(cx: Cx, site: Option<&'static Site>) {
    Panic::shift(site).raise(cx);
}

#[unsafe(no_mangle)]
extern "C" fn mx_panic_overflow(_: Cx, site: Option<&'static Site>) -> ! {
    Panic::overflow(site).exit()
}

#[cold]
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_raise_overflow(cx: Cx, site: Option<&'static Site>) {
    Panic::overflow(site).raise(cx);
}

/// Exit 120: a deep copy met a value of the named type, which cannot be duplicated.
#[unsafe(no_mangle)]
extern "C" fn mx_abort_uncopyable(_: Cx, name: Text) -> ! {
    fatal::stop(Exit::Uncopyable, format_args!("a deep copy met a value of type '{name}', which cannot be duplicated"))
}
