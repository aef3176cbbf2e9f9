//! The raw values of enums and unions, and the signatures of the functions that the compiler writes for them.

use std::hash::Hash;

use maxon_syntax::Code;
use maxon_syntax::ast::{self, DeclKind, ExprKind, Literal, Visibility};
use rustc_hash::FxHashMap;

use super::{AdtDecl, Declarations, Entry, Item, Resolver, Scope, Source, member};
use crate::findings::{Findings, error};
use crate::hir::{self, AdtId, AdtKind, FunctionId, Type};
use crate::types::Constant;

/// What an enum or union has beyond its cases.
pub(crate) struct EnumDecl<'a> {
    /// The cases in the source, which a type that the compiler derives may lack.
    pub written: &'a [ast::Case],
    pub backing: Backing<'a>,
    derived: Vec<(Derived, FunctionId)>,
}

/// The raw value of each case.
pub(crate) enum Backing<'a> {
    /// None is written, so each is its case's position.
    Ordinal,
    Int(Vec<i64>),
    Float(Vec<f64>),
    /// Strings or characters, with their type.
    Text(Type, Vec<&'a str>),
    /// Records or functions of this type, given by expressions.
    Computed(Type),
}

/// A function that the compiler writes for an enum or union.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Derived {
    Name,
    RawValue,
    AllCases,
    AllCaseNames,
    FromName,
    FromRawValue,
    Hash,
    Equals,
}

impl EnumDecl<'_> {
    pub fn derived(&self, which: Derived) -> Option<FunctionId> {
        self.derived.iter().find(|(kind, _)| *kind == which).map(|&(_, function)| function)
    }
}

impl Backing<'_> {
    pub fn ty(&self) -> Type {
        match self {
            Backing::Ordinal | Backing::Int(_) => Type::INT,
            Backing::Float(_) => Type::FLOAT,
            Backing::Text(ty, _) | Backing::Computed(ty) => ty.clone(),
        }
    }

    /// The raw value of one case, if it is a number.
    pub fn number(&self, ordinal: u32) -> Option<Constant> {
        match self {
            Backing::Ordinal => Some(Constant::Int(ordinal.into())),
            Backing::Int(values) => Some(Constant::Int(values[ordinal as usize].into())),
            Backing::Float(values) => Some(Constant::Float(values[ordinal as usize])),
            Backing::Text(..) | Backing::Computed(_) => None,
        }
    }
}

/// Declares the enum `U.unionCases` for every union `U`.
pub(super) fn add_case_enums(decls: &mut Declarations<'_>) {
    let unions = decls.program.adts.iter().filter(|(_, adt)| matches!(adt.kind, AdtKind::Union(_)));
    for union in unions.map(|(id, _)| id).collect::<Vec<_>>() {
        add_companion(decls, union, member::UNION_CASES, AdtKind::Enum(Vec::new()));
    }
}

/// Declares a type that the compiler derives from `owner`, as a member of it.
pub(super) fn add_companion<'a>(decls: &mut Declarations<'a>, owner: AdtId, name: &'a str, kind: AdtKind) -> AdtId {
    let like = decls.program.adts[owner].clone();
    let span = like.span;
    let id = decls.program.adts.alloc(hir::Adt { name: format!("{}.{name}", like.name), kind, ..like });
    let scope = decls.scopes.alloc(Scope::new(span, Some(id.into()), Vec::new()));
    decls.adts.insert(id, AdtDecl { is_companion: true, ..AdtDecl::new(scope, decls.adts[owner].ast) });
    let entry = Entry { item: Item::Adt(id), visibility: Visibility::Public, span };
    decls.members.entry((owner.into(), name)).or_default().push(entry);
    id
}

pub(super) fn complete(decls: &mut Declarations<'_>, findings: &mut Findings) {
    for (adt, decl) in decls.adts.iter().map(|(id, adt)| (id, adt.ast)).collect::<Vec<_>>() {
        if decls.is_record(adt) {
            continue;
        }
        let is_enum = matches!(decls.program.adts[adt].kind, AdtKind::Enum(_));
        let (backing, written) = match &decl.kind {
            DeclKind::Enum(ast) => match backing(decls, adt, ast, findings) {
                Backing::Computed(_) if is_enum && ast.is_union => (Backing::Ordinal, &[][..]),
                backing => (backing, &ast.cases[..]),
            },
            _ => (Backing::Ordinal, &[][..]),
        };
        let mut kinds = vec![Derived::Name, Derived::RawValue, Derived::AllCaseNames, Derived::FromName];
        if is_enum {
            kinds.extend([Derived::AllCases, Derived::Hash, Derived::Equals]);
            kinds.extend((!matches!(backing, Backing::Computed(_))).then_some(Derived::FromRawValue));
        }
        let derived = kinds.into_iter().map(|kind| (kind, declare(decls, adt, kind, backing.ty(), findings))).collect();
        decls.enums.insert(adt, EnumDecl { written, backing, derived });
    }
}

