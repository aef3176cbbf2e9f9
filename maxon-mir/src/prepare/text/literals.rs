//! Spares a record for each string that [nothing writes](super::flow): a literal is static, and a clone is the original.
//!
//! ```text
//! name = "unknown"              →      name = static "unknown"
//! copy = clone label                   copy = label
//! ```
//!
//! A character cannot be written, so its literals are always static.

use super::flow::{Flow, Holder, holders_in};
use crate::ir::{Code, FunctionId, Operand, Program, RuntimeFunction, Rvalue, StatementKind, Ty};

pub(in crate::prepare) fn run(program: &mut Program, optimize: bool) {
    let flow = Flow::of(program);
    let written = flow.leading_to_writes([]);
    // The walk would have to copy a string with two owners, which is slower than the clone.
    let kept_apart = flow.leading_to_writes(holders_in(program, program.walked_types()));
    let unshareable = flow.following(kept_apart.iter().chain(&flow.views).copied().collect());
    let is_clone = |code: &Code| matches!(code, Code::Runtime(runtime) if runtime.symbol == RuntimeFunction::CLONE);
    let cloners = Vec::from_iter(program.functions.iter().filter(|it| is_clone(&it.1.code)).map(|it| it.0));
    for (id, function) in program.functions.iter_mut() {
        let blocks = function.body_mut().map(|body| (&body.locals, &mut body.blocks));
        let Some((locals, blocks)) = blocks else { continue };
        for statement in blocks.values_mut().flat_map(|block| &mut block.statements) {
            let StatementKind::Assign(target, value) = &mut statement.kind else { continue };
            let (ty, target) = (&locals[*target].ty, Holder::Local(id, *target));
            match value {
                Rvalue::Text(bytes) if *ty == Ty::Character || !written.contains(&target) => {
                    *value = Rvalue::StaticText(bytes.clone());
                }
                _ if let Some(Operand::Local(original)) = cloned(&cloners, value)
                    && optimize
                    && *ty == Ty::String
                    && !kept_apart.contains(&target)
                    && !unshareable.contains(&Holder::Local(id, original)) =>
                {
                    *value = Rvalue::Use(original.into());
                }
                _ => {}
            }
        }
    }
}

fn cloned(cloners: &[FunctionId], value: &Rvalue) -> Option<Operand> {
    match value {
        Rvalue::Clone(original) => Some(*original),
        Rvalue::Call(call) => cloners.contains(&call.function()?).then(|| call.args[0].value),
        _ => None,
    }
}
