//! Reference counting: decides which locals own a count, and writes out every retain and release.
//!
//! After this pass an operation takes over the counts of the operands that it keeps, and a load gives no count.
//! A store and the array intrinsics still release what they overwrite.

mod borrows;
mod clobbers;
mod insert;

use super::rewrite_bodies;
use crate::ir::Program;

pub(super) fn run(program: &mut Program) {
    let clobbers = clobbers::Clobbers::of(program);
    rewrite_bodies(program, |program, function, body| {
        let ownership = borrows::infer(program, &clobbers, function, body);
        insert::count_steps(function.params.len(), &ownership, body);
    });
}
