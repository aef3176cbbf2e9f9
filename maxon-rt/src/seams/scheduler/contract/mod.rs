//! The contract of [`Scheduler`](super::Scheduler), as checks that any crate can run on a scheduler of its own.
//!
//! ```
//! use maxon_rt::scheduler::{BUILT_IN, contract};
//!
//! assert_eq!(contract::check(BUILT_IN[0], 2), Ok(()));
//! ```

mod stage;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use self::stage::{Scene, Stage};
use super::{Backend, FAIRNESS, Place};

type Check = fn(&Stage) -> Result<(), &'static str>;

/// Runs each check on a new scheduler with so many processors, under a host that stands in for the runtime. A scheduler
/// cannot be stopped, so its threads stay, asleep, until the process ends.
///
/// # Errors
/// The first rule that the scheduler breaks. One that hangs is given a minute.
pub fn check(backend: Backend, processors: usize) -> Result<(), String> {
    let checks: [(&str, Check, usize); _] = [
        ("every turn runs once", every_turn_runs_once, processors),
        ("no turn starves", no_turn_starves, processors),
        ("a queued turn counts as work", a_queued_turn_counts_as_work, 1),
        ("an idle scheduler notices I/O", an_idle_scheduler_notices_io, processors),
        ("another thread can schedule", another_thread_can_schedule, processors),
        ("the turn that quiet brings is run", the_turn_that_quiet_brings_is_run, processors),
    ];
    checks.into_iter().try_for_each(|(name, check, processors)| {
        let stage = Stage::start(backend, processors);
        stage.await_quiet().and_then(|()| check(stage)).map_err(|fault| format!("{}: {name}: {fault}", backend.name))
    })
}

/// Counts the turns that have done their part.
#[derive(Clone, Default)]
struct Tally(Arc<AtomicUsize>);

impl Tally {
    fn turn(&self) -> impl FnOnce(&Scene) + Send + 'static {
        let tally = self.clone();
        move |_: &Scene| _ = tally.0.fetch_add(1, SeqCst)
    }

    fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    fn expect(&self, count: usize) -> Result<(), &'static str> {
        if self.get() == count { Ok(()) } else { Err("it went quiet before every turn had run") }
    }
}

fn every_turn_runs_once(stage: &Stage) -> Result<(), &'static str> {
    const DEPTH: u32 = 6;
    fn fan_out(scene: &Scene, leaves: Tally, depth: u32) {
        if depth == 0 {
            return leaves.turn()(scene);
        }
        let child = || {
            let leaves = leaves.clone();
            move |scene: &Scene| fan_out(scene, leaves, depth - 1)
        };
        [Place::Next, Place::Back, Place::Last].into_iter().for_each(|place| scene.schedule(place, child()));
        scene.schedule_task(child());
    }
    let (leaves, root) = (Tally::default(), |leaves| move |scene: &Scene| fan_out(scene, leaves, DEPTH));
    stage.complete_io(root(leaves.clone()))?;
    leaves.expect(4usize.pow(DEPTH))
}

/// Two green threads that wake each other always ask to be next.
fn no_turn_starves(stage: &Stage) -> Result<(), &'static str> {
    /// Threads that the system has set aside may delay a turn far beyond the bound that one thread keeps.
    const LONGEST_RALLY: u32 = FAIRNESS * 1_000_000;
    fn rally(scene: &Scene, others: Tally, length: u32) {
        if length == LONGEST_RALLY {
            scene.fail("a turn was passed over for ever");
        } else if others.get() < 2 {
            scene.schedule(Place::Next, move |scene| rally(scene, others, length + 1));
        }
    }
    let others = Tally::default();
    let seen = others.clone();
    stage.complete_io(move |scene| {
        [Place::Back, Place::Last].into_iter().for_each(|place| scene.schedule(place, seen.turn()));
        rally(scene, seen, 0);
    })?;
    others.expect(2)
}

/// On one processor, so that no other can take the turn meanwhile.
fn a_queued_turn_counts_as_work(stage: &Stage) -> Result<(), &'static str> {
    [Place::Next, Place::Back, Place::Last].into_iter().try_for_each(|place| {
        stage.complete_io(move |scene| {
            scene.schedule(place, |_| {});
            if !scene.has_work() {
                scene.fail("`has_work` overlooked a turn");
            }
        })
    })
}

fn an_idle_scheduler_notices_io(stage: &Stage) -> Result<(), &'static str> {
    let woken = Tally::default();
    (0..100).try_for_each(|_| stage.complete_io(woken.turn()))?;
    woken.expect(100)
}

/// The runtime starts no thread beside a simulation.
fn another_thread_can_schedule(stage: &Stage) -> Result<(), &'static str> {
    let (woken, count) = (Tally::default(), if stage.is_simulation() { 0 } else { 100 });
    (0..count).try_for_each(|_| stage.schedule_from_outside(woken.turn()))?;
    woken.expect(count)
}

fn the_turn_that_quiet_brings_is_run(stage: &Stage) -> Result<(), &'static str> {
    let drained = Tally::default();
    let last = drained.turn();
    stage.complete_io(|scene| scene.when_quiet(last))?;
    drained.expect(1)
}
