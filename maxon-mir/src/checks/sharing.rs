//! Immutable xor mutable: a record is not written while an immutable name for it is still to be read.
//!
//! The fault is reported where a `var` came to share the record (E3078), or else at the write: E3019 for a
//! mutator or a written parameter, E3159 for a field store or a method that writes its receiver.
//!
//! ```text
//! var order = Order.create()
//! let first = order.line          // `first` can see the line
//! order.line.count = 2            // E3159: the trace lists `first` among the readers of this write ...
//! print("{first.count}")          // ... because it is read again here
//! ```
//!
//! Had the write gone through `var line = pick(order)`, the error would be E3078 at that `var`, where a `.clone()`
//! mends it.

use maxon_syntax::{Code, Diagnostic, Span};

use super::FunctionView;
use super::chain::{with_callee, with_origin, with_write};
use crate::dataflow::{Liveness, SortedSet};
use crate::explain::Deed;
use crate::facts::alias::{Binding, Clash, Event, Write, Writer};
use crate::facts::{Root, Subject, WriteKind};
use crate::ir::{Id, LocalId, LocalKind, Location, Operand, Receiver, Rvalue, StatementKind};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let vars = view.trace.bindings().filter(|(_, binding)| view.body.locals[binding.local].kind == LocalKind::Var);
    let mut found: Vec<_> = vars.filter_map(|(at, binding)| shared_by_name(view, at, binding)).collect();
    let refused: Vec<Option<Span>> = found.iter().map(|diagnostic| diagnostic.span).collect();
    // A coroutine's write is met again at each wait, and is reported once.
    let mut reported = SortedSet::default();
    for (at, write) in view.trace.writes().filter(|(_, write)| write.writer.changes_records()) {
        if write.started.is_some_and(|started| reported.contains(started)) {
            continue;
        }
        let definitions = |local| view.provenance.definitions(local).iter().map(|&at| Some(view.body.span_at(at)));
        let mut through = view.provenance.locals(write.through);
        if refused.is_empty() || !through.any(|local| definitions(local).any(|span| refused.contains(&span))) {
            let error =
                written_behind_name(view, at, write).inspect(|_| _ = reported.insert(write.started.unwrap_or(at)));
            let error = error.map(|error| with_write(error, view, at, write));
            found.extend(error.map(|error| match write.started {
                Some(started) => error.with_label(view.body.span_at(started), "by a coroutine that starts here"),
                None => error,
            }));
        }
    }
    let clashes = view.trace.clashes.iter().filter(|clash| !reported.contains(clash.at));
    found.extend(clashes.filter_map(|clash| written_behind_callees_name(view, clash)));
    found
}

/// The callee has a `let` for one input and writes another, and here the two may be one.
fn written_behind_callees_name(view: &FunctionView<'_>, clash: &Clash) -> Option<Diagnostic> {
    let callee = view.callee_name(view.body.operation(clash.at)?.rvalue.call()?);
    let message = format!("{callee} may write a record here that one of its own immutable names can see");
    let error = Diagnostic::new(Code::WRITE_UNDER_LET, view.body.span_at(clash.at), message)
        .with_note(
            "it reads by one parameter, capture or global and writes by another, and here those may share a record",
        )
        .with_help(format!("pass a `.clone()`, or have {callee} finish reading before it writes"));
    Some(with_callee(error, view, clash.at, (clash.through, &clash.objects), Deed::Writes))
}

/// `var b = a` or `var b = a.field`, where `a` is immutable.
fn shared_by_name(view: &FunctionView<'_>, at: Location, binding: &Binding) -> Option<Diagnostic> {
    let ty = &view.body.locals[binding.local].ty;
    if binding.sole_owner || !view.program.is_mutable(ty) || matches!(ty, crate::ir::Ty::Param(_)) {
        return None;
    }
    let rvalue = view.body.operation(at)?.rvalue;
    let sources = view.provenance.sources(rvalue.copied_local()?.into());
    let sharer = sources.iter().find_map(|source| {
        let subject = source.subject.filter(|&subject| is_read_only(view, subject))?;
        match subject {
            _ if source.through_field => Some(subject),
            Subject::Global(_) => None,
            Subject::Local(param) if view.body.locals[param].kind == LocalKind::Param => {
                let liveness = Liveness::of(view.body, |local| local == param);
                (rvalue.copied_local() == Some(param) && !liveness.dies_at(param, at)).then_some(subject)
            }
            Subject::Local(local) => {
                let moves = matches!(rvalue, Rvalue::Move(_)) && view.owns_outright(local);
                let mut readers = binding.readers.iter().map(|reader| reader.local);
                let alias = |reader: LocalId| original(view, reader) == original(view, local);
                readers.find(|&reader| alias(reader) && !(moves && reader == local)).map(Subject::Local)
            }
        }
    })?;
    Some(var_shares(view, at, binding.local, sharer))
}

/// The name that a chain of `let b = a` starts from.
fn original(view: &FunctionView<'_>, mut local: LocalId) -> LocalId {
    while let &[at] = view.provenance.definitions(local)
        && let Some(&Rvalue::Use(Operand::Local(source))) = view.body.operation(at).map(|found| found.rvalue)
        && source != local
        && view.body.locals[local].kind == LocalKind::Let
        && view.body.locals[source].kind != LocalKind::Temporary
    {
        local = source;
    }
    local
}

