//! Types: structural values that are cheap to clone and compare. Aliases, ranges and brands are gone by now;
//! what is left decides layout and dispatch.

use std::sync::Arc;

use super::{AdtId, InterfaceId, Program};

/// The type of a local, field or result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// No value.
    Unit,
    /// `true` or `false`.
    Bool,
    /// A 64-bit integer. The width matters only where it is an array's element.
    Int(Width),
    /// An IEEE double.
    Float,
    /// Counted, growable UTF-8 text.
    String,
    /// One grapheme cluster, laid out as a string that is never written.
    Character,
    /// A counted operating-system resource.
    Resource,
    /// A resource that guards itself, so that any green thread may hold it. A clone is another reference to it.
    SharedResource,
    /// A counted, growable sequence.
    Array(Arc<Ty>),
    /// A declared type with its arguments. In prepared MIR there are no arguments.
    Adt(AdtId, Tys),
    /// A counted record with positional fields. Source MIR only.
    Tuple(Tys),
    /// A counted union with one case per type, each holding one value of it. Source MIR only.
    Sum(Tys),
    /// A function value.
    Function(Arc<Signature>),
    /// A value of any type that conforms to the interface. Prepared MIR names no interface.
    Dynamic(Option<InterfaceId>),
    /// The one claim on the outcome of a coroutine, message or task.
    Promise(Arc<Outcome>),
    /// The address of a service whose state has this type.
    Handle(Arc<Ty>),
    /// A type parameter of the enclosing item, by position. Source MIR only.
    Param(u32),
    /// A number used as a type argument. Source MIR only.
    Count(u64),
}

/// A shared list of types.
pub type Tys = Arc<[Ty]>;

/// How an integer is stored in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// 0 to 255.
    U8,
    /// 0 to 65,535.
    U16,
    /// 0 to 2³² − 1.
    U32,
    /// Any 64-bit pattern.
    I64,
}

/// The shape of a function value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameters' types.
    pub params: Vec<Ty>,
    /// The result's type.
    pub result: Ty,
}

/// What a computation ends with: a value, or else an error.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    /// The type of the value.
    pub value: Ty,
    /// The type of the error, if it can fail.
    pub error: Option<Ty>,
}

/// The outermost constructor of a type that can conform to an interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each variant stands for the `Ty` of the same name")]
pub enum Head {
    Bool,
    Int,
    Float,
    String,
    Character,
    Array,
    Adt(AdtId),
    Tuple(u32),
    Handle(AdtId),
}

impl Width {
    /// The narrowest width that holds every value from `low` to `high`.
    pub fn holding(low: i128, high: i128) -> Width {
        match high {
            _ if low < 0 => Width::I64,
            ..=0xff => Width::U8,
            0x100..=0xffff => Width::U16,
            0x1_0000..=0xffff_ffff => Width::U32,
            _ => Width::I64,
        }
    }

    /// The size of one element.
    pub fn bytes(self) -> u32 {
        match self {
            Width::U8 => 1,
            Width::U16 => 2,
            Width::U32 => 4,
            Width::I64 => 8,
        }
    }
}

impl Ty {
    /// The full-width integer.
    pub const INT: Ty = Ty::Int(Width::I64);

    /// A declared type that takes no arguments.
    pub fn adt(id: AdtId) -> Ty {
        Ty::Adt(id, Tys::default())
    }

    /// An array of `element`.
    pub fn array(element: Ty) -> Ty {
        Ty::Array(Arc::new(element))
    }

    /// A promise of `value`, or of `error`.
    pub fn promise(value: Ty, error: Option<Ty>) -> Ty {
        Ty::Promise(Arc::new(Outcome { value, error }))
    }

    /// A function value's type.
    pub fn function(params: Vec<Ty>, result: Ty) -> Ty {
        Ty::Function(Arc::new(Signature { params, result }))
    }

    /// The constructor under which this type's conformances are listed, and its arguments.
    pub fn head(&self) -> Option<(Head, &[Ty])> {
        Some(match self {
            Ty::Bool => (Head::Bool, &[]),
            Ty::Int(_) => (Head::Int, &[]),
            Ty::Float => (Head::Float, &[]),
            Ty::String => (Head::String, &[]),
            Ty::Character => (Head::Character, &[]),
            Ty::Array(element) => (Head::Array, std::slice::from_ref(&**element)),
            Ty::Adt(id, args) => (Head::Adt(*id), args),
            Ty::Tuple(items) => (Head::Tuple(items.len() as u32), items),
            Ty::Handle(state) if let Ty::Adt(id, args) = &**state => (Head::Handle(*id), args),
            _ => return None,
        })
    }

