//! Keeps a variable that is not read again from counting as an owner at a [crossing](crate::prepare::crossings).
//!
//! Most variables give up their record at their last use, and need nothing. A cell would hold on, so it is emptied
//! before the crossing. If the program could tell, because that would close a socket, cancel a coroutine or stop a
//! service, the value becomes a *leftover* instead. The walk then takes from it just what the message needs:
//!
//! ```text
//!                                   kept = [move session]
//!                                   listed = leftover(kept)
//! send put(order) to store    →     send put(order) to store
//!                                   keep_alive(listed)
//!                                   session = array.pop(kept)
//! ```
//!
//! The same is done for the [box](crate::prepare::boxes) of a variable that is assigned again before it is read.

use rustc_hash::FxHashMap;

use super::needs::{Need, Needs, Pointees};
use super::{Filled, each_read};
use crate::dataflow::{SortedSet, inspect};
use crate::facts::CallGraph;
use crate::ir::{
    AdtKind, Argument, Body, Builder, Function, Intrinsic, Local, LocalId, Location, Operand, Place, Program, Rvalue,
    Statement, StatementKind, Storage, TerminatorKind, Ty,
};
use crate::prepare::crossings::Crossings;

/// What happens to the variables that are not needed after one crossing.
#[derive(Default)]
struct Plan {
    ended: Vec<LocalId>,
    left_over: Vec<LocalId>,
}

/// `is_observable` says whether the program can tell when a value of some type ends.
pub(super) fn set_aside(
    program: &Program,
    (calls, crossings): (&CallGraph, &Crossings),
    is_observable: impl Fn(&Ty) -> bool,
    function: &Function,
    pointees: &Pointees,
    body: &mut Body,
) {
    let places = body.locations().filter(|&at| crossings.is_at(program, calls, body, at));
    let mut plans: FxHashMap<Location, Plan> = places.map(|at| (at, Plan::default())).collect();
    let may_own = |local: &Local| local.storage != Storage::Reference && crossings.may_own_in_sight(program, &local.ty);
    let owners = body.locals.iter().skip(function.params.len()).filter(|it| !plans.is_empty() && may_own(it.1));
    let (cells, boxes) = (
        SortedSet::from_iter(owners.clone().filter(|it| it.1.storage == Storage::Cell).map(|it| it.0)),
        boxes(program, crossings, body, owners.map(|it| it.0).collect()),
    );
    let tracked = SortedSet::from_iter(cells.iter().chain(boxes.iter()));
    if tracked.is_empty() {
        return;
    }

    let mut filled = Filled { body, cells: &cells };
    let mut idle = FxHashMap::<Location, SortedSet<LocalId>>::default();
    inspect(body, &mut filled, |_, cells, at| {
        idle.extend(plans.contains_key(&at).then(|| (at, cells.clone())));
    });
    let mut only_stored_to = FxHashMap::<Location, SortedSet<LocalId>>::default();
    Needs::of(body, pointees, Need::Variable, &tracked).replay(|at, needed| {
        if let Some(idle) = idle.get_mut(&at) {
            idle.retain(|cell| !needed.contains(cell));
            only_stored_to.insert(at, needed.iter().filter(|&it| boxes.contains(it)).collect());
        }
    });
    Needs::of(body, pointees, Need::Contents, &boxes).replay(|at, needed| {
        only_stored_to.get_mut(&at).into_iter().for_each(|boxes| boxes.retain(|it| !needed.contains(it)));
    });
    for (at, boxes) in only_stored_to {
        let (busy, plan) = (busy_at(body, pointees, at), plans.entry(at).or_default());
        let cells = idle[&at].iter().filter(|&cell| !busy.contains(cell));
        (plan.left_over, plan.ended) = cells.partition(|&cell| is_observable(&body.locals[cell].ty));
        plan.left_over.extend(boxes.iter().filter(|&it| !busy.contains(it) && !is_mentioned(body, at, it)));
    }
    let mut plans = Vec::from_iter(plans);
    // Later places first, since code that is added at one moves those that follow it.
    plans.sort_by_key(|plan| std::cmp::Reverse(plan.0));
    plans.iter().for_each(|(at, plan)| carry_out(body, *at, plan));
    body.sort_blocks();
}

