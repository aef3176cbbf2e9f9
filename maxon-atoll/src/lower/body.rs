//! The expressions of one function.
//!
//! Atoll has values where MIR has references. They differ only for a variable that is written in place, so such a
//! variable shares its records with nothing, and all other values share freely. [`Sharing`] says when that takes a copy.

use maxon_mir::ir::{
    Argument, BinaryOp, BlockId, Body, Builder, Call, Concurrency, FunctionId, Id, Intrinsic, Local, LocalId,
    LocalKind, Member, Operand, Part, Place, Rvalue, TerminatorKind, Ty, UnaryOp,
};

use super::derived::Derived;
use super::output::{Output, Runtime, panic, stored, text};
use crate::tree::{Builtin, Expr, ExprKind, Function, Operator, Role, VariableId};
use crate::types::{ERR, OK, Type};

/// What else may hold the writable records of a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    Nothing,
    /// Values that never change. It needs copying before it is written in place.
    Constants,
    /// A variable that is written in place. It needs copying to be kept at all.
    Variable,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub operand: Operand,
    pub sharing: Sharing,
}

pub struct Lowering<'o, 'a> {
    pub output: &'o mut Output<'a>,
    pub function: &'o Function,
    pub code: Builder,
    /// For each variable that has been declared, its local.
    pub variables: Vec<Option<(LocalId, Sharing)>>,
    /// The locals of the variables in scope, innermost last.
    pub scope: Vec<LocalId>,
    pub loops: Vec<Loop>,
}

#[derive(Clone, Copy)]
pub struct Loop {
    pub next: BlockId,
    pub done: BlockId,
    /// The length of the scope outside it.
    pub scope: usize,
}

pub fn lower(output: &mut Output<'_>, function: &Function) -> Body {
    let mut variables = vec![None; function.variables.len()];
    let mut params = Vec::new();
    for (position, &id) in function.params.iter().enumerate() {
        let variable = &function.variables[id];
        params.push(Local::named(&variable.name, output.slot_type(&variable.ty), LocalKind::Param, variable.span));
        variables[id] = Some((LocalId::at(position), Sharing::Constants));
    }
    let code = Builder::new(params, function.span);
    let mut lowering = Lowering { output, function, code, variables, scope: Vec::new(), loops: Vec::new() };
    lowering.value(&function.body);
    lowering.code.finish()
}

impl Value {
    pub fn fresh(operand: impl Into<Operand>) -> Value {
        Value { operand: operand.into(), sharing: Sharing::Nothing }
    }

    pub fn shared(operand: impl Into<Operand>) -> Value {
        Value { operand: operand.into(), sharing: Sharing::Constants }
    }
}

impl Lowering<'_, '_> {
    pub fn value(&mut self, expr: &Expr) -> Value {
        let outer = std::mem::replace(&mut self.code.span, expr.span);
        let value = self.evaluate(expr);
        if expr.ty == Type::Never {
            self.code.terminate(TerminatorKind::Unreachable);
        }
        self.code.span = outer;
        match expr.ty {
            Type::Void | Type::Never => Value::fresh(Operand::Unit),
            _ if !self.output.types.is_writable(&expr.ty) => Value::fresh(value.operand),
            _ => value,
        }
    }

    /// The value, copied if it shares more than `allowed`.
    pub fn at_most(&mut self, allowed: Sharing, value: Value, ty: &Type) -> Value {
        if value.sharing <= allowed {
            return value;
        }
        Value::fresh(self.output.duplicate(&mut self.code, Derived::Copy, value.operand, ty))
    }

    pub fn value_at_most(&mut self, allowed: Sharing, expr: &Expr) -> Value {
        let value = self.value(expr);
        self.at_most(allowed, value, &expr.ty)
    }

