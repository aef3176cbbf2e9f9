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
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use corosensei::stack::Stack;
use corosensei::{Coroutine, Yielder};

use super::stack::{FIRST_SEGMENT, Segment, SegmentCache};
use super::{Fiber, Host};
use crate::platform::memory;
use crate::values::heap::{Heap, SMALL_MAX};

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
            self.segment.unpoison(depth.get());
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
    ///
    /// # Safety
    /// As for `install`.
    pub unsafe fn move_in(
        &'static self,
        host: &H,
        SharedStackSlot(slot): &SharedStackSlot,
        job: impl Fn() -> H::Pause + 'static,
    ) {
        let create = || {
            static MEASURED: Once = Once::new();
            MEASURED.call_once(|| measure_switches::<H::Pause>(host.segments()));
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
        // SAFETY: the caller's promise.
        unsafe { self.install(stack.segment.alias(), job) };
    }

    /// # Safety
    /// The fiber is between jobs.
    pub unsafe fn move_out(&self, host: &H, SharedStackSlot(slot): &SharedStackSlot) {
        let Some(stack) = self.tenancy.stack.take() else { return };
        // SAFETY: between jobs nothing on a fiber's stack needs dropping. The shared stack lives until its last tenant
        // frees it here.
        unsafe {
            self.uninstall();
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
        let Some(stack) = self.shared_stack() else { return };
        std::hint::cold_path();
        if !stack.occupant.get().is_some_and(|occupant| std::ptr::eq(occupant, &self.tenancy)) {
            stack.admit(&self.tenancy, heap);
        }
    }
}

/// Where a tenant's frames end cannot be asked of the switch, which puts a few words of its own below them. So the
/// two functions that leave the stack note how deep they are, and add what `measure_switches` has found.
static SUSPEND_ROOM: AtomicUsize = AtomicUsize::new(0);
static CALL_ROOM: AtomicUsize = AtomicUsize::new(0);

impl Tenancy {
    /// Not inlined, so that the code which was measured is the code that runs.
    #[inline(never)]
    pub(super) fn suspend<Pause>(&self, yielder: &Yielder<(), Pause>, why: Pause) {
        self.mark(&SUSPEND_ROOM);
        yielder.suspend(why);
    }

    /// Runs `body` on another segment. Not inlined, for the same reason.
    #[inline(never)]
    pub(super) fn call_on(&self, segment: &mut Segment, body: &mut dyn FnMut()) {
        self.mark(&CALL_ROOM);
        corosensei::on_stack(segment, body);
    }

    /// Notes how deep the caller's frame ends, if it is on a shared stack. This function's own frame lies below it.
    #[inline(never)]
    fn mark(&self, room: &AtomicUsize) {
        let here = 0u8;
        let here = black_box(&raw const here).addr();
        // SAFETY: a shared stack lives as long as it has a tenant.
        let depth = self.stack.get().map(|stack| unsafe { stack.as_ref() }.segment.base().get().wrapping_sub(here));
        if let Some(depth @ ..FIRST_SEGMENT) = depth {
            self.depth.set((depth + room.load(Relaxed)).next_multiple_of(8).min(FIRST_SEGMENT));
        }
    }
}

/// Finds out how far each way of leaving a stack writes below its mark. Once, before there is any tenant.
fn measure_switches<Pause: Default + 'static>(segments: &SegmentCache) {
    let suspend =
        measure::<Pause>(segments, |tenancy, yielder, _| tenancy.suspend(yielder, black_box(Pause::default())));
    let call = measure::<Pause>(segments, |tenancy, _, other| tenancy.call_on(other, black_box(&mut || ())));
    SUSPEND_ROOM.store(suspend, Relaxed);
    CALL_ROOM.store(call, Relaxed);
}

/// Has a tenant `leave` a stack that has been painted, and looks for the deepest word that has changed.
fn measure<Pause: 'static>(segments: &SegmentCache, leave: fn(&Tenancy, &Yielder<(), Pause>, &mut Segment)) -> usize {
    const PAINT: u64 = 0xA5C3_5A3C_A5C3_5A3C;
    const PAINTED: usize = 16 << 10;
    let (segment, spare) = (segments.take(FIRST_SEGMENT), segments.take(FIRST_SEGMENT));
    let shared = SharedStack { segment, occupant: Cell::new(None), tenants: Cell::new(1) };
    let tenancy = Rc::new(Tenancy { stack: Cell::new(Some(NonNull::from(&shared))), ..Tenancy::default() });
    let (tenant, mut other) = (Rc::clone(&tenancy), spare.alias());
    let words = shared.segment.below_base(PAINTED).cast::<u64>();
    // SAFETY: the words lie in the segment, which only the probe uses. It is reset with nothing but a count to drop.
    let untouched = unsafe {
        shared.segment.unpoison(PAINTED);
        (0..PAINTED / 8).for_each(|index| words.add(index).write(PAINT));
        let mut probe = Coroutine::with_stack(shared.segment.alias(), move |yielder, ()| {
            // The switch happens well below whatever the start of the probe has written.
            below_padding(&mut || leave(&tenant, yielder, &mut other));
        });
        probe.resume(());
        let untouched = (0..PAINTED / 8).take_while(|&index| words.add(index).read_volatile() == PAINT).count();
        probe.force_reset();
        untouched * 8
    };
    assert!(untouched > 0 && tenancy.depth.get() > 0, "a switch of stacks went deeper than was painted");
    segments.give(spare);
    segments.give(shared.segment);
    (PAINTED - untouched).saturating_sub(tenancy.depth.get()) + size_of::<u64>()
}

#[inline(never)]
fn below_padding(body: &mut dyn FnMut()) {
    let padding = MaybeUninit::<[u8; 2048]>::uninit();
    black_box(&padding);
    body();
    black_box(&padding);
}
