//! Fills the [`Tables`]: the bodies of the functions that the rules judge, and the summaries of whatever those call.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use maxon_syntax::{SourceMap, Span};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use super::{Relation, Tables};
use crate::FunctionView;
use crate::explain::{Names, describe_doubt};
use crate::facts::alias::{Event, Object, ObjectSet};
use crate::facts::{AwaitGraph, CallGraph, Facts, Path, Root, SendProof, WriteKind, sends};
use crate::ir::{AdtId, Id, LocalId, Location, Mode, Origin, Program, Rvalue, StatementKind, Ty};

struct Collector<'a> {
    program: &'a Program,
    facts: &'a Facts,
    sources: &'a SourceMap,
    /// The ids of the exported functions.
    functions: BTreeMap<NodeIndex, String>,
    services: BTreeMap<AdtId, String>,
    tables: Tables,
}

pub(super) fn all(program: &Program, facts: &Facts, sources: &SourceMap) -> Tables {
    let views: Vec<_> = facts.judged.iter().filter_map(|&node| FunctionView::of_node(program, facts, node)).collect();
    let called = views.iter().flat_map(|view| view.body.locations().flat_map(|at| callees(view, at)));
    let handlers = program.services.iter().flat_map(|service| &service.messages).map(|&id| CallGraph::node(id));
    let nodes: BTreeSet<NodeIndex> = facts.judged.iter().copied().chain(called).chain(handlers).collect();
    let name = |node| facts.calls.function(node).map_or("", |id| &program.functions[id].name);
    let functions = unique(nodes.into_iter().map(|node| (node, name(node))));
    let services = unique(program.services.iter().map(|service| (service.adt, &*program.adts[service.adt].name)));
    let tables = Tables { rows: vec![BTreeSet::new(); Relation::ALL.len()] };

    let mut collector = Collector { program, facts, sources, functions, services, tables };
    collector.functions.clone().into_iter().for_each(|(node, id)| collector.function(node, &id));
    collector.services();
    let proofs = sends(program, facts);
    for view in &views {
        let ids = Ids { function: collector.functions[&view.node].clone(), view };
        collector.control_flow(&ids);
        collector.aliases(&ids);
        proofs.iter().filter(|proof| proof.function == view.id).for_each(|proof| collector.send(&ids, proof));
    }
    collector.tables
}

/// Gives each item its name as an id, with `#2`, `#3` and so on after a name that has been used.
fn unique<'n, K: Ord>(items: impl Iterator<Item = (K, &'n str)>) -> BTreeMap<K, String> {
    let mut uses = FxHashMap::<&str, u32>::default();
    let id = |(key, name)| match *uses.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => (key, name.to_owned()),
        count => (key, format!("{name}#{count}")),
    };
    items.map(id).collect()
}

/// The functions that the operation at `at` may run: each target of a dispatch, where it is one.
fn callees(view: &FunctionView<'_>, at: Location) -> Vec<NodeIndex> {
    let calls = &view.facts.calls;
    match calls.target(view.node, at) {
        Some(dispatch) if calls.function(dispatch).is_none() => calls.callees(dispatch).collect(),
        target => target.into_iter().collect(),
    }
}

/// The ids of the things inside one function.
struct Ids<'a> {
    function: String,
    view: &'a FunctionView<'a>,
}

impl Ids<'_> {
    fn point(&self, at: Location) -> String {
        format!("{}/{at}", self.function)
    }

    fn local(&self, local: LocalId) -> String {
        format!("{}/{}%{}", self.function, self.view.body.locals[local].name.as_deref().unwrap_or(""), local.index())
    }

    fn object(&self, object: Object) -> String {
        format!("{}/o{}", self.function, object.index())
    }

    fn objects(&self, value: &ObjectSet) -> Vec<String> {
        self.view.trace.objects.records(value).iter().map(|object| self.object(object)).collect()
    }
}

