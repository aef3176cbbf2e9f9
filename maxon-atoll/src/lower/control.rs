//! Scopes, branches, loops and patterns.

use maxon_mir::ir::{BinaryOp, BlockId, Local, LocalId, LocalKind, Operand, Rvalue, StatementKind, TerminatorKind, Ty};

use super::body::{Loop, Lowering, Sharing, Value};
use super::output::{Counted, stored};
use crate::tree::{Expr, Pattern, Role};
use crate::types::Type;

/// Where the branches of an `if` or a `match` meet, and the local that each gives its value in.
#[derive(Clone, Copy)]
struct Join {
    block: BlockId,
    result: Option<LocalId>,
}

impl Lowering<'_, '_> {
    /// Ends the variables declared since the scope had this length.
    fn end_variables(&mut self, length: usize) {
        for &local in self.scope[length..].iter().rev() {
            self.code.push(StatementKind::End(local));
        }
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = lower(self);
        self.end_variables(outer);
        self.scope.truncate(outer);
        result
    }

    pub fn block(&mut self, statements: &[Expr]) -> Value {
        self.scoped(|this| {
            let value = statements.iter().fold(Value::fresh(Operand::Unit), |_, statement| this.value(statement));
            // The value may be one of the variables that are about to end.
            let Some(local) = value.operand.local().filter(|local| this.scope.contains(local)) else { return value };
            let ty = this.code.body().locals[local].ty.clone();
            Value { operand: this.code.compute(ty, Rvalue::Use(value.operand)).into(), ..value }
        })
    }

    fn join(&mut self, ty: Ty) -> Join {
        Join { block: self.code.block(), result: (ty != Ty::Unit).then(|| self.code.temporary(ty)) }
    }

    fn deliver(&mut self, branch: &Expr, join: Join) -> Sharing {
        let value = self.value(branch);
        if let Some(result) = join.result {
            self.code.assign(result, Rvalue::Use(value.operand));
        }
        value.sharing
    }

    fn meet(&mut self, join: Join, sharing: Sharing) -> Value {
        self.code.enter(join.block);
        Value { operand: join.result.map_or(Operand::Unit, Operand::from), sharing }
    }

