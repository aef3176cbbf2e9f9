//! The alias analysis: which records each local may hold at each point of one function.
//!
//! A record is an [`Object`]: a parameter's, a global's, one made at some site, or one reached from those by some
//! steps. The analysis is sensitive to flow and to fields, and applies callees' summaries at calls. It yields the
//! function's own [`Summary`] and a [`Trace`] of events, which is all that the ownership checks read.
//!
//! ```text
//! fn edit(a, b, item) { a.item = item; b.item.n = 9 }
//! ```
//!
//! Alone, `edit` takes `a` and `b` to be two records, and its summary says "stores `item` in `a.item`" and "writes
//! `b.item`". The caller knows better. In `edit(box, box, x)` both paths start at one object, so what is stored by one
//! is read by the other, and the call is found to write `x`.
//!
//! That is [`PointsTo`], the built-in [`AliasAnalysis`]. [`ByType`] is another.

mod analysis;
mod by_type;
mod drains;
mod export;
mod heap;
mod objects;
mod trace;
mod transfer;

pub use analysis::{AliasAnalysis, AliasOptions, Answer, Limits, PointsTo, Question};
pub use by_type::ByType;
pub use objects::{Object, ObjectSet, Objects};
pub use trace::{Binding, Clash, Crossing, Event, Handover, Keep, Keeper, Part, Reader, Trace, Write, Writer};

use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use super::{CallGraph, Effects, Summary};
use crate::dataflow::{Analysis, Liveness, walk};
use crate::ir::{Body, LocalId, Location, Origin, Place, Program, Rvalue, Ty};
use transfer::{Recording, Transfer};

/// What the analysis of one node of the call graph may ask about the others.
#[derive(Clone, Copy)]
pub(super) struct Callees<'a> {
    pub calls: &'a CallGraph,
    pub caller: NodeIndex,
    pub effects: &'a [Effects],
    pub summary: &'a dyn Fn(NodeIndex) -> &'a Summary,
}

impl<'a> Callees<'a> {
    fn node_at(&self, at: Location) -> NodeIndex {
        self.calls.callee_at(self.caller, at)
    }

    fn summary_at(&self, at: Location) -> &'a Summary {
        (self.summary)(self.node_at(at))
    }
}

/// Analyses one function. One of the library gets a trace only together with its crossings.
fn analyze(question: &Question<'_>) -> Answer {
    let Question { program, function, body, callees, .. } = *question;
    let references = references(body, callees);
    // A record must still be known at the call that assigns one of its fields.
    let liveness = Liveness::with_reads(body, |local, read| {
        for place in references.get(&local).into_iter().flatten() {
            if let Place::Field(record, _) = *place {
                read(record);
            }
        }
        if is_tracked(program, &body.locals[local].ty) {
            read(local);
        }
    });
    let mut transfer = Transfer::new(question, &liveness, &references);
    let has_trace = function.origin == Origin::User || question.wants_crossings;
    let mut recording = Some(Box::new(Recording::new(has_trace)));
    walk(body, &mut transfer, |transfer, heap, at| {
        transfer.recording = recording.take();
        transfer.step(heap, at);
        recording = transfer.recording.take();
    });
    let (mut recording, objects) = (recording.unwrap_or_default(), transfer.objects);
    let summary = export::summarize(program, function, body, callees, &recording, &objects);
    let trace = if has_trace {
        recording.events.shrink_to_fit();
        Trace { objects, events: recording.events, clashes: recording.clashes }
    } else {
        Trace::default()
    };
    Answer { summary, trace, crossings: recording.crossings }
}

/// For each argument that a callee assigns, the places that change with it.
type References = FxHashMap<LocalId, Vec<Place>>;

fn references(body: &Body, callees: Callees<'_>) -> References {
    let mut definitions = None;
    let mut found = FxHashMap::default();
    for operation in body.operations() {
        let Rvalue::Call(call) = operation.rvalue else { continue };
        for arg in callees.summary_at(operation.at).rebinds.iter().filter_map(|index| call.args.get(index as usize)) {
            let definitions = definitions.get_or_insert_with(|| body.definitions());
            if let Some((local, place)) = arg.value.local().zip(body.place_of(definitions, arg)) {
                found.insert(local, [place].into_iter().chain(body.payloads_behind(definitions, place)).collect());
            }
        }
    }
    found
}

/// Whether the analysis follows values of this type. A character is never written, so sharing one is harmless.
pub fn is_tracked(program: &Program, ty: &Ty) -> bool {
    matches!(ty, Ty::Function(_)) || (program.is_counted(ty) && *ty != Ty::Character)
}
