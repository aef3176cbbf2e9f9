//! The functions that the runtime enters for a coroutine, task, message or restart.
//!
//! Each owns its arguments, so they are released before its result is handed on. Only a restart, which may run again,
//! borrows them.

use super::{Instance, Mono};
use crate::ir::{
    Argument, Builder, Call, Function, FunctionId, FunctionRef, Id, Local, LocalId, LocalKind, Operand, Origin, Param,
    Passing, Rvalue, TerminatorKind, Ty,
};

/// The signature of an entry for `target`, which owns all but its first `borrowed` parameters.
pub(super) fn owning(target: &Function, role: &str, borrowed: usize) -> Function {
    let params = target.params.iter().map(|param| param.ty.clone()).collect();
    let mut entry = Function::new(&target.name, target.span, params, target.result.clone(), target.error.clone());
    entry.params.iter_mut().skip(borrowed).for_each(|param| param.passing = Passing::Owned);
    Function { instance: format!("{}[{role}]", target.instance), origin: Origin::Library, ..entry }
}

/// The parameters in variables of their own, so that a callee that assigns one does not reach the entry's caller.
fn own_arguments(builder: &mut Builder) -> Vec<Operand> {
    let params: Vec<(LocalId, Local)> = builder.body().locals.iter().map(|(id, local)| (id, local.clone())).collect();
    let mut copy = |(param, local): (LocalId, Local)| {
        let variable = builder.local(Local { name: None, kind: LocalKind::WritableBinding, ..local });
        builder.assign(variable, Rvalue::Use(param.into()));
        variable.into()
    };
    params.into_iter().map(&mut copy).collect()
}

impl Mono<'_> {
    /// Calls a prepared function and gives its value. If it fails, throws what `convert` makes of the error.
    pub(super) fn call_and_rethrow(
        &self,
        builder: &mut Builder,
        target: FunctionId,
        args: Vec<Operand>,
        convert: impl FnOnce(&mut Builder, LocalId) -> LocalId,
    ) -> LocalId {
        let (callee, call) = (&self.output.functions[target], Rvalue::Call(Call::direct(target, args, builder.span)));
        let Some(error) = &callee.error else { return builder.compute(callee.result.clone(), call) };
        let attempt = builder.attempt(call, callee.result.clone(), error.clone());
        let error = convert(builder, attempt.error);
        builder.terminate(TerminatorKind::Throw(error.into()));
        builder.enter(attempt.success);
        attempt.value
    }

    pub(super) fn task_entry(&mut self, builder: &mut Builder, target: FunctionId) {
        let args = own_arguments(builder);
        let result = self.call_and_rethrow(builder, target, args, |_, error| error);
        builder.terminate(TerminatorKind::Return(result.into()));
    }

    pub(super) fn restart_entry(&mut self, builder: &mut Builder, factory: FunctionId, args: &[Ty]) {
        let clone = |(index, ty): (usize, &Ty)| {
            let kept = builder.param(index);
            let value =
                if self.source.is_counted(ty) { self.clone_of(kept.into(), ty) } else { Rvalue::Use(kept.into()) };
            let variable = builder.local(Local {
                kind: LocalKind::WritableBinding,
                ..Local::temporary(self.types.erase(ty), builder.span)
            });
            builder.assign(variable, value);
            variable.into()
        };
        let args = args.iter().enumerate().map(clone).collect();
        let state = self.call_and_rethrow(builder, factory, args, |_, error| error);
        builder.terminate(TerminatorKind::Return(state.into()));
    }

    /// The code of `entry`. Its parameters have the handler's names, by which a failed walk tells where it started.
    pub(super) fn message_entry(
        &mut self,
        entry: FunctionId,
        handler: &FunctionRef,
        reply_error: Option<&Ty>,
    ) -> Builder {
        let (signature, written) = (&self.output.functions[entry], self.source.functions[handler.id].body());
        let param = |(index, param): (usize, &Param)| Local {
            name: written.and_then(|body| body.locals[LocalId::at(index)].name.clone()),
            kind: LocalKind::Param,
            ..Local::temporary(param.ty.clone(), signature.span)
        };
        let mut builder = Builder::new(signature.params.iter().enumerate().map(param), signature.span);
        let (target, args) = (self.need(Instance::Declared(handler.clone())), own_arguments(&mut builder));
        let merged = reply_error.filter(|error| matches!(error, Ty::Sum(_))).map(|error| self.types.erase(error));
        let mut reply = self.call_and_rethrow(&mut builder, target, args, |builder, error| match merged {
            Some(set) => builder.compute(set, Rvalue::Construct(1, vec![Argument::plain(error, builder.span)])),
            None => error,
        });
        // A generic handler cannot know what it returns, so a flat record is copied for it. The copy is made field by
        // field: a hand-written `clone` would be code that runs in the service without the rules having seen it.
        let declared = &self.source.functions[handler.id].result;
        let ty = self.types.concrete(declared, &handler.type_args);
        let is_flat = matches!(ty, Ty::Adt(..) | Ty::Tuple(_))
            && self.source.is_counted(&ty)
            && self.source.components(&ty).iter().all(|part| self.is_copied_as_bits(part));
        if matches!(declared, Ty::Param(_)) && is_flat {
            let copy = Call::direct(self.need(Instance::Clone(ty.clone())), [reply.into()], builder.span);
            reply = builder.compute(self.types.erase(&ty), Rvalue::Call(copy));
        }
        // A failed walk of the reply names this position: the handler's `return`, if it has only one.
        let ends = written.into_iter().flat_map(|body| body.blocks.values()).map(|block| &block.terminator);
        if let [only] = ends.filter(|end| matches!(end.kind, TerminatorKind::Return(_))).collect::<Vec<_>>()[..] {
            builder.span = only.span;
        }
        builder.terminate(TerminatorKind::Return(reply.into()));
        builder
    }

    /// `stopped` is the first case of `ServiceError`, which is the first member of a merged error.
    pub(super) fn stopped(&mut self, builder: &mut Builder, error: &Ty) {
        let mut stopped = Operand::Int(0);
        if matches!(error, Ty::Sum(_)) {
            let member = vec![Argument::plain(stopped, builder.span)];
            stopped = builder.compute(self.types.erase(error), Rvalue::Construct(0, member)).into();
        }
        builder.terminate(TerminatorKind::Return(stopped));
    }
}
