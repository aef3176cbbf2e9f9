//! `maxon lsp-server`.

use std::path::Path;
use std::process::ExitCode;

use maxon_cli::{Error, Language, Result, Walk, on_compiler_threads};
use maxon_lsp::Ending;

pub fn serve() -> Result<ExitCode> {
    let sources_under = |root: &Path| {
        let found = Walk::Tests.find(root).unwrap_or_default().into_iter();
        found.filter(|path| Language::of(path) == Some(Language::Maxon)).collect()
    };
    match on_compiler_threads(|| maxon_lsp::serve_stdio(&sources_under)) {
        Ok(Ending::AfterShutdown) => Ok(ExitCode::SUCCESS),
        Ok(Ending::Abrupt) => Ok(ExitCode::FAILURE),
        Err(fault) => Err(Error::Usage(format!("the editor broke the protocol: {fault}"))),
    }
}
