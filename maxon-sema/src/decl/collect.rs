//! The first pass: gives every declaration an id and a scope, and enters its name. No type is resolved yet.

use la_arena::{Arena, ArenaMap};
use maxon_syntax::ast::{self, DeclKind, Visibility};
use maxon_syntax::{Code, Parsed, SourceMap, Span};
use rustc_hash::FxHashMap;

use super::names::Names;
use super::{
    AdtDecl, AliasDecl, BodyInfluence, Declarations, Entry, File, GlobalDecl, InterfaceDecl, Item, Known, Owner,
    RequirementDecl, Scope, ScopeId, Source,
};
use crate::Options;
use crate::findings::{Findings, error, suggest};
use crate::hir::{self, AdtId, Type, TypeConstructor};
use crate::types::Brands;

pub(super) fn collect<'a>(
    sources: &'a SourceMap,
    parsed: &'a Parsed,
    options: &Options,
    findings: &mut Findings,
) -> Option<Declarations<'a>> {
    let file = |ast: &'a ast::Ast| File {
        ast,
        directory: sources.name(ast.file).rsplit_once('/').map_or("", |(directory, _)| directory),
        is_library: options.library.contains(&ast.file),
    };
    let files: Vec<File<'a>> = parsed.files.iter().map(|ast| file(ast)).collect();
    let mut types = TypeCollector::default();
    let file_scopes: Vec<_> = files.iter().map(|file| types.file(file, parsed)).collect();
    let TypeCollector { mut program, scopes, adts, interfaces, aliases, names, bodies } = types;
    let known = Known::find(&names).map_err(|missing| findings.report(missing)).ok()?;
    known.mark(&mut program);
    let mut decls = Declarations {
        sources,
        texts: parsed.names.texts(),
        files,
        program,
        scopes,
        functions: ArenaMap::default(),
        requirements: ArenaMap::default(),
        adts,
        enums: ArenaMap::default(),
        interfaces,
        globals: ArenaMap::default(),
        aliases,
        inner_aliases: FxHashMap::default(),
        ranges: ArenaMap::default(),
        parents: ArenaMap::default(),
        brands: Brands::default(),
        names,
        members: FxHashMap::default(),
        member_lists: FxHashMap::default(),
        extension_methods: FxHashMap::default(),
        conformances: FxHashMap::default(),
        implementations: FxHashMap::default(),
        known,
        influence: BodyInfluence::default(),
        is_indexing: options.index,
        focus: options.focus,
        cursor: options.cursor,
    };
    add_vector_length(&mut decls);
    let mut bodies = bodies.into_iter();
    for (ast, scope) in parsed.files.iter().zip(file_scopes) {
        for decl in &ast.decls {
            let inner = match &decl.kind {
                DeclKind::Record(_) | DeclKind::Enum(_) | DeclKind::Interface(_) => bodies.next(),
                DeclKind::Extension(extension) => extension_scope(&mut decls, extension, findings),
                DeclKind::Alias(_) => None,
                _ => {
                    add_value(&mut decls, decl, scope, findings);
                    None
                }
            };
            for (member, inner) in inner.iter().flat_map(|&inner| decl.members().iter().map(move |it| (it, inner))) {
                match (&member.kind, &decl.kind) {
                    (DeclKind::Field(_), DeclKind::Record(_)) => {}
                    _ => add_value(&mut decls, member, inner, findings),
                }
            }
        }
    }
    Some(decls)
}

/// Enters the top-level types, which must all be known before any extension can find its target.
#[derive(Default)]
struct TypeCollector<'a> {
    program: hir::Program,
    scopes: Arena<Scope<'a>>,
    adts: ArenaMap<AdtId, AdtDecl<'a>>,
    interfaces: ArenaMap<hir::InterfaceId, InterfaceDecl<'a>>,
    aliases: Vec<AliasDecl<'a>>,
    names: Names<'a>,
    /// The scope of each record, enum, union and interface, in source order.
    bodies: Vec<ScopeId<'a>>,
}

