//! Searching and comparing strings, by bytes.

use memchr::memmem;

use super::Str;
use crate::fiber::Context;

#[unsafe(no_mangle)]
extern "C" fn mx_string_find(_: &Context, string: &Str, needle: &Str, from: usize) -> i64 {
    let found = string.bytes().get(from..).and_then(|rest| match needle.bytes() {
        &[byte] => memchr::memchr(byte, rest),
        needle => memmem::find(rest, needle),
    });
    found.map_or(-1, |offset| (from + offset) as i64)
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_find_last(_: &Context, string: &Str, needle: &Str, end: usize) -> i64 {
    let found = string.bytes().get(..end).and_then(|front| memmem::rfind(front, needle.bytes()));
    found.map_or(-1, |offset| offset as i64)
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_matches_at(_: &Context, string: &Str, needle: &Str, offset: usize) -> bool {
    string.bytes().get(offset..).is_some_and(|rest| rest.starts_with(needle.bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_compare(_: &Context, a: &Str, b: &Str) -> i64 {
    a.bytes().cmp(b.bytes()) as i64
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_is_ascii(_: &Context, string: &Str) -> bool {
    string.bytes().is_ascii()
}
