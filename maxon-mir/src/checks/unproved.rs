//! E7001, only when it is asked for: every send and reply is proved, so that none can stop the program with exit 96.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::explain::describe_doubt;
use crate::facts::{Facts, Reason, SendKind, SendProof, sends};
use crate::ir::Program;

pub(super) fn check(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    sends(program, facts)
        .iter()
        .filter_map(|send| refusal(&FunctionView::of(program, facts, send.function)?, send))
        .collect()
}

fn refusal(view: &FunctionView<'_>, send: &SendProof) -> Option<Diagnostic> {
    let doubt = send.doubt.as_ref()?;
    let what = match send.kind {
        SendKind::Move | SendKind::Lend => "send",
        SendKind::Spawn | SendKind::Restart => "spawn",
        SendKind::Reply => "reply",
    };
    let message = format!("this {what} is not proved: {}", describe_doubt(view, send, doubt));
    let error = Diagnostic::new(Code::SEND_NOT_PROVED, send.span, message)
        .with_note("the runtime checks it, and stops the program with exit 96 if that is so");
    Some(match &doubt.reason {
        Reason::MayBeBound(_) => error.with_help("send plain data, of a type that is known here"),
        Reason::Named(local) => {
            let local = &view.body.locals[*local];
            error
                .with_label(local.span, "the other owner")
                .with_help("finish with the other owner first, or use a `.clone()`")
        }
        Reason::Coroutine(given) => error
            .with_label(*given, "a coroutine is given this")
            .with_help("start the coroutine in a function that does not lead to this send"),
        Reason::NotNew | Reason::HeldElsewhere | Reason::Unknown => error.with_help("put a `.clone()` of it there"),
    })
}
