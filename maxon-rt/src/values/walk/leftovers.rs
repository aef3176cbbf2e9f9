//! Leftovers: variables that are never read again, but must keep their value until their scope ends.
//!
//! ```text
//! let session = Session.open()              it holds a socket, which stays open to the end of the function
//! store.put(Order.of(session.items))        `session` is not read again, so it is no owner of the items
//! ```
//!
//! Generated code lists such variables for the time of a send. If the walk then finds an owner outside the graph, it
//! goes through what only the leftovers hold, and cuts each edge that leads from there into the graph.

use std::cell::Cell;
use std::ptr::NonNull;

use super::{Contested, Object, Side, Slot, Type, Walk};
use crate::values::{Count, Text};

/// What a cut edge points to. Being immortal it is never freed, and whoever holds it does nothing but release it.
static CUT: Count = Count::immortal();

/// The leftovers of one stack, the latest first.
#[derive(Default)]
pub struct Leftovers(Cell<Option<NonNull<Leftover>>>);

/// An array of leftover values. It takes itself off its list when it is dropped.
pub struct Leftover {
    values: Cell<Option<Object>>,
    kind: &'static Type,
    /// Tells apart the green threads that have frames on the stack.
    thread: usize,
    list: &'static Leftovers,
    earlier: Leftovers,
}

impl Leftovers {
    fn iter(&self) -> impl Iterator<Item = &Leftover> {
        // SAFETY: whatever is on a list is alive, and no walk runs code that could drop it.
        let next = |list: &Leftovers| list.0.get().map(|it| unsafe { it.as_ref() });
        std::iter::successors(next(self), move |it| next(&it.earlier))
    }

    /// Those of the green thread that is running.
    pub fn of(&self, thread: usize) -> impl Iterator<Item = &Leftover> {
        self.iter().take_while(move |it| it.thread == thread)
    }
}

impl Leftover {
    pub fn new(values: Object, kind: &'static Type, thread: usize, list: &'static Leftovers) -> Leftover {
        Leftover { values: Cell::new(Some(values)), kind, thread, list, earlier: Leftovers::default() }
    }

    /// # Safety
    /// It is on no list yet, and does not move again. Its array is alive at every walk until it is dropped.
    pub unsafe fn enlist(&self) {
        self.earlier.0.set(self.list.0.replace(Some(NonNull::from(self))));
    }
}

impl Drop for Leftover {
    fn drop(&mut self) {
        let (this, earlier) = (NonNull::from(&*self), self.earlier.0.get());
        let mut links = [self.list].into_iter().chain(self.list.iter().map(|it| &it.earlier));
        links.find(|link| link.0.get() == Some(this)).inspect(|link| link.0.set(earlier));
    }
}

impl Walk {
    /// Takes from these leftovers, for as long as that is needed, their counts of the graph's objects.
    pub(super) fn cut_loose<'a>(&mut self, mut leftovers: impl Iterator<Item = &'a Leftover>) {
        while self.contested.values().any(Contested::has_owner_outside)
            && let Some(leftover) = leftovers.next()
        {
            self.side = Side::Leftover;
            self.edge(Slot(NonNull::from(&leftover.values).cast()), leftover.kind, Text::NULL);
            self.spread();
        }
    }

    /// An edge from an object that only leftovers and viewers can reach.
    #[cold]
    pub(super) fn leftover_edge(&mut self, slot: Slot, object: Object, kind: &'static Type) {
        let entry = match (self.contested.get_mut(&object), object.count().plain_owners()) {
            // The graph has its own copy of any such object by now.
            _ if kind.unshare.is_some() => return,
            (Some(entry), _) => entry,
            (None, None) => return,
            (None, Some(1)) => return self.pending.push((object, kind, Side::Leftover)),
            (None, Some(owners)) => self.contested.entry(object).or_insert(Contested::new(kind, owners)),
        };
        entry.unseen_owners -= 1;
        if entry.is_in_graph {
            slot.set(Some(Object(NonNull::from(&CUT).cast())));
            // The graph has a count too, so this is not the last.
            match object.count().plain_owners() {
                Some(owners) => object.count().set_plain_owners(owners - 1),
                None => _ = object.count().release_shared(),
            }
        } else if entry.unseen_owners == 0 {
            self.pending.push((object, kind, Side::Leftover));
        }
    }
}
