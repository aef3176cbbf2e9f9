//! Lowers Maxon's typed HIR to source MIR.
//!
//! Items keep their positions, so an id of one IR converts to the other's by index. Closures become functions
//! after all the declared ones. Bodies are lowered in parallel.

mod again;
mod calls;
mod control;
mod declarations;
mod expr;
mod function;
mod matching;
mod operators;
mod ownership;
mod types;

use la_arena::Idx;
use maxon_sema::hir;
use maxon_syntax::Diagnostic;
use rayon::prelude::*;

pub(crate) use self::again::Relowering;
use crate::ir::{Code, FunctionId, Id, Intrinsic, Program};

/// Lowers a checked program. A function whose body was faulty gets [`Code::Missing`].
pub fn lower(source: &hir::Program) -> Program {
    let mut program = declarations::lower(source);
    let mut next_closure = source.functions.len();
    let mut jobs = Vec::new();
    for (id, function) in source.functions.iter() {
        if let hir::FunctionBody::Checked(body) = &function.body {
            jobs.push((id, body, FunctionId::at(next_closure)));
            next_closure += function::closures_in(body).count();
        }
    }
    lower_bodies(source, &mut program, jobs);
    program
}

/// Lowers each of these bodies. Its closures get the ids from the given one up.
fn lower_bodies(source: &hir::Program, program: &mut Program, jobs: Vec<(hir::FunctionId, &hir::Body, FunctionId)>) {
    let lowered: Vec<_> = jobs
        .into_par_iter()
        .with_max_len(256)
        .map(|(id, body, first_closure)| (id, first_closure, function::lower(source, program, id, body, first_closure)))
        .collect();
    for (id, first_closure, (body, closures)) in lowered {
        program.functions[same(id)].code = Code::Body(body);
        for (at, closure) in (first_closure.index()..).zip(closures) {
            if at < program.functions.len() {
                program.functions[FunctionId::at(at)] = closure;
            } else {
                program.functions.alloc(closure);
            }
        }
    }
}

/// An error for each `__intrinsic` of the library that names no [`Intrinsic`]. [`lower()`] gives those no code.
pub fn unknown_intrinsics(source: &hir::Program) -> Vec<Diagnostic> {
    let unknown = |function: &hir::Function| match &function.body {
        hir::FunctionBody::Intrinsic(name) if Intrinsic::named(name).is_none() => Some(Diagnostic::new(
            maxon_syntax::Code::UNKNOWN_FUNCTION,
            function.span,
            format!("there is no intrinsic `{name}`"),
        )),
        _ => None,
    };
    source.functions.values().filter_map(unknown).collect()
}

/// The id of the MIR item that a HIR item becomes, or the reverse.
fn same<From, To>(id: Idx<From>) -> Idx<To> {
    Idx::from_raw(id.into_raw())
}
