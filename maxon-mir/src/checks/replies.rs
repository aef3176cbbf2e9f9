//! What a handler hands back: E3137 for a reply with another owner or a capturing closure, and E3138 for one with an
//! OS handle.
//!
//! A reply is new, or else it is an argument that every sender has moved and that the handler has not stored.

use maxon_syntax::{Code, Diagnostic, Span};
use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;

use super::FunctionView;
use super::chain::with_origin;
use crate::facts::alias::Handover;
use crate::facts::{CallGraph, CallKind, Root};
use crate::ir::{Location, Mode, Program, Rvalue, TerminatorKind, Ty};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let service = view.function.params.first().and_then(|receiver| view.program.service(&receiver.ty));
    if service.is_some_and(|service| service.messages.contains(&view.id)) {
        found.extend(view.trace.handovers().filter_map(|(at, handover)| check_reply(view, at, handover)));
    }
    for operation in view.body.operations() {
        if let Rvalue::Spawn(state) = operation.rvalue {
            found.extend(unwalkable_reply(view.program, view.body.type_of(state.value), operation.span));
        }
    }
    found
}

fn check_reply(view: &FunctionView<'_>, at: Location, reply: &Handover) -> Option<Diagnostic> {
    let TerminatorKind::Return(value) = view.body.terminator(at)? else { return None };
    let refuse = |why: &str| {
        let message = format!("{} {why}, so it cannot be a reply", view.provenance.describe(*value));
        Diagnostic::new(Code::REPLY_SHARES_STATE, view.body.span_at(at), message)
    };
    if reply.holds_closure {
        return Some(
            refuse("is or holds a closure that captures variables").with_help("reply with the captured values"),
        );
    }
    // A generic reply is copied or walked at the type that the `spawn` fixes.
    if reply.sole_owner || matches!(view.function.result, Ty::Param(_) | Ty::Function(_)) {
        return None;
    }
    let Some(arguments) = returned_arguments(view, reply) else {
        let note = "a reply moves to the sender, so it must share nothing with the service's state or the message";
        let error = with_origin(refuse("may have another owner"), view, *value, &reply.value);
        return Some(error.with_note(note).with_help("return a `.clone()` of it"));
    };
    let lent = arguments.into_iter().find_map(|index| first_loan(view, index))?;
    Some(
        refuse("may be lent")
            .with_label(lent, "this send lends it")
            .with_help("send a `var`, which moves, or return a `.clone()` of it"),
    )
}

/// The positions of the message's arguments that a reply may be, if it is otherwise new and none of them is stored.
fn returned_arguments(view: &FunctionView<'_>, reply: &Handover) -> Option<Vec<usize>> {
    let (objects, links) = (&view.trace.objects, &view.facts.summary(view.id).links);
    let is_stored = |param| {
        links.iter().any(|(holder, _, held)| held.root == param && ![param, Root::RESULT].contains(&holder.root))
    };
    let mut arguments = Vec::new();
    for object in reply.value.iter() {
        match (objects.root(object), objects.parent(object)) {
            (param @ Root::Param(index @ 1..), None) if !view.function.result.is_text() && !is_stored(param) => {
                arguments.push(index as usize - 1);
            }
            (root, None) if root.is_new() => {}
            _ => return None,
        }
    }
    Some(arguments)
}

/// The first argument that some send lends to this handler at position `index`.
fn first_loan(view: &FunctionView<'_>, index: usize) -> Option<Span> {
    let calls = &view.facts.calls;
    let sends = calls.graph.edges_directed(CallGraph::node(view.id), Incoming);
    let senders =
        sends.filter(|edge| edge.weight().kind == CallKind::Send).filter_map(|it| calls.function(it.source()));
    let operations = senders.filter_map(|sender| view.program.functions[sender].body()).flat_map(|it| it.operations());
    let messages = operations.filter_map(|it| it.rvalue.message()).filter(|message| message.handler.id == view.id);
    messages.map(|message| message.args[index]).filter(|arg| arg.mode == Mode::Lent).map(|arg| arg.span).min()
}

fn unwalkable_reply(program: &Program, state: &Ty, spawn: Span) -> Option<Diagnostic> {
    let (service, (_, args)) = (program.service(state)?, state.head()?);
    let mut handlers = service.messages.iter().map(|&handler| &program.functions[handler]);
    let handler =
        handlers.find(|handler| program.holds(&handler.result.substitute(args), |ty| program.is_os_handle(ty)))?;
    let message = format!("the reply of `{}` would hold an OS handle", handler.name);
    Some(
        Diagnostic::new(Code::SENT_VALUE_SHARED, spawn, message)
            .with_help("keep the socket or process inside the service, and reply with what it reads"),
    )
}
