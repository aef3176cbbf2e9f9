//! The code of one function: an arena of typed expressions and an arena of locals.
//!
//! Statements are expressions of type [`Type::Unit`] or [`Type::Never`]. Each expression reachable from the root has
//! one parent; the arena may also hold unreachable ones. Operands run left to right. A chain of binary operators
//! nests to the left without limit, so walk `left` in a loop; other nesting is bounded by the parser.
//!
//! A throwing operation (a call, a checked division, an `await`, a `throw`) hands its error to the innermost
//! [`Try`] that covers it, or else to the caller. The error's type is always exactly the receiving one.

use la_arena::{Arena, Idx};
use maxon_syntax::Span;

use super::{AliasId, FunctionId, GlobalId, RequirementId, Type, Types};

/// Names an expression in [`Body::exprs`].
pub type ExprId = Idx<Expr>;
/// Names a local in [`Body::locals`].
pub type LocalId = Idx<Local>;

/// A checked function body.
#[derive(Debug, Clone)]
pub struct Body {
    /// All expressions, those of closures included.
    pub exprs: Arena<Expr>,
    /// All locals, those of closures included.
    pub locals: Arena<Local>,
    /// The local of each parameter, receiver first.
    pub params: Vec<LocalId>,
    /// What runs. A result is given only by [`ExprKind::Return`]; a function with a result never reaches the end.
    pub root: ExprId,
}

/// A variable.
#[derive(Debug, Clone)]
pub struct Local {
    /// The declared name.
    pub name: String,
    /// Where the name is declared.
    pub span: Span,
    /// The type of its value.
    pub ty: Type,
    /// How it was introduced.
    pub kind: LocalKind,
}

/// How a [`Local`] was introduced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LocalKind {
    /// `let`.
    Let,
    /// `var`, or `if var`.
    Var,
    /// A parameter of the function or of a closure.
    Parameter,
    /// `self`.
    Receiver,
    /// Bound by `for`.
    LoopVariable,
    /// Bound by `if let`.
    IfLet,
    /// A payload bound by a `match` arm.
    Pattern {
        /// Whether the body assigns to it, which also stores into the matched union.
        writes_through: bool,
    },
    /// The `e` of `otherwise (e)` or `else (e)`.
    Error,
    /// Introduced by desugaring. Binding a local to it shares the value and moves nothing.
    Temporary,
}

/// A loop or `match` that `break` or `continue` can name; unique within a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct JumpTarget(pub u32);

/// An expression or statement.
#[derive(Debug, Clone)]
pub struct Expr {
    /// What it does.
    pub kind: ExprKind,
    /// The type of its value.
    pub ty: Type,
    /// The source that it came from.
    pub span: Span,
}

/// What an [`Expr`] does.
#[derive(Debug, Clone)]
pub enum ExprKind {
    /// An integer constant.
    Int(i64),
    /// A float constant.
    Float(f64),
    /// A `bool` constant.
    Bool(bool),
    /// A `String` or `Character` literal, as the type says.
    Text(Box<str>),
    /// A `b"..."` literal: an array of one-byte integers.
    Bytes(Box<[u8]>),
    /// A new `String` made of these parts.
    Interpolate(Vec<Part>),
    /// A new array with these elements.
    Array(Vec<ExprId>),
    /// A new record or tuple, with every field given.
    Record(Vec<Arg>),
    /// The enum or union case at this ordinal, with every payload given.
    Case(u32, Vec<Arg>),
    /// A declared function as a value, with its type arguments.
    Function(FunctionId, Types),
    /// A closure.
    Closure(Box<Closure>),

    /// Reads a local.
    Local(LocalId),
    /// Reads a global.
    Global(GlobalId),
    /// Reads the field at this position of a record or tuple.
    Field(ExprId, u32),

    /// An operator with one operand.
    Unary(UnaryOp, ExprId),
    /// An operator with two operands, left then right.
    Binary(BinaryOp, Operands, ExprId, ExprId),
    /// The operand's value at this expression's type.
    Convert(Conversion, ExprId),
    /// The operand's value, after a panic if it lies outside the alias's range. If it is an argument, the panic names
    /// the line of that function's parameter at that position.
    RangeCheck(AliasId, ExprId, Option<(FunctionId, u32)>),
    /// A deep copy, which uses hand-written `clone` methods inside. Of a handle, another handle to the same service.
    Clone(ExprId),
    /// `sizeof` of a type parameter.
    SizeOf(Type),
    /// The number in a [`Type::Count`] that is still a type parameter.
    CountOf(Type),
    /// A call.
    Call(Box<Call>),

