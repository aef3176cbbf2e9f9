//! Which kinds of slot an operation may overwrite, and so free what a borrowed local points to.

use rustc_hash::FxHashSet;

use crate::facts::{CallGraph, CallKind, Effects};
use crate::ir::{Body, Code, Function, LocalId, Location, Place, Program, Rvalue, StatementKind, Storage, Ty};
use petgraph::visit::EdgeRef;

/// A function that overwrites more kinds than this is taken to overwrite all.
const MOST_SLOTS: usize = 32;

/// A kind of place that holds a counted value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    /// Any field, global or addressed variable of this type.
    Shared(Ty),
    /// Any array element of this type.
    Element(Ty),
    /// One local, which no other function can reach.
    Private(LocalId),
}

/// What each node of the call graph may overwrite; `None` for anything that the program does.
pub(super) struct Clobbers {
    calls: CallGraph,
    slots: Vec<Option<FxHashSet<Slot>>>,
    /// What some function of the program overwrites.
    anywhere: FxHashSet<Slot>,
}

/// The slots of one body.
pub(super) struct Slots<'a> {
    program: &'a Program,
    body: &'a Body,
    addressed: FxHashSet<LocalId>,
}

impl Clobbers {
    pub fn of(program: &Program) -> Clobbers {
        let calls = CallGraph::of(program);
        let mut slots = vec![Some(FxHashSet::default()); calls.graph.node_count()];
        for component in calls.layers().iter().flatten() {
            let mut all = Some(FxHashSet::default());
            for &node in component {
                let own = calls
                    .function(node)
                    .map_or(Some(FxHashSet::default()), |id| overwritten_by(program, &program.functions[id].code));
                let called = calls
                    .graph
                    .edges(node)
                    .filter(|edge| matches!(edge.weight().kind, CallKind::Call | CallKind::Target));
                for more in called.map(|edge| &slots[edge.target().index()]).chain([&own]) {
                    all = all.zip(more.as_ref()).map(|(mut all, more)| {
                        all.extend(more.iter().cloned());
                        all
                    });
                }
            }
            all = all.filter(|all| all.len() <= MOST_SLOTS);
            component.iter().for_each(|node| slots[node.index()].clone_from(&all));
        }
        let bodies = program.functions.values().filter_map(Function::body);
        Clobbers { calls, slots, anywhere: bodies.flat_map(|body| overwritten_in(program, body)).collect() }
    }

    /// The call graph that this is about.
    pub fn calls(&self) -> &CallGraph {
        &self.calls
    }

    /// Whether other code that runs during the operation may overwrite such a slot.
    pub fn during(&self, program: &Program, body: &Body, operation: &Rvalue, slot: &Slot) -> bool {
        match operation {
            _ if !self.anywhere.contains(slot) => false,
            Rvalue::Call(call) => self.slots[self.calls.callee(program, body, call).index()]
                .as_ref()
                .is_none_or(|slots| slots.contains(slot)),
            _ => Effects::of_operation(operation).waits,
        }
    }
}

/// While a function waits, other coroutines may overwrite anything.
fn overwritten_by(program: &Program, code: &Code) -> Option<FxHashSet<Slot>> {
    match code {
        Code::Body(body) if body.operations().any(|operation| Effects::of_operation(operation.rvalue).waits) => None,
        Code::Body(body) => Some(overwritten_in(program, body)),
        Code::Runtime(runtime) if runtime.waits => None,
        _ => Some(FxHashSet::default()),
    }
}

/// The slots that a body's own statements overwrite, and that other functions can reach.
fn overwritten_in(program: &Program, body: &Body) -> FxHashSet<Slot> {
    let slots = Slots::of(program, body);
    body.locations()
        .filter_map(|at| slots.overwritten_at(at))
        .filter(|slot| !matches!(slot, Slot::Private(_)))
        .collect()
}

impl<'a> Slots<'a> {
    pub fn of(program: &'a Program, body: &'a Body) -> Slots<'a> {
        let addressed = body.operations().flat_map(|operation| operation.rvalue.addressed()).collect();
        Slots { program, body, addressed }
    }

    /// The slot of a place that holds a `ty`, unless the place cannot be assigned once it has a value.
    pub fn of_place(&self, place: Place, ty: &Ty) -> Option<Slot> {
        let can_change = match place {
            Place::Local(local)
                if self.body.locals[local].storage != Storage::Reference && !self.addressed.contains(&local) =>
            {
                return Some(Slot::Private(local));
            }
            Place::Local(_) => true,
            Place::Global(global) => self.program.globals[global].mutable,
            Place::Field(base, member) => match self.body.locals[base].ty {
                Ty::Adt(adt, _) => {
                    self.program.adts[adt].cases[member.case as usize].fields[member.index as usize].mutable
                }
                _ => true,
            },
        };
        can_change.then(|| Slot::Shared(ty.clone()))
    }

    /// The slot that the statement at `at` itself overwrites with or empties of a counted value.
    pub fn overwritten_at(&self, at: Location) -> Option<Slot> {
        let counted = |ty: &'a Ty| Some(ty).filter(|ty| self.program.is_counted(ty));
        match self.body.statement(at)? {
            StatementKind::Store(place, value) => self.of_place(*place, counted(self.body.type_of(*value))?),
            StatementKind::End(cell) | StatementKind::Assign(_, Rvalue::Move(cell)) => {
                self.of_place(Place::Local(*cell), counted(&self.body.locals[*cell].ty)?)
            }
            StatementKind::Assign(_, Rvalue::Intrinsic(intrinsic, operands)) if intrinsic.removes_elements() => {
                Some(Slot::Element(counted(self.body.type_of(operands[0]).children().next()?)?.clone()))
            }
            _ => None,
        }
    }
}
