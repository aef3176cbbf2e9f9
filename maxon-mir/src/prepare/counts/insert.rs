//! Inserts the count steps: a retain where a value gains a holder, and a release where an owning local dies.
//! Where both would happen at once, the count moves and neither is written.
//!
//! ```text
//! item = call make()                  item = call make()
//! array.push(first, item)       →     retain item             `item` is read again, so the array needs its own count
//! array.push(second, item)            array.push(first, item)
//!                                     array.push(second, item)   `item` dies here, and its count moves into the array
//! ```
//!
//! Had the function ended after the first push on some path, that path would get `release item`.

use maxon_syntax::Span;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::borrows::{Holding, Ownership};
use crate::dataflow::Liveness;
use crate::ir::{
    Block, BlockId, Body, Id, Intrinsic, Local, LocalId, Location, Mode, Operand, Passing, Program, Rvalue, Statement,
    StatementKind, TerminatorKind,
};

type Locals = SmallVec<[LocalId; 2]>;

pub(super) fn count_steps(program: &Program, params: usize, ownership: &Ownership, body: &mut Body) {
    let liveness = Liveness::with_reads(body, |local, read| ownership.owner(local).into_iter().for_each(read));
    let original = body.clone();
    let steps = Steps { program, ownership, liveness: &liveness, body: &original };
    for (id, block) in original.blocks.iter() {
        let mut statements = Vec::with_capacity(block.statements.len());
        if id == original.entry() {
            let unused = (0..params)
                .map(LocalId::at)
                .filter(|&it| ownership.of(it) == Holding::Owned && !liveness.at_start(id).contains(it));
            statements.extend(each(StatementKind::Release, unused, block.terminator.span));
        }
        for (statement, index) in block.statements.iter().zip(0..) {
            steps.statement(statement, Location { block: id, index }, &mut body.locals, &mut statements);
        }
        let span = block.terminator.span;
        let (retained, held) = steps.before_terminator(id);
        statements.extend(each(StatementKind::Retain, retained, span));
        if matches!(block.terminator.kind, TerminatorKind::Return(_) | TerminatorKind::Throw(_)) {
            statements.extend(each(StatementKind::Release, held.iter().copied(), span));
        }
        body.blocks[id].statements = statements;
        steps.release_on_edges(id, &held, body);
    }
    body.sort_blocks();
}

fn each(
    step: fn(LocalId) -> StatementKind,
    locals: impl IntoIterator<Item = LocalId>,
    span: Span,
) -> impl Iterator<Item = Statement> {
    locals.into_iter().map(move |local| Statement { kind: step(local), span })
}

struct Steps<'a> {
    program: &'a Program,
    ownership: &'a Ownership,
    liveness: &'a Liveness,
    body: &'a Body,
}

