//! A whole program: its declared types, functions, globals, services and conformances.

use std::collections::BTreeMap;

use la_arena::{Arena, Idx};
use maxon_syntax::Span;
pub use maxon_syntax::ast::ElementUse;
use rustc_hash::FxHashSet;

use super::{
    Body, ByValue, Concurrency, Head, Id, Intrinsic, LocalId, Member, RuntimeFunction, Rvalue, Ty, Tys, Width,
};

/// Identifies an [`Adt`].
pub type AdtId = Idx<Adt>;
/// Identifies a [`Function`].
pub type FunctionId = Idx<Function>;
/// Identifies a [`Global`].
pub type GlobalId = Idx<Global>;
/// Identifies an [`Interface`].
pub type InterfaceId = Idx<Interface>;
/// Identifies a [`Requirement`].
pub type RequirementId = Idx<Requirement>;

/// Everything that a front end produces: source MIR. Prepared MIR has the same parts, inside a [`Prepared`](super::Prepared).
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Declared types.
    pub adts: Arena<Adt>,
    /// Functions, closures and global initialisers.
    pub functions: Arena<Function>,
    /// Module-level variables and constants.
    pub globals: Arena<Global>,
    /// Interfaces. Source MIR only.
    pub interfaces: Arena<Interface>,
    /// Interfaces' methods. Source MIR only.
    pub requirements: Arena<Requirement>,
    /// The types that are spawned, in the order of their ids. Source MIR only.
    pub services: Vec<Service>,
    /// Hand-written `clone` functions, generic over their type's parameters. Source MIR only.
    pub clones: BTreeMap<Head, FunctionId>,
    /// The type of C pointers, which are words but stay on their green thread. Source MIR only.
    pub c_pointer: Option<AdtId>,
    /// Which of the flow rules apply. Source MIR only.
    pub semantics: Semantics,
    /// The function whose integer result is the exit code.
    pub entry: Option<FunctionId>,
    /// Whether it is a library, whose host has the entry point run many times and must outlive a panic in it.
    pub is_hosted: bool,
    /// Runs the globals' initialisers in order. Prepared MIR only.
    pub startup: Option<FunctionId>,
    /// The types that become [`Ty::Dynamic`] values, by tag. Prepared MIR only.
    pub dynamic_types: Vec<DynamicType>,
    /// Whether function values carry a count, as they must if some closure owns its captures. Prepared MIR only.
    pub counts_functions: bool,
    /// The records and unions that have no object on the heap. Prepared MIR only.
    pub by_value: BTreeMap<AdtId, ByValue>,
    /// The source functions by position, so that inlined code can still name its own. Prepared MIR only.
    pub source_functions: Vec<(Span, String)>,
}

/// What the source language lets a program see of MIR's records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Semantics {
    /// Names share records, so every rule on moves, borrows and mutability applies.
    #[default]
    References,
    /// The front end copies wherever sharing would show, so only the rule that a promise is consumed once applies.
    Values,
}

/// A record, union or scalar type.
#[derive(Clone, Debug)]
pub struct Adt {
    /// The name in the source.
    pub name: String,
    /// Its representation.
    pub kind: AdtKind,
    /// A union's cases. A record or scalar has exactly one.
    pub cases: Vec<Case>,
}

/// How values of an [`Adt`] are represented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdtKind {
    /// A counted object with fields.
    Record,
    /// A counted object with a tag and that case's fields.
    Union,
    /// An integer under a name of its own, such as an enum. Source MIR only.
    Scalar(Width),
}

/// One shape that an [`Adt`] can take.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The case's name; empty for a record.
    pub name: String,
    /// Its fields, over the type's parameters.
    pub fields: Vec<Field>,
}

/// A field or payload.
#[derive(Clone, Debug)]
pub struct Field {
    /// The name in the source.
    pub name: String,
    /// Its type.
    pub ty: Ty,
    /// Whether it can be assigned after construction.
    pub mutable: bool,
}

