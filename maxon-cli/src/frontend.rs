//! From source text to source MIR, through the front end of the project's language.

use maxon_mir::Program;
use maxon_mir::ir::Phase;
use maxon_sema::{Checked, hir};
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

fn maxon(sources: SourceMap, options: &Options) -> Lowered {
    let Front { sources, parsed, checked } = Front::check(sources, options, maxon_sema::Options::default());
    let lowered = lower_checked(sources, &parsed, checked, options);
    rayon::spawn(move || drop(parsed));
    lowered
}

/// A Maxon program that has been parsed and checked, with the standard library.
pub(crate) struct Front {
    pub sources: SourceMap,
    pub parsed: Parsed,
    pub checked: Checked,
}

impl Front {
    /// `wishes` says what an editor wants noted. The rest of what checking depends on comes from `options`.
    pub fn check(mut sources: SourceMap, options: &Options, wishes: maxon_sema::Options) -> Front {
        let mut library = maxon_sema::library::add_to(&mut sources);
        library.extend(options.modules.iter().map(|(name, text)| sources.add(name, text)));
        let parsed =
            maxon_syntax::parse(&sources, &ParseOptions { target: options.target.clone(), library: library.clone() });
        let needs_main = matches!(options.entry, Entry::Main | Entry::Function(_));
        let entry = if let Entry::Function(name) = &options.entry { Some(name.clone()) } else { None };
        let (exports, defines) = (matches!(options.entry, Entry::Library(_)), options.defines.clone());
        let rules = maxon_sema::Options { library, needs_main, entry, exports, defines, ..wishes };
        let checked = maxon_sema::check(&sources, &parsed, &rules);
        Front { sources, parsed, checked }
    }
}

pub(crate) fn lower_checked(sources: SourceMap, parsed: &Parsed, checked: Checked, options: &Options) -> Lowered {
    let Checked { program: hir, mut diagnostics, .. } = checked;
    let mut mir = parsed.diagnostics.is_empty().then(|| maxon_mir::lower(&hir));
    match (&options.entry, &mut mir) {
        (Entry::Tests, Some(mir)) => test_entry::add(mir, &hir.tests),
        (Entry::Library(_), Some(mir)) => library_entry::add(mir, &hir),
        _ => {}
    }
    diagnostics.extend(maxon_mir::unknown_intrinsics(&hir));
    diagnostics.extend_from_slice(&parsed.diagnostics);
    Lowered { sources, hir: Some(hir), mir, written_as: None, diagnostics }
}
