//! The state of the alias analysis: what locals and fields hold at one point.
//!
//! Every object implicitly holds a distinct object in each of its fields, [`Objects::inside`], until a store
//! replaces it. Only stores are recorded, so a state is as small as the function's live data. After
//!
//! ```text
//! fn restock(shop) { let old = shop.shelf; shop.shelf = Shelf{} }
//! ```
//!
//! `values` has `old → shop.shelf`, `links` has `(shop, shelf) → the new Shelf`, and `replaced` has `(shop, shelf)`.

mod running;
mod search;
mod sweep;

pub(super) use running::Running;

use super::{Object, ObjectSet, Objects};
use crate::dataflow::{Pairs, SortedSet};
use crate::facts::{Root, Selector};
use crate::ir::{LocalId, Location, Operand};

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
    /// The coroutines that may go on at the next wait.
    pub running: SortedSet<Running>,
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
            | self.running.union(&other.running)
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
        if step == Selector::Below {
            return self.below(objects, holders);
        }
        let stored_under = if step == Selector::Removed { Selector::Element } else { step };
        let mut found = ObjectSet::default();
        for holder in holders.iter() {
            let root = objects.root(holder);
            found.extend(self.links.rights((holder, stored_under)));
            // Nothing has happened to a new record that the function has not seen.
            let has_implicit = if matches!(step, Selector::Unseen(_)) { root.is_old() } else { !root.is_marker() };
            if has_implicit && !self.replaced.contains((holder, step)) {
                found.insert(objects.inside(holder, step));
            }
        }
        if objects.has_vague() {
            for holder in objects.overlapping(holders).iter() {
                found.extend(
                    self.links.rights((holder, stored_under)).chain(self.links.rights((holder, Selector::Below))),
                );
            }
        }
        found
    }

    /// Forgets what a field held, if `holders` is surely one record.
    pub fn clear(&mut self, objects: &Objects, holders: &ObjectSet, step: Selector) {
        let Some(holder) = objects.only_record(holders).filter(|_| step != Selector::Element) else { return };
        // Until now, the old value could be read under another name for the holder, or by another coroutine.
        if let Selector::Member(member) = step {
            let old = self.links.rights((holder, step)).filter(|&old| self.holds_old(objects, &ObjectSet::of(old)));
            let old: Vec<_> = old.map(|old| ((holder, Selector::Unseen(member)), old)).collect();
            self.links.extend(old);
        }
        self.links.remove_left((holder, step));
        self.replaced.insert((holder, step));
    }

    /// Records that `step` may lead from any of `holders` to any of `values`.
    pub fn link(&mut self, objects: &mut Objects, holders: &ObjectSet, step: Selector, values: &ObjectSet) {
        for holder in holders.iter().filter(|&holder| !objects.root(holder).is_marker()) {
            // A promise hands its outcome on as it got it, with or without another owner.
            for value in values.iter().filter(|&value| objects.root(value) != Root::Shared || step == Selector::Outcome)
            {
                self.links.insert((holder, step), value);
            }
        }
        // Two records from outside may be one, and then this store has also changed what the other one holds.
        let may_be_another = |objects: &Objects, object| match objects.root(object) {
            Root::Global(_) => objects.parent(object).is_some(),
            root => matches!(root, Root::Param(_) | Root::Callee),
        };
        if !self.replaced.is_empty()
            && !values.is_empty()
            && holders.iter().any(|holder| may_be_another(objects, holder))
        {
            let is_other = |holder| may_be_another(objects, holder) && !holders.contains(holder);
            let others: Vec<_> = self.replaced.iter().filter(|field| field.1 == step && is_other(field.0)).collect();
            // That goes for a new record too, which may yet be given an old one to hold.
            self.lose_sight_of(objects, others);
        }
    }

    /// The function waits, and coroutines of its callers may store in the fields that it has set.
    pub fn let_others_run(&mut self, objects: &mut Objects) {
        let fields = self.replaced.iter().filter(|field| objects.root(field.0).is_old()).collect();
        self.lose_sight_of(objects, fields);
    }

    fn lose_sight_of(&mut self, objects: &mut Objects, fields: Vec<(Object, Selector)>) {
        for (holder, step) in fields {
            if let Selector::Member(member) = step {
                self.links.insert((holder, step), objects.inside(holder, Selector::Unseen(member)));
            }
        }
    }

    /// Records that a value gains a second owner.
    pub fn share(&mut self, objects: &mut Objects, value: &ObjectSet) {
        let records = objects.records(value);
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
}
