//! What the runtime runs later: the frames and callbacks of coroutines, tasks and messages, and services' states.

use maxon_mir::ir::{Function, FunctionId, TerminatorKind, Ty};

use super::{Item, Purpose, Root, Sections, Walk};
use crate::spelling::{Speller, call, local_names};
use crate::text::{braced, string_literal};

/// What an entry function is run as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A coroutine or a task.
    Started,
    /// The factory of a supervised service, which may run many times.
    Restart,
    /// A message, whose first parameter is the service's state. `stopped` makes the error of an abandoned one.
    Message { stopped: Option<FunctionId> },
}

/// The types and names of the arguments that an entry function's frame holds.
pub(crate) fn frame_arguments(function: &Function, role: Role) -> impl Iterator<Item = (&Ty, String)> {
    let names = local_names(function).into_iter().map(|name| format!("arg_{name}"));
    let all = function.params.iter().map(|param| &param.ty).zip(names);
    all.skip(usize::from(matches!(role, Role::Message { .. })))
}

/// The members of a frame's `outcome`.
fn outcomes(function: &Function) -> impl Iterator<Item = (&Ty, &'static str)> {
    let all = [(&function.result, "value")].into_iter().chain(function.error.iter().map(|error| (error, "error")));
    all.filter(|(ty, _)| **ty != Ty::Unit)
}

pub(super) fn frame(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: FunctionId, role: Role) {
    let function = &c.input.program.functions[id];
    let outcomes: Vec<_> = outcomes(function).map(|(ty, name)| c.declare(ty, name) + ";").collect();
    let arguments: Vec<_> = frame_arguments(function, role).map(|(ty, name)| c.declare(ty, &name) + ";").collect();
    let has_flag = !outcomes.is_empty() || function.error.is_some() || arguments.is_empty();
    let outcome = (!outcomes.is_empty()).then(|| braced("union", outcomes) + " outcome;");
    out.structure(name, has_flag.then(|| "int64_t failed;".to_owned()).into_iter().chain(outcome).chain(arguments));
}

pub(super) fn task_type(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: FunctionId, role: Role) {
    let function = &c.input.program.functions[id];
    let frame = format!("struct {}", c.need(Item::Frame(id, role)));
    let mut callback = |verb: &str, state: &str, mut lines: Vec<String>| {
        if lines.is_empty() {
            return "NULL".to_owned();
        }
        let uses_frame = lines.iter().any(|line| line.contains("frame->"));
        lines.insert(0, if uses_frame { format!("{frame} *frame = pointer;") } else { "(void)pointer;".into() });
        out.helper(&format!("static void {verb}_{name}(MxContext *cx, {state}void *pointer)"), lines);
        format!("{verb}_{name}")
    };
    let run = callback("run", "void *state, ", run(c, id, role));
    let abandon = callback("abandon", "", abandon(c, function, role));
    let discard = callback("discard", "", discard(c, function));
    let (shown, overlaps) = (string_literal(&function.name), function.overlaps);
    out.data += &format!(
        "static const MxTaskType {name} = {{sizeof({frame}), {run}, {abandon}, {discard}, {shown}, {overlaps}}};\n"
    );
}

fn run(c: &mut Speller<'_>, id: FunctionId, role: Role) -> Vec<String> {
    let function = &c.input.program.functions[id];
    let mut lines = Vec::new();
    let mut args: Vec<_> = frame_arguments(function, role).map(|(_, name)| format!("frame->{name}")).collect();
    match role {
        Role::Started | Role::Restart => lines.push("(void)state;".into()),
        Role::Message { .. } if c.is_counted(&function.params[0].ty) => args.insert(0, "state".into()),
        Role::Message { .. } => args.insert(0, "(intptr_t)state".into()),
    }
    let assigned = match (&function.error, &function.result) {
        (Some(_), _) => {
            args.extend(outcomes(function).map(|(_, name)| format!("&frame->outcome.{name}")));
            "frame->failed = !"
        }
        (None, Ty::Unit) => "",
        (None, _) => "frame->outcome.value = ",
    };
    lines.push(format!("{assigned}{};", call(&c.function(id), args)));
    let walk = match role {
        Role::Started => return lines,
        Role::Restart => walk_new_state(c, function),
        Role::Message { .. } => walk_reply(c, id),
    };
    if !function.unwinds {
        return [lines, walk].concat();
    }
    // After a panic the outcome is empty. After a walk that has failed it is whole, and must be released first.
    let give_up =
        |steps: Vec<String>| braced("if (MX_UNLIKELY(cx->unwinding))", steps.into_iter().chain(["return;".into()]));
    let stopped = Vec::from_iter(answer_stopped(c, role));
    lines.push(give_up(stopped.clone()));
    if !walk.is_empty() {
        lines.extend(walk);
        lines.push(give_up([discard(c, function), stopped].concat()));
    }
    lines
}

