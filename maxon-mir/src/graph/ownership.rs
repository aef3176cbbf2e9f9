//! Draws the ownership graphs of some functions side by side.
//!
//! Unless the library is asked for, a record inside one of its types is drawn as the record that it lies in, so a
//! variable that holds a map's value borrows from the map.

use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Canvas, Element};
use crate::FunctionView;
use crate::explain::Names;
use crate::facts::alias::Object;
use crate::facts::{OwnershipGraph, RelationKind, Root, Value};
use crate::ir::{AdtId, FunctionId, LocalKind, Origin, Receiver, Rvalue, Ty};

pub(super) fn draw(canvas: &Canvas<'_>, functions: impl Iterator<Item = FunctionId>) -> DiGraph<Element, Element> {
    let Canvas { program, facts, sources, .. } = *canvas;
    let methods = program.functions.values().filter(|it| it.origin == Origin::Library && it.receiver != Receiver::None);
    let receivers = methods.filter(|it| !it.is_synthetic).filter_map(|method| adt_of(&method.params[0].ty));
    let library_types: FxHashSet<AdtId> = receivers.collect();

    let mut graph = DiGraph::new();
    for view in functions.filter_map(|id| FunctionView::of(program, facts, id)) {
        let (own, names) = (OwnershipGraph::of(program, facts, view.id).graph, Names::of(&view, sources));
        let shown = |node| match own[node] {
            Value::Record(object) if !canvas.focus.library => {
                outermost_hidden(&view, &library_types, object).map(Value::Record)
            }
            value => Some(value),
        };
        let (mut nodes, mut edges) = (FxHashMap::default(), FxHashSet::default());
        for edge in own.edge_references() {
            let (Some(from), Some(to), relation) = (shown(edge.source()), shown(edge.target()), edge.weight()) else {
                continue;
            };
            if from != to && edges.insert((from, to, relation.kind)) {
                let node = |value| Element {
                    function: Some(view.function.name.clone()),
                    ..describe(canvas, &view, &names, value)
                };
                let [from, to] =
                    [from, to].map(|value| *nodes.entry(value).or_insert_with(|| graph.add_node(node(value))));
                graph.add_edge(
                    from,
                    to,
                    Element::new(word(relation.kind), word(relation.kind)).at(relation.span, sources),
                );
            }
        }
    }
    graph
}

fn adt_of(ty: &Ty) -> Option<AdtId> {
    if let Ty::Adt(adt, _) = ty { Some(*adt) } else { None }
}

/// The record that stands for `object`: the outermost one around it that has a library type, or else itself. There is
/// none for what a call of the library makes besides its result.
fn outermost_hidden(view: &FunctionView<'_>, library_types: &FxHashSet<AdtId>, object: Object) -> Option<Object> {
    if let Root::Site { at, number: 1.., .. } = view.trace.objects.root(object)
        && let Some(Rvalue::Call(call)) = view.body.operation(at).map(|operation| operation.rvalue)
        && call.function().is_some_and(|callee| view.program.functions[callee].origin == Origin::Library)
    {
        return None;
    }
    let is_opaque =
        |&outer: &Object| view.type_of(outer).as_ref().and_then(adt_of).is_some_and(|it| library_types.contains(&it));
    view.trace.objects.ancestry(object).filter(is_opaque).last().or(Some(object))
}

fn word(kind: RelationKind) -> &'static str {
    match kind {
        RelationKind::Owns => "owns",
        RelationKind::Borrows => "borrows",
        RelationKind::Moves => "moves",
        RelationKind::Lends => "lends",
    }
}

fn describe(canvas: &Canvas<'_>, view: &FunctionView<'_>, names: &Names<'_>, value: Value) -> Element {
    match value {
        Value::Variable(local) => {
            let local = &view.body.locals[local];
            let keyword = match local.kind {
                LocalKind::Let => "let ",
                LocalKind::Var => "var ",
                _ => "",
            };
            Element::new("variable", format!("{keyword}{}", local.label())).at(local.span, canvas.sources)
        }
        Value::Record(object) => {
            let element = Element::new("record", names.object(object));
            match view.trace.objects.root(object) {
                Root::Site { at, .. } => element.at(view.body.span_at(at), canvas.sources),
                _ => element,
            }
        }
        Value::Service(service) => Element::new("service", &view.program.adts[service].name),
        Value::Caller => Element::new("caller", "caller"),
    }
}
