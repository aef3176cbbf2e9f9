//! The lowest layer: clocks, mappings, threads, the standard streams and fatal exits. What differs by operating system
//! or processor belongs here. It knows nothing of the rest of the runtime.

#[cfg(unix)]
pub mod backtrace;
#[cfg(unix)]
pub mod barrier;
#[cfg(unix)]
pub mod clock;
pub mod fatal;
pub mod faults;
#[cfg(unix)]
pub mod memory;
#[cfg(unix)]
pub mod output;
#[cfg(unix)]
pub mod signals;
pub mod sync;
#[cfg(not(unix))]
mod wasi;

#[cfg(not(unix))]
pub use self::wasi::{clock, memory, output};

/// The value of an environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}
