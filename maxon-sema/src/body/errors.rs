//! Throwing and catching: every error is handed to an `otherwise`, a try block or the caller.

use maxon_syntax::ast::{self, Handler, Ident, TryHandler};
use maxon_syntax::{Code, Span};

use super::coerce::Slot;
use super::{Checker, Context, Operation, in_order};
use crate::decl::Source;
use crate::entry::MAIN;
use crate::findings::error;
use crate::hir::{self, Conversion, ExprId, ExprKind, LocalKind, Type};
use crate::types::interchangeable;

/// The operations so far that throw into an open try block, each with its error type.
pub(super) type TryBlock = Vec<(ExprId, Type)>;

impl Checker<'_, '_> {
    /// An operation that is written without `try`.
    pub(super) fn unhandled(&mut self, operation: Operation) -> ExprId {
        let Operation { id, throws: Some(thrown) } = operation else { return operation.id };
        if let Some(block) = self.try_blocks.last_mut() {
            block.push((id, thrown));
            return id;
        }
        let (span, text) = (self.span(id), self.quote(self.span(id)));
        let passes_on = self.function().and_then(|it| it.throws.as_ref()) == Some(&thrown) || self.is_in_test();
        let diagnostic = match self.exprs[id].kind {
            _ if thrown == Type::Error || self.is_faulty(id) => return id,
            ExprKind::Binary(..) => {
                error(Code::MISSING_TRY, span, "this divisor may be zero, so the division needs `try`")
                    .with_help(format!("write `try ({text}) otherwise …`, or give the divisor a range without 0"))
            }
            _ => {
                let clause = if passes_on { "" } else { " otherwise …" };
                error(Code::MISSING_TRY, span, format!("this can throw `{}`, so it needs `try`", self.show(&thrown)))
                    .with_help(format!("write `try {text}{clause}`"))
            }
        };
        self.report(diagnostic.with_fix(self.add_try(id, passes_on)));
        id
    }

    fn is_in_test(&self) -> bool {
        let is_test = |id| matches!(self.decls.functions[id].source, Source::Test(_));
        matches!(self.context, Context::Function(id) if is_test(id)) && !self.locals.in_closure()
    }

    /// Sends an error on, to the enclosing try block or to the caller. `code` applies if the caller cannot take it.
    fn propagate(&mut self, id: ExprId, thrown: Type, code: Code, span: Span) {
        if let Some(block) = self.try_blocks.last_mut() {
            return block.push((id, thrown));
        }
        if self.is_in_test() {
            return self.convert_error(id, thrown, |this, error| this.test_failure(error, span));
        }
        let (function, shown) = (self.function(), self.show(&thrown));
        let diagnostic = match function.map(|function| (&function.name, &function.throws)) {
            _ if thrown == Type::Error => return,
            Some((_, Some(declared))) if interchangeable(declared, &thrown) => return,
            Some((name, Some(declared))) => {
                error(code, span, format!("this throws `{shown}`, but `{name}` throws `{}`", self.show(declared)))
                    .with_help("catch it with `otherwise`, and throw the function's own error there")
            }
            Some((name, None)) if name != MAIN => {
                error(Code::INVALID_TRY_OUTCOME, span, format!("this throws `{shown}`, but `{name}` does not throw"))
                    .with_help(format!("add `throws {shown}` to its signature, or catch the error with `otherwise`"))
            }
            _ => error(
                Code::INVALID_TRY_OUTCOME,
                span,
                format!("this throws `{shown}`, and nothing here can pass an error on"),
            )
            .with_help("catch it with `otherwise`"),
        };
        self.report(diagnostic);
    }

    /// What a test throws: the error's type and case, and the line that it left from.
    fn test_failure(&mut self, error: ExprId, span: Span) -> ExprId {
        let text = self.case_text(error, true);
        let line = self.node(ExprKind::Int(self.decls.sources.line(span).into()), Type::INT, span);
        let ty = Type::Tuple(vec![self.decls.known.string(), Type::INT].into());
        self.node(ExprKind::Record(in_order([text, line])), ty, span)
    }

