//! The values of literals: digits to numbers, escapes to characters.

use crate::ast::{Limit, NumberClass};
use crate::{Code, Diagnostic, Span};

/// The base that the prefix of `text` names.
pub(crate) fn radix(text: &str) -> u32 {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    }
}

/// The value of an integer token, if it fits. Hex, octal and binary digits may spell any 64-bit pattern.
pub(crate) fn integer(text: &str, negative: bool) -> Option<i64> {
    let radix = radix(text);
    let digits = if radix == 10 { text } else { &text[2..] };
    let magnitude = i128::from(u64::from_str_radix(&digits.replace('_', ""), radix).ok()?);
    if radix != 10 && !negative {
        return Some(magnitude as i64);
    }
    i64::try_from(if negative { -magnitude } else { magnitude }).ok()
}

/// The value of a float token, if it is finite.
pub(crate) fn float(text: &str, negative: bool) -> Option<f64> {
    let magnitude = text.replace('_', "").parse::<f64>().ok().filter(|value| value.is_finite())?;
    Some(if negative { -magnitude } else { magnitude })
}

/// The least value of the machine type called `name`, if there is such a type.
pub(crate) fn machine_type(name: &str) -> Option<Limit> {
    let (class, bits) = match name {
        "u8" | "u16" | "u32" | "u64" => (NumberClass::Unsigned, &name[1..]),
        "i8" | "i16" | "i32" | "i64" => (NumberClass::Signed, &name[1..]),
        "f32" | "f64" => (NumberClass::Float, &name[1..]),
        _ => return None,
    };
    Some(Limit { class, bits: bits.parse().ok()?, max: false })
}

/// Decodes the escapes of `text`, which lies at `span`. `braces` admits `\{` and `\}`.
pub(crate) fn unescape(text: &str, span: Span, braces: bool) -> Result<String, Box<Diagnostic>> {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        decoded.push_str(plain);
        let hex = |count: usize| {
            let digits = escape.get(1..=count).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, count + 1))
        };
        let letter = escape.chars().next().unwrap_or('\n');
        let (value, help) = match letter {
            'n' => (Some(('\n', 1)), ""),
            't' => (Some(('\t', 1)), ""),
            'r' => (Some(('\r', 1)), ""),
            '0' => (Some(('\0', 1)), ""),
            '\\' | '"' | '\'' => (Some((letter, 1)), ""),
            '{' | '}' => (braces.then_some((letter, 1)), "a brace needs no backslash here"),
            'x' => (hex(2), "`\\x` takes exactly two hex digits"),
            'u' => (hex(4), "`\\u` takes exactly four hex digits, and they cannot name a surrogate"),
            _ => (None, "write `\\\\` for a backslash; the escapes are \\n \\t \\r \\0 \\\" \\' \\xNN and \\uXXXX"),
        };
        let Some((value, length)) = value else {
            let start = span.start as usize + text.len() - escape.len() - 1;
            let end = (start + 1 + letter.len_utf8()).min(span.end as usize);
            let error = Diagnostic::new(Code::INVALID_ESCAPE, Span::new(span.file, start..end), "invalid escape");
            return Err(Box::new(error.with_help(help)));
        };
        decoded.push(value);
        rest = &escape[length..];
    }
    Ok(decoded + rest)
}
