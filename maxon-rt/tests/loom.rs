//! Model checks of the runtime's four lock-free protocols. These are the runtime's own files, on loom's atomics.

use std::ptr::NonNull;

use loom::cell::UnsafeCell;
use loom::sync::{Arc, atomic};
use loom::thread;

#[path = "../src/fibers/protocol/inbox.rs"]
#[expect(dead_code, reason = "a dump peeks at an inbox only while every worker is halted")]
mod inbox;
#[path = "../src/fibers/protocol/outcome.rs"]
mod outcome;
#[path = "../src/fibers/protocol/parker.rs"]
mod parker;
#[path = "../src/fibers/protocol/slot.rs"]
mod slot;

use inbox::{Inbox, Link};
use outcome::{Outcome, State};
use parker::{Parked, Parker};
use slot::Slot;

fn light_barrier() {
    atomic::fence(atomic::Ordering::SeqCst);
}

fn heavy_barrier() -> bool {
    light_barrier();
    true
}

#[repr(C)]
struct Message {
    link: Link,
    number: UnsafeCell<u32>,
}

/// Loom fails the test if two threads touch `served` without an order between them.
struct Service {
    inbox: Inbox,
    served: UnsafeCell<Vec<u32>>,
}

impl Service {
    fn new(held: bool) -> Arc<Service> {
        Arc::new(Service { inbox: Inbox::new(held), served: UnsafeCell::default() })
    }

    fn note(&self, number: u32) {
        // SAFETY: that only the holder comes here is what is being checked.
        self.served.with_mut(|served| unsafe { (*served).push(number) });
    }

    fn served(&self) -> Vec<u32> {
        // SAFETY: every other thread has been joined.
        self.served.with(|served| unsafe { (*served).clone() })
    }

    fn post(&self, number: u32, is_wake: bool) {
        let message = Box::leak(Box::new(Message { link: Link::default(), number: UnsafeCell::new(number) }));
        // SAFETY: the message is new, and only `serve` frees it.
        let posted = unsafe { self.inbox.post(NonNull::from(message).cast(), is_wake) };
        assert!(is_wake || posted.backlog >= 1);
        if posted.acquired {
            self.serve();
        }
    }

    fn serve(&self) {
        loop {
            let mut rest = self.inbox.take(true);
            while let Some(node) = rest {
                // SAFETY: `post` leaked this box, and it has been taken once.
                let message = unsafe { Box::from_raw(node.cast::<Message>().as_ptr()) };
                // SAFETY: as above.
                self.note(message.number.with(|number| unsafe { *number }));
                rest = message.link.0.get();
            }
            if self.inbox.release(false) {
                return;
            }
        }
    }
}

/// Runs both at once, and gives what the second returns.
fn race<S: 'static, T: 'static>(shared: &Arc<S>, here: impl FnOnce(&S), there: fn(&S) -> T) -> T {
    let theirs = Arc::clone(shared);
    let other = thread::spawn(move || there(&theirs));
    here(shared);
    other.join().unwrap()
}

#[test]
fn every_message_is_served_once_and_in_its_senders_order() {
    loom::model(|| {
        let service = Service::new(false);
        race(&service, |service| [1, 2].into_iter().for_each(|n| service.post(n, false)), |it| it.post(9, false));
        let served = service.served();
        assert!([[9, 1, 2], [1, 9, 2], [1, 2, 9]].iter().any(|order| served == order), "{served:?}");
        assert!(service.inbox.backlog() == 0 && !service.inbox.is_held() && service.inbox.acquire_empty(false));
    });
}

#[test]
fn an_inline_call_never_overtakes_or_strands_a_message() {
    loom::model(|| {
        let service = Service::new(false);
        let send_then_call = |service: &Service| {
            service.post(1, false);
            if service.inbox.acquire_empty(false) {
                service.note(2);
                service.serve();
            } else {
                service.post(2, false);
            }
        };
        race(&service, send_then_call, |service| service.post(9, false));
        let served = service.served();
        assert!([[9, 1, 2], [1, 9, 2], [1, 2, 9]].iter().any(|order| served == order), "{served:?}");
    });
}

