//! Checks before each write that its record is not frozen.
//!
//! A graph that has been lent, and a module-level `let` that services share, is read by several green threads at once.
//! The rules refuse any write to one. This check stands behind them and uses none of their facts: it goes by type
//! alone, so a mistake in the rules ends in a report and not in a race.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::rewrite_bodies;
use crate::ir::{
    Body, Check, Code, Function, Id, Intrinsic, LocalId, Location, Mode, Operand, Place, Program, Rvalue, Statement,
    StatementKind, Ty,
};

pub(super) fn run(program: &mut Program) {
    let mut roots: Vec<Ty> = program.globals.values().filter(|it| it.frozen).map(|it| it.ty.clone()).collect();
    for body in program.functions.values().filter_map(Function::body) {
        for statement in body.statements() {
            if let StatementKind::Freeze(loan) = &statement.kind {
                roots.extend(loan.roots.iter().map(|root| body.locals[root.0].ty.clone()));
            }
        }
    }
    let freezable = program.types_within(roots);
    if !freezable.is_empty() {
        rewrite_bodies(program, |program, function, body| guard_writes(program, &freezable, function, body));
    }
}

/// A record that a local holds can only be frozen by a loan in the same function: a loan in any other would find that
/// local as a second owner. So a new record needs no check there, and one check serves until the local is assigned.
fn guard_writes(program: &Program, freezable: &FxHashSet<Ty>, function: &Function, body: &mut Body) {
    let lends = body.statements().any(|statement| matches!(statement.kind, StatementKind::Freeze(_)));
    let definitions = body.definitions();
    let is_new = |local: LocalId| {
        let mut all = definitions[local.index()].iter().filter_map(|&at| body.operation(at));
        !lends && local.index() >= function.params.len() && all.all(|it| makes_record(program, it.rvalue))
    };
    let mut checks = Vec::new();
    for (block, _) in body.blocks.iter() {
        let mut checked = FxHashSet::default();
        for at in body.locations_in(block) {
            let needs_check = |&local: &LocalId| {
                freezable.contains(&body.locals[local].ty) && !is_new(local) && checked.insert(local)
            };
            checks.extend(written_at(program, body, at).into_iter().filter(needs_check).map(|local| (at, local)));
            match body.statement(at) {
                Some(StatementKind::Freeze(_)) => checked.clear(),
                Some(StatementKind::Assign(local, _)) => _ = checked.remove(local),
                _ => {}
            }
        }
    }
    for (at, local) in checks.into_iter().rev() {
        let check = Statement { kind: StatementKind::Check(local.into(), Check::Unfrozen), span: body.span_at(at) };
        body.blocks[at.block].statements.insert(at.index as usize, check);
    }
}

fn makes_record(program: &Program, value: &Rvalue) -> bool {
    match value {
        Rvalue::Construct(..) | Rvalue::Array(_) | Rvalue::Text(_) | Rvalue::Interpolate(_) | Rvalue::Clone(_) => true,
        Rvalue::Intrinsic(intrinsic, _) => *intrinsic == Intrinsic::ArrayNew,
        Rvalue::Call(call) => call.function().is_some_and(|id| matches!(program.functions[id].code, Code::Runtime(_))),
        _ => false,
    }
}

/// The locals whose records the statement at `at` writes, or lets a callee write through an address.
fn written_at(program: &Program, body: &Body, at: Location) -> SmallVec<[LocalId; 1]> {
    if let Some(&StatementKind::Store(Place::Field(record, _), _)) = body.statement(at) {
        return [record].into();
    }
    match body.operation(at).map(|operation| operation.rvalue) {
        Some(Rvalue::Intrinsic(intrinsic, operands)) if intrinsic.writes_array() => {
            operands[0].local().into_iter().collect()
        }
        Some(Rvalue::Call(call)) => {
            let by_runtime = match call.function().map(|id| &program.functions[id].code) {
                Some(Code::Runtime(runtime)) => &runtime.writes[..],
                _ => &[],
            };
            let written = call.args.iter().enumerate().filter_map(|(index, arg)| match (arg.mode, arg.value) {
                (Mode::Address(Place::Field(record, _)), _) => Some(record),
                (_, Operand::Local(local)) => by_runtime.contains(&index).then_some(local),
                _ => None,
            });
            written.collect()
        }
        _ => SmallVec::new(),
    }
}
