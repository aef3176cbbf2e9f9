//! Patterns, and the arms of `match` and `catch`.

use maxon_syntax::{Code, Diagnostic, Span};

use super::control::Branches;
use super::coverage::uncovered;
use super::declarations::distinct;
use super::{Checker, Want};
use crate::syntax::ast::{self, Name, Path, PatternKind};
use crate::tree::{Expr, ExprKind, Pattern, Role};
use crate::types::Type;

impl<'a> Checker<'a, '_> {
    /// Arms that must cover every value of `ty`. `subject` is where that value comes from.
    pub(super) fn arms(
        &mut self,
        arms: &[ast::Arm<'a>],
        ty: &Type,
        branches: &mut Branches<'_>,
        subject: Span,
    ) -> Vec<(Pattern, Expr)> {
        let mut is_sound = !ty.has_unknown();
        let mut arm = |this: &mut Self, arm: &ast::Arm<'a>| {
            let errors = this.diagnostics.len();
            let pattern = this.pattern(&arm.pattern, ty, Role::Immutable);
            is_sound &= this.diagnostics.len() == errors;
            (pattern, this.branch(&arm.body, branches))
        };
        let arms: Vec<_> = arms.iter().map(|each| self.scoped(|this| arm(this, each))).collect();
        let patterns = arms.iter().map(|(pattern, _)| pattern);
        if let Some(example) = is_sound.then(|| uncovered(&self.declarations.types, ty, patterns)).flatten() {
            let error = Diagnostic::new(Code::NOT_EXHAUSTIVE, subject, format!("no arm matches `{example}`"));
            self.report(error.with_help(format!("add the arm `{example} => …`")));
        }
        arms
    }

    /// The pattern of a declaration or a loop, which has no other arm to try.
    pub(super) fn irrefutable(&mut self, syntax: &ast::Pattern<'a>, ty: &Type, role: Role) -> Pattern {
        let errors = self.diagnostics.len();
        let pattern = match syntax.kind {
            PatternKind::Path(Path { qualifier: None, name }) => {
                return Pattern::Bind(self.declare(name, ty.clone(), role));
            }
            _ => self.pattern(syntax, ty, role),
        };
        let is_sound = self.diagnostics.len() == errors && !ty.has_unknown();
        if let Some(example) =
            is_sound.then(|| uncovered(&self.declarations.types, ty, [&pattern].into_iter())).flatten()
        {
            let error =
                Diagnostic::new(Code::NOT_EXHAUSTIVE, syntax.span, format!("this pattern does not match `{example}`"));
            self.report(error.with_help("use `match`"));
        }
        pattern
    }

    fn pattern(&mut self, pattern: &ast::Pattern<'a>, ty: &Type, role: Role) -> Pattern {
        let cases = self.declarations.types.cases(ty);
        match &pattern.kind {
            PatternKind::Path(Path { qualifier: None, name }) if name.text == "_" => Pattern::Any,
            PatternKind::Path(Path { qualifier: None, name })
                if !name.text.starts_with(char::is_uppercase) && cases.iter().all(|case| case.name != name.text) =>
            {
                Pattern::Bind(self.declare(*name, ty.clone(), role))
            }
            PatternKind::Path(path) => self.record_pattern(*path, &[], ty, role),
            PatternKind::Record(path, fields) => self.record_pattern(*path, fields, ty, role),
            PatternKind::Literal(literal) => match self.expr(literal, Want::Exactly(ty)) {
                Expr { kind: ExprKind::Int(value), .. } => Pattern::Int(value),
                Expr { kind: ExprKind::Bool(value), .. } => Pattern::Bool(value),
                Expr { kind: ExprKind::Text(value), .. } => Pattern::Text(value),
                other => self.misfit(pattern.span, if other.ty == Type::Unknown { &other.ty } else { ty }, [], role),
            },
            PatternKind::Tuple(items) if items.is_empty() && *ty == Type::Void => Pattern::Any,
            PatternKind::Tuple(items) if matches!(ty, Type::Tuple(all) if all.len() == items.len()) => Pattern::Case(
                0,
                items.iter().zip(ty.arguments()).map(|(item, ty)| self.pattern(item, ty, role)).collect(),
            ),
            PatternKind::Tuple(items) => self.misfit(pattern.span, ty, items, role),
            PatternKind::Wrapped(name, inner) => {
                let case = cases.iter().position(|case| case.name == name.text);
                match case.and_then(|case| Some((case, ty.side(case)?))) {
                    Some((case, side)) => Pattern::Case(case, vec![self.pattern(inner, side, role)]),
                    None => self.misfit(pattern.span, ty, [&**inner], role),
                }
            }
        }
    }

    fn record_pattern(
        &mut self,
        path: Path<'a>,
        given: &[(Name<'a>, ast::Pattern<'a>)],
        ty: &Type,
        role: Role,
    ) -> Pattern {
        let parts = given.iter().map(|(_, pattern)| pattern);
        let case = match (*ty != Type::Unknown).then(|| self.case_named(path, Some(ty))).flatten() {
            Some((owner, case)) if owner == *ty => case,
            Some(_) => return self.misfit(path.name.span, ty, parts, role),
            None => return self.misfit(path.name.span, &Type::Unknown, parts, role),
        };
        distinct(given.iter().map(|(name, _)| *name), self.diagnostics);
        let cases = self.declarations.types.cases(ty);
        let mut fields = vec![Pattern::Any; cases[case].fields.len()];
        for (name, pattern) in given {
            match self.field_named(ty, case, *name) {
                Some(index) => fields[index] = self.pattern(pattern, &cases[case].fields[index].1, role),
                None => drop(self.pattern(pattern, &Type::Unknown, role)),
            }
        }
        Pattern::Case(case, fields)
    }

    /// Reports a pattern of the wrong type, and still declares the variables in its parts.
    fn misfit<'p>(
        &mut self,
        span: Span,
        ty: &Type,
        parts: impl IntoIterator<Item = &'p ast::Pattern<'a>>,
        role: Role,
    ) -> Pattern
    where
        'a: 'p,
    {
        if *ty != Type::Unknown {
            let error = Diagnostic::new(
                Code::BRANCH_MISMATCH,
                span,
                format!("this pattern cannot match a `{}`", self.show(ty)),
            );
            let help = matches!(ty, Type::Result(_)).then(|| "write `Ok(…)` or `Err(…)`".into());
            self.report(Diagnostic { help, ..error });
        }
        for part in parts {
            self.pattern(part, &Type::Unknown, role);
        }
        Pattern::Any
    }
}
