//! Blocks and the plain statements: declarations, discards, `return` and `if`.

use maxon_syntax::ast::{self, Binder, Condition, Ident, StmtKind};
use maxon_syntax::{Code, Span};

use super::coerce::Slot;
use super::{Checker, Operation};
use crate::findings::{counted, error};
use crate::hir::{self, Callee, Discard, ExprId, ExprKind, LocalId, LocalKind, Type};
use crate::types::interchangeable;

/// The checked test of one branch of an `if`.
enum Test {
    Bool(ExprId),
    Succeeds(Operation, Option<LocalId>),
}

impl Checker<'_, '_> {
    pub(super) fn block(&mut self, block: &ast::Block) -> ExprId {
        self.gather(block.label.span.to(block.end), |this| this.run(&block.stmts))
    }

    /// A block of the statements that `fill` emits, in a scope of its own.
    pub(super) fn gather(&mut self, span: Span, fill: impl FnOnce(&mut Self)) -> ExprId {
        let start = self.statements.len();
        self.scoped(fill);
        let statements = self.statements.split_off(start);
        self.sequence(statements, span)
    }

    pub(super) fn run(&mut self, stmts: &[ast::StmtId]) {
        let (mut exit, mut is_reported) = (None, false);
        for &id in stmts {
            let stmt = &self.ast[id];
            if let Some(exit) = exit.filter(|_| !is_reported) {
                let diagnostic = error(Code::UNREACHABLE, stmt.span, "this statement can never run");
                self.report(diagnostic.with_label(exit, "this always leaves").with_help("remove it"));
                is_reported = true;
            }
            self.stmt(id);
            let leaves = self.statements.last().is_some_and(|&last| *self.ty(last) == Type::Never);
            if leaves && !matches!(stmt.kind, StmtKind::While { .. } | StmtKind::Try { .. }) {
                exit = Some(stmt.span);
            }
        }
    }

    pub(super) fn emit(&mut self, kind: ExprKind, span: Span) {
        let statement = self.node(kind, Type::Unit, span);
        self.statements.push(statement);
    }

    /// One statement as an expression of its own.
    pub(super) fn lone_stmt(&mut self, id: ast::StmtId) -> ExprId {
        self.gather(self.ast[id].span, |this| this.stmt(id))
    }

    fn stmt(&mut self, id: ast::StmtId) {
        let ast::Stmt { kind, span } = &self.ast[id];
        let span = *span;
        self.offer_scope(span);
        let checked = match kind {
            StmtKind::Let { mutable, binder, value, .. } => return self.declaration(*mutable, binder, *value, span),
            StmtKind::AssignTuple { slots, value } => return self.assign_tuple(slots, *value, span),
            StmtKind::Assign { target, value } => self.assignment(*target, *value, span),
            StmtKind::Discard(value) => self.explicit_discard(*value, span),
            StmtKind::Expr(value) => self.discard(*value, false, span),
            StmtKind::Return(value) => self.return_stmt(*value, span),
            StmtKind::Throw(error) => self.throw(*error, span),
            StmtKind::Break(label) => self.break_stmt(*label, span),
            StmtKind::Continue(label) => self.continue_stmt(*label, span),
            StmtKind::Panic(message) => {
                let message = self.value_as(*message, &self.decls.known.string(), Slot::Variable);
                self.node(ExprKind::Panic(message), Type::Never, span)
            }
            StmtKind::If { branches, otherwise } => self.if_stmt(branches, otherwise.as_ref(), span),
            StmtKind::While { condition, body } => self.while_loop(*condition, body, span),
            StmtKind::For { binder, iterable, body } => self.for_loop(binder, *iterable, body, span),
            StmtKind::Match(matched) => self.match_stmt(matched, span),
            StmtKind::Try { body, binding, handler } => self.try_block(body, *binding, handler, span),
            StmtKind::Error => self.faulty(span),
        };
        self.statements.push(checked);
    }

