//! Labels that lead from an error through calls to the line that causes it.

use maxon_syntax::Diagnostic;

use crate::facts::alias::{Event, ObjectSet};
use crate::facts::{Facts, Reach, Root};
use crate::ir::{FunctionId, Origin, Program};

/// What a function does to an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Deed {
    Writes,
    Keeps,
}

/// Adds a label for each of the user's calls on the way from a root of `reach` to `function`.
pub(super) fn with_calls(
    error: Diagnostic,
    program: &Program,
    facts: &Facts,
    reach: &Reach,
    function: FunctionId,
) -> Diagnostic {
    let (_, hops) = reach.chain(&facts.calls, function);
    let own = hops.into_iter().filter(|&(caller, _)| program.functions[caller].origin == Origin::User);
    own.fold(error, |error, (caller, span)| {
        if error.span == Some(span) {
            return error;
        }
        error.with_label(span, format!("reached through this call in `{}`", program.functions[caller].name))
    })
}

/// Adds a label for each call that passes on the parameter at `index`, and one where the deed is done.
pub(super) fn with_deed(
    mut error: Diagnostic,
    program: &Program,
    facts: &Facts,
    deed: Deed,
    (mut function, mut index): (FunctionId, usize),
) -> Diagnostic {
    let mut visited = Vec::new();
    while let Some(body) = program.functions[function].body() {
        visited.push(function);
        let trace = facts.trace(function);
        let is_param = |all: &ObjectSet| all.iter().any(|it| trace.objects.root(it) == Root::Param(index as u32));
        let suspects = trace.events.iter().filter_map(|(at, event)| {
            let value = match (event, deed) {
                (Event::Write(write), Deed::Writes) if write.writer.changes_records() && is_param(&write.objects) => {
                    write.through
                }
                (Event::Keep(keep), Deed::Keeps) if keep.keeper.is_lasting() && is_param(&keep.objects) => keep.value,
                _ => return None,
            };
            let call = body.operation(*at).and_then(|operation| operation.rvalue.call());
            let next = call.and_then(|call| call.function().zip(call.args.iter().position(|arg| arg.value == value)));
            Some((body.span_at(*at), next.filter(|&(callee, _)| program.functions[callee].origin == Origin::User)))
        });
        let mut suspects = suspects.filter(|(_, next)| next.is_none_or(|(callee, _)| !visited.contains(&callee)));
        let Some((span, next)) = suspects.next() else { break };
        let Some(next) = next else {
            return error.with_label(span, if deed == Deed::Writes { "written here" } else { "kept here" });
        };
        error = error.with_label(span, format!("passed on here by `{}`", program.functions[function].name));
        (function, index) = next;
    }
    error
}