    /// Evaluates operands in order, and gives the most that any of them shares.
    pub fn operands(&mut self, all: &[Expr]) -> (Vec<Operand>, Sharing) {
        let last_write = all.iter().rposition(|expr| expr.writes).unwrap_or(0);
        let allowed = |index| if index < last_write { Sharing::Constants } else { Sharing::Variable };
        let values: Vec<_> =
            all.iter().enumerate().map(|(index, expr)| self.value_at_most(allowed(index), expr)).collect();
        let sharing = values.iter().map(|value| value.sharing).max().unwrap_or(Sharing::Nothing);
        (values.iter().map(|value| stored(value.operand)).collect(), sharing)
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        let (ty, span) = (self.output.ty(&expr.ty), expr.span);
        let argument = |operand| Argument::plain(operand, span);
        match &expr.kind {
            ExprKind::Void => Value::fresh(Operand::Unit),
            ExprKind::Int(value) => Value::fresh(Operand::Int(*value)),
            ExprKind::Bool(value) => Value::fresh(Operand::Bool(*value)),
            ExprKind::Text(value) => Value::fresh(self.code.compute(ty, Rvalue::Text(value.as_bytes().into()))),
            ExprKind::Interpolate(pieces) => {
                let parts = pieces.iter().map(|piece| self.piece(piece)).collect();
                Value::fresh(self.code.compute(ty, Rvalue::Interpolate(parts)))
            }
            ExprKind::Variable(id) => self.read(*id),
            ExprKind::Construct(case, order, values) => {
                let (operands, sharing) = self.operands(values);
                let mut fields: Vec<_> = order.iter().zip(operands).collect();
                fields.sort_by_key(|(index, _)| **index);
                let fields = fields.into_iter().map(|(_, operand)| argument(operand)).collect();
                Value { operand: self.code.compute(ty, Rvalue::Construct(*case as u32, fields)).into(), sharing }
            }
            ExprKind::List(items) => {
                let (operands, sharing) = self.operands(items);
                Value {
                    operand: self.code.compute(ty, Rvalue::Array(operands.into_iter().map(argument).collect())).into(),
                    sharing,
                }
            }
            ExprKind::Field(base, index) => {
                let value = self.value(base);
                Value { operand: self.output.load(&mut self.code, value.operand, &base.ty, 0, *index), ..value }
            }
            ExprKind::Index(pair) => {
                let (operands, sharing) = self.operands(&pair[..]);
                Value { operand: self.element(operands[0], operands[1], &expr.ty), sharing }
            }
            ExprKind::Call(function, args) => {
                // Even from fresh arguments, a result may hold one record twice.
                let (args, sharing) = self.operands(args);
                let call = Rvalue::Call(Call::direct(FunctionId::at(*function), args, span));
                let waits = self.output.program.functions[FunctionId::at(*function)].error.is_some();
                let result = if waits { self.wait(call, ty) } else { self.code.compute(ty, call) };
                Value { operand: result.into(), sharing: sharing.max(Sharing::Constants) }
            }
            ExprKind::Spawn(function, captures) => {
                let args: Vec<_> = captures.iter().map(|capture| self.detached(capture)).collect();
                let call = Call::direct(FunctionId::at(*function), args, span);
                Value::fresh(self.code.compute(ty, Rvalue::Start(Concurrency::Task, call)))
            }
            ExprKind::Builtin(operation, operand) => self.builtin(*operation, operand, ty),
            ExprKind::Binary(operator, pair) => Value::fresh(self.binary(*operator, pair)),
            ExprKind::Block(statements) => self.block(statements),
            ExprKind::If(parts) => self.conditional(parts, ty),
            ExprKind::Match(subject, arms) => self.matching(subject, arms, ty),
            statement => {
                self.statement(statement);
                Value::fresh(Operand::Unit)
            }
        }
    }

    fn statement(&mut self, statement: &ExprKind) {
        match statement {
            ExprKind::While(pair) => self.while_loop(pair),
            ExprKind::For(pattern, pair) => self.for_loop(pattern, pair),
            ExprKind::Let(pattern, value) => {
                let whole = self.value(value);
                self.bind(pattern, whole, &value.ty, Sharing::Constants);
            }
            ExprKind::Assign(operator, pair) => self.assign(&pair[0], *operator, &pair[1]),
            ExprKind::Add(pair) => {
                let element = stored(self.value_at_most(Sharing::Nothing, &pair[1]).operand);
                let list = self.place(&pair[0]);
                self.code.intrinsic(Ty::Unit, Intrinsic::ArrayPush, [list, element]);
            }
            ExprKind::Return(value) if value.ty == self.function.result => {
                let value = self.value(value).operand;
                self.code.terminate(TerminatorKind::Return(value));
            }
            ExprKind::Return(value) => self.return_case(OK, value),
            ExprKind::Fail(error) => self.return_case(ERR, error),
            jump => self.jump(matches!(jump, ExprKind::Break)),
        }
    }

    fn return_case(&mut self, case: usize, value: &Expr) {
        let value = Argument::plain(stored(self.value(value).operand), value.span);
        let result =
            self.code.compute(self.output.ty(&self.function.result), Rvalue::Construct(case as u32, vec![value]));
        self.code.terminate(TerminatorKind::Return(result.into()));
    }

    fn piece(&mut self, piece: &Expr) -> Part {
        if let ExprKind::Text(literal) = &piece.kind {
            return text(literal);
        }
        let value = self.value(piece).operand;
        self.output.show(&mut self.code, value, &piece.ty)
    }

    /// A `mut` variable is read into a temporary, since a later operand may assign it.
    fn read(&mut self, id: VariableId) -> Value {
        let (local, sharing) = self.variables[id].expect("a variable is declared before it is read");
        if self.function.variables[id].role != Role::Mutable {
            return Value { operand: local.into(), sharing };
        }
        let ty = self.code.body().locals[local].ty.clone();
        Value { operand: self.code.compute(ty, Rvalue::Use(local.into())).into(), sharing }
    }

    fn detached(&mut self, capture: &Expr) -> Operand {
        let value = stored(self.value(capture).operand);
        let outer = std::mem::replace(&mut self.code.span, capture.span);
        let detached = self.output.duplicate(&mut self.code, Derived::Detach, value, &capture.ty);
        self.code.span = outer;
        detached
    }

