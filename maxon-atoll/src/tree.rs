//! The typed program. Names are resolved, `?`, `catch` and `unwrap_or` are matches, and each `spawn` body is a function.

use maxon_syntax::Span;

pub use crate::syntax::ast::Operator;
use crate::types::{Type, Types};

/// A position in [`Program::functions`].
pub type FunctionId = usize;
/// A position in [`Function::variables`].
pub type VariableId = usize;

pub struct Program {
    pub types: Types,
    pub functions: Vec<Function>,
    pub main: Option<FunctionId>,
}

pub struct Function {
    pub name: String,
    pub span: Span,
    pub variables: Vec<Variable>,
    /// For a task's body, its captures.
    pub params: Vec<VariableId>,
    pub result: Type,
    pub body: Expr,
    /// Whether it awaits or sleeps itself. A task's body always counts as doing so.
    pub waits: bool,
    /// The functions that it calls.
    pub callees: Vec<FunctionId>,
}

pub struct Variable {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub role: Role,
    /// Whether a field or element of it is ever assigned or added.
    pub is_written_in_place: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Parameter,
    Capture,
    Immutable,
    Mutable,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
    /// Whether evaluating it may write some variable in place.
    pub writes: bool,
}

pub enum ExprKind {
    Void,
    Int(i64),
    Bool(bool),
    Text(String),
    /// The text of each, joined.
    Interpolate(Vec<Expr>),
    Variable(VariableId),
    /// A case, the field that each value is for, and the values in the order written.
    Construct(usize, Vec<usize>, Vec<Expr>),
    List(Vec<Expr>),
    Field(Box<Expr>, usize),
    Index(Box<[Expr; 2]>),
    Call(FunctionId, Vec<Expr>),
    Builtin(Builtin, Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// A task's body and its captures.
    Spawn(FunctionId, Vec<Expr>),
    /// Its value, unless its type is `void`, is that of the last one.
    Block(Vec<Expr>),
    /// The condition and the two branches.
    If(Box<[Expr; 3]>),
    Match(Box<Expr>, Vec<(Pattern, Expr)>),
    /// The condition and the body.
    While(Box<[Expr; 2]>),
    /// The list and the body.
    For(Pattern, Box<[Expr; 2]>),
    Let(Pattern, Box<Expr>),
    /// The place and the value.
    Assign(Option<Operator>, Box<[Expr; 2]>),
    /// The list, which is a place, and the new element.
    Add(Box<[Expr; 2]>),
    /// A value of the function's result type or, if that is a `Result`, of its `Ok` side.
    Return(Box<Expr>),
    /// Returns the `Err` of this.
    Fail(Box<Expr>),
    Break,
    Continue,
}

/// An operation on one value.
#[derive(Clone, Copy)]
pub enum Builtin {
    Negate,
    Not,
    Length,
    Print,
    Sleep,
    Await,
    Cancel,
    RawHandle,
}

#[derive(Clone)]
pub enum Pattern {
    Any,
    Bind(VariableId),
    Int(i64),
    Bool(bool),
    Text(String),
    /// A case with a pattern for each of its fields.
    Case(usize, Vec<Pattern>),
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Expr {
        let writes = matches!(kind, ExprKind::Add(_))
            || matches!(&kind, ExprKind::Assign(_, pair) if !matches!(pair[0].kind, ExprKind::Variable(_)))
            || matches!(&kind, ExprKind::Match(_, arms) if arms.iter().any(|(_, body)| body.writes))
            || kind.operands().iter().any(|operand| operand.writes);
        Expr { kind, ty, span, writes }
    }

    pub fn void(span: Span) -> Expr {
        Expr::new(ExprKind::Void, Type::Void, span)
    }

    /// Stands for something that has been reported.
    pub fn unknown(span: Span) -> Expr {
        Expr::new(ExprKind::Void, Type::Unknown, span)
    }
}

impl ExprKind {
    /// The expressions directly inside it, but for a match's arms.
    fn operands(&self) -> &[Expr] {
        use ExprKind::*;
        match self {
            Void | Int(_) | Bool(_) | Text(_) | Variable(_) | Break | Continue => &[],
            Interpolate(all) | Construct(_, _, all) | List(all) | Call(_, all) | Spawn(_, all) | Block(all) => all,
            Field(one, _) | Builtin(_, one) | Match(one, _) | Let(_, one) | Return(one) | Fail(one) => {
                std::slice::from_ref(one)
            }
            Index(two) | Binary(_, two) | While(two) | For(_, two) | Assign(_, two) | Add(two) => &two[..],
            If(three) => &three[..],
        }
    }
}
