//! Draws who calls whom. All instances of a function are one node, and a call that goes through functions which are not
//! shown, or through a dispatch, is one edge to each function that it may come to.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use maxon_syntax::Span;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::{Canvas, Element};
use crate::facts::CallKind;
use crate::ir::{FunctionId, Origin};

/// The graph, and the node of each function in it.
pub(super) fn draw(canvas: &Canvas<'_>) -> (DiGraph<Element, Element>, BTreeMap<FunctionId, NodeIndex>) {
    let shown = |node| canvas.facts.calls.function(node).filter(|&function| canvas.shows(function));
    let mut pending: Vec<_> = canvas.facts.judged.iter().copied().filter(|&node| shown(node).is_some()).collect();
    let mut visited: FxHashSet<_> = pending.iter().copied().collect();
    let mut edges = BTreeMap::<_, Span>::new();
    while let Some(caller) = pending.pop() {
        for (callee, kind, span) in next_shown(canvas, caller) {
            edges.entry((shown(caller), shown(callee), kind)).and_modify(|it| *it = span.min(*it)).or_insert(span);
            pending.extend(visited.insert(callee).then_some(callee));
        }
    }

    let mut graph = DiGraph::new();
    let mut add = |id: FunctionId| {
        let function = &canvas.program.functions[id];
        let element = match function.origin {
            Origin::User => Element::new("function", &function.name).at(function.span, canvas.sources),
            Origin::Library => Element::new("library", &function.name),
        };
        (id, graph.add_node(element))
    };
    let functions: BTreeSet<_> = visited.into_iter().filter_map(shown).collect();
    let nodes: BTreeMap<_, _> = functions.into_iter().map(&mut add).collect();
    for ((caller, callee, (kind, label)), span) in edges {
        if let Some((caller, callee)) = caller.zip(callee) {
            graph.add_edge(nodes[&caller], nodes[&callee], Element::new(kind, label).at(span, canvas.sources));
        }
    }
    (graph, nodes)
}

/// The first shown node on each way out of `caller`, with the kind and label of the edge, and the call that it starts at.
fn next_shown(canvas: &Canvas<'_>, caller: NodeIndex) -> Vec<(NodeIndex, (&'static str, &'static str), Span)> {
    let calls = &canvas.facts.calls;
    let mut first: Vec<_> = calls.graph.edges(caller).map(|edge| (edge.target(), *edge.weight(), true)).collect();
    first.sort_by_key(|(_, edge, _)| edge.span);
    let (mut pending, mut hidden, mut found) = (VecDeque::from(first), FxHashSet::default(), Vec::new());
    while let Some((node, edge, is_direct)) = pending.pop_front() {
        if calls.function(node).is_some_and(|function| canvas.shows(function)) {
            let kind = match edge.kind {
                CallKind::Start => ("starts", "async"),
                CallKind::Send => ("sends", "send"),
                CallKind::Call if is_direct => ("calls", ""),
                CallKind::Call | CallKind::Target => ("may_run", ""),
            };
            found.push((node, kind, edge.span));
        } else if hidden.insert(node) {
            pending.extend(calls.graph.neighbors(node).map(|next| (next, edge, false)));
        }
    }
    found
}
