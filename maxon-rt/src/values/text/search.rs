//! Searching and comparing strings, by bytes.

use std::cmp::Ordering;

use memchr::memmem;

use super::Str;

/// Up to this many bytes, trying each place that starts right costs less than preparing a search.
const SHORT: usize = 128;

#[inline]
pub fn find(string: &Str, needle: &Str, from: usize) -> i64 {
    let found = string.bytes().get(from..).and_then(|rest| find_bytes(rest, needle.bytes()));
    found.map_or(-1, |offset| (from + offset) as i64)
}

/// Most searches end within a few bytes. The C library's gets there in one call, and the `memchr` crate's in three.
#[inline]
pub fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    // SAFETY: it reads only the bytes of the slice.
    let found = unsafe { libc::memchr(text.as_ptr().cast(), byte.into(), text.len()) };
    (!found.is_null()).then(|| found.addr() - text.as_ptr().addr())
}

/// A match is mostly near, even in a long text, so the start is tried before a search is prepared for the rest.
#[inline]
pub fn find_bytes(text: &[u8], needle: &[u8]) -> Option<usize> {
    let places = (text.len() + 1).checked_sub(needle.len())?;
    let near = places.min(SHORT);
    find_among(text, near, needle).or_else(|| {
        let rest = text.get(near..).filter(|_| near < places)?;
        Some(near + memmem::find(rest, needle)?)
    })
}

/// The first match that starts before `end`. There is room for one at each such place.
#[inline]
fn find_among(text: &[u8], end: usize, needle: &[u8]) -> Option<usize> {
    let Some(&first) = needle.first() else { return Some(0) };
    let (starts, mut at) = (&text[..end], 0);
    loop {
        at += find_byte(&starts[at..], first)?;
        let place = &text[at..at + needle.len()];
        if place.last() == needle.last() && place == needle {
            return Some(at);
        }
        at += 1;
    }
}

#[inline]
pub fn find_last(string: &Str, needle: &Str, end: usize) -> i64 {
    let found = string.bytes().get(..end).and_then(|front| match needle.bytes() {
        &[byte] => memchr::memrchr(byte, front),
        needle => memmem::rfind(front, needle),
    });
    found.map_or(-1, |offset| offset as i64)
}

/// Compares a word at a time, since most strings are too short for a call to pay.
#[inline]
pub fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let shorter = a.len().min(b.len());
    let Some(last) = shorter.checked_sub(8).filter(|_| shorter <= 64) else { return a.cmp(b) };
    let word = |bytes: &[u8], at: usize| bytes[at..].first_chunk().map(|&word| u64::from_be_bytes(word));
    let mut pairs = (0..last).step_by(8).chain([last]).map(|at| (word(a, at), word(b, at)));
    pairs.find(|(x, y)| x != y).map_or_else(|| a.len().cmp(&b.len()), |(x, y)| x.cmp(&y))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comparison_is_that_of_the_bytes() {
        let word = |bits: u32| Vec::from_iter((0..bits.ilog2()).map(|place| [0, 200][(bits >> place & 1) as usize]));
        let words = Vec::from_iter((1..2048).map(word));
        assert!(words.iter().all(|a| words.iter().all(|b| compare(a, b) == a.cmp(b))));
    }

    #[test]
    fn a_short_search_finds_what_the_general_one_does() {
        let word = |bits: u32| Vec::from_iter((0..bits.ilog2()).map(|place| b"ab"[(bits >> place & 1) as usize]));
        for (text, needle) in (1..512).flat_map(|text| (1..32).map(move |needle| (word(text), word(needle)))) {
            for text in [0, SHORT - 4].map(|padding| [vec![b'.'; padding], text.clone()].concat()) {
                assert_eq!(find_bytes(&text, &needle), memmem::find(&text, &needle), "{needle:?} in {text:?}");
            }
        }
    }
}
