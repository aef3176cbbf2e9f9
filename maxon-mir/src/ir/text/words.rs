//! The words that stand for enum values, listed once for both the printer and the parser.

use maxon_syntax::ast::CType;

use crate::ir::{
    BinaryOp, ByValue, Concurrency, LocalKind, Origin, Passing, Phase, Radix, Receiver, Semantics, Storage, UnaryOp,
    Width,
};

/// A value that the text form writes as one word. The word is empty for a value that goes without saying.
pub(super) trait Worded: Sized {
    fn word(self) -> &'static str;
    fn from_word(word: &str) -> Option<Self>;
}

macro_rules! worded {
    ($($ty:ident { $($variant:ident $({ $($fields:tt)* })? = $word:literal),* $(,)? })*) => {$(
        impl Worded for $ty {
            fn word(self) -> &'static str {
                match self {
                    $($ty::$variant $({ $($fields)* })? => $word,)*
                }
            }

            fn from_word(word: &str) -> Option<$ty> {
                match word {
                    $($word => Some($ty::$variant $({ $($fields)* })?),)*
                    _ => None,
                }
            }
        }
    )*};
}

worded! {
    Phase { Source = "source", Prepared = "prepared" }
    Semantics { References = "references", Values = "values" }
    ByValue { Plain = "plain", Counted = "counted" }
    Origin { User = "", Library = "library" }
    Receiver { None = "", Own = "method", Collection = "collection" }
    Passing { Borrowed = "", Owned = "owned", Reference = "ref" }
    Storage { Value = "", Cell = "cell", Reference = "ref" }
    Width { U8 = "u8", U16 = "u16", U32 = "u32", I64 = "int" }
    Radix { Decimal = "", LowerHex = "hex", UpperHex = "HEX", Octal = "octal", Binary = "binary" }
    Concurrency { Coroutine = "coroutine", Task = "task", Restart = "restart" }
    CType {
        Int = "int",
        UInt = "uint",
        Long = "long",
        ULong = "ulong",
        Size = "size",
        Byte = "byte",
        Double = "double",
        Bool = "bool",
        Text = "text",
        Bytes = "bytes",
        VarBytes = "var_bytes",
        Pointer = "pointer",
        VarPointer = "var_pointer",
    }
    LocalKind {
        Temporary = "temporary",
        Param = "param",
        Let = "let",
        Var = "var",
        Binding = "binding",
        WritableBinding = "var_binding",
        Capture { mutable: false } = "capture",
        Capture { mutable: true } = "var_capture",
    }
    UnaryOp {
        Negate = "negate",
        Not = "not",
        IntToFloat = "int_to_float",
        UnsignedToFloat = "unsigned_to_float",
        BoolToInt = "bool_to_int",
    }
    BinaryOp {
        Add = "add",
        Subtract = "subtract",
        Multiply = "multiply",
        Divide = "divide",
        Remainder = "remainder",
        DivideUnsigned = "divide_unsigned",
        RemainderUnsigned = "remainder_unsigned",
        And = "and",
        Or = "or",
        Xor = "xor",
        ShiftLeft = "shift_left",
        ShiftRight = "shift_right",
        ShiftRightUnsigned = "shift_right_unsigned",
        Equal = "equal",
        NotEqual = "not_equal",
        Less = "less",
        LessEqual = "less_equal",
        LessUnsigned = "less_unsigned",
        LessEqualUnsigned = "less_equal_unsigned",
    }
}

impl std::fmt::Display for LocalKind {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.word())
    }
}

/// Whether a word begins one of MIR's own types. A declared type with such a name is written in quotes.
pub(super) fn is_type_word(word: &str) -> bool {
    const WORDS: &str =
        "void bool float String Character Resource SharedResource Dynamic Array Promise Handle Sum Tuple fn dyn";
    WORDS.split(' ').any(|it| it == word) || Width::from_word(word).is_some() || type_parameter(word).is_some()
}

/// The position of the type parameter that is written `T0`, `T1` and so on.
pub(super) fn type_parameter(word: &str) -> Option<u32> {
    word.strip_prefix('T')?.parse().ok()
}
