//! What names and selections mean in an expression: `x`, `self`, `a.b` and `t.0`.

use maxon_syntax::ast::{self, Ident, Visibility};
use maxon_syntax::{Code, Diagnostic, Span};

use super::{Checker, Context};
use crate::decl::{Entries, Entry, Head, Item, Owner, Source, member};
use crate::findings::{error, suggest};
use crate::hir::{AdtId, Expr, ExprId, ExprKind, Field, GlobalId, Type};

/// What stands before a dot.
pub(super) enum Base {
    Value(ExprId),
    Type(Head),
}

impl<'d, 'a> Checker<'d, 'a> {
    pub(super) fn name(&mut self, ident: Ident, hint: Option<&Type>) -> ExprId {
        if let Some(value) = self.variable(ident) {
            return value;
        }
        let (decls, name) = (self.decls, self.decls.text(ident));
        let mut functions = decls.lookup(self.scope.file, name, Item::is_function);
        if functions.is_empty() && decls.outer_param_count(self.scope_id) == 0 {
            functions = self.scope.owner.map(|owner| self.static_functions(owner, name)).unwrap_or_default();
        }
        if functions.is_empty() {
            self.unknown_name(ident)
        } else {
            self.function_value(&functions, &[], hint, ident.span)
        }
    }

    /// The local, field of `self` or global of this name, if there is one.
    pub(super) fn variable(&mut self, ident: Ident) -> Option<ExprId> {
        self.offer_scope(ident.span);
        if let Some(local) = self.locals.find(ident.name) {
            return Some(self.read(local, ident.span));
        }
        let name = self.decls.text(ident);
        if self.own_field(name).is_some() {
            let receiver = self.self_value(ident.span);
            return Some(self.field(receiver, ident, ident.span));
        }
        let found = self.globals_named(name);
        (!found.is_empty()).then(|| self.global_among(&found, ident.span))
    }

    /// The statics of the enclosing type that have this name, or else the nearest top-level variables.
    pub(super) fn globals_named(&self, name: &'a str) -> Entries {
        let members = self.scope.owner.map_or(&[][..], |owner| self.decls.members(owner, name));
        match members.iter().find(|entry| entry.item.is_global() && self.decls.can_see(self.scope.file, entry)) {
            Some(&entry) => Entries::from_elem(entry, 1),
            None => self.decls.lookup(self.scope.file, name, Item::is_global),
        }
    }

