//! `maxon lsp-server`.

use std::process::ExitCode;

use maxon_cli::lsp::{self, Ending};
use maxon_cli::{Error, Options, Result};

pub fn serve(options: &Options) -> Result<ExitCode> {
    match lsp::serve_stdio(options) {
        Ok(Ending::AfterShutdown) => Ok(ExitCode::SUCCESS),
        Ok(Ending::Abrupt) => Ok(ExitCode::FAILURE),
        Err(fault) => Err(Error::Usage(format!("the editor broke the protocol: {fault}"))),
    }
}
