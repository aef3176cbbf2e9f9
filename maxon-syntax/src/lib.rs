//! The maxon-syntax crate.
