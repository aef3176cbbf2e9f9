//! Resolves a callee's paths to the caller's objects.
//!
//! The callee has taken its different paths to be different records. Where two of them turn out to be one, what it
//! stores by either may be what it reads by the other. Its stores and reads have no order any more, so both are
//! resolved again until nothing new is found.

use smallvec::SmallVec;

use crate::dataflow::SortedSet;
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{Object, ObjectSet, Objects};
use crate::facts::{Path, Root, Selector, Summary};
use crate::ir::Location;

/// What the roots of a summary's paths stand for in one run of its function.
pub(super) struct Run<'s> {
    pub summary: &'s Summary,
    pub args: SmallVec<[ObjectSet; 3]>,
    /// The function value that is called.
    pub callee: ObjectSet,
    pub site: NewRecords,
    /// The stores of this run, after any that other code makes while it is under way.
    pub stores: Vec<Store<'s>>,
    /// The position in `stores` of each store into an object.
    index: SortedSet<(Object, Selector, u32)>,
}

/// The objects that stand for the records which a run makes.
#[derive(Clone, Copy)]
pub(super) struct NewRecords {
    pub at: Location,
    pub first_number: u32,
    pub many: bool,
}

/// A link of a summary, in the caller's objects.
#[derive(Clone)]
pub(super) struct Store<'s> {
    /// The link, unless it is other code's.
    pub link: Option<&'s (Path, Selector, Path)>,
    pub holders: ObjectSet,
    pub step: Selector,
    pub values: ObjectSet,
}

impl<'s> Run<'s> {
    pub fn new(summary: &'s Summary, args: SmallVec<[ObjectSet; 3]>, callee: ObjectSet, site: NewRecords) -> Run<'s> {
        Run { summary, args, callee, site, stores: Vec::new(), index: SortedSet::default() }
    }

    /// Adds to [`Run::stores`] those of the summary's links that pass `is_real`.
    pub fn resolve_stores(&mut self, heap: &Heap, objects: &mut Objects, is_real: impl Fn(&Path) -> bool) {
        let foreign = self.stores.len();
        for link in self.summary.links.iter().filter(|link| is_real(&link.2)) {
            let (holders, values) = (self.resolve(heap, objects, &link.0), self.resolve(heap, objects, &link.2));
            self.stores.push(Store { link: Some(link), holders, step: link.1, values });
        }
        // No other path leads into a record that the run has made, unless it is first stored in an older one.
        let mut grew = self.stores.iter().any(|store| store.link.is_none_or(|link| link.0.root.is_old()));
        while std::mem::take(&mut grew) {
            for (position, store) in (0..).zip(&self.stores) {
                self.index.extend(store.holders.iter().map(|holder| (holder, store.step.slot(), position)));
            }
            for position in foreign..self.stores.len() {
                let Some((holder, _, held)) = self.stores[position].link else { continue };
                if !holder.steps.is_empty() {
                    let holders = self.resolve(heap, objects, holder);
                    grew |= self.stores[position].holders.union(&holders);
                }
                if !held.steps.is_empty() {
                    let values = self.resolve(heap, objects, held);
                    grew |= self.stores[position].values.union(&values);
                }
            }
        }
    }

    pub fn resolve_all<'p>(
        &self,
        heap: &Heap,
        objects: &mut Objects,
        paths: impl IntoIterator<Item = &'p Path>,
    ) -> ObjectSet {
        let mut found = ObjectSet::default();
        paths.into_iter().for_each(|path| _ = found.union(&self.resolve(heap, objects, path)));
        found
    }

    /// The caller's objects that a path of the callee stands for.
    pub fn resolve(&self, heap: &Heap, objects: &mut Objects, path: &Path) -> ObjectSet {
        let mut found = match path.root {
            Root::New { number, many } => {
                let NewRecords { at, first_number, many: all_many } = self.site;
                let root = Root::Site { at, number: first_number + number, many: many || all_many };
                return ObjectSet::of(objects.along(root, &path.steps));
            }
            Root::Param(index) => self.args.get(index as usize).cloned().unwrap_or_default(),
            Root::Callee => self.callee.clone(),
            root => ObjectSet::of(objects.of_root(root)),
        };
        for (taken, &step) in path.steps.iter().enumerate() {
            let holders = found;
            found = heap.load(objects, &holders, step);
            if !self.index.is_empty() {
                found.union(&self.stored_by_other_paths(heap, objects, &holders, path, taken));
            }
        }
        found
    }

    /// What the next step of `path` may find in `holders`, where its first `taken` steps lead, that was stored by
    /// another way. What was stored by the same way, the callee has already accounted for.
    fn stored_by_other_paths(
        &self,
        heap: &Heap,
        objects: &mut Objects,
        holders: &ObjectSet,
        path: &Path,
        taken: usize,
    ) -> ObjectSet {
        let (way, step) = (&path.steps[..taken], path.steps[taken]);
        let mut found = ObjectSet::default();
        if step == Selector::Below {
            let inside = heap.contents(objects, holders);
            let is_same_way = |link: &(Path, _, _)| link.0.root == path.root && link.0.steps.starts_with(way);
            let others = self.stores.iter().filter(|store| !store.link.is_some_and(is_same_way));
            others.filter(|store| store.holders.intersects(&inside)).for_each(|store| _ = found.union(&store.values));
            let deeper = heap.load(objects, &found, step);
            found.union(&deeper);
            return found;
        }
        for holder in objects.overlapping(holders).iter() {
            for (.., position) in self.index.with_key((holder, step.slot()), |entry| (entry.0, entry.1)) {
                let store = &self.stores[position as usize];
                if store.link.is_none_or(|link| link.0.root != path.root || link.0.steps[..] != *way) {
                    found.union(&store.values);
                }
            }
        }
        found
    }
}
