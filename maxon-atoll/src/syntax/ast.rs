//! The syntax tree. Statements are expressions, and names borrow from the source.

use maxon_syntax::Span;

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub enum Item<'a> {
    Function(Box<Function<'a>>),
    /// A `struct` has one case, under its own name. An `error` has one for each variant.
    Type {
        name: Name<'a>,
        is_error: bool,
        cases: Vec<Case<'a>>,
    },
}

pub struct Function<'a> {
    pub name: Name<'a>,
    pub params: Vec<(Name<'a>, Type<'a>)>,
    pub result: Option<Type<'a>>,
    pub body: Expr<'a>,
}

pub struct Case<'a> {
    pub name: Name<'a>,
    pub fields: Vec<(Name<'a>, Type<'a>)>,
}

pub enum Type<'a> {
    /// `int`, `Report` or `Task[T]`.
    Named(Name<'a>, Vec<Type<'a>>),
    List(Box<Type<'a>>),
    Tuple(Vec<Type<'a>>),
    /// `T ! E`.
    Fallible(Box<Type<'a>>, Box<Type<'a>>),
}

pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

pub type Child<'a> = Box<Expr<'a>>;

pub enum ExprKind<'a> {
    /// Wide enough for any `int` and any `usize`.
    Int(i128),
    Bool(bool),
    Text(Vec<Piece<'a>>),
    Name(Name<'a>),
    Tuple(Vec<Expr<'a>>),
    List(Vec<Expr<'a>>),
    /// `Name { field: value }`.
    Record(Path<'a>, Vec<(Name<'a>, Expr<'a>)>),
    /// `base.name` or `base.0`.
    Field(Child<'a>, Name<'a>),
    Index(Child<'a>, Child<'a>),
    Call(Name<'a>, Vec<Expr<'a>>),
    Method(Child<'a>, Name<'a>, Vec<Expr<'a>>),
    Negate(Child<'a>),
    Not(Child<'a>),
    Binary(Operator, Child<'a>, Child<'a>),
    /// `result?`.
    Propagate(Child<'a>),
    Catch(Child<'a>, Vec<Arm<'a>>),
    Match(Child<'a>, Vec<Arm<'a>>),
    Spawn(Child<'a>),
    Block(Vec<Expr<'a>>),
    If(Child<'a>, Child<'a>, Option<Child<'a>>),
    /// `for condition { }`, or `for { }`.
    While(Option<Child<'a>>, Child<'a>),
    For(Pattern<'a>, Child<'a>, Child<'a>),
    Let {
        mutable: bool,
        pattern: Pattern<'a>,
        ty: Option<Type<'a>>,
        value: Child<'a>,
    },
    /// `place = value`, or `place += value` and the like.
    Assign(Child<'a>, Option<Operator>, Child<'a>),
    Return(Option<Child<'a>>),
    /// The `error` statement.
    Fail(Child<'a>),
    Break,
    Continue,
}

pub enum Piece<'a> {
    Text(String),
    Value(Expr<'a>),
}

/// `Name` or `Type.Name`.
#[derive(Clone, Copy)]
pub struct Path<'a> {
    pub qualifier: Option<Name<'a>>,
    pub name: Name<'a>,
}

pub struct Arm<'a> {
    pub pattern: Pattern<'a>,
    pub body: Expr<'a>,
}

pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    pub span: Span,
}

pub enum PatternKind<'a> {
    /// `_`, a new variable or a variant.
    Path(Path<'a>),
    Literal(Child<'a>),
    Tuple(Vec<Pattern<'a>>),
    /// `Ok(p)` or `Err(p)`.
    Wrapped(Name<'a>, Box<Pattern<'a>>),
    /// `Name { field: p }`. Fields that it leaves out match anything.
    Record(Path<'a>, Vec<(Name<'a>, Pattern<'a>)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    /// Each with its spelling and its precedence; a greater number binds more tightly.
    pub const ALL: [(Operator, &str, u8); 18] = [
        (Operator::Or, "||", 1),
        (Operator::And, "&&", 2),
        (Operator::Equal, "==", 3),
        (Operator::NotEqual, "!=", 3),
        (Operator::Less, "<", 3),
        (Operator::LessEqual, "<=", 3),
        (Operator::Greater, ">", 3),
        (Operator::GreaterEqual, ">=", 3),
        (Operator::BitOr, "|", 4),
        (Operator::BitXor, "^", 5),
        (Operator::BitAnd, "&", 6),
        (Operator::ShiftLeft, "<<", 7),
        (Operator::ShiftRight, ">>", 7),
        (Operator::Add, "+", 8),
        (Operator::Subtract, "-", 8),
        (Operator::Multiply, "*", 9),
        (Operator::Divide, "/", 9),
        (Operator::Remainder, "%", 9),
    ];

    pub fn spelling(self) -> &'static str {
        Operator::ALL[self as usize].1
    }

    pub fn is_comparison(self) -> bool {
        Operator::ALL[self as usize].2 == 3
    }
}
