//! Lowering a program again after some of its files were edited inside their bodies.
//!
//! The result is what [`lower`](super::lower) would give, ids included. Closures are numbered in the order of their
//! makers, so an edit that adds one renumbers those after it.

use std::collections::BTreeSet;
use std::ops::Range;

use la_arena::Arena;
use maxon_sema::hir;
use maxon_syntax::FileId;

use super::{declarations, function, lower_bodies, same};
use crate::facts::Changes;
use crate::ir::{Function, FunctionId, Id, Program, Rvalue};

/// A lowered program, with what it takes to update it.
pub(crate) struct Relowering {
    pub program: Program,
    /// For each declared function, the positions of its closures.
    closures: Vec<Range<usize>>,
    /// The type arguments of each service, on which the types in any body may depend.
    services: Vec<(hir::AdtId, hir::Types)>,
    /// Which of the witnesses are reached.
    witnesses: Vec<(hir::TypeConstructor, hir::RequirementId)>,
}

impl Relowering {
    pub fn of(source: &hir::Program) -> Relowering {
        let counts = source.functions.values().map(closure_count);
        let closures = consecutive(source.functions.len(), counts);
        Relowering {
            program: super::lower(source),
            closures,
            services: services(source),
            witnesses: witnesses(source).collect(),
        }
    }

    /// `source` must have the same declarations as before. This gives up if the services differ.
    pub fn update(&mut self, source: &hir::Program, edited: &BTreeSet<FileId>) -> Option<Changes> {
        if self.services != services(source) {
            return None;
        }
        let (declared, program) = (source.functions.len(), &mut self.program);
        let differs = |(new, old): (&hir::Function, &Function)| {
            edited.contains(&new.span.file) || matches!(new.body, hir::FunctionBody::Checked(_)) != old.body().is_some()
        };
        let mut is_changed: Vec<bool> =
            source.functions.values().zip(program.functions.values()).map(differs).collect();
        let count = |(at, new): (usize, _)| if is_changed[at] { closure_count(new) } else { self.closures[at].len() };
        let closures = consecutive(declared, source.functions.values().enumerate().map(count));

        let mut makers: Vec<_> = (0..declared).map(FunctionId::at).collect();
        let mut old_ids: Vec<_> = makers.iter().copied().map(Some).collect();
        for (maker, (old, new)) in self.closures.iter().zip(&closures).enumerate() {
            let is_new = is_changed[maker];
            old_ids.extend((old.start..).take(new.len()).map(|at| (!is_new).then(|| FunctionId::at(at))));
            makers.extend(new.clone().map(|_| FunctionId::at(maker)));
            is_changed.extend(new.clone().map(|_| is_new));
        }
        let mut new_ids = vec![None; program.functions.len()];
        for (new, old) in old_ids.iter().enumerate().filter_map(|(new, old)| Some((new, (*old)?))) {
            new_ids[old.index()] = Some(FunctionId::at(new));
        }
        if closures != self.closures {
            renumber(program, &old_ids, &new_ids, &makers);
        }

        let changed = || source.functions.iter().filter(|(id, _)| is_changed[same::<_, Function>(*id).index()]);
        changed().for_each(|(id, new)| program.functions[same(id)] = declarations::function(source, new));
        program.globals = declarations::globals(source);
        if !witnesses(source).eq(self.witnesses.iter().copied()) {
            declarations::set_witnesses(source, program);
            self.witnesses = witnesses(source).collect();
        }
        let first_closure = |id| FunctionId::at(closures[same::<_, Function>(id).index()].start);
        let jobs = changed().filter_map(|(id, new)| Some((id, body_of(new)?, first_closure(id)))).collect();
        lower_bodies(source, program, jobs);
        self.closures = closures;
        Some(Changes { old_ids, new_ids, is_changed, makers })
    }
}

/// Moves the closures that are kept to their new ids, and leaves a gap for each other.
fn renumber(
    program: &mut Program,
    old_ids: &[Option<FunctionId>],
    new_ids: &[Option<FunctionId>],
    makers: &[FunctionId],
) {
    let gap = || Function::new("", Default::default(), Vec::new(), crate::ir::Ty::Unit, None);
    let mut old = std::mem::take(&mut program.functions);
    let moved = old_ids.iter().map(|id| id.map_or_else(gap, |id| std::mem::replace(&mut old[id], gap())));
    program.functions = Arena::from_iter(moved);
    let closures = makers.iter().enumerate().filter(|(at, maker)| *at != maker.index());
    let making: BTreeSet<_> = closures.flat_map(|(at, &maker)| [FunctionId::at(at), maker]).collect();
    for id in making {
        let blocks = program.functions[id].body_mut().into_iter().flat_map(|body| body.blocks.values_mut());
        for value in blocks.flat_map(|block| block.rvalues_mut()) {
            if let Rvalue::Closure(closure, _) = value {
                closure.id = new_ids[closure.id.index()].unwrap_or(closure.id);
            }
        }
    }
}

fn body_of(function: &hir::Function) -> Option<&hir::Body> {
    if let hir::FunctionBody::Checked(body) = &function.body { Some(body) } else { None }
}

fn closure_count(function: &hir::Function) -> usize {
    body_of(function).map_or(0, |body| function::closures_in(body).count())
}

/// Ranges of these lengths, each of which starts where the last ends.
fn consecutive(mut next: usize, lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let range = |length| {
        next += length;
        next - length..next
    };
    lengths.map(range).collect()
}

fn services(source: &hir::Program) -> Vec<(hir::AdtId, hir::Types)> {
    source.services.iter().map(|service| (service.adt, service.type_args.clone())).collect()
}

fn witnesses(source: &hir::Program) -> impl Iterator<Item = (hir::TypeConstructor, hir::RequirementId)> {
    source.witnesses.iter().map(|witness| (witness.constructor, witness.requirement))
}
