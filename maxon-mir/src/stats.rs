//! What the analyses have achieved for a program, in numbers that can be compared and added up.

use std::ops::AddAssign;

use maxon_syntax::Span;
use rustc_hash::FxHashSet;

use crate::facts::{Facts, sends};
use crate::ir::{Check, Function, Prepared, Program, Rvalue, StatementKind};

/// Counts of places in the code, not of how often they run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// The counted values in messages, states and replies that are proved to pass the runtime's walk.
    pub sends_proved: usize,
    /// Those for which only the walk decides.
    pub sends_walked: usize,
    /// The retains that are left after optimisation, the library's included.
    pub retains: usize,
    /// The releases that are left.
    pub releases: usize,
    /// The writes that still check for a frozen record.
    pub frozen_checks: usize,
    /// The expressions that make a record, a tuple or a union, in the source that the program reaches.
    pub records: usize,
    /// Those of them that never allocate.
    pub records_off_heap: usize,
}

impl Stats {
    /// The counts that need no code to be generated.
    pub fn of_source(program: &Program, facts: &Facts) -> Stats {
        let proofs = sends(program, facts);
        let sends_proved = proofs.iter().filter(|proof| proof.doubt.is_none()).count();
        Stats { sends_proved, sends_walked: proofs.len() - sends_proved, ..Stats::default() }
    }

    /// The other counts. `instances` is the program as [`instantiate`](crate::instantiate) has left it.
    pub fn of_code(instances: &Program, prepared: &Prepared) -> Stats {
        let (before, after) = (allocations(instances), allocations(prepared.program()));
        let mut stats =
            Stats { records: before.len(), records_off_heap: before.difference(&after).count(), ..Stats::default() };
        for statement in prepared.program().functions.values().filter_map(Function::body).flat_map(|it| it.statements())
        {
            match statement.kind {
                StatementKind::Retain(_) => stats.retains += 1,
                StatementKind::Release(_) => stats.releases += 1,
                StatementKind::Check(_, Check::Unfrozen) => stats.frozen_checks += 1,
                _ => {}
            }
        }
        stats
    }
}

/// The source of each operation that allocates a record. Inlining copies an operation, but keeps its span.
fn allocations(program: &Program) -> FxHashSet<Span> {
    let mut found = FxHashSet::default();
    for body in program.functions.values().filter_map(Function::body) {
        let made = body.operations().filter(|operation| matches!(operation.rvalue, Rvalue::Construct(..)));
        found.extend(made.filter(|it| program.is_counted(&body.locals[it.target].ty)).map(|it| it.span));
    }
    found
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Stats) {
        self.sends_proved += other.sends_proved;
        self.sends_walked += other.sends_walked;
        self.retains += other.retains;
        self.releases += other.releases;
        self.frozen_checks += other.frozen_checks;
        self.records += other.records;
        self.records_off_heap += other.records_off_heap;
    }
}
