//! E4014 for the cycles that only the whole instantiated program shows. Counting could never free one.
//!
//! - An interface value can hold an instance of a generic type, whose type argument holds that interface again.
//! - A closure is stored where one of its captures can reach it.
//!
//! Both are found in one graph, with an edge from each type or closure to those that it may hold.

use maxon_syntax::{Code, Diagnostic, Span};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Types;
use crate::ir::{Program, Ty};

/// What the instances so far put inside what. All types are concrete.
#[derive(Default)]
pub(super) struct Holdings {
    pub wrappings: Vec<Wrapping>,
    pub closures: Vec<OwningClosure>,
    /// The types that are stored in a record or array that already exists, each after the type of that holder. A store
    /// through a by-reference parameter has no holder, since it may have any.
    pub stores: FxHashSet<(Option<Ty>, Ty)>,
}

/// A place where a value of a concrete type, or of another interface, becomes an interface value.
pub(super) struct Wrapping {
    pub interface: Ty,
    pub held: Ty,
    pub span: Span,
}

/// A closure that owns its captures.
pub(super) struct OwningClosure {
    pub ty: Ty,
    /// The type of each capture, and whether the variable may later be given a closure or a record.
    pub captures: Vec<(Ty, bool)>,
    pub span: Span,
    /// Where it may be stored, if anywhere.
    pub stored: Option<Span>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Type(Ty),
    Closure(usize),
}

/// The graph. An edge's weight says whether it can come about after its source was made, as one in a cycle must.
struct Graph {
    graph: DiGraph<Holder, bool>,
    nodes: FxHashMap<Holder, NodeIndex>,
}

impl Holdings {
    /// The error for the first wrapping or closure that lets a value hold itself.
    pub fn check(&self, source: &Program, types: &mut Types<'_>) -> Option<Diagnostic> {
        let graph = self.graph(source, types);
        self.wrapping_cycle(source, &graph).or_else(|| self.closure_cycle(&graph))
    }

    fn graph(&self, source: &Program, types: &mut Types<'_>) -> Graph {
        let of_type = |ty: &Ty| Holder::Type(ty.clone());
        let mut pending: Vec<_> =
            self.wrappings.iter().map(|it| (of_type(&it.interface), of_type(&it.held), false)).collect();
        // A closure that is never stored, by itself or inside something else, lies on no cycle.
        for (index, closure) in self.closures.iter().enumerate().filter(|(_, closure)| closure.stored.is_some()) {
            pending.push((of_type(&closure.ty), Holder::Closure(index), false));
            pending
                .extend(closure.captures.iter().map(|(ty, changes)| (Holder::Closure(index), of_type(ty), *changes)));
        }
        let (mut graph, mut nodes) = (DiGraph::new(), FxHashMap::default());
        while let Some((outer, inner, is_stored)) = pending.pop() {
            let [outer, inner] = [outer, inner].map(|holder| {
                *nodes.entry(holder).or_insert_with_key(|holder| {
                    let Holder::Type(ty) = holder else { return graph.add_node(holder.clone()) };
                    let parts = if ty.is_promise() { ty.children().cloned().collect() } else { source.components(ty) };
                    for part in parts.iter().map(|part| types.concrete(part, &[])) {
                        let is_stored =
                            [Some(ty.clone()), None].into_iter().any(|it| self.stores.contains(&(it, part.clone())));
                        pending.push((holder.clone(), Holder::Type(part), is_stored));
                    }
                    graph.add_node(holder.clone())
                })
            });
            graph.add_edge(outer, inner, is_stored);
        }
        Graph { graph, nodes }
    }

    fn wrapping_cycle(&self, source: &Program, Graph { graph, nodes }: &Graph) -> Option<Diagnostic> {
        let types_only = EdgeFiltered::from_fn(graph, |edge| matches!(graph[edge.target()], Holder::Type(_)));
        let groups = numbered(kosaraju_scc(&types_only));
        let group = |ty: &Ty| groups[&nodes[&Holder::Type(ty.clone())]];
        let closes = |it: &&Wrapping| !matches!(it.held, Ty::Dynamic(_)) && group(&it.interface) == group(&it.held);
        let Wrapping { interface, held, span } = self.wrappings.iter().find(closes)?;
        let (interface, held) = (source.type_name(interface), source.type_name(held));
        let message = format!("`{held}` holds a `{interface}`, so as one it could contain itself");
        Some(
            Diagnostic::new(Code::TYPE_CONTAINS_ITSELF, *span, message)
                .with_help("keep the values in an array outside the type, and link them by index"),
        )
    }

    fn closure_cycle(&self, Graph { graph, nodes }: &Graph) -> Option<Diagnostic> {
        let groups = numbered(kosaraju_scc(graph));
        let closing = graph.edge_references().filter(|it| *it.weight() && groups[&it.source()] == groups[&it.target()]);
        let cycles: FxHashSet<usize> = closing.map(|edge| groups[&edge.source()]).collect();
        let is_in_cycle = |index| nodes.get(&Holder::Closure(index)).is_some_and(|node| cycles.contains(&groups[node]));
        let in_cycles = self.closures.iter().enumerate().filter(|&(index, _)| is_in_cycle(index));
        let (stored, made) = in_cycles.filter_map(|(_, closure)| Some((closure.stored?, closure.span))).min()?;
        Some(
            Diagnostic::new(
                Code::TYPE_CONTAINS_ITSELF,
                stored,
                "this may store a closure inside one of its own captures",
            )
            .with_label(made, "the closure keeps what it captures alive, so neither would ever be freed")
            .with_help("capture only the fields that the closure needs, or pass the record to it as an argument"),
        )
    }
}

fn numbered(groups: Vec<Vec<NodeIndex>>) -> FxHashMap<NodeIndex, usize> {
    groups.into_iter().enumerate().flat_map(|(number, all)| all.into_iter().map(move |it| (it, number))).collect()
}
