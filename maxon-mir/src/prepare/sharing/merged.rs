//! Makes one type of those that two copies of a function differ in, so that no code reads a record as another.

use la_arena::ArenaMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{Alike, Copies, redirect, renamed, types_of};
use crate::ir::{AdtId, Function, Id, Program, Ty};

pub(super) fn run(program: &mut Program, alike: &Alike, copies: &Copies) {
    let mut same_types = UnionFind::new(program.adts.len());
    for (&copy, &kept) in copies {
        let pairs = types_of(&program.functions[kept]).zip(types_of(&program.functions[copy]));
        pairs.for_each(|(one, other)| unify(program, &mut same_types, one, other));
    }
    // `Map<String, Dog>` follows `Dog`, though no function that is left takes one. They then share what frees them.
    let mut by_names = FxHashMap::default();
    for (id, adt) in program.adts.iter() {
        let names: Vec<&str> = adt.fields().map(|field| &*field.name).collect();
        let first = *by_names.entry((alike[id], names)).or_insert(id);
        unify(program, &mut same_types, &Ty::adt(first), &Ty::adt(id));
    }
    let kept = program.adts.iter().map(|(id, _)| (id, AdtId::at(same_types.find(id.index())))).collect();
    rename_types(program, &kept);
    let blocks = program.functions.values_mut().filter_map(Function::body_mut).flat_map(|it| it.blocks.values_mut());
    blocks.for_each(|block| redirect(block, |callee| copies.get(&callee).copied()));
}

/// Makes one of two types that are laid out alike, and so of their parts.
fn unify(program: &Program, same: &mut UnionFind<usize>, one: &Ty, other: &Ty) {
    let pairs: Vec<(Ty, Ty)> = match (one, other) {
        (Ty::Adt(left, _), Ty::Adt(right, _)) if same.union(left.index(), right.index()) => {
            program.components(one).into_iter().zip(program.components(other)).collect()
        }
        _ => one.children().cloned().zip(other.children().cloned()).collect(),
    };
    pairs.iter().for_each(|(one, other)| unify(program, same, one, other));
}

/// `kept` has, for each declared type, the one that stands for it.
fn rename_types(program: &mut Program, kept: &ArenaMap<AdtId, AdtId>) {
    let rename = |ty: &mut Ty| *ty = renamed(ty, kept);
    let fields = program.adts.values_mut().flat_map(|adt| &mut adt.cases).flat_map(|case| &mut case.fields);
    fields.for_each(|field| rename(&mut field.ty));
    program.globals.values_mut().for_each(|global| rename(&mut global.ty));
    program.dynamic_types.iter_mut().for_each(|held| rename(&mut held.ty));
    for function in program.functions.values_mut() {
        function.params.iter_mut().for_each(|param| rename(&mut param.ty));
        [&mut function.result].into_iter().chain(&mut function.error).for_each(rename);
        let locals = function.body_mut().into_iter().flat_map(|body| body.locals.values_mut());
        locals.for_each(|local| rename(&mut local.ty));
    }
}
