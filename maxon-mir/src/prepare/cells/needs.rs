//! Which variables still need their value, given that a closure in the frame reads what it captures when it is called.
//!
//! ```text
//! f = closure [a]
//! g = closure [b]
//! send(…)               `a` is needed here, and `b` is not
//! call f()
//! ```

use crate::dataflow::{Analysis, Direction, Solution, SortedSet, solve};
use crate::ir::{BlockId, Body, Id, Intrinsic, LocalId, Location, Place, Program, Rvalue, StatementKind, Ty};

/// For each local, the captured variables that a closure in it may point to.
pub(super) struct Pointees(Vec<SortedSet<LocalId>>);

impl Pointees {
    /// It ignores the order of statements: a local points to all that it is ever given.
    pub fn of(program: &Program, body: &Body) -> Pointees {
        let mut pointees = vec![SortedSet::default(); body.locals.len()];
        for operation in body.operations() {
            if let Rvalue::Closure(_, captures) = operation.rvalue {
                pointees[operation.target.index()].extend(captures.iter().copied());
            }
        }
        let can_hold =
            |local: LocalId| program.holds(&body.locals[local].ty, |ty| matches!(ty, Ty::Function(_) | Ty::Dynamic(_)));
        let mut has_grown = pointees.iter().any(|it| !it.is_empty());
        while std::mem::take(&mut has_grown) {
            for at in body.locations() {
                let (mut given, mut takers) = (SortedSet::default(), Vec::new());
                body.each_use_at(at, |&local| {
                    given.union(&pointees[local.index()]);
                    // A closure can be put into a record that is mentioned beside it, but not into another closure.
                    takers.extend(Some(local).filter(|&it| !matches!(body.locals[it].ty, Ty::Function(_))));
                });
                if given.is_empty() {
                    continue;
                }
                if let Some(operation) = body.operation(at) {
                    takers.extend(operation.assigned().chain(operation.rvalue.addressed()));
                }
                // A closure that is run may assign any variable that it captures.
                takers.extend(given.iter());
                for taker in takers.into_iter().filter(|&it| can_hold(it)) {
                    has_grown |= pointees[taker.index()].union(&given);
                }
            }
        }
        Pointees(pointees)
    }

    /// The variables that whoever is given this local may read or assign. A local that has been added since has none.
    pub fn through(&self, local: LocalId) -> impl Iterator<Item = LocalId> {
        self.0.get(local.index()).into_iter().flat_map(SortedSet::iter)
    }
}

/// What counts as needing a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// Any mention.
    Variable,
    /// Any mention but a store to a field. It is for records that have no other field.
    Contents,
}

/// The `tracked` variables that are needed after each location.
pub(super) struct Needs<'a> {
    reads: Reads<'a>,
    solution: Solution<SortedSet<LocalId>>,
}

impl<'a> Needs<'a> {
    pub fn of(body: &'a Body, pointees: &'a Pointees, need: Need, tracked: &'a SortedSet<LocalId>) -> Needs<'a> {
        let mut reads = Reads { body, pointees, need, tracked };
        Needs { solution: solve(body, &mut reads), reads }
    }

    /// Shows `visit` what is needed after each location.
    pub fn replay(mut self, mut visit: impl FnMut(Location, &SortedSet<LocalId>)) {
        self.solution.replay(self.reads.body, &mut self.reads, |_, needed, at| visit(at, needed));
    }
}

struct Reads<'a> {
    body: &'a Body,
    pointees: &'a Pointees,
    need: Need,
    tracked: &'a SortedSet<LocalId>,
}

impl Analysis for Reads<'_> {
    type State = SortedSet<LocalId>;
    const DIRECTION: Direction = Direction::Backward;

    fn initial(&mut self) -> Self::State {
        SortedSet::default()
    }

    fn join(&mut self, state: &mut Self::State, other: &Self::State) -> bool {
        state.union(other)
    }

    fn step(&mut self, needed: &mut Self::State, at: Location) {
        let statement = self.body.statement(at);
        let overwritten = match (statement, self.need) {
            (Some(StatementKind::Assign(_, Rvalue::Intrinsic(Intrinsic::KeepAlive, _))), Need::Contents) => return,
            (Some(&StatementKind::Store(Place::Field(record, _), _)), Need::Contents) => Some(record),
            _ => None,
        };
        statement.and_then(StatementKind::defined).into_iter().chain(overwritten).for_each(|it| _ = needed.remove(it));
        // To move a closure is not to call it.
        let may_call = !matches!(statement, Some(StatementKind::Assign(_, Rvalue::Move(_))));
        self.body.each_use_at(at, |&local| {
            let read = Some(local).filter(|&it| overwritten != Some(it));
            let captured = self.pointees.through(local).filter(|_| may_call);
            needed.extend(read.into_iter().chain(captured).filter(|&it| self.tracked.contains(it)));
        });
    }

    fn edge(&mut self, needed: &mut Self::State, from: Location, to: BlockId) {
        if let Some(local) = self.body.blocks[from.block].terminator.kind.defined_towards(to) {
            needed.remove(local);
        }
    }
}
