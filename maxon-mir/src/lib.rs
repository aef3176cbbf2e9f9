//! The mid-level IR of the Maxon compiler, and everything that reads or rewrites it.
//!
//! | Step | Function | Gives |
//! |---|---|---|
//! | lower | [`lower()`], or [`ir::Builder`] or [`ir::parse`] in another front end | source MIR |
//! | analyse | [`analyze`] | [`facts::Facts`] and diagnostics |
//! | prepare | [`prepare()`] | [`Prepared`] MIR, for a back end |
//!
//! For research there are [`explain`], [`export`], [`graph`], [`Stats`] and [`with_fact_checks`], and the alias analysis
//! can be [replaced](facts::alias::AliasAnalysis).
//!
//! Only `lower` knows the Maxon language. Another front end, or a back end, turns off the default feature `lower`, and
//! then does not depend on `maxon-sema`.
//!
//! A front end needs only the builder to get the language's checks. This one uses a string after moving it:
//!
//! ```
//! use maxon_mir::ir::{Builder, Code, Function, Local, LocalKind, Program, Rvalue, TerminatorKind, Ty};
//! use maxon_syntax::Span;
//!
//! let span = Span::default();
//! let mut body = Builder::new([], span);
//! let [first, second] = ["first", "second"].map(|name| body.local(Local::named(name, Ty::String, LocalKind::Var, span)));
//! body.assign(first, Rvalue::Text(b"text".as_slice().into()));
//! body.assign(second, Rvalue::Move(first));
//! body.terminate(TerminatorKind::Return(first.into()));
//!
//! let mut program = Program::default();
//! let signature = Function::new("careless", span, vec![], Ty::String, None);
//! program.functions.alloc(Function { code: Code::Body(body.finish()), ..signature });
//!
//! let (_facts, diagnostics) = maxon_mir::analyze(&program, &Default::default());
//! assert_eq!(diagnostics[0].message, "`first` is used after it has moved");
//! ```

#![forbid(unsafe_code)]

mod checks;
pub mod dataflow;
pub mod explain;
pub mod export;
pub mod facts;
pub mod graph;
pub mod ir;
#[cfg(feature = "lower")]
mod lower;
mod prepare;
#[cfg(feature = "lower")]
mod recheck;
mod stats;
mod verification;

pub use checks::{AnalysisOptions, FunctionView, Rule, analyze};
pub use facts::Facts;
pub use ir::{Prepared, Program};
#[cfg(feature = "lower")]
pub use lower::{lower, unknown_intrinsics};
pub use prepare::{PASSES, Pass, PrepareOptions, check_instances, instantiate, prepare};
#[cfg(feature = "lower")]
pub use recheck::Reanalyzer;
pub use stats::Stats;
pub use verification::with_fact_checks;