    /// Starts a coroutine; the type is its promise.
    Async(Box<Call>),
    /// Waits for a promise, and throws its error if it has one.
    Await(ExprId),
    /// `promise.cancel()`.
    Cancel(ExprId),
    /// `promise.inner`.
    PromiseToken(ExprId),
    /// `__Builtins.awaitAny(promises)`.
    AwaitAny(ExprId),
    /// `Runtime.awaitWithin(promise, milliseconds:)`.
    AwaitWithin(ExprId, ExprId),
    /// Calls a factory and starts a service on its result; the type is the handle.
    Spawn(Box<Call>, maxon_syntax::ast::Supervision),
    /// Sends a message: the callee is the handler, and argument 0 is the handle.
    ///
    /// The type is `Unit` if the handler returns and throws nothing. Otherwise it is a promise whose error is
    /// `ServiceError` or, if the handler throws `E`, the error set `[ServiceError, E]`.
    Send(Box<Call>),
    /// `handle.shutdown()`.
    Shutdown(ExprId),

    /// A scope: statements, then the expression that gives its value, if any.
    Block(Vec<ExprId>, Option<ExprId>),
    /// Declares a local until the end of the enclosing block. Without a value, it is assigned before any read.
    Let(LocalId, Option<ExprId>),
    /// Stores the second operand in the first, which is a `Local`, a `Global` or a `Field`.
    Assign(ExprId, ExprId),
    /// Evaluates an expression and drops its value.
    Discard(ExprId, Discard),
    /// Condition, then, else. It gives a value unless its type is `Unit` or `Never`.
    If(ExprId, ExprId, Option<ExprId>),
    /// A loop.
    Loop(Box<Loop>),
    /// A `match`.
    Match(Box<Match>),
    /// Catches errors.
    Try(Box<Try>),
    /// Leaves a loop or `match`.
    Break(JumpTarget),
    /// Goes on to the next pass of a loop.
    Continue(JumpTarget),
    /// Leaves the function.
    Return(Option<ExprId>),
    /// Throws the operand.
    Throw(ExprId),
    /// Ends the program with this `String`.
    Panic(ExprId),
}

/// A value for one parameter, field or payload. Lists of them are in evaluation order.
#[derive(Debug, Clone, Copy)]
pub struct Arg {
    /// Which parameter, field or payload receives it. A receiver is position 0.
    pub position: u32,
    /// The value.
    pub value: ExprId,
}

/// A callee with all of its arguments.
#[derive(Debug, Clone)]
pub struct Call {
    /// What is called.
    pub callee: Callee,
    /// One for each parameter.
    pub args: Vec<Arg>,
    /// The type of the error that the callee may throw.
    pub throws: Option<Type>,
    /// Where the callee is named.
    pub name_span: Span,
}

/// What a [`Call`] calls.
#[derive(Debug, Clone)]
pub enum Callee {
    /// A declared function, with its type arguments.
    Function(FunctionId, Types),
    /// A requirement, with `Self` and then the associated types. `Self` may be any type; if it is, or becomes, an
    /// interface, the call dispatches on argument 0.
    Requirement(RequirementId, Types),
    /// A function value, evaluated before the arguments.
    Value(ExprId),
}

/// A closure. Its locals and expressions are in the enclosing body's arenas; it never throws.
#[derive(Debug, Clone)]
pub struct Closure {
    /// The local of each parameter.
    pub params: Vec<LocalId>,
    /// The outer locals that it, or a closure inside it, uses. They are captured by reference.
    pub captures: Vec<LocalId>,
    /// The expression that gives the result.
    pub body: ExprId,
}

/// One piece of an interpolated string.
#[derive(Debug, Clone)]
pub enum Part {
    /// Literal text.
    Text(Box<str>),
    /// A `String` or `Character`.
    String(ExprId),
    /// A `bool`.
    Bool(ExprId),
    /// An integer.
    Int(ExprId, Format),
    /// A float.
    Float(ExprId, Format),
}

/// How a number is written. The default is plain signed decimal, or a float's shortest form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Format {
    /// The least number of characters.
    pub width: u32,
    /// Whether to pad with zeros after the sign, instead of spaces before it.
    pub zero_pad: bool,
    /// An integer's base.
    pub base: Base,
    /// A float's number of decimal places.
    pub places: Option<u32>,
}

/// The base of an integer's text. All but `Decimal` print the 64-bit pattern without a sign.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Base {
    /// Signed decimal.
    #[default]
    Decimal,
    /// Unsigned decimal.
    Unsigned,
    /// `x`.
    LowerHex,
    /// `X`.
    UpperHex,
    /// `o`.
    Octal,
    /// `b`.
    Binary,
}

/// An operator with one operand, whose type picks the variant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    /// Wrapping negation of an integer, or a float with its sign flipped.
    Negate,
    /// Logical on `bool`, bitwise on an integer.
    Not,
}