impl<'a> TypeCollector<'a> {
    fn file(&mut self, file: &File<'a>, parsed: &'a Parsed) -> ScopeId<'a> {
        let top = self.scopes.alloc(Scope::new(Span::new(file.ast.file, 0..0), None, Vec::new()));
        if !file.is_library {
            self.names.add_directory(file.directory);
        }
        for decl in &file.ast.decls {
            let (name, span) = (parsed.names.resolve(decl.name().name), decl.name().span);
            let texts = |idents: &[ast::Ident]| idents.iter().map(|it| parsed.names.resolve(it.name)).collect();
            let item = match &decl.kind {
                DeclKind::Record(record) => self.adt(decl, name, texts(&record.uses), file.is_library),
                DeclKind::Enum(_) => self.adt(decl, name, Vec::new(), file.is_library),
                DeclKind::Interface(ast) => {
                    let interface =
                        hir::Interface { name: name.into(), span, requirements: Vec::new(), conformers: Vec::new() };
                    let id = self.program.interfaces.alloc(interface);
                    let scope = self.scopes.alloc(Scope::new(span, Some(Owner::Interface(id)), Vec::new()));
                    self.bodies.push(scope);
                    self.interfaces.insert(id, InterfaceDecl { scope, ast, lineage: vec![], common_args: vec![] });
                    Item::Interface(id)
                }
                DeclKind::Alias(ast) => {
                    self.aliases.push(AliasDecl { scope: top, ast, visibility: decl.visibility, ty: None });
                    Item::Alias(self.aliases.len() - 1)
                }
                _ => continue,
            };
            self.names.add(name, Entry { item, visibility: decl.visibility, span }, file.is_library);
        }
        top
    }

    fn adt(&mut self, ast: &'a ast::Decl, name: &str, params: Vec<&'a str>, is_library: bool) -> Item {
        let span = ast.name().span;
        let type_params = params.iter().map(|&param| param.to_owned()).collect();
        let (kind, implements, constraints) = match &ast.kind {
            DeclKind::Enum(it) if it.is_union => (hir::AdtKind::Union(Vec::new()), &it.implements[..], &[][..]),
            DeclKind::Enum(it) => (hir::AdtKind::Enum(Vec::new()), &it.implements[..], &[][..]),
            DeclKind::Record(it) => {
                (hir::AdtKind::Record { fields: Vec::new(), packed: None }, &it.implements[..], &it.constraints[..])
            }
            _ => unreachable!("only records, enums and unions are passed"),
        };
        let adt = hir::Adt { name: name.into(), span, is_library, type_params, kind, known: None, clone: None };
        let id = self.program.adts.alloc(adt);
        let scope = self.scopes.alloc(Scope { implements, constraints, ..Scope::new(span, Some(id.into()), params) });
        self.bodies.push(scope);
        self.adts.insert(id, AdtDecl::new(scope, ast));
        Item::Adt(id)
    }
}

impl<'a> Scope<'a> {
    pub(super) fn new(span: Span, owner: Option<Owner>, params: Vec<&'a str>) -> Scope<'a> {
        let (conditions, assumptions) = (Vec::new(), Vec::new());
        Scope {
            outer: None,
            file: span.file,
            owner,
            params,
            implements: &[],
            constraints: &[],
            span,
            conditions,
            assumptions,
        }
    }
}

impl<'a> AdtDecl<'a> {
    pub(super) fn new(scope: ScopeId<'a>, ast: &'a ast::Decl) -> AdtDecl<'a> {
        AdtDecl {
            scope,
            ast,
            is_companion: false,
            positions: FxHashMap::default(),
            fields: Vec::new(),
            messages: Vec::new(),
        }
    }
}

/// Gives `Vector` its second parameter, which has no name that source could spell.
fn add_vector_length(decls: &mut Declarations<'_>) {
    const LENGTH: &str = "#length";
    let vector = decls.known.vector;
    decls.program.adts[vector].type_params.push(LENGTH.into());
    decls.scopes[decls.adts[vector].scope].params.push(LENGTH);
}

