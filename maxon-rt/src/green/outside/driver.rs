//! The driver: timers and the reactor behind one place to sleep.
//!
//! It has no thread. A scheduler lets one idle thread at a time `sleep` here, and busy workers `check` it now and
//! then. The reactor is opened by the first I/O, so a program that does none never pays for it.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::io;
use super::timers::Timers;
use crate::green::reports::operator;
use crate::green::{Worker, runtime};
use crate::platform::clock::{self, MILLISECOND, NEVER};
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;
use crate::seams::reactor::{Backend, Completion, Reactor};

/// How often busy workers ask the reactor for completions.
const POLL_INTERVAL: u64 = MILLISECOND / 10;
/// How long the only worker that is awake keeps polling before it blocks, if its last wait was about as short.
const LINGER: u64 = MILLISECOND / 20;

#[derive(Clone, Copy, PartialEq)]
enum Sleeper {
    None,
    /// The next sleep is to end at once.
    Interrupted,
    OnCondvar,
    InReactor,
}

pub struct Driver {
    pub timers: Timers,
    /// Operations that the reactor has yet to complete.
    pub operations: AtomicUsize,
    candidates: Vec<Backend>,
    reactor: OnceLock<Box<dyn Reactor>>,
    /// The name of that reactor, and why each before it was refused.
    chosen: OnceLock<(&'static str, Vec<String>)>,
    /// Whoever has locked this may poll.
    completions: Mutex<Vec<Completion>>,
    polled_at: AtomicU64,
    was_answered_quickly: AtomicBool,
    sleeper: Mutex<Sleeper>,
    interrupted: Condvar,
    /// When the sleeper will wake by itself; 0 if there is none.
    sleeps_until: AtomicU64,
}

impl Driver {
    /// A reactor that is asked for by name is opened now, so that a refusal shows at start-up.
    pub fn new(choice: &str, backends: &[Backend]) -> Driver {
        let driver = Driver {
            timers: Timers::new(),
            operations: AtomicUsize::new(0),
            candidates: backends.iter().filter(|backend| choice == "auto" || choice == backend.name).copied().collect(),
            reactor: OnceLock::new(),
            chosen: OnceLock::new(),
            completions: Mutex::default(),
            polled_at: AtomicU64::new(0),
            was_answered_quickly: AtomicBool::new(false),
            sleeper: Mutex::new(Sleeper::None),
            interrupted: Condvar::new(),
            sleeps_until: AtomicU64::new(0),
        };
        if choice != "auto" {
            if driver.candidates.is_empty() {
                let known: String = backends.iter().map(|backend| format!(", {}", backend.name)).collect();
                fatal::stop(Exit::Failure, format_args!("this runtime has no reactor '{choice}'; it has auto{known}"));
            }
            driver.reactor();
        }
        driver
    }

    #[inline]
    pub fn reactor(&self) -> &dyn Reactor {
        self.reactor.get().map_or_else(|| self.open_reactor(), |reactor| Ok(reactor.as_ref())).unwrap_or_else(
            |refusals| {
                let advice = "choose another with MAXON_REACTOR, or link a runtime that has one";
                fatal::stop(Exit::Failure, format_args!("cannot open a reactor; {advice}{refusals}"))
            },
        )
    }

    /// For work that can do without one.
    pub fn try_reactor(&self) -> Option<&dyn Reactor> {
        self.reactor.get().map(Box::as_ref).or_else(|| self.open_reactor().ok())
    }

    /// Fails with one line for each reactor that was refused.
    #[cold]
    fn open_reactor(&self) -> Result<&dyn Reactor, String> {
        let mut refusals = Vec::new();
        for Backend { name, open } in &self.candidates {
            match open() {
                Ok(opened) => {
                    let reactor = self.reactor.get_or_init(|| {
                        self.chosen.get_or_init(|| (name, refusals));
                        opened
                    });
                    // A thread that sleeps on the condition variable has to move to the reactor.
                    self.interrupt();
                    return Ok(reactor.as_ref());
                }
                Err(error) => refusals.push(format!("{name}: {error}")),
            }
        }
        Err(refusals.iter().map(|refusal| format!("\n  {refusal}")).collect())
    }

    /// The reactor's name and the refusals that came before it, once it is open.
    pub fn choice(&self) -> Option<(&'static str, &[String])> {
        self.chosen.get().map(|(name, refusals)| (*name, refusals.as_slice()))
    }

    /// Wakes the fibers whose timers are due or whose I/O has completed, without blocking. True if it asked the reactor.
    pub fn check(&self, worker: &Worker) -> bool {
        if self.timers.earliest() != NEVER {
            self.timers.fire(worker.runtime().now(), Some(worker));
        }
        if self.operations.load(Relaxed) == 0 {
            return false;
        }
        let is_due = clock::monotonic().saturating_sub(self.polled_at.load(Relaxed)) >= POLL_INTERVAL;
        let has_polled = is_due && self.try_poll(worker);
        if !has_polled {
            self.flush();
        }
        has_polled
    }

