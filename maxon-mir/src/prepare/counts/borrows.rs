//! Borrow inference: a local needs no count of its own while the slot that it was read from keeps its value.
//!
//! A borrowed local keeps alive the local that it was read through. So it is enough to check, for each local,
//! that nothing overwrites its own slot while it or anything read through it is live.

use smallvec::SmallVec;

use super::clobbers::{Clobbers, Slot, Slots};
use crate::dataflow::{Liveness, SortedSet};
use crate::ir::{
    Body, Definitions, Function, Id, Intrinsic, LocalId, Operation, Passing, Place, Program, Rvalue, StatementKind,
    Storage,
};
use crate::prepare::crossings::Crossings;

/// What a local's value means for the count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holding {
    /// The local is not counted, or is a cell.
    Nothing,
    /// It holds a count.
    Owned,
    /// It relies on the count of something else: of this local, if one is named.
    Borrowed(Option<LocalId>),
}

/// How each local holds its value.
pub(super) struct Ownership(Vec<Holding>);

impl Ownership {
    pub fn of(&self, local: LocalId) -> Holding {
        self.0[local.index()]
    }

    /// A local and those that it is read through, nearest first.
    pub fn chain(&self, local: LocalId) -> impl Iterator<Item = LocalId> {
        std::iter::successors(
            Some(local),
            |&local| if let Holding::Borrowed(base) = self.of(local) { base } else { None },
        )
    }

    /// The owning local that a use of `local` keeps alive.
    pub fn owner(&self, local: LocalId) -> Option<LocalId> {
        self.chain(local).last().filter(|&root| self.of(root) == Holding::Owned)
    }
}

pub(super) fn infer(
    program: &Program,
    clobbers: &Clobbers,
    crossings: &Crossings,
    function: &Function,
    body: &Body,
) -> Ownership {
    let slots = Slots::of(program, body);
    let is_counted =
        |local: LocalId| body.locals[local].storage == Storage::Value && program.is_counted(&body.locals[local].ty);
    let is_lasting =
        |local: LocalId| function.params.get(local.index()).is_some_and(|param| param.passing != Passing::Owned);
    let plain_liveness = Liveness::of(body, is_counted);

    let all_definitions = body.definitions();
    // Such a local has no count to take over, unless it turns out to be in danger.
    let is_only_read_from_slot = |local: LocalId| {
        let value = body.sole_definition(&all_definitions, local);
        matches!(value, Some(Rvalue::Load(_) | Rvalue::Intrinsic(Intrinsic::ArrayGet, _)))
    };
    let mut watched: Vec<SmallVec<[Slot; 1]>> = vec![SmallVec::new(); body.locals.len()];
    let holding = |(index, definitions): (usize, &SmallVec<[_; 1]>)| {
        let local = LocalId::at(index);
        if !is_counted(local) {
            return Holding::Nothing;
        }
        if let Some(viewed) = viewed_through(body, &all_definitions, local) {
            return Holding::Borrowed(Some(viewed));
        }
        let mut holding =
            if index < function.params.len() && !is_lasting(local) { Holding::Owned } else { Holding::Borrowed(None) };
        for operation in definitions.iter().filter_map(|&at| body.operation(at)) {
            let Some((base, slot)) = read_by(&slots, body, operation) else { return Holding::Owned };
            if let Some(base) = base.filter(|&base| is_counted(base) && !is_lasting(base)) {
                // With several assignments, the base might not have a value on every path to a use.
                let takes_over = slot == Some(Slot::Private(base))
                    && plain_liveness.dies_at(base, operation.at)
                    && !is_only_read_from_slot(base);
                if definitions.len() > 1 || takes_over {
                    return Holding::Owned;
                }
                holding = Holding::Borrowed(Some(base));
                watched[index].push(Slot::Private(base));
            }
            watched[index].extend(slot);
        }
        holding
    };
    let mut ownership = Ownership(all_definitions.iter().enumerate().map(holding).collect());
    for statement in body.statements() {
        if let StatementKind::Freeze(loan) = &statement.kind {
            loan.roots
                .iter()
                .filter(|root| is_counted(root.0))
                .for_each(|root| ownership.0[root.0.index()] = Holding::Owned);
        }
    }
    for local in endangered(program, clobbers, crossings, &slots, body, &ownership, &watched) {
        ownership.0[local.index()] = Holding::Owned;
    }
    ownership
}

