//! Looks for a second owner of each record in a sent value.

use maxon_syntax::Span;
use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, EdgeFiltered, Walker};

use super::types::{Types, may_be_bound};
use super::{Doubt, Reason, SendKind, SendProof};
use crate::facts::alias::{Answer, Crossing, Object, Part};
use crate::facts::{CallKind, Facts, Path, Provenance, Root, Selector, type_along};
use crate::ir::{Argument, Body, Callee, Concurrency, FunctionId, Id, LocalId, LocalKind, Mode, Program, Rvalue, Ty};

/// What is known of the owners of records in one function.
pub(super) struct Owners<'a> {
    program: &'a Program,
    facts: &'a Facts,
    types: &'a Types<'a>,
    node: NodeIndex,
    body: &'a Body,
    answer: Answer,
}

impl<'a> Owners<'a> {
    pub fn of(program: &'a Program, facts: &'a Facts, types: &'a Types<'a>, node: NodeIndex) -> Owners<'a> {
        let body = facts.calls.function(node).and_then(|id| program.functions[id].body()).expect("a sender has a body");
        Owners { program, facts, types, node, body, answer: facts.with_crossings(program, node) }
    }

    /// The first part of the value, taken to be of type `ty`, at which the walk might stop.
    pub fn doubt(&self, send: &SendProof, ty: &Ty) -> Option<Doubt> {
        let whole = |reason| Doubt { path: Path::of(Root::Param(0)), reason };
        let mut inside = self.types.inside(ty).into_iter();
        if let Some((path, ty)) = inside.find(|(_, ty)| may_be_bound(ty) && !self.is_movable_resource(send, ty)) {
            return Some(Doubt { path, reason: Reason::MayBeBound(ty) });
        }
        let Some(crossing) = self.answer.crossings.iter().find(|it| (it.at, it.value) == (send.at, send.value)) else {
            return Some(whole(Reason::Unknown));
        };
        let is_copied = |part: &Part| {
            let mut outer =
                (1..=part.path.steps.len()).filter_map(|it| type_along(self.program, ty, &part.path.steps[..it]));
            outer.any(|ty| self.types.is_harmless(&ty))
        };
        let mut parts = crossing.parts.iter().filter(|part| !is_copied(part));
        let doubt = parts.find_map(|part| Some(Doubt { path: part.path.clone(), reason: self.rival(send, ty, part)? }));
        doubt.or_else(|| self.coroutine_with(ty, crossing).map(|given| whole(Reason::Coroutine(given))))
    }

    /// Where a coroutine may be given a record of the value. The alias analysis does not follow what a coroutine only
    /// reads, so the types have to decide. A callee can only give it one that it makes, or that it has been given.
    fn coroutine_with(&self, sent: &Ty, crossing: &Crossing) -> Option<Span> {
        let given = |body: &Body, args: &[Argument]| {
            args.iter().find(|arg| self.types.may_share(body.type_of(arg.value), sent)).map(|arg| arg.span)
        };
        let roots: Vec<_> = crossing.parts.iter().map(|part| self.answer.trace.objects.root(part.object)).collect();
        self.body.operations().find_map(|operation| {
            let (call, callee) = (operation.rvalue.call()?, self.facts.calls.target(self.node, operation.at)?);
            let own = given(self.body, &call.args);
            if own.is_some() && is_coroutine(operation.rvalue) {
                return own;
            }
            let makes_part = roots.iter().any(|root| matches!(root, Root::Site { at, .. } if *at == operation.at));
            let has_part = makes_part || own.is_some() || matches!(call.callee, Callee::Value(_));
            has_part.then(|| self.coroutines(callee).find_map(|(body, start)| given(body, start.arguments())))?
        })
    }

    /// A new service may own a socket or a channel, but not a group of coroutines that its factory has started.
    fn is_movable_resource(&self, send: &SendProof, ty: &Ty) -> bool {
        let definitions = self.body.definitions();
        let starts_nothing = |at| {
            let factory = self.facts.calls.target(self.node, at);
            factory.is_some_and(|factory| self.coroutines(factory).next().is_none())
        };
        let mut made = definitions[send.value.index()].iter().copied();
        *ty == Ty::Resource && send.kind == SendKind::Spawn && made.all(starts_nothing)
    }

    fn rival(&self, send: &SendProof, ty: &Ty, part: &Part) -> Option<Reason> {
        let objects = &self.answer.trace.objects;
        let is_argument = |object| send.kind == SendKind::Reply && matches!(objects.root(object), Root::Param(1..));
        let is_old = |object| objects.root(object).is_old() && !is_argument(object);
        if is_old(part.object) || (is_argument(part.object) && !self.are_arguments_isolated(send.function, ty)) {
            return Some(Reason::NotNew);
        }
        // A reply is walked once all of the handler's locals are gone.
        if send.kind != SendKind::Reply {
            let viewers = self.viewers(send);
            let live = part.names.iter().find(|name| !viewers.contains(name) || !part.holders.is_empty());
            if let Some(local) = live.or_else(|| self.captured_owner(part, &viewers)) {
                return Some(Reason::Named(local));
            }
        }
        // Two fields of a record may hold one record without the analysis having seen it stored.
        let is_cut_out = objects.parent(part.object).is_some_and(|(parent, _)| part.holders.contains(parent));
        let is_held = is_cut_out || part.holders.iter().any(is_old) || self.has_sibling_elsewhere(part.object);
        is_held.then_some(Reason::HeldElsewhere)
    }

    /// The lender of a loan and the names that only look into it, which the walk does not count as owners.
    fn viewers(&self, send: &SendProof) -> Vec<LocalId> {
        let loans = self.answer.trace.handovers().filter(|(at, _)| *at == send.at && send.kind == SendKind::Lend);
        let viewers = loans.flat_map(|(_, loan)| &loan.viewers).map(|(viewer, _)| *viewer);
        viewers.chain(Provenance::of(self.program, self.body).variable(send.value.into())).collect()
    }

    /// A `var` that a closure captures keeps its value for as long as the closure may be called. The alias analysis
    /// follows only the value that it had when the closure was made.
    fn captured_owner(&self, part: &Part, viewers: &[LocalId]) -> Option<LocalId> {
        let trace = &self.answer.trace;
        let site = |object: Object| match trace.objects.root(object) {
            Root::Site { at, number, .. } => Some((at, number)),
            _ => None,
        };
        let sites: Vec<_> = part.holders.iter().chain([part.object]).filter_map(site).collect();
        let holds_part = |object| site(object).is_some_and(|site| sites.contains(&site));
        let is_captured = |local: LocalId| {
            self.body.operations().any(|it| matches!(it.rvalue, Rvalue::Closure(_, all) if all.contains(&local)))
        };
        let mut bindings = trace.bindings().map(|(_, binding)| binding);
        let found = bindings.find(|binding| {
            self.body.locals[binding.local].kind == LocalKind::Var
                && !viewers.contains(&binding.local)
                && binding.objects.iter().any(holds_part)
                && is_captured(binding.local)
        });
        found.map(|binding| binding.local)
    }

    /// Whether the call that has made a record has also left another of its own somewhere else. The two may have come
    /// out of one graph, inside which the analysis sees no sharing.
    fn has_sibling_elsewhere(&self, object: Object) -> bool {
        let Root::Site { at, .. } = self.answer.trace.objects.root(object) else { return false };
        self.body.operation(at).is_some_and(|operation| operation.rvalue.call().is_some())
            && self
                .facts
                .call_summary(self.node, at)
                .links
                .iter()
                .any(|link| link.0.root.is_old() && link.2.root.is_new())
    }

    /// Whether a handler's arguments are still as isolated as they came: all moved, none frozen, and none kept.
    fn are_arguments_isolated(&self, handler: FunctionId, reply: &Ty) -> bool {
        let (program, may_share) = (self.program, |ty: &Ty| self.types.may_share(ty, reply));
        let is_kept = |(holder, _, held): &(Path, Selector, Path)| match (holder.root, held.root) {
            (Root::Param(1..) | Root::New { .. }, _) => false,
            (_, Root::Param(index @ 1..)) => may_share(&program.functions[handler].params[index as usize].ty),
            (_, root) => root.is_new(),
        };
        let bodies = program.functions.values().filter_map(|function| function.body());
        let mut messages = bodies.flat_map(Body::operations).filter_map(|operation| operation.rvalue.message());
        !self.answer.summary.links.iter().any(is_kept)
            && !self.facts.lets.frozen.iter().any(|&global| may_share(&program.globals[global].ty))
            && !messages.any(|it| it.handler.id == handler && it.args.iter().any(|arg| arg.mode == Mode::Lent))
    }

    /// Each start of a coroutine in `node`, or in anything that it calls.
    fn coroutines(&self, node: NodeIndex) -> impl Iterator<Item = (&'a Body, &'a Rvalue)> {
        let same_thread = EdgeFiltered::from_fn(&self.facts.calls.graph, |edge| edge.weight().kind != CallKind::Send);
        let reached: Vec<_> = Dfs::new(&same_thread, node).iter(&same_thread).collect();
        let bodies =
            reached.into_iter().filter_map(|node| self.program.functions[self.facts.calls.function(node)?].body());
        let operations = bodies.flat_map(|body| body.operations().map(move |operation| (body, operation.rvalue)));
        operations.filter(|(_, rvalue)| is_coroutine(rvalue))
    }
}

fn is_coroutine(rvalue: &Rvalue) -> bool {
    matches!(rvalue, Rvalue::Start(Concurrency::Coroutine | Concurrency::Task, _))
}
