//! The syntax tree of one file.
//!
//! Expressions and statements live in the file's arenas and refer to each other by id, so no tree is too deep to
//! drop. Declarations own their parts. Branches that `#if` leaves out are not in the tree.
//!
//! The parser recovers by putting an `Error` node where it gave up. It has always reported that fault, so later
//! stages stay silent about the node.

mod attribute;
mod decl;
mod expr;
mod foreign;
mod stmt;

use std::collections::BTreeSet;
use std::ops::Index;

pub use attribute::*;
pub use decl::*;
pub use expr::*;
pub use foreign::*;
use la_arena::Arena;
pub use stmt::*;

use crate::{FileId, Span, Symbol};

/// One parsed file. `ast[id]` is an expression or a statement.
#[derive(Clone, Debug, Default)]
pub struct Ast {
    /// The file parsed.
    pub file: FileId,
    /// The top-level declarations, in source order.
    pub decls: Vec<Decl>,
    /// Every expression.
    pub exprs: Arena<Expr>,
    /// Every statement.
    pub stmts: Arena<Stmt>,
    /// Every comment, in source order, delimiters included.
    pub comments: Vec<Span>,
    /// The length of every tuple that is written, as a value or as a type.
    pub tuple_lengths: BTreeSet<usize>,
    /// Every body of lines, inner ones first.
    pub bodies: Vec<Body>,
    /// Whether the parser skipped text that it could not read, so that declarations or uses may be missing.
    pub damaged: bool,
}

/// Where the lines of a block, a `match` or a declaration lie.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    /// The line break that ends its header.
    pub opening: Span,
    /// The closing `end` with its label.
    pub end: Span,
}

impl Ast {
    /// Every declaration in source order, members included.
    pub fn declarations(&self) -> impl Iterator<Item = &Decl> {
        self.decls.iter().flat_map(|decl| [decl].into_iter().chain(decl.members()))
    }

    /// The declaration that has its name at `name`.
    pub fn declaration(&self, name: Span) -> Option<&Decl> {
        self.declarations().find(|decl| decl.name().span == name)
    }
}

impl Index<ExprId> for Ast {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

impl Index<StmtId> for Ast {
    type Output = Stmt;

    fn index(&self, id: StmtId) -> &Stmt {
        &self.stmts[id]
    }
}

/// A name or a label where it is written. `_`, `Self` and keywords used as names are spelled like any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ident {
    /// The text, without a label's quotes.
    pub name: Symbol,
    /// Where it is written.
    pub span: Span,
}

/// Names joined by dots, such as `geometry.Point` or `Self.Element`.
#[derive(Clone, Debug)]
pub struct Path {
    /// The names: at least one.
    pub segments: Vec<Ident>,
    /// The whole path.
    pub span: Span,
}

/// A type as written.
#[derive(Clone, Debug)]
pub struct Type {
    /// Its form.
    pub kind: TypeKind,
    /// The whole type.
    pub span: Span,
}

/// The forms of a [`Type`].
#[derive(Clone, Debug)]
pub enum TypeKind {
    /// `bool`.
    Bool,
    /// `cstring`.
    CString,
    /// Bare `int`, which only the library may use.
    Int,
    /// Bare `float`, which only the library may use.
    Float,
    /// A named type.
    Path(Path),
    /// `(A, B)`.
    Tuple(Vec<Type>),
    /// `Array with T`. Only as an alias's body, as a type argument or in `sizeof` and `countof`; it has arguments.
    Applied(Box<Applied>),
    /// `int(0 to 9)`. Only as an alias's body.
    Ranged(Box<Ranged>),
    /// `bits(8)`, with the width as written. Only as an alias's body.
    Bits(i64),
    /// `function(A, name B) returns C`. Only as an alias's body.
    Function {
        /// The parameters, with their names where given.
        params: Vec<(Option<Ident>, Type)>,
        /// The result type.
        returns: Option<Box<Type>>,
    },
    /// Not a type; already reported.
    Error,
}

/// A named type or interface with any arguments: `Name`, `Name with A`, `Name with (A, B)`, `Vector with 3 A`.
#[derive(Clone, Debug)]
pub struct Applied {
    /// What is applied.
    pub path: Path,
    /// A vector's length, and where it is written.
    pub length: Option<(i64, Span)>,
    /// The arguments; empty without `with`.
    pub args: Vec<Type>,
    /// The whole application.
    pub span: Span,
}

/// `int(low to high)` or `float(low upto high)`.
#[derive(Clone, Debug)]
pub struct Ranged {
    /// `float` rather than `int`.
    pub float: bool,
    /// The lower bound: a [`Literal::Int`], [`Literal::Float`] or [`Literal::Limit`].
    pub low: Constant,
    /// The upper bound, likewise.
    pub high: Constant,
    /// `to` rather than `upto`.
    pub inclusive: bool,
}
