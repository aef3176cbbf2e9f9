//! The operations that have no body: intrinsics, which the back end writes out, and runtime functions.

/// Declares [`Intrinsic`] together with the names that the standard library uses for it.
macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// An operation that the back end knows. None of them checks bounds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $(#[doc = concat!("`", $name, "`")] $(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            /// The intrinsic that the standard library calls `name`.
            pub fn named(name: &str) -> Option<Intrinsic> {
                match name {
                    $($name => Some(Intrinsic::$variant),)*
                    _ => None,
                }
            }

            /// Its name in the standard library and in the text form.
            pub fn name(self) -> &'static str {
                match self {
                    $(Intrinsic::$variant => $name,)*
                }
            }
        }
    };
}

intrinsics! {
    ArrayNew = "array.new",
    /// gives an array of its operands that is never written or freed. Unless they are all constants it lies in the frame,
    /// and is good until the statement runs again. Prepared MIR only.
    ArrayTable = "array.table",
    ArrayLength = "array.length",
    ArrayCapacity = "array.capacity",
    /// says whether the array has an element at an index, which may be negative.
    ArrayHas = "array.has",
    /// takes the array and an index.
    ArrayGet = "array.get",
    /// takes the array, an index and the new element.
    ArraySet = "array.set",
    ArrayPush = "array.push",
    /// takes the array, an index and the new element.
    ArrayInsert = "array.insert",
    ArrayRemove = "array.remove",
    ArrayPop = "array.pop",
    /// takes the array and the total capacity wanted.
    ArrayReserve = "array.reserve",
    ArrayTruncate = "array.truncate",
    /// takes the array and its new length.
    ArrayExtendZeroed = "array.extend_zeroed",
    /// says whether the element at an index is a zero that [`Intrinsic::ArrayExtendZeroed`] left in place of a record.
    ArrayVacant = "array.vacant",
    /// panics if the element at an index, or else the last one, is such a zero. Prepared MIR only.
    CheckFilled = "check.filled",
    ArraySwap = "array.swap",
    /// swaps an element with one of another array, or of the same. It takes each array with its index. The analyses take
    /// it that the two have the same elements.
    ArrayExchange = "array.exchange",
    /// starts to bring into the cache what the element at an index points to.
    ArrayPrefetch = "array.prefetch",
    /// gives the bytes in each element if those are integers, and 0 for any other type, even one that is stored as an
    /// integer. Source MIR only.
    ArrayIntegerWidth = "array.integer_width",
    /// takes the array, a source that may be the same array, and the source's start and end.
    ArrayAppendRange = "array.append_range",
    /// counts bytes.
    StringLength = "string.length",
    StringByte = "string.byte",
    /// compares the bytes of two strings or characters.
    StringEquals = "string.equals",
    /// gives the bytes of a string between two offsets, as a string or a character that points into it. That lies in the
    /// frame, and is good until the statement runs again or the string changes. Prepared MIR only.
    StringView = "string.view",
    /// gives its operand at another type of the same representation.
    Retype = "retype",
    /// gives its operand, and promises the analyses that no other holder is left. Source MIR only.
    Detach = "detach",
    /// is [`Rvalue::Clone`](super::Rvalue::Clone) as a function.
    Clone = "clone",
    /// gives a string as it is now, for an interpolation whose later parts have yet to run. Source MIR only.
    Snapshot = "snapshot",
    /// says whether two values of one type have the same bits. Prepared MIR only.
    Identical = "identical",
    /// gives the address of a record, or 0 for a value that is none. It is for checks, and nothing can be read through it.
    Address = "address",
    /// does nothing, but its operands keep their records until it is reached. Prepared MIR only.
    KeepAlive = "keep_alive",
    /// tells the walk that an array's elements are never read again, for as long as the resource that it gives lives.
    /// Prepared MIR only.
    Leftover = "leftover",
    /// takes two integers, or two floats that are not NaN. It gives 0, 1 or 2 as the first is less, equal or greater,
    /// and has no branch, which a sort would mispredict half of the time.
    Compare = "number.compare",
    FloatBits = "float.bits",
    FloatFromBits = "float.from_bits",
    Abs = "float.abs",
    Sqrt = "float.sqrt",
    Floor = "float.floor",
    Ceil = "float.ceil",
    /// sends ties to the even neighbour.
    Round = "float.round",
    Min = "float.min",
    Max = "float.max",
    /// gives an integer, saturating, with 0 for NaN.
    Trunc = "float.trunc",
    Sin = "math.sin",
    Cos = "math.cos",
    Tan = "math.tan",
    Atan = "math.atan",
    Atan2 = "math.atan2",
    Exp = "math.exp",
    Log = "math.log",
    Log2 = "math.log2",
    Log10 = "math.log10",
    Pow = "math.pow",
    TrailingZeros = "int.trailing_zeros",
    /// is the two halves of a 128-bit product, xor-ed.
    Mix = "int.mix",
    /// takes a count below 64.
    ShiftRightUnsigned = "int.shr_unsigned",
    /// panics, at the line of the user's call, if an index is negative.
    CheckIndex = "check.index",
    /// waits for any promise of an array and gives its index.
    AwaitAny = "await_any",
    /// waits for a promise for at most some milliseconds, and says whether it finished.
    AwaitWithin = "await_within",
    /// gives a positive number that identifies a promise.
    PromiseToken = "promise.token",
    /// moves a promise out of any slot that it was read from.
    PromiseTransfer = "promise.transfer",
    /// ends the program, because a deep copy has met its operand, which cannot be duplicated.
    Uncopyable = "uncopyable",
    /// takes the handle of a service that has just been spawned, and the start of the factory that restarts it.
    Supervise = "supervise",
    /// panics with a string, in a function that unwinds. Prepared MIR only.
    Raise = "raise",
    /// says whether the statement before it has met a panic, so that the function must unwind. Prepared MIR only.
    Unwinding = "unwinding",
    /// gives the empty value of any type, which a function returns or throws as it unwinds. Prepared MIR only.
    Unwound = "unwound",
    /// records its own position as the place where the caller may be waiting, or with `false` that there is none.
    /// Prepared MIR only.
    WaitSite = "wait_site",
}

