//! The call graph: who may call, start or send to whom.
//!
//! Every function has a node. In source MIR, a generic function and one that takes a function value also get a node
//! for each [`Instance`] that some call asks for, so that `names.contains(word)` leads to the `hash` of `String` and
//! to no other. Where a call's target is not known, it goes to a node that leads to every function that it may be.

mod again;
mod copies;
mod instances;
mod reach;

use std::sync::Arc;

use maxon_syntax::Span;
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use again::Earlier;
pub(super) use copies::{CopiedPart, Copies};
pub use instances::Instance;
pub(super) use instances::shapes_instances;
pub use reach::Reach;

use super::skim::Skim;
use crate::ir::{
    Body, Call, Callee, Function, FunctionId, Id, Location, Program, RequirementId, Rvalue, Signature, Ty,
};
use instances::{Relevance, Resolver};

/// How many instances there may be for each function of the program. Later calls go to the function's own node, which
/// stands for all of its instances.
const MOST_INSTANCES_PER_FUNCTION: usize = 16;

/// Who calls whom. A function's own node has the same index as the function.
#[derive(Debug)]
pub struct CallGraph {
    /// The graph, with an edge for each call site.
    pub graph: DiGraph<CallNode, CallEdge>,
    /// The functions whose address is taken, in order.
    pub address_taken: Vec<FunctionId>,
    /// The nodes that are no function's own.
    nodes: FxHashMap<CallNode, NodeIndex>,
    /// For each node with a body, where its operations lead, in the order of their locations.
    sites: Vec<Vec<(Location, NodeIndex)>>,
    /// What each function's body has in it.
    pub(super) skims: Vec<Skim>,
    /// What decided the instances, unless there are none or a limit did.
    relevance: Option<Relevance>,
}

/// Something that can be called.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CallNode {
    /// One function, whatever its arguments are.
    Function(FunctionId),
    /// One function, with some of its type arguments or function values known.
    Instance(Arc<Instance>),
    /// Any conformer's witness of a requirement.
    Requirement(RequirementId),
    /// Any function of this shape whose address is taken.
    FunctionValue(Arc<Signature>),
    /// The deep copy of a type that holds a function value, or a record with a hand-written `clone`.
    Copy(Ty),
}

/// One way in which a node leads to another.
#[derive(Clone, Copy, Debug)]
pub struct CallEdge {
    /// What happens.
    pub kind: CallKind,
    /// Where; the target's declaration for [`CallKind::Target`].
    pub span: Span,
}

/// What a [`CallEdge`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// An ordinary call.
    Call,
    /// The start of a coroutine or task.
    Start,
    /// A message. The handler runs as another green thread.
    Send,
    /// From a requirement, a shape or a copy to a function that it may run.
    Target,
}

/// An edge from some node, whose target may have no index yet.
struct Mention {
    at: Option<Location>,
    target: CallNode,
    edge: CallEdge,
}

impl CallGraph {
    /// The call graph of source MIR, with instances.
    pub fn of_source(program: &Program) -> CallGraph {
        CallGraph::build(program, true, None)
    }

    /// The call graph with one node for each function, which is all that prepared MIR needs.
    pub fn of(program: &Program) -> CallGraph {
        CallGraph::build(program, false, None)
    }

    /// Adds edges in waves: those of one wave's nodes are found in parallel, and their new targets are the next wave.
    pub(super) fn build(program: &Program, has_instances: bool, earlier: Option<Earlier<'_>>) -> CallGraph {
        let skim = |at: usize| {
            let known = earlier.and_then(|it| Some(it.calls.skims[it.changes.unchanged(at)?.index()]));
            known.unwrap_or_else(|| Skim::of(&program.functions[FunctionId::at(at)]))
        };
        let skims: Vec<_> = (0..program.functions.len()).into_par_iter().map(skim).collect();
        let relevance = has_instances.then(|| Relevance::of(program, &skims));
        let earlier = earlier.filter(|earlier| relevance.as_ref().is_some_and(|it| earlier.resolves_like(it)));
        let (node_count, edge_count) = earlier.map_or((0, 0), |it| it.calls.graph.capacity());
        let (graph, sites) = (DiGraph::with_capacity(node_count, edge_count), Vec::with_capacity(node_count));
        let mut calls =
            CallGraph { graph, address_taken: Vec::new(), nodes: Default::default(), sites, skims, relevance: None };
        calls.address_taken = address_taken(calls.bodies_that(program, |skim| skim.takes_address));
        program.functions.iter().for_each(|(id, _)| _ = calls.graph.add_node(CallNode::Function(id)));
        while calls.sites.len() < calls.graph.node_count() {
            let wave = (calls.sites.len()..calls.graph.node_count()).into_par_iter().map(NodeIndex::new);
            let known = |node| earlier?.mentions(&calls.graph[node]);
            let mentions = |node| known(node).unwrap_or_else(|| calls.mentions(program, relevance.as_ref(), node));
            let wave: Vec<_> = wave.map(|node| (node, mentions(node))).collect();
            for (node, mentions) in wave {
                let mut sites = Vec::with_capacity(mentions.len());
                for Mention { at, target, edge } in mentions {
                    let target = calls.intern(program, target);
                    calls.graph.add_edge(node, target, edge);
                    sites.extend(at.map(|at| (at, target)));
                }
                calls.sites.push(sites);
            }
        }
        CallGraph { relevance: relevance.filter(|_| !calls.is_full(program)), ..calls }
    }

