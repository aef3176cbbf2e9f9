//! Checking a program again after edits inside its bodies.
//!
//! While each edited file keeps its [`Outline`], the declarations stay what they were, ids included. So they are kept,
//! and only pointed at the new text. What was found for the bodies of the other files still holds as well.

use std::collections::BTreeSet;
use std::sync::Arc;

use la_arena::ArenaMap;
use maxon_syntax::ast::Ast;
use maxon_syntax::{Diagnostic, FileId, Outline, Parsed, SourceMap, Span};
use typed_arena::Arena;

use crate::body::CheckedBody;
use crate::decl::{BodyInfluence, Move};
use crate::hir::{self, FunctionBody, FunctionId};
use crate::index::Index;
use crate::unused::Usage;
use crate::{Declared, Options};

/// How many bytes of edited text may pile up behind the declarations, before they are made anew to let that go.
const MOST_OUTDATED_TEXT: usize = 4 << 20;

/// The last check of a program, from which the next can start.
///
/// It must always be given the same files with the same options. An edit is a [`SourceMap::replace`] and a
/// [`Parsed::reparse`].
#[derive(Default)]
pub struct Rechecker {
    kept: Option<Kept>,
    memory: Memory,
    /// The trees that `memory` is about.
    checked: Vec<Arc<Ast>>,
    diagnostics: Vec<Diagnostic>,
}

/// What one check leaves for the next, besides the declarations.
#[derive(Default)]
pub(crate) struct Memory {
    /// What checking each body gave. While a body is part of the program, it is not here.
    pub bodies: ArenaMap<FunctionId, CheckedBody>,
    pub usage: Usage,
}

/// Each text that the declarations have pointed at, since some of them may still do so.
#[derive(Default)]
struct Versions(Arena<(SourceMap, Parsed)>);

struct Current<'a> {
    declared: Option<Declared<'a>>,
    outdated_text: usize,
}

self_cell::self_cell!(
    struct Kept {
        owner: Versions,
        #[not_covariant]
        dependent: Current,
    }
);

impl Rechecker {
    /// Finds what [`check`](crate::check) would. If the declarations and their ids are those of the last time, it gives
    /// the files that have been edited since.
    pub fn check(&mut self, sources: &SourceMap, parsed: &Parsed, options: &Options) -> Option<BTreeSet<FileId>> {
        let mut edited =
            self.follow(sources, parsed).then(|| edited_files(self.checked.iter().map(|it| &**it), parsed).collect());
        if edited.as_ref().is_some_and(|edited| !self.has_same_influence(edited)) {
            edited = None;
        }
        match &edited {
            Some(edited) => self.forget(edited),
            None => *self = Rechecker::default(),
        }
        self.kept.take_if(|kept| kept.with_dependent(|_, current| current.outdated_text > MOST_OUTDATED_TEXT));
        let memory = &mut self.memory;
        let kept = self.kept.get_or_insert_with(|| {
            Kept::new(Versions::default(), |versions| {
                let (sources, parsed) = versions.0.alloc((sources.clone(), parsed.clone()));
                Current {
                    declared: Declared::of(sources, parsed, options, memory)
                        .map_err(|found| self.diagnostics = found)
                        .ok(),
                    outdated_text: 0,
                }
            })
        });
        kept.with_dependent_mut(|_, current| {
            let Some(declared) = &mut current.declared else { return };
            self.diagnostics = declared.check(parsed, options, memory).diagnostics;
            // The first error should be as quick to report as any other.
            memory.usage.guess(&declared.decls);
        });
        self.checked.clone_from(&parsed.files);
        edited
    }

    /// The errors that the last check found, as [`Checked::diagnostics`](crate::Checked::diagnostics).
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The program that the last check made. That holds only while the last text that this was given is the same.
    pub fn program(&self) -> Option<&hir::Program> {
        self.kept.as_ref()?.with_dependent(|_, current| Some(&current.declared.as_ref()?.decls.program))
    }

