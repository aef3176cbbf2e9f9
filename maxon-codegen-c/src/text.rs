//! C's lexical forms: literals in which any bytes stay text, and indented lines.

use std::fmt::Write;

/// A string literal with exactly these bytes. Octal escapes end by themselves, and `\?` breaks up trigraphs.
pub(crate) fn string_literal(bytes: impl AsRef<[u8]>) -> String {
    let mut literal = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'"' | b'\\' => literal.extend(['\\', char::from(byte)]),
            b'?' if literal.ends_with('?') => literal.push_str("\\?"),
            b'\n' => literal.push_str("\\n"),
            b'\t' => literal.push_str("\\t"),
            b' '..=b'~' => literal.push(char::from(byte)),
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

pub(crate) fn int_literal(value: i64) -> String {
    match value {
        i64::MIN => "INT64_MIN".into(),
        i64::MAX => "INT64_MAX".into(),
        _ => value.to_string(),
    }
}

/// An expression with exactly this value. It is a constant if the value is finite.
pub(crate) fn float_literal(value: f64) -> String {
    if value.is_finite() {
        return format!("{value:?}");
    }
    format!("mx_float_from_bits({})", int_literal(value.to_bits().cast_signed()))
}

/// `name` declared with a type that may end in `*`.
pub(crate) fn declaration(ty: &str, name: &str) -> String {
    if ty.ends_with('*') { format!("{ty}{name}") } else { format!("{ty} {name}") }
}

pub(crate) fn pointer_to(ty: &str) -> String {
    declaration(ty, "*")
}

pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// `head {`, the lines indented, and `}`.
pub(crate) fn braced(head: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut text = format!("{head} {{\n");
    for lines in lines {
        lines.lines().for_each(|line| _ = writeln!(text, "    {line}"));
    }
    text + "}"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(string_literal(b"a\"\\\n???/*/%s\x001\xff"), r#""a\"\\\n?\?\?/*/%s\0001\377""#);
    }

    #[test]
    fn numbers_keep_their_value() {
        assert_eq!(int_literal(i64::MIN), "INT64_MIN");
        assert_eq!(float_literal(-0.0), "-0.0");
        assert_eq!(float_literal(1e300), "1e300");
        assert_eq!(float_literal(f64::INFINITY), "mx_float_from_bits(9218868437227405312)");
    }
}
