//! Statements, blocks and `match`.

use la_arena::Idx;

use super::{Constant, ExprId, Ident};
use crate::Span;

/// Identifies a statement within its file.
pub type StmtId = Idx<Stmt>;

/// Statements up to an `end`.
#[derive(Clone, Debug)]
pub struct Block {
    /// The label that opens it; a function's or test's name.
    pub label: Ident,
    /// Its statements.
    pub stmts: Vec<StmtId>,
    /// The closing `end` with its label.
    pub end: Span,
}

/// A statement.
#[derive(Clone, Debug)]
pub struct Stmt {
    /// Its form.
    pub kind: StmtKind,
    /// The whole statement, blocks included.
    pub span: Span,
}

/// The forms of a [`Stmt`].
#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `let x = e` or `var (a, b) = e`.
    Let {
        /// Preceded by `@heap`.
        heap: bool,
        /// `var` rather than `let`.
        mutable: bool,
        /// What it declares.
        binder: Binder,
        /// The initialiser.
        value: ExprId,
    },
    /// `place = e`.
    Assign {
        /// A name or `self`, then any field and element selections.
        target: ExprId,
        /// The value.
        value: ExprId,
    },
    /// `_ = e`.
    Discard(ExprId),
    /// `(a, let b, _) = e`.
    AssignTuple {
        /// What happens to each element.
        slots: Vec<Slot>,
        /// The tuple.
        value: ExprId,
    },
    /// A call, `try`, `await`, `async` or `spawn` whose value is not used.
    Expr(ExprId),
    /// `return` or `return e`.
    Return(Option<ExprId>),
    /// `throw e`; also `throws e` as an arm's action or a try block's handler.
    Throw(ExprId),
    /// `break` with its label.
    Break(Option<Ident>),
    /// `continue` with its label.
    Continue(Option<Ident>),
    /// `panic(message)`.
    Panic(ExprId),
    /// `if`, with every `else if` that follows it.
    If {
        /// The conditional branches in order: at least one.
        branches: Vec<Branch>,
        /// The final `else`.
        otherwise: Option<Else>,
    },
    /// `while c 'label'`.
    While {
        /// The condition.
        condition: ExprId,
        /// The body.
        body: Block,
    },
    /// `for x in e 'label'`.
    For {
        /// The loop variable or variables.
        binder: Binder,
        /// What is looped over.
        iterable: ExprId,
        /// The body.
        body: Block,
    },
    /// A `match` statement: no arm `gives`.
    Match(Box<Match>),
    /// `try 'label' … end otherwise …`.
    Try {
        /// The statements guarded.
        body: Block,
        /// The error's name.
        binding: Option<Ident>,
        /// What runs on an error.
        handler: TryHandler,
    },
    /// Not a statement; already reported.
    Error,
}

/// What a `let`, `var` or `for` declares.
#[derive(Clone, Debug)]
pub enum Binder {
    /// One name.
    Name(Ident),
    /// `(a, b)`, and where it is written.
    Tuple(Vec<Ident>, Span),
}

/// One target of a tuple assignment.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// `Some(mutable)` if it is declared here by `let` or `var`.
    pub declares: Option<bool>,
    /// The variable, or `_`.
    pub name: Ident,
}

/// One condition of an `if` and its block.
#[derive(Clone, Debug)]
pub struct Branch {
    /// What is tested.
    pub condition: Condition,
    /// What runs if it holds.
    pub body: Block,
}

/// What an `if` tests.
#[derive(Clone, Debug)]
pub enum Condition {
    /// A `bool`.
    Expr(ExprId),
    /// Whether a call succeeds: `if try f()` or `if let x = try f()`.
    Try {
        /// The name of the result, and whether it is a `var`.
        binding: Option<(Ident, bool)>,
        /// The operand of `try`.
        attempt: ExprId,
        /// From `try` to the end of its operand.
        span: Span,
    },
}

/// The last branch of an `if`.
#[derive(Clone, Debug)]
pub struct Else {
    /// The error's name in `else (e) 'label'`.
    pub binding: Option<Ident>,
    /// What runs.
    pub body: Block,
}

/// The handler of a try block.
#[derive(Clone, Debug)]
pub enum TryHandler {
    /// A block.
    Block(Block),
    /// A [`StmtKind::Panic`] or [`StmtKind::Throw`].
    Leave(StmtId),
}

/// A `match`, as a statement or an expression.
#[derive(Clone, Debug)]
pub struct Match {
    /// What is matched.
    pub subject: ExprId,
    /// Its label.
    pub label: Ident,
    /// Its arms.
    pub arms: Vec<Arm>,
    /// From `match` to the label.
    pub header: Span,
    /// The closing `end` with its label.
    pub end: Span,
}

/// One arm of a [`Match`].
#[derive(Clone, Debug)]
pub struct Arm {
    /// The alternatives; none for `default`.
    pub patterns: Vec<Pattern>,
    /// What it does.
    pub action: Action,
    /// The whole arm.
    pub span: Span,
}

/// What an [`Arm`] does.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// `then statement`.
    Then {
        /// The statement.
        stmt: StmtId,
        /// Where `and fallthrough` is written.
        fallthrough: Option<Span>,
    },
    /// `gives value`.
    Gives(ExprId),
    /// `panic(…)` or `throws e`, as a [`StmtKind::Panic`] or [`StmtKind::Throw`].
    Leave(StmtId),
}

/// A pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Its form.
    pub kind: PatternKind,
    /// The whole pattern.
    pub span: Span,
}

/// The forms of a [`Pattern`].
#[derive(Clone, Debug)]
pub enum PatternKind {
    /// One value.
    Constant(Constant),
    /// `low to high` or `low upto high`.
    Range {
        /// The lower bound; none for `min`.
        low: Option<Constant>,
        /// The upper bound; none for `max`.
        high: Option<Constant>,
        /// `to` rather than `upto`.
        inclusive: bool,
    },
    /// `case`, `case(a, _)` or `Type.case`.
    Case {
        /// The type in front of the dot.
        qualifier: Option<Ident>,
        /// The case.
        name: Ident,
        /// The payload's names, if there are parentheses.
        bindings: Option<Vec<Ident>>,
    },
}
