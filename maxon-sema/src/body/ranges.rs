//! What is known of a number before the program runs: its value, or that it lies in a range.
//!
//! An alias is only a name, so an arithmetic result or a `var` may hold anything. A value that has passed through a
//! checked place (a parameter, field, element or result) is in range, and needs no second check.

use maxon_syntax::{Code, Span};
use rustc_hash::FxHashMap;

use super::Checker;
use super::coerce::Slot;
use crate::findings::error;
use crate::hir::{AliasId, Call, Callee, Conversion, ExprId, ExprKind, LocalId, LocalKind, Range, Type};
use crate::types::Constant;

impl Checker<'_, '_> {
    pub(super) fn constant(&self, id: ExprId) -> Option<Constant> {
        match self.exprs[id].kind {
            _ if self.is_faulty(id) => None,
            ExprKind::Int(value) if value < 0 && self.marks(id).is_huge => Some(Constant::Int((value as u64).into())),
            ExprKind::Int(value) => Some(Constant::Int(value.into())),
            ExprKind::Float(value) => Some(Constant::Float(value)),
            ExprKind::Bool(value) => Some(Constant::Bool(value)),
            ExprKind::Local(local) => self.locals.facts[local].constant,
            _ => None,
        }
    }

    pub(super) fn constant_node(&mut self, constant: Constant, ty: Type, span: Span) -> ExprId {
        let id = self.node(constant.node(), ty, span);
        if matches!(constant, Constant::Int(value) if value > i64::MAX.into()) {
            self.mark(id).is_huge = true;
        }
        id
    }

    /// The constant that an operation gives for these constant operands.
    pub(super) fn folded(&mut self, constant: Constant, operands: &[ExprId], ty: Type, span: Span) -> ExprId {
        let id = self.constant_node(constant, ty, span);
        if operands.iter().any(|&operand| self.is_indirect(operand)) {
            self.mark(id).is_indirect = true;
        }
        id
    }

    fn is_indirect(&self, constant: ExprId) -> bool {
        matches!(self.exprs[constant].kind, ExprKind::Local(_)) || self.marks(constant).is_indirect
    }

    /// A number as a place of type `to` takes it. The library's own places are trusted.
    pub(super) fn confine(&mut self, id: ExprId, to: &Type, slot: Slot) -> ExprId {
        match to.alias() {
            Some(alias) if slot == Slot::Fallback && self.constant(id).is_some() && !self.is_indirect(id) => {
                self.range_check(id, alias, to)
            }
            Some(alias) if matches!(slot, Slot::Checked | Slot::Result) && !self.in_library() => {
                self.range_check(id, alias, to)
            }
            _ => id,
        }
    }

    pub(super) fn range_check(&mut self, id: ExprId, alias: AliasId, to: &Type) -> ExprId {
        let (bounds, span) = (self.decls.ranges[alias], self.span(id));
        match self.constant(id) {
            Some(constant) if !bounds.admits(constant) && !self.is_indirect(id) => {
                let message = format!("{constant} is outside `{}`, which is {}", self.show(to), bounds.describe());
                self.fail(error(Code::TYPE_MISMATCH, span, message))
            }
            // At run time `u64.max` has the bits of -1, which the check refuses.
            Some(constant @ Constant::Int(_)) if bounds.admits(constant) => id,
            _ if self.is_within(id, bounds.checked()) && !self.may_exceed(id, bounds) => id,
            _ => self.node(ExprKind::RangeCheck(alias, id, None), to.clone(), span),
        }
    }

    /// The receiver of a call, if it is a number and the result is declared as `Self`.
    fn number_receiver(&self, call: &Call) -> Option<ExprId> {
        let Callee::Function(id, _) = call.callee else { return None };
        let function = &self.decls.program.functions[id];
        let gives_self = function.has_receiver && function.result == Type::Param(0);
        gives_self.then(|| call.args[0].value).filter(|&receiver| self.ty(receiver).is_number())
    }

    /// Every value that the body so far gives to each `var`.
    pub(super) fn values_of_vars(&self) -> FxHashMap<LocalId, Vec<ExprId>> {
        let mut values = FxHashMap::<_, Vec<_>>::default();
        for expr in self.exprs.values() {
            let (local, value) = match expr.kind {
                ExprKind::Let(local, Some(value)) => (local, value),
                ExprKind::Assign(place, value) if let ExprKind::Local(local) = self.exprs[place].kind => (local, value),
                _ => continue,
            };
            if self.locals.arena[local].kind == LocalKind::Var {
                values.entry(local).or_default().push(value);
            }
        }
        values
    }

    pub(super) fn is_in_own_range(&self, id: ExprId) -> bool {
        self.ty(id).alias().is_some_and(|alias| self.is_within(id, self.decls.program.aliases[alias].range))
    }

    pub(super) fn is_within(&self, id: ExprId, range: Range) -> bool {
        let own_range = self.ty(id).alias().map(|alias| self.decls.program.aliases[alias].range);
        let alias_fits = own_range.is_some_and(|own| range.includes(own));
        match &self.exprs[id].kind {
            _ if range.is_everything() || *self.ty(id) == Type::Never => true,
            _ if let Some(constant) = self.constant(id) => match constant {
                Constant::Int(value) => range.includes(Range::Int(value as i64, value as i64)),
                _ => range.includes(Range::Float(constant.to_float(), constant.to_float())),
            },
            ExprKind::Local(local) => alias_fits && self.locals.facts[*local].is_in_range,
            ExprKind::Field(base, _) => alias_fits && self.ty(*base).adt_id().is_some(),
            // No check guards a receiver, and a method such as `min` may give it back.
            ExprKind::Call(call) if let Some(receiver) = self.number_receiver(call) => {
                alias_fits && self.is_within(receiver, range)
            }
            ExprKind::Global(_) | ExprKind::Call(_) | ExprKind::Await(_) | ExprKind::RangeCheck(..) => alias_fits,
            ExprKind::Convert(Conversion::Rename, inner) | ExprKind::Block(_, Some(inner)) => {
                self.is_within(*inner, range)
            }
            ExprKind::If(_, then, Some(otherwise)) => self.is_within(*then, range) && self.is_within(*otherwise, range),
            ExprKind::Try(attempt) => self.is_within(attempt.body, range) && self.is_within(attempt.handler, range),
            ExprKind::Match(matched) => matched.arms.iter().all(|arm| self.is_within(arm.body, range)),
            _ => false,
        }
    }
}

impl Range {
    fn includes(self, other: Range) -> bool {
        match (self, other) {
            (Range::Int(low, high), Range::Int(first, last)) => low <= first && last <= high,
            (Range::Float(low, high), Range::Float(first, last)) => low <= first && last <= high,
            _ => false,
        }
    }

    /// Whether it admits every value. The widest float range admits the infinities too.
    fn is_everything(self) -> bool {
        self == Range::Int(i64::MIN, i64::MAX) || self == Range::Float(f64::MIN, f64::MAX)
    }
}
