//! Expressions that make or read a value. Each gives an operand; one that never finishes gives `Operand::Unit`.

use maxon_sema::hir::{self, Conversion, ExprId, ExprKind, Type};

use super::function::Lowering;
use super::{same, types};
use crate::ir::{
    Argument, BinaryOp, Check, Format, FunctionRef, Id, Intrinsic, LocalId, LocalKind, Member, Operand, Part, Place,
    Radix, Rvalue, StatementKind, TerminatorKind, Ty, UnaryOp,
};

impl Lowering<'_> {
    pub fn expr(&mut self, id: ExprId) -> Operand {
        let outer = std::mem::replace(&mut self.builder.span, self.input.body.exprs[id].span);
        let value = self.expr_in_place(id);
        self.builder.span = outer;
        value
    }

    /// An expression's value in a local.
    pub fn expr_local(&mut self, id: ExprId) -> LocalId {
        let value = self.expr(id);
        value.local().unwrap_or_else(|| self.builder.compute(self.type_of(id), Rvalue::Use(value)))
    }

    /// A value that keeps what it is now, although `later` are evaluated before it is used.
    pub fn stable(&mut self, value: Operand, mut later: impl Iterator<Item = ExprId>) -> Operand {
        let changeable =
            |local: &LocalId| !self.kind_of(*local).is_immutable() && self.kind_of(*local) != LocalKind::Temporary;
        match value.local().filter(changeable) {
            Some(local) if !later.all(|expr| self.assigns_nothing(expr, 0)) => self.snapshot(local.into()),
            _ => value,
        }
    }

    /// A temporary copy of a variable's current value.
    pub fn snapshot(&mut self, value: Operand) -> Operand {
        let Some(local) = value.local() else { return value };
        self.builder.compute(self.builder.body().locals[local].ty.clone(), Rvalue::Use(value)).into()
    }

    /// Whether an expression plainly assigns no variable. Deep ones are assumed to.
    fn assigns_nothing(&self, id: ExprId, depth: u32) -> bool {
        let inner = |id| depth < 4 && self.assigns_nothing(id, depth + 1);
        match self.node(id).kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) | ExprKind::Text(_) => true,
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Closure(_) | ExprKind::Function(..) => true,
            ExprKind::Field(operand, _)
            | ExprKind::Unary(_, operand)
            | ExprKind::Convert(_, operand)
            | ExprKind::RangeCheck(_, operand, _) => inner(operand),
            ExprKind::Binary(_, _, left, right) => inner(left) && inner(right),
            _ => false,
        }
    }

    fn expr_in_place(&mut self, id: ExprId) -> Operand {
        let node = self.node(id);
        let value = match &node.kind {
            ExprKind::Int(value) => return Operand::Int(*value),
            ExprKind::Float(value) => return Operand::Float(*value),
            ExprKind::Bool(value) => return Operand::Bool(*value),
            ExprKind::Local(local) => return self.local(*local).into(),
            ExprKind::Text(text) => Rvalue::Text(text.as_bytes().into()),
            ExprKind::Bytes(bytes) => {
                Rvalue::Array(bytes.iter().map(|&byte| Argument::plain(Operand::Int(byte.into()), node.span)).collect())
            }
            ExprKind::Interpolate(parts) => self.interpolate(parts),
            ExprKind::Array(items) => {
                let args: Vec<_> =
                    items.iter().zip(0..).map(|(&value, position)| hir::Arg { position, value }).collect();
                Rvalue::Array(self.arguments(&args, Self::stored))
            }
            ExprKind::Record(fields) => match types::packing(self.input.source, &node.ty) {
                Some(widths) => self.pack(fields, widths),
                None => Rvalue::Construct(0, self.arguments(fields, Self::stored)),
            },
            ExprKind::Case(ordinal, _) if !self.is_counted(&self.type_of(id)) => {
                return Operand::Int((*ordinal).into());
            }
            ExprKind::Case(ordinal, payloads) => Rvalue::Construct(*ordinal, self.arguments(payloads, Self::stored)),
            ExprKind::Function(function, type_args) => {
                Rvalue::Closure(self.function_ref(*function, type_args), Vec::new())
            }
            ExprKind::Closure(closure) => self.closure(id, closure),
            ExprKind::Global(global) => Rvalue::Load(Place::Global(same(*global))),
            ExprKind::Field(base, index) => match types::packing(self.input.source, &self.node(*base).ty) {
                Some(widths) => self.unpack(*base, widths, *index as usize, &node.ty),
                None => Rvalue::Load(Place::Field(self.expr_local(*base), Member::field(*index as usize))),
            },
            ExprKind::Unary(hir::UnaryOp::Negate, operand) => Rvalue::Unary(UnaryOp::Negate, self.expr(*operand)),
            ExprKind::Unary(hir::UnaryOp::Not, operand) => Rvalue::Unary(UnaryOp::Not, self.expr(*operand)),
            ExprKind::Binary(..) => return self.binary_chain(id),
            ExprKind::Convert(conversion, operand) => {
                let value = self.expr(*operand);
                return self.convert(*conversion, value, &self.type_of(*operand), self.type_of(id));
            }
            ExprKind::RangeCheck(alias, operand, parameter) => return self.range_check(*alias, *operand, *parameter),
            ExprKind::Clone(operand) => Rvalue::Clone(self.expr(*operand)),
            ExprKind::SizeOf(ty) => Rvalue::SizeOf(self.ty(ty)),
            ExprKind::CountOf(ty) => Rvalue::CountOf(self.ty(ty)),
            ExprKind::Call(call) => return self.call(id, call),
            ExprKind::Async(call) => self.start(call),
            ExprKind::Await(promise) => return self.await_promise(id, *promise),
            ExprKind::Cancel(promise) => Rvalue::Cancel(self.expr_local(*promise)),
            ExprKind::PromiseToken(promise) => Rvalue::Intrinsic(Intrinsic::PromiseToken, vec![self.expr(*promise)]),
            ExprKind::AwaitAny(promises) => Rvalue::Intrinsic(Intrinsic::AwaitAny, vec![self.expr(*promises)]),
            ExprKind::AwaitWithin(promise, time) => {
                Rvalue::Intrinsic(Intrinsic::AwaitWithin, vec![self.expr(*promise), self.expr(*time)])
            }
            ExprKind::Spawn(factory, supervision) => self.spawn(id, factory, *supervision),
            ExprKind::Send(call) => self.send(call),
            ExprKind::Shutdown(handle) => Rvalue::Shutdown(self.expr_local(*handle)),
            _ => return self.statement(id),
        };
        self.builder.compute(self.type_of(id), value).into()
    }

    pub fn function_ref(&self, function: hir::FunctionId, type_args: &[Type]) -> FunctionRef {
        FunctionRef { id: same(function), type_args: types::lower_all(self.input.source, type_args) }
    }

    fn interpolate(&mut self, parts: &[hir::Part]) -> Rvalue {
        let operand = |part: &hir::Part| match *part {
            hir::Part::Text(_) => None,
            hir::Part::String(it) | hir::Part::Bool(it) | hir::Part::Int(it, _) | hir::Part::Float(it, _) => Some(it),
        };
        let last_effect = parts.iter().rposition(|part| operand(part).is_some_and(|it| !self.assigns_nothing(it, 0)));
        let mut lowered = Vec::with_capacity(parts.len());
        for (index, part) in parts.iter().enumerate() {
            let (id, format) = match part {
                hir::Part::Text(text) => {
                    lowered.push(Part::Text(text.as_bytes().into()));
                    continue;
                }
                hir::Part::String(id) | hir::Part::Bool(id) => (*id, Format::default()),
                hir::Part::Int(id, format) | hir::Part::Float(id, format) => (*id, number_format(*format)),
            };
            let value = self.expr(id);
            let later = last_effect.filter(|&last| last > index).and_then(|last| operand(&parts[last]));
            // A later part may also append to a string that some variable or field goes on holding.
            let value = match part {
                hir::Part::String(_) if later.is_some() && self.type_of(id) == Ty::String => {
                    self.builder.compute(Ty::String, Rvalue::Intrinsic(Intrinsic::Snapshot, vec![value])).into()
                }
                _ => self.stable(value, later.into_iter()),
            };
            lowered.push(Part::Value(value, format));
        }
        Rvalue::Interpolate(lowered)
    }

    fn pack(&mut self, fields: &[hir::Arg], widths: &[u8]) -> Rvalue {
        let mut word = Operand::Int(0);
        for (index, field) in self.arguments(fields, Self::stored).into_iter().enumerate() {
            let mut bits = field.value;
            if *self.builder.body().type_of(bits) == Ty::Bool {
                bits = self.builder.compute(Ty::INT, Rvalue::Unary(UnaryOp::BoolToInt, bits)).into();
            }
            let placed = self.builder.binary(BinaryOp::ShiftLeft, bits, bit_offset(widths, index));
            word = self.builder.binary(BinaryOp::Or, word, placed);
        }
        Rvalue::Use(word)
    }

    fn unpack(&mut self, record: ExprId, widths: &[u8], index: usize, ty: &Type) -> Rvalue {
        let word = self.expr(record);
        let shifted = self.builder.binary(BinaryOp::ShiftRightUnsigned, word, bit_offset(widths, index));
        let mask = Operand::Int((u64::MAX >> (64 - widths[index])) as i64);
        let bits = self.builder.binary(BinaryOp::And, shifted, mask);
        if *ty == Type::Bool { Rvalue::Binary(BinaryOp::NotEqual, bits, Operand::Int(0)) } else { Rvalue::Use(bits) }
    }

    fn range_check(
        &mut self,
        alias: hir::AliasId,
        operand: ExprId,
        parameter: Option<(hir::FunctionId, u32)>,
    ) -> Operand {
        let value = self.expr(operand);
        let parameter = parameter.map(|(function, position)| (same(function), Id::at(position as usize)));
        let hir::Alias { name, range } = &self.input.source.aliases[alias];
        let check = match *range {
            hir::Range::Int(low, high) => Check::IntRange { low, high, alias: name.as_str().into(), parameter },
            hir::Range::Float(low, high) => Check::FloatRange { low, high, alias: name.as_str().into(), parameter },
        };
        self.builder.push(StatementKind::Check(value, check));
        value
    }

    pub fn convert(&mut self, conversion: Conversion, value: Operand, from: &Ty, to: Ty) -> Operand {
        let converted = match (conversion, from) {
            (Conversion::Rename, _) | (Conversion::ToInterface, Ty::Dynamic(_)) => Rvalue::Use(value),
            (Conversion::IntToFloat, _) => Rvalue::Unary(UnaryOp::IntToFloat, value),
            (Conversion::Ordinal, _) => return self.case_of(value, from),
            (Conversion::ToInterface, _) if self.is_counted(from) => Rvalue::Wrap(value, 0),
            // A scalar's operand need not carry its type, which decides the dispatch.
            (Conversion::ToInterface, _) => {
                Rvalue::Wrap(self.builder.compute(from.clone(), Rvalue::Use(value)).into(), 0)
            }
            (Conversion::IntoErrorSet, Ty::Sum(members)) => return self.widen_error_set(value, members, to),
            (Conversion::IntoErrorSet, _) => self.error_set_member(value, from, &to),
        };
        self.builder.compute(to, converted).into()
    }

    /// The ordinal of an enum or union, or which member an error set holds.
    pub fn case_of(&mut self, value: Operand, ty: &Ty) -> Operand {
        let rvalue = value.local().filter(|_| self.is_counted(ty)).map_or(Rvalue::Use(value), Rvalue::Tag);
        self.builder.compute(Ty::INT, rvalue).into()
    }

    fn error_set_member(&self, value: Operand, member: &Ty, set: &Ty) -> Rvalue {
        let case = set.children().position(|other| other == member).unwrap_or_default();
        Rvalue::Construct(case as u32, vec![Argument::plain(value, self.builder.span)])
    }

    fn widen_error_set(&mut self, value: Operand, members: &[Ty], to: Ty) -> Operand {
        let set = self.builder.materialize(value, &Ty::Sum(members.into()));
        let (result, done) = (self.builder.temporary(to.clone()), self.builder.block());
        let tag = self.builder.compute(Ty::INT, Rvalue::Tag(set)).into();
        let cases: Vec<_> = (0..members.len() as i64).map(|case| (case, self.builder.block())).collect();
        let default = self.builder.block();
        self.builder.terminate(TerminatorKind::Switch { value: tag, cases: cases.clone(), default });
        for ((case, block), member) in cases.into_iter().zip(members) {
            self.builder.enter(block);
            let place = Place::Field(set, Member { case: case as u32, index: 0 });
            let error = self.builder.compute(member.clone(), Rvalue::Load(place));
            self.builder.assign(result, self.error_set_member(error.into(), member, &to));
            self.builder.goto(done);
        }
        self.builder.enter(done);
        result.into()
    }
}

fn bit_offset(widths: &[u8], index: usize) -> Operand {
    Operand::Int(widths[..index].iter().map(|&width| i64::from(width)).sum())
}

fn number_format(format: hir::Format) -> Format {
    let radix = match format.base {
        hir::Base::Decimal | hir::Base::Unsigned => Radix::Decimal,
        hir::Base::LowerHex => Radix::LowerHex,
        hir::Base::UpperHex => Radix::UpperHex,
        hir::Base::Octal => Radix::Octal,
        hir::Base::Binary => Radix::Binary,
    };
    let unsigned = format.base != hir::Base::Decimal;
    Format { width: format.width, zero_pad: format.zero_pad, radix, unsigned, places: format.places }
}
