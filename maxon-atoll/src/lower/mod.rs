//! The typed tree to source MIR.
//!
//! Cancellation is an error edge. A function that may wait throws an integer when its task is cancelled, and its
//! callers pass that on, so MIR's own rules release whatever each frame owns.

mod body;
mod control;
mod derived;
mod operators;
mod output;

use maxon_mir::ir::{self, BinaryOp, Builder, Call, Code, Id, Operand, Origin, Rvalue, Semantics, TerminatorKind, Ty};

use self::output::{Output, panic};
use crate::tree::{Function, Program};
use crate::types::Type;

pub fn lower(source: &Program) -> ir::Program {
    let mut output = Output::new(&source.types);
    for (function, waits) in source.functions.iter().zip(may_wait(&source.functions)) {
        let params = function.params.iter().map(|&id| output.slot_type(&function.variables[id].ty)).collect();
        let result = output.ty(&function.result);
        output.program.functions.alloc(ir::Function::new(
            &function.name,
            function.span,
            params,
            result,
            waits.then_some(Ty::INT),
        ));
    }
    for (index, function) in source.functions.iter().enumerate() {
        output.program.functions[ir::FunctionId::at(index)].code = Code::Body(body::lower(&mut output, function));
    }
    let entry =
        source.main.map(|main| entry(&output.program, Id::at(main), source.functions[main].result == Type::Int));
    let mut program = output.program;
    program.entry = entry.map(|entry| program.functions.alloc(entry));
    program.semantics = Semantics::Values;
    program
}

/// For each function, whether it or anything that it calls waits.
fn may_wait(functions: &[Function]) -> Vec<bool> {
    let mut callers = vec![Vec::new(); functions.len()];
    for (caller, function) in functions.iter().enumerate() {
        function.callees.iter().for_each(|&callee| callers[callee].push(caller));
    }
    let mut waits = vec![false; functions.len()];
    let mut pending: Vec<_> = (0..functions.len()).filter(|&id| functions[id].waits).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut waits[id], true) {
            pending.extend(&callers[id]);
        }
    }
    waits
}

/// Calls `main`, and turns its result into an exit code.
fn entry(program: &ir::Program, id: ir::FunctionId, gives_code: bool) -> ir::Function {
    let main = &program.functions[id];
    let (mut code, call) = (Builder::with_params([], main.span), Rvalue::Call(Call::direct(id, [], main.span)));
    let result = if main.error.is_some() {
        let attempt = code.attempt(call, main.result.clone(), Ty::INT);
        panic(&mut code, "`main` awaited a task that was cancelled along with an ancestor", &[]);
        code.enter(attempt.success);
        attempt.value
    } else {
        code.compute(main.result.clone(), call)
    };
    let status = if gives_code { result.into() } else { Operand::Int(0) };
    let (fits, outside) = (code.binary(BinaryOp::LessEqualUnsigned, status, Operand::Int(255)), code.block());
    code.guard(fits, outside);
    code.terminate(TerminatorKind::Return(status));
    code.enter(outside);
    panic(&mut code, "an exit code is from 0 to 255, but `main` returned {}", &[status]);
    ir::Function {
        origin: Origin::Library,
        code: Code::Body(code.finish()),
        ..ir::Function::new("start", main.span, vec![], Ty::INT, None)
    }
}