/// Gives a restarted service its own copy of any text that it shares with a module-level `let`, as its spawn did.
fn walk_new_state(c: &mut Speller<'_>, entry: &Function) -> Vec<String> {
    let roots = vec![Root::named(&entry.result, "frame->outcome.value".into(), "self")];
    let subject = &c.input.program.type_name(&entry.result);
    let walk = Walk { purpose: Purpose::Spawn, constants_proved: true, roots, subject }.statement(c, || "NULL".into());
    walk.map(|walk| braced("if (!frame->failed)", [walk])).into_iter().collect()
}

fn discard(c: &mut Speller<'_>, function: &Function) -> Vec<String> {
    each_outcome(function, |ty, it| c.is_counted(ty).then(|| c.release(ty, it)))
}

/// Makes `stopped` the outcome of a message that has a reply.
fn answer_stopped(c: &mut Speller<'_>, role: Role) -> Option<String> {
    let Role::Message { stopped: Some(stopped) } = role else { return None };
    Some(format!("frame->failed = true;\nframe->outcome.error = {}(cx);", c.function(stopped)))
}

/// Checks what a message's entry has given, now that its locals and arguments are released.
fn walk_reply(c: &mut Speller<'_>, id: FunctionId) -> Vec<String> {
    let (entry, name) = (&c.input.program.functions[id], format!("site_{}", c.input.names.function(id)));
    let mut ends = entry.body().into_iter().flat_map(|body| body.blocks.values()).map(|block| &block.terminator);
    let span = ends.find(|end| matches!(end.kind, TerminatorKind::Return(_))).map_or(entry.span, |end| end.span);
    let site = c.site(entry, span);
    let mut lines = each_outcome(entry, |ty, reply| {
        let roots = vec![Root::named(ty, reply.into(), "reply")];
        let walk = Walk { purpose: Purpose::Reply, constants_proved: false, roots, subject: &entry.name };
        walk.statement(c, || if site.is_some() { format!("&{name}") } else { "NULL".into() })
    });
    match site.filter(|_| !lines.is_empty()) {
        Some(site) if c.input.is_one_unit => lines.insert(0, format!("static const MxSite {name} = {site};")),
        Some(initializer) => _ = c.need(Item::Site { name, initializer }),
        None => {}
    }
    lines
}

fn abandon(c: &mut Speller<'_>, function: &Function, role: Role) -> Vec<String> {
    let program = c.input.program;
    let counted = frame_arguments(function, role).filter(|(ty, _)| program.is_counted(ty));
    let mut lines: Vec<_> = counted.map(|(ty, name)| c.release(ty, &format!("frame->{name}"))).collect();
    lines.extend(answer_stopped(c, role));
    lines
}

/// The statements that `visit` gives for the value or the error, whichever a finished frame holds.
fn each_outcome(function: &Function, mut visit: impl FnMut(&Ty, &str) -> Option<String>) -> Vec<String> {
    let guarded = |(ty, name): (&Ty, &str)| {
        let step = visit(ty, &format!("frame->outcome.{name}"))?;
        let test = if name == "error" { "if (frame->failed)" } else { "if (!frame->failed)" };
        Some(if function.error.is_some() { braced(test, [step]) } else { step })
    };
    outcomes(function).filter_map(guarded).collect()
}

pub(super) fn service_type(c: &mut Speller<'_>, out: &mut Sections, name: &str, state: &Ty) {
    let release = if c.is_counted(state) { c.release(state, "state") } else { "(void)state;".into() };
    out.helper(&format!("static void stop_{name}(MxContext *cx, void *state)"), vec![release]);
    let shown = string_literal(c.input.program.type_name(state));
    out.data += &format!("static const MxServiceType {name} = {{{shown}, stop_{name}}};\n");
}
