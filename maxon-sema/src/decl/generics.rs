//! Gives each function with `uses` a scope of its own.
//!
//! Its type parameters are numbered after those of the type or interface around it. In
//! `type Box uses Item … function map(f function(Item) returns U) uses U`, `Item` is `Param(0)` and `U` is `Param(1)`.

use maxon_syntax::{Code, ast};

use super::interfaces::{implications, resolve_constraint};
use super::signatures::repeated;
use super::{Declarations, Scope, ScopeId, Source};
use crate::findings::{Findings, error};
use crate::hir::{FunctionId, Type};

pub(super) fn open_scopes(decls: &mut Declarations<'_>, findings: &mut Findings) {
    for (id, source) in decls.functions.iter().map(|(id, function)| (id, function.source)).collect::<Vec<_>>() {
        if let Source::Written(ast @ ast::Function { uses, .. }) = source
            && !uses.is_empty()
        {
            let scope = open_scope(decls, decls.functions[id].scope, ast, findings);
            decls.functions[id].scope = scope;
            decls.program.functions[id].type_param_count = decls.scopes[scope].params.len() as u32;
        }
    }
    for (id, ast) in decls.requirements.iter().map(|(id, requirement)| (id, requirement.ast)).collect::<Vec<_>>() {
        if let Some(first) = ast.uses.first() {
            let diagnostic =
                error(Code::UNSUPPORTED, first.span, "a requirement cannot have type parameters of its own");
            findings.report(
                diagnostic.with_help("give the interface an associated type, or move the method to an extension"),
            );
            decls.requirements[id].scope = open_scope(decls, decls.requirements[id].scope, ast, findings);
        }
    }
}

fn open_scope<'a>(
    decls: &mut Declarations<'a>,
    outer: ScopeId<'a>,
    ast: &ast::Function,
    findings: &mut Findings,
) -> ScopeId<'a> {
    let around = &decls.scopes[outer];
    let mut params = around.params.clone();
    for (position, &ident) in ast.uses.iter().enumerate() {
        let name = decls.text(ident);
        if params.contains(&name) {
            let first = ast.uses[..position].iter().find(|it| it.name == ident.name).map_or(around.span, |it| it.span);
            findings.report(repeated(Code::DECLARED_TWICE, "the type parameter", name, ident.span, first));
        }
        params.push(name);
    }
    let scope = decls.scopes.alloc(Scope { outer: Some(outer), ..Scope::new(ast.name.span, around.owner, params) });
    let conditions: Vec<_> =
        ast.constraints.iter().flat_map(|it| resolve_constraint(decls, scope, it, findings)).collect();
    decls.scopes[scope].assumptions = implications(decls, [&decls.scopes[outer].assumptions[..], &conditions].concat());
    decls.scopes[scope].conditions = conditions;
    scope
}

/// Reports each type parameter that no call could infer.
pub(super) fn check_inferable(decls: &Declarations<'_>, id: FunctionId, ast: &ast::Function, findings: &mut Findings) {
    let (function, scope) = (&decls.program.functions[id], &decls.scopes[decls.functions[id].scope]);
    let sources = function.params.iter().map(|param| &param.ty).chain(scope.conditions.iter().flat_map(|it| &it.args));
    for (&ident, position) in ast.uses.iter().zip(decls.outer_param_count(decls.functions[id].scope)..) {
        let is_repeat = scope.params[..position].contains(&decls.text(ident));
        let shows = |ty: &Type| *ty == Type::Param(position as u32) || *ty == Type::Error;
        if !is_repeat && !sources.clone().any(|ty| ty.contains(&shows)) {
            let message = format!("no parameter's type has `{}` in it, so no call can infer it", decls.text(ident));
            findings.report(error(Code::NOTHING_TO_INFER_FROM, ident.span, message).with_help("add such a parameter"));
        }
    }
}

impl<'a> Declarations<'a> {
    /// The scope of the file, type or extension that a scope lies in: itself, unless it is a generic function's.
    pub fn outer_scope(&self, scope: ScopeId<'a>) -> ScopeId<'a> {
        self.scopes[scope].outer.unwrap_or(scope)
    }

    /// How many type parameters a function declares with `uses`.
    pub fn own_type_params(&self, id: FunctionId) -> usize {
        if let Source::Written(ast) = self.functions[id].source { ast.uses.len() } else { 0 }
    }

    /// How many of a scope's type parameters are not a function's own.
    pub fn outer_param_count(&self, scope: ScopeId<'a>) -> usize {
        self.scopes[self.outer_scope(scope)].params.len()
    }
}
