//! E3159 across messages: a service may keep the record of a module-level `let`, but no handler may write it there.
//!
//! Within one function `sharing` sees such a write. Here the record arrives by one message, or with the state, and is
//! written by another, so the places that may hold one are followed through the summaries of all the handlers.

use std::collections::{BTreeMap, BTreeSet};

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use super::chain::with_write;
use crate::facts::{Facts, Path, Root, Summary};
use crate::ir::{FunctionId, GlobalId, Program, Rvalue, Service};

/// What is known of the state and the arguments of a handler.
#[derive(Clone, Default)]
struct Places {
    /// The places that may hold a record of a `let`, each with one such `let`.
    constants: BTreeMap<Path, GlobalId>,
    /// Pairs of places that may hold one record, so that what is stored inside either is inside both.
    twins: BTreeSet<(Path, Path)>,
}

const STATE: Root = Root::Param(0);
/// A place that lies deeper than this stands for everything below its last step.
const DEEPEST: usize = 8;

pub(super) fn check(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    if facts.lets.reached.is_empty() {
        return Vec::new();
    }
    let mut received = received(program, facts);
    program.services.iter().flat_map(|service| check_service(program, facts, service, &mut received)).collect()
}

/// For each handler, what a `spawn` or a send may have put in its state and its arguments.
fn received(program: &Program, facts: &Facts) -> BTreeMap<FunctionId, Places> {
    let mut received = BTreeMap::<FunctionId, Places>::new();
    for &node in &facts.judged {
        let trace = facts.trace_of(node);
        let Some(body) = facts.calls.function(node).and_then(|id| program.functions[id].body()) else { continue };
        for (at, handover) in trace.handovers().filter(|(_, handover)| !handover.layout.is_empty()) {
            let (handlers, root) = match body.operation(at).map(|operation| operation.rvalue) {
                Some(Rvalue::Send(message)) => (vec![message.handler.id], Root::Param(handover.index as u32 + 1)),
                Some(Rvalue::Spawn(state)) if let Some(service) = program.service(body.type_of(state.value)) => {
                    (service.messages.clone(), STATE)
                }
                _ => continue,
            };
            let placed = |path: &Path| Path { root, ..path.clone() };
            for handler in handlers {
                let places = received.entry(handler).or_default();
                let constants = handover.globals(&trace.objects).filter(|(_, it)| !program.globals[*it].mutable);
                places.constants.extend(constants.map(|(path, global)| (placed(path), global)));
                // A summary names a record that is held twice by one of its places.
                for (path, object) in handover.layout.iter().filter(|it| trace.objects.root(it.1).is_new()) {
                    let named = trace.objects.path(*object);
                    let others = handover.layout.iter().filter(|other| other.1 == *object).map(|other| &other.0);
                    let is_named_here = handover.value.iter().any(|it| trace.objects.root(it) == named.root);
                    let others = others.chain(is_named_here.then_some(&named)).map(placed);
                    places.twins.extend(others.map(|other| (placed(path), other)).filter(|pair| pair.0 != pair.1));
                }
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
    let mut state = Places::default();
    loop {
        let known = state.size();
        for &handler in &service.messages {
            let places = received.entry(handler).or_default();
            places.absorb(&state, |_| true);
            follow_stores(program, facts.summary(handler), places);
            state.absorb(places, |path| path.root == STATE);
        }
        if state.size() == known {
            let first = |&handler: &FunctionId| first_write(program, facts, handler, &received[&handler].constants);
            return service.messages.iter().filter_map(first).collect();
        }
    }
}

impl Places {
    fn size(&self) -> usize {
        self.constants.len() + self.twins.len()
    }

    fn absorb(&mut self, other: &Places, wanted: impl Fn(&Path) -> bool) {
        self.constants.extend(other.constants.iter().filter(|it| wanted(it.0)).map(|(path, it)| (path.clone(), *it)));
        self.twins.extend(other.twins.iter().filter(|pair| wanted(&pair.0) && wanted(&pair.1)).cloned());
    }
}

fn follow_stores(program: &Program, summary: &Summary, places: &mut Places) {
    let mut stores = Vec::new();
    for (holder, step, held) in summary.links.iter().filter(|(holder, ..)| !matches!(holder.root, Root::Global(_))) {
        match held.root {
            Root::Global(global) if !program.globals[global].mutable => {
                places.constants.insert(holder.then(*step), global);
            }
            root if !root.is_marker() => stores.push((holder.then(*step), held)),
            _ => {}
        }
    }
    for (place, held) in &stores {
        let same = stores.iter().filter(|other| other.1 == *held).map(|other| &other.0).chain([*held]);
        places.twins.extend(same.filter(|other| *other != place).map(|other| (place.clone(), other.clone())));
    }
    let mut pending: Vec<(Path, GlobalId)> = places.constants.clone().into_iter().collect();
    while let Some((constant, global)) = pending.pop() {
        // A constant in one of two places says nothing of the other, unless that has been filled from the first.
        let twins = places.twins.iter().flat_map(|(left, right)| [(left, right), (right, left)]);
        let inside =
            twins.filter_map(|(from, to)| Some(to.along(from.steps_to(&constant).filter(|it| !it.is_empty())?)));
        let filled = stores.iter().filter(|(_, held)| constant.steps_to(held).is_some()).map(|it| it.0.clone());
        for mut place in inside.chain(filled).collect::<Vec<_>>() {
            place.shorten(DEEPEST);
            if places.constants.insert(place.clone(), global).is_none() {
                pending.push((place, global));
            }
        }
    }
}

fn first_write(
    program: &Program,
    facts: &Facts,
    handler: FunctionId,
    places: &BTreeMap<Path, GlobalId>,
) -> Option<Diagnostic> {
    let (trace, body) = (facts.trace(handler), program.functions[handler].body().filter(|_| !places.is_empty())?);
    let (at, write, global) =
        trace.writes().filter(|(_, write)| write.writer.changes_records()).find_map(|(at, write)| {
            let mut written =
                write.objects.iter().map(|object| trace.objects.path(object)).filter(|it| !it.root.is_new());
            written
                .find_map(|path| places.iter().find(|(place, _)| place.steps_to(&path).is_some()))
                .map(|it| (at, write, it.1))
        })?;
    let global = &program.globals[*global];
    let message = format!("this may write a record of `{}`, which every service can read", global.name);
    let error = Diagnostic::new(Code::WRITE_UNDER_LET, body.span_at(at), message)
        .with_label(global.span, "declared immutable here")
        .with_help(format!("give the service `{}.clone()` instead", global.name));
    Some(with_write(error, &FunctionView::of(program, facts, handler)?, at, write))
}
