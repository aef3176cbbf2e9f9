//! The one runtime of a process, and its start.

use std::ffi::{CStr, c_char, c_int};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Once, OnceLock};

use crate::abi::{ABI_VERSION, Program};
use crate::driver::Driver;
use crate::fatal::{self, Exit};
use crate::fiber::Cx;
use crate::preempt::Monitor;
use crate::reactor::Backend;
use crate::scheduler::{self, Scheduler};
use crate::settings::Settings;
use crate::worker::{Counter, Counts, Worker};
use crate::{memory, text, time, trace};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

pub struct Runtime {
    pub program: &'static Program,
    pub arguments: Vec<&'static [u8]>,
    pub settings: Settings,
    pub scheduler: Box<dyn Scheduler>,
    pub workers: Vec<Worker>,
    pub driver: Driver,
    pub monitor: Monitor,
    parallel: Once,
}

#[inline]
pub fn get() -> &'static Runtime {
    RUNTIME.get().expect("generated code runs only after `start`")
}

/// Runs a program to its end, and exits the process. `reactors` are those that may be chosen, in the order in which
/// `auto` tries them.
///
/// With the feature `custom-start`, a crate defines `mx_start` itself, as a call of this function.
///
/// # Safety
/// `argv` holds `argc` C strings that are never freed, and `program` keeps to `maxon_rt.h`.
pub unsafe fn start(
    argc: c_int,
    argv: *const *const c_char,
    program: &'static Program,
    system_heap: bool,
    reactors: &[Backend],
) -> ! {
    if program.abi_version != ABI_VERSION {
        let (built, linked) = (program.abi_version, ABI_VERSION);
        let reason =
            format_args!("the program needs runtime ABI version {built}, but was linked with version {linked}");
        fatal::stop(Exit::Failure, reason);
    }
    // SAFETY: ignoring a signal touches no memory. A write to a closed socket or pipe then fails instead of killing.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let settings = Settings::read(program, system_heap);
    let scheduler = scheduler::choose(&settings, if program.spawns { settings.processors() } else { 1 });
    let simulated = scheduler.is_simulated();
    let seed = settings.seed.or(simulated.then_some(0));
    text::hash::set_seed(seed.unwrap_or_else(|| RandomState::new().hash_one(())));
    trace::start(program.traces);
    memory::count::expect_workers(scheduler.workers());
    let check_always = simulated && settings.preempt && program.spawns;
    let runtime = RUNTIME.get_or_init(|| Runtime {
        program,
        // SAFETY: the caller's promise.
        arguments: (0..argc as usize).map(|index| unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes()).collect(),
        workers: (0..scheduler.workers()).map(|index| Worker::new(index, settings.system_heap, check_always)).collect(),
        driver: Driver::new(&settings.reactor, reactors),
        monitor: Monitor::default(),
        parallel: Once::new(),
        settings,
        scheduler,
    });
    runtime.scheduler.run(runtime)
}

impl Runtime {
    /// Due before each spawn. Until the first, the program has one thread.
    #[inline]
    pub fn go_parallel(&'static self) {
        self.parallel.call_once(|| {
            self.scheduler.go_parallel(self);
            if self.settings.preempt && !self.scheduler.is_simulated() {
                self.monitor.start(self);
            }
        });
    }

    /// Whether the calling green thread may not be the only one.
    pub fn is_parallel(&self) -> bool {
        self.parallel.is_completed()
    }

    /// Nanoseconds on the monotonic clock, or on the simulated one.
    pub fn now(&self) -> u64 {
        self.scheduler.virtual_time().unwrap_or_else(time::monotonic)
    }

    /// Exact only while every other worker is idle.
    pub fn total(&self, counter: fn(&Counts) -> &Counter) -> i64 {
        self.workers.iter().map(|worker| counter(&worker.counts).get()).sum()
    }
}

#[cfg(not(feature = "custom-start"))]
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_start(argc: c_int, argv: *const *const c_char, program: &'static Program, heap: bool) -> c_int {
    // SAFETY: the header's contract.
    unsafe { start(argc, argv, program, heap, crate::reactor::BUILT_IN) }
}

#[unsafe(no_mangle)]
extern "C" fn mx_processor_count(cx: Cx) -> usize {
    cx.runtime().settings.processors()
}