fn extension_scope<'a>(
    decls: &mut Declarations<'a>,
    extension: &'a ast::Extension,
    findings: &mut Findings,
) -> Option<ScopeId<'a>> {
    let (name, span) = (decls.text(extension.name), extension.name.span);
    let target = decls.lookup(span.file, name, Item::is_type).first().map(|entry| entry.item);
    findings.mentions.extend(target.map(|item| (span, item)));
    let (owner, params) = match (name, target) {
        ("int", _) => (Owner::Type(TypeConstructor::Int), Vec::new()),
        ("float", _) => (Owner::Type(TypeConstructor::Float), Vec::new()),
        ("bool", _) => (Owner::Type(TypeConstructor::Bool), Vec::new()),
        (_, Some(Item::Adt(adt))) => (adt.into(), decls.scopes[decls.adts[adt].scope].params.clone()),
        (_, Some(Item::Interface(interface))) => (Owner::Interface(interface), Vec::new()),
        (_, Some(_)) => {
            let diagnostic =
                error(Code::UNSUPPORTED, span, format!("`{name}` is a typealias, which cannot be extended"));
            findings.report(diagnostic.with_help("extend the type that it stands for"));
            return None;
        }
        (_, None) => {
            let diagnostic = error(Code::UNKNOWN_TYPE, span, format!("unknown type `{name}`"));
            findings.report(suggest(diagnostic, name, decls.visible_names(span.file, Item::is_type)));
            return None;
        }
    };
    let (implements, constraints) = (&extension.implements[..], &extension.constraints[..]);
    Some(decls.scopes.alloc(Scope { implements, constraints, ..Scope::new(span, Some(owner), params) }))
}

/// Enters a function, global or test, or any member but a field.
fn add_value<'a>(decls: &mut Declarations<'a>, decl: &'a ast::Decl, scope: ScopeId<'a>, findings: &mut Findings) {
    let (name, span) = (decls.text(decl.name()), decl.name().span);
    let owner = decls.scopes[scope].owner;
    let qualified = owner.map_or_else(|| name.to_owned(), |owner| format!("{}.{name}", decls.owner_name(owner)));
    let item = match (&decl.kind, owner) {
        (DeclKind::Function(ast), Some(Owner::Interface(interface))) if decls.interfaces[interface].scope == scope => {
            let (has_receiver, params, result) = (!ast.is_static, Vec::new(), Type::Unit);
            let requirement =
                hir::Requirement { name: name.into(), span, interface, has_receiver, params, result, throws: None };
            let id = decls.program.requirements.alloc(requirement);
            decls.requirements.insert(id, RequirementDecl { scope, ast, params: Vec::new() });
            decls.program.interfaces[interface].requirements.push(id);
            Item::Requirement(id)
        }
        (DeclKind::Function(ast), _) => {
            let id = decls.add_function(qualified, span, scope, Source::Written(ast));
            let function = &mut decls.program.functions[id];
            function.has_receiver = owner.is_some() && !ast.is_static;
            function.is_async = ast.is_async;
            if let Some(adt) = function.owner.filter(|_| !ast.is_static && decl.visibility >= Visibility::Export) {
                decls.adts[adt].messages.push(id);
            }
            Item::Function(id)
        }
        (DeclKind::Global(ast), _) => {
            let (is_library, mutable) = (decls.is_library(span.file), ast.mutable);
            let global = hir::Global { name: qualified, span, is_library, mutable, ty: Type::Error, initializer: None };
            let id = decls.program.globals.alloc(global);
            decls.globals.insert(
                id,
                GlobalDecl { scope, ast, is_typed: false, initializer: None, constant: None, defined: None },
            );
            Item::Global(id)
        }
        (DeclKind::Alias(ast), _) => {
            decls.inner_aliases.entry((span.file, name)).or_default().push(decls.aliases.len());
            decls.aliases.push(AliasDecl { scope, ast, visibility: decl.visibility, ty: None });
            Item::Alias(decls.aliases.len() - 1)
        }
        (DeclKind::Test(ast), _) => {
            let function = decls.add_function(qualified, span, scope, Source::Test(ast));
            decls.program.functions[function].throws = Some(Type::Tuple(vec![decls.known.string(), Type::INT].into()));
            return decls.program.tests.push(hir::Test { name: name.into(), span, function });
        }
        _ => return findings.report(error(Code::UNSUPPORTED, span, "an extension cannot add a stored field")),
    };
    let entry = Entry { item, visibility: decl.visibility, span };
    let Some(owner) = owner else {
        let is_library = decls.is_library(span.file);
        return decls.names.add(name, entry, is_library);
    };
    decls.members.entry((owner, name)).or_default().push(entry);
    decls.member_lists.entry(owner).or_default().push((name, entry));
    if let (Owner::Interface(interface), Item::Function(_)) = (owner, item) {
        decls.extension_methods.entry(name).or_default().push((interface, entry));
    }
}
