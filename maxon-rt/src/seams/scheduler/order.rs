//! The order of turns, which every scheduler shares: `Next`, then `Back`, then `Last`, except for a queue that has
//! been passed over for too long.

#[cfg(any(feature = "may", feature = "sim"))]
use std::collections::VecDeque;

use super::{FAIRNESS, Place};

/// How many turns in a row each queue has been passed over.
#[derive(Clone, Copy, Default)]
pub struct Fairness {
    back: u32,
    last: u32,
}

impl Fairness {
    /// Where the next turn comes from, given which places have one.
    #[inline]
    pub fn choose(&mut self, next: bool, back: bool, last: bool) -> Option<Place> {
        // Both queues may be overdue together, so each is served one turn early.
        let overdue = |passed: u32| passed >= FAIRNESS - 2;
        let place = match () {
            () if last && overdue(self.last) => Place::Last,
            () if back && overdue(self.back) => Place::Back,
            () if next => Place::Next,
            () if back => Place::Back,
            () if last => Place::Last,
            () => return None,
        };
        self.back = if back && place != Place::Back { self.back + 1 } else { 0 };
        self.last = if last && place != Place::Last { self.last + 1 } else { 0 };
        Some(place)
    }
}

/// All three places, for a scheduler that keeps them under one lock.
#[cfg(any(feature = "may", feature = "sim"))]
pub struct RunQueue<T> {
    next: Option<T>,
    pub back: VecDeque<T>,
    last: VecDeque<T>,
    fairness: Fairness,
}

#[cfg(any(feature = "may", feature = "sim"))]
impl<T> RunQueue<T> {
    pub fn new() -> RunQueue<T> {
        RunQueue { next: None, back: VecDeque::new(), last: VecDeque::new(), fairness: Fairness::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.next.is_none() && self.back.is_empty() && self.last.is_empty()
    }

    pub fn push(&mut self, turn: T, place: Place) {
        match place {
            Place::Next => self.back.extend(self.next.replace(turn)),
            Place::Back => self.back.push_back(turn),
            Place::Last => self.last.push_back(turn),
        }
    }

    /// Drops turns from the end of the queue, until `keep` gives one back.
    pub fn prune(&mut self, keep: impl Fn(T) -> Option<T>) {
        let kept = std::iter::from_fn(|| self.back.pop_back()).find_map(keep);
        self.back.extend(kept);
    }

    pub fn pop(&mut self) -> Option<T> {
        match self.fairness.choose(self.next.is_some(), !self.back.is_empty(), !self.last.is_empty())? {
            Place::Next => self.next.take(),
            Place::Back => self.back.pop_front(),
            Place::Last => self.last.pop_front(),
        }
    }
}

#[cfg(all(test, any(feature = "may", feature = "sim")))]
mod tests {
    use super::*;

    #[test]
    fn the_latest_wake_runs_first_and_a_yield_last() {
        let mut queue = RunQueue::new();
        queue.push("yielded", Place::Last);
        for name in ["first", "second", "third"] {
            queue.push(name, Place::Next);
        }
        assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<Vec<_>>(), ["third", "first", "second", "yielded"]);
    }

    #[test]
    fn two_that_wake_each_other_starve_nobody() {
        let mut queue = RunQueue::new();
        queue.push("queued", Place::Back);
        queue.push("yielded", Place::Last);
        let turns: Vec<_> = (0..FAIRNESS)
            .map(|_| {
                queue.next = Some("rally");
                queue.pop().unwrap()
            })
            .collect();
        assert!(turns.contains(&"queued") && turns.contains(&"yielded"), "{turns:?}");
    }
}
