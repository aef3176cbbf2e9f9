//! Strings and characters: storage, number formats, searching, Unicode and hashing.

pub mod format;
pub mod hash;
mod long;
pub mod runs;
pub mod search;
mod string;
pub mod unicode;

pub use string::Str;