    /// Whether this is a string or a character.
    pub fn is_text(&self) -> bool {
        matches!(self, Ty::String | Ty::Character)
    }

    /// Whether this is a promise.
    pub fn is_promise(&self) -> bool {
        matches!(self, Ty::Promise(_))
    }

    /// This type with each type parameter replaced by its argument.
    pub fn substitute(&self, args: &[Ty]) -> Ty {
        match self {
            _ if args.is_empty() => self.clone(),
            Ty::Param(index) => args.get(*index as usize).unwrap_or(self).clone(),
            _ => self.map_children(&mut |child| child.substitute(args)),
        }
    }

    /// The same constructor over transformed components.
    pub fn map_children(&self, map: &mut impl FnMut(&Ty) -> Ty) -> Ty {
        match self {
            Ty::Array(element) => Ty::array(map(element)),
            Ty::Handle(state) => Ty::Handle(Arc::new(map(state))),
            Ty::Adt(id, args) if !args.is_empty() => Ty::Adt(*id, args.iter().map(map).collect()),
            Ty::Tuple(items) => Ty::Tuple(items.iter().map(map).collect()),
            Ty::Sum(items) => Ty::Sum(items.iter().map(map).collect()),
            Ty::Function(shape) => Ty::function(shape.params.iter().map(&mut *map).collect(), map(&shape.result)),
            Ty::Promise(outcome) => Ty::promise(map(&outcome.value), outcome.error.as_ref().map(map)),
            _ => self.clone(),
        }
    }

    /// The types written directly inside this one.
    pub fn children(&self) -> impl Iterator<Item = &Ty> {
        let (list, last): (&[Ty], Option<&Ty>) = match self {
            Ty::Array(inner) | Ty::Handle(inner) => (&[], Some(inner)),
            Ty::Adt(_, items) | Ty::Tuple(items) | Ty::Sum(items) => (items, None),
            Ty::Function(shape) => (&shape.params, Some(&shape.result)),
            Ty::Promise(outcome) => (std::slice::from_ref(&outcome.value), outcome.error.as_ref()),
            _ => (&[], None),
        };
        list.iter().chain(last)
    }

    /// Whether some choice of type parameters on both sides could make the two types the same.
    pub fn may_equal(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Param(_), _) | (_, Ty::Param(_)) => true,
            (Ty::Adt(left, _), Ty::Adt(right, _)) if left != right => false,
            _ => {
                std::mem::discriminant(self) == std::mem::discriminant(other)
                    && self.children().count() == other.children().count()
                    && self.children().zip(other.children()).all(|(left, right)| left.may_equal(right))
            }
        }
    }
}

impl Program {
    /// A type as messages and the names of instances spell it.
    pub fn type_name(&self, ty: &Ty) -> String {
        let names = |types: &[Ty], separator: &str| {
            types.iter().map(|ty| self.type_name(ty)).collect::<Vec<_>>().join(separator)
        };
        match ty {
            Ty::Unit => "void".into(),
            Ty::Bool => "bool".into(),
            Ty::Int(Width::I64) => "int".into(),
            Ty::Int(width) => format!("u{}", width.bytes() * 8),
            Ty::Float => "float".into(),
            Ty::String => "String".into(),
            Ty::Character => "Character".into(),
            Ty::Resource => "Resource".into(),
            Ty::SharedResource => "SharedResource".into(),
            Ty::Array(element) => format!("Array<{}>", self.type_name(element)),
            Ty::Adt(id, args) if args.is_empty() => self.adts[*id].name.clone(),
            Ty::Adt(id, args) => format!("{}<{}>", self.adts[*id].name, names(args, ", ")),
            Ty::Tuple(items) => format!("({})", names(items, ", ")),
            Ty::Sum(items) => format!("({})", names(items, " | ")),
            Ty::Function(shape) => format!("fn({}) -> {}", names(&shape.params, ", "), self.type_name(&shape.result)),
            Ty::Dynamic(Some(interface)) => self.interfaces[*interface].name.clone(),
            Ty::Dynamic(None) => "Dynamic".into(),
            Ty::Promise(_) => format!("Promise<{}>", names(&Vec::from_iter(ty.children().cloned()), ", ")),
            Ty::Handle(state) => format!("{}.handle", self.type_name(state)),
            Ty::Param(index) => format!("T{index}"),
            Ty::Count(count) => count.to_string(),
        }
    }
}
