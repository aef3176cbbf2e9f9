//! Resolves the types of fields, payloads, parameters and results.

use maxon_syntax::ast::{self, DeclKind, ExprKind, Literal};
use maxon_syntax::{Code, Diagnostic, Span};
use rayon::prelude::*;

use super::{Declarations, DefaultValue, FieldDecl, FunctionDecl, Resolver, ScopeId, Source};
use crate::findings::{Findings, error};
use crate::hir::{self, AdtId, AdtKind, FunctionId, IntType, Type};
use crate::types::Constant;

const FUNCTIONS_IN_A_JOB: usize = 256;

/// The parameters, the result and the error.
type Signature = (Vec<hir::Param>, Type, Option<Type>);

pub(super) fn resolve_all<'a>(decls: &mut Declarations<'a>, findings: &mut Findings) {
    let written = |(id, function): (FunctionId, &FunctionDecl<'a>)| match function.source {
        Source::Written(ast) => Some((id, function.scope, ast)),
        _ => None,
    };
    let functions: Vec<_> = decls.functions.iter().filter_map(written).collect();
    let resolve = |chunk: &[(FunctionId, ScopeId<'a>, &'a ast::Function)]| {
        let mut findings = Findings::default();
        let resolved: Vec<_> =
            chunk.iter().map(|&(id, scope, ast)| (id, ast, signature(decls, scope, ast, &mut findings))).collect();
        (resolved, findings)
    };
    for (resolved, mut found) in functions.par_chunks(FUNCTIONS_IN_A_JOB).map(resolve).collect::<Vec<_>>() {
        findings.copy_from(&mut found);
        resolved.into_iter().for_each(|(id, ast, signature)| function(decls, id, ast, signature, findings));
    }
    let requirements: Vec<_> = decls.requirements.iter().map(|(id, requirement)| (id, requirement.ast)).collect();
    for (id, ast) in requirements {
        let scope = decls.requirements[id].scope;
        let (params, result, throws) = signature(decls, scope, ast, findings);
        let requirement = &mut decls.program.requirements[id];
        requirement.params = params.iter().map(|param| param.ty.clone()).collect();
        (requirement.result, requirement.throws) = (result, throws);
        decls.requirements[id].params = params;
    }
    let adts: Vec<_> = decls.adts.iter().map(|(id, adt)| (id, adt.ast)).collect();
    for (id, decl) in adts {
        match &decl.kind {
            DeclKind::Record(record) if decls.is_record(id) => fields(decls, id, record, findings),
            DeclKind::Enum(ast) => cases(decls, id, ast, findings),
            _ => {}
        }
    }
}

pub(super) fn repeated(code: Code, what: &str, name: &str, span: Span, first: Span) -> Diagnostic {
    error(code, span, format!("{what} `{name}` is declared twice"))
        .with_label(first, "first declared here")
        .with_help("rename or remove one of them")
}

fn signature<'a>(
    decls: &Declarations<'a>,
    scope: ScopeId<'a>,
    ast: &ast::Function,
    findings: &mut Findings,
) -> Signature {
    let mut params = Vec::with_capacity(ast.params.len() + 1);
    if let Some(owner) = decls.scopes[scope].owner.filter(|_| !ast.is_static) {
        params.push(hir::Param { name: "self".into(), span: ast.name.span, ty: decls.self_type(owner) });
    }
    for param in &ast.params {
        let (name, span) = (decls.text(param.name), param.name.span);
        if let Some(first) = params.iter().find(|earlier| earlier.name == name && name != "_") {
            findings.report(repeated(Code::REPEATED_PARAMETER, "the parameter", name, span, first.span));
        }
        let ty = Resolver::new(decls, scope, findings).resolve(&param.ty);
        params.push(hir::Param { name: name.into(), span, ty });
    }
    let mut after_default = ast.params.iter().skip_while(|param| param.default.is_none());
    if let Some(param) = after_default.find(|param| param.default.is_none()) {
        let diagnostic =
            error(Code::UNSUPPORTED, param.name.span, "a parameter without a default follows one that has a default");
        findings.report(diagnostic.with_help("put the parameters with defaults last"));
    }
    let mut resolver = Resolver::new(decls, scope, findings);
    let result = ast.returns.as_ref().map_or(Type::Unit, |ty| resolver.resolve(ty));
    let is_requirement = matches!(ast.body, ast::FunctionBody::Required);
    (params, result, ast.throws.as_ref().map(|ty| resolver.thrown(ty, is_requirement)))
}

fn function<'a>(
    decls: &mut Declarations<'a>,
    id: FunctionId,
    ast: &'a ast::Function,
    (params, result, throws): Signature,
    findings: &mut Findings,
) {
    let scope = decls.functions[id].scope;
    let receivers = params.len() - ast.params.len();
    if ast.params.iter().any(|param| param.default.is_some()) {
        let mut defaults = vec![None; receivers];
        for (written, param) in ast.params.iter().zip(&params[receivers..]) {
            let name = format!("{}.{}", decls.program.functions[id].name, param.name);
            defaults.push(written.default.map(|value| match decls.files[param.span.file.index()].ast[value].kind {
                ExprKind::CallerLine => DefaultValue::CallerLine,
                ExprKind::CallerFile => DefaultValue::CallerFile,
                _ => DefaultValue::Computed(default_function(decls, name, param.span, scope, value, &param.ty)),
            }));
        }
        decls.functions[id].defaults = defaults;
    }
    let function = &mut decls.program.functions[id];
    (function.params, function.result, function.throws) = (params, result, throws);
    function.attributes.clone_from(&ast.attributes);
    match &ast.body {
        ast::FunctionBody::Intrinsic(name) => function.body = hir::FunctionBody::Intrinsic(name.clone()),
        ast::FunctionBody::Runtime { symbol, does } => {
            function.body = hir::FunctionBody::Runtime { symbol: symbol.clone(), does: does.clone() };
        }
        ast::FunctionBody::Extern(written) => {
            decls.program.functions[id].body = super::foreign::body(decls, id, ast, written, findings);
        }
        ast::FunctionBody::Block(_) | ast::FunctionBody::Required => {}
    }
}

