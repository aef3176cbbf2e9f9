//! Codepoints, grapheme clusters and their properties, in text that need not be valid UTF-8.
//!
//! A byte that is not part of a valid sequence is a codepoint, U+FFFD, and a cluster of its own. The segmenter wants
//! valid text, so each step validates a small window and widens it only if the cluster may reach beyond.

use icu_properties::props::{ExtendedPictographic, GeneralCategory, GraphemeClusterBreak};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_segmentation::UnicodeSegmentation;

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

#[inline]
pub fn category(codepoint: i64) -> usize {
    let category = CodePointMapData::<GeneralCategory>::new().get32(codepoint as u32);
    CATEGORIES.iter().position(|&listed| listed == category).unwrap_or(CATEGORIES.len() - 1)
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

pub fn scalar(codepoint: i64) -> char {
    u32::try_from(codepoint).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn valid_prefix(bytes: &[u8], window: usize) -> &str {
    bytes[..window.min(bytes.len())].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

pub fn first_codepoint(bytes: &[u8]) -> Option<char> {
    match bytes.first() {
        Some(&byte) if byte.is_ascii() => Some(byte.into()),
        _ => valid_prefix(bytes, LONGEST_CODEPOINT).chars().next(),
    }
}

/// The length of the first cluster of non-empty text.
pub fn first_cluster(bytes: &[u8]) -> usize {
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

pub fn cluster_count(bytes: &[u8]) -> usize {
    if bytes.is_ascii() {
        return bytes.len() - memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) == Some(&b'\n')).count();
    }
    bytes.utf8_chunks().map(|chunk| chunk.valid().graphemes(true).count() + chunk.invalid().len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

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
