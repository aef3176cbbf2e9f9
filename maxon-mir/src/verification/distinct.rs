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
use crate::ir::{Id, LocalId, LocalKind, Location, Rvalue, Ty};

/// A new name is compared with at most this many others, the latest, so that the code grows in step with the function.
const MOST_RIVALS: usize = 16;

pub(super) fn probes(view: &FunctionView<'_>, sources: &SourceMap) -> Vec<(Location, Side, Probe)> {
    let (body, known) = (view.body, values_of_names(view));
    let is_known = |local| known.contains_key(&local);
    let liveness = Liveness::of(body, is_known);
    let mut found = Vec::new();
    for (at, binding) in view.trace.bindings().filter(|(_, binding)| has_identity(view, binding.local)) {
        let own: Vec<Path> =
            view.trace.objects.records(&binding.objects).iter().map(|it| view.trace.objects.path(it)).collect();
        if own.is_empty() || own.iter().any(|path| !path.root.is_new()) {
            continue;
        }
        let differs = |other: &Path| match other.root.is_new() {
            true => own.iter().all(|path| !may_be_one(view, path, other)),
            false => binding.sole_owner,
        };
        let is_rival = |&other: &LocalId| {
            other != binding.local
                && body.locals[other].ty == body.locals[binding.local].ty
                && known[&other].iter().all(differs)
        };
        let rivals: Vec<_> = liveness.after(body, at, is_known).iter().filter(is_rival).collect();
        for &left in rivals.iter().rev().take(MOST_RIVALS) {
            let name = |local: LocalId, span| {
                format!("'{}' at {}", body.locals[local].label(), position(sources, span).unwrap_or_default())
            };
            let report =
                format!("{} and {}", name(left, body.locals[left].span), name(binding.local, body.span_at(at)));
            found.push((at, Side::After, Probe::Distinct { left, right: binding.local, report }));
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
