//! The helpers that release values. No type can hold itself, so how deep they call is bounded by the types.

use maxon_mir::ir::Ty;

use super::{Item, Sections, layout};
use crate::spelling::{Speller, Step};
use crate::text::{braced, declaration, pointer_to};

pub(super) fn drop(c: &mut Speller<'_>, out: &mut Sections, name: &str, ty: &Ty) {
    let mut lines = Vec::new();
    match ty {
        Ty::Adt(id, _) => {
            lines = layout::each_counted_field(c, *id, |c, field, place| Some(c.release(&field.ty, place)));
            lines.push("mx_free(cx, object, sizeof *object);".into());
        }
        Ty::Array(element) => {
            if c.is_counted(element) {
                lines.push(format!("if (object->length > 0) {}(cx, object, 0);", c.need(Item::Truncate(ty.clone()))));
            }
            lines.push(format!("mx_array_free(cx, object, sizeof({}));", c.ty(element)));
        }
        _ => unreachable!("the runtime frees a {ty:?}"),
    }
    out.helper(&releasing_head(c, name, ty), lines);
}

pub(super) fn release_call(c: &mut Speller<'_>, out: &mut Sections, name: &str, ty: &Ty) {
    let lines = vec![c.release(ty, "object")];
    out.helper(&releasing_head(c, name, ty), lines);
}

/// The head of either of those two.
pub(super) fn releasing_head(c: &mut Speller<'_>, name: &str, ty: &Ty) -> String {
    let linkage = if c.input.is_one_unit { "static " } else { "" };
    format!("{linkage}void {name}(MxContext *cx, {})", c.declare(ty, "object"))
}

pub(super) fn replace(c: &mut Speller<'_>, out: &mut Sections, name: &str, ty: &Ty) {
    let spelled = c.ty(ty);
    let (place, value) = (declaration(&pointer_to(&spelled), "place"), declaration(&spelled, "value"));
    let release = c.unless_empty(Speller::release, ty, "old");
    let lines = vec![declaration(&spelled, "old = *place;"), "*place = value;".into(), release];
    out.helper(&format!("MX_INLINE void {name}(MxContext *cx, {place}, {value})"), lines);
}

pub(super) fn truncate(c: &mut Speller<'_>, out: &mut Sections, name: &str, array: &Ty) {
    let Ty::Array(element) = array else { unreachable!("only an array is truncated") };
    let spelled = c.ty(element);
    let steps = [
        declaration(&spelled, &format!("element = mx_at({spelled}, array, index);")),
        c.unless_empty(Speller::release, element, "element"),
    ];
    let each = braced("for (MxInt index = length; index < end; index++)", steps);
    let lines = vec!["MxInt end = array->length;\narray->length = length;".into(), each];
    out.helper(&format!("static void {name}(MxContext *cx, MxArray *array, MxInt length)"), lines);
}

/// Applies a count step to whatever is in a dynamic value, or in a type that is held by value. Either may be empty.
pub(super) fn step_parts<'a>(c: &mut Speller<'a>, out: &mut Sections, name: &str, ty: &Ty, step: Step<'a>) {
    if let Ty::Adt(id, _) = ty {
        let lines = layout::each_counted_field(c, *id, |c, field, place| Some(c.unless_empty(step, &field.ty, place)));
        return out.helper(&format!("static inline void {name}(MxContext *cx, {})", c.declare(ty, "object")), lines);
    }
    let program = c.input.program;
    let counted = (1..).zip(&program.dynamic_types).filter(|(_, held)| program.is_counted(&held.ty));
    let cases = counted.map(|(tag, held)| (tag, vec![step(c, &held.ty, "value.as.pointer")])).collect();
    let body = layout::switch("value.tag", cases).unwrap_or("(void)value;".into());
    out.helper(&format!("static void {name}(MxContext *cx, MxDynamic value)"), vec![body]);
}
