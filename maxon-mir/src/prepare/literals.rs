//! Makes static the text literals that are only ever read.
//!
//! A string can be appended to, so a literal is a new record unless nothing writes it, stores it or returns it,
//! here or in any function that it is passed to.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use rustc_hash::FxHashMap;

use crate::ir::{
    Body, Code, FunctionId, Id, Intrinsic, LocalId, Location, Program, Rvalue, StatementKind, TerminatorKind, Ty,
};

type Variable = (FunctionId, LocalId);

pub(super) fn run(program: &mut Program) {
    // An edge says that if its source needs a record of its own, so does its target.
    let mut graph = DiGraph::<(), ()>::new();
    let needed = graph.add_node(());
    let mut nodes = FxHashMap::<Variable, NodeIndex>::default();
    for (id, function) in program.functions.iter() {
        let Some(body) = function.body() else { continue };
        for at in body.locations() {
            body.each_use_at(at, |&local| {
                if body.locals[local].ty != Ty::String {
                    return;
                }
                let mut node = |variable| *nodes.entry(variable).or_insert_with(|| graph.add_node(()));
                let used = node((id, local));
                let causes: Vec<_> = flows_into(program, id, body, at, local)
                    .map_or(vec![needed], |all| all.into_iter().map(node).collect());
                causes.into_iter().for_each(|cause| _ = graph.add_edge(cause, used, ()));
            });
        }
    }
    let mut search = Dfs::new(&graph, needed);
    while search.next(&graph).is_some() {}

    for (id, function) in program.functions.iter_mut() {
        let blocks = function.body_mut().map(|body| (&body.locals, &mut body.blocks));
        let Some((locals, blocks)) = blocks else { continue };
        for statement in blocks.values_mut().flat_map(|block| &mut block.statements) {
            if let StatementKind::Assign(target, value) = &mut statement.kind
                && let Rvalue::Text(bytes) = value
                && (locals[*target].ty == Ty::Character
                    || !nodes.get(&(id, *target)).is_some_and(|node| search.discovered.contains(node.index())))
            {
                *value = Rvalue::StaticText(bytes.clone());
            }
        }
    }
}

/// The variables that a use passes `text` on to, or `None` if the use may write it or let it go elsewhere.
fn flows_into(program: &Program, id: FunctionId, body: &Body, at: Location, text: LocalId) -> Option<Vec<Variable>> {
    let Some(operation) = body.operation(at) else {
        return matches!(body.terminator(at), Some(TerminatorKind::Panic(_))).then(Vec::new);
    };
    match operation.rvalue {
        Rvalue::Use(_) => Some(vec![(id, operation.target)]),
        Rvalue::Interpolate(_) | Rvalue::Clone(_) => Some(Vec::new()),
        Rvalue::Intrinsic(Intrinsic::StringLength | Intrinsic::StringByte | Intrinsic::StringEquals, _) => {
            Some(Vec::new())
        }
        Rvalue::Call(call) => {
            let callee = call.function()?;
            let mut positions = (0..call.args.len()).filter(|&index| call.args[index].value == text.into());
            match &program.functions[callee].code {
                Code::Runtime(runtime) => (!positions.any(|index| runtime.writes.contains(&index))).then(Vec::new),
                _ => Some(positions.map(|index| (callee, LocalId::at(index))).collect())
                    .filter(|all: &Vec<_>| !all.is_empty()),
            }
        }
        _ => None,
    }
}
