//! The declarations and helper functions that the program's functions rely on.
//!
//! Each is an [`Item`], written on demand into every unit that needs it. Most helpers are `static`, so that they can be
//! inlined. Those that release a value are the same in every unit, so a program of several has them [once](Shared).

mod closures;
mod counting;
mod entries;
pub(crate) mod foreign;
mod frames;
pub(crate) mod layout;
mod walking;

use std::collections::{BTreeMap, VecDeque};

use maxon_mir::ir::{AdtId, FunctionId, GlobalId, Ty};
use rustc_hash::FxHashSet;

pub(crate) use frames::{Role, frame_arguments};
pub(crate) use walking::{Purpose, Root, Walk};

use crate::Input;
use crate::spelling::Speller;
use crate::text::braced;

/// Something that has a name at file scope.
#[derive(Clone, Debug)]
pub(crate) enum Item {
    /// The layout of a record or union.
    Struct(AdtId),
    /// Makes a record, or one case of a union.
    Constructor(AdtId, u32),
    Prototype(FunctionId),
    Global(GlobalId),
    /// Frees a record, union or array whose last owner has gone.
    Drop(Ty),
    /// Stores a counted value and releases the old one.
    Replace(Ty),
    /// Releases the elements of an array from some length on.
    Truncate(Ty),
    /// Adds an owner to what is in a dynamic value, or in a type that is held by value.
    Retain(Ty),
    /// Removes one.
    Release(Ty),
    /// Removes an owner from any value, and is never inlined.
    ReleaseCall(Ty),
    /// The `MxType` that lets the runtime walk a value.
    Descriptor(Ty),
    /// Gives the `MxRoot` of a dynamic value.
    DynamicRoot,
    /// The `struct` with an entry function's arguments and outcome.
    Frame(FunctionId, Role),
    /// The `MxTaskType` of an entry function.
    TaskType(FunctionId, Role),
    /// The `MxServiceType` for this type of state.
    ServiceType(Ty),
    /// The layout of a closure that captures variables.
    Closure(FunctionId),
    /// Makes a closure that owns its captures.
    ClosureConstructor(FunctionId),
    /// Calls a function in the way that every function value is called.
    Thunk(FunctionId),
    /// What a function does when its stack check fails.
    SlowEntry(FunctionId),
    /// An `MxSite` that is defined in the unit of all sites.
    Site {
        name: String,
        initializer: String,
    },
    /// Says whether every object in a value has one owner, so that a walk would find nothing.
    IsSole(Ty),
}

impl Item {
    /// Its name in C. Two items with one name are the same.
    pub fn name(&self, input: Input<'_>) -> String {
        let (names, shared) = (input.names, if input.is_one_unit { "" } else { "mx_" });
        match self {
            Item::Struct(adt) => names.adt(*adt).into(),
            Item::Constructor(adt, case) => match input.program.adts[*adt].cases.len() {
                1 => format!("new_{}", names.adt(*adt)),
                _ => format!("new_{}__{}_case", names.adt(*adt), names.case(*adt, *case)),
            },
            Item::Prototype(function) => names.function(*function).into(),
            Item::Global(global) => names.global(*global).into(),
            Item::Drop(ty) => format!("{shared}drop_{}", names.ty(ty)),
            Item::Replace(ty) => format!("replace_{}", names.ty(ty)),
            Item::Truncate(ty) => format!("truncate_{}", names.ty(ty)),
            Item::Retain(ty) => format!("retain_{}", names.ty(ty)),
            Item::Release(ty) => format!("release_{}", names.ty(ty)),
            Item::ReleaseCall(ty) => format!("{shared}let_go_{}", names.ty(ty)),
            Item::Descriptor(ty) => format!("type_{}", names.ty(ty)),
            Item::DynamicRoot => "root_Dynamic".into(),
            Item::Frame(function, _) => format!("frame_{}", names.function(*function)),
            Item::TaskType(function, _) => format!("task_{}", names.function(*function)),
            Item::ServiceType(ty) => format!("service_{}", names.ty(ty)),
            Item::Closure(function) => format!("closure_{}", names.function(*function)),
            Item::ClosureConstructor(function) => format!("new_{}", names.function(*function)),
            Item::Thunk(function) => format!("call_{}", names.function(*function)),
            Item::SlowEntry(function) => format!("enter_{}", names.function(*function)),
            Item::Site { name, .. } => name.clone(),
            Item::IsSole(ty) => format!("is_sole_{}", names.ty(ty)),
        }
    }
}

/// The initialisers of some `MxSite`s, by their names.
pub(crate) type Sites = BTreeMap<String, String>;

