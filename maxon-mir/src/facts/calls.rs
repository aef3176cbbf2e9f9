//! The call graph. Besides functions it has a node for each requirement and for each shape of function value,
//! which lead to every function that a dispatch or an indirect call may run.

use std::collections::VecDeque;
use std::sync::Arc;

use maxon_syntax::Span;
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ir::{Body, Call, Callee, Function, FunctionId, Id, Origin, Program, RequirementId, Rvalue, Signature, Ty};

/// Who calls whom. A function's node has the same index as the function.
#[derive(Debug)]
pub struct CallGraph {
    /// The graph, with an edge for each call site.
    pub graph: DiGraph<CallNode, CallEdge>,
    /// The functions whose address is taken, in order.
    pub address_taken: Vec<FunctionId>,
    shapes: FxHashMap<Arc<Signature>, NodeIndex>,
}

/// Something that can be called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallNode {
    /// One function.
    Function(FunctionId),
    /// Any conformer's witness of a requirement.
    Requirement(RequirementId),
    /// Any function of this shape whose address is taken.
    FunctionValue(Arc<Signature>),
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
    /// From a requirement or shape to a function that it may stand for.
    Target,
}

/// The nodes that can run on behalf of some roots, each with the edge by which it was first found.
#[derive(Debug)]
pub struct Reach {
    found_by: FxHashMap<NodeIndex, Option<EdgeIndex>>,
    /// The reached functions, nearest first.
    pub functions: Vec<FunctionId>,
}

impl CallGraph {
    /// The call graph of a program in either phase.
    pub fn of(program: &Program) -> CallGraph {
        let mut calls = CallGraph { graph: DiGraph::new(), address_taken: Vec::new(), shapes: FxHashMap::default() };
        program.functions.iter().for_each(|(id, _)| _ = calls.graph.add_node(CallNode::Function(id)));
        for (id, requirement) in program.requirements.iter() {
            let node = calls.graph.add_node(CallNode::Requirement(id));
            requirement.witnesses.values().for_each(|witness| calls.add_target(program, node, witness.id));
        }
        let functions: Vec<_> = program.functions.values().collect();
        let mentions: Vec<_> = functions.par_iter().map(|function| mentions(program, function)).collect();
        let mut shapes = Vec::new();
        for (caller, mentions) in mentions.into_iter().enumerate() {
            for mention in mentions {
                let (callee, edge) = match mention {
                    Mention::Address(function) => {
                        calls.address_taken.push(function);
                        continue;
                    }
                    Mention::Node(callee, edge) => (callee, edge),
                    Mention::Shape(shape, edge) => {
                        let node = *calls.shapes.entry(shape.clone()).or_insert_with(|| {
                            let node = calls.graph.add_node(CallNode::FunctionValue(shape.clone()));
                            shapes.push((node, shape));
                            node
                        });
                        (node, edge)
                    }
                };
                calls.graph.add_edge(NodeIndex::new(caller), callee, edge);
            }
        }
        calls.address_taken.sort_unstable();
        calls.address_taken.dedup();
        for (node, shape) in shapes {
            for target in calls.address_taken.clone() {
                if has_shape(&program.functions[target], &shape) {
                    calls.add_target(program, node, target);
                }
            }
        }
        calls
    }

    /// The node of a function.
    pub fn node(function: FunctionId) -> NodeIndex {
        NodeIndex::new(function.index())
    }

