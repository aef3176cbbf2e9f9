//! Finds the text that is only ever read: nothing writes it, stores it or returns it, in its own function or in any
//! that it is passed to. Such text needs no record on the heap, but can lie in the frame until the statement that made
//! it runs again.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Body, Code, FunctionId, Id, Intrinsic, LocalId, Location, Program, Rvalue};

type Variable = (FunctionId, LocalId);

/// The variables whose text does need a record on the heap.
pub(super) struct Kept(FxHashSet<Variable>);

impl Kept {
    pub fn of(program: &Program) -> Kept {
        // An edge says that if its source needs a record of its own, so does its target.
        let mut graph = DiGraph::<Option<Variable>, ()>::new();
        let needed = graph.add_node(None);
        let mut nodes = FxHashMap::<Variable, NodeIndex>::default();
        for (id, function) in program.functions.iter() {
            let Some(body) = function.body() else { continue };
            let mut node = |graph: &mut DiGraph<_, _>, it| *nodes.entry(it).or_insert_with(|| graph.add_node(Some(it)));
            for at in body.locations() {
                body.each_use_at(at, |&local| {
                    if !body.locals[local].ty.is_text() {
                        return;
                    }
                    let used = node(&mut graph, (id, local));
                    let causes = flows_into(program, (id, local), body, at);
                    let causes =
                        causes.map_or(vec![needed], |all| all.into_iter().map(|it| node(&mut graph, it)).collect());
                    causes.into_iter().for_each(|cause| _ = graph.add_edge(cause, used, ()));
                });
            }
            // A variable that is assigned only once is assigned again after its source is, before it is next read.
            // Any other may still hold the text of a loop's last pass.
            let definitions = body.definitions();
            for (index, assignments) in definitions.iter().enumerate() {
                let local = LocalId::at(index);
                if body.locals[local].ty.is_text() && assignments.len() + usize::from(index < function.params.len()) > 1
                {
                    let variable = node(&mut graph, (id, local));
                    graph.add_edge(needed, variable, ());
                }
            }
        }
        Kept(Dfs::new(&graph, needed).iter(&graph).filter_map(|node| graph[node]).collect())
    }

    pub fn has(&self, function: FunctionId, local: LocalId) -> bool {
        self.0.contains(&(function, local))
    }
}

/// The variables that a use passes `text` on to, or `None` if the use may write it or let it go elsewhere.
fn flows_into(program: &Program, (id, text): Variable, body: &Body, at: Location) -> Option<Vec<Variable>> {
    let operation = body.operation(at)?;
    match operation.rvalue {
        Rvalue::Use(_) | Rvalue::Intrinsic(Intrinsic::Retype, _) => Some(vec![(id, operation.target)]),
        Rvalue::Interpolate(_) | Rvalue::Clone(_) => Some(Vec::new()),
        Rvalue::Intrinsic(intrinsic, _) if intrinsic.only_reads_text() => Some(Vec::new()),
        Rvalue::Call(call) => {
            let callee = call.function()?;
            let mut positions = (0..call.args.len()).filter(|&index| call.args[index].value == text.into());
            match &program.functions[callee].code {
                // Another thread or the kernel may read the bytes, while a waiting coroutine's stack is elsewhere.
                Code::Runtime(runtime) if runtime.waits || runtime.effect || runtime.foreign.is_some() => None,
                Code::Runtime(runtime) => (!positions.any(|index| runtime.writes.contains(&index))).then(Vec::new),
                _ => Some(positions.map(|index| (callee, LocalId::at(index))).collect())
                    .filter(|all: &Vec<_>| !all.is_empty()),
            }
        }
        _ => None,
    }
}