    fn declaration(&mut self, mutable: bool, binder: &Binder, value: ast::ExprId, span: Span) {
        let kind = if mutable { LocalKind::Var } else { LocalKind::Let };
        let value = self.initial_value(value);
        match binder {
            Binder::Name(name) if self.decls.text(*name) == "_" => self.emit_discard(value, span),
            Binder::Name(name) => self.bind(*name, kind, value, span),
            Binder::Tuple(names, pattern) => self.bind_elements(names, *pattern, kind, value),
        }
    }

    /// A value that gives a new variable its type.
    pub(super) fn initial_value(&mut self, value: ast::ExprId) -> ExprId {
        let id = self.value(value, None);
        if matches!(&self.exprs[id].kind, ExprKind::Array(items) if items.is_empty() && self.ty(id).args() == [Type::Unbound])
        {
            let diagnostic =
                error(Code::UNSUPPORTED, self.span(id), "an empty `[]` does not say what its elements are");
            return self.fail(diagnostic.with_help(match self.scope.outer {
                Some(_) => "write `[] as Array with …`",
                None => "declare `typealias Names = Array with …` and call `Names.create()`",
            }));
        }
        id
    }

    pub(super) fn bind(&mut self, name: Ident, kind: LocalKind, value: ExprId, span: Span) {
        let local = self.declare(name, kind, self.ty(value).clone());
        if kind == LocalKind::Let {
            self.locals.facts[local].constant = self.constant(value);
            self.locals.facts[local].is_in_range = self.is_in_own_range(value);
        }
        self.emit(ExprKind::Let(local, Some(value)), span);
    }

    /// Declares a name for each element of a tuple.
    pub(super) fn bind_elements(&mut self, names: &[Ident], pattern: Span, kind: LocalKind, tuple: ExprId) {
        for (name, element) in self.destructure(names, pattern, tuple) {
            self.bind(name, kind, element, name.span);
        }
    }

    /// Evaluates a tuple, and pairs each name but `_` with a read of its element.
    pub(super) fn destructure(&mut self, names: &[Ident], pattern: Span, tuple: ExprId) -> Vec<(Ident, ExprId)> {
        let types = match self.ty(tuple) {
            Type::Tuple(types) if types.len() == names.len() => types.to_vec(),
            other => {
                if *other != Type::Error {
                    let (wanted, found) = (counted(names.len(), "element"), self.show(other));
                    self.report(error(
                        Code::TYPE_MISMATCH,
                        pattern,
                        format!("this takes a tuple of {wanted}, not `{found}`"),
                    ));
                }
                vec![Type::Error; names.len()]
            }
        };
        let wanted: Vec<_> = names.iter().zip(0..).filter(|(name, _)| self.decls.text(**name) != "_").collect();
        if wanted.is_empty() {
            self.emit_discard(tuple, self.span(tuple));
            return Vec::new();
        }
        let (whole, statement) = self.hold(tuple);
        self.statements.push(statement);
        let element = |(&name, position): (&Ident, u32)| {
            let whole = self.local_node(whole, name.span);
            (name, self.node(ExprKind::Field(whole, position), types[position as usize].clone(), name.span))
        };
        wanted.into_iter().map(element).collect()
    }

    fn emit_discard(&mut self, value: ExprId, span: Span) {
        self.emit(ExprKind::Discard(value, Discard { explicit: true, exempt: self.may_be_dropped(value) }), span);
    }

    fn explicit_discard(&mut self, value: ast::ExprId, span: Span) -> ExprId {
        let statement = self.discard(value, true, span);
        let is_variable = matches!(self.ast[value].kind, ast::ExprKind::Name(_));
        if !is_variable && !self.is_poisoned && !self.does_something(statement) {
            let diagnostic = error(Code::NO_EFFECT, span, "this computes a value only to drop it");
            self.report(diagnostic.with_help("`_ =` is for the result of a call; remove the statement"));
        }
        statement
    }

