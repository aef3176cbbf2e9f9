//! Takes summaries and traces over from the facts of a program's previous version.
//!
//! A node's results depend only on its body, on where its calls lead, and on the summaries and effects found there.
//! They are worked out again only if one of those differs, so an edit stops spreading at the first caller whose summary
//! comes out the same.

#![cfg_attr(not(feature = "lower"), allow(dead_code))]

use std::sync::Arc;

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::alias::Trace;
use super::calls::Earlier;
use super::{CallGraph, CallKind, CallNode, Effects, Facts, Summary};
use crate::ir::{FunctionId, Id};

/// How the functions of a program correspond to those of its previous version.
pub(crate) struct Changes {
    /// For each function, the id that it had. A closure that was lowered again had none.
    pub old_ids: Vec<Option<FunctionId>>,
    /// The same the other way round.
    pub new_ids: Vec<Option<FunctionId>>,
    /// For each function, whether it was lowered again.
    pub is_changed: Vec<bool>,
    /// For each function, the declared one that it is written in: itself, unless it is a closure.
    pub makers: Vec<FunctionId>,
}

/// The previous facts, and how the new ones compare with them so far. The lists are by new node.
pub(crate) struct Reuse<'a> {
    pub old: Facts,
    pub changes: &'a Changes,
    pub old_nodes: Vec<Option<NodeIndex>>,
    /// Whether the node was solved again.
    pub is_solved: Vec<bool>,
    /// Whether its callers see a difference.
    pub differs: Vec<bool>,
}

impl Changes {
    /// The id that the function at this position had, unless it has changed.
    pub(super) fn unchanged(&self, at: usize) -> Option<FunctionId> {
        self.old_ids[at].filter(|_| !self.is_changed[at])
    }
}

impl<'a> Reuse<'a> {
    pub fn new(old: Facts, changes: &'a Changes) -> Reuse<'a> {
        Reuse { old, changes, old_nodes: Vec::new(), is_solved: Vec::new(), differs: Vec::new() }
    }

    pub(super) fn earlier(&self) -> Earlier<'_> {
        Earlier { calls: &self.old.calls, changes: self.changes }
    }

    /// The previous results of each node of the new graph, or empty ones.
    pub(super) fn take(&mut self, calls: &CallGraph) -> (Vec<Arc<Summary>>, Vec<Trace>) {
        let old_node = |node: &CallNode| self.old.calls.find(&node.renumbered(&self.changes.old_ids)?);
        self.old_nodes = calls.graph.node_weights().map(old_node).collect();
        self.is_solved = vec![false; self.old_nodes.len()];
        self.differs = self.is_solved.clone();
        let mut new_nodes = vec![NodeIndex::end(); self.old.summaries.len()];
        for (new, old) in self.old_nodes.iter().enumerate().filter_map(|(new, old)| Some((new, (*old)?))) {
            new_nodes[old.index()] = NodeIndex::new(new);
        }
        let empty = Arc::<Summary>::default();
        let mut summaries = rearranged(std::mem::take(&mut self.old.summaries), &self.old_nodes, || empty.clone());
        for summary in summaries.iter_mut().filter(|summary| !summary.running.is_empty()) {
            Arc::make_mut(summary).running =
                summary.running.iter().map(|(path, it)| (path.clone(), new_nodes[it.index()])).collect();
        }
        (summaries, rearranged(std::mem::take(&mut self.old.traces), &self.old_nodes, Trace::default))
    }

    /// Whether the previous results still hold for a component whose callees are done.
    pub(super) fn holds(&self, calls: &CallGraph, component: &[NodeIndex]) -> bool {
        component.iter().all(|&node| {
            let Some(old) = self.old_nodes[node.index()] else { return false };
            let has_same_body = match &calls.graph[node] {
                // What a copy does depends on the types and closures of the whole program.
                CallNode::Copy(_) => false,
                other => other.function().is_none_or(|function| !self.changes.is_changed[function.index()]),
            };
            let as_before = |edge: petgraph::graph::EdgeReference<'_, super::CallEdge>| {
                let is_same = edge.weight().kind == CallKind::Send || !self.differs[edge.target().index()];
                self.old_nodes[edge.target().index()].filter(|_| is_same)
            };
            has_same_body
                && self.old.component_sizes[old.index()] == component.len()
                && calls.graph.edges(node).map(as_before).eq(self.old.calls.graph.neighbors(old).map(Some))
        })
    }

    /// Records that a node was solved again. `before` is the summary that [`Reuse::take`] gave it.
    pub(super) fn note(&mut self, node: NodeIndex, before: &Summary, now: &Summary, effects: Effects) {
        let had_effects = self.old_nodes[node.index()].map(|old| self.old.effects[old.index()]);
        self.is_solved[node.index()] = true;
        // A caller reads the summaries of the coroutines that are left running, too.
        self.differs[node.index()] = had_effects != Some(effects) || before != now || !now.running.is_empty();
    }
}

/// Puts at each position what was at `origins` of it. The declared functions come first and stay where they are.
fn rearranged<T>(mut items: Vec<T>, origins: &[Option<NodeIndex>], empty: impl Fn() -> T) -> Vec<T> {
    let staying = (0..).zip(origins).take_while(|&(at, origin)| *origin == Some(NodeIndex::new(at))).count();
    let mut rest = items.split_off(staying);
    let take = |origin: &Option<NodeIndex>| {
        origin.map_or_else(&empty, |it| std::mem::replace(&mut rest[it.index() - staying], empty()))
    };
    items.extend(origins[staying..].iter().map(take));
    items
}
