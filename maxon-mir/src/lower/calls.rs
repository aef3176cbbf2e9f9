//! Calls, coroutines and messages.

use maxon_sema::hir::{self, ExprId};
use maxon_syntax::ast::Supervision;

use super::function::Lowering;
use super::same;
use crate::ir::{Argument, Call, Callee, Concurrency, Intrinsic, LocalId, Message, Mode, Operand, Rvalue, Ty};

/// A way to evaluate an argument.
type Handover<'a> = fn(&mut Lowering<'a>, ExprId) -> (Operand, Mode);

impl<'a> Lowering<'a> {
    /// Evaluates arguments in their written order and lists them by position.
    pub fn arguments(
        &mut self,
        args: &[hir::Arg],
        mut hand: impl FnMut(&mut Self, ExprId) -> (Operand, Mode),
    ) -> Vec<Argument> {
        let mut lowered = vec![Argument::plain(Operand::Unit, self.builder.span); args.len()];
        for (index, arg) in args.iter().enumerate() {
            let (value, mode) = hand(self, arg.value);
            let value = self.stable(value, args[index + 1..].iter().map(|later| later.value));
            lowered[arg.position as usize] = Argument { value, span: self.node(arg.value).span, mode };
        }
        lowered
    }

    fn callee_and_arguments(&mut self, call: &hir::Call, hand: Handover<'a>) -> Call {
        let callee = match &call.callee {
            hir::Callee::Function(function, type_args) => Callee::Function(self.function_ref(*function, type_args)),
            hir::Callee::Requirement(requirement, types) => Callee::Requirement(same(*requirement), self.ty(&types[0])),
            hir::Callee::Value(value) => Callee::Value(self.expr_local(*value)),
        };
        Call { callee, args: self.arguments(&call.args, hand) }
    }

    /// Runs an operation, and hands its error, if it has one, to the innermost handler.
    fn perform(&mut self, id: ExprId, operation: Rvalue, result: Ty, error: Option<Ty>) -> LocalId {
        let Some(error) = error else { return self.builder.compute(result, operation) };
        let attempt = self.builder.attempt(operation, result, error);
        self.throw(id, attempt.error.into());
        self.builder.enter(attempt.success);
        attempt.value
    }

    pub fn call(&mut self, id: ExprId, call: &hir::Call) -> Operand {
        let operation = Rvalue::Call(self.callee_and_arguments(call, Self::passed));
        let result = self.perform(id, operation, self.type_of(id), call.throws.as_ref().map(|error| self.ty(error)));
        self.call_results.insert(id, result);
        result.into()
    }

    pub fn start(&mut self, call: &hir::Call) -> Rvalue {
        Rvalue::Start(Concurrency::Coroutine, self.callee_and_arguments(call, Self::passed))
    }

    pub fn await_promise(&mut self, id: ExprId, promise: ExprId) -> Operand {
        let error = if let Ty::Promise(outcome) = self.type_of(promise) { outcome.error.clone() } else { None };
        let promise = self.expr_local(promise);
        self.perform(id, Rvalue::Await(promise), self.type_of(id), error).into()
    }

    pub fn spawn(&mut self, id: ExprId, factory: &hir::Call, supervision: Supervision) -> Rvalue {
        let handle = self.type_of(id);
        let state = handle.children().next().cloned().unwrap_or(Ty::Unit);
        let (call, error) =
            (self.callee_and_arguments(factory, Self::surrendered), factory.throws.as_ref().map(|it| self.ty(it)));
        // The clones are made first, since the factory may change or keep what it is given.
        let again = (supervision == Supervision::Restarts).then(|| self.with_cloned_arguments(&call));
        let first = self.perform(id, Rvalue::Call(call), state.clone(), error.clone());
        let spawn = Rvalue::Spawn(Argument::plain(first, factory.name_span));
        let Some(again) = again else { return spawn };
        let service = self.builder.compute(handle, spawn);
        let restart = self.builder.compute(Ty::promise(state, error), Rvalue::Start(Concurrency::Restart, again));
        self.builder.intrinsic(Ty::Unit, Intrinsic::Supervise, [service.into(), restart.into()]);
        Rvalue::Move(service)
    }

    fn with_cloned_arguments(&mut self, call: &Call) -> Call {
        let clone = |arg: &Argument| {
            let ty = self.builder.body().type_of(arg.value).clone();
            let value = if self.is_counted(&ty) {
                self.builder.compute(ty, Rvalue::Clone(arg.value)).into()
            } else {
                arg.value
            };
            Argument::plain(value, arg.span)
        };
        Call { callee: call.callee.clone(), args: call.args.iter().map(clone).collect() }
    }

    pub fn send(&mut self, call: &hir::Call) -> Rvalue {
        let hir::Callee::Function(handler, type_args) = &call.callee else {
            unreachable!("a message names its handler")
        };
        let handle = call.args.iter().find(|arg| arg.position == 0).map(|arg| arg.value);
        let mut args =
            self.arguments(&call.args, |this, arg| if Some(arg) == handle { this.passed(arg) } else { this.sent(arg) });
        let handle = args.remove(0);
        let service = self.input.source.functions[*handler].owner.expect("a message is a method");
        let type_args = super::types::service_args(self.input.source, service, type_args);
        Rvalue::Send(Box::new(Message { handle, handler: self.function_ref(*handler, type_args), args, stopped: None }))
    }
}
