//! Codepoints, grapheme clusters and their properties, in text that need not be valid UTF-8.
//!
//! A byte that is not part of a valid sequence is a codepoint, U+FFFD, and a cluster of its own. The segmenter wants
//! valid text, so each step validates a small window and widens it only if the cluster may reach beyond.

use icu_properties::props::{ExtendedPictographic, GeneralCategory, GraphemeClusterBreak};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_segmentation::UnicodeSegmentation;

use super::runs;

const WINDOW: usize = 16;
const LONGEST_CODEPOINT: usize = 4;

/// In the order of the header's numbers.
const CATEGORIES: [GeneralCategory; 30] = {
    use GeneralCategory::*;
    [
        UppercaseLetter,
        LowercaseLetter,
        TitlecaseLetter,
        ModifierLetter,
        OtherLetter,
        NonspacingMark,
        SpacingMark,
        EnclosingMark,
        DecimalNumber,
        LetterNumber,
        OtherNumber,
        ConnectorPunctuation,
        DashPunctuation,
        OpenPunctuation,
        ClosePunctuation,
        InitialPunctuation,
        FinalPunctuation,
        OtherPunctuation,
        MathSymbol,
        CurrencySymbol,
        ModifierSymbol,
        OtherSymbol,
        SpaceSeparator,
        LineSeparator,
        ParagraphSeparator,
        Control,
        Format,
        Surrogate,
        PrivateUse,
        Unassigned,
    ]
};

/// In the order of the header's numbers.
const BREAKS: [GraphemeClusterBreak; 14] = {
    type B = GraphemeClusterBreak;
    let (flag, mark) = (B::RegionalIndicator, B::SpacingMark);
    [B::Other, B::CR, B::LF, B::Control, B::Extend, B::ZWJ, flag, B::Prepend, mark, B::L, B::V, B::T, B::LV, B::LVT]
};

/// The header's number for each category, by ICU's.
static CATEGORY_NUMBERS: [u8; CATEGORIES.len()] = {
    let (mut numbers, mut number) = ([0; CATEGORIES.len()], 0);
    while number < CATEGORIES.len() {
        numbers[CATEGORIES[number] as usize] = number as u8;
        number += 1;
    }
    numbers
};

#[inline]
pub fn category(codepoint: i64) -> usize {
    CATEGORY_NUMBERS[CodePointMapData::<GeneralCategory>::new().get32(codepoint as u32) as usize].into()
}

#[inline]
pub fn grapheme_break(codepoint: i64) -> usize {
    let property = CodePointMapData::<GraphemeClusterBreak>::new().get32(codepoint as u32);
    BREAKS.iter().position(|&listed| listed == property).unwrap_or(0)
}

#[inline]
pub fn is_pictographic(codepoint: i64) -> bool {
    CodePointSetData::new::<ExtendedPictographic>().contains32(codepoint as u32)
}

/// The UTF-8 of a codepoint, or of U+FFFD for a value that is no Unicode scalar.
pub fn encoded(codepoint: i64, room: &mut [u8; LONGEST_CODEPOINT]) -> &[u8] {
    let scalar = u32::try_from(codepoint).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    scalar.encode_utf8(room).as_bytes()
}

