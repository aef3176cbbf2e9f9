//! Chooses the blocks that call their helpers, where others have a copy of each.
//!
//! Half of the C compiler's time would go on copies of the count steps and the like. So a large program keeps those only
//! where a call would show: in a loop, and with few other calls around.

use maxon_mir::ir::{Body, Code, Function, Id, Program, Rvalue, Ty};

use crate::Input;

/// One more call hardly shows in a pass of a loop that has made so many.
const MANY_CALLS: usize = 3;

/// For each block, whether it is such a one.
pub(super) fn choose(input: Input<'_>, body: &Body) -> Vec<bool> {
    let mut is_compact = vec![!input.is_one_unit; body.blocks.len()];
    if input.is_one_unit || input.options.debug {
        return is_compact;
    }
    let (in_loop, predecessors) = (body.blocks_in_loops(), body.predecessors());
    // The fewest calls from the head of the innermost loop to the end of each block. A back edge still reads as 0.
    let mut calls_so_far = vec![0; body.blocks.len()];
    for block in body.reverse_postorder() {
        let operations = body.locations_in(block).filter_map(|at| body.operation(at));
        let own: usize = operations.map(|operation| calls_in(input.program, operation.rvalue)).sum();
        let before = predecessors[block.index()].iter().map(|it| calls_so_far[it.index()]).min().unwrap_or(0);
        calls_so_far[block.index()] = before + own;
        is_compact[block.index()] = !in_loop[block.index()] || own > 0 || before >= MANY_CALLS;
    }
    is_compact
}

fn calls_in(program: &Program, value: &Rvalue) -> usize {
    // The runtime's header has most of these inline.
    let is_quick = |callee: &Function| {
        matches!(callee.code, Code::Runtime(_)) && matches!(callee.result, Ty::Bool | Ty::Int(_) | Ty::Character)
    };
    match value {
        Rvalue::Call(call) if call.function().is_some_and(|id| is_quick(&program.functions[id])) => 0,
        Rvalue::Call(_) => 1,
        Rvalue::Interpolate(parts) => parts.len(),
        _ => 0,
    }
}
