//! A host whose turns are closures, and which watches how a scheduler treats it.

use std::collections::HashMap;
use std::num::NonZero;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::platform::sync::{self, Lock};
use crate::seams::scheduler::{Backend, Caller, Host, Place, Processor, Scheduler, Setup, Turn};

const PATIENCE: Duration = Duration::from_secs(60);

pub trait Work: FnOnce(&Scene) + Send + 'static {}

impl<T: FnOnce(&Scene) + Send + 'static> Work for T {}

pub struct Stage {
    scheduler: OnceLock<&'static dyn Scheduler>,
    turns: Vec<AtomicU64>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// By the id of its turn, what has yet to run, and whether another turn scheduled it.
    work: HashMap<usize, (Box<dyn Work>, bool)>,
    last_id: usize,
    running: usize,
    /// Turns that the next `sleep` or `check` schedules.
    completions: Vec<Turn>,
    for_quiet: Option<Turn>,
    has_sleeper: bool,
    is_interrupted: bool,
    /// Whether `on_quiet` has been called since the last turn ran.
    is_quiet: bool,
    fault: Option<&'static str>,
}

/// What a turn can do.
pub struct Scene<'a> {
    stage: &'a Stage,
    caller: Caller<'a>,
}

impl Stage {
    /// Starts a scheduler, on a first turn that only lets it go parallel.
    pub fn start(backend: Backend, processors: usize) -> &'static Stage {
        let (scheduler, state, changed) = Default::default();
        let turns = (0..processors).map(|_| AtomicU64::new(0)).collect();
        let stage: &Stage = Box::leak(Box::new(Stage { scheduler, turns, state, changed }));
        let setup = Setup { host: stage, processors: Processor::all(processors), seed: 0, fixed_order: false };
        let scheduler = *stage.scheduler.get_or_init(|| Box::leak((backend.create)(setup)));
        let first = stage.turn(|_: &Scene| scheduler.go_parallel(), true);
        sync::start_thread("scheduler", Box::new(|| scheduler.run(first)));
        stage
    }

    pub fn is_simulation(&self) -> bool {
        self.scheduler().simulation().is_some()
    }

    /// Has `work` scheduled by whoever sleeps in the host, as completed I/O is. Waits for all that follows from it.
    pub fn complete_io(&self, work: impl Work) -> Result<(), &'static str> {
        let turn = self.turn(work, false);
        self.change(|state| state.completions.push(turn));
        self.await_quiet()
    }

    /// Schedules `work` as a helper thread does. Waits for all that follows from it.
    pub fn schedule_from_outside(&self, work: impl Work) -> Result<(), &'static str> {
        self.scheduler().schedule(None, self.turn(work, false), Place::Back);
        self.await_quiet()
    }

    pub fn await_quiet(&self) -> Result<(), &'static str> {
        let is_busy = |state: &mut State| state.fault.is_none() && !(state.is_quiet && state.work.is_empty());
        let waited = self.changed.wait_timeout_while(self.state.locked(), PATIENCE, is_busy);
        let (state, time) = waited.unwrap_or_else(PoisonError::into_inner);
        let hang = if state.work.is_empty() { "it never called `on_quiet`" } else { "a turn never ran" };
        state.fault.or(time.timed_out().then_some(hang)).map_or(Ok(()), Err)
    }

    fn scheduler(&self) -> &'static dyn Scheduler {
        *self.scheduler.wait()
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.locked());
        self.changed.notify_all();
        result
    }

    fn turn(&self, work: impl Work, is_owed: bool) -> Turn {
        let mut state = self.state.locked();
        let id = NonZero::<usize>::MIN.saturating_add(state.last_id);
        state.last_id = id.get();
        state.work.insert(id.get(), (Box::new(work), is_owed));
        // SAFETY: to this host a turn is only a number.
        unsafe { Turn::from_raw(NonNull::without_provenance(id)) }
    }

    fn deliver(&self, processor: Option<&mut Processor>) {
        let from = processor.map(|processor| Caller::new(processor.index(), false));
        let completions = std::mem::take(&mut self.state.locked().completions);
        completions.into_iter().for_each(|turn| self.scheduler().schedule(from, turn, Place::Back));
    }
}

impl Scene<'_> {
    pub fn schedule(&self, place: Place, work: impl FnOnce(&Scene) + Send + 'static) {
        self.stage.scheduler().schedule(Some(self.caller), self.stage.turn(work, true), place);
    }

    pub fn schedule_task(&self, work: impl Work) {
        self.stage.scheduler().schedule_task(self.caller, self.stage.turn(work, true));
    }

    /// Has `on_quiet` return a turn.
    pub fn when_quiet(&self, work: impl Work) {
        let turn = self.stage.turn(work, false);
        self.stage.change(|state| state.for_quiet = Some(turn));
    }

    pub fn has_work(&self) -> bool {
        self.stage.scheduler().has_work(self.caller)
    }

    pub fn fail(&self, fault: &'static str) {
        self.stage.change(|state| state.fault = Some(fault));
    }
}

impl Host for Stage {
    fn run(&self, processor: &mut Processor, turn: Turn) {
        let scene = Scene { stage: self, caller: Caller::new(processor.index(), true) };
        let mut state = self.state.locked();
        (state.running, state.is_quiet) = (state.running + 1, false);
        let work = state.work.remove(&turn.id());
        drop(state);
        self.turns[processor.index()].fetch_add(1, SeqCst);
        work.map_or_else(|| scene.fail("a turn was run twice"), |(work, _)| work(&scene));
        self.turns[processor.index()].fetch_add(1, SeqCst);
        self.state.locked().running -= 1;
    }

    fn sleep(&self, processor: Option<&mut Processor>, limit: Option<Duration>) {
        if std::mem::replace(&mut self.state.locked().has_sleeper, true) {
            self.change(|state| state.fault = Some("two threads were in `sleep` at once"));
        }
        let is_idle = |state: &mut State| !state.is_interrupted && state.completions.is_empty();
        let waited = self.changed.wait_timeout_while(self.state.locked(), limit.unwrap_or(Duration::MAX), is_idle);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        (state.has_sleeper, state.is_interrupted) = (false, false);
        drop(state);
        self.deliver(processor);
    }

    fn interrupt(&self) {
        self.change(|state| state.is_interrupted = true);
    }

    fn flush(&self, _: &mut Processor) {}

    fn on_quiet(&self) -> Option<Turn> {
        self.change(|state| {
            // A turn from outside may arrive at any moment, but one that another turn has scheduled was there.
            if state.running > 0 || state.work.values().any(|(_, is_owed)| *is_owed) {
                state.fault = Some("`on_quiet` was called while a turn was running or waiting");
            }
            state.is_quiet = true;
            state.for_quiet.take()
        })
    }

    fn check(&self, processor: &mut Processor) {
        self.deliver(Some(processor));
    }

    fn turns(&self, index: usize) -> u64 {
        self.turns[index].load(SeqCst)
    }

    fn unless_spent(&self, turn: Turn) -> Option<Turn> {
        Some(turn)
    }

    fn fire_timers(&self, _: &mut Processor, _: u64) {}

    fn next_event(&self) -> Option<u64> {
        None
    }
}
