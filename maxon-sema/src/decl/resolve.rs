//! Turns types as written into [`Type`]s.

use maxon_syntax::ast::{self, Ident, TypeKind};
use maxon_syntax::{Code, Diagnostic, Span};

use super::{AliasDeclId, Declarations, Entry, Item, Owner, Scope, ScopeId, Source, member};
use crate::findings::{Findings, counted, error, suggest};
use crate::hir::{AdtId, Brand, FunctionId, InterfaceId, Type, TypeConstructor};

/// The most elements that a `Vector` can have.
const MAX_VECTOR_LENGTH: i64 = 1 << 28;

/// What a path, or the start of one, means before any arguments are applied.
#[derive(Debug, Clone)]
pub(crate) enum Head {
    Type(Type),
    /// A generic type by its own name.
    Generic(AdtId),
    Interface(InterfaceId),
    /// `Service.handle`.
    Handle(AdtId),
    /// `Service.method`, on the way to `Service.method.errors`.
    Message(FunctionId),
    /// A directory.
    Namespace(String),
}

/// Resolves types as seen from one scope.
pub(crate) struct Resolver<'d, 'a> {
    decls: &'d Declarations<'a>,
    scope: &'d Scope<'a>,
    findings: &'d mut Findings,
    /// The code for naming another file's private type, which depends on where the name stands.
    hidden_code: Code,
}

impl<'d, 'a> Resolver<'d, 'a> {
    pub fn new(decls: &'d Declarations<'a>, scope: ScopeId<'a>, findings: &'d mut Findings) -> Self {
        Resolver { decls, scope: &decls.scopes[scope], findings, hidden_code: Code::PRIVATE_TO_FILE }
    }

    pub fn with_hidden_code(self, hidden_code: Code) -> Self {
        Resolver { hidden_code, ..self }
    }

    pub fn resolve(&mut self, ty: &ast::Type) -> Type {
        match &ty.kind {
            TypeKind::Bool => Type::Bool,
            TypeKind::CString => Type::CString,
            TypeKind::Int | TypeKind::Float => self.bare_number(ty, Code::TYPE_MISMATCH),
            TypeKind::Path(path) => self.path(path).map_or(Type::Error, |head| self.unapplied(head, path.span)),
            TypeKind::Tuple(items) => Type::Tuple(items.iter().map(|item| self.resolve(item)).collect()),
            TypeKind::Applied(applied) => self.applied(applied),
            TypeKind::Function { params, returns } => {
                let mut types: Vec<Type> = params.iter().map(|(_, param)| self.resolve(param)).collect();
                types.push(returns.as_ref().map_or(Type::Unit, |result| self.resolve(result)));
                Type::Function(types.into(), Brand::NONE)
            }
            TypeKind::Ranged(_) | TypeKind::Bits(_) => self.refuse(
                error(Code::UNSUPPORTED, ty.span, "a range needs a name").with_help("declare it with `typealias`"),
            ),
            TypeKind::Error => Type::Error,
        }
    }

    /// The type after `throws`. Only a requirement may leave it open as `Error`.
    pub fn thrown(&mut self, ty: &ast::Type, is_requirement: bool) -> Type {
        match self.resolve(ty) {
            Type::Adt(adt, ..) if !self.decls.is_record(adt) => Type::adt(adt, []),
            Type::Interface(id, args) if is_requirement && id == self.decls.known.error => Type::Interface(id, args),
            thrown @ (Type::Error | Type::ErrorSet(_) | Type::Param(_)) => thrown,
            other => {
                let message = format!("`{}` cannot be thrown", self.decls.show(&other, self.scope));
                self.refuse(
                    error(Code::NOT_AN_ERROR_TYPE, ty.span, message)
                        .with_help("name an enum or union that implements `Error`"),
                )
            }
        }
    }

    fn refuse(&mut self, diagnostic: Diagnostic) -> Type {
        self.findings.report(diagnostic);
        Type::Error
    }

