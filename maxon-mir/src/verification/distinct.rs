//! The probes that compare two names which the analysis takes to be different records.
//!
//! A function is analysed without knowing whether its parameters are one record; its callers answer for that. So the
//! claim is only that two *new* records are different, or that one which has no other owner yet differs from all.

use std::collections::BTreeMap;

use maxon_syntax::SourceMap;

use super::Side;
use super::hooks::Probe;
use crate::FunctionView;
use crate::dataflow::Liveness;
use crate::explain::position;
use crate::facts::{Path, Root, Selector};
use crate::ir::{AdtKind, Id, LocalId, LocalKind, Location, Member, Rvalue, Ty};

/// A new name is compared with at most this many others, the latest, so that the code grows in step with the function.
const MOST_RIVALS: usize = 16;
/// How many fields deep a record without another owner is looked for.
const DEEPEST_FIELD: usize = 3;

pub(super) fn probes(view: &FunctionView<'_>, sources: &SourceMap) -> Vec<(Location, Side, Probe)> {
    let (body, objects, known) = (view.body, &view.trace.objects, values_of_names(view));
    let is_name = |local: LocalId| body.locals[local].name.is_some() && view.program.is_counted(&body.locals[local].ty);
    let (liveness, mut found) = (Liveness::of(body, is_name), Vec::new());
    let place = |span| position(sources, span).unwrap_or_default();
    for (at, binding) in view.trace.bindings().filter(|(_, binding)| has_identity(view, binding.local)) {
        let (right, own) = (binding.local, objects.records(&binding.objects));
        if own.is_empty() || own.iter().any(|object| !objects.root(object).is_new()) {
            continue;
        }
        let differs = |other: &Path| match other.root.is_new() {
            true => own.iter().all(|object| !may_be_one(view, &objects.path(object), other)),
            false => binding.sole_owner,
        };
        // What has been taken out of an array is owned outright, and may still be elsewhere too.
        let is_held_by_nothing = binding.sole_owner && own.iter().all(|object| objects.parent(object).is_none());
        let mut rivals = Vec::new();
        for left in liveness.after(body, at, is_name).iter().filter(|&left| left != right) {
            for (spelled, fields) in places_of_type(view, left, &body.locals[right].ty) {
                let is_distinct = || known.get(&left).is_some_and(|paths| paths.iter().all(differs));
                if if fields.is_empty() { is_distinct() } else { is_held_by_nothing } {
                    let (declared, name) = (place(body.locals[left].span), body.locals[right].label());
                    let report = format!("'{spelled}' at {declared} and '{name}' at {}", place(body.span_at(at)));
                    rivals.push((at, Side::After, Probe::Distinct { left, fields, right, report }));
                }
            }
        }
        found.extend(rivals.into_iter().rev().take(MOST_RIVALS));
    }
    found
}

/// The local itself and the fields inside it that have the type `wanted`, each as the source would spell it.
fn places_of_type(view: &FunctionView<'_>, local: LocalId, wanted: &Ty) -> Vec<(String, Vec<(Member, Ty)>)> {
    let (program, local) = (view.program, &view.body.locals[local]);
    let (mut pending, mut found) = (vec![(local.label().to_owned(), local.ty.clone(), Vec::new())], Vec::new());
    while let Some((spelled, ty, fields)) = pending.pop() {
        match &ty {
            _ if ty == *wanted => found.push((spelled, fields)),
            Ty::Adt(id, _) if program.adts[*id].kind == AdtKind::Record && fields.len() < DEEPEST_FIELD => {
                for (step, field) in program.members(&ty).into_iter().zip(program.adts[*id].fields()) {
                    pending.push((
                        format!("{spelled}.{}", field.name),
                        step.1.clone(),
                        [&fields[..], &[step]].concat(),
                    ));
                }
            }
            _ => {}
        }
    }
    found
}

/// Equal text, and values with nothing to write, may be merged or copied without the program seeing it.
fn has_identity(view: &FunctionView<'_>, local: LocalId) -> bool {
    let ty = &view.body.locals[local].ty;
    matches!(ty, Ty::Adt(..) | Ty::Array(_)) && view.program.is_mutable(ty)
}

/// All the records that each name is ever given. A variable that a callee or a closure may assign is left out.
fn values_of_names(view: &FunctionView<'_>) -> BTreeMap<LocalId, Vec<Path>> {
    let (body, objects) = (view.body, &view.trace.objects);
    let params = (0..view.function.declared_params().len() as u32)
        .map(|it| (LocalId::at(it as usize), vec![Path::of(Root::Param(it))]));
    let mut known: BTreeMap<_, _> = params.collect();
    for (_, binding) in view.trace.bindings() {
        known
            .entry(binding.local)
            .or_default()
            .extend(objects.records(&binding.objects).iter().map(|it| objects.path(it)));
    }
    for operation in body.operations() {
        let assigned: Vec<LocalId> = match operation.rvalue {
            Rvalue::Closure(_, captures) => captures.clone(),
            rvalue if let Some(call) = rvalue.call() => {
                let args =
                    view.summary_at(operation.at).rebinds.iter().filter_map(|index| call.args.get(index as usize));
                args.flat_map(|arg| view.provenance.locals(arg.value)).collect()
            }
            _ => Vec::new(),
        };
        assigned.iter().filter(|&&it| !body.locals[it].kind.is_immutable()).for_each(|local| _ = known.remove(local));
    }
    known.retain(|&local, paths| {
        !paths.is_empty() && has_identity(view, local) && !matches!(body.locals[local].kind, LocalKind::Capture { .. })
    });
    known
}

/// Whether two paths to new records may lead to one. The latest record of a loop becomes an earlier one in the next pass.
fn may_be_one(view: &FunctionView<'_>, left: &Path, right: &Path) -> bool {
    let (Root::Site { at, number, .. }, Root::Site { at: other_at, number: other_number, .. }) =
        (left.root, right.root)
    else {
        return true;
    };
    // The analysis claims nothing about sharing inside a reply.
    let may_get_reply =
        || view.facts.calls.target(view.node, at).is_some() && view.facts.call_effects(view.node, at).sends;
    let is_reply = || matches!(view.body.operation(at).map(|it| it.rvalue), Some(Rvalue::Send(_))) || may_get_reply();
    let right = &Path { root: left.root, ..right.clone() };
    let meets = |outer: &Path, inner: &Path| matches!(outer.steps_to(inner), Some([] | [Selector::Below]));
    at == other_at && (is_reply() || (number == other_number && (meets(left, right) || meets(right, left))))
}
