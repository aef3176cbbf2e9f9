//! Records and unions: a count, a union's tag, and then the fields in their declared order.
//!
//! A type that is held by value has no count. If it is a union of numbers and pointers, its payloads lie in plain
//! words, because C compilers keep a `struct` of those in registers, and copy a `union` through memory.

use maxon_mir::ir::{AdtId, AdtKind, Field, Member, Ty};

use super::{Item, Sections};
use crate::spelling::{Signature, Speller};
use crate::text::{braced, declaration};

fn is_by_value(c: &Speller<'_>, id: AdtId) -> bool {
    c.input.program.by_value.contains_key(&id)
}

fn is_in_words(c: &Speller<'_>, id: AdtId) -> bool {
    let adt = &c.input.program.adts[id];
    is_by_value(c, id) && adt.kind == AdtKind::Union && !adt.fields().any(|field| c.is_composite(&field.ty))
}

/// The length of the longest chain of values inside values that starts at this type.
fn depth(c: &Speller<'_>, ty: &Ty) -> usize {
    let parts = if c.input.program.is_by_value(ty) { c.input.program.components(ty) } else { Vec::new() };
    parts.iter().map(|part| 1 + depth(c, part)).max().unwrap_or(0)
}

/// `object` with the operator that leads to its members.
fn inside(c: &mut Speller<'_>, id: AdtId, object: &str) -> String {
    c.need(Item::Struct(id));
    format!("{object}{}", if is_by_value(c, id) { "." } else { "->" })
}

/// The tag of the union `object`.
pub(crate) fn tag(c: &mut Speller<'_>, id: AdtId, object: &str) -> String {
    inside(c, id, object) + "mx_tag"
}

/// Where a field of `object` is stored.
fn slot(c: &mut Speller<'_>, id: AdtId, member: Member, object: &str) -> String {
    let (object, names) = (inside(c, id, object), c.input.names);
    let name = &names.fields(id, member.case)[member.index as usize];
    match c.input.program.adts[id].kind {
        _ if is_in_words(c, id) => format!("{object}mx_word{}", member.index),
        AdtKind::Union => format!("{object}as.{}.{name}", names.case(id, member.case)),
        _ => object + name,
    }
}

/// A field of `object`, as an expression that binds tightly.
pub(crate) fn field(c: &mut Speller<'_>, id: AdtId, member: Member, object: &str) -> String {
    let slot = slot(c, id, member, object);
    match &c.input.program.adts[id].cases[member.case as usize].fields[member.index as usize].ty {
        _ if !is_in_words(c, id) => slot,
        Ty::Int(_) | Ty::Unit => slot,
        Ty::Bool => format!("({slot} != 0)"),
        Ty::Float => format!("mx_float_from_bits({slot})"),
        pointer => format!("(({})(intptr_t){slot})", c.ty(pointer)),
    }
}

/// The pointers to counted objects that `value` is or has. Those in a union are left out.
pub(crate) fn pointers(c: &mut Speller<'_>, ty: &Ty, value: &str) -> Vec<String> {
    match *ty {
        _ if c.is_counted(ty) && !c.is_composite(ty) => vec![value.into()],
        Ty::Adt(id, _) if c.input.program.adts[id].kind == AdtKind::Record => {
            let members = c.input.program.members(ty);
            let inside = |(member, part): (Member, Ty)| {
                let field = field(c, id, member, value);
                pointers(c, &part, &field)
            };
            members.into_iter().flat_map(inside).collect()
        }
        _ => Vec::new(),
    }
}

fn as_word(ty: &Ty, value: &str) -> String {
    match ty {
        Ty::Int(_) | Ty::Unit | Ty::Bool => value.into(),
        Ty::Float => format!("mx_float_bits({value})"),
        _ => format!("(intptr_t){value}"),
    }
}

