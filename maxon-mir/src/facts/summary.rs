//! A function's summary: what a call may do to records, in terms of access paths that the caller can resolve.
//!
//! `fn wrap(item) { history.push(item); return Box{item} }` has the result `new0` and the links
//! `new0.item → item` and `history[] → item`. A field of a new record that is not listed holds another new one.

use std::collections::{BTreeMap, BTreeSet};

use maxon_syntax::Span;
use petgraph::graph::NodeIndex;

use super::alias::Limits;
use super::calls::CopiedPart;
use super::{Path, Root, Selector};
use crate::dataflow::SortedSet;
use crate::ir::{FunctionId, Intrinsic, Receiver, RuntimeFunction};

/// The number of steps that shortening for the sake of size always leaves.
pub(super) const SHORT_PATH: usize = 5;

/// What a call may do to records.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Summary {
    /// The records that the result may be.
    pub result: BTreeSet<Path>,
    /// The records that the error may be.
    pub error: BTreeSet<Path>,
    /// Stores: after the call, that part of the first record may hold the second.
    pub links: BTreeSet<(Path, Selector, Path)>,
    /// The fields that surely hold nothing but what `links` lists.
    pub replaced: BTreeSet<(Path, Selector)>,
    /// The existing records that may be written.
    pub writes: BTreeSet<(Path, WriteKind)>,
    /// What the caller's records must be like for no `let` in the callee to see one change.
    pub assumptions: BTreeSet<Assumption>,
    /// The parameters and captures that may be assigned. Such a parameter is passed by reference.
    pub rebinds: SortedSet<u32>,
    /// The promises that may be awaited, each with one such `await`.
    pub awaits: BTreeMap<Path, Span>,
    /// The promise parameters that may be awaited or cancelled.
    pub consumes: SortedSet<u32>,
    /// The coroutines that may still write or store records after the call: each one's promise, and what it runs.
    pub running: BTreeSet<(Path, NodeIndex)>,
    /// Whether the result may have another owner.
    pub result_shared: bool,
}

/// That one record from outside a function is not, and does not lie in, another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Assumption {
    /// The record that an immutable name holds.
    pub seen: Path,
    /// The record that is written meanwhile.
    pub written: Path,
    /// Whether the two only have to differ, so that `written` may lie in `seen`.
    pub exactly: bool,
}

/// How a record comes to be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WriteKind {
    /// By a method that writes its own receiver. An immutable name allows this.
    ByMethod,
    /// By a store or a collection's mutator, which needs a mutable name.
    Direct,
}

impl Summary {
    /// Whether the call may write the argument at `index` or anything inside it, and in the most demanding way how.
    pub fn writes_param(&self, index: usize) -> Option<WriteKind> {
        let written = self.writes.iter().filter(|(path, _)| path.root == Root::Param(index as u32));
        written.map(|&(_, kind)| kind).max()
    }

    /// Whether the call may leave the argument at `index` itself stored, in its result or elsewhere.
    pub fn keeps_param(&self, index: usize) -> bool {
        let param = Path::of(Root::Param(index as u32));
        self.links.iter().any(|(_, step, kept)| *kept == param && step.is_visible())
    }

    /// Whether the call writes nothing that existed before it.
    pub fn writes_nothing(&self) -> bool {
        self.writes.is_empty() && self.rebinds.is_empty()
    }

    /// Adds everything that `other` may do, and says whether any of it is new.
    pub(super) fn absorb(&mut self, other: &Summary) -> bool {
        let before = self.weight();
        self.result.extend(other.result.iter().cloned());
        self.error.extend(other.error.iter().cloned());
        self.links.extend(other.links.iter().cloned());
        self.writes.extend(other.writes.iter().cloned());
        self.assumptions.extend(other.assumptions.iter().cloned());
        self.running.extend(other.running.iter().cloned());
        self.rebinds.union(&other.rebinds);
        self.consumes.union(&other.consumes);
        for (promise, span) in &other.awaits {
            self.awaits.entry(promise.clone()).or_insert(*span);
        }
        self.result_shared |= other.result_shared;
        self.weight() != before
    }

    fn weight(&self) -> usize {
        let paths = self.result.len() + self.error.len() + self.links.len() + self.writes.len() + self.awaits.len();
        paths
            + self.assumptions.len()
            + self.running.len()
            + self.rebinds.len()
            + self.consumes.len()
            + usize::from(self.result_shared)
    }

    /// The summary with `change` applied to every path. It says of no field that it is surely replaced.
    fn map_paths(&self, change: impl Fn(&Path) -> Path) -> Summary {
        let assumption = |it: &Assumption| Assumption { seen: change(&it.seen), written: change(&it.written), ..*it };
        Summary {
            result: self.result.iter().map(&change).collect(),
            error: self.error.iter().map(&change).collect(),
            links: self.links.iter().map(|(holder, step, held)| (change(holder), *step, change(held))).collect(),
            replaced: BTreeSet::new(),
            writes: self.writes.iter().map(|(path, kind)| (change(path), *kind)).collect(),
            assumptions: self.assumptions.iter().map(assumption).collect(),
            awaits: self.awaits.iter().map(|(path, span)| (change(path), *span)).collect(),
            running: self.running.iter().map(|(path, node)| (change(path), *node)).collect(),
            rebinds: self.rebinds.clone(),
            consumes: self.consumes.clone(),
            result_shared: self.result_shared,
        }
    }