impl Collector<'_> {
    fn add(&mut self, relation: Relation, row: &[&dyn Display]) {
        debug_assert_eq!(row.len(), relation.columns().len(), "{relation:?}");
        self.tables.rows[relation as usize].insert(row.iter().map(ToString::to_string).collect());
    }

    /// Adds a row whose last three columns are the place of `span`.
    fn add_at(&mut self, relation: Relation, row: &[&dyn Display], span: Span) {
        let place = self.sources.get(span.file).map(|file| (file.name(), file.location(span.start)));
        let (file, line, column) = place.map_or(("", 0, 0), |(name, at)| (name, at.line, at.column));
        self.add(relation, &[row, &[&file, &line, &column]].concat());
    }

    fn function(&mut self, node: NodeIndex, id: &str) {
        let (program, facts) = (self.program, self.facts);
        let Some(declared) = facts.calls.function(node) else { return };
        let (function, summary, effects) =
            (&program.functions[declared], facts.summary_of(node), facts.effects_of(node));
        let origin = if function.origin == Origin::User { "user" } else { "library" };
        self.add_at(Relation::Function, &[&id, &function.name, &origin], function.span);
        let effects = [
            (effects.waits, "wait"),
            (effects.cancels, "cancel"),
            (effects.sends, "send"),
            (effects.observable, "be_observed"),
            (effects.needs_os, "use_os"),
            (effects.needs_processes, "use_processes"),
        ];
        effects.iter().filter(|it| it.0).for_each(|(_, effect)| self.add(Relation::Effect, &[&id, effect]));

        let name = |path: &Path| Names::in_summary(program, function, path);
        summary.result.iter().chain(&summary.error).for_each(|path| self.add(Relation::Returns, &[&id, &name(path)]));
        for (holder, step, held) in &summary.links {
            self.add(Relation::Stores, &[&id, &name(&holder.then(*step)), &name(held)]);
        }
        for (path, kind) in &summary.writes {
            let kind = if *kind == WriteKind::Direct { "direct" } else { "by_method" };
            self.add(Relation::SummaryWrites, &[&id, &name(path), &kind]);
        }
        summary.rebinds.iter().for_each(|position| self.add(Relation::Rebinds, &[&id, &position]));
        for (promise, &span) in &summary.awaits {
            if let Root::Reply(service) = promise.root {
                self.awaits(id, service, span);
            }
        }
    }

    fn awaits(&mut self, function: &str, service: AdtId, span: Span) {
        if let Some(service) = self.services.get(&service).cloned() {
            self.add_at(Relation::Awaits, &[&function, &service], span);
        }
    }

    fn services(&mut self) {
        for service in &self.program.services {
            let name = self.services[&service.adt].clone();
            for &handler in &service.messages {
                let kind = if self.program.functions[handler].overlaps { "async" } else { "plain" };
                self.add(Relation::Handler, &[&name, &self.functions[&CallGraph::node(handler)].clone(), &kind]);
            }
            // A handler may also await a reply that another has left in the state.
            for (awaited, wait) in AwaitGraph::waits_of(self.program, service, |id| self.facts.summary(id)) {
                self.awaits(&self.functions[&CallGraph::node(wait.handler)].clone(), awaited, wait.span);
            }
        }
    }

    fn control_flow(&mut self, ids: &Ids<'_>) {
        let (Ids { function, view }, body) = (ids, ids.view.body);
        let start = |block| ids.point(Location { block, index: 0 });
        self.add(Relation::Entry, &[function, &start(body.entry())]);
        for (id, local) in body.locals.iter() {
            let (name, ty) = (local.name.as_deref().unwrap_or(""), self.program.type_name(&local.ty));
            self.add(Relation::Local, &[&ids.local(id), function, &name, &local.kind, &ty]);
        }
        for (order, at) in body.locations().enumerate() {
            let point = ids.point(at);
            self.add_at(Relation::Point, &[&point, function, &order], body.span_at(at));
            match body.terminator(at) {
                Some(end) => {
                    end.successors().into_iter().for_each(|to| self.add(Relation::Successor, &[&point, &start(to)]))
                }
                None => self.add(Relation::Successor, &[&point, &ids.point(Location { index: at.index + 1, ..at })]),
            }
            let mut about = |relation, local| self.add(relation, &[&point, &ids.local(local)]);
            body.each_use_at(at, |&local| about(Relation::Reads, local));
            body.operation(at)
                .into_iter()
                .flat_map(|it| it.assigned())
                .for_each(|local| about(Relation::Assigns, local));
            match body.statement(at) {
                Some(StatementKind::End(local)) => about(Relation::Ends, *local),
                Some(StatementKind::Assign(_, Rvalue::Move(local))) => about(Relation::Moves, *local),
                _ => {}
            }
            let kind = match body.operation(at).map(|operation| operation.rvalue) {
                Some(Rvalue::Start(..)) => "start",
                Some(Rvalue::Send(_)) => "send",
                _ => "call",
            };
            for callee in callees(view, at) {
                self.add(Relation::Calls, &[&point, &self.functions[&callee].clone(), &kind]);
            }
        }
    }

    fn aliases(&mut self, ids: &Ids<'_>) {
        let (Ids { function, view }, objects) = (ids, &ids.view.trace.objects);
        let names = Names::of(view, self.sources);
        let is_record = |&object: &Object| !objects.root(object).is_marker() && view.type_of(object) != Some(Ty::Unit);
        for object in objects.all().filter(is_record) {
            let origin = if objects.root(object).is_new() { "new" } else { "outside" };
            self.add(Relation::Object, &[&ids.object(object), function, &names.object(object), &origin]);
            objects.parent(object).inspect(|it| self.add(Relation::Inside, &[&ids.object(object), &ids.object(it.0)]));
            if let (Root::Param(index), None) = (objects.root(object), objects.parent(object)) {
                let (start, param) = (Location { block: view.body.entry(), index: 0 }, LocalId::at(index as usize));
                self.add(Relation::PointsTo, &[&ids.point(start), &ids.local(param), &ids.object(object)]);
            }
        }
        for (at, event) in &view.trace.events {
            self.event(ids, *at, event);
        }
    }

    fn event(&mut self, ids: &Ids<'_>, at: Location, event: &Event) {
        let point = ids.point(at);
        match event {
            Event::Bind(binding) => {
                let local = ids.local(binding.local);
                ids.objects(&binding.objects).iter().for_each(|it| self.add(Relation::PointsTo, &[&point, &local, it]));
                binding.sole_owner.then(|| self.add(Relation::SoleOwner, &[&point, &local]));
            }
            Event::Keep(keep) => {
                for holder in ids.objects(&keep.holders) {
                    ids.objects(&keep.objects).iter().for_each(|it| self.add(Relation::Holds, &[&point, &holder, it]));
                }
            }
            Event::Write(write) if write.writer.changes_records() => {
                ids.objects(&write.objects).iter().for_each(|it| self.add(Relation::Writes, &[&point, it]));
                write.readers.iter().for_each(|it| self.add(Relation::Reader, &[&point, &ids.local(it.local)]));
                write.borrowers.iter().for_each(|it| self.add(Relation::Borrower, &[&point, &ids.local(it.0)]));
            }
            Event::Hand(handover) => {
                let arg = ids.view.body.operation(at).map(|operation| operation.rvalue.arguments()[handover.index]);
                let lender =
                    arg.filter(|arg| arg.mode == Mode::Lent).and_then(|it| ids.view.provenance.locals(it.value).next());
                let viewers = handover.viewers.iter().map(|(viewer, seen)| (*viewer, seen));
                for (local, seen) in viewers.chain(lender.map(|lender| (lender, &handover.graph))) {
                    ids.objects(seen).iter().for_each(|it| self.add(Relation::Loan, &[&point, &ids.local(local), it]));
                }
            }
            Event::Write(_) => {}
        }
    }

    fn send(&mut self, ids: &Ids<'_>, proof: &SendProof) {
        let doubt = proof.doubt.as_ref().map(|doubt| describe_doubt(ids.view, proof, doubt));
        let verdict = if doubt.is_some() { "walked" } else { "proved" };
        let (point, local) = (ids.point(proof.at), ids.local(proof.value));
        self.add(Relation::Send, &[&point, &local, &proof.kind.word(), &verdict, &doubt.unwrap_or_default()]);
    }
}
