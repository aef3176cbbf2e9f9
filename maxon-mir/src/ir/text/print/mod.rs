//! Writes a program's declarations. Of the library, only what has a body or is mentioned is written.

mod body;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter, Write};

use maxon_syntax::ast::CFunction;
use rustc_hash::FxHashMap;

use super::tokens::{is_word, quoted};
use super::words::{Worded, is_type_word};
use crate::ir::{
    Adt, AdtId, AdtKind, Case, Code, DynamicType, Field, Function, FunctionId, FunctionRef, Global, GlobalId, Head,
    InterfaceId, Origin, Phase, Prepared, Program, RequirementId, RuntimeFunction, Semantics, Service, Ty,
};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.to_text(Phase::Source, |_| None))
    }
}

impl Display for Prepared {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.program().to_text(Phase::Prepared, |_| None))
    }
}

impl Program {
    /// The text form, which [`parse`](super::parse()) reads. `remark` may add a comment to each function with a body.
    pub fn to_text(&self, phase: Phase, remark: impl Fn(FunctionId) -> Option<String>) -> String {
        let mut printer = Printer { program: self, labels: BTreeMap::new(), mentioned: RefCell::default() };
        printer.labels = labels(self, printer.needed_items());
        let mut text = format!("form {}\n{}", phase.word(), printer.header());
        let mut previous = None;
        for &item in printer.labels.keys() {
            let declaration = printer.declaration(item, &remark);
            // One-line declarations of one kind stand together.
            let group = (declaration.lines().count() == 1).then(|| std::mem::discriminant(&item));
            let gap = if group.is_some() && group == previous { "" } else { "\n" };
            _ = write!(text, "{gap}{declaration}");
            previous = group;
        }
        text
    }
}

/// Something that is declared under a name. The text has them in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Adt(AdtId),
    Interface(InterfaceId),
    Global(GlobalId),
    Requirement(RequirementId),
    Function { is_library: bool, is_bodiless: bool, id: FunctionId },
}

struct Printer<'a> {
    program: &'a Program,
    /// What each item is called in the text.
    labels: BTreeMap<Item, String>,
    /// The items whose labels were asked for before they had any.
    mentioned: RefCell<Vec<Item>>,
}

/// Gives each item its name, with `#2`, `#3` and so on after a name that an earlier item of its kind has.
fn labels(program: &Program, items: BTreeSet<Item>) -> BTreeMap<Item, String> {
    let mut counts = FxHashMap::default();
    let label = |item| {
        let written = match item {
            Item::Adt(id) if is_type_word(&program.adts[id].name) => quoted(program.adts[id].name.as_bytes(), '"'),
            Item::Adt(id) => dotted_name(&program.adts[id].name),
            Item::Interface(id) => dotted_name(&program.interfaces[id].name),
            Item::Global(id) => format!("@{}", dotted_name(&program.globals[id].name)),
            Item::Requirement(id) => dotted_name(&program.requirements[id].name),
            Item::Function { id, .. } => match &program.functions[id] {
                Function { name, instance, .. } if instance.is_empty() => dotted_name(name),
                Function { name, instance, .. } => dotted_name(name) + &quoted(instance.as_bytes(), '`'),
            },
        };
        let count = counts.entry((std::mem::discriminant(&item), written.clone())).or_insert(0);
        *count += 1;
        (item, if *count == 1 { written } else { format!("{written}#{count}") })
    };
    items.into_iter().map(label).collect()
}

fn name(text: &str) -> String {
    if is_word(text) { text.into() } else { quoted(text.as_bytes(), '"') }
}

fn dotted_name(text: &str) -> String {
    if text.split('.').all(is_word) { text.into() } else { name(text) }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// The words that are not empty, each followed by a space.
fn prefix<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    words.into_iter().filter(|word| !word.is_empty()).flat_map(|word| [word, " "]).collect()
}

fn flag(is_set: bool, word: &str) -> &str {
    if is_set { word } else { "" }
}