    /// Runs a call or a join, and unwinds if it finds the task cancelled.
    fn wait(&mut self, operation: Rvalue, ty: Ty) -> LocalId {
        let attempt = self.code.attempt(operation, ty, Ty::INT);
        self.code.terminate(TerminatorKind::Throw(Operand::Int(0)));
        self.code.enter(attempt.success);
        attempt.value
    }

    fn builtin(&mut self, operation: Builtin, operand: &Expr, ty: Ty) -> Value {
        let value = self.value(operand).operand;
        let local = |this: &mut Self| this.code.materialize(value, &this.output.ty(&operand.ty));
        let operation = match operation {
            Builtin::Negate => Rvalue::Unary(UnaryOp::Negate, value),
            Builtin::Not => Rvalue::Unary(UnaryOp::Not, value),
            Builtin::Length if operand.ty == Type::String => Rvalue::Intrinsic(Intrinsic::StringLength, vec![value]),
            Builtin::Length => Rvalue::Intrinsic(Intrinsic::ArrayLength, vec![value]),
            Builtin::RawHandle => Rvalue::Intrinsic(Intrinsic::PromiseToken, vec![value]),
            Builtin::Cancel => Rvalue::Cancel(local(self)),
            Builtin::Await => {
                let task = local(self);
                return Value::shared(self.wait(Rvalue::Join(task), ty));
            }
            Builtin::Print => return Value::fresh(self.output.call_runtime(&mut self.code, Runtime::Print, &[value])),
            Builtin::Sleep => {
                self.panic_if(BinaryOp::Less, [value, Operand::Int(0)], "cannot sleep for {} milliseconds", &[value]);
                let slept = self.output.call_runtime(&mut self.code, Runtime::Sleep, &[value]);
                let (awake, cancelled) = (self.code.block(), self.code.block());
                self.code.branch(slept, awake, cancelled);
                self.code.enter(cancelled);
                self.code.terminate(TerminatorKind::Throw(Operand::Int(0)));
                self.code.enter(awake);
                Rvalue::Use(Operand::Unit)
            }
        };
        Value::fresh(self.code.compute(ty, operation))
    }

    pub fn panic_if(&mut self, test: BinaryOp, [left, right]: [Operand; 2], message: &str, values: &[Operand]) {
        let (holds, fault, fine) = (self.code.binary(test, left, right), self.code.block(), self.code.block());
        self.code.branch(holds, fault, fine);
        self.code.enter(fault);
        panic(&mut self.code, message, values);
        self.code.enter(fine);
    }

    fn check_bounds(&mut self, list: Operand, index: Operand) {
        let length = self.code.intrinsic(Ty::INT, Intrinsic::ArrayLength, [list]).into();
        self.panic_if(
            BinaryOp::LessEqualUnsigned,
            [length, index],
            "index {} is outside a list of length {}",
            &[index, length],
        );
    }

    fn element(&mut self, list: Operand, index: Operand, ty: &Type) -> Operand {
        self.check_bounds(list, index);
        self.code.intrinsic(self.output.slot_type(ty), Intrinsic::ArrayGet, [list, index]).into()
    }

    /// The record itself that a variable, or a part of one, holds. Indices come first, since one may change the variable.
    fn place(&mut self, place: &Expr) -> Operand {
        match &place.kind {
            ExprKind::Field(base, index) => {
                let record = self.place(base);
                self.output.load(&mut self.code, record, &base.ty, 0, *index)
            }
            ExprKind::Index(pair) => {
                let (index, list) = (self.value(&pair[1]).operand, self.place(&pair[0]));
                self.element(list, index, &place.ty)
            }
            _ => self.value(place).operand,
        }
    }

    fn assign(&mut self, place: &Expr, operator: Option<Operator>, value: &Expr) {
        let is_shareable =
            matches!(place.kind, ExprKind::Variable(id) if !self.function.variables[id].is_written_in_place);
        let new =
            stored(self.value_at_most(if is_shareable { Sharing::Constants } else { Sharing::Nothing }, value).operand);
        let updated = |this: &mut Self, old: Rvalue| match operator {
            Some(operator) => {
                let old = this.code.compute(this.output.ty(&place.ty), old).into();
                this.operate(operator, old, new, &place.ty)
            }
            None => new,
        };
        match &place.kind {
            ExprKind::Variable(id) => {
                let (local, _) = self.variables[*id].expect("a variable is declared before it is assigned");
                let new = updated(self, Rvalue::Use(local.into()));
                self.code.assign(local, Rvalue::Use(new));
            }
            ExprKind::Field(base, index) => {
                let record = self.place(base);
                let field =
                    Place::Field(self.code.materialize(record, &self.output.ty(&base.ty)), Member::field(*index));
                let new = updated(self, Rvalue::Load(field));
                self.code.store(field, new);
            }
            ExprKind::Index(pair) => {
                let (index, list) = (self.value(&pair[1]).operand, self.place(&pair[0]));
                self.check_bounds(list, index);
                let new = updated(self, Rvalue::Intrinsic(Intrinsic::ArrayGet, vec![list, index]));
                self.code.intrinsic(Ty::Unit, Intrinsic::ArraySet, [list, index, new]);
            }
            _ => unreachable!("only a place is assigned"),
        }
    }
}
