//! A project that is checked again and again as it is edited.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use maxon_mir::{Facts, Program, Reanalyzer};
use maxon_sema::index::Index;
use maxon_sema::{Rechecker, hir};
use maxon_syntax::{Diagnostic, FileId, Fix, ParseOptions, Parsed, SourceMap, Span};

use crate::compilation::{analysis_options, in_source_order};
use crate::{Entry, Language, Options, Project, compile, fixes, frontend, on_compiler_threads};

/// A project that stays checked while its files change, as an editor needs.
///
/// Its diagnostics are always those of [`compile`] on the same text. After edits inside the bodies of functions, or of
/// comments and spacing, only the edited files and what they affect are checked again. An edit of a declaration has the
/// whole project checked.
///
/// ```
/// use maxon_cli::{Options, Project, Session};
///
/// let program = |line: &str| format!("function main() returns ExitCode\n\t{line}\nend 'main'\n");
/// let project = Project::from_sources([("main.maxon", program("return 300"))]);
/// let mut session = Session::new(project, Options::default());
/// assert_eq!(session.check()[0].message, "300 is outside `ExitCode`, which is 0 to 255");
///
/// let file = session.file("main.maxon").unwrap();
/// session.edit(file, program("return 0"));
/// assert!(session.check().is_empty());
/// ```
pub struct Session {
    project: Project,
    options: Options,
    sources: SourceMap,
    syntax: ParseOptions,
    parsed: Parsed,
    front: Rechecker,
    /// Whether `front` has checked the text as it now is.
    is_checked: bool,
    /// The files that were checked again since the flow was analysed. That waits while there is a syntax error.
    unanalyzed: BTreeSet<FileId>,
    flow: Option<Reanalyzer>,
    /// Absent from an edit until a check gets to its end.
    diagnostics: Option<Vec<Diagnostic>>,
}

impl Session {
    /// Parses a project. To add or remove a file later, start another session.
    pub fn new(project: Project, options: Options) -> Session {
        let mut sources = project.source_map();
        let syntax = frontend::add_library(&mut sources, &options);
        let parsed = on_compiler_threads(|| maxon_syntax::parse(&sources, &syntax));
        let (front, is_checked, unanalyzed, flow, diagnostics) = Default::default();
        Session { project, options, sources, syntax, parsed, front, is_checked, unanalyzed, flow, diagnostics }
    }

    /// The project as it now is. A file's position is its [`FileId`].
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The project's file of this [name](crate::File::name).
    pub fn file(&self, name: &str) -> Option<FileId> {
        self.project.files.iter().position(|file| file.name == name).map(|at| FileId(at as u32))
    }

    /// The project's files as they now are, then the standard library's.
    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    /// Their syntax trees.
    pub fn parsed(&self) -> &Parsed {
        &self.parsed
    }

    /// Gives a file new contents, and parses it. Checking waits until it is asked for.
    ///
    /// # Panics
    /// If `file` is not one of the project's.
    pub fn edit(&mut self, file: FileId, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        if bytes != self.project.files[file.index()].bytes {
            self.replace(file, bytes);
            (self.is_checked, self.diagnostics) = (false, None);
        }
    }

    /// Every fault of the project, in source order.
    pub fn check(&mut self) -> &[Diagnostic] {
        self.check_unless(&|| false).expect("nothing cancels it")
    }

    /// As [`Session::check`], but asks `is_cancelled` between the stages, and gives up if it says so. The session is then
    /// as good as before: edit it, or check again.
    pub fn check_unless(&mut self, is_cancelled: &(dyn Fn() -> bool + Sync)) -> Option<&[Diagnostic]> {
        if self.diagnostics.is_none() {
            self.diagnostics = on_compiler_threads(|| self.catch_up(is_cancelled));
        }
        self.diagnostics.as_deref()
    }

    /// The faults, if the project has been checked since its last edit.
    pub fn diagnostics(&self) -> Option<&[Diagnostic]> {
        self.diagnostics.as_deref()
    }

    /// The typed HIR, under the same condition.
    pub fn hir(&self) -> Option<&hir::Program> {
        self.diagnostics.as_ref().and(self.front.program())
    }

