//! The types of `async`, `await`, `spawn` and messages. What may cross between threads is checked on MIR.

use maxon_syntax::ast::{self, Attribute, Supervision};
use maxon_syntax::{Code, Diagnostic, Span};

use super::arguments::{Selected, Site};
use super::coerce::Slot;
use super::methods::Candidate;
use super::{Checker, Operation};
use crate::decl::{Head, Item, member};
use crate::findings::{error, suggest};
use crate::hir::{self, AdtId, Callee, Conversion, ExprId, ExprKind, FunctionId, Type};

impl<'d> Checker<'d, '_> {
    pub(super) fn start_coroutine(&mut self, written: ast::ExprId, span: Span) -> ExprId {
        let Operation { id, throws } = self.operation(self.without_parentheses(written), None);
        let is_direct = |call: &hir::Call| matches!(call.callee, Callee::Function(callee, _) if !self.decls.program.functions[callee].has_receiver);
        match &self.exprs[id].kind {
            _ if self.is_faulty(id) => id,
            ExprKind::Call(call) if is_direct(call) => {
                let ty = self.decls.known.promise_of(self.ty(id).clone(), throws);
                self.exprs[id] = hir::Expr { kind: ExprKind::Async(call.clone()), ty, span };
                id
            }
            _ => {
                let diagnostic =
                    error(Code::UNSUPPORTED, span, "`async` starts only a call of a function or a static method");
                self.fail(diagnostic.with_help("declare a function that does the work, and start that"))
            }
        }
    }

    /// The result and the error of a promise.
    fn outcome(&mut self, promise: ExprId, span: Span) -> Option<(Type, Option<Type>)> {
        match self.ty(promise) {
            Type::Adt(adt, args, _) if *adt == self.decls.known.promise => {
                return Some((args[0].clone(), Some(args[1].clone()).filter(|error| *error != Type::Never)));
            }
            Type::Error => {}
            other => {
                let diagnostic = error(
                    Code::TYPE_MISMATCH,
                    span,
                    format!("only a promise can be awaited, not `{}`", self.show(other)),
                );
                self.report(diagnostic.with_help("`async` before a call gives a promise"));
            }
        }
        None
    }

    pub(super) fn await_promise(&mut self, written: ast::ExprId, span: Span) -> Operation {
        let promise = self.value(written, None);
        match self.outcome(promise, span) {
            Some((result, throws)) => Operation { id: self.node(ExprKind::Await(promise), result, span), throws },
            None => self.faulty(span).into(),
        }
    }

    pub(super) fn await_any(&mut self, promises: ExprId, site: &Site<'_>) -> ExprId {
        let known = &self.decls.known;
        if known.element_of(self.ty(promises)).and_then(Type::adt_id) != Some(known.promise)
            && !self.is_faulty(promises)
        {
            let message = format!("`awaitAny` takes an array of promises, not `{}`", self.show_type_of(promises));
            return self.fail(error(Code::TYPE_MISMATCH, site.name.span, message));
        }
        self.node(ExprKind::AwaitAny(promises), Type::INT, site.span)
    }

    pub(super) fn await_within(&mut self, promise: ExprId, time: ExprId, span: Span) -> ExprId {
        self.outcome(promise, self.span(promise));
        let time = self.coerce(time, &self.decls.aliased(self.decls.known.milliseconds), Slot::Checked);
        self.node(ExprKind::AwaitWithin(promise, time), Type::Bool, span)
    }

    pub(super) fn spawn(&mut self, written: ast::ExprId, supervision: Supervision, span: Span) -> Operation {
        self.try_spawn(written, supervision, span).unwrap_or_else(|diagnostic| self.fail(*diagnostic).into())
    }

    fn try_spawn(
        &mut self,
        written: ast::ExprId,
        supervision: Supervision,
        span: Span,
    ) -> Result<Operation, Box<Diagnostic>> {
        let decls = self.decls;
        let not_a_factory = |why: &str| {
            Box::new(error(
                Code::INVALID_SPAWN,
                span,
                format!("`spawn` needs a static function that returns its own type, {why}"),
            ))
        };
        let form = || not_a_factory("as in `spawn Counter.create()`");
        let ast::ExprKind::Call(callee, args) = &self.ast[written].kind else { return Err(form()) };
        let ast::ExprKind::Member(base, name) = self.ast[*callee].kind else { return Err(form()) };
        let ast::ExprKind::Name(type_name) = self.ast[base].kind else { return Err(form()) };
        let type_name = ast::Ident { name: type_name, span: self.ast[base].span };
        if decls.text(type_name) == "Self" {
            return Err(Box::new(
                error(Code::UNSUPPORTED, span, "`spawn` cannot start `Self`").with_help("name the type"),
            ));
        }
        let (ty, service) = match self.resolver().name(type_name) {
            Some(Head::Type(Type::Error)) => return Ok(self.faulty(span).into()),
            Some(head @ (Head::Generic(adt) | Head::Type(Type::Adt(adt, ..)))) if decls.is_record(adt) => {
                (self.resolver().unapplied(head, span), adt)
            }
            _ => return Err(not_a_factory(&format!("and `{}` is no record type", decls.text(type_name)))),
        };
        let methods = self.methods(&ty, decls.text(name));
        let is_factory = |it: &Candidate<'_>| !it.has_receiver && it.declared_result().adt_id() == Some(service);
        if methods.usable.is_empty() && !methods.hidden.is_empty() {
            return Err(Box::new(self.no_method(&ty, name, &methods)));
        }
        let factories: super::methods::Candidates<'_> = methods.usable.into_iter().filter(is_factory).collect();
        if factories.is_empty() {
            return Err(not_a_factory(&format!("and `{}` is none", self.quote(self.ast[*callee].span))));
        }
        self.why_not_a_service(service, span).map_or(Ok(()), |diagnostic| Err(Box::new(diagnostic)))?;
        let unsupported = |message: &str| Err(Box::new(error(Code::UNSUPPORTED, name.span, message)));
        if factories.len() > 1 && ty.is_open() {
            return unsupported("the factory of a generic service cannot be overloaded");
        }
        let site = Site { name, args, hint: None, span };
        let Some(Selected { callee, args }) = self.select(factories, &site) else {
            return Ok(self.faulty(span).into());
        };
        let (state, throws) = (callee.result(), callee.throws());
        if state.is_open() || state.is_generic() {
            return unsupported(
                "the factory's arguments must fix every type argument of a service, to a concrete type",
            );
        }
        if state.args().iter().any(|arg| matches!(arg, Type::Interface(..))) {
            return unsupported("a generic service cannot be spawned over an interface type");
        }
        if supervision == Supervision::Restarts && !self.in_library() {
            args.iter().find_map(|arg| self.why_not_repeatable(arg.value)).map_or(Ok(()), |it| Err(Box::new(it)))?;
        }
        self.findings.mentions.push((name.span, callee.item));
        let handle = Type::Handle(service, state.args().to_vec().into());
        Ok(Operation {
            id: self.node(ExprKind::Spawn(callee.into_call(args, name.span), supervision), handle, span),
            throws,
        })
    }

    /// Each life of a supervised service gets clones of its factory's arguments.
    fn why_not_repeatable(&self, argument: ExprId) -> Option<Diagnostic> {
        self.decls.clone_obstacle(self.ty(argument))?;
        let message =
            format!("a `{}` cannot be cloned, so it cannot start a supervised service", self.show_type_of(argument));
        Some(
            error(Code::UNSUPPORTED, self.span(argument), message)
                .with_note("after a panic the factory runs again, on clones of its first arguments")
                .with_help("pass what is needed to make it, such as a port or a path, and make it in the factory"),
        )
    }

    /// For a library function that gives clones of its first argument to services, as `HttpServer.serve` does.
    pub(super) fn why_not_spawnable(&self, callee: &Candidate<'_>, args: &[hir::Arg]) -> Option<Diagnostic> {
        let Item::Function(id) = callee.item else { return None };
        let function = &self.decls.program.functions[id];
        let argument = args.get(1).filter(|_| function.attributes.contains(&Attribute::SpawnsArgument))?.value;
        let given = match self.exprs[argument].kind {
            ExprKind::Convert(Conversion::ToInterface, conformer) => conformer,
            _ => argument,
        };
        self.decls.send_obstacle(self.ty(given))?;
        let (shown, name) = (self.show_type_of(given), &function.name);
        Some(
            error(
                Code::UNSUPPORTED,
                self.span(argument),
                format!("a `{shown}` cannot be cloned and sent, as `{name}` needs"),
            )
            .with_note(
                "it holds something that stays on its green thread, such as a socket, a file, a channel or a promise",
            )
            .with_help("keep that in a service, and hold the service's handle instead"),
        )
    }

    fn why_not_a_service(&self, service: AdtId, span: Span) -> Option<Diagnostic> {
        let (decls, declared) = (self.decls, &self.decls.adts[service]);
        if let Some(bound) = decls.scopes[declared.scope].conditions.first() {
            let diagnostic = error(Code::UNSUPPORTED, span, "a type with a `where` clause cannot be a service");
            return Some(diagnostic.with_label(bound.span, "the constraint"));
        }
        let mut seen = rustc_hash::FxHashMap::default();
        declared.messages.iter().map(|&id| &decls.program.functions[id]).find_map(|message| {
            if let Some(first) = seen.insert(&message.name, message.span) {
                let diagnostic =
                    error(Code::UNSUPPORTED, span, format!("the message `{}` cannot be overloaded", message.name));
                return Some(diagnostic.with_label(first, "one").with_label(message.span, "another"));
            }
            if message.type_param_count as usize > decls.scopes[declared.scope].params.len() {
                let diagnostic = error(
                    Code::UNSUPPORTED,
                    span,
                    format!("the message `{}` cannot have type parameters", message.name),
                );
                return Some(
                    diagnostic
                        .with_label(message.span, "declared here")
                        .with_help("make the method private, so that it is no message"),
                );
            }
            let stays = |ty: &Type| {
                matches!(ty, Type::Function(..) | Type::Param(_)) || ty.adt_id() == Some(decls.known.promise)
            };
            let param = message.params[1..].iter().find(|param| param.ty.contains(&stays))?;
            let shown = decls.show(&param.ty, &decls.scopes[declared.scope]);
            Some(
                error(
                    Code::UNSENDABLE_PARAMETER,
                    span,
                    format!("a `{shown}` cannot cross a message, and `{}` takes one", message.name),
                )
                .with_label(param.span, "this parameter")
                .with_help("send plain data instead, or make the method private so that it is no message"),
            )
        })
    }

    /// A call on a handle.
    pub(super) fn send(&mut self, handle: ExprId, service: AdtId, site: &Site<'_>) -> ExprId {
        let (decls, name, ty) = (self.decls, self.decls.text(site.name), self.ty(handle).clone());
        self.reach_into(service, site.span);
        let Some(message) = self.message_named(service, name) else {
            let (kind, result) = match name {
                member::SHUTDOWN => (ExprKind::Shutdown(handle), Type::Unit),
                member::CLONE => (ExprKind::Clone(handle), ty),
                _ => {
                    self.report(self.no_message(service, site.name));
                    return self.abandon(site.args, site.span);
                }
            };
            self.builtin_arguments(site, []);
            return self.node(kind, result, site.span);
        };
        let candidate = Candidate::function(decls, message, ty.args().to_vec(), 0);
        let (result, throws) = (candidate.result(), candidate.throws());
        if result.is_open() && ty.is_open() {
            let shown = self.show(&ty);
            let diagnostic = error(
                Code::GENERIC_REPLY,
                site.name.span,
                format!("a bare `{shown}` does not say what `{name}` returns"),
            );
            return self.fail(diagnostic.with_help(format!("use an alias: `typealias Name = {shown} with …`")));
        }
        let Some(Selected { callee, mut args }) = self.select([candidate].into(), site) else {
            return self.faulty(site.span);
        };
        self.findings.mentions.push((site.name.span, callee.item));
        args.insert(0, hir::Arg { position: 0, value: handle });
        let reply = match (result, throws) {
            (Type::Unit, None) => Type::Unit,
            (result, throws) => decls.known.promise_of(result, Some(decls.known.reply_error(throws))),
        };
        self.node(ExprKind::Send(callee.into_call(args, site.name.span)), reply, site.span)
    }

    fn message_named(&self, service: AdtId, name: &str) -> Option<FunctionId> {
        let is_named = |id: &FunctionId| self.decls.program.functions[*id].name.rsplit('.').next() == Some(name);
        self.decls.adts[service].messages.iter().copied().find(is_named)
    }

    fn no_message(&self, service: AdtId, ident: ast::Ident) -> Diagnostic {
        let (decls, name) = (self.decls, self.decls.text(ident));
        let message = format!("`{name}` is not a message of `{}`", decls.program.adts[service].name);
        let diagnostic = error(Code::NOT_A_MESSAGE, ident.span, message);
        match decls.members(service.into(), name).iter().find(|entry| matches!(entry.item, Item::Function(_))) {
            Some(entry) => {
                diagnostic.with_label(entry.span, "declared here").with_help("only an exported instance method is one")
            }
            None => suggest(diagnostic, name, self.member_names(&Type::adt(service, []))),
        }
    }
}