    /// The node that `call`, a call in `body`, goes to.
    pub fn callee(&self, program: &Program, body: &Body, call: &Call) -> NodeIndex {
        resolve(program, body, call).unwrap_or_else(|shape| self.shapes[&shape])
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

    /// Everything that can run on the green thread that runs `roots`.
    ///
    /// With `any_value`, a user's call of a function value may run any function whose address is taken, whatever
    /// its shape.
    pub fn reach(&self, program: &Program, roots: impl IntoIterator<Item = FunctionId>, any_value: bool) -> Reach {
        let mut reach = Reach { found_by: FxHashMap::default(), functions: Vec::new() };
        let mut pending: VecDeque<_> = roots.into_iter().map(|root| (CallGraph::node(root), None)).collect();
        let mut widen = any_value;
        while let Some((node, edge)) = pending.pop_front() {
            if reach.found_by.contains_key(&node) {
                continue;
            }
            reach.found_by.insert(node, edge);
            let mut is_user = false;
            if let CallNode::Function(function) = self.graph[node] {
                reach.functions.push(function);
                is_user = program.functions[function].origin == Origin::User;
            }
            let edges: Vec<_> = self.graph.edges(node).filter(|edge| edge.weight().kind != CallKind::Send).collect();
            // petgraph lists the newest edge first.
            for edge in edges.into_iter().rev() {
                pending.push_back((edge.target(), Some(edge.id())));
                if widen && is_user && matches!(self.graph[edge.target()], CallNode::FunctionValue(_)) {
                    widen = false;
                    pending.extend(self.address_taken.iter().map(|&taken| (CallGraph::node(taken), Some(edge.id()))));
                }
            }
        }
        reach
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

    /// The function that a node stands for, if it stands for one.
    pub fn function(&self, node: NodeIndex) -> Option<FunctionId> {
        if let CallNode::Function(function) = self.graph[node] { Some(function) } else { None }
    }

    fn add_target(&mut self, program: &Program, node: NodeIndex, target: FunctionId) {
        let edge = CallEdge { kind: CallKind::Target, span: program.functions[target].span };
        self.graph.add_edge(node, CallGraph::node(target), edge);
    }
}

impl Reach {
    /// Whether `function` is reached.
    pub fn contains(&self, function: FunctionId) -> bool {
        self.found_by.contains_key(&CallGraph::node(function))
    }

    /// The root from which `function` is reached, and each call on the way with the function that makes it.
    pub fn chain(&self, calls: &CallGraph, function: FunctionId) -> (FunctionId, Vec<(FunctionId, Span)>) {
        let (mut root, mut node, mut hops) = (function, CallGraph::node(function), Vec::new());
        while let Some(&Some(edge)) = self.found_by.get(&node)
            && let Some((caller, _)) = calls.graph.edge_endpoints(edge)
        {
            if let CallNode::Function(function) = calls.graph[caller] {
                hops.push((function, calls.graph[edge].span));
                root = function;
            }
            node = caller;
        }
        hops.reverse();
        (root, hops)
    }
}

enum Mention {
    Node(NodeIndex, CallEdge),
    Shape(Arc<Signature>, CallEdge),
    Address(FunctionId),
}

fn mentions(program: &Program, function: &Function) -> Vec<Mention> {
    let mut found = Vec::new();
    let Some(body) = function.body() else { return found };
    for operation in body.operations() {
        let edge = |kind| CallEdge { kind, span: operation.span };
        let call = |call, kind| match resolve(program, body, call) {
            Ok(node) => Mention::Node(node, edge(kind)),
            Err(shape) => Mention::Shape(shape, edge(kind)),
        };
        match operation.rvalue {
            Rvalue::Call(callee) => found.push(call(callee, CallKind::Call)),
            Rvalue::Start(_, callee) => found.push(call(callee, CallKind::Start)),
            Rvalue::Send(sent) => found.push(Mention::Node(CallGraph::node(sent.handler.id), edge(CallKind::Send))),
            Rvalue::Closure(target, _) => found.push(Mention::Address(target.id)),
            _ => {}
        }
        for clone in user_clones(program, function, body, operation.rvalue) {
            found.push(Mention::Node(CallGraph::node(clone), edge(CallKind::Call)));
        }
    }
    found
}

/// The type that a user's operation copies deeply: by a derived `clone`, or by a collection's.
fn cloned_type<'a>(program: &Program, body: &'a Body, value: &Rvalue) -> Option<&'a Ty> {
    let operand = match value {
        Rvalue::Clone(operand) => *operand,
        Rvalue::Call(call) => {
            let (function, receiver) = (call.function()?, call.args.first()?.value);
            let (head, _) = body.type_of(receiver).head()?;
            (program.clones.get(&head) == Some(&function) && program.functions[function].origin == Origin::Library)
                .then_some(receiver)?
        }
        _ => return None,
    };
    Some(body.type_of(operand))
}

/// The users' hand-written `clone` functions that an operation may run as part of a deep copy.
pub(super) fn user_clones(program: &Program, caller: &Function, body: &Body, value: &Rvalue) -> Vec<FunctionId> {
    let ty = cloned_type(program, body, value);
    let Some(ty) = ty.filter(|ty| caller.origin == Origin::User && !ty.is_text()) else { return Vec::new() };
    let written = program.clones.iter().filter(|(_, clone)| program.functions[**clone].origin == Origin::User);
    let held = written.filter(|(head, _)| {
        program
            .holds(ty, |ty| matches!(ty, Ty::Param(_) | Ty::Dynamic(_)) || ty.head().is_some_and(|own| own.0 == **head))
    });
    held.map(|(_, clone)| *clone).collect()
}

/// The node of a call, or else the shape of the function value that it calls.
fn resolve(program: &Program, body: &Body, call: &Call) -> Result<NodeIndex, Arc<Signature>> {
    match &call.callee {
        Callee::Function(function) => Ok(CallGraph::node(function.id)),
        Callee::Requirement(requirement, ty) => {
            let witness = ty.head().and_then(|(head, _)| program.requirements[*requirement].witnesses.get(&head));
            Ok(NodeIndex::new(witness.map_or(program.functions.len() + requirement.index(), |found| found.id.index())))
        }
        Callee::Value(local) => match &body.locals[*local].ty {
            Ty::Function(shape) => Err(shape.clone()),
            _ => Err(Arc::new(Signature { params: Vec::new(), result: Ty::Unit })),
        },
    }
}

fn has_shape(function: &Function, shape: &Signature) -> bool {
    let params = function.declared_params();
    params.len() == shape.params.len()
        && function.result.may_equal(&shape.result)
        && params.iter().zip(&shape.params).all(|(param, ty)| param.ty.may_equal(ty))
}
