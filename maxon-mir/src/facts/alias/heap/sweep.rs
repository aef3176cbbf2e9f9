//! Keeps a state small: merges the records of a loop's earlier passes, and drops those that nothing can reach.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Heap, Running};
use crate::facts::alias::{Object, Objects};
use crate::facts::{Root, Selector};
use crate::ir::Location;

impl Heap {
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
        self.running.replace(|it| Running { promise: aged(it.promise), keeper: it.keeper.map(&mut aged), ..it });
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
        let in_use = self.values.iter().map(|(_, object)| object).chain(self.running.iter().map(|it| it.promise));
        let mut pending: Vec<_> = in_use.map(site).chain([None]).collect();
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
