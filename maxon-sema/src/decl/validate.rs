//! Rules on declarations as a whole: names that collide, instances that break a constraint, and tests.

use maxon_syntax::ast::Visibility;
use maxon_syntax::{Code, Span};
use rustc_hash::FxHashMap;

use super::signatures::repeated;
use super::{Declarations, Entry, Item, Owner, Scope, Source, generics};
use crate::findings::{Findings, error};
use crate::hir::{Brand, FunctionId, Type};
use crate::types::interchangeable;

pub(super) fn check(decls: &Declarations<'_>, findings: &mut Findings) {
    top_level_collisions(decls, findings);
    for (&(_, name), entries) in &decls.members {
        for (position, entry) in entries.iter().enumerate() {
            let mut earlier = entries[..position].iter();
            let same_side = |other: &Entry| decls.is_library(other.span.file) == decls.is_library(entry.span.file);
            if let Some(first) = earlier.find(|other| same_side(other) && collide(decls, other, entry)) {
                report_collision(name, entry, first, findings);
            }
        }
    }
    for alias in decls.aliases.iter().filter(|alias| !decls.is_library(alias.ast.name.span.file)) {
        if let Some(ty) = &alias.ty {
            check_instance(decls, ty, &decls.scopes[alias.scope], alias.ast.name.span, findings);
        }
    }
    for (id, declared) in decls.functions.iter().filter(|(id, _)| !decls.program.functions[*id].is_library) {
        let (Source::Written(ast), function) = (declared.source, &decls.program.functions[id]) else { continue };
        if !ast.uses.is_empty() {
            generics::check_inferable(decls, id, ast, findings);
            let written =
                function.params.iter().map(|param| (&param.ty, param.span)).chain([(&function.result, function.span)]);
            for (ty, span) in written.skip(function.has_receiver.into()).filter(|(ty, _)| ty.brand() == Brand::NONE) {
                check_instance(decls, ty, &decls.scopes[declared.scope], span, findings);
            }
        }
    }
    tests(decls, findings);
}

fn top_level_collisions(decls: &Declarations<'_>, findings: &mut Findings) {
    let mut types: FxHashMap<&str, Entry> = FxHashMap::default();
    let mut entries: Vec<_> = decls.names.all.iter().filter(|(_, entry)| !decls.is_library(entry.span.file)).collect();
    entries.sort_by_key(|(_, entry)| entry.span);
    for &(name, entry) in entries {
        let file = entry.span.file;
        let is_nominal = matches!(entry.item, Item::Adt(_) | Item::Interface(_));
        if is_nominal && decls.names.library(name).any(|item| decls.known.is_reserved(item)) {
            let diagnostic =
                error(Code::UNSUPPORTED, entry.span, format!("the language relies on the library's `{name}`"));
            findings.report(diagnostic.with_help("choose another name"));
        }
        let is_shared = entry.visibility != Visibility::Private;
        let is_neighbour = |other: &&Entry| match other.item {
            Item::Function(_) => decls.files[other.span.file.index()].directory == decls.files[file.index()].directory,
            item => is_nominal && item.is_type(),
        };
        let shared = if is_nominal || (is_shared && entry.item.is_function()) { decls.names.shared(name) } else { &[] };
        let namesake = types.get(name).filter(|_| is_nominal || (is_shared && entry.item.is_type()));
        let mut rivals =
            decls.names.in_file(file, name).iter().chain(shared.iter().filter(is_neighbour)).chain(namesake);
        if let Some(first) = rivals.find(|other| other.span < entry.span && collide(decls, other, &entry)) {
            report_collision(name, &entry, first, findings);
        } else if is_nominal {
            types.insert(name, entry);
        }
    }
}

