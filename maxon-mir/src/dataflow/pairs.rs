//! A set of pairs that can be searched from either side.

use std::ops::Deref;

use smallvec::SmallVec;

use super::SortedSet;

/// Up to this size, looking at every pair is cheaper than keeping an index.
const MOST_SCANNED: usize = 64;

/// A relation between `L` and `R`. It reads as the set of its pairs.
#[derive(Debug)]
pub struct Pairs<L, R> {
    pairs: SortedSet<(L, R)>,
    /// The same pairs the other way round, once there have been many.
    flipped: Option<Box<SortedSet<(R, L)>>>,
}

impl<L, R> Default for Pairs<L, R> {
    fn default() -> Self {
        Pairs { pairs: SortedSet::default(), flipped: None }
    }
}

impl<L: Copy, R: Copy> Clone for Pairs<L, R> {
    fn clone(&self) -> Self {
        Pairs { pairs: self.pairs.clone(), flipped: self.flipped.clone() }
    }
}

impl<L, R> Deref for Pairs<L, R> {
    type Target = SortedSet<(L, R)>;

    fn deref(&self) -> &Self::Target {
        &self.pairs
    }
}

impl<L: Copy + Ord, R: Copy + Ord> Pairs<L, R> {
    /// Adds a pair.
    pub fn insert(&mut self, left: L, right: R) {
        self.pairs.insert((left, right));
        match &mut self.flipped {
            Some(flipped) => _ = flipped.insert((right, left)),
            None if self.pairs.len() > MOST_SCANNED => {
                self.flipped = Some(Box::new(self.pairs.iter().map(|(left, right)| (right, left)).collect()));
            }
            None => {}
        }
    }

    /// Removes a pair.
    pub fn remove(&mut self, left: L, right: R) {
        self.pairs.remove((left, right));
        self.flipped.iter_mut().for_each(|flipped| _ = flipped.remove((right, left)));
    }

    /// Removes every pair that starts with `left`.
    pub fn remove_left(&mut self, left: L) {
        if let Some(flipped) = &mut self.flipped {
            self.pairs.with_key(left, |pair| pair.0).for_each(|(_, right)| _ = flipped.remove((right, left)));
        }
        self.pairs.remove_key(left, |pair| pair.0);
    }

    /// Adds all of `other`, and says whether any of it is new.
    pub fn union(&mut self, other: &Self) -> bool {
        if let (Some(ours), Some(theirs)) = (&mut self.flipped, &other.flipped) {
            ours.union(theirs);
            return self.pairs.union(&other.pairs);
        }
        let missing = other.difference(self);
        self.extend(missing.iter().copied());
        !missing.is_empty()
    }

    /// Puts what `change` gives in place of each pair. It may be asked twice, and must answer the same.
    pub fn replace(&mut self, mut change: impl FnMut(L, R) -> (L, R)) {
        if self.pairs.replace(|(left, right)| change(left, right))
            && let Some(flipped) = &mut self.flipped
        {
            flipped.replace(|(right, left)| {
                let (left, right) = change(left, right);
                (right, left)
            });
        }
    }

    /// Keeps the pairs that pass `keep`.
    pub fn retain(&mut self, keep: impl Fn(L, R) -> bool) {
        self.pairs.retain(|(left, right)| keep(left, right));
        self.flipped.iter_mut().for_each(|flipped| flipped.retain(|(right, left)| keep(left, right)));
    }

    /// What `left` is paired with, in order.
    pub fn rights(&self, left: L) -> impl Iterator<Item = R> {
        self.pairs.with_key(left, |pair| pair.0).map(|pair| pair.1)
    }

    /// What is paired with `right`, in order.
    pub fn lefts(&self, right: R) -> impl Iterator<Item = L> + use<L, R> {
        self.with_right_key(right, |right| right).into_iter().map(|pair| pair.0)
    }

    /// The pairs whose right side has the key `wanted`. The key must grow with that side's own order.
    pub fn with_right_key<K: Ord>(&self, wanted: K, key: impl Fn(R) -> K) -> SmallVec<[(L, R); 4]> {
        match &self.flipped {
            Some(flipped) => flipped.with_key(wanted, |pair| key(pair.0)).map(|(right, left)| (left, right)).collect(),
            None => self.iter().filter(|pair| key(pair.1) == wanted).collect(),
        }
    }
}

impl<L: Copy + Ord, R: Copy + Ord> Extend<(L, R)> for Pairs<L, R> {
    fn extend<I: IntoIterator<Item = (L, R)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(left, right)| self.insert(left, right));
    }
}

impl<L: Copy + Ord, R: Copy + Ord> FromIterator<(L, R)> for Pairs<L, R> {
    fn from_iter<I: IntoIterator<Item = (L, R)>>(pairs: I) -> Self {
        let mut all = Pairs::default();
        all.extend(pairs);
        all
    }
}
