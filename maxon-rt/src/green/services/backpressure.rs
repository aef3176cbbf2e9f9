//! Keeps a fast sender from filling memory with messages.
//!
//! A sender that finds more than [`LIMIT`] messages waiting is delayed, just as by preemption, until the receiver has
//! caught up. That must never deadlock, and the receiver may be waiting for something that the sender has yet to do.
//! So the sender goes on in three cases:
//!
//! - The receiver is itself delayed for this sender, directly or through others.
//! - Nothing else in the program is running or waiting for the outside world, so the receiver is stuck for certain.
//! - The receiver has been at one message for a while. The limit then grows with the square of that time: 14,000
//!   messages after a second, and a million after nine. It falls back as soon as the message is done, so a receiver
//!   that only pauses, however often, has a mailbox that is bounded by its longest pause.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::fibers::protocol::parker::Parked;
use crate::green::thread::Green;
use crate::green::{Cx, Pause, Timer, Wait};
use crate::platform::clock::MILLISECOND;
use crate::platform::sync::Lock;

/// The backlog beyond which senders are delayed. As many again may be waiting in the receiver's private queue.
pub const LIMIT: u16 = 2048;
/// After so many milliseconds at one message, a receiver's limit has doubled.
const PATIENCE: u64 = 400;
/// How long a sender only yields, before it starts to sleep.
const EAGERNESS: u64 = MILLISECOND / 5;
const LONGEST_SLEEP: u64 = 10 * MILLISECOND;

/// By the id of each delayed sender, that of its receiver. There is never a cycle.
static DELAYED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// How a receiver is getting on. Senders race on the last three fields, which at worst moves a limit a little.
#[derive(Default)]
pub struct Progress {
    /// Messages finished. It wraps.
    served: AtomicU32,
    /// What `served` was when a delayed sender last looked.
    seen: AtomicU32,
    /// When a sender first saw that value, in milliseconds that wrap.
    seen_since: AtomicU32,
    /// Messages in the backlog beyond the limit. The inbox's own count stops at 65,535.
    excess: AtomicU32,
}

impl Progress {
    /// For the holder of the service.
    #[inline]
    pub fn advance(&self) {
        self.served.store(self.served.load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// For how many milliseconds the receiver has been seen at its present message.
    fn stall(&self, now: u64) -> u64 {
        let (now, served) = ((now / MILLISECOND) as u32, self.served.load(Relaxed));
        if self.seen.swap(served, Relaxed) != served {
            self.seen_since.store(now, Relaxed);
        }
        // Another sender may have read the clock later than this one.
        (now.wrapping_sub(self.seen_since.load(Relaxed)) as i32).max(0) as u64
    }

    fn has_room(&self, now: u64) -> bool {
        u64::from(self.excess.load(Relaxed))
            <= u64::from(LIMIT).saturating_mul(self.stall(now).pow(2)) / PATIENCE.pow(2)
    }

    /// Lifts the limit until the receiver finishes a message, as if it had been at this one for an hour.
    fn note_stuck(&self) {
        self.seen_since.fetch_sub(3_600_000, Relaxed);
    }
}

/// For a sender whose message has made the backlog longer than the limit.
#[cold]
pub fn delay(cx: Cx, receiver: &Green, backlog: u16) {
    let (progress, now) = (&receiver.progress, cx.runtime().now());
    if backlog == LIMIT + 1 {
        progress.excess.store(0, Relaxed);
        progress.seen_since.store((now / MILLISECOND) as u32, Relaxed);
    }
    progress.excess.fetch_add(1, Relaxed);
    if !cx.runtime().settings.preempt || progress.has_room(now) {
        return;
    }
    let (sender, mut delayed) = (cx.green.get().id(), DELAYED.locked());
    if std::iter::successors(Some(receiver.id()), |id| delayed.get(id).copied()).any(|id| id == sender) {
        return;
    }
    delayed.insert(sender, receiver.id());
    drop(delayed);
    wait_for_room(cx, receiver, now);
    DELAYED.locked().remove(&sender);
}

fn wait_for_room(cx: Cx, receiver: &Green, start: u64) {
    let (progress, mut now, mut quiet_looks) = (&receiver.progress, start, 0);
    while receiver.inbox.backlog() > LIMIT && !progress.has_room(now) {
        if now - start < EAGERNESS {
            cx.pause(Pause::Preempted);
        } else {
            let _timer = Timer::at(cx, now + ((now - start) / 4).min(LONGEST_SLEEP));
            cx.park_as(Parked::Holding, Wait::Outside("a full mailbox"));
        }
        now = cx.runtime().now();
        // One look may fall between a wake-up and the turn that follows it.
        quiet_looks = if progress.stall(now) > 1 && is_all_else_quiet(cx, receiver) { quiet_looks + 1 } else { 0 };
        if quiet_looks == 3 {
            progress.note_stuck();
        }
    }
}

/// Whether nothing but delayed senders can ever run. The counts are read while others may change them, so this is a
/// good guess and no more.
fn is_all_else_quiet(cx: Cx, receiver: &Green) -> bool {
    let (runtime, other_senders) = (cx.runtime(), DELAYED.locked().len() as i64 - 1);
    let running = runtime.workers.iter().filter(|worker| worker.is_in_turn()).count();
    running == 1
        && !receiver.inbox.is_held()
        && !cx.worker().has_work()
        && runtime.total(|counts| &counts.outside_waits) <= other_senders
}
