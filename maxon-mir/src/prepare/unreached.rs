//! Removes the functions that nothing calls any more, and numbers the rest again.

use crate::ir::{Block, Body, Call, Callee, Function, FunctionId, FunctionRef, Id, Program, Rvalue};

pub(super) fn remove(program: &mut Program) {
    let mut renumbered: Vec<Option<FunctionId>> = vec![None; program.functions.len()];
    let mut pending: Vec<FunctionId> = program.entry.into_iter().chain(program.startup).collect();
    while let Some(id) = pending.pop() {
        if renumbered[id.index()].replace(id).is_none() {
            let operations = program.functions[id].body().into_iter().flat_map(Body::operations);
            operations.for_each(|operation| operation.rvalue.each_function(|callee| pending.push(callee)));
        }
    }
    renumbered.iter_mut().flatten().enumerate().for_each(|(index, id)| *id = FunctionId::at(index));
    let renumber = |id: &mut FunctionId| *id = renumbered[id.index()].unwrap_or(*id);
    let old = std::mem::take(&mut program.functions).into_iter();
    program.functions = old.filter(|(id, _)| renumbered[id.index()].is_some()).map(|(_, function)| function).collect();
    program.entry.iter_mut().chain(&mut program.startup).for_each(renumber);
    let blocks =
        program.functions.values_mut().filter_map(Function::body_mut).flat_map(|body| body.blocks.values_mut());
    for value in blocks.flat_map(Block::rvalues_mut) {
        match value {
            Rvalue::Closure(FunctionRef { id, .. }, _) | Rvalue::OwningClosure(id, _) => renumber(id),
            Rvalue::Call(Call { callee: Callee::Function(function), .. })
            | Rvalue::Start(_, Call { callee: Callee::Function(function), .. }) => renumber(&mut function.id),
            Rvalue::Send(message) | Rvalue::Request(message) => {
                message.stopped.iter_mut().chain([&mut message.handler.id]).for_each(renumber);
            }
            _ => {}
        }
    }
}
