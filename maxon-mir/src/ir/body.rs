//! A function's body: locals, and basic blocks of statements that each end in a terminator.
//!
//! Locals are variables, not single assignments. In source MIR a local that holds a counted value owns one
//! count of it, and reading the local leaves it in place unless the read is an [`Rvalue::Move`].

use std::sync::Arc;

use la_arena::{Arena, Idx};
use maxon_syntax::Span;

use super::{FunctionId, GlobalId, Id, Rvalue, Ty};

/// Identifies a [`Local`].
pub type LocalId = Idx<Local>;
/// Identifies a [`Block`].
pub type BlockId = Idx<Block>;

/// A control-flow graph. The first block is the entry, and nothing jumps to it.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Parameters first, then variables and temporaries.
    pub locals: Arena<Local>,
    /// The blocks.
    pub blocks: Arena<Block>,
}

/// A parameter, variable or temporary.
#[derive(Clone, Debug)]
pub struct Local {
    /// The name in the source; a temporary has none.
    pub name: Option<Arc<str>>,
    /// Its type.
    pub ty: Ty,
    /// How the source introduced it.
    pub kind: LocalKind,
    /// Where it is declared or computed.
    pub span: Span,
    /// Where it lives. Always [`Storage::Value`] in source MIR.
    pub storage: Storage,
}

/// How the source introduced a local, which decides the ownership rules that apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalKind {
    /// The value of an expression.
    Temporary,
    /// A parameter or receiver.
    Param,
    /// An immutable variable.
    Let,
    /// A mutable variable.
    Var,
    /// An immutable name for part of something else: a loop's element or a matched payload.
    Binding,
    /// A name for a matched payload that may be written.
    WritableBinding,
    /// An enclosing function's variable, seen from a closure.
    Capture {
        /// Whether the enclosing function may write through it.
        mutable: bool,
    },
}

/// Where a local lives in prepared MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// An ordinary value, assigned by [`StatementKind::Assign`].
    Value,
    /// A cell in the frame that starts empty and is reached only as a [`Place::Local`].
    Cell,
    /// The address of a cell elsewhere, reached as a [`Place::Local`].
    Reference,
}

/// Straight-line code.
#[derive(Clone, Debug)]
pub struct Block {
    /// What runs, in order.
    pub statements: Vec<Statement>,
    /// Where control goes next.
    pub terminator: Terminator,
}

/// One step with its source position.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it does.
    pub kind: StatementKind,
    /// The source that it came from.
    pub span: Span,
}

/// What a [`Statement`] does.
#[derive(Clone, Debug)]
pub enum StatementKind {
    /// Computes a value into a local.
    Assign(LocalId, Rvalue),
    /// Replaces what a place holds, releasing the old value. In source MIR the place is never a local.
    Store(Place, Operand),
    /// Panics unless the operand passes the check.
    Check(Operand, Check),
    /// The local's scope ends. `Return` and `Throw` end every scope. In prepared MIR it empties a cell.
    End(LocalId),
    /// The result of a call is thrown away. Source MIR only.
    Discard {
        /// The local that the call assigned.
        result: LocalId,
        /// Whether the source says so with `_ =`.
        acknowledged: bool,
    },
    /// Adds a count. Prepared MIR only.
    Retain(LocalId),
    /// Gives up a count. Prepared MIR only.
    Release(LocalId),
    /// Lets the scheduler preempt a long loop. Prepared MIR only.
    Poll,
    /// Walks the graphs that a message is about to lend, and freezes them. Prepared MIR only.
    Freeze(Box<Loan>),
}

/// What a [`StatementKind::Freeze`] walks. Its locals may be cells.
#[derive(Clone, Debug)]
pub struct Loan {
    /// The handler that the message goes to, as `Type.method`.
    pub handler: Arc<str>,
    /// The values that are lent, each with the name of its parameter. Each has a count of its own.
    pub roots: Vec<(LocalId, Arc<str>)>,
    /// The other locals that look into those graphs. A count that one of them has is no second owner.
    pub viewers: Vec<LocalId>,
}

/// A condition whose failure is a panic.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    /// The integer lies from `low` to `high`, the range of the typealias `alias`.
    #[expect(missing_docs, reason = "described above")]
    IntRange { low: i64, high: i64, alias: Arc<str>, parameter: Option<Blamed> },
    /// The float lies from `low` to `high`, the range of the typealias `alias`.
    #[expect(missing_docs, reason = "described above")]
    FloatRange { low: f64, high: f64, alias: Arc<str>, parameter: Option<Blamed> },
    /// The shift count is not negative.
    ShiftCount,
    /// The integer is not zero. Its type says so, but an array that is extended with zeros does not ask.
    Divisor,
    /// The record, array or string, which is about to be written, is not frozen. Prepared MIR only.
    Unfrozen,
}

/// The parameter of a function whose line a failed check of an argument names. Source MIR only: it has no span in
/// another file, which an edit there would outdate.
pub type Blamed = (FunctionId, LocalId);

