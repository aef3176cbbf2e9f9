//! E3070 for loops: a `for` walks an array or list by position, so nothing shifts its elements while the loop goes on.
//!
//! The rule follows names and fields, through calls, and so refuses only what is surely the same collection.

use maxon_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::FunctionView;
use crate::dataflow::Liveness;
use crate::facts::{Root, Subject};
use crate::ir::{
    Call, ElementUse, FunctionId, Id, Intrinsic, LocalId, LocalKind, Location, Member, Operand, Operation, Origin,
    Place, Rvalue,
};

/// A variable and the fields that lead on from it, such as `self.queue.jobs`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Access {
    start: Subject,
    fields: Vec<Member>,
}

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let loops: Vec<_> = view.body.operations().filter_map(|operation| walked(view, operation)).collect();
    if loops.is_empty() {
        return Vec::new();
    }
    let liveness = Liveness::of(view.body, |local| loops.iter().any(|(cursor, ..)| *cursor == local));
    // The loop goes on after `at` if its cursor has a value there, and is read again.
    let goes_on = |cursor: LocalId, at: Location| {
        let starts_later = view.provenance.definitions(cursor).iter().any(|it| it.block == at.block && *it >= at);
        !starts_later && liveness.at_end(at.block).contains(cursor)
    };
    let mut found = Vec::new();
    for (cursor, collection, header) in &loops {
        if let Subject::Local(variable) = collection.start
            && view.provenance.definitions(variable).iter().any(|&at| goes_on(*cursor, at))
        {
            // The name is assigned inside the loop, so it may stand for another collection by then.
            continue;
        }
        let mut calls = writing_calls(view).filter(|(at, _)| goes_on(*cursor, *at));
        if let Some((at, call)) = calls.find(|(_, call)| shifts(view, call, collection, &mut FxHashSet::default())) {
            let message = format!("{} shifts the elements that a loop is walking over", view.callee_name(call));
            found.push(
                Diagnostic::new(Code::CHANGED_WHILE_BORROWED, view.body.span_at(at), message)
                    .with_label(*header, "this loop would skip or repeat some of them")
                    .with_help("loop over a `.clone()`, keep an index in a `while` loop, or `break` after the change"),
            );
        }
    }
    found
}

/// If this operation belongs to a `for` loop over a named collection: the temporary that the loop reads on each pass,
/// the collection, and where the loop names it.
fn walked(view: &FunctionView<'_>, operation: Operation<'_>) -> Option<(LocalId, Access, Span)> {
    let is_temporary = |local: &LocalId| view.body.locals[*local].kind == LocalKind::Temporary;
    let (cursor, collection) = match operation.rvalue {
        Rvalue::Intrinsic(Intrinsic::ArrayLength, operands) => (operands[0].local().filter(is_temporary)?, operands[0]),
        Rvalue::Use(Operand::Local(made)) if is_temporary(&operation.target) => {
            let call = definition(view, *made)?.call()?;
            let is_iterator = element_use(view, call) == Some(ElementUse::WalksByPosition);
            (operation.target, call.args.first().filter(|_| is_iterator)?.value)
        }
        _ => return None,
    };
    Some((cursor, access(view, collection)?, view.body.locals[cursor].span))
}

fn element_use(view: &FunctionView<'_>, call: &Call) -> Option<ElementUse> {
    view.program.functions[call.function()?].element_use
}

/// The one operation that assigns a temporary.
fn definition<'a>(view: &FunctionView<'a>, local: LocalId) -> Option<&'a Rvalue> {
    match view.provenance.definitions(local) {
        &[at] if view.body.locals[local].kind == LocalKind::Temporary => Some(view.body.operation(at)?.rvalue),
        _ => None,
    }
}

fn access(view: &FunctionView<'_>, operand: Operand) -> Option<Access> {
    let (mut local, mut fields) = (operand.local()?, Vec::new());
    while view.body.locals[local].kind == LocalKind::Temporary {
        local = match *definition(view, local)? {
            Rvalue::Use(source) => source.local()?,
            Rvalue::Load(Place::Field(base, member)) => {
                fields.insert(0, member);
                base
            }
            Rvalue::Load(Place::Global(global)) => return Some(Access { start: Subject::Global(global), fields }),
            _ => return None,
        };
    }
    Some(Access { start: Subject::Local(local), fields })
}

/// The calls that may write a record.
fn writing_calls<'a>(view: &FunctionView<'a>) -> impl Iterator<Item = (Location, &'a Call)> {
    view.body.operations().filter_map(|operation| match operation.rvalue {
        Rvalue::Call(call) if !view.summary_at(operation.at).writes.is_empty() => Some((operation.at, call)),
        _ => None,
    })
}

/// Whether `call`, or anything that it calls, shifts the elements of `target`. `seen` has what was asked already.
fn shifts(view: &FunctionView<'_>, call: &Call, target: &Access, seen: &mut FxHashSet<(FunctionId, Access)>) -> bool {
    let Some(callee) = call.function() else { return false };
    // The names that the callee has for the target.
    let mut names = Vec::new();
    for (index, arg) in call.args.iter().enumerate() {
        let given = access(view, arg.value).filter(|given| given.start == target.start);
        let rest = given.and_then(|given| target.fields.strip_prefix(&given.fields[..]));
        names.extend(rest.map(|rest| Access { start: Subject::Local(LocalId::at(index)), fields: rest.to_vec() }));
    }
    if view.program.functions[callee].origin == Origin::Library {
        let receiver = Access { start: Subject::Local(LocalId::at(0)), fields: Vec::new() };
        return element_use(view, call) == Some(ElementUse::ShiftsElements) && names.contains(&receiver);
    }
    if let Subject::Global(global) = target.start
        && view.facts.summary(callee).writes.iter().any(|(path, _)| path.root == Root::Global(global))
    {
        names.push(target.clone());
    }
    names.retain(|name| seen.insert((callee, name.clone())));
    let Some(inner) = (!names.is_empty()).then(|| FunctionView::of(view.program, view.facts, callee)).flatten() else {
        return false;
    };
    names.iter().any(|name| writing_calls(&inner).any(|(_, call)| shifts(&inner, call, name, seen)))
}
