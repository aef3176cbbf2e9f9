//! Copies the edges of unchanged nodes from the call graph of a program's previous version.

use petgraph::visit::EdgeRef;

use super::{CallGraph, CallNode, Mention, Relevance};
use crate::facts::Changes;
use crate::ir::Id;

/// The graph of the previous version, and how the functions have changed since.
#[derive(Clone, Copy)]
pub(crate) struct Earlier<'a> {
    pub calls: &'a CallGraph,
    pub changes: &'a Changes,
}

impl Earlier<'_> {
    /// Whether the calls of an unchanged function still ask for the same instances of other unchanged functions.
    pub(super) fn resolves_like(&self, relevance: &Relevance) -> bool {
        let unchanged = self.changes.old_ids.iter().enumerate().filter(|&(new, _)| !self.changes.is_changed[new]);
        let pairs = unchanged.filter_map(|(new, old)| Some((new, (*old)?.index())));
        self.calls.relevance.as_ref().is_some_and(|old| relevance.agrees(old, pairs))
    }

    /// The edges that a node had, if neither it nor any of their targets has changed.
    pub(super) fn mentions(&self, node: &CallNode) -> Option<Vec<Mention>> {
        let is_changed = |node: &CallNode| node.function().is_some_and(|it| self.changes.is_changed[it.index()]);
        node.function().filter(|_| !is_changed(node))?;
        let old = self.calls.find(&node.renumbered(&self.changes.old_ids)?)?;
        let (sites, graph) = (&self.calls.sites[old.index()], &self.calls.graph);
        let mut mentions = Vec::with_capacity(sites.len());
        // petgraph lists the newest edge first.
        for (edge, &(at, _)) in graph.edges(old).zip(sites.iter().rev()) {
            let target = graph[edge.target()].renumbered(&self.changes.new_ids).filter(|it| !is_changed(it))?;
            mentions.push(Mention { at: Some(at), target, edge: *edge.weight() });
        }
        mentions.reverse();
        Some(mentions)
    }
}