/// If a local is a view of a string, or a copy of one, the local that it has that from. A view has no count that it
/// could step, so it borrows whatever happens, and the string's own local takes a count where one is needed.
fn viewed_through(body: &Body, definitions: &Definitions, local: LocalId) -> Option<LocalId> {
    let source = |local: LocalId| match body.sole_definition(definitions, local)? {
        Rvalue::Use(copied) => Some((copied.local()?, false)),
        Rvalue::Intrinsic(Intrinsic::Retype, copied) => Some((copied[0].local()?, false)),
        Rvalue::Intrinsic(Intrinsic::StringView, viewed) => Some((viewed[0].local()?, true)),
        _ => None,
    };
    let nearest = source(local).filter(|_| body.locals[local].ty.is_text())?;
    let mut sources = std::iter::successors(Some(nearest), |&(next, _)| source(next)).take(body.locals.len());
    sources.any(|(_, is_viewed)| is_viewed).then_some(nearest.0)
}

/// The local that an operation reads through and the slot that it reads, if it makes nothing new.
fn read_by(slots: &Slots<'_>, body: &Body, operation: Operation<'_>) -> Option<(Option<LocalId>, Option<Slot>)> {
    let ty = &body.locals[operation.target].ty;
    let copy = |source: Option<LocalId>| (source, source.map(Slot::Private));
    Some(match operation.rvalue {
        Rvalue::StaticText(_) | Rvalue::Intrinsic(Intrinsic::ArrayTable, _) => (None, None),
        Rvalue::Use(source) | Rvalue::Wrap(source, _) => copy(source.local()),
        Rvalue::Intrinsic(Intrinsic::Retype, source) => copy(source[0].local()),
        Rvalue::Unwrap(source) => (Some(*source), None),
        Rvalue::Load(place @ Place::Field(base, _)) => (Some(*base), slots.of_place(*place, ty)),
        Rvalue::Load(place) => (None, slots.of_place(*place, ty)),
        Rvalue::Intrinsic(Intrinsic::ArrayGet, operands) => (operands[0].local(), Some(Slot::Element(ty.clone()))),
        _ => return None,
    })
}

/// The borrowed locals whose slot may be overwritten while they are needed, and those that would keep the record that
/// they were read from alive at a crossing, which would take that for a second owner.
fn endangered(
    program: &Program,
    clobbers: &Clobbers,
    crossings: &Crossings,
    slots: &Slots<'_>,
    body: &Body,
    ownership: &Ownership,
    watched: &[SmallVec<[Slot; 1]>],
) -> Vec<LocalId> {
    let at_risk = |local: LocalId| {
        ownership.chain(local).filter(|it| !watched[it.index()].is_empty() && ownership.of(*it) != Holding::Owned)
    };
    let liveness = Liveness::with_reads(body, |local, read| at_risk(local).for_each(read));
    let mut found = Vec::new();
    for (block, _) in body.blocks.iter() {
        let mut live = liveness.at_end(block);
        for at in body.locations_in(block).rev() {
            let operation = body.operation(at);
            let assigned = operation.into_iter().flat_map(Operation::assigned);
            assigned.clone().for_each(|local| _ = live.remove(local));
            let mut note = |live: &SortedSet<LocalId>, test: &dyn Fn(&Slot) -> bool| {
                found.extend(live.iter().filter(|local| watched[local.index()].iter().any(test)));
            };
            for overwritten in assigned.map(Slot::Private).chain(slots.overwritten_at(at)) {
                note(&live, &|slot| *slot == overwritten);
            }
            body.each_use_at(at, |&local| live.extend(at_risk(local)));
            if let Some(operation) = operation {
                note(&live, &|slot| clobbers.during(program, body, operation.rvalue, slot));
            }
            // The walk of a loan may put a copy in place of any string or constant record.
            if let Some(StatementKind::Freeze(_)) = body.statement(at) {
                found.extend(live.iter());
            } else if crossings.is_at(program, clobbers.calls(), body, at) {
                let base_may_own =
                    |&local: &LocalId| ownership.chain(local).skip(1).any(|it| crossings.may_own(&body.locals[it].ty));
                found.extend(live.iter().filter(base_may_own));
            }
        }
    }
    found
}
