//! What interfaces inherit, and what each scope's `where` clause lets its code assume.

use maxon_syntax::Code;
use maxon_syntax::ast;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use super::{Bound, Declarations, Owner, Resolver, ScopeId, Source};
use crate::findings::{Findings, error, suggest};
use crate::hir::{InterfaceId, Type, TypeConstructor};

/// Gives each interface its lineage, its associated types and its inherited requirements.
pub(super) fn link_parents(decls: &mut Declarations<'_>, findings: &mut Findings) {
    let mut graph = DiGraphMap::<InterfaceId, ()>::new();
    for (id, interface) in decls.interfaces.iter() {
        graph.add_node(id);
        for &parent in &interface.ast.extends {
            if let Some(parent) = Resolver::new(decls, interface.scope, findings).interface(parent) {
                graph.add_edge(id, parent, ());
            }
        }
    }
    for group in tarjan_scc(&graph) {
        let is_cycle = group.len() > 1 || graph.contains_edge(group[0], group[0]);
        if let Some(&first) = group.iter().min().filter(|_| is_cycle) {
            let interface = &decls.program.interfaces[first];
            findings.report(error(
                Code::CIRCULAR_DEFINITION,
                interface.span,
                format!("`{}` extends itself", interface.name),
            ));
        }
        for &id in &group {
            let parents: Vec<_> = graph.neighbors(id).filter(|_| !is_cycle).collect();
            inherit(decls, id, &parents);
        }
    }
    let extensions: Vec<_> = (decls.scopes.iter())
        .filter_map(|(id, scope)| match scope.owner {
            Some(Owner::Interface(interface)) => Some((id, decls.interfaces[interface].scope)),
            _ => None,
        })
        .collect();
    for (extension, original) in extensions {
        decls.scopes[extension].params = decls.scopes[original].params.clone();
    }
    for (id, function) in decls.functions.iter() {
        if let Source::Written(_) = function.source {
            decls.program.functions[id].type_param_count = decls.scopes[function.scope].params.len() as u32;
        }
    }
}

fn inherit(decls: &mut Declarations<'_>, id: InterfaceId, parents: &[InterfaceId]) {
    let params_of = |interface: InterfaceId| &decls.scopes[decls.interfaces[interface].scope].params[1..];
    let own = decls.interfaces[id].ast.uses.iter().map(|&name| decls.text(name));
    let mut params = vec!["Self"];
    for name in parents.iter().flat_map(|&parent| params_of(parent)).copied().chain(own) {
        if !params.contains(&name) {
            params.push(name);
        }
    }
    let position = |name| Type::Param(params.iter().position(|param| param == name).unwrap_or_default() as u32);
    let mut ancestors: Vec<_> = parents.iter().flat_map(|&it| &decls.interfaces[it].lineage).map(|it| it.0).collect();
    ancestors.sort();
    ancestors.dedup();
    let mut lineage = vec![(id, params[1..].iter().map(position).collect())];
    lineage.extend(ancestors.iter().map(|&ancestor| (ancestor, params_of(ancestor).iter().map(position).collect())));
    let inherited: Vec<_> = ancestors.iter().flat_map(|&ancestor| decls.own_requirements(ancestor)).collect();
    decls.program.interfaces[id].requirements.extend(inherited);
    let interface = &mut decls.interfaces[id];
    interface.lineage = lineage;
    interface.common_args = vec![Type::Unbound; params.len() - 1];
    decls.scopes[interface.scope].params = params;
}

/// Resolves every `where` clause.
pub(super) fn resolve_constraints(decls: &mut Declarations<'_>, findings: &mut Findings) {
    let scopes: Vec<_> = decls.scopes.iter().filter(|(_, scope)| scope.owner.is_some()).map(|(id, _)| id).collect();
    for &id in &scopes {
        let written = decls.scopes[id].constraints.iter();
        decls.scopes[id].conditions = written.flat_map(|it| resolve_constraint(decls, id, it, findings)).collect();
    }
    for id in scopes {
        let scope = &decls.scopes[id];
        let mut given = scope.conditions.clone();
        match scope.owner {
            Some(Owner::Interface(interface)) => {
                let args = decls.interfaces[interface].lineage[0].1.clone();
                given.push(Bound { subject: Type::Param(0), interface, args, span: scope.span });
            }
            Some(Owner::Type(TypeConstructor::Adt(adt))) if decls.adts[adt].scope != id => {
                given.extend_from_slice(&decls.scopes[decls.adts[adt].scope].conditions);
            }
            _ => {}
        }
        decls.scopes[id].assumptions = implications(decls, given);
    }
}

