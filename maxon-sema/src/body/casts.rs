//! `as`, `sizeof` and `countof`.

use maxon_syntax::ast::{self, TypeKind};
use maxon_syntax::{Code, Span};

use super::Checker;
use super::coerce::Slot;
use crate::decl::Bounds;
use crate::findings::error;
use crate::hir::{Brand, Conversion, ExprId, ExprKind, LocalKind, Type};
use crate::types::{Constant, interchangeable};

impl Checker<'_, '_> {
    pub(super) fn cast(&mut self, written: ast::ExprId, target: &ast::Type, span: Span) -> ExprId {
        let to = self.resolver().with_hidden_code(Code::NO_USABLE_TYPE).resolve(target);
        let value = self.value(written, Some(&to).filter(|to| !to.is_number()));
        let value = if to.is_number() { self.as_number(value) } else { value };
        let from = self.ty(value).clone();
        let is_inline = matches!(target.kind, TypeKind::Applied(_) | TypeKind::Function { .. });
        if from == to
            && !is_inline
            && (!to.is_number() || to.alias().is_some())
            && !self.takes_hint(written)
            && to != Type::Error
        {
            let diagnostic = error(Code::NEEDLESS_CAST, span, format!("this is already `{}`", self.show(&to)));
            let diagnostic = diagnostic.with_help(format!("remove `as {}`", self.quote(target.span)));
            match self.exprs[value].kind {
                _ if !to.is_number() => self.report(diagnostic),
                // An arithmetic result has the alias without the proof, so its cast is a range check.
                _ if self.is_arithmetic(written) => {}
                ExprKind::Local(local) if self.locals.arena[local].kind == LocalKind::Var => {
                    self.casts_of_vars.push((local, diagnostic));
                }
                _ if self.is_in_own_range(value) => self.report(diagnostic),
                _ => {}
            }
        }
        let converted = match (&from, &to) {
            (Type::Error, _) | (_, Type::Error) => return self.faulty(span),
            (Type::Int(_), Type::Int(_)) | (Type::Float(_), Type::Float(_)) => self.cast_number(value, &to, span),
            (Type::Int(_), Type::Float(_)) => {
                let value = self.int_to_float(value);
                self.cast_number(value, &to, span)
            }
            (_, Type::Interface(..)) => self.coerce(value, &to, Slot::Checked),
            _ if interchangeable(&from.clone().with_brand(Brand::NONE), &to) || self.fit(value, &to).is_some() => {
                self.coerce(value, &to, Slot::Result)
            }
            _ => {
                let message = format!("`{}` cannot be cast to `{}`", self.show(&from), self.show(&to));
                let text = self.quote(self.span(value));
                return self.fail(match (&from, &to) {
                    (Type::Adt(a, ..), Type::Adt(b, ..)) if a == b => {
                        error(Code::CAST_TO_OTHER_INSTANCE, span, message)
                            .with_help("the type arguments differ, so build a new value and convert each part")
                    }
                    (Type::Function(..), Type::Function(..)) => error(Code::TYPE_MISMATCH, span, message),
                    (Type::Float(_), Type::Int(_)) => {
                        self.with_integer_advice(error(Code::IMPOSSIBLE_CONVERSION, span, message), value)
                    }
                    (Type::Bool, Type::Int(_)) => error(Code::IMPOSSIBLE_CONVERSION, span, message)
                        .with_help(format!("write `1 if {text} else 0`")),
                    (Type::Int(_), Type::Bool) => {
                        error(Code::IMPOSSIBLE_CONVERSION, span, message).with_help(format!("write `{text} != 0`"))
                    }
                    _ => error(Code::IMPOSSIBLE_CONVERSION, span, message),
                });
            }
        };
        match self.constant(converted) {
            _ if self.is_faulty(converted) => converted,
            Some(Constant::Int(pattern))
                if to.alias().is_some_and(|it| matches!(self.decls.ranges[it], Bounds::Int(..0, _))) =>
            {
                self.folded(Constant::Int((pattern as i64).into()), &[converted], to, span)
            }
            Some(constant) => self.folded(constant, &[converted], to, span),
            None => self.node(ExprKind::Convert(Conversion::Rename, converted), to, span),
        }
    }

