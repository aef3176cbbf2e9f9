//! E3104 and E3074: a sandboxed target has no green threads, operating system or child processes.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::ir::{Origin, Rvalue};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let refusals = view.body.operations().filter_map(|operation| {
        let (code, what) = match operation.rvalue {
            Rvalue::Start(..) => (3104, "`async`".into()),
            Rvalue::Spawn(_) => (3104, "`spawn`".into()),
            Rvalue::Intrinsic(intrinsic, _) if intrinsic.waits() => (3104, "waiting for a promise".into()),
            Rvalue::Call(call) if view.program.functions[call.function()?].origin == Origin::Library => {
                let effects = view.facts.effects(call.function()?);
                let unavailable = effects.needs_os || effects.waits || effects.needs_processes;
                (if effects.needs_processes { 3074 } else { 3104 }, unavailable.then(|| view.callee_name(call))?)
            }
            _ => return None,
        };
        Some(
            Diagnostic::new(Code(code), operation.span, format!("{what} is not available on this target"))
                .with_help("build for a native target, or guard this code with `#if not os(Wasi)`"),
        )
    });
    refusals.collect()
}