    fn does_something(&self, root: ExprId) -> bool {
        use ExprKind::{Async, Await, AwaitAny, AwaitWithin, Call, Clone, Send, Spawn, Try};
        let mut pending = vec![root];
        while let Some(kind) = pending.pop().map(|id| &self.exprs[id].kind) {
            if let Call(_) | Await(_) | Async(_) | Spawn(..) | Send(_) | AwaitAny(_) | AwaitWithin(..) | Clone(_)
            | Try(_) = kind
            {
                return true;
            }
            pending.extend(kind.children());
        }
        false
    }

    pub(super) fn discard(&mut self, value: ast::ExprId, explicit: bool, span: Span) -> ExprId {
        let (value, is_try) = match &self.ast[value].kind {
            ast::ExprKind::Try(attempt, handler) => {
                (self.try_expr(*attempt, handler.as_deref(), false, self.ast[value].span), true)
            }
            _ if explicit => (self.value(value, None), false),
            _ => (self.expr(value, None), false),
        };
        let exempt = (is_try && !explicit) || self.may_be_dropped(value);
        self.node(ExprKind::Discard(value, Discard { explicit, exempt }), Type::Unit, span)
    }

    fn may_be_dropped(&self, id: ExprId) -> bool {
        self.is_chainable(id) || self.failure_matters(id)
    }

    /// Whether this is a call whose failure changes what runs next, so that it is worth making for that alone.
    fn failure_matters(&self, id: ExprId) -> bool {
        match &self.exprs[id].kind {
            ExprKind::Try(attempt) => {
                let handler = &self.exprs[attempt.handler];
                handler.ty == Type::Never
                    || matches!(&handler.kind, ExprKind::Block(statements, None) if !statements.is_empty())
            }
            ExprKind::Call(call) => call.throws.is_some(),
            _ => false,
        }
    }

    /// Whether this calls a method that returns the type of its receiver.
    fn is_chainable(&self, id: ExprId) -> bool {
        let program = &self.decls.program;
        match &self.exprs[id].kind {
            ExprKind::Try(attempt) => self.is_chainable(attempt.body),
            ExprKind::Call(call) => {
                let has_receiver = match call.callee {
                    Callee::Function(function, _) => program.functions[function].has_receiver,
                    Callee::Requirement(requirement, _) => program.requirements[requirement].has_receiver,
                    Callee::Value(_) => false,
                };
                has_receiver && interchangeable(self.ty(call.args[0].value), self.ty(id))
            }
            _ => false,
        }
    }

    fn return_stmt(&mut self, value: Option<ast::ExprId>, span: Span) -> ExprId {
        let Some(function) = self.function() else {
            self.report(error(Code::UNSUPPORTED, span, "there is no function to return from here"));
            return self.node(ExprKind::Return(None), Type::Never, span);
        };
        let value = match (value, &function.result) {
            (None, Type::Unit | Type::Error) => None,
            (None, result) => {
                let message = format!("this `return` needs a `{}`", self.show(result));
                Some(self.fail(error(Code::MISSING_RETURN, span, message)))
            }
            (Some(value), Type::Unit) => {
                let value = self.expr(value, None);
                if !matches!(self.ty(value), Type::Unit | Type::Error) {
                    let help = format!("add `returns {}` to its signature", self.show_type_of(value));
                    let message = format!("`{}` returns nothing, but this gives a value", function.name);
                    self.report(error(Code::TYPE_MISMATCH, self.span(value), message).with_help(help));
                }
                Some(value)
            }
            (Some(value), result) => {
                let value = match &self.ast[value].kind {
                    ast::ExprKind::Record(path, fields) => self.record(path, fields, true, self.ast[value].span),
                    _ => self.value(value, Some(result)),
                };
                Some(self.coerce(value, result, Slot::Result))
            }
        };
        self.node(ExprKind::Return(value), Type::Never, span)
    }

