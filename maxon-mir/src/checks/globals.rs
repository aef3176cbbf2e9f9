//! Module-level state: what handlers may touch (E3143, E3163) and what initialisers may do (E2012, E3164,
//! E3165, E3166).

use maxon_syntax::{Code, Diagnostic, Span};

use super::chain::with_calls;
use crate::facts::{Facts, Reach, Root, accessed_globals, stays_on_main};
use crate::ir::{FunctionId, Global, GlobalId, Origin, Program, Rvalue, Ty};

pub(super) fn check(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    let mut found = check_handlers(program, facts);
    found.extend(facts.initializers.cycles.iter().filter_map(|cycle| initializer_cycle(program, cycle)));
    found.extend(spawns_before_main(program, facts));
    found.extend(lets_reaching_vars(program, facts));
    found.extend(program.globals.values().filter_map(|global| var_taking_let(program, facts, global)));
    found
}

/// A use of a global by a reached function.
struct Access {
    function: FunctionId,
    global: GlobalId,
    /// The use, or the user's call that leads to it when it is in the library.
    span: Span,
    assigns: bool,
}

fn accesses<'a>(program: &'a Program, facts: &'a Facts, reach: &'a Reach) -> impl Iterator<Item = Access> {
    reach.functions.iter().flat_map(move |&function| {
        facts.calls.body_with_globals(program, function).into_iter().flat_map(accessed_globals).map(
            move |(global, span, assigns)| {
                let is_own = |function: FunctionId| program.functions[function].origin == Origin::User;
                let hops = if is_own(function) { Vec::new() } else { reach.chain(&facts.calls, function).1 };
                let span = hops.iter().rfind(|(caller, _)| is_own(*caller)).map_or(span, |&(_, call)| call);
                Access { function, global, span, assigns }
            },
        )
    })
}

fn check_handlers(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    let reach = &facts.handlers;
    let mut all: Vec<Access> = accesses(program, facts, reach).collect();
    // One error for each global in each function, at an assignment if there is one.
    all.sort_by_key(|access| (access.function, access.global, !access.assigns, access.span));
    all.dedup_by_key(|access| (access.function, access.global));

    let mut found = Vec::new();
    for access in all {
        let global = &program.globals[access.global];
        let handler = || &program.functions[reach.chain(&facts.calls, access.function).0].name;
        let error = if global.mutable {
            let verb = if access.assigns { "assigns" } else { "reads" };
            let text = format!("the handler `{}` {verb} the module-level var `{}`", handler(), global.name);
            Diagnostic::new(Code::SERVICE_TOUCHES_GLOBAL, access.span, text)
                .with_note("services run in parallel with each other and with `main`")
                .with_help("keep the state in a field of the service, and hand results back as replies")
        } else if stays_on_main(program, &global.ty) || may_hold_closure(program, facts, global) {
            let text =
                format!("the handler `{}` reads `{}`, which cannot be shared between services", handler(), global.name);
            Diagnostic::new(Code::SERVICE_READS_UNSHARABLE, access.span, text)
                .with_note("it holds an OS handle, a promise, a closure that captures variables or a value of an interface type")
                .with_help("create the value inside the service")
        } else {
            continue;
        };
        found.push(with_calls(error, program, facts, reach, access.function));
    }
    found.dedup_by_key(|error| (error.code, error.span));
    found
}

/// Whether a global has room for a function value, and its initialiser can get at a closure that captures variables.
fn may_hold_closure(program: &Program, facts: &Facts, global: &Global) -> bool {
    if facts.escapes.is_empty() || !program.holds(&global.ty, |ty| matches!(ty, Ty::Function(_))) {
        return false;
    }
    let reach = facts.calls.reach(program, global.initializer, false);
    reach.functions.iter().filter_map(|&function| program.functions[function].body()).any(|body| {
        body.operations().filter_map(|it| it.rvalue.function_value()).any(|it| facts.escapes.fate(it).is_some())
            || accessed_globals(body).any(|(other, ..)| {
                let (order, other) = (&facts.initializers, &program.globals[other]);
                order.cycles.is_empty() && may_hold_closure(program, facts, other)
            })
    })
}

fn initializer_cycle(program: &Program, cycle: &[GlobalId]) -> Option<Diagnostic> {
    let (&last, others) = cycle.split_last()?;
    let last = &program.globals[last];
    let error = Diagnostic::new(
        Code::CIRCULAR_DEFINITION,
        last.span,
        format!("the initialiser of `{}` needs its own value", last.name),
    );
    let error = others.iter().fold(error, |error, &other| {
        error.with_label(program.globals[other].span, format!("through `{}`", program.globals[other].name))
    });
    Some(error.with_help("compute one of the values without reading the others"))
}

fn initializers(program: &Program, wanted: impl Fn(&Global) -> bool) -> impl Iterator<Item = FunctionId> {
    program.globals.values().filter(move |global| wanted(global)).filter_map(|global| global.initializer)
}

fn spawns_before_main(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    let reach = facts.calls.reach(program, initializers(program, |_| true), false);
    let mut found = Vec::new();
    for &function in &reach.functions {
        let operations = program.functions[function].body().into_iter().flat_map(|body| body.operations());
        for spawn in operations.filter(|operation| matches!(operation.rvalue, Rvalue::Spawn(_))) {
            let error =
                Diagnostic::new(Code::SPAWN_BEFORE_MAIN, spawn.span, "a global's initialiser reaches this `spawn`")
                    .with_note("a service could read globals that have no value yet")
                    .with_help("spawn the service in `main`, and pass its handle on");
            found.push(with_calls(error, program, facts, &reach, function));
        }
    }
    found
}

fn lets_reaching_vars(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    let reach = facts.calls.reach(program, initializers(program, |global| !global.mutable), false);
    let report = |access: Access| {
        let var = &program.globals[access.global];
        (var.mutable && program.is_counted(&var.ty)).then(|| {
            let text =
                format!("the initialiser of a module-level `let` reaches the var `{}`, which holds a record", var.name);
            let error = Diagnostic::new(Code::GLOBAL_LET_FROM_VAR, access.span, text)
                .with_help(format!("make `{}` a `let`, or compute the constant without it", var.name));
            with_calls(error, program, facts, &reach, access.function)
        })
    };
    accesses(program, facts, &reach).filter_map(report).collect()
}

fn var_taking_let(program: &Program, facts: &Facts, var: &Global) -> Option<Diagnostic> {
    let summary = facts.summary(var.initializer.filter(|_| var.mutable && program.is_counted(&var.ty))?);
    let held = summary
        .links
        .iter()
        .filter(|(holder, step, _)| holder.root.is_new() && step.is_visible())
        .map(|(.., held)| held);
    let constant = summary.result.iter().chain(held).find_map(|path| match path.root {
        Root::Global(global) => Some(&program.globals[global]).filter(|global| !global.mutable),
        _ => None,
    })?;
    let text = format!("the var `{}` may start out sharing a record with the immutable `{}`", var.name, constant.name);
    Some(
        Diagnostic::new(Code::GLOBAL_VAR_FROM_LET, var.span, text)
            .with_label(constant.span, "declared here")
            .with_help("have the initialiser return a `.clone()`"),
    )
}
