//! Lets `text = "{text}…"` extend the old string, so that building a long text this way takes linear time.
//!
//! ```text
//! %1 = interpolate(text, n)      →      %1 = interpolate(continuing text, n)
//! release text                          release text
//! text = %1                             text = %1
//! ```
//!
//! This comes after the count steps are written out. If the count that is about to go is the only one, nothing can
//! see the old string any more.

use crate::ir::{LocalId, Operand, Part, Place, Program, Rvalue, Statement, StatementKind, Ty};
use crate::prepare::rewrite_bodies;

pub(in crate::prepare) fn run(program: &mut Program, optimize: bool) {
    if !optimize {
        return;
    }
    rewrite_bodies(program, |_, _, body| {
        for block in body.blocks.values_mut() {
            for at in 0..block.statements.len() {
                if let (before, [statement, after @ ..]) = block.statements.split_at_mut(at)
                    && let StatementKind::Assign(new, Rvalue::Interpolate(parts)) = &mut statement.kind
                    && let Some(&Part::Value(Operand::Local(old), _)) = parts.first()
                    && body.locals[old].ty == Ty::String
                    && replaces(before, after, old, *new)
                {
                    parts[0] = Part::Continuing(old.into());
                }
            }
        }
    });
}

/// Whether `new`, which is made between these statements, at once takes the place of `old` in a variable or a field.
fn replaces(before: &[Statement], after: &[Statement], old: LocalId, new: LocalId) -> bool {
    // The other parts may have been made for this alone.
    let is_other_release = |it: &&StatementKind| matches!(it, StatementKind::Release(other) if *other != old);
    let mut next = after.iter().map(|it| &it.kind).filter(|it| !is_other_release(it));
    match (next.next(), next.next()) {
        (Some(StatementKind::Release(_)), Some(&StatementKind::Assign(variable, Rvalue::Use(value)))) => {
            variable == old && value == new.into()
        }
        // No count of its own has been taken for `old`, so it is still what the place holds.
        (Some(&StatementKind::Store(place, value)), _) if value == new.into() => {
            let is_about_old = |it: &&StatementKind| {
                matches!(it, StatementKind::Retain(local) if *local == old)
                    || it
                        .defined()
                        .is_some_and(|local| local == old || matches!(place, Place::Field(base, _) if base == local))
            };
            let latest = before.iter().rev().map(|it| &it.kind).find(is_about_old);
            matches!(latest, Some(&StatementKind::Assign(loaded, Rvalue::Load(from))) if (loaded, from) == (old, place))
        }
        _ => false,
    }
}
