//! Calls the kept function with values of other types, so that a debugger still shows each variable as it was declared.
//!
//! ```text
//!                                    a: Array<Cat> = retype(dogs)
//! dog = call last<Dog>(dogs)    →    b: Cat = call last<Cat>(a)
//!                                    dog = retype(b)
//! ```
//!
//! A release is converted likewise, so that one function frees both.
//!
//! Nothing is held by value in such a program, so only pointers are converted. Its C reads a `Dog` as a `Cat`, and must
//! not be optimised on the assumption that it does not.

use la_arena::Arena;
use maxon_syntax::Span;

use super::{Alike, Copies, renamed};
use crate::ir::{
    Block, BlockId, Body, Callee, Function, Id, Intrinsic, Local, LocalId, Operand, Program, Rvalue, Statement,
    StatementKind, TerminatorKind, Ty,
};
use crate::prepare::rewrite_bodies;

pub(super) fn run(program: &mut Program, alike: &Alike, copies: &Copies) {
    rewrite_bodies(program, |program, _, body| {
        for block in (0..body.blocks.len()).map(BlockId::at) {
            convert_statements(program, alike, copies, body, block);
            convert_terminator(program, copies, body, block);
        }
        body.sort_blocks();
    });
}

fn convert_statements(
    program: &Program,
    alike: &Alike,
    copies: &Copies,
    Body { locals, blocks }: &mut Body,
    block: BlockId,
) {
    let statements = &mut blocks[block].statements;
    for mut statement in std::mem::take(statements) {
        let mut site = Site { locals, span: statement.span };
        let mut after = None;
        match &mut statement.kind {
            StatementKind::Assign(target, value) => {
                let kept = site.redirect(program, copies, value, statements);
                after = kept.and_then(|kept| site.receive(target, &kept.result));
            }
            StatementKind::Release(local) => site.pass(local, &renamed(&site.locals[*local].ty, alike), statements),
            _ => {}
        }
        statements.extend([statement].into_iter().chain(after));
    }
}

fn convert_terminator(program: &Program, copies: &Copies, Body { locals, blocks }: &mut Body, block: BlockId) {
    let mut terminator = blocks[block].terminator.clone();
    let mut site = Site { locals, span: terminator.span };
    let TerminatorKind::Try { operation, value, error, success, failure } = &mut terminator.kind else { return };
    let Some(kept) = site.redirect(program, copies, operation, &mut blocks[block].statements) else { return };
    for (target, next, ty) in [(value, success, Some(&kept.result)), (error, failure, kept.error.as_ref())] {
        if let Some(conversion) = ty.and_then(|ty| site.receive(target, ty)) {
            let onward = Block::ending(TerminatorKind::Goto(*next), site.span);
            *next = blocks.alloc(Block { statements: vec![conversion], ..onward });
        }
    }
    blocks[block].terminator = terminator;
}

/// The place of one call.
struct Site<'a> {
    locals: &'a mut Arena<Local>,
    span: Span,
}

impl Site<'_> {
    /// If `value` calls a copy, has it call the kept function, which it gives. The arguments are converted in `before`.
    fn redirect<'p>(
        &mut self,
        program: &'p Program,
        copies: &Copies,
        value: &mut Rvalue,
        before: &mut Vec<Statement>,
    ) -> Option<&'p Function> {
        let Rvalue::Call(call) = value else { return None };
        let Callee::Function(callee) = &mut call.callee else { return None };
        callee.id = *copies.get(&callee.id)?;
        let kept = &program.functions[callee.id];
        for (arg, param) in call.args.iter_mut().zip(&kept.params) {
            if let Operand::Local(given) = &mut arg.value {
                self.pass(given, &param.ty, before);
            }
        }
        Some(kept)
    }

    /// Puts a `ty` in the place of `given`. The statement, if one is needed, goes in `before`.
    fn pass(&mut self, given: &mut LocalId, ty: &Ty, before: &mut Vec<Statement>) {
        if let Some(passed) = self.stand_in(*given, ty) {
            before.push(self.retype(passed, std::mem::replace(given, passed)));
        }
    }

    /// Lets a call give a `ty` in place of `target`. The statement, if one is needed, then assigns the old target.
    fn receive(&mut self, target: &mut LocalId, ty: &Ty) -> Option<Statement> {
        let given = self.stand_in(*target, ty)?;
        Some(self.retype(std::mem::replace(target, given), given))
    }

    /// A new temporary of type `ty`, unless `local` will do. Integers of any width, and text, need no conversion.
    fn stand_in(&mut self, local: LocalId, ty: &Ty) -> Option<LocalId> {
        let fits = self.locals[local].ty == *ty || ty.is_text() || matches!(ty, Ty::Int(_));
        (!fits).then(|| self.locals.alloc(Local::temporary(ty.clone(), self.span)))
    }

    fn retype(&self, target: LocalId, source: LocalId) -> Statement {
        Statement::assign(target, Rvalue::Intrinsic(Intrinsic::Retype, vec![source.into()]), self.span)
    }
}
