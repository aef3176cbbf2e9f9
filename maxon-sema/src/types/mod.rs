//! Questions about types: whether two agree, what one conforms to, and how it is written.

mod conforms;
mod constant;
mod display;

use rustc_hash::FxHashMap;

pub(crate) use self::constant::Constant;
use crate::hir::{AdtId, Brand, IntType, Type};

/// The most parts that one type may have, counting each name in it.
pub const MAX_TYPE_SIZE: usize = 500;

/// The names of the aliases that brand generic instances and function types. One name is one brand in every file.
#[derive(Default)]
pub(crate) struct Brands<'a> {
    names: Vec<&'a str>,
    by_name: FxHashMap<&'a str, Brand>,
}

impl<'a> Brands<'a> {
    /// The number of the first brand that has a name.
    const FIRST: u32 = 2;

    pub fn intern(&mut self, name: &'a str) -> Brand {
        *self.by_name.entry(name).or_insert_with(|| {
            self.names.push(name);
            Brand(Self::FIRST + self.names.len() as u32 - 1)
        })
    }

    pub fn name(&self, brand: Brand) -> Option<&'a str> {
        self.names.get(brand.0.checked_sub(Self::FIRST)? as usize).copied()
    }
}

impl Brand {
    /// Whether values of the two brands mix.
    pub(crate) fn agrees(self, other: Brand) -> bool {
        self == other || self.0 < Brands::FIRST || other.0 < Brands::FIRST
    }
}

impl Type {
    /// This type under another brand, if it is of a kind that has one.
    pub(crate) fn with_brand(self, brand: Brand) -> Type {
        match self {
            Type::Adt(adt, args, _) if !args.is_empty() => Type::Adt(adt, args, brand),
            Type::Function(types, _) => Type::Function(types, brand),
            other => other,
        }
    }

    pub(crate) fn brand(&self) -> Brand {
        match self {
            Type::Adt(.., brand) | Type::Function(_, brand) => *brand,
            _ => Brand::NONE,
        }
    }

    /// The type of a member, as seen through a receiver with these arguments and this brand.
    pub(crate) fn instantiate(&self, args: &[Type], brand: Brand) -> Type {
        match self {
            _ if args.is_empty() => self.clone(),
            Type::Param(_) => self.substitute(args),
            Type::Int(int) if int.brand == Brand::OWN => Type::Int(IntType { brand, ..*int }),
            _ if self.args().is_empty() => self.clone(),
            _ => {
                let inner = self.map_args(|arg| arg.instantiate(args, brand));
                if self.brand() == Brand::OWN { inner.with_brand(brand) } else { inner }
            }
        }
    }

    pub(crate) fn is_generic(&self) -> bool {
        self.contains(&|ty| matches!(ty, Type::Param(_)))
    }

    /// Whether some type argument in it is not fixed.
    pub(crate) fn is_open(&self) -> bool {
        match self {
            Type::Interface(..) => false,
            _ => *self == Type::Unbound || self.args().iter().any(Type::is_open),
        }
    }

    pub(crate) fn adt_id(&self) -> Option<AdtId> {
        if let Type::Adt(adt, ..) = *self { Some(adt) } else { None }
    }

    /// The members of an error set, or else just this type.
    pub(crate) fn error_members(&self) -> &[Type] {
        if let Type::ErrorSet(members) = self { members } else { std::slice::from_ref(self) }
    }

    pub(crate) fn has_error(&self) -> bool {
        self.contains(&|ty| *ty == Type::Error)
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Type::Int(_) | Type::Float(_))
    }

    /// The alias of a named number.
    pub(crate) fn alias(&self) -> Option<crate::hir::AliasId> {
        match *self {
            Type::Int(IntType { alias, .. }) | Type::Float(alias) => alias,
            _ => None,
        }
    }
}

/// Whether two numbers of one kind mix: they have the same name, or one has none.
pub(crate) fn names_agree(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Int(a), Type::Int(b)) if a.alias == b.alias => a.brand.agrees(b.brand),
        _ => a.alias().is_none() || b.alias().is_none() || a.alias() == b.alias(),
    }
}

/// Whether a value of one type can stand for one of the other with no conversion. A faulty type agrees with any.
pub(crate) fn interchangeable(a: &Type, b: &Type) -> bool {
    let all = |a: &[Type], b: &[Type]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| interchangeable(a, b));
    match (a, b) {
        (Type::Error, _) | (_, Type::Error) => true,
        (Type::Int(x), Type::Int(y)) => x.bytes == y.bytes && names_agree(a, b),
        (Type::Float(_), Type::Float(_)) => names_agree(a, b),
        (Type::Adt(x, xs, p), Type::Adt(y, ys, q)) => x == y && p.agrees(*q) && all(xs, ys),
        (Type::Function(xs, p), Type::Function(ys, q)) => p.agrees(*q) && all_in_words(xs, ys),
        (Type::Tuple(xs), Type::Tuple(ys)) => all_in_words(xs, ys),
        (Type::ErrorSet(xs), Type::ErrorSet(ys)) => all(xs, ys),
        (Type::Interface(x, xs), Type::Interface(y, ys)) => x == y && all(xs, ys),
        (Type::Handle(x, xs), Type::Handle(y, ys)) => x == y && all(xs, ys),
        _ => a == b,
    }
}

/// Whether two lists are interchangeable where every integer takes a whole word, whatever its alias.
fn all_in_words(xs: &[Type], ys: &[Type]) -> bool {
    let agree = |(x, y): (&Type, &Type)| match (x, y) {
        (Type::Int(_), Type::Int(_)) => names_agree(x, y),
        _ => interchangeable(x, y),
    };
    xs.len() == ys.len() && xs.iter().zip(ys).all(agree)
}

/// Whether the types are interchangeable and name the same aliases of numbers.
pub(crate) fn identical(a: &Type, b: &Type) -> bool {
    a.alias() == b.alias() && interchangeable(a, b)
}

/// Whether a type has more than [`MAX_TYPE_SIZE`] parts. It looks at no more than that many.
pub(crate) fn is_too_large(ty: &Type) -> bool {
    fn spend(ty: &Type, budget: usize) -> Option<usize> {
        ty.args().iter().try_fold(budget.checked_sub(1)?, |budget, arg| spend(arg, budget))
    }
    spend(ty, MAX_TYPE_SIZE).is_none()
}

/// Binds the parameters in `pattern` that are still [`Type::Unbound`] to the matching parts of `actual`.
pub(crate) fn infer(pattern: &Type, actual: &Type, bindings: &mut [Type]) {
    if let Type::Param(position) = *pattern {
        let is_open = |bound: &Type| *bound == Type::Unbound || (*bound == Type::INT && matches!(actual, Type::Int(_)));
        if let Some(bound) = bindings.get_mut(position as usize).filter(|bound| is_open(bound)) {
            *bound = actual.clone();
        }
    } else if std::mem::discriminant(pattern) == std::mem::discriminant(actual) {
        for (pattern, actual) in pattern.args().iter().zip(actual.args()) {
            infer(pattern, actual, bindings);
        }
    }
}
