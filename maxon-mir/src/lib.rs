//! The mid-level IR of the Maxon compiler, and everything that reads or rewrites it.
//!
//! | Step | Function | Gives |
//! |---|---|---|
//! | lower | [`lower()`], or [`ir::Builder`] in another front end | source MIR |
//! | analyse | [`analyze`] | [`facts::Facts`] and diagnostics |
//! | prepare | [`prepare()`] | prepared MIR, for a back end |

mod checks;
pub mod dataflow;
pub mod facts;
pub mod graph;
pub mod ir;
mod lower;
mod prepare;

pub use checks::{AnalysisOptions, FunctionView, Rule, analyze};
pub use facts::Facts;
pub use ir::Program;
pub use lower::lower;
pub use prepare::{PrepareOptions, prepare};
