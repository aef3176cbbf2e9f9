//! What the runtime needs to walk a value that crosses to another green thread, and the calls that ask it to.

use maxon_mir::ir::Ty;

use super::{Item, Sections, layout};
use crate::spelling::Speller;
use crate::text::{braced, declaration, list, pointer_to, string_literal};

/// A call of `mx_walk`.
pub(crate) struct Walk<'a> {
    pub purpose: Purpose,
    pub constants_proved: bool,
    pub roots: Vec<Root<'a>>,
    /// The handler, service or global that a report names.
    pub subject: &'a str,
}

/// The runtime's `MX_WALK_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Move,
    Reply,
    Spawn,
    Lend,
    Global,
}

/// A C variable that has a count of a value. The walk may put a copy in it.
pub(crate) struct Root<'a> {
    pub ty: &'a Ty,
    pub variable: String,
    /// How a report names it. One without a name only views what is lent.
    pub name: Option<&'a str>,
}

impl<'a> Root<'a> {
    pub fn named(ty: &'a Ty, variable: String, name: &'a str) -> Root<'a> {
        Root { ty, variable, name: Some(name) }
    }
}

impl Walk<'_> {
    /// A statement that ends the program unless the roots may cross, if they need one.
    pub fn statement(mut self, c: &mut Speller<'_>, site: impl FnOnce() -> String) -> Option<String> {
        self.roots.retain(|root| is_walked(c, root.ty));
        let crossing: Vec<_> = self.roots.iter().filter(|root| root.name.is_some()).collect();
        if crossing.is_empty() {
            return None;
        }
        let roots = list(self.roots.iter().map(|root| spell_root(c, root.ty, &root.variable, root.name)));
        let (purpose, count) = (format!("MX_WALK_{:?}", self.purpose).to_uppercase(), self.roots.len());
        let (proved, subject, site) = (self.constants_proved, string_literal(self.subject), site());
        let walk = format!("mx_walk(cx, {purpose}, {proved}, (MxRoot[]){{{roots}}}, {count}, {subject}, {site});");
        let shortcut = |root: &&Root<'_>| match self.purpose {
            Purpose::Global => None,
            Purpose::Lend => is_leaf(c, root.ty).then(|| format!("!mx_leaf_lend({})", root.variable)),
            _ => is_only_data(c, root.ty).then(|| format!("!{}", sole(c, root.ty, &root.variable))),
        };
        Some(match crossing.iter().map(shortcut).collect::<Option<Vec<_>>>() {
            Some(tests) => format!("if ({}) {walk}", tests.join(" || ")),
            None => walk,
        })
    }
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

/// Whether counts are all that a walk would look at, in such a value and in all that it holds.
fn is_only_data(c: &Speller<'_>, ty: &Ty) -> bool {
    let is_data = |ty: &Ty| matches!(ty, Ty::String | Ty::Character | Ty::Array(_) | Ty::Adt(..));
    !c.input.program.holds(ty, |ty| is_walked(c, ty) && !is_data(ty))
}

/// A test that `value`, which is only data, is a tree that nothing else points into.
fn sole(c: &mut Speller<'_>, ty: &Ty, value: &str) -> String {
    let test = if is_leaf(c, ty) { "mx_leaf_move".into() } else { c.need(Item::IsSole(ty.clone())) };
    format!("{test}({value})")
}

/// Nearly every graph that moves is such a tree. This reads each count once, several times as fast as the runtime's
/// walk, which is left to decide about any other graph.
pub(super) fn is_sole(c: &mut Speller<'_>, out: &mut Sections, name: &str, ty: &Ty) {
    let test = |c: &mut Speller<'_>, ty: &Ty, place: &str| {
        is_walked(c, ty).then(|| format!("if ({place} != NULL && !{}) return false;", sole(c, ty, place)))
    };
    let mut lines = vec!["if (!mx_leaf_move(object)) return false;".to_owned()];
    lines.extend(each_part(c, ty, |c, ty, place, _| test(c, ty, place)));
    lines.push("return true;".into());
    out.helper(&format!("static inline bool {name}({})", c.declare(ty, "object")), lines);
}

/// The statements that `visit` gives for the counted fields or the elements of `object`. It is told each one's type,
/// how C spells it, and how a report does.
fn each_part<'a>(
    c: &mut Speller<'a>,
    ty: &Ty,
    mut visit: impl FnMut(&mut Speller<'a>, &Ty, &str, &str) -> Option<String>,
) -> Vec<String> {
    match ty {
        Ty::Adt(id, _) => layout::each_counted_field(c, *id, |c, field, place| {
            visit(c, &field.ty, place, &format!(".{}", field.name))
        }),
        Ty::Array(element) => {
            let item = format!("mx_at({}, object, index)", c.ty(element));
            vec![braced("for (MxInt index = 0; index < object->length; index++)", visit(c, element, &item, "[]"))]
        }
        _ => Vec::new(),
    }
}