/// A module-level variable or constant.
#[derive(Clone, Debug)]
pub struct Global {
    /// The name in the source.
    pub name: String,
    /// Where that name is declared.
    pub span: Span,
    /// Its type.
    pub ty: Ty,
    /// `var` rather than `let`.
    pub mutable: bool,
    /// Whether its records are frozen once all globals have their values. Prepared MIR only.
    pub frozen: bool,
    /// Who declared it. A library's global is dropped when nothing reads it.
    pub origin: Origin,
    /// A parameterless function that computes the first value. Source MIR only.
    pub initializer: Option<FunctionId>,
}

/// An interface, which MIR knows only by name.
#[derive(Clone, Debug)]
pub struct Interface {
    /// The name in the source.
    pub name: String,
}

/// A method that an interface demands.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// `Interface.method`.
    pub name: String,
    /// The function that each conformer supplies, with type arguments over the conformer's parameters.
    pub witnesses: BTreeMap<Head, FunctionRef>,
}

/// A function with its type arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionRef {
    /// The function.
    pub id: FunctionId,
    /// One type for each of its type parameters.
    pub type_args: Tys,
}

/// A type that some `spawn` starts.
#[derive(Clone, Debug)]
pub struct Service {
    /// The type of its state.
    pub adt: AdtId,
    /// Its handlers. Each takes the state first and is generic over the type's parameters.
    pub messages: Vec<FunctionId>,
}

/// A type that can be held at an interface type.
#[derive(Clone, Debug)]
pub struct DynamicType {
    /// The type as the source spells it.
    pub name: String,
    /// Its representation.
    pub ty: Ty,
}

/// A function, method, closure or initialiser.
#[derive(Clone, Debug)]
pub struct Function {
    /// `name` or `Type.name`, as a stack trace shows it.
    pub name: String,
    /// The type arguments of this instance, as text; empty if there are none. Prepared MIR only.
    pub instance: String,
    /// The whole declaration.
    pub span: Span,
    /// Who wrote it.
    pub origin: Origin,
    /// Whether the compiler has written it, as it does the `hash` of an enum or the function for a default value.
    pub is_synthetic: bool,
    /// What its first parameter is.
    pub receiver: Receiver,
    /// How it treats the elements of a collection, if the library says. Source MIR only.
    pub element_use: Option<ElementUse>,
    /// Its parameters, which are the first locals of its body.
    pub params: Vec<Param>,
    /// How many of the last parameters are variables captured from the enclosing function.
    pub captures: usize,
    /// The type of its result.
    pub result: Ty,
    /// The type of its error, if it throws.
    pub error: Option<Ty>,
    /// For a handler, and for the entry of its message: whether it runs as a coroutine of the service.
    pub overlaps: bool,
    /// Whether a supervised service may run it, so that it returns after a panic. Prepared MIR only.
    pub unwinds: bool,
    /// Whether the library says that it is not to be inlined.
    pub is_out_of_line: bool,
    /// What runs when it is called.
    pub code: Code,
}

/// A parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    /// Its type.
    pub ty: Ty,
    /// How it is passed. Always [`Passing::Borrowed`] in source MIR.
    pub passing: Passing,
}

/// How an argument reaches a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    /// By value; the caller keeps it alive during the call.
    Borrowed,
    /// By value, with a count that the callee must give up.
    Owned,
    /// As the address of the caller's variable or field.
    Reference,
}

/// Who wrote an item. The language's rules are enforced only in [`Origin::User`] code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The program's author.
    User,
    /// The standard library, or the compiler itself.
    Library,
}

/// The role of a function's first parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// It is an ordinary parameter.
    None,
    /// It is `self`, which the method may write even when called on an immutable name.
    Own,
    /// It is a string or collection: writing it needs a mutable name, and reading an element borrows.
    Collection,
}

/// The implementation of a [`Function`].
#[derive(Clone, Debug)]
pub enum Code {
    /// A control-flow graph.
    Body(Body),
    /// An operation that the back end knows. Source MIR only.
    Intrinsic(Intrinsic),
    /// A function of the runtime.
    Runtime(RuntimeFunction),
    /// Nothing: the body is faulty or was never reached. Analyses assume that it does nothing wrong.
    Missing,
}

