//! Which locals are read again later, and where each one dies.

use super::{Analysis, Direction, Solution, SortedSet, solve};
use crate::ir::{BlockId, Body, Id, LocalId, Location, Operation, StatementKind};

/// The live ranges of a body's locals.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Vec<SortedSet<LocalId>>,
    live_out: Solution<SortedSet<LocalId>>,
    deaths: Vec<(Location, LocalId)>,
}

impl Liveness {
    /// The liveness of the locals that pass `tracked`.
    pub fn of(body: &Body, tracked: impl Fn(LocalId) -> bool) -> Liveness {
        Liveness::with_reads(body, |local, read| {
            if tracked(local) {
                read(local);
            }
        })
    }

    /// Liveness where `reads` decides which locals a mention of one local keeps alive.
    pub fn with_reads(body: &Body, reads: impl Fn(LocalId, &mut dyn FnMut(LocalId))) -> Liveness {
        let mut analysis = Reads { body, reads };
        let live_out = solve(body, &mut analysis);
        let mut live_in = Vec::with_capacity(body.blocks.len());
        let mut deaths = Vec::new();
        for (block, _) in body.blocks.iter() {
            let mut live = live_out.inflow(block).cloned().unwrap_or_default();
            for at in body.locations_in(block).rev() {
                let mut note = |local: LocalId| {
                    (analysis.reads)(local, &mut |local| {
                        if !live.contains(local) {
                            deaths.push((at, local));
                        }
                    });
                };
                body.each_use_at(at, |local| note(*local));
                body.statement(at).and_then(StatementKind::defined).into_iter().for_each(note);
                analysis.step(&mut live, at);
            }
            live_in.push(live);
        }
        deaths.sort_unstable();
        deaths.dedup();
        Liveness { live_in, live_out, deaths }
    }

    /// The locals that are live when a block starts.
    pub fn at_start(&self, block: BlockId) -> &SortedSet<LocalId> {
        &self.live_in[block.index()]
    }

    /// The locals that some successor of a block needs, apart from those that the edge to it assigns.
    pub fn at_end(&self, block: BlockId) -> SortedSet<LocalId> {
        self.live_out.inflow(block).cloned().unwrap_or_default()
    }

    /// The locals that are live right after `at`. It costs a pass over the rest of the block, and needs the same
    /// `tracked` as [`Liveness::of`] was given.
    pub fn after(&self, body: &Body, at: Location, tracked: impl Fn(LocalId) -> bool) -> SortedSet<LocalId> {
        let reads =
            |local, read: &mut dyn FnMut(LocalId)| Some(local).filter(|&it| tracked(it)).into_iter().for_each(read);
        let (mut analysis, mut live) = (Reads { body, reads }, self.at_end(at.block));
        body.locations_in(at.block).rev().take_while(|&later| later > at).for_each(|it| analysis.step(&mut live, it));
        live
    }

    /// The locals that are live when `from` starts or are assigned in it, and are not live when `to` starts.
    pub fn ended_between(&self, body: &Body, from: BlockId, to: BlockId) -> impl Iterator<Item = LocalId> {
        let live = self.at_start(to);
        let assigned = body.locations_in(from).filter_map(|at| body.operation(at)).flat_map(Operation::assigned);
        self.at_start(from).difference(live).into_iter().chain(assigned.filter(|&local| !live.contains(local)))
    }

    /// The locals that are read or assigned at `at` and are not live after it.
    pub fn dying(&self, at: Location) -> impl Iterator<Item = LocalId> {
        let rest = &self.deaths[self.deaths.partition_point(|&(place, _)| place < at)..];
        rest.iter().take_while(move |&&(place, _)| place == at).map(|&(_, local)| local)
    }

    /// Whether `local`, which is mentioned at `at`, is not live after it.
    pub fn dies_at(&self, local: LocalId, at: Location) -> bool {
        self.deaths.binary_search(&(at, local)).is_ok()
    }
}

struct Reads<'a, F> {
    body: &'a Body,
    reads: F,
}

impl<F: Fn(LocalId, &mut dyn FnMut(LocalId))> Analysis for Reads<'_, F> {
    type State = SortedSet<LocalId>;
    const DIRECTION: Direction = Direction::Backward;

    fn initial(&mut self) -> Self::State {
        SortedSet::default()
    }

    fn join(&mut self, state: &mut Self::State, other: &Self::State) -> bool {
        state.union(other)
    }

    fn step(&mut self, live: &mut Self::State, at: Location) {
        if let Some(local) = self.body.statement(at).and_then(StatementKind::defined) {
            live.remove(local);
        }
        self.body.each_use_at(at, |local| (self.reads)(*local, &mut |local| _ = live.insert(local)));
    }

    fn edge(&mut self, live: &mut Self::State, from: Location, to: BlockId) {
        if let Some(local) = self.body.blocks[from.block].terminator.kind.defined_towards(to) {
            live.remove(local);
        }
    }
}
