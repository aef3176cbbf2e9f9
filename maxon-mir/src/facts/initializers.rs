//! The order of global initialisers: each after those of the globals that it reaches, otherwise as declared.

use std::collections::BTreeMap;

use maxon_syntax::Span;
use petgraph::graph::{DiGraph, NodeIndex};

use super::CallGraph;
use crate::ir::{Body, GlobalId, Place, Program, Rvalue, StatementKind};

/// How the globals' initialisers depend on each other.
#[derive(Debug, Default)]
pub struct Initializers {
    /// Every global, in the order of initialisation.
    pub order: Vec<GlobalId>,
    /// The groups of globals that need each other's values, each as declared.
    pub cycles: Vec<Vec<GlobalId>>,
}

impl Initializers {
    pub(super) fn of(program: &Program, calls: &CallGraph) -> Initializers {
        let initializer = |global: GlobalId| program.globals[global].initializer.map(CallGraph::node);
        let owners: BTreeMap<NodeIndex, GlobalId> =
            program.globals.iter().filter_map(|(global, _)| Some((initializer(global)?, global))).collect();

        // The part of the call graph that initialisers reach, with an edge from each use of a global to its initialiser.
        let mut needs = DiGraph::<NodeIndex, ()>::new();
        let mut nodes = BTreeMap::new();
        let mut pending: Vec<NodeIndex> = owners.keys().copied().collect();
        pending.iter().for_each(|&node| _ = nodes.insert(node, needs.add_node(node)));
        while let Some(node) = pending.pop() {
            let body = calls.function(node).and_then(|function| calls.body_with_globals(program, function));
            let used = body.into_iter().flat_map(accessed_globals).filter_map(|(global, ..)| initializer(global));
            for next in calls.callees(node).chain(used) {
                let to = *nodes.entry(next).or_insert_with(|| {
                    pending.push(next);
                    needs.add_node(next)
                });
                needs.add_edge(nodes[&node], to, ());
            }
        }

        let mut found = Initializers::default();
        let mut search = petgraph::visit::DfsPostOrder::empty(&needs);
        for start in program.globals.iter().filter_map(|(global, _)| initializer(global)) {
            search.move_to(nodes[&start]);
            while let Some(node) = search.next(&needs) {
                found.order.extend(owners.get(&needs[node]));
            }
        }
        for component in petgraph::algo::kosaraju_scc(&needs) {
            let mut globals: Vec<_> = component.iter().filter_map(|&node| owners.get(&needs[node]).copied()).collect();
            globals.sort_unstable();
            if !globals.is_empty() && (component.len() > 1 || needs.contains_edge(component[0], component[0])) {
                found.cycles.push(globals);
            }
        }
        found
    }
}

/// Each read or assignment of a global in a body, with its position and whether it assigns.
pub fn accessed_globals(body: &Body) -> impl Iterator<Item = (GlobalId, Span, bool)> {
    body.statements().filter_map(|statement| match statement.kind {
        StatementKind::Assign(_, Rvalue::Load(Place::Global(global))) => Some((global, statement.span, false)),
        StatementKind::Store(Place::Global(global), _) => Some((global, statement.span, true)),
        _ => None,
    })
}
