//! Analysing a program again after edits inside its bodies.
//!
//! The facts about the program as a whole, such as the call graph, are cheap and are worked out anew. What is dear is
//! kept for each function that the edits cannot affect: its MIR, its summary and trace, the knowledge that it breaks no
//! rule, and its instances.
//!
//! So [`affected`] has to know what a rule may read about *other* functions. A new rule that reads something else needs
//! a line there; the test that compares random edits with a fresh check is the guard.

use std::collections::BTreeSet;

use maxon_sema::hir;
use maxon_syntax::{Diagnostic, FileId, Span};
use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use crate::AnalysisOptions;
use crate::checks::check_rules;
use crate::facts::{CallKind, Changes, Facts, Reuse};
use crate::ir::{FunctionId, Id, Origin, Program};
use crate::lower::Relowering;
use crate::prepare::KnownInstances;

/// The last analysis of a program, from which the next can start.
pub struct Reanalyzer {
    lowered: Relowering,
    facts: Facts,
    diagnostics: Vec<Diagnostic>,
    /// The functions that break a rule.
    faulty: Vec<FunctionId>,
    refused: BTreeSet<Span>,
    instances: Option<KnownInstances>,
}

impl Reanalyzer {
    /// Lowers and analyses a whole program, unless `is_cancelled` says between two steps to give up.
    pub fn new(
        source: &hir::Program,
        options: &AnalysisOptions,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Option<Reanalyzer> {
        let lowered = Some(Relowering::of(source)).filter(|_| !is_cancelled())?;
        let facts = Some(Facts::with(&lowered.program, &options.alias)).filter(|_| !is_cancelled())?;
        let (diagnostics, faulty) = check_rules(&lowered.program, &facts, options, &|_| true);
        Some(Reanalyzer { lowered, facts, diagnostics, faulty, refused: options.refused.clone(), instances: None })
    }

    /// Catches up with `source`, which has the same declarations as before and other bodies only in the files `edited`.
    /// It gives nothing if the edits reach so far that the program has to be analysed anew.
    pub fn update(
        mut self,
        source: &hir::Program,
        edited: &BTreeSet<FileId>,
        options: &AnalysisOptions,
    ) -> Option<Reanalyzer> {
        // Another alias analysis may read anything.
        if !options.alias.is_built_in() {
            return None;
        }
        let changes = self.lowered.update(source, edited)?;
        let (program, mut reuse) = (&self.lowered.program, Reuse::new(self.facts, &changes));
        self.facts = Facts::reusing(program, &options.alias, Some(&mut reuse));

        let mut is_affected = affected(program, &self.facts, &reuse, &changes);
        if reuse.old.escapes.is_empty() != self.facts.escapes.is_empty() {
            self.instances = None;
        }
        self.instances.iter_mut().for_each(|known| known.invalidate(&changes.new_ids, &is_affected));
        // An error's labels may lead anywhere, so it is always found again.
        self.faulty.iter().filter_map(|old| changes.new_ids[old.index()]).for_each(|id| is_affected[id.index()] = true);
        let refusing: BTreeSet<_> = self.refused.symmetric_difference(&options.refused).map(|span| span.file).collect();
        let is_everything = !options.rules.is_empty() || !self.facts.lets.judges_like(&reuse.old.lets);
        let is_wanted = |id: FunctionId| {
            is_everything || is_affected[id.index()] || refusing.contains(&program.functions[id].span.file)
        };
        (self.diagnostics, self.faulty) = check_rules(program, &self.facts, options, &is_wanted);
        self.refused.clone_from(&options.refused);
        Some(self)
    }

    /// What [`analyze`](crate::analyze) would report.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The source MIR and its facts.
    pub fn analyzed(&self) -> (&Program, &Facts) {
        (&self.lowered.program, &self.facts)
    }

    /// What [`instantiate`](crate::instantiate) would refuse the program for. It must have no other error.
    pub fn check_instances(&mut self) -> Option<Diagnostic> {
        let (program, facts) = (&self.lowered.program, self.facts.built_in());
        let continued = self.instances.take().and_then(|known| known.complete(program, facts).ok());
        let outcome = continued.map_or_else(|| KnownInstances::default().complete(program, facts), Ok);
        outcome.map(|known| self.instances = Some(known)).err().map(|error| *error)
    }
}

/// For each function, whether a rule may now say something else about it.
fn affected(program: &Program, facts: &Facts, reuse: &Reuse<'_>, changes: &Changes) -> Vec<bool> {
    let (calls, old) = (&facts.calls, &reuse.old);
    let mut found = changes.is_changed.clone();
    let mut mark = |function: Option<FunctionId>| function.into_iter().for_each(|id| found[id.index()] = true);
    let renumbered = |node: NodeIndex| changes.new_ids[old.calls.function(node)?.index()];
    let is_send =
        |edge: &petgraph::graph::EdgeReference<'_, crate::facts::CallEdge>| edge.weight().kind == CallKind::Send;

    // A send is judged by the handler's summary, and a reply by how each sender hands its arguments over.
    for node in calls.graph.node_indices().filter(|node| reuse.is_solved[node.index()]) {
        mark(calls.function(node));
        calls.graph.edges_directed(node, Incoming).filter(is_send).for_each(|edge| mark(calls.function(edge.source())));
        calls.graph.edges(node).filter(is_send).for_each(|edge| mark(calls.function(edge.target())));
    }
    for (id, new) in changes.new_ids.iter().enumerate() {
        if new.is_none_or(|new| changes.is_changed[new.index()]) {
            old.calls.graph.edges(NodeIndex::new(id)).filter(is_send).for_each(|edge| mark(renumbered(edge.target())));
        }
    }

    // A function is judged at the instances that its callers ask for.
    let mut was_judged = vec![false; old.calls.graph.node_count()];
    old.judged.iter().for_each(|node| was_judged[node.index()] = true);
    for &node in &facts.judged {
        let is_known = reuse.old_nodes[node.index()].is_some_and(|old| std::mem::take(&mut was_judged[old.index()]));
        mark(calls.function(node).filter(|_| !is_known));
    }
    old.judged.iter().filter(|node| was_judged[node.index()]).for_each(|&node| mark(renumbered(node)));

    // The rule on loops looks into the bodies of callees, for as far as each call writes something.
    let writes = |node: &NodeIndex| !facts.summary_of(*node).writes.is_empty();
    let is_users =
        |node: &NodeIndex| calls.function(*node).is_some_and(|it| program.functions[it].origin == Origin::User);
    let solved = calls.graph.node_indices().filter(|node| reuse.is_solved[node.index()]);
    let (mut pending, mut seen) = (Vec::from_iter(solved.filter(is_users).filter(writes)), BTreeSet::new());
    while let Some(node) = pending.pop() {
        for caller in calls.callers(node).filter(|caller| is_users(caller) && seen.insert(*caller)) {
            mark(calls.function(caller));
            pending.extend(Some(caller).filter(writes));
        }
    }

    // A closure and its maker are judged by each other, and by where the closure gets to.
    for (id, old_id) in changes.old_ids.iter().enumerate() {
        let has_moved = old_id.is_some_and(|it| old.escapes.fate(it) != facts.escapes.fate(FunctionId::at(id)));
        found[changes.makers[id].index()] |= found[id] || has_moved;
    }
    changes.makers.iter().map(|maker| found[maker.index()]).collect()
}
