//! String interpolation.

use maxon_syntax::ast::StringPart;
use maxon_syntax::{Code, Span};

use super::Checker;
use super::coerce::Slot;
use crate::decl::{Backing, Bounds, Derived, member};
use crate::findings::error;
use crate::hir::{AdtKind, Base, ExprId, ExprKind, Format, Part, Type};
use crate::types::Constant;

/// The most characters that a format may ask for, as its width or as its places.
const MAX_WIDTH: u32 = 1 << 16;

impl Checker<'_, '_> {
    pub(super) fn interpolation(&mut self, written: &[StringPart], span: Span) -> ExprId {
        let part = |part: &StringPart| match part {
            StringPart::Text(text) => Part::Text(text.as_str().into()),
            StringPart::Value(value, spec) => {
                let value = self.value(*value, None);
                self.part(value, spec.as_deref())
            }
        };
        let parts = written.iter().map(part).collect();
        self.node(ExprKind::Interpolate(parts), self.decls.known.string(), span)
    }

    fn part(&mut self, value: ExprId, spec: Option<&str>) -> Part {
        let (decls, ty, span) = (self.decls, self.ty(value).clone(), self.span(value));
        match ty {
            Type::Error => return Part::String(value),
            Type::Int(_) => return Part::Int(value, self.format(value, spec)),
            Type::Float(_) => return Part::Float(value, self.format(value, spec)),
            Type::Bool => return self.padded(Part::Bool(value), &ty, spec),
            Type::ErrorSet(_) => {
                let name = self.case_text(value, false);
                return self.padded(Part::String(name), &ty, spec);
            }
            _ if decls.known.is_text(&ty) => return self.padded(Part::String(value), &ty, spec),
            _ => {}
        }
        let formatted = spec.and_then(|spec| {
            let spec = self.string(spec, span);
            self.invoke(value, member::TO_STRING, &[spec], span)
        });
        let left_over = spec.filter(|_| formatted.is_none());
        if let Some(call) = formatted.or_else(|| self.invoke(value, member::TO_STRING, &[], span)) {
            let text = self.unhandled(call);
            let text = self.coerce(text, &decls.known.string(), Slot::Checked);
            return self.padded(Part::String(text), &ty, left_over);
        }
        let Some((adt, declared)) = ty.adt_id().and_then(|adt| Some((adt, decls.enums.get(adt)?))) else {
            let shown = self.show(&ty);
            let help = match ty {
                Type::Param(_) => format!("add `where {shown} is Stringable`"),
                Type::Adt(adt, ..) if !decls.program.adts[adt].is_library => {
                    "declare `function toString() returns String`".into()
                }
                _ => "interpolate its parts instead".into(),
            };
            return Part::String(self.fail(
                error(Code::TYPE_MISMATCH, span, format!("`{shown}` has no text to interpolate")).with_help(help),
            ));
        };
        let is_enum = matches!(decls.program.adts[adt].kind, AdtKind::Enum(_));
        if is_enum && !matches!(declared.backing, Backing::Ordinal | Backing::Computed(_)) {
            let raw = self.raw_value(value, adt);
            return self.part(raw, spec);
        }
        let ordinal = self.ordinal(value);
        let name = self.derived_call(adt, Derived::Name, &[ordinal], span);
        self.padded(Part::String(name), &ty, spec)
    }

    /// The text of a value of type `ty`, which takes a width and no other format.
    fn padded(&mut self, text: Part, ty: &Type, spec: Option<&str>) -> Part {
        let (Some(spec), Some(value)) = (spec.filter(|spec| !spec.is_empty()), text.value()) else { return text };
        let span = self.span(value);
        let is_width = !spec.starts_with(['0', '+']);
        let Some(width) = spec.parse::<u32>().ok().filter(|&width| is_width && width <= MAX_WIDTH) else {
            let fault = error(Code::TYPE_MISMATCH, span, format!("`{spec}` is not a format for `{}`", self.show(ty)));
            return Part::String(self.fail(fault.with_help("text takes only a width, as in `{name:12}`")));
        };
        let known = &self.decls.known;
        let text = self.node(ExprKind::Interpolate(vec![text]), known.string(), span);
        let width = self.node(ExprKind::Int(width.into()), Type::INT, span);
        Part::String(self.library_call(known.string, member::PADDED, &[], &[text, width], span))
    }

    /// The name of the case that an error is, after that of its type if `is_qualified`.
    pub(super) fn case_text(&mut self, value: ExprId, is_qualified: bool) -> ExprId {
        let (decls, span) = (self.decls, self.span(value));
        if self.ty(value).error_members().iter().any(|member| member.adt_id().is_none()) {
            return self.string(&self.show_type_of(value), span);
        }
        self.by_case(value, &decls.known.string(), |this, adt, ordinal| {
            let case = &decls.cases(adt)[ordinal as usize].name;
            this.string(
                &if is_qualified { format!("{}.{case}", decls.program.adts[adt].name) } else { case.clone() },
                span,
            )
        })
    }

    fn format(&mut self, number: ExprId, spec: Option<&str>) -> Format {
        let is_float = matches!(self.ty(number), Type::Float(_));
        let format = spec.map_or(Some(Format::default()), |spec| parse_format(spec, is_float)).unwrap_or_else(|| {
            let message = format!("`{}` is not a format for `{}`", spec.unwrap_or_default(), self.show_type_of(number));
            self.report(error(Code::TYPE_MISMATCH, self.span(number), message).with_help(match is_float {
                true => "write `[0][width][.places]`, as in `{x:8.2}`",
                false => "write `[0][width][x|X|o|b]`, as in `{n:04x}`",
            }));
            Format::default()
        });
        let is_huge = matches!(self.constant(number), Some(Constant::Int(value)) if value > i64::MAX.into());
        let is_unsigned = is_huge || matches!(self.bounds(number), Some(Bounds::Bits(_)));
        if is_unsigned && format.base == Base::Decimal { Format { base: Base::Unsigned, ..format } } else { format }
    }
}

fn parse_format(spec: &str, is_float: bool) -> Option<Format> {
    let number =
        |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse().ok().filter(|&it| it <= MAX_WIDTH) };
    let (width, rest) = spec.split_at(spec.find(|c: char| !c.is_ascii_digit()).unwrap_or(spec.len()));
    let plain = Format { width: number(width)?, zero_pad: width.starts_with('0'), ..Format::default() };
    let base = match rest {
        "" => Base::Decimal,
        _ if is_float => return Some(Format { places: Some(number(rest.strip_prefix('.')?)?), ..plain }),
        "d" => Base::Decimal,
        "x" => Base::LowerHex,
        "X" => Base::UpperHex,
        "o" => Base::Octal,
        "b" => Base::Binary,
        _ => return None,
    };
    Some(Format { base, ..plain })
}
