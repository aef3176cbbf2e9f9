//! E3104 and E3074: a sandboxed target has no green threads, operating system or child processes.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::ir::{Concurrency, Origin, Rvalue};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let refusals = view.body.operations().filter_map(|operation| {
        let (code, what) = match operation.rvalue {
            Rvalue::Start(Concurrency::Coroutine | Concurrency::Task, _) => (Code::NOT_ON_TARGET, "`async`".into()),
            Rvalue::Spawn(_) => (Code::NOT_ON_TARGET, "`spawn`".into()),
            Rvalue::Intrinsic(intrinsic, _) if intrinsic.waits() => {
                (Code::NOT_ON_TARGET, "waiting for a promise".into())
            }
            Rvalue::Call(call) if view.program.functions[call.function()?].origin == Origin::Library => {
                let effects = view.facts.effects(call.function()?);
                let unavailable = effects.needs_os || effects.waits || effects.needs_processes;
                (
                    if effects.needs_processes { Code::NO_PROCESSES } else { Code::NOT_ON_TARGET },
                    unavailable.then(|| view.callee_name(call))?,
                )
            }
            Rvalue::Call(call) if view.program.functions[call.function()?].foreign()?.is_blocking => {
                (Code::NOT_ON_TARGET, "a `blocking` call".into())
            }
            _ => return None,
        };
        Some(
            Diagnostic::new(code, operation.span, format!("{what} is not available on this target"))
                .with_help("build for a native target, or guard this code with `#if not os(Wasi)`"),
        )
    });
    refusals.collect()
}
