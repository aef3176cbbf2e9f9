//! The state of the alias analysis: what locals and fields hold at one point.
//!
//! Every object implicitly holds a distinct object in each of its fields, [`Objects::inside`], until a store
//! replaces it. Only stores are recorded, so a state is as small as the function's live data.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Object, ObjectSet, Objects};
use crate::dataflow::{Pairs, SortedSet};
use crate::facts::{Path, Root, Selector};
use crate::ir::{GlobalId, LocalId, Location, Operand};

#[derive(Clone, Debug, Default)]
pub(super) struct Heap {
    /// What each live local may hold.
    pub values: Pairs<LocalId, Object>,
    /// The collections that each live local has borrowed an element from, and where.
    pub borrows: Pairs<LocalId, (Object, Location)>,
    /// The stores so far.
    pub links: Pairs<(Object, Selector), Object>,
    /// The fields that have surely lost their implicit contents.
    pub replaced: SortedSet<(Object, Selector)>,
    /// The objects that may have gained a second owner. A local that held one at the time is marked itself, so that
    /// where paths meet, what was shared on one path does not taint a name that holds it only on another.
    shared: ObjectSet,
    /// The size after the last sweep.
    swept_size: usize,
}

impl Heap {
    pub fn join(&mut self, other: &Heap) -> bool {
        let restored = self.replaced.difference(&other.replaced);
        restored.iter().for_each(|&field| _ = self.replaced.remove(field));
        !restored.is_empty()
            | self.values.union(&other.values)
            | self.borrows.union(&other.borrows)
            | self.links.union(&other.links)
            | self.shared.union(&other.shared)
    }

    pub fn value(&self, operand: impl Into<Operand>) -> ObjectSet {
        let Some(local) = operand.into().local() else { return ObjectSet::default() };
        self.values.rights(local).collect()
    }

    pub fn set(&mut self, local: LocalId, value: &ObjectSet) {
        self.forget(local);
        value.iter().for_each(|object| self.values.insert(local, object));
    }

    pub fn forget(&mut self, local: LocalId) {
        self.values.remove_left(local);
        self.borrows.remove_left(local);
    }

    /// Forgets all but the `live` locals, in time that follows their number.
    pub fn keep_only(&mut self, live: &SortedSet<LocalId>) {
        self.values = live.iter().flat_map(|local| self.values.with_key(local, |entry| entry.0)).collect();
        self.borrows = live.iter().flat_map(|local| self.borrows.with_key(local, |entry| entry.0)).collect();
    }

    /// What `step` may lead to from any of `holders`.
    pub fn load(&self, objects: &mut Objects, holders: &ObjectSet, step: Selector) -> ObjectSet {
        let stored_under = if step == Selector::Removed { Selector::Element } else { step };
        let mut found = ObjectSet::default();
        for holder in holders.iter() {
            if objects.root(holder).is_marker() {
                continue;
            }
            found.extend(self.links.rights((holder, stored_under)));
            if !self.replaced.contains((holder, step)) {
                found.insert(objects.inside(holder, step));
            }
        }
        found
    }

    /// Forgets what a field held, if `holders` is surely one record.
    pub fn clear(&mut self, objects: &Objects, holders: &ObjectSet, step: Selector) {
        let mut records = holders.iter().filter(|&holder| !objects.root(holder).is_marker());
        if let (Some(holder), None) = (records.next(), records.next())
            && objects.is_singular(holder)
            && step != Selector::Element
        {
            self.links.remove_left((holder, step));
            self.replaced.insert((holder, step));
        }
    }

    /// Records that `step` may lead from any of `holders` to any of `values`.
    pub fn link(&mut self, objects: &Objects, holders: &ObjectSet, step: Selector, values: &ObjectSet) {
        for holder in holders.iter().filter(|&holder| !objects.root(holder).is_marker()) {
            for value in values.iter().filter(|&value| objects.root(value) != Root::Shared) {
                self.links.insert((holder, step), value);
            }
        }
    }

    /// Records that a value gains a second owner.
    pub fn share(&mut self, objects: &mut Objects, value: &ObjectSet) {
        let records: ObjectSet = value.iter().filter(|&object| !objects.root(object).is_marker()).collect();
        if !records.is_empty() {
            let marker = objects.of_root(Root::Shared);
            for record in records.iter() {
                self.values.lefts(record).for_each(|local| self.values.insert(local, marker));
            }
            self.shared.union(&records);
        }
    }

    /// Marks a value that has come out of other records, if any of its own has been shared.
    pub fn mark_if_shared(&self, objects: &mut Objects, value: &mut ObjectSet) {
        if value.intersects(&self.shared) {
            value.insert(objects.of_root(Root::Shared));
        }
    }

    /// `start` and whatever has been stored inside it, at any depth. Their implicit contents are not listed.
    pub fn reachable(&self, objects: &Objects, start: &ObjectSet) -> ObjectSet {
        let mut found = start.clone();
        loop {
            let before = found.len();
            for ((holder, _), held) in self.links.iter() {
                if objects.ancestry(holder).any(|outer| found.contains(outer)) {
                    found.insert(held);
                }
            }
            if found.len() == before {
                return found;
            }
        }
    }

