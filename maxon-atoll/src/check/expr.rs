//! Expressions that compute a value: literals, records, selections and operators.

use std::rc::Rc;

use maxon_syntax::{Code, Diagnostic, Span};

use super::declarations::distinct;
use super::{Checker, Want};
use crate::syntax::ast::{self, Name, Path, Piece};
use crate::tree::{Builtin, Expr, ExprKind, Operator};
use crate::types::{ERR, OK, Type};

impl<'a> Checker<'a, '_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr<'a>, want: Want<'_>) -> Expr {
        let value = self.infer(expr, want);
        if let Want::Exactly(ty) = want { self.convert(value, ty) } else { value }
    }

    /// `value` as a `ty`. The one conversion is from a value to its `Ok`.
    pub(super) fn convert(&mut self, value: Expr, ty: &Type) -> Expr {
        let span = value.span;
        if value.ty.fits(ty) {
            value
        } else if ty.side(OK) == Some(&value.ty) {
            Expr::new(ExprKind::Construct(OK, vec![0], vec![value]), ty.clone(), span)
        } else {
            self.mismatch(span, ty, &value.ty)
        }
    }

    fn infer(&mut self, expr: &ast::Expr<'a>, want: Want<'_>) -> Expr {
        use ast::ExprKind as Syntax;
        let span = expr.span;
        match &expr.kind {
            Syntax::Int(value) => self.integer(*value, want, span),
            Syntax::Bool(value) => Expr::new(ExprKind::Bool(*value), Type::Bool, span),
            Syntax::Text(pieces) => self.text(pieces, span),
            Syntax::Name(_) | Syntax::Field(..) | Syntax::Index(..) if let Some(value) = self.variable_path(expr) => {
                value
            }
            Syntax::Name(name) if name.text.starts_with(char::is_uppercase) => {
                self.record(Path { qualifier: None, name: *name }, &[], want, span)
            }
            Syntax::Name(name) => self.unknown_name(*name),
            Syntax::Field(base, name) => match base.kind {
                Syntax::Name(ty) if self.declarations.type_names.contains_key(ty.text) => {
                    self.record(Path { qualifier: Some(ty), name: *name }, &[], want, span)
                }
                _ => {
                    let base = self.expr(base, Want::Anything);
                    self.field(base, *name)
                }
            },
            Syntax::Tuple(items) => self.tuple(items, want, span),
            Syntax::List(items) => self.list(items, want, span),
            Syntax::Record(path, fields) => self.record(*path, fields, want, span),
            Syntax::Index(list, index) => self.index(list, index, span),
            Syntax::Call(name, args) => self.call(*name, args, want, span),
            Syntax::Method(receiver, name, args) => self.method(receiver, *name, args, want, span),
            Syntax::Negate(operand) => self.unary(Builtin::Negate, operand, Type::Int, span),
            Syntax::Not(operand) => self.unary(Builtin::Not, operand, Type::Bool, span),
            Syntax::Binary(operator, left, right) => self.binary(*operator, left, right, want, span),
            Syntax::Propagate(result) => self.propagate(result, span),
            Syntax::Catch(result, arms) => self.catch(result, arms, want, span),
            Syntax::Match(subject, arms) => self.matching(subject, arms, want, span),
            Syntax::Spawn(body) => self.spawn(body, want, span),
            Syntax::Block(statements) => self.scoped(|this| this.block(statements, want, span)),
            Syntax::If(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise.as_deref(), want, span)
            }
            Syntax::While(condition, body) => self.while_loop(condition.as_deref(), body, span),
            Syntax::For(pattern, list, body) => self.scoped(|this| this.for_loop(pattern, list, body, span)),
            Syntax::Let { mutable, pattern, ty, value } => self.binding(*mutable, pattern, ty.as_ref(), value, span),
            Syntax::Assign(place, operator, value) => self.assignment(place, *operator, value, span),
            Syntax::Return(value) => self.returning(value.as_deref(), span),
            Syntax::Fail(error) => self.failing(error, span),
            Syntax::Break => self.jump(ExprKind::Break, span),
            Syntax::Continue => self.jump(ExprKind::Continue, span),
        }
    }

    fn integer(&mut self, value: i128, want: Want<'_>, span: Span) -> Expr {
        let ty = want.literal_type().filter(|ty| ty.is_integer()).cloned().unwrap_or(Type::Int);
        let bits = if ty == Type::Usize { u64::try_from(value).map(u64::cast_signed) } else { i64::try_from(value) };
        match bits {
            Ok(bits) => Expr::new(ExprKind::Int(bits), ty, span),
            Err(_) => self.error(
                Code::NUMBER_TOO_LARGE,
                span,
                format!("{value} is outside the range of `{}`", self.show(&ty)),
            ),
        }
    }

    fn text(&mut self, pieces: &[Piece<'a>], span: Span) -> Expr {
        let mut piece = |piece: &Piece<'a>| match piece {
            Piece::Text(text) => Expr::new(ExprKind::Text(text.clone()), Type::String, span),
            Piece::Value(value) => self.printable(value),
        };
        match pieces {
            [] => piece(&Piece::Text(String::new())),
            [only @ Piece::Text(_)] => piece(only),
            _ => Expr::new(ExprKind::Interpolate(pieces.iter().map(piece).collect()), Type::String, span),
        }
    }

    pub(super) fn printable(&mut self, expr: &ast::Expr<'a>) -> Expr {
        let value = self.expr(expr, Want::Anything);
        if value.ty == Type::Void || self.holds_task(&value.ty) {
            let error =
                Diagnostic::new(Code::TYPE_MISMATCH, value.span, format!("`{}` has no text", self.show(&value.ty)));
            let help = matches!(value.ty, Type::Task(_)).then(|| "get the task's result with `.await()`".into());
            return self.report(Diagnostic { help, ..error });
        }
        value
    }

    pub(super) fn holds_task(&self, ty: &Type) -> bool {
        self.declarations.types.holds(ty, |ty| matches!(ty, Type::Task(_)))
    }

    fn tuple(&mut self, items: &[ast::Expr<'a>], want: Want<'_>, span: Span) -> Expr {
        if items.is_empty() {
            return Expr::void(span);
        }
        let wanted = want.literal_type().filter(|ty| matches!(ty, Type::Tuple(all) if all.len() == items.len()));
        let item = |(index, item)| self.expr(item, Want::exactly(wanted.map(|ty| &ty.arguments()[index])));
        let values: Vec<_> = items.iter().enumerate().map(item).collect();
        let ty = wanted.cloned().unwrap_or_else(|| Type::Tuple(values.iter().map(|value| value.ty.clone()).collect()));
        Expr::new(ExprKind::Construct(0, (0..values.len()).collect(), values), ty, span)
    }

    fn list(&mut self, items: &[ast::Expr<'a>], want: Want<'_>, span: Span) -> Expr {
        let mut element = match want.literal_type() {
            Some(Type::List(element)) => Some((**element).clone()),
            other => other.filter(|ty| **ty == Type::Unknown).cloned(),
        };
        let mut values = Vec::new();
        for item in items {
            let value = self.expr(item, Want::exactly(element.as_ref()));
            element.get_or_insert_with(|| value.ty.clone());
            values.push(value);
        }
        let Some(element) = element else {
            let error = Diagnostic::new(Code::NO_USABLE_TYPE, span, "nothing says what this list will hold");
            return self.report(error.with_help("give its type, as in `mut names: []string = []`"));
        };
        Expr::new(ExprKind::List(values), Type::List(Rc::new(element)), span)
    }

    /// The struct or variant that `path` names. A bare variant belongs to `context`, or else to the only type that has it.
    pub(super) fn case_named(&mut self, path: Path<'_>, context: Option<&Type>) -> Option<(Type, usize)> {
        let (types, name) = (&self.declarations.types, path.name);
        let within = |ty: Type| Some((ty.clone(), types.cases(&ty).iter().position(|case| case.name == name.text)?));
        let in_context =
            context.into_iter().chain(context.and_then(|ty| ty.side(ERR))).filter(|ty| matches!(ty, Type::Declared(_)));
        let is_meant =
            |&index: &usize| path.qualifier.is_none_or(|qualifier| qualifier.text == types.declared[index].name);
        let owners = (0..types.declared.len()).filter(is_meant);
        let mut found: Vec<_> = owners.clone().filter_map(|index| within(Type::Declared(index))).collect();
        let error = match in_context.filter_map(|ty| found.iter().position(|(owner, _)| owner == ty)).next() {
            Some(position) => return Some(found.swap_remove(position)),
            None if found.len() == 1 => return found.pop(),
            None if let Some(position) = found.iter().position(|(owner, _)| !types.is_union(owner)) => {
                return Some(found.swap_remove(position));
            }
            None if found.is_empty() => {
                let known = owners.flat_map(|index| types.declared[index].cases.iter()).map(|case| case.name.as_str());
                Diagnostic::new(Code::UNKNOWN_CASE, name.span, format!("there is no struct or variant `{}`", name.text))
                    .with_suggestion(name.text, known)
            }
            None => Diagnostic::new(
                Code::AMBIGUOUS_CASE,
                name.span,
                format!("several errors have a variant `{}`", name.text),
            )
            .with_help(format!("name the type, as in `{}.{}`", self.show(&found[0].0), name.text)),
        };
        self.report(error);
        None
    }

    fn record(&mut self, path: Path<'a>, given: &[(Name<'a>, ast::Expr<'a>)], want: Want<'_>, span: Span) -> Expr {
        let Some((ty, case)) = self.case_named(path, want.ty()) else { return Expr::unknown(span) };
        let cases = self.declarations.types.cases(&ty);
        let named = distinct(given.iter().map(|(name, _)| *name), self.diagnostics);
        let (mut order, mut values) = (Vec::new(), Vec::new());
        for (name, value) in given {
            if let Some(index) = self.field_named(&ty, case, *name) {
                order.push(index);
                values.push(self.expr(value, Want::Exactly(&cases[case].fields[index].1)));
            }
        }
        let missing = cases[case].fields.iter().filter(|(name, _)| !named.contains_key(name.as_str()));
        let missing: Vec<_> = missing.map(|(name, _)| format!("`{name}`")).collect();
        if !missing.is_empty() && order.len() == given.len() {
            self.error(
                Code::FIELD_WITHOUT_VALUE,
                span,
                format!("`{}` needs a value for {}", path.name.text, missing.join(", ")),
            );
        }
        Expr::new(ExprKind::Construct(case, order, values), ty, span)
    }

    pub(super) fn field_named(&mut self, ty: &Type, case: usize, name: Name<'_>) -> Option<usize> {
        let cases = self.declarations.types.cases(ty);
        let names = cases[case].fields.iter().map(|(name, _)| name.as_str());
        let position = names.clone().position(|known| known == name.text);
        if position.is_none() {
            let owner = if cases[case].name.is_empty() { self.show(ty) } else { cases[case].name.clone() };
            let error =
                Diagnostic::new(Code::UNKNOWN_FIELD, name.span, format!("`{owner}` has no field `{}`", name.text));
            self.report(error.with_suggestion(name.text, names));
        }
        position
    }

    pub(super) fn field(&mut self, base: Expr, name: Name<'_>) -> Expr {
        let (span, cases) = (base.span.to(name.span), self.declarations.types.cases(&base.ty));
        if base.ty == Type::Unknown {
            return Expr::unknown(span);
        }
        if cases.is_empty() || self.declarations.types.is_union(&base.ty) {
            let error =
                Diagnostic::new(Code::NO_SUCH_MEMBER, name.span, format!("`{}` has no fields", self.show(&base.ty)));
            return self.report(match base.ty {
                Type::Task(_) => error.with_help("get the task's result with `.await()`"),
                _ if !cases.is_empty() => error.with_help("take it apart with `match`"),
                _ => error,
            });
        }
        let Some(index) = self.field_named(&base.ty, 0, name) else { return Expr::unknown(span) };
        Expr::new(ExprKind::Field(Box::new(base), index), cases[0].fields[index].1.clone(), span)
    }

    /// A list, and the type of its elements.
    pub(super) fn list_operand(&mut self, expr: &ast::Expr<'a>) -> (Expr, Type) {
        let list = self.expr(expr, Want::Anything);
        let element = match &list.ty {
            Type::List(element) => (**element).clone(),
            Type::Unknown => Type::Unknown,
            other => {
                self.error(Code::TYPE_MISMATCH, list.span, format!("expected a list, found `{}`", self.show(other))).ty
            }
        };
        (list, element)
    }

    fn index(&mut self, list: &ast::Expr<'a>, index: &ast::Expr<'a>, span: Span) -> Expr {
        let ((list, element), index) = (self.list_operand(list), self.expr(index, Want::Anything));
        let index = if index.ty == Type::Usize { index } else { self.convert(index, &Type::Int) };
        Expr::new(ExprKind::Index(Box::new([list, index])), element, span)
    }

    fn unary(&mut self, operation: Builtin, operand: &ast::Expr<'a>, ty: Type, span: Span) -> Expr {
        Expr::new(ExprKind::Builtin(operation, Box::new(self.expr(operand, Want::Exactly(&ty)))), ty, span)
    }

    fn binary(
        &mut self,
        operator: Operator,
        left: &ast::Expr<'a>,
        right: &ast::Expr<'a>,
        want: Want<'_>,
        span: Span,
    ) -> Expr {
        let hint = want.literal_type().filter(|_| !operator.is_comparison()).map_or(Want::Anything, Want::Preferably);
        // A literal takes the type of the other side.
        let pair = if matches!(left.kind, ast::ExprKind::Int(_)) {
            let right = self.expr(right, hint);
            let left = self.expr(left, Want::Preferably(&right.ty));
            let right = self.convert(right, &left.ty);
            [left, right]
        } else {
            let left = self.expr(left, hint);
            let right = self.expr(right, Want::exactly(Some(&left.ty).filter(|ty| self.applies(operator, ty))));
            [left, right]
        };
        let ty = self.operation_type(operator, &pair[0].ty, span);
        Expr::new(ExprKind::Binary(operator, Box::new(pair)), ty, span)
    }

    fn applies(&self, operator: Operator, ty: &Type) -> bool {
        match operator {
            Operator::And | Operator::Or => *ty == Type::Bool,
            Operator::Equal | Operator::NotEqual => *ty != Type::Void && *ty != Type::Never && !self.holds_task(ty),
            _ => ty.is_integer() || (*ty == Type::String && (operator == Operator::Add || operator.is_comparison())),
        }
    }

    /// The type of the operator's result, on two operands of type `ty`.
    pub(super) fn operation_type(&mut self, operator: Operator, ty: &Type, span: Span) -> Type {
        if *ty != Type::Unknown && !self.applies(operator, ty) {
            return self
                .error(
                    Code::TYPE_MISMATCH,
                    span,
                    format!("`{}` does not apply to `{}`", operator.spelling(), self.show(ty)),
                )
                .ty;
        }
        if operator.is_comparison() { Type::Bool } else { ty.clone() }
    }
}
