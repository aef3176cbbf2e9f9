//! Which module-level `let`s services can reach, and which are frozen before `main` starts.
//!
//! A method may write its receiver through a `let`, so a `let` is not constant by itself. One that a service can reach
//! has to be: the rules refuse every write to it, and its records are frozen in case they miss one. Any other keeps
//! plain counts and may be written, and the walk stops it from getting into a message unseen.

use std::collections::BTreeSet;

use super::alias::{Trace, Write};
use super::{Facts, Path, Root, Selector, accessed_globals};
use crate::ir::{GlobalId, Program, Ty};

/// The module-level `let`s, as services are concerned with them.
#[derive(Debug, Default)]
pub struct SharedLets {
    /// The `let`s that a handler may read, or that may be in a state, a message or another such `let`.
    pub reached: BTreeSet<GlobalId>,
    /// The `let`s whose records are frozen.
    pub frozen: BTreeSet<GlobalId>,
    /// The places in a `let` where its initialiser may have put a record of another.
    nested: Vec<(Path, GlobalId)>,
}

impl SharedLets {
    pub(super) fn of(program: &Program, facts: &Facts) -> SharedLets {
        let mut lets = SharedLets::default();
        if program.services.is_empty() {
            return lets;
        }
        let is_let = |&id: &GlobalId| !program.globals[id].mutable && program.is_counted(&program.globals[id].ty);
        let all = || program.globals.iter().map(|(id, _)| id).filter(is_let);
        lets.nested = all().flat_map(|global| nested_in(program, facts, global)).collect();

        let bodies =
            facts.handlers.functions.iter().filter_map(|&function| facts.calls.body_with_globals(program, function));
        lets.reached.extend(bodies.flat_map(accessed_globals).map(|(global, ..)| global).filter(is_let));
        let mut written = BTreeSet::new();
        for trace in facts.judged.iter().map(|&node| facts.trace_of(node)) {
            let sent = trace.handovers().filter(|(_, it)| it.crosses).flat_map(|(_, it)| it.graph.iter());
            lets.reached.extend(sent.filter_map(|object| global_of(trace.objects.root(object))).filter(is_let));
            written.extend(trace.writes().flat_map(|(_, write)| lets.written_by(trace, write)));
        }
        lets.reached = lets.with_nested(lets.reached.iter().copied());

        // A `let` that nothing writes is frozen too if it could be sent, so that a loan may hold it however it got there.
        let sendable = sendable_types(program);
        let may_be_sent = |id: GlobalId| {
            let is_sendable =
                |ty: &Ty| !ty.is_text() && program.is_mutable(ty) && sendable.iter().any(|it| it.may_equal(ty));
            let ty = &program.globals[id].ty;
            program.holds(ty, is_sendable) && !program.holds(ty, |ty| matches!(ty, Ty::Function(_)))
        };
        let is_frozen = |&id: &GlobalId| {
            let is_constant = || lets.with_nested([id]).is_disjoint(&written) && may_be_sent(id);
            !stays_on_main(program, &program.globals[id].ty) && (lets.reached.contains(&id) || is_constant())
        };
        lets.frozen = all().filter(is_frozen).collect();
        lets
    }

    /// Whether the rules on one function say the same with either.
    pub fn judges_like(&self, other: &SharedLets) -> bool {
        (&self.reached, &self.nested) == (&other.reached, &other.nested)
    }

    /// The globals whose records a write may change.
    pub fn written_by(&self, trace: &Trace, write: &Write) -> BTreeSet<GlobalId> {
        let mut found = BTreeSet::new();
        for object in write.objects.iter().filter(|_| write.writer.changes_records()) {
            let Some(global) = global_of(trace.objects.root(object)) else { continue };
            let path = trace.objects.path(object);
            let inner = self.nested.iter().filter(|(place, _)| place.steps_to(&path).is_some()).map(|it| it.1);
            found.extend(self.with_nested(inner).into_iter().chain([global]));
        }
        found
    }

    /// `start`, and the `let`s whose records those may hold.
    fn with_nested(&self, start: impl IntoIterator<Item = GlobalId>) -> BTreeSet<GlobalId> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(start));
        while let Some(outer) = pending.pop() {
            if found.insert(outer) {
                pending.extend(self.nested.iter().filter(|it| it.0.root == Root::Global(outer)).map(|it| it.1));
            }
        }
        found
    }
}

/// Whether a global of this type holds something that no other green thread may have.
pub fn stays_on_main(program: &Program, ty: &Ty) -> bool {
    program.holds(ty, |ty| program.is_os_handle(ty) || matches!(ty, Ty::Dynamic(_) | Ty::Promise(_)))
}

fn global_of(root: Root) -> Option<GlobalId> {
    if let Root::Global(global) = root { Some(global) } else { None }
}

/// The places in `outer` that hold a record of another global once it is initialised.
fn nested_in(program: &Program, facts: &Facts, outer: GlobalId) -> Vec<(Path, GlobalId)> {
    let Some(summary) = program.globals[outer].initializer.map(|it| facts.summary(it)) else { return Vec::new() };
    let value = Path::of(Root::Global(outer)).then(Selector::VALUE);
    let mut found: Vec<_> = summary.result.iter().filter_map(|it| Some((value.clone(), global_of(it.root)?))).collect();
    // A record that the result holds twice has one path in the summary, and may be written by another.
    let is_tree = !summary.links.iter().any(|(holder, _, held)| holder.root.is_new() && held.root.is_new());
    for (holder, step, held) in summary.links.iter().filter(|link| link.0.root.is_new() && link.1.is_visible()) {
        let is_exact = is_tree && holder.root == Root::RESULT;
        let place = if is_exact { value.along(&holder.steps).then(*step) } else { value.then(Selector::Below) };
        found.extend(global_of(held.root).map(|inner| (place, inner)));
    }
    found
}

/// The types that a state or a message's argument may hold.
fn sendable_types(program: &Program) -> Vec<Ty> {
    let handlers = program.services.iter().flat_map(|service| &service.messages);
    let params = handlers.flat_map(|&handler| &program.functions[handler].params);
    program.held_types(params.map(|param| param.ty.clone())).collect()
}
