//! How types, functions and count steps are spelled, with a record of the declarations that those spellings need.

use maxon_mir::ir::{Code, Function, FunctionId, GlobalId, Passing, Ty, Width};
use maxon_syntax::Span;

use crate::support::Item;
use crate::text::{declaration, list, pointer_to, string_literal};
use crate::{Input, names};

/// Spells things for one piece of C, and remembers what must be declared before it.
pub(crate) struct Speller<'a> {
    pub input: Input<'a>,
    pub needs: Vec<Item>,
}

/// [`Speller::retain`] or [`Speller::release`].
pub(crate) type Step<'a> = fn(&mut Speller<'a>, &Ty, &str) -> String;

/// A C function's parameters after `cx`, each a type and a name, and its result type.
pub(crate) struct Signature {
    pub params: Vec<(String, String)>,
    pub result: String,
}

impl Signature {
    pub fn head(&self, name: &str) -> String {
        let params = self.params.iter().map(|(ty, name)| declaration(ty, name));
        declaration(&self.result, &format!("{name}({})", list(["MxContext *cx".into()].into_iter().chain(params))))
    }

    /// The parameters' names, each after `prefix`.
    pub fn arguments(&self, prefix: &str) -> impl Iterator<Item = String> {
        self.params.iter().map(move |(_, name)| format!("{prefix}{name}"))
    }

    /// A statement that makes a call with this result type and returns what it gives.
    pub fn forward(&self, call: &str) -> String {
        if self.result == "void" { format!("{call};") } else { format!("return {call};") }
    }
}

/// A call that passes the context on.
pub(crate) fn call(function: &str, args: impl IntoIterator<Item = String>) -> String {
    format!("{function}({})", list(["cx".into()].into_iter().chain(args)))
}

/// The member of an `MxDynamic` that holds a `ty`.
pub(crate) fn dynamic_member(ty: &Ty) -> &'static str {
    match ty {
        Ty::Unit | Ty::Bool | Ty::Int(_) => "integer",
        Ty::Float => "real",
        _ => "pointer",
    }
}

/// The names of a function's locals, which start with its parameters.
pub(crate) fn local_names(function: &Function) -> Vec<String> {
    let locals = function.body().into_iter().flat_map(|body| body.locals.values());
    names::members(locals.map(|local| local.name.as_deref()).collect::<Vec<_>>().into_iter(), "t")
}

impl<'a> Speller<'a> {
    pub fn new(input: Input<'a>) -> Speller<'a> {
        Speller { input, needs: Vec::new() }
    }

    /// The name of a supporting declaration.
    pub fn need(&mut self, item: Item) -> String {
        let name = item.name(self.input);
        self.needs.push(item);
        name
    }

    pub fn is_counted(&self, ty: &Ty) -> bool {
        self.input.program.is_counted(ty)
    }

    /// Whether such a value is a C `struct`, and not a number or a pointer.
    pub fn is_composite(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Dynamic(_)) || self.input.program.is_by_value(ty)
    }

