//! Atoll's types. Structs, errors, tuples and results all have the same shape: cases, each with fields.

use std::rc::Rc;

/// The cases of a `Result`.
pub const OK: usize = 0;
pub const ERR: usize = 1;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// Of an expression that does not finish, such as `return`.
    Never,
    /// Of something that has been reported. It fits anywhere, so that one fault gives one error.
    Unknown,
    Int,
    Usize,
    Bool,
    String,
    List(Rc<Type>),
    Task(Rc<Type>),
    Tuple(Rc<[Type]>),
    /// The value and the error, by case.
    Result(Rc<[Type; 2]>),
    /// A position in [`Types::declared`].
    Declared(usize),
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub fields: Vec<(String, Type)>,
}

/// A `struct`, which has one case, or an `error`.
#[derive(Debug)]
pub struct Declared {
    pub name: String,
    pub is_error: bool,
    pub cases: Rc<[Case]>,
}

#[derive(Debug, Default)]
pub struct Types {
    pub declared: Vec<Declared>,
}

impl Type {
    pub fn result(value: Type, error: Type) -> Type {
        Type::Result(Rc::new([value, error]))
    }

    /// One side of a `Result`.
    pub fn side(&self, case: usize) -> Option<&Type> {
        if let Type::Result(sides) = self { Some(&sides[case]) } else { None }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Int | Type::Usize)
    }

    /// The types written directly inside this one.
    pub fn arguments(&self) -> &[Type] {
        match self {
            Type::List(inner) | Type::Task(inner) => std::slice::from_ref(inner),
            Type::Tuple(items) => items,
            Type::Result(sides) => &sides[..],
            _ => &[],
        }
    }

    pub fn has_unknown(&self) -> bool {
        *self == Type::Unknown || self.arguments().iter().any(Type::has_unknown)
    }

    /// Whether a value of this type may stand where `wanted` is due.
    pub fn fits(&self, wanted: &Type) -> bool {
        self == wanted || *self == Type::Never || self.has_unknown() || wanted.has_unknown()
    }
}

impl Types {
    /// The cases of a struct, error, tuple or result. Other types have none.
    pub fn cases(&self, ty: &Type) -> Rc<[Case]> {
        let case = |name: &str, fields: &[Type]| Case {
            name: name.into(),
            fields: fields.iter().enumerate().map(|(index, ty)| (index.to_string(), ty.clone())).collect(),
        };
        match ty {
            Type::Declared(index) => Rc::clone(&self.declared[*index].cases),
            Type::Tuple(items) => Rc::new([case("", items)]),
            Type::Result(sides) => Rc::new([case("Ok", &sides[..1]), case("Err", &sides[1..])]),
            _ => Rc::new([]),
        }
    }

    /// Whether a value records which case it is.
    pub fn is_union(&self, ty: &Type) -> bool {
        matches!(ty, Type::Result(_)) || matches!(ty, Type::Declared(index) if self.declared[*index].is_error)
    }

    /// The types of the fields or elements that a value holds.
    pub fn parts(&self, ty: &Type) -> Vec<Type> {
        match ty {
            Type::List(element) => vec![(**element).clone()],
            _ => self.cases(ty).iter().flat_map(|case| &case.fields).map(|(_, ty)| ty.clone()).collect(),
        }
    }

    /// Whether `ty`, or a part of it at any depth, passes `test`.
    pub fn holds(&self, ty: &Type, test: impl Fn(&Type) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![ty.clone()], std::collections::HashSet::new());
        while let Some(ty) = pending.pop() {
            if test(&ty) {
                return true;
            }
            pending.extend(self.parts(&ty).into_iter().filter(|part| seen.insert(part.clone())));
        }
        false
    }

    /// Whether a `mut` variable could write some part of such a value in place.
    pub fn is_writable(&self, ty: &Type) -> bool {
        self.holds(ty, |ty| matches!(ty, Type::List(_) | Type::Tuple(_) | Type::Declared(_)) && !self.is_union(ty))
    }

    /// As the source spells it.
    pub fn show(&self, ty: &Type) -> String {
        let arguments = || ty.arguments().iter().map(|ty| self.show(ty)).collect::<Vec<_>>().join(", ");
        match ty {
            Type::Void | Type::Never => "void".into(),
            Type::Unknown => "_".into(),
            Type::Int => "int".into(),
            Type::Usize => "usize".into(),
            Type::Bool => "bool".into(),
            Type::String => "string".into(),
            Type::List(_) => format!("[]{}", arguments()),
            Type::Task(_) => format!("Task[{}]", arguments()),
            Type::Tuple(_) => format!("({})", arguments()),
            Type::Result(_) => format!("Result[{}]", arguments()),
            Type::Declared(index) => self.declared[*index].name.clone(),
        }
    }
}
