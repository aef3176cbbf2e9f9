//! Scalars known at compile time, and the operators on them.

use std::cmp::Ordering;

use maxon_syntax::ast::{Limit, Literal, NumberClass};

use crate::hir::{BinaryOp, ExprKind, Operands, Type, UnaryOp};

/// A number or `bool`. An integer is wider than 64 bits only so that a written `u64.max` is not -1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Constant {
    Int(i128),
    Float(f64),
    Bool(bool),
}

impl Constant {
    pub fn of(literal: &Literal) -> Option<Constant> {
        Some(match *literal {
            Literal::Int(value) => Constant::Int(value.into()),
            Literal::Float(value) => Constant::Float(value),
            Literal::Bool(value) => Constant::Bool(value),
            Literal::Limit(Limit { class, bits, max }) => match (class, max) {
                (NumberClass::Unsigned, false) => Constant::Int(0),
                (NumberClass::Unsigned, true) => Constant::Int((1 << bits) - 1),
                (NumberClass::Signed, false) => Constant::Int(-(1 << (bits - 1))),
                (NumberClass::Signed, true) => Constant::Int((1 << (bits - 1)) - 1),
                (NumberClass::Float, _) => {
                    let largest = if bits == 32 { f32::MAX.into() } else { f64::MAX };
                    Constant::Float(if max { largest } else { -largest })
                }
            },
            Literal::String(_) | Literal::Bytes(_) | Literal::Character(_) => return None,
        })
    }

    /// The type that it has when nothing names it.
    pub fn ty(self) -> Type {
        match self {
            Constant::Int(_) => Type::INT,
            Constant::Float(_) => Type::FLOAT,
            Constant::Bool(_) => Type::Bool,
        }
    }

    pub fn node(self) -> ExprKind {
        match self {
            Constant::Int(value) => ExprKind::Int(value as i64),
            Constant::Float(value) => ExprKind::Float(value),
            Constant::Bool(value) => ExprKind::Bool(value),
        }
    }

    pub fn to_float(self) -> f64 {
        match self {
            Constant::Int(value) => value as f64,
            Constant::Float(value) => value,
            Constant::Bool(value) => f64::from(u8::from(value)),
        }
    }

    pub fn is_zero(self) -> bool {
        self.to_float() == 0.0
    }

    pub fn unary(self, op: UnaryOp) -> Constant {
        match (op, self) {
            (UnaryOp::Negate, Constant::Int(value)) => Constant::Int((value as i64).wrapping_neg().into()),
            (UnaryOp::Not, Constant::Int(value)) => Constant::Int((!(value as i64)).into()),
            (_, Constant::Float(value)) => Constant::Float(-value),
            (_, Constant::Bool(value)) => Constant::Bool(!value),
        }
    }

    /// The value that the operator gives at run time, or none if it would panic or throw there.
    pub fn binary(self, op: BinaryOp, operands: Operands, right: Constant) -> Option<Constant> {
        let order = match (self, right) {
            (Constant::Int(a), Constant::Int(b)) if operands == Operands::Unsigned => Some((a as u64).cmp(&(b as u64))),
            (Constant::Int(a), Constant::Int(b)) if matches!(op, BinaryOp::Eq | BinaryOp::Ne) => {
                Some((a as i64).cmp(&(b as i64)))
            }
            (Constant::Int(a), Constant::Int(b)) => Some(a.cmp(&b)),
            _ => self.to_float().partial_cmp(&right.to_float()),
        };
        Some(match (op, self, right) {
            (BinaryOp::Eq, ..) => Constant::Bool(order.is_some_and(Ordering::is_eq)),
            (BinaryOp::Ne, ..) => Constant::Bool(!order.is_some_and(Ordering::is_eq)),
            (BinaryOp::Lt, ..) => Constant::Bool(order.is_some_and(Ordering::is_lt)),
            (BinaryOp::Le, ..) => Constant::Bool(order.is_some_and(Ordering::is_le)),
            (BinaryOp::Gt, ..) => Constant::Bool(order.is_some_and(Ordering::is_gt)),
            (BinaryOp::Ge, ..) => Constant::Bool(order.is_some_and(Ordering::is_ge)),
            (_, Constant::Int(a), Constant::Int(b)) => {
                Constant::Int(integer(op, operands == Operands::Unsigned, a as i64, b as i64)?.into())
            }
            (BinaryOp::Add, Constant::Float(a), Constant::Float(b)) => Constant::Float(a + b),
            (BinaryOp::Sub, Constant::Float(a), Constant::Float(b)) => Constant::Float(a - b),
            (BinaryOp::Mul, Constant::Float(a), Constant::Float(b)) => Constant::Float(a * b),
            (BinaryOp::Div, Constant::Float(a), Constant::Float(b)) => Constant::Float(a / b),
            (BinaryOp::And, Constant::Bool(a), Constant::Bool(b)) => Constant::Bool(a && b),
            (BinaryOp::Or, Constant::Bool(a), Constant::Bool(b)) => Constant::Bool(a || b),
            (BinaryOp::Xor, Constant::Bool(a), Constant::Bool(b)) => Constant::Bool(a != b),
            _ => return None,
        })
    }
}

fn integer(op: BinaryOp, unsigned: bool, a: i64, b: i64) -> Option<i64> {
    let count = || (b >= 0).then(|| b.min(64) as u32);
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if unsigned => (a as u64).checked_div(b as u64)? as i64,
        BinaryOp::Rem if unsigned => (a as u64).checked_rem(b as u64)? as i64,
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem if b != 0 => a.wrapping_rem(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a.unbounded_shl(count()?),
        BinaryOp::Shr if unsigned => (a as u64).unbounded_shr(count()?) as i64,
        BinaryOp::Shr => a.unbounded_shr(count()?),
        _ => return None,
    })
}

impl std::fmt::Display for Constant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Constant::Int(value) => write!(f, "{value}"),
            Constant::Float(value) => write!(f, "{value:?}"),
            Constant::Bool(value) => write!(f, "{value}"),
        }
    }
}
