//! Computes the summary and the trace of every node of the call graph, callees first.

use std::collections::BTreeSet;
use std::sync::Arc;

use petgraph::graph::NodeIndex;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::alias::{AliasAnalysis, AliasOptions, Answer, Callees, PointsTo, Question, Trace};
use super::calls::Copies;
use super::summary::SHORT_PATH;
use super::{CallGraph, CallNode, Effects, Facts, Reuse, Summary};
use crate::ir::{Code, FunctionId, Origin, Program, Receiver, Ty};

struct Solver<'a> {
    program: &'a Program,
    calls: &'a CallGraph,
    effects: &'a [Effects],
    copies: Copies,
    options: &'a AliasOptions,
    /// The built-in facts, if `options` ask for others.
    built_in: Option<&'a Facts>,
}

/// A node with its results.
type Solved = (NodeIndex, Arc<Summary>, Trace);

/// Most functions have one of a few summaries, such as "makes a new record". Sharing those keeps them in the cache.
#[derive(Default)]
struct KnownSummaries(FxHashSet<Arc<Summary>>);

impl KnownSummaries {
    fn share(&mut self, summary: Summary) -> Arc<Summary> {
        self.0.get(&summary).cloned().unwrap_or_else(|| {
            let shared = Arc::new(summary);
            self.0.insert(shared.clone());
            shared
        })
    }
}

/// The components of one of the [`CallGraph::layers`] are solved in parallel.
pub(super) fn all(
    program: &Program,
    calls: &CallGraph,
    effects: &[Effects],
    layers: &[Vec<Vec<NodeIndex>>],
    (options, built_in): (&AliasOptions, Option<&Facts>),
    mut reuse: Option<&mut Reuse<'_>>,
) -> (Vec<Arc<Summary>>, Vec<Trace>) {
    let solver = Solver { program, calls, effects, copies: Copies::of(program), options, built_in };
    let count = calls.graph.node_count();
    let empty = || (vec![Arc::default(); count], (0..count).map(|_| Trace::default()).collect());
    let (mut summaries, mut traces) = reuse.as_mut().map_or_else(empty, |it| it.take(calls));
    for layer in layers {
        let open: Vec<_> = layer.iter().filter(|all| !reuse.as_ref().is_some_and(|it| it.holds(calls, all))).collect();
        let solve = |known: &mut _, component: &&Vec<_>| solver.component(&summaries, known, component);
        let solved: Vec<_> = open.par_iter().map_init(KnownSummaries::default, solve).collect();
        for (node, summary, trace) in solved.into_iter().flatten() {
            reuse.iter_mut().for_each(|it| it.note(node, &summaries[node.index()], &summary, effects[node.index()]));
            (summaries[node.index()], traces[node.index()]) = (summary, trace);
        }
    }
    (summaries, traces)
}

/// Puts a question to the analysis that is responsible for its function.
pub(super) fn answer(options: &AliasOptions, question: &Question<'_>) -> Answer {
    match question.function.origin {
        Origin::User => options.chosen().analyze(question),
        Origin::Library => PointsTo.analyze(question),
    }
}

impl Solver<'_> {
    /// Solves one strongly connected component, iterating if it is recursive.
    fn component(
        &self,
        solved: &[Arc<Summary>],
        known: &mut KnownSummaries,
        component: &[NodeIndex],
    ) -> SmallVec<[Solved; 1]> {
        if let &[node] = component
            && !self.calls.is_recursive(component)
        {
            let (mut summary, trace) = self.node(node, &|callee| &solved[callee.index()]);
            summary.limit_size(self.options.limits);
            return smallvec![(node, known.share(summary), trace)];
        }
        let mut results: Vec<_> = component.iter().map(|&node| (node, Summary::default(), Trace::default())).collect();
        let position = |node: NodeIndex| component.binary_search(&node).ok();
        let mut stale: BTreeSet<usize> = (0..component.len()).collect();
        while let Some(index) = stale.pop_first() {
            let node = component[index];
            let lookup = |callee: NodeIndex| position(callee).map_or(&*solved[callee.index()], |at| &results[at].1);
            let (summary, trace) = self.node(node, &lookup);
            results[index].2 = trace;
            // Each round may add a step to every path, so only short paths let the rounds end soon.
            if results[index].1.absorb(&summary.shortened(SHORT_PATH.min(self.options.limits.depth))) {
                stale.extend(self.calls.callers(node).filter_map(position));
            }
        }
        results.into_iter().map(|(node, summary, trace)| (node, known.share(summary), trace)).collect()
    }

    fn node<'s>(&self, node: NodeIndex, summary: &dyn Fn(NodeIndex) -> &'s Summary) -> (Summary, Trace) {
        let mut joined = Summary::default();
        match &self.calls.graph[node] {
            any if let Some(function) = any.function() => return self.function(function, node, summary),
            CallNode::Copy(ty) => {
                joined =
                    Summary::of_copy(&self.copies.parts(self.program, ty), |clone| summary(CallGraph::node(clone)));
            }
            _ => self.calls.callees(node).for_each(|target| _ = joined.absorb(summary(target))),
        }
        (joined, Trace::default())
    }

    fn function<'s>(
        &self,
        id: FunctionId,
        node: NodeIndex,
        summary: &dyn Fn(NodeIndex) -> &'s Summary,
    ) -> (Summary, Trace) {
        let function = &self.program.functions[id];
        let (mut summary, trace) = match &function.code {
            Code::Body(body) => {
                let callees =
                    Callees { calls: self.calls, caller: node, effects: self.effects, summary: &|it| summary(it) };
                let (program, limits) = (self.program, self.options.limits);
                let question = Question { program, function, body, limits, wants_crossings: false, callees };
                let Answer { summary, trace, .. } = answer(self.options, &question);
                (summary, trace)
            }
            Code::Intrinsic(intrinsic) => (Summary::of_intrinsic(*intrinsic), Trace::default()),
            Code::Runtime(runtime) => (Summary::of_runtime(runtime), Trace::default()),
            Code::Missing => (Summary::of_maker(), Trace::default()),
        };
        if let Some(known) = self.built_in.map(|facts| facts.summary_of(node)) {
            (summary.rebinds, summary.consumes) = (known.rebinds.clone(), known.consumes.clone());
        }
        summary.apply_receiver_rule(function.receiver);
        if (function.origin, function.receiver) == (Origin::Library, Receiver::Own)
            && let Ty::Adt(receiver, _) = function.params[0].ty
            && self.program.adts[receiver].fields().any(|field| field.ty == Ty::Resource)
        {
            summary.hide_receivers_storage();
        }
        (summary, trace)
    }
}
