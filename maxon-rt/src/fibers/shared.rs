//! One stack for a crowd of coroutines.
//!
//! A stack of its own costs a parked coroutine a whole page, although it uses a few hundred bytes. So once a green
//! thread has hundreds of coroutines, further ones become *tenants* of one shared stack. They run one at a time
//! anyway. Before one runs, the frames of the last are moved out to the heap and its own are moved back.
//!
//! ```text
//!   shared stack   [ ............ | frames of the occupant ]
//!                               floor                     base
//!   each other tenant:  piece -> piece -> ...      its bytes from floor to base
//! ```
//!
//! This is sound because nothing outside a parked fiber points into its stack. Generated code keeps on the heap
//! whatever another coroutine can reach, and so does the runtime for the reactor. The exception is an inline call, which
//! could take the stack to another green thread: a tenant makes none.

use std::cell::Cell;
use std::ptr::NonNull;

use corosensei::stack::Stack;

use super::stack::{FIRST_SEGMENT, Segment};
use super::{Fiber, Host};
use crate::platform::memory;
use crate::values::heap::{Heap, SMALL_MAX};

/// How far below a mark the switch of stacks may still put something: one small frame, or several if unoptimised.
const SWITCH_ROOM: usize = if cfg!(unoptimized) { 2048 } else { 160 };
const GROWTH_ROOM: usize = 4096;
const PIECE_BYTES: usize = SMALL_MAX - size_of::<Piece>();

/// Only the holder of its green thread touches it.
struct SharedStack {
    segment: Segment,
    occupant: Cell<Option<&'static Tenancy>>,
    tenants: Cell<usize>,
}

/// Where a group of fibers, which never run at the same time, keep their shared stack while it has tenants.
#[derive(Default)]
pub struct SharedStackSlot(Cell<Option<NonNull<SharedStack>>>);

/// The head of a heap block, whose rest is up to [`PIECE_BYTES`] of a stack.
struct Piece {
    next: Option<NonNull<Piece>>,
}

/// A fiber's part in a shared stack.
#[derive(Default)]
pub struct Tenancy {
    stack: Cell<Option<NonNull<SharedStack>>>,
    /// How many bytes below the base were in use when it last left the stack.
    depth: Cell<usize>,
    saved: Cell<Option<NonNull<Piece>>>,
}

impl SharedStack {
    /// The parts of the top `depth` bytes, from the base down.
    fn pieces(&self, depth: usize) -> impl DoubleEndedIterator<Item = (NonNull<u8>, usize)> {
        (0..depth.div_ceil(PIECE_BYTES)).map(move |index| {
            let length = PIECE_BYTES.min(depth - index * PIECE_BYTES);
            (self.segment.below_base(index * PIECE_BYTES + length), length)
        })
    }

    /// Moves the occupant's frames out, and those of `tenant` in.
    fn admit(&self, tenant: &'static Tenancy, heap: &Heap) {
        if let Some(Tenancy { depth, saved, .. }) = self.occupant.replace(Some(tenant)) {
            for (start, length) in self.pieces(depth.get()).rev() {
                let piece = heap.alloc(size_of::<Piece>() + length).cast::<Piece>();
                // SAFETY: the block has room for a head and these bytes, and no fiber is running on the stack.
                unsafe {
                    piece.write(Piece { next: saved.replace(Some(piece)) });
                    piece.add(1).cast().copy_from_nonoverlapping(start, length);
                }
            }
        }
        let Tenancy { depth, saved, .. } = tenant;
        for (start, length) in self.pieces(depth.get()) {
            let Some(piece) = saved.get() else { break };
            // SAFETY: the loop above made this piece, of this length and from this place.
            unsafe {
                saved.set(piece.as_ref().next);
                start.copy_from_nonoverlapping(piece.add(1).cast(), length);
                heap.free(piece.cast(), size_of::<Piece>() + length);
            }
        }
    }
}

impl<H: Host> Fiber<H> {
    #[inline]
    pub fn is_tenant(&self) -> bool {
        self.tenancy.stack.get().is_some()
    }

