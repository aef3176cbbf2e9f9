//! The library declarations that the language itself relies on.

use maxon_syntax::{Code, Diagnostic};

use super::Item;
use super::names::Names;
use crate::hir::{AdtId, InterfaceId, KnownAdt, Program, Type};

macro_rules! known {
    ($($field:ident: $id:ident = $kind:ident($name:literal),)*) => {
        /// The ids of the library declarations that checking needs by name.
        pub(crate) struct Known {
            $(pub $field: $id,)*
        }

        impl Known {
            pub(super) fn find(names: &Names<'_>) -> Result<Known, Diagnostic> {
                Ok(Known {
                    $($field: match names.library($name).next() {
                        Some(Item::$kind(id)) => id,
                        _ => return Err(missing($name)),
                    },)*
                })
            }
        }
    };
}

use super::AliasDeclId;

known! {
    string: AdtId = Adt("String"),
    character: AdtId = Adt("Character"),
    array: AdtId = Adt("Array"),
    map: AdtId = Adt("Map"),
    set: AdtId = Adt("Set"),
    list: AdtId = Adt("List"),
    vector: AdtId = Adt("Vector"),
    promise: AdtId = Adt("Promise"),
    range: AdtId = Adt("Range"),
    open_range: AdtId = Adt("OpenRange"),
    ordering: AdtId = Adt("Ordering"),
    iteration_error: AdtId = Adt("IterationError"),
    service_error: AdtId = Adt("ServiceError"),
    division_by_zero: AdtId = Adt("DivisionByZero"),
    case_name_error: AdtId = Adt("__CaseNameError"),
    raw_value_error: AdtId = Adt("__RawValueError"),
    error: InterfaceId = Interface("Error"),
    equatable: InterfaceId = Interface("Equatable"),
    hashable: InterfaceId = Interface("Hashable"),
    cloneable: InterfaceId = Interface("Cloneable"),
    iterator: InterfaceId = Interface("Iterator"),
    iterable: InterfaceId = Interface("Iterable"),
    from_string: InterfaceId = Interface("InitableFromStringLiteral"),
    from_character: InterfaceId = Interface("InitableFromCharLiteral"),
    from_array: InterfaceId = Interface("InitableFromArrayLiteral"),
    byte_array: AliasDeclId = Alias("ByteArray"),
    hash_value: AliasDeclId = Alias("HashValue"),
    milliseconds: AliasDeclId = Alias("Milliseconds"),
}

fn missing(name: &str) -> Diagnostic {
    Diagnostic::new(Code::UNKNOWN_TYPE, None, format!("the standard library does not declare `{name}`"))
        .with_help("add the library to the sources with `maxon_sema::library::add_to`")
}

impl Known {
    /// Tells the HIR which types are special.
    pub(super) fn mark(&self, names: &Names<'_>, program: &mut Program) {
        let handles = [("__Handle", KnownAdt::Handle), ("__SharedHandle", KnownAdt::SharedHandle)];
        let handles = handles.into_iter().filter_map(|(name, known)| {
            names.library(name).find_map(|item| match item {
                Item::Adt(adt) => Some((adt, known)),
                _ => None,
            })
        });
        let marks = [
            (self.string, KnownAdt::String),
            (self.character, KnownAdt::Character),
            (self.array, KnownAdt::Array),
            (self.promise, KnownAdt::Promise),
            (self.vector, KnownAdt::Vector),
            (self.map, KnownAdt::Map),
            (self.set, KnownAdt::Set),
            (self.list, KnownAdt::List),
            (self.service_error, KnownAdt::ServiceError),
            (self.division_by_zero, KnownAdt::DivisionByZero),
        ];
        for (adt, known) in marks.into_iter().chain(handles) {
            program.adts[adt].known = Some(known);
        }
    }

    pub fn string(&self) -> Type {
        Type::adt(self.string, [])
    }

    pub fn character(&self) -> Type {
        Type::adt(self.character, [])
    }

    pub fn is_text(&self, ty: &Type) -> bool {
        ty.adt_id().is_some_and(|adt| adt == self.string || adt == self.character)
    }

    /// The element type, if `ty` is an array.
    pub fn element_of<'t>(&self, ty: &'t Type) -> Option<&'t Type> {
        ty.args().first().filter(|_| ty.adt_id() == Some(self.array))
    }

    pub fn array_of(&self, element: Type) -> Type {
        Type::adt(self.array, [element])
    }

    pub fn promise_of(&self, result: Type, error: Option<Type>) -> Type {
        Type::adt(self.promise, [result, error.unwrap_or(Type::Never)])
    }

    /// The error of the reply to a message that throws `thrown`.
    pub fn reply_error(&self, thrown: Option<Type>) -> Type {
        let stopped = Type::adt(self.service_error, []);
        match thrown {
            Some(thrown) if thrown != stopped => Type::ErrorSet(vec![stopped, thrown].into()),
            _ => stopped,
        }
    }
}
