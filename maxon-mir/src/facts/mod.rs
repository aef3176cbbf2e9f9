//! What is known about a source program: who calls whom, what each function may do, and what its values may be.
//!
//! Each fact is computed once here. The checks, the graphs and [`prepare`](crate::prepare()) only read them.

pub mod alias;
mod awaits;
mod calls;
mod effects;
mod initializers;
mod ownership;
mod provenance;
mod summary;

pub use awaits::{AwaitEdge, AwaitGraph};
pub use calls::{CallEdge, CallGraph, CallKind, CallNode, Reach};
pub use effects::Effects;
pub use initializers::{Initializers, accessed_globals};
pub use ownership::{OwnershipGraph, Relation, RelationKind, Value};
pub use provenance::{Provenance, Source, Subject};
pub use summary::{Path, Root, Selector, Summary, WriteKind};

use petgraph::graph::NodeIndex;
use rayon::prelude::*;

use crate::ir::{Body, Call, Code, FunctionId, Id, Program};
use alias::Trace;

/// The results of the whole-program analyses.
#[derive(Debug)]
pub struct Facts {
    /// Who calls whom.
    pub calls: CallGraph,
    /// Which service types wait for which.
    pub awaits: AwaitGraph,
    /// The order in which globals get their values.
    pub initializers: Initializers,
    effects: Vec<Effects>,
    summaries: Vec<Summary>,
    traces: Vec<Trace>,
}

impl Facts {
    /// Analyses `program`, callees before callers and independent functions in parallel.
    pub fn of(program: &Program) -> Facts {
        let calls = CallGraph::of(program);
        let layers = calls.layers();
        let ((summaries, traces), (effects, initializers)) = rayon::join(
            || solve_layers(program, &calls, &layers),
            || (Effects::of_all(program, &calls, &layers), Initializers::of(program, &calls)),
        );
        let awaits = AwaitGraph::of(program, &summaries);
        Facts { calls, awaits, initializers, effects, summaries, traces }
    }

    /// What a function, or anything that it calls, may do.
    pub fn effects(&self, function: FunctionId) -> Effects {
        self.effects[function.index()]
    }

    /// What a function may do to the records that it can reach.
    pub fn summary(&self, function: FunctionId) -> &Summary {
        &self.summaries[function.index()]
    }

    /// What each statement of a user's function does to records.
    pub fn trace(&self, function: FunctionId) -> &Trace {
        &self.traces[function.index()]
    }

    /// The effects of everything that `call`, a call in `body`, may run.
    pub fn call_effects(&self, program: &Program, body: &Body, call: &Call) -> Effects {
        self.effects[self.calls.callee(program, body, call).index()]
    }

    /// The summary of everything that `call`, a call in `body`, may run.
    pub fn call_summary(&self, program: &Program, body: &Body, call: &Call) -> &Summary {
        &self.summaries[self.calls.callee(program, body, call).index()]
    }
}

/// The summary and the trace of every node of the call graph.
fn solve_layers(program: &Program, calls: &CallGraph, layers: &[Vec<Vec<NodeIndex>>]) -> (Vec<Summary>, Vec<Trace>) {
    let empty = (0..calls.graph.node_count()).into_par_iter().map(|_| (Summary::default(), Trace::default()));
    let (mut summaries, mut traces): (Vec<_>, Vec<_>) = empty.unzip();
    for layer in layers {
        let solved: Vec<_> =
            layer.par_iter().map(|component| solve_component(program, calls, &summaries, component)).collect();
        for (node, summary, trace) in solved.into_iter().flatten() {
            (summaries[node.index()], traces[node.index()]) = (summary, trace);
        }
    }
    (summaries, traces)
}

/// Solves one strongly connected component, iterating if it is recursive.
fn solve_component(
    program: &Program,
    calls: &CallGraph,
    solved: &[Summary],
    component: &[NodeIndex],
) -> Vec<(NodeIndex, Summary, Trace)> {
    if let &[node] = component
        && !calls.is_recursive(component)
    {
        let (summary, trace) = summarize(program, calls, node, &|callee| &solved[callee.index()]);
        return vec![(node, summary, trace)];
    }
    let mut results: Vec<_> = component.iter().map(|&node| (node, Summary::default(), Trace::default())).collect();
    let position = |node: NodeIndex| component.binary_search(&node).ok();
    let mut stale: std::collections::BTreeSet<usize> = (0..component.len()).collect();
    while let Some(index) = stale.pop_first() {
        let node = component[index];
        let lookup = |callee: NodeIndex| position(callee).map_or(&solved[callee.index()], |index| &results[index].1);
        let (summary, trace) = summarize(program, calls, node, &lookup);
        results[index].2 = trace;
        if results[index].1.absorb(&summary) {
            stale.extend(calls.callers(node).filter_map(position));
        }
    }
    results
}

fn summarize<'a>(
    program: &'a Program,
    calls: &'a CallGraph,
    node: NodeIndex,
    lookup: &dyn Fn(NodeIndex) -> &'a Summary,
) -> (Summary, Trace) {
    let CallNode::Function(id) = calls.graph[node] else {
        let mut joined = Summary::default();
        calls.callees(node).for_each(|target| _ = joined.absorb(lookup(target)));
        if matches!(calls.graph[node], CallNode::FunctionValue(_)) {
            joined.weaken_for_function_value();
        }
        return (joined, Trace::default());
    };
    let function = &program.functions[id];
    let (mut summary, trace) = match &function.code {
        Code::Body(body) => alias::analyze(program, function, body, &|call| lookup(calls.callee(program, body, call))),
        Code::Intrinsic(intrinsic) => (Summary::of_intrinsic(*intrinsic), Trace::default()),
        Code::Runtime(runtime) => (Summary::of_runtime(runtime), Trace::default()),
        Code::Missing => (Summary::of_unknown(), Trace::default()),
    };
    summary.apply_receiver_rule(function.receiver);
    (summary, trace)
}
