//! The alias analysis: which records each local may hold at each point of one function.
//!
//! A record is an [`Object`]: a parameter's, a global's, one made at some site, or one reached from those by a
//! few steps. The analysis is sensitive to flow and to fields, and applies callees' summaries at calls. It yields
//! the function's own [`Summary`] and a [`Trace`] of events, which is all that the ownership checks read.

mod export;
mod heap;
mod objects;
mod trace;
mod transfer;

pub use objects::{Object, ObjectSet, Objects};
pub use trace::{Binding, Event, Handover, Keep, Keeper, Reader, Trace, Write, Writer};

use super::Summary;
use crate::dataflow::{Liveness, solve};
use crate::ir::{Body, Call, Function, Origin, Program, Ty};
use transfer::Transfer;

/// Analyses one function, given the summaries of what it calls. Only a user's function gets a trace.
pub(super) fn analyze<'a>(
    program: &'a Program,
    function: &'a Function,
    body: &'a Body,
    callee: &dyn Fn(&Call) -> &'a Summary,
) -> (Summary, Trace) {
    let liveness = Liveness::of(body, |local| is_tracked(program, &body.locals[local].ty));
    let mut transfer = Transfer::new(program, function, body, &liveness, callee);
    let solution = solve(body, &mut transfer);
    transfer.start_recording(function.origin == Origin::User);
    solution.replay(body, &mut transfer, |_, _, _| {});
    let (recording, objects) = transfer.finish();
    let summary = export::summarize(program, function, body, callee, &recording, &objects);
    let trace =
        if recording.events.is_empty() { Trace::default() } else { Trace { objects, events: recording.events } };
    (summary, trace)
}

/// Whether the analysis follows values of this type. A character is never written, so sharing one is harmless.
pub fn is_tracked(program: &Program, ty: &Ty) -> bool {
    matches!(ty, Ty::Function(_)) || (program.is_counted(ty) && *ty != Ty::Character)
}
