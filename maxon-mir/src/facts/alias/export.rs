//! Turns what was recorded in a function into its [`Summary`], by naming objects as paths that callers can resolve.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::heap::Heap;
use super::transfer::Recording;
use super::{Object, ObjectSet, Objects};
use crate::dataflow::SortedSet;
use crate::facts::{Path, Provenance, Root, Selector, Subject, Summary};
use crate::ir::{Body, Call, Function, Id, LocalKind, Program};

/// How many new records a summary tells apart; the rest share a number.
const MOST_NEW_RECORDS: u8 = 16;

pub(super) fn summarize<'a>(
    program: &Program,
    function: &Function,
    body: &Body,
    callee: &dyn Fn(&Call) -> &'a Summary,
    recording: &Recording,
    objects: &Objects,
) -> Summary {
    let no_exit = Heap::default();
    let heap = recording.exit.as_ref().unwrap_or(&no_exit);
    let mut namer = Namer::new(heap, objects);
    let result = namer.name_all(&recording.result, Root::RESULT);
    let error = namer.name_all(&recording.error, Root::New { number: 1, many: false });
    namer.follow_links();

    let param_index = |object: Object| match (objects.root(object), objects.parent(object)) {
        (Root::Param(index), None) => Some(index),
        _ => None,
    };
    let awaited = recording.awaited.iter().filter(|(promise, _)| objects.root(**promise) != Root::Shared);
    Summary {
        result,
        error,
        links: namer.links,
        replaced: namer.replaced,
        writes: recording.written.iter().map(|(object, kind)| (objects.path(object), kind)).collect(),
        rebinds: rebound_params(program, function, body, callee),
        awaits: awaited.map(|(&promise, &span)| (objects.path(promise), span)).collect(),
        consumes: recording.consumed.iter().filter_map(param_index).collect(),
        result_shared: recording.result_shared,
    }
}

/// The parameters that are assigned, here or by a callee that they are passed on to.
fn rebound_params<'a>(
    program: &Program,
    function: &Function,
    body: &Body,
    callee: &dyn Fn(&Call) -> &'a Summary,
) -> SortedSet<u32> {
    let mut provenance = None;
    let mut rebound = SortedSet::default();
    for operation in body.operations() {
        let mut note = |local: crate::ir::LocalId| {
            if body.locals[local].kind == LocalKind::Param && local.index() < function.params.len() {
                rebound.insert(local.index() as u32);
            }
        };
        note(operation.target);
        let crate::ir::Rvalue::Call(call) = operation.rvalue else { continue };
        for arg in callee(call).rebinds.iter().filter_map(|index| call.args.get(index as usize)) {
            for source in provenance.get_or_insert_with(|| Provenance::of(program, body)).sources(arg.value) {
                if let (Some(Subject::Local(local)), false) = (source.subject, source.through_field) {
                    note(local);
                }
            }
        }
    }
    rebound
}

/// Names new records by the first way found to them, and lists the links that those names do not imply.
struct Namer<'a> {
    heap: &'a Heap,
    objects: &'a Objects,
    names: BTreeMap<Object, Path>,
    /// The links of each holder whose name is not known yet, by the holder's root.
    waiting: BTreeMap<Root, Vec<Object>>,
    named_roots: VecDeque<Root>,
    next_number: u8,
    links: BTreeSet<(Path, Selector, Path)>,
    replaced: BTreeSet<(Path, Selector)>,
}

impl<'a> Namer<'a> {
    fn new(heap: &'a Heap, objects: &'a Objects) -> Namer<'a> {
        let mut waiting = BTreeMap::<Root, Vec<Object>>::new();
        let holders: ObjectSet = heap.links.iter().map(|((holder, _), _)| holder).collect();
        holders.iter().for_each(|holder| waiting.entry(objects.root(holder)).or_default().push(holder));
        let named_roots = waiting.keys().copied().filter(|root| !root.is_new()).collect();
        let (links, replaced) = Default::default();
        Namer { heap, objects, names: BTreeMap::new(), waiting, named_roots, next_number: 2, links, replaced }
    }

    fn name_all(&mut self, set: &ObjectSet, proposed: Root) -> BTreeSet<Path> {
        let records = set.iter().filter(|&object| self.objects.root(object) != Root::Shared);
        let records: Vec<Object> = records.collect();
        records.into_iter().map(|object| self.name_or(object, |_| Path::of(proposed))).collect()
    }

    fn follow_links(&mut self) {
        while let Some(root) = self.named_roots.pop_front() {
            for holder in self.waiting.remove(&root).unwrap_or_default() {
                match self.name(holder) {
                    Some(name) => self.export_links(holder, &name),
                    None => self.waiting.entry(root).or_default().push(holder),
                }
            }
        }
    }

    fn export_links(&mut self, holder: Object, name: &Path) {
        let links: Vec<_> = self.heap.links.with_key(holder, |&((holder, _), _)| holder).collect();
        for field in links.chunk_by(|left, right| left.0 == right.0) {
            let ((_, step), _) = field[0];
            let implied = name.then(step);
            let mut proposed = name.root.is_new().then(|| implied.clone());
            let mut keeps_implied = false;
            for &(_, held) in field {
                let held = self.name_or(held, |this| proposed.get_or_insert_with(|| this.number(name, step)).clone());
                if held == implied {
                    keeps_implied = true;
                } else {
                    self.links.insert((name.clone(), step, held));
                }
            }
            // Several new records can share a name, and then none of them speaks for the others.
            let alone = self.names.values().filter(|other| *other == name).count() <= 1;
            if !keeps_implied && self.heap.replaced.contains((holder, step)) && (!name.root.is_new() || alone) {
                self.replaced.insert((name.clone(), step));
            }
        }
    }

    /// A name for the new records that are stored in an existing one.
    fn number(&mut self, holder: &Path, step: Selector) -> Path {
        let number = self.next_number;
        self.next_number = MOST_NEW_RECORDS.min(number + 1);
        let in_array = step == Selector::Element || holder.steps.contains(&Selector::Element);
        Path::of(Root::New { number, many: in_array || number == MOST_NEW_RECORDS })
    }

    fn name(&self, object: Object) -> Option<Path> {
        if !self.objects.root(object).is_new() {
            return Some(self.objects.path(object));
        }
        if let Some(name) = self.names.get(&object) {
            return Some(name.clone());
        }
        let (parent, step) = self.objects.parent(object)?;
        Some(self.name(parent)?.then(step))
    }

    fn name_or(&mut self, object: Object, propose: impl FnOnce(&mut Self) -> Path) -> Path {
        self.name(object).unwrap_or_else(|| {
            let name = propose(self);
            self.names.insert(object, name.clone());
            self.named_roots.push_back(self.objects.root(object));
            name
        })
    }
}
