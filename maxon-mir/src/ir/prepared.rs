//! The type of a program that is ready for a back end.

use maxon_syntax::Diagnostic;

use super::{Phase, Program, verify};

/// Prepared MIR: every type is concrete, and every retain and release is written out.
///
/// A back end takes this type and the analyses take a plain [`Program`], so neither can be given the other's input:
///
/// ```compile_fail
/// fn analyze_again(prepared: &maxon_mir::Prepared) {
///     maxon_mir::analyze(prepared, &Default::default());
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Prepared(pub(crate) Program);

impl Prepared {
    /// Takes a program that did not come from [`prepare`](crate::prepare()), such as one that was read from text.
    ///
    /// # Errors
    /// As [`verify`].
    pub fn new(program: Program) -> Result<Prepared, Box<Diagnostic>> {
        verify(&program, Phase::Prepared).map(|()| Prepared(program))
    }

    /// Its declarations and bodies.
    pub fn program(&self) -> &Program {
        &self.0
    }
}
