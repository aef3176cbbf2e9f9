//! The dataflow engine that every flow-sensitive analysis runs on.
//!
//! An [`Analysis`] says how one statement changes a state and how states merge. [`solve`] iterates to a fixed
//! point and keeps one state per block; [`Solution::replay`] then shows the state at every location. Going forward,
//! [`inspect`] does both at once, and passes only once over what lies in no loop.

mod liveness;
mod pairs;
mod set;

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;

pub use liveness::Liveness;
pub use pairs::Pairs;
pub use set::SortedSet;

use crate::ir::{BlockId, Body, Id, Location};

/// The way in which facts flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the entry towards the exits.
    Forward,
    /// From the exits towards the entry.
    Backward,
}

/// A monotone dataflow problem over one body.
pub trait Analysis {
    /// What is known at one point.
    type State: Clone;

    /// The way in which facts flow.
    const DIRECTION: Direction = Direction::Forward;

    /// The state at the entry; going backward, the state that every block starts from.
    fn initial(&mut self) -> Self::State;

    /// Merges `other` into `state`, and says whether that changed it.
    fn join(&mut self, state: &mut Self::State, other: &Self::State) -> bool;

    /// Applies the statement or terminator at `at`.
    fn step(&mut self, state: &mut Self::State, at: Location);

    /// Applies what happens only on the edge from the terminator at `from` to the block `to`.
    fn edge(&mut self, _state: &mut Self::State, _from: Location, _to: BlockId) {}
}

/// The fixed point of an [`Analysis`]: the state that flows into each block.
#[derive(Clone, Debug)]
pub struct Solution<S> {
    states: States<S>,
}

/// What flows into each block. Boxed, since a state may be hundreds of bytes and is passed from block to block.
type States<S> = Vec<Option<Box<S>>>;

/// Solves `analysis` over `body`. Blocks in reverse postorder, as the builder leaves them, converge fastest.
pub fn solve<A: Analysis>(body: &Body, analysis: &mut A) -> Solution<A::State> {
    let mut states = vec![None; body.blocks.len()];
    let seeded = if A::DIRECTION == Direction::Forward { 1 } else { states.len() };
    states[..seeded].fill(Some(Box::new(analysis.initial())));
    settle(body, analysis, &mut states, 0..body.blocks.len());
    Solution { states }
}

/// Solves a forward `analysis`, and has `last_step` apply each reachable location to its final state, in order.
/// That must change the state as [`Analysis::step`] does.
pub fn walk<A: Analysis>(body: &Body, analysis: &mut A, mut last_step: impl FnMut(&mut A, &mut A::State, Location)) {
    const { assert!(matches!(A::DIRECTION, Direction::Forward)) };
    let (mut states, in_loop) = (vec![None; body.blocks.len()], body.blocks_in_loops());
    states[0] = Some(Box::new(analysis.initial()));
    for (block, _) in body.blocks.iter() {
        let index = block.index();
        if in_loop[index] && !in_loop[..index].ends_with(&[true]) {
            let length = in_loop[index..].iter().take_while(|&&it| it).count();
            settle(body, analysis, &mut states, index..index + length);
        }
        let Some(mut state) = states[index].take() else { continue };
        body.locations_in(block).for_each(|at| last_step(analysis, &mut state, at));
        if !in_loop[index] {
            pass_on(body, analysis, &mut states, (block, state), body.blocks[block].terminator.kind.successors(), drop);
        }
    }
}

/// Iterates over some blocks until nothing new flows into any of them.
fn settle<A: Analysis>(body: &Body, analysis: &mut A, states: &mut States<A::State>, blocks: Range<usize>) {
    let forward = A::DIRECTION == Direction::Forward;
    let mut pending: BTreeSet<usize> = blocks.clone().filter(|&index| states[index].is_some()).collect();
    let predecessors = if forward { Vec::new() } else { body.predecessors() };
    while let Some(index) = if forward { pending.pop_first() } else { pending.pop_last() } {
        let block = BlockId::at(index);
        let neighbours =
            if forward { body.blocks[block].terminator.kind.successors() } else { predecessors[index].clone() };
        // What flows out of a last block goes nowhere.
        let Some(mut state) = states[index].as_ref().filter(|_| !neighbours.is_empty()).cloned() else { continue };
        in_order::<A>(body, block, |at| analysis.step(&mut state, at));
        let note = |changed: usize| pending.extend(blocks.contains(&changed).then_some(changed));
        pass_on(body, analysis, states, (block, state), neighbours, note);
    }
}

/// Merges what flows out of a block into its `neighbours`, and tells `changed` of each one to which that is news.
fn pass_on<A: Analysis>(
    body: &Body,
    analysis: &mut A,
    states: &mut States<A::State>,
    (block, outflow): (BlockId, Box<A::State>),
    mut neighbours: SmallVec<[BlockId; 2]>,
    mut changed: impl FnMut(usize),
) {
    neighbours.dedup();
    let copies = std::iter::repeat_n(outflow, neighbours.len());
    for (next, mut state) in neighbours.into_iter().zip(copies) {
        let (from, to) = if A::DIRECTION == Direction::Forward { (block, next) } else { (next, block) };
        analysis.edge(&mut state, Location { block: from, index: body.blocks[from].statements.len() as u32 }, to);
        let is_news = match &mut states[next.index()] {
            Some(known) => analysis.join(known, &state),
            unknown => unknown.replace(state).is_none(),
        };
        if is_news {
            changed(next.index());
        }
    }
}

/// Shows `visit` the state that flows into each reachable location of a forward `analysis`, in order.
pub fn inspect<A: Analysis>(body: &Body, analysis: &mut A, mut visit: impl FnMut(&mut A, &A::State, Location)) {
    walk(body, analysis, |analysis, state, at| {
        visit(analysis, state, at);
        analysis.step(state, at);
    });
}

impl<S: Clone> Solution<S> {
    /// The state that flows into a block: at its start going forward, at its end going backward.
    pub fn inflow(&self, block: BlockId) -> Option<&S> {
        self.states[block.index()].as_deref()
    }

    /// Shows `visit` the state that flows into each reachable location.
    pub fn replay<A: Analysis<State = S>>(
        &self,
        body: &Body,
        analysis: &mut A,
        mut visit: impl FnMut(&mut A, &S, Location),
    ) {
        for (index, state) in self.states.iter().enumerate() {
            let Some(mut state) = state.as_deref().cloned() else { continue };
            in_order::<A>(body, BlockId::at(index), |at| {
                visit(analysis, &state, at);
                analysis.step(&mut state, at);
            });
        }
    }
}

fn in_order<A: Analysis>(body: &Body, block: BlockId, visit: impl FnMut(Location)) {
    match A::DIRECTION {
        Direction::Forward => body.locations_in(block).for_each(visit),
        Direction::Backward => body.locations_in(block).rev().for_each(visit),
    }
}
