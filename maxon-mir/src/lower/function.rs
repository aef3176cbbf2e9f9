//! The state of lowering one body, and its locals and scopes. A closure is lowered by a nested [`Lowering`].

use maxon_sema::hir::{self, ExprId, ExprKind, Type};
use maxon_syntax::Span;
use rustc_hash::FxHashMap;

use super::control::{Catch, Jump};
use super::ownership::TextOrigin;
use super::{same, types};
use crate::ir::{
    Body, Builder, Code, Function, FunctionId, FunctionRef, Id, Local, LocalId, LocalKind, Member, Operand, Program,
    Rvalue, StatementKind, TerminatorKind, Ty,
};

/// What every body of one declared function shares.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub source: &'a hir::Program,
    /// The lowered declarations.
    pub program: &'a Program,
    pub function: hir::FunctionId,
    pub body: &'a hir::Body,
    /// The function that each closure expression becomes.
    closure_ids: &'a FxHashMap<ExprId, FunctionId>,
}

/// One control-flow graph under construction.
pub(super) struct Lowering<'a> {
    pub input: Input<'a>,
    pub builder: Builder,
    /// The enclosing loops and matches, innermost last.
    pub jumps: Vec<Jump>,
    /// The enclosing handlers, innermost last.
    pub catches: Vec<Catch>,
    /// The `let`s that hold text which is not theirs to give away.
    pub text_origins: FxHashMap<hir::LocalId, TextOrigin>,
    /// For a payload binding that is assigned: the union, and the payloads that the binding may stand for.
    pub payloads: FxHashMap<hir::LocalId, (LocalId, Vec<Member>)>,
    /// The local that each call assigned.
    pub call_results: FxHashMap<ExprId, LocalId>,
    locals: FxHashMap<hir::LocalId, LocalId>,
    /// The counted variables in scope, innermost last.
    in_scope: Vec<LocalId>,
    closures: Vec<(FunctionId, Function)>,
}

pub(super) fn closures_in(body: &hir::Body) -> impl Iterator<Item = ExprId> {
    body.exprs.iter().filter(|(_, expr)| matches!(expr.kind, ExprKind::Closure(_))).map(|(id, _)| id)
}

/// Lowers a body and its closures, whose ids count up from `first_closure`.
pub(super) fn lower(
    source: &hir::Program,
    program: &Program,
    function: hir::FunctionId,
    body: &hir::Body,
    first_closure: FunctionId,
) -> (Body, Vec<Function>) {
    let closure_ids: FxHashMap<_, _> = closures_in(body).zip((first_closure.index()..).map(FunctionId::at)).collect();
    let input = Input { source, program, function, body, closure_ids: &closure_ids };
    let declared = &source.functions[function];
    let mut lowering = Lowering::new(input, body.params.iter().map(|&param| (param, LocalKind::Param)), declared.span);
    lowering.expr(body.root);
    if declared.result == Type::Unit {
        let whole = program.functions[same(function)].span;
        lowering.builder.span = Span { start: whole.end, ..whole };
        lowering.builder.terminate(TerminatorKind::Return(Operand::Unit));
    }
    // The arena may hold closures that nothing reaches.
    let mut closures = vec![Function::new("closure", declared.span, Vec::new(), Ty::Unit, None); closure_ids.len()];
    for (id, closure) in lowering.closures {
        closures[id.index() - first_closure.index()] = closure;
    }
    (lowering.builder.finish(), closures)
}

impl<'a> Lowering<'a> {
    fn new(input: Input<'a>, params: impl Iterator<Item = (hir::LocalId, LocalKind)>, span: Span) -> Lowering<'a> {
        let mut builder = Builder::new([], span);
        let declare = |(id, kind): (hir::LocalId, LocalKind)| {
            let local = &input.body.locals[id];
            (id, builder.local(Local::named(&local.name, types::lower(input.source, &local.ty), kind, local.span)))
        };
        let locals = params.map(declare).collect();
        Lowering {
            input,
            builder,
            jumps: Vec::new(),
            catches: Vec::new(),
            text_origins: FxHashMap::default(),
            payloads: FxHashMap::default(),
            call_results: FxHashMap::default(),
            locals,
            in_scope: Vec::new(),
            closures: Vec::new(),
        }
    }

    pub fn node(&self, id: ExprId) -> &'a hir::Expr {
        &self.input.body.exprs[id]
    }

