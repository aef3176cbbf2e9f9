//! E3141: which of the library's ways to read a promise out of a collection name its slot, and which copy it.

use maxon_syntax::{Code, Diagnostic};

use super::super::FunctionView;
use crate::ir::{Call, ElementUse, FunctionId, Intrinsic, LocalId, LocalKind, Operand, Operation, Origin, Rvalue, Ty};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    view.body.operations().filter_map(|operation| refusal(view, operation)).collect()
}

/// Whether an operation reads a slot, and if so which, where the array and the index are both plain to see.
pub(super) fn read_by(view: &FunctionView<'_>, operation: &Rvalue) -> Option<Option<(LocalId, i64)>> {
    let call = match operation {
        Rvalue::Intrinsic(Intrinsic::ArrayGet, _) => return Some(None),
        Rvalue::Call(call) => call,
        _ => return None,
    };
    let index = match (element_use(view, call)?, call.args.get(1)) {
        (ElementUse::ReadsFirstSlot, _) => Some(0),
        (ElementUse::ReadsIndexedSlot, Some(arg)) if let Operand::Int(index) = arg.value => Some(index),
        (ElementUse::ReadsIndexedSlot | ElementUse::ReadsSlot, _) => None,
        _ => return None,
    };
    Some(call.args[0].value.local().zip(index))
}

fn element_use(view: &FunctionView<'_>, call: &Call) -> Option<ElementUse> {
    view.program.functions[call.function()?].element_use
}

fn refusal(view: &FunctionView<'_>, operation: Operation<'_>) -> Option<Diagnostic> {
    let holds_promise = |ty: &Ty| view.program.holds(ty, Ty::is_promise);
    let target = &view.body.locals[operation.target];
    let is_promise_or_pair =
        target.ty.is_promise() || matches!(&target.ty, Ty::Tuple(items) if items.iter().any(Ty::is_promise));
    let unnamed = |what: &str| {
        Diagnostic::new(Code::UNKNOWN_PROMISE_SLOT, operation.span, format!("{what} cannot name the slot that holds the promise"))
            .with_help("keep promises in an array and read them with `get`, `first` or `for`, or take them out with `pop` or `remove`")
    };
    let copied = || {
        Diagnostic::new(Code::UNKNOWN_PROMISE_SLOT, operation.span, "this would copy a promise, which has one owner")
            .with_help("move the promises one by one, with `pop` or `remove`")
    };
    match operation.rvalue {
        Rvalue::Clone(_) => holds_promise(&target.ty).then(copied),
        Rvalue::Call(call) => match element_use(view, call)? {
            ElementUse::ReadsElement => is_promise_or_pair.then(|| unnamed(&view.callee_name(call))),
            ElementUse::CopiesElements => {
                call.args.iter().any(|arg| holds_promise(view.body.type_of(arg.value))).then(copied)
            }
            _ => None,
        },
        copy if target.kind == LocalKind::Binding && is_promise_or_pair && !target.ty.is_promise() => {
            let sources = view.provenance.sources(copy.copied_local()?.into());
            let mut calls = sources.iter().filter_map(|source| view.body.operation(source.operation?)?.rvalue.call());
            let is_library = |id: FunctionId| view.program.functions[id].origin == Origin::Library;
            calls.any(|call| call.function().is_some_and(is_library)).then(|| unnamed("a pair that is bound whole"))
        }
        _ => None,
    }
}
