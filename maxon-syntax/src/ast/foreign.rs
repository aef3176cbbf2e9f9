//! C functions that a program declares, and the C types that later stages find for them.
//!
//! ```text
//! extern blocking "z" function crc32(crc CULong, data ByteArray, length CUInt) returns CULong
//! ```

/// What an `extern` declaration says besides its signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extern {
    /// The library to link, as `-l` takes it.
    pub library: Option<String>,
    /// Declared `blocking`: it runs on a helper thread, and counts as waiting.
    pub is_blocking: bool,
    /// The positions of the parameters that are declared `var`.
    pub vars: Vec<usize>,
}

/// A C function, with the types that C sees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CFunction {
    /// Its name to the linker.
    pub symbol: String,
    /// The library to link.
    pub library: Option<String>,
    /// Whether it runs on a helper thread.
    pub is_blocking: bool,
    /// Its parameters.
    pub params: Vec<CType>,
    /// Its result, unless that is `void`.
    pub result: Option<CType>,
}

/// How a value crosses to C or back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CType {
    /// `CInt` as `int`.
    Int,
    /// `CUInt` as `unsigned`.
    UInt,
    /// `CLong` as `long`.
    Long,
    /// `CULong` as `unsigned long`.
    ULong,
    /// `CSize` as `size_t`.
    Size,
    /// `Byte` as `uint8_t`.
    Byte,
    /// `Real` as `double`.
    Double,
    /// `bool`.
    Bool,
    /// `String` as `const char *`, with a final NUL.
    Text,
    /// `ByteArray` as `const uint8_t *`.
    Bytes,
    /// A `var` `ByteArray` as `uint8_t *`, whose bytes C may write.
    VarBytes,
    /// `CPointer` as `void *`.
    Pointer,
    /// A `var` `CPointer` as `void **`, through which C may assign the caller's variable.
    VarPointer,
}

impl CFunction {
    /// The positions of the parameters of one type.
    pub fn positions_of(&self, ty: CType) -> impl Iterator<Item = usize> {
        (0..self.params.len()).filter(move |&position| self.params[position] == ty)
    }
}
