//! The maxon-codegen-c crate.
