//! Writes an interpolation or a literal straight onto the string that it is appended to.
//!
//! ```text
//! %1 = interpolate("row ", n)
//! %2 = call append(report, %1)      →      %2 = interpolate(onto report, "row ", n)
//! ```

use crate::ir::{
    Block, Code, Format, Id, Intrinsic, LocalId, Operand, Part, Program, RuntimeFunction, Rvalue, Statement,
    StatementKind, Storage,
};
use crate::prepare::rewrite_bodies;

pub(in crate::prepare) fn run(program: &mut Program, optimize: bool) {
    if !optimize {
        return;
    }
    rewrite_bodies(program, |program, _, body| {
        let uses = body.use_counts();
        let is_only_appended =
            |local: LocalId| uses[local.index()] == 1 && body.locals[local].storage == Storage::Value;
        for block in body.blocks.values_mut() {
            let mut at = 0;
            while let Some(statement) = block.statements.get(at) {
                let append = appended(program, statement).filter(|&(_, piece)| is_only_appended(piece));
                let is_fused = append.is_some_and(|(string, piece)| fuse(block, at, string, piece));
                at += usize::from(!is_fused);
            }
        }
    });
}

/// The string and the piece, if this statement appends one to the other.
fn appended(program: &Program, statement: &Statement) -> Option<(Operand, LocalId)> {
    let StatementKind::Assign(_, Rvalue::Call(call)) = &statement.kind else { return None };
    match &program.functions[call.function()?].code {
        Code::Runtime(runtime) if runtime.symbol == RuntimeFunction::APPEND => {
            Some((call.args[0].value, call.args[1].value.local()?))
        }
        _ => None,
    }
}

/// Moves the interpolation that makes `piece` down to the append at `at`, if nothing between them can change a part.
fn fuse(block: &mut Block, at: usize, string: Operand, piece: LocalId) -> bool {
    let mut assigned = Vec::new();
    let made = block.statements[..at].iter().rposition(|statement| match statement.kind {
        StatementKind::Check(..) => false,
        StatementKind::Assign(target, Rvalue::Load(_) | Rvalue::Use(_)) => {
            assigned.push(Operand::from(target));
            false
        }
        _ => true,
    });
    let Some(made) = made else { return false };
    let (target, parts) = match &block.statements[made].kind {
        StatementKind::Assign(target, Rvalue::Interpolate(parts)) => (target, parts.clone()),
        StatementKind::Assign(target, Rvalue::StaticText(bytes)) => (target, vec![Part::Text(bytes.clone())]),
        StatementKind::Assign(target, Rvalue::Intrinsic(Intrinsic::Retype, text)) => {
            (target, vec![Part::Value(text[0], Format::default())])
        }
        _ => return false,
    };
    let is_stale = |part: &Part| matches!(part, Part::Value(value, _) if assigned.contains(value));
    if *target != piece || assigned.contains(&piece.into()) || parts.iter().any(is_stale) {
        return false;
    }
    let parts = [&[Part::Onto(string)], &parts[..]].concat();
    if let StatementKind::Assign(_, value) = &mut block.statements[at].kind {
        *value = Rvalue::Interpolate(parts);
    }
    block.statements.remove(made);
    true
}
