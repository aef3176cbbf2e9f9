//! Draws the ownership graphs of the user's functions side by side, and names their records.

use maxon_syntax::SourceMap;
use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;

use super::Element;
use crate::FunctionView;
use crate::facts::alias::Object;
use crate::facts::{Facts, OwnershipGraph, RelationKind, Root, Selector, Value};
use crate::ir::{Id, LocalId, LocalKind, Origin, Program, Ty};

pub(super) fn draw(program: &Program, facts: &Facts, sources: &SourceMap) -> DiGraph<Element, Element> {
    let mut graph = DiGraph::new();
    let users = program.functions.iter().filter(|(_, function)| function.origin == Origin::User);
    for view in users.filter_map(|(id, _)| FunctionView::of(program, facts, id)) {
        let own = OwnershipGraph::of(program, facts, view.id).graph;
        let node = |&value| Element { function: Some(view.function.name.clone()), ..describe(&view, value, sources) };
        let nodes: Vec<_> = own.node_weights().map(|value| graph.add_node(node(value))).collect();
        for edge in own.edge_references() {
            let kind = match edge.weight().kind {
                RelationKind::Owns => "owns",
                RelationKind::Borrows => "borrows",
                RelationKind::Moves => "moves",
                RelationKind::Lends => "lends",
            };
            let element = Element::new(kind, kind).at(edge.weight().span, sources);
            graph.add_edge(nodes[edge.source().index()], nodes[edge.target().index()], element);
        }
    }
    graph
}

fn describe(view: &FunctionView<'_>, value: Value, sources: &SourceMap) -> Element {
    match value {
        Value::Variable(local) => {
            let local = &view.body.locals[local];
            let keyword = match local.kind {
                LocalKind::Let => "let ",
                LocalKind::Var => "var ",
                _ => "",
            };
            Element::new("variable", format!("{keyword}{}", local.label())).at(local.span, sources)
        }
        Value::Record(object) => {
            let element = Element::new("record", record(view, object, sources).0);
            match view.trace.objects.root(object) {
                Root::Site { at, .. } => element.at(view.body.span_at(at), sources),
                _ => element,
            }
        }
        Value::Service(service) => Element::new("service", &view.program.adts[service].name),
        Value::Caller => Element::new("caller", "caller"),
    }
}

/// A name for a record, and its type if that is known.
fn record(view: &FunctionView<'_>, object: Object, sources: &SourceMap) -> (String, Option<Ty>) {
    let Some((holder, step)) = view.trace.objects.parent(object) else {
        return root(view, view.trace.objects.root(object), sources);
    };
    let (name, ty) = record(view, holder, sources);
    match (step.slot(), &ty) {
        (Selector::Member(_), _)
            if let Root::Global(global) = view.trace.objects.root(holder)
                && ty.is_none() =>
        {
            (format!("{name}.value"), Some(view.program.globals[global].ty.clone()))
        }
        (Selector::Member(member), Some(ty @ Ty::Adt(adt, _)))
            if let Some(held) = view.program.member_type(ty, member) =>
        {
            let field = &view.program.adts[*adt].cases[member.case as usize].fields[member.index as usize];
            (format!("{name}.{}", field.name), Some(held))
        }
        (Selector::Member(member), _) => {
            (format!("{name}.{}", member.index), ty.and_then(|ty| view.program.member_type(&ty, member)))
        }
        (Selector::Element | Selector::Removed, _) => {
            (format!("{name}[]"), ty.and_then(|ty| ty.children().next().cloned()))
        }
        (Selector::Outcome, _) => (format!("outcome of {name}"), ty.and_then(|ty| ty.children().next().cloned())),
        (Selector::Unseen(_) | Selector::Argument(_) | Selector::Below, _) => (format!("something in {name}"), None),
        (Selector::Capture { index, .. }, _) => (format!("capture {index} of {name}"), None),
    }
}

fn root(view: &FunctionView<'_>, root: Root, sources: &SourceMap) -> (String, Option<Ty>) {
    match root {
        Root::Param(index) => {
            let param = &view.body.locals[LocalId::at(index as usize)];
            (format!("*{}", param.label()), Some(param.ty.clone()))
        }
        Root::Global(global) => (view.program.globals[global].name.clone(), None),
        Root::Site { at, number, many } => {
            let made = view.body.operation(at).filter(|_| number == 0).map(|it| view.body.locals[it.target].ty.clone());
            let what = made.as_ref().map_or("record".into(), |ty| view.program.type_name(ty));
            let span = view.body.span_at(at);
            let line = sources.get(span.file).map_or(0, |file| file.line(span.start));
            (format!("{}{what}@{line}", if many { "earlier " } else { "" }), made)
        }
        Root::Callee => ("this closure".into(), None),
        _ => ("the caller's variable".into(), None),
    }
}
