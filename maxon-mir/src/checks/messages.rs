//! What is sent or spawned: E3138 for an argument or state with another owner, an OS handle or a capturing closure,
//! and E3019 or E3160 for a handler that writes or keeps what it is lent.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use super::chain::{with_deed, with_keep, with_origin};
use crate::explain::Deed;
use crate::facts::alias::Handover;
use crate::facts::{Path, Root, Selector, Subject, type_along};
use crate::ir::{Argument, LocalKind, Message, Mode, Operand, Rvalue, Ty};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let check = |(at, handover)| check_argument(view, view.body.operation(at)?.rvalue, handover);
    view.trace.handovers().filter_map(check).chain(sent_pointers(view)).collect()
}

/// A C pointer is a plain word, of which the alias analysis records no hand-over.
fn sent_pointers<'a>(view: &'a FunctionView<'_>) -> impl Iterator<Item = Diagnostic> + 'a {
    let sent = view.body.operations().filter_map(|operation| operation.rvalue.message()).flat_map(|it| &it.args);
    let is_pointer = |ty: &Ty| view.program.is_os_handle(ty) && !view.program.is_counted(ty);
    sent.filter(move |arg| is_pointer(view.body.type_of(arg.value))).map(|arg| {
        Diagnostic::new(Code::SENT_VALUE_SHARED, arg.span, "a `CPointer` cannot cross a message")
            .with_help("get the pointer from C inside the service that uses it")
    })
}

fn check_argument(view: &FunctionView<'_>, operation: &Rvalue, handover: &Handover) -> Option<Diagnostic> {
    let arg = operation.arguments()[handover.index];
    let ty = view.body.type_of(arg.value);
    // Handles are counted atomically, so a name that once owned one may go on handing it out.
    let is_own_handle = matches!(ty, Ty::Handle(_)) && arg.value.local().is_some_and(|local| view.owns_outright(local));
    let is_owned = handover.sole_owner || is_own_handle || is_part_of_temporary(view, arg, handover);
    if !is_owned && !matches!(ty, Ty::Function(_)) {
        return Some(with_origin(second_owner(view, operation, arg), view, arg.value, &handover.value));
    }
    // One that a factory keeps is reported with the state.
    if handover.holds_closure && arg.mode != Mode::Surrendered {
        let message = format!("{} holds a closure that captures variables", view.provenance.describe(arg.value));
        return Some(
            Diagnostic::new(Code::SENT_VALUE_SHARED, arg.span, format!("{message}, so it cannot go to a service"))
                .with_help("keep the captured values in fields, and use a plain function or a method"),
        );
    }
    // A factory may open a socket for its own state, but is given none.
    if !matches!(operation, Rvalue::Spawn(_)) && holds_resource(view, arg.value) {
        let what = view.provenance.describe(arg.value);
        return Some(
            Diagnostic::new(
                Code::SENT_VALUE_SHARED,
                arg.span,
                format!("{what} holds an OS handle, which cannot cross a message"),
            )
            .with_help("open the socket or process inside the service that uses it"),
        );
    }
    abused_loan(view, operation.message().filter(|_| arg.mode == Mode::Lent)?, handover.index)
}

/// A factory may take a field of a new value that has no name, since that is gone before the state is walked.
fn is_part_of_temporary(view: &FunctionView<'_>, arg: Argument, handover: &Handover) -> bool {
    arg.mode == Mode::Surrendered
        && view.provenance.sources(arg.value).iter().all(|source| source.subject.is_none() && source.through_field)
        && handover.graph.iter().all(|object| view.trace.objects.root(object).is_new())
}

fn second_owner(view: &FunctionView<'_>, operation: &Rvalue, arg: Argument) -> Diagnostic {
    if matches!(operation, Rvalue::Spawn(_)) {
        return Diagnostic::new(
            Code::SENT_VALUE_SHARED,
            arg.span,
            "this factory's result may have another owner, so it cannot become a service",
        )
        .with_help("return a new record from the factory without storing it anywhere else");
    }
    let value = view.provenance.variable(arg.value).map_or(arg.value, Operand::Local);
    let what = view.provenance.describe(value);
    let mut error = Diagnostic::new(
        Code::SENT_VALUE_SHARED,
        arg.span,
        format!("{what} may have another owner, so it cannot be sent to a service"),
    );
    let keeper =
        view.trace.keeps().find(|(_, keep)| keep.keeper.is_lasting() && keep.value == value && keep.span != arg.span);
    if let Some((at, keep)) = keeper {
        error = with_keep(error.with_label(keep.span, "it gains another owner here"), view, at, keep);
    } else if let Some(Subject::Local(local)) = view.provenance.sources(value).first().and_then(|source| source.subject)
        && view.body.locals[local].kind == LocalKind::Param
    {
        error = error.with_label(view.body.locals[local].span, "a parameter belongs to the caller");
    }
    error.with_help("send a `.clone()` of it")
}

/// Whether a value holds an OS handle at the type that it had before any conversion to an interface.
fn holds_resource(view: &FunctionView<'_>, value: Operand) -> bool {
    let definitions = value.local().map_or(&[][..], |local| view.provenance.definitions(local));
    let unwrapped = definitions.iter().filter_map(|&at| match view.body.operation(at)?.rvalue {
        Rvalue::Wrap(inner, _) => Some(*inner),
        _ => None,
    });
    unwrapped
        .chain([value])
        .any(|value| view.program.holds(view.body.type_of(value), |ty| view.program.is_os_handle(ty)))
}

fn abused_loan(view: &FunctionView<'_>, message: &Message, index: usize) -> Option<Diagnostic> {
    let (arg, handler) = (message.args[index], &view.program.functions[message.handler.id]);
    let (summary, param) = (view.facts.summary(message.handler.id), Root::Param(index as u32 + 1));
    let what = view.provenance.describe(arg.value);
    let is_writable = |kept: &Path| {
        type_along(view.program, view.body.type_of(arg.value), &kept.steps)
            .is_none_or(|ty| view.program.is_writable(&ty))
    };
    let is_lent = |path: &Path| path.root == param && is_writable(path);
    // A coroutine may go on reading the loan after the handler has returned.
    let keeps = |(holder, step, kept): &(Path, _, Path)| {
        holder.root != param && !matches!(step, Selector::Argument(_)) && is_lent(kept)
    };
    let (code, span, verb, deed) = if summary.writes_param(index + 1).is_some() {
        (Code::IMMUTABLE_WRITTEN, message.handle.span, "writes", Deed::Writes)
    } else if summary.links.iter().any(keeps) || summary.error.iter().any(is_lent) {
        (Code::LENT_VALUE_ESCAPES, arg.span, "keeps", Deed::Keeps)
    } else {
        return None;
    };
    let error = Diagnostic::new(code, span, format!("{what} is only lent, but `{}` {verb} it", handler.name))
        .with_help(format!("declare {what} with `var` to move it, or send a `.clone()`"));
    let handler = FunctionView::of(view.program, view.facts, message.handler.id);
    Some(handler.into_iter().fold(error, |error, handler| with_deed(error, &handler, index + 1, deed)))
}
