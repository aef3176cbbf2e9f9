//! Gives every line of the user's functions some C of its own, so that a count of lines sees them all.
//!
//! Without this a `break`, or an arm that gives 0, can leave no code behind, and would never be reported as missed.

use std::collections::BTreeSet;

use maxon_mir::Program;
use maxon_mir::ir::{Body, Builder, Location, Origin, Ty};
use maxon_syntax::{SourceMap, Span};

use crate::test_entry::{call, runtime};

/// Calls a function that does nothing before the first code of each line. The program has to be analysed again.
pub(crate) fn add(program: &mut Program, sources: &SourceMap) {
    let mark = runtime(program, "mx_line_reached", vec![], Ty::Unit);
    for function in program.functions.values_mut().filter(|function| function.origin == Origin::User) {
        let extent = function.span;
        let Some(body) = function.body_mut() else { continue };
        // From the end, so that the earlier locations stay valid.
        for (at, span) in line_starts(body, extent, sources).into_iter().rev() {
            Builder::insert_before(body, at, |code| {
                code.span = span;
                call(code, mark, [], Ty::Unit);
            });
        }
        body.sort_blocks();
    }
}

/// The first code of each line in a function whose source is `extent`.
pub(crate) fn line_starts(body: &Body, extent: Span, sources: &SourceMap) -> Vec<(Location, Span)> {
    let mut lines = BTreeSet::new();
    let own = body.locations().map(|at| (at, body.span_at(at))).filter(|&(_, span)| extent.contains(span));
    own.filter(|&(_, span)| lines.insert(sources.line(span))).collect()
}
