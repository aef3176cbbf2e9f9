//! The maxon-sema crate.
