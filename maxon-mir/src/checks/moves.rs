//! E3102: a name is not used after its record has moved, on any path.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::dataflow::{Analysis, Liveness, SortedSet, inspect};
use crate::ir::{Body, LocalId, LocalKind, Location, Rvalue, StatementKind};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let body = view.body;
    if !body.operations().any(|operation| matches!(operation.rvalue, Rvalue::Move(_))) {
        return Vec::new();
    }
    let is_variable = |local: LocalId| body.locals[local].kind != LocalKind::Temporary;
    let mut analysis = Moves { body, liveness: Liveness::of(body, is_variable) };
    let mut reported = SortedSet::default();
    let mut found = Vec::new();
    inspect(body, &mut analysis, |_, moved, at| {
        body.each_use_at(at, |&local| {
            if let Some((_, moved_at)) = moved.with_key(local, |entry| entry.0).next()
                // Sharing a record that a `let` does not own is E3078 instead.
                && (body.locals[local].kind == LocalKind::Var || view.owns_outright(local))
                && reported.insert((local, moved_at))
            {
                found.push(use_after_move(body, local, moved_at, at));
            }
        });
    });
    found
}

/// The names that may have moved and are read again, each with where.
struct Moves<'a> {
    body: &'a Body,
    liveness: Liveness,
}

impl Analysis for Moves<'_> {
    type State = SortedSet<(LocalId, Location)>;

    fn initial(&mut self) -> Self::State {
        SortedSet::default()
    }

    fn join(&mut self, state: &mut Self::State, other: &Self::State) -> bool {
        state.union(other)
    }

    fn step(&mut self, moved: &mut Self::State, at: Location) {
        if let Some(StatementKind::Assign(_, Rvalue::Move(source))) = self.body.statement(at)
            && !self.liveness.dies_at(*source, at)
        {
            moved.insert((*source, at));
        }
        if let Some(StatementKind::Assign(local, _) | StatementKind::End(local)) = self.body.statement(at) {
            moved.remove_key(*local, |entry| entry.0);
        }
    }
}

fn use_after_move(body: &Body, local: LocalId, moved_at: Location, used_at: Location) -> Diagnostic {
    let name = body.locals[local].label();
    let error =
        Diagnostic::new(Code::USE_AFTER_MOVE, body.span_at(used_at), format!("`{name}` is used after it has moved"));
    let error = if moved_at == used_at {
        error.with_note("it moved here in the loop's previous pass")
    } else {
        error.with_label(body.span_at(moved_at), "it moves here")
    };
    error.with_help(format!("to keep `{name}`, hand over `{name}.clone()` instead"))
}
