//! The await graph: an edge from one service type to another when a handler of the first waits for a reply
//! of the second.

use std::collections::BTreeMap;
use std::sync::Arc;

use maxon_syntax::Span;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;

use super::{Path, Root, Summary};
use crate::ir::{AdtId, FunctionId, Id, Program, Service};

/// Which service types wait for which. Nodes are in the order of [`Program::services`].
#[derive(Debug)]
pub struct AwaitGraph {
    /// The graph, with at most one edge from one type to another.
    pub graph: DiGraph<AdtId, AwaitEdge>,
}

/// The first place at which one service type waits for another; the first in a plain handler, if there is one.
#[derive(Clone, Copy, Debug)]
pub struct AwaitEdge {
    /// The handler that waits, itself or through calls.
    pub handler: FunctionId,
    /// The `await`.
    pub span: Span,
    /// Whether the handler is `async`, so that its service goes on with other messages meanwhile.
    pub overlaps: bool,
}

impl AwaitGraph {
    pub(super) fn of(program: &Program, summaries: &[Arc<Summary>]) -> AwaitGraph {
        let mut graph = DiGraph::new();
        let nodes: BTreeMap<_, _> =
            program.services.iter().map(|service| (service.adt, graph.add_node(service.adt))).collect();
        for service in &program.services {
            let mut waits = AwaitGraph::waits_of(program, service, |id| &summaries[id.index()]);
            waits.sort_by_key(|(_, edge)| (edge.overlaps, edge.span));
            for (awaited, edge) in waits {
                if let Some(&to) = nodes.get(&awaited)
                    && !graph.contains_edge(nodes[&service.adt], to)
                {
                    graph.add_edge(nodes[&service.adt], to, edge);
                }
            }
        }
        AwaitGraph { graph }
    }

    /// One shortest cycle through each group of types that wait for each other, from its earliest `await` in a
    /// plain handler. A group with no such `await` can always go on, and has none.
    pub fn cycles(&self) -> Vec<Vec<EdgeIndex>> {
        let components = petgraph::algo::kosaraju_scc(&self.graph);
        let mut cycles: Vec<_> = components.iter().filter_map(|members| self.cycle_within(members)).collect();
        cycles.sort_by_key(|cycle| self.graph[cycle[0]].span);
        cycles
    }

    fn cycle_within(&self, members: &[NodeIndex]) -> Option<Vec<EdgeIndex>> {
        let edges = members.iter().flat_map(|&member| self.graph.edges(member));
        let blocking = edges.filter(|edge| members.contains(&edge.target()) && !edge.weight().overlaps);
        let first = blocking.min_by_key(|edge| edge.weight().span)?;
        let (_, back) =
            petgraph::algo::astar(&self.graph, first.target(), |node| node == first.source(), |_| 1, |_| 0)?;
        let hops = back.windows(2).filter_map(|hop| self.graph.find_edge(hop[0], hop[1]));
        Some([first.id()].into_iter().chain(hops).collect())
    }

    /// The replies that a service's handlers await, including those that another handler has left in the state.
    pub fn waits_of<'a>(
        program: &Program,
        service: &Service,
        summary: impl Fn(FunctionId) -> &'a Summary,
    ) -> Vec<(AdtId, AwaitEdge)> {
        let links = service.messages.iter().flat_map(|&handler| &summary(handler).links);
        let stored: Vec<(Path, AdtId)> = links
            .filter_map(|(holder, step, held)| match (holder.root, held.root) {
                (Root::Param(0), Root::Reply(service)) => Some((holder.then(*step), service)),
                _ => None,
            })
            .collect();
        let mut waits = Vec::new();
        for &handler in &service.messages {
            for (promise, &span) in &summary(handler).awaits {
                let edge = AwaitEdge { handler, span, overlaps: program.functions[handler].overlaps };
                if let Root::Reply(awaited) = promise.root {
                    waits.push((awaited, edge));
                }
                waits.extend(
                    stored
                        .iter()
                        .filter(|(slot, _)| slot.steps_to(promise) == Some(&[]))
                        .map(|&(_, awaited)| (awaited, edge)),
                );
            }
        }
        waits
    }
}
