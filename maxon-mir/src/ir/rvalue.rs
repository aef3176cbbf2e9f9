//! The operations that produce a value.

use std::sync::Arc;

use maxon_syntax::Span;

use super::{FunctionId, FunctionRef, Intrinsic, LocalId, Operand, Place, RequirementId, Ty};

/// An operation. Its result has the type of the local that it is assigned to.
#[derive(Clone, Debug)]
pub enum Rvalue {
    /// The operand; a counted value gains a holder.
    Use(Operand),
    /// The local's value, after which the local must not be read. In prepared MIR it empties a cell.
    Move(LocalId),
    /// What a place holds.
    Load(Place),
    /// An operation on one scalar.
    Unary(UnaryOp, Operand),
    /// An operation on two scalars of one type, or the identity of two records.
    Binary(BinaryOp, Operand, Operand),
    /// A new string or character with these bytes.
    Text(Arc<[u8]>),
    /// A string or character that lives as long as the program and is never written. Prepared MIR only.
    StaticText(Arc<[u8]>),
    /// A new string made of parts.
    Interpolate(Vec<Part>),
    /// A new record, tuple or union of the given case.
    Construct(u32, Vec<Argument>),
    /// A new array of these elements.
    Array(Vec<Argument>),
    /// The case of a union, or the tag of a dynamic value.
    Tag(LocalId),
    /// The operand at an interface type. The number is its tag, which only prepared MIR fills in.
    Wrap(Operand, u32),
    /// What a dynamic value holds, given that it has the result's type. Prepared MIR only.
    Unwrap(LocalId),
    /// A function value, with the variables that it captures by reference. In prepared MIR it lies in the frame.
    Closure(FunctionRef, Vec<LocalId>),
    /// A function value that holds the values of its captures, and may outlive the frame. Prepared MIR only.
    OwningClosure(FunctionId, Vec<Argument>),
    /// A deep copy. In prepared MIR only of text, and of an array whose elements are not counted.
    Clone(Operand),
    /// The storage size of a type. Source MIR only.
    SizeOf(Ty),
    /// The number that a [`Ty::Count`] stands for. Source MIR only.
    CountOf(Ty),
    /// An operation that the back end knows.
    Intrinsic(Intrinsic, Vec<Operand>),
    /// A call.
    Call(Call),
    /// Queues a call and gives its promise.
    Start(Concurrency, Call),
    /// Consumes a promise and gives its outcome.
    Await(LocalId),
    /// Consumes a task's promise and gives its value. It fails, with 0, when the waiting task is cancelled.
    Join(LocalId),
    /// Consumes a promise without waiting for it.
    Cancel(LocalId),
    /// Starts a service on the state that the factory call has made, and gives its handle.
    Spawn(Argument),
    /// Sends a message. The result is the reply's promise, or no value for a one-way message.
    Send(Box<Message>),
    /// Sends a message and waits for its reply, in one step. Prepared MIR only.
    Request(Box<Message>),
    /// Stops a service after the messages already queued.
    Shutdown(LocalId),
}

/// An operation on one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// Wrapping or floating negation.
    Negate,
    /// Logical or bitwise complement.
    Not,
    /// A signed integer as a float.
    IntToFloat,
    /// An unsigned integer as a float.
    UnsignedToFloat,
    /// A `bool` as 0 or 1.
    BoolToInt,
}

/// An operation on two values. Integers are signed and wrap, unless the name says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the undocumented operators mean what their names say")]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    /// The divisor is not zero. Panics on `i64::MIN / -1`.
    Divide,
    /// The divisor is not zero.
    Remainder,
    DivideUnsigned,
    RemainderUnsigned,
    And,
    Or,
    Xor,
    /// The count is not negative; 64 or more shifts everything out.
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    /// Of records: whether they are the same record.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    LessUnsigned,
    LessEqualUnsigned,
}

/// One piece of an interpolated string.
#[derive(Clone, Debug)]
pub enum Part {
    /// Fixed bytes.
    Text(Arc<[u8]>),
    /// An integer, float, `bool`, string or character.
    Value(Operand, Format),
    /// Only first, and in prepared MIR: the string that the other parts are appended to. There is then no result.
    Onto(Operand),
    /// Only first, and in prepared MIR: a string that is about to lose a count. If it has no other, the result may be
    /// that very string, made longer.
    Continuing(Operand),
}

/// How a number is written as text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    /// The least number of characters.
    pub width: u32,
    /// Pad with zeros instead of spaces.
    pub zero_pad: bool,
    /// An integer's base.
    pub radix: Radix,
    /// Read an integer as unsigned.
    pub unsigned: bool,
    /// A float's decimal places; the shortest exact form without.
    pub places: Option<u32>,
}

/// The base in which an integer is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Radix {
    #[default]
    Decimal,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
}

/// A callee with its arguments.
#[derive(Clone, Debug)]
pub struct Call {
    /// What is called.
    pub callee: Callee,
    /// One for each declared parameter, the receiver first.
    pub args: Vec<Argument>,
}

/// What a [`Call`] runs.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A known function.
    Function(FunctionRef),
    /// The witness that a type supplies for a requirement. Source MIR only.
    Requirement(RequirementId, Ty),
    /// The function value in a local.
    Value(LocalId),
}

/// A value that is handed to a function, record, array or service.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The value.
    pub value: Operand,
    /// The expression that gave it.
    pub span: Span,
    /// What is special about the way it is handed over.
    pub mode: Mode,
}

