//! The maxon-mir crate.
