//! Numbers as text. `flags` are `MX_FORMAT_` bits; with no base among them an integer is decimal.

use crate::green::Cx;
use crate::values::text::format;
use crate::values::{Str, size};

#[unsafe(no_mangle)]
extern "C" fn mx_string_append_bool(cx: Cx, string: &Str, value: bool) {
    string.append(cx.heap(), if value { b"true" } else { b"false" });
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_append_int(cx: Cx, string: &Str, value: i64) {
    format::append_int(cx.heap(), string, value);
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_append_int_format(cx: Cx, string: &Str, value: i64, width: i64, flags: u32) {
    format::append_int_format(cx.heap(), string, value, size(width), flags);
}

/// The shortest decimal that reads back exactly.
#[unsafe(no_mangle)]
extern "C" fn mx_string_append_float(cx: Cx, string: &Str, value: f64) {
    format::append_float(cx.heap(), string, value);
}

/// `places` is -1 for the shortest form.
#[unsafe(no_mangle)]
extern "C" fn mx_string_append_float_format(cx: Cx, string: &Str, value: f64, width: i64, places: i64, flags: u32) {
    format::append_float_format(cx.heap(), string, value, size(width), places, flags);
}

/// The nearest float to a decimal with optional sign, fraction and exponent. NaN for any other text. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_float_parse(_: Cx, text: &Str) -> f64 {
    format::parse_float(text)
}
