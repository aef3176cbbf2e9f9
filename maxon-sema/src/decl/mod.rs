//! Everything that is declared, with its types resolved: the tables that bodies are checked against.
//!
//! [`Declarations`] holds the HIR program without its bodies, plus side tables for what the HIR does not keep:
//! visibility, scopes, constraints and the syntax of each body. [`declare`] fills it by a fixed series of passes.
//! After that it is only read, so bodies can be checked in parallel.

mod aliases;
mod collect;
mod conformance;
mod cycles;
mod enums;
mod follow;
pub(crate) mod foreign;
mod generics;
mod influence;
mod interfaces;
mod known;
mod names;
mod requests;
mod resolve;
mod signatures;
mod tuples;
mod validate;

use la_arena::{Arena, ArenaMap, Idx};
use maxon_syntax::ast::{self, Ast, Ident, Visibility};
use maxon_syntax::{FileId, Parsed, SourceMap, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::aliases::Bounds;
pub(crate) use self::enums::{Backing, Derived, EnumDecl};
pub(crate) use self::follow::Move;
pub(crate) use self::influence::BodyInfluence;
pub(crate) use self::known::{Known, member};
pub(crate) use self::resolve::{Head, Resolver};
pub(crate) use self::tuples::TupleMethod;
use crate::Options;
use crate::findings::Findings;
use crate::hir::{self, AdtId, AliasId, FunctionId, GlobalId, InterfaceId, RequirementId, Type, TypeConstructor};
use crate::types::{Brands, Constant};

pub(crate) type ScopeId<'a> = Idx<Scope<'a>>;
/// Names a `typealias` declaration in [`Declarations::aliases`].
pub(crate) type AliasDeclId = usize;
pub(crate) type Entries = SmallVec<[Entry; 1]>;

/// Builds the tables. There are none if the standard library lacks something that the language relies on.
pub(crate) fn declare<'a>(
    sources: &'a SourceMap,
    parsed: &'a Parsed,
    options: &Options,
    findings: &mut Findings,
) -> Option<Declarations<'a>> {
    let mut decls = collect::collect(sources, parsed, options, findings)?;
    decls.influence = BodyInfluence::of(&decls, decls.files.iter().map(|file| file.ast));
    let services = requests::declare(&mut decls);
    enums::add_case_enums(&mut decls);
    interfaces::link_parents(&mut decls, findings);
    aliases::resolve_all(&mut decls, findings);
    interfaces::resolve_constraints(&mut decls, findings);
    generics::open_scopes(&mut decls, findings);
    conformance::register(&mut decls, findings);
    interfaces::assume_common_args(&mut decls);
    signatures::resolve_all(&mut decls, findings);
    requests::complete(&mut decls, &services);
    enums::complete(&mut decls, findings);
    tuples::add_conformances(&mut decls);
    conformance::verify(&mut decls, findings);
    cycles::check(&decls, findings);
    validate::check(&decls, findings);
    Some(decls)
}

/// The declarations of a program and of the standard library.
pub(crate) struct Declarations<'a> {
    pub sources: &'a SourceMap,
    /// The text of each symbol.
    texts: Vec<&'a str>,
    /// Indexed by [`FileId`].
    pub files: Vec<File<'a>>,
    pub program: hir::Program,
    pub scopes: Arena<Scope<'a>>,
    pub functions: ArenaMap<FunctionId, FunctionDecl<'a>>,
    pub requirements: ArenaMap<RequirementId, RequirementDecl<'a>>,
    pub adts: ArenaMap<AdtId, AdtDecl<'a>>,
    pub enums: ArenaMap<AdtId, EnumDecl<'a>>,
    pub interfaces: ArenaMap<InterfaceId, InterfaceDecl<'a>>,
    pub globals: ArenaMap<GlobalId, GlobalDecl<'a>>,
    pub aliases: Vec<AliasDecl<'a>>,
    /// The aliases inside types and extensions, by file and name.
    pub inner_aliases: FxHashMap<(FileId, &'a str), Vec<AliasDeclId>>,
    pub ranges: ArenaMap<AliasId, Bounds>,
    /// The alias that each subtype `implements`.
    pub parents: ArenaMap<AliasId, AliasId>,
    pub brands: Brands<'a>,
    pub names: names::Names<'a>,
    /// The functions, statics, aliases and requirements of each type or interface.
    pub members: FxHashMap<(Owner, &'a str), Entries>,
    /// The same members by owner, in source order.
    pub member_lists: FxHashMap<Owner, Vec<(&'a str, Entry)>>,
    /// The functions of interface extensions, by name.
    pub extension_methods: FxHashMap<&'a str, Vec<(InterfaceId, Entry)>>,
    pub conformances: FxHashMap<(TypeConstructor, InterfaceId), Conformance>,
    /// The function that meets each requirement, with type arguments over the conformer's own.
    pub implementations: FxHashMap<(TypeConstructor, RequirementId), (FunctionId, Vec<Type>)>,
    pub known: Known,
    pub influence: BodyInfluence,
    /// What an editor wants noted; see [`Options`].
    pub is_indexing: bool,
    pub focus: Option<FileId>,
    pub cursor: Option<Span>,
}

pub(crate) struct File<'a> {
    pub ast: &'a Ast,
    /// The directory, with `/` between its parts; empty at the root.
    pub directory: &'a str,
    pub is_library: bool,
}

/// The place that a piece of code is written in: a file's top level, the body of a type, interface or extension, or a
/// generic function.
pub(crate) struct Scope<'a> {
    /// For a generic function, the scope that it is declared in.
    pub outer: Option<ScopeId<'a>>,
    pub file: FileId,
    pub owner: Option<Owner>,
    /// The names of the type parameters. In an interface or its extension, `Self` comes first.
    pub params: Vec<&'a str>,
    /// The `implements` and `where` clauses as written.
    pub implements: &'a [ast::Applied],
    pub constraints: &'a [ast::Constraint],
    /// Where the declaration that opens the scope is named.
    pub span: Span,
    /// What a use of the scope's members must show: its `where` clause.
    pub conditions: Vec<Bound>,
    /// What the code inside may assume: the conditions and everything that they imply.
    pub assumptions: Vec<Bound>,
}

