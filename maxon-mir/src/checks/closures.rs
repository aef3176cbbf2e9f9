//! E2015: a closure that may outlive its frame captures no promise and no by-reference parameter.
//!
//! Such a closure keeps its variables alive. It cannot do that for a parameter that stands for the caller's variable,
//! and a promise has only one owner.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::facts::Fate;
use crate::ir::{FunctionId, Id, LocalId, LocalKind, Operation, Rvalue};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for operation in view.body.operations().filter(|_| !view.facts.escapes.is_empty()) {
        if let Rvalue::Closure(closure, captures) = operation.rvalue {
            let mut captures = captures.iter().copied().enumerate();
            found.extend(captures.find_map(|capture| refusal(view, operation, closure.id, capture)));
        }
    }
    found
}

fn refusal(
    view: &FunctionView<'_>,
    operation: Operation<'_>,
    closure: FunctionId,
    (index, local): (usize, LocalId),
) -> Option<Diagnostic> {
    let (program, facts, captured) = (view.program, view.facts, &view.body.locals[local]);
    let is_kept =
        |test: fn(Fate) -> bool| program.is_captured_by(closure, index, &|it| facts.escapes.fate(it).is_some_and(test));
    let is_assigned = || {
        let position = program.functions[closure].declared_params().len() + index;
        facts.summary(view.id).rebinds.contains(local.index() as u32)
            || facts.summary(closure).rebinds.contains(position as u32)
    };
    let name = captured.label();
    let (what, help) = if captured.ty.is_promise() && is_kept(|fate| fate.leaves.is_some()) {
        ("promise", format!("await `{name}` first, and capture its result"))
    } else if captured.kind == LocalKind::Param && is_assigned() && is_kept(|_| true) {
        ("by-reference parameter", format!("copy `{name}` into a variable of this function, and capture that"))
    } else {
        return None;
    };
    let message = format!("a closure that may outlive its variables cannot capture the {what} `{name}`");
    let mut error =
        Diagnostic::new(Code::UNSUPPORTED, operation.span, message).with_label(captured.span, "declared here");
    if let Some(leaves) = facts.escapes.fate(closure).and_then(|fate| fate.leaves) {
        error = error.with_label(leaves, "the closure may leave its function here");
    }
    Some(error.with_help(help))
}
