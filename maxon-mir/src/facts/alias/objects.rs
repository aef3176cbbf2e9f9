//! The abstract records of one function, interned so that states are sets of small numbers.

use rustc_hash::FxHashMap;

use crate::dataflow::SortedSet;
use crate::facts::{Path, Root, Selector};

/// An object is *deep* if it lies more steps than this below its root.
const SHALLOW: u8 = 2;
/// After this many deep objects, a function gets only ones for "anything below". Paths that the types would rule out,
/// as through an interface with many conformers, could otherwise multiply at every call.
const MOST_DEEP: usize = 512;

/// An abstract record. It stands for one record at run time if it is singular, and otherwise for several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(u32);

/// The records that a value may be.
pub type ObjectSet = SortedSet<Object>;

/// The table of one function's objects. They form a forest: a root, what its fields held at first, and so on down.
#[derive(Debug)]
pub struct Objects {
    entries: Vec<Entry>,
    roots: FxHashMap<Root, Object>,
    children: FxHashMap<(Object, Selector), Object>,
    /// Whether some object's last step is [`Selector::Below`]. Few functions have one.
    has_vague: bool,
    /// The most steps from a root that are told apart.
    depth: usize,
    /// How many objects are deep.
    deep: usize,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    root: Root,
    parent: Option<(Object, Selector)>,
    /// The newest of its children, and the next older of its parent's.
    last_child: Option<Object>,
    sibling: Option<Object>,
    depth: u8,
    singular: bool,
}

impl Object {
    /// Its position in its function's table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Default for Objects {
    fn default() -> Objects {
        Objects::with_depth(Path::DEEPEST)
    }
}

impl Objects {
    /// An empty table, in which everything more than `depth` steps below a root is one object.
    pub fn with_depth(depth: usize) -> Objects {
        let (entries, roots, children) = Default::default();
        Objects { entries, roots, children, has_vague: false, deep: 0, depth: depth.clamp(1, Path::DEEPEST) }
    }

    /// Every object, each after its parent.
    pub fn all(&self) -> impl Iterator<Item = Object> + use<> {
        (0..self.entries.len() as u32).map(Object)
    }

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

    /// The objects whose parent this one is, each with its step, as far as the function has come across them.
    pub fn children(&self, object: Object) -> impl Iterator<Item = (Selector, Object)> {
        let children = std::iter::successors(self.entry(object).last_child, |&child| self.entry(child).sibling);
        children.filter_map(|child| Some((self.parent(child)?.1, child)))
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

    /// The records of a value, without its markers.
    pub fn records(&self, value: &ObjectSet) -> ObjectSet {
        value.iter().filter(|&object| !self.root(object).is_marker()).collect()
    }

    /// The one record that a value surely is, if there is such a one.
    pub(super) fn only_record(&self, value: &ObjectSet) -> Option<Object> {
        let mut records = value.iter().filter(|&object| !self.root(object).is_marker());
        records.next().filter(|&first| self.is_singular(first) && records.next().is_none())
    }

    /// `value` and the other objects that may be one of its records: "below `a`" overlaps `a.b.c`, and the reverse.
    pub(super) fn overlapping(&self, value: &ObjectSet) -> ObjectSet {
        let mut found = value.clone();
        for object in value.iter().filter(|_| self.has_vague) {
            let outer = self.ancestry(object).skip(1);
            found.extend(outer.filter_map(|outer| self.children.get(&(outer, Selector::Below)).copied()));
            if let Some((parent, Selector::Below)) = self.parent(object) {
                let mut pending = vec![parent];
                while let Some(outer) = pending.pop() {
                    pending.extend(self.children(outer).map(|(_, inner)| inner).inspect(|&it| _ = found.insert(it)));
                }
            }
        }
        found
    }

    /// Whether [`Objects::overlapping`] can add anything.
    pub(super) fn has_vague(&self) -> bool {
        self.has_vague
    }

    /// Whether a value surely has no other owner.
    pub(super) fn is_unshared(&self, value: &ObjectSet) -> bool {
        value.iter().all(|object| self.parent(object).map_or(self.root(object).is_new(), |(_, step)| step.detaches()))
    }

    /// The object of a root, which is added if need be.
    pub fn of_root(&mut self, root: Root) -> Object {
        let singular = !matches!(root, Root::Site { many: true, .. } | Root::Outside);
        let entry = Entry { root, parent: None, last_child: None, sibling: None, depth: 0, singular };
        *self.roots.entry(root).or_insert_with(|| add(&mut self.entries, entry))
    }

    /// The record that `step` led to when `parent` was first seen.
    pub fn inside(&mut self, parent: Object, step: Selector) -> Object {
        let outer = self.entry(parent);
        if matches!(outer.parent, Some((_, Selector::Below))) {
            return parent;
        }
        if let Some(&child) = self.children.get(&(parent, step)) {
            return child;
        }
        let is_crowded = outer.depth >= SHALLOW && self.deep >= MOST_DEEP;
        let step = if usize::from(outer.depth) == self.depth || is_crowded { Selector::Below } else { step };
        *self.children.entry((parent, step)).or_insert_with(|| {
            self.deep += usize::from(outer.depth >= SHALLOW);
            self.has_vague |= step == Selector::Below;
            let child = Entry {
                root: outer.root,
                parent: Some((parent, step)),
                last_child: None,
                sibling: outer.last_child,
                depth: outer.depth + 1,
                singular: outer.singular && matches!(step, Selector::Member(_)),
            };
            let child = add(&mut self.entries, child);
            self.entries[parent.0 as usize].last_child = Some(child);
            child
        })
    }

    /// The object that is reached from `root` by `steps`, where nothing has been stored on the way.
    pub fn along(&mut self, root: Root, steps: &[Selector]) -> Object {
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