/// The claim that a type conforms to an interface, with these associated types.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Bound {
    pub subject: Type,
    pub interface: InterfaceId,
    pub args: Vec<Type>,
    pub span: Span,
}

/// Something that has members.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Type(TypeConstructor),
    Interface(InterfaceId),
}

impl Owner {
    pub fn adt(self) -> Option<AdtId> {
        if let Owner::Type(TypeConstructor::Adt(adt)) = self { Some(adt) } else { None }
    }
}

impl From<AdtId> for Owner {
    fn from(adt: AdtId) -> Owner {
        Owner::Type(TypeConstructor::Adt(adt))
    }
}

/// Anything that a name can mean outside a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Function(FunctionId),
    Requirement(RequirementId),
    Adt(AdtId),
    Interface(InterfaceId),
    Alias(AliasDeclId),
    Global(GlobalId),
}

/// One meaning of a name.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub item: Item,
    pub visibility: Visibility,
    /// Where the name is declared.
    pub span: Span,
}

pub(crate) struct FunctionDecl<'a> {
    pub scope: ScopeId<'a>,
    pub source: Source<'a>,
    /// For each parameter, receiver included, what stands in for a missing argument. Empty if nothing does.
    pub defaults: Vec<Option<DefaultValue>>,
    /// Whether it meets a requirement, so that its parameters may go unused.
    pub is_witness: bool,
}

/// Where a function's body comes from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Written(&'a ast::Function),
    Test(&'a ast::Test),
    /// The default of a parameter or field.
    Default(ast::ExprId),
    Initializer(GlobalId),
    /// Calls this witness, and throws its error as the `Error` that the requirement declares.
    Adapter(FunctionId),
    Derived(AdtId, Derived),
    Tuple(TupleMethod),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum DefaultValue {
    CallerLine,
    CallerFile,
    Computed(FunctionId),
}

pub(crate) struct RequirementDecl<'a> {
    pub scope: ScopeId<'a>,
    pub ast: &'a ast::Function,
    /// The parameters with their names, receiver first.
    pub params: Vec<hir::Param>,
}

pub(crate) struct AdtDecl<'a> {
    pub scope: ScopeId<'a>,
    pub ast: &'a ast::Decl,
    /// Whether the compiler derives it from the type that `ast` declares.
    pub is_companion: bool,
    /// The position of each field or case.
    pub positions: FxHashMap<&'a str, u32>,
    pub fields: Vec<FieldDecl>,
    /// The instance methods that other files can call, in source order: a service's messages.
    pub messages: Vec<FunctionId>,
}

pub(crate) struct FieldDecl {
    pub visibility: Visibility,
    pub default: Option<FunctionId>,
}

pub(crate) struct InterfaceDecl<'a> {
    pub scope: ScopeId<'a>,
    pub ast: &'a ast::Interface,
    /// Itself and every interface that it extends, each with associated types over its own parameters.
    pub lineage: Vec<(InterfaceId, Vec<Type>)>,
    /// The associated types that all of its conformers agree on; [`Type::Unbound`] for the others.
    pub common_args: Vec<Type>,
}

