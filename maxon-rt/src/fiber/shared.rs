//! One stack for a crowd of coroutines.
//!
//! A stack of its own costs a parked coroutine a whole page, although it uses a few hundred bytes. So once a green
//! thread has more than [`CROWD`] coroutines, further ones become *tenants* of one shared stack. They run one at a time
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
use super::{Context, Cx};
use crate::memory;
use crate::memory::heap::{Heap, SMALL_MAX};
use crate::worker::Worker;

pub const CROWD: usize = 256;
/// How far below a mark the switch of stacks may still put something: one small frame, or several if unoptimised.
const SWITCH_ROOM: usize = if cfg!(unoptimized) { 2048 } else { 160 };
const GROWTH_ROOM: usize = 4096;
const PIECE_BYTES: usize = SMALL_MAX - size_of::<Piece>();

/// Only the holder of its green thread touches it.
pub struct SharedStack {
    segment: Segment,
    occupant: Cell<Option<Cx>>,
    tenants: Cell<usize>,
}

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

    /// Moves the occupant's frames out, and those of `fiber` in.
    fn admit(&self, fiber: Cx, heap: &Heap) {
        if let Some(Tenancy { depth, saved, .. }) = self.occupant.replace(Some(fiber)).map(|last| &last.tenancy) {
            for (start, length) in self.pieces(depth.get()).rev() {
                let piece = heap.alloc(size_of::<Piece>() + length).cast::<Piece>();
                // SAFETY: the block has room for a head and these bytes, and no fiber is running on the stack.
                unsafe {
                    piece.write(Piece { next: saved.replace(Some(piece)) });
                    piece.add(1).cast().copy_from_nonoverlapping(start, length);
                }
            }
        }
        let Tenancy { depth, saved, .. } = &fiber.tenancy;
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

impl Context {
    #[inline]
    pub(crate) fn is_tenant(&self) -> bool {
        self.tenancy.stack.get().is_some()
    }

    #[inline]
    fn shared_stack(&self) -> Option<&SharedStack> {
        // SAFETY: a shared stack lives as long as it has a tenant.
        self.tenancy.stack.get().map(|stack| unsafe { stack.as_ref() })
    }

    /// Starts a fiber that has no stack on the shared one of its green thread.
    pub(super) fn move_in(&'static self, worker: &Worker) {
        let slot = &self.green.get().shared_stack;
        let create = || {
            let segment = worker.segments.take(FIRST_SEGMENT);
            worker.heap.place(SharedStack { segment, occupant: Cell::new(None), tenants: Cell::new(0) })
        };
        let stack = slot.get().unwrap_or_else(create);
        slot.set(Some(stack));
        self.tenancy.stack.set(Some(stack));
        // SAFETY: the green thread forgets its shared stack before that is freed.
        let stack = unsafe { stack.as_ref() };
        stack.tenants.set(stack.tenants.get() + 1);
        stack.admit(self, &worker.heap);
        self.install(stack.segment.alias());
    }

    /// For a tenant whose job is done.
    pub(super) fn move_out(&self, worker: &Worker) {
        let (Some(stack), Some(mut coroutine)) = (self.tenancy.stack.take(), self.stack.take()) else { return };
        // SAFETY: between jobs nothing on a fiber's stack needs dropping. The shared stack lives until its last tenant
        // frees it here.
        unsafe {
            coroutine.force_reset();
            drop(coroutine);
            let SharedStack { occupant, tenants, .. } = stack.as_ref();
            occupant.set(None);
            if tenants.replace(tenants.get() - 1) == 1 {
                self.green.get().shared_stack.set(None);
                worker.segments.give(stack.read().segment);
                worker.heap.free(stack.cast(), size_of::<SharedStack>());
            }
        }
    }

    /// For a fiber that is next in line, after `prefetch_frames`.
    #[inline]
    pub(crate) fn prefetch_inner_frames(&self) {
        // SAFETY: a saved piece lives until its fiber runs.
        let second = self.tenancy.saved.get().and_then(|piece| unsafe { piece.as_ref() }.next);
        second.inspect(|piece| memory::prefetch(piece.as_ptr(), SMALL_MAX));
    }

    /// For a fiber that is soon in line. Those of a crowd have mostly left the cache since they last ran.
    #[inline]
    pub(crate) fn prefetch_frames(&self) {
        self.tenancy.saved.get().inspect(|piece| memory::prefetch(piece.as_ptr(), SMALL_MAX));
        self.coroutine.get().inspect(|task| task.prefetch());
    }

    /// Due before the fiber is resumed.
    #[inline]
    pub(super) fn occupy(&'static self, worker: &Worker) {
        if let Some(stack) = self.shared_stack()
            && !stack.occupant.get().is_some_and(|occupant| std::ptr::eq(occupant, self))
        {
            stack.admit(self, &worker.heap);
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
