//! Expressions and literals.

use la_arena::Idx;

use super::{Block, Ident, Match, Path, StmtId, Type};
use crate::{Span, Symbol};

/// Identifies an expression within its file.
pub type ExprId = Idx<Expr>;

/// An expression.
#[derive(Clone, Debug)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// The whole expression.
    pub span: Span,
}

/// The forms of an [`Expr`].
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A literal. A `-` right before a number is part of it.
    Literal(Literal),
    /// A string with at least one `{…}`.
    Interpolation(Vec<StringPart>),
    /// A name. `Self`, and `int`, `float` or `bool` before a dot, are names too.
    Name(Symbol),
    /// `self`.
    SelfValue,
    /// `__line__` as a parameter's default.
    CallerLine,
    /// `__file__` as a parameter's default.
    CallerFile,
    /// `(e)`.
    Paren(ExprId),
    /// `(a, b)`.
    Tuple(Vec<ExprId>),
    /// `[a, b]`.
    Array(Vec<ExprId>),
    /// `[k: v]`.
    Map(Vec<(ExprId, ExprId)>),
    /// `Type{field: value}`.
    Record(Path, Vec<(Ident, ExprId)>),
    /// `Type from literal`, where the literal is a string, a character or an array.
    From(Path, ExprId),
    /// `base.name`: a field, method, case or part of a path.
    Member(ExprId, Ident),
    /// `base.0`.
    Element(ExprId, u32),
    /// `callee(args)`.
    Call(ExprId, Vec<Arg>),
    /// `-e` or `not e`.
    Unary(UnaryOp, ExprId),
    /// Two operands. A long chain nests to the left, at most [`crate::MAX_CHAIN`] deep.
    Binary {
        /// The operator.
        op: BinaryOp,
        /// Where the operator is written.
        op_span: Span,
        /// The left operand.
        lhs: ExprId,
        /// The right operand.
        rhs: ExprId,
    },
    /// `e as Type`.
    Cast(ExprId, Type),
    /// `start to end` or `start upto end`.
    Range {
        /// The first value.
        start: ExprId,
        /// The bound.
        end: ExprId,
        /// `to` rather than `upto`.
        inclusive: bool,
    },
    /// `then if condition else otherwise`.
    Conditional {
        /// The test.
        condition: ExprId,
        /// The value if it holds.
        then: ExprId,
        /// The value if not.
        otherwise: ExprId,
    },
    /// `try attempt`, with its `otherwise`.
    Try(ExprId, Option<Box<Handler>>),
    /// `await e`.
    Await(ExprId),
    /// `async call`.
    Async(ExprId),
    /// `spawn Type.factory(…)`.
    Spawn(ExprId, Supervision),
    /// A `match` expression: no arm has `then`.
    Match(Box<Match>),
    /// `function(a A, b) gives body`.
    Closure(Vec<(Ident, Option<Type>)>, ExprId),
    /// `sizeof(Type)`.
    SizeOf(Type),
    /// `countof(Type)`.
    CountOf(Type),
    /// Not an expression; already reported.
    Error,
}

/// A value written out, with its escapes decoded.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// An integer.
    Int(i64),
    /// A float.
    Float(f64),
    /// `true` or `false`.
    Bool(bool),
    /// A string without interpolation.
    String(String),
    /// `b"…"`.
    Bytes(Vec<u8>),
    /// One grapheme cluster.
    Character(String),
    /// `u8.max` and the like.
    Limit(Limit),
}

/// A literal outside an expression: in a pattern or a range's bound.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its value.
    pub value: Literal,
    /// Where it is written.
    pub span: Span,
}

/// The least or greatest value of a machine type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// The type's letter.
    pub class: NumberClass,
    /// The type's width: 8, 16, 32 or 64.
    pub bits: u8,
    /// `max` rather than `min`.
    pub max: bool,
}

/// The kinds of machine number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberClass {
    /// `u8` to `u64`.
    Unsigned,
    /// `i8` to `i64`.
    Signed,
    /// `f32` and `f64`.
    Float,
}

/// A piece of an interpolated string.
#[derive(Clone, Debug)]
pub enum StringPart {
    /// Text.
    Text(String),
    /// `{expr}` or `{expr:spec}`.
    Value(ExprId, Option<String>),
}

/// An argument of a call.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    /// The name before the colon.
    pub label: Option<Ident>,
    /// The value.
    pub value: ExprId,
}

/// What follows `otherwise` in a `try` expression.
#[derive(Clone, Debug)]
pub enum Handler {
    /// `ignore`.
    Ignore(Span),
    /// `panic(…)`, `return`, `throw`, `break` or `continue`.
    Leave(StmtId),
    /// A block, with the error's name. `otherwise 'x'` at the end of a line is a block if a matching `end` follows.
    Block(Option<Ident>, Block),
    /// A fallback value.
    Value(ExprId),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// `-`.
    Neg,
    /// `not`.
    Not,
}

macro_rules! binary_operators {
    ($($name:ident $text:literal $level:literal,)*) => {
        /// An operator with two operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BinaryOp {
            $(#[doc = concat!("`", $text, "`.")] $name,)*
        }

        impl BinaryOp {
            /// The operator as written.
            pub fn text(self) -> &'static str {
                match self { $(BinaryOp::$name => $text,)* }
            }

            /// How tightly it binds: a greater number is tighter.
            pub fn precedence(self) -> u8 {
                match self { $(BinaryOp::$name => $level,)* }
            }
        }
    };
}

binary_operators! {
    Mul "*" 7, Div "/" 7, Mod "mod" 7,
    Add "+" 6, Sub "-" 6,
    Shl "shl" 5, Shr "shr" 5,
    Eq "==" 4, Ne "!=" 4, Lt "<" 4, Le "<=" 4, Gt ">" 4, Ge ">=" 4, Is "is" 4, IsNot "is not" 4,
    And "and" 3,
    Xor "xor" 2,
    Or "or" 1,
}

/// What a panic in a service ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supervision {
    /// The program.
    None,
    /// `spawn supervised`: only the service's present life. Its factory then runs again.
    Restarts,
}