    fn is_arithmetic(&self, written: ast::ExprId) -> bool {
        matches!(
            self.ast[self.without_parentheses(written)].kind,
            ast::ExprKind::Binary { .. } | ast::ExprKind::Unary(..)
        )
    }

    /// Only the whole body shows whether every value of a `var` lies in its alias's range.
    pub(super) fn report_needless_casts_of_vars(&mut self) {
        if self.casts_of_vars.is_empty() {
            return;
        }
        let assigned = self.values_of_vars();
        for (local, diagnostic) in std::mem::take(&mut self.casts_of_vars) {
            let range = self.locals.arena[local].ty.alias().map(|alias| self.decls.program.aliases[alias].range);
            let is_within = |&value: &ExprId| range.is_some_and(|range| self.is_within(value, range));
            if assigned.get(&local).is_none_or(|values| values.iter().all(is_within)) {
                self.report(diagnostic);
            }
        }
    }

    /// Whether an expression gets its type from the cast around it, which is then not needless.
    fn takes_hint(&self, written: ast::ExprId) -> bool {
        use ast::ExprKind::{Array, Closure, Map, Tuple};
        matches!(self.ast[self.without_parentheses(written)].kind, Array(_) | Closure(..) | Map(_) | Tuple(_))
    }

    fn cast_number(&mut self, value: ExprId, to: &Type, span: Span) -> ExprId {
        let Some(alias) = to.alias() else { return value };
        let source = self.ty(value).alias().map(|alias| self.decls.ranges[alias]);
        match (source, self.decls.ranges[alias], self.constant(value)) {
            (Some(Bounds::Bits(_)), Bounds::Int(..0, _), _) => value,
            (None, Bounds::Bits(_), Some(Constant::Int(..0))) if self.quote(self.span(value)).starts_with('-') => {
                let diagnostic = error(
                    Code::TYPE_MISMATCH,
                    span,
                    format!("`{}` is a bit pattern, which has no sign", self.show(to)),
                );
                self.fail(diagnostic.with_help("write the bits in hexadecimal, or all ones as `u64.max`"))
            }
            (_, bounds, Some(constant)) if bounds.admits(constant) => value,
            _ => self.range_check(value, alias, to),
        }
    }

    pub(super) fn size_of(&mut self, written: &ast::Type, span: Span) -> ExprId {
        const WORD: usize = 8;
        let ty = match written.kind {
            TypeKind::Int | TypeKind::Float => Type::INT,
            _ => self.resolver().resolve(written),
        };
        let bytes = match &ty {
            Type::Error => return self.faulty(span),
            Type::Param(_) => return self.node(ExprKind::SizeOf(ty), Type::INT, span),
            Type::Bool => 1,
            Type::Int(int) => int.bytes.into(),
            Type::Tuple(items) => WORD * items.len(),
            Type::Adt(adt, ..) if !self.decls.is_scalar(&ty) && self.decls.is_record(*adt) => {
                WORD * self.decls.fields(*adt).len().max(self.decls.program.adts[*adt].is_library.into())
            }
            _ => WORD,
        };
        self.node(ExprKind::Int(bytes as i64), Type::INT, span)
    }

    pub(super) fn count_of(&mut self, written: &ast::Type, span: Span) -> ExprId {
        let ty = self.resolver().resolve(written);
        match ty.args().get(1).filter(|_| ty.adt_id() == Some(self.decls.known.vector)) {
            _ if ty == Type::Error => self.faulty(span),
            Some(Type::Count(count)) => self.node(ExprKind::Int((*count).into()), Type::INT, span),
            Some(length @ Type::Param(_)) => self.node(ExprKind::CountOf(length.clone()), Type::INT, span),
            _ => {
                let diagnostic =
                    error(Code::UNSUPPORTED, span, format!("the type `{}` does not state a count", self.show(&ty)));
                self.fail(diagnostic.with_help("`countof` takes a `Vector` type; a collection has `count()`"))
            }
        }
    }
}
