//! What a green thread can be given to do, and the intrusive queue that keeps it.

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::fibers::protocol::inbox::{Inbox, Link};
use crate::green::{Context, Cx};
use crate::platform::memory::prefetch;

/// What a node is part of.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Fiber,
    Message,
    /// A coroutine that has not started.
    Coroutine,
    /// A coroutine that has.
    Started,
    /// A coroutine that was dropped before it started, and is still queued.
    Abandoned,
    /// A coroutine that a panic has ended, so that it has no result.
    Unwound,
    Parallel,
    /// A `shutdown()`. The node is a block of its own.
    Shutdown,
    /// A panic has ended a supervised service's life. The node is a block of its own.
    Restart,
    /// The last handle has gone. The node is part of the service's record.
    Close,
}

/// The head of whatever can be queued. The flags are a task's, and fit in what would be padding.
#[repr(C)]
pub struct Node {
    link: Link,
    pub kind: Cell<Kind>,
    pub cancelled: AtomicBool,
    /// Whether one of the task's waits has failed because it was cancelled.
    pub knows_of_cancel: Cell<bool>,
}

impl Node {
    #[inline]
    pub fn new(kind: Kind) -> Node {
        let (link, cancelled, knows_of_cancel) = Default::default();
        Node { link, kind: Cell::new(kind), cancelled, knows_of_cancel }
    }
}

/// The right to put a node in a queue, which taking it out gives back. The node lives at least that long.
#[must_use]
pub struct Queued(NonNull<Link>);

impl Queued {
    /// # Safety
    /// `node` is a [`Node`] that is in no queue, and lives until whoever takes it from a queue is done with it.
    #[inline]
    pub unsafe fn from_raw(node: NonNull<Link>) -> Queued {
        Queued(node)
    }

    #[inline]
    pub fn into_raw(self) -> NonNull<Link> {
        self.0
    }

    /// # Safety
    /// The fiber is not running, and is in no queue.
    #[inline]
    pub unsafe fn of_fiber(fiber: Cx) -> Queued {
        // SAFETY: the offset is that of a field.
        Queued(unsafe { NonNull::from(fiber).byte_add(offset_of!(Context, node)) }.cast())
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        // SAFETY: the type's invariant.
        unsafe { node(self.0) }.kind.get()
    }

    #[inline]
    pub fn fiber(&self) -> Option<Cx> {
        // SAFETY: the type's invariant.
        unsafe { fiber(self.0) }
    }
}

/// # Safety
/// The link is that of a node which is alive for `'a`.
#[inline]
unsafe fn node<'a>(link: NonNull<Link>) -> &'a Node {
    // SAFETY: the caller's promise; a link is the first field of its node.
    unsafe { link.cast().as_ref() }
}

/// # Safety
/// As for `node`.
#[inline]
unsafe fn fiber(link: NonNull<Link>) -> Option<Cx> {
    // SAFETY: the caller's promise, and a node of this kind is that field of a context.
    unsafe { (node(link).kind.get() == Kind::Fiber).then(|| link.byte_sub(offset_of!(Context, node)).cast().as_ref()) }
}

/// How many messages are waiting in an inbox and in the queue that it is sorted into.
///
/// # Safety
/// Nothing is taken from either meanwhile.
pub unsafe fn count_messages(inbox: &Inbox, queue: &Queue) -> usize {
    // SAFETY: the caller's promise, so every node stays alive.
    unsafe {
        let sorted = std::iter::successors(queue.first.get(), |link| link.as_ref().0.get());
        inbox.peek().chain(sorted).filter(|&link| node(link).kind.get() == Kind::Message).count()
    }
}

/// Every node in it is alive, since it was put there as a [`Queued`].
#[derive(Default)]
pub struct Queue {
    first: Cell<Option<NonNull<Link>>>,
    last: Cell<Option<NonNull<Link>>>,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    #[inline]
    pub fn push_back(&self, Queued(link): Queued) {
        // SAFETY: both nodes are alive.
        unsafe {
            link.as_ref().0.set(None);
            match self.last.replace(Some(link)) {
                Some(last) => last.as_ref().0.set(Some(link)),
                None => self.first.set(Some(link)),
            }
        }
    }

    #[inline]
    pub fn push_front(&self, Queued(link): Queued) {
        // SAFETY: the node is alive.
        unsafe { link.as_ref() }.0.set(self.first.replace(Some(link)));
        self.last.set(self.last.get().or(Some(link)));
    }

    /// Readies the cache for the next three fibers. Each stage reads what an earlier call has fetched. Following
    /// the links alone would wait for memory at each fiber, so one further on is fetched too, where its waker has named it.
    #[inline]
    pub fn prefetch(&self) {
        // SAFETY: every node in the queue is alive.
        unsafe {
            let Some(first) = self.first.get() else { return };
            if let Some(it) = fiber(first) {
                it.fiber.prefetch_inner_frames();
                if let later @ 1.. = it.woken_later.load(Relaxed) {
                    prefetch(std::ptr::without_provenance::<Context>(later), size_of::<Context>());
                }
            }
            let Some(second) = first.as_ref().0.get() else { return };
            if let Some(it) = fiber(second) {
                it.fiber.prefetch_frames();
                it.coroutine.get().inspect(|task| prefetch(task.as_ptr(), size_of_val(task.as_ref())));
            }
            if let Some(third) = second.as_ref().0.get() {
                prefetch(third.as_ptr().wrapping_byte_sub(offset_of!(Context, node)), size_of::<Context>());
            }
        }
    }

    /// Takes the first node, if it is a fiber's.
    #[inline]
    pub fn pop_fiber(&self) -> Option<Cx> {
        // SAFETY: every node in the queue is alive.
        let fiber = unsafe { fiber(self.first.get()?) }?;
        self.pop().map(|_| fiber)
    }

    #[inline]
    pub fn pop(&self) -> Option<Queued> {
        let link = self.first.get()?;
        // SAFETY: every node in the queue is alive.
        self.first.set(unsafe { link.as_ref() }.0.get());
        if self.is_empty() {
            self.last.set(None);
        }
        Some(Queued(link))
    }
}