/// The end of a [`Block`] with its source position.
#[derive(Clone, Debug)]
pub struct Terminator {
    /// Where control goes.
    pub kind: TerminatorKind,
    /// The source that it came from.
    pub span: Span,
}

/// Where control goes after a block.
#[derive(Clone, Debug)]
pub enum TerminatorKind {
    /// To one block.
    Goto(BlockId),
    /// To one of two blocks.
    Branch {
        /// A `bool`.
        condition: Operand,
        /// Taken when it is true.
        then: BlockId,
        /// Taken when it is false.
        otherwise: BlockId,
    },
    /// To the block listed for an integer.
    Switch {
        /// An integer.
        value: Operand,
        /// Distinct values with their blocks.
        cases: Vec<(i64, BlockId)>,
        /// Taken for any other value.
        default: BlockId,
    },
    /// Runs a call or wait that can fail. The failure edge of a wait is also its cleanup edge.
    Try {
        /// The call or wait.
        operation: Rvalue,
        /// Assigned on the way to `success`.
        value: LocalId,
        /// Assigned on the way to `failure`.
        error: LocalId,
        /// Taken when it succeeds.
        success: BlockId,
        /// Taken when it fails; never the same block as `success`.
        failure: BlockId,
    },
    /// Back to the caller with a result.
    Return(Operand),
    /// Back to the caller with an error.
    Throw(Operand),
    /// Ends the program with a message, which is a string.
    Panic(Operand),
    /// Nowhere: control never gets here.
    Unreachable,
}

/// An input of a statement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// The current value of a local.
    Local(LocalId),
    /// An integer, or a scalar type's representation.
    Int(i64),
    /// A float.
    Float(f64),
    /// A `bool`.
    Bool(bool),
    /// No value.
    Unit,
}

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A local whose storage is a cell or reference. Prepared MIR only.
    Local(LocalId),
    /// A global.
    Global(GlobalId),
    /// A field of the record, tuple or union that the local holds.
    Field(LocalId, Member),
}

/// A field's position in its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Member {
    /// The union's case; 0 in a record or tuple.
    pub case: u32,
    /// The position among that case's fields.
    pub index: u32,
}

/// The position of a statement, or of the terminator when `index` is the number of statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The block.
    pub block: BlockId,
    /// The position in it.
    pub index: u32,
}

impl std::fmt::Display for Location {
    /// `b2[5]` is the sixth statement of the block that the text form calls `b2`.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "b{}[{}]", self.block.index(), self.index)
    }
}

impl Member {
    /// A field of a record or tuple.
    pub fn field(index: usize) -> Member {
        Member { case: 0, index: index as u32 }
    }
}

impl Operand {
    /// The local that it reads, unless it is a constant.
    pub fn local(self) -> Option<LocalId> {
        match self {
            Operand::Local(local) => Some(local),
            _ => None,
        }
    }

    /// Whether it is a constant, and neither an infinity nor NaN.
    pub fn is_finite_constant(self) -> bool {
        if let Operand::Float(value) = self { value.is_finite() } else { self.local().is_none() }
    }
}

impl From<LocalId> for Operand {
    fn from(local: LocalId) -> Operand {
        Operand::Local(local)
    }
}

impl Local {
    /// An unnamed local.
    pub fn temporary(ty: Ty, span: Span) -> Local {
        Local { name: None, ty, kind: LocalKind::Temporary, span, storage: Storage::Value }
    }

    /// A local that the source names.
    pub fn named(name: &str, ty: Ty, kind: LocalKind, span: Span) -> Local {
        Local { name: Some(name.into()), ty, kind, span, storage: Storage::Value }
    }

    /// Its name for a message.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("value")
    }
}

impl LocalKind {
    /// Whether nothing may be written through such a name.
    pub fn is_immutable(self) -> bool {
        matches!(self, LocalKind::Let | LocalKind::Binding | LocalKind::Capture { mutable: false })
    }
}

impl Statement {
    /// `local = value`.
    pub fn assign(local: LocalId, value: Rvalue, span: Span) -> Statement {
        Statement { kind: StatementKind::Assign(local, value), span }
    }
}

impl Block {
    /// A block with no statements.
    pub fn ending(kind: TerminatorKind, span: Span) -> Block {
        Block { statements: Vec::new(), terminator: Terminator { kind, span } }
    }
}

impl Body {
    /// The block where execution starts.
    pub fn entry(&self) -> BlockId {
        BlockId::at(0)
    }

    /// The type of an operand.
    pub fn type_of(&self, operand: Operand) -> &Ty {
        match operand {
            Operand::Local(local) => &self.locals[local].ty,
            Operand::Int(_) => &Ty::INT,
            Operand::Float(_) => &Ty::Float,
            Operand::Bool(_) => &Ty::Bool,
            Operand::Unit => &Ty::Unit,
        }
    }

    /// The source position of a statement or terminator.
    pub fn span_at(&self, at: Location) -> Span {
        let block = &self.blocks[at.block];
        block.statements.get(at.index as usize).map_or(block.terminator.span, |statement| statement.span)
    }
}