    fn bare_number(&mut self, ty: &ast::Type, code: Code) -> Type {
        let (number, name, example) = match ty.kind {
            TypeKind::Float => (Type::FLOAT, "float", "typealias Ratio = float(0.0 to 1.0)"),
            _ => (Type::INT, "int", "typealias Age = int(0 to 150)"),
        };
        if self.decls.is_library(self.scope.file) {
            return number;
        }
        let diagnostic = error(code, ty.span, format!("`{name}` needs a range before it can be used as a type"));
        self.refuse(diagnostic.with_help(format!("declare an alias such as `{example}`, and name that here")));
        number
    }

    pub fn path(&mut self, path: &ast::Path) -> Option<Head> {
        let (&first, rest) = path.segments.split_first()?;
        let mut head = self.name(first).or_else(|| self.inner_alias(first)).or_else(|| self.unknown(first))?;
        for &segment in rest {
            let Some(inner) = self.nested(&head, segment) else {
                let outer =
                    self.decls.sources.snippet(Span { end: segment.span.start, ..path.span }).trim_end_matches('.');
                let message = format!("`{outer}` has no type `{}`", self.decls.text(segment));
                self.refuse(error(Code::UNKNOWN_TYPE, segment.span, message));
                return None;
            };
            head = inner;
        }
        Some(head)
    }

    fn unknown(&mut self, ident: Ident) -> Option<Head> {
        let (name, span, decls) = (self.decls.text(ident), ident.span, self.decls);
        let is_sized = name
            .split_at_checked(1)
            .is_some_and(|(class, bits)| matches!(class, "i" | "u" | "f") && matches!(bits, "8" | "16" | "32" | "64"));
        let diagnostic = if is_sized {
            let kind = if name.starts_with('f') { "float" } else { "int" };
            error(Code::NO_USABLE_TYPE, span, format!("`{name}` is not a type"))
                .with_help(format!("declare its range: `typealias Name = {kind}({name}.min to {name}.max)`"))
        } else if let Some(entry) = decls.hidden(span.file, name, Item::is_type) {
            if matches!(entry.item, Item::Alias(id) if matches!(decls.aliases[id].ast.ty.kind, TypeKind::Applied(_))) {
                self.findings.mentions.push((span, entry.item));
            }
            decls.hidden_error(self.hidden_code, span, name, &entry)
        } else {
            let names = self.scope.params.iter().copied().chain(decls.visible_names(span.file, Item::is_type));
            suggest(error(Code::UNKNOWN_TYPE, span, format!("unknown type `{name}`")), name, names)
        };
        self.refuse(diagnostic);
        None
    }

    /// What one name means as a type or namespace. If it means neither, nothing is reported.
    pub fn name(&mut self, ident: Ident) -> Option<Head> {
        let (name, decls) = (self.decls.text(ident), self.decls);
        if name == "Self" {
            return Some(Head::Type(match self.scope.owner {
                Some(owner) => decls.self_type(owner),
                None => self.refuse(error(Code::UNSUPPORTED, ident.span, "`Self` means nothing outside a type")),
            }));
        }
        if let Some(position) = self.scope.params.iter().position(|&param| param == name) {
            return Some(Head::Type(Type::Param(position as u32)));
        }
        if let Some(ty) = self.scope.owner.and_then(|owner| self.own_alias(owner, ident)) {
            return Some(Head::Type(ty));
        }
        let found = decls.lookup(self.scope.file, name, Item::is_type);
        self.choose(&found, ident).or_else(|| decls.names.is_directory(name).then(|| Head::Namespace(name.into())))
    }

    /// The only alias of this name inside any type of the file, if it does not depend on type parameters.
    fn inner_alias(&mut self, ident: Ident) -> Option<Head> {
        let decls = self.decls;
        let [id] = decls.inner_aliases.get(&(self.scope.file, decls.text(ident)))?[..] else { return None };
        Some(self.alias(id, ident.span)).filter(|ty| !ty.is_generic()).map(Head::Type)
    }

