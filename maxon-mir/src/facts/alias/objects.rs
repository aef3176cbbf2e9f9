//! The abstract records of one function, interned so that states are sets of small numbers.

use rustc_hash::FxHashMap;

use crate::dataflow::SortedSet;
use crate::facts::{Path, Root, Selector};

/// An abstract record. It stands for one record at run time if it is singular, and otherwise for several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(u32);

/// The records that a value may be.
pub type ObjectSet = SortedSet<Object>;

/// The table of one function's objects.
#[derive(Debug, Default)]
pub struct Objects {
    entries: Vec<Entry>,
    roots: FxHashMap<Root, Object>,
    children: FxHashMap<(Object, Selector), Object>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    root: Root,
    parent: Option<(Object, Selector)>,
    depth: u8,
    singular: bool,
}

impl Objects {
    /// Where the way to an object starts.
    pub fn root(&self, object: Object) -> Root {
        self.entry(object).root
    }

    /// The object of a root, if the function uses it.
    pub fn find(&self, root: Root) -> Option<Object> {
        self.roots.get(&root).copied()
    }

    /// The object from which this one is reached, and the step, unless it is a root.
    pub fn parent(&self, object: Object) -> Option<(Object, Selector)> {
        self.entry(object).parent
    }

    /// The object, its parent, and so on up to its root.
    pub fn ancestry(&self, object: Object) -> impl Iterator<Item = Object> {
        std::iter::successors(Some(object), |&object| self.parent(object).map(|(parent, _)| parent))
    }

    /// The way to an object.
    pub fn path(&self, object: Object) -> Path {
        let mut path = Path::of(self.root(object));
        path.steps.extend(self.ancestry(object).filter_map(|object| Some(self.parent(object)?.1)));
        path.steps.reverse();
        path
    }

    /// Whether the object stands for exactly one record, so that a store to it replaces what it held.
    pub fn is_singular(&self, object: Object) -> bool {
        self.entry(object).singular
    }

    /// Whether a value surely has no other owner.
    pub(super) fn is_unshared(&self, value: &ObjectSet) -> bool {
        value.iter().all(|object| self.parent(object).map_or(self.root(object).is_new(), |(_, step)| step.detaches()))
    }

    pub(super) fn of_root(&mut self, root: Root) -> Object {
        let singular = !matches!(root, Root::Site { many: true, .. } | Root::Outside);
        let entries = &mut self.entries;
        *self.roots.entry(root).or_insert_with(|| add(entries, Entry { root, parent: None, depth: 0, singular }))
    }

    /// The record that `step` led to when `parent` was first seen.
    pub(super) fn inside(&mut self, parent: Object, step: Selector) -> Object {
        let outer = self.entry(parent);
        if usize::from(outer.depth) == Path::DEEPEST {
            return parent;
        }
        let depth = outer.depth + 1;
        let singular = outer.singular && matches!(step, Selector::Member(_)) && usize::from(depth) < Path::DEEPEST;
        let entry = Entry { root: outer.root, parent: Some((parent, step)), depth, singular };
        let entries = &mut self.entries;
        *self.children.entry((parent, step)).or_insert_with(|| add(entries, entry))
    }

    /// The object that is reached from `root` by `steps`, where nothing has been stored on the way.
    pub(super) fn along(&mut self, root: Root, steps: &[Selector]) -> Object {
        let start = self.of_root(root);
        steps.iter().fold(start, |object, &step| self.inside(object, step))
    }

    fn entry(&self, object: Object) -> Entry {
        self.entries[object.0 as usize]
    }
}

fn add(entries: &mut Vec<Entry>, entry: Entry) -> Object {
    entries.push(entry);
    Object(entries.len() as u32 - 1)
}
