//! Statements, and the expressions that choose a path.

use maxon_syntax::{Code, Diagnostic, Span};

use super::{Checker, Want};
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind, Operator, Pattern, Role};
use crate::types::{ERR, OK, Type};

/// The type that the branches of one `if`, `match` or `catch` have agreed on so far.
pub struct Branches<'t> {
    want: Want<'t>,
    agreed: Option<Type>,
}

impl<'t> Branches<'t> {
    pub(super) fn new(want: Want<'t>) -> Branches<'t> {
        Branches { want, agreed: None }
    }

    /// `Never` if no branch finishes.
    pub fn ty(self) -> Type {
        self.agreed.unwrap_or(Type::Never)
    }
}

impl<'a> Checker<'a, '_> {
    pub(super) fn branch(&mut self, body: &ast::Expr<'a>, branches: &mut Branches<'_>) -> Expr {
        let value = match (branches.want, &branches.agreed) {
            (Want::Nothing, _) | (_, None) => self.expr(body, branches.want),
            (_, Some(agreed)) => self.expr(body, Want::Exactly(agreed)),
        };
        self.agree(value, branches)
    }

    fn agree(&mut self, value: Expr, branches: &mut Branches<'_>) -> Expr {
        // So that one branch may give a value and another an `Err`.
        let wanted_result = branches.want.ty().filter(|ty| ty.side(OK) == Some(&value.ty));
        let value = if let Some(ty) = wanted_result { self.convert(value, ty) } else { value };
        if value.ty != Type::Never && branches.agreed.is_none() {
            branches.agreed = Some(if matches!(branches.want, Want::Nothing) { Type::Void } else { value.ty.clone() });
        }
        value
    }

