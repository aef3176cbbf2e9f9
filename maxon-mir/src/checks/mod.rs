//! The language's flow rules, one file each. Every rule reads the program and its [`Facts`] and returns diagnostics.

mod await_cycles;
mod borrows;
mod chain;
mod closures;
mod constants;
mod freeze;
mod globals;
mod loops;
mod messages;
mod moves;
mod mutability;
mod needless_var;
mod promises;
mod purity;
mod replies;
mod shared_lets;
mod sharing;
mod target;
mod unproved;
mod waiting;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;

use maxon_syntax::{Code, Diagnostic, Span};
use petgraph::graph::NodeIndex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::facts::alias::{AliasOptions, Object, Trace, Write};
use crate::facts::{CallGraph, Facts, Provenance, Summary};
use crate::ir::{Body, Call, Function, FunctionId, LocalId, Location, Origin, Program, Semantics, Ty};

/// What to check besides the rules that always apply.
#[derive(Clone, Debug, Default)]
pub struct AnalysisOptions {
    /// The target has no operating system and no green threads, as `wasm32-wasi` has not.
    pub sandboxed: bool,
    /// Where the front end has found errors. A `var` is not called needless in a function that has one.
    pub refused: BTreeSet<Span>,
    /// Further rules, which run and report like the language's own.
    pub rules: Vec<Arc<dyn Rule>>,
    /// The alias analysis whose facts the rules read.
    pub alias: AliasOptions,
    /// Refuse every send and reply that could still stop the program with exit 96.
    pub prove_sends: bool,
}

/// An analysis that can refuse a program. Implement it to add one from outside this crate.
pub trait Rule: Debug + Send + Sync {
    /// Checks one of the user's functions. Functions are checked in parallel.
    fn check_function(&self, _function: &FunctionView<'_>) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Checks the program as a whole.
    fn check_program(&self, _program: &Program, _facts: &Facts) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// One function with everything that is known about it.
#[derive(Debug)]
pub struct FunctionView<'a> {
    /// The program that it belongs to.
    pub program: &'a Program,
    /// What is known about the program.
    pub facts: &'a Facts,
    /// Its id.
    pub id: FunctionId,
    /// Its node of the call graph: its own, or that of one instance.
    pub node: NodeIndex,
    /// Its declaration.
    pub function: &'a Function,
    /// Its control-flow graph.
    pub body: &'a Body,
    /// What its statements do to records.
    pub trace: &'a Trace,
    /// The names behind its temporaries.
    pub provenance: Provenance<'a>,
}

impl<'a> FunctionView<'a> {
    /// The view of a function, if it has a body.
    pub fn of(program: &'a Program, facts: &'a Facts, id: FunctionId) -> Option<FunctionView<'a>> {
        FunctionView::of_node(program, facts, CallGraph::node(id))
    }

    /// The view of a function or of one of its instances, if it has a body.
    pub fn of_node(program: &'a Program, facts: &'a Facts, node: NodeIndex) -> Option<FunctionView<'a>> {
        let id = facts.calls.function(node)?;
        let function = &program.functions[id];
        let body = function.body()?;
        let provenance = Provenance::of(program, body);
        Some(FunctionView { program, facts, id, node, function, body, trace: facts.trace_of(node), provenance })
    }

    /// The summary of everything that its call at `at` may run.
    pub fn summary_at(&self, at: Location) -> &'a Summary {
        self.facts.call_summary(self.node, at)
    }

    /// The type of an object's records, where the way to it says.
    pub fn type_of(&self, object: Object) -> Option<Ty> {
        self.trace.objects.path(object).type_in(self.program, self.body)
    }

    /// The callee of one of its calls, for a message.
    pub fn callee_name(&self, call: &Call) -> String {
        match &call.callee {
            crate::ir::Callee::Function(function) => format!("`{}`", self.program.functions[function.id].name),
            crate::ir::Callee::Requirement(id, _) => format!("`{}`", self.program.requirements[*id].name),
            crate::ir::Callee::Value(local) => self.provenance.describe((*local).into()),
        }
    }

    /// Whether a write to a global's record is reported at another place: in the callee that names that global, or at
    /// the start of the coroutine that makes it. A callee that finds the record in a `var` cannot know whose it is.
    fn is_answered_for_elsewhere(&self, at: Location, write: &Write, object: Object) -> bool {
        if let Some(started) = write.started {
            return self
                .trace
                .at(started)
                .filter_map(|it| it.as_write())
                .any(|it| it.started.is_none() && it.objects.contains(object));
        }
        let path = self.trace.objects.path(object);
        let is_call = self.facts.calls.target(self.node, at).is_some();
        write.through.local().is_none() && is_call && self.summary_at(at).writes.iter().any(|(known, _)| *known == path)
    }

    /// Whether a `let` got a record that nothing else owned.
    fn owns_outright(&self, local: LocalId) -> bool {
        let mut events = self.provenance.definitions(local).iter().flat_map(|&at| self.trace.at(at));
        events.any(|event| matches!(event, crate::facts::alias::Event::Bind(bound) if bound.sole_owner))
    }
}