    pub fn ty(&self, ty: &Type) -> Ty {
        types::lower(self.input.source, ty)
    }

    pub fn type_of(&self, id: ExprId) -> Ty {
        self.ty(&self.node(id).ty)
    }

    pub fn is_counted(&self, ty: &Ty) -> bool {
        self.input.program.is_counted(ty)
    }

    pub fn kind_of(&self, local: LocalId) -> LocalKind {
        self.builder.body().locals[local].kind
    }

    /// The MIR local for a variable, which is made at its first mention.
    pub fn local(&mut self, id: hir::LocalId) -> LocalId {
        if let Some(&local) = self.locals.get(&id) {
            return local;
        }
        let declared = &self.input.body.locals[id];
        let named = |kind| Local::named(&declared.name, self.ty(&declared.ty), kind, declared.span);
        let local = self.builder.local(match declared.kind {
            hir::LocalKind::Temporary => Local::temporary(self.ty(&declared.ty), declared.span),
            hir::LocalKind::Let | hir::LocalKind::IfLet | hir::LocalKind::Error => named(LocalKind::Let),
            hir::LocalKind::Var => named(LocalKind::Var),
            hir::LocalKind::Parameter | hir::LocalKind::Receiver => named(LocalKind::Param),
            hir::LocalKind::Pattern { writes_through: true } => named(LocalKind::WritableBinding),
            hir::LocalKind::LoopVariable | hir::LocalKind::Pattern { .. } => named(LocalKind::Binding),
        });
        self.locals.insert(id, local);
        local
    }

    /// Brings a variable into the current scope.
    pub fn declare(&mut self, id: hir::LocalId) -> LocalId {
        let local = self.local(id);
        if self.kind_of(local) != LocalKind::Temporary && self.is_counted(&self.builder.body().locals[local].ty) {
            self.in_scope.push(local);
        }
        local
    }

    /// Marks the current scope, for [`Lowering::leave_scopes`].
    pub fn depth(&self) -> usize {
        self.in_scope.len()
    }

    /// Ends the variables that were declared since `depth`, on a path that jumps out of their scopes.
    pub fn leave_scopes(&mut self, depth: usize) {
        for &local in self.in_scope[depth..].iter().rev() {
            self.builder.push(StatementKind::End(local));
        }
    }

    /// Runs `lower` in a scope of its own.
    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth();
        let result = lower(self);
        self.leave_scopes(depth);
        self.in_scope.truncate(depth);
        result
    }

    pub fn closure(&mut self, id: ExprId, closure: &hir::Closure) -> Rvalue {
        let span = self.node(id).span;
        let captured: Vec<LocalId> = closure.captures.iter().map(|&capture| self.local(capture)).collect();
        let captures =
            closure.captures.iter().zip(&captured).map(|(&capture, &outer)| {
                (capture, LocalKind::Capture { mutable: !self.kind_of(outer).is_immutable() })
            });
        let mut inner =
            Lowering::new(self.input, closure.params.iter().map(|&it| (it, LocalKind::Param)).chain(captures), span);
        let params = inner.builder.body().locals.values().map(|local| local.ty.clone()).collect();
        let value = inner.expr(closure.body);
        inner.builder.terminate(TerminatorKind::Return(value));

        let outer = &self.input.program.functions[same(self.input.function)];
        let result = if let Ty::Function(shape) = self.type_of(id) { shape.result.clone() } else { Ty::Unit };
        let function = Function {
            origin: outer.origin,
            captures: captured.len(),
            code: Code::Body(inner.builder.finish()),
            ..Function::new(format!("{}.closure", outer.name), span, params, result, None)
        };
        let id = self.input.closure_ids[&id];
        self.closures.extend(inner.closures.into_iter().chain([(id, function)]));
        let type_args = (0..self.input.source.functions[self.input.function].type_param_count).map(Ty::Param).collect();
        Rvalue::Closure(FunctionRef { id, type_args }, captured)
    }
}
