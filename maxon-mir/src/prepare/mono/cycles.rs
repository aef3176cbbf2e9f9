//! E4014 for the cycles that only instantiation shows: an interface value that can hold an instance of a generic type,
//! whose type argument holds that interface again.

use maxon_syntax::{Code, Diagnostic, Span};
use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use crate::ir::{Program, Ty};

/// A place where a value of a concrete type, or of another interface, becomes an interface value.
pub(super) struct Wrapping {
    pub interface: Ty,
    pub held: Ty,
    pub span: Span,
}

/// The error for the first wrapping that lets a value hold itself.
pub(super) fn check(source: &Program, wrappings: &[Wrapping]) -> Option<Diagnostic> {
    let mut graph = DiGraph::<Ty, ()>::new();
    let mut nodes = FxHashMap::<Ty, NodeIndex>::default();
    let mut pending: Vec<(Ty, Ty)> = wrappings.iter().map(|it| (it.interface.clone(), it.held.clone())).collect();
    while let Some((outer, inner)) = pending.pop() {
        let [outer, inner] = [outer, inner].map(|ty| {
            *nodes.entry(ty).or_insert_with_key(|ty| {
                if matches!(ty, Ty::Array(_) | Ty::Tuple(_) | Ty::Sum(_) | Ty::Adt(..)) {
                    pending.extend(source.components(ty).into_iter().map(|part| (ty.clone(), part)));
                }
                graph.add_node(ty.clone())
            })
        });
        graph.update_edge(outer, inner, ());
    }
    let groups = tarjan_scc(&graph).into_iter().enumerate();
    let group: FxHashMap<_, _> = groups.flat_map(|(number, all)| all.into_iter().map(move |it| (it, number))).collect();
    let closes =
        |it: &&Wrapping| !matches!(it.held, Ty::Dynamic(_)) && group[&nodes[&it.interface]] == group[&nodes[&it.held]];
    let Wrapping { interface, held, span } = wrappings.iter().find(closes)?;
    let (interface, held) = (source.type_name(interface), source.type_name(held));
    Some(
        Diagnostic::new(
            Code::TYPE_CONTAINS_ITSELF,
            *span,
            format!("`{held}` holds a `{interface}`, so as one it could contain itself"),
        )
        .with_help("keep the values in an array outside the type, and link them by index"),
    )
}