    /// An alias declared in the enclosing type, or in the enclosing interface or one that it extends.
    fn own_alias(&mut self, owner: Owner, ident: Ident) -> Option<Type> {
        let Owner::Interface(interface) = owner else {
            return self.member_alias(owner, ident).map(|id| self.alias(id, ident.span));
        };
        self.decls.interfaces[interface].lineage.iter().find_map(|(ancestor, args)| {
            let id = self.member_alias(Owner::Interface(*ancestor), ident)?;
            let args: Vec<Type> = [Type::Param(0)].into_iter().chain(args.iter().cloned()).collect();
            Some(self.alias(id, ident.span).substitute(&args))
        })
    }

    fn member_alias(&self, owner: Owner, ident: Ident) -> Option<AliasDeclId> {
        let aliases = self.decls.members(owner, self.decls.text(ident)).iter().filter_map(|entry| match entry.item {
            Item::Alias(id) => Some((entry.span.file != self.scope.file, id)),
            _ => None,
        });
        aliases.min().map(|(_, id)| id)
    }

    fn choose(&mut self, found: &[Entry], ident: Ident) -> Option<Head> {
        let entry = found.first()?;
        if found.iter().any(|other| other.span.file != entry.span.file && matches!(other.item, Item::Alias(_)))
            && !self.decls.is_library(entry.span.file)
        {
            let diagnostic =
                self.decls.ambiguity_error(Code::AMBIGUOUS_ALIAS, ident.span, self.decls.text(ident), found);
            return Some(Head::Type(self.refuse(diagnostic)));
        }
        if let Item::Alias(id) = entry.item {
            return Some(Head::Type(self.alias(id, ident.span)));
        }
        self.findings.mentions.push((ident.span, entry.item));
        Some(match entry.item {
            Item::Adt(adt) if self.decls.program.adts[adt].type_params.is_empty() => Head::Type(Type::adt(adt, [])),
            Item::Adt(adt) => Head::Generic(adt),
            Item::Interface(interface) => Head::Interface(interface),
            _ => return None,
        })
    }

    fn alias(&mut self, id: AliasDeclId, span: Span) -> Type {
        self.findings.mentions.push((span, Item::Alias(id)));
        self.decls.aliases[id].ty.clone().unwrap_or_else(|| {
            self.findings.blocked_on.push(Item::Alias(id));
            Type::Error
        })
    }

    /// What `head.name` means as a type or namespace. If it means neither, nothing is reported.
    pub fn nested(&mut self, head: &Head, ident: Ident) -> Option<Head> {
        let (name, decls) = (self.decls.text(ident), self.decls);
        let outer = match head {
            Head::Namespace(directory) => {
                let found = decls.lookup_in(self.scope.file, directory, name, |item| matches!(item, Item::Alias(_)));
                let inner = format!("{directory}/{name}");
                return self
                    .choose(&found, ident)
                    .or(decls.names.is_directory(&inner).then_some(Head::Namespace(inner)));
            }
            Head::Message(function) => {
                return (name == member::ERRORS).then(|| Head::Type(self.reply_error(*function)));
            }
            Head::Type(Type::Error) => return Some(Head::Type(Type::Error)),
            Head::Type(ty) => ty.clone(),
            Head::Generic(_) => self.unapplied(head.clone(), ident.span),
            Head::Interface(_) | Head::Handle(_) => return None,
        };
        if self.scope.owner.is_some_and(|owner| decls.self_type(owner) == outer) && self.scope.params.contains(&name) {
            return self.name(ident);
        }
        let Type::Adt(adt, args, brand) = &outer else { return None };
        if let Some(id) = self.member_alias((*adt).into(), ident) {
            return Some(Head::Type(self.alias(id, ident.span).instantiate(args, *brand)));
        }
        let members = decls.members((*adt).into(), name);
        match (name, members.first().map(|entry| entry.item)) {
            (_, Some(Item::Function(function)))
                if decls.program.functions[function].has_receiver && name != member::HANDLE =>
            {
                Some(Head::Message(function))
            }
            (member::HANDLE, _) if decls.is_record(*adt) && matches!(head, Head::Generic(_)) => {
                Some(Head::Handle(*adt))
            }
            (member::HANDLE, _) if decls.is_record(*adt) => Some(Head::Type(Type::Handle(*adt, args.clone()))),
            (member::UNION_CASES | member::REQUEST, _) => members
                .iter()
                .find_map(|entry| if let Item::Adt(adt) = entry.item { Some(adt) } else { None })
                .map(|companion| Head::Type(Type::adt(companion, []))),
            _ => None,
        }
    }

