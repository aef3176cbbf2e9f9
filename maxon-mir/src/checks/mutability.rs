//! E3019: nothing immutable is given to a parameter that the callee assigns or writes into.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use super::chain::with_steps;
use crate::explain::{Deed, Trails};
use crate::facts::{Root, Source, WriteKind};
use crate::ir::{Call, Mode, Operation, Receiver};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for operation in view.body.operations() {
        let Some(call) = operation.rvalue.call() else { continue };
        let summary = view.summary_at(operation.at);
        if summary.writes_nothing() {
            continue;
        }
        for (index, arg) in call.args.iter().enumerate() {
            let is_assigned = summary.rebinds.contains(index as u32) && arg.mode != Mode::Converted;
            if is_assigned || summary.writes_param(index) == Some(WriteKind::Direct) {
                let sources = view.provenance.sources(arg.value);
                found.extend(sources.iter().find_map(|source| refusal(view, operation, call, index, source)));
            }
        }
    }
    found
}

fn refusal(
    view: &FunctionView<'_>,
    operation: Operation<'_>,
    call: &Call,
    index: usize,
    source: &Source<'_>,
) -> Option<Diagnostic> {
    let callee = view.callee_name(call);
    let is_mutator =
        index == 0 && call.function().is_some_and(|id| view.program.functions[id].receiver == Receiver::Collection);
    let action =
        if is_mutator { format!("{callee} changes its receiver") } else { format!("{callee} writes this argument") };
    let error = |what: String| {
        let error =
            Diagnostic::new(Code::IMMUTABLE_WRITTEN, operation.span, format!("{action}, but {what} is immutable"));
        let written = (call.args[index].value, Root::Param(index as u32));
        with_steps(error, view, &Trails::inside_call(view, operation.at, written, Deed::Writes))
    };

    if let Some(subject) = source.subject.filter(|&subject| view.provenance.is_immutable(subject)) {
        let (name, declared) = view.provenance.declaration(subject);
        let error = error(format!("`{name}`"))
            .with_help(format!("make `{name}` a `var`, or work on a `var` that holds `{name}.clone()`"));
        // A folded constant is declared where it is used.
        let is_elsewhere = !operation.span.contains(declared);
        return Some(if is_elsewhere { error.with_label(declared, "declared immutable here") } else { error });
    }
    let field = source.immutable_field?;
    Some(error(format!("the field `{field}`")).with_help(format!("declare `{field}` with `var`")))
}
