//! Crossings: the operations at which the runtime counts the owners of records that can be written.
//!
//! A send, a spawn or a loan walks its arguments, and stops the program if a record has an owner outside them. So at
//! a crossing, and at each call that leads to one, it matters exactly which locals have a count.

use rustc_hash::FxHashSet;

use crate::facts::{CallGraph, CallKind};
use crate::ir::{Body, FunctionId, Id, Location, Program, Rvalue, StatementKind, Ty};

/// What a program sends, and which of its functions may send it.
pub(super) struct Crossings {
    /// The types that can be in a message, or inside a service's first state.
    sent: FxHashSet<Ty>,
    /// The types of the services' states themselves.
    states: FxHashSet<Ty>,
    /// The types, among those that locals have, that can keep a writable record of one of those alive.
    owners: FxHashSet<Ty>,
    /// For each node of the call graph, whether it may reach a crossing before it returns.
    crosses: Vec<bool>,
}

impl Crossings {
    pub fn of(program: &Program, calls: &CallGraph) -> Crossings {
        let bodies = || program.functions.iter().filter_map(|(id, function)| Some((id, function.body()?)));
        let (mut roots, mut states) = (Vec::new(), FxHashSet::default());
        for (_, body) in bodies() {
            for operation in body.operations() {
                let types = operation.rvalue.arguments().iter().map(|arg| body.type_of(arg.value).clone());
                match operation.rvalue {
                    Rvalue::Send(_) | Rvalue::Request(_) => roots.extend(types),
                    Rvalue::Spawn(_) => states.extend(types),
                    _ => {}
                }
            }
        }
        roots.extend(states.iter().flat_map(|state| program.components(state)));
        let sent = program.types_within(roots);
        let is_counted_by_walk = |ty: &Ty| sent.contains(ty) && program.is_mutable(ty) && !ty.is_text();
        let mut owners = FxHashSet::default();
        if sent.iter().any(is_counted_by_walk) {
            let is_opaque =
                |ty: &Ty| matches!(ty, Ty::Dynamic(_) | Ty::Function(_) | Ty::Promise(_)) && program.is_counted(ty);
            owners.extend(bodies().flat_map(|(_, body)| body.locals.values()).map(|local| local.ty.clone()));
            owners.retain(|ty| program.holds(ty, |ty| is_counted_by_walk(ty) || is_opaque(ty)));
        }

        let mut crossings = Crossings { sent, states, owners, crosses: vec![false; calls.graph.node_count()] };
        let senders = bodies().filter(|(_, body)| body.locations().any(|at| crossings.is_direct(body, at)));
        let mut pending: Vec<_> = senders.map(|(id, _)| CallGraph::node(id)).collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut crossings.crosses[node.index()], true) {
                let edges = calls.graph.edges_directed(node, petgraph::Direction::Incoming);
                let edges = edges.filter(|edge| matches!(edge.weight().kind, CallKind::Call | CallKind::Target));
                pending.extend(edges.map(|edge| petgraph::visit::EdgeRef::source(&edge)));
            }
        }
        crossings
    }

    /// Whether a function may reach a crossing before it returns.
    pub fn is_in(&self, function: FunctionId) -> bool {
        self.crosses[function.index()]
    }

    /// Whether the statement at `at` is a crossing, or a call that may lead to one.
    pub fn is_at(&self, program: &Program, calls: &CallGraph, body: &Body, at: Location) -> bool {
        match body.operation(at).map(|operation| operation.rvalue) {
            _ if self.owners.is_empty() => false,
            Some(Rvalue::Call(call)) => self.crosses[calls.callee(program, body, call).index()],
            _ => self.is_direct(body, at),
        }
    }

    /// Whether a local of this type may be the second owner that a crossing finds.
    pub fn may_own(&self, ty: &Ty) -> bool {
        self.owners.contains(ty)
    }

    /// The same, leaving out what only a promise holds. That belongs to a coroutine or a message.
    pub fn may_own_in_sight(&self, program: &Program, ty: &Ty) -> bool {
        let is_walked = |ty: &Ty| self.is_sent(ty) && program.is_mutable(ty) && !ty.is_text();
        self.may_own(ty) && program.holds(ty, |ty| is_walked(ty) || matches!(ty, Ty::Dynamic(_) | Ty::Function(_)))
    }

    /// Whether a value of this type may itself be part of what crosses.
    pub fn is_sent(&self, ty: &Ty) -> bool {
        self.sent.contains(ty)
    }

    /// Whether values of this type cross only as the state of a new service.
    pub fn is_only_state(&self, ty: &Ty) -> bool {
        self.states.contains(ty) && !self.is_sent(ty)
    }

    fn is_direct(&self, body: &Body, at: Location) -> bool {
        match (body.statement(at), body.operation(at).map(|operation| operation.rvalue)) {
            (Some(StatementKind::Freeze(loan)), _) => {
                loan.roots.iter().any(|root| self.may_own(&body.locals[root.0].ty))
            }
            (_, Some(send @ (Rvalue::Send(_) | Rvalue::Request(_) | Rvalue::Spawn(_)))) => {
                send.arguments().iter().any(|arg| self.may_own(body.type_of(arg.value)))
            }
            _ => false,
        }
    }
}
