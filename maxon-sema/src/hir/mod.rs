//! The typed, desugared program that checking produces.
//!
//! A [`Program`] is a set of arenas. Names are strings, every conversion is a node, every call carries its type
//! arguments and all of its arguments, and nothing refers back to the syntax tree except by [`Span`].

mod body;
mod types;
mod visit;

pub use body::*;
pub use types::*;

use la_arena::{Arena, Idx};
use maxon_syntax::Span;
use maxon_syntax::ast::{Attribute, CType, Conduct};

/// Names a record, enum or union in [`Program::adts`].
pub type AdtId = Idx<Adt>;
/// Names an interface in [`Program::interfaces`].
pub type InterfaceId = Idx<Interface>;
/// Names an interface's method in [`Program::requirements`].
pub type RequirementId = Idx<Requirement>;
/// Names a function in [`Program::functions`].
pub type FunctionId = Idx<Function>;
/// Names a top-level variable or static field in [`Program::globals`].
pub type GlobalId = Idx<Global>;
/// Names a ranged alias in [`Program::aliases`].
pub type AliasId = Idx<Alias>;

/// A whole program, with as much of the standard library as it reaches.
#[derive(Debug, Default)]
pub struct Program {
    /// Records, enums and unions.
    pub adts: Arena<Adt>,
    /// Interfaces.
    pub interfaces: Arena<Interface>,
    /// The methods of all interfaces.
    pub requirements: Arena<Requirement>,
    /// Written and synthesised functions.
    pub functions: Arena<Function>,
    /// Top-level variables and static fields, in declaration order.
    pub globals: Arena<Global>,
    /// Ranged aliases.
    pub aliases: Arena<Alias>,
    /// Which function meets which requirement, for every pair that the program can reach.
    pub witnesses: Vec<Witness>,
    /// The types that some `spawn` starts.
    pub services: Vec<Service>,
    /// The `test` declarations, in source order.
    pub tests: Vec<Test>,
    /// The function that the program starts in.
    pub entry: Option<FunctionId>,
    /// What C may call, in source order, if the program is checked as a library.
    pub exports: Vec<Export>,
}

/// A function that C may call.
#[derive(Debug, Clone)]
pub struct Export {
    /// The function.
    pub function: FunctionId,
    /// Its name, without a namespace.
    pub name: String,
    /// Its parameters, as C sees them.
    pub params: Vec<CType>,
    /// Its result, if it has one.
    pub result: Option<CType>,
}

/// A record, enum or union.
#[derive(Debug, Clone)]
pub struct Adt {
    /// The declared name.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// Whether the standard library declares it.
    pub is_library: bool,
    /// The names of the type parameters, which field types refer to as [`Type::Param`].
    pub type_params: Vec<String>,
    /// The fields or cases.
    pub kind: AdtKind,
    /// Set for the library types that the compiler treats specially.
    pub known: Option<KnownAdt>,
    /// The hand-written `clone`, if there is one and it is reached. Its type parameters are the type's own.
    pub clone: Option<FunctionId>,
}

/// The shape of an [`Adt`].
#[derive(Debug, Clone)]
pub enum AdtKind {
    /// A `type`.
    Record {
        /// The instance fields, in declaration order.
        fields: Vec<Field>,
        /// For an inline packed record, each field's width in bits, lowest bits first.
        packed: Option<Vec<u8>>,
    },
    /// An `enum`: no case has a payload, and a value is its ordinal.
    Enum(Vec<Case>),
    /// A `union`.
    Union(Vec<Case>),
}

/// A record's field, or one payload of a union's case.
#[derive(Debug, Clone)]
pub struct Field {
    /// The declared name.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// The type, over the owner's type parameters.
    pub ty: Type,
    /// Whether it can be assigned: a `var` field, or any payload.
    pub mutable: bool,
}

/// One case of an enum or union.
#[derive(Debug, Clone)]
pub struct Case {
    /// The declared name.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// The payloads.
    pub fields: Vec<Field>,
}

/// The library types that the compiler treats specially.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum KnownAdt {
    /// `String`, declared without fields.
    String,
    /// `Character`, represented like a string.
    Character,
    /// `Array with Element`, declared without fields.
    Array,
    /// `Promise`. It always has two arguments: the result ([`Type::Unit`] if none) and the error ([`Type::Never`] if none).
    Promise,
    /// `__Handle`, a counted resource of the operating system.
    Handle,
    /// `__SharedHandle`, a resource that may cross messages.
    SharedHandle,
    /// `CPointer`, a word that must stay on its green thread.
    CPointer,
    /// `Vector`, an ordinary record. Its arguments are the element and a [`Type::Count`].
    Vector,
    /// `Map`, an ordinary record.
    Map,
    /// `Set`, an ordinary record.
    Set,
    /// `List`, an ordinary record.
    List,
    /// `ServiceError`, the enum whose first case is `stopped`.
    ServiceError,
    /// `DivisionByZero`, the enum whose only case a checked division throws.
    DivisionByZero,
}