impl From<FunctionId> for FunctionRef {
    fn from(id: FunctionId) -> Self {
        FunctionRef { id, type_args: Tys::default() }
    }
}

impl Function {
    /// The C function behind it, if the program declares it `extern`.
    pub fn foreign(&self) -> Option<&maxon_syntax::ast::CFunction> {
        if let Code::Runtime(runtime) = &self.code { runtime.foreign.as_ref() } else { None }
    }

    /// A user's free function with no code yet.
    pub fn new(name: impl Into<String>, span: Span, params: Vec<Ty>, result: Ty, error: Option<Ty>) -> Function {
        Function {
            name: name.into(),
            instance: String::new(),
            span,
            origin: Origin::User,
            is_synthetic: false,
            receiver: Receiver::None,
            element_use: None,
            params: params.into_iter().map(|ty| Param { ty, passing: Passing::Borrowed }).collect(),
            captures: 0,
            result,
            error,
            overlaps: false,
            is_out_of_line: false,
            unwinds: false,
            code: Code::Missing,
        }
    }

    /// Its control-flow graph, if it has one.
    pub fn body(&self) -> Option<&Body> {
        match &self.code {
            Code::Body(body) => Some(body),
            _ => None,
        }
    }

    /// Its control-flow graph, if it has one.
    pub fn body_mut(&mut self) -> Option<&mut Body> {
        match &mut self.code {
            Code::Body(body) => Some(body),
            _ => None,
        }
    }

    /// The parameters that a caller supplies: all but the captures.
    pub fn declared_params(&self) -> &[Param] {
        &self.params[..self.params.len() - self.captures]
    }
}

impl Program {
    /// The most types that a search through a type visits. A faulty program can have one that grows without end.
    pub(crate) const MOST_TYPES: usize = 10_000;