/// Reads an associated type that a program's `where` clause leaves out as the one that all conformers agree on.
pub(super) fn assume_common_args(decls: &mut Declarations<'_>) {
    for scope in decls.scopes.values_mut().filter(|scope| !decls.files[scope.file.index()].is_library) {
        for bound in scope.conditions.iter_mut().chain(&mut scope.assumptions) {
            let pairs = bound.args.iter_mut().zip(&decls.interfaces[bound.interface].common_args);
            pairs.filter(|(arg, _)| **arg == Type::Unbound).for_each(|(arg, common)| *arg = common.clone());
        }
    }
}

pub(super) fn resolve_constraint<'a>(
    decls: &Declarations<'a>,
    scope: ScopeId<'a>,
    constraint: &ast::Constraint,
    findings: &mut Findings,
) -> Vec<Bound> {
    let (name, params) = (decls.text(constraint.param), &decls.scopes[scope].params);
    let Some(position) = params.iter().position(|&param| param == name) else {
        let diagnostic =
            error(Code::UNKNOWN_TYPE, constraint.param.span, format!("`{name}` is not a type parameter here"));
        findings.report(suggest(diagnostic, name, params.iter().copied()));
        return Vec::new();
    };
    let bound = |applied: &ast::Applied| {
        let mut resolver = Resolver::new(decls, scope, findings);
        let (interface, mut args) = resolver.applied_interface(applied)?;
        let unwritten = resolver.same_named_args(&decls.scopes[decls.interfaces[interface].scope].params[1..]);
        args.extend(unwritten.into_iter().skip(args.len()));
        Some(Bound { subject: Type::Param(position as u32), interface, args, span: applied.span })
    };
    constraint.bounds.iter().filter_map(bound).collect()
}

/// The given bounds with those of every ancestor. The iterator of an `Iterable` is also an `Iterator`.
pub(super) fn implications(decls: &Declarations<'_>, given: Vec<Bound>) -> Vec<Bound> {
    let mut all: Vec<Bound> = Vec::new();
    for bound in given {
        for (interface, args) in decls.lineage(bound.interface, &bound.subject, &bound.args) {
            let iterator = match &args[..] {
                [element, iterator @ Type::Param(_)] if interface == decls.known.iterable => Some(Bound {
                    subject: iterator.clone(),
                    interface: decls.known.iterator,
                    args: vec![element.clone()],
                    span: bound.span,
                }),
                _ => None,
            };
            let direct = Bound { subject: bound.subject.clone(), interface, args, span: bound.span };
            for new in [direct].into_iter().chain(iterator) {
                if !all.iter().any(|old| old.subject == new.subject && old.interface == new.interface) {
                    all.push(new);
                }
            }
        }
    }
    all
}

impl Declarations<'_> {
    /// An interface and all that it extends, with the associated types that follow from `args`.
    pub fn lineage(&self, interface: InterfaceId, subject: &Type, args: &[Type]) -> Vec<(InterfaceId, Vec<Type>)> {
        let all: Vec<Type> = [subject].into_iter().chain(args).cloned().collect();
        let lineage = self.interfaces[interface].lineage.iter();
        lineage.map(|(id, args)| (*id, args.iter().map(|arg| arg.substitute(&all)).collect())).collect()
    }

    /// The requirements that an interface declares itself.
    pub fn own_requirements(&self, interface: InterfaceId) -> impl Iterator<Item = crate::hir::RequirementId> {
        let all = self.program.interfaces[interface].requirements.iter().copied();
        all.take_while(move |&requirement| self.program.requirements[requirement].interface == interface)
    }
}
