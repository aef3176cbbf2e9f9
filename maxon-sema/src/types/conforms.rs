//! Whether a type conforms to an interface, can be cloned, or meets its own constraints.

use maxon_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::interchangeable;
use crate::decl::{Bound, Declarations, Item, Owner, Scope, member};
use crate::findings::error;
use crate::hir::{AdtId, AdtKind, FunctionBody, FunctionId, InterfaceId, KnownAdt, Type, TypeConstructor};

impl Declarations<'_> {
    /// The associated types with which `ty` conforms, if it does, given what is assumed of the type parameters.
    pub fn conformance(&self, ty: &Type, interface: InterfaceId, assumptions: &[Bound]) -> Option<Vec<Type>> {
        let found = match ty {
            Type::Error | Type::Unbound => Some(vec![ty.clone(); self.interfaces[interface].common_args.len()]),
            Type::Param(_) => {
                let bound = assumptions.iter().find(|bound| bound.subject == *ty && bound.interface == interface);
                return bound.map(|bound| bound.args.clone());
            }
            Type::Interface(own, args) => {
                self.lineage(*own, ty, args).into_iter().find(|(id, _)| *id == interface).map(|(_, args)| args)
            }
            _ => {
                let conformance = self.conformances.get(&(ty.constructor()?, interface));
                let holds = |bound: &Bound| self.holds(bound, ty.args(), assumptions);
                let conformance = conformance.filter(|conformance| conformance.conditions.iter().all(holds));
                conformance.map(|it| it.args.iter().map(|arg| arg.instantiate(ty.args(), ty.brand())).collect())
            }
        };
        let is_cloneable = || interface == self.known.cloneable && self.clone_obstacle(ty).is_none();
        found.or_else(|| is_cloneable().then(Vec::new))
    }

    /// Whether a bound holds once its parameters are replaced by `args`.
    pub fn holds(&self, bound: &Bound, args: &[Type], assumptions: &[Bound]) -> bool {
        self.conformance(&bound.subject.substitute(args), bound.interface, assumptions).is_some_and(|actual| {
            let agree = |(wanted, actual): (&Type, &Type)| {
                let wanted = wanted.substitute(args);
                wanted == Type::Unbound || *actual == Type::Unbound || interchangeable(&wanted, actual)
            };
            bound.args.iter().zip(&actual).all(agree)
        })
    }

    /// The error for the first constraint of a generic type that this instance of it breaks.
    pub fn unmet_constraint(&self, instance: &Type, scope: &Scope<'_>, span: Span) -> Option<Diagnostic> {
        let Type::Adt(adt, args, _) = instance else { return None };
        let conditions = &self.scopes[self.adts[*adt].scope].conditions;
        let bound = conditions.iter().find(|bound| !self.holds(bound, args, &scope.assumptions))?;
        Some(self.unmet_bound(&self.program.adts[*adt].name, bound, args, scope, span))
    }

    /// The error for giving `args` to the generic type or function `name`, whose `where` clause has `bound`.
    pub fn unmet_bound(&self, name: &str, bound: &Bound, args: &[Type], scope: &Scope<'_>, span: Span) -> Diagnostic {
        let subject = bound.subject.substitute(args);
        let wanted = Type::Interface(bound.interface, bound.args.iter().map(|arg| arg.substitute(args)).collect());
        let (shown, wanted) = (self.show(&subject, scope), self.show(&wanted, scope));
        let conforms = self.conformance(&subject, bound.interface, &scope.assumptions).is_some();
        let message = format!("`{name}` needs a type that is `{wanted}`, and `{shown}` is not");
        let mut diagnostic =
            error(if conforms { Code::CONSTRAINT_CONTRADICTED } else { Code::UNMET_CONSTRAINT }, span, message);
        if !self.is_library(bound.span.file) {
            diagnostic = diagnostic.with_label(bound.span, "required here");
        }
        match subject {
            Type::Param(_) => {
                let place = if scope.outer.is_some() { "function" } else { "type" };
                diagnostic.with_help(format!("add `where {shown} is {wanted}` to the enclosing {place}"))
            }
            Type::Adt(adt, ..) if !conforms && !self.program.adts[adt].is_library => {
                diagnostic.with_help(format!("add `implements {wanted}` to `{shown}`"))
            }
            _ => diagnostic,
        }
    }

    /// The `clone` that a type declares in Maxon, which replaces the built-in one.
    pub fn written_clone(&self, adt: AdtId) -> Option<FunctionId> {
        self.members(adt.into(), member::CLONE).iter().find_map(|entry| {
            let Item::Function(id) = entry.item else { return None };
            let function = &self.program.functions[id];
            let is_clone = function.has_receiver
                && function.params.len() == 1
                && function.throws.is_none()
                && interchangeable(&function.result, &function.params[0].ty);
            (is_clone && !matches!(function.body, FunctionBody::Intrinsic(_) | FunctionBody::Runtime { .. }))
                .then_some(id)
        })
    }

    /// A part of `ty` that cannot be cloned. Type parameters inside a type count as cloneable.
    pub fn clone_obstacle(&self, ty: &Type) -> Option<Type> {
        let has_own_clone = |adt: AdtId| !self.program.adts[adt].is_library && self.written_clone(adt).is_some();
        self.part_among(ty, &[KnownAdt::Handle, KnownAdt::Promise], has_own_clone)
    }

    /// A part of `ty` that cannot cross a message, and so neither can any clone of it.
    pub fn send_obstacle(&self, ty: &Type) -> Option<Type> {
        self.part_among(ty, &[KnownAdt::Handle, KnownAdt::Promise, KnownAdt::CPointer], |_| false)
    }

    /// A part of `ty` of one of these kinds, without looking inside the types that are `opaque`.
    fn part_among(&self, ty: &Type, kinds: &[KnownAdt], opaque: impl Fn(AdtId) -> bool) -> Option<Type> {
        let mut pending = vec![ty.clone()];
        let mut seen = FxHashSet::default();
        while let Some(ty) = pending.pop() {
            match &ty {
                Type::Adt(adt, ..) => {
                    if self.program.adts[*adt].known.is_some_and(|known| kinds.contains(&known)) {
                        return Some(ty);
                    }
                    if !opaque(*adt) {
                        pending.extend(ty.args().iter().cloned());
                        if seen.insert(Owner::from(*adt)) {
                            pending.extend(self.parts(*adt).map(|field| field.ty.clone()));
                        }
                    }
                }
                Type::Tuple(items) => pending.extend(items.iter().cloned()),
                Type::Interface(id, _) if seen.insert(Owner::Interface(*id)) => {
                    let conformers = self.program.interfaces[*id].conformers.iter();
                    pending.extend(conformers.map(|&conformer| self.self_type(Owner::Type(conformer))));
                }
                _ => {}
            }
        }
        None
    }

    pub fn is_packed(&self, ty: &Type) -> bool {
        ty.adt_id().is_some_and(|adt| self.is_record(adt)) && self.is_scalar(ty)
    }

    /// Whether values of this type are plain words that are copied, not counted.
    pub fn is_scalar(&self, ty: &Type) -> bool {
        match ty.constructor() {
            Some(TypeConstructor::Adt(adt)) => match &self.program.adts[adt].kind {
                AdtKind::Record { packed, .. } => packed.is_some(),
                AdtKind::Enum(_) => true,
                AdtKind::Union(cases) => cases.iter().all(|case| case.fields.is_empty()),
            },
            _ => matches!(ty, Type::Int(_) | Type::Float(_) | Type::Bool),
        }
    }
}
