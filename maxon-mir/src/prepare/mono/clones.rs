//! Deep copies: a hand-written `clone` where there is one, and otherwise one derived from the type's shape.

use super::{Instance, Mono};
use crate::ir::{
    AdtKind, Argument, BinaryOp, Builder, Call, Code, FunctionRef, Head, Intrinsic, LocalId, Member, Operand, Place,
    Rvalue, TerminatorKind, Ty,
};

impl Mono<'_> {
    /// An operation that copies a value of this concrete type.
    pub(super) fn clone_of(&mut self, value: Operand, ty: &Ty) -> Rvalue {
        let instance = match ty {
            _ if let Some(written) = self.written_clone(ty) => Instance::Declared(written),
            _ if self.is_copied_as_bits(ty) || matches!(ty, Ty::Handle(_) | Ty::SharedResource) => {
                return Rvalue::Use(value);
            }
            Ty::String | Ty::Character => return Rvalue::Clone(value),
            // A function value may turn out to have a count.
            Ty::Array(element) if self.is_copied_as_bits(element) && !matches!(**element, Ty::Function(_)) => {
                return Rvalue::Clone(value);
            }
            Ty::Promise(_) | Ty::Resource => return Rvalue::Intrinsic(Intrinsic::Uncopyable, vec![value]),
            _ => Instance::Clone(ty.clone()),
        };
        Rvalue::Call(Call::direct(self.need(instance), [value], self.cause))
    }

    /// Whether a clone of such a value is the value itself.
    pub(super) fn is_copied_as_bits(&self, ty: &Ty) -> bool {
        self.written_clone(ty).is_none() && !self.source.is_counted(ty)
    }

    fn written_clone(&self, ty: &Ty) -> Option<FunctionRef> {
        let Ty::Adt(adt, type_args) = ty else { return None };
        let id = *self.source.clones.get(&Head::Adt(*adt))?;
        matches!(self.source.functions[id].code, Code::Body(_))
            .then(|| FunctionRef { id, type_args: type_args.clone() })
    }

    /// Reads a part of the original, whose concrete type is `ty`, and copies it.
    fn copy_part(&mut self, builder: &mut Builder, read: Rvalue, ty: &Ty) -> LocalId {
        let erased = self.types.erase(ty);
        let part = builder.compute(erased.clone(), read);
        builder.compute(erased, self.clone_of(part.into(), ty))
    }

    pub(super) fn derive_clone(&mut self, builder: &mut Builder, ty: &Ty) {
        let (original, erased) = (builder.param(0), self.types.erase(ty));
        match ty {
            Ty::Array(element) => self.clone_array(builder, element, erased),
            Ty::Dynamic(_) => self.for_each_dynamic_type(builder, |this, builder, tag, held| {
                let copy = this.copy_part(builder, Rvalue::Unwrap(original), held);
                let wrapped = builder.compute(erased.clone(), Rvalue::Wrap(copy.into(), tag));
                builder.terminate(TerminatorKind::Return(wrapped.into()));
            }),
            Ty::Adt(id, _) if self.source.adts[*id].kind == AdtKind::Union => {
                self.clone_union(builder, ty, self.source.adts[*id].cases.len());
            }
            Ty::Sum(members) => self.clone_union(builder, ty, members.len()),
            _ => self.clone_case(builder, ty, 0),
        }
    }

    fn clone_union(&mut self, builder: &mut Builder, ty: &Ty, case_count: usize) {
        let tag = builder.compute(Ty::INT, Rvalue::Tag(builder.param(0)));
        let cases: Vec<_> = (0..case_count as i64).map(|case| (case, builder.block())).collect();
        let default = builder.block();
        builder.terminate(TerminatorKind::Switch { value: tag.into(), cases: cases.clone(), default });
        for (case, block) in cases {
            builder.enter(block);
            self.clone_case(builder, ty, case as u32);
        }
    }

    fn clone_case(&mut self, builder: &mut Builder, ty: &Ty, case: u32) {
        let mut copies = Vec::new();
        for member in (0..).map(|index| Member { case, index }) {
            let field = self.source.member_type(ty, member).filter(|_| member.index == 0 || !matches!(ty, Ty::Sum(_)));
            let Some(field) = field.map(|field| self.types.concrete(&field, &[])) else { break };
            let copy = self.copy_part(builder, Rvalue::Load(Place::Field(builder.param(0), member)), &field);
            copies.push(Argument::plain(copy, builder.span));
        }
        let copy = builder.compute(self.types.erase(ty), Rvalue::Construct(case, copies));
        builder.terminate(TerminatorKind::Return(copy.into()));
    }

    fn clone_array(&mut self, builder: &mut Builder, element: &Ty, erased: Ty) {
        let original = builder.param(0).into();
        let copy = builder.intrinsic(erased, Intrinsic::ArrayNew, []).into();
        let length = builder.intrinsic(Ty::INT, Intrinsic::ArrayLength, [original]);
        builder.intrinsic(Ty::Unit, Intrinsic::ArrayReserve, [copy, length.into()]);
        let index = builder.compute(Ty::INT, Rvalue::Use(Operand::Int(0)));
        let (head, done) = (builder.block(), builder.block());
        builder.enter(head);
        let length = builder.intrinsic(Ty::INT, Intrinsic::ArrayLength, [original]);
        let within = builder.binary(BinaryOp::Less, index, length);
        builder.guard(within, done);
        let item =
            self.copy_part(builder, Rvalue::Intrinsic(Intrinsic::ArrayGet, vec![original, index.into()]), element);
        builder.intrinsic(Ty::Unit, Intrinsic::ArrayPush, [copy, item.into()]);
        builder.assign(index, Rvalue::Binary(BinaryOp::Add, index.into(), Operand::Int(1)));
        builder.goto(head);
        builder.enter(done);
        builder.terminate(TerminatorKind::Return(copy));
    }
}
