//! The memory of contexts.
//!
//! A wake-up may come long after its fiber's job has ended, so a context's address must never come to mean anything
//! else. Contexts therefore have pages to themselves. One whose contexts are all idle can still be given back to the
//! system: it then reads as zeros, and a parker that is zero takes a wake-up without doing anything.

use std::ops::Range;
use std::sync::Mutex;

use super::{Context, Cx};
use crate::green::Worker;
use crate::platform::sync::Lock;
use crate::values::heap::pages::{self, PAGE};

const SIZE: usize = size_of::<Context>();
const PER_PAGE: usize = PAGE / SIZE;

struct Arena {
    /// Those that have contexts in them, oldest first.
    pages: Vec<usize>,
    /// Those that have been given back.
    blank: Vec<usize>,
    /// The part of the last page that has no contexts yet.
    unused: Range<usize>,
}

static ARENA: Mutex<Arena> = Mutex::new(Arena { pages: Vec::new(), blank: Vec::new(), unused: 0..0 });

/// A context with no stack and no job.
pub fn create(worker: &'static Worker) -> Cx {
    let mut arena = ARENA.locked();
    if arena.unused.is_empty() {
        let page = arena.blank.pop().unwrap_or_else(pages::take_for_good);
        arena.pages.push(page);
        arena.unused = page..page + PER_PAGE * SIZE;
    }
    let address = arena.unused.start;
    arena.unused.start += SIZE;
    // SAFETY: the place is unused, and never holds anything but a context.
    unsafe {
        std::ptr::with_exposed_provenance_mut::<Context>(address).write(Context::new(worker));
        Context::at(address)
    }
}

/// Every context, idle or not.
pub fn all() -> Vec<Cx> {
    let arena = ARENA.locked();
    let places = arena.pages.iter().flat_map(|&page| (page..page + PER_PAGE * SIZE).step_by(SIZE));
    // SAFETY: `create` has written a context to each of these places.
    places.filter(|place| !arena.unused.contains(place)).map(|place| unsafe { Context::at(place) }).collect()
}

/// Gives back each page all of whose contexts are among these. Returns the other contexts.
///
/// # Safety
/// The contexts have no job and no stack, and are on no other list.
pub unsafe fn give_back(mut idle: Vec<Cx>) -> Vec<Cx> {
    idle.sort_unstable_by_key(|context| context.address());
    let (mut free, mut rest) = (Vec::new(), Vec::new());
    for in_page in idle.chunk_by(|one, other| one.address() / PAGE == other.address() / PAGE) {
        if in_page.len() == PER_PAGE { free.push(in_page[0].address()) } else { rest.extend(in_page) }
    }
    ARENA.locked().pages.retain(|page| free.binary_search(page).is_err());
    // SAFETY: the caller's promise.
    unsafe { pages::give_back(&mut free) };
    ARENA.locked().blank.extend(free);
    rest
}
