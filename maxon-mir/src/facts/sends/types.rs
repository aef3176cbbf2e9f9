//! What the type of a sent value says about its walk.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Path, Root, Selector};
use crate::ir::{Body, Function, Program, Rvalue, Service, Ty};

pub(super) struct Types<'a> {
    program: &'a Program,
    /// For each interface, the types that the program converts to it.
    conformers: FxHashMap<&'a Ty, FxHashSet<&'a Ty>>,
    /// The types of the states that are spawned.
    spawned: FxHashSet<&'a Ty>,
}

impl<'a> Types<'a> {
    pub fn of(program: &'a Program) -> Types<'a> {
        let mut types = Types { program, conformers: FxHashMap::default(), spawned: FxHashSet::default() };
        for body in program.functions.values().filter_map(Function::body) {
            types.note(body);
        }
        types
    }

    fn note(&mut self, body: &'a Body) {
        for operation in body.operations() {
            match (operation.rvalue, &body.locals[operation.target].ty) {
                (Rvalue::Wrap(value, _) | Rvalue::Use(value), interface @ Ty::Dynamic(_)) => {
                    self.conformers.entry(interface).or_default().insert(body.type_of(*value));
                }
                (Rvalue::Spawn(state), _) => _ = self.spawned.insert(body.type_of(state.value)),
                _ => {}
            }
        }
    }

    /// `ty` at the type arguments of each spawn of `service`, or itself if there is no service.
    pub fn instances(&self, ty: &Ty, service: Option<&Service>) -> Vec<Ty> {
        let Some(service) = service else { return vec![ty.clone()] };
        let at_spawn = |state: &&Ty| match state {
            Ty::Adt(adt, args) if *adt == service.adt => Some(ty.substitute(args)),
            _ => None,
        };
        let mut found: Vec<Ty> = self.spawned.iter().filter_map(at_spawn).collect();
        found.sort_by_cached_key(|ty| self.program.type_name(ty));
        found
    }

    /// Each type that may lie in a value of `ty`, behind an interface too, with one way to it. The nearest come first.
    pub fn inside(&self, ty: &Ty) -> Vec<(Path, Ty)> {
        let (mut found, mut seen) = (vec![(Path::of(Root::Param(0)), ty.clone())], FxHashSet::default());
        let mut next = 0;
        while let Some((path, ty)) = found.get(next).filter(|_| next < Program::MOST_TYPES).cloned() {
            next += 1;
            let mut held: Vec<(Path, Ty)> = match &ty {
                Ty::Array(element) => vec![(path.then(Selector::Element), (**element).clone())],
                Ty::Dynamic(_) => {
                    self.conformers.get(&ty).into_iter().flatten().map(|&it| (path.clone(), it.clone())).collect()
                }
                _ => {
                    self.program.members(&ty).into_iter().map(|it| (path.then(Selector::Member(it.0)), it.1)).collect()
                }
            };
            held.sort_by_cached_key(|(path, ty)| (path.clone(), self.program.type_name(ty)));
            found.extend(held.into_iter().filter(|(_, ty)| seen.insert(ty.clone())));
        }
        found
    }

    /// Whether the walk accepts every value of this type, since it copies whatever part of one has another owner.
    pub fn is_harmless(&self, ty: &Ty) -> bool {
        !self.inside(ty).iter().any(|(_, ty)| self.needs_one_owner(ty) || may_be_bound(ty))
    }

    /// Whether the walk stops at a record of this type that has an owner outside the value.
    pub fn needs_one_owner(&self, ty: &Ty) -> bool {
        self.program.is_mutable(ty) && !ty.is_text() && !matches!(ty, Ty::Dynamic(_))
    }

    /// Whether a value of type `holder` may keep alive a record that a value of type `sent` must own alone.
    pub fn may_share(&self, holder: &Ty, sent: &Ty) -> bool {
        let owned: Vec<_> = self.inside(sent).into_iter().filter(|(_, ty)| self.needs_one_owner(ty)).collect();
        let is_opaque = |ty: &Ty| matches!(ty, Ty::Function(_) | Ty::Promise(_));
        self.inside(holder).iter().any(|(_, ty)| is_opaque(ty) || owned.iter().any(|(_, owned)| owned.may_equal(ty)))
    }
}

/// Whether a value of this type may be one that never leaves its green thread.
pub(super) fn may_be_bound(ty: &Ty) -> bool {
    matches!(ty, Ty::Promise(_) | Ty::Function(_) | Ty::Resource | Ty::Param(_))
}