fn declare(decls: &mut Declarations<'_>, adt: AdtId, kind: Derived, raw: Type, findings: &mut Findings) -> FunctionId {
    let (own, known, span) = (Type::adt(adt, []), &decls.known, decls.program.adts[adt].span);
    let receiver = ("self", own.clone());
    let (name, params, result, throws) = match kind {
        Derived::Name => (member::NAME, vec![("ordinal", Type::INT)], known.string(), None),
        Derived::RawValue => (member::RAW_VALUE, vec![("ordinal", Type::INT)], raw, None),
        Derived::AllCases => (member::ALL_CASES, vec![], known.array_of(own), None),
        Derived::AllCaseNames => (member::ALL_CASE_NAMES, vec![], known.array_of(known.string()), None),
        Derived::FromName => (member::FROM_NAME, vec![("name", known.string())], own, Some(known.case_name_error)),
        Derived::FromRawValue => (member::FROM_RAW_VALUE, vec![("rawValue", raw)], own, Some(known.raw_value_error)),
        Derived::Hash => (member::HASH, vec![receiver], decls.aliased(known.hash_value), None),
        Derived::Equals => (member::EQUALS, vec![receiver, ("other", own)], Type::Bool, None),
    };
    let qualified = format!("{}.{name}", decls.program.adts[adt].name);
    let id = decls.add_function(qualified, span, decls.adts[adt].scope, Source::Derived(adt, kind));
    let function = &mut decls.program.functions[id];
    function.has_receiver = params.first().is_some_and(|(name, _)| *name == "self");
    function.params = params.into_iter().map(|(name, ty)| hir::Param { name: name.into(), span, ty }).collect();
    (function.result, function.throws) = (result, throws.map(|error| Type::adt(error, [])));
    if matches!(kind, Derived::Hash | Derived::Equals) {
        grant(decls, adt, name, id, findings);
    }
    id
}

/// Makes a derived function a method, unless the enum has its own of that name.
fn grant<'a>(decls: &mut Declarations<'a>, adt: AdtId, name: &'a str, derived: FunctionId, findings: &mut Findings) {
    let functions = &decls.program.functions;
    let entries = decls.members.entry((adt.into(), name)).or_default();
    let types = |id: FunctionId| functions[id].params.iter().map(|param| &param.ty).chain([&functions[id].result]);
    let replaces = |entry: &Entry| matches!(entry.item, Item::Function(own) if types(own).eq(types(derived)));
    if entries.iter().any(replaces) {
        return;
    }
    if let Some(own) = entries.first() {
        let wanted = if name == member::HASH { "hash() returns HashValue" } else { "equals(other Self) returns bool" };
        let diagnostic = error(
            Code::DERIVED_SIGNATURE,
            own.span,
            format!("an enum's `{name}` replaces the built-in one, and this one cannot"),
        );
        findings.report(diagnostic.with_help(format!("declare it as `function {wanted}`")));
    }
    entries.push(Entry {
        item: Item::Function(derived),
        visibility: Visibility::Public,
        span: functions[derived].span,
    });
}

fn backing<'a>(decls: &Declarations<'a>, adt: AdtId, ast: &'a ast::Enum, findings: &mut Findings) -> Backing<'a> {
    let exprs = decls.files[ast.name.span.file.index()].ast;
    let Some(first) = ast.cases.iter().find_map(|case| case.raw) else { return Backing::Ordinal };
    let literal = |case: &ast::Case| match case.raw.map(|raw| &exprs[raw].kind) {
        Some(ExprKind::Literal(literal)) => Some(literal),
        _ => None,
    };
    let number = |case: &ast::Case| literal(case).and_then(Constant::of);
    let mut raws = Raws { ast, first: exprs[first].span, findings };
    let backing = match &exprs[first].kind {
        ExprKind::Literal(Literal::String(_)) => raws
            .collect(|case| if let Some(Literal::String(text)) = literal(case) { Some(&**text) } else { None })
            .map(|texts| Backing::Text(decls.known.string(), texts)),
        ExprKind::Literal(Literal::Character(_)) => raws
            .collect(|case| if let Some(Literal::Character(text)) = literal(case) { Some(&**text) } else { None })
            .map(|texts| Backing::Text(decls.known.character(), texts)),
        ExprKind::Literal(Literal::Float(_)) => raws
            .collect(|case| if let Some(Constant::Float(value)) = number(case) { Some(value.to_bits()) } else { None })
            .map(|bits| Backing::Float(bits.into_iter().map(f64::from_bits).collect())),
        ExprKind::Literal(_) => {
            let mut previous = -1i64;
            let next = |case: &ast::Case| {
                previous = match number(case) {
                    Some(Constant::Int(value)) => value as i64,
                    _ if case.raw.is_none() => previous.wrapping_add(1),
                    _ => return None,
                };
                Some(previous)
            };
            raws.collect(next).map(Backing::Int)
        }
        _ => raws
            .collect(|case| case.raw.filter(|_| literal(case).is_none()))
            .map(|_| Backing::Computed(computed_type(decls, adt, first, findings))),
    };
    backing.unwrap_or(Backing::Computed(Type::Error))
}

