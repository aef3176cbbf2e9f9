//! Calls, coroutines and messages.

use maxon_sema::hir::{self, ExprId};

use super::function::Lowering;
use super::same;
use crate::ir::{Argument, Call, Callee, Concurrency, LocalId, Message, Mode, Operand, Rvalue, Ty};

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

    pub fn spawn(&mut self, id: ExprId, factory: &hir::Call) -> Rvalue {
        let state = self.type_of(id).children().next().cloned().unwrap_or(Ty::Unit);
        let operation = Rvalue::Call(self.callee_and_arguments(factory, Self::surrendered));
        let state = self.perform(id, operation, state, factory.throws.as_ref().map(|error| self.ty(error)));
        Rvalue::Spawn(Argument::plain(state, factory.name_span))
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
