//! Declarations, at the top level and inside other declarations.

use super::{Applied, Block, ExprId, Ident, Type};
use crate::Span;

/// A declaration. One type serves at the top level and for members; the parser admits each kind only in its place.
#[derive(Clone, Debug)]
pub struct Decl {
    /// The modifier in front of it.
    pub visibility: Visibility,
    /// What it declares.
    pub kind: DeclKind,
    /// The `///` lines above it, without the slashes.
    pub doc: Option<String>,
    /// The whole declaration, from its modifier to its `end` label.
    pub span: Span,
}

/// Who may name a declaration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Visibility {
    /// No modifier.
    #[default]
    Private,
    /// `module`.
    Module,
    /// `export`.
    Export,
    /// `public`.
    Public,
}

/// The kinds of [`Decl`].
#[derive(Clone, Debug)]
pub enum DeclKind {
    /// A function, method or interface requirement.
    Function(Box<Function>),
    /// `type Name`.
    Record(Record),
    /// `enum Name` or `union Name`.
    Enum(Enum),
    /// `interface Name`.
    Interface(Interface),
    /// `extension Name`.
    Extension(Extension),
    /// `typealias Name = …`.
    Alias(Alias),
    /// A top-level `let` or `var`, or a `static` one in a record.
    Global(Global),
    /// A record's field.
    Field(Field),
    /// `test 'name'`.
    Test(Test),
}

impl Decl {
    /// The name declared, or for an extension the name extended.
    pub fn name(&self) -> Ident {
        match &self.kind {
            DeclKind::Function(it) => it.name,
            DeclKind::Record(it) => it.name,
            DeclKind::Enum(it) => it.name,
            DeclKind::Interface(it) => it.name,
            DeclKind::Extension(it) => it.name,
            DeclKind::Alias(it) => it.name,
            DeclKind::Global(it) => it.name,
            DeclKind::Field(it) => it.name,
            DeclKind::Test(it) => it.name,
        }
    }

    /// The declarations inside this one.
    pub fn members(&self) -> &[Decl] {
        match &self.kind {
            DeclKind::Record(it) => &it.members,
            DeclKind::Enum(it) => &it.members,
            DeclKind::Interface(it) => &it.members,
            DeclKind::Extension(it) => &it.members,
            _ => &[],
        }
    }
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Ident,
    /// Declared `static`.
    pub is_static: bool,
    /// Declared `async`: as a message, its handler runs as a coroutine of the service.
    pub is_async: bool,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Its own type parameters, after `uses`.
    pub uses: Vec<Ident>,
    /// Its `where` clause.
    pub constraints: Vec<Constraint>,
    /// The type after `returns`.
    pub returns: Option<Type>,
    /// The type after `throws`.
    pub throws: Option<Type>,
    /// The words in `__attributes(…)`, which only the library writes.
    pub attributes: Vec<super::Attribute>,
    /// From `function` to the end of that line.
    pub signature: Span,
    /// What it does.
    pub body: FunctionBody,
    /// Whether the parser skipped text in it, so that checking its body would only report consequences.
    pub damaged: bool,
}

/// How a [`Function`] is implemented.
#[derive(Clone, Debug)]
pub enum FunctionBody {
    /// By statements.
    Block(Block),
    /// Not at all: it is an interface's requirement.
    Required,
    /// In C.
    Extern(super::Extern),
    /// By the compiler. Only in the library: `function count() returns int = __intrinsic("array.count")`.
    Intrinsic(String),
    /// By the runtime. Only in the library: `function now() returns int = __runtime("mx_now", does: "effect")`.
    Runtime {
        /// The C symbol.
        symbol: String,
        /// What it does besides returning.
        does: Vec<super::Conduct>,
    },
}

/// A function's parameter.
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name.
    pub name: Ident,
    /// Its type.
    pub ty: Type,
    /// Its default. [`super::ExprKind::CallerLine`] and [`super::ExprKind::CallerFile`] occur only here.
    pub default: Option<ExprId>,
}

/// `type Name uses … implements … where …`.
#[derive(Clone, Debug)]
pub struct Record {
    /// Its name.
    pub name: Ident,
    /// Its type parameters.
    pub uses: Vec<Ident>,
    /// The interfaces it conforms to.
    pub implements: Vec<Applied>,
    /// Its `where` clause.
    pub constraints: Vec<Constraint>,
    /// Functions, fields, static globals and aliases.
    pub members: Vec<Decl>,
}

/// `T is A and B` in a `where` clause.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// The type parameter.
    pub param: Ident,
    /// The interfaces it must implement.
    pub bounds: Vec<Applied>,
}

/// A record's field. It has a type, a default or both.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: Ident,
    /// `var` rather than `let`.
    pub mutable: bool,
    /// The type after `as`.
    pub ty: Option<Type>,
    /// The expression after `=`.
    pub default: Option<ExprId>,
}

/// An enum or a union.
#[derive(Clone, Debug)]
pub struct Enum {
    /// Its name.
    pub name: Ident,
    /// `union` rather than `enum`.
    pub is_union: bool,
    /// The interfaces it conforms to.
    pub implements: Vec<Applied>,
    /// Its cases.
    pub cases: Vec<Case>,
    /// Its functions.
    pub members: Vec<Decl>,
}

/// A case of an [`Enum`].
#[derive(Clone, Debug)]
pub struct Case {
    /// Its name.
    pub name: Ident,
    /// The named values it carries.
    pub payload: Vec<(Ident, Type)>,
    /// Its raw value, parsed as any expression.
    pub raw: Option<ExprId>,
    /// The `///` lines above it.
    pub doc: Option<String>,
}

/// `interface Name extends … uses …`.
#[derive(Clone, Debug)]
pub struct Interface {
    /// Its name.
    pub name: Ident,
    /// The interfaces it includes.
    pub extends: Vec<Ident>,
    /// Its associated types.
    pub uses: Vec<Ident>,
    /// Requirements and aliases.
    pub members: Vec<Decl>,
}

/// `extension Name implements … where …`.
#[derive(Clone, Debug)]
pub struct Extension {
    /// The type or interface extended; it may be `int`, `float` or `bool`.
    pub name: Ident,
    /// The conformances it adds.
    pub implements: Vec<Applied>,
    /// Its `where` clause.
    pub constraints: Vec<Constraint>,
    /// Functions and aliases.
    pub members: Vec<Decl>,
}

/// `typealias Name = Type`.
#[derive(Clone, Debug)]
pub struct Alias {
    /// Its name.
    pub name: Ident,
    /// Its body.
    pub ty: Type,
    /// The alias after `implements`, of which it is a subtype.
    pub parent: Option<Type>,
}

/// A variable that lives as long as the program.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its name.
    pub name: Ident,
    /// `var` rather than `let`.
    pub mutable: bool,
    /// Its initialiser.
    pub value: ExprId,
}

/// `test 'name' … end 'name'`.
#[derive(Clone, Debug)]
pub struct Test {
    /// Its quoted name.
    pub name: Ident,
    /// Its statements.
    pub body: Block,
    /// Whether the parser skipped text in it.
    pub damaged: bool,
}