/// An interface.
#[derive(Debug, Clone)]
pub struct Interface {
    /// The declared name.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// Its own requirements, then the inherited ones.
    pub requirements: Vec<RequirementId>,
    /// Every type that conforms to it, directly or through a derived interface.
    pub conformers: Vec<TypeConstructor>,
}

/// A method that an interface requires.
///
/// In its signature `Param(0)` is `Self` and `Param(1..)` are the interface's associated types.
#[derive(Debug, Clone)]
pub struct Requirement {
    /// The declared name.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// The interface that declares it.
    pub interface: InterfaceId,
    /// Whether the first parameter is the receiver.
    pub has_receiver: bool,
    /// The parameter types, receiver first.
    pub params: Vec<Type>,
    /// The result, or [`Type::Unit`].
    pub result: Type,
    /// The error type.
    pub throws: Option<Type>,
}

/// The function that meets a requirement for one type. Its signature is exactly the requirement's.
#[derive(Debug, Clone)]
pub struct Witness {
    /// The conformer.
    pub constructor: TypeConstructor,
    /// What is met.
    pub requirement: RequirementId,
    /// What to call.
    pub function: FunctionId,
    /// The function's type arguments, in which `Param(i)` is the conformer's own argument `i`.
    pub type_args: Vec<Type>,
}

/// A function, method, initialiser, default value or test body.
#[derive(Debug, Clone)]
pub struct Function {
    /// The name for traces and messages: `name` or `Type.name`. It is not unique.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// Whether the standard library declares it.
    pub is_library: bool,
    /// Whether the compiler wrote it: an enum's accessor, an initialiser, a default value or an adapter.
    pub is_synthetic: bool,
    /// The type that it is a member of.
    pub owner: Option<AdtId>,
    /// How many type parameters it has. A generic type's method starts with those of the type.
    pub type_param_count: u32,
    /// Whether the first parameter is the receiver.
    pub has_receiver: bool,
    /// Whether, as a message, it runs as a coroutine of its service.
    pub is_async: bool,
    /// The parameters, receiver first.
    pub params: Vec<Param>,
    /// The result, or [`Type::Unit`].
    pub result: Type,
    /// The error type.
    pub throws: Option<Type>,
    /// What the library says of it beyond its signature.
    pub attributes: Vec<Attribute>,
    /// What a call does.
    pub body: FunctionBody,
}

/// A parameter of a [`Function`].
#[derive(Debug, Clone)]
pub struct Param {
    /// The declared name, or `self`.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// The declared type.
    pub ty: Type,
}

/// The implementation of a [`Function`].
#[derive(Debug, Clone)]
pub enum FunctionBody {
    /// Maxon code.
    Checked(Body),
    /// An operation that the compiler implements, such as `array.get`.
    Intrinsic(String),
    /// A call into the runtime.
    Runtime {
        /// The C function.
        symbol: String,
        /// What it does besides returning.
        does: Vec<Conduct>,
    },
    /// A C function that the program declares.
    Extern(maxon_syntax::ast::CFunction),
    /// The body has an error, which was reported.
    Faulty,
    /// A library or synthesised function that nothing uses, so it was not checked.
    Unreached,
}

/// A top-level variable or static field. Uses of a scalar constant are folded and never name it.
#[derive(Debug, Clone)]
pub struct Global {
    /// `name` or `Type.name`.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// Whether the standard library declares it.
    pub is_library: bool,
    /// Whether it is a `var`.
    pub mutable: bool,
    /// The type of its initialiser.
    pub ty: Type,
    /// The parameterless function that computes it; `None` for a folded constant or an unreached library global.
    pub initializer: Option<FunctionId>,
}

/// A ranged alias or a `bits(n)` alias.
#[derive(Debug, Clone)]
pub struct Alias {
    /// The declared name, which a failed range check prints.
    pub name: String,
    /// The values that it admits.
    pub range: Range,
}

/// The values of an [`Alias`], bounds included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Range {
    /// Signed bounds. An upper bound above `i64::MAX` is given as `i64::MAX`.
    Int(i64, i64),
    /// Float bounds. Only a value below or above them fails, so NaN passes.
    Float(f64, f64),
}

/// A type that some `spawn` starts.
#[derive(Debug, Clone)]
pub struct Service {
    /// The type of its state.
    pub adt: AdtId,
    /// The type arguments of the first instance that is spawned. A handle type that leaves them out means these.
    pub type_args: Types,
    /// Its exported instance methods, in source order.
    pub messages: Vec<FunctionId>,
}

/// A `test` declaration.
#[derive(Debug, Clone)]
pub struct Test {
    /// The quoted name.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// The body. It fails by throwing a tuple: the `String` `Type.case`, and the line that the error left from.
    pub function: FunctionId,
}
