//! E3159: nothing writes a module-level `let` that a service can reach, not even a method that writes its receiver.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use super::chain::with_write;

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let (lets, mut found) = (&view.facts.lets, Vec::new());
    for (at, write) in view.trace.writes().filter(|_| !lets.reached.is_empty()) {
        let written = lets.written_by(view.trace, write);
        let Some(&global) = written.intersection(&lets.reached).next() else { continue };
        let mut shared = write.objects.iter().filter(|&object| view.trace.objects.root(object).is_old());
        if shared.all(|object| view.is_answered_for_elsewhere(at, write, object)) {
            continue;
        }
        let global = &view.program.globals[global];
        let message = format!("this writes `{}`, which services can read", global.name);
        let error = Diagnostic::new(Code::WRITE_UNDER_LET, view.body.span_at(at), message)
            .with_label(global.span, "declared immutable here")
            .with_help(format!("give the services `{}.clone()`, or keep what changes in a service", global.name));
        found.push(with_write(error, view, at, write));
    }
    found
}