    pub(super) fn condition(&mut self, condition: ast::ExprId, code: Code) -> ExprId {
        let id = self.value(condition, None);
        if matches!(self.ty(id), Type::Bool | Type::Error) {
            return id;
        }
        let message = format!("a condition must be a `bool`, not `{}`", self.show_type_of(id));
        let diagnostic = error(code, self.span(id), message);
        let help = format!("compare it, as in `{} != 0`", self.quote(self.span(id)));
        self.fail(if self.ty(id).is_number() { diagnostic.with_help(help) } else { diagnostic })
    }

    /// Checks the branches in order and links them from the last, so that a long chain needs no recursion.
    fn if_stmt(&mut self, branches: &[ast::Branch], otherwise: Option<&ast::Else>, span: Span) -> ExprId {
        let checked: Vec<_> = branches.iter().map(|branch| self.scoped(|this| this.branch(branch))).collect();
        let (mut error_name, mut rest) = (None, None);
        if let Some(ast::Else { binding, body }) = otherwise {
            let scope = self.locals.open_scope();
            error_name = binding.map(|name| {
                let ty = match checked.last() {
                    Some((Test::Succeeds(operation, _), _)) => operation.throws.clone(),
                    _ => {
                        self.report(error(
                            Code::UNSUPPORTED,
                            name.span,
                            "only the `else` of an `if try` has an error to name",
                        ));
                        None
                    }
                };
                self.declare(name, LocalKind::Error, ty.unwrap_or(Type::Error))
            });
            rest = Some(self.block(body));
            self.locals.close_scope(scope);
        }
        for (test, then) in checked.into_iter().rev() {
            let leaves = *self.ty(then) == Type::Never && rest.is_some_and(|rest| *self.ty(rest) == Type::Never);
            let kind = match test {
                Test::Bool(condition) => ExprKind::If(condition, then, rest),
                Test::Succeeds(operation, value) => {
                    let handler = rest.unwrap_or_else(|| self.sequence(Vec::new(), span));
                    let attempt = hir::Try::around(operation.id, operation.throws.unwrap_or(Type::Error), handler);
                    ExprKind::Try(Box::new(hir::Try {
                        value,
                        success: Some(then),
                        error: error_name.take(),
                        ..attempt
                    }))
                }
            };
            rest = Some(self.node(kind, if leaves { Type::Never } else { Type::Unit }, span));
        }
        rest.unwrap_or_else(|| self.faulty(span))
    }

    fn branch(&mut self, branch: &ast::Branch) -> (Test, ExprId) {
        let test = match branch.condition {
            Condition::Expr(condition) => Test::Bool(self.condition(condition, Code::TYPE_MISMATCH)),
            Condition::Try { binding, attempt, span } => {
                let operation = self.attempt(attempt, span);
                let mut ty = self.ty(operation.id).clone();
                match (binding, &ty) {
                    (Some((name, _)), Type::Unit) => {
                        let diagnostic =
                            error(Code::INVALID_TRY_OUTCOME, name.span, "this call returns nothing to bind");
                        self.report(diagnostic.with_help("write `if try …` without a name"));
                        ty = Type::Error;
                    }
                    (Some(_), _) | (None, Type::Unit | Type::Error) => {}
                    (None, _) => {
                        let diagnostic =
                            error(Code::IF_TRY_DROPS_RESULT, span, "this tests only for success, and drops the result");
                        self.report(diagnostic.with_help("bind the result: `if let value = try …`"));
                    }
                }
                let kind = |mutable| if mutable { LocalKind::Var } else { LocalKind::IfLet };
                Test::Succeeds(operation, binding.map(|(name, mutable)| self.declare(name, kind(mutable), ty)))
            }
        };
        let body = self.block(&branch.body);
        if let Test::Bool(condition) = test {
            self.refuse_double_lookup(condition, body);
        }
        (test, body)
    }
}
