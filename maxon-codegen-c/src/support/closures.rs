//! Function values. Each is an `MxClosure`, which the captures of a closure follow.

use maxon_mir::ir::FunctionId;

use super::{Item, Sections, walking};
use crate::spelling::{Signature, Speller, call};
use crate::text::declaration;

/// The signature of a function without its captures, and then their types and names.
fn split(c: &mut Speller<'_>, id: FunctionId) -> (Signature, Vec<(String, String)>) {
    let mut signature = c.signature(id);
    let captures = signature.params.split_off(c.input.program.functions[id].declared_params().len());
    (signature, captures)
}

pub(super) fn structure(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: FunctionId) {
    let captures = split(c, id).1.into_iter().map(|(ty, name)| declaration(&ty, &name) + ";");
    out.structure(name, ["MxClosure mx_head;".to_owned()].into_iter().chain(captures));
}

pub(super) fn thunk(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: FunctionId) {
    let (mut signature, captures) = split(c, id);
    let first = match captures.is_empty() {
        true => "(void)mx_closure;".to_owned(),
        false => format!("const struct {} *mx_captures = (const void *)mx_closure;", c.need(Item::Closure(id))),
    };
    let args = signature.arguments("").chain(captures.iter().map(|(_, name)| format!("mx_captures->{name}")));
    let lines = vec![first, signature.forward(&call(&c.function(id), args))];
    signature.params.insert(0, ("const MxClosure *".into(), "mx_closure".into()));
    out.helper(&format!("static {}", signature.head(name)), lines);
}

/// Makes a closure that owns its captures. It takes over their counts, and gives them up when it is dropped.
pub(super) fn constructor(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: FunctionId) {
    let (program, captures) = (c.input.program, split(c, id).1);
    let (tag, thunk) = (c.need(Item::Closure(id)), c.need(Item::Thunk(id)));
    let types = program.functions[id].params.iter().rev().map(|param| &param.ty);
    let counted = types.zip(captures.iter().rev()).filter(|(ty, _)| program.is_counted(ty));
    let counted = Vec::from_iter(counted.map(|(ty, (_, name))| (ty, format!("object->{name}"))));
    let object = format!("struct {tag} *object = (void *)closure;");
    let mut lines = vec![object.clone()];
    lines.extend(counted.iter().map(|(ty, place)| c.release(ty, place)));
    lines.push("mx_free(cx, object, sizeof *object);".into());
    out.helper(&format!("static void drop_{tag}(MxContext *cx, const MxClosure *closure)"), lines);

    let traced = if c.input.traces_closures { &counted[..] } else { &[] };
    let edges = Vec::from_iter(traced.iter().filter_map(|(ty, place)| walking::edge(c, ty, place, "")));
    let trace = if edges.is_empty() { "NULL".into() } else { format!("trace_{tag}") };
    if !edges.is_empty() {
        out.helper(&format!("static void {trace}(void *closure, MxWalk *walk)"), [vec![object], edges].concat());
    }

    let mut lines = vec![format!("struct {tag} *mx_made = mx_alloc(cx, sizeof *mx_made);")];
    lines.push(format!("mx_made->mx_head = (MxClosure){{1, (MxCode){thunk}, drop_{tag}, {trace}}};"));
    lines.extend(captures.iter().map(|(_, name)| format!("mx_made->{name} = {name};")));
    lines.push("return &mx_made->mx_head;".into());
    let signature = Signature { params: captures, result: "const MxClosure *".into() };
    out.helper(&format!("MX_INLINE {}", signature.head(name)), lines);
}