fn default_function<'a>(
    decls: &mut Declarations<'a>,
    name: String,
    span: Span,
    scope: ScopeId<'a>,
    value: ast::ExprId,
    ty: &Type,
) -> FunctionId {
    let id = decls.add_function(name, span, scope, Source::Default(value));
    decls.program.functions[id].result = ty.clone();
    id
}

fn fields<'a>(decls: &mut Declarations<'a>, adt: AdtId, record: &'a ast::Record, findings: &mut Findings) {
    let scope = decls.adts[adt].scope;
    let mut fields: Vec<hir::Field> = Vec::new();
    for member in &record.members {
        let DeclKind::Field(field) = &member.kind else { continue };
        let (name, span) = (decls.text(field.name), field.name.span);
        let ty = match &field.ty {
            Some(ty) => Resolver::new(decls, scope, findings).resolve(ty),
            None => literal_type(decls, field, findings),
        };
        if let Some(&first) = decls.adts[adt].positions.get(name) {
            findings.report(repeated(Code::DECLARED_TWICE, "the field", name, span, fields[first as usize].span));
            continue;
        }
        let qualified = || format!("{}.{name}", decls.program.adts[adt].name);
        let default = field.default.map(|value| (value, qualified()));
        let default = default.map(|(value, name)| default_function(decls, name, span, scope, value, &ty));
        decls.adts[adt].positions.insert(name, fields.len() as u32);
        decls.adts[adt].fields.push(FieldDecl { visibility: member.visibility, default });
        fields.push(hir::Field { name: name.into(), span, ty, mutable: field.mutable });
    }
    let packed = packed_widths(decls, &fields).filter(|_| record.uses.is_empty());
    decls.program.adts[adt].kind = AdtKind::Record { fields, packed };
}

/// The type of a field that has only a default.
fn literal_type(decls: &Declarations<'_>, field: &ast::Field, findings: &mut Findings) -> Type {
    let default = field.default.map(|value| &decls.files[field.name.span.file.index()].ast[value].kind);
    match default {
        Some(ExprKind::Literal(literal)) if !matches!(literal, Literal::Limit(_)) => {
            if let Some(constant) = Constant::of(literal) {
                return constant.ty();
            }
        }
        Some(ExprKind::Error) => return Type::Error,
        _ => {}
    }
    let name = decls.text(field.name);
    let diagnostic = error(Code::NO_USABLE_VALUE, field.name.span, format!("the field `{name}` needs a type"))
        .with_note("only a number or `bool` literal gives a field its type");
    findings.report(diagnostic.with_help(format!("write `{name} as Type = …`")));
    Type::Error
}

/// The width of each field, if the record fits in one word.
fn packed_widths(decls: &Declarations<'_>, fields: &[hir::Field]) -> Option<Vec<u8>> {
    let width = |field: &hir::Field| match field.ty {
        _ if field.mutable => None,
        Type::Bool => Some(1),
        Type::Int(IntType { alias: Some(alias), .. }) => decls.ranges[alias].packed_width().map(|bits| bits as u8),
        _ => None,
    };
    let widths: Vec<u8> = fields.iter().map(width).collect::<Option<_>>()?;
    (1..=64).contains(&widths.iter().map(|&bits| usize::from(bits)).sum::<usize>()).then_some(widths)
}

fn cases<'a>(decls: &mut Declarations<'a>, adt: AdtId, ast: &'a ast::Enum, findings: &mut Findings) {
    let scope = decls.adts[adt].scope;
    let is_union = matches!(decls.program.adts[adt].kind, AdtKind::Union(_));
    let mut cases: Vec<hir::Case> = Vec::new();
    for case in &ast.cases {
        let (name, span) = (decls.text(case.name), case.name.span);
        let mut fields: Vec<hir::Field> = Vec::new();
        for (label, ty) in case.payload.iter().filter(|_| is_union) {
            let name = decls.text(*label);
            if let Some(first) = fields.iter().find(|earlier| earlier.name == name) {
                findings.report(repeated(Code::REPEATED_PARAMETER, "the payload", name, label.span, first.span));
            }
            let ty = Resolver::new(decls, scope, findings).resolve(ty);
            fields.push(hir::Field { name: name.into(), span: label.span, ty, mutable: true });
        }
        let first = *decls.adts[adt].positions.entry(name).or_insert(cases.len() as u32);
        if let Some(first) = cases.get(first as usize) {
            findings.report(repeated(Code::REPEATED_CASE, "the case", name, span, first.span));
        }
        cases.push(hir::Case { name: name.into(), span, fields });
    }
    decls.program.adts[adt].kind = if is_union { AdtKind::Union(cases) } else { AdtKind::Enum(cases) };
}
