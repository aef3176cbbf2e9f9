//! From source text to source MIR, through the front end of the project's language.

use maxon_mir::Program;
use maxon_mir::ir::Id;
use maxon_sema::hir;
use maxon_syntax::{Code, Diagnostic, FileId, ParseOptions, SourceMap, Span};

use crate::{Entry, Language, Options, Project, test_entry};

/// What a front end makes of a project.
pub(crate) struct Lowered {
    pub sources: SourceMap,
    pub hir: Option<hir::Program>,
    /// Absent if the source is too damaged for its flow to mean anything.
    pub mir: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
    /// Needless exports, which count only in a program that has no other fault.
    pub unused: Vec<Diagnostic>,
}

pub(crate) fn lower(project: &Project, options: &Options) -> Lowered {
    let sources = project.source_map();
    let mut files = (0..).map(FileId).zip(&project.files);
    if let Some((id, stranger)) = files.find(|(_, file)| file.language() != project.language()) {
        let (first, its, other) = (&project.files[0].name, project.language(), stranger.language());
        let message = format!("this file is {other:?}, but {first} is {its:?}: a program is in one language");
        let diagnostics = vec![Diagnostic::new(Code::UNSUPPORTED, Span::new(id, 0..0), message)];
        return Lowered { sources, hir: None, mir: None, diagnostics, unused: vec![] };
    }
    match project.language() {
        Language::Maxon => maxon(sources, options),
        Language::Atoll => atoll(sources, options),
    }
}

fn atoll(sources: SourceMap, options: &Options) -> Lowered {
    let (mir, mut diagnostics) =
        maxon_atoll::lower(&sources).map_or_else(|faults| (None, faults), |mir| (Some(mir), vec![]));
    if options.entry != Entry::None && mir.as_ref().is_some_and(|mir| mir.entry.is_none()) {
        let error = Diagnostic::new(Code::NO_MAIN, None, "this program has no `main`");
        diagnostics.push(error.with_help("write `fn main()` or `fn main(): int`"));
    }
    let undefined = |(name, _): &(String, String)| format!("there is no constant `{name}` to define: Atoll has none");
    diagnostics
        .extend(options.defines.iter().map(|define| Diagnostic::new(Code::DEFINE_UNKNOWN, None, undefined(define))));
    Lowered { sources, hir: None, mir, diagnostics, unused: vec![] }
}

fn maxon(mut sources: SourceMap, options: &Options) -> Lowered {
    let library = maxon_sema::library::add_to(&mut sources);
    let parsed =
        maxon_syntax::parse(&sources, &ParseOptions { target: options.target.clone(), library: library.clone() });
    let (needs_main, defines) = (options.entry == Entry::Main, options.defines.clone());
    let rules = maxon_sema::Options { library, needs_main, defines, ..Default::default() };
    let maxon_sema::Checked { program: hir, mut diagnostics, unused, .. } =
        maxon_sema::check(&sources, &parsed, &rules);
    let mut mir = parsed.diagnostics.is_empty().then(|| maxon_mir::lower(&hir));
    match (&options.entry, &mut mir) {
        (Entry::Function(name), Some(mir)) => match entry_point(&hir, name) {
            Ok(entry) => mir.entry = Some(Id::at(entry.index())),
            Err(error) => diagnostics.push(*error),
        },
        (Entry::Tests, Some(mir)) => test_entry::add(mir, &hir.tests),
        _ => {}
    }
    diagnostics.extend(maxon_mir::unknown_intrinsics(&hir));
    diagnostics.extend(parsed.diagnostics);
    rayon::spawn(move || drop((parsed.files, parsed.names)));
    Lowered { sources, hir: Some(hir), mir, diagnostics, unused }
}

/// The top-level function called `name`, if a program can start in it.
fn entry_point(program: &hir::Program, name: &str) -> Result<hir::FunctionId, Box<Diagnostic>> {
    let wanted = format!("write `function {name}() returns ExitCode`");
    let mut named = program.functions.iter().filter(|(_, function)| !function.is_library && function.name == name);
    let Some((id, function)) = named.find(|(_, function)| function.params.is_empty()) else {
        let message = format!("there is no function `{name}` without parameters to start in");
        return Err(Box::new(Diagnostic::new(Code::NO_MAIN, None, message).with_help(wanted)));
    };
    let fault =
        |code, what| Box::new(Diagnostic::new(code, function.span, format!("`{name}` {what}")).with_help(wanted));
    match function.result {
        _ if function.throws.is_some() => {
            Err(fault(Code::MAIN_THROWS, "is where the program starts, so it cannot throw"))
        }
        hir::Type::Int(hir::IntType { alias: Some(alias), .. }) if program.aliases[alias].name == "ExitCode" => Ok(id),
        _ => Err(fault(Code::MAIN_SIGNATURE, "is where the program starts, so it must return `ExitCode`")),
    }
}
