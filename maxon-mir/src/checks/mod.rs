//! The language's flow rules, one file each. Every rule reads the program and its [`Facts`] and returns diagnostics.

mod await_cycles;
mod borrows;
mod chain;
mod closures;
mod constants;
mod freeze;
mod globals;
mod messages;
mod moves;
mod mutability;
mod needless_var;
mod promises;
mod purity;
mod sharing;
mod target;
mod waiting;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;

use maxon_syntax::{Code, Diagnostic, Span};
use rayon::prelude::*;

use crate::facts::alias::Trace;
use crate::facts::{Facts, Provenance};
use crate::ir::{Body, Call, Function, FunctionId, Origin, Program, Semantics};

/// What to check besides the rules that always apply.
#[derive(Clone, Debug, Default)]
pub struct AnalysisOptions {
    /// The target has no operating system and no green threads, as `wasm32-wasi` has not.
    pub sandboxed: bool,
    /// Where the front end has found errors. A `var` is not called needless in a function that has one.
    pub refused: BTreeSet<Span>,
    /// Further rules, which run and report like the language's own.
    pub rules: Vec<Arc<dyn Rule>>,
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
        let function = &program.functions[id];
        let body = function.body()?;
        let provenance = Provenance::of(program, body);
        Some(FunctionView { program, facts, id, function, body, trace: facts.trace(id), provenance })
    }

    /// The summary of everything that one of its calls may run.
    pub fn summary_of(&self, call: &Call) -> &'a crate::facts::Summary {
        self.facts.call_summary(self.program, self.body, call)
    }

    /// The callee of one of its calls, for a message.
    pub fn callee_name(&self, call: &Call) -> String {
        match &call.callee {
            crate::ir::Callee::Function(function) => format!("`{}`", self.program.functions[function.id].name),
            crate::ir::Callee::Requirement(id, _) => format!("`{}`", self.program.requirements[*id].name),
            crate::ir::Callee::Value(local) => self.provenance.describe((*local).into()),
        }
    }

    /// Whether a `let` got a record that nothing else owned.
    fn owns_outright(&self, local: crate::ir::LocalId) -> bool {
        let mut events = self.provenance.definitions(local).iter().flat_map(|&at| self.trace.at(at));
        events.any(|event| matches!(event, crate::facts::alias::Event::Bind(bound) if bound.sole_owner))
    }
}

/// Computes the facts about `program` and checks every flow rule. The diagnostics are in source order.
pub fn analyze(program: &Program, options: &AnalysisOptions) -> (Facts, Vec<Diagnostic>) {
    let facts = Facts::of(program);
    let users: Vec<FunctionId> =
        program.functions.iter().filter(|(_, function)| function.origin == Origin::User).map(|(id, _)| id).collect();
    let views = users.par_iter().with_max_len(256).filter_map(|&id| FunctionView::of(program, &facts, id));
    let (mut diagnostics, of_program): (Vec<_>, Vec<_>) = rayon::join(
        || views.flat_map_iter(|view| check_function(&view, options)).collect(),
        || {
            [globals::check, constants::check, await_cycles::check]
                .iter()
                .flat_map(|rule| rule(program, &facts))
                .collect()
        },
    );
    diagnostics.extend(of_program);
    diagnostics.extend(options.rules.iter().flat_map(|rule| rule.check_program(program, &facts)));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    (facts, diagnostics)
}

fn check_function(view: &FunctionView<'_>, options: &AnalysisOptions) -> Vec<Diagnostic> {
    let has_references = view.program.semantics == Semantics::References;
    // A write to something lent breaks two rules, and the language reports both.
    let mut found = if has_references { mutability::check(view) } else { promises::check(view) };
    let rules = [
        freeze::check,
        promises::check,
        moves::check,
        messages::check,
        closures::check,
        borrows::check,
        sharing::check,
        purity::check,
        waiting::check,
    ];
    for rule in rules.into_iter().filter(|_| has_references) {
        let fresh: Vec<_> = rule(view).into_iter().filter(|new| !found.iter().any(|old| explains(old, new))).collect();
        found.extend(fresh);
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
        (Code::IMMUTABLE_WRITTEN, Code::LENT_VALUE_ESCAPES) => false,
        (Code::UNSUPPORTED, Code::NEEDLESS_ASYNC) => true,
        _ => first.start < second.end && second.start < first.end,
    }
}
