//! Trails: the statements and calls behind a belief of the alias analysis.
//!
//! The analysis records what it believes and not why, since that would slow every compilation. A trail is found
//! afterwards, by following definitions backwards and summaries into callees.
//!
//! ```text
//! fn choose(order) { return order.line }      3. `order.line` is read ...
//! fn pick(order)   { return choose(order) }   2. ... in a call of `choose` ...
//! var line = pick(order)                      1. ... in a call of `pick`, so `line` is a part of `order`
//! ```

use maxon_syntax::Span;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashSet;

use crate::FunctionView;
use crate::facts::alias::{Event, ObjectSet};
use crate::facts::{Root, Summary};
use crate::ir::{Callee, FunctionId, Id, LocalId, LocalKind, Location, Operand, Operation, Origin, Place, Rvalue};

/// The most steps that a search takes into definitions and callees, which bounds the depth of its recursion.
const LONGEST: usize = 64;

/// One statement on a trail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The function that it is in.
    pub function: FunctionId,
    /// Its source.
    pub span: Span,
    /// What it contributes.
    pub kind: StepKind,
}

/// What a [`Step`] contributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// It makes the record.
    Made,
    /// It is the parameter or capture by which the record comes in.
    Given(LocalId),
    /// It reads a field or a global.
    Read,
    /// It puts the value in a variable.
    Named(LocalId),
    /// It gets the value from a call.
    Call,
    /// It gives the value to the caller.
    Returned,
    /// It passes the record to a callee, which does the deed.
    PassedOn,
    /// It does the deed.
    Done(Deed),
}

/// What a function does to a record that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    /// It changes it.
    Writes,
    /// It gives it another holder.
    Keeps,
}

/// One search, which visits nothing twice.
#[derive(Debug, Default)]
pub struct Trails {
    visited: FxHashSet<(NodeIndex, Option<LocalId>, Root)>,
    depth: usize,
}

impl Trails {
    /// How `value` comes to be or hold a record whose path starts at `root`, from the latest step to the earliest.
    pub fn of_value(view: &FunctionView<'_>, value: Operand, root: Root) -> Vec<Step> {
        Trails::default().value(view, value, root).unwrap_or_default()
    }

    /// What the function of `view` does to the records that start at `root`: each call on the way, and then the deed.
    pub fn of_deed(view: &FunctionView<'_>, root: Root, deed: Deed) -> Vec<Step> {
        Trails::default().deed(view, root, deed).unwrap_or_default()
    }

    /// The same, inside the call at `at`, for the records that it is given in `value`, or for those of a global.
    pub fn inside_call(view: &FunctionView<'_>, at: Location, (value, root): (Operand, Root), deed: Deed) -> Vec<Step> {
        Trails::default().deed_of_callee(view, at, (value, root), deed).unwrap_or_default()
    }

    /// The same, with the statement at `at` itself as the first step.
    pub fn of_statement(view: &FunctionView<'_>, at: Location, record: (Operand, Root), deed: Deed) -> Vec<Step> {
        Trails::default().step_or_call(view, at, record, deed)
    }

    fn enter(&mut self, place: (NodeIndex, Option<LocalId>, Root), search: impl FnOnce(&mut Self) -> Found) -> Found {
        if self.depth == LONGEST || !self.visited.insert(place) {
            return None;
        }
        self.depth += 1;
        let found = search(self);
        self.depth -= 1;
        found
    }

    fn value(&mut self, view: &FunctionView<'_>, value: Operand, root: Root) -> Found {
        let local = value.local()?;
        let declared = &view.body.locals[local];
        let is_entry = match declared.kind {
            LocalKind::Param => root == Root::Param(local.index() as u32),
            kind => matches!(kind, LocalKind::Capture { .. }) && root == Root::Callee,
        };
        if is_entry {
            return Some(vec![step(view, declared.span, StepKind::Given(local))]);
        }
        self.enter((view.node, Some(local), root), |this| {
            let mut definitions = view.provenance.definitions(local).iter().filter_map(|&at| view.body.operation(at));
            let defined = definitions.find_map(|operation| {
                let named = declared.name.is_some().then(|| step(view, operation.span, StepKind::Named(local)));
                Some(named.into_iter().chain(this.operation(view, operation, root)?).collect())
            });
            defined.or_else(|| this.stored_in(view, local, root))
        })
    }

    fn operation(&mut self, view: &FunctionView<'_>, operation: Operation<'_>, root: Root) -> Found {
        let here = |kind| step(view, operation.span, kind);
        // In a summary, any record that the callee has made is the one that is looked for.
        let is_made_here = match root {
            Root::Site { at, .. } => at == operation.at,
            root => root.is_new(),
        };
        match operation.rvalue {
            copy if let Some(source) = copy.copied_local() => self.value(view, source.into(), root),
            Rvalue::Load(Place::Global(global)) => (root == Root::Global(*global)).then(|| vec![here(StepKind::Read)]),
            Rvalue::Load(Place::Field(base, _)) => after(here(StepKind::Read), self.value(view, (*base).into(), root)),
            Rvalue::Await(promise) => self.value(view, (*promise).into(), root),
            Rvalue::Call(_) | Rvalue::Start(..) if is_made_here => {
                match self.returned(view, operation.at, Root::RESULT) {
                    None => Some(vec![here(StepKind::Made)]),
                    inner => after(here(StepKind::Call), inner),
                }
            }
            _ if is_made_here => Some(vec![here(StepKind::Made)]),
            Rvalue::Call(call) | Rvalue::Start(_, call) => {
                let inner = handed_back(view.summary_at(operation.at)).find_map(|source| {
                    let given = match (source, &call.callee) {
                        (Root::Param(index), _) => self.value(view, call.args.get(index as usize)?.value, root)?,
                        (Root::Callee, Callee::Value(closure)) => self.value(view, (*closure).into(), root)?,
                        _ => (source == root).then(Vec::new)?,
                    };
                    Some([self.returned(view, operation.at, source).unwrap_or_default(), given].concat())
                });
                after(here(StepKind::Call), inner)
            }
            other => {
                let mut inputs = Vec::new();
                other.each_use(|&input| inputs.push(input));
                inputs.into_iter().find_map(|input| self.value(view, input.into(), root))
            }
        }
    }

