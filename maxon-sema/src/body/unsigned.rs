//! A written `u64.max` as a value of an alias such as `int(0 to u64.max)`.
//!
//! Integers are signed, so at run time `u64.max` has the bits of -1. A *computed* -1 fails the alias's check, which
//! means that a value that has passed the check and looks negative can only be that constant. In a program that writes
//! it, each finished body is adjusted so that such a value compares and prints as the largest integer:
//!
//! ```text
//! var best = u64.max as Cost      every value of `best` is checked or constant, so it is *natural*
//! if cost < best                  both are natural: the comparison becomes unsigned
//! if a - b < best                 `a - b` may be negative: `best` is capped at `i64.max` instead
//! ```
//!
//! Other programs pay nothing.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::decl::{Bounds, member};
use crate::hir::{
    Base, BinaryOp, Callee, Conversion, ExprId, ExprKind, LocalId, LocalKind, LoopKind, Operands, Part, Type,
};
use crate::types::Constant;

/// What is known of the sign of an integer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// From 0 to `i64.max`.
    Natural,
    /// The same, or `u64.max`.
    NaturalOrLargest,
    Unknown,
}

type SignsOfVars = FxHashMap<LocalId, Sign>;

impl Checker<'_, '_> {
    /// Whether a value in its own range may be `u64.max`, which `bounds` leaves out but does not reinterpret.
    pub(super) fn may_exceed(&self, id: ExprId, bounds: Bounds) -> bool {
        self.decls.influence.writes_u64_max
            && matches!(bounds, Bounds::Int(0.., _))
            && !admits_largest(bounds)
            && self.bounds(id).is_some_and(admits_largest)
    }

    pub(super) fn honour_u64_max(&mut self) {
        let values = self.values_of_vars();
        let join = |all: &Vec<ExprId>| all.iter().map(|&it| self.sign(it, &SignsOfVars::default())).max();
        let mut vars: SignsOfVars = values.iter().filter_map(|(&local, all)| Some((local, join(all)?))).collect();
        // In source order, so that one `let` can be made from another.
        for expr in self.exprs.values() {
            if let ExprKind::Let(local, Some(value)) = expr.kind
                && self.locals.arena[local].kind == LocalKind::Let
                && self.sign(value, &vars) == Sign::NaturalOrLargest
            {
                vars.insert(local, Sign::NaturalOrLargest);
            }
        }
        for id in self.exprs.iter().map(|(id, _)| id).collect::<Vec<_>>() {
            let mut kind = self.exprs[id].kind.clone();
            self.adjust(&mut kind, &vars);
            self.exprs[id].kind = kind;
        }
    }

    fn adjust(&mut self, kind: &mut ExprKind, vars: &SignsOfVars) {
        match kind {
            &mut ExprKind::RangeCheck(alias, value, _)
                if self.sign(value, vars) == Sign::NaturalOrLargest
                    && matches!(self.decls.ranges[alias], bounds @ Bounds::Int(0, _) if admits_largest(bounds)) =>
            {
                *kind = ExprKind::Convert(Conversion::Rename, value);
            }
            ExprKind::Binary(
                BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge,
                operands @ Operands::Int,
                left,
                right,
            ) => match self.sign(*left, vars).max(self.sign(*right, vars)) {
                Sign::Natural => {}
                Sign::NaturalOrLargest => *operands = Operands::Unsigned,
                Sign::Unknown => [left, right].into_iter().for_each(|it| self.cap(it, vars)),
            },
            ExprKind::Loop(looped) => {
                if let LoopKind::Range { start, end, .. } = &mut looped.kind {
                    [start, end].into_iter().for_each(|it| self.cap(it, vars));
                }
            }
            // The library takes positions, lengths and times as signed.
            ExprKind::Call(call) if let Callee::Function(callee, _) = call.callee => {
                let callee = &self.decls.program.functions[callee];
                let is_quantity = |position: u32| {
                    callee.params[position as usize].ty.alias().is_some_and(|it| admits_largest(self.decls.ranges[it]))
                };
                let quantities: Vec<_> =
                    call.args.iter_mut().filter(|it| callee.is_library && is_quantity(it.position)).collect();
                quantities.into_iter().for_each(|arg| self.cap(&mut arg.value, vars));
            }
            ExprKind::Interpolate(parts) => {
                for part in parts {
                    if let Part::Int(value, format) = part
                        && format.base == Base::Decimal
                        && self.sign(*value, vars) == Sign::NaturalOrLargest
                    {
                        format.base = Base::Unsigned;
                    }
                }
            }
            _ => {}
        }
    }

    /// Makes a value that may be `u64.max` at most `i64.max`.
    fn cap(&mut self, value: &mut ExprId, vars: &SignsOfVars) {
        if self.sign(*value, vars) == Sign::NaturalOrLargest {
            *value = self.invoke(*value, member::CAPPED, &[], self.span(*value)).map_or(*value, |call| call.id);
        }
    }

    fn sign(&self, id: ExprId, vars: &SignsOfVars) -> Sign {
        let any_of =
            |branches: &[ExprId]| branches.iter().map(|&it| self.sign(it, vars)).max().unwrap_or(Sign::Unknown);
        match (&self.exprs[id].kind, self.constant(id), self.bounds(id)) {
            _ if *self.ty(id) == Type::Never => Sign::Natural,
            _ if !matches!(self.ty(id), Type::Int(_)) => Sign::Unknown,
            (_, _, Some(Bounds::Bits(_))) | (_, Some(Constant::Int(..0)), _) => Sign::Unknown,
            (_, Some(Constant::Int(value)), _) if value > i64::MAX.into() => Sign::NaturalOrLargest,
            (_, Some(_), _) => Sign::Natural,
            (ExprKind::Local(local), ..) if let Some(&sign) = vars.get(local) => sign,
            (.., Some(bounds @ Bounds::Int(0.., _))) if self.is_in_own_range(id) => {
                if admits_largest(bounds) {
                    Sign::NaturalOrLargest
                } else {
                    Sign::Natural
                }
            }
            (ExprKind::Convert(Conversion::Rename, inner) | ExprKind::Block(_, Some(inner)), ..) => {
                self.sign(*inner, vars)
            }
            (ExprKind::If(_, then, Some(otherwise)), ..) => any_of(&[*then, *otherwise]),
            (ExprKind::Try(attempt), ..) => any_of(&[attempt.body, attempt.handler]),
            (ExprKind::Match(matched), ..) => any_of(&Vec::from_iter(matched.arms.iter().map(|arm| arm.body))),
            _ => Sign::Unknown,
        }
    }
}

fn admits_largest(bounds: Bounds) -> bool {
    matches!(bounds, Bounds::Int(_, high) if high > i64::MAX.into())
}
