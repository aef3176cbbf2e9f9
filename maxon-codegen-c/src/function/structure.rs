//! Recovers `if`, `switch` and loops from a control-flow graph.
//!
//! The blocks stay in their order, and each construct is a run of them. Any jump that no construct expresses is a
//! `goto`, so the result is right for every graph, and only reads better for the usual ones.

use std::ops::Range;

use maxon_mir::ir::{BlockId, Body, Id, TerminatorKind};

use super::conditions::{Choice, Choices, Condition};

/// How deeply constructs nest. C promises 127 levels.
const DEEPEST: usize = 24;

/// A statement of the C.
#[derive(Debug)]
pub(super) enum Node {
    /// A block's label, if it needs one, and its statements.
    Block(BlockId),
    /// A block's terminator, which has no successor.
    Leave(BlockId),
    If {
        at: BlockId,
        condition: Condition,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    /// The switch that ends a block. Each arm has the block whose cases it serves.
    Switch {
        at: BlockId,
        arms: Vec<(BlockId, Vec<Node>)>,
    },
    Loop(Vec<Node>),
    Break,
    Continue,
    Goto(BlockId),
}

/// Where control goes from a run of blocks without a `goto`.
#[derive(Clone, Copy, Default)]
struct Exits {
    /// By running off its end.
    follow: Option<BlockId>,
    by_break: Option<BlockId>,
    by_continue: Option<BlockId>,
    depth: usize,
}

struct Structurer<'a> {
    body: &'a Body,
    choices: Choices,
    /// The blocks that are written in sequence. The others are written at the one jump that leads to them.
    order: Vec<BlockId>,
    positions: Vec<Option<usize>>,
    /// For each position that starts a loop, the position after that loop.
    loop_ends: Vec<Option<usize>>,
    has_label: Vec<bool>,
}

/// The statements of a body, and which blocks need a label. `is_silent` says which have no statement to write.
pub(super) fn recover(body: &Body, is_silent: &[bool]) -> (Vec<Node>, Vec<bool>) {
    let count = body.blocks.len();
    let choices = Choices::of(body, is_silent);
    let (order, positions, loop_ends, has_label) = (Vec::new(), vec![None; count], Vec::new(), vec![false; count]);
    let mut structurer = Structurer { body, choices, order, positions, loop_ends, has_label };
    structurer.arrange();
    (structurer.run(0..structurer.order.len(), Exits::default()), structurer.has_label)
}

