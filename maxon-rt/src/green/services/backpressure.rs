//! Keeps a fast sender from filling memory with messages.
//!
//! A sender that finds a long backlog is delayed just as by preemption, but only while the receiver keeps finishing
//! messages. Once the receiver has stalled, nobody is delayed for it until it moves again: so this cannot deadlock.
//! Nor is a sender delayed for a receiver that is itself delayed for that sender, directly or through others.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::fibers::protocol::parker::Parked;
use crate::green::thread::GreenRef;
use crate::green::{Cx, Pause, Timer, Wait};
use crate::platform::clock::MILLISECOND;
use crate::platform::sync::Lock;

/// The backlog beyond which senders are delayed. As many again may be waiting in the receiver's private queue.
pub const LIMIT: u16 = 2048;
/// How long a receiver may take over one message before it counts as stalled.
const PATIENCE: u64 = 100 * MILLISECOND;
/// How long a sender only yields, before it starts to sleep.
const EAGERNESS: u64 = MILLISECOND / 5;

/// By the id of each delayed sender, that of its receiver. There is never a cycle.
static DELAYED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

pub struct Progress {
    served: AtomicU32,
    /// The value of `served` at which a sender last gave up.
    stalled_at: AtomicU32,
}

impl Default for Progress {
    fn default() -> Progress {
        Progress { served: AtomicU32::new(0), stalled_at: AtomicU32::new(u32::MAX) }
    }
}

impl Progress {
    /// For the holder of the service.
    #[inline]
    pub fn advance(&self) {
        self.served.store(self.served.load(Relaxed).wrapping_add(1), Relaxed);
    }
}

#[cold]
pub fn delay(cx: Cx, receiver: GreenRef) {
    let progress = &receiver.progress;
    if !cx.runtime().settings.preempt || progress.stalled_at.load(Relaxed) == progress.served.load(Relaxed) {
        return;
    }
    let (sender, mut delayed) = (cx.green.get().id(), DELAYED.locked());
    if std::iter::successors(Some(receiver.id()), |id| delayed.get(id).copied()).any(|id| id == sender) {
        return;
    }
    delayed.insert(sender, receiver.id());
    drop(delayed);
    wait_for_room(cx, receiver);
    DELAYED.locked().remove(&sender);
}

fn wait_for_room(cx: Cx, receiver: GreenRef) {
    let (runtime, progress) = (cx.runtime(), &receiver.progress);
    let mut served = progress.served.load(Relaxed);
    let start = runtime.now();
    let (mut now, mut moved) = (start, start);
    while receiver.inbox.backlog() > LIMIT {
        if now - start < EAGERNESS {
            cx.pause(Pause::Preempted);
        } else {
            let _timer = Timer::at(cx, now + ((now - start) / 4).min(10 * MILLISECOND));
            cx.park_as(Parked::Holding, Wait::Outside("a full mailbox"));
        }
        now = runtime.now();
        if std::mem::replace(&mut served, progress.served.load(Relaxed)) != served {
            moved = now;
        } else if now - moved > PATIENCE {
            return progress.stalled_at.store(served, Relaxed);
        }
    }
}
