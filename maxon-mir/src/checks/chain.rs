//! Labels that lead from an error through calls to the line that causes it.

use maxon_syntax::Diagnostic;

use super::FunctionView;
use crate::explain::{Deed, Step, StepKind, Trails};
use crate::facts::alias::{Keep, ObjectSet, Write};
use crate::facts::{Facts, Reach, Root};
use crate::ir::{FunctionId, Location, Operand, Origin, Program};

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

/// Adds a label for each call by which the function of `view` passes on its parameter at `index`, and one where the
/// deed is done.
pub(super) fn with_deed(error: Diagnostic, view: &FunctionView<'_>, index: usize, deed: Deed) -> Diagnostic {
    with_steps(error, view, &Trails::of_deed(view, Root::Param(index as u32), deed))
}

/// Adds labels for the calls through which the write at `at` has got its records, and for those that lead to it.
pub(super) fn with_write(error: Diagnostic, view: &FunctionView<'_>, at: Location, write: &Write) -> Diagnostic {
    let error = with_callee(error, view, write.started.unwrap_or(at), (write.through, &write.objects), Deed::Writes);
    with_origin(error, view, write.through, &write.objects)
}

/// The same for a value that gains a holder.
pub(super) fn with_keep(error: Diagnostic, view: &FunctionView<'_>, at: Location, keep: &Keep) -> Diagnostic {
    let error = with_callee(error, view, at, (keep.value, &keep.objects), Deed::Keeps);
    with_origin(error, view, keep.value, &keep.objects)
}

/// Adds labels for what the call at `at` does with `value`, which is or holds one of `objects`.
pub(super) fn with_callee(
    error: Diagnostic,
    view: &FunctionView<'_>,
    at: Location,
    (value, objects): (Operand, &ObjectSet),
    deed: Deed,
) -> Diagnostic {
    let mut trails = roots(view, objects).map(|root| Trails::inside_call(view, at, (value, root), deed));
    with_steps(error, view, &trails.find(|trail| !trail.is_empty()).unwrap_or_default())
}

/// Adds a label for each call through which `value` has come to be one of `objects`, unless that call has made it.
pub(super) fn with_origin(
    error: Diagnostic,
    view: &FunctionView<'_>,
    value: Operand,
    objects: &ObjectSet,
) -> Diagnostic {
    for root in roots(view, objects) {
        let mut trail = Trails::of_value(view, value, root);
        if let Root::Site { at, .. } = root {
            let maker = trail.iter().position(|step| step.span == view.body.span_at(at) && step.kind == StepKind::Call);
            trail.truncate(maker.unwrap_or(trail.len()));
        }
        if let Some(inside) = trail.iter().position(|step| step.function != view.id) {
            // Back at a name of this function, the reader can see the rest.
            let is_named_here = |step: &Step| step.function == view.id && matches!(step.kind, StepKind::Named(_));
            trail.truncate(trail[inside..].iter().position(is_named_here).map_or(trail.len(), |it| inside + it));
            return with_steps(error, view, &trail);
        }
    }
    error
}

fn roots<'a>(view: &'a FunctionView<'_>, objects: &'a ObjectSet) -> impl Iterator<Item = Root> + 'a {
    objects.iter().map(|object| view.trace.objects.root(object)).filter(|root| !root.is_marker())
}

/// Adds a label for each step of a trail that crosses a call.
pub(super) fn with_steps(error: Diagnostic, view: &FunctionView<'_>, steps: &[Step]) -> Diagnostic {
    steps.iter().fold(error, |error, step| {
        let function = &view.program.functions[step.function].name;
        let text = match step.kind {
            StepKind::PassedOn => format!("passed on here by `{function}`"),
            StepKind::Done(Deed::Writes) => "written here".into(),
            StepKind::Done(Deed::Keeps) => "kept here".into(),
            StepKind::Returned => format!("`{function}` returns the shared record here"),
            StepKind::Call => "the record comes from this call".into(),
            StepKind::Made | StepKind::Given(_) | StepKind::Read | StepKind::Named(_) => return error,
        };
        // `return pick(order)` needs one label, not two.
        let is_marked =
            error.span.into_iter().chain(error.labels.iter().map(|it| it.span)).any(|it| it.contains(step.span));
        if is_marked { error } else { error.with_label(step.span, text) }
    })
}
