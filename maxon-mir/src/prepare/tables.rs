//! Keeps an array literal off the heap if its function does nothing but read it, as with a table or a list to loop over.
//!
//! ```text
//! days = [31, 28, 31]                   days = array.table(31, 28, 31)
//! n = array.get(days, month)      →     n = array.get(days, month)
//! ```
//!
//! Nothing frees such an array, so no element may need a release: each is a plain value or static text.

use super::rewrite_bodies;
use crate::ir::{Body, Id, Intrinsic, LocalId, Operand, Program, Rvalue, StatementKind, Storage};

pub(super) fn run(program: &mut Program, optimize: bool) {
    if !optimize {
        return;
    }
    rewrite_bodies(program, |program, function, body| {
        let (definitions, is_only_read) = (body.definitions(), only_read(body));
        let needs_no_release = |item: &Operand| match *item {
            Operand::Local(local) if program.is_counted(body.type_of(*item)) => {
                local.index() >= function.params.len()
                    && matches!(body.sole_definition(&definitions, local), Some(Rvalue::StaticText(_)))
            }
            _ => true,
        };
        let table = |local: LocalId| {
            let Rvalue::Array(items) = body.sole_definition(&definitions, local)? else { return None };
            let items: Vec<Operand> = items.iter().map(|item| item.value).collect();
            let fits =
                items.len() <= Intrinsic::LONGEST_TABLE_IN_FRAME || items.iter().all(|it| it.is_finite_constant());
            let qualifies = is_only_read[local.index()] && !items.is_empty() && items.iter().all(needs_no_release);
            (fits && qualifies).then(|| (definitions[local.index()][0], items))
        };
        let tables = Vec::from_iter((function.params.len()..body.locals.len()).map(LocalId::at).filter_map(table));
        for (at, items) in tables {
            if let StatementKind::Assign(_, value) = &mut body.blocks[at.block].statements[at.index as usize].kind {
                *value = Rvalue::Intrinsic(Intrinsic::ArrayTable, items);
            }
        }
    });
}

/// For each local, whether every use of it reads the length or an element of the array that it holds.
fn only_read(body: &Body) -> Vec<bool> {
    use Intrinsic::{ArrayGet, ArrayHas, ArrayLength, ArrayVacant, CheckFilled};
    let mut other_uses = body.use_counts();
    for operation in body.operations() {
        if let Rvalue::Intrinsic(ArrayLength | ArrayHas | ArrayGet | ArrayVacant | CheckFilled, operands) =
            operation.rvalue
            && let Some(array) = operands[0].local()
        {
            other_uses[array.index()] -= 1;
        }
    }
    let locals = body.locals.values().zip(other_uses);
    locals.map(|(local, uses)| uses == 0 && local.storage == Storage::Value).collect()
}
