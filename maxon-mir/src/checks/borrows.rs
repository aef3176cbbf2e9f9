//! E3070: a collection is not changed while a name that borrows one of its elements is still to be read.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use super::chain::with_write;
use crate::dataflow::SortedSet;
use crate::facts::alias::Writer;
use crate::ir::Rvalue;

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let mut reported = SortedSet::default();
    let mut found = Vec::new();
    for (at, write) in view.trace.writes().filter(|(_, write)| write.writer != Writer::Store) {
        let Some(Rvalue::Call(call) | Rvalue::Start(_, call)) = view.body.operation(at).map(|found| found.rvalue)
        else {
            continue;
        };
        // A promise names its slot instead of borrowing it.
        let borrowers = write.borrowers.iter().filter(|(local, _)| !view.body.locals[*local].ty.is_promise());
        for &(local, began) in borrowers.take(1).filter(|(local, _)| reported.insert(*local)) {
            let name = view.body.locals[local].label();
            let message =
                format!("{} changes a collection while `{name}` borrows one of its elements", view.callee_name(call));
            let error = Diagnostic::new(Code::CHANGED_WHILE_BORROWED, view.body.span_at(at), message)
                .with_label(view.body.span_at(began), "the borrow begins here")
                .with_help(format!("finish using `{name}` first, or bind a `.clone()` of the element"));
            found.push(with_write(error, view, at, write));
        }
    }
    found
}
