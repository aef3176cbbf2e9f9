//! E3159 across messages: a service may keep the record of a module-level `let`, but no handler may write it there.
//!
//! Within one function `sharing` sees such a write. Here the record arrives by one message, or with the state, and is
//! written by another, so the places that may hold one are followed through the summaries of all the handlers.

use std::collections::BTreeMap;

use maxon_syntax::{Code, Diagnostic};

use crate::facts::{Facts, Path, Root, Selector, Summary};
use crate::ir::{FunctionId, GlobalId, Program, Rvalue, Service};

/// The places that may hold a record of a `let`, each with one such `let`.
type Places = BTreeMap<Path, GlobalId>;

const STATE: Root = Root::Param(0);

pub(super) fn check(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    let mut received = received(program, facts);
    program.services.iter().flat_map(|service| check_service(program, facts, service, &mut received)).collect()
}

/// For each handler, the places in its state and its arguments that a `spawn` or a send may have filled.
fn received(program: &Program, facts: &Facts) -> BTreeMap<FunctionId, Places> {
    let mut received = BTreeMap::<FunctionId, Places>::new();
    for (id, function) in program.functions.iter().filter(|(id, _)| facts.effects(*id).sends) {
        for (at, handover) in facts.trace(id).handovers().filter(|(_, handover)| !handover.globals.is_empty()) {
            let Some((body, operation)) = function.body().and_then(|body| Some((body, body.operation(at)?))) else {
                continue;
            };
            let (handlers, root) = match operation.rvalue {
                Rvalue::Send(message) => (vec![message.handler.id], Root::Param(handover.index as u32 + 1)),
                Rvalue::Spawn(state) if let Some(service) = program.service(body.type_of(state.value)) => {
                    (service.messages.clone(), STATE)
                }
                _ => continue,
            };
            for handler in handlers {
                let places = handover.globals.iter().filter(|(_, global)| !program.globals[*global].mutable);
                received
                    .entry(handler)
                    .or_default()
                    .extend(places.map(|(steps, it)| (extended(Path::of(root), steps), *it)));
            }
        }
    }
    received
}

fn check_service(
    program: &Program,
    facts: &Facts,
    service: &Service,
    received: &mut BTreeMap<FunctionId, Places>,
) -> Vec<Diagnostic> {
    let mut state = Places::new();
    loop {
        let known = state.len();
        for &handler in &service.messages {
            let places = received.entry(handler).or_default();
            places.extend(state.clone());
            follow_stores(program, facts.summary(handler), places);
            state.extend(places.iter().filter(|(path, _)| path.root == STATE).map(|(path, it)| (path.clone(), *it)));
        }
        if state.len() == known {
            return service.messages.iter().filter_map(|&it| first_write(program, facts, it, &received[&it])).collect();
        }
    }
}

fn follow_stores(program: &Program, summary: &Summary, places: &mut Places) {
    loop {
        let known = places.len();
        for (holder, step, held) in summary.links.iter().filter(|(holder, ..)| !matches!(holder.root, Root::Global(_)))
        {
            let mut found: Vec<(&[Selector], GlobalId)> = Vec::new();
            if let Root::Global(global) = held.root {
                found.extend((!program.globals[global].mutable).then_some((&[][..], global)));
            }
            for (place, &global) in places.iter() {
                found.extend(held.steps_to(place).or(place.steps_to(held).map(|_| &[][..])).map(|rest| (rest, global)));
            }
            let found: Vec<_> = found.into_iter().map(|(rest, it)| (extended(holder.then(*step), rest), it)).collect();
            places.extend(found);
        }
        if places.len() == known {
            return;
        }
    }
}

fn extended(path: Path, steps: &[Selector]) -> Path {
    steps.iter().fold(path, |path, &step| path.then(step))
}

fn first_write(program: &Program, facts: &Facts, handler: FunctionId, places: &Places) -> Option<Diagnostic> {
    let (trace, body) = (facts.trace(handler), program.functions[handler].body().filter(|_| !places.is_empty())?);
    let (at, global) = trace.writes().filter(|(_, write)| write.writer.changes_records()).find_map(|(at, write)| {
        let mut written = write.objects.iter().map(|object| trace.objects.path(object)).filter(|it| !it.root.is_new());
        written.find_map(|path| places.iter().find(|(place, _)| place.steps_to(&path).is_some())).map(|it| (at, it.1))
    })?;
    let global = &program.globals[*global];
    let message = format!("this may write a record of `{}`, which every service can read", global.name);
    Some(
        Diagnostic::new(Code::WRITE_UNDER_LET, body.span_at(at), message)
            .with_label(global.span, "declared immutable here")
            .with_help(format!("give the service `{}.clone()` instead", global.name)),
    )
}
