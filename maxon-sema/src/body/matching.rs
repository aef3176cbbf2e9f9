//! `match` as a statement and as an expression. What its patterns cover is in [`super::patterns`].

use maxon_syntax::ast::{self, Action};
use maxon_syntax::{Code, Span};

use super::Checker;
use super::patterns::Subject;
use crate::findings::error;
use crate::hir::{self, Arm, ExprId, ExprKind, JumpTarget, Pattern, Type};

/// A checked subject with its arms.
struct Arms {
    subject: Subject,
    arms: Vec<Arm>,
}

impl Checker<'_, '_> {
    pub(super) fn match_stmt(&mut self, matched: &ast::Match, span: Span) -> ExprId {
        let subject = self.subject(matched.subject);
        let (arms, exit) = self.breakable(matched.label, false, |this| this.arms(subject, matched, None));
        let leaves =
            !exit.is_left && arms.arms.iter().all(|arm| arm.falls_through || *self.ty(arm.body) == Type::Never);
        let leaves = leaves && !self.is_faulty(arms.subject.value);
        self.match_node(arms, exit.target, if leaves { Type::Never } else { Type::Unit }, span)
    }

    pub(super) fn match_expr(&mut self, matched: &ast::Match, hint: Option<&Type>, span: Span) -> ExprId {
        let subject = self.subject(matched.subject);
        let mut arms = self.arms(subject, matched, hint);
        let mut values: Vec<ExprId> = arms.arms.iter().map(|arm| arm.body).collect();
        let mut ty = self.unify(&mut values, hint, Code::TYPE_MISMATCH, span);
        if ty == Type::Never && self.is_sound() {
            self.report(error(Code::UNSUPPORTED, matched.header, "no arm of this `match` gives a value"));
            ty = Type::Error;
        }
        arms.arms.iter_mut().zip(values).for_each(|(arm, value)| arm.body = value);
        let target = self.jumps.fresh_target();
        self.match_node(arms, target, ty, span)
    }

    fn match_node(&mut self, Arms { subject, arms }: Arms, target: JumpTarget, ty: Type, span: Span) -> ExprId {
        let kind = ExprKind::Match(Box::new(hir::Match { target, subject: subject.value, arms }));
        let matched = self.node(kind, ty.clone(), span);
        match subject.held {
            Some((_, statement)) => self.node(ExprKind::Block(vec![statement], Some(matched)), ty, span),
            None => matched,
        }
    }

    fn arms(&mut self, mut subject: Subject, matched: &ast::Match, hint: Option<&Type>) -> Arms {
        let mut arms: Vec<Arm> = Vec::with_capacity(matched.arms.len());
        for (position, written) in matched.arms.iter().enumerate() {
            let scope = self.locals.open_scope();
            let patterns = self.alternatives(&mut subject, &written.patterns);
            let binds = matches!(patterns.first(), Some(Pattern::Case { bindings, .. }) if !bindings.is_empty());
            if binds && arms.last().is_some_and(|previous| previous.falls_through) {
                self.report(error(
                    Code::ALTERNATIVES_BIND_DIFFERENTLY,
                    written.span,
                    "the arm above falls into this one, where it has no payload",
                ));
            }
            if written.patterns.is_empty() && subject.has_cases() && !self.is_leaving(written.action) {
                let diagnostic =
                    error(Code::DEFAULT_HIDES_CASES, written.span, "a `default` over cases must panic or throw");
                self.report(diagnostic.with_help("list the remaining cases, so that a new one cannot go unnoticed"));
            }
            let (body, falls_through) = match written.action {
                Action::Then { stmt, fallthrough } => (self.lone_stmt(stmt), fallthrough.is_some()),
                Action::Leave(stmt) => (self.lone_stmt(stmt), false),
                Action::Gives(value) => (self.value(value, hint), false),
            };
            self.locals.close_scope(scope);
            arms.push(Arm { patterns, body, falls_through: falls_through && position + 1 < matched.arms.len() });
        }
        if matched.arms.iter().all(|arm| !arm.patterns.is_empty()) {
            self.require_coverage(&subject, matched);
            if matches!(self.ty(subject.value), Type::Int(_)) {
                arms.push(self.out_of_range_arm(subject.value));
            }
        }
        Arms { subject, arms }
    }

    fn is_leaving(&self, action: Action) -> bool {
        match action {
            Action::Leave(_) => true,
            Action::Then { stmt, .. } => matches!(self.ast[stmt].kind, ast::StmtKind::Panic(_)),
            Action::Gives(_) => false,
        }
    }

    /// The patterns cover the subject's alias, but a computed value carries the name without proof of the range.
    fn out_of_range_arm(&mut self, subject: ExprId) -> Arm {
        let span = self.span(subject);
        let message = format!("Range check failed: value outside typealias '{}'", self.show_type_of(subject));
        let message = self.string(&message, span);
        Arm { patterns: Vec::new(), body: self.node(ExprKind::Panic(message), Type::Never, span), falls_through: false }
    }
}
