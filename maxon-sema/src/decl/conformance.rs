//! Records which types conform to which interfaces, and finds the function that meets each requirement.

use maxon_syntax::{Code, Diagnostic};

use super::{Conformance, Declarations, Entry, Item, Owner, Resolver, ScopeId, Source, member};
use crate::findings::{Findings, error, quoted_list};
use crate::hir::{AdtKind, FunctionId, InterfaceId, RequirementId, Type, TypeConstructor};
use crate::types::{identical, interchangeable};

/// Enters what every `implements` clause claims, and what enums have without one.
pub(super) fn register(decls: &mut Declarations<'_>, findings: &mut Findings) {
    for id in decls.scopes.iter().map(|(id, _)| id).collect::<Vec<_>>() {
        let mut written = decls.scopes[id].implements.iter();
        while let Some(applied) = written.next() {
            let Some((interface, mut args)) = Resolver::new(decls, id, findings).applied_interface(applied) else {
                continue;
            };
            let span = decls.scopes[id].span;
            let Some(Owner::Type(conformer)) = decls.scopes[id].owner else {
                let diagnostic =
                    error(Code::UNSUPPORTED, applied.span, "an extension of an interface cannot add a conformance");
                findings.report(diagnostic.with_help("write `extends` on the interface instead"));
                continue;
            };
            let names = &decls.scopes[decls.interfaces[interface].scope].params[1..];
            if !args.is_empty() && !decls.sources.snippet(applied.span).ends_with(')') {
                let continued = written.by_ref().take(names.len() - args.len());
                args.extend(continued.map(|next| Resolver::new(decls, id, findings).continued_argument(next)));
            }
            if args.len() < names.len() {
                let name = &decls.program.interfaces[interface].name;
                let message = format!("nothing binds {} of `{name}`", quoted_list(&names[args.len()..]));
                let help = format!("write `{name} with ({})`, naming a type for each", names.join(", "));
                findings.report(error(Code::UNMET_REQUIREMENT, span, message).with_help(help));
                args.resize(names.len(), Type::Error);
            }
            add(decls, id, conformer, interface, &args, findings);
        }
    }
    for (adt, scope) in decls.adts.iter().map(|(id, adt)| (id, adt.scope)).collect::<Vec<_>>() {
        if matches!(decls.program.adts[adt].kind, AdtKind::Enum(_)) {
            for interface in [decls.known.equatable, decls.known.hashable] {
                add(decls, scope, TypeConstructor::Adt(adt), interface, &[], findings);
            }
        }
    }
    add_undeclared_iterators(decls, findings);
    for id in decls.interfaces.iter().map(|(id, _)| id).collect::<Vec<_>>() {
        decls.interfaces[id].common_args = common_args(decls, id);
    }
}

fn add<'a>(
    decls: &mut Declarations<'a>,
    scope: ScopeId<'a>,
    conformer: TypeConstructor,
    interface: InterfaceId,
    args: &[Type],
    findings: &mut Findings,
) {
    let (span, conditions) = (decls.scopes[scope].span, decls.scopes[scope].conditions.clone());
    for (interface, args) in decls.lineage(interface, &decls.self_type(Owner::Type(conformer)), args) {
        match decls.conformances.get(&(conformer, interface)) {
            Some(earlier) if !earlier.args.iter().zip(&args).all(|(a, b)| interchangeable(a, b)) => {
                let name = &decls.program.interfaces[interface].name;
                let message = format!("this type conforms to `{name}` twice, with different associated types");
                findings.report(
                    error(Code::CONFLICTING_CONFORMANCES, span, message).with_help("bind them alike on both routes"),
                );
            }
            Some(_) => {}
            None => {
                let conformance = Conformance { args, conditions: conditions.clone(), span };
                decls.conformances.insert((conformer, interface), conformance);
                decls.program.interfaces[interface].conformers.push(conformer);
            }
        }
    }
}

