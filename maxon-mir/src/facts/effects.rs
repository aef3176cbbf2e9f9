//! Effects: the yes-or-no facts about a function that its callers inherit.

use std::fmt;

use petgraph::graph::NodeIndex;

use super::{CallGraph, CallNode};
use crate::ir::{Callee, Code, Function, Id, Place, Rvalue, StatementKind};

/// What a function, or anything that it calls, may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It may park its coroutine or green thread.
    pub waits: bool,
    /// It may cancel a coroutine or task.
    pub cancels: bool,
    /// It may print, use the system, start or message other work, or assign a global.
    pub observable: bool,
    /// It may start a service or send a message.
    pub sends: bool,
    /// It needs an operating system or green threads.
    pub needs_os: bool,
    /// It needs child processes.
    pub needs_processes: bool,
    /// It may run a function whose body is faulty, so that any of the above might be true as well.
    pub uncertain: bool,
}

impl Effects {
    fn or(self, other: Effects) -> Effects {
        Effects {
            waits: self.waits || other.waits,
            cancels: self.cancels || other.cancels,
            observable: self.observable || other.observable,
            sends: self.sends || other.sends,
            needs_os: self.needs_os || other.needs_os,
            needs_processes: self.needs_processes || other.needs_processes,
            uncertain: self.uncertain || other.uncertain,
        }
    }

    /// The effects of every node of the call graph, whose [`CallGraph::layers`] are `layers`.
    pub(crate) fn of_all(calls: &CallGraph, layers: &[Vec<Vec<NodeIndex>>]) -> Vec<Effects> {
        solve(calls, layers)
    }

    /// The effects of an operation itself, leaving out those of any callee.
    pub fn of_operation(value: &Rvalue) -> Effects {
        let concurrent = Effects { observable: true, needs_os: true, ..Effects::default() };
        match value {
            Rvalue::Await(_) | Rvalue::Join(_) => Effects { waits: true, ..concurrent },
            Rvalue::Intrinsic(intrinsic, _) if intrinsic.waits() => Effects { waits: true, ..concurrent },
            Rvalue::Cancel(_) => Effects { cancels: true, ..concurrent },
            Rvalue::Spawn(_) | Rvalue::Send(_) => Effects { sends: true, ..concurrent },
            Rvalue::Request(_) => Effects { sends: true, waits: true, ..concurrent },
            Rvalue::Start(..) | Rvalue::Shutdown(_) => concurrent,
            // The language counts every call of a function value as impure, whatever it turns out to run.
            Rvalue::Call(call) if matches!(call.callee, Callee::Value(_)) => {
                Effects { observable: true, ..Effects::default() }
            }
            _ => Effects::default(),
        }
    }
}

impl fmt::Display for Effects {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all =
            [(self.waits, "Suspend"), (self.cancels, "Cancel"), (self.sends, "Send"), (self.observable, "Impure")];
        let names: Vec<_> = all.into_iter().filter(|&(present, _)| present).map(|(_, name)| name).collect();
        write!(out, "[{}]", names.join(", "))
    }
}

fn solve(calls: &CallGraph, layers: &[Vec<Vec<NodeIndex>>]) -> Vec<Effects> {
    let own = |node: &CallNode| node.function().map_or(Effects::default(), |it| calls.skims[it.index()].effects);
    let mut effects: Vec<Effects> = calls.graph.node_weights().map(own).collect();
    for component in layers.iter().flatten() {
        let mut shared = Effects::default();
        for &node in component {
            shared = shared.or(effects[node.index()]);
            for edge in calls.graph.edges(node) {
                let callee = effects[petgraph::visit::EdgeRef::target(&edge).index()];
                shared = shared.or(match edge.weight().kind {
                    super::CallKind::Send => Effects::default(),
                    // Starting a coroutine only queues it.
                    super::CallKind::Start => Effects { waits: false, cancels: false, ..callee },
                    _ => callee,
                });
            }
        }
        component.iter().for_each(|node| effects[node.index()] = shared);
    }
    effects
}

pub(super) fn own_effects(function: &Function) -> Effects {
    match &function.code {
        Code::Body(body) => {
            let assigns_global =
                body.statements().any(|statement| matches!(statement.kind, StatementKind::Store(Place::Global(_), _)));
            let stores = Effects { observable: assigns_global, ..Effects::default() };
            body.operations().map(|operation| Effects::of_operation(operation.rvalue)).fold(stores, Effects::or)
        }
        Code::Intrinsic(intrinsic) => Effects::of_operation(&Rvalue::Intrinsic(*intrinsic, Vec::new())),
        Code::Runtime(runtime) => Effects {
            waits: runtime.waits,
            observable: runtime.effect || runtime.waits,
            needs_os: runtime.needs_os,
            needs_processes: runtime.needs_processes,
            ..Effects::default()
        },
        Code::Missing => Effects { uncertain: true, ..Effects::default() },
    }
}
