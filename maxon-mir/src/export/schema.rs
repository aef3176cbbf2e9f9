//! The relations that are exported, listed once for the JSON, the Soufflé declarations and the test of the manual.

macro_rules! relations {
    ($($variant:ident = $name:ident($($column:ident),*) $meaning:literal)*) => {
        /// One table of the export.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Relation {
            $(#[doc = $meaning] $variant,)*
        }

        impl Relation {
            /// All of them.
            pub const ALL: &[Relation] = &[$(Relation::$variant),*];

            /// Its name in the export.
            pub fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }

            /// The names of its columns.
            pub fn columns(self) -> &'static [&'static str] {
                match self {
                    $(Relation::$variant => &[$(stringify!($column)),*],)*
                }
            }

            /// What a row says.
            pub fn meaning(self) -> &'static str {
                [$($meaning),*][self as usize]
            }
        }
    };
}

relations! {
    Function = function(function, name, origin, file, line, column) "a function or one instance of it; `origin` is `user` or `library`"
    Point = point(point, function, order, file, line, column) "a statement or terminator; `order` counts them through the function"
    Entry = entry(function, point) "where the function starts"
    Successor = successor(point, next) "control may go from one point to the next"
    Local = local(local, function, name, kind, ty) "a parameter, variable or temporary, with its `kind` as in MIR"
    Reads = reads(point, local) "the point reads the local"
    Assigns = assigns(point, local) "the point gives the local a value"
    Ends = ends(point, local) "the local's scope ends"
    Moves = moves(point, local) "the local gives up its value"
    Calls = calls(point, callee, kind) "the point may `call`, `start` or `send` to the function"
    Effect = effect(function, effect) "it may `wait`, `cancel`, `send`, `be_observed`, `use_os` or `use_processes`"
    Returns = summary_returns(function, path) "its result or error may be the record at this path"
    Stores = summary_stores(function, place, path) "it may store the record at `path` in `place`"
    SummaryWrites = summary_writes(function, path, kind) "it may write an existing record, `direct` or `by_method`"
    Rebinds = summary_assigns(function, position) "it may assign this parameter"
    Object = object(object, function, path, origin) "an abstract record; `origin` is `new` or `outside`"
    Inside = inside(object, parent) "the object is what a field or element of `parent` held at first"
    PointsTo = points_to(point, local, object) "the value that the point gives a named local may be the object"
    SoleOwner = sole_owner(point, local) "nothing else owns that value"
    Holds = holds(point, holder, object) "the point may store the object in `holder`"
    Writes = writes(point, object) "the point may write the object"
    Reader = reader(point, local) "this immutable name can see what the point writes, and is read later"
    Borrower = borrower(point, local) "this name has borrowed an element of what the point writes, and is read later"
    Loan = loan(point, local, object) "the point lends the object to a service, while the local goes on reading it"
    Send = send(point, local, kind, verdict, doubt) "a value crosses by `move`, `lend`, `spawn`, `restart` or `reply`, and is `proved` or `walked`"
    Handler = handler(service, function, kind) "the function handles a message of the service type; `kind` is `plain` or `async`"
    Awaits = awaits(function, service, file, line, column) "the function, or a callee, may wait at this place for a reply of the service type"
}

impl Relation {
    /// Whether the columns of this name hold numbers. All others hold symbols.
    pub fn is_number(column: &str) -> bool {
        matches!(column, "line" | "column" | "order" | "position")
    }
}
