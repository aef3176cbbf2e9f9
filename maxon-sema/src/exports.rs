//! The functions that a C library exports: the program's own top-level `public` ones, with their C types.

use maxon_syntax::ast::Visibility;
use maxon_syntax::{Code, Span};
use rustc_hash::FxHashMap;

use crate::decl::foreign::{self, Role};
use crate::decl::{Declarations, Item, Source};
use crate::findings::{Findings, error};
use crate::hir::{Export, FunctionBody, FunctionId};

/// What every library has, after its prefix.
const BUILT_IN: [&str; 3] = ["start", "stop", "error"];

/// In source order. One that C cannot call is reported and left out.
pub(crate) fn find(decls: &Declarations<'_>, findings: &mut Findings) -> Vec<Export> {
    let public = decls.names.all.iter().filter_map(|(_, entry)| match entry.item {
        Item::Function(id) if entry.visibility == Visibility::Public && !decls.is_library(entry.span.file) => Some(id),
        _ => None,
    });
    let mut public: Vec<FunctionId> = public.collect();
    public.sort_by_key(|&id| decls.program.functions[id].span);
    let mut taken = FxHashMap::default();
    public.into_iter().filter_map(|id| export(decls, id, &mut taken, findings)).collect()
}

fn export<'a>(
    decls: &'a Declarations<'_>,
    id: FunctionId,
    taken: &mut FxHashMap<&'a str, Span>,
    findings: &mut Findings,
) -> Option<Export> {
    let Source::Written(ast) = decls.functions[id].source else { return None };
    let (function, name) = (&decls.program.functions[id], decls.text(ast.name));
    let refusal = |code, problem: &str, help: &str| {
        error(code, function.span, format!("`{name}` cannot be exported to C: {problem}"))
            .with_help(format!("{help}, or remove `public`"))
    };
    let fault = if BUILT_IN.contains(&name) {
        refusal(Code::DECLARED_TWICE, "every library has a function of that name", "rename it")
    } else if let Some(first) = taken.insert(name, function.span) {
        refusal(Code::DECLARED_TWICE, "C has no overloads or namespaces", "rename it")
            .with_label(first, "this has the same name")
    } else if !name.is_ascii() {
        refusal(Code::UNSUPPORTED, "its name is not ASCII", "rename it")
    } else if function.type_param_count > 0 {
        refusal(Code::UNSUPPORTED, "it is generic", "export a function that calls it")
    } else if matches!(function.body, FunctionBody::Extern(_)) {
        return None;
    } else {
        let (params, result) = foreign::signature(decls, id, ast, |_| Role::Argument, findings)?;
        return Some(Export { function: id, name: name.into(), params, result });
    };
    findings.report(fault);
    None
}
