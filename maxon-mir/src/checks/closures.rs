//! E3099: a closure that captures variables never outlives the frame that holds them.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::facts::Root;
use crate::facts::alias::{Keeper, Object};
use crate::ir::{LocalId, Rvalue};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (_, keep) in view.trace.keeps() {
        let fate = match keep.keeper {
            Keeper::Capture => continue,
            Keeper::Store => "stored",
            Keeper::Callee | Keeper::View => "passed to a function that keeps it",
            Keeper::Coroutine => "passed to a coroutine",
            Keeper::Caller => "returned",
        };
        if let Some(captured) = keep.objects.iter().find_map(|object| first_capture(view, object)) {
            let captured = &view.body.locals[captured];
            let name = captured.label();
            found.push(
                Diagnostic::new(
                    Code::CLOSURE_ESCAPES,
                    keep.span,
                    format!("a closure that captures `{name}` cannot be {fate}"),
                )
                .with_label(captured.span, format!("`{name}` lives only as long as this function runs"))
                .with_help(format!("make `{name}` a parameter of the closure, or keep it in a record with a method")),
            );
        }
    }
    found
}

fn first_capture(view: &FunctionView<'_>, object: Object) -> Option<LocalId> {
    let objects = &view.trace.objects;
    let (Root::Site { at, .. }, None) = (objects.root(object), objects.parent(object)) else { return None };
    let Rvalue::Closure(_, captures) = view.body.operation(at)?.rvalue else { return None };
    captures.first().copied()
}
