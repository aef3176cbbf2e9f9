//! The rules on `main`.

use maxon_syntax::{Code, Diagnostic};

use crate::decl::{Declarations, Item};
use crate::findings::{Findings, error};
use crate::hir::{FunctionId, Type};

const FORM: &str = "declare it as `function main() returns ExitCode`";

pub(crate) fn find(decls: &Declarations<'_>, is_needed: bool, findings: &mut Findings) -> Option<FunctionId> {
    let mut mains = decls.names.all.iter().filter_map(|&(name, entry)| match entry.item {
        Item::Function(id) if name == "main" && !decls.is_library(entry.span.file) => Some(id),
        _ => None,
    });
    let Some(id) = mains.next() else {
        if is_needed && !decls.files.iter().any(|file| file.ast.damaged) {
            findings.report(Diagnostic::new(Code::NO_MAIN, None, "the program has no `main` function").with_help(FORM));
        }
        return None;
    };
    let main = &decls.program.functions[id];
    for other in mains.map(|other| decls.program.functions[other].span) {
        if !findings.diagnostics.iter().any(|reported| reported.span == Some(other)) {
            let diagnostic = error(Code::DECLARED_TWICE, other, "the program has two `main` functions");
            findings.report(diagnostic.with_label(main.span, "this is the other"));
        }
    }
    let result = main.result.alias().map(|alias| decls.program.aliases[alias].name.as_str());
    if result != Some("ExitCode") && main.result != Type::Error {
        findings.report(error(Code::MAIN_SIGNATURE, main.span, "`main` must return `ExitCode`").with_help(FORM));
    } else if let Some(param) = main.params.first() {
        let diagnostic = error(Code::MAIN_SIGNATURE, param.span, "`main` takes no parameters");
        findings.report(diagnostic.with_help("read the arguments with `CommandLine.args()`"));
    }
    if main.throws.is_some() {
        let diagnostic =
            error(Code::MAIN_THROWS, main.span, "`main` cannot throw, because nothing could catch the error");
        findings.report(diagnostic.with_help("handle each error with `otherwise`"));
    }
    Some(id)
}
