//! The four lock-free protocols through which threads hand work to each other. Nothing else in the runtime's core is
//! shared without a lock. They know nothing of what they carry, so `tests/loom.rs` checks these very files.

pub mod inbox;
pub mod outcome;
pub mod parker;
pub mod slot;

use std::sync::atomic;

use crate::platform::barrier::{heavy_barrier, light_barrier};