/// Makes the iterator of each `Iterable` an `Iterator`, which it need not declare.
fn add_undeclared_iterators(decls: &mut Declarations<'_>, findings: &mut Findings) {
    let (iterable, iterator) = (decls.known.iterable, decls.known.iterator);
    for conformer in decls.program.interfaces[iterable].conformers.clone() {
        if let [element, Type::Adt(adt, args, _)] = &decls.conformances[&(conformer, iterable)].args.clone()[..]
            && args.iter().zip(0..).all(|(arg, position)| *arg == Type::Param(position))
            && !element.contains(&|ty| matches!(*ty, Type::Param(position) if position as usize >= args.len()))
            && !decls.conformances.contains_key(&(TypeConstructor::Adt(*adt), iterator))
        {
            let element = std::slice::from_ref(element);
            add(decls, decls.adts[*adt].scope, TypeConstructor::Adt(*adt), iterator, element, findings);
        }
    }
}

/// The associated types on which the program's conformers, or failing those the library's, all agree.
fn common_args(decls: &Declarations<'_>, id: InterfaceId) -> Vec<Type> {
    let conformers = decls.program.interfaces[id].conformers.iter();
    let mut all: Vec<&Conformance> = conformers.map(|&conformer| &decls.conformances[&(conformer, id)]).collect();
    if all.iter().any(|conformance| !decls.is_library(conformance.span.file)) {
        all.retain(|conformance| !decls.is_library(conformance.span.file));
    }
    let agreed = |position: usize| {
        let first = &all.first()?.args[position];
        let is_common = all.iter().all(|conformance| identical(&conformance.args[position], first));
        (is_common && !first.is_generic()).then(|| first.clone())
    };
    (0..decls.interfaces[id].common_args.len()).map(|position| agreed(position).unwrap_or(Type::Unbound)).collect()
}

/// Finds what meets every requirement of every conformance.
pub(super) fn verify(decls: &mut Declarations<'_>, findings: &mut Findings) {
    let mut found = Vec::new();
    for (interface, declared) in decls.program.interfaces.iter() {
        for &conformer in &declared.conformers {
            for requirement in decls.own_requirements(interface) {
                match implementation(decls, conformer, requirement) {
                    Ok(function) => found.extend(function.map(|function| ((conformer, requirement), function))),
                    Err(diagnostic) => findings.report(diagnostic),
                }
            }
        }
    }
    for ((conformer, requirement), (mut function, type_args)) in found {
        decls.functions[function].is_witness = true;
        if let Some(thrown @ Type::Interface(..)) = decls.program.requirements[requirement].throws.clone() {
            function = adapter(decls, function, thrown);
        }
        decls.implementations.insert((conformer, requirement), (function, type_args));
    }
}

/// Declares a function like `target` that throws `thrown` instead.
fn adapter(decls: &mut Declarations<'_>, target: FunctionId, thrown: Type) -> FunctionId {
    let like = decls.program.functions[target].clone();
    let id = decls.add_function(like.name, like.span, decls.functions[target].scope, Source::Adapter(target));
    let adapter = &mut decls.program.functions[id];
    (adapter.has_receiver, adapter.params) = (like.has_receiver, like.params);
    (adapter.result, adapter.throws) = (like.result, Some(thrown));
    id
}

