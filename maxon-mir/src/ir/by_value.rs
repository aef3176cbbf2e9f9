//! Which records and unions need no object on the heap.
//!
//! Names share a record, but that shows only if something writes it, asks for its identity or counts its owners. A
//! type to which none of this happens anywhere in the program can be copied about like a number:
//!
//! ```text
//!   on the heap     [ • ]--> [ count | name | age ]        by value     [ name | age ]
//! ```
//!
//! A copy then shares the fields in place of the record, so a count step on it is a step on each counted field.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    AdtId, AdtKind, BinaryOp, Body, Code, Concurrency, Function, Intrinsic, Mode, Place, Program, Rvalue,
    StatementKind, Ty,
};

/// The size of the largest value. A larger one costs more to copy than to point to.
const MOST_WORDS: usize = 4;
/// The most count steps that one copy may take.
const MOST_COUNTS: usize = 2;

/// What a record or union that is held by value contains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByValue {
    /// Nothing that is counted.
    Plain,
    /// Some field that is counted.
    Counted,
}

/// What a value takes up where it is stored.
#[derive(Clone, Copy, Default)]
struct Size {
    words: usize,
    counts: usize,
}

impl Program {
    /// Those of the `wanted` types that can be held by value, if no others are. The program is monomorphic.
    pub(crate) fn types_by_value(&self, wanted: impl Fn(AdtId) -> bool) -> BTreeMap<AdtId, ByValue> {
        let mut pinned = self.types_with_addresses();
        pinned.extend(self.adts.iter().filter(|(id, _)| !wanted(*id)).map(|(id, _)| Ty::adt(id)));
        let mut sizer = Sizer { program: self, pinned, walked: self.walked_types(), known: FxHashMap::default() };
        let classify = |(id, _)| {
            let counts = sizer.by_value(id)?.counts;
            Some((id, if counts == 0 { ByValue::Plain } else { ByValue::Counted }))
        };
        self.adts.iter().filter_map(classify).collect()
    }

    /// `roots` and all that they may hold, behind an interface too.
    pub(crate) fn types_within(&self, roots: Vec<Ty>) -> FxHashSet<Ty> {
        let (mut found, mut pending) = (FxHashSet::default(), roots);
        while let Some(ty) = pending.pop() {
            if found.insert(ty.clone()) {
                let behind = self.dynamic_types.iter().filter(|_| matches!(ty, Ty::Dynamic(_)));
                pending.extend(behind.map(|held| held.ty.clone()).chain(self.components(&ty)));
            }
        }
        found
    }

    /// The types that the runtime may meet as it walks a graph, or that go to another green thread without a walk.
    pub(crate) fn walked_types(&self) -> FxHashSet<Ty> {
        let mut roots: Vec<Ty> = self.globals.values().filter(|it| it.frozen).map(|it| it.ty.clone()).collect();
        for body in self.functions.values().filter_map(Function::body) {
            for statement in body.statements() {
                if let StatementKind::Freeze(loan) = &statement.kind {
                    let locals = loan.roots.iter().map(|root| &root.0).chain(&loan.viewers);
                    roots.extend(locals.map(|&local| body.locals[local].ty.clone()));
                }
            }
            for operation in body.operations() {
                let entry = match operation.rvalue {
                    Rvalue::Send(message) | Rvalue::Request(message) => Some(message.handler.id),
                    Rvalue::Start(Concurrency::Task | Concurrency::Restart, call) => call.function(),
                    Rvalue::Spawn(_) => None,
                    _ => continue,
                };
                roots.extend(operation.rvalue.arguments().iter().map(|arg| body.type_of(arg.value).clone()));
                roots.extend(entry.into_iter().flat_map(|entry| signature(&self.functions[entry])));
            }
        }
        let mut found = self.types_within(roots);
        found.extend(self.leftover_types());
        found
    }

    /// The types that the walk may meet in an [`Intrinsic::Leftover`], where it also looks into closures.
    pub fn leftover_types(&self) -> FxHashSet<Ty> {
        let (mut roots, mut captures) = (Vec::new(), Vec::new());
        for body in self.functions.values().filter_map(Function::body) {
            for operation in body.operations() {
                match operation.rvalue {
                    Rvalue::Intrinsic(Intrinsic::Leftover, kept) => roots.push(body.type_of(kept[0]).clone()),
                    Rvalue::OwningClosure(_, args) => {
                        captures.extend(args.iter().map(|it| body.type_of(it.value).clone()))
                    }
                    _ => {}
                }
            }
        }
        let mut found = self.types_within(roots);
        if found.iter().any(|ty| matches!(ty, Ty::Function(_))) {
            found.extend(self.types_within(captures));
        }
        found
    }

