//! Keeps in the frame the slices and characters that are [only ever read](super::only_read).
//!
//! ```text
//! key = call slice(line, 0, sign)       →      key = string.brief_slice(line, 0, sign)
//! same = string.equals(key, wanted)            same = string.equals(key, wanted)
//! ```
//!
//! The piece is still a copy, so nothing is assumed about the text that it was cut from.

use super::only_read::{Kept, Lifetime};
use crate::ir::{Code, Intrinsic, Program, RuntimeFunction, Rvalue, StatementKind};

/// The functions of the runtime that cut a piece out of a string, each with the intrinsic that does so in the frame.
const CUTTERS: [(&str, Intrinsic); 2] =
    [(RuntimeFunction::SLICE, Intrinsic::BriefSlice), (RuntimeFunction::CHARACTER, Intrinsic::BriefCharacter)];

pub(super) fn run(program: &mut Program, optimize: bool) {
    let cutter = |code: &Code| match code {
        Code::Runtime(runtime) => CUTTERS.iter().find(|(symbol, _)| runtime.symbol == *symbol).map(|found| found.1),
        _ => None,
    };
    let cutters: Vec<_> = program.functions.iter().filter_map(|(id, it)| Some((id, cutter(&it.code)?))).collect();
    if !optimize || cutters.is_empty() {
        return;
    }
    let kept = Kept::of(program, Lifetime::Brief);
    for (id, function) in program.functions.iter_mut() {
        let blocks = function.body_mut().into_iter().flat_map(|body| body.blocks.values_mut());
        for statement in blocks.flat_map(|block| &mut block.statements) {
            if let StatementKind::Assign(target, value) = &mut statement.kind
                && let Rvalue::Call(call) = value
                && let Some(&(_, intrinsic)) = cutters.iter().find(|(cutter, _)| call.function() == Some(*cutter))
                && !kept.has(id, *target)
            {
                *value = Rvalue::Intrinsic(intrinsic, call.args.iter().map(|arg| arg.value).collect());
            }
        }
    }
}
