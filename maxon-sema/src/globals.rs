//! Gives each top-level variable and static field the type of its initialiser, and folds the constant ones.

use la_arena::ArenaMap;
use maxon_syntax::ast::{ExprKind, Literal};
use maxon_syntax::{Code, Diagnostic};

use crate::body::{CheckedBody, check_initializer};
use crate::decl::{Declarations, Item, Source};
use crate::findings::{Findings, error, suggest};
use crate::hir::{FunctionId, GlobalId};
use crate::order::{Dependencies, solve_in_order};

/// Replaces the texts of the string constants that `--define` names.
pub(crate) fn define(decls: &mut Declarations<'_>, defines: &[(String, String)], findings: &mut Findings) {
    for (path, text) in defines {
        match defined_global(decls, path) {
            Ok(id) => decls.globals[id].defined = Some(text.clone()),
            Err(diagnostic) => findings.report(*diagnostic),
        }
    }
}

fn defined_global(decls: &Declarations<'_>, path: &str) -> Result<GlobalId, Box<Diagnostic>> {
    let (namespace, name) = path.rsplit_once('.').map_or((None, path), |(namespace, name)| (Some(namespace), name));
    let globals = decls.names.all.iter().filter(|(_, it)| it.item.is_global() && !decls.is_library(it.span.file));
    let is_in = |directory: &str| namespace.is_none_or(|namespace| directory.replace('/', ".") == namespace);
    let named = globals.clone().filter(|(own, it)| *own == name && is_in(decls.files[it.span.file.index()].directory));
    let found: Vec<_> = named.map(|&(_, entry)| entry).collect();
    Err(Box::new(match found[..] {
        [entry] if let Item::Global(id) = entry.item => {
            let global = decls.globals[id].ast;
            let value = &decls.files[entry.span.file.index()].ast[global.value];
            if !global.mutable && matches!(value.kind, ExprKind::Literal(Literal::String(_))) {
                return Ok(id);
            }
            error(Code::DEFINE_IMPOSSIBLE, entry.span, format!("`--define` cannot replace `{name}`"))
                .with_help(format!("declare it as `let {name} = \"…\"`, with a plain string"))
        }
        [first, ..] => decls.ambiguity_error(Code::DEFINE_AMBIGUOUS, first.span, name, &found),
        [] => {
            let diagnostic =
                Diagnostic::new(Code::DEFINE_UNKNOWN, None, format!("`--define` names no constant `{path}`"));
            suggest(diagnostic, name, globals.map(|&(name, _)| name))
        }
    }))
}

/// Adds the function that computes each global, and puts its body in `initializers`.
pub(crate) fn infer_all(
    decls: &mut Declarations<'_>,
    initializers: &mut ArenaMap<FunctionId, CheckedBody>,
    findings: &mut Findings,
) {
    let all: Vec<GlobalId> = decls.globals.iter().map(|(id, _)| id).collect();
    solve_in_order(&mut Globals { decls, findings, initializers }, all);
}

struct Globals<'d, 'a> {
    decls: &'d mut Declarations<'a>,
    findings: &'d mut Findings,
    initializers: &'d mut ArenaMap<FunctionId, CheckedBody>,
}

impl Dependencies for Globals<'_, '_> {
    type Job = GlobalId;

    fn is_done(&self, id: GlobalId) -> bool {
        self.decls.globals[id].is_typed
    }

    fn attempt(&mut self, id: GlobalId) -> Vec<GlobalId> {
        let (mut checked, ty, constant) = check_initializer(self.decls, id);
        let mut findings = std::mem::take(&mut checked.findings);
        if !findings.blocked_on.is_empty() {
            let global = |&item| if let Item::Global(id) = item { Some(id) } else { None };
            return findings.blocked_on.iter().filter_map(global).collect();
        }
        self.findings.copy_from(&mut findings);
        let declared = &mut self.decls.globals[id];
        declared.is_typed = true;
        declared.constant = constant.filter(|_| !declared.ast.mutable);
        let (scope, global) = (declared.scope, &mut self.decls.program.globals[id]);
        global.ty = ty.clone();
        let (name, span) = (global.name.clone(), global.span);
        let function = self.decls.add_function(name, span, scope, Source::Initializer(id));
        self.decls.program.functions[function].result = ty;
        self.decls.program.functions[function].type_param_count = 0;
        self.decls.globals[id].initializer = Some(function);
        self.initializers.insert(function, checked);
        Vec::new()
    }

    fn break_cycle(&mut self, cycle: &[GlobalId]) {
        let globals = &self.decls.program.globals;
        let first = &globals[cycle[0]];
        let mut diagnostic =
            error(Code::CIRCULAR_DEFINITION, first.span, format!("`{}` is defined through itself", first.name));
        for &id in cycle.iter().skip(1).take(4) {
            diagnostic = diagnostic.with_label(globals[id].span, "by way of this one");
        }
        self.findings.report(diagnostic);
        self.decls.globals[cycle[0]].is_typed = true;
    }
}