fn valid_prefix(bytes: &[u8], window: usize) -> &str {
    bytes[..window.min(bytes.len())].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

#[inline]
pub fn first_codepoint(bytes: &[u8]) -> Option<char> {
    let tail = |byte: u8| u32::from(byte & 0x3F);
    match *bytes {
        [byte @ ..0x80, ..] => Some(byte.into()),
        [lead @ 0xC2..=0xDF, a @ 0x80..0xC0, ..] => char::from_u32(u32::from(lead & 0x1F) << 6 | tail(a)),
        [lead @ 0xE1..=0xEF, a @ 0x80..0xC0, b @ 0x80..0xC0, ..] => {
            char::from_u32(u32::from(lead & 0xF) << 12 | tail(a) << 6 | tail(b))
        }
        _ => rare_codepoint(bytes),
    }
}

#[inline(never)]
fn rare_codepoint(bytes: &[u8]) -> Option<char> {
    valid_prefix(bytes, LONGEST_CODEPOINT).chars().next()
}

/// Whether a codepoint is *lone*: one that joins no other lone one. Letters of most scripts are, and marks are not.
#[inline]
fn is_lone(codepoint: char) -> bool {
    type B = GraphemeClusterBreak;
    match codepoint {
        ..'\u{300}' => codepoint != '\r',
        '\u{400}'..'\u{483}' | '\u{4E00}'..='\u{9FFF}' => true,
        _ => matches!(CodePointMapData::<B>::new().get(codepoint), B::Other | B::LV | B::LVT),
    }
}

/// Whether a cluster ends at `offset`, as far as the codepoints on both sides show. False if they do not.
pub fn surely_breaks(bytes: &[u8], offset: usize) -> bool {
    let (before, after) = bytes.split_at(offset);
    let last = before.iter().rev().take(LONGEST_CODEPOINT).position(|byte| !(0x80..0xC0).contains(byte));
    let last =
        last.and_then(|back| first_codepoint(&before[offset - 1 - back..]).filter(|it| it.len_utf8() == back + 1));
    let is_lone_or_cr = |codepoint| codepoint == '\r' || is_lone(codepoint);
    before.is_empty()
        || after.is_empty()
        || last == Some('\n')
        || (last.is_some_and(is_lone) && first_codepoint(after).is_some_and(is_lone_or_cr))
}

/// The length of the first cluster of non-empty text.
#[inline(always)]
pub fn first_cluster(bytes: &[u8]) -> usize {
    lone_by_lead_bytes(bytes).unwrap_or_else(|| first_cluster_by_codepoints(bytes))
}

/// For each byte, the length of the codepoints that start with it if all of those are lone, and otherwise 0. That
/// covers Latin, Greek, Cyrillic and Chinese.
static LONE_LENGTHS: [u8; 256] = {
    let (mut lengths, mut lead) = ([0; 256], 0);
    while lead < lengths.len() {
        lengths[lead] = match lead as u8 {
            b'\r' => 0,
            ..0x80 => 1,
            0xC2..=0xCB | 0xCE..=0xD1 => 2,
            0xE4..=0xE9 => 3,
            _ => 0,
        };
        lead += 1;
    }
    lengths
};

/// The length of the first cluster, if it is one codepoint and that can be told without decoding any.
#[inline(always)]
fn lone_by_lead_bytes(bytes: &[u8]) -> Option<usize> {
    let start: &[u8; LONGEST_CODEPOINT] = bytes.first_chunk()?;
    let lone_length = |at: usize| LONE_LENGTHS[usize::from(start[at])];
    let continues = |at: usize| runs::continues(start[at]);
    // What follows need not be valid: a stray byte is a cluster of its own. Each length has its own branch, so that the
    // processor can go on to the next character before it has looked this one up.
    match lone_length(0) {
        2 if continues(1) && lone_length(2) > 0 => Some(2),
        3 if continues(1) && continues(2) && lone_length(3) > 0 => Some(3),
        1 if lone_length(1) > 0 => Some(1),
        _ => None,
    }
}

#[inline(never)]
fn first_cluster_by_codepoints(bytes: &[u8]) -> usize {
    let length = first_codepoint(bytes).filter(|&first| is_lone(first)).map(char::len_utf8);
    let is_whole = |&length: &usize| {
        bytes.get(length).is_none_or(u8::is_ascii) || first_codepoint(&bytes[length..]).is_some_and(is_lone)
    };
    length.filter(is_whole).unwrap_or_else(|| segment_first(bytes))
}

#[inline(never)]
fn segment_first(bytes: &[u8]) -> usize {
    let mut window = WINDOW;
    loop {
        let valid = valid_prefix(bytes, window);
        let length = valid.graphemes(true).next().map_or(1, str::len);
        let cut_short = window < bytes.len() && valid.len() + LONGEST_CODEPOINT > window;
        if length < valid.len() || !cut_short {
            return length;
        }
        window *= 2;
    }
}

/// The length of the last cluster of non-empty text.
pub fn last_cluster(bytes: &[u8]) -> usize {
    let mut starts =
        (1..=LONGEST_CODEPOINT.min(bytes.len())).filter(|length| !(0x80..0xC0).contains(&bytes[bytes.len() - length]));
    let is_whole = |&length: &usize| {
        let start = bytes.len() - length;
        first_codepoint(&bytes[start..]).is_some_and(|last| last.len_utf8() == length) && surely_breaks(bytes, start)
    };
    starts.next().filter(is_whole).unwrap_or_else(|| segment_last(bytes))
}

fn segment_last(bytes: &[u8]) -> usize {
    let mut window = WINDOW;
    loop {
        let tail = &bytes[bytes.len().saturating_sub(window)..];
        let chunk = tail.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
        let Some(valid) = chunk.map(|chunk| chunk.valid()) else { return 1 };
        let mut clusters = valid.graphemes(true).rev();
        let length = clusters.next().map_or(1, str::len);
        // Whether flags pair up depends on how many come before, so look back beyond all of them.
        let is_flag = |cluster: &str| cluster.contains(|c| ('\u{1F1E6}'..='\u{1F1FF}').contains(&c));
        let settled = clusters.skip_while(|cluster| is_flag(cluster)).nth(1).is_some();
        let cut_short = window < bytes.len() && valid.len() + LONGEST_CODEPOINT > window;
        if settled || !cut_short {
            return length;
        }
        window *= 2;
    }
}

#[inline]
pub fn cluster_count(bytes: &[u8]) -> usize {
    if runs::is_plain(bytes) { bytes.len() } else { count_mixed(bytes) }
}

fn count_mixed(mut rest: &[u8]) -> usize {
    let mut count = 0;
    while !rest.is_empty() {
        let (run, after) = rest.split_at(runs::lone_length(rest));
        (rest, count) = (after, count + run.iter().filter(|&&byte| !runs::continues(byte)).count());
        // Whatever ended the run is near.
        let beyond = rest.len().saturating_sub(WINDOW);
        while rest.len() > beyond {
            (rest, count) = (&rest[first_cluster(rest)..], count + 1);
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_segmenter_agrees_on_every_lone_codepoint() {
        for codepoint in (char::MIN..'\u{20000}').filter(|&it| is_lone(it)) {
            let text = format!("a{codepoint}{codepoint}가{codepoint}a");
            assert_eq!(text.graphemes(true).count(), 6, "{codepoint:?}");
            assert_eq!(first_codepoint(&text.as_bytes()[1..]), Some(codepoint));
        }
    }

    #[test]
    fn lead_bytes_tell_only_what_the_segmenter_does() {
        let mut told = 0;
        for codepoint in char::MIN..='\u{FFFF}' {
            for text in [format!("{codepoint}яя"), format!("a{codepoint}aa"), format!("{codepoint}\u{301}a")] {
                // The text, and the same with its second byte spoilt.
                for bytes in [text.as_bytes(), &[&text.as_bytes()[..1], b"a", &text.as_bytes()[2..]].concat()] {
                    let Some(length) = lone_by_lead_bytes(bytes) else { continue };
                    assert_eq!(length, segment_first(bytes), "{bytes:x?}");
                    told += 1;
                }
            }
        }
        assert!(told > 50_000, "{told}");
    }

    #[test]
    fn stepping_either_way_finds_the_same_clusters() {
        let long_accent = format!("e{}", "\u{301}".repeat(40));
        let family = "👨\u{200D}👩\u{200D}👧\u{200D}👦";
        let valid = ["a", "\r\n", &long_accent, family, "🇳🇿", "🇯🇵", "🇧🇷", "🇨🇦", "🇫🇷", "🇩", "한", "z"];
        let mut clusters: Vec<&[u8]> = valid.iter().map(|cluster| cluster.as_bytes()).collect();
        clusters.extend([b"\xFF".as_slice(), b"\xE2", b"\x82", b"x", b"\xF0"]);
        let text = clusters.concat();
        let mut offset = 0;
        for cluster in &clusters {
            assert_eq!(first_cluster(&text[offset..]), cluster.len(), "after {offset}");
            offset += cluster.len();
            assert_eq!(last_cluster(&text[..offset]), cluster.len(), "before {offset}");
        }
        assert_eq!(cluster_count(&text), clusters.len());
        assert_eq!(cluster_count(b"a\r\n\r\r\n"), 4);
    }
}