    /// The types whose values have to be pointers.
    fn types_with_addresses(&self) -> FxHashSet<Ty> {
        let of_runtime = self.functions.values().filter(|function| matches!(function.code, Code::Runtime(_)));
        let mut found = self.types_within(of_runtime.flat_map(signature).collect());
        found.extend(self.dynamic_types.iter().map(|held| held.ty.clone()));
        for body in self.functions.values().filter_map(Function::body) {
            note_addresses(body, &mut |ty| _ = found.insert(ty.clone()));
        }
        found
    }
}

fn signature(function: &Function) -> impl Iterator<Item = Ty> {
    function.params.iter().map(|param| &param.ty).chain([&function.result]).chain(&function.error).cloned()
}

/// Notes what is written, is compared by identity, is the state of a service, or has NULL for a vacant element.
fn note_addresses(body: &Body, note: &mut impl FnMut(&Ty)) {
    for local in body.locals.values() {
        if let Ty::Handle(state) = &local.ty {
            note(state);
        }
    }
    for statement in body.statements() {
        if let StatementKind::Store(Place::Field(record, _), _) = statement.kind {
            note(&body.locals[record].ty);
        }
    }
    for operation in body.operations() {
        for arg in operation.rvalue.arguments() {
            if let Mode::Address(Place::Field(record, _)) = arg.mode {
                note(&body.locals[record].ty);
            }
        }
        match operation.rvalue {
            Rvalue::Binary(BinaryOp::Equal | BinaryOp::NotEqual, left, _) => note(body.type_of(*left)),
            Rvalue::Intrinsic(Intrinsic::Identical | Intrinsic::Address, operands) => note(body.type_of(operands[0])),
            Rvalue::Intrinsic(
                Intrinsic::ArrayExtendZeroed | Intrinsic::ArrayVacant | Intrinsic::CheckFilled,
                operands,
            ) => body.type_of(operands[0]).children().for_each(&mut *note),
            _ => {}
        }
    }
}

struct Sizer<'a> {
    program: &'a Program,
    pinned: FxHashSet<Ty>,
    walked: FxHashSet<Ty>,
    known: FxHashMap<AdtId, Option<Size>>,
}

impl Sizer<'_> {
    /// The size of such a value, unless it stays on the heap.
    fn by_value(&mut self, id: AdtId) -> Option<Size> {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        // So that a type which holds itself, in MIR that was written by hand, has a pointer somewhere.
        self.known.insert(id, None);
        let (adt, ty) = (&self.program.adts[id], Ty::adt(id));
        if self.pinned.contains(&ty) || matches!(adt.kind, AdtKind::Scalar(_)) {
            return None;
        }
        let mut size = Size::default();
        for case in &adt.cases {
            let parts: Vec<Size> = case.fields.iter().map(|field| self.size(&field.ty)).collect();
            size.words = size.words.max(parts.iter().map(|part| part.words).sum());
            size.counts = size.counts.max(parts.iter().map(|part| part.counts).sum());
        }
        size.words = (size.words + usize::from(adt.kind == AdtKind::Union)).max(1);
        // A walk counts the owners of whatever could be written. A send that it would refuse must still be refused.
        let is_seen_by_walk = self.walked.contains(&ty) && (size.counts > 0 || self.program.is_writable(&ty));
        let size = Some(size).filter(|_| size.words <= MOST_WORDS && size.counts <= MOST_COUNTS && !is_seen_by_walk);
        self.known.insert(id, size);
        size
    }

    fn size(&mut self, ty: &Ty) -> Size {
        match ty {
            Ty::Adt(id, _) => self.by_value(*id).unwrap_or(Size { words: 1, counts: 1 }),
            Ty::Dynamic(_) => Size { words: 2, counts: 1 },
            _ => Size { words: 1, counts: self.program.is_counted(ty).into() },
        }
    }
}
