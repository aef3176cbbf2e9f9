//! Writes that change what a `let` can see only if two of the function's inputs are one record.
//!
//! ```text
//! fn bump(a, b) { let seen = a.item; b.item.n = 9; print(seen.n) }
//! ```
//!
//! Alone, `bump` is fine, and its summary has the [`Assumption`] "`b.item` is not in `a.item`". A caller checks that
//! against its arguments. `bump(box, box)` is a [`Clash`], and `bump(first, second)` with two of the caller's own
//! parameters passes the assumption on. The language takes two fields of one input to be distinct, so those need none.

use super::Transfer;
use super::call::Site;
use super::paths::Run;
use super::record::Deed;
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{Clash, Object, ObjectSet, Writer};
use crate::facts::{Assumption, WriteKind};
use crate::ir::{LocalId, Location, Origin, Ty};

impl Transfer<'_, '_> {
    /// Notes that the immutable names which are live after `at` are taken not to see the `written` records.
    pub(super) fn assume_unseen(&mut self, heap: &Heap, at: Location, deed: Deed, written: &ObjectSet) {
        if self.function.origin != Origin::User || !deed.writer.changes_records() {
            return;
        }
        // As within one function, a mutator only counts against a name for the very record.
        let exactly = deed.writer == Writer::Callee(WriteKind::Direct);
        let mut found = Vec::new();
        for written in written.iter().filter(|&it| self.objects.root(it).is_old()) {
            let is_reader =
                |local: LocalId| self.body.locals[local].kind.is_immutable() && !self.liveness.dies_at(local, at);
            for (name, value) in heap.values.iter().filter(|&(local, _)| is_reader(local)) {
                let value = ObjectSet::of(value);
                let mut seen = if exactly { value } else { heap.reachable(&self.objects, &value) };
                seen.retain(|seen| self.may_be_told_apart_by_callers(seen, written));
                if !seen.is_empty() && self.may_hold(name, written) {
                    found.extend(seen.iter().map(|seen| (seen, written, exactly)));
                }
            }
        }
        // A method may be called directly on an immutable name.
        if !found.is_empty() && !self.provenance().is_through_immutable(deed.through) {
            self.recording.iter_mut().for_each(|recording| recording.assumed.extend(found.iter().copied()));
        }
    }

    /// Checks a callee's assumptions against this call, and takes on those that only a caller can check.
    pub(super) fn check_assumptions(&mut self, heap: &Heap, site: &Site<'_>, run: &Run<'_>) {
        for Assumption { seen, written: path, exactly } in &site.summary.assumptions {
            let seen = run.resolve(heap, &mut self.objects, seen);
            let written = run.resolve(heap, &mut self.objects, path);
            let written = self.objects.records(&written);
            let seen = self.objects.records(&if *exactly { seen } else { heap.reachable(&self.objects, &seen) });
            let same = self.objects.overlapping(&written);
            let clashes = seen.intersects(&if *exactly { same } else { heap.holders(&self.objects, &same) });

            let pairs = seen.iter().flat_map(|seen| written.iter().map(move |written| (seen, written, *exactly)));
            let open: Vec<_> = pairs.filter(|it| self.may_be_told_apart_by_callers(it.0, it.1)).collect();
            let Some(recording) = &mut self.recording else { return };
            recording.assumed.extend(open);
            if clashes {
                recording.clashes.push(Clash { at: site.at, through: site.operand(path.root), objects: written });
            }
        }
    }

    /// The library's code is never refused, so it leaves every question to the user's call that leads to it.
    fn may_be_told_apart_by_callers(&self, seen: Object, written: Object) -> bool {
        let roots = [seen, written].map(|object| self.objects.root(object));
        roots.iter().all(|root| root.is_old()) && (roots[0] != roots[1] || self.function.origin == Origin::Library)
    }

    /// Whether the types allow `name` to be or to hold the record.
    fn may_hold(&self, name: LocalId, record: Object) -> bool {
        let hides_its_contents = |ty: &Ty| matches!(ty, Ty::Dynamic(_) | Ty::Function(_));
        let wanted = self.objects.path(record).type_in(self.program, self.body);
        let fits = |ty: &Ty| {
            hides_its_contents(ty) || wanted.as_ref().is_none_or(|it| hides_its_contents(it) || it.may_equal(ty))
        };
        self.program.holds(&self.body.locals[name].ty, fits)
    }
}
