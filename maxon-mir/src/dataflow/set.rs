//! An ordered set whose copies share their storage, the usual state of an analysis.
//!
//! The items lie in sorted runs. A small set is a single run, held in place. A large one shares its earlier runs with
//! its copies until one is changed, so keeping a state for each block, and merging two, costs about what differs.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

/// The most items in one run.
const LONGEST_RUN: usize = 128;

type Run<T> = SmallVec<[T; 4]>;

/// A set whose size follows its contents, not the function's. It iterates in order.
#[derive(Debug)]
pub struct SortedSet<T> {
    /// The runs before the last. None of them is empty.
    earlier: Option<Arc<Vec<Arc<Run<T>>>>>,
    last: Run<T>,
}

impl<T> Default for SortedSet<T> {
    fn default() -> Self {
        SortedSet { earlier: None, last: Run::new() }
    }
}

impl<T: Copy> Clone for SortedSet<T> {
    fn clone(&self) -> Self {
        let last = if self.last.is_empty() { Run::new() } else { Run::from_slice(&self.last) };
        SortedSet { earlier: self.earlier.clone(), last }
    }
}

impl<T: Copy + Ord> SortedSet<T> {
    /// The set of one item.
    pub fn of(item: T) -> Self {
        SortedSet { earlier: None, last: Run::from_slice(&[item]) }
    }

    /// Adds an item, and says whether it is new.
    pub fn insert(&mut self, item: T) -> bool {
        let index = self.find_run(|known| *known < item);
        let Err(position) = self.run(index).binary_search(&item) else { return false };
        let run = self.run_mut(index);
        run.insert(position, item);
        if run.len() > LONGEST_RUN {
            let half = Arc::new(run.drain(..LONGEST_RUN / 2).collect());
            self.earlier_mut().insert(index, half);
        }
        true
    }

    /// Removes an item, and says whether it was there.
    pub fn remove(&mut self, item: T) -> bool {
        let index = self.find_run(|known| *known < item);
        let Ok(position) = self.run(index).binary_search(&item) else { return false };
        self.run_mut(index).remove(position);
        self.drop_if_empty(index);
        true
    }

    /// Whether the item is in the set.
    pub fn contains(&self, item: T) -> bool {
        self.run(self.find_run(|known| *known < item)).binary_search(&item).is_ok()
    }

    /// Adds all of `other`, and says whether any of it is new.
    pub fn union(&mut self, other: &Self) -> bool {
        if self.is_empty() {
            self.clone_from(other);
            return !other.is_empty();
        }
        let missing = other.difference(self);
        if !missing.is_empty() && self.len() + missing.len() == other.len() {
            self.clone_from(other);
        } else {
            self.extend(missing.iter().copied());
        }
        !missing.is_empty()
    }

    /// Whether the two sets have an item in common.
    pub fn intersects(&self, other: &Self) -> bool {
        self.iter().any(|item| other.contains(item))
    }

    /// Keeps the items that pass `keep`.
    pub fn retain(&mut self, mut keep: impl FnMut(T) -> bool) {
        let refused: Vec<T> =
            self.earlier().iter().flat_map(|run| run.iter().copied()).filter(|&it| !keep(it)).collect();
        refused.into_iter().for_each(|item| _ = self.remove(item));
        self.last.retain(|item| keep(*item));
    }

    /// Puts what `change` gives in place of each item, and says whether any was replaced.
    pub fn replace(&mut self, mut change: impl FnMut(T) -> T) -> bool {
        let changes: Vec<_> = self.iter().map(|old| (old, change(old))).filter(|(old, new)| old != new).collect();
        changes.iter().for_each(|&(old, _)| _ = self.remove(old));
        self.extend(changes.iter().map(|&(_, new)| new));
        !changes.is_empty()
    }