impl Intrinsic {
    /// The most elements of an [`Intrinsic::ArrayTable`] that lies in the frame.
    pub const LONGEST_TABLE_IN_FRAME: usize = 32;

    /// Whether it writes the array that is its first operand.
    pub fn writes_array(self) -> bool {
        use Intrinsic::{ArrayAppendRange, ArrayExtendZeroed, ArrayReserve, ArraySwap};
        self.stored_operand().is_some()
            || self.removes_elements()
            || matches!(self, ArrayReserve | ArrayExtendZeroed | ArraySwap | ArrayAppendRange)
    }

    /// Whether an element can leave the array that is its first operand.
    pub fn removes_elements(self) -> bool {
        use Intrinsic::{ArrayExchange, ArrayPop, ArrayRemove, ArraySet, ArrayTruncate};
        matches!(self, ArraySet | ArrayRemove | ArrayPop | ArrayTruncate | ArrayExchange)
    }

    /// Whether it does nothing with a string but read it, and gives none.
    pub fn only_reads_text(self) -> bool {
        matches!(self, Intrinsic::StringLength | Intrinsic::StringByte | Intrinsic::StringEquals | Intrinsic::KeepAlive)
    }

    /// The position of the operand that becomes an element of the array.
    pub fn stored_operand(self) -> Option<usize> {
        match self {
            Intrinsic::ArrayPush => Some(1),
            Intrinsic::ArraySet | Intrinsic::ArrayInsert => Some(2),
            _ => None,
        }
    }

    /// Whether it may park the caller.
    pub fn waits(self) -> bool {
        matches!(self, Intrinsic::AwaitAny | Intrinsic::AwaitWithin)
    }

    /// Whether it may panic.
    pub fn may_panic(self) -> bool {
        matches!(self, Intrinsic::CheckIndex | Intrinsic::CheckFilled)
    }

    /// Whether it may be left out when nothing reads its result.
    pub fn is_pure(self) -> bool {
        !self.writes_array()
            && !self.waits()
            && !matches!(
                self,
                Intrinsic::KeepAlive
                    | Intrinsic::ArrayPrefetch
                    | Intrinsic::Supervise
                    | Intrinsic::Raise
                    | Intrinsic::Unwinding
                    | Intrinsic::WaitSite
                    | Intrinsic::CheckIndex
                    | Intrinsic::CheckFilled
                    | Intrinsic::PromiseTransfer
                    | Intrinsic::Uncopyable
            )
    }
}

/// A C function of the runtime. It borrows its arguments, and a counted result is fresh.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuntimeFunction {
    /// Its name in the runtime's header.
    pub symbol: String,
    /// Whether the outside world can tell that it ran.
    pub effect: bool,
    /// Whether it may park the caller.
    pub waits: bool,
    /// Whether it needs an operating system.
    pub needs_os: bool,
    /// Whether it needs child processes.
    pub needs_processes: bool,
    /// The positions of the arguments that it writes.
    pub writes: Vec<usize>,
    /// The positions of the parameters that it assigns, which are therefore passed by address.
    pub assigns: Vec<usize>,
    /// For a function that the program declares `extern`: the C function, around which the back end writes `symbol`.
    pub foreign: Option<maxon_syntax::ast::CFunction>,
}

/// The functions of the runtime that the compiler knows by their symbols.
impl RuntimeFunction {
    /// Copies a part of a string.
    pub const SLICE: &str = "mx_string_slice";
    /// Copies a part of a string that is one character.
    pub const CHARACTER: &str = "mx_character_from_range";
    /// Copies a whole string.
    pub const CLONE: &str = "mx_string_clone";
    /// Appends one string to another.
    pub const APPEND: &str = "mx_string_append";
    /// Is in the archive for TLS, which a program links only if it calls this.
    pub const TLS_ENGINE: &str = "mx_tls_engine";
}
