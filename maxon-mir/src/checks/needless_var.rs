//! E3077: a `var` is assigned, written or moved somewhere, or else it should be a `let`.

use maxon_syntax::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use super::FunctionView;
use crate::facts::alias::{Event, Object};
use crate::ir::{Call, Callee, Id, Intrinsic, LocalId, LocalKind, Operand, Place, Receiver, Rvalue, Ty};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let body = view.body;
    let is_candidate =
        |local: LocalId| body.locals[local].kind == LocalKind::Var && view.provenance.definitions(local).len() == 1;
    if view.facts.effects(view.id).uncertain || !body.locals.iter().any(|(local, _)| is_candidate(local)) {
        return Vec::new();
    }
    let (needed, uses) = (needs_var(view), body.use_counts());
    let needless =
        body.locals.iter().filter(|&(id, _)| is_candidate(id) && uses[id.index()] > 0 && !needed.contains(&id));
    let report = |(_, local): (LocalId, &crate::ir::Local)| {
        Diagnostic::new(Code::NEEDLESS_VAR, local.span, format!("`{}` is a `var` that never changes", local.label()))
            .with_help(format!("declare it with `let {}`", local.label()))
    };
    needless.map(report).collect()
}

/// The variables that are mutated, or that would mean something else as a `let`.
fn needs_var(view: &FunctionView<'_>) -> FxHashSet<LocalId> {
    let (trace, provenance) = (view.trace, &view.provenance);
    let mut needed = FxHashSet::default();
    let mut touched = FxHashSet::<Object>::default();
    for (_, event) in &trace.events {
        match event {
            Event::Write(write) => {
                needed.extend(provenance.locals(write.through));
                touched.extend(write.objects.iter().flat_map(|object| trace.objects.ancestry(object)));
            }
            // Once it is stored, a write through the other holder would conflict with a `let`.
            Event::Keep(keep) if keep.keeper.is_lasting() => needed.extend(provenance.locals(keep.value)),
            _ => {}
        }
    }
    needed.extend(
        trace
            .bindings()
            .filter(|(_, bound)| bound.objects.iter().any(|it| touched.contains(&it)))
            .map(|(_, bound)| bound.local),
    );
    // What a socket or a pending promise stands for changes as it is used, although its record does not.
    let is_live = |ty: &Ty| matches!(ty, Ty::Resource | Ty::Promise(_));
    let vars = view.body.locals.iter().filter(|(_, local)| local.kind == LocalKind::Var && !local.ty.is_promise());
    needed.extend(vars.filter(|(_, local)| view.program.holds(&local.ty, is_live)).map(|(id, _)| id));
    for operation in view.body.operations() {
        match operation.rvalue {
            Rvalue::Move(local) | Rvalue::Shutdown(local) => _ = needed.insert(*local),
            Rvalue::Await(promise) | Rvalue::Cancel(promise) => needed.extend(provenance.locals((*promise).into())),
            Rvalue::Send(message) => needed.extend(provenance.locals(message.handle.value)),
            Rvalue::Closure(closure, captures) if !view.facts.summary(closure.id).writes_nothing() => {
                needed.extend(captures)
            }
            used if let Some(record) = receiver_or_loop_source(view, used) => needed.extend(provenance.locals(record)),
            copy if view.body.locals[operation.target].kind == LocalKind::Var => {
                let is_record = view.program.is_counted(&view.body.locals[operation.target].ty);
                needed.extend(
                    copy.copied_local().filter(|_| is_record).into_iter().flat_map(|it| provenance.locals(it.into())),
                );
            }
            _ => {}
        }
    }
    // The payloads of a `let` cannot be written. Inner matches come later, and pass the need on to outer ones.
    for operation in Vec::from_iter(view.body.operations()).into_iter().rev() {
        if let Rvalue::Load(Place::Field(union, _)) = *operation.rvalue
            && view.body.locals[operation.target].kind == LocalKind::WritableBinding
            && needed.contains(&operation.target)
        {
            needed.extend(provenance.locals(union.into()));
        }
    }
    needed
}

/// The record that an operation calls a method on, or loops over. Whether that changes it is the method's own affair,
/// so either keyword will do.
fn receiver_or_loop_source(view: &FunctionView<'_>, operation: &Rvalue) -> Option<Operand> {
    let is_method = |call: &Call| match &call.callee {
        Callee::Function(callee) => view.program.functions[callee.id].receiver != Receiver::None,
        Callee::Requirement(..) => true,
        Callee::Value(_) => false,
    };
    let subject = match operation {
        Rvalue::Call(call) if is_method(call) => call.args.first()?.value,
        Rvalue::Clone(original) => *original,
        Rvalue::Intrinsic(Intrinsic::ArrayLength, operands) => operands[0],
        _ => return None,
    };
    let ty = view.body.type_of(subject);
    (view.program.is_counted(ty) || matches!(ty, Ty::Adt(..))).then_some(subject)
}
