//! A deliberately simple alias analysis: any two values may be one record if their types allow it.
//!
//! ```text
//! let a = Point{x: 1}
//! var b = Point{x: 2}
//! b.x = 3                 // refused: this writes a `Point`, and `a`, which is read again, is one
//! print("{a.x}")
//! ```
//!
//! It is a baseline to measure others against, and an example of how to write one. Which statements write, keep or
//! send a value is no question of aliasing, so it takes that list from [`PointsTo`], and then puts in its own answers.

use super::{AliasAnalysis, Answer, Event, ObjectSet, PointsTo, Question, Reader, Write, is_tracked};
use crate::dataflow::Liveness;
use crate::facts::{Path, Root, Selector, WriteKind};
use crate::ir::{Id, LocalId, Location, Program, Ty};

/// Aliasing by type alone.
#[derive(Clone, Copy, Debug)]
pub struct ByType;

impl AliasAnalysis for ByType {
    fn name(&self) -> &str {
        "types"
    }

    fn analyze(&self, question: &Question<'_>) -> Answer {
        let Answer { mut summary, mut trace, mut crossings } = PointsTo.analyze(question);
        let Question { program, body, .. } = *question;
        let is_name = |local: LocalId| body.locals[local].name.is_some() && is_tracked(program, &body.locals[local].ty);
        let liveness = Liveness::of(body, is_name);
        let names_for = |at: Location, ty: &Ty| {
            let mut names = liveness.after(body, at, is_name);
            names.retain(|name| may_hold(program, &body.locals[name].ty, ty));
            names
        };

        let bindings: Vec<_> =
            trace.bindings().map(|(_, it)| (&body.locals[it.local].ty, it.objects.clone())).collect();
        for (at, event) in &mut trace.events {
            match event {
                // A name may be any record that a name of its type is ever given.
                Event::Bind(binding) => {
                    let alike = bindings.iter().filter(|(ty, _)| ty.may_equal(&body.locals[binding.local].ty));
                    binding.objects = alike.flat_map(|(_, objects)| objects.iter()).collect::<ObjectSet>();
                }
                // A write may be seen by every immutable name, and by the caller through every parameter, of such a type.
                Event::Write(write) if let Some(written) = written_type(question, write) => {
                    let names = names_for(*at, written);
                    let readers = names.iter().filter(|&name| body.locals[name].kind.is_immutable());
                    let reader = |local: LocalId| Reader { local, exact: body.locals[local].ty.may_equal(written) };
                    write.readers.extend(readers.map(reader));
                    summary.writes.extend(parameters_with(question, written).map(|path| (path, WriteKind::ByMethod)));
                }
                _ => {}
            }
        }
        // Any name of such a type may be a second owner of what is sent.
        for crossing in &mut crossings {
            let sent = &body.locals[crossing.value].ty;
            let is_written = |ty: &Ty| program.is_mutable(ty) && !ty.is_text();
            for ty in program.held_types([sent.clone()]).filter(is_written) {
                let others = names_for(crossing.at, &ty);
                let others = || others.iter().filter(|&name| name != crossing.value);
                crossing.parts.iter_mut().for_each(|part| part.names.extend(others()));
            }
        }
        Answer { summary, trace, crossings }
    }
}

/// The type of the value through which records are changed.
fn written_type<'a>(question: &Question<'a>, write: &Write) -> Option<&'a Ty> {
    write.through.local().filter(|_| write.writer.changes_records()).map(|local| &question.body.locals[local].ty)
}

fn may_hold(program: &Program, outer: &Ty, inner: &Ty) -> bool {
    program.holds(outer, |ty| ty.may_equal(inner) || matches!(ty, Ty::Dynamic(_)))
}

/// The places in the function's parameters that may be a record of type `ty`.
fn parameters_with<'q>(question: &'q Question<'_>, ty: &'q Ty) -> impl Iterator<Item = Path> + 'q {
    let declared = question.body.locals.iter().take(question.function.declared_params().len());
    declared.filter(|(_, param)| may_hold(question.program, &param.ty, ty)).map(|(id, param)| {
        let whole = Path::of(Root::Param(id.index() as u32));
        if param.ty.may_equal(ty) { whole } else { whole.then(Selector::Below) }
    })
}