    /// The summary with no path longer than `depth`. A shortened path stands for everything below its last step.
    pub(super) fn shortened(&self, depth: usize) -> Summary {
        self.map_paths(|path| {
            let mut path = path.clone();
            path.shorten(depth);
            path
        })
    }

    /// Shortens the longest paths until there are few enough.
    pub(super) fn limit_size(&mut self, limits: Limits) {
        let replaced = std::mem::take(&mut self.replaced);
        let mut depth = limits.depth.clamp(1, Path::DEEPEST);
        if depth < Path::DEEPEST {
            *self = self.shortened(depth);
        }
        while self.weight() > limits.paths && depth > SHORT_PATH {
            depth -= 1;
            *self = self.shortened(depth);
        }
        self.replaced = replaced.into_iter().filter(|(holder, _)| holder.steps.len() < depth).collect();
    }

    /// Accounts for what a method's writes to its receiver mean to callers.
    pub(super) fn apply_receiver_rule(&mut self, receiver: Receiver) {
        let this = Root::Param(0);
        match receiver {
            Receiver::None => {}
            Receiver::Own => {
                let relax = |(path, kind): (Path, _)| {
                    let kind = if path.root == this { WriteKind::ByMethod } else { kind };
                    (path, kind)
                };
                self.writes = std::mem::take(&mut self.writes).into_iter().map(relax).collect();
            }
            Receiver::Collection if self.writes_param(0) == Some(WriteKind::Direct) => {
                // Its storage is private, so to callers it is the collection itself that changes. Its elements are not.
                self.writes.retain(|(path, kind)| *kind != WriteKind::Direct || !is_receivers_storage(path));
                self.writes.insert((Path::of(this), WriteKind::Direct));
            }
            Receiver::Collection => {}
        }
    }

    /// For a method of a socket, a channel or the like. Those change as they are used, through any name, and stay on
    /// one green thread, so what one does to its own buffers is no write.
    pub(super) fn hide_receivers_storage(&mut self) {
        self.writes.retain(|(path, _)| !is_receivers_storage(path));
    }

    /// The summary of a function whose result is new, and that does nothing else.
    pub(super) fn of_maker() -> Summary {
        Summary { result: [Path::of(Root::RESULT)].into(), ..Summary::default() }
    }

    pub(super) fn of_runtime(runtime: &RuntimeFunction) -> Summary {
        let writes = runtime.writes.iter().map(|&index| (Path::of(Root::Param(index as u32)), WriteKind::Direct));
        let rebinds = runtime.assigns.iter().map(|&index| index as u32).collect();
        Summary { writes: writes.collect(), rebinds, ..Summary::of_maker() }
    }

    /// The summary of a deep copy: that of each part's `clone`, moved to where the part lies.
    pub(super) fn of_copy<'a>(parts: &[CopiedPart], summary_of: impl Fn(FunctionId) -> &'a Summary) -> Summary {
        let shares = Summary { result: [Path::of(Root::Param(0))].into(), ..Summary::default() };
        let mut whole = Summary::of_maker();
        for CopiedPart { path: original, clone_function } in parts {
            let copy = Path { root: Root::RESULT, ..original.clone() };
            let mut part =
                clone_function.map_or(&shares, |clone| summary_of(clone)).map_paths(|path| match path.root {
                    Root::Param(0) => original.along(&path.steps),
                    Root::RESULT => copy.along(&path.steps),
                    Root::New { number, .. } => Path { root: Root::New { number, many: true }, ..path.clone() },
                    _ => path.clone(),
                });
            if let Some((&step, outer)) = copy.steps.split_last() {
                let holder = if step == Selector::Below { copy.clone() } else { Path::of(copy.root).along(outer) };
                let results = std::mem::take(&mut part.result).into_iter().filter(|result| *result != copy);
                part.links.extend(results.map(|result| (holder.clone(), step, result)));
                part.result_shared = false;
            }
            whole.absorb(&part);
        }
        whole
    }

    pub(super) fn of_intrinsic(intrinsic: Intrinsic) -> Summary {
        let param = |index: usize| Path::of(Root::Param(index as u32));
        let mut summary = Summary::default();
        summary.result.insert(match intrinsic {
            Intrinsic::ArrayGet => param(0).then(Selector::Element),
            Intrinsic::ArrayPop | Intrinsic::ArrayRemove => param(0).then(Selector::Removed),
            Intrinsic::Retype | Intrinsic::PromiseTransfer => param(0),
            _ => Path::of(Root::RESULT),
        });
        summary.result_shared = intrinsic == Intrinsic::ArrayGet;
        if intrinsic.writes_array() {
            summary.writes.insert((param(0), WriteKind::Direct));
        }
        if let Some(index) = intrinsic.stored_operand() {
            summary.links.insert((param(0), Selector::Element, param(index)));
        }
        if intrinsic == Intrinsic::ArrayAppendRange {
            summary.links.insert((param(0), Selector::Element, param(1).then(Selector::Element)));
        }
        summary
    }
}

/// Whether a path leads to the receiver or to one of its parts, and not on to an element that it merely holds.
fn is_receivers_storage(path: &Path) -> bool {
    path.root == Root::Param(0) && path.steps.iter().all(|step| matches!(step.slot(), Selector::Member(_)))
}