    /// The type of a variable, field or element.
    pub fn ty(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Adt(id, _) if self.input.program.is_by_value(ty) => {
                return format!("struct {}", self.need(Item::Struct(*id)));
            }
            Ty::Adt(id, _) => return format!("struct {} *", self.need(Item::Struct(*id))),
            Ty::Bool => "bool",
            Ty::Int(Width::U8) => "uint8_t",
            Ty::Int(Width::U16) => "uint16_t",
            Ty::Int(Width::U32) => "uint32_t",
            Ty::Int(Width::I64) => "MxInt",
            Ty::Float => "double",
            Ty::String | Ty::Character => "MxString *",
            Ty::Resource | Ty::SharedResource => "MxResource *",
            Ty::Array(_) => "MxArray *",
            Ty::Function(_) => "const MxClosure *",
            Ty::Dynamic(_) => "MxDynamic",
            Ty::Promise(_) => "MxPromise *",
            Ty::Handle(_) => "MxService *",
            Ty::Unit => "MxUnit",
            Ty::Tuple(_) | Ty::Sum(_) | Ty::Param(_) | Ty::Count(_) => unreachable!("prepared MIR has no {ty:?}"),
        }
        .into()
    }

    pub fn result_type(&mut self, ty: &Ty) -> String {
        if *ty == Ty::Unit { "void".into() } else { self.ty(ty) }
    }

    pub fn declare(&mut self, ty: &Ty, name: &str) -> String {
        declaration(&self.ty(ty), name)
    }

    pub fn function(&mut self, id: FunctionId) -> String {
        match &self.input.program.functions[id].code {
            Code::Runtime(runtime) if runtime.foreign.is_none() => runtime.symbol.clone(),
            _ => self.need(Item::Prototype(id)),
        }
    }

    pub fn global(&mut self, id: GlobalId) -> String {
        self.need(Item::Global(id))
    }

    /// What goes before the declaration of one of the program's own functions.
    pub fn linkage(&self, id: FunctionId) -> String {
        let storage = if self.input.shared.contains(&id) { "" } else { "static " };
        format!("{storage}{}", if self.input.program.functions[id].is_out_of_line { "MX_NOINLINE " } else { "" })
    }

    /// A function that can fail returns whether it succeeded, and writes its result or its error through a pointer.
    pub fn signature(&mut self, id: FunctionId) -> Signature {
        let function = &self.input.program.functions[id];
        let mut params = Vec::new();
        for (param, name) in function.params.iter().zip(local_names(function)) {
            let ty = self.ty(&param.ty);
            params.push((if param.passing == Passing::Reference { pointer_to(&ty) } else { ty }, name));
        }
        let Some(error) = &function.error else {
            return Signature { params, result: self.result_type(&function.result) };
        };
        for (ty, name) in [(&function.result, "result"), (error, "error")] {
            if *ty != Ty::Unit {
                params.push((pointer_to(&self.ty(ty)), name.into()));
            }
        }
        Signature { params, result: "bool".into() }
    }

    /// The value of a variable that holds nothing.
    pub fn empty(&mut self, ty: &Ty) -> String {
        match ty {
            _ if self.input.program.is_by_value(ty) => return format!("({}){{0}}", self.ty(ty)),
            Ty::Unit | Ty::Int(_) => "0",
            Ty::Float => "0.0",
            Ty::Bool => "false",
            Ty::Dynamic(_) => "MX_NO_DYNAMIC",
            _ => "NULL",
        }
        .into()
    }

    /// The initialiser of the `MxSite` of a position in `function`, unless that has no source.
    pub fn site(&self, function: &Function, span: Span) -> Option<String> {
        let (file, all) = (self.input.sources.get(span.file)?, &self.input.program.source_functions);
        // The innermost source function around the position, which may have been inlined into this one.
        let earlier = &all[..all.partition_point(|(extent, _)| (extent.file, extent.start) <= (span.file, span.start))];
        let mut in_file = earlier.iter().rev().take_while(|(extent, _)| extent.file == span.file);
        let written = in_file.find(|(extent, _)| extent.contains(span)).map_or(&function.name, |(_, name)| name);
        let name = string_literal(file.name().rsplit('/').next().unwrap_or_default());
        Some(format!("{{{name}, {}, {}}}", file.line(span.start), string_literal(written)))
    }

    /// A statement that adds an owner to a value.
    pub fn retain(&mut self, ty: &Ty, value: &str) -> String {
        match ty {
            _ if self.is_composite(ty) => format!("{}(cx, {value});", self.need(Item::Retain(ty.clone()))),
            Ty::Handle(_) => format!("mx_service_retain(cx, {value});"),
            Ty::Promise(_) => format!("if ({value} != NULL) mx_retain({value});"),
            Ty::Function(_) => format!("mx_retain((void *){value});"),
            _ => format!("mx_retain({value});"),
        }
    }

    /// The same as one call.
    pub fn retain_by_call(&mut self, ty: &Ty, value: &str) -> String {
        match ty {
            Ty::String | Ty::Array(_) | Ty::Adt(..) if !self.is_composite(ty) => format!("mx_retain_call({value});"),
            _ => self.retain(ty, value),
        }
    }

    /// A statement that removes an owner from a value.
    pub fn release(&mut self, ty: &Ty, value: &str) -> String {
        match ty {
            Ty::String | Ty::Character => format!("mx_string_release(cx, {value});"),
            Ty::Handle(_) => format!("mx_service_release(cx, {value});"),
            Ty::Promise(_) => format!("mx_promise_release(cx, {value});"),
            Ty::Resource | Ty::SharedResource => format!("if (mx_release({value})) mx_resource_destroy(cx, {value});"),
            Ty::Function(_) => {
                format!("if (mx_release((void *){value})) ((const MxClosure *){value})->drop(cx, {value});")
            }
            _ if self.is_composite(ty) => format!("{}(cx, {value});", self.need(Item::Release(ty.clone()))),
            _ => format!("if (mx_release({value})) {}(cx, {value});", self.need(Item::Drop(ty.clone()))),
        }
    }

    /// The same as one call. A character is nearly always immortal, so for that there would be nothing else to do.
    pub fn release_by_call(&mut self, ty: &Ty, value: &str) -> String {
        match ty {
            Ty::String | Ty::Array(_) | Ty::Adt(..) => {
                format!("{}(cx, {value});", self.need(Item::ReleaseCall(ty.clone())))
            }
            _ => self.release(ty, value),
        }
    }

    /// A count step on a variable or element that may be empty.
    pub fn unless_empty(&mut self, step: Step<'a>, ty: &Ty, value: &str) -> String {
        let step = step(self, ty, value);
        match ty {
            _ if self.input.program.is_by_value(ty) => step,
            Ty::Dynamic(_) | Ty::Promise(_) => step,
            _ => format!("if ({value} != NULL) {{ {step} }}"),
        }
    }

    /// A statement that stores a value, and then releases any that was there.
    pub fn store(&mut self, ty: &Ty, place: &str, value: &str) -> String {
        if !self.is_counted(ty) {
            return format!("{place} = {value};");
        }
        format!("{}(cx, &{place}, {value});", self.need(Item::Replace(ty.clone())))
    }
}
