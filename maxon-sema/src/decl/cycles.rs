//! Refuses types that contain themselves, so that counting references frees everything.

use maxon_syntax::Code;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;

use super::{Declarations, Owner};
use crate::findings::{Findings, error};
use crate::hir::{Field, Type, TypeConstructor};

/// A record, enum or union by its index, or an interface by its index after those.
type Node = u32;

pub(super) fn check(decls: &Declarations<'_>, findings: &mut Findings) {
    let mut graph = DiGraphMap::<Node, Option<&Field>>::new();
    for (id, _) in decls.program.adts.iter() {
        for field in decls.parts(id) {
            held(decls, &field.ty, &mut |inner| {
                graph.add_edge(node(decls, id.into()), inner, Some(field));
            });
        }
    }
    for (id, interface) in decls.program.interfaces.iter() {
        for &conformer in interface.conformers.iter().filter(|it| matches!(it, TypeConstructor::Adt(_))) {
            graph.add_edge(node(decls, Owner::Interface(id)), node(decls, Owner::Type(conformer)), None);
        }
    }
    for group in tarjan_scc(&graph) {
        let members: FxHashSet<Node> = group.iter().copied().collect();
        let edges = group.iter().flat_map(|&from| graph.edges(from));
        let mut links: Vec<_> = edges
            .filter(|edge| members.contains(&edge.1))
            .filter_map(|(from, _, field)| Some((from, (*field)?)))
            .collect();
        links.sort_by_key(|(_, field)| field.span);
        let Some(&(first, _)) = links.first() else { continue };
        let adt = &decls.program.adts[la_arena::Idx::from_raw(first.into())];
        let mut diagnostic = error(Code::TYPE_CONTAINS_ITSELF, adt.span, format!("`{}` contains itself", adt.name));
        for (_, field) in links.iter().take(4) {
            diagnostic = diagnostic.with_label(field.span, format!("through `{}`", field.name));
        }
        findings.report(diagnostic.with_help("keep the values in an array outside the type, and link them by index"));
    }
}

fn node(decls: &Declarations<'_>, owner: Owner) -> Node {
    match owner {
        Owner::Type(TypeConstructor::Adt(adt)) => adt.into_raw().into(),
        Owner::Interface(id) => decls.program.adts.len() as u32 + u32::from(id.into_raw()),
        Owner::Type(_) => unreachable!("only declared types are nodes"),
    }
}

/// Visits the types whose values a value of `ty` may own. Handles and functions own none.
fn held(decls: &Declarations<'_>, ty: &Type, visit: &mut impl FnMut(Node)) {
    match ty {
        Type::Adt(adt, ..) => visit(node(decls, (*adt).into())),
        Type::Interface(id, _) => return visit(node(decls, Owner::Interface(*id))),
        Type::Tuple(_) => {}
        _ => return,
    }
    for arg in ty.args() {
        held(decls, arg, visit);
    }
}
