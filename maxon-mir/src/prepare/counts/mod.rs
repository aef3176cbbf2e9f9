//! Reference counting: decides which locals own a count, and writes out every retain and release.
//!
//! After this pass an operation takes over the counts of the operands that it keeps, and a load gives no count.
//! A store and the array intrinsics still release what they overwrite.

mod borrows;
mod clobbers;
mod insert;

use super::crossings::Crossings;
use super::rewrite_bodies;
use crate::dataflow::SortedSet;
use crate::ir::{Body, Program, StatementKind, Storage};
use borrows::{Holding, Ownership};

pub(super) fn run(program: &mut Program) {
    let clobbers = clobbers::Clobbers::of(program);
    let crossings = Crossings::of(program, clobbers.calls());
    rewrite_bodies(program, |program, function, body| {
        let ownership = borrows::infer(program, &clobbers, &crossings, function, body);
        list_each_count_once(&ownership, body);
        insert::count_steps(program, function.params.len(), &ownership, body);
    });
}

/// A loan's walk takes each local that it is given for one owner.
fn list_each_count_once(ownership: &Ownership, body: &mut Body) {
    let Body { locals, blocks } = body;
    for statement in blocks.values_mut().flat_map(|block| &mut block.statements) {
        if let StatementKind::Freeze(loan) = &mut statement.kind {
            let mut listed = SortedSet::default();
            let has_count = |local| ownership.of(local) == Holding::Owned || locals[local].storage == Storage::Cell;
            loan.roots.retain(|root| listed.insert(root.0));
            loan.viewers.retain(|&viewer| has_count(viewer) && listed.insert(viewer));
        }
    }
}
