//! Two-way choices, with chains of them joined into the `&&` and `||` that they came from.

use maxon_mir::ir::{BlockId, Body, Id, Operand, TerminatorKind};

/// The most tests in one condition.
const LONGEST: usize = 6;

/// What an `if` or a `while` tests.
#[derive(Clone, Debug)]
pub(super) enum Condition {
    /// A `bool` has this value.
    Is(Operand, bool),
    /// The operation that ends a block fails, or with `false` succeeds.
    Fails(BlockId, bool),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// The end of a block that goes one of two ways.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub condition: Condition,
    pub then: BlockId,
    pub otherwise: BlockId,
}

/// The choice that ends each block, and whether each block has become a part of an earlier one's.
pub(super) struct Choices {
    pub ending: Vec<Option<Choice>>,
    pub is_absorbed: Vec<bool>,
    /// The edges that lead to each block, once the choices are joined.
    pub entries: Vec<usize>,
}

impl Condition {
    pub fn negated(self) -> Condition {
        match self {
            Condition::Is(operand, value) => Condition::Is(operand, !value),
            Condition::Fails(block, value) => Condition::Fails(block, !value),
            Condition::All(parts) => Condition::Any(parts.into_iter().map(Condition::negated).collect()),
            Condition::Any(parts) => Condition::All(parts.into_iter().map(Condition::negated).collect()),
        }
    }

    /// How many `bool`s it tests. One that runs an operation cannot be joined.
    fn length(&self) -> usize {
        match self {
            Condition::Is(..) => 1,
            Condition::Fails(..) => LONGEST,
            Condition::All(parts) | Condition::Any(parts) => parts.iter().map(Condition::length).sum(),
        }
    }

    fn conjuncts(self) -> Vec<Condition> {
        if let Condition::All(parts) = self { parts } else { vec![self] }
    }
}

impl Choice {
    /// The same choice, put so that `then` is `target`, which is one of its two blocks.
    pub fn towards(self, target: BlockId) -> Choice {
        if self.then == target {
            return self;
        }
        Choice { condition: self.condition.negated(), then: self.otherwise, otherwise: self.then }
    }
}

impl Choices {
    /// `is_silent` says which blocks have no statement to write.
    pub fn of(body: &Body, is_silent: &[bool]) -> Choices {
        let ending = body.blocks.iter().map(|(id, block)| match block.terminator.kind {
            TerminatorKind::Branch { condition, then, otherwise } => {
                Some(Choice { condition: Condition::Is(condition, true), then, otherwise })
            }
            TerminatorKind::Try { success, failure, .. } => {
                Some(Choice { condition: Condition::Fails(id, true), then: failure, otherwise: success })
            }
            _ => None,
        });
        let entries = body.predecessors().iter().map(|edges| edges.len()).collect();
        let mut choices = Choices { ending: ending.collect(), is_absorbed: vec![false; is_silent.len()], entries };
        for block in (0..is_silent.len()).rev() {
            while choices.absorb_next(block, is_silent) {}
        }
        choices
    }

    /// Joins a block's choice with one that it alone leads to, if the two share their other way out.
    fn absorb_next(&mut self, block: usize, is_silent: &[bool]) -> bool {
        let Some(first) = self.ending[block].clone() else { return false };
        for (next, shared) in [(first.then, first.otherwise), (first.otherwise, first.then)] {
            if let Some(second) = &self.ending[next.index()]
                && (is_silent[next.index()], self.entries[next.index()]) == (true, 1)
                && (second.then == shared) != (second.otherwise == shared)
                && first.condition.length() + second.condition.length() <= LONGEST
            {
                let then = if second.then == shared { second.otherwise } else { second.then };
                let parts = [first.towards(next), second.clone().towards(then)].map(|it| it.condition.conjuncts());
                self.ending[block] =
                    Some(Choice { condition: Condition::All(parts.concat()), then, otherwise: shared });
                self.is_absorbed[next.index()] = true;
                self.entries[shared.index()] -= 1;
                return true;
            }
        }
        false
    }
}
