//! The children that the program still answers for, in a list that a signal handler can read.
//!
//! A child in a process group of its own gets no signal from the terminal. So a signal that is about to end the program
//! is passed on to it. And once the program has gone nobody would keep a child's time limit, so one that has a limit
//! is killed, however the program ends.

use std::ffi::c_int;
use std::io;
use std::process::Child;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::platform::signals;

const ENDING_SIGNALS: [c_int; 3] = [libc::SIGINT, libc::SIGHUP, libc::SIGTERM];
/// How many milliseconds children with a time limit get to act on a signal before they are killed.
const GRACE: u32 = 200;

/// Slots are reused and never freed.
struct Slot {
    /// As `kill` takes it: a process, a group if it is negative, or 0 for a free slot.
    target: AtomicI32,
    is_limited: AtomicBool,
    next: OnceLock<Box<Slot>>,
}

static FIRST: Slot = Slot::new();
/// How many children are being started, and are not in the list yet.
static STARTING: AtomicUsize = AtomicUsize::new(0);
/// The latest signal to end the program, for the last of those starts to act on.
static POSTPONED: AtomicI32 = AtomicI32::new(0);

impl Slot {
    const fn new() -> Slot {
        Slot { target: AtomicI32::new(0), is_limited: AtomicBool::new(false), next: OnceLock::new() }
    }

    fn send(&self, signal: c_int) {
        let target = self.target.load(SeqCst);
        if target != 0 {
            // SAFETY: a signal touches no memory.
            unsafe { libc::kill(target, signal) };
        }
    }

    fn is_running(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Pid::from_raw(self.target.load(SeqCst).abs())
            .is_some_and(|id| matches!(waitid(WaitId::Pid(id), options), Ok(None)))
    }
}

fn slots() -> impl Iterator<Item = &'static Slot> {
    std::iter::successors(Some(&FIRST), |slot| slot.next.get().map(Box::as_ref))
}

fn limited() -> impl Iterator<Item = &'static Slot> {
    slots().filter(|slot| slot.is_limited.load(SeqCst))
}

/// A child's place in the list. It must be dropped before the child is reaped.
pub struct Ward(&'static Slot);

impl Ward {
    /// Starts a child and lists it. A signal that came in between would miss the child, so it waits until both are done.
    pub fn start(has_own_group: bool, start: impl FnOnce() -> io::Result<Child>) -> io::Result<(Child, Ward)> {
        if has_own_group {
            watch_for_the_end();
        }
        STARTING.fetch_add(1, SeqCst);
        let started = start().map(|child| (Ward::new(Pid::from_child(&child), has_own_group), child));
        if STARTING.fetch_sub(1, SeqCst) == 1 && POSTPONED.load(SeqCst) != 0 {
            pass_on(POSTPONED.load(SeqCst));
        }
        started.map(|(ward, child)| (child, ward))
    }

    fn new(child: Pid, has_own_group: bool) -> Ward {
        let target = child.as_raw_nonzero().get() * if has_own_group { -1 } else { 1 };
        let mut slot = &FIRST;
        while slot.target.compare_exchange(0, target, SeqCst, SeqCst).is_err() {
            slot = slot.next.get_or_init(|| Box::new(Slot::new()));
        }
        Ward(slot)
    }

    pub fn limit(&self) {
        self.0.is_limited.store(true, SeqCst);
        watch_for_the_end();
    }

    pub fn is_limited(&self) -> bool {
        self.0.is_limited.load(SeqCst)
    }

    pub fn kill(&self) {
        self.0.send(libc::SIGKILL);
        // The child may have left its group.
        // SAFETY: a signal touches no memory.
        unsafe { libc::kill(self.0.target.load(SeqCst).abs(), libc::SIGKILL) };
    }
}

impl Drop for Ward {
    fn drop(&mut self) {
        self.0.is_limited.store(false, SeqCst);
        self.0.target.store(0, SeqCst);
    }
}

fn watch_for_the_end() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        // A signal that is ignored, or that the program waits for, does not end it.
        let fatal = ENDING_SIGNALS.into_iter().filter(|&signal| signals::is_default(signal));
        fatal.for_each(|signal| signals::handle(signal, pass_on));
        // SAFETY: the function may be called at any time.
        unsafe { libc::atexit(kill_limited) };
    });
}

extern "C" fn kill_limited() {
    limited().for_each(|slot| slot.send(libc::SIGKILL));
}

extern "C" fn pass_on(signal: c_int) {
    POSTPONED.store(signal, SeqCst);
    if STARTING.load(SeqCst) > 0 {
        return;
    }
    slots().filter(|slot| slot.target.load(SeqCst) < 0).for_each(|slot| slot.send(signal));
    for _ in (0..GRACE).take_while(|_| limited().any(Slot::is_running)) {
        std::thread::sleep(Duration::from_millis(1));
    }
    kill_limited();
    signals::end_by(signal);
}
