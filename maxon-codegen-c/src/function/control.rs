//! Blocks and terminators. Blocks follow one another in order, joined by `goto` where they do not fall through. A
//! block that only one test leads to, and that tests nothing itself, is written inside that test.

use maxon_mir::ir::{BlockId, Body, Id, LocalId, Operand, Rvalue, TerminatorKind, Ty};

use super::Writer;
use crate::text::int_literal;

/// Where each block is written.
struct Layout {
    is_nested: Vec<bool>,
    is_jumped_to: Vec<bool>,
    /// The block that is written after the current one.
    next: Option<BlockId>,
}

impl Layout {
    fn of(body: &Body) -> Layout {
        let predecessors = body.predecessors();
        let can_nest = |block: &BlockId| {
            predecessors[block.index()].len() == 1 && body.blocks[*block].terminator.kind.successors().len() <= 1
        };
        let leaves = |block: &BlockId| body.blocks[*block].terminator.kind.successors().is_empty();
        let mut is_nested = vec![false; body.blocks.len()];
        for block in body.blocks.values() {
            let candidates = match block.terminator.kind {
                TerminatorKind::Branch { then, otherwise, .. } => vec![then, otherwise],
                TerminatorKind::Try { failure, .. } => vec![failure],
                _ => continue,
            };
            // One that ends the function reads best as the exception.
            let chosen = candidates.into_iter().filter(can_nest).min_by_key(|block| !leaves(block));
            chosen.into_iter().for_each(|block| is_nested[block.index()] = true);
        }
        Layout { is_nested, is_jumped_to: vec![false; body.blocks.len()], next: None }
    }
}

impl Writer<'_> {
    pub fn blocks(&mut self) {
        let mut layout = Layout::of(self.body);
        let order: Vec<_> =
            self.body.blocks.iter().map(|(id, _)| id).filter(|id| !layout.is_nested[id.index()]).collect();
        let mut texts = Vec::with_capacity(order.len());
        for (position, &block) in order.iter().enumerate() {
            layout.next = order.get(position + 1).copied();
            self.block(block, &mut layout);
            texts.push(std::mem::take(&mut self.text));
        }
        for (block, text) in order.into_iter().zip(texts) {
            if layout.is_jumped_to[block.index()] {
                self.text += &format!("b{}:\n", block.index());
            }
            self.text += &text;
        }
    }

    fn block(&mut self, id: BlockId, layout: &mut Layout) {
        let block = &self.body.blocks[id];
        block.statements.iter().for_each(|statement| self.statement(statement));
        self.span = block.terminator.span;
        match block.terminator.kind {
            TerminatorKind::Goto(target) => self.continue_at(target, layout),
            TerminatorKind::Branch { condition, then, otherwise } => {
                let is_inverted = layout.is_nested[otherwise.index()] || layout.next == Some(then);
                let test = if is_inverted { format!("!{}", self.tight(condition)) } else { self.value(condition) };
                let (taken, other) = if is_inverted { (otherwise, then) } else { (then, otherwise) };
                self.branch(&test, taken, layout);
                self.continue_at(other, layout);
            }
            TerminatorKind::Switch { value, ref cases, default } => {
                let head = format!("switch ({})", self.value(value));
                self.nested(&head, |this| {
                    for &(case, target) in cases {
                        this.line(format!("case {}: {}", int_literal(case), jump(target, layout)));
                    }
                    this.line(format!("default: {}", jump(default, layout)));
                });
            }
            TerminatorKind::Try { ref operation, value, error, success, failure } => {
                let fails = self.attempt(operation, value, error);
                let recursive = if let Rvalue::Call(call) = operation { Some(call) } else { None };
                self.branch(&format!("MX_UNLIKELY({fails})"), failure, layout);
                recursive.into_iter().for_each(|call| self.keep_frame(call));
                self.continue_at(success, layout);
            }
            TerminatorKind::Return(value) => self.leave(value, "result", true),
            TerminatorKind::Throw(error) => self.leave(error, "error", false),
            TerminatorKind::Panic(message) => {
                let (site, message) = (self.statics.site(self.span), self.value(message));
                self.line(format!("mx_panic(cx, {site}, {message});"));
            }
            TerminatorKind::Unreachable => self.line("MX_UNREACHABLE();"),
        }
    }

    /// Runs an operation that can fail, and gives the condition under which it has.
    fn attempt(&mut self, operation: &Rvalue, value: LocalId, error: LocalId) -> String {
        let Rvalue::Call(call) = operation else { return self.concurrent_attempt(operation, value, error) };
        let outputs = [value, error].into_iter().filter(|&local| self.body.locals[local].ty != Ty::Unit);
        let outputs =
            outputs.collect::<Vec<_>>().into_iter().map(|local| format!("&{}", self.variable(local))).collect();
        format!("!{}", self.call(call, outputs))
    }

    fn branch(&mut self, test: &str, target: BlockId, layout: &mut Layout) {
        if !layout.is_nested[target.index()] {
            return self.line(format!("if ({test}) {}", jump(target, layout)));
        }
        let (next, span) = (layout.next.take(), self.span);
        self.nested(&format!("if ({test})"), |this| this.block(target, layout));
        (layout.next, self.span) = (next, span);
    }

    fn continue_at(&mut self, target: BlockId, layout: &mut Layout) {
        if layout.next != Some(target) {
            self.line(jump(target, layout));
        }
    }

    fn leave(&mut self, value: Operand, output: &str, succeeds: bool) {
        let text = (*self.type_of(value) != Ty::Unit).then(|| self.value(value));
        let line = match (self.c.input.program.functions[self.id].error.is_some(), text) {
            (true, Some(text)) => format!("*{output} = {text};\nreturn {succeeds};"),
            (true, None) => format!("return {succeeds};"),
            (false, Some(text)) => format!("return {text};"),
            (false, None) => "return;".into(),
        };
        self.line(line);
    }
}

fn jump(target: BlockId, layout: &mut Layout) -> String {
    layout.is_jumped_to[target.index()] = true;
    format!("goto b{};", target.index())
}