fn collide(decls: &Declarations<'_>, a: &Entry, b: &Entry) -> bool {
    match (a.item, b.item) {
        (Item::Function(a), Item::Function(b)) => same_signature(decls, a, b),
        (Item::Global(_), Item::Global(_)) => true,
        (Item::Alias(_), Item::Alias(_)) => a.span.file == b.span.file,
        (a, b) => a.is_type() && b.is_type(),
    }
}

fn same_signature(decls: &Declarations<'_>, a: FunctionId, b: FunctionId) -> bool {
    let conditions = |id| {
        let scope = &decls.scopes[decls.functions[id].scope];
        let outer = scope.outer.iter().flat_map(|&outer| &decls.scopes[outer].conditions);
        outer.chain(&scope.conditions).map(|it| (&it.subject, it.interface))
    };
    let same_conditions = conditions(a).eq(conditions(b));
    let (a, b) = (&decls.program.functions[a], &decls.program.functions[b]);
    same_conditions
        && !b.is_synthetic
        && a.params.len() == b.params.len()
        && a.params.iter().zip(&b.params).all(|(a, b)| a.name == b.name && a.ty == b.ty && a.ty != Type::Error)
}

fn report_collision(name: &str, entry: &Entry, first: &Entry, findings: &mut Findings) {
    let (code, what) = match (first.item, entry.item) {
        (Item::Alias(_), Item::Alias(_)) => (Code::REPEATED_ALIAS, "the typealias"),
        (Item::Function(_), _) => (Code::DECLARED_TWICE, "the function"),
        _ => (Code::DECLARED_TWICE, "the name"),
    };
    findings.report(repeated(code, what, name, entry.span, first.span));
}

/// Checks the arguments of an instance, and of those written inside it, against their constraints.
fn check_instance(decls: &Declarations<'_>, ty: &Type, scope: &Scope<'_>, span: Span, findings: &mut Findings) {
    match ty {
        Type::Adt(..) => findings.diagnostics.extend(decls.unmet_constraint(ty, scope, span)),
        Type::Interface(interface, args) if !ty.is_generic() => {
            let common = &decls.interfaces[*interface].common_args;
            let is_own = !decls.is_library(decls.program.interfaces[*interface].span.file);
            for (claimed, bound) in args.iter().zip(common).filter(|(_, bound)| is_own && **bound != Type::Unbound) {
                let (code, holds) = match claimed {
                    Type::Unbound => continue,
                    Type::Interface(wanted, _) => {
                        (Code::BINDING_LACKS_INTERFACE, decls.conformance(bound, *wanted, &[]).is_some())
                    }
                    _ => (Code::NO_SUCH_CONFORMER, interchangeable(claimed, bound)),
                };
                if !holds {
                    let (claimed, bound) = (decls.show(claimed, scope), decls.show(bound, scope));
                    let name = decls.owner_name(Owner::Interface(*interface));
                    let message = format!("every conformer of `{name}` binds `{bound}`, which is no `{claimed}`");
                    findings.report(error(code, span, message).with_help(format!("write `{bound}` here")));
                }
            }
        }
        _ => {}
    }
    for arg in ty.args().iter().filter(|arg| matches!(arg, Type::Adt(.., Brand::NONE))) {
        check_instance(decls, arg, scope, span, findings);
    }
}

fn tests(decls: &Declarations<'_>, findings: &mut Findings) {
    let mut seen = FxHashMap::default();
    for test in &decls.program.tests {
        if !decls.sources.name(test.span.file).ends_with(".test.maxon") {
            let diagnostic = error(Code::MISPLACED_TEST, test.span, "a test can only be declared in a test file");
            findings.report(diagnostic.with_help("move it to a file whose name ends in `.test.maxon`"));
        }
        let key = test.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if let Some(first) = seen.insert((test.span.file, key), test.span) {
            let diagnostic = error(
                Code::TEST_NAMES_COLLIDE,
                test.span,
                "two tests of this file have names that differ only in punctuation",
            );
            findings.report(diagnostic.with_label(first, "this is the other").with_help("rename one of them"));
        }
    }
}
