//! The way back into a function whose stack check has failed.

use maxon_mir::ir::FunctionId;

use super::Sections;
use crate::spelling::{Speller, call};
use crate::text::{braced, declaration, list};

/// What the functions between a new segment's start and the repeated check may use.
const RESUME_ROOM: usize = 8192;

/// Calls the function again: after a preemption where it was, and otherwise on a new segment.
pub(super) fn slow_entry(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: FunctionId) {
    let (signature, function) = (c.signature(id), c.function(id));
    let need = c.input.stack.check(id).map_or(0, |check| check.need);
    let (tag, is_void) = (format!("frame_{name}"), signature.result == "void");
    let result = declaration(if is_void { "MxUnit" } else { &signature.result }, "mx_result;");
    out.structure(&tag, signature.params.iter().map(|(ty, name)| declaration(ty, name) + ";").chain([result]));

    let assigned = if is_void { "(void)frame;\n" } else { "frame->mx_result = " };
    let resume = format!("{assigned}{};", call(&function, signature.arguments("frame->")));
    let head = format!("static void resume_{function}(MxContext *cx, void *pointer)");
    out.helper(&head, vec![format!("struct {tag} *frame = pointer;"), resume]);

    let initial = signature.arguments("").map(|name| format!(".{name} = {name}"));
    let mut grow = vec![
        format!("struct {tag} frame = {{{}}};", if signature.params.is_empty() { "0".into() } else { list(initial) }),
        format!("mx_grow(cx, {}, resume_{function}, &frame);", need + RESUME_ROOM),
    ];
    grow.push(if is_void { "return;" } else { "return frame.mx_result;" }.into());
    let again = signature.forward(&call(&function, signature.arguments("")));
    let lines = vec![braced(&format!("if (mx_enter_slow(cx, {need}))"), grow), again];
    out.helper(&format!("static MX_COLD MX_NOINLINE {}", signature.head(name)), lines);
}