struct Raws<'r> {
    ast: &'r ast::Enum,
    /// The raw value that decides the kind of the others.
    first: maxon_syntax::Span,
    findings: &'r mut Findings,
}

impl Raws<'_> {
    /// The raw value of every case, if all are of one kind.
    fn collect<T: Copy + Eq + Hash>(&mut self, mut value: impl FnMut(&ast::Case) -> Option<T>) -> Option<Vec<T>> {
        let mut seen = FxHashMap::default();
        let mut values = Vec::new();
        for case in &self.ast.cases {
            let span = case.name.span;
            let Some(value) = value(case) else {
                let diagnostic =
                    error(Code::MIXED_RAW_VALUES, span, "this case needs a raw value of the same kind as the others");
                self.findings.report(diagnostic.with_label(self.first, "this one sets the kind"));
                return None;
            };
            if let Some(earlier) = seen.insert(value, span) {
                let diagnostic = error(Code::REPEATED_RAW_VALUE, span, "two cases have the same raw value");
                self.findings.report(diagnostic.with_label(earlier, "this is the other"));
            }
            values.push(value);
        }
        Some(values)
    }
}

/// The type of a record literal, a factory call or a function's name, read from its form alone.
fn computed_type(decls: &Declarations<'_>, adt: AdtId, raw: ast::ExprId, findings: &mut Findings) -> Type {
    let scope = decls.adts[adt].scope;
    let exprs = decls.files[decls.scopes[scope].file.index()].ast;
    let mut named_type = |path: &ast::Path| {
        let mut resolver = Resolver::new(decls, scope, findings);
        resolver.path(path).map_or(Type::Error, |head| resolver.unapplied(head, path.span))
    };
    let span = exprs[raw].span;
    match &exprs[raw].kind {
        ExprKind::Error => return Type::Error,
        ExprKind::Record(path, _) => return named_type(path),
        ExprKind::Call(callee, _) => {
            if let ExprKind::Member(base, _) = exprs[*callee].kind
                && let Some(segments) = dotted_names(exprs, base)
            {
                return named_type(&ast::Path { segments, span: exprs[base].span });
            }
        }
        _ => {
            let names: Vec<_> = dotted_names(exprs, raw).into_iter().flatten().map(|it| decls.text(it)).collect();
            let found = match names.split_last() {
                Some((name, [])) => decls.lookup(span.file, name, Item::is_function),
                Some((name, path)) => decls.lookup_in(span.file, &path.join("/"), name, Item::is_function),
                None => super::Entries::new(),
            };
            if let Some(&Entry { item: Item::Function(function), .. }) = found.first() {
                return decls.function_type(function);
            }
        }
    }
    let diagnostic =
        error(Code::NO_USABLE_VALUE, span, format!("`{}` cannot be a raw value", decls.sources.snippet(span)));
    findings.report(diagnostic.with_help("write a literal, a record, or the name of a visible function"));
    Type::Error
}

fn dotted_names(exprs: &ast::Ast, expr: ast::ExprId) -> Option<Vec<ast::Ident>> {
    match exprs[expr].kind {
        ExprKind::Name(name) => Some(vec![ast::Ident { name, span: exprs[expr].span }]),
        ExprKind::Member(base, name) => dotted_names(exprs, base).map(|names| [names, vec![name]].concat()),
        _ => None,
    }
}

impl Declarations<'_> {
    /// What a resolved alias stands for.
    pub fn aliased(&self, alias: super::AliasDeclId) -> Type {
        self.aliases[alias].ty.clone().unwrap_or(Type::Error)
    }

    /// The type that a function has as a value.
    pub fn function_type(&self, id: FunctionId) -> Type {
        let function = &self.program.functions[id];
        let types = function.params.iter().map(|param| &param.ty).chain([&function.result]);
        Type::Function(types.cloned().collect(), hir::Brand::NONE)
    }
}
