//! Tuples are `Equatable`, `Hashable` and `Comparable` when their elements are.
//!
//! No source can extend every length of tuple, so this declares what such extensions would, for the lengths that the
//! program writes. The bodies are in `body::tuples`.

use maxon_syntax::ast::Visibility;

use super::{Bound, Conformance, Declarations, Entry, Item, Owner, Scope, Source, member};
use crate::hir::{InterfaceId, Param, Type, TypeConstructor};
use crate::types::MAX_TYPE_SIZE;

/// A method that the compiler writes for tuples.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TupleMethod {
    Equals,
    Compare,
    Hash,
    TableHash,
}

impl TupleMethod {
    pub fn name(self) -> &'static str {
        match self {
            TupleMethod::Equals => member::EQUALS,
            TupleMethod::Compare => member::COMPARE,
            TupleMethod::Hash => member::HASH,
            TupleMethod::TableHash => member::TABLE_HASH,
        }
    }
}

pub(super) fn add_conformances(decls: &mut Declarations<'_>) {
    let lengths = decls.influence.tuple_lengths.clone();
    let known = &decls.known;
    let extensions: [(InterfaceId, &[TupleMethod]); 3] = [
        (known.equatable, &[TupleMethod::Equals]),
        (known.comparable, &[TupleMethod::Compare]),
        (known.hashable, &[TupleMethod::Hash, TupleMethod::TableHash]),
    ];
    for &length in lengths.range(..MAX_TYPE_SIZE) {
        for (interface, methods) in extensions {
            extend(decls, length, interface, methods);
        }
    }
}

fn extend(decls: &mut Declarations<'_>, length: usize, interface: InterfaceId, methods: &[TupleMethod]) {
    let (tuple, span) = (TypeConstructor::Tuple(length as u32), decls.program.interfaces[interface].span);
    let (owner, own) = (Owner::Type(tuple), decls.self_type(Owner::Type(tuple)));
    let bound = |element: &Type| Bound { subject: element.clone(), interface, args: Vec::new(), span };
    let conditions: Vec<_> = own.args().iter().map(bound).collect();
    let scope = Scope {
        conditions: conditions.clone(),
        assumptions: conditions.clone(),
        ..Scope::new(span, Some(owner), vec!["_"; length])
    };
    let scope = decls.scopes.alloc(scope);
    decls.conformances.insert((tuple, interface), Conformance { args: Vec::new(), conditions, span });
    decls.program.interfaces[interface].conformers.push(tuple);
    for &method in methods {
        let name = method.name();
        let Some(&Entry { item: Item::Requirement(required), span, .. }) =
            decls.members(Owner::Interface(interface), name).first()
        else {
            continue;
        };
        let of_tuple = |ty: &Type| ty.substitute(std::slice::from_ref(&own));
        let params =
            decls.requirements[required].params.iter().map(|it| Param { ty: of_tuple(&it.ty), ..it.clone() }).collect();
        let result = of_tuple(&decls.program.requirements[required].result);
        let id = decls.add_function(format!("tuple.{name}"), span, scope, Source::Tuple(method));
        let function = &mut decls.program.functions[id];
        (function.has_receiver, function.params, function.result) = (true, params, result);
        let entry = Entry { item: Item::Function(id), visibility: Visibility::Public, span };
        decls.members.entry((owner, name)).or_default().push(entry);
    }
}