/// Whether a name is immutable, or is a parameter that the function never writes through.
fn is_read_only(view: &FunctionView<'_>, subject: Subject) -> bool {
    match subject {
        Subject::Local(local) if view.body.locals[local].kind == LocalKind::Param => {
            let is_receiver = local.index() == 0 && view.function.receiver != Receiver::None;
            let is_written = |write: &Write| view.provenance.locals(write.through).any(|written| written == local);
            !is_receiver && !view.trace.writes().any(|(_, write)| is_written(write))
        }
        _ => view.provenance.is_immutable(subject),
    }
}

fn written_behind_name(view: &FunctionView<'_>, at: Location, write: &Write) -> Option<Diagnostic> {
    // A method may be called directly on an immutable name, and any other write through one is refused elsewhere.
    if view.provenance.is_through_immutable(write.through) {
        return None;
    }
    let constant = write.objects.iter().find_map(|object| match view.trace.objects.root(object) {
        Root::Global(global)
            if !view.program.globals[global].mutable && !view.is_answered_for_elsewhere(at, write, object) =>
        {
            Some(global)
        }
        _ => None,
    });
    for var in view.provenance.locals(write.through).filter(|&local| view.body.locals[local].kind == LocalKind::Var) {
        for &bound_at in view.provenance.definitions(var) {
            if let Some(sharer) = sharer_at_binding(view, bound_at, write) {
                let error = var_shares(view, bound_at, var, sharer);
                return Some(error.with_label(view.body.span_at(at), "and the record is written here"));
            }
        }
    }
    let needs_mutable = write.writer == Writer::Callee(WriteKind::Direct);
    let reader = write.readers.iter().find(|reader| (reader.exact || !needs_mutable) && !has_moved(view, reader.local));
    let sharer = reader.map(|reader| Subject::Local(reader.local)).or(constant.map(Subject::Global))?;
    let (name, declared) = view.provenance.declaration(sharer);
    let code = if needs_mutable && reader.is_some() { Code::IMMUTABLE_WRITTEN } else { Code::WRITE_UNDER_LET };
    let message = match write.started {
        Some(_) => format!("during this wait, a record that the immutable `{name}` can see may be written"),
        None => format!("this writes a record that the immutable `{name}` can see"),
    };
    let error = Diagnostic::new(code, view.body.span_at(at), message);
    Some(match sharer {
        Subject::Local(reader) => with_origin(error, view, reader.into(), &write.objects)
            .with_label(declared, format!("`{name}` is declared here, and is read after the write"))
            .with_help(format!("finish reading `{name}` first, or give it a `.clone()` of its own")),
        Subject::Global(_) => {
            error.with_label(declared, "declared immutable here").with_help(format!("use a `.clone()` of `{name}`"))
        }
    })
}

/// Reading such a name again is a use after a move, which is reported as that.
fn has_moved(view: &FunctionView<'_>, local: LocalId) -> bool {
    let is_move = |at: &Location| matches!(view.body.statement(*at), Some(&StatementKind::Assign(_, Rvalue::Move(from))) if from == local);
    view.owns_outright(local) && view.trace.bindings().any(|(at, _)| is_move(&at))
}

/// The immutable name that already saw the written record when a `var` got it from a call.
fn sharer_at_binding(view: &FunctionView<'_>, at: Location, write: &Write) -> Option<Subject> {
    let binding =
        view.trace.at(at).find_map(|event| if let Event::Bind(binding) = event { Some(binding) } else { None })?;
    let value = view.body.operation(at)?.rvalue.copied_local()?;
    let sources = view.provenance.sources(value.into());
    let earlier = binding.readers.iter().find(|early| write.readers.iter().any(|late| late.local == early.local));
    if let Some(reader) = earlier {
        return Some(Subject::Local(reader.local));
    }
    // A global `let` counts when this function names it, directly or as an argument.
    let calls = sources.iter().filter_map(|source| view.body.operation(source.operation?)?.rvalue.call());
    let named =
        calls.flat_map(|call| &call.args).flat_map(|arg| view.provenance.sources(arg.value)).chain(sources.clone());
    named.filter_map(|source| source.subject).find(|&subject| match subject {
        Subject::Global(global) => {
            let is_written = write.objects.iter().any(|object| view.trace.objects.root(object) == Root::Global(global));
            is_written && view.provenance.is_immutable(subject)
        }
        Subject::Local(_) => false,
    })
}

fn var_shares(view: &FunctionView<'_>, at: Location, var: LocalId, sharer: Subject) -> Diagnostic {
    let (name, declared) = view.provenance.declaration(sharer);
    let var = view.body.locals[var].label();
    let message = format!("the mutable `{var}` would share a record with the immutable `{name}`");
    Diagnostic::new(Code::VAR_SHARES_IMMUTABLE, view.body.span_at(at), message)
        .with_label(declared, format!("`{name}` is declared here"))
        .with_help(format!("give `{var}` a `.clone()` of the value, or make it a `let`"))
}
