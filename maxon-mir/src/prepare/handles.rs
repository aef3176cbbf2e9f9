//! Turns a cell that holds one handle for the whole of its scope back into a plain variable.
//!
//! A cell always has a count, and a handle's is stepped atomically. A plain variable needs none while the field or the
//! element that it was read from keeps the handle. Its service still lives to the end of the scope:
//!
//! ```text
//! store peer = found              peer = found
//! %1 = load peer            →     %1 = peer
//! end peer                        keep_alive(peer)
//! ```

use super::rewrite_bodies;
use crate::dataflow::{Analysis, SortedSet, inspect};
use crate::ir::{
    BlockId, Body, Id, Intrinsic, Local, LocalId, Location, Place, Program, Rvalue, StatementKind, Storage,
    TerminatorKind, Ty,
};

pub(super) fn run(program: &mut Program, optimize: bool) {
    if optimize {
        rewrite_bodies(program, |_, _, body| free_cells(body));
    }
}

/// The cells that may be full, and those that may be empty.
#[derive(Clone)]
struct Contents {
    full: SortedSet<LocalId>,
    empty: SortedSet<LocalId>,
}

struct Filling<'a> {
    body: &'a Body,
    cells: &'a SortedSet<LocalId>,
}

impl Analysis for Filling<'_> {
    type State = Contents;

    fn initial(&mut self) -> Contents {
        Contents { full: SortedSet::default(), empty: self.cells.clone() }
    }

    fn join(&mut self, state: &mut Contents, other: &Contents) -> bool {
        state.full.union(&other.full) | state.empty.union(&other.empty)
    }

    fn step(&mut self, Contents { full, empty }: &mut Contents, at: Location) {
        let (cell, from, to) = match self.body.statement(at) {
            Some(&StatementKind::Store(Place::Local(cell), _)) => (cell, empty, full),
            Some(&StatementKind::End(cell)) => (cell, full, empty),
            _ => return,
        };
        if self.cells.contains(cell) {
            from.remove(cell);
            to.insert(cell);
        }
    }
}

fn free_cells(body: &mut Body) {
    let handles = body.locals.iter().filter(|(_, it)| it.storage == Storage::Cell && matches!(it.ty, Ty::Handle(_)));
    let cells: SortedSet<LocalId> = handles.map(|(id, _)| id).collect();
    if cells.is_empty() || !always_ends(body) {
        return;
    }
    let (mut plain, mut filling) = (cells.clone(), Filling { body, cells: &cells });
    inspect(body, &mut filling, |_, Contents { full, empty }, at| match body.statement(at) {
        Some(&StatementKind::Store(Place::Local(cell), _)) if !full.contains(cell) => {}
        Some(&(StatementKind::End(cell) | StatementKind::Assign(_, Rvalue::Load(Place::Local(cell))))) => {
            if empty.contains(cell) {
                plain.remove(cell);
            }
        }
        // It is assigned again, moved, or has its address taken.
        _ => body.each_use_at(at, |&cell| _ = plain.remove(cell)),
    });
    let Body { locals, blocks } = body;
    plain.iter().for_each(|cell| locals[cell].storage = Storage::Value);
    for statement in blocks.values_mut().flat_map(|block| &mut block.statements) {
        let (target, value) = match statement.kind {
            StatementKind::Store(Place::Local(cell), value) if plain.contains(cell) => (cell, Rvalue::Use(value)),
            StatementKind::Assign(target, Rvalue::Load(Place::Local(cell))) if plain.contains(cell) => {
                (target, Rvalue::Use(cell.into()))
            }
            StatementKind::End(cell) if plain.contains(cell) => (
                locals.alloc(Local::temporary(Ty::Unit, statement.span)),
                Rvalue::Intrinsic(Intrinsic::KeepAlive, vec![cell.into()]),
            ),
            _ => continue,
        };
        statement.kind = StatementKind::Assign(target, value);
    }
}

/// Whether every block panics or can get to an exit. In any other, nothing would keep a plain variable alive.
fn always_ends(body: &Body) -> bool {
    let (predecessors, mut can_end) = (body.predecessors(), vec![false; body.blocks.len()]);
    let ends_by = |test: fn(&TerminatorKind) -> bool| {
        body.blocks.iter().filter(move |(_, block)| test(&block.terminator.kind)).map(|(id, _)| id)
    };
    let mut pending: Vec<BlockId> =
        ends_by(|it| matches!(it, TerminatorKind::Return(_) | TerminatorKind::Throw(_))).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut can_end[block.index()], true) {
            pending.extend(&predecessors[block.index()]);
        }
    }
    ends_by(|it| matches!(it, TerminatorKind::Panic(_) | TerminatorKind::Unreachable))
        .for_each(|it| can_end[it.index()] = true);
    !can_end.contains(&false)
}
