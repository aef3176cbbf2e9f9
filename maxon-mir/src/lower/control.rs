//! Statements and control flow: blocks, assignments, conditionals, loops, and throwing and catching.

use maxon_sema::hir::{self, ExprId, ExprKind, LoopKind, Type};
use maxon_syntax::Span;

use super::function::Lowering;
use super::ownership::TextOrigin;
use super::same;
use crate::ir::{
    BinaryOp, BlockId, Intrinsic, LocalId, LocalKind, Member, Operand, Place, Rvalue, StatementKind, TerminatorKind, Ty,
};

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub target: hir::JumpTarget,
    pub exit: BlockId,
    pub next_pass: BlockId,
    /// The scope depth outside it.
    pub depth: usize,
}

/// Where an error goes.
#[derive(Clone, Copy)]
pub(super) struct Catch {
    error: LocalId,
    handler: BlockId,
    /// The one operation whose error it takes, unless it takes all.
    only: Option<ExprId>,
    depth: usize,
}

/// The meeting point of a conditional's branches, and the local that takes their value if they give one.
#[derive(Clone, Copy)]
pub(super) struct Join {
    pub block: BlockId,
    result: Option<LocalId>,
}

impl Lowering<'_> {
    pub fn statement(&mut self, id: ExprId) -> Operand {
        match &self.node(id).kind {
            ExprKind::Block(statements, last) => return self.block(statements, *last),
            ExprKind::If(..) => return self.conditional(id),
            ExprKind::Match(matched) => return self.match_expr(id, matched),
            ExprKind::Try(attempt) => return self.try_expr(id, attempt),
            ExprKind::Loop(looped) => self.loop_statement(looped),
            ExprKind::Let(name, value) => {
                self.cover(*name);
                value.iter().for_each(|&value| self.initialize(*name, value));
                self.declare(*name);
            }
            ExprKind::Assign(target, value) => self.assign(*target, *value),
            ExprKind::Discard(value, how) => self.discard(*value, *how),
            ExprKind::Break(target) => self.jump(*target, |jump| jump.exit),
            ExprKind::Continue(target) => self.jump(*target, |jump| jump.next_pass),
            ExprKind::Return(value) => {
                let value = value.map_or(Operand::Unit, |value| self.expr(value));
                self.builder.terminate(TerminatorKind::Return(value));
            }
            ExprKind::Throw(error) => {
                let error = self.expr(*error);
                self.throw(id, error);
            }
            ExprKind::Panic(message) => {
                let message = self.expr(*message);
                self.builder.terminate(TerminatorKind::Panic(message));
            }
            _ => unreachable!("every other expression has a value"),
        }
        Operand::Unit
    }

    /// Widens the current position over a variable's name, so that an error about the binding shows the name too.
    fn cover(&mut self, name: hir::LocalId) {
        let (current, name) = (self.builder.span, self.input.body.locals[name].span);
        if current.file == name.file {
            self.builder.span =
                Span { start: current.start.min(name.start), end: current.end.max(name.end), ..current };
        }
    }

    fn block(&mut self, statements: &[ExprId], last: Option<ExprId>) -> Operand {
        self.scoped(|this| {
            let depth = this.depth();
            statements.iter().for_each(|&statement| _ = this.expr(statement));
            let value = last.map_or(Operand::Unit, |last| this.expr(last));
            if this.depth() > depth { this.snapshot(value) } else { value }
        })
    }

    fn assign(&mut self, target: ExprId, value: ExprId) {
        let place = match self.node(target).kind {
            ExprKind::Local(name) => {
                let local = self.local(name);
                self.bind(local, value, true);
                return self.write_through(name, local);
            }
            ExprKind::Global(global) => Place::Global(same(global)),
            ExprKind::Field(base, index) => Place::Field(self.expr_local(base), Member::field(index as usize)),
            _ => unreachable!("only variables and fields are assigned"),
        };
        let (value, _) = self.stored(value);
        self.builder.store(place, value);
    }

    fn discard(&mut self, value: ExprId, how: hir::Discard) {
        self.expr(value);
        let mut call = value;
        while let ExprKind::Try(attempt) = &self.node(call).kind {
            call = attempt.body;
        }
        if let Some(&result) = self.call_results.get(&call)
            && !how.exempt
            && !matches!(self.node(call).ty, Type::Unit | Type::Never)
        {
            self.builder.push(StatementKind::Discard { result, acknowledged: how.explicit });
        }
    }

    pub fn join_for(&mut self, id: ExprId) -> Join {
        let gives_value = !matches!(self.node(id).ty, Type::Unit | Type::Never);
        Join { block: self.builder.block(), result: gives_value.then(|| self.builder.temporary(self.type_of(id))) }
    }

    /// Lowers one branch, as far as handing its value to the join.
    pub fn branch_into(&mut self, join: Join, branch: ExprId) {
        let (value, outer) = (self.expr(branch), self.builder.span);
        // A constant has no code of its own, so this is all that a debugger or a count of lines sees of its branch.
        if value.local().is_none() && value != Operand::Unit {
            self.builder.span = self.input.body.exprs[branch].span;
        }
        self.deliver(join, value);
        self.builder.span = outer;
    }

    fn deliver(&mut self, join: Join, value: Operand) {
        match join.result {
            // A branch that gives no value has left by another way.
            Some(result) if value == Operand::Unit && self.builder.body().locals[result].ty != Ty::Unit => {
                self.builder.terminate(TerminatorKind::Unreachable);
            }
            Some(result) => self.builder.assign(result, Rvalue::Use(value)),
            None => {}
        }
    }

    pub fn finish_join(&mut self, join: Join) -> Operand {
        self.builder.enter(join.block);
        join.result.map_or(Operand::Unit, Operand::Local)
    }

    /// Lowers `if` with all of its `else if`s, in a loop because the chain has no limit.
    fn conditional(&mut self, id: ExprId) -> Operand {
        let join = self.join_for(id);
        let mut rest = Some(id);
        while let Some(&ExprKind::If(condition, then, otherwise)) = rest.map(|id| &self.node(id).kind) {
            let (condition, next) = (self.expr(condition), self.builder.block());
            self.builder.guard(condition, next);
            self.branch_into(join, then);
            self.builder.goto(join.block);
            self.builder.enter(next);
            rest = otherwise;
        }
        rest.into_iter().for_each(|otherwise| self.branch_into(join, otherwise));
        self.finish_join(join)
    }

    fn loop_statement(&mut self, looped: &hir::Loop) {
        let [head, next_pass, exit] = [(); 3].map(|()| self.builder.block());
        let jump = Jump { target: looped.target, exit, next_pass, depth: self.depth() };
        let pass = |this: &mut Self, variable: Option<(hir::LocalId, Rvalue)>| {
            this.jumps.push(jump);
            this.scoped(|this| {
                if let Some((name, value)) = variable {
                    let local = this.declare(name);
                    this.builder.assign(local, value);
                }
                this.expr(looped.body);
            });
            this.builder.enter(next_pass);
        };
        let step = |this: &mut Self, counter: LocalId| {
            this.builder.assign(counter, Rvalue::Binary(BinaryOp::Add, counter.into(), Operand::Int(1)));
        };
        match looped.kind {
            LoopKind::While(condition) => {
                self.builder.enter(head);
                let condition = self.expr(condition);
                self.builder.guard(condition, exit);
                pass(self, None);
            }
            LoopKind::Stepped(step) => {
                self.builder.enter(head);
                pass(self, None);
                self.expr(step);
            }
            LoopKind::Range { variable, start, end, inclusive } => {
                let start = self.expr(start);
                let counter = self.builder.compute(Ty::INT, Rvalue::Use(start));
                let end = self.expr(end);
                let end = self.snapshot(end);
                // A loop up to and including the greatest integer must not step past it, so it tests before it steps.
                let guard = |this: &mut Self, op| {
                    let within = this.builder.binary(op, counter, end);
                    this.builder.guard(within, exit);
                };
                if inclusive {
                    guard(self, BinaryOp::LessEqual);
                }
                self.builder.enter(head);
                if !inclusive {
                    guard(self, BinaryOp::Less);
                }
                pass(self, Some((variable, Rvalue::Use(counter.into()))));
                if inclusive {
                    guard(self, BinaryOp::Less);
                }
                step(self, counter);
            }
            LoopKind::Array { variable, array } => {
                let array = self.expr(array);
                let array = self.snapshot(array);
                let index = self.builder.compute(Ty::INT, Rvalue::Use(Operand::Int(0)));
                self.builder.enter(head);
                let length = self.builder.intrinsic(Ty::INT, Intrinsic::ArrayLength, [array]);
                let within = self.builder.binary(BinaryOp::Less, index, length);
                self.builder.guard(within, exit);
                pass(self, Some((variable, Rvalue::Intrinsic(Intrinsic::ArrayGet, vec![array, index.into()]))));
                step(self, index);
            }
        }
        self.jumps.pop();
        self.builder.goto(head);
        self.builder.enter(exit);
    }

    fn jump(&mut self, target: hir::JumpTarget, block: impl Fn(&Jump) -> BlockId) {
        let jump = *self.jumps.iter().rfind(|jump| jump.target == target).expect("a jump is inside its target");
        self.leave_scopes(jump.depth);
        self.builder.goto(block(&jump));
    }

    /// Hands the error of an operation to the innermost handler that covers it, or else to the caller.
    pub fn throw(&mut self, operation: ExprId, error: Operand) {
        let covers = |catch: &&Catch| catch.only.is_none_or(|only| only == operation);
        let Some(&catch) = self.catches.iter().rfind(covers) else {
            return self.builder.terminate(TerminatorKind::Throw(error));
        };
        self.builder.assign(catch.error, Rvalue::Use(error));
        self.leave_scopes(catch.depth);
        self.builder.goto(catch.handler);
    }

    fn try_expr(&mut self, id: ExprId, attempt: &hir::Try) -> Operand {
        let join = self.join_for(id);
        let error = self.builder.temporary(self.ty(&attempt.error_type));
        let only = (!attempt.covers_operands).then_some(attempt.body);
        let catch = Catch { error, handler: self.builder.block(), only, depth: self.depth() };
        self.catches.push(catch);
        let value = self.expr(attempt.body);
        self.catches.pop();
        self.scoped(|this| {
            if let Some(name) = attempt.value {
                this.bind_outcome(name, value);
                if this.reads_element(attempt.body) && this.input.body.locals[name].kind != hir::LocalKind::Var {
                    this.text_origins.insert(name, TextOrigin::Borrowed);
                }
            }
            match attempt.success {
                Some(success) => this.branch_into(join, success),
                None => this.deliver(join, value),
            }
        });
        self.builder.goto(join.block);
        self.builder.enter(catch.handler);
        self.scoped(|this| {
            attempt.error.into_iter().for_each(|name| this.bind_outcome(name, error.into()));
            this.branch_into(join, attempt.handler);
        });
        self.finish_join(join)
    }

    fn bind_outcome(&mut self, name: hir::LocalId, value: Operand) {
        let (local, outer) = (self.declare(name), self.builder.span);
        if self.kind_of(local) == LocalKind::Var {
            self.cover(name);
        }
        self.builder.assign(local, Rvalue::Use(value));
        self.builder.span = outer;
    }
}
