//! Calls of requirements. The whole program is known, so a dynamic call is a switch over the possible types.

use super::{Instance, Mono};
use crate::ir::{Builder, FunctionId, FunctionRef, Operand, RequirementId, Rvalue, TerminatorKind, Ty};

impl Mono<'_> {
    /// The function that meets a requirement for a concrete type.
    pub(super) fn witness(&mut self, requirement: RequirementId, ty: &Ty) -> Option<FunctionRef> {
        let (head, args) = ty.head()?;
        let witness = self.source.requirements[requirement].witnesses.get(&head)?;
        Some(FunctionRef { id: witness.id, type_args: self.types.concrete_all(&witness.type_args, args) })
    }

    /// Switches on the tag of the first parameter. A case that `write` leaves open is unreachable.
    pub(super) fn for_each_dynamic_type(
        &mut self,
        builder: &mut Builder,
        mut write: impl FnMut(&mut Self, &mut Builder, u32, &Ty),
    ) {
        let types = self.types.dynamic().to_vec();
        let tag = builder.compute(Ty::INT, Rvalue::Tag(builder.param(0)));
        let cases: Vec<_> = (1..=types.len() as i64).map(|tag| (tag, builder.block())).collect();
        let default = builder.block();
        builder.terminate(TerminatorKind::Switch { value: tag.into(), cases: cases.clone(), default });
        for ((tag, block), ty) in cases.into_iter().zip(&types) {
            builder.enter(block);
            write(self, builder, tag as u32, ty);
            builder.terminate(TerminatorKind::Unreachable);
        }
    }

    pub(super) fn dispatch(&mut self, builder: &mut Builder, requirement: RequirementId, dispatcher: FunctionId) {
        let wanted = self.output.functions[dispatcher].clone();
        self.for_each_dynamic_type(builder, |this, builder, _, ty| {
            let Some(witness) = this.witness(requirement, ty) else { return };
            // A conformer that binds an associated type otherwise cannot be behind this call.
            let found = this.declared_signature(&witness);
            if (found.params.get(1..), &found.result, &found.error)
                != (wanted.params.get(1..), &wanted.result, &wanted.error)
            {
                return;
            }
            let receiver = builder.compute(this.types.erase(ty), Rvalue::Unwrap(builder.param(0)));
            let args: Vec<Operand> = [receiver]
                .into_iter()
                .chain((1..wanted.params.len()).map(|index| builder.param(index)))
                .map(Operand::from)
                .collect();
            let target = this.need(Instance::Declared(witness));
            let result = this.call_and_rethrow(builder, target, args, |_, error| error);
            builder.terminate(TerminatorKind::Return(result.into()));
        });
    }
}
