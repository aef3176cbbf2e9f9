//! The call, await and ownership graphs with names and source positions, as DOT or JSON.
//!
//! A [`Drawing`] is for people and other tools. An analysis should read the graphs of [`crate::facts`] instead.

mod awaits;
mod calls;
mod formats;
mod ownership;

use std::collections::BTreeMap;

use maxon_syntax::{SourceMap, Span};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::explain::position;
use crate::facts::Facts;
use crate::ir::{FunctionId, Origin, Program};

/// Which graph to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The user's functions, and what they call, start and send to.
    Calls,
    /// The service types, and whose replies their handlers and coroutines await.
    Awaits,
    /// For each of the user's functions, its variables and records.
    Ownership,
}

/// Which part of a graph to draw. The default is all of the user's code.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// Only this function, as `name` or `Type.name`, and what it leads to.
    pub function: Option<String>,
    /// Only what lies at most so many calls or awaits from that function, or from `main`. An ownership graph of a
    /// function has none of its callees unless this asks for them.
    pub depth: Option<usize>,
    /// Also the library's functions and services, and the records inside its types.
    pub library: bool,
}

/// What every kind of graph is drawn from.
struct Canvas<'a> {
    program: &'a Program,
    facts: &'a Facts,
    sources: &'a SourceMap,
    focus: &'a Focus,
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
        Canvas { program, facts, sources, focus: &Focus::default() }.draw(kind, None)
    }

    /// Draws a part of one.
    ///
    /// # Errors
    /// With a message, if the function in focus does not exist.
    pub fn focused(
        kind: Kind,
        program: &Program,
        facts: &Facts,
        sources: &SourceMap,
        focus: &Focus,
    ) -> Result<Drawing, String> {
        let canvas = Canvas { program, facts, sources, focus };
        let Some(name) = focus.function.as_deref().or(focus.depth.map(|_| "main")) else {
            return Ok(canvas.draw(kind, None));
        };
        let named = program.functions.iter().filter(|&(id, function)| function.name == name && canvas.shows(id));
        match named.map(|(id, _)| id).collect::<Vec<_>>() {
            none if none.is_empty() => {
                Err(format!("there is no function `{name}` to draw; name one with --function, a method as `Type.name`"))
            }
            starts => Ok(canvas.draw(kind, Some(&starts))),
        }
    }
}

impl Canvas<'_> {
    fn draw(&self, kind: Kind, starts: Option<&[FunctionId]>) -> Drawing {
        let depth = self.focus.depth.unwrap_or(if kind == Kind::Ownership { 0 } else { usize::MAX });
        let (mut graph, nodes) = if kind == Kind::Awaits { awaits::draw(self) } else { calls::draw(self) };
        let mut is_kept = starts
            .map_or(vec![true; graph.node_count()], |starts| near(&graph, self.nodes_for(kind, &nodes, starts), depth));
        nodes
            .iter()
            .filter(|&(&function, _)| !self.shows(function))
            .for_each(|(_, node)| is_kept[node.index()] = false);
        match kind {
            Kind::Calls => mark_cycles(&mut graph),
            Kind::Awaits => {}
            Kind::Ownership => {
                let functions = nodes.iter().filter(|(_, node)| is_kept[node.index()]).map(|(&function, _)| function);
                return Drawing { kind, graph: ownership::draw(self, functions) };
            }
        }
        let graph = graph.filter_map(|node, it| is_kept[node.index()].then(|| it.clone()), |_, it| Some(it.clone()));
        Drawing { kind, graph }
    }

    /// The nodes that stand for some functions. In an await graph those are the green threads that may run one.
    fn nodes_for(
        &self,
        kind: Kind,
        nodes: &BTreeMap<FunctionId, NodeIndex>,
        functions: &[FunctionId],
    ) -> Vec<NodeIndex> {
        let stands_for = |owner: FunctionId| match kind {
            Kind::Awaits => {
                self.facts.calls.reach(self.program, [owner], false).functions.iter().any(|it| functions.contains(it))
            }
            Kind::Calls | Kind::Ownership => functions.contains(&owner),
        };
        nodes.iter().filter(|&(&owner, _)| stands_for(owner)).map(|(_, &node)| node).collect()
    }

    /// Whether a function is drawn at all.
    fn shows(&self, function: FunctionId) -> bool {
        let function = &self.program.functions[function];
        !function.is_synthetic && (function.origin == Origin::User || self.focus.library)
    }

    /// Where the program starts. A graph is also drawn for source that is not built, and so has been given no entry.
    fn main(&self) -> Option<FunctionId> {
        let named = self.program.functions.iter().find(|(_, it)| it.origin == Origin::User && it.name == "main");
        self.program.entry.or(named.map(|(id, _)| id))
    }
}

/// For each node, whether it lies at most `depth` edges from one of `starts`.
fn near(graph: &DiGraph<Element, Element>, starts: Vec<NodeIndex>, depth: usize) -> Vec<bool> {
    let (mut is_near, mut frontier) = (vec![false; graph.node_count()], starts);
    for _ in 0..=depth.min(graph.node_count()) {
        frontier.retain(|node| !std::mem::replace(&mut is_near[node.index()], true));
        frontier = frontier.iter().flat_map(|&node| graph.neighbors(node)).collect();
    }
    is_near
}

impl Element {
    fn new(kind: &'static str, label: impl Into<String>) -> Element {
        Element { kind, label: label.into(), ..Element::default() }
    }

    fn at(self, span: Span, sources: &SourceMap) -> Element {
        Element { location: position(sources, span), ..self }
    }
}

fn mark_cycles(graph: &mut DiGraph<Element, Element>) {
    let mut components = vec![0; graph.node_count()];
    for (component, members) in petgraph::algo::kosaraju_scc(&*graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| components[member.index()] = component);
    }
    let edges = graph.edge_references().map(|edge| (edge.id(), edge.source(), edge.target()));
    for (edge, from, _) in
        edges.filter(|(_, from, to)| components[from.index()] == components[to.index()]).collect::<Vec<_>>()
    {
        (graph[edge].in_cycle, graph[from].in_cycle) = (true, true);
    }
}