pub(super) fn structure(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: AdtId) {
    let (adt, names, in_words) = (&c.input.program.adts[id], c.input.names, is_in_words(c, id));
    let mut members = Vec::from_iter((!is_by_value(c, id)).then(|| "int64_t mx_count;".to_owned()));
    members.extend((adt.kind == AdtKind::Union).then(|| "MxInt mx_tag;".into()));
    let mut fields = |case| fields(c, id, case).into_iter().map(|(ty, name)| declaration(&ty, &name) + ";");
    if in_words {
        let words = adt.cases.iter().map(|case| case.fields.len()).max().unwrap_or(0);
        members.extend((0..words).map(|index| format!("MxInt mx_word{index};")));
    } else if adt.kind == AdtKind::Union {
        let with_payloads = (0..).zip(&adt.cases).filter(|(_, case)| !case.fields.is_empty());
        let cases =
            with_payloads.map(|(case, _)| format!("{} {};", braced("struct", fields(case)), names.case(id, case)));
        members.push(braced("union", cases) + " as;");
    } else {
        members.extend(fields(0));
    }
    if !is_by_value(c, id) {
        return out.structure(name, members);
    }
    // C has no empty structures.
    members.extend(members.is_empty().then(|| "MxUnit mx_nothing;".into()));
    out.values.push((depth(c, &Ty::adt(id)), braced(&format!("struct {name}"), members) + ";\n\n"));
}

/// On the heap, a union's case with no payload is one immortal object.
pub(super) fn constructor(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: AdtId, case: u32) {
    let adt = &c.input.program.adts[id];
    let is_union = adt.kind == AdtKind::Union;
    let signature = Signature { params: fields(c, id, case), result: c.ty(&Ty::adt(id)) };
    let (head, struct_tag) = (format!("MX_INLINE {}", signature.head(name)), c.need(Item::Struct(id)));
    let mut lines = vec![if is_by_value(c, id) {
        format!("struct {struct_tag} result = {{0}};")
    } else if is_union && signature.params.is_empty() {
        let only = format!("static struct {struct_tag} only = {{.mx_count = MX_IMMORTAL, .mx_tag = {case}}};");
        return out.helper(&head, vec![only, "return &only;".into()]);
    } else {
        format!("struct {struct_tag} *result = mx_alloc(cx, sizeof *result);\nresult->mx_count = 1;")
    }];
    lines.extend(is_union.then(|| format!("{} = {case};", tag(c, id, "result"))));
    for ((index, field), value) in (0..).zip(&adt.cases[case as usize].fields).zip(signature.arguments("")) {
        let value = if is_in_words(c, id) { as_word(&field.ty, &value) } else { value };
        lines.push(format!("{} = {value};", slot(c, id, Member { case, index }, "result")));
    }
    lines.push("return result;".into());
    out.helper(&head, lines);
}

fn fields(c: &mut Speller<'_>, id: AdtId, case: u32) -> Vec<(String, String)> {
    let declared = &c.input.program.adts[id].cases[case as usize].fields;
    declared.iter().zip(c.input.names.fields(id, case)).map(|(field, name)| (c.ty(&field.ty), name.clone())).collect()
}

/// The statements that `visit` gives for the counted fields of `object`: in a union, for those of its live case. It is
/// told each one's declaration, and how C spells it.
pub(super) fn each_counted_field<'a>(
    c: &mut Speller<'a>,
    id: AdtId,
    mut visit: impl FnMut(&mut Speller<'a>, &Field, &str) -> Option<String>,
) -> Vec<String> {
    let program = c.input.program;
    let mut cases = Vec::new();
    for (case, declared) in (0..).zip(&program.adts[id].cases) {
        let counted = (0..).zip(&declared.fields).filter(|(_, declared)| program.is_counted(&declared.ty));
        let steps = counted.filter_map(|(index, declared)| {
            let place = field(c, id, Member { case, index }, "object");
            visit(c, declared, &place)
        });
        cases.push((case, steps.collect::<Vec<_>>()));
    }
    if program.adts[id].kind != AdtKind::Union {
        return cases.into_iter().flat_map(|(_, steps)| steps).collect();
    }
    switch(&tag(c, id, "object"), cases).into_iter().collect()
}

/// A `switch` with these statements for some values, unless there are none. Neighbours that are alike share theirs.
pub(super) fn switch(value: &str, mut cases: Vec<(u32, Vec<String>)>) -> Option<String> {
    cases.retain(|(_, steps)| !steps.is_empty());
    let arm = |alike: &[(u32, Vec<String>)]| {
        let labels: String = alike.iter().map(|(case, _)| format!("case {case}: ")).collect();
        format!("{labels}{} break;", alike[0].1.join(" "))
    };
    (!cases.is_empty()).then(|| braced(&format!("switch ({value})"), cases.chunk_by(|a, b| a.1 == b.1).map(arm)))
}
