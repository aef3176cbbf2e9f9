//! Writes a body's control flow: the constructs that [`structure`](super::structure) finds, and the terminators.

use std::collections::BTreeMap;

use maxon_mir::ir::{BlockId, Id, Operand, Rvalue, StatementKind, TerminatorKind, Ty};

use super::Writer;
use super::conditions::Condition;
use super::structure::{self, Node};
use crate::text::int_literal;

/// What is known of each block.
struct Blocks {
    is_silent: Vec<bool>,
    has_label: Vec<bool>,
}

impl Blocks {
    fn writes_nothing(&self, block: BlockId) -> bool {
        self.is_silent[block.index()] && !self.has_label[block.index()]
    }
}

impl Writer<'_> {
    pub fn blocks(&mut self) {
        let is_folded = |kind: &StatementKind| kind.defined().is_some_and(|it| self.folded[it.index()].is_some());
        let blocks = self.body.blocks.values();
        let is_silent: Vec<_> = blocks.map(|block| block.statements.iter().all(|it| is_folded(&it.kind))).collect();
        let (nodes, has_label) = structure::recover(self.body, &is_silent);
        self.nodes(&nodes, &Blocks { is_silent, has_label });
    }

    fn nodes(&mut self, nodes: &[Node], blocks: &Blocks) {
        for node in nodes {
            match node {
                Node::Block(block) => {
                    if blocks.has_label[block.index()] {
                        self.text += &format!("b{}:;\n", block.index());
                    }
                    self.statements(*block);
                    self.span = self.body.blocks[*block].terminator.span;
                }
                Node::Leave(block) => self.leave(&self.body.blocks[*block].terminator.kind),
                Node::If { .. } => self.conditional("if", node, blocks),
                Node::Switch { at, arms } => self.switch(*at, arms, blocks),
                Node::Loop(body) => self.repeat(body, blocks),
                Node::Break | Node::Continue | Node::Goto(_) => self.line(jump(node).unwrap_or_default()),
            }
        }
    }

    fn indented(&mut self, nodes: &[Node], blocks: &Blocks) {
        self.depth += 1;
        self.nodes(nodes, blocks);
        self.depth -= 1;
    }

    fn conditional(&mut self, keyword: &str, node: &Node, blocks: &Blocks) {
        let Node::If { at, condition, then, otherwise } = node else { return };
        self.span = self.body.blocks[*at].terminator.span;
        let head = format!("{keyword} ({})", self.condition(condition));
        if let ("if", [only], []) = (keyword, &then[..], &otherwise[..])
            && let Some(jump) = jump(only)
        {
            return self.line(format!("{head} {jump}"));
        }
        self.line(head + " {");
        self.indented(then, blocks);
        match &otherwise[..] {
            [] => {}
            [Node::Block(first), next @ Node::If { condition, .. }]
                if blocks.writes_nothing(*first) && !matches!(condition, Condition::Fails(..)) =>
            {
                return self.conditional("} else if", next, blocks);
            }
            _ => {
                self.line("} else {");
                self.indented(otherwise, blocks);
            }
        }
        self.line("}");
    }

    /// Every loop is `for (;;)`. A C compiler may assume that one with a condition ends (C11 6.8.5), and clang then
    /// deletes an endless one and carries on after it.
    fn repeat(&mut self, body: &[Node], blocks: &Blocks) {
        self.nested("for (;;)", |this| this.nodes(body, blocks));
    }

    fn switch(&mut self, at: BlockId, arms: &[(BlockId, Vec<Node>)], blocks: &Blocks) {
        let TerminatorKind::Switch { value, cases, default } = &self.body.blocks[at].terminator.kind else { return };
        let mut labels = BTreeMap::<BlockId, Vec<String>>::new();
        cases.iter().for_each(|&(case, to)| labels.entry(to).or_default().push(format!("case {}:", int_literal(case))));
        labels.entry(*default).or_default().push("default:".into());
        let head = format!("switch ({}) {{", self.value(*value));
        self.line(head);
        for (target, arm) in arms {
            self.line(labels[target].join("\n"));
            self.indented(arm, blocks);
        }
        self.line("}");
    }

    /// The C for a condition. A wait that can fail is written first, as statements.
    fn condition(&mut self, condition: &Condition) -> String {
        let mut joined = |parts: &[Condition], operator| {
            let part = |part: &Condition| match part {
                Condition::Is(operand, value) => self.test(*operand, *value),
                _ => format!("({})", self.condition(part)),
            };
            parts.iter().map(part).collect::<Vec<_>>().join(operator)
        };
        match condition {
            Condition::All(parts) => joined(parts, " && "),
            Condition::Any(parts) => joined(parts, " || "),
            Condition::Is(operand, value) => self.test(*operand, *value),
            Condition::Fails(block, true) => format!("MX_UNLIKELY(!{})", self.attempt(*block)),
            Condition::Fails(block, false) => format!("MX_LIKELY({})", self.attempt(*block)),
        }
    }

    /// An expression that is true if the operation that ends a block succeeds.
    fn attempt(&mut self, block: BlockId) -> String {
        let TerminatorKind::Try { operation, value, error, .. } = &self.body.blocks[block].terminator.kind else {
            unreachable!("only a `Try` can fail")
        };
        let Rvalue::Call(call) = operation else { return self.concurrent_attempt(operation, *value, *error) };
        let body = self.body;
        let outputs = [*value, *error].into_iter().filter(|&local| body.locals[local].ty != Ty::Unit);
        let outputs = outputs.map(|local| format!("&{}", self.variable(local))).collect();
        self.call(call, outputs)
    }

    fn leave(&mut self, terminator: &TerminatorKind) {
        let line = match *terminator {
            TerminatorKind::Return(value) => self.give(value, "result", true),
            TerminatorKind::Throw(error) => self.give(error, "error", false),
            TerminatorKind::Panic(text) => {
                format!("mx_panic(cx, {}, {});", self.statics.site(self.span), self.value(text))
            }
            _ => "MX_UNREACHABLE();".into(),
        };
        self.line(line);
    }

    fn give(&mut self, value: Operand, output: &str, succeeds: bool) -> String {
        let text = (*self.type_of(value) != Ty::Unit).then(|| self.value(value));
        match (self.c.input.program.functions[self.id].error.is_some(), text) {
            (true, Some(text)) => format!("*{output} = {text};\nreturn {succeeds};"),
            (true, None) => format!("return {succeeds};"),
            (false, Some(text)) => format!("return {text};"),
            (false, None) => "return;".into(),
        }
    }
}

fn jump(node: &Node) -> Option<String> {
    match node {
        Node::Break => Some("break;".into()),
        Node::Continue => Some("continue;".into()),
        Node::Goto(target) => Some(format!("goto b{};", target.index())),
        _ => None,
    }
}
