//! `while`, `for`, `break` and `continue`.

use maxon_syntax::ast::{self, Binder, Ident};
use maxon_syntax::{Code, Span};

use super::{Checker, Operation};
use crate::decl::member;
use crate::findings::{error, suggest};
use crate::hir::{self, ExprId, ExprKind, JumpTarget, LocalId, LocalKind, LoopKind, Type};
use crate::types::Constant;

/// The loops and `match` statements around the code at hand.
#[derive(Default)]
pub(super) struct Jumps {
    /// Innermost last.
    pub open: Vec<Breakable>,
    count: u32,
}

pub(super) struct Breakable {
    pub target: JumpTarget,
    label: Ident,
    is_loop: bool,
    /// Whether some `break` names it.
    pub is_left: bool,
}

impl Jumps {
    pub fn fresh_target(&mut self) -> JumpTarget {
        self.count += 1;
        JumpTarget(self.count)
    }
}

impl Checker<'_, '_> {
    /// Runs `check` inside a loop or `match`.
    pub(super) fn breakable<T>(
        &mut self,
        label: Ident,
        is_loop: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (T, Breakable) {
        let target = self.jumps.fresh_target();
        self.jumps.open.push(Breakable { target, label, is_loop, is_left: false });
        let result = check(self);
        (result, self.jumps.open.pop().expect("it was pushed above"))
    }

    pub(super) fn break_stmt(&mut self, label: Option<Ident>, span: Span) -> ExprId {
        let Some(depth) = self.jump_target(label, false, span) else { return self.faulty(span) };
        self.jumps.open[depth].is_left = true;
        self.node(ExprKind::Break(self.jumps.open[depth].target), Type::Never, span)
    }

    pub(super) fn continue_stmt(&mut self, label: Option<Ident>, span: Span) -> ExprId {
        let Some(depth) = self.jump_target(label, true, span) else { return self.faulty(span) };
        self.node(ExprKind::Continue(self.jumps.open[depth].target), Type::Never, span)
    }

    fn jump_target(&mut self, label: Option<Ident>, needs_loop: bool, span: Span) -> Option<usize> {
        let (keyword, open) = (if needs_loop { "continue" } else { "break" }, &self.jumps.open);
        let qualifies = |outer: &Breakable| outer.is_loop || !needs_loop;
        let nearest = open.iter().rposition(qualifies);
        let Some(label) = label else {
            if nearest.is_none() {
                self.report(error(Code::NOTHING_TO_LEAVE, span, format!("this `{keyword}` is not inside a loop")));
            }
            return nearest;
        };
        let name = self.decls.text(label);
        let named = open.iter().rposition(|outer| qualifies(outer) && outer.label.name == label.name);
        match named {
            None => {
                let diagnostic =
                    error(Code::NOTHING_TO_LEAVE, label.span, format!("no enclosing loop is labelled '{name}'"));
                self.report(suggest(diagnostic, name, open.iter().map(|outer| self.decls.text(outer.label))));
            }
            Some(depth) if named == nearest && open[depth].is_loop => {
                let diagnostic = error(
                    Code::NEEDLESS_JUMP_LABEL,
                    label.span,
                    format!("'{name}' is the innermost loop, so it needs no label"),
                );
                self.report(diagnostic.with_help(format!("write just `{keyword}`")));
            }
            Some(_) => {}
        }
        named
    }

    pub(super) fn while_loop(&mut self, condition: ast::ExprId, body: &ast::Block, span: Span) -> ExprId {
        let condition = self.condition(condition, Code::TYPE_MISMATCH);
        let (body, exit) = self.breakable(body.label, true, |this| this.block(body));
        let is_endless = self.constant(condition) == Some(Constant::Bool(true)) && !exit.is_left;
        let looped = hir::Loop { target: exit.target, kind: LoopKind::While(condition), body };
        self.node(ExprKind::Loop(Box::new(looped)), if is_endless { Type::Never } else { Type::Unit }, span)
    }

    pub(super) fn for_loop(&mut self, binder: &Binder, iterable: ast::ExprId, body: &ast::Block, span: Span) -> ExprId {
        let header = self.without_parentheses(iterable);
        if let ast::ExprKind::Range { start, end, inclusive } = self.ast[header].kind {
            return self.counted_loop(binder, [start, end], inclusive, body, span);
        }
        let source = match self.ast[header].kind {
            ast::ExprKind::Call(..) => self.operation(header, None),
            _ => self.initial_value(iterable).into(),
        };
        if source.throws != Some(Type::adt(self.decls.known.iteration_error, [])) {
            let source = self.unhandled(source);
            let source = self.one_piece_at_a_time(source).unwrap_or(source);
            return self.loop_over(binder, source, body, span);
        }
        self.unless_empty(source, span, |this, source| this.loop_over(binder, source, body, span))
    }

    /// For a loop over `text.split(delimiter)`, an iterator over the same pieces, which needs no array of them.
    fn one_piece_at_a_time(&mut self, source: ExprId) -> Option<ExprId> {
        let (string, ExprKind::Call(call)) = (self.decls.known.string, &self.exprs[source].kind) else { return None };
        let split = self.library_function(string, member::SPLIT)?;
        let args = Vec::from_iter(call.args.iter().map(|arg| arg.value));
        matches!(call.callee, hir::Callee::Function(called, _) if called == split)
            .then(|| self.library_call(string, member::PIECES, &[], &args, self.span(source)))
    }

    /// Runs what `then` makes of an operation's value, unless the operation throws.
    fn unless_empty(
        &mut self,
        source: Operation,
        span: Span,
        then: impl FnOnce(&mut Self, ExprId) -> ExprId,
    ) -> ExprId {
        let local = self.temporary(self.ty(source.id).clone(), self.span(source.id));
        let value = self.local_node(local, self.span(source.id));
        let success = then(self, value);
        let Some(error_type) = source.throws else {
            let start = self.node(ExprKind::Let(local, Some(source.id)), Type::Unit, span);
            return self.sequence(vec![start, success], span);
        };
        let attempt = hir::Try::around(source.id, error_type, self.sequence(Vec::new(), span));
        let attempt = hir::Try { value: Some(local), success: Some(success), ..attempt };
        self.node(ExprKind::Try(Box::new(attempt)), Type::Unit, span)
    }

    fn counted_loop(
        &mut self,
        binder: &Binder,
        bounds: [ast::ExprId; 2],
        inclusive: bool,
        body: &ast::Block,
        span: Span,
    ) -> ExprId {
        let character = self.decls.known.character();
        let bounds = bounds.map(|bound| self.value(bound, None));
        if bounds.iter().any(|&bound| *self.ty(bound) != character) {
            let [start, end] = bounds.map(|bound| self.range_bound(bound));
            let (variable, body, target) = self.pass_with_variable(binder, Type::INT, body);
            return self.loop_node(target, LoopKind::Range { variable, start, end, inclusive }, body, span);
        }
        let [start, end] =
            bounds.map(|bound| self.library_call(self.decls.known.character, member::CODEPOINT, &[], &[bound], span));
        let variable = self.temporary(Type::INT, span);
        let codepoint = self.local_node(variable, span);
        let element = self.library_call(self.decls.known.character, member::FROM_CODEPOINT, &[], &[codepoint], span);
        let (body, target) = self.pass_with_value(binder, element, body);
        self.loop_node(target, LoopKind::Range { variable, start, end, inclusive }, body, span)
    }

    pub(super) fn range_bound(&mut self, bound: ExprId) -> ExprId {
        let bound = self.as_number(bound);
        if matches!(self.ty(bound), Type::Int(_) | Type::Error) {
            return bound;
        }
        let message = format!("a range counts in integers, and this is `{}`", self.show_type_of(bound));
        self.fail(error(Code::TYPE_MISMATCH, self.span(bound), message))
    }

    fn loop_over(&mut self, binder: &Binder, source: ExprId, body: &ast::Block, span: Span) -> ExprId {
        if let Some(element) = self.decls.known.element_of(self.ty(source)).cloned() {
            let (variable, body, target) = self.pass_with_variable(binder, element, body);
            return self.loop_node(target, LoopKind::Array { variable, array: source }, body, span);
        }
        let iterator = self.invoke(source, member::CREATE_ITERATOR, &[], self.span(source)).unwrap_or(source.into());
        self.unless_empty(iterator, span, |this, iterator| {
            let header = this.span(source);
            let again = this.node(this.exprs[iterator].kind.clone(), this.ty(iterator).clone(), header);
            let methods = this.invoke(iterator, member::CURRENT, &[], header).zip(this.invoke(
                again,
                member::ADVANCE,
                &[],
                header,
            ));
            let Some((current, Operation { id: advance, throws: Some(error_type) })) = methods else {
                let element = this.not_iterable(source, iterator);
                return this.pass_with_value(binder, element, body).0;
            };
            let element = this.unhandled(current);
            let (body, target) = this.pass_with_value(binder, element, body);
            let stop = this.node(ExprKind::Break(target), Type::Never, header);
            let step =
                this.node(ExprKind::Try(Box::new(hir::Try::around(advance, error_type, stop))), Type::Unit, header);
            this.loop_node(target, LoopKind::Stepped(step), body, span)
        })
    }

    fn not_iterable(&mut self, source: ExprId, iterator: ExprId) -> ExprId {
        if self.is_faulty(iterator) {
            return iterator;
        }
        let diagnostic =
            error(Code::TYPE_MISMATCH, self.span(source), format!("cannot loop over `{}`", self.show_type_of(source)));
        self.fail(diagnostic.with_help(match self.ty(source) {
            Type::Int(_) => format!("to count, write `0 upto {}`", self.quote(self.span(source))),
            _ => "a loop needs `createIterator()`, or `current()` and an `advance()` that throws".into(),
        }))
    }

    /// One pass of a loop that itself sets a variable of this type.
    fn pass_with_variable(&mut self, binder: &Binder, ty: Type, body: &ast::Block) -> (LocalId, ExprId, JumpTarget) {
        match *binder {
            Binder::Name(name) => self.scoped(|this| {
                let variable = this.declare(name, LocalKind::LoopVariable, ty);
                let (body, exit) = this.breakable(body.label, true, |this| this.block(body));
                (variable, body, exit.target)
            }),
            Binder::Tuple(_, span) => {
                let variable = self.unnamed_local("_", LocalKind::LoopVariable, ty, span);
                let element = self.local_node(variable, span);
                let (body, target) = self.pass_with_value(binder, element, body);
                (variable, body, target)
            }
        }
    }

    /// One pass of a loop that starts by binding `element`.
    fn pass_with_value(&mut self, binder: &Binder, element: ExprId, body: &ast::Block) -> (ExprId, JumpTarget) {
        let fill = |this: &mut Self| {
            match binder {
                Binder::Name(name) => this.bind(*name, LocalKind::LoopVariable, element, name.span),
                Binder::Tuple(names, _) if names.iter().all(|&name| this.decls.text(name) == "_") => {}
                Binder::Tuple(names, span) => this.bind_elements(names, *span, LocalKind::LoopVariable, element),
            }
            let body = this.block(body);
            this.statements.push(body);
        };
        let (body, exit) = self.breakable(body.label, true, |this| this.gather(body.label.span.to(body.end), fill));
        (body, exit.target)
    }

    fn loop_node(&mut self, target: JumpTarget, kind: LoopKind, body: ExprId, span: Span) -> ExprId {
        self.node(ExprKind::Loop(Box::new(hir::Loop { target, kind, body })), Type::Unit, span)
    }
}