    fn reply_error(&mut self, function: FunctionId) -> Type {
        let declared = &self.decls.functions[function];
        let Source::Written(ast) = declared.source else { return Type::Error };
        let names_errors = |path: &ast::Path| path.segments.len() > 2;
        let thrown = match &ast.throws {
            Some(ast::Type { kind: TypeKind::Path(path), span }) if names_errors(path) => {
                return self.refuse(error(
                    Code::UNSUPPORTED,
                    *span,
                    "a message cannot throw the combined errors of a reply",
                ));
            }
            Some(thrown) => Some(Resolver::new(self.decls, declared.scope, self.findings).thrown(thrown, false)),
            None => None,
        };
        self.decls.known.reply_error(thrown)
    }

    /// The type that a path means without `with`. A generic takes the parameters in scope that have its own's names.
    pub fn unapplied(&mut self, head: Head, span: Span) -> Type {
        let params_of = |adt| &self.decls.scopes[self.decls.adts[adt].scope].params;
        match head {
            Head::Type(ty) => ty,
            Head::Generic(adt) if self.scope.owner == Some(adt.into()) => self.decls.self_type(adt.into()),
            Head::Generic(adt) if adt == self.decls.known.promise => self.decls.known.promise_of(Type::Unit, None),
            Head::Generic(adt) => Type::adt(adt, self.same_named_args(params_of(adt))),
            Head::Handle(adt) => Type::Handle(adt, self.same_named_args(params_of(adt)).into()),
            Head::Interface(id) => {
                let interface = &self.decls.interfaces[id];
                let named = self.same_named_args(&self.decls.scopes[interface.scope].params[1..]);
                let pick = |(named, common): (Type, &Type)| if named == Type::Unbound { common.clone() } else { named };
                Type::Interface(id, named.into_iter().zip(&interface.common_args).map(pick).collect())
            }
            Head::Message(_) | Head::Namespace(_) => self.refuse(error(
                Code::UNKNOWN_TYPE,
                span,
                format!("`{}` is not a type", self.decls.sources.snippet(span)),
            )),
        }
    }

    pub fn same_named_args(&self, params: &[&str]) -> Vec<Type> {
        let position = |name| self.scope.params.iter().position(|param| param == name);
        params.iter().map(|name| position(name).map_or(Type::Unbound, |at| Type::Param(at as u32))).collect()
    }

    fn arguments(&mut self, applied: &ast::Applied) -> Vec<Type> {
        let argument = |arg: &ast::Type| match arg.kind {
            TypeKind::Int | TypeKind::Float => self.bare_number(arg, Code::BARE_TYPE_ARGUMENT),
            _ => self.resolve(arg),
        };
        applied.args.iter().map(argument).collect()
    }