/// The initialiser of the `MxRoot` of a variable.
fn spell_root(c: &mut Speller<'_>, ty: &Ty, place: &str, name: Option<&str>) -> String {
    let name = name.map_or("NULL".into(), string_literal);
    match ty {
        Ty::Dynamic(_) => {
            // In an array's initialiser, tcc does not take a whole structure for an element.
            let root = root_of_dynamic(c, place, &name);
            format!("{{{root}.slot, {root}.type, {name}}}")
        }
        _ => format!("{{&{place}, &{}, {name}}}", c.need(Item::Descriptor(ty.clone()))),
    }
}

fn root_of_dynamic(c: &mut Speller<'_>, place: &str, name: &str) -> String {
    format!("{}(&{place}, {name})", c.need(Item::DynamicRoot))
}

pub(super) fn edge(c: &mut Speller<'_>, ty: &Ty, place: &str, step: &str) -> Option<String> {
    match ty {
        _ if !is_walked(c, ty) => None,
        Ty::Dynamic(_) => Some(format!("mx_walk_root(walk, {});", root_of_dynamic(c, place, &string_literal(step)))),
        _ => Some(format!(
            "mx_walk_edge(walk, &{place}, &{}, {});",
            c.need(Item::Descriptor(ty.clone())),
            string_literal(step)
        )),
    }
}

pub(super) fn descriptor(c: &mut Speller<'_>, out: &mut Sections, name: &str, ty: &Ty) {
    let program = c.input.program;
    let nature = match ty {
        Ty::Promise(_) | Ty::Function(_) => "BOUND",
        Ty::Resource => "RESOURCE",
        _ if program.is_writable(ty) => "WRITABLE",
        _ => "CONSTANT",
    };
    let (trace, unshare) = (trace(c, out, name, ty), unshare(c, out, name, ty));
    let [trace, unshare] = [trace, unshare].map(|function| function.unwrap_or("NULL".into()));
    let shown = string_literal(program.type_name(ty));
    out.data += &format!("static const MxType {name} = {{{shown}, {trace}, {unshare}, MX_NATURE_{nature}}};\n");
}

fn trace(c: &mut Speller<'_>, out: &mut Sections, descriptor: &str, ty: &Ty) -> Option<String> {
    if matches!(ty, Ty::Function(_)) {
        return Some("mx_trace_closure".into());
    }
    if is_leaf(c, ty) || !matches!(ty, Ty::Adt(..) | Ty::Array(_)) {
        return None;
    }
    let edges = each_part(c, ty, edge);
    let lines = [c.declare(ty, "object = pointer;")].into_iter().chain(edges).collect();
    out.helper(&format!("static void trace_{descriptor}(void *pointer, MxWalk *walk)"), lines);
    Some(format!("trace_{descriptor}"))
}

fn unshare(c: &mut Speller<'_>, out: &mut Sections, descriptor: &str, ty: &Ty) -> Option<String> {
    if !c.input.program.is_copied_when_shared(ty) {
        return None;
    }
    let spelled = c.ty(ty);
    let mut lines =
        vec![declaration(&pointer_to(&spelled), "slot = pointer;"), declaration(&spelled, "original = *slot;")];
    if let Ty::Adt(id, _) = ty {
        lines.push(declaration(&spelled, "object = mx_alloc(cx, sizeof *object);"));
        lines.push("*object = *original;\nobject->mx_count = 1;\n*slot = object;".into());
        lines.extend(layout::each_counted_field(c, *id, |c, field, place| Some(c.retain(&field.ty, place))));
    } else {
        lines.push("*slot = mx_string_clone(cx, original);".into());
    }
    lines.push(c.release(ty, "original"));
    out.helper(&format!("static void unshare_{descriptor}(MxContext *cx, void *pointer)"), lines);
    Some(format!("unshare_{descriptor}"))
}

/// The root of a dynamic value has no slot if there is nothing in it to walk.
pub(super) fn dynamic_root(c: &mut Speller<'_>, out: &mut Sections, name: &str) {
    let mut cases = Vec::new();
    for (tag, held) in (1..).zip(&c.input.program.dynamic_types) {
        if is_walked(c, &held.ty) {
            cases.push((tag, vec![format!("type = &{};", c.need(Item::Descriptor(held.ty.clone())))]));
        }
    }
    let none = "static const MxType none = {\"\", NULL, NULL, MX_NATURE_CONSTANT};\nconst MxType *type = &none;";
    let mut lines = vec![none.to_owned()];
    lines.extend(layout::switch("value->tag", cases));
    lines.push("return (MxRoot){type == &none ? NULL : &value->as.pointer, type, name};".into());
    out.helper(&format!("static MxRoot {name}(MxDynamic *value, const char *name)"), lines);
}
