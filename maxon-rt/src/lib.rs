//! The maxon-rt crate.
