//! A pair of memory barriers of which one is free. A light and a heavy one order as two `SeqCst` fences would.

use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

#[cfg(target_os = "linux")]
use rustix::thread::{MembarrierCommand, membarrier};

/// Says whether the system has a heavy barrier. Due before other threads start, since it then takes milliseconds.
pub fn prepare_heavy_barrier() -> bool {
    cfg_select! {
        target_os = "linux" => membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok(),
        _ => false,
    }
}

/// Has every running thread of the process pass a fence. False if the system has refused.
pub fn heavy_barrier() -> bool {
    cfg_select! {
        target_os = "linux" => membarrier(MembarrierCommand::PrivateExpedited).is_ok(),
        _ => false,
    }
}

#[inline]
pub fn light_barrier() {
    compiler_fence(SeqCst);
}
