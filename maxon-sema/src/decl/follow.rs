//! Points the declarations at a new version of a file whose outline is the same.
//!
//! Nothing is declared differently then, but names lie at other offsets and in another tree. Every span and every piece
//! of syntax that is still read after [`declare`](super::declare) is replaced here. A new table of either needs a line.

use maxon_syntax::ast::{self, Ast, DeclKind};
use maxon_syntax::{FileId, Outline, Span};
use rustc_hash::FxHashMap;

use super::{Bound, Declarations, Entry, Source};
use crate::findings::Findings;
use crate::hir::AdtKind;

/// Two versions of a file.
pub(crate) struct Move {
    pub file: FileId,
    pub from: Outline,
    pub to: Outline,
}

impl Move {
    /// Updates a span, and says whether it is in this file.
    pub fn span(&self, span: &mut Span) -> bool {
        let is_here = span.file == self.file;
        if is_here && span.end > 0 {
            *span = self.from.moved(*span, &self.to).unwrap_or(*span);
        }
        is_here
    }

    pub fn spans<'s>(&self, spans: impl IntoIterator<Item = &'s mut Span>) {
        spans.into_iter().for_each(|span| _ = self.span(span));
    }

    pub fn entries<'e>(&self, entries: impl IntoIterator<Item = &'e mut Entry>) {
        self.spans(entries.into_iter().map(|entry| &mut entry.span));
    }

    fn bounds(&self, bounds: &mut [Bound]) {
        self.spans(bounds.iter_mut().map(|bound| &mut bound.span));
    }

    /// Updates what was found about the declarations. That fails if an error reaches into a body.
    pub fn findings(&self, findings: &mut Findings) -> Option<()> {
        self.spans(findings.mentions.iter_mut().map(|(span, _)| span));
        for span in findings.diagnostics.iter_mut().flat_map(|it| it.places_mut()).filter(|it| it.file == self.file) {
            *span = self.from.moved(*span, &self.to)?;
        }
        Some(())
    }
}

impl<'a> Declarations<'a> {
    /// `new` is the file's new tree. This fails, and leaves the tables useless, if that lacks a declaration after all.
    pub fn follow(&mut self, edit: &Move, new: &'a Ast) -> Option<()> {
        let old = std::mem::replace(&mut self.files[edit.file.index()].ast, new);
        let by_name: FxHashMap<Span, &'a ast::Decl> = new.declarations().map(|it| (it.name().span, it)).collect();
        let kind = |name: Span| by_name.get(&name).map(|decl| &decl.kind);
        let function = |name| if let DeclKind::Function(it) = kind(name)? { Some(&**it) } else { None };

        for (id, declared) in self.program.functions.iter_mut() {
            if !edit.span(&mut declared.span) {
                continue;
            }
            edit.spans(declared.params.iter_mut().map(|param| &mut param.span));
            match &mut self.functions[id].source {
                Source::Written(ast) => *ast = function(declared.span)?,
                Source::Test(ast) => {
                    *ast = if let DeclKind::Test(it) = kind(declared.span)? { it } else { return None }
                }
                Source::Default(value) => {
                    let span = edit.from.moved(old[*value].span, &edit.to)?;
                    *value = new.exprs.iter().rfind(|(_, expr)| expr.span == span)?.0;
                }
                Source::Initializer(_) | Source::Adapter(_) | Source::Derived(..) | Source::Tuple(_) => {}
            }
        }
        for (id, adt) in self.program.adts.iter_mut() {
            // A service's union of requests has a case for each message, which an extension elsewhere may declare.
            if !edit.span(&mut adt.span) && !self.adts[id].is_companion {
                continue;
            }
            match &mut adt.kind {
                AdtKind::Record { fields, .. } => edit.spans(fields.iter_mut().map(|field| &mut field.span)),
                AdtKind::Enum(cases) | AdtKind::Union(cases) => {
                    for case in cases {
                        edit.spans(case.fields.iter_mut().map(|field| &mut field.span).chain([&mut case.span]));
                    }
                }
            }
            if adt.span.file == edit.file {
                self.adts[id].ast = by_name.get(&adt.span)?;
                if let (Some(declared), DeclKind::Enum(ast)) = (self.enums.get_mut(id), kind(adt.span)?) {
                    declared.written = ast.cases.get(..declared.written.len())?;
                }
            }
        }
        for (id, requirement) in self.program.requirements.iter_mut() {
            if edit.span(&mut requirement.span) {
                self.requirements[id].ast = function(requirement.span)?;
                edit.spans(self.requirements[id].params.iter_mut().map(|param| &mut param.span));
            }
        }
        for (id, global) in self.program.globals.iter_mut() {
            if edit.span(&mut global.span) {
                self.globals[id].ast = if let DeclKind::Global(it) = kind(global.span)? { it } else { return None };
            }
        }
        for alias in self.aliases.iter_mut().filter(|alias| self.scopes[alias.scope].file == edit.file) {
            let name = edit.from.moved(alias.ast.name.span, &edit.to)?;
            alias.ast = if let DeclKind::Alias(it) = kind(name)? { it } else { return None };
        }

        edit.spans(self.program.interfaces.values_mut().map(|interface| &mut interface.span));
        edit.spans(self.program.tests.iter_mut().map(|test| &mut test.span));
        for scope in self.scopes.values_mut() {
            edit.span(&mut scope.span);
            edit.bounds(&mut scope.conditions);
            edit.bounds(&mut scope.assumptions);
        }
        for conformance in self.conformances.values_mut() {
            edit.span(&mut conformance.span);
            edit.bounds(&mut conformance.conditions);
        }
        self.names.follow(edit);
        edit.entries(self.members.values_mut().flatten());
        edit.entries(self.member_lists.values_mut().flatten().map(|(_, entry)| entry));
        edit.entries(self.extension_methods.values_mut().flatten().map(|(_, entry)| entry));
        Some(())
    }
}
