//! Numbers as text, appended to the string that an interpolation is building.

use super::Str;
use crate::values::Heap;

/// `MX_FORMAT_ZERO`: pad with zeros after the sign, not with spaces before it.
const ZERO: u32 = 1;
/// `MX_FORMAT_UNSIGNED`: read the bits as unsigned.
const UNSIGNED: u32 = 2;
/// `MX_FORMAT_HEX`.
const HEX: u32 = 4;
/// `MX_FORMAT_UPPER_HEX`.
const UPPER_HEX: u32 = 8;
/// `MX_FORMAT_OCTAL`.
const OCTAL: u32 = 16;
/// `MX_FORMAT_BINARY`.
const BINARY: u32 = 32;

/// Every digit of a float beyond this place is zero.
const EXACT_PLACES: usize = 1100;

#[inline]
pub fn append_int(heap: &Heap, string: &Str, value: i64) {
    if !short_digits(value).is_some_and(|(digits, length)| string.try_append_word(digits, length)) {
        append_any_int(heap, string, value);
    }
}

#[inline(never)]
fn append_any_int(heap: &Heap, string: &Str, value: i64) {
    string.append(heap, itoa::Buffer::new().format(value).as_bytes());
}

/// The digits of a number that has at most eight, and how many there are. They are made side by side in one register:
/// digits that are stored singly and then copied as a word stall the processor for longer than all of this takes.
#[inline]
fn short_digits(value: i64) -> Option<([u8; 8], usize)> {
    let value = u64::try_from(value).ok().filter(|&value| value < 100_000_000)?;
    // Each step splits every lane in two, and divides by multiplying: 12345678, 1234|5678, 12|34|56|78, 1|2|…|8.
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    let ones = tens | ((twos - tens * 10) << 8);
    let leading_zeros = (ones | (1 << 56)).trailing_zeros() / 8;
    let digits = (ones | u64::from_ne_bytes([b'0'; 8])) >> (8 * leading_zeros);
    Some((digits.to_le_bytes(), 8 - leading_zeros as usize))
}

/// As `short_digits`, in the base that has these `digits`.
#[inline]
fn short_bit_groups(mut bits: u64, digits: &[u8]) -> Option<([u8; 8], usize)> {
    let mut word = 0u64;
    for length in 1..=8 {
        word = word << 8 | u64::from(digits[bits as usize & (digits.len() - 1)]);
        bits >>= digits.len().trailing_zeros();
        if bits == 0 {
            return Some((word.to_le_bytes(), length));
        }
    }
    None
}

/// The digits of the base that `flags` ask for, which is a power of two, unless it is ten.
fn base_digits(flags: u32) -> Option<&'static [u8]> {
    let bases: [(u32, &[u8]); 4] =
        [(HEX, b"0123456789abcdef"), (UPPER_HEX, b"0123456789ABCDEF"), (OCTAL, b"01234567"), (BINARY, b"01")];
    bases.into_iter().find(|(flag, _)| flags & flag != 0).map(|(_, digits)| digits)
}

#[inline]
pub fn append_int_format(heap: &Heap, string: &Str, value: i64, width: usize, flags: u32) {
    let short = base_digits(flags).map_or_else(|| short_digits(value), |base| short_bit_groups(value as u64, base));
    let is_done = short.filter(|_| width <= 8).is_some_and(|(digits, length)| {
        let shift = 8 * width.saturating_sub(length);
        let padding = u64::from_ne_bytes([if flags & ZERO != 0 { b'0' } else { b' ' }; 8]) & ((1 << shift) - 1);
        string.try_append_word((u64::from_le_bytes(digits) << shift | padding).to_le_bytes(), width.max(length))
    });
    if !is_done {
        append_any_int_format(heap, string, value, width, flags);
    }
}

#[inline(never)]
fn append_any_int_format(heap: &Heap, string: &Str, value: i64, width: usize, flags: u32) {
    let (mut decimal, mut other) = (itoa::Buffer::new(), [0; 64]);
    let bits = value as u64;
    let digits = match base_digits(flags) {
        Some(base) => bit_groups(bits, base, &mut other),
        None if flags & UNSIGNED != 0 => decimal.format(bits).as_bytes(),
        None => decimal.format(value).as_bytes(),
    };
    append_padded(heap, string, digits, width, flags & ZERO != 0);
}

