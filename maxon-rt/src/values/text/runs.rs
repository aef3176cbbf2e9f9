//! Stretches of text whose clusters need no search: *plain* ones, in which each byte is a cluster, and *lone* ones, in
//! which each codepoint is. Both are found many bytes at a time, with no branch for each, so as vector instructions.

const BLOCK: usize = 16;

/// Whether a byte belongs to a codepoint that began before it.
#[inline(always)]
pub fn continues(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// A number of bytes at the start that are each a cluster, whatever is appended. It looks only a little way ahead.
#[inline]
pub fn plain_length(bytes: &[u8]) -> usize {
    let is_plain =
        |block: &&[u8; BLOCK]| block.iter().fold(true, |plain, &byte| plain & byte.is_ascii() & (byte != b'\r'));
    let blocks = bytes.as_chunks().0.iter().take(128).take_while(is_plain).count();
    // The last byte may be joined by what follows it.
    (BLOCK * blocks).saturating_sub(1)
}

/// Whether text is ASCII without a CR, so that each byte is a cluster. It looks at a word at a time.
#[inline]
pub fn is_plain(bytes: &[u8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let is_plain_word = |word: &[u8; 8]| {
        let word = u64::from_ne_bytes(*word);
        // Among ASCII bytes, only a CR becomes zero, and then borrows into its high bit.
        (word | (word ^ (ONES * u64::from(b'\r'))).wrapping_sub(ONES)) & (ONES << 7) == 0
    };
    match bytes.last_chunk() {
        Some(last) => is_plain_word(last) && bytes.as_chunks().0.iter().all(is_plain_word),
        None => bytes.iter().all(|&byte| byte.is_ascii() && byte != b'\r'),
    }
}

/// A number of bytes at the start that are valid UTF-8 in which each codepoint is a cluster, whatever is appended.
/// It looks only a little way ahead. The text starts with a cluster.
#[inline]
pub fn lone_length(bytes: &[u8]) -> usize {
    let is_lone = |block: &&[u8]| {
        let from = |start: usize| &block[start..start + BLOCK];
        let triples = from(0).iter().zip(from(1)).zip(from(2));
        triples.fold(true, |lone, ((&byte, &second), &third)| lone & fits_a_lone_run(byte, second, third))
    };
    if !matches!(*bytes, [first, second, ..] if !continues(first) && continues(second) == (first >= 0xC0)) {
        return 0;
    }
    let blocks = bytes.windows(BLOCK + 2).step_by(BLOCK).take(32).take_while(is_lone).count();
    // The last codepoint may be joined by what follows it.
    bytes[..BLOCK * blocks].iter().rposition(|&byte| !continues(byte)).unwrap_or(0)
}

/// The lone run among the first 62 bytes, as a bit for the last byte of each codepoint, and one more bit after them all.
/// It is 0 if there is no such run.
pub fn lone_ends(bytes: &[u8]) -> u64 {
    let near = &bytes[..bytes.len().min(4 * BLOCK + 2)];
    let length = lone_length(near);
    if length == 0 {
        return 0;
    }
    // A multiplication gathers the top bit of each byte in a word.
    let starts_in = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        ((!word | word << 1) & u64::from_ne_bytes([0x80; 8])).wrapping_mul(0x0002_0408_1020_4081) >> 56
    };
    let starts = near.as_chunks().0.iter().rfold(0, |starts, word| starts << 8 | starts_in(word));
    let ends = starts >> 1 & ((1 << length.min(62)) - 1);
    ends | 2 << ends.ilog2()
}

/// Whether `byte` is inside a codepoint or starts a lone one, and `third` continues one just if the two before it say so.
/// It knows the letters and the punctuation of Latin, Greek, Cyrillic, Chinese and Japanese, and most of Korean.
#[inline(always)]
fn fits_a_lone_run(byte: u8, second: u8, third: u8) -> bool {
    let among = |byte: u8, low: u8, high: u8| byte.wrapping_sub(low) <= high - low;
    let starts = |lead: u8, next: u8| (byte == lead) & (second == next);
    let is_known = ((byte < 0xC0) & (byte != b'\r'))
        | among(byte, 0xC2, 0xCB)
        | among(byte, 0xCE, 0xD1)
        | among(byte, 0xE3, 0xE9)
        | among(byte, 0xEB, 0xEC)
        | starts(0xE2, 0x80)
        | starts(0xEF, 0xBC);
    // The two joiners, the marks for tones, and those that voice a kana.
    let is_mark = (starts(0xE2, 0x80) & among(third, 0x8C, 0x8D))
        | (starts(0xE3, 0x80) & among(third, 0xAA, 0xAF))
        | (starts(0xE3, 0x82) & among(third, 0x99, 0x9A));
    is_known & !is_mark & (continues(third) == ((second >= 0xC0) | (byte >= 0xE0)))
}

#[cfg(test)]
mod tests {
    use unicode_segmentation::UnicodeSegmentation;

    use super::*;

    #[test]
    fn the_segmenter_agrees_on_every_codepoint_of_a_lone_run() {
        let mut taken = 0;
        for codepoint in char::MIN..'\u{20000}' {
            let text = format!("a{codepoint}{codepoint}\n서{codepoint}aaaaaaaaaaaaaaaaaaaa");
            if lone_length(text.as_bytes()) > 0 {
                assert_eq!(text.graphemes(true).count(), text.chars().count(), "{codepoint:?}");
                taken += 1;
            }
        }
        assert!(taken > 35_000, "{taken}");
    }

    #[test]
    fn a_lone_run_is_valid_and_leaves_its_last_codepoint_out() {
        let text = "съешь 敏捷的。ещё «этих» булок, да выпей чаю";
        assert!(lone_length(text.as_bytes()) > 60);
        for (at, spoilt) in (0..text.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
            let mut bytes = text.as_bytes().to_vec();
            bytes[at] = spoilt;
            let run = str::from_utf8(&bytes[..lone_length(&bytes)]).expect("a run is valid");
            let ends = lone_ends(&bytes);
            let marked = (0..ends.checked_ilog2().unwrap_or(0) as usize).map(|bit| ends >> bit & 1 == 1);
            assert!(marked.zip(1..).all(|(is_end, at)| is_end == run.is_char_boundary(at)), "{bytes:x?}");
            assert_eq!(ends > 1, !run.is_empty());
            let whole = String::from_utf8_lossy(&bytes);
            let clusters = whole.graphemes(true).take(run.chars().count());
            assert!(clusters.eq(run.split_inclusive(|_| true)), "{bytes:x?}");
        }
    }
}