    fn applied(&mut self, applied: &ast::Applied) -> Type {
        let (head, mut args) = (self.path(&applied.path), self.arguments(applied));
        let (decls, name) = (self.decls, self.decls.sources.snippet(applied.path.span));
        let is_vector = matches!(head, Some(Head::Generic(adt)) if adt == decls.known.vector);
        let wanted = match &head {
            None | Some(Head::Type(Type::Error)) => return Type::Error,
            Some(Head::Generic(adt) | Head::Handle(adt)) => decls.program.adts[*adt].type_params.len(),
            Some(Head::Interface(id)) => decls.interfaces[*id].common_args.len(),
            Some(_) => 0,
        };
        match applied.length {
            Some((length @ 1..=MAX_VECTOR_LENGTH, _)) if is_vector => args.push(Type::Count(length as u32)),
            _ if is_vector => {
                let message = format!("a `Vector` needs a length from 1 to {MAX_VECTOR_LENGTH}");
                return self.refuse(
                    error(Code::INVALID_VECTOR_LENGTH, applied.span, message)
                        .with_help("write it as `Vector with 3 Element`"),
                );
            }
            Some((_, span)) => {
                return self.refuse(error(Code::TYPE_ARGUMENT_COUNT, span, "only a `Vector` takes a length"));
            }
            None if args.len() == 1 && matches!(head, Some(Head::Generic(adt)) if adt == decls.known.promise) => {
                args.push(Type::Never);
            }
            None => {}
        }
        match head {
            _ if wanted == 0 => {
                self.refuse(error(Code::NOT_GENERIC, applied.path.span, format!("`{name}` takes no type arguments")))
            }
            _ if wanted != args.len() => {
                let wanted = counted(wanted - usize::from(is_vector), "type argument");
                self.refuse(error(
                    Code::TYPE_ARGUMENT_COUNT,
                    applied.span,
                    format!("`{name}` takes {wanted}, not {}", applied.args.len()),
                ))
            }
            _ if args.contains(&Type::Error) => Type::Error,
            Some(Head::Generic(adt)) => Type::adt(adt, args),
            Some(Head::Handle(adt)) => Type::Handle(adt, args.into()),
            Some(Head::Interface(id)) => Type::Interface(id, args.into()),
            _ => Type::Error,
        }
    }

    /// The interface that a name in an `extends`, `implements` or `where` clause means.
    pub fn interface(&mut self, ident: Ident) -> Option<InterfaceId> {
        let (name, span, decls) = (self.decls.text(ident), ident.span, self.decls);
        let is_interface = |item| matches!(item, Item::Interface(_));
        if let Some(&Entry { item: Item::Interface(id), .. }) = decls.lookup(span.file, name, is_interface).first() {
            self.findings.mentions.push((span, Item::Interface(id)));
            return Some(id);
        }
        self.refuse(match decls.hidden(span.file, name, is_interface) {
            Some(entry) => decls.hidden_error(Code::UNKNOWN_INTERFACE, span, name, &entry),
            None => {
                let diagnostic = error(Code::UNKNOWN_INTERFACE, span, format!("unknown interface `{name}`"));
                suggest(diagnostic, name, decls.visible_names(span.file, is_interface))
            }
        });
        None
    }

    /// A type that the parser took for the next interface, in `implements Pair with A, B`.
    pub fn continued_argument(&mut self, applied: &ast::Applied) -> Type {
        match applied.args.is_empty() {
            true => self.path(&applied.path).map_or(Type::Error, |head| self.unapplied(head, applied.span)),
            false => self.applied(applied),
        }
    }

    /// An interface with the associated types that are written for it, which may be too few.
    pub fn applied_interface(&mut self, applied: &ast::Applied) -> Option<(InterfaceId, Vec<Type>)> {
        let mut args = self.arguments(applied);
        let id = self.interface(*applied.path.segments.last()?)?;
        let wanted = self.decls.interfaces[id].common_args.len();
        if args.len() > wanted {
            let name = &self.decls.program.interfaces[id].name;
            let message = format!("`{name}` has {}, not {}", counted(wanted, "associated type"), args.len());
            self.refuse(error(Code::TOO_MANY_ASSOCIATED_TYPES, applied.span, message));
            args.truncate(wanted);
        }
        Some((id, args))
    }
}

impl Declarations<'_> {
    pub fn is_record(&self, adt: AdtId) -> bool {
        matches!(self.program.adts[adt].kind, crate::hir::AdtKind::Record { .. })
    }

    pub fn owner_name(&self, owner: Owner) -> &str {
        match owner {
            Owner::Interface(id) => &self.program.interfaces[id].name,
            Owner::Type(TypeConstructor::Adt(adt) | TypeConstructor::Handle(adt)) => &self.program.adts[adt].name,
            Owner::Type(TypeConstructor::Int) => "int",
            Owner::Type(TypeConstructor::Float) => "float",
            Owner::Type(TypeConstructor::Bool) => "bool",
            Owner::Type(TypeConstructor::Tuple(_)) => "tuple",
        }
    }
}
