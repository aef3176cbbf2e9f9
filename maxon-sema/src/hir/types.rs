//! Types, as plain values that are cheap to clone.
//!
//! Alias names and brands matter to checking only. Two types with the same shape and the same integer widths have
//! one representation, and a value passes between them without a conversion node.

use std::sync::Arc;

use super::{AdtId, AliasId, InterfaceId};

/// The type of a value.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value: a statement, or a call that returns nothing.
    Unit,
    /// The type of an expression that does not finish, such as `return`.
    Never,
    /// `bool`.
    Bool,
    /// `cstring`.
    CString,
    /// An integer. Every integer value is 64 bits; only arrays store it narrower.
    Int(IntType),
    /// A float, with its alias if it has one.
    Float(Option<AliasId>),
    /// An instance of a record, enum or union.
    Adt(AdtId, Types, Brand),
    /// A tuple: a counted record whose fields are all mutable.
    Tuple(Types),
    /// A value of any conformer, with the interface's associated types.
    Interface(InterfaceId, Types),
    /// A function value: the parameter types, then the result as the last element.
    Function(Types, Brand),
    /// A handle to a service whose state is this instance.
    Handle(AdtId, Types),
    /// One of several error types. It behaves as a union whose case `i` holds member `i`.
    ErrorSet(Types),
    /// The type parameter at this position of the enclosing function or type.
    Param(u32),
    /// A vector's length, as a type argument.
    Count(u32),
    /// A type argument that nothing fixes. No value has it, so any layout will do.
    Unbound,
    /// The type of something that was reported as an error. It occurs in no checked body.
    Error,
}

/// What is known of an integer type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct IntType {
    /// The alias; `None` for an unnamed integer.
    pub alias: Option<AliasId>,
    /// The bytes that it takes as an array element: 1, 2, 4 or 8. Narrow elements are unsigned.
    pub bytes: u8,
    /// For an alias declared inside a generic type, the instance alias that it was reached through.
    pub brand: Brand,
}

/// The name under which a generic instance or a function type was written. It has no effect on representation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Brand(pub(crate) u32);

/// A shared list of types.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct Types(Option<Arc<Vec<Type>>>);

/// A type without its arguments: the key under which witnesses are found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypeConstructor {
    /// Every integer type.
    Int,
    /// Every float type.
    Float,
    /// `bool`.
    Bool,
    /// Every instance of a record, enum or union.
    Adt(AdtId),
    /// Every tuple of this length.
    Tuple(u32),
    /// Every handle to this service.
    Handle(AdtId),
}

impl Type {
    /// The unnamed integer.
    pub const INT: Type = Type::Int(IntType { alias: None, bytes: 8, brand: Brand::NONE });
    /// The unnamed float.
    pub const FLOAT: Type = Type::Float(None);

    /// An instance without a brand.
    pub fn adt(adt: AdtId, args: impl IntoIterator<Item = Type>) -> Type {
        Type::Adt(adt, args.into_iter().collect(), Brand::NONE)
    }

    /// The types directly inside this one.
    pub fn args(&self) -> &[Type] {
        match self {
            Type::Adt(_, args, _)
            | Type::Tuple(args)
            | Type::Interface(_, args)
            | Type::Function(args, _)
            | Type::Handle(_, args)
            | Type::ErrorSet(args) => args,
            _ => &[],
        }
    }

    /// This type without its arguments, if it is one that can conform to an interface.
    pub fn constructor(&self) -> Option<TypeConstructor> {
        Some(match self {
            Type::Int(_) => TypeConstructor::Int,
            Type::Float(_) => TypeConstructor::Float,
            Type::Bool => TypeConstructor::Bool,
            Type::Adt(adt, ..) => TypeConstructor::Adt(*adt),
            Type::Tuple(items) => TypeConstructor::Tuple(items.len() as u32),
            Type::Handle(adt, _) => TypeConstructor::Handle(*adt),
            _ => return None,
        })
    }

    /// Whether this type, or one anywhere inside it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.args().iter().any(|arg| arg.contains(test))
    }

    /// This type with each type directly inside it replaced.
    pub fn map_args(&self, replace: impl FnMut(&Type) -> Type) -> Type {
        let args = self.args().iter().map(replace).collect();
        match self {
            Type::Adt(adt, _, brand) => Type::Adt(*adt, args, *brand),
            Type::Tuple(_) => Type::Tuple(args),
            Type::Interface(interface, _) => Type::Interface(*interface, args),
            Type::Function(_, brand) => Type::Function(args, *brand),
            Type::Handle(adt, _) => Type::Handle(*adt, args),
            Type::ErrorSet(_) => Type::ErrorSet(args),
            _ => self.clone(),
        }
    }

    /// This type with `Param(i)` replaced by `args[i]`.
    pub fn substitute(&self, args: &[Type]) -> Type {
        match self {
            Type::Param(index) => args.get(*index as usize).unwrap_or(self).clone(),
            _ if args.is_empty() || self.args().is_empty() => self.clone(),
            _ => self.map_args(|arg| arg.substitute(args)),
        }
    }
}

impl Brand {
    /// No brand: the type fits every alias of its shape.
    pub const NONE: Brand = Brand(0);
    /// In a generic type's members, whichever brand the receiver has.
    pub(crate) const OWN: Brand = Brand(1);
}

impl std::ops::Deref for Types {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

impl From<Vec<Type>> for Types {
    fn from(types: Vec<Type>) -> Self {
        Types((!types.is_empty()).then(|| Arc::new(types)))
    }
}

impl FromIterator<Type> for Types {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Self {
        Vec::from_iter(types).into()
    }
}
