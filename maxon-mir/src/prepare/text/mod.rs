//! The passes that save strings a record or a copy. A string can be appended to, so each rests on knowing that one is not.

pub(super) mod appends;
mod flow;
pub(super) mod literals;
mod only_read;
pub(super) mod pieces;