    /// Collects completed I/O without blocking. False if another thread is polling.
    pub fn try_poll(&self, worker: &Worker) -> bool {
        let (Some(reactor), Ok(mut completions)) = (self.reactor.get(), self.completions.try_lock()) else {
            return false;
        };
        reactor.poll(Some(Duration::ZERO), &mut completions);
        self.deliver(&mut completions, Some(worker));
        true
    }

    /// Hands batched operations to the system. Due before a worker goes idle other than by `sleep`.
    pub fn flush(&self) {
        if let Some(reactor) = self.reactor.get() {
            reactor.flush();
        }
    }

    /// Blocks until a timer is due, I/O completes, `limit` has passed or someone interrupts. Then wakes what is due.
    pub fn sleep(&self, from: Option<&Worker>, limit: Option<Duration>) {
        let runtime = runtime::get();
        operator::start();
        // First say that any timer is too early, so that one armed from now on is either seen here or interrupts.
        self.sleeps_until.store(NEVER, SeqCst);
        let earliest = self.timers.earliest();
        self.sleeps_until.store(earliest, SeqCst);
        let until_timer = (earliest != NEVER).then(|| Duration::from_nanos(earliest.saturating_sub(runtime.now())));
        let timeout = until_timer.into_iter().chain(limit).min();

        let mut completions = self.completions.locked();
        let mut sleeper = self.sleeper.locked();
        let timeout = if *sleeper == Sleeper::Interrupted { Some(Duration::ZERO) } else { timeout };
        if let Some(reactor) = self.reactor.get() {
            *sleeper = Sleeper::InReactor;
            drop(sleeper);
            self.wait_for_io(reactor.as_ref(), timeout, limit.is_none(), &mut completions);
            sleeper = self.sleeper.locked();
        } else if timeout != Some(Duration::ZERO) {
            *sleeper = Sleeper::OnCondvar;
            sleeper = match timeout {
                Some(timeout) => {
                    self.interrupted.wait_timeout(sleeper, timeout).unwrap_or_else(PoisonError::into_inner).0
                }
                None => self.interrupted.wait(sleeper).unwrap_or_else(PoisonError::into_inner),
            };
        }
        *sleeper = Sleeper::None;
        drop(sleeper);
        self.sleeps_until.store(0, SeqCst);
        self.deliver(&mut completions, from);
        drop(completions);
        if self.timers.earliest() != NEVER {
            self.timers.fire(runtime.now(), from);
        }
    }

    /// Waking a thread that has blocked takes longer than a nearby peer takes to answer, so in a quick exchange the
    /// thread lingers instead. It offers its processor to others meanwhile.
    fn wait_for_io(
        &self,
        reactor: &dyn Reactor,
        timeout: Option<Duration>,
        may_linger: bool,
        found: &mut Vec<Completion>,
    ) {
        let start = clock::monotonic();
        let waited = || clock::monotonic() - start;
        let is_over = |found: &[Completion]| !found.is_empty() || *self.sleeper.locked() == Sleeper::Interrupted;
        if may_linger
            && self.was_answered_quickly.load(Relaxed)
            && timeout.is_none_or(|it| it.as_nanos() > LINGER.into())
        {
            loop {
                reactor.poll(Some(Duration::ZERO), found);
                if is_over(found) {
                    return;
                } else if waited() > LINGER {
                    break;
                }
                std::thread::yield_now();
            }
        }
        reactor.poll(timeout.map(|it| it.saturating_sub(Duration::from_nanos(waited()))), found);
        self.was_answered_quickly.store(!found.is_empty() && waited() < 2 * LINGER, Relaxed);
    }

    /// Ends the current `sleep`, or else the next.
    pub fn interrupt(&self) {
        let sleeper = std::mem::replace(&mut *self.sleeper.locked(), Sleeper::Interrupted);
        match sleeper {
            Sleeper::OnCondvar => self.interrupted.notify_one(),
            Sleeper::InReactor => self.reactor().notify(),
            Sleeper::None | Sleeper::Interrupted => {}
        }
    }

    /// Makes sure that a `sleep` does not go on beyond a new timer.
    pub fn wake_by(&self, deadline: u64) {
        if deadline < self.sleeps_until.load(SeqCst) {
            self.interrupt();
        }
    }

    fn deliver(&self, completions: &mut Vec<Completion>, from: Option<&Worker>) {
        self.polled_at.store(clock::monotonic(), Relaxed);
        io::complete(completions, from);
    }
}
