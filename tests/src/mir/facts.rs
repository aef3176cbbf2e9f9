//! What each analysis knows of a program, as lines of text.

use maxon_cli::mir::dataflow::Liveness;
use maxon_cli::mir::facts::alias::{Event, ObjectSet};
use maxon_cli::mir::facts::{Path, Root, Selector};
use maxon_cli::mir::graph::{Drawing, Kind};
use maxon_cli::mir::ir::{FunctionId, GlobalId, Id, LocalId, Location};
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
    ("summaries", |it| it.for_each_function(summary)),
    ("aliases", |it| it.for_each_function(events)),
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

fn place(at: Location) -> String {
    format!("b{}[{}]", at.block.index(), at.index)
}

fn local(view: &FunctionView<'_>, local: LocalId) -> String {
    format!("{}%{}", view.body.locals[local].name.as_deref().unwrap_or_default(), local.index())
}

fn path(view: &FunctionView<'_>, path: &Path) -> String {
    let root = match path.root {
        Root::Param(index) => local(view, LocalId::at(index as usize)),
        Root::Global(id) => format!("@{}", view.program.globals[id].name),
        Root::New { number, many } => format!("new{number}{}", if many { "*" } else { "" }),
        Root::Site { at, many, .. } => format!("new@{}{}", place(at), if many { "*" } else { "" }),
        other => format!("{other:?}"),
    };
    let step = |step: &Selector| match step {
        Selector::Member(member) => format!(".{}", member.index),
        Selector::Element => "[]".into(),
        other => format!(".<{other:?}>"),
    };
    root + &path.steps.iter().map(step).collect::<String>()
}

fn summary(view: &FunctionView<'_>) -> Vec<String> {
    let (summary, path) = (view.facts.summary(view.id), |it: &Path| path(view, it));
    let mut lines: Vec<_> = summary.result.iter().map(|it| format!("gives {}", path(it))).collect();
    lines.extend(summary.result_shared.then(|| "its result may have another owner".into()));
    lines.extend(
        summary.links.iter().map(|(holder, step, held)| format!("{} holds {}", path(&holder.then(*step)), path(held))),
    );
    lines.extend(summary.writes.iter().map(|(written, kind)| format!("writes {} ({kind:?})", path(written))));
    lines.extend(summary.rebinds.iter().map(|index| format!("assigns {}", path(&Path::of(Root::Param(index))))));
    lines.extend(summary.consumes.iter().map(|index| format!("consumes {}", path(&Path::of(Root::Param(index))))));
    lines
}

fn events(view: &FunctionView<'_>) -> Vec<String> {
    let objects = |set: &ObjectSet| list(set.iter().map(|object| path(view, &view.trace.objects.path(object))));
    let describe = |(at, event): &(Location, Event)| {
        let deed = match event {
            Event::Write(write) => {
                let readers = list(write.readers.iter().map(|reader| local(view, reader.local)));
                format!("writes {{{}}}, still read by {{{readers}}}", objects(&write.objects))
            }
            Event::Keep(keep) => format!("{{{}}} keeps {{{}}}", objects(&keep.holders), objects(&keep.objects)),
            Event::Bind(bound) => format!("{} is {{{}}}", local(view, bound.local), objects(&bound.objects)),
            Event::Hand(handed) => format!("hands over {{{}}}", objects(&handed.graph)),
        };
        format!("{} {deed}", place(*at))
    };
    view.trace.events.iter().map(describe).collect()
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
