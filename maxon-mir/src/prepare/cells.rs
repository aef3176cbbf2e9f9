//! Cells: the variables that need an address, and those whose end the program can observe.
//!
//! Any other variable gives up its record at its last use. A cell holds on until its scope ends, so that a
//! socket stays open, a coroutine goes on and a service lives. After this pass a cell is read by a load and
//! written by a store, and every exit empties the cells that may be full.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite_bodies;
use crate::dataflow::{Analysis, Liveness, SortedSet, solve};
use crate::ir::{
    Body, Function, Id, Local, LocalId, LocalKind, Location, Mode, Operand, Place, Program, Rvalue, Statement,
    StatementKind, Storage, TerminatorKind, Ty,
};

pub(super) fn run(program: &mut Program) {
    let is_primitive = |ty: &Ty| matches!(ty, Ty::Promise(_) | Ty::Handle(_) | Ty::Resource | Ty::SharedResource);
    let in_dynamic = program.dynamic_types.iter().any(|dynamic| program.holds(&dynamic.ty, is_primitive));
    let is_or_hides = |ty: &Ty| is_primitive(ty) || (in_dynamic && matches!(ty, Ty::Dynamic(_)));
    let in_closure = program.functions.values().filter(|_| program.counts_functions).any(|function| {
        function.params[function.declared_params().len()..].iter().any(|it| program.holds(&it.ty, is_or_hides))
    });
    rewrite_bodies(program, |program, function, body| {
        let mut known = FxHashMap::default();
        for local in body.locals.values_mut().filter(|local| matches!(local.kind, LocalKind::Let | LocalKind::Var)) {
            let is_observable =
                || program.holds(&local.ty, |ty| is_or_hides(ty) || (in_closure && matches!(ty, Ty::Function(_))));
            if *known.entry(local.ty.clone()).or_insert_with(is_observable) {
                local.storage = Storage::Cell;
            }
        }
        let captured = give_addresses(function, body);
        let watched = watched_by_closures(program, function, body, &captured);
        route_accesses(body, &|local, at| captured.contains(local) && watched.contains(&at));
        empty_at_exits(program, body);
    });
}

/// Makes a cell of every local whose address is taken, and returns those that closures capture.
fn give_addresses(function: &Function, body: &mut Body) -> SortedSet<LocalId> {
    let (mut captured, mut addressed) = (Vec::new(), Vec::new());
    for operation in body.operations() {
        if let Rvalue::Closure(_, captures) = operation.rvalue {
            captured.extend(captures);
        }
        addressed.extend(operation.rvalue.arguments().iter().filter_map(|arg| match arg.mode {
            Mode::Address(Place::Local(local)) => Some(local),
            _ => None,
        }));
    }
    let mut captured: SortedSet<LocalId> = captured.into_iter().collect();
    for local in addressed.into_iter().chain(captured.clone().iter()).collect::<SortedSet<_>>().iter() {
        match body.locals[local].storage {
            Storage::Value if local.index() < function.params.len() => _ = captured.insert(copy_parameter(body, local)),
            Storage::Value => body.locals[local].storage = Storage::Cell,
            _ => {}
        }
    }
    captured
}

/// Moves a by-value parameter's uses to a new cell.
fn copy_parameter(body: &mut Body, param: LocalId) -> LocalId {
    let declared = body.locals[param].clone();
    let (span, entry) = (declared.span, body.entry());
    let cell = body.locals.alloc(Local { kind: LocalKind::Var, storage: Storage::Cell, ..declared });
    for block in body.blocks.values_mut() {
        block.each_local_mut(|local| *local = if *local == param { cell } else { *local });
    }
    body.blocks[entry].statements.insert(0, Statement::assign(cell, Rvalue::Use(param.into()), span));
    cell
}

/// The locations at which a closure that points into this frame may still be called, if there is such a closure.
fn watched_by_closures(
    program: &Program,
    function: &Function,
    body: &Body,
    captured: &SortedSet<LocalId>,
) -> FxHashSet<Location> {
    let mut watched = FxHashSet::default();
    if captured.is_empty() {
        return watched;
    }
    let may_hold = |(id, local): (LocalId, &Local)| {
        id.index() >= function.params.len()
            && program.holds(&local.ty, |ty| matches!(ty, Ty::Function(_) | Ty::Dynamic(_)))
    };
    let carriers: Vec<bool> = body.locals.iter().map(may_hold).collect();
    let liveness = Liveness::of(body, |local| carriers[local.index()]);
    for (block, _) in body.blocks.iter() {
        let mut live = liveness.at_end(block);
        for at in body.locations_in(block).rev() {
            body.operation(at).into_iter().for_each(|operation| _ = live.remove(operation.target));
            body.each_use_at(at, |&local| live.extend(carriers[local.index()].then_some(local)));
            watched.extend((!live.is_empty()).then_some(at));
        }
    }
    watched
}

/// `is_watched` says whether a closure may still read a local at some location.
fn route_accesses(body: &mut Body, is_watched: &dyn Fn(LocalId, Location) -> bool) {
    let storage: Vec<Storage> = body.locals.values().map(|local| local.storage).collect();
    let in_memory = |local: LocalId| storage.get(local.index()).is_some_and(|&storage| storage != Storage::Value);
    let is_cell = |local: LocalId| storage[local.index()] == Storage::Cell;
    let can_empty = |local: LocalId, at: Location| is_cell(local) && !is_watched(local, at);
    let liveness = Liveness::of(body, is_cell);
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
                StatementKind::Assign(_, Rvalue::Move(local))
                    if can_empty(*local, at) && liveness.dies_at(*local, at) => {}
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

/// The counted cells that may hold a value.
struct Filled<'a> {
    program: &'a Program,
    body: &'a Body,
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
        match self.body.statement(at) {
            Some(&StatementKind::Store(Place::Local(cell), _)) => {
                let local = &self.body.locals[cell];
                if local.storage == Storage::Cell && self.program.is_counted(&local.ty) {
                    filled.insert(cell);
                }
            }
            Some(&(StatementKind::End(cell) | StatementKind::Assign(_, Rvalue::Move(cell)))) => _ = filled.remove(cell),
            _ => {}
        }
    }
}

fn empty_at_exits(program: &Program, body: &mut Body) {
    let mut analysis = Filled { program, body };
    let mut exits = Vec::new();
    solve(body, &mut analysis).replay(body, &mut analysis, |_, filled, at| {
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
