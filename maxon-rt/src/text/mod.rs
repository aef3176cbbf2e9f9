//! Strings and characters: storage, number formats, searching, Unicode and hashing.

mod format;
pub mod hash;
mod search;
mod string;
mod unicode;

pub use string::{Str, mx_string_clone};
