//! Statements, and the operations that take more than one line of C.

use maxon_mir::ir::{
    Call, Check, FunctionId, Id, Intrinsic, LocalId, Operand, Place, Rvalue, Statement, StatementKind, Storage, Ty,
};
use maxon_syntax::Span;

use super::Writer;
use crate::spelling::Speller;
use crate::support::Item;
use crate::text::{float_literal, int_literal, list, string_literal};

impl Writer<'_> {
    pub fn statement(&mut self, statement: &Statement) {
        // An argument's range check names the callee's parameter, where a debugger should not stop.
        let extent = self.c.input.program.functions[self.id].span;
        if extent.contains(statement.span) || !matches!(statement.kind, StatementKind::Check(..)) {
            self.span = statement.span;
        }
        let line = match &statement.kind {
            StatementKind::Assign(target, _) if self.folded[target.index()].is_some() => return,
            StatementKind::Assign(target, value) => return self.operation(*target, value),
            StatementKind::Store(place, value) => {
                let ((place, ty), value) = (self.place(*place), self.value(*value));
                self.store(ty, &place, &value)
            }
            StatementKind::Check(value, check) => self.check(*value, check, statement.span),
            StatementKind::End(cell) if self.c.is_counted(self.type_of(*cell)) => {
                let (place, ty) = self.place(Place::Local(*cell));
                let empty = self.c.empty(ty);
                self.store(ty, &place, &empty)
            }
            StatementKind::End(_) | StatementKind::Discard { .. } => return,
            StatementKind::Retain(local) => {
                let (ty, value) = (self.type_of(*local), self.value(*local));
                if self.is_compact { self.c.retain_by_call(ty, &value) } else { self.c.retain(ty, &value) }
            }
            StatementKind::Release(local) => {
                let (ty, value) = (self.type_of(*local), self.value(*local));
                let release = if self.is_compact { Speller::release_by_call } else { Speller::release };
                // A call that has unwound leaves an empty result.
                if self.unwinds() { self.c.unless_empty(release, ty, &value) } else { release(&mut self.c, ty, &value) }
            }
            StatementKind::Freeze(loan) => return self.freeze(loan),
            StatementKind::Poll => "mx_poll(cx);".into(),
        };
        self.line(line);
    }

    /// A statement that stores a value, and then releases any that was there.
    pub fn store(&mut self, ty: &Ty, place: &str, value: &str) -> String {
        if !self.is_compact || !self.c.is_counted(ty) {
            return self.c.store(ty, place, value);
        }
        let (old, release) =
            (self.c.declare(ty, "mx_old"), self.c.unless_empty(Speller::release_by_call, ty, "mx_old"));
        format!("{{ {old} = {place}; {place} = {value}; {release} }}")
    }

    /// Evaluates an expression, and keeps its value if anything reads the target.
    pub fn assign(&mut self, target: LocalId, value: &str) {
        let local = &self.body.locals[target];
        let is_kept = local.ty != Ty::Unit && (self.reads[target.index()] > 0 || local.name.is_some());
        let line = if is_kept { format!("{} = {value};", self.variable(target)) } else { format!("(void)({value});") };
        self.line(line);
    }

    fn operation(&mut self, target: LocalId, value: &Rvalue) {
        match value {
            Rvalue::Use(operand) if *self.type_of(*operand) == Ty::Unit => {}
            _ if let Some(expression) = self.expression(value, target) => self.assign(target, &expression.text()),
            Rvalue::Move(source) => {
                let (place, ty) = self.place(Place::Local(*source));
                self.assign(target, &place);
                if self.body.locals[*source].storage == Storage::Cell {
                    let empty = self.c.empty(ty);
                    self.line(format!("{place} = {empty};"));
                }
            }
            Rvalue::Call(call) => self.plain_call(target, call),
            Rvalue::Interpolate(parts) => self.interpolate(target, parts),
            Rvalue::Array(items) => self.array(target, items),
            Rvalue::Intrinsic(Intrinsic::ArrayTable, items) => self.table(target, items),
            Rvalue::Closure(function, captures) => self.closure(target, function.id, captures),
            Rvalue::Intrinsic(intrinsic, operands) => self.intrinsic_statement(*intrinsic, operands, target),
            _ => self.concurrent_operation(target, value),
        }
    }

    fn plain_call(&mut self, target: LocalId, call: &Call) {
        let text = self.call(call, Vec::new());
        if *self.type_of(target) == Ty::Unit {
            self.line(text + ";")
        } else {
            self.assign(target, &text)
        }
        if self.c.input.stack.recurses(self.c.input.program, self.id, self.body, call) {
            self.line("MX_KEEP_FRAME();");
        }
    }

    fn check(&mut self, operand: Operand, check: &Check, span: Span) -> String {
        let (value, site) = (self.tight(operand), self.statics.site(span));
        let (fails, alias) = match check {
            Check::Divisor => {
                let panic = self.panic("text", format!("{site}, \"division by zero\""));
                return format!("if (MX_UNLIKELY({value} == 0)) {panic}");
            }
            Check::Unfrozen => {
                let ty = self.c.input.program.type_name(self.type_of(operand));
                let message =
                    format!("this writes a '{ty}' that is frozen: it has been lent, or services share it as a `let`");
                let panic = self.panic("text", format!("{site}, {}", string_literal(message)));
                return format!("if (mx_is_frozen({value})) {panic}");
            }
            Check::ShiftCount => return format!("if (MX_UNLIKELY({value} < 0)) {}", self.panic("shift", site)),
            Check::IntRange { low, high: i64::MAX, alias, .. } => {
                (format!("MX_UNLIKELY({value} < {})", int_literal(*low)), alias)
            }
            Check::IntRange { low, high, alias, .. } => {
                (format!("mx_outside({value}, {}, {})", int_literal(*low), int_literal(*high)), alias)
            }
            Check::FloatRange { low, high, alias, .. } => {
                (format!("MX_UNLIKELY({value} < {} || {value} > {})", float_literal(*low), float_literal(*high)), alias)
            }
        };
        format!("if ({fails}) {}", self.panic("range", format!("{site}, {}", string_literal(&**alias))))
    }

    /// A closure that does not outlive this frame lies in it, and points to its captures.
    fn closure(&mut self, target: LocalId, function: FunctionId, captures: &[LocalId]) {
        let (tag, thunk) = (self.c.need(Item::Closure(function)), self.c.need(Item::Thunk(function)));
        let addresses = list(captures.iter().map(|&capture| self.address(Place::Local(capture))).collect::<Vec<_>>());
        let closure = self.statics.room(&tag);
        self.line(format!("{closure} = (struct {tag}){{{{MX_IMMORTAL, (MxCode){thunk}, NULL, NULL}}, {addresses}}};"));
        self.assign(target, &format!("&{closure}.mx_head"));
    }
}