    /// The functions whose [`Skim`] passes a test, with their bodies.
    pub(super) fn bodies_that<'a>(
        &self,
        program: &'a Program,
        test: fn(&Skim) -> bool,
    ) -> impl Iterator<Item = (FunctionId, &'a Body)> {
        let passing = program.functions.iter().zip(&self.skims).filter(move |(_, skim)| test(skim));
        passing.filter_map(|((id, function), _)| Some((id, function.body()?)))
    }

    /// The body of a function, if it reads or assigns a global.
    pub(crate) fn body_with_globals<'a>(&self, program: &'a Program, function: FunctionId) -> Option<&'a Body> {
        self.skims[function.index()].uses_globals.then(|| program.functions[function].body())?
    }

    fn is_full(&self, program: &Program) -> bool {
        self.nodes.len() > MOST_INSTANCES_PER_FUNCTION * program.functions.len()
    }

    fn intern(&mut self, program: &Program, node: CallNode) -> NodeIndex {
        match &node {
            _ if let Some(known) = self.find(&node) => known,
            CallNode::Instance(instance) if self.is_full(program) => CallGraph::node(instance.function),
            _ => *self.nodes.entry(node.clone()).or_insert(self.graph.add_node(node)),
        }
    }

    fn mentions(&self, program: &Program, relevance: Option<&Relevance>, node: NodeIndex) -> Vec<Mention> {
        let may_run = |target: CallNode| {
            let span = target.function().map_or(Span::default(), |id| program.functions[id].span);
            Mention { at: None, target, edge: CallEdge { kind: CallKind::Target, span } }
        };
        match &self.graph[node] {
            CallNode::Function(id) => call_sites(program, relevance, &Instance::general(*id)),
            CallNode::Instance(instance) => call_sites(program, relevance, instance),
            CallNode::Requirement(id) => {
                program.requirements[*id].witnesses.values().map(|it| may_run(CallNode::Function(it.id))).collect()
            }
            CallNode::FunctionValue(shape) => {
                let targets = self.address_taken.iter().filter(|&&id| has_shape(&program.functions[id], shape));
                targets.map(|&id| may_run(CallNode::Function(id))).collect()
            }
            CallNode::Copy(ty) => {
                let parts = relevance.map(|relevance| relevance.copies.parts(program, ty)).unwrap_or_default();
                parts.iter().filter_map(|part| part.clone_function).map(|id| may_run(CallNode::Function(id))).collect()
            }
        }
    }

    /// The node of a function that stands for all of its instances.
    pub fn node(function: FunctionId) -> NodeIndex {
        NodeIndex::new(function.index())
    }

    pub(super) fn find(&self, node: &CallNode) -> Option<NodeIndex> {
        match node {
            CallNode::Function(id) => Some(CallGraph::node(*id)),
            _ => self.nodes.get(node).copied(),
        }
    }

    /// Where the operation at `at` in the body of `caller` leads, if it calls, starts, sends or runs a `clone`.
    pub fn target(&self, caller: NodeIndex, at: Location) -> Option<NodeIndex> {
        let sites = &self.sites[caller.index()];
        Some(sites[sites.binary_search_by_key(&at, |site| site.0).ok()?].1)
    }

    /// Where the call or start at `at` in the body of `caller` leads.
    pub fn callee_at(&self, caller: NodeIndex, at: Location) -> NodeIndex {
        self.target(caller, at).expect("every call has been given an edge")
    }

    /// The node that `call`, a call in `body`, goes to in a graph that [`CallGraph::of`] has made.
    pub fn callee(&self, program: &Program, body: &Body, call: &Call) -> NodeIndex {
        self.find(&declared_callee(program, body, call)).expect("every call has been given an edge")
    }

    /// The nodes that run on the same green thread because `node` does.
    pub fn callees(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        self.graph.edges(node).filter(|edge| edge.weight().kind != CallKind::Send).map(|edge| edge.target())
    }

    /// The nodes that make `node` run on their own green thread.
    pub fn callers(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let edges = self.graph.edges_directed(node, Incoming);
        edges.filter(|edge| edge.weight().kind != CallKind::Send).map(|edge| edge.source())
    }

    /// The strongly connected components, each sorted, in layers: a component calls only into earlier layers.
    pub fn layers(&self) -> Vec<Vec<Vec<NodeIndex>>> {
        let same_thread = EdgeFiltered::from_fn(&self.graph, |edge| edge.weight().kind != CallKind::Send);
        let mut depths = vec![0; self.graph.node_count()];
        let mut layers: Vec<Vec<Vec<NodeIndex>>> = Vec::new();
        for mut component in petgraph::algo::kosaraju_scc(&same_thread) {
            component.sort_unstable();
            let callees = component.iter().flat_map(|&node| self.callees(node));
            let depth = callees.map(|callee| depths[callee.index()]).max().unwrap_or(0);
            component.iter().for_each(|node| depths[node.index()] = depth + 1);
            layers.resize_with(layers.len().max(depth + 1), Vec::new);
            layers[depth].push(component);
        }
        layers
    }

    /// Whether the members of a strongly connected component can call themselves.
    pub fn is_recursive(&self, component: &[NodeIndex]) -> bool {
        component.len() > 1 || self.callees(component[0]).any(|callee| callee == component[0])
    }

    /// The function that a node stands for, or is an instance of.
    pub fn function(&self, node: NodeIndex) -> Option<FunctionId> {
        self.graph[node].function()
    }
}

