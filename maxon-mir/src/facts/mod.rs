//! What is known about a source program: who calls whom, what each function may do, and what its values may be.
//!
//! Each fact is computed once here. The checks, the graphs and [`prepare`](crate::prepare()) only read them.

pub mod alias;
mod awaits;
mod calls;
mod effects;
mod escapes;
mod initializers;
mod ownership;
mod path;
mod provenance;
mod reuse;
mod sends;
mod shared_lets;
mod skim;
mod solve;
mod summary;

pub use awaits::{AwaitEdge, AwaitGraph};
pub use calls::{CallEdge, CallGraph, CallKind, CallNode, Instance, Reach};
pub use effects::Effects;
pub use escapes::{Escapes, Fate};
pub use initializers::{Initializers, accessed_globals};
pub use ownership::{OwnershipGraph, Relation, RelationKind, Value};
pub use path::{Path, Root, Selector, type_along};
pub use provenance::{Provenance, Source, Subject};
#[cfg_attr(not(feature = "lower"), allow(unused_imports))]
pub(crate) use reuse::{Changes, Reuse};
pub use sends::{Doubt, Reason, SendKind, SendProof, sends, sends_of};
pub use shared_lets::{SharedLets, stays_on_main};
pub use summary::{Assumption, Summary, WriteKind};

use std::sync::Arc;

use petgraph::graph::NodeIndex;
use petgraph::visit::Dfs;
use rustc_hash::FxHashSet;

use crate::ir::{Concurrency, FunctionId, Head, Id, Location, Origin, Program, Rvalue, Ty};
use alias::{AliasOptions, Answer, Callees, Question, Trace};

/// The results of the whole-program analyses.
#[derive(Debug)]
pub struct Facts {
    /// Who calls whom.
    pub calls: CallGraph,
    /// The nodes of the user's functions that the rules are checked on, in order. A function whose every call goes to
    /// an instance is judged by those instances, and not for arguments that it is never given.
    pub judged: Vec<NodeIndex>,
    /// What can run as part of a handler.
    pub handlers: Reach,
    /// Which service types wait for which.
    pub awaits: AwaitGraph,
    /// The order in which globals get their values.
    pub initializers: Initializers,
    /// Which closures own their captures.
    pub escapes: Escapes,
    /// Which module-level `let`s services share.
    pub lets: SharedLets,
    /// The alias analysis that has produced them.
    pub alias: AliasOptions,
    /// The facts of the built-in analysis, unless these are they.
    built_in: Option<Box<Facts>>,
    effects: Vec<Effects>,
    summaries: Vec<Arc<Summary>>,
    traces: Vec<Trace>,
    /// For each node, the size of its strongly connected component.
    component_sizes: Vec<usize>,
}

impl Facts {
    /// Analyses `program`, callees before callers and independent functions in parallel.
    pub fn of(program: &Program) -> Facts {
        Facts::with(program, &AliasOptions::default())
    }

    /// The same with another alias analysis, or other limits.
    pub fn with(program: &Program, alias: &AliasOptions) -> Facts {
        Facts::reusing(program, alias, None)
    }

    /// The same, but what still holds of an earlier version's facts is taken from there.
    pub(crate) fn reusing(program: &Program, alias: &AliasOptions, reuse: Option<&mut Reuse<'_>>) -> Facts {
        let built_in = (!alias.is_built_in()).then(|| Box::new(Facts::of(program)));
        let calls = CallGraph::build(program, true, reuse.as_ref().map(|reuse| reuse.earlier()));
        let layers = calls.layers();
        let mut component_sizes = vec![0; calls.graph.node_count()];
        layers.iter().flatten().for_each(|all| all.iter().for_each(|node| component_sizes[node.index()] = all.len()));
        let effects = Effects::of_all(&calls, &layers);
        let messages = program.services.iter().flat_map(|service| service.messages.iter().copied());
        // Beside the summaries, which take the longest, unless both need the earlier facts.
        let escapes =
            reuse.as_ref().map(|reuse| Escapes::of(program, &calls, Some((&reuse.old.escapes, reuse.changes))));
        let ((summaries, traces), (judged, handlers, initializers, escapes)) = rayon::join(
            || solve::all(program, &calls, &effects, &layers, (alias, built_in.as_deref()), reuse),
            || {
                let handlers = calls.reach(program, messages.chain(restarts(program, &calls)), true);
                let escapes = escapes.unwrap_or_else(|| Escapes::of(program, &calls, None));
                (judged(program, &calls), handlers, Initializers::of(program, &calls), escapes)
            },
        );
        let (awaits, lets) = (AwaitGraph::of(program, &summaries), SharedLets::default());
        let alias = alias.clone();
        let facts = Facts {
            calls,
            judged,
            handlers,
            awaits,
            initializers,
            escapes,
            lets,
            alias,
            built_in,
            effects,
            summaries,
            traces,
            component_sizes,
        };
        Facts { lets: SharedLets::of(program, &facts), ..facts }
    }

