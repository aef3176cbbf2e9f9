//! Searches of a state: down from a record to what it holds, and up to what holds it.

use rustc_hash::FxHashSet;

use super::Heap;
use crate::facts::alias::{Object, ObjectSet, Objects};
use crate::facts::summary::SHORT_PATH;
use crate::facts::{Path, Root, Selector};

impl Heap {
    /// The stores into one object.
    pub fn stores_in(&self, holder: Object) -> impl Iterator<Item = (Selector, Object)> {
        self.links.with_key(holder, |&((holder, _), _)| holder).map(|((_, step), held)| (step, held))
    }

    /// `start` and whatever has been stored inside it, at any depth. Their implicit contents are not listed.
    pub fn reachable(&self, objects: &Objects, start: &ObjectSet) -> ObjectSet {
        self.search(objects, start, Selector::is_visible).0
    }

    /// The same with their implicit contents, as far as the function has come across them.
    pub fn contents(&self, objects: &Objects, start: &ObjectSet) -> ObjectSet {
        self.search(objects, start, Selector::is_visible).1
    }

    /// Whether a value may be or hold a record that the function did not make.
    pub fn holds_old(&self, objects: &Objects, value: &ObjectSet) -> bool {
        let has_old = |all: &ObjectSet| all.iter().any(|object| objects.root(object).is_old());
        has_old(value) || has_old(&self.reachable(objects, value))
    }

    /// Everything that lies inside `holders`, at any depth.
    pub(super) fn below(&self, objects: &mut Objects, holders: &ObjectSet) -> ObjectSet {
        let stored = self.search(objects, holders, |_| true).0;
        let mut found: ObjectSet = stored.difference(holders).into_iter().collect();
        found.extend(objects.records(&stored).iter().map(|holder| objects.inside(holder, Selector::Below)));
        found
    }

    /// Goes down from `start` by the steps that pass `follows`. Gives `start` with the stored objects that it finds,
    /// and then all that it visits.
    fn search(&self, objects: &Objects, start: &ObjectSet, follows: fn(Selector) -> bool) -> (ObjectSet, ObjectSet) {
        let (mut stored, mut visited) = (start.clone(), start.clone());
        let mut pending: Vec<Object> = start.iter().collect();
        while let Some(holder) = pending.pop() {
            let mut visit = |object| pending.extend(visited.insert(object).then_some(object));
            for (_, held) in self.stores_in(holder).filter(|&(step, _)| follows(step)) {
                stored.insert(held);
                visit(held);
            }
            objects.children(holder).filter(|&(step, _)| follows(step)).for_each(|(_, inner)| visit(inner));
            if objects.has_vague() {
                objects.overlapping(&ObjectSet::of(holder)).iter().for_each(visit);
            }
        }
        (stored, visited)
    }

    /// Each object that has been stored inside `start`, with each way to it. The ways start at [`Root::Param`] 0.
    pub fn layout(&self, objects: &Objects, start: &ObjectSet) -> Vec<(Path, Object)> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<(Path, Object)> = start.iter().map(|object| (Path::of(Root::Param(0)), object)).collect();
        while let Some((path, holder)) = pending.pop() {
            let stored = self.stores_in(holder).map(|(step, held)| (step, held, true));
            for (step, inner, is_stored) in stored.chain(objects.children(holder).map(|it| (it.0, it.1, false))) {
                let mut path = path.then(step);
                path.shorten(SHORT_PATH);
                if step.is_visible() && seen.insert((path.clone(), inner)) {
                    found.extend(is_stored.then(|| (path.clone(), inner)));
                    pending.push((path, inner));
                }
            }
        }
        found
    }

    /// `targets` and every object that holds one of them, at any depth, other than through a mutable capture.
    pub fn holders(&self, objects: &Objects, targets: &ObjectSet) -> ObjectSet {
        let holds = |step: Selector| {
            step.is_visible() && !step.detaches() && !matches!(step, Selector::Capture { mutable: true, .. })
        };
        let mut found = targets.clone();
        let mut pending: Vec<Object> = targets.iter().collect();
        while let Some(object) = pending.pop() {
            let implicit = objects.parent(object).filter(|&field| !self.replaced.contains(field));
            let fields = self.links.lefts(object).chain(implicit);
            pending.extend(fields.filter(|&(holder, step)| holds(step) && found.insert(holder)).map(|field| field.0));
        }
        found
    }
}
