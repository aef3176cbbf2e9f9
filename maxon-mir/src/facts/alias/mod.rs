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

use rustc_hash::FxHashMap;

use super::Summary;
use crate::dataflow::{Liveness, solve};
use crate::ir::{Body, Call, Function, LocalId, Origin, Place, Program, Rvalue, Ty};
use transfer::Transfer;

/// Analyses one function, given the summaries of what it calls. Only a user's function gets a trace.
pub(super) fn analyze<'a>(
    program: &'a Program,
    function: &'a Function,
    body: &'a Body,
    callee: &dyn Fn(&Call) -> &'a Summary,
) -> (Summary, Trace) {
    let references = references(body, callee);
    // A record must still be known at the call that assigns one of its fields.
    let liveness = Liveness::with_reads(body, |local, read| {
        if let Some(&Place::Field(record, _)) = references.get(&local) {
            read(record);
        }
        if is_tracked(program, &body.locals[local].ty) {
            read(local);
        }
    });
    let mut transfer = Transfer::new(program, function, body, &liveness, &references, callee);
    let solution = solve(body, &mut transfer);
    transfer.start_recording(function.origin == Origin::User);
    solution.replay(body, &mut transfer, |_, _, _| {});
    let (recording, objects) = transfer.finish();
    let summary = export::summarize(program, function, body, callee, &recording, &objects);
    let trace =
        if function.origin == Origin::Library { Trace::default() } else { Trace { objects, events: recording.events } };
    (summary, trace)
}

/// For each argument that a callee assigns, the variable, field or global that it was read from.
fn references<'a>(body: &Body, callee: &dyn Fn(&Call) -> &'a Summary) -> FxHashMap<LocalId, Place> {
    let mut definitions = None;
    let mut found = FxHashMap::default();
    for operation in body.operations() {
        let Rvalue::Call(call) = operation.rvalue else { continue };
        for local in callee(call).rebinds.iter().filter_map(|index| call.args.get(index as usize)?.value.local()) {
            let place = body.origin_of(definitions.get_or_insert_with(|| body.definitions()), local);
            found.extend(place.map(|place| (local, place)));
        }
    }
    found
}

/// Whether the analysis follows values of this type. A character is never written, so sharing one is harmless.
pub fn is_tracked(program: &Program, ty: &Ty) -> bool {
    matches!(ty, Ty::Function(_)) || (program.is_counted(ty) && *ty != Ty::Character)
}
