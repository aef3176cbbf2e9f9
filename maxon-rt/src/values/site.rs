//! Names and places in the source, which a compiled program keeps in statics for the sake of reports.

use std::ffi::{CStr, c_char};
use std::fmt;

/// A static C string, or NULL.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(Option<&'static c_char>);

impl Text {
    /// No text.
    pub const NULL: Text = Text(None);

    /// Wraps a C string literal.
    pub const fn new(text: &'static CStr) -> Text {
        // SAFETY: a C string has at least its terminator, and this one is static.
        Text(Some(unsafe { &*text.as_ptr() }))
    }

    /// Whether it is NULL.
    pub fn is_null(self) -> bool {
        self.0.is_none()
    }

    /// The bytes before the terminator; none for NULL.
    pub fn bytes(self) -> &'static [u8] {
        // SAFETY: a `Text` comes from `new` or from the program, and either way ends in NUL and is static.
        self.0.map_or(&[], |start| unsafe { CStr::from_ptr(start) }.to_bytes())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(self.bytes()))
    }
}

/// `MxSite`: a place in the source.
#[repr(C)]
pub struct Site {
    /// The file's name without its directory.
    pub file: Text,
    /// Counted from 1.
    pub line: i64,
    /// The enclosing function.
    pub function: Text,
}

/// Shows as ` at file:line`, or as nothing.
pub struct At(pub Option<&'static Site>);

impl fmt::Display for At {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |site| write!(out, " at {}:{}", site.file, site.line))
    }
}