impl Printer<'_> {
    /// The user's items, the functions that have a body, and whatever their text mentions.
    fn needed_items(&self) -> BTreeSet<Item> {
        let program = self.program;
        let functions = program.functions.iter().filter(|(_, it)| it.origin == Origin::User || it.body().is_some());
        let globals = program.globals.iter().filter(|(_, it)| it.origin == Origin::User);
        let mut pending: Vec<Item> =
            functions.map(|(id, _)| self.function_item(id)).chain(globals.map(|(id, _)| Item::Global(id))).collect();
        let mut needed = BTreeSet::new();
        // Writing something is how its mentions are found, so the text of this first round is thrown away.
        self.header();
        pending.append(&mut self.mentioned.borrow_mut());
        while let Some(item) = pending.pop() {
            if needed.insert(item) {
                self.declaration(item, &|_| None);
                pending.append(&mut self.mentioned.borrow_mut());
            }
        }
        needed
    }

    fn label(&self, item: Item) -> String {
        self.labels.get(&item).cloned().unwrap_or_else(|| {
            self.mentioned.borrow_mut().push(item);
            String::new()
        })
    }

    fn function_item(&self, id: FunctionId) -> Item {
        let function = &self.program.functions[id];
        Item::Function { is_library: function.origin == Origin::Library, is_bodiless: function.body().is_none(), id }
    }

    fn function_label(&self, id: FunctionId) -> String {
        self.label(self.function_item(id))
    }

    fn function_ref(&self, function: &FunctionRef) -> String {
        self.applied(self.function_label(function.id), function.type_args.iter())
    }

    /// What is said of the program as a whole.
    fn header(&self) -> String {
        // Every field is named, so that a new one cannot be forgotten here.
        let Program {
            semantics,
            entry,
            is_hosted,
            startup,
            counts_functions,
            services,
            dynamic_types,
            c_pointer,
            adts: _,
            functions: _,
            globals: _,
            interfaces: _,
            requirements: _,
            clones: _,
            by_value: _,
            source_functions: _,
        } = self.program;
        let mut lines = Vec::new();
        lines.extend((*semantics != Semantics::default()).then(|| format!("semantics {}", semantics.word())));
        lines.extend(entry.map(|id| format!("entry {}", self.function_label(id))));
        lines.extend(is_hosted.then(|| "hosted".into()));
        lines.extend(startup.map(|id| format!("startup {}", self.function_label(id))));
        lines.extend(counts_functions.then(|| "counts_functions".into()));
        lines.extend(c_pointer.map(|adt| format!("c_pointer {}", self.label(Item::Adt(adt)))));
        for Service { adt, messages } in services {
            let handlers = list(messages.iter().map(|&id| self.function_label(id)));
            lines.push(format!("service {}({handlers})", self.label(Item::Adt(*adt))));
        }
        for DynamicType { name, ty } in dynamic_types {
            lines.push(format!("dynamic {}: {}", dotted_name(name), self.ty(ty)));
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    fn declaration(&self, item: Item, remark: &dyn Fn(FunctionId) -> Option<String>) -> String {
        let (program, label) = (self.program, self.label(item));
        match item {
            Item::Adt(id) => {
                let clone = program.clones.get(&Head::Adt(id));
                let clone = clone.map(|&clone| format!(" cloned by {}", self.function_label(clone)));
                let held = program.by_value.get(&id).map(|contents| format!(" by {} value", contents.word()));
                format!("{}{}\n", self.adt(&label, &program.adts[id]), clone.or(held).unwrap_or_default())
            }
            Item::Interface(_) => format!("interface {label}\n"),
            Item::Global(id) => {
                let Global { ty, mutable, frozen, origin, initializer, name: _, span: _ } = &program.globals[id];
                let words = prefix([origin.word(), flag(*frozen, "frozen"), if *mutable { "var" } else { "let" }]);
                let initializer = initializer.map(|id| format!(" = {}", self.function_label(id)));
                format!("{words}{label}: {}{}\n", self.ty(ty), initializer.unwrap_or_default())
            }
            Item::Requirement(id) => {
                let witnesses = program.requirements[id].witnesses.iter();
                let witness = |(head, function)| format!("    {}: {}\n", self.head(head), self.function_ref(function));
                format!("requirement {label} {{\n{}}}\n", witnesses.map(witness).collect::<String>())
            }
            Item::Function { id, .. } => self.function(&label, &program.functions[id], || remark(id)),
        }
    }

    fn adt(&self, label: &str, adt: &Adt) -> String {
        let field = |Field { name: own, ty, mutable }: &Field| {
            format!("{}{}: {}", flag(*mutable, "var "), name(own), self.ty(ty))
        };
        let case = |case: &Case| format!("{}({})", name(&case.name), list(case.fields.iter().map(field)));
        match adt.kind {
            AdtKind::Record => format!("record {label}({})", list(adt.fields().map(field))),
            AdtKind::Union => format!("union {label}({})", list(adt.cases.iter().map(case))),
            AdtKind::Scalar(width) => format!("scalar {label}: {}", width.word()),
        }
    }

    fn function(&self, label: &str, function: &Function, remark: impl FnOnce() -> Option<String>) -> String {
        let Function {
            origin,
            receiver,
            element_use,
            params,
            captures,
            result,
            error,
            is_synthetic,
            overlaps,
            unwinds,
            is_out_of_line,
            code,
            name: _,
            instance: _,
            span: _,
        } = function;
        let element_use = element_use.map_or("", |it| it.name());
        let words = prefix([
            origin.word(),
            flag(*is_synthetic, "synthetic"),
            flag(*overlaps, "overlapping"),
            flag(*unwinds, "unwinding"),
            flag(*is_out_of_line, "outOfLine"),
            receiver.word(),
            element_use,
        ]);
        let body = function.body().map(|body| body::BodyPrinter { printer: self, body });
        let param = |index: usize| match &body {
            Some(body) => body.param(index, params[index].passing),
            None => prefix([params[index].passing.word()]) + &self.ty(&params[index].ty),
        };
        let declared = params.len() - captures;
        let mut text = format!("{words}fn {label}({})", list((0..declared).map(param)));
        if *captures > 0 {
            _ = write!(text, "[{}]", list((declared..params.len()).map(param)));
        }
        _ = write!(text, " -> {}", self.ty(result));
        text.extend(error.as_ref().map(|error| format!(" throws {}", self.ty(error))));
        match code {
            Code::Body(_) => {
                let remark = remark().map(|remark| format!(" // {remark}")).unwrap_or_default();
                format!("{text} {{{remark}\n{}}}\n", body.map(|body| body.text(params.len())).unwrap_or_default())
            }
            Code::Intrinsic(intrinsic) => format!("{text} = intrinsic {}\n", intrinsic.name()),
            Code::Runtime(runtime) => format!("{text} = runtime {}\n", runtime_function(runtime)),
            Code::Missing => format!("{text} = missing\n"),
        }
    }

    fn head(&self, head: &Head) -> String {
        match *head {
            Head::Bool => "bool".into(),
            Head::Int => "int".into(),
            Head::Float => "float".into(),
            Head::String => "String".into(),
            Head::Character => "Character".into(),
            Head::Array => "Array".into(),
            Head::Adt(id) => self.label(Item::Adt(id)),
            Head::Tuple(length) => format!("Tuple<{length}>"),
            Head::Handle(id) => format!("Handle<{}>", self.label(Item::Adt(id))),
        }
    }

    /// `name<arguments>`, or only the name if there are none.
    fn applied<'t>(&self, name: String, arguments: impl Iterator<Item = &'t Ty>) -> String {
        let arguments = list(arguments.map(|ty| self.ty(ty)));
        if arguments.is_empty() { name } else { format!("{name}<{arguments}>") }
    }

    fn ty(&self, ty: &Ty) -> String {
        let types = |types: &[Ty]| list(types.iter().map(|ty| self.ty(ty)));
        let name = match ty {
            Ty::Tuple(items) => return format!("({})", types(items)),
            Ty::Function(shape) => return format!("fn({}) -> {}", types(&shape.params), self.ty(&shape.result)),
            Ty::Adt(id, _) => self.label(Item::Adt(*id)),
            Ty::Dynamic(Some(interface)) => format!("dyn {}", self.label(Item::Interface(*interface))),
            Ty::Array(_) => "Array".into(),
            Ty::Sum(_) => "Sum".into(),
            Ty::Promise(_) => "Promise".into(),
            Ty::Handle(_) => "Handle".into(),
            _ => self.program.type_name(ty),
        };
        self.applied(name, ty.children())
    }
}

fn runtime_function(runtime: &RuntimeFunction) -> String {
    let RuntimeFunction { symbol, effect, waits, needs_os, needs_processes, writes, assigns, foreign } = runtime;
    let flags = [(effect, " effect"), (waits, " waits"), (needs_os, " os"), (needs_processes, " process")];
    let mut text = name(symbol);
    text.extend(flags.map(|(is_set, word)| flag(*is_set, word)));
    text.extend(writes.iter().map(|position| format!(" writes {position}")));
    text.extend(assigns.iter().map(|position| format!(" assigns {position}")));
    if let Some(CFunction { symbol, library, is_blocking, params, result }) = foreign {
        text += &format!(" extern {symbol}({})", list(params.iter().map(|ty| ty.word().into())));
        text.extend(result.map(|ty| format!(" -> {}", ty.word())));
        text.extend(library.iter().map(|library| format!(" from {}", name(library))));
        text += flag(*is_blocking, " blocking");
    }
    text
}