#[test]
fn a_parked_handler_is_run_by_its_wake_up() {
    loom::model(|| {
        let service = Service::new(true);
        let park = |service: &Service| {
            if !service.inbox.release(true) {
                assert!(service.inbox.has_wake());
                service.serve();
            }
        };
        race(&service, park, |service| {
            service.post(1, false);
            service.post(2, true);
        });
        assert_eq!(service.served(), [1, 2]);
    });
}

#[test]
fn exactly_one_waker_queues_a_parked_fiber() {
    for how in [Parked::Sharing, Parked::Holding] {
        loom::model(move || {
            let parker = Arc::new(Parker::default());
            let wakers = [Arc::clone(&parker), Arc::clone(&parker)].map(|parker| thread::spawn(move || parker.wake()));
            let parked = parker.park(how);
            let queued: Vec<_> = wakers.into_iter().filter_map(|waker| waker.join().unwrap()).collect();
            assert_eq!(queued, if parked { vec![how] } else { vec![] });
        });
    }
}

struct Promise {
    outcome: Outcome,
    result: UnsafeCell<u32>,
    parker: Parker,
}

impl Promise {
    fn new() -> Arc<Promise> {
        Arc::new(Promise { outcome: Outcome::new(true), result: UnsafeCell::new(0), parker: Parker::default() })
    }

    fn produce(&self) -> State {
        // SAFETY: that the consumer waits for this is what is being checked.
        self.result.with_mut(|result| unsafe { *result = 42 });
        self.outcome.finish()
    }

    fn result(&self) -> u32 {
        // SAFETY: as above.
        self.result.with(|result| unsafe { *result })
    }
}

#[test]
fn an_awaiter_sees_the_result_or_is_woken() {
    loom::model(|| {
        let (promise, mut parked) = (Promise::new(), false);
        let wait = |promise: &Promise| {
            while promise.outcome.watch(8) != State::Finished {
                parked = promise.parker.park(Parked::Sharing);
                if parked {
                    return;
                }
                promise.parker.resume();
            }
            assert_eq!(promise.result(), 42);
        };
        let woken = race(&promise, wait, |it| it.produce() == State::Watched(8) && it.parker.wake().is_some());
        assert_eq!(parked, woken);
    });
}

#[test]
fn a_watcher_that_was_removed_is_not_told() {
    loom::model(|| {
        let promise = Promise::new();
        promise.outcome.watch(8);
        promise.outcome.unwatch();
        assert_eq!(promise.produce(), State::Pending);
    });
}

#[test]
fn exactly_one_side_frees_a_dropped_result() {
    loom::model(|| {
        let (promise, mut consumer_frees) = (Promise::new(), false);
        let drop_promise = |it: &Promise| consumer_frees = it.outcome.disown() == State::Finished && it.result() == 42;
        let producer_frees = race(&promise, drop_promise, |promise| promise.produce() == State::Disowned);
        assert_ne!(consumer_frees, producer_frees);
    });
}

#[test]
fn each_pointer_leaves_a_slot_once() {
    // A spell of one makes the owner go back to plain writes as soon as it may.
    for spell in [Some(1), Some(slot::SPELL), None] {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(3);
        model.check(move || {
            let (slot, pointer) = (Arc::new(Slot::new(spell)), std::ptr::without_provenance_mut::<u8>);
            slot.replace(pointer(1));
            let thief = thread::spawn({
                let slot = slot.clone();
                move || [slot.steal().addr(), slot.steal().addr()]
            });
            let mut taken = Vec::from([2, 3, 0].map(|new| slot.replace(pointer(new)).addr()));
            taken.extend(thief.join().unwrap());
            taken.retain(|&it| it != 0);
            taken.sort_unstable();
            assert_eq!((taken, slot.peek().addr()), (vec![1, 2, 3], 0));
        });
    }
}
