//! Strings: making, changing and searching them.

use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

use crate::green::Cx;
use crate::values::text::{hash, search};
use crate::values::{Array, Owned, Str, size};

/// An empty string with room for `capacity` bytes.
#[unsafe(no_mangle)]
extern "C" fn mx_string_new(cx: Cx, capacity: i64) -> Owned<Str> {
    Str::with_capacity(cx.heap(), size(capacity))
}

/// A fresh record over static text, which is copied at the first append.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_string_literal(cx: Cx, text: *const c_char, length: i64) -> Owned<Str> {
    // SAFETY: the header's contract.
    unsafe { Str::literal(cx.heap(), std::slice::from_raw_parts(text.cast(), length as usize)) }
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_clone(cx: Cx, string: &Str) -> Owned<Str> {
    string.duplicate(cx.heap())
}

/// Frees a string whose last owner has gone.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_string_destroy(cx: Cx, string: NonNull<Str>) {
    // SAFETY: the header's contract.
    unsafe { Str::destroy(string, cx.heap()) }
}

/// Makes room for `total` bytes in all, at least doubling if it has to grow.
#[unsafe(no_mangle)]
extern "C" fn mx_string_reserve(cx: Cx, string: &Str, total: i64) {
    string.reserve(cx.heap(), size(total));
}

/// Empties the string and keeps its capacity.
#[unsafe(no_mangle)]
extern "C" fn mx_string_clear(cx: Cx, string: &Str) {
    string.clear(cx.heap());
}

/// `other` may be `string` itself.
#[unsafe(no_mangle)]
extern "C" fn mx_string_append(cx: Cx, string: &Str, other: &Str) {
    string.append_range(cx.heap(), other, 0..other.bytes().len());
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_append_range(cx: Cx, string: &Str, other: &Str, start: i64, end: i64) {
    string.append_range(cx.heap(), other, start as usize..end as usize);
}

/// A fresh string of the bytes from `start` up to `end`.
#[unsafe(no_mangle)]
extern "C" fn mx_string_slice(cx: Cx, string: &Str, start: i64, end: i64) -> Owned<Str> {
    string.slice(cx.heap(), start as usize..end as usize)
}

/// For `mx_string_find`, unless the needle is one byte. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_string_find_slow(_: Cx, string: &Str, needle: &Str, from: i64) -> i64 {
    search::find(string, needle, from as usize)
}

/// The last match that ends at or before `end`, or -1. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_string_find_last(_: Cx, string: &Str, needle: &Str, end: i64) -> i64 {
    search::find_last(string, needle, end as usize)
}

/// For `mx_string_compare`, where both are long and start alike. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_string_compare_slow(_: Cx, a: &Str, b: &Str) -> i64 {
    search::compare(a.bytes(), b.bytes()) as i64
}

/// For `mx_string_front`, where less than a word can be read. Pure.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_string_front_slow(_: Cx, bytes: NonNull<c_void>, length: i64) -> i64 {
    // SAFETY: the header's contract.
    let bytes = unsafe { std::slice::from_raw_parts(bytes.cast::<u8>().as_ptr(), length as usize) };
    bytes.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte))
}

/// Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_string_is_ascii(_: Cx, string: &Str) -> bool {
    string.bytes().is_ascii()
}

/// A copy with the ASCII letters changed.
#[unsafe(no_mangle)]
extern "C" fn mx_string_to_lower(cx: Cx, string: &Str) -> Owned<Str> {
    Str::with_case_changed(cx.heap(), string.bytes(), b'A')
}

/// A copy with the ASCII letters changed.
#[unsafe(no_mangle)]
extern "C" fn mx_string_to_upper(cx: Cx, string: &Str) -> Owned<Str> {
    Str::with_case_changed(cx.heap(), string.bytes(), b'a')
}

/// From an array of one-byte elements.
#[unsafe(no_mangle)]
extern "C" fn mx_string_from_bytes(cx: Cx, bytes: &Array<u8>) -> Owned<Str> {
    Str::create(cx.heap(), bytes.elements())
}

/// To an array of one-byte elements.
#[unsafe(no_mangle)]
extern "C" fn mx_string_to_bytes(cx: Cx, string: &Str) -> Owned<Array<u8>> {
    Array::create(cx.heap(), string.bytes())
}

/// The low 32 bits of djb2. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_string_djb2(_: Cx, string: &Str) -> i64 {
    hash::djb2(string)
}

/// 64 well-mixed bits that depend on the seed. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_string_hash(_: Cx, string: &Str) -> i64 {
    hash::seeded(string) as i64
}

/// Both arrays have one-byte elements.
#[unsafe(no_mangle)]
extern "C" fn mx_sha256(cx: Cx, bytes: &Array<u8>) -> Owned<Array<u8>> {
    hash::sha256(cx.heap(), bytes)
}