    /// The index of the file in [`Options::focus`], for a text that need not have been checked.
    pub fn index(&mut self, sources: &SourceMap, parsed: &Parsed, options: &Options) -> Index {
        let is_current = options.focus.is_some() && self.follow(sources, parsed);
        let kept = self.kept.as_mut().filter(|_| is_current);
        let index =
            kept.and_then(|kept| kept.with_dependent_mut(|_, current| Some(current.declared.as_mut()?.index(options))));
        index.unwrap_or_else(|| crate::check(sources, parsed, options).index)
    }

    /// Points the declarations at this text, and says whether they fit it.
    pub fn follow(&mut self, sources: &SourceMap, parsed: &Parsed) -> bool {
        let Some(kept) = &mut self.kept else { return false };
        kept.with_dependent_mut(|versions, current| {
            let Some(Declared { decls, findings }) = &mut current.declared else { return false };
            let edit = |file: FileId| Move {
                file,
                from: Outline::of(&decls.sources[file], decls.files[file.index()].ast),
                to: Outline::of(&sources[file], &parsed.files[file.index()]),
            };
            let edits: Vec<_> = edited_files(decls.files.iter().map(|file| file.ast), parsed).map(edit).collect();
            if edits.is_empty() || edits.iter().any(|edit| !edit.from.matches(&edit.to)) {
                return edits.is_empty();
            }
            let (sources, parsed) = &*versions.0.alloc((sources.clone(), parsed.clone()));
            decls.read_from(sources, parsed);
            // The lists of files are small, but not nothing.
            current.outdated_text +=
                edits.iter().map(|edit| sources[edit.file].text().len()).sum::<usize>() + parsed.files.len();
            let follow =
                |edit: &Move| decls.follow(edit, &parsed.files[edit.file.index()]).and(edit.findings(findings));
            let has_followed = edits.iter().map(follow).all(|outcome| outcome.is_some());
            current.declared.take_if(|_| !has_followed);
            has_followed
        })
    }

    fn has_same_influence(&self, edited: &BTreeSet<FileId>) -> bool {
        let Some(kept) = &self.kept else { return false };
        kept.with_dependent(|_, current| {
            let Some(Declared { decls, .. }) = &current.declared else { return false };
            let is_same = |file: &FileId| {
                BodyInfluence::of(decls, [&*self.checked[file.index()]])
                    == BodyInfluence::of(decls, [decls.files[file.index()].ast])
            };
            edited.iter().all(is_same)
                || BodyInfluence::of(decls, decls.files.iter().map(|file| file.ast)) == decls.influence
        })
    }

    /// Takes the bodies back out of the program, and drops all that mentions an edited file.
    fn forget(&mut self, edited: &BTreeSet<FileId>) {
        let (is_edited, bodies) = (|span: Span| edited.contains(&span.file), &mut self.memory.bodies);
        edited.iter().for_each(|&file| self.memory.usage.forget(file));
        let Some(kept) = &mut self.kept else { return };
        kept.with_dependent_mut(|_, current| {
            for (id, function) in current.declared.iter_mut().flat_map(|it| it.decls.program.functions.iter_mut()) {
                let Some(known) = bodies.get_mut(id) else { continue };
                if let FunctionBody::Checked(body) = std::mem::replace(&mut function.body, FunctionBody::Unreached) {
                    known.body = Some(body);
                }
                if is_edited(function.span)
                    || known.findings.diagnostics.iter().flat_map(|it| it.places()).any(is_edited)
                {
                    bodies.remove(id);
                }
            }
        });
    }
}

/// The files whose trees in `parsed` are not these.
fn edited_files<'a>(known: impl Iterator<Item = &'a Ast>, parsed: &Parsed) -> impl Iterator<Item = FileId> {
    known.zip(&parsed.files).filter(|(old, new)| !std::ptr::eq(*old, &***new)).map(|(old, _)| old.file)
}