#[inline]
pub fn append_float(heap: &Heap, string: &Str, value: f64) {
    with_float_text(value, None, |text| string.append(heap, text));
}

#[inline]
pub fn append_float_format(heap: &Heap, string: &Str, value: f64, width: usize, places: i64, flags: u32) {
    let zeros = flags & ZERO != 0 && value.is_finite();
    with_float_text(value, usize::try_from(places).ok(), |text| append_padded(heap, string, text, width, zeros));
}

#[inline]
pub fn parse_float(text: &Str) -> f64 {
    // The parser also takes `inf` and `NaN`. Neither ends as a number does.
    let is_decimal = matches!(text.bytes().last(), Some(b'0'..=b'9' | b'.')) && text.bytes().is_ascii();
    // SAFETY: ASCII is UTF-8.
    let decimal = is_decimal.then(|| unsafe { str::from_utf8_unchecked(text.bytes()) });
    decimal.and_then(|text| text.parse().ok()).unwrap_or(f64::NAN)
}

/// The digits of `bits` in the base, a power of two, that has these `digits`.
fn bit_groups<'a>(mut bits: u64, digits: &[u8], buffer: &'a mut [u8; 64]) -> &'a [u8] {
    let mut start = buffer.len();
    loop {
        start -= 1;
        buffer[start] = digits[bits as usize & (digits.len() - 1)];
        bits >>= digits.len().trailing_zeros();
        if bits == 0 {
            return &buffer[start..];
        }
    }
}

/// Shows `take` the text of a float, without allocating unless it is very large, very small or has very many places.
fn with_float_text(value: f64, places: Option<usize>, take: impl FnOnce(&[u8])) {
    match places {
        Some(places) if let Some(text) = fixed_point(value, places, &mut [0; 24]) => take(text),
        None if let Some(text) = shortest(value, &mut zmij::Buffer::new()) => take(text.as_bytes()),
        _ => take(float_text(value, places).as_bytes()),
    }
}

/// The shortest text that reads back as `value`, if `zmij` writes just what the standard library does.
fn shortest(value: f64, buffer: &mut zmij::Buffer) -> Option<&str> {
    let text = (1e-4..1e11).contains(&value.abs()).then(|| buffer.format_finite(value))?;
    // The two round differently when a value lies exactly between two texts of 16 or 17 digits. It then has few
    // binary places, since each of those makes a decimal one.
    let scaled = value * f64::from(1 << 24);
    (text.len() <= 15 || scaled as i64 as f64 != scaled).then_some(text)
}

/// `value` to so many places, rounded half to even, if integer arithmetic can find the digits.
fn fixed_point(value: f64, places: usize, buffer: &mut [u8; 24]) -> Option<&[u8]> {
    // The magnitude is exactly `mantissa / 2^shift`.
    let bits = value.abs().to_bits();
    let (mantissa, shift) =
        ((bits & ((1 << 52) - 1)) | (1 << 52), 1075u64.checked_sub(bits >> 52).filter(|it| (1..128).contains(it))?);
    let scaled = u128::from(mantissa) * u128::from(10u64.checked_pow(places.try_into().ok()?)?);
    let (whole, rest, half) = (scaled >> shift, scaled & ((1 << shift) - 1), 1 << (shift - 1));
    let mut digits = u64::try_from(whole + u128::from(rest > half || (rest == half && whole & 1 == 1))).ok()?;
    let mut start = buffer.len();
    let mut put = |byte| {
        start -= 1;
        buffer[start] = byte;
    };
    for place in 0.. {
        if place == places && places > 0 {
            put(b'.');
        }
        put(b'0' + (digits % 10) as u8);
        digits /= 10;
        if digits == 0 && place >= places {
            break;
        }
    }
    if value < 0.0 {
        put(b'-');
    }
    Some(&buffer[start..])
}

