//! The tools for research, tried on every test program.

#[path = "../../maxon-cli/examples/datalog_rules.rs"]
#[expect(dead_code, reason = "its `main` is for the command line")]
mod datalog_rules;

use std::collections::BTreeSet;
use std::fs;

use libtest_mimic::Failed;
use maxon_cli::mir::explain::{position, why};
use maxon_cli::mir::export::Tables;
use maxon_cli::mir::facts::sends;
use maxon_cli::mir::graph::{Drawing, Kind};
use maxon_cli::mir::ir::{Origin, Semantics};
use maxon_cli::syntax::Code;
use maxon_cli::{Compilation, Diagnostic, on_compiler_threads};

use crate::case::Case;
use crate::judge::{self, Build};

pub fn tools(case: &Case) -> Result<(), Failed> {
    let compilation = judge::compilation(case, &Build::Plain);
    let Some((program, facts)) = compilation.analyzed() else { return Ok(()) };
    let sources = compilation.sources();
    on_compiler_threads(|| {
        if case.expected.exit == 96 && sends(program, facts).iter().all(|send| send.doubt.is_none()) {
            return Err("every send is proved, and yet it stops at one".into());
        }
        if case.name.starts_with("examples/") && sends(program, facts).iter().any(|send| send.doubt.is_some()) {
            return Err(
                format!("an example has a send that is not proved:\n{}", facts.display(program, sources)).into()
            );
        }
        for kind in [Kind::Calls, Kind::Awaits, Kind::Ownership] {
            let graph = Drawing::of(kind, program, facts, sources).graph;
            let records: Vec<_> =
                graph.node_weights().filter(|it| it.kind == "record").map(|it| (&it.function, &it.label)).collect();
            let repeated = records.iter().enumerate().find(|(index, it)| records[..*index].contains(it));
            if let Some((_, record)) = repeated.filter(|_| case.name.starts_with("examples/")) {
                return Err(format!("two records are called {record:?}").into());
            }
        }
        let users = program.functions.values().filter(|it| it.origin == Origin::User && !it.is_synthetic);
        for local in users
            .filter_map(|it| it.body())
            .flat_map(|body| body.locals.values())
            .filter(|it| it.name.is_some())
            .take(40)
        {
            why(program, facts, sources, (local.span.file, sources.line(local.span), local.label()))?;
        }
        if program.semantics == Semantics::References { datalog_agrees(&compilation) } else { Ok(()) }
    })
}

/// The example's Datalog finds the compiler's await cycles and uses after a move, and no others.
fn datalog_agrees(compilation: &Compilation) -> Result<(), Failed> {
    let (Some((program, facts)), sources) = (compilation.analyzed(), compilation.sources()) else { return Ok(()) };
    let folder = tempfile::tempdir()?;
    for (name, text) in Tables::of(program, facts, sources).to_datalog() {
        fs::write(folder.path().join(name), text)?;
    }
    // The rule on promises has E3102 among its codes too.
    let is_recomputed =
        |it: &&Diagnostic| it.code == Code::AWAIT_CYCLE || it.message.ends_with("is used after it has moved");
    let line = |error: &Diagnostic| Some(format!("{} {}", position(sources, error.span?)?, error.code));
    let expected: BTreeSet<_> = compilation.diagnostics().iter().filter(is_recomputed).filter_map(line).collect();
    let found = datalog_rules::errors(folder.path())?;
    if found == expected { Ok(()) } else { Err(format!("the compiler has {expected:?}, and Datalog {found:?}").into()) }
}