    /// The field of the receiver that a bare name would mean.
    pub(super) fn own_field(&self, name: &str) -> Option<&'d Field> {
        let adt = self.locals.arena[self.locals.receiver?].ty.adt_id()?;
        let position = *self.decls.adts[adt].positions.get(name)?;
        self.decls.fields(adt).get(position as usize).filter(|_| self.can_reach_field(adt, position))
    }

    fn unknown_name(&mut self, ident: Ident) -> ExprId {
        let (decls, name, span) = (self.decls, self.decls.text(ident), ident.span);
        let own_fields = self.scope.owner.and_then(Owner::adt).map_or(&[][..], |adt| decls.fields(adt));
        let diagnostic = match self.resolver().name(ident) {
            Some(Head::Type(Type::Error)) => return self.faulty(span),
            Some(_) => error(Code::NO_USABLE_VALUE, span, format!("`{name}` is a type or a directory, not a value")),
            None if own_fields.iter().any(|field| field.name == name) && self.locals.receiver.is_none() => {
                error(Code::NO_USABLE_VALUE, span, format!("`{name}` is a field, and there is no `self` here"))
            }
            None if let Some(entry) = decls.hidden(span.file, name, |_| true) => {
                decls.hidden_error(Code::NO_USABLE_VALUE, span, name, &entry)
            }
            None if self.ast.damaged => return self.faulty(span),
            None => {
                let near = self.locals.names().chain(own_fields.iter().map(|field| field.name.as_str()));
                let names = near.chain(decls.visible_names(span.file, |_| true));
                suggest(error(Code::NO_USABLE_VALUE, span, format!("unknown name `{name}`")), name, names)
            }
        };
        self.fail(diagnostic)
    }

    pub(super) fn self_value(&mut self, span: Span) -> ExprId {
        match self.locals.receiver {
            Some(receiver) => self.read(receiver, span),
            None => self.fail(error(Code::UNEXPECTED_TOKEN, span, "`self` means nothing outside an instance method")),
        }
    }

    fn global_among(&mut self, found: &[Entry], span: Span) -> ExprId {
        match found {
            [Entry { item: Item::Global(id), .. }, rest @ ..]
                if rest.iter().all(|it| it.span.file == found[0].span.file) =>
            {
                self.global(*id, span)
            }
            _ => self.fail(self.decls.ambiguity_error(Code::AMBIGUOUS_FUNCTION, span, self.quote(span), found)),
        }
    }

    fn global(&mut self, id: GlobalId, span: Span) -> ExprId {
        let (declared, global) = (&self.decls.globals[id], &self.decls.program.globals[id]);
        self.findings.mentions.push((span, Item::Global(id)));
        if !declared.is_typed {
            self.findings.blocked_on.push(Item::Global(id));
            return self.faulty(span);
        }
        if let Some(constant) = declared.constant {
            let folded = self.constant_node(constant, global.ty.clone(), span);
            self.mark(folded).folded = Some(id);
            return folded;
        }
        self.node(ExprKind::Global(id), global.ty.clone(), span)
    }

    /// An initialiser names only scalar constants, except that a static's may name other statics.
    pub(super) fn refuse_other_globals(&mut self, own: GlobalId) {
        let decls = self.decls;
        let is_static = |id: GlobalId| decls.scopes[decls.globals[id].scope].owner.is_some();
        let refusal = |expr: &Expr| {
            let ExprKind::Global(id) = expr.kind else { return None };
            let global = &decls.program.globals[id];
            let is_allowed = (!global.mutable && decls.is_scalar(&global.ty)) || (is_static(own) && is_static(id));
            (!is_allowed).then(|| {
                error(
                    Code::NO_USABLE_VALUE,
                    expr.span,
                    format!("an initialiser cannot name `{}`, which is no scalar constant", global.name),
                )
                .with_label(global.span, "declared here")
                .with_help("read it in a function that returns a record, and call that")
            })
        };
        if self.is_sound() {
            self.findings.diagnostics.extend(self.exprs.values().filter_map(refusal));
        }
    }

    /// What `name` is selected from.
    pub(super) fn base(&mut self, written: ast::ExprId, name: Ident) -> Base {
        let base = self.value_or_type(written);
        self.offer_members(&base, name);
        base
    }

    fn value_or_type(&mut self, written: ast::ExprId) -> Base {
        let span = self.ast[written].span;
        match self.ast[written].kind {
            ast::ExprKind::Name(name) => {
                let ident = Ident { name, span };
                if let Some(value) = self.variable(ident) {
                    return Base::Value(value);
                }
                let head = match self.decls.text(ident) {
                    "int" => Some(Head::Type(Type::INT)),
                    "float" => Some(Head::Type(Type::FLOAT)),
                    "bool" => Some(Head::Type(Type::Bool)),
                    _ => self.resolver().name(ident),
                };
                head.map_or_else(|| Base::Value(self.name(ident, None)), Base::Type)
            }
            ast::ExprKind::Member(outer, name) if !matches!(self.ast[outer].kind, ast::ExprKind::SelfValue) => {
                let checked = self.nested(span, |this| match this.base(outer, name) {
                    Base::Value(value) => Base::Value(this.field(value, name, span)),
                    Base::Type(head) if this.has_static_value(&head, name) => {
                        Base::Value(this.static_value(head, name, None, span))
                    }
                    Base::Type(head) => match this.resolver().nested(&head, name) {
                        Some(inner) => Base::Type(inner),
                        None => Base::Value(this.static_value(head, name, None, span)),
                    },
                });
                checked.unwrap_or_else(Base::Value)
            }
            _ => Base::Value(self.value(written, None)),
        }
    }

    pub(super) fn member(&mut self, base: ast::ExprId, name: Ident, hint: Option<&Type>, span: Span) -> ExprId {
        if let Some(preset) = self.read_preset_field(base, name, span) {
            return preset;
        }
        if let Some(property) = self.property_of_bare_case(base, name, span) {
            return property;
        }
        match self.base(base, name) {
            Base::Value(value) => self.field(value, name, span),
            Base::Type(head) => self.static_value(head, name, hint, span),
        }
    }

    /// Whether `head.name` is a case or a global.
    pub(super) fn has_static_value(&self, head: &Head, name: Ident) -> bool {
        let (decls, name) = (self.decls, self.decls.text(name));
        let adt = match head {
            Head::Namespace(path) => return !decls.lookup_in(self.scope.file, path, name, Item::is_global).is_empty(),
            Head::Generic(adt) | Head::Type(Type::Adt(adt, ..)) => *adt,
            _ => return false,
        };
        let is_case = !decls.is_record(adt) && decls.adts[adt].positions.contains_key(name);
        is_case || decls.members(adt.into(), name).iter().any(|entry| entry.item.is_global())
    }

    /// `Type.name` or `directory.name`, without a call.
    pub(super) fn static_value(&mut self, head: Head, ident: Ident, hint: Option<&Type>, span: Span) -> ExprId {
        let (decls, name) = (self.decls, self.decls.text(ident));
        if let Head::Namespace(path) = &head {
            let found = decls.lookup_in(span.file, path, name, |item| item.is_global() || item.is_function());
            return match found.first() {
                Some(entry) if entry.item.is_global() => self.global_among(&found, span),
                Some(_) => self.function_value(&found, &[], hint, span),
                None => self.fail(self.not_in_namespace(Code::NO_USABLE_VALUE, path, ident)),
            };
        }
        let ty = self.resolver().unapplied(head, span);
        let Some(owner) = ty.constructor().map(Owner::Type) else {
            return self.no_static_member(&ty, ident, Code::NO_STATIC_MEMBER);
        };
        if let Some(value) = ty.adt_id().and_then(|adt| self.static_enum_value(adt, ident, span)) {
            return value;
        }
        match decls.members(owner, name).iter().find(|entry| entry.item.is_global()) {
            Some(entry) if decls.can_see(span.file, entry) => return self.global_among(&[*entry], span),
            Some(entry) => return self.fail(decls.hidden_error(Code::PRIVATE_TO_FILE, ident.span, name, entry)),
            None => {}
        }
        match self.static_functions(owner, name) {
            functions if functions.is_empty() => self.no_static_member(&ty, ident, Code::NO_STATIC_MEMBER),
            functions => self.function_value(&functions, ty.args(), hint, span),
        }
    }

    fn static_functions(&self, owner: Owner, name: &'a str) -> Entries {
        let is_static = |entry: &&Entry| {
            matches!(entry.item, Item::Function(id) if !self.decls.program.functions[id].has_receiver)
                && self.decls.can_see(self.scope.file, entry)
        };
        self.decls.members(owner, name).iter().filter(is_static).copied().collect()
    }

    pub(super) fn not_in_namespace(&self, code: Code, path: &str, ident: Ident) -> Diagnostic {
        let (decls, name) = (self.decls, self.decls.text(ident));
        match decls
            .hidden(ident.span.file, name, |_| true)
            .filter(|it| decls.files[it.span.file.index()].directory == path)
        {
            Some(entry) => decls.hidden_error(Code::PRIVATE_TO_FILE, ident.span, name, &entry),
            None => error(code, ident.span, format!("no file in the directory `{path}` declares `{name}`")),
        }
    }

    /// `code` applies to a record.
    pub(super) fn no_static_member(&mut self, ty: &Type, ident: Ident, code: Code) -> ExprId {
        let (decls, name, shown) = (self.decls, self.decls.text(ident), self.show(ty));
        let cases = ty.adt_id().map_or(&[][..], |adt| decls.cases(adt));
        let members = ty.constructor().map_or(&[][..], |it| decls.members(Owner::Type(it), name));
        let diagnostic = match name {
            _ if *ty == Type::Error => return self.faulty(ident.span),
            _ if members.iter().any(|entry| entry.item.is_function()) => {
                error(code, ident.span, format!("`{name}` is an instance method of `{shown}`"))
                    .with_help(format!("call it on a value: `value.{name}(…)`"))
            }
            _ if cases.is_empty() => error(code, ident.span, format!("`{shown}` has no static member `{name}`")),
            member::ALL_CASES => {
                error(Code::NO_SUCH_MEMBER, ident.span, "a union has no `allCases`, because its cases need payloads")
                    .with_help(format!("use `{shown}.unionCases.allCases` or `{shown}.allCaseNames`"))
            }
            member::FROM_RAW_VALUE => {
                error(Code::UNKNOWN_CASE, ident.span, format!("a `{shown}` cannot be made from a raw value"))
            }
            _ => error(Code::UNKNOWN_CASE, ident.span, format!("`{shown}` has no case `{name}`")),
        };
        let names = cases.iter().map(|case| case.name.as_str()).chain(self.member_names(ty));
        self.fail(if diagnostic.help.is_some() { diagnostic } else { suggest(diagnostic, name, names) })
    }

    /// Notes that this file looks inside a type, which counts as using it.
    pub(super) fn reach_into(&mut self, adt: AdtId, span: Span) {
        let declared = &self.decls.program.adts[adt];
        if !declared.is_library && declared.span.file != span.file {
            self.findings.mentions.push((Span { end: span.start, ..span }, Item::Adt(adt)));
        }
    }

    pub(super) fn can_reach_field(&self, adt: AdtId, position: u32) -> bool {
        let (decls, home) = (self.decls, self.decls.program.adts[adt].span.file);
        match decls.adts[adt].fields.get(position as usize).map(|field| field.visibility) {
            Some(Visibility::Private) if decls.is_library(home) => self.in_library(),
            Some(Visibility::Private) => self.scope.owner == Some(adt.into()),
            Some(Visibility::Module) => decls.is_within(self.scope.file, home),
            _ => true,
        }
    }

    /// `value.name`, without a call.
    pub(super) fn field(&mut self, value: ExprId, ident: Ident, span: Span) -> ExprId {
        let (decls, name, ty) = (self.decls, self.decls.text(ident), self.ty(value).clone());
        if let Some(property) = self.case_property(value, ident, span) {
            return property;
        }
        let (adt, args, brand) = match &ty {
            Type::Error => return self.faulty(span),
            Type::Adt(adt, ..) if *adt == decls.known.promise && name == member::INNER => {
                return self.node(ExprKind::PromiseToken(value), Type::INT, span);
            }
            Type::Tuple(_) if let Some(Ok(position)) = name.strip_prefix('_').map(str::parse) => {
                return self.element(value, position, span);
            }
            Type::Adt(adt, args, brand) if decls.is_record(*adt) => (*adt, args, *brand),
            _ => {
                let is_own_case =
                    matches!(self.exprs[value].kind, ExprKind::Local(it) if Some(it) == self.locals.receiver);
                return self.no_field(
                    if is_own_case && ty.adt_id().is_some() { Code::UNSUPPORTED } else { Code::NO_SUCH_MEMBER },
                    &ty,
                    ident,
                );
            }
        };
        let Some(&position) = decls.adts[adt].positions.get(name) else {
            return self.no_field(Code::UNKNOWN_FIELD, &ty, ident);
        };
        let (field, declared) = (&decls.fields(adt)[position as usize], &decls.program.adts[adt]);
        self.reach_into(adt, span);
        let record = Entry { item: Item::Adt(adt), visibility: decls.adts[adt].ast.visibility, span: declared.span };
        if !declared.is_library && !decls.can_see(span.file, &record) {
            return self.fail(decls.hidden_error(Code::NO_SUCH_MEMBER, ident.span, &declared.name, &record));
        }
        if !self.can_reach_field(adt, position) {
            let diagnostic = match decls.adts[adt].fields[position as usize].visibility {
                Visibility::Module => error(
                    Code::PRIVATE_TO_MODULE,
                    ident.span,
                    format!("the field `{name}` is private to its directory"),
                ),
                _ => error(
                    Code::PRIVATE_FIELD,
                    ident.span,
                    format!("the field `{name}` is private to `{}`", declared.name),
                ),
            };
            if declared.is_library {
                return self.fail(diagnostic);
            }
            let help = format!("declare it with `export`, or reach it through a method of `{}`", declared.name);
            return self.fail(
                diagnostic
                    .with_label(field.span, "declared here")
                    .with_help(help)
                    .with_fix(decls.add_export(field.span)),
            );
        }
        if matches!((self.context, &self.exprs[value].kind), (Context::Initializer(_), ExprKind::Global(_))) {
            let diagnostic = error(Code::UNSUPPORTED, span, "an initialiser cannot read a field of another global");
            return self.fail(diagnostic.with_help("give the value a constant of its own, and use that in both"));
        }
        self.node(ExprKind::Field(value, position), field.ty.instantiate(args, brand), span)
    }

    fn no_field(&mut self, code: Code, ty: &Type, ident: Ident) -> ExprId {
        let name = self.decls.text(ident);
        let diagnostic = error(code, ident.span, format!("`{}` has no field `{name}`", self.show(ty)));
        let fields = ty.adt_id().map_or(&[][..], |adt| self.decls.fields(adt));
        self.fail(match self.methods(ty, name).usable.is_empty() {
            true => suggest(diagnostic, name, fields.iter().map(|field| field.name.as_str())),
            false => diagnostic.with_help(format!("it is a method: write `{name}()`")),
        })
    }

    pub(super) fn element(&mut self, tuple: ExprId, position: u32, span: Span) -> ExprId {
        match self.ty(tuple) {
            Type::Tuple(types) if let Some(ty) = types.get(position as usize) => {
                self.node(ExprKind::Field(tuple, position), ty.clone(), span)
            }
            Type::Error => self.faulty(span),
            other => {
                let code = if matches!(other, Type::Tuple(_)) { Code::UNKNOWN_FIELD } else { Code::NO_SUCH_MEMBER };
                self.fail(error(code, span, format!("`{}` has no element {position}", self.show(other))))
            }
        }
    }

    /// Whether this is the compiler's own code for an enum, or a raw value that it checks.
    pub(super) fn is_derived(&self) -> bool {
        matches!(self.context, Context::Function(id) if matches!(self.decls.functions[id].source, Source::Derived(..)))
    }
}
