//! `maxon graph`.

use maxon_cli::mir::graph::{Drawing, Focus, Kind};
use maxon_cli::{Entry, Error, Options, Project, Result, compile, on_compiler_threads};

use crate::arguments::{Graph, GraphFormat, GraphKind};
use crate::console::Console;

/// Prints the graph if there is one, and then fails if the program is refused.
pub fn graph(request: &Graph, console: &Console) -> Result<()> {
    let options = Options { entry: Entry::None, ..request.settings.options()? };
    let compilation = compile(&Project::load(&request.paths)?, &options);
    if let Some((program, facts)) = compilation.analyzed() {
        let kind = match request.kind {
            GraphKind::Calls => Kind::Calls,
            GraphKind::Awaits => Kind::Awaits,
            GraphKind::Ownership => Kind::Ownership,
        };
        let focus = Focus { function: request.function.clone(), depth: request.depth, library: request.library };
        let drawing = on_compiler_threads(|| Drawing::focused(kind, program, facts, compilation.sources(), &focus));
        let drawing = drawing.map_err(Error::Usage)?;
        console.print(match request.format {
            GraphFormat::Dot => drawing.to_dot(),
            GraphFormat::Json => drawing.to_json(),
        })?;
    }
    compilation.accepted().map(drop)
}