/// What the operands of a [`BinaryOp`] are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    /// Signed integers.
    Int,
    /// Integers that compare, divide and shift right as unsigned.
    Unsigned,
    /// Floats.
    Float,
    /// `bool`s, with `false` before `true`. `And` and `Or` skip the right operand when the left decides.
    Bool,
    /// Records, for which `Eq` and `Ne` test identity.
    Identity,
}

/// An operator with two operands. Integer arithmetic wraps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names of plain operators say it all")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The divisor is known not to be zero.
    Div,
    /// The divisor is known not to be zero.
    Rem,
    /// Throws `DivisionByZero` if the divisor is zero.
    CheckedDiv,
    /// Throws `DivisionByZero` if the divisor is zero.
    CheckedRem,
    And,
    Or,
    Xor,
    /// A negative count panics, and one of 64 or more shifts everything out.
    Shl,
    /// Counts as for `Shl`.
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A change of representation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// The same value: a written cast that changes only the alias or brand.
    Rename,
    /// A signed integer to the nearest float.
    IntToFloat,
    /// An enum or union to the position of its case.
    Ordinal,
    /// A conformer, or a value of a derived interface, to an interface value.
    ToInterface,
    /// A member of an error set, or a set with fewer members, to the set.
    IntoErrorSet,
}

/// How a value came to be dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Discard {
    /// Whether `_ =` was written.
    pub explicit: bool,
    /// Whether the rules on discarded results do not apply, as to a chainable method or a call whose failure matters.
    pub exempt: bool,
}

/// A loop.
#[derive(Debug, Clone)]
pub struct Loop {
    /// What `break` and `continue` call it.
    pub target: JumpTarget,
    /// What drives it.
    pub kind: LoopKind,
    /// One pass.
    pub body: ExprId,
}

/// What drives a [`Loop`].
#[derive(Debug, Clone)]
pub enum LoopKind {
    /// Tests the condition before each pass.
    While(ExprId),
    /// Runs this step after each pass, `continue` included, and ends only by `break`.
    Stepped(ExprId),
    /// Counts up by one between signed bounds that are evaluated once.
    Range {
        /// The counter.
        variable: LocalId,
        /// The first value.
        start: ExprId,
        /// The bound.
        end: ExprId,
        /// Whether the bound gets a pass.
        inclusive: bool,
    },
    /// Binds each element of an array in turn.
    Array {
        /// The element.
        variable: LocalId,
        /// The array, evaluated once.
        array: ExprId,
    },
}

/// A `match`. It gives a value unless its type is `Unit` or `Never`. Some arm always matches.
#[derive(Debug, Clone)]
pub struct Match {
    /// What `break` calls it.
    pub target: JumpTarget,
    /// The value that is tested.
    pub subject: ExprId,
    /// The arms, tried in order.
    pub arms: Vec<Arm>,
}

/// One arm of a [`Match`].
#[derive(Debug, Clone)]
pub struct Arm {
    /// The alternatives; none for `default`.
    pub patterns: Vec<Pattern>,
    /// What runs.
    pub body: ExprId,
    /// Whether the next arm's body runs afterwards. That arm binds nothing.
    pub falls_through: bool,
}

/// One alternative of an [`Arm`].
#[derive(Debug, Clone)]
pub enum Pattern {
    /// An integer between these signed bounds, both included.
    Int(i64, i64),
    /// A `bool`.
    Bool(bool),
    /// Matches if this `bool` expression holds. Floats and text match this way, on a subject held in a local.
    Test(ExprId),
    /// An enum or union case.
    Case {
        /// If the subject is an error set, the member that the case belongs to.
        member: Option<u32>,
        /// The case's ordinal.
        ordinal: u32,
        /// Each local of the arm, and the payload that it takes; `None` makes the local a zero scalar.
        bindings: Vec<(LocalId, Option<u32>)>,
    },
}

/// Every way of catching an error.
///
/// It gives a value unless its type is `Unit` or `Never`: that of `success` if present, else of `body`, or on an
/// error that of `handler`. Errors in `success` and `handler` go further out.
#[derive(Debug, Clone)]
pub struct Try {
    /// What may throw.
    pub body: ExprId,
    /// Whether it catches every error inside `body`, or only that of the operation which `body` itself is.
    pub covers_operands: bool,
    /// The local that takes the body's value, in scope in `success`.
    pub value: Option<LocalId>,
    /// What runs if nothing was thrown.
    pub success: Option<ExprId>,
    /// The type of what is caught.
    pub error_type: Type,
    /// The local that takes the error, in scope in `handler`.
    pub error: Option<LocalId>,
    /// What runs after an error.
    pub handler: ExprId,
}

impl Try {
    /// Runs `handler` if this one operation throws.
    pub fn around(operation: ExprId, error_type: Type, handler: ExprId) -> Try {
        Try { body: operation, covers_operands: false, value: None, success: None, error_type, error: None, handler }
    }
}
