//! The entry points for checking an expression, and the choice among its forms.

use maxon_syntax::ast::{self, ExprKind as Form, Ident};
use maxon_syntax::{Code, Span};

use super::coerce::Slot;
use super::{Checker, MAX_EXPRESSION_DEPTH, Operation};
use crate::findings::error;
use crate::hir::{ExprId, ExprKind, Type};

impl Checker<'_, '_> {
    /// An expression that must give a value.
    pub(super) fn value(&mut self, written: ast::ExprId, hint: Option<&Type>) -> ExprId {
        let id = self.expr(written, hint);
        if *self.ty(id) != Type::Unit {
            return id;
        }
        let (span, text) = (self.span(id), self.quote(self.span(id)));
        let code = if matches!(self.exprs[id].kind, ExprKind::Send(_) | ExprKind::Shutdown(_)) {
            Code::UNSUPPORTED
        } else {
            Code::NO_USABLE_VALUE
        };
        self.fail(error(code, span, format!("`{text}` gives no value")).with_help("write it as a statement of its own"))
    }

    /// A value for a place of this type.
    pub(super) fn value_as(&mut self, written: ast::ExprId, ty: &Type, slot: Slot) -> ExprId {
        let value = self.value(written, Some(ty));
        self.coerce(value, ty, slot)
    }

    /// An expression that is not the operand of `try`.
    pub(super) fn expr(&mut self, written: ast::ExprId, hint: Option<&Type>) -> ExprId {
        let operation = self.operation(written, hint);
        self.unhandled(operation)
    }

    /// An expression, with the error of its outermost operation left to the caller.
    pub(super) fn operation(&mut self, written: ast::ExprId, hint: Option<&Type>) -> Operation {
        let ast::Expr { kind, span } = &self.ast[written];
        let checked = self.nested(*span, |this| match kind {
            Form::Call(callee, args) => this.call(*callee, args, hint, *span),
            Form::Binary { .. } => this.binary_chain(written),
            Form::Await(promise) => this.await_promise(*promise, *span),
            Form::Spawn(factory, supervision) => this.spawn(*factory, *supervision, *span),
            _ => this.plain_expr(kind, hint, *span).into(),
        });
        checked.unwrap_or_else(Operation::from)
    }

    /// Runs `check` one level deeper, or gives a faulty expression if that is too deep.
    pub(super) fn nested<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> Result<T, ExprId> {
        if self.depth == MAX_EXPRESSION_DEPTH {
            let message = format!("this expression is more than {MAX_EXPRESSION_DEPTH} operations deep");
            return Err(
                self.fail(error(Code::UNSUPPORTED, span, message).with_help("split it into several statements"))
            );
        }
        self.depth += 1;
        let checked = check(self);
        self.depth -= 1;
        Ok(checked)
    }

    fn plain_expr(&mut self, form: &Form, hint: Option<&Type>, span: Span) -> ExprId {
        match form {
            Form::Literal(literal) => self.literal(literal, span),
            Form::Interpolation(parts) => self.interpolation(parts, span),
            Form::Name(name) => self.name(Ident { name: *name, span }, hint),
            Form::SelfValue => self.self_value(span),
            Form::Paren(inner) => self.expr(*inner, hint),
            Form::Tuple(items) => self.tuple(items, hint, span),
            Form::Array(items) => self.array(items, hint.and_then(|hint| self.decls.known.element_of(hint)), span),
            Form::Map(entries) => self.map(entries, hint, span),
            Form::Record(path, fields) => self.record(path, fields, false, span),
            Form::From(path, literal) => self.built_from(path, *literal, hint, span),
            Form::Member(base, name) => self.member(*base, *name, hint, span),
            Form::Element(base, position) => {
                let tuple = self.value(*base, None);
                self.element(tuple, *position, span)
            }
            Form::Unary(op, operand) => self.unary(*op, *operand, span),
            Form::Cast(value, ty) => self.cast(*value, ty, span),
            Form::Range { start, end, inclusive } => self.range_value([*start, *end], *inclusive, span),
            Form::Conditional { condition, then, otherwise } => {
                let condition = self.condition(*condition, Code::BRANCH_MISMATCH);
                let mut values = [*then, *otherwise].map(|branch| self.value(branch, hint));
                let ty = self.unify(&mut values, hint, Code::BRANCH_MISMATCH, span);
                self.node(ExprKind::If(condition, values[0], Some(values[1])), ty, span)
            }
            Form::Try(attempt, handler) => self.try_expr(*attempt, handler.as_deref(), true, span),
            Form::Async(call) => self.start_coroutine(*call, span),
            Form::Match(matched) => self.match_expr(matched, hint, span),
            Form::Closure(params, body) => self.closure(params, *body, hint, false, span),
            Form::SizeOf(ty) => self.size_of(ty, span),
            Form::CountOf(ty) => self.count_of(ty, span),
            Form::CallerLine | Form::CallerFile | Form::Error => self.faulty(span),
            Form::Call(..) | Form::Binary { .. } | Form::Await(_) | Form::Spawn(..) => {
                unreachable!("these are operations")
            }
        }
    }

    pub(super) fn without_parentheses(&self, mut written: ast::ExprId) -> ast::ExprId {
        while let Form::Paren(inner) = self.ast[written].kind {
            written = inner;
        }
        written
    }
}
