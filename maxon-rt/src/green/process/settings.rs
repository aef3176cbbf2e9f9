//! What the environment and the program's own defaults ask of the runtime.

use std::num::{IntErrorKind, NonZero};
use std::sync::LazyLock;

use crate::green::descriptors::Program;
use crate::platform::fatal::{self, Exit};
use crate::platform::variable;
use crate::values::Text;

/// Only a program that needs the count pays for reading the CPU mask and the cgroup's quota.
static PROCESSORS: LazyLock<usize> = LazyLock::new(|| {
    let count = |name| variable(name)?.parse::<NonZero<usize>>().ok();
    // The runtime's own tests pretend to have more processors than the machine does.
    let cpus = count("MAXON_TEST_CPUS").or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    count("MAXON_MAX_PROCS").map_or(cpus, |asked| asked.get().min(cpus))
});

pub struct Settings {
    pub preempt: bool,
    pub system_heap: bool,
    pub scheduler: String,
    pub reactor: String,
    pub seed: Option<u64>,
}

impl Settings {
    /// Ends the program with a message if a value makes no sense.
    pub fn read(program: &Program, system_heap: bool) -> Settings {
        let choice = |name, built: Text, default: &str| {
            variable(name).or_else(|| Some(built.to_string()).filter(|text| !text.is_empty())).unwrap_or(default.into())
        };
        Settings {
            preempt: match variable("MAXON_PREEMPT").as_deref() {
                None | Some("on") => true,
                Some("off") => false,
                Some(other) => refuse(Exit::BadPreemptSetting, "MAXON_PREEMPT", other, "'on' or 'off'"),
            },
            system_heap: match variable("MAXON_HEAP").as_deref() {
                None => system_heap,
                Some("system") => true,
                Some(other) => refuse(Exit::Failure, "MAXON_HEAP", other, "'system', or unset"),
            },
            scheduler: choice("MAXON_SCHEDULER", program.scheduler, "native"),
            reactor: choice("MAXON_REACTOR", program.reactor, "auto"),
            seed: variable("MAXON_SEED").map(|text| {
                text.parse().unwrap_or_else(|error: std::num::ParseIntError| {
                    let too_large = *error.kind() == IntErrorKind::PosOverflow;
                    refuse(Exit::Failure, "MAXON_SEED", &text, if too_large { "below 2^64" } else { "a whole number" })
                })
            }),
        }
    }

    pub fn processors(&self) -> usize {
        *PROCESSORS
    }

    /// Whether the language says in which order services run.
    #[inline]
    pub fn has_fixed_order(&self) -> bool {
        !self.preempt && self.processors() == 1
    }
}

fn refuse(code: Exit, name: &str, value: &str, expected: &str) -> ! {
    fatal::stop(code, format_args!("{name} is '{value}', but must be {expected}"))
}
