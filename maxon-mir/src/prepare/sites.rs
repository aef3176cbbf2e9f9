//! Tells the runtime from which line of the program a wait inside the library was reached, for its reports.
//!
//! ```text
//!                                   wait_site true
//! n = call Channel.receive(c)  →    n = call Channel.receive(c)
//!                                   wait_site false
//! ```

use super::rewrite_bodies;
use crate::facts::{CallGraph, Effects};
use crate::ir::{Id, Intrinsic, Local, Location, Operand, Origin, Program, Rvalue, Statement, Ty};

pub(super) fn run(program: &mut Program) {
    let calls = CallGraph::of(program);
    let effects = Effects::of_all(&calls, &calls.layers());
    rewrite_bodies(program, |program, function, body| {
        let enters_a_wait = |at: &Location| match body.operation(*at).map(|operation| operation.rvalue) {
            Some(Rvalue::Call(call)) => call
                .function()
                .is_some_and(|id| effects[id.index()].waits && program.functions[id].origin != Origin::User),
            _ => false,
        };
        let places: Vec<_> =
            body.locations().filter(|at| function.origin == Origin::User && enters_a_wait(at)).collect();
        if places.is_empty() {
            return;
        }
        let nothing = body.locals.alloc(Local::temporary(Ty::Unit, function.span));
        let mark = |on, span| {
            Statement::assign(nothing, Rvalue::Intrinsic(Intrinsic::WaitSite, vec![Operand::Bool(on)]), span)
        };
        let mut successors = Vec::new();
        for at in places.into_iter().rev() {
            let (span, block, index) = (body.span_at(at), &mut body.blocks[at.block], at.index as usize);
            if index < block.statements.len() {
                block.statements.insert(index + 1, mark(false, span));
            } else {
                successors.extend(block.terminator.kind.successors().iter().map(|&next| (next, span)));
            }
            block.statements.insert(index, mark(true, span));
        }
        for (next, span) in successors {
            body.blocks[next].statements.insert(0, mark(false, span));
        }
    });
}
