//! From source text to source MIR, through the front end of the project's language.

use maxon_mir::Program;
use maxon_mir::ir::Phase;
use maxon_sema::hir;
use maxon_syntax::{Code, Diagnostic, FileId, ParseOptions, Parsed, SourceMap, Span};

use crate::{Entry, Language, Options, Project, library_entry, test_entry};

/// What a front end makes of a project.
pub(crate) struct Lowered {
    pub sources: SourceMap,
    pub hir: Option<hir::Program>,
    /// Absent if the source is too damaged for its flow to mean anything.
    pub mir: Option<Program>,
    /// The form that `mir` was in, if it was read from text.
    pub written_as: Option<Phase>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn lower(project: &Project, options: &Options) -> Lowered {
    let sources = project.source_map();
    let mut files = (0..).map(FileId).zip(&project.files);
    if let Some((id, stranger)) = files.find(|(_, file)| file.language() != project.language()) {
        let (first, its, other) = (&project.files[0].name, project.language(), stranger.language());
        let message = format!("this file is {other:?}, but {first} is {its:?}: a program is in one language");
        let diagnostics = vec![Diagnostic::new(Code::UNSUPPORTED, Span::new(id, 0..0), message)];
        return Lowered { sources, hir: None, mir: None, written_as: None, diagnostics };
    }
    if matches!(options.entry, Entry::Library(_)) && project.language() != Language::Maxon {
        let diagnostics = vec![Diagnostic::new(Code::UNSUPPORTED, None, "only a Maxon program can be a C library")];
        return Lowered { sources, hir: None, mir: None, written_as: None, diagnostics };
    }
    match project.language() {
        Language::Maxon => maxon(sources, options),
        Language::Atoll => atoll(sources, options),
        Language::Mir => mir_text(sources, project.files.len(), options),
    }
}

fn atoll(sources: SourceMap, options: &Options) -> Lowered {
    let (mir, mut diagnostics) =
        maxon_atoll::lower(&sources).map_or_else(|faults| (None, faults), |mir| (Some(mir), vec![]));
    if options.entry != Entry::None && mir.as_ref().is_some_and(|mir| mir.entry.is_none()) {
        let error = Diagnostic::new(Code::NO_MAIN, None, "this program has no `main`");
        diagnostics.push(error.with_help("write `fn main()` or `fn main(): int`"));
    }
    diagnostics.extend(undefined(options, "Atoll"));
    Lowered { sources, hir: None, mir, written_as: None, diagnostics }
}

fn mir_text(sources: SourceMap, files: usize, options: &Options) -> Lowered {
    let read = match sources[FileId(0)].unreadable(FileId(0)) {
        _ if files > 1 => {
            let message = "a `.mir` file is a whole program, so there can be only one";
            Err(vec![Diagnostic::new(Code::UNSUPPORTED, Span::new(FileId(1), 0..0), message)])
        }
        Some(fault) => Err(vec![fault]),
        None => maxon_mir::ir::parse(FileId(0), sources[FileId(0)].text()),
    };
    let (mut diagnostics, (mir, written_as)) = (read.as_ref().err().cloned().unwrap_or_default(), read.ok().unzip());
    if options.entry != Entry::None && mir.as_ref().is_some_and(|mir| mir.entry.is_none()) {
        let error = Diagnostic::new(Code::NO_MAIN, None, "this program has no function to start in");
        diagnostics.push(error.with_help("name one on a line of its own: `entry main`"));
    }
    diagnostics.extend(undefined(options, "MIR"));
    Lowered { sources, hir: None, mir, written_as, diagnostics }
}

/// An error for each `--define`, in a language that has no constants for it to replace.
fn undefined(options: &Options, language: &str) -> impl Iterator<Item = Diagnostic> {
    options.defines.iter().map(move |(name, _)| {
        let message = format!("there is no constant `{name}` to define: {language} has none");
        Diagnostic::new(Code::DEFINE_UNKNOWN, None, message)
    })
}

fn maxon(mut sources: SourceMap, options: &Options) -> Lowered {
    let syntax = add_library(&mut sources, options);
    let parsed = maxon_syntax::parse(&sources, &syntax);
    let checked = maxon_sema::check(&sources, &parsed, &rules(&syntax, options));
    let diagnostics = faults(&parsed, &checked.program, &checked.diagnostics);
    let is_whole = parsed.diagnostics.is_empty();
    // The trees go first, so that the MIR can have their memory.
    let ((), mut mir) = rayon::join(|| drop(parsed), || is_whole.then(|| maxon_mir::lower(&checked.program)));
    match (&options.entry, &mut mir) {
        (Entry::Tests, Some(mir)) => test_entry::add(mir, &checked.program.tests),
        (Entry::Library(_), Some(mir)) => library_entry::add(mir, &checked.program),
        _ => {}
    }
    Lowered { sources, hir: Some(checked.program), mir, written_as: None, diagnostics }
}

/// Adds the standard library to a Maxon program, and says how the whole is to be parsed.
pub(crate) fn add_library(sources: &mut SourceMap, options: &Options) -> ParseOptions {
    let mut library = maxon_sema::library::add_to(sources);
    library.extend(options.modules.iter().map(|(name, text)| sources.add(name, text)));
    ParseOptions { target: options.target.clone(), library }
}

/// How the names and types of a Maxon program are to be checked.
pub(crate) fn rules(syntax: &ParseOptions, options: &Options) -> maxon_sema::Options {
    let needs_main = matches!(options.entry, Entry::Main | Entry::Function(_));
    let entry = if let Entry::Function(name) = &options.entry { Some(name.clone()) } else { None };
    let (library, defines) = (syntax.library.clone(), options.defines.clone());
    let exports = matches!(options.entry, Entry::Library(_));
    maxon_sema::Options { library, needs_main, entry, exports, defines, ..Default::default() }
}

/// All that the front end has found wrong with a Maxon program.
pub(crate) fn faults(parsed: &Parsed, program: &hir::Program, in_checking: &[Diagnostic]) -> Vec<Diagnostic> {
    [in_checking, &maxon_mir::unknown_intrinsics(program), &parsed.diagnostics].concat()
}