    /// Rewrites a throwing expression in place, so that it throws what `convert` makes of its error.
    pub(super) fn convert_error(
        &mut self,
        id: ExprId,
        thrown: Type,
        convert: impl FnOnce(&mut Self, ExprId) -> ExprId,
    ) {
        if let ExprKind::Throw(error) = self.exprs[id].kind {
            self.exprs[id].kind = ExprKind::Throw(convert(self, error));
            return;
        }
        let span = self.span(id);
        let local = self.temporary(thrown.clone(), span);
        let error = self.local_node(local, span);
        let converted = convert(self, error);
        let handler = self.node(ExprKind::Throw(converted), Type::Never, span);
        let kind = std::mem::replace(&mut self.exprs[id].kind, ExprKind::Int(0));
        let body = self.node(kind, self.ty(id).clone(), span);
        let attempt = hir::Try { error: Some(local), ..hir::Try::around(body, thrown, handler) };
        self.exprs[id].kind = ExprKind::Try(Box::new(attempt));
    }

    pub(super) fn throw(&mut self, error_value: ast::ExprId, span: Span) -> ExprId {
        let value = self.value(error_value, None);
        let (id, ty) = (self.node(ExprKind::Throw(value), Type::Never, span), self.ty(value).clone());
        match ty {
            Type::Adt(adt, ..) if !self.decls.is_record(adt) => self.propagate(id, ty, Code::TYPE_MISMATCH, span),
            Type::ErrorSet(_) | Type::Param(_) | Type::Error => self.propagate(id, ty, Code::TYPE_MISMATCH, span),
            _ => {
                let diagnostic =
                    error(Code::TYPE_MISMATCH, self.span(value), format!("`{}` cannot be thrown", self.show(&ty)));
                self.report(diagnostic.with_help("throw a case of an enum or union that implements `Error`"));
            }
        }
        id
    }

    /// The operand of `try`. It always has an error type, if only a faulty one.
    pub(super) fn attempt(&mut self, attempt: ast::ExprId, span: Span) -> Operation {
        use ast::BinaryOp::{Div, Mod};
        use ast::ExprKind::{Await, Binary, Call, Error, Spawn};
        let operand = self.without_parentheses(attempt);
        let is_operation =
            matches!(self.ast[operand].kind, Call(..) | Await(_) | Spawn(..) | Error | Binary { op: Div | Mod, .. });
        let reported = self.findings.diagnostics.len();
        let Operation { mut id, throws } = self.operation(operand, None);
        if throws.is_none() && !self.is_faulty(id) {
            // A `try` in the wrong place is one fault, not a needless one and a missing one.
            if let Some(at) = self.findings.diagnostics[reported..].iter().position(|it| it.code == Code::MISSING_TRY) {
                if is_operation {
                    let note = "`try` covers only the last call of a chain; write `(try a.b() otherwise …).c()`";
                    self.findings.diagnostics[reported + at].notes.push(note.into());
                    // The handler that is written is meant for this call, so a second `try` is not the repair.
                    self.findings.diagnostics[reported + at].fixes.clear();
                    return Operation { id: self.faulty(span), throws: Some(Type::Error) };
                }
                self.findings.diagnostics.remove(reported + at);
            }
            let diagnostic = match self.exprs[id].kind {
                // The promise's type lacks its error, which has been reported where it was stored.
                ExprKind::Await(_)
                    if self.findings.diagnostics.iter().any(|it| it.code == Code::PROMISE_LOSES_ERROR) =>
                {
                    return Operation { id, throws: Some(Type::Error) };
                }
                ExprKind::Send(_) => {
                    error(Code::UNSUPPORTED, span, "sending a message cannot fail; only its reply can")
                        .with_help("write `try await` for a message with a reply, and no `try` for one without")
                }
                _ if is_operation => {
                    error(Code::NEEDLESS_TRY, span, format!("`{}` cannot throw", self.quote(self.span(id))))
                        .with_help("remove the `try`, and any `otherwise`")
                }
                _ => error(
                    Code::UNSUPPORTED,
                    span,
                    "`try` applies only to a call, an `await` or a division in parentheses",
                )
                .with_help("move it directly before the operation that can throw"),
            };
            id = self.fail(diagnostic);
        }
        Operation { id, throws: throws.or(Some(Type::Error)) }
    }

