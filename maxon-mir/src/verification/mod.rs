//! Adds run-time checks of the alias facts to a source program, for `--verify-facts`.
//!
//! Two kinds of claim are checked, and the runtime's `system/facts.rs` does the bookkeeping.
//!
//! - A call of a user's function writes no existing record that its summary does not list: [`writes`].
//! - Two names that are held to be different records are: [`distinct`].
//!
//! The checks take only addresses, so they change no record's owners, and the program does what it did without them.

mod distinct;
mod hooks;
mod writes;

use maxon_syntax::SourceMap;
use rayon::prelude::*;

use crate::FunctionView;
use crate::facts::Facts;
use crate::ir::{Body, Builder, Code, Location, Origin, Program, Semantics};
use hooks::{Hooks, Probe};

/// `program` with checks of `facts`. It has to be analysed again before it is prepared, and has to run with every
/// block taken from `malloc`, which is where the runtime learns that an address is free for another record.
pub fn with_fact_checks(program: &Program, facts: &Facts, sources: &SourceMap) -> Program {
    let mut checked = program.clone();
    let hooks = Hooks::declare(&mut checked);
    let ids: Vec<_> = program.functions.iter().map(|(id, _)| id).collect();
    let views = ids.into_par_iter().filter_map(|id| FunctionView::of(program, facts, id));
    let bodies: Vec<_> = views.map(|view| (view.id, instrument(&view, &hooks, sources))).collect();
    for (id, body) in bodies {
        checked.functions[id].code = Code::Body(body);
    }
    checked
}

/// Where a [`Probe`] goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    After,
}

fn instrument(view: &FunctionView<'_>, hooks: &Hooks, sources: &SourceMap) -> Body {
    let mut probes: Vec<(Location, Side, Probe)> = writes::probes(view, sources);
    if view.function.origin == Origin::User && view.program.semantics == Semantics::References {
        probes.extend(distinct::probes(view, sources));
    }
    probes.sort_by_key(|(at, side, _)| (*at, *side));
    let mut body = view.body.clone();
    // From the end, so that the earlier locations stay valid.
    for group in probes.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)).rev() {
        let write = |code: &mut Builder| group.iter().for_each(|(.., probe)| hooks.write(code, probe));
        match group[0] {
            (at, Side::Before, _) => Builder::insert_before(&mut body, at, write),
            (at, Side::After, _) => Builder::insert_after_success(&mut body, at, write),
        }
    }
    body.sort_blocks();
    body
}