/// Computes the facts about `program` and checks every flow rule. The diagnostics are in source order.
pub fn analyze(program: &Program, options: &AnalysisOptions) -> (Facts, Vec<Diagnostic>) {
    let facts = Facts::with(program, &options.alias);
    let (diagnostics, _) = check_rules(program, &facts, options, &|_| true);
    (facts, diagnostics)
}

/// Checks the program as a whole and the functions that are wanted. Also gives the functions that break a rule.
pub(crate) fn check_rules(
    program: &Program,
    facts: &Facts,
    options: &AnalysisOptions,
    is_wanted: &(dyn Fn(FunctionId) -> bool + Sync),
) -> (Vec<Diagnostic>, Vec<FunctionId>) {
    let users: Vec<FunctionId> = program
        .functions
        .iter()
        .filter(|(id, it)| it.origin == Origin::User && is_wanted(*id))
        .map(|(id, _)| id)
        .collect();
    let mut instances = FxHashMap::<FunctionId, Vec<NodeIndex>>::default();
    for &node in facts.judged.iter().filter(|node| node.index() >= program.functions.len()) {
        instances.entry(facts.calls.function(node).expect("only functions are judged")).or_default().push(node);
    }
    let views = users.par_iter().with_max_len(256).filter_map(|&id| FunctionView::of(program, facts, id));
    let check = |view: FunctionView<'_>| check_function(&view, instances.get(&view.id).map_or(&[], |it| it), options);
    let (of_functions, of_program): (Vec<_>, Vec<_>) = rayon::join(
        || views.map(|view| (view.id, check(view))).filter(|(_, found)| !found.is_empty()).collect(),
        || {
            [globals::check, constants::check, await_cycles::check]
                .iter()
                .flat_map(|rule| rule(program, facts))
                .collect()
        },
    );
    let faulty = of_functions.iter().map(|(id, _)| *id).collect();
    let mut diagnostics: Vec<_> = of_functions.into_iter().flat_map(|(_, found)| found).chain(of_program).collect();
    // The proofs assume that the other rules hold.
    if options.prove_sends && diagnostics.is_empty() {
        diagnostics = unproved::check(program, facts);
    }
    diagnostics.extend(options.rules.iter().flat_map(|rule| rule.check_program(program, facts)));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    (diagnostics, faulty)
}

/// A rule that looks at one function.
type Check = fn(&FunctionView<'_>) -> Vec<Diagnostic>;

/// The rules that depend on a function's arguments. Of two that report one place, the earlier wins.
const OWNERSHIP_RULES: [Check; 9] = [
    mutability::check,
    freeze::check,
    promises::check,
    moves::check,
    messages::check,
    replies::check,
    borrows::check,
    sharing::check,
    shared_lets::check,
];

/// The rules that are about a function's text, and hold whatever it is given.
const TEXT_RULES: [Check; 4] = [closures::check, loops::check, purity::check, waiting::check];

fn check_function(view: &FunctionView<'_>, instances: &[NodeIndex], options: &AnalysisOptions) -> Vec<Diagnostic> {
    let has_references = view.program.semantics == Semantics::References;
    let mut found: Vec<Diagnostic> = Vec::new();
    let mut apply = |rules: &[Check], view: &FunctionView<'_>| {
        for rule in rules {
            let fresh: Vec<_> =
                rule(view).into_iter().filter(|new| !found.iter().any(|old| explains(old, new))).collect();
            found.extend(fresh);
        }
    };
    if has_references {
        let instances: Vec<_> =
            instances.iter().filter_map(|&it| FunctionView::of_node(view.program, view.facts, it)).collect();
        let itself = view.facts.judged.binary_search(&view.node).is_ok().then_some(view);
        itself.into_iter().chain(&instances).for_each(|judged| apply(&OWNERSHIP_RULES, judged));
        apply(&TEXT_RULES, view);
    } else {
        apply(&[promises::check], view);
    }
    if options.sandboxed {
        found.extend(target::check(view));
    }
    let extent = view.function.span;
    let next_refusal = options.refused.range(Span { end: extent.start, ..extent }..).next();
    if found.is_empty() && has_references && !next_refusal.is_some_and(|&span| extent.contains(span)) {
        found = needless_var::check(view);
    }
    found.sort_by_key(|diagnostic| diagnostic.span);
    found.dedup_by(|new, old| (new.code, new.span) == (old.code, old.span));
    found.extend(options.rules.iter().flat_map(|rule| rule.check_function(view)));
    found
}

/// Whether `new` is only a second symptom of the fault that `old` reports.
fn explains(old: &Diagnostic, new: &Diagnostic) -> bool {
    let (Some(first), Some(second)) = (old.span, new.span) else { return false };
    match (old.code, new.code) {
        // A write to something lent breaks two rules, and the language reports both.
        (Code::IMMUTABLE_WRITTEN, Code::LENT_VALUE_ESCAPES) => false,
        (Code::UNSUPPORTED, Code::NEEDLESS_ASYNC) => true,
        _ => first.start < second.end && second.start < first.end,
    }
}