pub(crate) struct GlobalDecl<'a> {
    pub scope: ScopeId<'a>,
    pub ast: &'a ast::Global,
    /// Whether its initialiser has been checked, which gives its type.
    pub is_typed: bool,
    /// The function that computes it, whether or not the program needs that.
    pub initializer: Option<FunctionId>,
    /// The value of a scalar `let` that folds.
    pub constant: Option<Constant>,
    /// The text that `--define` gives it.
    pub defined: Option<String>,
}

pub(crate) struct AliasDecl<'a> {
    pub scope: ScopeId<'a>,
    pub ast: &'a ast::Alias,
    pub visibility: Visibility,
    /// What it stands for, once resolved.
    pub ty: Option<Type>,
}

/// How a type conforms to an interface. The types are over the conformer's own parameters.
pub(crate) struct Conformance {
    pub args: Vec<Type>,
    /// What an instance must satisfy to have the conformance.
    pub conditions: Vec<Bound>,
    /// Where the conformer is named.
    pub span: Span,
}

impl<'a> Declarations<'a> {
    pub fn text(&self, ident: Ident) -> &'a str {
        self.texts[ident.name.index()]
    }

    /// Reads names and text from a later version of the program. See [`Declarations::follow`] for the rest.
    pub fn read_from(&mut self, sources: &'a SourceMap, parsed: &'a Parsed) {
        self.sources = sources;
        self.texts = parsed.names.texts();
    }

    pub fn is_library(&self, file: FileId) -> bool {
        self.files[file.index()].is_library
    }

    pub fn members(&self, owner: Owner, name: &'a str) -> &[Entry] {
        self.members.get(&(owner, name)).map_or(&[], |entries| entries)
    }

    /// Where an item's name is declared.
    pub fn item_span(&self, item: Item) -> Span {
        match item {
            Item::Function(id) => self.program.functions[id].span,
            Item::Requirement(id) => self.program.requirements[id].span,
            Item::Adt(id) => self.program.adts[id].span,
            Item::Interface(id) => self.program.interfaces[id].span,
            Item::Alias(id) => self.aliases[id].ast.name.span,
            Item::Global(id) => self.program.globals[id].span,
        }
    }

    /// The instance fields of a record; none for an enum or union.
    pub fn fields(&self, adt: AdtId) -> &[hir::Field] {
        match &self.program.adts[adt].kind {
            hir::AdtKind::Record { fields, .. } => fields,
            _ => &[],
        }
    }

    /// The cases of an enum or union; none for a record.
    pub fn cases(&self, adt: AdtId) -> &[hir::Case] {
        match &self.program.adts[adt].kind {
            hir::AdtKind::Enum(cases) | hir::AdtKind::Union(cases) => cases,
            hir::AdtKind::Record { .. } => &[],
        }
    }

    /// The fields of a record, or the payloads of every case.
    pub fn parts(&self, adt: AdtId) -> impl Iterator<Item = &hir::Field> {
        self.fields(adt).iter().chain(self.cases(adt).iter().flat_map(|case| &case.fields))
    }

    /// The type that `Self` means in the members of `owner`.
    pub fn self_type(&self, owner: Owner) -> Type {
        match owner {
            Owner::Interface(_) => Type::Param(0),
            Owner::Type(TypeConstructor::Int) => Type::INT,
            Owner::Type(TypeConstructor::Float) => Type::FLOAT,
            Owner::Type(TypeConstructor::Bool) => Type::Bool,
            Owner::Type(TypeConstructor::Tuple(length)) => Type::Tuple((0..length).map(Type::Param).collect()),
            Owner::Type(TypeConstructor::Handle(adt)) => Type::Handle(adt, self.own_args(adt)),
            Owner::Type(TypeConstructor::Adt(adt)) => {
                let args = self.own_args(adt);
                let brand = if args.is_empty() { hir::Brand::NONE } else { hir::Brand::OWN };
                Type::Adt(adt, args, brand)
            }
        }
    }

    fn own_args(&self, adt: AdtId) -> hir::Types {
        (0..self.program.adts[adt].type_params.len() as u32).map(Type::Param).collect()
    }

    /// Adds a function with no parameters and no result, for the caller to fill in.
    pub fn add_function(&mut self, name: String, span: Span, scope: ScopeId<'a>, source: Source<'a>) -> FunctionId {
        let owner = self.scopes[scope].owner.and_then(Owner::adt);
        let id = self.program.functions.alloc(hir::Function {
            name,
            span,
            is_library: self.is_library(span.file),
            is_synthetic: !matches!(source, Source::Written(_) | Source::Test(_)),
            owner,
            type_param_count: self.scopes[scope].params.len() as u32,
            has_receiver: false,
            is_async: false,
            params: Vec::new(),
            result: Type::Unit,
            throws: None,
            attributes: Vec::new(),
            body: hir::FunctionBody::Unreached,
        });
        self.functions.insert(id, FunctionDecl { scope, source, defaults: Vec::new(), is_witness: false });
        id
    }
}
