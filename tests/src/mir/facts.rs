//! What each analysis knows of a program, as lines of text.

use maxon_cli::mir::dataflow::Liveness;
use maxon_cli::mir::explain::Names;
use maxon_cli::mir::graph::{Drawing, Kind};
use maxon_cli::mir::ir::{FunctionId, GlobalId, Id, LocalId};
use maxon_cli::mir::{Facts, FunctionView, Program};
use maxon_cli::syntax::SourceMap;

pub struct Subject<'a> {
    pub program: &'a Program,
    pub facts: &'a Facts,
    pub sources: &'a SourceMap,
}

type Printer = fn(&Subject<'_>) -> Vec<String>;

pub const PRINTERS: &[(&str, Printer)] = &[
    ("calls", |it| it.edges(Kind::Calls)),
    ("awaits", |it| it.edges(Kind::Awaits)),
    ("ownership", |it| it.edges(Kind::Ownership)),
    ("effects", |it| it.for_each_function(|view| vec![it.facts.effects(view.id).to_string()])),
    ("summaries", |it| it.for_each_function(|view| it.facts.summary(view.id).describe(it.program, view.function))),
    ("aliases", |it| it.for_each_function(|view| it.events(view))),
    ("escapes", |it| it.for_each_function(|view| it.fate(view.id))),
    ("liveness", |it| it.for_each_function(liveness)),
    ("provenance", |it| it.for_each_function(provenance)),
    ("handlers", |it| it.facts.handlers.functions.iter().map(|&id| it.program.functions[id].name.clone()).collect()),
    ("initializers", |it| {
        let cycles = it.facts.initializers.cycles.iter().map(|cycle| format!("cycle: {}", it.globals(cycle)));
        [format!("order: {}", it.globals(&it.facts.initializers.order))].into_iter().chain(cycles).collect()
    }),
    ("shared-lets", |it| {
        let lets = &it.facts.lets;
        vec![format!("reached: {}", it.globals(&lets.reached)), format!("frozen: {}", it.globals(&lets.frozen))]
    }),
];

impl Subject<'_> {
    fn for_each_function(&self, print: impl Fn(&FunctionView<'_>) -> Vec<String>) -> Vec<String> {
        let views = self.program.functions.iter().filter_map(|(id, _)| FunctionView::of(self.program, self.facts, id));
        let named = |view| print(&view).into_iter().map(move |line| format!("{}: {line}", view.function.name));
        views.flat_map(named).collect()
    }

    fn events(&self, view: &FunctionView<'_>) -> Vec<String> {
        let names = Names::of(view, self.sources);
        view.trace
            .events
            .iter()
            .filter_map(|(at, event)| Some(format!("{at} {}", event.describe(view, &names)?)))
            .collect()
    }

    fn edges(&self, kind: Kind) -> Vec<String> {
        let graph = Drawing::of(kind, self.program, self.facts, self.sources).graph;
        let lines = graph.raw_edges().iter().map(|edge| {
            let cycle = if edge.weight.in_cycle { " (in a cycle)" } else { "" };
            format!("{} {} {}{cycle}", graph[edge.source()].label, edge.weight.kind, graph[edge.target()].label)
        });
        lines.collect()
    }

    fn globals<'g>(&self, globals: impl IntoIterator<Item = &'g GlobalId>) -> String {
        list(globals.into_iter().map(|&id| self.program.globals[id].name.clone()))
    }

    fn fate(&self, closure: FunctionId) -> Vec<String> {
        let Some(fate) = self.facts.escapes.fate(closure) else { return Vec::new() };
        let ways = [("leaves its frame", fate.leaves), ("is stored", fate.stored)].into_iter();
        let lines = ways.filter_map(|(way, span)| Some(format!("{way} at line {}", self.sources.line(span?))));
        lines.chain(fate.outlives_pass.then(|| "outlives a pass of its loop".into())).collect()
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn local(view: &FunctionView<'_>, local: LocalId) -> String {
    format!("{}%{}", view.body.locals[local].name.as_deref().unwrap_or_default(), local.index())
}

fn liveness(view: &FunctionView<'_>) -> Vec<String> {
    let liveness = Liveness::of(view.body, |_| true);
    let live = |block| list(liveness.at_start(block).iter().map(|it| local(view, it)));
    view.body.blocks.iter().map(|(block, _)| format!("b{} needs {{{}}}", block.index(), live(block))).collect()
}

fn provenance(view: &FunctionView<'_>) -> Vec<String> {
    let names = |temporary: LocalId| list(view.provenance.locals(temporary.into()).map(|it| local(view, it)));
    let temporaries = view.body.locals.iter().filter(|(_, local)| local.name.is_none());
    temporaries.map(|(id, _)| format!("{} comes from {{{}}}", local(view, id), names(id))).collect()
}
