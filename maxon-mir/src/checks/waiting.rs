//! E3073: `async` starts only a function that can wait.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::ir::{Concurrency, Rvalue};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for operation in view.body.operations() {
        let Rvalue::Start(Concurrency::Coroutine, call) = operation.rvalue else { continue };
        let effects = view.facts.call_effects(view.program, view.body, call);
        if !effects.waits && !effects.uncertain {
            let callee = view.callee_name(call);
            found.push(
                Diagnostic::new(
                    Code(3073),
                    operation.span,
                    format!("{callee} never yields, so `async` has nothing to overlap"),
                )
                .with_note("a coroutine must be able to sleep, await, yield, or use a file, socket or process")
                .with_help(format!("call {callee} directly, or `spawn` a service to compute in parallel")),
            );
        }
    }
    found
}
