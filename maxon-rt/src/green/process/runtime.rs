//! The one runtime of a process, and its start.

use std::ffi::{CStr, c_char, c_int};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Once, OnceLock};

use super::host::RuntimeHost;
use super::preempt::Monitor;
use super::settings::Settings;
use super::worker::{Counter, Counts, Worker};
use crate::green::descriptors::Program;
use crate::green::outside::driver::Driver;
use crate::green::reports::{operator, trace};
use crate::green::thread::turn;
use crate::platform::clock;
use crate::platform::fatal::{self, Exit};
use crate::seams::reactor;
use crate::seams::scheduler::{self, Processor, Scheduler, Setup, Simulation};
use crate::values::{count, text};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

pub struct Runtime {
    pub program: &'static Program,
    pub arguments: Vec<&'static [u8]>,
    pub settings: Settings,
    pub scheduler: &'static dyn Scheduler,
    /// The scheduler again, if it is a simulation.
    pub simulation: Option<&'static dyn Simulation>,
    pub workers: Vec<Worker>,
    pub driver: Driver,
    pub monitor: Monitor,
    parallel: Once,
}

#[inline]
pub fn get() -> &'static Runtime {
    RUNTIME.get().expect("generated code runs only after `start`")
}

/// The back ends that a program may choose from.
#[derive(Clone, Copy)]
pub struct Backends<'a> {
    /// Those that `MAXON_SCHEDULER` can name.
    pub schedulers: &'a [scheduler::Backend],
    /// Those that `MAXON_REACTOR` can name, in the order in which `auto` tries them.
    pub reactors: &'a [reactor::Backend],
}

impl Backends<'_> {
    /// Those of this build.
    pub const BUILT_IN: Backends<'static> = Backends { schedulers: scheduler::BUILT_IN, reactors: reactor::BUILT_IN };
}

/// Runs a program to its end, and exits the process.
///
/// With the feature `custom-start`, a crate defines `mx_start` itself, as a call of this function.
///
/// # Safety
/// `argv` holds `argc` C strings that are never freed, and `program` keeps to `maxon_rt.h`.
pub unsafe fn start_with(
    argc: c_int,
    argv: *const *const c_char,
    program: &'static Program,
    system_heap: bool,
    backends: Backends,
) -> ! {
    // SAFETY: ignoring a signal touches no memory. A write to a closed socket or pipe then fails instead of killing.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    crate::platform::output::fill_standard_streams();
    // SAFETY: the caller's promise.
    let arguments = (0..argc as usize).map(|index| unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes());
    run(arguments.collect(), program, system_heap, backends)
}

/// Makes the runtime, and gives it the calling thread.
pub(super) fn run(
    arguments: Vec<&'static [u8]>,
    program: &'static Program,
    system_heap: bool,
    backends: Backends,
) -> ! {
    cfg!(panic = "abort").then(crate::platform::faults::report_panics_briefly);
    program.require_our_abi();
    let settings = Settings::read(program, system_heap);
    let processors = if program.spawns { settings.processors() } else { 1 };
    let scheduler: &dyn Scheduler = Box::leak(create_scheduler(backends.schedulers, &settings, processors));
    let simulation = scheduler.simulation();
    let simulated = simulation.is_some();
    let workers = if simulated { 1 } else { processors };
    let seed = settings.seed.or(simulated.then_some(0));
    text::hash::set_seed(seed.unwrap_or_else(|| RandomState::new().hash_one(())));
    trace::start(program.traces);
    count::expect_workers(workers);
    let check_always = simulated && settings.preempt && program.spawns;
    let runtime = RUNTIME.get_or_init(|| Runtime {
        program,
        arguments,
        workers: (0..workers).map(|index| Worker::new(index, settings.system_heap, check_always)).collect(),
        driver: Driver::new(&settings.reactor, backends.reactors),
        monitor: Monitor::default(),
        parallel: Once::new(),
        settings,
        scheduler,
        simulation,
    });
    operator::listen();
    runtime.scheduler.run(turn::of_main())
}

impl Runtime {
    /// Due before each spawn. Until the first, the program has one thread.
    #[inline]
    pub fn go_parallel(&'static self) {
        self.parallel.call_once(|| {
            operator::start();
            if self.settings.preempt && !self.is_simulated() {
                self.monitor.start(self);
            }
            // Last, so that they find work at once. One that slept first is often woken on the busy processor.
            self.scheduler.go_parallel();
        });
    }

    /// Whether the calling green thread may not be the only one.
    pub fn is_parallel(&self) -> bool {
        self.parallel.is_completed()
    }

    /// Whether runs must repeat exactly, so that the runtime may start no thread of its own.
    pub fn is_simulated(&self) -> bool {
        self.simulation.is_some()
    }

    /// Nanoseconds on the monotonic clock, or on the simulated one.
    pub fn now(&self) -> u64 {
        self.simulation.map_or_else(clock::monotonic, Simulation::now)
    }

    /// Exact only while every other worker is idle.
    pub fn total(&self, counter: fn(&Counts) -> &Counter) -> i64 {
        self.workers.iter().map(|worker| counter(&worker.counts).get()).sum()
    }
}

fn create_scheduler(backends: &[scheduler::Backend], settings: &Settings, processors: usize) -> Box<dyn Scheduler> {
    let choice = &settings.scheduler;
    let Some(backend) = backends.iter().find(|backend| backend.name == choice) else {
        let known = backends.iter().map(|backend| backend.name).collect::<Vec<_>>().join(", ");
        fatal::stop(Exit::Failure, format_args!("this runtime has no scheduler '{choice}'; it has {known}"));
    };
    (backend.create)(Setup {
        host: &RuntimeHost,
        processors: Processor::all(processors),
        seed: settings.seed.unwrap_or(0),
        fixed_order: settings.has_fixed_order(),
    })
}
