//! The maxon-cli crate.
