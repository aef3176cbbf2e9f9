//! What a green thread can be given to do, and the intrusive queue that keeps it.

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;

use crate::fibers::protocol::inbox::Link;
use crate::green::tasks::task::TaskRef;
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
    Parallel,
    /// A `shutdown()`. The node is a block of its own.
    Shutdown,
    /// The last handle has gone. The node is part of the service's record.
    Close,
}

#[repr(C)]
pub struct Node {
    link: Link,
    pub kind: Cell<Kind>,
    /// For a coroutine: whether one of its waits has failed because it was cancelled.
    pub knows_of_cancel: Cell<bool>,
}

impl Node {
    pub fn new(kind: Kind) -> Node {
        Node { link: Link::default(), kind: Cell::new(kind), knows_of_cancel: Cell::new(false) }
    }
}

/// A node that is alive: one that its holder may queue, or has just taken from a queue.
#[derive(Clone, Copy)]
pub struct NodeRef(pub NonNull<Link>);

impl NodeRef {
    #[inline]
    pub fn of_fiber(fiber: Cx) -> NodeRef {
        // SAFETY: the offset is that of a field.
        NodeRef(unsafe { NonNull::from(fiber).byte_add(offset_of!(Context, node)) }.cast())
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.node().kind.get()
    }

    #[inline]
    pub fn fiber(self) -> Option<Cx> {
        // SAFETY: a node of this kind is that field of a fiber, and fibers are never freed.
        (self.kind() == Kind::Fiber).then(|| unsafe { self.0.byte_sub(offset_of!(Context, node)).cast().as_ref() })
    }

    /// # Safety
    /// The node's kind is that of a message or a coroutine.
    #[inline]
    pub unsafe fn task(self) -> TaskRef {
        TaskRef(self.0.cast())
    }

    #[inline]
    pub fn next(self) -> Option<NodeRef> {
        self.node().link.0.get().map(NodeRef)
    }

    #[inline]
    fn set_next(self, next: Option<NodeRef>) {
        self.node().link.0.set(next.map(|next| next.0));
    }

    #[inline]
    fn node(&self) -> &Node {
        // SAFETY: the type's invariant; a link is the first field of its node.
        unsafe { self.0.cast().as_ref() }
    }
}

#[derive(Default)]
pub struct Queue {
    first: Cell<Option<NodeRef>>,
    last: Cell<Option<NodeRef>>,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    #[inline]
    pub fn push_back(&self, node: NodeRef) {
        node.set_next(None);
        match self.last.replace(Some(node)) {
            Some(last) => last.set_next(Some(node)),
            None => self.first.set(Some(node)),
        }
    }

    #[inline]
    pub fn push_front(&self, node: NodeRef) {
        node.set_next(self.first.replace(Some(node)));
        self.last.set(self.last.get().or(Some(node)));
    }

    /// Readies the cache for the next three fibers. Each stage reads what an earlier call has fetched.
    #[inline]
    pub fn prefetch(&self) {
        let Some(first) = self.first.get() else { return };
        first.fiber().inspect(|fiber| fiber.fiber.prefetch_inner_frames());
        let Some(second) = first.next() else { return };
        second.fiber().inspect(|fiber| {
            fiber.fiber.prefetch_frames();
            fiber.coroutine.get().inspect(|task| task.prefetch());
        });
        if let Some(third) = second.next() {
            prefetch(third.0.as_ptr().wrapping_byte_sub(offset_of!(Context, node)), size_of::<Context>());
        }
    }

    #[inline]
    pub fn pop(&self) -> Option<NodeRef> {
        let node = self.first.get()?;
        self.first.set(node.next());
        if self.is_empty() {
            self.last.set(None);
        }
        Some(node)
    }
}