/// What a unit only declares, and leaves to be defined in a unit for the purpose.
#[derive(Default)]
pub(crate) struct Shared {
    pub sites: Sites,
    pub helpers: BTreeMap<String, Item>,
}

/// A unit's declarations. Each section uses only those before it, so the order within one is free.
#[derive(Default)]
struct Sections {
    /// The layouts of the types that are held by value, each with how deeply it nests others.
    values: Vec<(usize, String)>,
    structs: String,
    prototypes: String,
    data: String,
    helpers: String,
    shared: Shared,
}

impl Sections {
    fn structure(&mut self, tag: &str, members: impl IntoIterator<Item = String>) {
        self.structs += &(braced(&format!("struct {tag}"), members) + ";\n\n");
    }

    fn helper(&mut self, head: &str, mut lines: Vec<String>) {
        if head.contains("MxContext *cx") && !lines.iter().any(|line| line.contains("(cx")) {
            lines.insert(0, "(void)cx;".into());
        }
        self.prototypes += &format!("{head};\n");
        self.helpers += &(braced(head, lines) + "\n\n");
    }
}

/// Declares `needs`, and all that those need in turn. Of the shared helpers, it defines those that `owns` names.
pub(crate) fn write(
    input: Input<'_>,
    needs: impl Iterator<Item = Item>,
    owns: impl Fn(&str) -> bool,
) -> (String, Shared) {
    let (mut pending, mut seen, mut out) = (needs.collect::<VecDeque<_>>(), FxHashSet::default(), Sections::default());
    while let Some(item) = pending.pop_front() {
        let name = item.name(input);
        if !seen.insert((std::mem::discriminant(&item), name.clone())) {
            continue;
        }
        let mut speller = Speller::new(input);
        match &item {
            Item::Drop(ty) | Item::ReleaseCall(ty) if !owns(&name) => {
                out.prototypes += &(counting::releasing_head(&mut speller, &name, ty) + ";\n");
                out.shared.helpers.insert(name, item);
            }
            _ => define(&mut speller, &mut out, &name, &item),
        }
        pending.extend(speller.needs);
    }
    out.values.sort_by_key(|(depth, _)| *depth);
    let values = out.values.into_iter().map(|(_, text)| text).collect();
    let sections = [values, out.structs, out.prototypes, out.data, out.helpers];
    let texts = sections.iter().filter(|text| !text.is_empty());
    (texts.map(|text| format!("{}\n\n", text.trim_end())).collect(), out.shared)
}

fn define(c: &mut Speller<'_>, out: &mut Sections, name: &str, item: &Item) {
    match item {
        Item::Struct(adt) => layout::structure(c, out, name, *adt),
        Item::Constructor(adt, case) => layout::constructor(c, out, name, *adt, *case),
        Item::Prototype(function) if let Some(foreign) = c.input.program.functions[*function].foreign() => {
            foreign::wrapper(c, out, name, *function, foreign)
        }
        Item::Prototype(function) => {
            out.prototypes += &format!("{}{};\n", c.linkage(*function), c.signature(*function).head(name))
        }
        Item::Global(global) => {
            let linkage = if c.input.is_one_unit { "static" } else { "extern" };
            out.data += &format!("{linkage} {};\n", c.declare(&c.input.program.globals[*global].ty, name));
        }
        Item::Drop(ty) => counting::drop(c, out, name, ty),
        Item::Replace(ty) => counting::replace(c, out, name, ty),
        Item::Truncate(ty) => counting::truncate(c, out, name, ty),
        Item::Retain(ty) => counting::step_parts(c, out, name, ty, Speller::retain),
        Item::Release(ty) => counting::step_parts(c, out, name, ty, Speller::release),
        Item::ReleaseCall(ty) => counting::release_call(c, out, name, ty),
        Item::Descriptor(ty) => walking::descriptor(c, out, name, ty),
        Item::DynamicRoot => walking::dynamic_root(c, out, name),
        Item::Frame(function, role) => frames::frame(c, out, name, *function, *role),
        Item::TaskType(function, role) => frames::task_type(c, out, name, *function, *role),
        Item::ServiceType(state) => frames::service_type(c, out, name, state),
        Item::Closure(function) => closures::structure(c, out, name, *function),
        Item::ClosureConstructor(function) => closures::constructor(c, out, name, *function),
        Item::Thunk(function) => closures::thunk(c, out, name, *function),
        Item::SlowEntry(function) => entries::slow_entry(c, out, name, *function),
        Item::Site { initializer, .. } => {
            out.prototypes += &format!("extern const MxSite {name};\n");
            out.shared.sites.insert(name.into(), initializer.clone());
        }
        Item::IsSole(ty) => walking::is_sole(c, out, name, ty),
    }
}