    /// Whether values of `ty` may carry a reference count.
    pub fn is_counted(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Adt(id, _) if let Some(&contents) = self.by_value.get(id) => contents == ByValue::Counted,
            Ty::Function(_) => self.counts_functions,
            _ => is_counted(&self.adts, ty),
        }
    }

    /// Whether `ty` is a record or union that has no object on the heap.
    pub fn is_by_value(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Adt(id, _) if self.by_value.contains_key(id))
    }

    /// Whether a value of this type stands for something outside the program, and so crosses no message.
    pub fn is_os_handle(&self, ty: &Ty) -> bool {
        *ty == Ty::Resource || matches!(ty, Ty::Adt(id, _) if Some(*id) == self.c_pointer)
    }

    /// The service whose state has this type, if the type is spawned anywhere.
    pub fn service(&self, state: &Ty) -> Option<&Service> {
        let Ty::Adt(adt, _) = state else { return None };
        Some(&self.services[self.services.binary_search_by_key(adt, |service| service.adt).ok()?])
    }

    /// Whether any of its functions starts a service or a parallel task.
    pub fn is_parallel(&self) -> bool {
        let mut operations = self.functions.values().filter_map(Function::body).flat_map(Body::operations);
        operations.any(|operation| matches!(operation.rvalue, Rvalue::Spawn(_) | Rvalue::Start(Concurrency::Task, _)))
    }

    /// The types that a value of `ty` holds directly: fields, payloads or elements.
    pub fn components(&self, ty: &Ty) -> Vec<Ty> {
        match ty {
            Ty::Array(_) | Ty::Tuple(_) | Ty::Sum(_) => ty.children().cloned().collect(),
            Ty::Adt(id, args) => self.adts[*id].fields().map(|field| field.ty.substitute(args)).collect(),
            _ => Vec::new(),
        }
    }

    /// The fields or payloads of a record, tuple or union, each with its type.
    pub fn members(&self, ty: &Ty) -> Vec<(Member, Ty)> {
        let positions: Vec<Member> = match ty {
            Ty::Tuple(items) => (0..items.len()).map(Member::field).collect(),
            Ty::Sum(items) => (0..items.len() as u32).map(|case| Member { case, index: 0 }).collect(),
            Ty::Adt(id, _) => {
                let of_case = |(case, declared): (u32, &Case)| {
                    (0..declared.fields.len() as u32).map(move |index| Member { case, index })
                };
                (0..).zip(&self.adts[*id].cases).flat_map(of_case).collect()
            }
            _ => Vec::new(),
        };
        positions.into_iter().zip(self.components(ty)).collect()
    }

    /// Whether a record of this type can itself be written, leaving aside the records inside it.
    pub fn is_mutable(&self, ty: &Ty) -> bool {
        match ty {
            Ty::String | Ty::Resource | Ty::Array(_) | Ty::Tuple(_) | Ty::Dynamic(_) | Ty::Param(_) => true,
            Ty::Adt(id, _) => self.adts[*id].fields().any(|field| field.mutable),
            _ => false,
        }
    }

    /// Whether anything can be written through a value of this type.
    pub fn is_writable(&self, ty: &Ty) -> bool {
        self.holds(ty, |ty| self.is_mutable(ty))
    }

    /// The type of a field or payload of `ty`.
    pub fn member_type(&self, ty: &Ty, member: Member) -> Option<Ty> {
        match ty {
            Ty::Tuple(items) => items.get(member.index as usize).cloned(),
            Ty::Sum(items) => items.get(member.case as usize).cloned(),
            Ty::Adt(id, args) => {
                let case = self.adts[*id].cases.get(member.case as usize)?;
                Some(case.fields.get(member.index as usize)?.ty.substitute(args))
            }
            _ => None,
        }
    }

    /// Whether `ty`, or a type that it holds at any depth, passes `test`.
    pub fn holds(&self, ty: &Ty, test: impl Fn(&Ty) -> bool) -> bool {
        test(ty) || (has_components(ty) && self.held_types(self.components(ty)).any(|ty| test(&ty)))
    }

    /// `roots`, and the types that they hold at any depth.
    pub fn held_types(&self, roots: impl IntoIterator<Item = Ty>) -> impl Iterator<Item = Ty> {
        let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
        std::iter::from_fn(move || {
            let ty = pending.pop()?;
            if has_components(&ty) && seen.len() < Program::MOST_TYPES && seen.insert(ty.clone()) {
                pending.extend(self.components(&ty));
            }
            Some(ty)
        })
    }

    /// Whether a value of this type is text, or a record with nothing but text and other such records to write. A
    /// send that finds one with another owner gives the message a copy.
    pub fn is_copied_when_shared(&self, ty: &Ty) -> bool {
        let stays_itself = |ty: &Ty| ty.is_promise() || (!ty.is_text() && self.is_mutable(ty));
        (ty.is_text() || matches!(ty, Ty::Adt(..))) && !self.holds(ty, stays_itself)
    }

    /// Whether the capture at `index` of `closure` is captured by a closure that passes `test`: by this one, or by one
    /// inside it.
    pub fn is_captured_by(&self, closure: FunctionId, index: usize, test: &impl Fn(FunctionId) -> bool) -> bool {
        let function = &self.functions[closure];
        let capture = LocalId::at(function.declared_params().len() + index);
        let mut inner = function.body().into_iter().flat_map(Body::operations).filter_map(|it| it.rvalue.closure());
        test(closure)
            || inner.any(|(inner, captures)| {
                captures.iter().position(|&it| it == capture).is_some_and(|at| self.is_captured_by(inner, at, test))
            })
    }
}

fn has_components(ty: &Ty) -> bool {
    matches!(ty, Ty::Array(_) | Ty::Tuple(_) | Ty::Sum(_) | Ty::Adt(..))
}

impl Adt {
    /// The fields of all its cases.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.cases.iter().flat_map(|case| &case.fields)
    }
}

/// Whether values of `ty` may carry a reference count.
pub fn is_counted(adts: &Arena<Adt>, ty: &Ty) -> bool {
    match ty {
        Ty::Unit | Ty::Bool | Ty::Int(_) | Ty::Float | Ty::Function(_) | Ty::Count(_) => false,
        Ty::Adt(id, _) => !matches!(adts[*id].kind, AdtKind::Scalar(_)),
        _ => true,
    }
}