    /// The steps from `start` to each record of a global that has been stored inside it.
    pub fn globals_inside(&self, objects: &Objects, start: &ObjectSet) -> Vec<(Vec<Selector>, GlobalId)> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<(Object, Vec<Selector>)> = start.iter().map(|object| (object, Vec::new())).collect();
        while let Some((outer, steps)) = pending.pop() {
            let is_inside = |holder| objects.ancestry(holder).any(|it| it == outer);
            for ((holder, step), held) in self.links.iter().filter(|&((holder, _), _)| is_inside(holder)) {
                let between = &objects.path(holder).steps[objects.path(outer).steps.len()..];
                let mut steps = [&steps, between, &[step]].concat();
                steps.truncate(Path::DEEPEST);
                match objects.root(held) {
                    Root::Global(global) => found.push((steps, global)),
                    _ if seen.insert((held, steps.clone())) => pending.push((held, steps)),
                    _ => {}
                }
            }
        }
        found
    }

    /// `targets` and every object that holds one of them, at any depth, other than through a mutable capture.
    pub fn holders(&self, objects: &Objects, targets: &ObjectSet) -> ObjectSet {
        let holds = |step: Selector| !step.detaches() && !matches!(step, Selector::Capture { mutable: true, .. });
        let mut found = targets.clone();
        let mut pending: Vec<Object> = targets.iter().collect();
        while let Some(object) = pending.pop() {
            let implicit = objects.parent(object).filter(|&field| !self.replaced.contains(field));
            let stored = self.links.lefts(object);
            pending.extend(
                stored
                    .chain(implicit)
                    .filter(|&(holder, step)| holds(step) && found.insert(holder))
                    .map(|field| field.0),
            );
        }
        found
    }

    /// The operation at `at` runs again: what it made before joins the site's summary of earlier records.
    pub fn age(&mut self, objects: &mut Objects, at: Location) {
        let mut aged = |object: Object| match objects.root(object) {
            Root::Site { at: site, number, many: false } if site == at => {
                let path = objects.path(object);
                objects.along(Root::Site { at, number, many: true }, &path.steps)
            }
            _ => object,
        };
        self.values.replace(|local, object| (local, aged(object)));
        self.borrows.replace(|local, (object, site)| (local, (aged(object), site)));
        self.links.replace(|(holder, step), held| ((aged(holder), step), aged(held)));
        self.shared.replace(&mut aged);
        self.replaced.retain(|(holder, _)| aged(holder) == holder);
    }

    /// Drops what no live local or outside record can reach, once enough has piled up to pay for the search.
    pub fn sweep(&mut self, objects: &Objects) {
        const SLACK: usize = 24;
        if self.size() < 2 * self.swept_size + SLACK.max(self.values.len()) {
            return;
        }
        self.forget_anonymous_elements(objects);
        let site = |object: Object| Some(objects.root(object)).filter(|root| root.is_new());
        let mut contents = FxHashMap::<_, Vec<_>>::default();
        self.links.iter().for_each(|((holder, _), held)| contents.entry(site(holder)).or_default().push(site(held)));
        let mut pending: Vec<_> = self.values.iter().map(|(_, object)| site(object)).chain([None]).collect();
        let mut live = FxHashSet::default();
        while let Some(root) = pending.pop() {
            if live.insert(root) {
                pending.extend(contents.remove(&root).into_iter().flatten());
            }
        }
        self.links.retain(|(holder, _), _| live.contains(&site(holder)));
        self.replaced.retain(|field| live.contains(&site(field.0)));
        self.shared.retain(|object| live.contains(&site(object)));
        self.swept_size = self.size();
    }

    /// A new record that only an array holds, and that holds only such records, is no different from the array's
    /// implicit element. Forgetting it keeps the state small however many places add to the array.
    fn forget_anonymous_elements(&mut self, objects: &Objects) {
        let named = self.values.iter().map(|entry| entry.1).chain(self.borrows.iter().map(|entry| entry.1.0));
        let mut pending: Vec<Root> = named.map(|object| objects.root(object)).collect();
        let mut holders = FxHashMap::<Root, Vec<Root>>::default();
        for ((holder, _), held) in self.links.iter() {
            holders.entry(objects.root(held)).or_default().push(objects.root(holder));
        }
        pending.extend(holders.iter().filter(|(held, by)| !held.is_new() || by.len() > 1).map(|(&held, _)| held));
        let mut known = FxHashSet::default();
        while let Some(root) = pending.pop() {
            if known.insert(root) {
                pending.extend(holders.get(&root).into_iter().flatten());
            }
        }
        self.links.retain(|(_, step), held| step != Selector::Element || known.contains(&objects.root(held)));
    }

    fn size(&self) -> usize {
        self.links.len() + self.replaced.len() + self.shared.len()
    }
}
