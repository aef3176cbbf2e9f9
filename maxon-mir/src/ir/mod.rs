//! The IR itself: a [`Program`] of [`Function`]s, each a control-flow graph of three-address statements.
//!
//! MIR has two forms, which are made of the same parts. A front end builds *source* MIR, a [`Program`] that is generic
//! and has no count steps; the analyses read that. [`prepare`](crate::prepare()) turns it into [`Prepared`] MIR, which
//! has no type parameters and spells out every retain and release; a back end reads that. Items that belong to only
//! one form say so.

mod body;
mod builder;
mod by_value;
mod intrinsic;
mod prepared;
mod program;
mod rvalue;
mod text;
mod ty;
mod verify;
mod visit;

pub use body::*;
pub use builder::{Attempt, Builder};
pub use by_value::ByValue;
pub use intrinsic::*;
pub use prepared::Prepared;
pub use program::*;
pub use rvalue::*;
pub use text::parse;
pub use ty::*;
pub use verify::{Phase, verify};
pub use visit::{Definitions, Operation};

use la_arena::{Idx, RawIdx};

/// Conversion between a typed id and its position, for dense side tables.
pub trait Id: Copy {
    /// The position of the item in its arena.
    fn index(self) -> usize;
    /// The id of the item at `index`.
    fn at(index: usize) -> Self;
}

impl<T> Id for Idx<T> {
    fn index(self) -> usize {
        self.into_raw().into_u32() as usize
    }

    fn at(index: usize) -> Self {
        Idx::from_raw(RawIdx::from_u32(index as u32))
    }
}
