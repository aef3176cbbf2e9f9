//! E3139: service types do not wait for each other's replies in a cycle.

use maxon_syntax::{Code, Diagnostic};
use petgraph::graph::EdgeIndex;

use super::chain::with_calls;
use crate::facts::Facts;
use crate::ir::Program;

pub(super) fn check(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    facts.awaits.cycles().iter().map(|cycle| report(program, facts, cycle)).collect()
}

fn report(program: &Program, facts: &Facts, cycle: &[EdgeIndex]) -> Diagnostic {
    let graph = &facts.awaits.graph;
    let hops: Vec<_> = cycle.iter().map(|edge| &graph.raw_edges()[edge.index()]).collect();
    let name = |node: petgraph::graph::NodeIndex| program.adts[graph[node]].name.as_str();
    let names: Vec<_> = [name(hops[0].source())].into_iter().chain(hops.iter().map(|hop| name(hop.target()))).collect();
    let message = format!("services await each other in a cycle: {}", names.join(" -> "));
    let mut error = Diagnostic::new(Code::AWAIT_CYCLE, hops[0].weight.span, message);
    for hop in &hops {
        let (handler, span) = (hop.weight.handler, hop.weight.span);
        error = error
            .with_label(span, format!("`{}` awaits `{}` here", program.functions[handler].name, name(hop.target())));
        let reach = facts.calls.reach(program, [handler], false);
        if let Some(&waiter) = reach.functions.iter().find(|&&it| program.functions[it].span.contains(span)) {
            error = with_calls(error, program, facts, &reach, waiter);
        }
    }
    error
        .with_note("a service starts no message while a handler that is not `async` waits, so each could wait for the next for ever")
        .with_help("make one hop a send that is not awaited, and have the answer sent back as a message")
}