    #[inline]
    fn shared_stack(&self) -> Option<&SharedStack> {
        // SAFETY: a shared stack lives as long as it has a tenant.
        self.tenancy.stack.get().map(|stack| unsafe { stack.as_ref() })
    }

    /// Starts a fiber that has no stack on a shared one. `job` is as for `install`.
    pub fn move_in(
        &'static self,
        host: &H,
        SharedStackSlot(slot): &SharedStackSlot,
        job: impl Fn() -> H::Pause + 'static,
    ) {
        let create = || {
            let segment = host.segments().take(FIRST_SEGMENT);
            host.heap().place(SharedStack { segment, occupant: Cell::new(None), tenants: Cell::new(0) })
        };
        let stack = slot.get().unwrap_or_else(create);
        slot.set(Some(stack));
        self.tenancy.stack.set(Some(stack));
        // SAFETY: the slot forgets the shared stack before that is freed.
        let stack = unsafe { stack.as_ref() };
        stack.tenants.set(stack.tenants.get() + 1);
        stack.admit(&self.tenancy, host.heap());
        self.install(stack.segment.alias(), job);
    }

    /// For a tenant whose job is done.
    pub fn move_out(&self, host: &H, SharedStackSlot(slot): &SharedStackSlot) {
        let (Some(stack), Some(mut coroutine)) = (self.tenancy.stack.take(), self.stack.take()) else { return };
        // SAFETY: between jobs nothing on a fiber's stack needs dropping. The shared stack lives until its last tenant
        // frees it here.
        unsafe {
            coroutine.force_reset();
            drop(coroutine);
            let SharedStack { occupant, tenants, .. } = stack.as_ref();
            occupant.set(None);
            if tenants.replace(tenants.get() - 1) == 1 {
                slot.set(None);
                host.segments().give(stack.read().segment);
                host.heap().free(stack.cast(), size_of::<SharedStack>());
            }
        }
    }

    /// For a fiber that is next in line, after `prefetch_frames`.
    #[inline]
    pub fn prefetch_inner_frames(&self) {
        // SAFETY: a saved piece lives until its fiber runs.
        let second = self.tenancy.saved.get().and_then(|piece| unsafe { piece.as_ref() }.next);
        second.inspect(|piece| memory::prefetch(piece.as_ptr(), SMALL_MAX));
    }

    /// For a fiber that is soon in line. Those of a crowd have mostly left the cache since they last ran.
    #[inline]
    pub fn prefetch_frames(&self) {
        self.tenancy.saved.get().inspect(|piece| memory::prefetch(piece.as_ptr(), SMALL_MAX));
    }

    /// Due before the fiber is resumed.
    #[inline]
    pub(super) fn occupy(&'static self, heap: &Heap) {
        if let Some(stack) = self.shared_stack()
            && !stack.occupant.get().is_some_and(|occupant| std::ptr::eq(occupant, &self.tenancy))
        {
            stack.admit(&self.tenancy, heap);
        }
    }

    /// Due in the very function that suspends the fiber.
    #[inline(always)]
    pub(super) fn mark_for_switch(&self) {
        if self.is_tenant() {
            self.mark(SWITCH_ROOM);
        }
    }

    /// Due in the very function that goes on to another segment.
    #[inline(always)]
    pub(super) fn mark_for_growth(&self) {
        self.mark(GROWTH_ROOM);
    }

    /// Notes how deep the caller's frame ends, if it is on a shared stack. This function's own frame lies below it.
    #[inline(never)]
    fn mark(&self, room: usize) {
        let here = 0u8;
        let here = std::hint::black_box(&raw const here).addr();
        let depth = self.shared_stack().map(|stack| stack.segment.base().get().wrapping_sub(here));
        if let Some(depth @ ..FIRST_SEGMENT) = depth {
            self.tenancy.depth.set((depth + room).next_multiple_of(8).min(FIRST_SEGMENT));
        }
    }
}
