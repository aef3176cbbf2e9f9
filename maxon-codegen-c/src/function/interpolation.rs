//! Interpolations: a string with room for the parts, and a call that appends each.

use maxon_mir::ir::{Format, LocalId, Operand, Part, Radix, Ty};

use super::Writer;
use crate::text::{list, string_literal};

/// The room that an interpolation sets aside for a number, and for a float that is written in full.
const NUMBER_ROOM: usize = 12;
const FLOAT_ROOM: usize = 20;

impl Writer<'_> {
    pub fn interpolate(&mut self, target: LocalId, parts: &[Part]) {
        if let [Part::Onto(string), parts @ ..] = parts {
            return self.append_onto(*string, parts);
        }
        let (mut fixed, mut lengths) = (0, String::new());
        for part in parts {
            match part {
                Part::Text(bytes) => fixed += bytes.len(),
                Part::Value(text, _) | Part::Continuing(text) if self.type_of(*text).is_text() => {
                    lengths += &format!(" + {}->length", self.tight(*text));
                }
                Part::Value(number, Format { places: None, .. }) if *self.type_of(*number) == Ty::Float => {
                    fixed += FLOAT_ROOM;
                }
                _ => fixed += NUMBER_ROOM,
            }
        }
        let string = self.variable(target);
        let (start, rest) = match parts {
            [Part::Continuing(old), rest @ ..] => {
                let (old, is_free) = (self.value(*old), self.is_free_to_grow(*old, rest));
                (format!("mx_continue(cx, {old}, {is_free}, {fixed}{lengths})"), rest)
            }
            _ => (format!("mx_string_new(cx, {fixed}{lengths})"), parts),
        };
        self.line(format!("{string} = {start};"));
        rest.iter().for_each(|part| self.append(&string, part));
    }

    /// A test that none of `parts` reads the bytes of `string`, which may move as it grows.
    fn is_free_to_grow(&mut self, string: Operand, parts: &[Part]) -> String {
        let mut tests = Vec::new();
        for part in parts {
            if let Part::Value(text, _) = *part
                && self.type_of(text).is_text()
            {
                tests.push(format!("mx_lies_apart({})", self.values(&[text, string])));
            }
        }
        if tests.is_empty() { "true".into() } else { tests.join(" && ") }
    }

    /// A text among the parts may be the string itself, and then counts only as far as it went at the start.
    fn append_onto(&mut self, string: Operand, parts: &[Part]) {
        let string = self.value(string);
        self.nested("", |this| {
            this.line(format!("MxString *mx_onto = {string};\nMxInt mx_before = mx_onto->length;\n(void)mx_before;"));
            for part in parts {
                match *part {
                    Part::Value(text, _) if *this.type_of(text) == Ty::String => {
                        let text = this.value(text);
                        this.line(format!("mx_append_as_before(cx, mx_onto, {text}, mx_before);"));
                    }
                    _ => this.append("mx_onto", part),
                }
            }
        });
    }

    fn append(&mut self, string: &str, part: &Part) {
        let (suffix, args) = match part {
            Part::Text(bytes) => (
                if self.is_compact { "_bytes_call" } else { "_bytes" },
                format!("{}, {}", string_literal(bytes), bytes.len()),
            ),
            Part::Value(value, format) => {
                let (suffix, more) = appender(self.type_of(*value), *format);
                (suffix, self.value(*value) + &more)
            }
            Part::Onto(_) | Part::Continuing(_) => unreachable!("the verifier allows these only in front"),
        };
        self.line(format!("mx_string_append{suffix}(cx, {string}, {args});"));
    }
}

/// The suffix of the runtime function that appends such a value, and its arguments after the value.
fn appender(ty: &Ty, format: Format) -> (&'static str, String) {
    let radix = match format.radix {
        Radix::Decimal => None,
        Radix::LowerHex => Some("MX_FORMAT_HEX"),
        Radix::UpperHex => Some("MX_FORMAT_UPPER_HEX"),
        Radix::Octal => Some("MX_FORMAT_OCTAL"),
        Radix::Binary => Some("MX_FORMAT_BINARY"),
    };
    let flags = [format.zero_pad.then_some("MX_FORMAT_ZERO"), format.unsigned.then_some("MX_FORMAT_UNSIGNED"), radix];
    let flags = flags.into_iter().flatten().map(String::from).reduce(|all, flag| format!("{all} | {flag}"));
    let (width, flags) = (format.width.to_string(), flags.unwrap_or("0".into()));
    match (ty, format == Format::default()) {
        (Ty::String, _) => ("", String::new()),
        (Ty::Character, _) => ("_character", String::new()),
        (Ty::Bool, _) => ("_bool", String::new()),
        (Ty::Float, true) => ("_float", String::new()),
        (Ty::Float, false) => {
            ("_float_format", format!(", {}", list([width, format.places.map_or(-1, i64::from).to_string(), flags])))
        }
        (_, true) => ("_int", String::new()),
        (_, false) => ("_int_format", format!(", {width}, {flags}")),
    }
}
