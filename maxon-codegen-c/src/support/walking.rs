//! What the runtime needs to walk a value that crosses to another green thread, and the calls that ask it to.

use maxon_mir::ir::Ty;

use super::{Item, Sections, layout};
use crate::spelling::Speller;
use crate::text::{braced, list, string_literal};

/// A value that is about to cross.
pub(crate) struct Root<'a> {
    pub ty: &'a Ty,
    pub value: String,
    pub is_lent: bool,
}

/// A handle is always shared, so a walk has nothing to learn from it.
fn is_walked(c: &Speller<'_>, ty: &Ty) -> bool {
    c.is_counted(ty) && !matches!(ty, Ty::Handle(_) | Ty::SharedResource)
}

/// Whether the count of such a value is all that a walk would look at.
fn is_leaf(c: &Speller<'_>, ty: &Ty) -> bool {
    matches!(ty, Ty::String | Ty::Character | Ty::Array(_) | Ty::Adt(..))
        && !c.input.program.components(ty).iter().any(|part| is_walked(c, part))
}

/// A statement that ends the program unless the values may cross as the arguments of `message`.
pub(crate) fn walk_arguments(
    c: &mut Speller<'_>,
    mut roots: Vec<Root<'_>>,
    constants_proved: bool,
    message: &str,
    site: impl FnOnce() -> String,
) -> Option<String> {
    roots.retain(|root| is_walked(c, root.ty));
    if roots.is_empty() {
        return None;
    }
    let spelled = roots.iter().map(|Root { ty, value, is_lent }| match ty {
        Ty::Dynamic(_) => format!("{}({value}, {is_lent})", c.need(Item::DynamicRoot)),
        _ => format!("{{{value}, &{}, {is_lent}}}", c.need(Item::Descriptor((*ty).clone()))),
    });
    let (spelled, message) = (list(spelled), string_literal(message));
    let (count, site) = (roots.len(), site());
    let walk = format!("mx_walk_send(cx, (MxRoot[]){{{spelled}}}, {count}, {constants_proved}, {message}, {site});");
    // A leaf that is both moved and lent has two owners, which the test of the moved one sees unless it is shared first.
    roots.sort_by_key(|root| root.is_lent);
    Some(unless_lone_leaves(c, &roots, walk))
}

/// A statement that ends the program unless the value may cross as the reply of `message`.
pub(super) fn walk_reply(c: &mut Speller<'_>, ty: &Ty, value: &str, message: &str) -> Option<String> {
    let root = match ty {
        _ if !is_walked(c, ty) => return None,
        Ty::Dynamic(_) => format!("{0}({value}, false).object, {0}({value}, false).type", c.need(Item::DynamicRoot)),
        _ => format!("{value}, &{}", c.need(Item::Descriptor(ty.clone()))),
    };
    let walk = format!("mx_walk_reply(cx, {root}, {}, NULL);", string_literal(message));
    Some(unless_lone_leaves(c, &[Root { ty, value: value.into(), is_lent: false }], walk))
}

fn unless_lone_leaves(c: &Speller<'_>, roots: &[Root<'_>], walk: String) -> String {
    if !roots.iter().all(|root| is_leaf(c, root.ty)) {
        return walk;
    }
    let test = |root: &Root<'_>| format!("!mx_leaf_{}({})", if root.is_lent { "lend" } else { "move" }, root.value);
    format!("if ({}) {walk}", roots.iter().map(test).collect::<Vec<_>>().join(" || "))
}

fn edge(c: &mut Speller<'_>, ty: &Ty, value: &str) -> Option<String> {
    match ty {
        _ if !is_walked(c, ty) => None,
        Ty::Dynamic(_) => Some(format!("mx_walk_root(walk, {}({value}, false));", c.need(Item::DynamicRoot))),
        Ty::String => Some(format!("mx_walk_text(walk, &{value}, &{});", c.need(Item::Descriptor(Ty::String)))),
        _ => Some(format!("mx_walk_edge(walk, {value}, &{});", c.need(Item::Descriptor(ty.clone())))),
    }
}

pub(super) fn descriptor(c: &mut Speller<'_>, out: &mut Sections, name: &str, ty: &Ty) {
    let shown = string_literal(c.input.program.type_name(ty));
    let mut trace = "NULL".to_owned();
    if !is_leaf(c, ty) {
        let mut lines = vec![c.declare(ty, "object = pointer;")];
        match ty {
            Ty::Adt(id, _) => lines.extend(layout::each_counted_field(c, *id, edge)),
            Ty::Array(element) => {
                let item = format!("mx_at({}, object, index)", c.ty(element));
                lines.push(braced("for (MxInt index = 0; index < object->length; index++)", edge(c, element, &item)));
            }
            _ => lines.push(format!("(void)object;\nmx_walk_unwalkable(walk, {shown});")),
        }
        trace = format!("trace_{name}");
        out.helper(&format!("static void {trace}(void *pointer, MxWalk *walk)"), lines);
    }
    let writable = c.input.program.is_writable(ty);
    out.data += &format!("static const MxType {name} = {{{shown}, {trace}, {writable}}};\n");
}

pub(super) fn dynamic_root(c: &mut Speller<'_>, out: &mut Sections, name: &str) {
    let mut cases = Vec::new();
    for (tag, held) in (1..).zip(&c.input.program.dynamic_types) {
        if is_walked(c, &held.ty) {
            cases.push((tag, vec![format!("type = &{};", c.need(Item::Descriptor(held.ty.clone())))]));
        }
    }
    let mut lines = vec!["static const MxType none = {\"\", NULL, false};\nconst MxType *type = &none;".to_owned()];
    lines.extend(layout::switch("value.tag", cases));
    lines.push("return (MxRoot){type == &none ? NULL : value.as.pointer, type, lent};".into());
    out.helper(&format!("static MxRoot {name}(MxDynamic value, bool lent)"), lines);
}