    /// The items, in order.
    pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
        self.items_from(0, 0)
    }

    /// The items whose key is `wanted`. The key must grow with the items' own order.
    pub fn with_key<K: Ord>(&self, wanted: K, key: impl Fn(&T) -> K) -> impl Iterator<Item = T> {
        let (index, start) = self.find(|item| key(item) < wanted);
        self.items_from(index, start).take_while(move |item| key(item) == wanted)
    }

    /// Removes the items whose key is `wanted`. The key must grow with the items' own order.
    pub fn remove_key<K: Ord>(&mut self, wanted: K, key: impl Fn(&T) -> K) {
        while !self.is_empty() {
            let (index, start) = self.find(|item| key(item) < wanted);
            let length = self.run(index)[start..].iter().take_while(|item| key(item) == wanted).count();
            if length == 0 {
                return;
            }
            self.run_mut(index).drain(start..start + length);
            if index == self.earlier().len() {
                return;
            }
            self.drop_if_empty(index);
        }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.earlier().iter().map(|run| run.len()).sum::<usize>() + self.last.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.last.is_empty() && self.earlier().is_empty()
    }

    /// The items that `other` lacks, in order. Runs that the two have in common are skipped.
    pub fn difference(&self, other: &Self) -> SmallVec<[T; 4]> {
        let mut missing = Run::new();
        let (mut ours, mut theirs) = (0, 0);
        while ours <= self.earlier().len() {
            let abreast = self.earlier()[ours..].iter().zip(&other.earlier()[theirs..]);
            let shared = abreast.take_while(|(left, right)| Arc::ptr_eq(left, right)).count();
            let run = self.run(ours + shared);
            (ours, theirs) = (ours + shared + 1, theirs + shared);
            let Some(first) = run.first() else { continue };
            theirs += other.earlier()[theirs..].iter().take_while(|run| run[run.len() - 1] < *first).count();
            if run == other.run(theirs) {
                theirs = other.earlier().len().min(theirs + 1);
                continue;
            }
            let mut known = other.items_from(theirs, 0).peekable();
            for &item in run {
                while known.next_if(|&known| known < item).is_some() {}
                if known.peek() != Some(&item) {
                    missing.push(item);
                }
            }
        }
        missing
    }

    /// The run that holds the first item that is not `before`, or else the last run.
    fn find_run(&self, before: impl Fn(&T) -> bool) -> usize {
        self.earlier().partition_point(|run| before(&run[run.len() - 1]))
    }

    /// That run, and the item's position in it.
    fn find(&self, before: impl Fn(&T) -> bool) -> (usize, usize) {
        let index = self.find_run(&before);
        (index, self.run(index).partition_point(before))
    }

    fn items_from(&self, index: usize, start: usize) -> Items<'_, T> {
        Items { set: self, index, rest: self.run(index)[start..].iter() }
    }

    fn earlier(&self) -> &[Arc<Run<T>>] {
        self.earlier.as_deref().map_or(&[], Vec::as_slice)
    }

    fn earlier_mut(&mut self) -> &mut Vec<Arc<Run<T>>> {
        Arc::make_mut(self.earlier.get_or_insert_default())
    }

    fn run(&self, index: usize) -> &[T] {
        self.earlier().get(index).map_or(&self.last, |run| run)
    }

    fn run_mut(&mut self, index: usize) -> &mut Run<T> {
        if index < self.earlier().len() { Arc::make_mut(&mut self.earlier_mut()[index]) } else { &mut self.last }
    }

    fn drop_if_empty(&mut self, index: usize) {
        if self.earlier().get(index).is_some_and(|run| run.is_empty()) {
            self.earlier_mut().remove(index);
        }
    }
}

/// The rest of the run `index`, and then the later runs.
struct Items<'a, T> {
    set: &'a SortedSet<T>,
    index: usize,
    rest: std::slice::Iter<'a, T>,
}

impl<T: Copy + Ord> Iterator for Items<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        if self.rest.len() == 0 && self.index < self.set.earlier().len() {
            *self = self.set.items_from(self.index + 1, 0);
        }
        self.rest.next().copied()
    }
}

impl<T: Copy + Ord> PartialEq for SortedSet<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Copy + Ord> Eq for SortedSet<T> {}

impl<T: Copy + Ord + Hash> Hash for SortedSet<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.iter().for_each(|item| item.hash(state));
    }
}

impl<T: Copy + Ord> FromIterator<T> for SortedSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut last: Run<T> = items.into_iter().collect();
        last.sort_unstable();
        last.dedup();
        if last.len() <= LONGEST_RUN {
            return SortedSet { earlier: None, last };
        }
        let runs = last.chunks(LONGEST_RUN).map(|run| Arc::new(Run::from_slice(run)));
        SortedSet { earlier: Some(Arc::new(runs.collect())), last: Run::new() }
    }
}

impl<T: Copy + Ord> Extend<T> for SortedSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| _ = self.insert(item));
    }
}
