//! Sorts the declared types by layout: by their cases and the layouts of their fields, whatever those are called.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Alike;
use crate::ir::{AdtId, AdtKind, Function, Intrinsic, Program, Rvalue, Ty};

pub(super) fn classify(program: &Program) -> Alike {
    let mut layouts =
        Layouts { program, named: named_types(program), first: FxHashMap::default(), known: FxHashMap::default() };
    program.adts.iter().map(|(id, _)| (id, layouts.first_like(id))).collect()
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
    kind: std::mem::Discriminant<AdtKind>,
    is_by_value: bool,
    cases: Vec<Vec<Ty>>,
}

impl Layouts<'_> {
    /// One type for all that are laid out like `ty`.
    fn canonical(&mut self, ty: &Ty) -> Ty {
        match ty {
            Ty::Adt(id, _) => Ty::adt(self.first_like(*id)),
            _ => ty.map_children(&mut |child| self.canonical(child)),
        }
    }

    fn first_like(&mut self, id: AdtId) -> AdtId {
        if let Some(&first) = self.known.get(&id).or(self.named.get(&id)) {
            return first;
        }
        // A type can mention itself, in the signature of a function that it holds. There it is like no other.
        self.known.insert(id, id);
        let adt = &self.program.adts[id];
        let cases =
            adt.cases.iter().map(|case| case.fields.iter().map(|it| self.canonical(&it.ty)).collect()).collect();
        let layout = Layout {
            kind: std::mem::discriminant(&adt.kind),
            is_by_value: self.program.by_value.contains_key(&id),
            cases,
        };
        let first = *self.first.entry(layout).or_insert(id);
        self.known.insert(id, first);
        first
    }
}
