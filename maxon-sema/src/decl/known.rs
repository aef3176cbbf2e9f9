//! The one table of all that the compiler finds by name: the library's declarations that the language relies on, and
//! the members that it calls or supplies by itself.
//!
//! Whatever else is special about a library function is said by an [`Attribute`](maxon_syntax::ast::Attribute) on it.

use maxon_syntax::{Code, Diagnostic};

use super::names::Names;
use super::{AliasDeclId, Item};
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

known! {
    string: AdtId = Adt("String"),
    character: AdtId = Adt("Character"),
    array: AdtId = Adt("Array"),
    map: AdtId = Adt("Map"),
    set: AdtId = Adt("Set"),
    list: AdtId = Adt("List"),
    vector: AdtId = Adt("Vector"),
    string_index: AdtId = Adt("StringIndex"),
    handle: AdtId = Adt("__Handle"),
    shared_handle: AdtId = Adt("__SharedHandle"),
    c_pointer: AdtId = Adt("CPointer"),
    builtins: AdtId = Adt("__Builtins"),
    runtime: AdtId = Adt("Runtime"),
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
    comparable: InterfaceId = Interface("Comparable"),
    hashable: InterfaceId = Interface("Hashable"),
    cloneable: InterfaceId = Interface("Cloneable"),
    iterator: InterfaceId = Interface("Iterator"),
    iterable: InterfaceId = Interface("Iterable"),
    from_string: InterfaceId = Interface("InitableFromStringLiteral"),
    from_character: InterfaceId = Interface("InitableFromCharLiteral"),
    from_array: InterfaceId = Interface("InitableFromArrayLiteral"),
    exit_code: AliasDeclId = Alias("ExitCode"),
    byte_array: AliasDeclId = Alias("ByteArray"),
    byte: AliasDeclId = Alias("Byte"),
    real: AliasDeclId = Alias("Real"),
    c_int: AliasDeclId = Alias("CInt"),
    c_uint: AliasDeclId = Alias("CUInt"),
    c_long: AliasDeclId = Alias("CLong"),
    c_ulong: AliasDeclId = Alias("CULong"),
    c_size: AliasDeclId = Alias("CSize"),
    hash_value: AliasDeclId = Alias("HashValue"),
    milliseconds: AliasDeclId = Alias("Milliseconds"),
}

/// The names of members.
pub(crate) mod member {
    // Called for operators, interpolation and hash tables.
    pub const EQUALS: &str = "equals";
    pub const COMPARE: &str = "compare";
    pub const HASH: &str = "hash";
    pub const TABLE_HASH: &str = "__tableHash";
    pub const TO_STRING: &str = "toString";
    pub const PADDED: &str = "__padded";
    pub const CAPPED: &str = "__capped";
    pub const FOLD_HASH: &str = "__foldHash";
    pub const FOLD_TABLE_HASH: &str = "__foldTableHash";

    // Called for literals and ranges.
    pub const INIT: &str = "init";
    pub const CREATE: &str = "create";
    pub const COLLECT: &str = "__collect";
    pub const CODEPOINT: &str = "codepoint";
    pub const FROM_CODEPOINT: &str = "__fromCodepoint";

    // Called by a `for` loop.
    pub const CREATE_ITERATOR: &str = "createIterator";
    pub const CURRENT: &str = "current";
    pub const ADVANCE: &str = "advance";
    pub const SPLIT: &str = "split";
    pub const PIECES: &str = "__pieces";

    // The pair that looks a key up twice, on any type that has both.
    pub const CONTAINS: &str = "contains";
    pub const GET: &str = "get";

    // Supplied for values, promises and services, because no signature could state their types.
    pub const CLONE: &str = "clone";
    pub const CANCEL: &str = "cancel";
    pub const INNER: &str = "inner";
    pub const SHUTDOWN: &str = "shutdown";
    pub const AWAIT_ANY: &str = "awaitAny";
    pub const AWAIT_WITHIN: &str = "awaitWithin";
    pub const FROM: &str = "from";

    // Supplied for enums and unions.
    pub const NAME: &str = "name";
    pub const ORDINAL: &str = "ordinal";
    pub const RAW_VALUE: &str = "rawValue";
    pub const ALL_CASES: &str = "allCases";
    pub const ALL_CASE_NAMES: &str = "allCaseNames";
    pub const FROM_NAME: &str = "fromName";
    pub const FROM_RAW_VALUE: &str = "fromRawValue";

    // Types that are supplied inside others, as in `Counter.handle`.
    pub const UNION_CASES: &str = "unionCases";
    pub const REQUEST: &str = "request";
    pub const HANDLE: &str = "handle";
    pub const ERRORS: &str = "errors";
}

fn missing(name: &str) -> Diagnostic {
    Diagnostic::new(Code::UNKNOWN_TYPE, None, format!("the standard library does not declare `{name}`"))
        .with_help("add the library to the sources with `maxon_sema::library::add_to`")
}

impl Known {
    /// Tells the HIR which types are special.
    pub(super) fn mark(&self, program: &mut Program) {
        let marks = [
            (self.string, KnownAdt::String),
            (self.character, KnownAdt::Character),
            (self.array, KnownAdt::Array),
            (self.promise, KnownAdt::Promise),
            (self.handle, KnownAdt::Handle),
            (self.shared_handle, KnownAdt::SharedHandle),
            (self.c_pointer, KnownAdt::CPointer),
            (self.vector, KnownAdt::Vector),
            (self.map, KnownAdt::Map),
            (self.set, KnownAdt::Set),
            (self.list, KnownAdt::List),
            (self.service_error, KnownAdt::ServiceError),
            (self.division_by_zero, KnownAdt::DivisionByZero),
        ];
        for (adt, known) in marks {
            program.adts[adt].known = Some(known);
        }
    }

    /// Whether a program may not declare a type of the same name, because literals and `main` mean this one.
    pub fn is_reserved(&self, item: Item) -> bool {
        [self.string, self.character, self.string_index].map(Item::Adt).contains(&item)
            || item == Item::Alias(self.exit_code)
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
