//! A second front end for the Maxon compiler: the part of the Atoll language that is about tasks.
//!
//! It parses, checks types and builds source MIR. Everything after that, from the rule that a task is awaited once to
//! the C and the runtime, is shared with Maxon.
//!
//! ```
//! let mut sources = maxon_syntax::SourceMap::new();
//! sources.add("main.atoll", "fn main(): int {\n task := spawn { 6 * 7 }\n task.await()\n return task.await()\n}");
//! let program = maxon_atoll::lower(&sources).expect("the types are right");
//!
//! let (_, diagnostics) = maxon_mir::analyze(&program, &Default::default());
//! assert_eq!(diagnostics[0].code.to_string(), "E3142");
//! ```

#![forbid(unsafe_code)]

mod check;
mod lower;
mod syntax;
mod tree;
mod types;

use maxon_syntax::{Diagnostic, SourceMap};

/// Turns the files of one Atoll program into source MIR, which has an entry if there is a `main`.
///
/// It recurses as deep as the source nests, within the limits of
/// [`maxon_syntax::MAX_NESTING`] and [`maxon_syntax::MAX_CHAIN`].
///
/// # Errors
/// Every syntax error or, if there is none, every error of names and types.
pub fn lower(sources: &SourceMap) -> Result<maxon_mir::Program, Vec<Diagnostic>> {
    let mut diagnostics = Vec::new();
    let items: Vec<_> = sources.files().flat_map(|(id, file)| syntax::parse(id, file, &mut diagnostics)).collect();
    if diagnostics.is_empty() {
        let program = check::check(&items, &mut diagnostics);
        if diagnostics.is_empty() {
            return Ok(lower::lower(&program));
        }
    }
    Diagnostic::sort(&mut diagnostics);
    Err(diagnostics)
}