/// The member or extension method that meets a requirement. There is none for the built-in `clone`.
fn implementation(
    decls: &Declarations<'_>,
    conformer: TypeConstructor,
    id: RequirementId,
) -> Result<Option<(FunctionId, Vec<Type>)>, Diagnostic> {
    let requirement = &decls.program.requirements[id];
    let conformance = &decls.conformances[&(conformer, requirement.interface)];
    let (owner, name) = (Owner::Type(conformer), decls.text(decls.requirements[id].ast.name));
    let own = decls.self_type(owner);
    let args: Vec<Type> = [&own].into_iter().chain(&conformance.args).cloned().collect();
    let functions = |entry: &Entry| if let Item::Function(id) = entry.item { Some(id) } else { None };
    let mut members: Vec<_> = decls.members(owner, name).iter().filter_map(functions).collect();
    members.sort_by_key(|&function| decls.program.functions[function].is_library);
    // A program that replaces a type's `hash` also replaces the faster one that the library keeps for its tables.
    let replaces_hash = || decls.members(owner, member::HASH).iter().any(|entry| !decls.is_library(entry.span.file));
    if name == member::TABLE_HASH && replaces_hash() {
        members.clear();
    }
    let own_members = members.iter().map(|&function| (function, own.args().to_vec()));
    let inherited = decls.extension_methods.get(name).into_iter().flatten().filter_map(|(interface, entry)| {
        let args = &decls.conformances.get(&(conformer, *interface))?.args;
        Some((functions(entry)?, [&own].into_iter().chain(args).cloned().collect()))
    });
    let mut candidates = own_members.chain(inherited);
    if let Some(found) = candidates.find(|(function, type_args)| meets(decls, *function, type_args, id, &args)) {
        return Ok(Some(found));
    }
    if members.is_empty() && requirement.interface == decls.known.cloneable && decls.clone_obstacle(&own).is_none() {
        return Ok(None);
    }
    let (type_name, interface) = (decls.owner_name(owner), &decls.program.interfaces[requirement.interface].name);
    let mut diagnostic = match members.first() {
        None => error(
            Code::UNMET_REQUIREMENT,
            conformance.span,
            format!("`{type_name}` lacks `{name}`, which `{interface}` requires"),
        ),
        Some(&near) => error(
            Code::UNMET_REQUIREMENT,
            conformance.span,
            format!("`{type_name}.{name}` is not what `{interface}` requires"),
        )
        .with_label(decls.program.functions[near].span, "this has another signature"),
    };
    if !decls.is_library(requirement.span.file) {
        diagnostic = diagnostic.with_label(requirement.span, "required here");
    }
    Err(diagnostic.with_help(format!("declare `{}`", wanted_signature(decls, conformer, id, &args))))
}

fn meets(decls: &Declarations<'_>, function: FunctionId, type_args: &[Type], id: RequirementId, args: &[Type]) -> bool {
    let (function, requirement) = (&decls.program.functions[function], &decls.program.requirements[id]);
    let agree = |have: &Type, want: &Type| interchangeable(&have.substitute(type_args), &want.substitute(args));
    let errors_agree = match (&function.throws, &requirement.throws) {
        (Some(have), Some(Type::Interface(error, _))) => decls.conformance(have, *error, &[]).is_some(),
        (None, None) => true,
        (Some(have), Some(want)) => agree(have, want),
        _ => false,
    };
    function.type_param_count as usize == type_args.len()
        && function.has_receiver == requirement.has_receiver
        && function.params.len() == requirement.params.len()
        && function.params.iter().zip(&requirement.params).all(|(have, want)| agree(&have.ty, want))
        && agree(&function.result, &requirement.result)
        && errors_agree
}

fn wanted_signature(decls: &Declarations<'_>, conformer: TypeConstructor, id: RequirementId, args: &[Type]) -> String {
    let requirement = &decls.program.requirements[id];
    let params = match conformer {
        TypeConstructor::Adt(adt) => &decls.scopes[decls.adts[adt].scope].params[..],
        _ => &[],
    };
    let show = |ty: &Type| decls.show_with(&ty.substitute(args), params);
    let written = decls.requirements[id].params.iter().skip(requirement.has_receiver.into());
    let written: Vec<_> = written.map(|param| format!("{} {}", param.name, show(&param.ty))).collect();
    let prefix = if requirement.has_receiver { "" } else { "static " };
    let returns = Some(&requirement.result).filter(|&ty| *ty != Type::Unit).map(|ty| format!(" returns {}", show(ty)));
    let throws = requirement.throws.as_ref().map(|ty| format!(" throws {}", show(ty)));
    let (returns, throws) = (returns.unwrap_or_default(), throws.unwrap_or_default());
    format!("{prefix}function {}({}){returns}{throws}", requirement.name, written.join(", "))
}