    /// The facts of the built-in analysis at its usual limits, which are the only ones that code is generated from.
    pub fn built_in(&self) -> &Facts {
        self.built_in.as_deref().unwrap_or(self)
    }

    /// What a function, or anything that it calls, may do.
    pub fn effects(&self, function: FunctionId) -> Effects {
        self.effects[function.index()]
    }

    /// The same for any node of the call graph.
    pub fn effects_of(&self, node: NodeIndex) -> Effects {
        self.effects[node.index()]
    }

    /// What a function may do to the records that it can reach.
    pub fn summary(&self, function: FunctionId) -> &Summary {
        &self.summaries[function.index()]
    }

    /// The same for any node of the call graph.
    pub fn summary_of(&self, node: NodeIndex) -> &Summary {
        &self.summaries[node.index()]
    }

    /// What each statement of a user's function does to records.
    pub fn trace(&self, function: FunctionId) -> &Trace {
        self.trace_of(CallGraph::node(function))
    }

    /// The same for one node of a user's function.
    pub fn trace_of(&self, node: NodeIndex) -> &Trace {
        &self.traces[node.index()]
    }

    /// The effects of everything that the call at `at`, in the body of `caller`, may run.
    pub fn call_effects(&self, caller: NodeIndex, at: Location) -> Effects {
        self.effects[self.calls.callee_at(caller, at).index()]
    }

    /// The summary of everything that the call at `at`, in the body of `caller`, may run.
    pub fn call_summary(&self, caller: NodeIndex, at: Location) -> &Summary {
        &self.summaries[self.calls.callee_at(caller, at).index()]
    }

    /// Analyses the body of a node again, this time with its crossings.
    fn with_crossings(&self, program: &Program, node: NodeIndex) -> Answer {
        let function = self.calls.function(node).map(|id| &program.functions[id]);
        let Some((function, body)) = function.and_then(|it| Some((it, it.body()?))) else { return Answer::default() };
        let callees =
            Callees { calls: &self.calls, caller: node, effects: &self.effects, summary: &|it| self.summary_of(it) };
        let limits = self.alias.limits;
        solve::answer(&self.alias, &Question { program, function, body, limits, wants_crossings: true, callees })
    }
}

/// What a supervised service runs to restart: its factory, and any hand-written `clone` of what that is given.
fn restarts(program: &Program, calls: &CallGraph) -> Vec<FunctionId> {
    let mut found = Vec::new();
    for (_, body) in calls.bodies_that(program, |skim| skim.supervises) {
        for operation in body.operations() {
            let Rvalue::Start(Concurrency::Restart, factory) = operation.rvalue else { continue };
            found.extend(factory.function());
            for held in program.held_types(factory.args.iter().map(|arg| body.type_of(arg.value).clone())) {
                let may_be = |head: &Head| match held.head() {
                    Some((own, _)) => own == *head,
                    None => matches!(held, Ty::Dynamic(_) | Ty::Param(_)),
                };
                found.extend(program.clones.iter().filter(|(head, _)| may_be(head)).map(|(_, &clone)| clone));
            }
        }
    }
    found
}

fn judged(program: &Program, calls: &CallGraph) -> Vec<NodeIndex> {
    let instances = calls.graph.node_indices().skip(program.functions.len());
    let instantiated: FxHashSet<FunctionId> = instances.filter_map(|node| calls.function(node)).collect();
    let users = || program.functions.iter().filter(|(_, function)| function.origin == Origin::User).map(|(id, _)| id);
    let (mut search, mut judged) = (Dfs::empty(&calls.graph), Vec::new());
    let mut is_judged = vec![false; program.functions.len()];
    // The second round is for the functions that only their own instances call.
    for root in users().filter(|id| !instantiated.contains(id)).chain(users()) {
        search.stack.extend((!is_judged[root.index()]).then_some(CallGraph::node(root)));
        while let Some(node) = search.next(&calls.graph) {
            if let Some(function) = calls.function(node).filter(|&id| program.functions[id].origin == Origin::User) {
                is_judged[function.index()] = true;
                judged.push(node);
            }
        }
    }
    judged.sort_unstable();
    judged
}