    pub(super) fn block(&mut self, statements: &[ast::Expr<'a>], want: Want<'_>, span: Span) -> Expr {
        let (mut checked, mut ty) = (Vec::new(), Type::Void);
        for (index, statement) in statements.iter().enumerate() {
            let is_value = index + 1 == statements.len() && ty != Type::Never && !matches!(want, Want::Nothing);
            let value = self.expr(statement, if is_value { want } else { Want::Nothing });
            if is_value || value.ty == Type::Never {
                ty = value.ty.clone();
            }
            checked.push(value);
        }
        Expr::new(ExprKind::Block(checked), ty, span)
    }

    pub(super) fn conditional(
        &mut self,
        condition: &ast::Expr<'a>,
        then: &ast::Expr<'a>,
        otherwise: Option<&ast::Expr<'a>>,
        want: Want<'_>,
        span: Span,
    ) -> Expr {
        let condition = self.expr(condition, Want::Exactly(&Type::Bool));
        let mut branches = Branches::new(if otherwise.is_some() { want } else { Want::Nothing });
        let then = self.branch(then, &mut branches);
        let otherwise = match otherwise {
            Some(otherwise) => self.branch(otherwise, &mut branches),
            None => self.agree(Expr::void(span), &mut branches),
        };
        Expr::new(ExprKind::If(Box::new([condition, then, otherwise])), branches.ty(), span)
    }

    /// A loop's body, and whether a `break` leaves it.
    fn loop_body(&mut self, body: &ast::Expr<'a>) -> (Expr, bool) {
        self.frame().loops.push(false);
        let body = self.expr(body, Want::Nothing);
        (body, self.frame().loops.pop() == Some(true))
    }

    pub(super) fn while_loop(&mut self, condition: Option<&ast::Expr<'a>>, body: &ast::Expr<'a>, span: Span) -> Expr {
        let always = Expr::new(ExprKind::Bool(true), Type::Bool, span);
        let condition = condition.map_or(always, |condition| self.expr(condition, Want::Exactly(&Type::Bool)));
        let (body, breaks) = self.loop_body(body);
        let ty = if matches!(condition.kind, ExprKind::Bool(true)) && !breaks { Type::Never } else { Type::Void };
        Expr::new(ExprKind::While(Box::new([condition, body])), ty, span)
    }

    pub(super) fn for_loop(
        &mut self,
        pattern: &ast::Pattern<'a>,
        list: &ast::Expr<'a>,
        body: &ast::Expr<'a>,
        span: Span,
    ) -> Expr {
        let (list, element) = self.list_operand(list);
        let pattern = self.irrefutable(pattern, &element, Role::Immutable);
        Expr::new(ExprKind::For(pattern, Box::new([list, self.loop_body(body).0])), Type::Void, span)
    }

    pub(super) fn jump(&mut self, kind: ExprKind, span: Span) -> Expr {
        let Some(breaks) = self.frame().loops.last_mut() else {
            let place = if self.frames.len() > 1 { "inside this task" } else { "here" };
            return self.error(Code::NOTHING_TO_LEAVE, span, format!("there is no loop {place} to leave or continue"));
        };
        *breaks |= matches!(kind, ExprKind::Break);
        Expr::new(kind, Type::Never, span)
    }

    pub(super) fn binding(
        &mut self,
        mutable: bool,
        pattern: &ast::Pattern<'a>,
        ty: Option<&ast::Type<'a>>,
        value: &ast::Expr<'a>,
        span: Span,
    ) -> Expr {
        let ty = ty.map(|ty| self.declarations.resolve(ty, self.diagnostics));
        let value = self.expr(value, Want::exactly(ty.as_ref()));
        let role = if mutable { Role::Mutable } else { Role::Immutable };
        let pattern = self.irrefutable(pattern, ty.as_ref().unwrap_or(&value.ty), role);
        let ty = if value.ty == Type::Never { Type::Never } else { Type::Void };
        Expr::new(ExprKind::Let(pattern, Box::new(value)), ty, span)
    }

    pub(super) fn assignment(
        &mut self,
        place: &ast::Expr<'a>,
        operator: Option<Operator>,
        value: &ast::Expr<'a>,
        span: Span,
    ) -> Expr {
        if operator.is_none() && matches!(place.kind, ast::ExprKind::Name(name) if name.text == "_") {
            return Expr::new(
                ExprKind::Let(Pattern::Any, Box::new(self.expr(value, Want::Anything))),
                Type::Void,
                span,
            );
        }
        let place = self.expr(place, Want::Anything);
        self.require_mutable(&place, false);
        let ty = operator.map_or_else(|| place.ty.clone(), |operator| self.operation_type(operator, &place.ty, span));
        Expr::new(ExprKind::Assign(operator, Box::new([place, self.expr(value, Want::Exactly(&ty))])), Type::Void, span)
    }

    pub(super) fn returning(&mut self, value: Option<&ast::Expr<'a>>, span: Span) -> Expr {
        let result = self.frame().result.clone();
        let want = result.as_ref().map_or(Want::Anything, Want::Preferably);
        let value = value.map_or(Expr::void(span), |value| self.expr(value, want));
        self.frame().returned.push((value.ty.clone(), value.span));
        Expr::new(ExprKind::Return(Box::new(value)), Type::Never, span)
    }

    pub(super) fn failing(&mut self, error: &ast::Expr<'a>, span: Span) -> Expr {
        let declared = self.declared_error();
        let error = self.expr(error, declared.as_ref().map_or(Want::Anything, Want::Preferably));
        self.fail_with(error, span)
    }

    /// The error type of the innermost function or task, if it has one yet.
    fn declared_error(&mut self) -> Option<Type> {
        let frame = self.frame();
        frame.result.as_ref().map_or(frame.error.as_ref(), |result| result.side(ERR)).cloned()
    }

    fn fail_with(&mut self, error: Expr, span: Span) -> Expr {
        let (declared, result) = (self.declared_error(), self.frame().result.clone());
        match result {
            None if declared.is_none() => self.frame().error = Some(error.ty.clone()),
            _ if declared.is_some_and(|declared| error.ty.fits(&declared)) || error.ty == Type::Unknown => {}
            Some(result) if result.has_unknown() => {}
            _ => {
                let (name, result) = (self.show(&error.ty), self.frame().settled_result());
                let message = format!("a `{name}` cannot be returned where the result is `{}`", self.show(&result));
                let value = self.show(result.side(OK).unwrap_or(&result));
                self.report(
                    Diagnostic::new(Code::INVALID_TRY_OUTCOME, span, message)
                        .with_help(format!("make the result `{value} ! {name}`, or handle the error here")),
                );
            }
        }
        Expr::new(ExprKind::Fail(Box::new(error)), Type::Never, span)
    }

    /// The operand of `?` or `catch`, with the types of its value and its error.
    fn result_operand(&mut self, expr: &ast::Expr<'a>, user: &str) -> (Expr, [Type; 2]) {
        let result = self.expr(expr, Want::Anything);
        let error = match &result.ty {
            Type::Result(sides) => {
                let sides = (**sides).clone();
                return (result, sides);
            }
            Type::Unknown => return (result, [Type::Unknown, Type::Unknown]),
            other => Diagnostic::new(
                Code::NEEDLESS_TRY,
                result.span,
                format!("`{user}` needs a `Result`, but this is `{}`", self.show(other)),
            ),
        };
        let help = matches!(result.ty, Type::Task(_)).then(|| "get the task's result with `.await()`".into());
        (self.report(Diagnostic { help, ..error }), [Type::Unknown, Type::Unknown])
    }

    /// `Ok(value) => value`.
    pub(super) fn ok_arm(&mut self, ty: &Type, span: Span) -> (Pattern, Expr) {
        let (variable, value) = self.hidden("value", ty.clone(), span);
        (Pattern::Case(OK, vec![Pattern::Bind(variable)]), value)
    }

    pub(super) fn propagate(&mut self, result: &ast::Expr<'a>, span: Span) -> Expr {
        let (result, [value, error]) = self.result_operand(result, "?");
        let (variable, error) = self.hidden("error", error, span);
        let arms = vec![
            self.ok_arm(&value, span),
            (Pattern::Case(ERR, vec![Pattern::Bind(variable)]), self.fail_with(error, span)),
        ];
        Expr::new(ExprKind::Match(Box::new(result), arms), value, span)
    }

    pub(super) fn catch(&mut self, result: &ast::Expr<'a>, arms: &[ast::Arm<'a>], want: Want<'_>, span: Span) -> Expr {
        let (result, [value, error]) = self.result_operand(result, "catch");
        let is_used = !matches!(want, Want::Nothing) && value != Type::Void;
        let mut branches = Branches::new(if is_used { Want::Exactly(&value) } else { Want::Nothing });
        let handlers = self.arms(arms, &error, &mut branches, result.span);
        let handlers = handlers.into_iter().map(|(pattern, body)| (Pattern::Case(ERR, vec![pattern]), body));
        let arms = [self.ok_arm(&value, span)].into_iter().chain(handlers).collect();
        Expr::new(ExprKind::Match(Box::new(result), arms), if is_used { value } else { Type::Void }, span)
    }

    pub(super) fn matching(
        &mut self,
        subject: &ast::Expr<'a>,
        arms: &[ast::Arm<'a>],
        want: Want<'_>,
        span: Span,
    ) -> Expr {
        let (subject, mut branches) = (self.expr(subject, Want::Anything), Branches::new(want));
        let arms = self.arms(arms, &subject.ty, &mut branches, subject.span);
        Expr::new(ExprKind::Match(Box::new(subject), arms), branches.ty(), span)
    }
}
