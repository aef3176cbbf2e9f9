//! Keeps one copy of the instances of a library function that do the same to values which are laid out alike.
//!
//! ```text
//! record Cat(name: String, age: int)      sort<Cat>                 sort<Cat>, for both
//! record Dog(owner: String, size: int)    sort<Dog>           →     and every `Dog` is now a `Cat`
//! ```
//!
//! The types become one too, so no code reads a record as another. This comes late, when the count steps are written
//! out and nothing more is concluded from two types being different. A type that a report may name stays itself.

use std::collections::BTreeSet;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unreached;
use crate::facts::CallGraph;
use crate::ir::{
    AdtId, Block, Body, Callee, Function, FunctionId, Id, Intrinsic, Origin, Program, Rvalue, Storage, Ty,
};

pub(super) fn run(program: &mut Program, optimize: bool) {
    if !optimize {
        return;
    }
    let (candidates, calls) = (candidates(program), CallGraph::of(program));
    let mut layouts =
        Layouts { program, named: named_types(program), first: FxHashMap::default(), known: FxHashMap::default() };
    let mut same_types = UnionFind::new(program.adts.len());
    let (mut by_code, mut replacements) = (FxHashMap::default(), FxHashMap::default());
    // Callees come first, so that calls of two copies of one function already look alike.
    let layers = calls.layers().into_iter().map(|layer| BTreeSet::from_iter(layer.into_iter().flatten()));
    let in_order = layers.flatten().filter_map(|node| calls.function(node));
    for id in in_order.filter(|id| candidates.contains(id)) {
        let function = &program.functions[id];
        let types: Vec<Ty> = types_of(function).map(|ty| layouts.canonical(ty)).collect();
        let kept = *by_code.entry((types, code(id, function, &replacements))).or_insert(id);
        if kept != id {
            replacements.insert(id, kept);
            let pairs = types_of(&program.functions[kept]).zip(types_of(function));
            pairs.for_each(|(one, other)| unify(program, &mut same_types, one, other));
        }
    }
    if !replacements.is_empty() {
        rename_types(program, &same_types.into_labeling());
        let blocks =
            program.functions.values_mut().filter_map(Function::body_mut).flat_map(|it| it.blocks.values_mut());
        blocks.for_each(|block| redirect(block, |callee| replacements.get(&callee).copied()));
        unreached::remove(program);
    }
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

/// The types whose names or whose fields' names can be in a report.
fn named_types(program: &Program) -> FxHashSet<AdtId> {
    let mut pending: Vec<Ty> = program.walked_types().into_iter().collect();
    for body in program.functions.values().filter_map(Function::body) {
        for operation in body.operations() {
            if let Rvalue::Intrinsic(Intrinsic::Uncopyable, operands) = operation.rvalue {
                pending.push(body.type_of(operands[0]).clone());
            }
        }
        pending.extend(body.locals.values().map(|local| &local.ty).filter(|ty| matches!(ty, Ty::Handle(_))).cloned());
    }
    let mut found = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        found.extend(if let Ty::Adt(id, _) = ty { Some(id) } else { None });
        pending.extend(ty.children().cloned());
    }
    found
}

fn types_of(function: &Function) -> impl Iterator<Item = &Ty> {
    let locals = function.body().into_iter().flat_map(|body| body.locals.values());
    [&function.result].into_iter().chain(&function.error).chain(locals.map(|local| &local.ty))
}

/// All that a function does, apart from its types, as text that can be compared. Positions count, since panics name them.
fn code(id: FunctionId, function: &Function, replacements: &FxHashMap<FunctionId, FunctionId>) -> String {
    let Body { locals, mut blocks } = function.body().cloned().unwrap_or_default();
    let itself = FunctionId::at(u32::MAX as usize);
    let callee = |callee| if callee == id { Some(itself) } else { replacements.get(&callee).copied() };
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

/// Sorts the declared types by layout.
struct Layouts<'a> {
    program: &'a Program,
    named: FxHashSet<AdtId>,
    /// The first type that was found with each layout.
    first: FxHashMap<Layout, AdtId>,
    /// For each type that has been looked at, the first with its layout.
    known: FxHashMap<AdtId, AdtId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Layout {
    kind: std::mem::Discriminant<crate::ir::AdtKind>,
    is_by_value: bool,
    cases: Vec<Vec<Ty>>,
}

impl Layouts<'_> {
    /// One type for all that are laid out like `ty`.
    fn canonical(&mut self, ty: &Ty) -> Ty {
        let &Ty::Adt(id, _) = ty else { return ty.map_children(&mut |child| self.canonical(child)) };
        if let Some(&first) = self.known.get(&id).or(self.named.get(&id)) {
            return Ty::adt(first);
        }
        // A type can mention itself, in the signature of a function that it holds. There it is like no other.
        self.known.insert(id, id);
        let adt = &self.program.adts[id];
        let cases =
            adt.cases.iter().map(|case| case.fields.iter().map(|it| self.canonical(&it.ty)).collect()).collect();
        let layout =
            Layout { kind: std::mem::discriminant(&adt.kind), is_by_value: self.program.is_by_value(ty), cases };
        let first = *self.first.entry(layout).or_insert(id);
        self.known.insert(id, first);
        Ty::adt(first)
    }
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

/// `kept` has, for each declared type, the position of the one that stands for it.
fn rename_types(program: &mut Program, kept: &[usize]) {
    fn renamed(ty: &Ty, kept: &[usize]) -> Ty {
        match ty {
            Ty::Adt(id, _) => Ty::adt(AdtId::at(kept[id.index()])),
            _ => ty.map_children(&mut |child| renamed(child, kept)),
        }
    }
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
