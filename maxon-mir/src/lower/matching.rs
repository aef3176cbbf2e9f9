//! `match`: one switch where every pattern is a single value or case, and otherwise a chain of tests.

use maxon_sema::hir::{self, ExprId, Pattern};

use super::control::Jump;
use super::function::Lowering;
use crate::ir::{BinaryOp, BlockId, LocalId, Member, Operand, Place, Rvalue, TerminatorKind, Ty, UnaryOp};

impl Lowering<'_> {
    pub fn match_expr(&mut self, id: ExprId, matched: &hir::Match) -> Operand {
        let (value, ty) = (self.expr(matched.subject), self.type_of(matched.subject));
        let subject = self.builder.compute(ty.clone(), Rvalue::Use(value));
        let join = self.join_for(id);
        let bodies: Vec<BlockId> = matched.arms.iter().map(|_| self.builder.block()).collect();
        let default = matched.arms.iter().position(|arm| arm.patterns.is_empty()).map(|index| bodies[index]);
        let mut alternatives = Vec::new();
        for (arm, &body) in matched.arms.iter().zip(&bodies) {
            alternatives.extend(arm.patterns.iter().map(|pattern| (pattern, self.builder.block(), body)));
        }

        let tests = alternatives.iter().map(|&(pattern, entry, _)| (pattern, entry));
        self.dispatch(subject, &ty, tests, default);
        for (pattern, entry, body) in alternatives {
            self.builder.enter(entry);
            self.bind_payloads(subject, &ty, pattern);
            self.builder.goto(body);
        }

        self.jumps.push(Jump { target: matched.target, exit: join.block, next_pass: join.block, depth: self.depth() });
        for (arm, body) in matched.arms.iter().zip(bodies) {
            self.builder.enter(body);
            self.scoped(|this| {
                if let Some(Pattern::Case { bindings, .. }) = arm.patterns.first() {
                    bindings.iter().for_each(|&(name, _)| _ = this.declare(name));
                }
                this.branch_into(join, arm.body);
            });
            if !arm.falls_through {
                self.builder.goto(join.block);
            }
        }
        self.jumps.pop();
        self.finish_join(join)
    }

    fn dispatch<'p>(
        &mut self,
        subject: LocalId,
        ty: &Ty,
        tests: impl Iterator<Item = (&'p Pattern, BlockId)> + Clone,
        default: Option<BlockId>,
    ) {
        let single = |(pattern, entry): (&Pattern, BlockId)| match *pattern {
            Pattern::Int(low, high) if low == high => Some((low, entry)),
            Pattern::Case { member: None, ordinal, .. } => Some((ordinal.into(), entry)),
            _ => None,
        };
        let default = default.unwrap_or_else(|| self.builder.block());
        match tests.clone().map(single).collect::<Option<Vec<_>>>() {
            Some(mut cases) if !cases.is_empty() => {
                cases.sort_by_key(|&(value, _)| value);
                cases.dedup_by_key(|&mut (value, _)| value);
                let value = self.case_of(subject.into(), ty);
                self.builder.terminate(TerminatorKind::Switch { value, cases, default });
            }
            _ => {
                for (pattern, entry) in tests {
                    let next = self.builder.block();
                    self.test(subject, ty, pattern, next);
                    self.builder.goto(entry);
                    self.builder.enter(next);
                }
                self.builder.goto(default);
            }
        }
    }

    /// Goes on if the pattern matches, and jumps to `otherwise` if not.
    fn test(&mut self, subject: LocalId, ty: &Ty, pattern: &Pattern, otherwise: BlockId) {
        let require = |this: &mut Self, op, left: Operand, right: Operand| {
            let holds = this.builder.binary(op, left, right);
            this.builder.guard(holds, otherwise);
        };
        match *pattern {
            Pattern::Int(low, high) => {
                require(self, BinaryOp::LessEqual, Operand::Int(low), subject.into());
                require(self, BinaryOp::LessEqual, subject.into(), Operand::Int(high));
            }
            Pattern::Bool(true) => self.builder.guard(subject.into(), otherwise),
            Pattern::Bool(false) => {
                let holds = self.builder.compute(Ty::Bool, Rvalue::Unary(UnaryOp::Not, subject.into()));
                self.builder.guard(holds.into(), otherwise);
            }
            Pattern::Test(test) => {
                let holds = self.expr(test);
                self.builder.guard(holds, otherwise);
            }
            Pattern::Case { member, ordinal, .. } => {
                if let Some(member) = member {
                    let found = self.case_of(subject.into(), ty);
                    require(self, BinaryOp::Equal, found, Operand::Int(member.into()));
                }
                let (value, ty) = self.member_of(subject, ty, member);
                let found = self.case_of(value.into(), &ty);
                require(self, BinaryOp::Equal, found, Operand::Int(ordinal.into()));
            }
        }
    }

    /// The enum or union that a pattern is about: the subject, or one member of it if it is an error set.
    fn member_of(&mut self, subject: LocalId, ty: &Ty, member: Option<u32>) -> (LocalId, Ty) {
        let (Some(case), Ty::Sum(members)) = (member, ty) else { return (subject, ty.clone()) };
        let ty = members[case as usize].clone();
        (self.builder.compute(ty.clone(), Rvalue::Load(Place::Field(subject, Member { case, index: 0 }))), ty)
    }

    fn bind_payloads(&mut self, subject: LocalId, ty: &Ty, pattern: &Pattern) {
        let Pattern::Case { member, ordinal, bindings } = pattern else { return };
        for &(name, payload) in bindings {
            let local = self.local(name);
            let Some(index) = payload else {
                let zero = match self.builder.body().locals[local].ty {
                    Ty::Float => Operand::Float(0.0),
                    Ty::Bool => Operand::Bool(false),
                    _ => Operand::Int(0),
                };
                self.builder.assign(local, Rvalue::Use(zero));
                continue;
            };
            let (union, payload) = (self.member_of(subject, ty, *member).0, Member { case: *ordinal, index });
            self.builder.assign(local, Rvalue::Load(Place::Field(union, payload)));
            self.payloads.entry(name).or_insert((union, Vec::new())).1.push(payload);
        }
    }

    /// After an assignment to a variable: if it is a payload binding, stores its value in the matched union.
    pub fn write_through(&mut self, name: hir::LocalId, value: LocalId) {
        let Some((union, payloads)) = self.payloads.get(&name).cloned() else { return };
        payloads.into_iter().for_each(|payload| self.builder.store_payload(union, payload, value));
    }
}
