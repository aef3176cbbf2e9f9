//! Fibers: growable stacks, the switch between them, and the lock-free words through which threads hand over work.
//!
//! This layer does not know what a fiber is used for. What it needs from above, it asks of a [`Host`].

pub mod protocol;
mod shared;
mod stack;

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use corosensei::{Coroutine, CoroutineResult, Yielder};

use self::protocol::parker::Parker;
pub use self::shared::SharedStackSlot;
use self::shared::Tenancy;
use self::stack::Extent;
pub use self::stack::{Segment, SegmentCache, Slab};
use crate::values::{Heap, Site};

/// The worker on which a fiber is running. Generated code takes its address for that of its heap.
pub trait Host: 'static {
    /// What a fiber tells its worker when it stops running.
    type Pause: Default + 'static;

    fn heap(&self) -> &Heap;

    fn segments(&self) -> &SegmentCache;

    /// 1 if every loop poll is to fail, and else 0.
    fn limit_mask(&self) -> usize;

    /// Ends the program, because a stack has reached its greatest size.
    fn stack_overflow(&self) -> !;
}

/// A stack, and the code that is suspended on it. It starts as `MxContext` does.
#[repr(C)]
pub struct Fiber<H: Host> {
    pub(crate) stack_limit: AtomicUsize,
    pub(crate) host: Cell<&'static H>,
    /// The program's own call that may be waiting inside the library. Generated code writes it.
    pub site: Cell<Option<&'static Site>>,
    /// Whether the code on this stack must release what it holds and return. Generated code reads it.
    pub unwinding: Cell<bool>,
    pub parker: Parker,
    /// When it last parked, on the coarse clock.
    pub parked_at: Cell<u32>,
    tenancy: Tenancy,
    extent: Cell<Extent>,
    yielder: Cell<Option<WayBack<H::Pause>>>,
    /// Borrowed only by `resume`, and while the fiber is between jobs.
    stack: UnsafeCell<Option<Stack<H::Pause>>>,
}

type WayBack<Pause> = NonNull<Yielder<(), Pause>>;
type Stack<Pause> = Coroutine<(), Pause, (), Segment>;

impl<H: Host> Fiber<H> {
    /// A fiber with no stack yet.
    pub fn new(host: &'static H) -> Fiber<H> {
        Fiber {
            stack_limit: AtomicUsize::new(0),
            host: Cell::new(host),
            site: Cell::new(None),
            parked_at: Cell::new(0),
            unwinding: Cell::new(false),
            parker: Parker::default(),
            tenancy: Tenancy::default(),
            extent: Cell::default(),
            yielder: Cell::new(None),
            stack: UnsafeCell::new(None),
        }
    }

    /// Gives the fiber a stack. Each time `job` returns, the fiber pauses with its result, and the next `resume` calls
    /// it again.
    ///
    /// # Safety
    /// The fiber has no stack.
    pub unsafe fn install(&'static self, segment: Segment, job: impl Fn() -> H::Pause + 'static) {
        self.extent.set(Extent::first(&segment));
        let stack = Coroutine::with_stack(segment, move |yielder, ()| {
            self.yielder.set(Some(NonNull::from(yielder)));
            loop {
                yielder.suspend(job());
            }
        });
        // SAFETY: the caller's promise.
        unsafe { self.stack.get().write(Some(stack)) };
    }

    /// Takes away the fiber's stack, if it has one.
    ///
    /// # Safety
    /// The fiber is between jobs, so nothing on its stack needs dropping.
    pub unsafe fn uninstall(&self) -> Option<Segment> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut stack = (*self.stack.get()).take()?;
            stack.force_reset();
            Some(stack.into_stack())
        }
    }

    /// Runs the fiber on the calling thread until it pauses.
    ///
    /// # Safety
    /// It is not running already.
    #[inline]
    pub unsafe fn resume(&'static self, host: &'static H) -> H::Pause {
        self.occupy(host.heap());
        // SAFETY: the caller's promise.
        match unsafe { &mut *self.stack.get() }.as_mut().map(|stack| stack.resume(())) {
            Some(CoroutineResult::Yield(pause)) => pause,
            _ => unreachable!("a fiber is only resumed with a stack, and never returns"),
        }
    }

    /// Says which worker will resume the fiber next, and withdraws any request for preemption.
    #[inline]
    pub fn attach(&self, host: &'static H) {
        self.host.set(host);
        self.reset_limit();
    }

    /// Goes back to the caller of `resume`.
    ///
    /// # Safety
    /// The caller is running on this fiber.
    #[inline]
    pub unsafe fn suspend(&self, why: H::Pause) {
        // SAFETY: the fiber set this when it started, and it lies at the base of the stack that we are on.
        let yielder = unsafe { self.yielder.get().unwrap_unchecked().as_ref() };
        if self.is_tenant() {
            std::hint::cold_path();
            self.tenancy.suspend(yielder, why);
        } else {
            yielder.suspend(why);
        }
    }

    /// Makes the next entry check or loop poll fail. From any thread.
    pub fn request_preemption(&self) {
        self.stack_limit.store(usize::MAX, Relaxed);
    }

    /// Whether that request stands, so that a failed check says nothing about the stack.
    #[inline]
    pub fn fails_every_check(&self) -> bool {
        self.stack_limit.load(Relaxed) == usize::MAX
    }

    #[inline]
    pub fn preemption_requested(&self) -> bool {
        self.stack_limit.load(Relaxed) & 1 != 0
    }

    #[inline]
    pub fn reset_limit(&self) {
        self.stack_limit.store(self.extent.get().limit | self.host.get().limit_mask(), Relaxed);
    }
}
