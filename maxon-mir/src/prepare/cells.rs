//! Cells: the variables that need an address, and those whose end the program can observe.
//!
//! Any other variable gives up its record at its last use. A cell holds on until its scope ends, so that a
//! socket stays open, a coroutine goes on and a service lives. After this pass a cell is read by a load and
//! written by a store, and every exit empties the cells that may be full.

mod leftovers;
mod needs;

use rustc_hash::{FxHashMap, FxHashSet};

use self::needs::{Need, Needs, Pointees};
use super::crossings::Crossings;
use super::rewrite_bodies;
use crate::dataflow::{Analysis, SortedSet, inspect};
use crate::facts::CallGraph;
use crate::ir::{
    Body, Function, Id, Local, LocalId, LocalKind, Location, Mode, Operand, Place, Program, Rvalue, Statement,
    StatementKind, Storage, TerminatorKind, Ty,
};

/// Whether the program can tell when a value of just this type is dropped.
fn is_primitive(ty: &Ty) -> bool {
    matches!(ty, Ty::Promise(_) | Ty::Handle(_) | Ty::Resource | Ty::SharedResource)
}

/// The same, or whether it could hide such a value.
pub(super) fn may_be_observable(ty: &Ty) -> bool {
    is_primitive(ty) || matches!(ty, Ty::Dynamic(_) | Ty::Function(_))
}

pub(super) fn run(program: &mut Program) {
    let in_dynamic = program.dynamic_types.iter().any(|dynamic| program.holds(&dynamic.ty, is_primitive));
    let is_or_hides = |ty: &Ty| is_primitive(ty) || (in_dynamic && matches!(ty, Ty::Dynamic(_)));
    let in_closure = program.functions.values().filter(|_| program.counts_functions).any(|function| {
        function.params[function.declared_params().len()..].iter().any(|it| program.holds(&it.ty, is_or_hides))
    });
    let calls = program.is_parallel().then(|| CallGraph::of(program));
    let crossings = calls.as_ref().map(|calls| (calls, Crossings::of(program, calls)));
    rewrite_bodies(program, |program, function, body| {
        let is_observable =
            |ty: &Ty| program.holds(ty, |ty| is_or_hides(ty) || (in_closure && matches!(ty, Ty::Function(_))));
        let mut known = FxHashMap::default();
        for local in body.locals.values_mut().filter(|local| matches!(local.kind, LocalKind::Let | LocalKind::Var)) {
            if *known.entry(local.ty.clone()).or_insert_with(|| is_observable(&local.ty)) {
                local.storage = Storage::Cell;
            }
        }
        give_addresses(function, body);
        let pointees = Pointees::of(program, body);
        if let Some((calls, crossings)) = &crossings {
            leftovers::set_aside(program, (calls, crossings), is_observable, function, &pointees, body);
        }
        route_accesses(&pointees, body);
        empty_at_exits(program, body);
    });
}

/// Makes a cell of every local whose address is taken, for a call or a closure.
fn give_addresses(function: &Function, body: &mut Body) {
    let addressed: SortedSet<LocalId> = body.operations().flat_map(|operation| operation.rvalue.addressed()).collect();
    for local in addressed.iter() {
        match body.locals[local].storage {
            Storage::Value if local.index() < function.params.len() => copy_parameter(body, local, Storage::Cell),
            Storage::Value => body.locals[local].storage = Storage::Cell,
            _ => {}
        }
    }
}

/// Moves a by-value parameter's uses to a new variable.
pub(super) fn copy_parameter(body: &mut Body, param: LocalId, storage: Storage) {
    let declared = body.locals[param].clone();
    let (span, entry) = (declared.span, body.entry());
    let cell = body.locals.alloc(Local { kind: LocalKind::Var, storage, ..declared });
    for block in body.blocks.values_mut() {
        block.each_local_mut(|local| *local = if *local == param { cell } else { *local });
    }
    body.blocks[entry].statements.insert(0, Statement::assign(cell, Rvalue::Use(param.into()), span));
}

/// The places at which a cell is ended or moved while something, such as a closure, may still read it.
fn still_needed(pointees: &Pointees, body: &Body) -> FxHashSet<Location> {
    let cells = SortedSet::from_iter(body.locals.iter().filter(|it| it.1.storage == Storage::Cell).map(|it| it.0));
    let mut found = FxHashSet::default();
    if !cells.is_empty() {
        Needs::of(body, pointees, Need::Variable, &cells).replay(|at, needed| {
            if let Some(&(StatementKind::End(cell) | StatementKind::Assign(_, Rvalue::Move(cell)))) = body.statement(at)
            {
                found.extend(needed.contains(cell).then_some(at));
            }
        });
    }
    found
}

