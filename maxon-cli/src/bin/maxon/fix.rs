//! `maxon check --fix`.

use std::fs;

use maxon_cli::syntax::Code;
use maxon_cli::{Diagnostic, Error, Options, Project, Result, Session, Walk, replace_file};

use crate::arguments::Check;
use crate::console::Console;

/// Makes the certain repairs, writes each file that they change, and gives the project as it then is.
pub fn repair(request: &Check, project: Project, options: &Options, console: &Console) -> Result<Project> {
    // The tests are not part of the check, but they may be why something is exported.
    let mut tests = Project::load_with(&request.paths, Walk::Tests)?.files;
    tests.retain(|test| project.files.iter().all(|file| file.name != test.name));
    let is_tested = |session: &Session, diagnostic: &Diagnostic| {
        let name = diagnostic.span.map_or("", |span| session.sources().snippet(span));
        let words = tests.iter().flat_map(|test| test.bytes.split(|&it| !it.is_ascii_alphanumeric() && it != b'_'));
        matches!(diagnostic.code, Code::NEEDLESS_EXPORT | Code::NEEDLESS_MODULE | Code::EXPORT_COULD_BE_MODULE)
            && words.into_iter().any(|word| word == name.as_bytes())
    };
    let mut session = Session::new(project.clone(), options.clone());
    let count = console.with_progress(|| session.fix(|session, diagnostic| !is_tested(session, diagnostic)));

    let changed: Vec<_> = project.files.iter().zip(&session.project().files).filter(|(old, new)| old != new).collect();
    for (old, _) in &changed {
        if fs::read(&old.path).map_err(Error::io("read", &old.path))? != old.bytes {
            return Err(Error::Usage(format!("{} changed during the check, so nothing was fixed", old.path.display())));
        }
    }
    for (_, new) in &changed {
        replace_file(&new.path, &new.bytes)?;
        console.print(format_args!("fixed: {}\n", new.path.display()))?;
    }
    console.print(format_args!("check: {count} repair(s) in {} file(s).\n", changed.len()))?;
    Ok(session.project().clone())
}
