//! Where a program starts: in `main`, or in another function that is chosen by name, as a task is.

use maxon_syntax::{Code, Diagnostic};

use crate::Options;
use crate::decl::{Declarations, Item};
use crate::findings::{Findings, error};
use crate::hir::{Function, FunctionId, Program, Type};

pub(crate) const MAIN: &str = "main";

/// Every reason why a program cannot start in `function`: it must take nothing, return `ExitCode` and not throw.
pub fn entry_faults(program: &Program, function: &Function) -> Vec<Diagnostic> {
    let (name, mut faults) = (&function.name, Vec::new());
    // A program may declare an `ExitCode` of its own, so the name is what counts.
    let result = function.result.alias().map(|alias| program.aliases[alias].name.as_str());
    if result != Some("ExitCode") && function.result != Type::Error {
        let fault = error(Code::MAIN_SIGNATURE, function.span, format!("`{name}` must return `ExitCode`"));
        faults.push(fault.with_help(form(name)));
    } else if let Some(param) = function.params.first() {
        let fault = error(Code::MAIN_SIGNATURE, param.span, format!("`{name}` takes no parameters"));
        faults.push(fault.with_help("read the arguments with `CommandLine.args()`"));
    }
    if function.throws.is_some() {
        let message = format!("`{name}` cannot throw, because nothing could catch the error");
        faults.push(error(Code::MAIN_THROWS, function.span, message).with_help("handle each error with `otherwise`"));
    }
    faults
}

fn form(name: &str) -> String {
    format!("declare it as `function {name}() returns ExitCode`")
}

/// The function to start in. A `main` follows the rules even if the program starts elsewhere.
pub(crate) fn find(decls: &Declarations<'_>, options: &Options, findings: &mut Findings) -> Option<FunctionId> {
    let (functions, name) = (&decls.program.functions, options.entry.as_deref().unwrap_or(MAIN));
    let main = main(decls, findings);
    let entry = if name == MAIN { main } else { named(decls, name).min_by_key(|&id| functions[id].params.len()) };
    for id in main.into_iter().chain(entry.filter(|_| name != MAIN)) {
        findings.diagnostics.extend(entry_faults(&decls.program, &functions[id]));
    }
    if entry.is_none() && options.needs_main && !decls.files.iter().any(|file| file.ast.damaged) {
        let fault = Diagnostic::new(Code::NO_MAIN, None, format!("the program has no `{name}` function"));
        findings.report(fault.with_help(form(name)));
    }
    entry
}

/// The first `main`. Unlike other functions, it cannot be overloaded or declared again in another file.
fn main(decls: &Declarations<'_>, findings: &mut Findings) -> Option<FunctionId> {
    let (functions, mut mains) = (&decls.program.functions, named(decls, MAIN));
    let first = mains.next()?;
    for other in mains.map(|other| functions[other].span) {
        if !findings.diagnostics.iter().any(|reported| reported.span == Some(other)) {
            let diagnostic = error(Code::DECLARED_TWICE, other, "the program has two `main` functions");
            findings.report(diagnostic.with_label(functions[first].span, "this is the other"));
        }
    }
    Some(first)
}

/// The program's own top-level functions of this name.
fn named(decls: &Declarations<'_>, wanted: &str) -> impl Iterator<Item = FunctionId> {
    decls.names.all.iter().filter_map(move |&(name, entry)| match entry.item {
        Item::Function(id) if name == wanted && !decls.is_library(entry.span.file) => Some(id),
        _ => None,
    })
}