impl Steps<'_> {
    fn is_owned(&self, local: LocalId) -> bool {
        self.ownership.of(local) == Holding::Owned
    }

    /// The counted operands that gain a holder at `at`, once for each time that they do.
    fn kept(&self, at: Location) -> Locals {
        let operands: SmallVec<[Operand; 2]> =
            match (self.body.operation(at), self.body.statement(at), self.body.terminator(at)) {
                (Some(operation), ..) => match operation.rvalue {
                    Rvalue::Use(value) | Rvalue::Wrap(value, _) if self.is_owned(operation.target) => {
                        [*value].into_iter().collect()
                    }
                    Rvalue::Intrinsic(Intrinsic::Retype | Intrinsic::PromiseTransfer, values)
                        if self.is_owned(operation.target) =>
                    {
                        values[..].into()
                    }
                    Rvalue::Intrinsic(intrinsic, values) => {
                        intrinsic.stored_operand().map(|index| values[index]).into_iter().collect()
                    }
                    Rvalue::Call(call) => {
                        let params = call.function().map_or(&[][..], |callee| &self.program.functions[callee].params);
                        let is_owned = |index: usize| params.get(index).is_some_and(|it| it.passing == Passing::Owned);
                        let taken =
                            call.args.iter().enumerate().filter(|it| it.1.mode == Mode::Owned || is_owned(it.0));
                        taken.map(|(_, arg)| arg.value).collect()
                    }
                    other => other.arguments().iter().map(|arg| arg.value).collect(),
                },
                (_, Some(StatementKind::Store(_, value)), _)
                | (.., Some(TerminatorKind::Return(value) | TerminatorKind::Throw(value))) => {
                    [*value].into_iter().collect()
                }
                _ => SmallVec::new(),
            };
        operands
            .into_iter()
            .filter_map(Operand::local)
            .filter(|&local| self.ownership.of(local) != Holding::Nothing)
            .collect()
    }

    /// The locals to retain before `at`, and those of `dying` that are left to release after it.
    fn balance(&self, at: Location, mut dying: Locals) -> (Locals, Locals) {
        let (mut retained, mut reads) = (self.kept(at), Locals::new());
        self.body.each_use_at(at, |&read| reads.extend(self.ownership.owner(read)));
        retained.sort_unstable();
        reads.sort_unstable();
        let count =
            |all: &Locals, local| all.partition_point(|&it| it <= local) - all.partition_point(|&it| it < local);
        // A count moves only if nothing else that is read here relies on it.
        let moves = |local| count(&reads, local) > 0 && count(&reads, local) == count(&retained, local);
        let mut moved: FxHashSet<LocalId> = dying.iter().copied().filter(|&local| moves(local)).collect();
        dying.retain(|local| !moved.contains(local));
        retained.retain(|local| !moved.remove(local));
        (retained, dying)
    }

    /// The owning locals that `at` reads, directly or through a borrow.
    fn read_at(&self, at: Location) -> Locals {
        let mut read = Locals::new();
        self.body.each_use_at(at, |&local| read.extend(self.ownership.owner(local)));
        read.sort_unstable();
        read.dedup();
        read
    }

    fn statement(
        &self,
        statement: &Statement,
        at: Location,
        locals: &mut la_arena::Arena<Local>,
        out: &mut Vec<Statement>,
    ) {
        let (span, target) = (statement.span, statement.kind.defined().filter(|&target| self.is_owned(target)));
        let mut dying = self.read_at(at);
        dying.retain(|&mut local| Some(local) == target || self.liveness.dies_at(local, at));
        let (retained, released) = self.balance(at, dying);
        out.extend(each(StatementKind::Retain, retained, span));
        let (Some(target), StatementKind::Assign(_, value)) = (target, &statement.kind) else {
            out.push(statement.clone());
            return out.extend(each(StatementKind::Release, released, span));
        };
        // The target's old value may be released only after its new one has been computed.
        let result = if released.contains(&target) {
            locals.alloc(Local::temporary(locals[target].ty.clone(), span))
        } else {
            target
        };
        out.push(Statement::assign(result, value.clone(), span));
        if matches!(value, Rvalue::Load(_) | Rvalue::Unwrap(_) | Rvalue::Intrinsic(Intrinsic::ArrayGet, _)) {
            out.extend(each(StatementKind::Retain, [result], span));
        }
        out.extend(each(StatementKind::Release, released, span));
        if result != target {
            out.push(Statement::assign(target, Rvalue::Use(result.into()), span));
        }
        out.extend(each(
            StatementKind::Release,
            Some(target).filter(|&target| self.liveness.dies_at(target, at)),
            span,
        ));
    }

    /// The locals to retain before a block's terminator, and those that die there and still hold a count.
    fn before_terminator(&self, block: BlockId) -> (Locals, Locals) {
        let at = Location { block, index: self.body.blocks[block].statements.len() as u32 };
        self.balance(at, self.liveness.dying(at).collect())
    }

    fn release_on_edges(&self, from: BlockId, held: &[LocalId], body: &mut Body) {
        let terminator = &self.body.blocks[from].terminator;
        let mut successors = terminator.kind.successors();
        successors.sort_unstable();
        successors.dedup();
        let mut detours = Vec::new();
        // Nothing is released on the way to the end of the program.
        let goes_on = |next: &BlockId| {
            !matches!(self.body.blocks[*next].terminator.kind, TerminatorKind::Panic(_) | TerminatorKind::Unreachable)
        };
        for next in successors.into_iter().filter(goes_on) {
            let assigned = terminator.kind.defined_towards(next).filter(|&local| self.is_owned(local));
            let live = self.liveness.at_start(next);
            let dead = held.iter().copied().chain(self.liveness.at_end(from).difference(live)).chain(assigned);
            let dead = dead.filter(|&local| !live.contains(local));
            let statements: Vec<_> = each(StatementKind::Release, dead, terminator.span).collect();
            if !statements.is_empty() {
                detours.push((
                    next,
                    body.blocks
                        .alloc(Block { statements, ..Block::ending(TerminatorKind::Goto(next), terminator.span) }),
                ));
            }
        }
        for next in body.blocks[from].terminator.kind.successors_mut() {
            *next = detours.binary_search_by_key(next, |detour| detour.0).map_or(*next, |index| detours[index].1);
        }
    }
}
