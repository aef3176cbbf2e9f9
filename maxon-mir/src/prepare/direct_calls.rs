//! Calls a closure's function directly where it is plain which closure a local holds, so that it can be inlined too.
//!
//! That is mostly so once a function such as `map` or `filter` has been inlined into the one that makes the closure:
//!
//! ```text
//! f = closure double[factor]             f = closure double[factor]
//! y = call f(x)                    →     y = call double(x, &factor)
//! ```

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Argument, Body, Callee, FunctionId, Id, LocalId, Mode, Operand, Place, Rvalue};

/// The first `params` locals are parameters. Returns the functions that are now called directly.
pub(super) fn run(body: &mut Body, params: usize) -> FxHashSet<FunctionId> {
    let definitions = LazyCell::new(|| body.definitions());
    let made = body.operations().filter(|it| matches!(it.rvalue, Rvalue::Closure(..)));
    let closures: FxHashMap<LocalId, (FunctionId, Vec<LocalId>)> = made
        .filter(|it| it.target.index() >= params && definitions[it.target.index()].len() == 1)
        .filter_map(|it| Some((it.target, it.rvalue.closure()?)))
        .collect();
    drop(definitions);
    let mut called = FxHashSet::default();
    for block in body.blocks.values_mut() {
        let span = block.terminator.span;
        for value in block.rvalues_mut() {
            if let Rvalue::Call(call) = value
                && let Callee::Value(local) = call.callee
                && let Some((function, captures)) = closures.get(&local)
            {
                call.callee = Callee::Function((*function).into());
                // The function's own parameters now say which are owned.
                call.args.iter_mut().filter(|arg| arg.mode == Mode::Owned).for_each(|arg| arg.mode = Mode::Plain);
                let address =
                    |&capture| Argument { value: Operand::Unit, span, mode: Mode::Address(Place::Local(capture)) };
                call.args.extend(captures.iter().map(address));
                called.insert(*function);
            }
        }
    }
    called
}