impl CallNode {
    /// The same node where each function has the id that `ids` gives it, if all of its functions have one.
    pub(super) fn renumbered(&self, ids: &[Option<FunctionId>]) -> Option<CallNode> {
        Some(match self {
            CallNode::Function(id) => CallNode::Function(ids[id.index()]?),
            CallNode::Instance(instance) => CallNode::Instance(instance.renumbered(ids)?),
            other => other.clone(),
        })
    }

    /// The function that it stands for, or is an instance of.
    pub fn function(&self) -> Option<FunctionId> {
        match self {
            CallNode::Function(function) => Some(*function),
            CallNode::Instance(instance) => Some(instance.function),
            _ => None,
        }
    }
}

fn address_taken<'a>(bodies: impl Iterator<Item = (FunctionId, &'a Body)>) -> Vec<FunctionId> {
    let operations = bodies.flat_map(|(_, body)| body.operations());
    let mut taken: Vec<_> = operations.filter_map(|operation| operation.rvalue.function_value()).collect();
    taken.sort_unstable();
    taken.dedup();
    taken
}

fn call_sites(program: &Program, relevance: Option<&Relevance>, instance: &Instance) -> Vec<Mention> {
    let Some(body) = program.functions[instance.function].body() else { return Vec::new() };
    let resolver = relevance.map(|relevance| Resolver::new(program, relevance, instance, body));
    let callee = |call| resolver.as_ref().map_or_else(|| declared_callee(program, body, call), |it| it.callee(call));
    let mentions = body.operations().filter_map(|operation| {
        let (target, kind) = match operation.rvalue {
            Rvalue::Call(call) => (callee(call), CallKind::Call),
            Rvalue::Start(_, call) => (callee(call), CallKind::Start),
            Rvalue::Send(message) => (CallNode::Function(message.handler.id), CallKind::Send),
            Rvalue::Clone(original) => (resolver.as_ref()?.copy(*original)?, CallKind::Call),
            _ => return None,
        };
        Some(Mention { at: Some(operation.at), target, edge: CallEdge { kind, span: operation.span } })
    });
    mentions.collect()
}

/// Where a call leads as far as its own text says.
fn declared_callee(program: &Program, body: &Body, call: &Call) -> CallNode {
    match &call.callee {
        Callee::Function(function) => CallNode::Function(function.id),
        Callee::Requirement(requirement, ty) => {
            let witness = ty.head().and_then(|(head, _)| program.requirements[*requirement].witnesses.get(&head));
            witness.map_or(CallNode::Requirement(*requirement), |witness| CallNode::Function(witness.id))
        }
        Callee::Value(local) => any_of_shape(&body.locals[*local].ty),
    }
}

fn any_of_shape(ty: &Ty) -> CallNode {
    CallNode::FunctionValue(match ty {
        Ty::Function(shape) => shape.clone(),
        _ => Arc::new(Signature { params: Vec::new(), result: Ty::Unit }),
    })
}

fn has_shape(function: &Function, shape: &Signature) -> bool {
    let params = function.declared_params();
    params.len() == shape.params.len()
        && function.result.may_equal(&shape.result)
        && params.iter().zip(&shape.params).all(|(param, ty)| param.ty.may_equal(ty))
}