impl Structurer<'_> {
    fn successors(&self, block: BlockId) -> Vec<BlockId> {
        match &self.choices.ending[block.index()] {
            Some(choice) => vec![choice.then, choice.otherwise],
            None => self.body.blocks[block].terminator.kind.successors().to_vec(),
        }
    }

    /// Takes out of the order each block that is one side of a choice and only ends the function, or only goes on
    /// from afar. What follows a loop stays, so that the loop can break to it.
    fn arrange(&mut self) {
        let all = (0..self.body.blocks.len()).filter(|&it| !self.choices.is_absorbed[it]).map(BlockId::at);
        let all: Vec<BlockId> = all.collect();
        let mut stays = vec![false; self.body.blocks.len()];
        for pair in all.windows(2) {
            stays[pair[1].index()] = self.successors(pair[0]).iter().any(|&next| next <= pair[0]);
        }
        let mut is_moved = vec![false; self.body.blocks.len()];
        for (position, &block) in all.iter().enumerate() {
            let Some(choice) = &self.choices.ending[block.index()] else { continue };
            let can_move = |side: &BlockId| {
                let is_near = all[position + 1..].iter().take(2).any(|near| near == side);
                let ways_on = self.successors(*side).len();
                self.choices.entries[side.index()] == 1 && !stays[side.index()] && ways_on <= usize::from(!is_near)
            };
            let moved = [choice.then, choice.otherwise].into_iter().find(can_move);
            moved.into_iter().for_each(|side| is_moved[side.index()] = true);
        }
        self.order = all.into_iter().filter(|block| !is_moved[block.index()]).collect();
        self.order.iter().enumerate().for_each(|(position, block)| self.positions[block.index()] = Some(position));
        self.loop_ends = vec![None; self.order.len()];
        for position in 0..self.order.len() {
            for header in self.targets(position).into_iter().filter(|&target| target <= position) {
                self.loop_ends[header] = Some(position + 1);
            }
        }
    }

    /// The positions that the block at a position leads to, itself or through a block that is written inside it.
    fn targets(&self, position: usize) -> Vec<usize> {
        let through =
            |next: BlockId| if self.positions[next.index()].is_some() { vec![next] } else { self.successors(next) };
        let all = self.successors(self.order[position]).into_iter().flat_map(through);
        all.filter_map(|next| self.positions[next.index()]).collect()
    }

    /// The block at a position of `run`; just past its end, the one that follows it.
    fn block_at(&self, position: usize, run: &Range<usize>, exits: Exits) -> Option<BlockId> {
        if position < run.end { Some(self.order[position]) } else { exits.follow }
    }

    /// Where a block lies in `run`; just past its end if it follows it.
    fn position_in(&self, block: BlockId, run: &Range<usize>, exits: Exits) -> Option<usize> {
        self.positions[block.index()].filter(|it| run.contains(it)).or((exits.follow == Some(block)).then_some(run.end))
    }

    fn run(&mut self, mut run: Range<usize>, exits: Exits) -> Vec<Node> {
        let mut nodes = Vec::new();
        while let Some(position) = run.next() {
            let block = self.order[position];
            let loop_end = self.loop_ends[position].take().filter(|_| exits.depth < DEEPEST);
            if let Some(end) = loop_end.map(|end| end.min(run.end)) {
                let by_break = self.block_at(end, &run, exits);
                let inner = Exits { follow: Some(block), by_break, by_continue: Some(block), depth: exits.depth + 1 };
                nodes.push(Node::Loop(self.run(position..end, inner)));
                run.start = end;
                continue;
            }
            nodes.push(Node::Block(block));
            match (self.choices.ending[block.index()].clone(), &self.body.blocks[block].terminator.kind) {
                (Some(choice), _) => run.start = self.choice(block, choice, &run, exits, &mut nodes),
                (_, TerminatorKind::Switch { .. }) => run.start = self.switch(block, &run, exits, &mut nodes),
                (_, &TerminatorKind::Goto(target)) => {
                    nodes.extend(self.jump(target, Exits { follow: self.block_at(run.start, &run, exits), ..exits }));
                }
                _ => nodes.push(Node::Leave(block)),
            }
        }
        nodes
    }

    fn jump(&mut self, target: BlockId, exits: Exits) -> Vec<Node> {
        if self.positions[target.index()].is_none() {
            let end = self.successors(target).pop().map_or(vec![Node::Leave(target)], |next| self.jump(next, exits));
            return [Node::Block(target)].into_iter().chain(end).collect();
        }
        match Some(target) {
            it if it == exits.follow => Vec::new(),
            it if it == exits.by_break => vec![Node::Break],
            it if it == exits.by_continue => vec![Node::Continue],
            _ => {
                self.has_label[target.index()] = true;
                vec![Node::Goto(target)]
            }
        }
    }

    /// Writes a choice that `rest` follows, and gives the position at which to go on.
    fn choice(&mut self, at: BlockId, choice: Choice, rest: &Range<usize>, exits: Exits, out: &mut Vec<Node>) -> usize {
        let next = self.block_at(rest.start, rest, exits);
        let is_moved = |block: BlockId| self.positions[block.index()].is_none();
        let far = if is_moved(choice.otherwise) || Some(choice.then) == next { choice.otherwise } else { choice.then };
        let Choice { condition, then: far, otherwise: near } = choice.towards(far);
        let is_loop_exit = Some(far) == exits.by_break && exits.by_continue.is_some();
        let can_nest = Some(near) == next && !rest.is_empty() && exits.depth < DEEPEST && !is_loop_exit;
        let Some(middle) = self.position_in(far, rest, exits).filter(|_| can_nest) else {
            let then = self.jump(far, Exits { follow: next.filter(|&next| next == near), ..exits });
            out.push(Node::If { at, condition, then, otherwise: Vec::new() });
            out.extend(self.jump(near, Exits { follow: next, ..exits }));
            return rest.start;
        };
        let end = self.join(rest.start..middle, middle, rest, exits).unwrap_or(middle);
        let inner = Exits { follow: self.block_at(end, rest, exits), depth: exits.depth + 1, ..exits };
        let (then, otherwise) = (self.run(rest.start..middle, inner), self.run(middle..end, inner));
        out.push(Node::If { at, condition: condition.negated(), then, otherwise });
        end
    }

    /// The position past `last` at which some arms meet again, if they jump over `last` and never into it.
    fn join(&self, arms: Range<usize>, last: usize, rest: &Range<usize>, exits: Exits) -> Option<usize> {
        let targets = arms.flat_map(|position| self.targets(position));
        let ahead = targets.filter_map(|target| self.position_in(self.order[target], rest, exits));
        ahead.filter(|&target| target >= last).min()
    }

    /// Writes the switch that ends `at`, and gives the position at which to go on.
    fn switch(&mut self, at: BlockId, rest: &Range<usize>, exits: Exits, out: &mut Vec<Node>) -> usize {
        let mut targets = self.successors(at);
        targets.sort_unstable();
        targets.dedup();
        let starts = targets.iter().filter_map(|target| self.positions[target.index()].filter(|it| rest.contains(it)));
        let mut starts: Vec<usize> = starts.collect();
        let end = match (starts.first(), starts.last()) {
            (Some(&first), Some(&last)) if first == rest.start && exits.depth < DEEPEST => {
                self.join(first..last, last, rest, exits).unwrap_or(last + 1)
            }
            _ => rest.start,
        };
        starts.retain(|&start| start < end);
        let inner = Exits { follow: None, by_break: self.block_at(end, rest, exits), depth: exits.depth + 1, ..exits };
        let mut arms = Vec::new();
        for target in targets {
            let arm = match self.positions[target.index()].and_then(|it| starts.binary_search(&it).ok()) {
                Some(index) => self.run(starts[index]..starts.get(index + 1).copied().unwrap_or(end), inner),
                None => self.jump(target, inner),
            };
            arms.push((target, arm));
        }
        out.push(Node::Switch { at, arms });
        end
    }
}
