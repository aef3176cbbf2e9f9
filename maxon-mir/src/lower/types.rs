//! HIR types as MIR types: aliases and brands go, and the library's built-in records become primitives.

use std::sync::Arc;

use maxon_sema::hir::{self, KnownAdt, Type, TypeConstructor};

use super::same;
use crate::ir::{Head, Ty, Tys, Width};

pub(super) fn lower(source: &hir::Program, ty: &Type) -> Ty {
    let each = |types: &[Type]| lower_all(source, types);
    match ty {
        Type::Unit | Type::Never | Type::Error => Ty::Unit,
        Type::Bool => Ty::Bool,
        // No foreign code can take its address, so it is text that never changes, and cannot dangle.
        Type::CString => Ty::Character,
        Type::Int(int) => Ty::Int(match int.bytes {
            1 => Width::U8,
            2 => Width::U16,
            4 => Width::U32,
            _ => Width::I64,
        }),
        Type::Unbound => Ty::INT,
        Type::Float(_) => Ty::Float,
        Type::Adt(id, args, _) => match (source.adts[*id].known, &args[..]) {
            (Some(KnownAdt::String), _) => Ty::String,
            (Some(KnownAdt::Character), _) => Ty::Character,
            (Some(KnownAdt::Handle), _) => Ty::Resource,
            (Some(KnownAdt::SharedHandle), _) => Ty::SharedResource,
            (Some(KnownAdt::Array), [element]) => Ty::array(lower(source, element)),
            (Some(KnownAdt::Promise), [value, error]) => {
                Ty::promise(lower(source, value), (*error != Type::Never).then(|| lower(source, error)))
            }
            _ => Ty::Adt(same(*id), each(args)),
        },
        Type::Tuple(items) => Ty::Tuple(each(items)),
        Type::ErrorSet(members) => Ty::Sum(each(members)),
        Type::Interface(id, _) => Ty::Dynamic(Some(same(*id))),
        Type::Function(parts, _) => {
            let mut params = each(parts).to_vec();
            let result = params.pop().unwrap_or(Ty::Unit);
            Ty::function(params, result)
        }
        Type::Handle(id, args) => Ty::Handle(Arc::new(Ty::Adt(same(*id), each(service_args(source, *id, args))))),
        Type::Param(index) => Ty::Param(*index),
        Type::Count(count) => Ty::Count(u64::from(*count)),
    }
}

/// The type arguments of a service, which a bare handle type takes from the one instance that is spawned.
pub(super) fn service_args<'a>(source: &'a hir::Program, service: hir::AdtId, written: &'a [Type]) -> &'a [Type] {
    let spawned = || source.services.iter().find(|other| other.adt == service);
    written.contains(&Type::Unbound).then(spawned).flatten().map_or(written, |service| &service.type_args)
}

pub(super) fn lower_all(source: &hir::Program, types: &[Type]) -> Tys {
    if types.is_empty() { Tys::default() } else { types.iter().map(|ty| lower(source, ty)).collect() }
}

pub(super) fn head(source: &hir::Program, constructor: TypeConstructor) -> Head {
    match constructor {
        TypeConstructor::Int => Head::Int,
        TypeConstructor::Float => Head::Float,
        TypeConstructor::Bool => Head::Bool,
        TypeConstructor::Tuple(length) => Head::Tuple(length),
        TypeConstructor::Handle(id) => Head::Handle(same(id)),
        TypeConstructor::Adt(id) => match source.adts[id].known {
            Some(KnownAdt::String) => Head::String,
            Some(KnownAdt::Character) => Head::Character,
            Some(KnownAdt::Array) => Head::Array,
            _ => Head::Adt(same(id)),
        },
    }
}

/// The width in bits of each field, if `ty` is an inline packed record.
pub(super) fn packing<'a>(source: &'a hir::Program, ty: &Type) -> Option<&'a [u8]> {
    let Type::Adt(id, ..) = ty else { return None };
    let hir::AdtKind::Record { packed, .. } = &source.adts[*id].kind else { return None };
    packed.as_deref()
}
