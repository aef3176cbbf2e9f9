//! The call, await and ownership graphs with names and source positions, as DOT or JSON.
//!
//! A [`Drawing`] is for people and other tools. An analysis should read the graphs of [`crate::facts`] instead.

mod formats;
mod ownership;

use maxon_syntax::{SourceMap, Span};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{CallGraph, CallKind, CallNode, Facts};
use crate::ir::{Function, Origin, Program, Ty};

/// Which graph to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The user's functions, and what they call, start and send to.
    Calls,
    /// The service types, and whose replies their handlers await.
    Awaits,
    /// For each of the user's functions, its variables and records.
    Ownership,
}

/// A graph whose nodes and edges are text.
#[derive(Debug)]
pub struct Drawing {
    /// Which graph it is.
    pub kind: Kind,
    /// The graph.
    pub graph: DiGraph<Element, Element>,
}

/// A node or an edge of a [`Drawing`].
#[derive(Clone, Debug, Default)]
pub struct Element {
    /// What it is, such as `function` or `lends`.
    pub kind: &'static str,
    /// Its name.
    pub label: String,
    /// Its place in the source, as `file:line:column`.
    pub location: Option<String>,
    /// In an ownership graph, the function that a node belongs to.
    pub function: Option<String>,
    /// Whether it lies on a cycle of calls or awaits.
    pub in_cycle: bool,
}

impl Drawing {
    /// Draws a source program, whether or not the analyses accept it.
    pub fn of(kind: Kind, program: &Program, facts: &Facts, sources: &SourceMap) -> Drawing {
        let graph = match kind {
            Kind::Calls => with_cycles(calls(program, facts, sources)),
            Kind::Awaits => with_cycles(awaits(program, facts, sources)),
            Kind::Ownership => ownership::draw(program, facts, sources),
        };
        Drawing { kind, graph }
    }
}

impl Element {
    fn new(kind: &'static str, label: impl Into<String>) -> Element {
        Element { kind, label: label.into(), ..Element::default() }
    }

    fn at(self, span: Span, sources: &SourceMap) -> Element {
        let location = sources.get(span.file).map(|file| {
            let at = file.location(span.start);
            format!("{}:{}:{}", file.name(), at.line, at.column)
        });
        Element { location, ..self }
    }
}

fn calls(program: &Program, facts: &Facts, sources: &SourceMap) -> DiGraph<Element, Element> {
    let all = &facts.calls.graph;
    let is_written = |function: &Function| function.origin == Origin::User && function.body().is_some();
    let is_users = |node| facts.calls.function(node).is_some_and(|id| is_written(&program.functions[id]));
    let describe = |node: NodeIndex| match &all[node] {
        node @ (CallNode::Function(_) | CallNode::Instance(_)) => {
            let function = &program.functions[node.function().expect("both stand for a function")];
            match is_written(function) {
                true => Element::new("function", &function.name).at(function.span, sources),
                false => Element::new("library", &function.name),
            }
        }
        CallNode::Copy(ty) => Element::new("dispatch", format!("{}.clone", program.type_name(ty))),
        CallNode::Requirement(id) => Element::new("dispatch", &program.requirements[*id].name),
        CallNode::FunctionValue(shape) => Element::new("dispatch", program.type_name(&Ty::Function(shape.clone()))),
    };
    let mut graph = DiGraph::new();
    // All instances of a function are drawn as that function.
    let merged = |node| facts.calls.function(node).map_or(node, CallGraph::node);
    let mut pending: std::collections::VecDeque<_> = facts.judged.iter().copied().filter(|&it| is_users(it)).collect();
    let (mut drawn, mut joined) = (FxHashMap::default(), FxHashSet::default());
    pending.iter().for_each(|&node| _ = drawn.entry(merged(node)).or_insert_with(|| graph.add_node(describe(node))));
    while let Some(caller) = pending.pop_front() {
        let mut edges: Vec<_> = all.edges(caller).collect();
        edges.sort_by_key(|edge| (merged(edge.target()), edge.weight().kind as u8, edge.weight().span));
        edges.retain(|edge| joined.insert((merged(caller), merged(edge.target()), edge.weight().kind as u8)));
        for edge in edges.into_iter().filter(|edge| is_users(caller) || is_users(edge.target())) {
            let callee = *drawn.entry(merged(edge.target())).or_insert_with(|| {
                pending.extend(Some(edge.target()).filter(|&node| facts.calls.function(node).is_none()));
                graph.add_node(describe(edge.target()))
            });
            let (kind, label) = match edge.weight().kind {
                CallKind::Call => ("calls", ""),
                CallKind::Start => ("starts", "async"),
                CallKind::Send => ("sends", "send"),
                CallKind::Target => ("may_run", ""),
            };
            graph.add_edge(drawn[&merged(caller)], callee, Element::new(kind, label).at(edge.weight().span, sources));
        }
    }
    graph
}

fn awaits(program: &Program, facts: &Facts, sources: &SourceMap) -> DiGraph<Element, Element> {
    facts.awaits.graph.map(
        |_, &service| Element::new("service", &program.adts[service].name),
        |_, edge| Element::new("awaits", &program.functions[edge.handler].name).at(edge.span, sources),
    )
}

fn with_cycles(mut graph: DiGraph<Element, Element>) -> DiGraph<Element, Element> {
    let mut components = vec![0; graph.node_count()];
    for (component, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| components[member.index()] = component);
    }
    let edges = graph.edge_references().map(|edge| (edge.id(), edge.source(), edge.target()));
    for (edge, from, _) in
        edges.filter(|(_, from, to)| components[from.index()] == components[to.index()]).collect::<Vec<_>>()
    {
        (graph[edge].in_cycle, graph[from].in_cycle) = (true, true);
    }
    graph
}
