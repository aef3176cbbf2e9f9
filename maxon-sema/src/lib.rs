//! Names and types: Maxon source in, a typed [`hir::Program`] and diagnostics out.

#![forbid(unsafe_code)]

pub mod hir;
