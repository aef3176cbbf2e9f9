//! The passes that save strings a record or a copy. A string can be appended to, so each rests on knowing that one is not,
//! or that nobody can tell.

pub(super) mod appends;
pub(super) mod continued;
mod flow;
pub(super) mod literals;
mod only_read;
pub(super) mod pieces;
