//! Searching strings, by bytes.

use memchr::memmem;

use super::Str;

#[inline]
pub fn find(string: &Str, needle: &Str, from: usize) -> i64 {
    let found = string.bytes().get(from..).and_then(|rest| match needle.bytes() {
        &[byte] => memchr::memchr(byte, rest),
        needle => memmem::find(rest, needle),
    });
    found.map_or(-1, |offset| (from + offset) as i64)
}

#[inline]
pub fn find_last(string: &Str, needle: &Str, end: usize) -> i64 {
    let found = string.bytes().get(..end).and_then(|front| memmem::rfind(front, needle.bytes()));
    found.map_or(-1, |offset| offset as i64)
}

#[inline]
pub fn matches_at(string: &Str, needle: &Str, offset: usize) -> bool {
    string.bytes().get(offset..).is_some_and(|rest| rest.starts_with(needle.bytes()))
}
