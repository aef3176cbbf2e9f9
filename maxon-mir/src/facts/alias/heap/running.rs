//! The coroutines that may still run, and the array or task group in which each one's promise surely lies.
//!
//! ```text
//! pending.push(async edit(box))       // `pending` is its keeper
//! for each in pending { await each }  // so it is over once this loop has run out
//! ```
//!
//! A promise has one entry for each keeper that it has on some path, and is over only when none is left.

use petgraph::graph::NodeIndex;

use super::Heap;
use crate::facts::alias::{Object, ObjectSet, Objects};

/// A coroutine that may go on at the next wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::facts::alias) struct Running {
    pub promise: Object,
    /// What it runs.
    pub callee: NodeIndex,
    /// The record that holds the promise, where that is certain.
    pub keeper: Option<Object>,
}

impl Heap {
    /// Each of `promises` may stand for a coroutine that runs `callee`.
    pub fn start_running(&mut self, promises: &ObjectSet, callee: NodeIndex) {
        self.running.extend(promises.iter().map(|promise| Running { promise, callee, keeper: None }));
    }

    /// A promise goes into an array or a task group.
    pub fn entrust(&mut self, objects: &Objects, promise: &ObjectSet, keeper: &ObjectSet) {
        if let Some(promise) = objects.only_record(promise) {
            // By the next look, a field may hold another record, stored by a coroutine or under another name.
            let keeper = objects.only_record(keeper).filter(|&keeper| objects.parent(keeper).is_none());
            self.running.replace(|it| if it.promise == promise { Running { keeper, ..it } } else { it });
        }
    }

    /// Whether any promise is known to lie in an array or a task group.
    pub fn has_keepers(&self) -> bool {
        self.running.iter().any(|it| it.keeper.is_some())
    }

    /// These records are written, so they may have lost their promises.
    pub fn distrust(&mut self, objects: &Objects, written: &ObjectSet) {
        let written = objects.overlapping(written);
        self.running.replace(|it| Running { keeper: it.keeper.filter(|&keeper| !written.contains(keeper)), ..it });
    }

    /// A promise has been awaited.
    pub fn finish(&mut self, objects: &Objects, promise: &ObjectSet) {
        if let Some(promise) = objects.only_record(promise) {
            self.running.remove_key(promise, |it| it.promise);
        }
    }

    /// Whether only this function can take promises out of an array, since it has made it and nothing else has had it.
    pub fn is_private(&self, objects: &Objects, array: &ObjectSet) -> bool {
        objects.is_unshared(array) && array.iter().all(|it| self.links.lefts(it).next().is_none())
    }

    /// Every promise of an array or a task group has been awaited.
    pub fn finish_all(&mut self, objects: &Objects, keeper: &ObjectSet) {
        if let Some(keeper) = objects.only_record(keeper) {
            self.running.retain(|it| it.keeper != Some(keeper));
        }
    }
}
