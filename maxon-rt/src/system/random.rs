//! Random bytes, from the system's secure source. A simulation draws them from its seed instead.

use std::sync::Mutex;

use crate::green::Cx;
use crate::platform::sync::Lock;

/// False if the system has none to give.
pub fn fill(cx: Cx, bytes: &mut [u8]) -> bool {
    static SIMULATED: Mutex<Option<fastrand::Rng>> = Mutex::new(None);
    #[cfg(unix)]
    if cx.runtime().is_simulated() {
        let seeded = || fastrand::Rng::with_seed(cx.runtime().settings.seed.unwrap_or(0));
        SIMULATED.locked().get_or_insert_with(seeded).fill(bytes);
        return true;
    }
    getrandom::fill(bytes).is_ok()
}