    pub(super) fn try_expr(
        &mut self,
        attempt: ast::ExprId,
        handler: Option<&Handler>,
        is_used: bool,
        span: Span,
    ) -> ExprId {
        let Operation { id, throws } = self.attempt(attempt, span);
        let (mut ty, thrown) = (self.ty(id).clone(), throws.unwrap_or(Type::Error));
        if is_used && ty == Type::Unit {
            self.report(error(
                Code::INVALID_TRY_OUTCOME,
                span,
                format!("`{}` gives no value to use", self.quote(self.span(id))),
            ));
            ty = Type::Error;
        }
        let mut caught = None;
        let handler = match handler {
            None => {
                self.propagate(id, thrown, Code::INVALID_TRY_OUTCOME, span);
                return if ty == Type::Error { self.faulty(span) } else { id };
            }
            Some(Handler::Leave(stmt)) => self.lone_stmt(*stmt),
            Some(Handler::Ignore(span)) => self.sequence(Vec::new(), *span),
            Some(Handler::Block(name, block)) => self.scoped(|this| {
                caught = name.map(|name| this.declare(name, LocalKind::Error, thrown.clone()));
                this.block(block)
            }),
            Some(Handler::Value(value)) if ty == Type::Unit => {
                let fallback = self.expr(*value, None);
                self.coerce(fallback, &ty, Slot::Fallback)
            }
            Some(Handler::Value(value)) => self.value_as(*value, &ty, Slot::Fallback),
        };
        if is_used && *self.ty(handler) == Type::Unit && ty != Type::Error && self.is_sound() {
            let diagnostic = error(Code::INVALID_TRY_OUTCOME, span, "this has no value if the call fails");
            self.report(diagnostic.with_label(self.span(handler), "this handler carries on").with_help(
                "give a value after `otherwise`, or leave with `return`, `throw`, `break`, `continue` or `panic`",
            ));
        }
        let attempt = hir::Try { error: caught, ..hir::Try::around(id, thrown, handler) };
        self.node(ExprKind::Try(Box::new(attempt)), if is_used { ty } else { Type::Unit }, span)
    }

    pub(super) fn try_block(
        &mut self,
        block: &ast::Block,
        name: Option<Ident>,
        handler: &TryHandler,
        span: Span,
    ) -> ExprId {
        self.try_blocks.push(TryBlock::new());
        let body = self.block(block);
        let sites = self.try_blocks.pop().unwrap_or_default();
        if sites.is_empty() && self.is_sound() {
            let diagnostic = error(
                Code::NEEDLESS_TRY_BLOCK,
                Span { end: block.label.span.end, ..span },
                "nothing in this block can throw",
            );
            self.report(diagnostic.with_help("remove the `try` and its `otherwise`"));
        }
        let error_type = self.join_errors(sites);
        let scope = self.locals.open_scope();
        let caught = name.map(|name| self.declare(name, LocalKind::Error, error_type.clone()));
        let handler = match handler {
            TryHandler::Leave(stmt) => self.lone_stmt(*stmt),
            TryHandler::Block(block) => {
                let handler = self.block(block);
                caught.into_iter().for_each(|caught| self.check_handler(handler, caught));
                handler
            }
        };
        self.locals.close_scope(scope);
        let leaves = *self.ty(body) == Type::Never && *self.ty(handler) == Type::Never;
        let attempt = hir::Try { error: caught, covers_operands: true, ..hir::Try::around(body, error_type, handler) };
        self.node(ExprKind::Try(Box::new(attempt)), if leaves { Type::Never } else { Type::Unit }, span)
    }

    /// The type that covers the errors of all sites, which are made to throw exactly that.
    fn join_errors(&mut self, sites: TryBlock) -> Type {
        let mut members: Vec<Type> = Vec::new();
        for member in sites.iter().flat_map(|(_, thrown)| thrown.error_members()) {
            if !members.contains(member) {
                members.push(member.clone());
            }
        }
        let joined = match &members[..] {
            _ if members.is_empty() || members.contains(&Type::Error) => return Type::Error,
            [only] => return only.clone(),
            _ => Type::ErrorSet(members.into()),
        };
        for (id, thrown) in sites.into_iter().filter(|(_, thrown)| *thrown != joined) {
            self.convert_error(id, thrown, |this, error| this.convert(Conversion::IntoErrorSet, error, joined.clone()));
        }
        joined
    }
}