/// The locals that something stores to, and whose records have one field and are never in a message themselves.
fn boxes(program: &Program, crossings: &Crossings, body: &Body, among: SortedSet<LocalId>) -> SortedSet<LocalId> {
    let stored_to = body.statements().filter_map(|statement| match statement.kind {
        StatementKind::Store(Place::Field(record, _), _) => Some(record),
        _ => None,
    });
    let is_box = |ty: &Ty| {
        matches!(ty, Ty::Adt(id, _) if program.adts[*id].kind == AdtKind::Record)
            && program.components(ty).len() == 1
            && !crossings.is_sent(ty)
            && !crossings.is_only_state(ty)
    };
    stored_to.filter(|&local| among.contains(local) && is_box(&body.locals[local].ty)).collect()
}

fn is_mentioned(body: &Body, at: Location, local: LocalId) -> bool {
    let mut is_found = false;
    body.each_use_at(at, |&used| is_found |= used == local);
    is_found
}

/// The variables that must stay where they are during the crossing at `at`, since it can reach them.
fn busy_at(body: &Body, pointees: &Pointees, at: Location) -> SortedSet<LocalId> {
    let operation = body.operation(at);
    let mut busy = SortedSet::from_iter(operation.into_iter().flat_map(|it| it.rvalue.addressed()));
    // A loan's walk looks at variables where they are.
    body.each_use_at(at, |&local| busy.extend(pointees.through(local).chain(operation.is_none().then_some(local))));
    busy
}

fn carry_out(body: &mut Body, at: Location, Plan { ended, left_over }: &Plan) {
    let span = body.span_at(at);
    let Body { locals, blocks } = body;
    let (block, mut before) = (&mut blocks[at.block], Vec::new());
    let mut compute = |ty: &dyn Fn(&Ty) -> Ty, like: LocalId, value: Rvalue| {
        let local = locals.alloc(Local::temporary(ty(&locals[like].ty), span));
        before.push(Statement::assign(local, value, span));
        local
    };
    if let (Some(StatementKind::Assign(_, operation)), _) | (None, TerminatorKind::Try { operation, .. }) =
        (block.statements.get_mut(at.index as usize).map(|statement| &mut statement.kind), &mut block.terminator.kind)
    {
        each_read(operation, |local| {
            if ended.contains(local) || left_over.contains(local) {
                *local = compute(&Ty::clone, *local, Rvalue::Use((*local).into()));
            }
        });
    }
    let mut lists = Vec::new();
    for &local in left_over {
        let value = compute(&Ty::clone, local, Rvalue::Move(local));
        let kept = compute(&|ty| Ty::array(ty.clone()), local, Rvalue::Array(vec![Argument::plain(value, span)]));
        let listed = compute(&|_| Ty::Resource, local, Rvalue::Intrinsic(Intrinsic::Leftover, vec![kept.into()]));
        lists.push((local, kept, listed));
    }
    before.extend(ended.iter().map(|&cell| Statement { kind: StatementKind::End(cell), span }));
    // An old value must not come back over the crossing's own result.
    let result = body.statement(at).and_then(StatementKind::defined);
    if !lists.is_empty() {
        Builder::insert_after(body, at, |code| {
            let held = lists.iter().flat_map(|&(_, kept, listed)| [listed, kept].map(Operand::Local));
            code.intrinsic(Ty::Unit, Intrinsic::KeepAlive, Vec::from_iter(held));
            for &(local, kept, _) in lists.iter().filter(|it| Some(it.0) != result) {
                code.assign(local, Rvalue::Intrinsic(Intrinsic::ArrayPop, vec![kept.into()]));
            }
        });
    }
    body.blocks[at.block].statements.splice(at.index as usize..at.index as usize, before);
}