    pub fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3], ty: Ty) -> Value {
        let (condition, join, unmet) = (self.value(condition).operand, self.join(ty), self.code.block());
        self.code.guard(condition, unmet);
        let first = self.deliver(then, join);
        self.code.goto(join.block);
        self.code.enter(unmet);
        let second = self.deliver(otherwise, join);
        self.meet(join, first.max(second))
    }

    pub fn matching(&mut self, subject: &Expr, arms: &[(Pattern, Expr)], ty: Ty) -> Value {
        let (value, join) = (self.value(subject), self.join(ty));
        let mut sharing = Sharing::Nothing;
        for (pattern, body) in arms {
            let next = self.code.block();
            self.test(pattern, value.operand, &subject.ty, next);
            sharing = sharing.max(self.scoped(|this| {
                this.bind(pattern, value, &subject.ty, bindable_in(body));
                this.deliver(body, join)
            }));
            self.code.goto(join.block);
            self.code.enter(next);
        }
        self.code.terminate(TerminatorKind::Unreachable);
        self.meet(join, sharing)
    }

    pub fn while_loop(&mut self, [condition, body]: &[Expr; 2]) {
        let (next, done) = (self.code.block(), self.code.block());
        self.code.enter(next);
        let condition = self.value(condition).operand;
        self.code.guard(condition, done);
        self.loops.push(Loop { next, done, scope: self.scope.len() });
        self.value(body);
        self.loops.pop();
        self.code.goto(next);
        self.code.enter(done);
    }

    /// The loop sees the list as it was at the start.
    pub fn for_loop(&mut self, pattern: &Pattern, [list, body]: &[Expr; 2]) {
        let (items, element) = (self.value_at_most(bindable_in(body), list), &list.ty.arguments()[0]);
        let each = Counted::begin(&mut self.code, items.operand);
        self.loops.push(Loop { next: each.next, done: each.done, scope: self.scope.len() });
        self.scoped(|this| {
            let operand = each.element(&mut this.code, items.operand, this.output.slot_type(element));
            this.bind(pattern, Value { operand, ..items }, element, Sharing::Variable);
            this.value(body);
        });
        self.loops.pop();
        each.end(&mut self.code);
    }

    pub fn jump(&mut self, leaves: bool) {
        let Loop { next, done, scope } = *self.loops.last().expect("a jump is inside a loop");
        self.end_variables(scope);
        self.code.goto(if leaves { done } else { next });
    }

    /// Goes on if the value matches, and jumps to `otherwise` if not.
    fn test(&mut self, pattern: &Pattern, value: Operand, ty: &Type, otherwise: BlockId) {
        let wanted = match pattern {
            Pattern::Any | Pattern::Bind(_) => return,
            Pattern::Int(wanted) => Operand::Int(*wanted),
            Pattern::Bool(wanted) => Operand::Bool(*wanted),
            Pattern::Text(wanted) => self.code.compute(Ty::String, Rvalue::Text(wanted.as_bytes().into())).into(),
            Pattern::Case(case, parts) => {
                let tag = self.output.tag(&mut self.code, value, ty);
                let is_case = self.code.binary(BinaryOp::Equal, tag, Operand::Int(*case as i64));
                self.code.guard(is_case, otherwise);
                let is_test = |part: &Pattern| !matches!(part, Pattern::Any | Pattern::Bind(_));
                return self.each_part(value, ty, (*case, parts), is_test, |this, part, field, ty| {
                    this.test(part, field, ty, otherwise)
                });
            }
        };
        let equal = self.output.equals(&mut self.code, value, wanted, ty);
        self.code.guard(equal, otherwise);
    }

    /// Declares the variables of a pattern that matches. Those that are not written in place may share `allowed`.
    pub fn bind(&mut self, pattern: &Pattern, value: Value, ty: &Type, allowed: Sharing) {
        match pattern {
            Pattern::Bind(id) => {
                let variable = &self.function.variables[*id];
                let value =
                    self.at_most(if variable.is_written_in_place { Sharing::Nothing } else { allowed }, value, ty);
                let kind = if variable.role == Role::Mutable { LocalKind::Var } else { LocalKind::Binding };
                let local = self.code.local(Local::named(
                    &variable.name,
                    self.output.slot_type(&variable.ty),
                    kind,
                    variable.span,
                ));
                self.code.assign(local, Rvalue::Use(stored(value.operand)));
                let sharing = if variable.is_written_in_place {
                    Sharing::Variable
                } else {
                    value.sharing.max(Sharing::Constants)
                };
                self.variables[*id] = Some((local, sharing));
                self.scope.push(local);
            }
            Pattern::Case(case, parts) => {
                let is_used = |part: &Pattern| matches!(part, Pattern::Bind(_) | Pattern::Case(..));
                self.each_part(value.operand, ty, (*case, parts), is_used, |this, part, operand, ty| {
                    this.bind(part, Value { operand, ..value }, ty, allowed);
                });
            }
            _ => {}
        }
    }

    /// Loads each field whose pattern is `wanted`, and visits it.
    fn each_part(
        &mut self,
        value: Operand,
        ty: &Type,
        (case, parts): (usize, &[Pattern]),
        wanted: impl Fn(&Pattern) -> bool,
        mut visit: impl FnMut(&mut Self, &Pattern, Operand, &Type),
    ) {
        let cases = self.output.types.cases(ty);
        for (index, part) in parts.iter().enumerate().filter(|(_, part)| wanted(part)) {
            let field = self.output.load(&mut self.code, value, ty, case, index);
            visit(self, part, field, &cases[case].fields[index].1);
        }
    }
}

/// The most that a variable may share if `body` is its whole scope.
fn bindable_in(body: &Expr) -> Sharing {
    if body.writes { Sharing::Constants } else { Sharing::Variable }
}
