//! Records and unions: a count, a union's tag, and then the fields in their declared order.

use maxon_mir::ir::{AdtId, AdtKind, Field, Ty};

use super::{Item, Sections};
use crate::spelling::{Signature, Speller};
use crate::text::{braced, declaration};

pub(super) fn structure(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: AdtId) {
    let adt = &c.input.program.adts[id];
    let mut members = vec!["int64_t mx_count;".to_owned()];
    let names = c.input.names;
    let mut fields = |case| fields(c, id, case).into_iter().map(|(ty, name)| declaration(&ty, &name) + ";");
    if adt.kind == AdtKind::Union {
        let with_payloads = (0..).zip(&adt.cases).filter(|(_, case)| !case.fields.is_empty());
        let cases =
            with_payloads.map(|(case, _)| format!("{} {};", braced("struct", fields(case)), names.case(id, case)));
        members.extend(["MxInt mx_tag;".into(), braced("union", cases) + " as;"]);
    } else {
        members.extend(fields(0));
    }
    out.structure(name, members);
}

/// A union's case with no payload is one immortal object.
pub(super) fn constructor(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: AdtId, case: u32) {
    let is_union = c.input.program.adts[id].kind == AdtKind::Union;
    let signature = Signature { params: fields(c, id, case), result: c.ty(&Ty::adt(id)) };
    let tag = c.need(Item::Struct(id));
    let mut lines = Vec::new();
    if is_union && signature.params.is_empty() {
        lines.push(format!("static struct {tag} only = {{.mx_count = MX_IMMORTAL, .mx_tag = {case}}};\nreturn &only;"));
    } else {
        lines.push(format!("struct {tag} *result = mx_alloc(cx, sizeof *result);\nresult->mx_count = 1;"));
        lines.extend(is_union.then(|| format!("result->mx_tag = {case};")));
        let path = c.case_path(id, case);
        lines.extend(signature.params.iter().map(|(_, field)| format!("result->{path}{field} = {field};")));
        lines.push("return result;".into());
    }
    out.helper(&format!("MX_INLINE {}", signature.head(name)), lines);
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
        if !declared.fields.iter().any(|field| program.is_counted(&field.ty)) {
            continue;
        }
        let path = c.case_path(id, case);
        let counted = declared
            .fields
            .iter()
            .zip(c.input.names.fields(id, case))
            .filter(|(field, _)| program.is_counted(&field.ty));
        let steps = counted.filter_map(|(field, name)| visit(c, field, &format!("object->{path}{name}")));
        cases.push((case, steps.collect::<Vec<_>>()));
    }
    if program.adts[id].kind != AdtKind::Union {
        return cases.into_iter().flat_map(|(_, steps)| steps).collect();
    }
    switch("object->mx_tag", cases).into_iter().collect()
}

/// A `switch` with these statements for some values, unless there are none.
pub(super) fn switch(value: &str, cases: Vec<(u32, Vec<String>)>) -> Option<String> {
    let cases = cases.into_iter().filter(|(_, steps)| !steps.is_empty());
    let cases: Vec<_> = cases.map(|(case, steps)| format!("case {case}: {} break;", steps.join(" "))).collect();
    (!cases.is_empty()).then(|| braced(&format!("switch ({value})"), cases))
}
