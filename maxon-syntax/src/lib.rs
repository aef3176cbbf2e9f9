//! The front of the Maxon compiler: source text in, syntax trees and diagnostics out.

#![forbid(unsafe_code)]

pub mod ast;
mod diagnostic;
mod source;
mod symbol;

pub use diagnostic::{Code, Diagnostic, Label};
pub use source::{FileId, Location, SourceFile, SourceMap, Span};
pub use symbol::{Interner, Symbol};