fn route_accesses(pointees: &Pointees, body: &mut Body) {
    let storage: Vec<Storage> = body.locals.values().map(|local| local.storage).collect();
    let in_memory = |local: LocalId| storage.get(local.index()).is_some_and(|&storage| storage != Storage::Value);
    let needed = still_needed(pointees, body);
    let can_empty = |local: LocalId, at: Location| storage[local.index()] == Storage::Cell && !needed.contains(&at);
    let Body { locals, blocks } = body;
    for (id, block) in blocks.iter_mut() {
        let mut routed = Vec::with_capacity(block.statements.len());
        let mut stand_in = |local: &mut LocalId, value: Rvalue, span, routed: &mut Vec<Statement>| {
            *local = locals.alloc(Local::temporary(locals[*local].ty.clone(), span));
            routed.push(Statement::assign(*local, value, span));
        };
        let load = |local| Rvalue::Load(Place::Local(local));
        let end = Location { block: id, index: block.statements.len() as u32 };
        for (mut statement, index) in std::mem::take(&mut block.statements).into_iter().zip(0..) {
            let (span, at) = (statement.span, Location { block: id, index });
            match &mut statement.kind {
                // A closure may be called after the scope of what it captures.
                StatementKind::End(local) if !can_empty(*local, at) => continue,
                // The walk looks at cells where they are, since a copy would be one more owner.
                StatementKind::Freeze(_) => {}
                StatementKind::Assign(_, Rvalue::Move(local)) if can_empty(*local, at) => {}
                StatementKind::Assign(_, value) => {
                    if let Rvalue::Move(local) = *value {
                        *value = Rvalue::Use(local.into());
                    }
                    each_read(value, |local| {
                        if in_memory(*local) {
                            stand_in(local, load(*local), span, &mut routed)
                        }
                    });
                }
                other => other.each_use_mut(|local| {
                    if in_memory(*local) {
                        stand_in(local, load(*local), span, &mut routed)
                    }
                }),
            }
            match statement.kind {
                StatementKind::Assign(cell, value) if in_memory(cell) => {
                    let mut stored = cell;
                    stand_in(&mut stored, value, span, &mut routed);
                    routed.push(Statement { kind: StatementKind::Store(Place::Local(cell), stored.into()), span });
                }
                _ => routed.push(statement),
            }
        }
        let span = block.terminator.span;
        match &mut block.terminator.kind {
            TerminatorKind::Return(Operand::Local(local)) | TerminatorKind::Throw(Operand::Local(local))
                if can_empty(*local, end) =>
            {
                stand_in(local, Rvalue::Move(*local), span, &mut routed);
            }
            TerminatorKind::Try { operation, .. } => {
                each_read(operation, |local| {
                    if in_memory(*local) {
                        stand_in(local, load(*local), span, &mut routed)
                    }
                });
            }
            other => other.each_use_mut(|local| {
                if in_memory(*local) {
                    stand_in(local, load(*local), span, &mut routed)
                }
            }),
        }
        block.statements = routed;
    }
}

/// Visits the locals whose value an operation reads, leaving out those of which it takes only the address.
fn each_read(value: &mut Rvalue, mut visit: impl FnMut(&mut LocalId)) {
    if matches!(value, Rvalue::Closure(..)) {
        return;
    }
    let is_address = |mode: Mode| matches!(mode, Mode::Address(Place::Local(_)));
    let modes: Vec<Mode> = value.arguments().iter().map(|arg| arg.mode).collect();
    value.arguments_mut().iter_mut().filter(|arg| is_address(arg.mode)).for_each(|arg| arg.mode = Mode::Plain);
    value.each_use_mut(&mut visit);
    value
        .arguments_mut()
        .iter_mut()
        .zip(modes)
        .filter(|(_, mode)| is_address(*mode))
        .for_each(|(arg, mode)| arg.mode = mode);
}

/// Those of some cells that may hold a value.
struct Filled<'a> {
    body: &'a Body,
    cells: &'a SortedSet<LocalId>,
}

impl Analysis for Filled<'_> {
    type State = SortedSet<LocalId>;

    fn initial(&mut self) -> Self::State {
        SortedSet::default()
    }

    fn join(&mut self, state: &mut Self::State, other: &Self::State) -> bool {
        state.union(other)
    }

    fn step(&mut self, filled: &mut Self::State, at: Location) {
        let statement = self.body.statement(at);
        if let Some(&(StatementKind::End(cell) | StatementKind::Assign(_, Rvalue::Move(cell)))) = statement {
            filled.remove(cell);
        }
        if let Some(&(StatementKind::Store(Place::Local(cell), _) | StatementKind::Assign(cell, _))) = statement {
            filled.extend(self.cells.contains(cell).then_some(cell));
        }
    }
}

fn empty_at_exits(program: &Program, body: &mut Body) {
    let counted = body.locals.iter().filter(|(_, it)| it.storage == Storage::Cell && program.is_counted(&it.ty));
    let mut analysis = Filled { body, cells: &counted.map(|it| it.0).collect() };
    let mut exits = Vec::new();
    inspect(body, &mut analysis, |_, filled, at| {
        if matches!(body.terminator(at), Some(TerminatorKind::Return(_) | TerminatorKind::Throw(_))) {
            exits.push((at.block, filled.iter().collect::<Vec<_>>()));
        }
    });
    for (block, cells) in exits {
        let block = &mut body.blocks[block];
        let span = block.terminator.span;
        block.statements.extend(cells.into_iter().rev().map(|cell| Statement { kind: StatementKind::End(cell), span }));
    }
}