fn float_text(value: f64, places: Option<usize>) -> String {
    match places {
        Some(places) if value.is_finite() => {
            let exact = places.min(EXACT_PLACES);
            format!("{value:.exact$}") + &"0".repeat(places - exact)
        }
        _ if value.is_finite() && value.fract() == 0.0 => format!("{value}.0"),
        _ => value.to_string(),
    }
}

fn append_padded(heap: &Heap, string: &Str, number: &[u8], width: usize, zeros: bool) {
    if number.len() >= width {
        return string.append(heap, number);
    }
    let (sign, digits) = number.split_at(usize::from(zeros && number.starts_with(b"-")));
    string.append(heap, sign);
    for _ in number.len()..width {
        string.append(heap, if zeros { b"0" } else { b" " });
    }
    string.append(heap, digits);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_have_a_fraction_and_no_exponent() {
        let shortest = [3.0, -0.0, 0.1 + 0.2, 1e21, 1e-7, f64::NEG_INFINITY, f64::NAN].map(|x| float_text(x, None));
        let expected = ["3.0", "-0.0", "0.30000000000000004", "1000000000000000000000.0", "0.0000001", "-inf", "NaN"];
        assert_eq!(shortest, expected);
    }

    #[test]
    fn places_round_half_to_even() {
        assert_eq!([0.5, 1.5, 2.5].map(|x| float_text(x, Some(0))), ["0", "2", "2"]);
        assert_eq!(float_text(0.25, Some(70_000)).len(), 70_002);
    }

    #[test]
    fn the_fast_paths_agree_with_the_general_one() {
        let mut state = 1u64;
        for round in 0..100_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let value = (state as i64 >> (round % 61)) as f64 / [1.0, 8.0, 1000.0, 3e9, 7e25][round % 5];
            for places in [None, Some(round % 23)] {
                with_float_text(value, places, |text| {
                    assert_eq!(str::from_utf8(text), Ok(&*float_text(value, places)))
                });
            }
        }
    }

    #[test]
    fn short_numbers_have_their_digits() {
        // The halves of a number do not affect each other's digits, so this has every half in both places.
        for value in (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001, half * 10_000 + 9_999]) {
            let (digits, length) = short_digits(value).unwrap();
            assert_eq!(&digits[..length], value.to_string().as_bytes());
        }
        assert_eq!([-1, 100_000_000].map(short_digits), [None, None]);
    }

    #[test]
    fn integers_are_padded_alike_in_a_word_and_beyond() {
        let heap = Heap::new(true);
        let string = Str::with_capacity(&heap, 80);
        let values = (0..40).flat_map(|bits| [(1i64 << bits) - 1, 1 << bits, -(1 << bits)]);
        for (value, width) in values.flat_map(|value| (0..11).map(move |width| (value, width))) {
            let expected = [
                (0, format!("{value:width$}")),
                (ZERO, format!("{value:0width$}")),
                (UNSIGNED, format!("{:width$}", value as u64)),
                (HEX | ZERO, format!("{value:0width$x}")),
                (UPPER_HEX, format!("{value:width$X}")),
                (OCTAL | ZERO, format!("{value:0width$o}")),
                (BINARY, format!("{value:width$b}")),
            ];
            for (flags, text) in expected {
                string.clear(&heap);
                append_int_format(&heap, &string, value, width, flags);
                assert_eq!(string.bytes(), text.as_bytes());
            }
        }
    }

    #[test]
    fn a_value_between_two_shortest_texts_keeps_its_rounding() {
        for value in (0..4096).map(|step| 68_719_476_736.0 + f64::from(step) / 4096.0) {
            with_float_text(value, None, |text| assert_eq!(text, float_text(value, None).as_bytes()));
        }
    }

    #[test]
    fn other_bases_show_the_bit_pattern() {
        assert_eq!(bit_groups(u64::MAX, b"01234567", &mut [0; 64]), b"1777777777777777777777");
        assert_eq!(bit_groups(u64::MAX, b"01", &mut [0; 64]), [b'1'; 64]);
        assert_eq!(bit_groups(0, b"01", &mut [0; 64]), b"0");
    }
}
