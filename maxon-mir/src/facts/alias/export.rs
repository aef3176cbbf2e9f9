//! Turns what was recorded in a function into its [`Summary`], by naming objects as paths that callers can resolve.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::heap::Heap;
use super::transfer::Recording;
use super::{Callees, Object, ObjectSet, Objects};
use crate::dataflow::SortedSet;
use crate::facts::{Assumption, Path, Provenance, Root, Selector, Subject, Summary};
use crate::ir::{Body, Function, Id, LocalId, LocalKind, Mode, Program, Rvalue};

/// The name of a call's error, where that is a new record.
const ERROR: Root = Root::New { number: 1, many: false };

pub(super) fn summarize(
    program: &Program,
    function: &Function,
    body: &Body,
    callees: Callees<'_>,
    recording: &Recording,
    objects: &Objects,
) -> Summary {
    let no_exit = Heap::default();
    let heap = recording.exit.as_ref().unwrap_or(&no_exit);
    let mut namer = Namer::new(heap, objects, [&recording.result, &recording.error]);
    let result = namer.name_all(&recording.result, Root::RESULT);
    let error = namer.name_all(&recording.error, ERROR);
    namer.follow_links();
    let running = heap.running.iter().map(|it| (namer.name_or(it.promise, |namer| namer.number(true)), it.callee));
    let running = running.collect();
    namer.follow_links();

    let param_index = |object: Object| match (objects.root(object), objects.parent(object)) {
        (Root::Param(index), None) => Some(index),
        _ => None,
    };
    let awaited = recording.awaited.iter().filter(|(promise, _)| objects.root(**promise) != Root::Shared);
    let assumption =
        |(seen, written, exactly)| Assumption { seen: objects.path(seen), written: objects.path(written), exactly };
    Summary {
        result,
        error,
        links: namer.links,
        replaced: namer.replaced,
        writes: recording.written.iter().map(|(object, kind)| (objects.path(object), kind)).collect(),
        assumptions: recording.assumed.iter().map(assumption).collect(),
        rebinds: rebound_params(program, function, body, callees),
        awaits: awaited.map(|(&promise, &span)| (objects.path(promise), span)).collect(),
        consumes: recording.consumed.iter().filter_map(param_index).collect(),
        running,
        result_shared: recording.result_shared,
    }
}

/// The parameters and captures that are assigned, here or by a callee that they are passed on to.
fn rebound_params(program: &Program, function: &Function, body: &Body, callees: Callees<'_>) -> SortedSet<u32> {
    let mut provenance = None;
    let mut rebound = SortedSet::default();
    for operation in body.operations() {
        let mut note = |local: LocalId| {
            let is_given = matches!(body.locals[local].kind, LocalKind::Param | LocalKind::Capture { .. });
            if is_given && local.index() < function.params.len() {
                rebound.insert(local.index() as u32);
            }
        };
        note(operation.target);
        let Rvalue::Call(call) = operation.rvalue else { continue };
        let assigned = callees.summary_at(operation.at).rebinds.iter().filter_map(|it| call.args.get(it as usize));
        for arg in assigned.filter(|arg| arg.mode != Mode::Converted) {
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
    /// The result and the error.
    outcomes: [&'a ObjectSet; 2],
    next_number: u32,
    links: BTreeSet<(Path, Selector, Path)>,
    replaced: BTreeSet<(Path, Selector)>,
}

impl<'a> Namer<'a> {
    fn new(heap: &'a Heap, objects: &'a Objects, outcomes: [&'a ObjectSet; 2]) -> Namer<'a> {
        let mut waiting = BTreeMap::<Root, Vec<Object>>::new();
        let holders: ObjectSet = heap.links.iter().map(|((holder, _), _)| holder).collect();
        holders.iter().for_each(|holder| waiting.entry(objects.root(holder)).or_default().push(holder));
        let named_roots = waiting.keys().copied().filter(|root| !root.is_new()).collect();
        let (links, replaced) = Default::default();
        Namer { heap, objects, names: BTreeMap::new(), waiting, named_roots, outcomes, next_number: 2, links, replaced }
    }

    fn name_all(&mut self, set: &ObjectSet, proposed: Root) -> BTreeSet<Path> {
        let records = set.iter().filter(|&object| self.objects.root(object) != Root::Shared);
        let records: Vec<Object> = records.collect();
        let has_rivals = records.len() > 1;
        records.into_iter().map(|object| self.name_in_place(object, has_rivals, |_| Path::of(proposed))).collect()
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
        let stores: Vec<_> = self.heap.stores_in(holder).collect();
        for field in stores.chunk_by(|left, right| left.0 == right.0) {
            let (step, _) = field[0];
            let implied = name.then(step);
            let mut proposed = (name.root.is_new() && step.is_visible()).then(|| implied.clone());
            let is_many = !self.objects.is_singular(holder) || !matches!(step, Selector::Member(_));
            let mut keeps_implied = false;
            for &(_, held) in field {
                let propose = |this: &mut Self| proposed.get_or_insert_with(|| this.number(is_many)).clone();
                let held = self.name_in_place(held, field.len() > 1, propose);
                if held == implied {
                    keeps_implied = true;
                } else {
                    self.links.insert((name.clone(), step, held));
                }
            }
            // Several new records can share a name, and then none of them speaks for the others.
            let is_alone = || self.names.values().filter(|other| *other == name).count() <= 1;
            if !keeps_implied && self.heap.replaced.contains((holder, step)) && (!name.root.is_new() || is_alone()) {
                self.replaced.insert((name.clone(), step));
            }
        }
    }

    /// A name that no other record has.
    fn number(&mut self, many: bool) -> Path {
        self.next_number += 1;
        Path::of(Root::New { number: self.next_number - 1, many })
    }

    /// Names a record after the place that holds it, as the rivals for that place are named too. Callers take such a
    /// name for one record, which is wrong if a second place holds only some of the records that it stands for.
    fn name_in_place(&mut self, object: Object, has_rivals: bool, propose: impl FnOnce(&mut Self) -> Path) -> Path {
        self.name_or(object, |this| {
            let is_singular = this.objects.is_singular(object);
            let places = || {
                this.heap.links.lefts(object).count() + this.outcomes.iter().filter(|it| it.contains(object)).count()
            };
            if (has_rivals || !is_singular) && places() > 1 { this.number(!is_singular) } else { propose(this) }
        })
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
