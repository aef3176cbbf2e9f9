//! Searching strings, by bytes.

use memchr::memmem;

use super::Str;

/// Up to this many bytes, trying each place costs less than preparing a search.
const SHORT: usize = 64;

#[inline]
pub fn find(string: &Str, needle: &Str, from: usize) -> i64 {
    let found = string.bytes().get(from..).and_then(|rest| match needle.bytes() {
        &[byte] => memchr::memchr(byte, rest),
        needle @ [_, ..] if rest.len() <= SHORT => find_in_short(rest, needle),
        needle => memmem::find(rest, needle),
    });
    found.map_or(-1, |offset| (from + offset) as i64)
}

fn find_in_short(text: &[u8], needle: &[u8]) -> Option<usize> {
    let last = needle.len() - 1;
    text.windows(needle.len()).position(|place| place[0] == needle[0] && place[last] == needle[last] && place == needle)
}

#[inline]
pub fn find_last(string: &Str, needle: &Str, end: usize) -> i64 {
    let found = string.bytes().get(..end).and_then(|front| memmem::rfind(front, needle.bytes()));
    found.map_or(-1, |offset| offset as i64)
}

#[inline]
pub fn matches_at(string: &Str, needle: &Str, offset: usize) -> bool {
    string.bytes().get(offset..).is_some_and(|rest| match *needle.bytes() {
        [byte] => rest.first() == Some(&byte),
        _ => rest.starts_with(needle.bytes()),
    })
}
