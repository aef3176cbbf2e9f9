//! The trace of a function: what each statement does to records, with the names that are affected at that moment.

use maxon_syntax::Span;

use super::{Object, ObjectSet, Objects};
use crate::dataflow::SortedSet;
use crate::facts::{Path, Root, WriteKind};
use crate::ir::{GlobalId, LocalId, Location, Operand};

/// The events of one function, ordered by location.
#[derive(Debug, Default)]
pub struct Trace {
    /// The objects that the events mention.
    pub objects: Objects,
    /// Each event with its location.
    pub events: Vec<(Location, Event)>,
    /// The calls whose callees have assumed what is not so.
    pub clashes: Vec<Clash>,
}

/// A call that may break an [`Assumption`](crate::facts::Assumption) of its callee.
#[derive(Debug)]
pub struct Clash {
    /// The call.
    pub at: Location,
    /// The value through which the callee writes; no local for a global.
    pub through: Operand,
    /// The records that it writes.
    pub objects: ObjectSet,
}

/// Something that a statement does to records.
#[derive(Debug)]
pub enum Event {
    /// Records may be written.
    Write(Write),
    /// Records gain a holder that outlasts the statement.
    Keep(Keep),
    /// A named local gets a value.
    Bind(Binding),
    /// A value leaves for a service, or for the caller.
    Hand(Handover),
}

/// A possible write.
#[derive(Debug)]
pub struct Write {
    /// The value through which the records are reached; no local for a callee's write to a global.
    pub through: Operand,
    /// What writes them.
    pub writer: Writer,
    /// The records.
    pub objects: ObjectSet,
    /// If the statement only waits, and a coroutine writes meanwhile: the operation that has started it.
    pub started: Option<Location>,
    /// The immutable names that are read later and hold one of the records.
    pub readers: Vec<Reader>,
    /// The names that are read later and have borrowed an element of one of the records, with where they did.
    pub borrowers: Vec<(LocalId, Location)>,
}

/// What performs a [`Write`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// An assignment to a field.
    Store,
    /// A callee.
    Callee(WriteKind),
    /// An assignment that replaces the records in the variable or field that held them, and changes none of them.
    Rebind,
}

/// An immutable name that can see a record.
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    /// The name.
    pub local: LocalId,
    /// Whether the name may hold the record itself, rather than something that contains it.
    pub exact: bool,
}

/// A value that gains a holder.
#[derive(Debug)]
pub struct Keep {
    /// The value, or the argument inside which it lies.
    pub value: Operand,
    /// The expression that gave it.
    pub span: Span,
    /// The new holder.
    pub keeper: Keeper,
    /// The records in which it is put, if the holder is a record.
    pub holders: ObjectSet,
    /// The records.
    pub objects: ObjectSet,
    /// In a function that lends: the records, and whatever has been stored inside them.
    pub graph: ObjectSet,
}

/// The new holder in a [`Keep`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeper {
    /// A field, element, payload, global or assigned parameter.
    Store,
    /// Something that a callee stores it in.
    Callee,
    /// A new record that a library function returns, such as an iterator.
    View,
    /// A closure.
    Capture,
    /// A coroutine, until it ends.
    Coroutine,
    /// The caller, as a result or error.
    Caller,
}

/// A named local's new value.
#[derive(Debug)]
pub struct Binding {
    /// The local.
    pub local: LocalId,
    /// The records that it may hold.
    pub objects: ObjectSet,
    /// Whether it is their only owner.
    pub sole_owner: bool,
    /// The other immutable names that are read later and can see one of the records.
    pub readers: Vec<Reader>,
}

/// A value that is sent, spawned or returned.
#[derive(Debug)]
pub struct Handover {
    /// Its position among the operation's arguments; 0 for a result or an error.
    pub index: usize,
    /// Whether it goes to a service, rather than to the caller.
    pub crosses: bool,
    /// Whether nothing else owns it.
    pub sole_owner: bool,
    /// The records that it may be, with their markers.
    pub value: ObjectSet,
    /// It and whatever has been stored inside it.
    pub graph: ObjectSet,
    /// Whether a closure that captures variables may be among those.
    pub holds_closure: bool,
    /// For a value that is moved to a service: each way from it to a record that has been stored inside it.
    pub layout: Vec<(Path, Object)>,
    /// For a value that is lent: the names that go on looking into it and own none of it, each with the part that it
    /// sees. These are temporaries, iterators, a loop's element and the like.
    pub viewers: Vec<(LocalId, ObjectSet)>,
}

/// A value that may leave its green thread, and the records in it.
#[derive(Clone, Debug)]
pub struct Crossing {
    /// The send, the spawn or the end of the function.
    pub at: Location,
    /// The local that holds the value.
    pub value: LocalId,
    /// Its records. One that is not listed is new, and only reached through one that is.
    pub parts: Vec<Part>,
}

/// One record of a [`Crossing`].
#[derive(Clone, Debug)]
pub struct Part {
    /// One way to it from the value, which stands as [`Root::Param`] 0.
    pub path: Path,
    /// The record.
    pub object: Object,
    /// The records outside the value that may hold it, at any depth.
    pub holders: ObjectSet,
    /// The other locals that are read later and may reach it.
    pub names: SortedSet<LocalId>,
}

impl Handover {
    /// Each way from the value to a record of a global that has been stored inside it.
    pub fn globals<'a>(&'a self, objects: &'a Objects) -> impl Iterator<Item = (&'a Path, GlobalId)> {
        self.layout.iter().filter_map(|(path, object)| match objects.root(*object) {
            Root::Global(global) => Some((path, global)),
            _ => None,
        })
    }
}

impl Event {
    /// The write, if it is one.
    pub fn as_write(&self) -> Option<&Write> {
        if let Event::Write(write) = self { Some(write) } else { None }
    }
}

impl Writer {
    /// Whether the records themselves change, and not only what holds them.
    pub fn changes_records(self) -> bool {
        self != Writer::Rebind
    }
}

impl Keeper {
    /// Whether the holder becomes an owner for as long as it likes.
    pub fn is_lasting(self) -> bool {
        matches!(self, Keeper::Store | Keeper::Callee | Keeper::Capture)
    }
}

impl Trace {
    /// The events at one location.
    pub fn at(&self, at: Location) -> impl Iterator<Item = &Event> {
        let rest = &self.events[self.events.partition_point(|(place, _)| *place < at)..];
        rest.iter().take_while(move |(place, _)| *place == at).map(|(_, event)| event)
    }

    /// Every write.
    pub fn writes(&self) -> impl Iterator<Item = (Location, &Write)> {
        self.events.iter().filter_map(|(at, event)| Some((*at, event.as_write()?)))
    }

    /// Every value that gains a holder.
    pub fn keeps(&self) -> impl Iterator<Item = (Location, &Keep)> {
        self.events
            .iter()
            .filter_map(|(at, event)| if let Event::Keep(keep) = event { Some((*at, keep)) } else { None })
    }

    /// Every new value of a named local.
    pub fn bindings(&self) -> impl Iterator<Item = (Location, &Binding)> {
        self.events
            .iter()
            .filter_map(|(at, event)| if let Event::Bind(bind) = event { Some((*at, bind)) } else { None })
    }

    /// Every value that is sent, spawned or returned.
    pub fn handovers(&self) -> impl Iterator<Item = (Location, &Handover)> {
        self.events
            .iter()
            .filter_map(|(at, event)| if let Event::Hand(hand) = event { Some((*at, hand)) } else { None })
    }
}
