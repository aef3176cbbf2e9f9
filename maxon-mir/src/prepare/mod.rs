//! Turns source MIR into prepared MIR, in which every type is concrete and every count step is written out.
//!
//! Each pass rewrites the whole program and keeps it well formed. The order is that of [`PASSES`].

mod boxes;
mod cells;
mod counts;
mod crossings;
mod direct_calls;
mod frozen;
mod handles;
mod inline;
mod mono;
mod owners;
mod polls;
mod references;
mod requests;
mod scalarize;
mod searches;
mod sharing;
mod simplify;
mod sites;
mod tables;
mod text;
mod unreached;
mod unwinding;
mod vacancies;

use maxon_syntax::Diagnostic;
use rayon::prelude::*;

#[cfg(feature = "lower")]
pub(crate) use self::mono::again::KnownInstances;
use self::text::{appends, continued, literals, pieces};
use crate::facts::Facts;
use crate::ir::{Body, Code, Function, Phase, Prepared, Program, verify};

/// How to prepare a program.
#[derive(Clone, Copy, Debug)]
pub struct PrepareOptions {
    /// Inline calls and take records apart. Without it, the code follows the source closely enough to step through.
    pub optimize: bool,
    /// Run the verifier on the input and after every pass, and panic if it finds a fault.
    pub verify: bool,
}

impl Default for PrepareOptions {
    fn default() -> Self {
        PrepareOptions { optimize: true, verify: cfg!(debug_assertions) }
    }
}

/// A rewrite of a whole program that [`instantiate`] has made.
pub type Pass = fn(&mut Program, &PrepareOptions);

/// What [`prepare()`] runs after [`instantiate`], in order and by name. Each relies on those before it.
pub const PASSES: &[(&str, Pass)] = &[
    ("vacancies", |program, _| vacancies::run(program)),
    ("requests", |program, _| rewrite_bodies(program, |_, _, body| requests::fuse(body))),
    ("boxes", |program, _| boxes::run(program)),
    ("references", |program, _| references::run(program)),
    ("owners", |program, _| owners::run(program)),
    ("cells", |program, _| cells::run(program)),
    ("inline", |program, options| inline::run(program, options.optimize)),
    ("handles", |program, options| handles::run(program, options.optimize)),
    ("values", |program, options| program.by_value = program.types_by_value(|_| options.optimize)),
    ("frozen", |program, _| frozen::run(program)),
    ("pieces", |program, options| pieces::run(program, options.optimize)),
    ("literals", |program, options| literals::run(program, options.optimize)),
    ("tables", |program, options| tables::run(program, options.optimize)),
    ("appends", |program, options| appends::run(program, options.optimize)),
    ("unwinding", |program, _| unwinding::run(program)),
    ("counts", |program, _| counts::run(program)),
    ("continued", |program, options| continued::run(program, options.optimize)),
    ("sites", |program, _| sites::run(program)),
    ("sharing", |program, options| sharing::run(program, options.optimize)),
    ("polls", |program, options| polls::run(program, options.optimize)),
];

/// Prepares the part of `source` that its entry point and globals reach. The analyses must have accepted it.
///
/// # Errors
/// If generic instantiation does not end or lets a value hold itself, or a function that is reached has no code.
///
/// # Panics
/// With [`PrepareOptions::verify`], if `source` is ill formed or a pass leaves it so.
pub fn prepare(source: &Program, facts: &Facts, options: &PrepareOptions) -> Result<Prepared, Vec<Diagnostic>> {
    let check = |program: &Program, phase, pass: &str| {
        if options.verify
            && let Err(fault) = verify(program, phase)
        {
            panic!("MIR is ill formed after `{pass}`: {}, at {:?}", fault.message, fault.span);
        }
    };
    check(source, Phase::Source, "lowering");
    let mut program = instantiate(source, facts).map_err(|error| vec![*error])?;
    check(&program, Phase::Prepared, "mono");
    for (name, pass) in PASSES {
        pass(&mut program, options);
        check(&program, Phase::Prepared, name);
    }
    Ok(Prepared(program))
}

/// The first step of [`prepare()`], and the only one that can refuse: one function for each instance that is reached.
/// The analyses must have accepted `source`.
///
/// # Errors
/// As [`prepare()`].
pub fn instantiate(source: &Program, facts: &Facts) -> Result<Program, Box<Diagnostic>> {
    mono::run(source, facts.built_in())
}

/// Rewrites every body in parallel. `rewrite` sees the program's declarations, but no other body.
fn rewrite_bodies(program: &mut Program, rewrite: impl Fn(&Program, &Function, &mut Body) + Sync) {
    let take = |(id, function): (_, &mut Function)| Some((id, std::mem::take(function.body_mut()?)));
    let mut bodies: Vec<_> = program.functions.iter_mut().filter_map(take).collect();
    bodies.par_iter_mut().for_each(|(id, body)| rewrite(program, &program.functions[*id], body));
    for (id, body) in bodies {
        program.functions[id].code = Code::Body(body);
    }
}

/// Finds what [`prepare()`] would refuse `source` for, without preparing it. The analyses must have accepted it.
pub fn check_instances(source: &Program, facts: &Facts) -> Vec<Diagnostic> {
    mono::run(source, facts.built_in()).err().into_iter().map(|error| *error).collect()
}
