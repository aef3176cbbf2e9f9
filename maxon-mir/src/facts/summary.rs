//! A function's summary: what a call may do to records, in terms of access paths that the caller can resolve.
//!
//! `fn wrap(item) { history.push(item); return Box{item} }` has the result `new0` and the links
//! `new0.item → item` and `history[] → item`. A field of a new record that is not listed holds another new one.

use std::collections::{BTreeMap, BTreeSet};

use maxon_syntax::Span;
use smallvec::SmallVec;

use crate::dataflow::SortedSet;
use crate::ir::{AdtId, GlobalId, Intrinsic, Location, Member, Receiver, RuntimeFunction};

/// What a call may do to records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// The parameters that may be assigned, which are passed by reference.
    pub rebinds: SortedSet<u32>,
    /// The promises that may be awaited, each with one such `await`.
    pub awaits: BTreeMap<Path, Span>,
    /// The promise parameters that may be awaited or cancelled.
    pub consumes: SortedSet<u32>,
    /// Whether the result may have another owner.
    pub result_shared: bool,
}

/// A record, named by the way to reach it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path {
    /// Where the way starts.
    pub root: Root,
    /// The steps from there. At [`Path::DEEPEST`] steps a path also stands for everything below.
    pub steps: SmallVec<[Selector; 2]>,
}

/// The start of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// What a parameter held on entry.
    Param(u32),
    /// The function value being called, which holds a closure's captures.
    Callee,
    /// A global variable. Its one field holds the value.
    Global(GlobalId),
    /// Wherever an assigned parameter's value goes.
    Outside,
    /// A marker among a promise's objects: finishing it needs a reply from this service type.
    Reply(AdtId),
    /// A marker among a value's objects: something else may own it too.
    Shared,
    /// In a summary: a record that the call made. Number 0 is the result.
    New {
        /// Tells the call's records apart.
        number: u8,
        /// Whether it stands for several records.
        many: bool,
    },
    /// Within a function: a record that the operation at a location made.
    Site {
        /// The operation.
        at: Location,
        /// Tells that operation's records apart.
        number: u8,
        /// Whether it stands for several records, as those of a loop's earlier passes do.
        many: bool,
    },
}

/// One step from a record to a record that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Selector {
    /// A field or payload.
    Member(Member),
    /// Any element of an array.
    Element,
    /// An element that has been taken out of an array.
    Removed,
    /// A variable that a closure has captured.
    Capture {
        /// Its position among the captures.
        index: u32,
        /// Whether it is a mutable name.
        mutable: bool,
    },
    /// The value or error of a promise.
    Outcome,
}

/// How a record comes to be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WriteKind {
    /// By a method that writes its own receiver, or through a function value. An immutable name allows this.
    ByMethod,
    /// By a store or a collection's mutator, which needs a mutable name.
    Direct,
}

impl Path {
    /// The most steps that a path has.
    pub const DEEPEST: usize = 5;

    /// The path of a root itself.
    pub fn of(root: Root) -> Path {
        Path { root, steps: SmallVec::new() }
    }

    /// The steps that lead on from this path to `inner`, if that is this record or lies inside it.
    pub fn steps_to<'a>(&self, inner: &'a Path) -> Option<&'a [Selector]> {
        let slot = |step: &Selector| if *step == Selector::Removed { Selector::Element } else { *step };
        let (shared, rest) = inner.steps.split_at_checked(self.steps.len())?;
        (self.root == inner.root && self.steps.iter().map(slot).eq(shared.iter().map(slot))).then_some(rest)
    }

    /// This path with one more step.
    pub fn then(&self, step: Selector) -> Path {
        let mut path = self.clone();
        if path.steps.len() < Path::DEEPEST {
            path.steps.push(step);
        }
        path
    }
}

impl Selector {
    /// The step from a global variable to its value.
    pub const VALUE: Selector = Selector::Member(Member { case: 0, index: 0 });

    /// Whether a record that is reached this way has left its holder.
    pub fn detaches(self) -> bool {
        matches!(self, Selector::Removed | Selector::Outcome)
    }
}

impl Root {
    /// The result of a call, where that is a new record.
    pub const RESULT: Root = Root::New { number: 0, many: false };

    /// Whether this stands for no record at all.
    pub fn is_marker(self) -> bool {
        matches!(self, Root::Reply(_) | Root::Shared)
    }

    /// Whether the function in hand, or one that it called, made the record.
    pub fn is_new(self) -> bool {
        matches!(self, Root::New { .. } | Root::Site { .. })
    }
}

impl Summary {
    /// Whether the call may write the argument at `index` or anything inside it, and in the most demanding way how.
    pub fn writes_param(&self, index: usize) -> Option<WriteKind> {
        let written = self.writes.iter().filter(|(path, _)| path.root == Root::Param(index as u32));
        written.map(|&(_, kind)| kind).max()
    }

    /// Whether the call may store the argument at `index` itself, in its result or elsewhere.
    pub fn keeps_param(&self, index: usize) -> bool {
        self.links.iter().any(|(_, _, kept)| kept.root == Root::Param(index as u32) && kept.steps.is_empty())
    }

    /// Whether the call may store the argument at `index`, or anything inside it, outside that argument.
    pub fn keeps_within_param(&self, index: usize) -> bool {
        let root = Root::Param(index as u32);
        self.links.iter().any(|(holder, _, kept)| kept.root == root && holder.root != root)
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
        self.rebinds.union(&other.rebinds);
        self.consumes.union(&other.consumes);
        for (promise, span) in &other.awaits {
            self.awaits.entry(promise.clone()).or_insert(*span);
        }
        self.result_shared |= other.result_shared;
        self.weight() != before
    }

    fn weight(&self) -> usize {
        let sets = self.result.len() + self.error.len() + self.links.len() + self.writes.len() + self.awaits.len();
        sets + self.rebinds.len() + self.consumes.len() + usize::from(self.result_shared)
    }

    /// A function value's target is a guess, so it cannot demand a mutable argument or close an await cycle.
    pub(super) fn weaken_for_function_value(&mut self) {
        self.writes =
            std::mem::take(&mut self.writes).into_iter().map(|(path, _)| (path, WriteKind::ByMethod)).collect();
        self.awaits.clear();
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
                // Its storage is private, so to callers it is the collection itself that changes.
                self.writes.retain(|(path, kind)| path.root != this || *kind != WriteKind::Direct);
                self.writes.insert((Path::of(this), WriteKind::Direct));
            }
            Receiver::Collection => {}
        }
    }

    pub(super) fn of_unknown() -> Summary {
        Summary { result: [Path::of(Root::RESULT)].into(), ..Summary::default() }
    }

    pub(super) fn of_runtime(runtime: &RuntimeFunction) -> Summary {
        let writes = runtime.writes.iter().map(|&index| (Path::of(Root::Param(index as u32)), WriteKind::Direct));
        Summary { writes: writes.collect(), ..Summary::of_unknown() }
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