/// How an [`Argument`] is handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As it is. To a service: moved.
    Plain,
    /// Text that its source does not own: copied if the callee keeps it. Source MIR only.
    UnownedText,
    /// As the result of a cast or a conversion. That is no variable, so a callee that assigns it changes none.
    Converted,
    /// To a service factory, which may keep it only if the caller owned it alone. Source MIR only.
    Surrendered,
    /// To a service, while the sender goes on reading it.
    Lent,
    /// Moved to a service, which is proved to write none of the module-level `let`s' records that come with this
    /// message. Prepared MIR only.
    WithConstants,
    /// With its count, to a function value whose parameter is owned. Prepared MIR only.
    Owned,
    /// As the address of this place; the value is unused. Prepared MIR only.
    Address(Place),
}

/// How a started call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concurrency {
    /// As a coroutine of the current green thread, cancelled when its promise is dropped.
    Coroutine,
    /// As a child task, possibly in parallel, that outlives a dropped promise. The callee throws an integer
    /// to unwind when it is cancelled, and nothing writable in its arguments may have another owner.
    Task,
    /// Not now, but for each later life of a supervised service, on clones of the arguments. The result is only for
    /// the [`Intrinsic::Supervise`] that follows it, and is an integer in prepared MIR.
    Restart,
}

/// A message to a service.
#[derive(Clone, Debug)]
pub struct Message {
    /// The service's handle.
    pub handle: Argument,
    /// The handler, which takes the state and then `args`.
    pub handler: FunctionRef,
    /// The message's arguments.
    pub args: Vec<Argument>,
    /// Makes the error of a reply that a stopped service never computes. Prepared MIR only.
    pub stopped: Option<FunctionId>,
}

impl Argument {
    /// An argument with nothing special about it.
    pub fn plain(value: impl Into<Operand>, span: Span) -> Argument {
        Argument { value: value.into(), span, mode: Mode::Plain }
    }
}

impl Call {
    /// A call of a known function whose arguments all come from `span`.
    pub fn direct(function: impl Into<FunctionRef>, args: impl IntoIterator<Item = Operand>, span: Span) -> Call {
        let args = args.into_iter().map(|value| Argument::plain(value, span)).collect();
        Call { callee: Callee::Function(function.into()), args }
    }

    /// The function that is called, where the call names it.
    pub fn function(&self) -> Option<FunctionId> {
        match &self.callee {
            Callee::Function(function) => Some(function.id),
            _ => None,
        }
    }
}

impl BinaryOp {
    /// Whether the result is a `bool` whatever the operands are.
    pub fn is_comparison(self) -> bool {
        use BinaryOp::{Equal, Less, LessEqual, LessEqualUnsigned, LessUnsigned, NotEqual};
        matches!(self, Equal | NotEqual | Less | LessEqual | LessUnsigned | LessEqualUnsigned)
    }
}

impl Rvalue {
    /// The call that it makes or starts.
    pub fn call(&self) -> Option<&Call> {
        match self {
            Rvalue::Call(call) | Rvalue::Start(_, call) => Some(call),
            _ => None,
        }
    }

    /// The function that it makes a value of.
    pub fn function_value(&self) -> Option<FunctionId> {
        match self {
            Rvalue::Closure(function, _) => Some(function.id),
            Rvalue::OwningClosure(function, _) => Some(*function),
            _ => None,
        }
    }

    /// The same, with the locals that it captures.
    pub fn closure(&self) -> Option<(FunctionId, Vec<LocalId>)> {
        let (function, mut captures) = (self.function_value()?, Vec::new());
        self.each_use(|&local| captures.push(local));
        Some((function, captures))
    }

    /// The locals whose address it takes: for a closure in the frame, or as arguments.
    pub fn addressed(&self) -> impl Iterator<Item = LocalId> {
        let captures = if let Rvalue::Closure(_, captures) = self { &captures[..] } else { &[] };
        let address =
            |arg: &Argument| if let Mode::Address(Place::Local(local)) = arg.mode { Some(local) } else { None };
        captures.iter().copied().chain(self.arguments().iter().filter_map(address))
    }

    /// The message that it sends.
    pub fn message(&self) -> Option<&Message> {
        match self {
            Rvalue::Send(message) | Rvalue::Request(message) => Some(message),
            _ => None,
        }
    }

    /// The local whose value it passes on unchanged.
    pub fn copied_local(&self) -> Option<LocalId> {
        match self {
            Rvalue::Use(operand) | Rvalue::Wrap(operand, _) => operand.local(),
            Rvalue::Move(local) => Some(*local),
            _ => None,
        }
    }

    /// The values that it hands to a function, record, array or service.
    pub fn arguments(&self) -> &[Argument] {
        match self {
            Rvalue::Construct(_, args) | Rvalue::Array(args) | Rvalue::OwningClosure(_, args) => args,
            Rvalue::Call(call) | Rvalue::Start(_, call) => &call.args,
            Rvalue::Send(message) | Rvalue::Request(message) => &message.args,
            Rvalue::Spawn(state) => std::slice::from_ref(state),
            _ => &[],
        }
    }

    /// The values that it hands to a function, record, array or service.
    pub fn arguments_mut(&mut self) -> &mut [Argument] {
        match self {
            Rvalue::Construct(_, args) | Rvalue::Array(args) | Rvalue::OwningClosure(_, args) => args,
            Rvalue::Call(call) | Rvalue::Start(_, call) => &mut call.args,
            Rvalue::Send(message) | Rvalue::Request(message) => &mut message.args,
            Rvalue::Spawn(state) => std::slice::from_mut(state),
            _ => &mut [],
        }
    }
}
