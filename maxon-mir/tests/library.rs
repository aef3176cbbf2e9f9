//! The whole standard library, lowered and summarised.

use maxon_mir::ir::{Phase, Ty, verify};
use maxon_mir::{Facts, Program};
use maxon_syntax::{ParseOptions, SourceMap};

fn library() -> Program {
    let mut sources = SourceMap::new();
    let library = maxon_sema::library::add_to(&mut sources);
    let parsed = maxon_syntax::parse(&sources, &ParseOptions { library: library.clone(), ..Default::default() });
    let options = maxon_sema::Options { library, check_whole_library: true, ..Default::default() };
    maxon_mir::lower(&maxon_sema::check(&sources, &parsed, &options).program)
}

#[test]
fn it_is_well_formed() {
    assert_eq!(verify(&library(), Phase::Source), Ok(()));
}

/// A program can send or reply with a result only if it is new, so each exception must be meant.
#[test]
fn its_strings_and_arrays_are_new() {
    let program = library();
    let facts = Facts::of(&program);
    let shared = program.functions.iter().filter(|(id, function)| {
        matches!(function.result, Ty::String | Ty::Array(_))
            && facts.summary(*id).result_shared
            && !function.name.contains("__")
    });
    let mut names: Vec<_> = shared.map(|(_, function)| function.name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, ["Executable.displayName", "FilePath.toString"]);
}
