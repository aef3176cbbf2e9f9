//! The ownership graph of one function: its variables and records, and who owns, borrows, moves and lends which.
//!
//! It is the function's [`Trace`] with the order of events left out, so an edge holds at some point on some path.

use maxon_syntax::Span;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::alias::{Binding, Event, Handover, Keeper, Object, ObjectSet, Trace, is_tracked};
use super::{Facts, Provenance, Root, Selector};
use crate::ir::{AdtId, Body, FunctionId, Id, LocalId, Location, Mode, Program, Rvalue, Ty};

/// The values of one function and the relations between them.
#[derive(Debug, Default)]
pub struct OwnershipGraph {
    /// The graph, with at most one edge of each kind from one value to another.
    pub graph: DiGraph<Value, Relation>,
}

/// A node of an [`OwnershipGraph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A variable or parameter that can hold a record.
    Variable(LocalId),
    /// An abstract record, which the [`Trace::objects`] of the function describe.
    Record(Object),
    /// Any service of this type.
    Service(AdtId),
    /// The function's caller.
    Caller,
}

/// An edge of an [`OwnershipGraph`].
#[derive(Clone, Copy, Debug)]
pub struct Relation {
    /// What it says.
    pub kind: RelationKind,
    /// The first place where it comes to hold.
    pub span: Span,
}

/// What a [`Relation`] says of its source and its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelationKind {
    /// The variable or record holds a count of the record.
    Owns,
    /// The variable names a record that belongs to something else.
    Borrows,
    /// The value passes to a variable, a service or the caller, and the source gives it up.
    Moves,
    /// The variable's record passes to a service, and both may only read it.
    Lends,
}

struct Collector<'a> {
    body: &'a Body,
    trace: &'a Trace,
    provenance: Provenance<'a>,
    graph: DiGraph<Value, Relation>,
    nodes: FxHashMap<Value, NodeIndex>,
    edges: FxHashSet<(NodeIndex, NodeIndex, RelationKind)>,
}

impl OwnershipGraph {
    /// The graph of one of the user's functions. It is empty for any other.
    pub fn of(program: &Program, facts: &Facts, function: FunctionId) -> OwnershipGraph {
        let (declared, trace) = (&program.functions[function], facts.trace(function));
        let Some(body) = declared.body() else { return OwnershipGraph::default() };
        let (graph, nodes, edges) = Default::default();
        let mut collector = Collector { body, trace, provenance: Provenance::of(program, body), graph, nodes, edges };
        for (local, param) in body.locals.iter().take(declared.declared_params().len()) {
            if let Some(record) = trace.objects.find(Root::Param(local.index() as u32))
                && is_tracked(program, &param.ty)
            {
                collector.relate(Value::Variable(local), RelationKind::Borrows, Value::Record(record), param.span);
            }
        }
        trace.events.iter().for_each(|(at, event)| collector.event(*at, event));
        OwnershipGraph { graph: collector.graph }
    }

    /// The node of a value, if the function mentions it.
    pub fn node(&self, value: Value) -> Option<NodeIndex> {
        self.graph.node_indices().find(|&node| self.graph[node] == value)
    }
}

impl Collector<'_> {
    fn event(&mut self, at: Location, event: &Event) {
        match event {
            Event::Bind(binding) => self.binding(at, binding),
            Event::Hand(handover) => self.handover(at, handover),
            Event::Keep(keep) => {
                let (holders, span) = (self.records(&keep.holders), keep.span);
                for record in self.records(&keep.objects) {
                    match keep.keeper {
                        Keeper::Caller => self.relate(record, RelationKind::Moves, Value::Caller, span),
                        Keeper::Capture => {
                            holders.iter().for_each(|&it| self.relate(it, RelationKind::Borrows, record, span))
                        }
                        _ => holders.iter().for_each(|&it| self.relate(it, RelationKind::Owns, record, span)),
                    }
                }
            }
            Event::Write(_) => {}
        }
    }

    fn binding(&mut self, at: Location, binding: &Binding) {
        let (variable, span) = (Value::Variable(binding.local), self.body.span_at(at));
        if let Some(&Rvalue::Move(source)) = self.body.operation(at).map(|operation| operation.rvalue) {
            self.relate(Value::Variable(source), RelationKind::Moves, variable, span);
        }
        let objects = &self.trace.objects;
        for object in binding.objects.iter().filter(|&object| !objects.root(object).is_marker()) {
            let is_part = objects.parent(object).is_some_and(|(_, step)| !step.detaches());
            let is_loaded = binding.objects.iter().any(|other| objects.root(other) == Root::Shared);
            let is_borrowed = !binding.sole_owner && (is_part || is_loaded || !objects.root(object).is_new());
            let kind = if is_borrowed { RelationKind::Borrows } else { RelationKind::Owns };
            self.relate(variable, kind, Value::Record(object), span);
        }
    }

    fn handover(&mut self, at: Location, handover: &Handover) {
        let Some(operation) = self.body.operation(at) else { return };
        let service = match operation.rvalue {
            Rvalue::Send(message) => self.body.type_of(message.handle.value).children().next(),
            _ => Some(&self.body.locals[operation.target].ty),
        };
        let service = service.map(|ty| if let Ty::Handle(state) = ty { &**state } else { ty });
        let Some(&Ty::Adt(service, _)) = service else { return };
        let arg = operation.rvalue.arguments()[handover.index];
        let name = self.provenance.variable(arg.value);
        let kind = if arg.mode == Mode::Lent { RelationKind::Lends } else { RelationKind::Moves };
        for source in name.map_or_else(|| self.records(&handover.graph), |name| vec![Value::Variable(name)]) {
            self.relate(source, kind, Value::Service(service), arg.span);
        }
    }

    fn records(&self, objects: &ObjectSet) -> Vec<Value> {
        objects.iter().filter(|&object| !self.trace.objects.root(object).is_marker()).map(Value::Record).collect()
    }

    fn relate(&mut self, from: Value, kind: RelationKind, to: Value, span: Span) {
        let (from, to) = (self.node(from, span), self.node(to, span));
        if self.edges.insert((from, to, kind)) {
            self.graph.add_edge(from, to, Relation { kind, span });
        }
    }

    /// A record that lies inside another comes with the edge from that one.
    fn node(&mut self, value: Value, span: Span) -> NodeIndex {
        if let Some(&node) = self.nodes.get(&value) {
            return node;
        }
        let node = self.graph.add_node(value);
        self.nodes.insert(value, node);
        if let Value::Record(object) = value
            && let Some((holder, step)) = self.trace.objects.parent(object)
        {
            let kind =
                if matches!(step, Selector::Capture { .. }) { RelationKind::Borrows } else { RelationKind::Owns };
            self.relate(Value::Record(holder), kind, value, span);
        }
        node
    }
}