    /// The source MIR and its facts, under the same condition and if the project has no syntax error.
    pub fn analyzed(&self) -> Option<(&Program, &Facts)> {
        let is_current = self.diagnostics.is_some() && self.parsed.diagnostics.is_empty();
        self.flow.as_ref().filter(|_| is_current).map(Reanalyzer::analyzed)
    }

    /// The ways to repair one of the current [diagnostics](Session::diagnostics).
    pub fn fixes(&self, diagnostic: &Diagnostic) -> Vec<Fix> {
        if self.is_maxon() { fixes::of(diagnostic, self) } else { Vec::new() }
    }

    /// What the names mean in one file or, more slowly, in all of the project's.
    pub fn index(&mut self, file: Option<FileId>) -> Index {
        self.look_up(file, None)
    }

    /// Asks what could be named at `cursor` if its file had the contents `bytes`, which is how half-typed code gets an
    /// answer. `read` sees the session with those contents. Afterwards it is as it was.
    pub fn supposing<T>(&mut self, bytes: Vec<u8>, cursor: Span, read: impl FnOnce(&Session, Index) -> T) -> T {
        let real = (self.sources.clone(), self.parsed.clone(), self.replace(cursor.file, bytes));
        let answer = catch_unwind(AssertUnwindSafe(|| {
            let index = self.look_up(Some(cursor.file), Some(cursor));
            read(self, index)
        }));
        (self.sources, self.parsed, self.project.files[cursor.file.index()].bytes) = real;
        if self.is_checked && !on_compiler_threads(|| self.front.follow(&self.sources, &self.parsed)) {
            (self.is_checked, self.diagnostics) = (false, None);
        }
        answer.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn look_up(&mut self, focus: Option<FileId>, cursor: Option<Span>) -> Index {
        let rules = maxon_sema::Options { index: true, focus, cursor, ..frontend::rules(&self.syntax, &self.options) };
        let (mut front, was_checked) = (std::mem::take(&mut self.front), std::mem::take(&mut self.is_checked));
        let index = on_compiler_threads(|| front.index(&self.sources, &self.parsed, &rules));
        (self.front, self.is_checked) = (front, was_checked);
        index
    }

    /// Returns the previous contents.
    fn replace(&mut self, file: FileId, bytes: Vec<u8>) -> Vec<u8> {
        let contents = &mut self.project.files[file.index()].bytes;
        self.sources.replace(file, &bytes);
        on_compiler_threads(|| self.parsed.reparse(&self.sources, file, &self.syntax));
        std::mem::replace(contents, bytes)
    }

    fn is_maxon(&self) -> bool {
        self.project.files.iter().all(|file| file.language() == Language::Maxon)
    }

    /// Each stage takes its state out while it works, so a panic in it leaves nothing half done behind.
    fn catch_up(&mut self, is_cancelled: &dyn Fn() -> bool) -> Option<Vec<Diagnostic>> {
        let go_on = || (!is_cancelled()).then_some(());
        go_on()?;
        if !self.is_maxon() || self.options.entry == Entry::Tests {
            return Some(compile(&self.project, &self.options).diagnostics);
        }
        if !self.is_checked {
            let (mut front, flow) = (std::mem::take(&mut self.front), self.flow.take());
            let edited = front.check(&self.sources, &self.parsed, &frontend::rules(&self.syntax, &self.options));
            (self.front, self.is_checked, self.flow) = (front, true, flow.filter(|_| edited.is_some()));
            self.unanalyzed.extend(edited.into_iter().flatten());
        }
        let program = self.front.program().expect("the embedded library has all that the language relies on");
        let mut diagnostics = frontend::faults(&self.parsed, program, self.front.diagnostics());
        if self.parsed.diagnostics.is_empty() {
            go_on()?;
            let rules = analysis_options(&diagnostics, &self.options);
            let edited = std::mem::take(&mut self.unanalyzed);
            let updated = self.flow.take().and_then(|flow| flow.update(program, &edited, &rules));
            let flow = self.flow.insert(updated.or_else(|| Reanalyzer::new(program, &rules, is_cancelled))?);
            diagnostics.extend_from_slice(flow.diagnostics());
            if diagnostics.is_empty() {
                go_on()?;
                diagnostics.extend(flow.check_instances());
            }
        }
        Some(in_source_order(diagnostics))
    }
}
