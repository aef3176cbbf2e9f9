//! Draws who waits for whose replies.
//!
//! The [`AwaitGraph`](crate::facts::AwaitGraph) has only the waits of handlers, since only those can deadlock. A drawing
//! adds those of `main`, and those of coroutines, during which their green thread goes on with other work.

use std::collections::BTreeMap;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, Walker};

use super::{Canvas, Element, mark_cycles};
use crate::facts::{CallGraph, CallKind, Root};
use crate::ir::{AdtId, FunctionId};

/// The graph, and the node of each handler and of `main`.
pub(super) fn draw(canvas: &Canvas<'_>) -> (DiGraph<Element, Element>, BTreeMap<FunctionId, NodeIndex>) {
    let Canvas { program, facts, sources, .. } = *canvas;
    let mut graph = facts.awaits.graph.map(
        |_, &service| Element::new("service", &program.adts[service].name),
        |_, edge| {
            let kind = if edge.overlaps { "coroutine_awaits" } else { "awaits" };
            Element::new(kind, &program.functions[edge.handler].name).at(edge.span, sources)
        },
    );
    mark_cycles(&mut graph);
    let services: BTreeMap<AdtId, NodeIndex> =
        facts.awaits.graph.node_weights().copied().zip(graph.node_indices()).collect();
    let handlers =
        program.services.iter().flat_map(|it| it.messages.iter().map(|&handler| (handler, services[&it.adt])));
    let mut owners: BTreeMap<_, _> = handlers.collect();

    let mut waits = Vec::new();
    let replies = |node: NodeIndex| {
        let awaited = facts.summary_of(node).awaits.iter();
        awaited.filter_map(|(it, &span)| {
            if let Root::Reply(service) = it.root { Some((*services.get(&service)?, span)) } else { None }
        })
    };
    if let Some(main) = canvas.main() {
        let node = graph.add_node(Element::new("function", "main").at(program.functions[main].span, sources));
        owners.insert(main, node);
        waits.extend(replies(CallGraph::node(main)).map(|(to, span)| ((node, to, "awaits"), span, main)));
    }
    for (&owner, &from) in &owners {
        for coroutine in coroutines(&facts.calls, owner) {
            let function = facts.calls.function(coroutine).unwrap_or(owner);
            waits.extend(replies(coroutine).map(|(to, span)| ((from, to, "coroutine_awaits"), span, function)));
        }
    }
    waits.sort_unstable();
    waits.dedup_by_key(|wait| wait.0);
    for ((from, to, kind), span, function) in waits {
        if !graph.edges_connecting(from, to).any(|edge| edge.weight().kind == kind) {
            graph.add_edge(from, to, Element::new(kind, &program.functions[function].name).at(span, sources));
        }
    }
    (graph, owners)
}

/// What the green thread that runs `owner` may start as a coroutine.
fn coroutines(calls: &CallGraph, owner: FunctionId) -> Vec<NodeIndex> {
    let same_thread = EdgeFiltered::from_fn(&calls.graph, |edge| edge.weight().kind != CallKind::Send);
    let edges =
        Dfs::new(&same_thread, CallGraph::node(owner)).iter(&same_thread).flat_map(|node| calls.graph.edges(node));
    edges.filter(|edge| edge.weight().kind == CallKind::Start).map(|edge| edge.target()).collect()
}
