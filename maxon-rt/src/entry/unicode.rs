//! Codepoints and grapheme clusters. A byte that is not UTF-8 counts as U+FFFD, one byte wide.

use std::ffi::c_void;
use std::ptr::NonNull;

use crate::green::Cx;
use crate::values::text::{runs, unicode};
use crate::values::{Owned, Str};

/// For `mx_string_codepoint_at`, beyond ASCII: the first codepoint of `length` bytes. Pure.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_string_codepoint_at_slow(_: Cx, bytes: NonNull<c_void>, length: i64) -> i64 {
    // SAFETY: the header's contract.
    let bytes = unsafe { std::slice::from_raw_parts(bytes.cast::<u8>().as_ptr(), length as usize) };
    unicode::first_codepoint(bytes).unwrap_or(char::REPLACEMENT_CHARACTER) as i64
}

/// The bytes of the codepoint that starts at `offset`. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_string_codepoint_width(_: Cx, string: &Str, offset: i64) -> i64 {
    unicode::first_codepoint(&string.bytes()[offset as usize..]).map_or(1, char::len_utf8) as i64
}

#[unsafe(no_mangle)]
extern "C" fn mx_string_append_codepoint(cx: Cx, string: &Str, codepoint: i64) {
    string.append(cx.heap(), unicode::encoded(codepoint, &mut [0; 4]));
}

/// For `mx_character_from_codepoint`, beyond ASCII. A value that is not a Unicode scalar gives U+FFFD.
#[unsafe(no_mangle)]
extern "C" fn mx_character_from_codepoint_slow(cx: Cx, codepoint: i64) -> Owned<Str> {
    Str::create(cx.heap(), unicode::encoded(codepoint, &mut [0; 4]))
}

/// For `mx_grapheme_after`, beyond ASCII. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_grapheme_after_slow(_: Cx, string: &Str, offset: i64) -> i64 {
    offset + unicode::first_cluster(&string.bytes()[offset as usize..]) as i64
}

/// For `mx_plain_until`: so many bytes from `offset` on are each a cluster. There may be more. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_plain_length(_: Cx, string: &Str, offset: i64) -> i64 {
    runs::plain_length(&string.bytes()[offset as usize..]) as i64
}

/// Where some clusters end that follow `offset`: bit n is for n + 1 bytes on. One more bit follows the last of them.
/// It is 0 if that would take a search. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_lone_ends(_: Cx, string: &Str, offset: i64) -> i64 {
    runs::lone_ends(&string.bytes()[offset as usize..]) as i64
}

/// For `mx_grapheme_before`, beyond ASCII. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_grapheme_before_slow(_: Cx, string: &Str, offset: i64) -> i64 {
    offset - unicode::last_cluster(&string.bytes()[..offset as usize]) as i64
}

/// How many clusters lie from `start` up to `end`. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_grapheme_count(_: Cx, string: &Str, start: i64, end: i64) -> i64 {
    string.characters(start as usize..end as usize) as i64
}

/// 0 Lu, 1 Ll, 2 Lt, 3 Lm, 4 Lo, 5 Mn, 6 Mc, 7 Me, 8 Nd, 9 Nl, 10 No, 11 Pc, 12 Pd, 13 Ps, 14 Pe, 15 Pi, 16 Pf,
/// 17 Po, 18 Sm, 19 Sc, 20 Sk, 21 So, 22 Zs, 23 Zl, 24 Zp, 25 Cc, 26 Cf, 27 Cs, 28 Co, 29 Cn. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_unicode_category(_: Cx, codepoint: i64) -> i64 {
    unicode::category(codepoint) as i64
}

/// 0 Other, 1 CR, 2 LF, 3 Control, 4 Extend, 5 ZWJ, 6 Regional_Indicator, 7 Prepend, 8 SpacingMark, 9 L, 10 V,
/// 11 T, 12 LV, 13 LVT. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_unicode_grapheme_break(_: Cx, codepoint: i64) -> i64 {
    unicode::grapheme_break(codepoint) as i64
}

/// Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_unicode_is_pictographic(_: Cx, codepoint: i64) -> bool {
    unicode::is_pictographic(codepoint)
}
