//! `maxon fmt`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use maxon_cli::syntax::{self, SourceMap};
use maxon_cli::{Error, Language, Report, Result, Walk, on_compiler_threads, replace_file};

use crate::console::Console;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Formats every file that it can. It fails if one has syntax errors, or under `check` if one would change.
pub fn format(path: &Path, check: bool, console: &Console) -> Result<ExitCode> {
    let (mut changed, mut unchanged, mut failed) = (0, 0, false);
    for file in Walk::Format.find(path)? {
        let file = file.strip_prefix(".").unwrap_or(&file);
        match format_file(file, check) {
            Ok(true) => {
                changed += 1;
                console.print(format_args!(
                    "{}: {}\n",
                    if check { "unformatted" } else { "formatted" },
                    file.display()
                ))?;
            }
            Ok(false) => unchanged += 1,
            Err(error) => {
                console.error(&error);
                (unchanged, failed) = (unchanged + 1, true);
            }
        }
    }
    let verb = if check { "would change" } else { "changed" };
    console.print(format_args!("fmt: {changed} file(s) {verb}, {unchanged} unchanged.\n"))?;
    Ok(if failed || (check && changed > 0) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Whether the file was not in standard form.
fn format_file(path: &Path, check: bool) -> Result<bool> {
    if let Some(language) = Language::of(path).filter(|&it| it != Language::Maxon) {
        return Err(Error::Usage(format!("{} is {language:?}, and only Maxon can be formatted", path.display())));
    }
    let original = fs::read(path).map_err(Error::io("read", path))?;
    let mut sources = SourceMap::new();
    let file = sources.add_bytes(path.to_string_lossy(), &original);
    let mut text = on_compiler_threads(|| syntax::format(&sources, file))
        .map_err(|diagnostics| Error::Refused(Report { sources: sources.into(), diagnostics }))?;
    if original.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        text.insert_str(0, BYTE_ORDER_MARK);
    }
    let differs = text.as_bytes() != original;
    if differs && !check {
        replace_file(path, text)?;
    }
    Ok(differs)
}
