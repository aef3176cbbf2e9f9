//! Stack segments, and growth from one to the next.
//!
//! ```text
//!   low   [ HEADROOM: the runtime and libc | GUARANTEE: unchecked frames | ............ frames ]   high
//!                                                                        ^ limit
//! ```
//!
//! First segments are carved from slabs and have no guard page, since a mapping each would exhaust
//! `vm.max_map_count` near 32,000 fibers. Only the pages that have been touched take memory.

use std::cell::RefCell;
use std::ptr::NonNull;
use std::sync::Mutex;

use corosensei::stack::{Stack, StackPointer};

use super::{Fiber, Host};
use crate::platform::memory;
use crate::platform::sync::Lock;

/// `MX_STACK_GUARANTEE`: bytes that generated code may use without a check, on entry to any callback from the runtime
/// and after `mx_stack_low` says no. Runtime and libc calls have headroom of their own beyond this. A check runs with
/// its function's frame already claimed, so a frame larger than this must be counted in the `need` of a caller.
const GUARANTEE: usize = 16 << 10;
const HEADROOM: usize = 48 << 10;
pub const FIRST_SEGMENT: usize = 128 << 10;
const SEGMENTS_PER_SLAB: usize = 256;
const LARGEST_STEP: usize = 64 << 20;
const MAX_STACK: usize = 1 << 30;
const CACHED_SEGMENTS: usize = 4;
const LARGEST_KEPT: usize = 4 << 20;

pub struct Segment {
    low: NonNull<u8>,
    size: usize,
}

impl Segment {
    pub fn map(size: usize) -> Segment {
        let low = memory::map(size);
        memory::advise_huge_pages(low, size, false);
        Segment { low, size }
    }

    /// The same memory, for a user who takes turns with others.
    pub(super) fn alias(&self) -> Segment {
        Segment { low: self.low, size: self.size }
    }

    /// AddressSanitizer marks the gaps between a frame's variables, and would take a copy of the frame for a fault.
    #[inline]
    pub(super) fn unpoison(&self, depth: usize) {
        // SAFETY: the range lies in the segment.
        memory::UNPOISON.inspect(|unpoison| unsafe { unpoison(self.below_base(depth).as_ptr(), depth) });
    }

    #[inline]
    pub fn below_base(&self, depth: usize) -> NonNull<u8> {
        // SAFETY: the offset is kept inside the segment.
        unsafe { self.low.add(self.size.saturating_sub(depth)) }
    }
}

// SAFETY: the memory is mapped, page-aligned and used by one fiber at a time. The entry check stands in for a guard page.
unsafe impl Stack for Segment {
    fn base(&self) -> StackPointer {
        self.low.addr().saturating_add(self.size)
    }

    fn limit(&self) -> StackPointer {
        self.low.addr()
    }
}

/// What is left of the mapping from which a worker carves first segments.
#[derive(Default)]
pub struct Slab(Option<Segment>);

/// The low ends of first segments whose memory has been given back.
static BLANK: Mutex<Vec<usize>> = Mutex::new(Vec::new());

impl Slab {
    /// Gives the memory of some first segments back to the system, and keeps their addresses for `carve`.
    pub fn give_back(segments: impl Iterator<Item = Segment>) {
        let mut lows: Vec<_> = segments.map(|segment| segment.low.as_ptr().expose_provenance()).collect();
        // SAFETY: we own the segments.
        unsafe { memory::give_back(&mut lows, FIRST_SEGMENT) };
        BLANK.locked().extend(lows);
    }

    pub fn carve(&mut self) -> Segment {
        if let Some(low) = BLANK.locked().pop().and_then(|low| NonNull::new(std::ptr::with_exposed_provenance_mut(low)))
        {
            return Segment { low, size: FIRST_SEGMENT };
        }
        let Segment { low, size } = self.0.take().unwrap_or_else(|| Segment::map(FIRST_SEGMENT * SEGMENTS_PER_SLAB));
        let size = size - FIRST_SEGMENT;
        self.0 = (size > 0).then_some(Segment { low, size });
        // SAFETY: the offset lies inside the slab.
        Segment { low: unsafe { low.add(size) }, size: FIRST_SEGMENT }
    }
}

/// Later segments that are not in use, so that a loop across a boundary makes no system call.
#[derive(Default)]
pub struct SegmentCache(RefCell<Vec<Segment>>);

impl SegmentCache {
    pub fn take(&self, size: usize) -> Segment {
        let mut cache = self.0.borrow_mut();
        let found = cache.iter().rposition(|segment| segment.size == size);
        found.map_or_else(|| Segment::map(size), |index| cache.remove(index))
    }

    pub fn give(&self, segment: Segment) {
        let mut cache = self.0.borrow_mut();
        cache.push(segment);
        if cache.len() > CACHED_SEGMENTS {
            SegmentCache::unmap(cache.remove(0));
        }
    }

    /// For a worker that is going idle: gives up what a deep recursion has left.
    #[inline]
    pub fn tidy(&self) {
        if self.0.borrow().iter().any(|segment| segment.size > LARGEST_KEPT) {
            self.empty();
        }
    }

    /// Returns how many bytes were mapped.
    pub fn empty(&self) -> usize {
        self.0.take().into_iter().map(SegmentCache::unmap).sum()
    }

    fn unmap(segment: Segment) -> usize {
        // SAFETY: a cached segment is a whole mapping, and no frame is left on it.
        unsafe { memory::unmap(segment.low, segment.size) };
        segment.size
    }
}

/// Where a fiber's stack stands.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub limit: usize,
    /// The size of all its segments.
    total: usize,
}

impl Extent {
    pub fn first(segment: &Segment) -> Extent {
        Extent { limit: segment.low.addr().get() + HEADROOM + GUARANTEE, total: segment.size }
    }
}

impl<H: Host> Fiber<H> {
    /// Runs generated code, which expects the guarantee on entry.
    #[inline]
    pub fn with_room(&self, body: impl FnOnce()) {
        if self.is_short_of(0) { self.grow(0, body) } else { body() }
    }

    #[inline]
    pub fn is_short_of(&self, need: usize) -> bool {
        let here = 0u8;
        (&raw const here).addr().saturating_sub(need.saturating_sub(GUARANTEE)) < self.extent.get().limit
    }

    #[cold]
    pub fn grow(&self, need: usize, body: impl FnOnce()) {
        let outer = self.extent.get();
        let step = (outer.total * 4).min(LARGEST_STEP);
        let size = step.max(need.min(MAX_STACK) + FIRST_SEGMENT).next_power_of_two();
        if outer.total + size > MAX_STACK {
            self.host.get().stack_overflow();
        }
        let mut segment = self.host.get().segments().take(size);
        self.move_to(Extent { total: outer.total + size, ..Extent::first(&segment) });
        let mut body = Some(body);
        self.tenancy.call_on(&mut segment, &mut || body.take().into_iter().for_each(|body| body()));
        self.move_to(outer);
        self.host.get().segments().give(segment);
    }

    fn move_to(&self, extent: Extent) {
        self.extent.set(extent);
        if !self.fails_every_check() {
            self.reset_limit();
        }
    }
}
