//! The forms of a call: `f(…)`, `value.f(…)`, `Type.f(…)`, `directory.f(…)` and a call of a function value.

use maxon_syntax::ast::{self, Ident};
use maxon_syntax::{Code, Diagnostic, Span};

use super::arguments::{Selected, Site};
use super::coerce::Slot;
use super::methods::{Candidate, Candidates};
use super::names::Base;
use super::{Checker, Context, Operation, in_order};
use crate::decl::{Entry, Head, Item, Owner, member};
use crate::findings::{counted, error, suggest};
use crate::hir::{self, Callee, ExprId, ExprKind, Type};

impl<'d> Checker<'d, '_> {
    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        args: &[ast::Arg],
        hint: Option<&Type>,
        span: Span,
    ) -> Operation {
        let site = |name| Site { name, args, hint, span };
        match self.ast[callee].kind {
            ast::ExprKind::Name(name) => self.bare_call(&site(Ident { name, span: self.ast[callee].span })),
            ast::ExprKind::Member(base, name) => match self.base(base, name) {
                Base::Value(receiver) => self.method_call(receiver, &site(name)),
                Base::Type(head) => self.static_call(head, &site(name)),
            },
            _ => {
                let function = self.value(callee, None);
                self.value_call(function, args, span).into()
            }
        }
    }

    /// Checks the arguments of a call that has already failed, for the faults of their own.
    pub(super) fn abandon(&mut self, args: &[ast::Arg], span: Span) -> ExprId {
        for arg in args {
            self.argument_value(arg.value, Some(&Type::Error));
        }
        self.faulty(span)
    }

    fn bare_call(&mut self, site: &Site<'_>) -> Operation {
        let (decls, name) = (self.decls, self.decls.text(site.name));
        let local = self.locals.find(site.name.name).map(|local| &self.locals.arena[local].ty);
        let holds_function = |ty: &Type| matches!(ty, Type::Function(..) | Type::Error);
        let mut candidates = Candidates::new();
        let mut lacks_receiver = false;
        if !local.or(self.own_field(name).map(|field| &field.ty)).is_some_and(holds_function) {
            if let Some(owner) = self.scope.owner {
                candidates = self.methods(&decls.self_type(owner), name).usable;
                lacks_receiver = self.locals.receiver.is_none() && candidates.iter().any(|it| it.has_receiver);
                candidates.retain(|candidate| !candidate.has_receiver || self.locals.receiver.is_some());
                candidates.iter_mut().for_each(|it| it.rank = 2 * it.rank + u8::from(!it.has_receiver));
            }
            let free = self.free_functions(&decls.visible(self.scope.file, name, Item::is_function));
            // What the library adds to every conformer, such as `min`, hides no function that takes these arguments.
            if free.iter().any(|function| function.may_take(site.args.len())) {
                candidates.retain(|method| !self.is_library_extension(method));
            }
            candidates.extend(free);
        }
        if !candidates.is_empty() {
            return self.finish_call(None, candidates, site);
        }
        if let Some(function) = self.variable(site.name) {
            return self.value_call(function, site.args, site.span).into();
        }
        let span = site.name.span;
        let diagnostic = match decls.hidden(span.file, name, Item::is_function) {
            _ if lacks_receiver => error(
                Code::UNKNOWN_FUNCTION,
                span,
                format!("`{name}` is an instance method, and there is no `self` here"),
            ),
            Some(entry) => decls.hidden_error(Code::PRIVATE_TO_FILE, span, name, &entry),
            None if self.ast.damaged => return self.abandon(site.args, site.span).into(),
            None if !decls.lookup(span.file, name, Item::is_type).is_empty() => {
                error(Code::UNKNOWN_FUNCTION, span, format!("`{name}` is a type, not a function"))
                    .with_help(format!("call a static function, such as `{name}.create(…)`, or cast with `as {name}`"))
            }
            None => {
                let siblings =
                    self.scope.owner.into_iter().flat_map(|owner| self.member_names(&decls.self_type(owner)));
                let names = siblings.chain(decls.visible_names(span.file, Item::is_function));
                suggest(error(Code::UNKNOWN_FUNCTION, span, format!("unknown function `{name}`")), name, names)
            }
        };
        self.report(diagnostic);
        self.abandon(site.args, site.span).into()
    }

    fn is_library_extension(&self, method: &Candidate<'_>) -> bool {
        let Item::Function(id) = method.item else { return false };
        let owner = self.decls.scopes[self.decls.functions[id].scope].owner;
        self.decls.program.functions[id].is_library && matches!(owner, Some(Owner::Interface(_)))
    }

    fn free_functions(&self, found: &[Entry]) -> Candidates<'d> {
        /// Every member of the enclosing type comes before a free function.
        const FIRST_RANK: u8 = 8;
        let candidate = |entry: &Entry| {
            let Item::Function(id) = entry.item else { return None };
            Some(Candidate::function(
                self.decls,
                id,
                Vec::new(),
                FIRST_RANK + self.decls.distance(self.scope.file, entry),
            ))
        };
        found.iter().filter_map(candidate).collect()
    }

    fn method_call(&mut self, receiver: ExprId, site: &Site<'_>) -> Operation {
        let (name, ty) = (self.decls.text(site.name), self.ty(receiver).clone());
        match ty {
            Type::Error => return self.abandon(site.args, site.span).into(),
            Type::Handle(service, _) => return self.send(receiver, service, site).into(),
            _ => ty.adt_id().into_iter().for_each(|adt| self.reach_into(adt, site.span)),
        }
        let methods = self.methods(&ty, name);
        if let Some(builtin) = self.builtin_method(receiver, &methods, site) {
            return builtin.into();
        }
        if methods.usable.iter().any(|candidate| candidate.has_receiver) {
            let candidates = methods.usable.into_iter().filter(|candidate| candidate.has_receiver).collect();
            return self.finish_call(Some(receiver), candidates, site);
        }
        let is_field = |adt| self.decls.fields(adt).iter().any(|field| field.name == name);
        if ty.adt_id().is_some_and(|adt| is_field(adt) || (name == member::RAW_VALUE && !self.decls.is_record(adt))) {
            let function = self.field(receiver, site.name, Span { end: site.name.span.end, ..site.span });
            return self.value_call(function, site.args, site.span).into();
        }
        self.report(self.no_method(&ty, site.name, &methods));
        self.abandon(site.args, site.span).into()
    }

    pub(super) fn static_call(&mut self, head: Head, site: &Site<'_>) -> Operation {
        let (decls, name) = (self.decls, self.decls.text(site.name));
        if let Head::Type(Type::Adt(adt, ..)) = head
            && let Some(operation) = self.static_enum_call(adt, site)
        {
            return operation;
        }
        if self.has_static_value(&head, site.name) {
            let function = self.static_value(head, site.name, None, Span { end: site.name.span.end, ..site.span });
            return self.value_call(function, site.args, site.span).into();
        }
        if let Head::Namespace(path) = &head {
            let candidates = self.free_functions(&decls.lookup_in(self.scope.file, path, name, Item::is_function));
            if !candidates.is_empty() {
                return self.finish_call(None, candidates, site);
            }
            self.report(self.not_in_namespace(Code::UNKNOWN_FUNCTION, path, site.name));
            return self.abandon(site.args, site.span).into();
        }
        let ty = match head {
            // A generic function may need any instance, which no alias could name, so the call decides.
            Head::Generic(adt) if self.scope.outer.is_some() => {
                Type::adt(adt, decls.program.adts[adt].type_params.iter().map(|_| Type::Unbound))
            }
            _ => self.resolver().unapplied(head, site.span),
        };
        if let Some(builtin) = self.builtin_static(&ty, site) {
            return builtin.into();
        }
        let mut methods = self.methods(&ty, name);
        methods.usable.retain(|candidate| !candidate.has_receiver && !matches!(ty, Type::Interface(..)));
        if !methods.usable.is_empty() {
            return self.finish_call(None, methods.usable, site);
        }
        if methods.hidden.is_empty() && methods.unmet.is_none() && !matches!(ty, Type::Param(_)) {
            self.no_static_member(&ty, site.name, Code::UNKNOWN_FUNCTION);
        } else {
            self.report(self.no_method(&ty, site.name, &methods));
        }
        self.abandon(site.args, site.span).into()
    }

    /// Picks one of the candidates and calls it. One that needs a receiver and is given none gets `self`.
    pub(super) fn finish_call(
        &mut self,
        receiver: Option<ExprId>,
        candidates: Candidates<'d>,
        site: &Site<'_>,
    ) -> Operation {
        if let Some(call) = self.math_call(&candidates, site) {
            return call;
        }
        let Some(Selected { callee, mut args }) = self.select(candidates, site) else {
            return self.faulty(site.span).into();
        };
        self.findings.mentions.push((site.name.span, callee.item));
        if callee.has_receiver {
            let value = receiver.unwrap_or_else(|| self.self_value(site.name.span));
            args.insert(0, hir::Arg { position: 0, value });
        }
        let refusal =
            self.why_not_an_initializer(&callee, site).or_else(|| self.misuse_of_collection(&callee, &args, site));
        let refusal = refusal.or_else(|| self.why_not_spawnable(&callee, &args));
        match refusal.or_else(|| self.why_not_instantiated(&callee, site)) {
            Some(diagnostic) => self.fail(diagnostic).into(),
            None => self.call_node(callee, args, site.name.span, site.span),
        }
    }

    pub(super) fn why_not_an_initializer(&self, callee: &Candidate<'_>, site: &Site<'_>) -> Option<Diagnostic> {
        let (Context::Initializer(_), Item::Function(id)) = (self.context, callee.item) else { return None };
        let is_free = self.decls.scopes[self.decls.functions[id].scope].owner.is_none();
        let is_refused = callee.has_receiver
            || (is_free && self.decls.is_scalar(&callee.result()) && !self.decls.is_packed(&callee.result()));
        (is_refused && !self.locals.in_closure() && !self.in_library()).then(|| {
            error(
                Code::CALL_IN_INITIALIZER,
                site.span,
                format!("a global's initialiser cannot call `{}`", self.decls.text(site.name)),
            )
            .with_note("it may call a static function, or a free function that returns a record")
            .with_help("compute the value in `main`, or write it as a constant expression")
        })
    }

    /// Why the instance that a static call on a bare generic infers is not a valid one, if it is not.
    fn why_not_instantiated(&self, callee: &Candidate<'_>, site: &Site<'_>) -> Option<Diagnostic> {
        let Item::Function(id) = callee.item else { return None };
        let adt = self.decls.program.functions[id]
            .owner
            .filter(|_| !callee.has_receiver && !callee.outer_args().is_empty())?;
        let instance = Type::adt(adt, callee.outer_args().iter().cloned());
        let is_held = |position: u32| {
            let holds = |field: &hir::Field| field.ty.contains(&|ty| *ty == Type::Param(position));
            adt == self.decls.known.array || self.decls.fields(adt).iter().any(holds)
        };
        let open =
            callee.outer_args().iter().zip(0..).find(|&(arg, position)| *arg == Type::Unbound && is_held(position));
        match open.filter(|_| callee.result().is_open()) {
            Some((_, position)) => Some(self.unbound_error(adt, position, site.name.span)),
            None if callee.is_inferred => self.decls.unmet_constraint(&instance, self.scope, site.name.span),
            None => None,
        }
    }

    pub(super) fn unbound_error(&self, adt: hir::AdtId, position: u32, span: Span) -> Diagnostic {
        let hir::Adt { name, type_params, .. } = &self.decls.program.adts[adt];
        error(
            Code::UNFIXED_TYPE_PARAMETER,
            span,
            format!("nothing fixes `{}` of this `{name}`", type_params[position as usize]),
        )
        .with_help(format!("name the instance, as in `typealias Name = {name} with …`, and use that name"))
    }

    fn value_call(&mut self, function: ExprId, args: &[ast::Arg], span: Span) -> ExprId {
        let (ty, name_span) = (self.ty(function).clone(), self.span(function));
        let diagnostic = match (&ty, ty.args().split_last()) {
            (Type::Error, _) => return self.abandon(args, span),
            (Type::Function(..), _) if let Some(label) = args.first().and_then(|arg| arg.label) => {
                self.first_is_labelled(label).with_fix(self.remove_label(label, args[0].value))
            }
            (Type::Function(..), Some((result, inputs))) if inputs.len() == args.len() => {
                let check = |(arg, ty): (&ast::Arg, &Type)| {
                    let value = self.argument_value(arg.value, Some(ty));
                    self.coerce(value, ty, Slot::Checked)
                };
                let args = in_order(args.iter().zip(inputs).map(check));
                let call = hir::Call { callee: Callee::Value(function), args, throws: None, name_span };
                return self.node(ExprKind::Call(Box::new(call)), result.clone(), span);
            }
            (Type::Function(..), Some((_, inputs))) => {
                let wanted = counted(inputs.len(), "argument");
                error(
                    Code::ARGUMENT_COUNT,
                    name_span,
                    format!("`{}` takes {wanted}, not {}", self.quote(name_span), args.len()),
                )
            }
            _ => error(
                Code::UNKNOWN_FUNCTION,
                name_span,
                format!("`{}` is a `{}`, not a function", self.quote(name_span), self.show(&ty)),
            )
            .with_help("leave out the parentheses"),
        };
        self.report(diagnostic);
        self.abandon(args, span)
    }
}
