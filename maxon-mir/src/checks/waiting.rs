//! E3073: `async` starts only a function that can wait. E2015: one that assigns a parameter gets no variable for it.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::facts::Source;
use crate::ir::{Call, Concurrency, Mode, Operation, Rvalue};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for operation in view.body.operations() {
        let Rvalue::Start(Concurrency::Coroutine, call) = operation.rvalue else { continue };
        let effects = view.facts.call_effects(view.node, operation.at);
        if !effects.waits && !effects.uncertain {
            let callee = view.callee_name(call);
            found.push(
                Diagnostic::new(
                    Code::NEEDLESS_ASYNC,
                    operation.span,
                    format!("{callee} never yields, so `async` has nothing to overlap"),
                )
                .with_note("a coroutine must be able to sleep, await, yield, or use a file, socket or process")
                .with_help(format!("call {callee} directly, or `spawn` a service to compute in parallel")),
            );
        }
        found.extend(lost_assignment(view, call, operation));
    }
    found
}

/// A coroutine can outlive the variable that a plain call would assign, so it works on a copy that nobody would see.
fn lost_assignment(view: &FunctionView<'_>, call: &Call, operation: Operation<'_>) -> Option<Diagnostic> {
    let assigned = view.summary_at(operation.at).rebinds.iter().filter_map(|index| call.args.get(index as usize));
    let mut assigned = assigned.filter(|arg| arg.mode != Mode::Converted);
    let is_place = |source: &Source<'_>| source.subject.is_some_and(|subject| !view.provenance.is_immutable(subject));
    let arg = assigned.find(|arg| view.provenance.sources(arg.value).iter().any(is_place))?;
    let (callee, what) = (view.callee_name(call), view.provenance.describe(arg.value));
    Some(
        Diagnostic::new(
            Code::UNSUPPORTED,
            operation.span,
            format!("{callee} assigns {what}, which a coroutine cannot do"),
        )
        .with_note("the coroutine may outlive the variable")
        .with_help("return the new value, or pass a record and assign its field"),
    )
}