    /// The trail inside a callee, from its `return` back to where the record comes in.
    fn returned(&mut self, view: &FunctionView<'_>, at: Location, root: Root) -> Found {
        users_callees(view, at).iter().find_map(|callee| {
            let mut exits = callee.body.locations().filter(|&at| callee.body.operation(at).is_none());
            exits.find_map(|exit| {
                let result = callee.body.leaving_at(exit).pop()?;
                after(step(callee, result.span, StepKind::Returned), self.value(callee, result.value, root))
            })
        })
    }

    /// The trail of a record that was stored inside a value after that was made.
    fn stored_in(&mut self, view: &FunctionView<'_>, local: LocalId, root: Root) -> Found {
        let is_holder = |object| {
            let mut bindings = view.trace.bindings().filter(|(_, binding)| binding.local == local);
            let start = view.trace.objects.root(object);
            start == Root::Param(local.index() as u32) || bindings.any(|(_, it)| has_root(view, &it.objects, start))
        };
        let mut keeps =
            view.trace.keeps().filter(|(_, it)| has_root(view, &it.objects, root) && it.holders.iter().any(is_holder));
        keeps.find_map(|(at, keep)| {
            let given = self.value(view, keep.value, root)?;
            Some([self.step_or_call(view, at, (keep.value, root), Deed::Keeps), given].concat())
        })
    }

    fn deed(&mut self, view: &FunctionView<'_>, root: Root, deed: Deed) -> Found {
        self.enter((view.node, None, root), |this| {
            let suspects = view.trace.events.iter().filter_map(|(at, event)| match (event, deed) {
                (Event::Write(it), Deed::Writes)
                    if it.writer.changes_records() && has_root(view, &it.objects, root) =>
                {
                    Some((*at, it.through))
                }
                (Event::Keep(it), Deed::Keeps) if it.keeper.is_lasting() && has_root(view, &it.objects, root) => {
                    Some((*at, it.value))
                }
                _ => None,
            });
            // A recursive call does the deed too, but shows nothing.
            let is_recursive = |at: Location| {
                users_callees(view, at)
                    .iter()
                    .any(|callee| this.visited.iter().any(|it| it.0 == callee.node && it.1.is_none()))
            };
            let (at, value) = suspects.take(LONGEST).min_by_key(|&(at, _)| is_recursive(at))?;
            Some(this.step_or_call(view, at, (value, root), deed))
        })
    }

    /// The deed at `at`, which is followed into the callee if it is a call of the user's code.
    fn step_or_call(
        &mut self,
        view: &FunctionView<'_>,
        at: Location,
        record: (Operand, Root),
        deed: Deed,
    ) -> Vec<Step> {
        let here = |kind| step(view, view.body.span_at(at), kind);
        let inner = self.deed_of_callee(view, at, record, deed);
        after(here(StepKind::PassedOn), inner).unwrap_or_else(|| vec![here(StepKind::Done(deed))])
    }

    fn deed_of_callee(
        &mut self,
        view: &FunctionView<'_>,
        at: Location,
        (value, root): (Operand, Root),
        deed: Deed,
    ) -> Found {
        let call = view.body.operation(at)?.rvalue.call()?;
        let position = call.args.iter().position(|arg| value.local().is_some() && arg.value == value);
        let root = match (position, &call.callee) {
            (Some(index), _) => Root::Param(index as u32),
            (None, Callee::Value(closure)) if value == (*closure).into() => Root::Callee,
            _ => root,
        };
        users_callees(view, at).iter().find_map(|callee| self.deed(callee, root, deed))
    }
}

type Found = Option<Vec<Step>>;

fn step(view: &FunctionView<'_>, span: Span, kind: StepKind) -> Step {
    Step { function: view.id, span, kind }
}

fn after(first: Step, rest: Found) -> Found {
    Some([first].into_iter().chain(rest?).collect())
}

fn has_root(view: &FunctionView<'_>, objects: &ObjectSet, root: Root) -> bool {
    objects.iter().any(|object| view.trace.objects.root(object) == root)
}

/// The starts of the paths that a call may give back, as its result or inside it.
fn handed_back(summary: &Summary) -> impl Iterator<Item = Root> {
    let held = summary.links.iter().filter(|(holder, ..)| holder.root.is_new()).map(|(.., held)| held);
    summary.result.iter().chain(&summary.error).chain(held).map(|path| path.root).filter(|root| root.is_old())
}

/// The user's functions that the call at `at` may run directly, through an interface or a function value too.
fn users_callees<'a>(view: &FunctionView<'a>, at: Location) -> Vec<FunctionView<'a>> {
    let calls = &view.facts.calls;
    let Some(target) = calls.target(view.node, at) else { return Vec::new() };
    let mut nodes = if calls.function(target).is_some() { vec![target] } else { calls.callees(target).collect() };
    nodes.sort_unstable();
    let views = nodes.into_iter().filter_map(|node| FunctionView::of_node(view.program, view.facts, node));
    views.filter(|callee| callee.function.origin == Origin::User).collect()
}
