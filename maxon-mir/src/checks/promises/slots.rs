//! E3141: which of the library's ways to read a promise out of a collection name its slot, and which copy it.

use maxon_syntax::{Code, Diagnostic};

use super::super::FunctionView;
use crate::ir::{Call, Intrinsic, LocalId, LocalKind, Operand, Operation, Origin, Rvalue, Ty};

/// Reads that name their slot.
const NAMED_READS: [&str; 4] = ["Array.get", "Array.first", "ArrayIterator.current", "ArrayIterator.peek"];

/// Reads that cannot.
const UNNAMED_READS: [&str; 7] =
    ["Array.last", "List.get", "List.first", "List.last", "ListIterator.current", "Map.get", "MapIterator.current"];

/// The methods that put their receiver's elements, or their argument's, in a second collection.
const COPYING_METHODS: [&str; 8] = ["clone", "slice", "append", "from", "filter", "map", "growFilled", "refill"];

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
    let index = match (library_name(view, call).filter(|name| NAMED_READS.contains(name))?, call.args.get(1)) {
        ("Array.first", _) => Some(0),
        ("Array.get", Some(arg)) if let Operand::Int(index) = arg.value => Some(index),
        _ => None,
    };
    Some(call.args[0].value.local().zip(index))
}

fn library_name<'a>(view: &FunctionView<'a>, call: &Call) -> Option<&'a str> {
    let function = &view.program.functions[call.function()?];
    (function.origin == Origin::Library).then_some(&function.name)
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
        Rvalue::Call(call) => {
            let name = library_name(view, call)?;
            if UNNAMED_READS.contains(&name) {
                return is_promise_or_pair.then(|| unnamed(&format!("`{name}`")));
            }
            let copies = COPYING_METHODS.contains(&name.rsplit('.').next()?) && name != "List.append";
            (copies && call.args.iter().any(|arg| holds_promise(view.body.type_of(arg.value)))).then(copied)
        }
        copy if target.kind == LocalKind::Binding && is_promise_or_pair && !target.ty.is_promise() => {
            let sources = view.provenance.sources(copy.copied_local()?.into());
            let mut calls = sources.iter().filter_map(|source| view.body.operation(source.operation?)?.rvalue.call());
            calls.any(|call| library_name(view, call).is_some()).then(|| unnamed("a pair that is bound whole"))
        }
        _ => None,
    }
}
