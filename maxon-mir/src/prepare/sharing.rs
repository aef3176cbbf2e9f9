//! Keeps one copy of the instances of a library function that do the same to values which are laid out alike.
//!
//! ```text
//! record Cat(name: String, age: int)      sort<Cat>                 sort<Cat>, for both
//! record Dog(owner: String, size: int)    sort<Dog>           →     and every `Dog` is now a `Cat`
//! ```
//!
//! This comes late, when the count steps are written out and nothing more is concluded from two types being different.
//! A type that a report may name stays itself. The callers of a copy must then fit the function that is kept: an
//! optimised program [merges](merged) the types, and one for a debugger [converts](converted) at each call.

mod converted;
mod layouts;
mod merged;

use std::collections::{BTreeMap, BTreeSet};

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unreached;
use crate::facts::CallGraph;
use crate::ir::{AdtId, Block, Body, Callee, Function, FunctionId, Id, Origin, Passing, Program, Rvalue, Storage, Ty};

/// For each function that is a copy, the one that is kept in its place.
type Copies = BTreeMap<FunctionId, FunctionId>;

/// The size that the copies must add up to before a program for a debugger loses them. Below it they take little time
/// to compile, and each shows its own types when one steps into the library.
const WORTH_CONVERTING: usize = 2000;

/// For each declared type, the first that is laid out like it.
type Alike = ArenaMap<AdtId, AdtId>;

pub(super) fn run(program: &mut Program, optimize: bool) {
    let alike = layouts::classify(program);
    let copies = copies(program, &alike, optimize);
    let size: usize = copies.keys().filter_map(|&id| program.functions[id].body()).map(Body::size).sum();
    match optimize {
        true if !copies.is_empty() => merged::run(program, &alike, &copies),
        false if size >= WORTH_CONVERTING => converted::run(program, &alike, &copies),
        _ => return,
    }
    unreached::remove(program);
}

/// `ty` with each declared type in it replaced as `names` says.
fn renamed(ty: &Ty, names: &ArenaMap<AdtId, AdtId>) -> Ty {
    match ty {
        Ty::Adt(id, _) => Ty::adt(names[*id]),
        _ => ty.map_children(&mut |child| renamed(child, names)),
    }
}

fn copies(program: &Program, alike: &Alike, optimize: bool) -> Copies {
    let (mut candidates, calls) = (candidates(program), CallGraph::of(program));
    // A value can be converted for a call, but a variable whose address is passed cannot.
    let takes_values =
        |id: &FunctionId| program.functions[*id].params.iter().all(|it| it.passing != Passing::Reference);
    candidates.retain(|id| optimize || takes_values(id));
    let (mut by_code, mut copies) = (FxHashMap::default(), Copies::default());
    // Callees come first, so that calls of two copies of one function already look alike.
    let layers = calls.layers().into_iter().map(|layer| BTreeSet::from_iter(layer.into_iter().flatten()));
    let in_order = layers.flatten().filter_map(|node| calls.function(node));
    for id in in_order.filter(|id| candidates.contains(id)) {
        let function = &program.functions[id];
        let types: Vec<Ty> = types_of(function).map(|ty| renamed(ty, alike)).collect();
        let kept = *by_code.entry((types, code(id, function, &copies))).or_insert(id);
        if kept != id {
            copies.insert(id, kept);
        }
    }
    copies
}

/// The instances of generic library functions that are only ever called directly.
fn candidates(program: &Program) -> FxHashSet<FunctionId> {
    let is_instance = |it: &Function| it.origin == Origin::Library && !it.instance.is_empty() && it.body().is_some();
    let mut found: FxHashSet<_> = program.functions.iter().filter(|it| is_instance(it.1)).map(|it| it.0).collect();
    let operations = program.functions.values().filter_map(Function::body).flat_map(Body::operations);
    for operation in operations.filter(|operation| !matches!(operation.rvalue, Rvalue::Call(_))) {
        operation.rvalue.each_function(|function| _ = found.remove(&function));
    }
    found
}

fn types_of(function: &Function) -> impl Iterator<Item = &Ty> {
    let locals = function.body().into_iter().flat_map(|body| body.locals.values());
    [&function.result].into_iter().chain(&function.error).chain(locals.map(|local| &local.ty))
}

/// All that a function does, apart from its types, as text that can be compared. Positions count, since panics name them.
fn code(id: FunctionId, function: &Function, copies: &Copies) -> String {
    let Body { locals, mut blocks } = function.body().cloned().unwrap_or_default();
    let itself = FunctionId::at(u32::MAX as usize);
    let callee = |callee| if callee == id { Some(itself) } else { copies.get(&callee).copied() };
    blocks.values_mut().for_each(|block| redirect(block, callee));
    let passing: Vec<_> = function.params.iter().map(|param| param.passing).collect();
    let storage: Vec<Storage> = locals.values().map(|local| local.storage).collect();
    format!("{:?}", (&function.name, function.error.is_some(), function.unwinds, passing, storage, blocks))
}

fn redirect(block: &mut Block, replacement: impl Fn(FunctionId) -> Option<FunctionId>) {
    for value in block.rvalues_mut() {
        if let Rvalue::Call(call) = value
            && let Callee::Function(callee) = &mut call.callee
        {
            callee.id = replacement(callee.id).unwrap_or(callee.id);
        }
    }
}
