//! Assignments, and which places can take one.

use maxon_syntax::{Code, Diagnostic, Span, ast};

use super::Checker;
use super::coerce::Slot;
use crate::findings::error;
use crate::hir::{ExprId, ExprKind, LocalId, LocalKind, Type};

impl Checker<'_, '_> {
    pub(super) fn assignment(&mut self, target: ast::ExprId, value: ast::ExprId, span: Span) -> ExprId {
        if self.is_same_place(target, value) {
            let message = format!("`{}` is assigned to itself", self.quote(self.ast[target].span));
            self.report(
                error(Code::NO_EFFECT, span, message).with_help("remove the statement, or assign another value"),
            );
        }
        let place = match self.ast[target].kind {
            ast::ExprKind::Member(base, name) if let Some(local) = self.preset_field(base, name) => {
                self.local_node(local, self.ast[target].span)
            }
            _ => self.value(target, None),
        };
        let value = self.value(value, Some(&self.ty(place).clone()));
        self.store(place, value, span)
    }

    pub(super) fn assign_tuple(&mut self, slots: &[ast::Slot], value: ast::ExprId, span: Span) {
        let names: Vec<_> = slots.iter().map(|slot| slot.name).collect();
        let tuple = self.value(value, None);
        let mut slots = slots.iter();
        for (name, element) in self.destructure(&names, span, tuple) {
            match slots.find(|slot| slot.name == name).and_then(|slot| slot.declares) {
                Some(true) => self.bind(name, LocalKind::Var, element, name.span),
                Some(false) => self.bind(name, LocalKind::Let, element, name.span),
                None => {
                    let place = self.name(name, None);
                    let statement = self.store(place, element, span);
                    self.statements.push(statement);
                }
            }
        }
    }

    fn store(&mut self, place: ExprId, value: ExprId, span: Span) -> ExprId {
        if let Some(diagnostic) = self.why_immutable(place, true) {
            return self.fail(diagnostic);
        }
        let mut slot = Slot::Checked;
        if let ExprKind::Local(local) = self.exprs[place].kind {
            match &mut self.locals.arena[local].kind {
                LocalKind::Var => slot = Slot::Variable,
                LocalKind::Pattern { writes_through } => *writes_through = true,
                _ => {}
            }
        }
        let value = self.coerce(value, &self.ty(place).clone(), slot);
        self.node(ExprKind::Assign(place, value), Type::Unit, span)
    }

    /// Why `place` cannot be assigned (if `is_target`) or have its parts assigned (if not).
    pub(super) fn why_immutable(&self, place: ExprId, is_target: bool) -> Option<Diagnostic> {
        let (span, program) = (self.span(place), &self.decls.program);
        let refuse = |what: String, declared: Span, help: String| {
            let action = if is_target { "cannot assign to" } else { "cannot assign through" };
            let diagnostic = error(Code::IMMUTABLE_ASSIGNED, span, format!("{action} {what}")).with_help(help);
            let is_visible = !self.decls.is_library(declared.file);
            Some(if is_visible { diagnostic.with_label(declared, "declared here") } else { diagnostic })
        };
        let constant = |id| {
            let global: &crate::hir::Global = &program.globals[id];
            refuse(format!("`{}`, which is a `let`", global.name), global.span, "declare it with `var`".into())
        };
        match self.exprs[place].kind {
            _ if self.is_faulty(place) => None,
            _ if let Some(global) = self.marks(place).folded => constant(global),
            ExprKind::Global(global) if program.globals[global].mutable => None,
            ExprKind::Global(global) => constant(global),
            ExprKind::Local(local) => {
                let (what, help) = self.why_local_is_immutable(local, is_target)?;
                refuse(what, self.locals.arena[local].span, help)
            }
            ExprKind::Field(base, position) => match self.ty(base) {
                Type::Adt(adt, ..)
                    if let Some(field) = Some(&self.decls.fields(*adt)[position as usize]).filter(|it| !it.mutable) =>
                {
                    refuse(
                        format!("`{}`, which is a `let` field", field.name),
                        field.span,
                        "declare it with `var`".into(),
                    )
                }
                _ => self.why_immutable(base, false),
            },
            _ => Some(error(
                Code::IMMUTABLE_ASSIGNED,
                span,
                format!("`{}` is not a variable or a field", self.quote(span)),
            )),
        }
    }

    fn why_local_is_immutable(&self, id: LocalId, is_target: bool) -> Option<(String, String)> {
        let local = &self.locals.arena[id];
        let copy = || format!("work on a copy: `var own = {}`", local.name);
        let (what, help) = match local.kind {
            LocalKind::Receiver if is_target => ("the receiver", "assign its fields instead".into()),
            LocalKind::Temporary => return None,
            _ if self.locals.facts[id].is_writable => return None,
            LocalKind::LoopVariable => ("a loop variable", copy()),
            LocalKind::Pattern { .. } => ("part of an immutable value", "match a `var` instead".into()),
            LocalKind::Error => ("a caught error", copy()),
            _ => ("a `let`", "declare it with `var`".into()),
        };
        Some((format!("`{}`, which is {what}", local.name), help))
    }

    /// Whether two expressions are the same names and selections.
    pub(super) fn is_same_place(&self, mut a: ast::ExprId, mut b: ast::ExprId) -> bool {
        use ast::ExprKind::{Element, Member, Name, SelfValue};
        loop {
            (a, b) = match (&self.ast[a].kind, &self.ast[b].kind) {
                (Member(a, x), Member(b, y)) if x.name == y.name => (*a, *b),
                (Element(a, x), Element(b, y)) if x == y => (*a, *b),
                (Name(x), Name(y)) => return x == y,
                (a, b) => return matches!((a, b), (SelfValue, SelfValue)),
            };
        }
    }
}
