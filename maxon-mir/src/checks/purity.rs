//! E3064 and E3065: a pure call's result is always used, and any other is dropped only with `_ =`.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::ir::{LocalId, Rvalue, StatementKind};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let discards = view.body.statements().filter_map(|statement| match statement.kind {
        StatementKind::Discard { result, acknowledged } => check_discard(view, result, acknowledged),
        _ => None,
    });
    discards.collect()
}

fn check_discard(view: &FunctionView<'_>, result: LocalId, acknowledged: bool) -> Option<Diagnostic> {
    let operation = view.body.operation(*view.provenance.definitions(result).first()?)?;
    let (callee, is_pure) = match operation.rvalue {
        Rvalue::Call(call) => {
            let effects = view.facts.call_effects(view.node, operation.at);
            if effects.uncertain {
                return None;
            }
            (view.callee_name(call), !effects.observable && view.summary_at(operation.at).writes_nothing())
        }
        Rvalue::Intrinsic(intrinsic, _) => ("this call".into(), intrinsic.is_pure()),
        _ => return None,
    };
    if is_pure {
        let message = format!("{callee} has no effect but its result, which is thrown away");
        return Some(
            Diagnostic::new(Code::PURE_RESULT_DROPPED, operation.span, message)
                .with_help("use the result, or remove the call"),
        );
    }
    (!acknowledged).then(|| {
        Diagnostic::new(Code::RESULT_DROPPED, operation.span, format!("the result of {callee} is not used"))
            .with_help("to throw it away, write `_ = ` before the call")
    })
}
