//! An analysis from outside the compiler: it refuses a message to a service that may already be shut down.
//!
//!     cargo run -p maxon-cli --example custom_rule -- main.maxon
//!
//! The language allows such a send and never runs it. The rule is a forward dataflow problem on the engine that the
//! compiler's own checks use, and its diagnostics are reported together with theirs.

use std::process::ExitCode;
use std::sync::Arc;

use maxon_cli::mir::dataflow::{Analysis, SortedSet, inspect};
use maxon_cli::mir::ir::{Body, LocalId, Location, Rvalue};
use maxon_cli::mir::{FunctionView, Rule};
use maxon_cli::syntax::{Code, render};
use maxon_cli::{Diagnostic, Format, Options, Project, compile};

#[derive(Debug)]
struct NoSendAfterShutdown;

impl Rule for NoSendAfterShutdown {
    fn check_function(&self, function: &FunctionView<'_>) -> Vec<Diagnostic> {
        let body = function.body;
        let mut analysis = Stopped { body };
        let mut found = Vec::new();
        inspect(body, &mut analysis, |_, stopped, at| {
            if let Some(message) = body.operation(at).and_then(|operation| operation.rvalue.message())
                && let Some((handle, shutdown)) = stopped.iter().find(|&(it, _)| message.handle.value == it.into())
            {
                let text = format!("`{}` may be shut down, so this message may never run", body.locals[handle].label());
                let error = Diagnostic::new(Code(8001), body.span_at(at), text);
                found.push(error.with_label(body.span_at(shutdown), "it is shut down here"));
            }
        });
        found
    }
}

/// The handles that may have been shut down, each with where.
struct Stopped<'a> {
    body: &'a Body,
}

impl Analysis for Stopped<'_> {
    type State = SortedSet<(LocalId, Location)>;

    fn initial(&mut self) -> Self::State {
        SortedSet::default()
    }

    fn join(&mut self, state: &mut Self::State, other: &Self::State) -> bool {
        state.union(other)
    }

    fn step(&mut self, stopped: &mut Self::State, at: Location) {
        let Some(operation) = self.body.operation(at) else { return };
        stopped.retain(|(handle, _)| handle != operation.target);
        if let Rvalue::Shutdown(handle) = operation.rvalue {
            stopped.insert((*handle, at));
        }
    }
}

/// Every diagnostic for a program, the language's and the rule's.
fn report(name: &str, source: &str, format: Format) -> String {
    let options = Options { rules: vec![Arc::new(NoSendAfterShutdown)], ..Options::default() };
    let compilation = compile(&Project::from_sources([(name, source)]), &options);
    render(compilation.sources(), compilation.diagnostics(), format)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a .maxon file")?;
    let text = report(&path, &std::fs::read_to_string(&path)?, Format::Human);
    eprint!("{text}");
    Ok(if text.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report_on(after_shutdown: &str) -> String {
        let source = format!(
            "type Bell
                static function create() returns Self
                    return Self{{}}
                end 'create'
                export function ring()
                    print(\"ring\")
                end 'ring'
            end 'Bell'
            function main() returns ExitCode
                var bell = spawn Bell.create()
                for turn in 0 upto 3 'turns'
                    bell.ring()
                    if turn == 1 'second'
                        bell.shutdown()
                        {after_shutdown}
                    end 'second'
                end 'turns'
                return 0
            end 'main'"
        );
        report("main.maxon", &source, Format::Short)
    }

    #[test]
    fn a_send_on_the_next_pass_is_refused() {
        let expected = "error E8001: main.maxon:12:21: `bell` may be shut down, so this message may never run\n";
        assert_eq!(report_on(""), expected);
    }

    #[test]
    fn a_send_that_no_shutdown_reaches_is_accepted() {
        assert_eq!(report_on("break"), "");
        assert_eq!(report_on("bell = spawn Bell.create()"), "");
    }
}
