//! What can run on the green thread that runs some functions, and by which calls.

use std::collections::VecDeque;

use maxon_syntax::Span;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::{CallGraph, CallKind};
use crate::ir::{Callee, Function, FunctionId, Id, Origin, Program};

/// The functions that can run on behalf of some roots.
#[derive(Debug, Default)]
pub struct Reach {
    /// For each node that is reached, the node and the call by which it was first found. A root has none.
    found_by: FxHashMap<NodeIndex, Option<(NodeIndex, Span)>>,
    /// For each function that is reached, the first of its nodes that was.
    first_nodes: FxHashMap<FunctionId, NodeIndex>,
    /// The reached functions, nearest first.
    pub functions: Vec<FunctionId>,
}

impl CallGraph {
    /// Everything that can run on the green thread that runs `roots`.
    ///
    /// With `any_value`, a user's call of a function value may run any function whose address is taken, whatever
    /// its shape. That is how the language defines what a handler reaches.
    pub fn reach(&self, program: &Program, roots: impl IntoIterator<Item = FunctionId>, any_value: bool) -> Reach {
        let mut reach = Reach::default();
        let mut pending: VecDeque<_> = roots.into_iter().map(|root| (CallGraph::node(root), None)).collect();
        let mut may_widen = any_value;
        while let Some((node, cause)) = pending.pop_front() {
            if reach.found_by.contains_key(&node) {
                continue;
            }
            reach.found_by.insert(node, cause);
            let edges: Vec<_> = self.graph.edges(node).filter(|edge| edge.weight().kind != CallKind::Send).collect();
            // petgraph lists the newest edge first.
            pending.extend(edges.into_iter().rev().map(|edge| (edge.target(), Some((node, edge.weight().span)))));
            let Some(function) = self.function(node).filter(|&function| !reach.contains(function)) else { continue };
            reach.first_nodes.insert(function, node);
            reach.functions.push(function);
            if may_widen
                && self.skims[function.index()].calls_value
                && let Some(call) = call_of_value(&program.functions[function])
            {
                may_widen = false;
                pending.extend(self.address_taken.iter().map(|&taken| (CallGraph::node(taken), Some((node, call)))));
            }
        }
        reach
    }
}

impl Reach {
    /// Whether `function` is reached.
    pub fn contains(&self, function: FunctionId) -> bool {
        self.first_nodes.contains_key(&function)
    }

    /// The root from which `function` is reached, and each call on the way with the function that makes it.
    pub fn chain(&self, calls: &CallGraph, function: FunctionId) -> (FunctionId, Vec<(FunctionId, Span)>) {
        let cause = |node: &NodeIndex| self.found_by[node];
        let causes = std::iter::successors(self.first_nodes.get(&function).and_then(cause), |(node, _)| cause(node));
        let mut hops: Vec<_> = causes.filter_map(|(caller, span)| Some((calls.function(caller)?, span))).collect();
        hops.reverse();
        (hops.first().map_or(function, |hop| hop.0), hops)
    }
}

/// Where a user's function first calls a function value.
fn call_of_value(function: &Function) -> Option<Span> {
    let mut operations = function.body().filter(|_| function.origin == Origin::User)?.operations();
    Some(operations.find(|it| it.rvalue.call().is_some_and(|call| matches!(call.callee, Callee::Value(_))))?.span)
}
