//! Reports the syntax errors of the files named on the command line.

use maxon_syntax::{Format, ParseOptions, SourceMap, parse, render};

fn main() -> std::io::Result<()> {
    let mut sources = SourceMap::new();
    for path in std::env::args().skip(1) {
        sources.add_bytes(&path, &std::fs::read(&path)?);
    }
    let is_library = |file: &maxon_syntax::SourceFile| file.name().contains("library/");
    let library = sources.files().filter(|(_, file)| is_library(file)).map(|(id, _)| id).collect();
    let parsed = parse(&sources, &ParseOptions { library, ..ParseOptions::default() });
    print!("{}", render(&sources, &parsed.diagnostics, Format::Short));
    Ok(())
}
