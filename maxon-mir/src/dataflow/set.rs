//! A small ordered set, the usual state of an analysis.

use smallvec::SmallVec;

/// A set kept as a sorted vector. Its size follows its contents, not the function's, and it iterates in order.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct SortedSet<T>(SmallVec<[T; 4]>);

impl<T> Default for SortedSet<T> {
    fn default() -> Self {
        SortedSet(SmallVec::new())
    }
}

impl<T: Copy> Clone for SortedSet<T> {
    fn clone(&self) -> Self {
        SortedSet(SmallVec::from_slice(&self.0))
    }
}

impl<T: Copy + Ord> SortedSet<T> {
    /// The set of one item.
    pub fn of(item: T) -> Self {
        SortedSet(SmallVec::from_slice(&[item]))
    }

    /// Adds an item, and says whether it is new.
    pub fn insert(&mut self, item: T) -> bool {
        self.0.binary_search(&item).map_err(|position| self.0.insert(position, item)).is_err()
    }

    /// Removes an item, and says whether it was there.
    pub fn remove(&mut self, item: T) -> bool {
        self.0.binary_search(&item).map(|position| self.0.remove(position)).is_ok()
    }

    /// Whether the item is in the set.
    pub fn contains(&self, item: T) -> bool {
        self.0.binary_search(&item).is_ok()
    }

    /// Adds all of `other`, and says whether any of it is new.
    pub fn union(&mut self, other: &Self) -> bool {
        let before = self.len();
        if before == 0 {
            self.clone_from(other);
        } else if other.len() <= 4 {
            other.iter().for_each(|item| _ = self.insert(item));
        } else if self != other {
            self.0.extend_from_slice(&other.0);
            // The stable sort finds the two runs and merges them in linear time.
            self.0.sort();
            self.0.dedup();
        }
        self.len() != before
    }

    /// Whether the two sets have an item in common.
    pub fn intersects(&self, other: &Self) -> bool {
        self.iter().any(|item| other.contains(item))
    }

    /// Keeps the items that pass `keep`.
    pub fn retain(&mut self, mut keep: impl FnMut(T) -> bool) {
        self.0.retain(|item| keep(*item));
    }

    /// Keeps the items whose key is among `keys`. The key must grow with the items' own order.
    pub fn retain_keys<K: Copy + Ord>(&mut self, keys: &SortedSet<K>, key: impl Fn(&T) -> K) {
        let mut keys = keys.iter().peekable();
        self.0.retain(|item| {
            while keys.next_if(|&known| known < key(item)).is_some() {}
            keys.peek() == Some(&key(item))
        });
    }

    /// The items, in order.
    pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
        self.0.iter().copied()
    }

    /// The items whose key is `wanted`. The key must grow with the items' own order.
    pub fn with_key<K: Ord>(&self, wanted: K, key: impl Fn(&T) -> K) -> &[T] {
        let rest = &self.0[self.0.partition_point(|item| key(item) < wanted)..];
        &rest[..rest.partition_point(|item| key(item) == wanted)]
    }

    /// Removes the items whose key is `wanted`. The key must grow with the items' own order.
    pub fn remove_key<K: Ord>(&mut self, wanted: K, key: impl Fn(&T) -> K) {
        let start = self.0.partition_point(|item| key(item) < wanted);
        let length = self.0[start..].partition_point(|item| key(item) == wanted);
        self.0.drain(start..start + length);
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Copy + Ord> FromIterator<T> for SortedSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items: SmallVec<[T; 4]> = items.into_iter().collect();
        items.sort_unstable();
        items.dedup();
        SortedSet(items)
    }
}

impl<T: Copy + Ord> Extend<T> for SortedSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.union(&items.into_iter().collect());
    }
}
