//! A [`Drawing`] as Graphviz DOT and as JSON.

use std::fmt::Write;

use petgraph::visit::EdgeRef;
use serde_json::{Value, json};

use super::{Drawing, Element, Kind};

impl Drawing {
    /// DOT in which cycles are red, and each function of an ownership graph is a box.
    pub fn to_dot(&self) -> String {
        let mut dot = format!("digraph {} {{\n  rankdir=LR;\n", self.name());
        dot +=
            "  graph [fontname=Helvetica];\n  node [fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=11];\n";
        if self.kind == Kind::Ownership {
            // Functions have no edges between them, and `dot` would stack them in one column unless it packs them.
            dot += "  pack=16;\n  packmode=\"graph\";\n";
            dot += "  legend [shape=plain, label=\"solid: owns\\ldotted: borrows\\lblue: moves\\ldashed blue: lends\\l\"];\n";
        }
        let nodes: Vec<_> = self.graph.node_weights().enumerate().collect();
        for group in nodes.chunk_by(|left, right| left.1.function == right.1.function) {
            let function = group[0].1.function.as_deref();
            if let Some(function) = function {
                _ = writeln!(dot, "  subgraph cluster_{} {{\n  label={};", group[0].0, quoted(function));
            }
            group.iter().for_each(|(id, node)| _ = writeln!(dot, "  n{id} [{}];", attributes(node, &node.label)));
            dot.extend(function.map(|_| "  }\n"));
        }
        for edge in self.graph.edge_references() {
            let element = edge.weight();
            let label = match (self.kind, &element.location) {
                (Kind::Awaits, Some(location)) => format!("{}\n{location}", element.label),
                (Kind::Ownership, _) => String::new(),
                _ => element.label.clone(),
            };
            _ = writeln!(
                dot,
                "  n{} -> n{} [{}];",
                edge.source().index(),
                edge.target().index(),
                attributes(element, &label)
            );
        }
        dot + "}\n"
    }

    /// One object with `kind`, `nodes` and `edges`. An edge's `from` and `to` are nodes' `id`s.
    pub fn to_json(&self) -> String {
        let nodes = self.graph.node_weights().enumerate().map(|(id, node)| fields(node, json!({ "id": id })));
        let edges = self
            .graph
            .edge_references()
            .map(|edge| fields(edge.weight(), json!({ "from": edge.source().index(), "to": edge.target().index() })));
        let all = json!({ "kind": self.name(), "nodes": nodes.collect::<Value>(), "edges": edges.collect::<Value>() });
        format!("{all:#}\n")
    }

    fn name(&self) -> &'static str {
        match self.kind {
            Kind::Calls => "calls",
            Kind::Awaits => "awaits",
            Kind::Ownership => "ownership",
        }
    }
}

fn fields(element: &Element, mut object: Value) -> Value {
    object["kind"] = json!(element.kind);
    object["label"] = json!(element.label);
    object["location"] = json!(element.location);
    object["in_cycle"] = json!(element.in_cycle);
    if let Some(function) = &element.function {
        object["function"] = json!(function);
    }
    object
}

fn attributes(element: &Element, label: &str) -> String {
    let style = match element.kind {
        "function" | "record" => ", shape=box",
        "library" => ", shape=box, color=gray50, fontcolor=gray40",
        "service" => ", shape=box, style=\"rounded,filled\", fillcolor=lightblue",
        "caller" | "coroutine_awaits" => ", style=dashed",
        "may_run" | "borrows" => ", style=dotted",
        "starts" | "lends" => ", style=dashed, color=blue, fontcolor=blue",
        "sends" | "moves" => ", color=blue, fontcolor=blue",
        _ => "",
    };
    let tooltip = element.location.as_deref().map(|location| format!(", tooltip={}", quoted(location)));
    let cycle = if element.in_cycle { ", color=red, fontcolor=red, penwidth=2" } else { "" };
    format!("label={}{style}{}{cycle}", quoted(label), tooltip.unwrap_or_default())
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n"))
}
