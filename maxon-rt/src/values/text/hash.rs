//! Hashes of strings and byte arrays, and the per-process seed that keeps tables safe from chosen keys.

use std::hash::Hasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::SharedSeed;
use sha2::{Digest, Sha256};

use super::Str;
use crate::values::{Array, Heap, Owned};

#[unsafe(export_name = "mx_hash_seed_value")]
static SEED: AtomicU64 = AtomicU64::new(0);
static EXPANDED_SEED: OnceLock<SharedSeed> = OnceLock::new();

/// Called once, before any generated code runs.
pub fn set_seed(seed: u64) {
    SEED.store(foldhash::quality::FoldHasher::with_seed(seed, SharedSeed::global_fixed()).finish(), Ordering::Relaxed);
}

#[inline]
pub fn seeded(string: &Str) -> u64 {
    let seed = SEED.load(Ordering::Relaxed);
    let expanded = EXPANDED_SEED.get_or_init(|| SharedSeed::from_u64(seed));
    let mut hasher = foldhash::quality::FoldHasher::with_seed(seed, expanded);
    hasher.write(string.bytes());
    hasher.finish()
}

#[inline]
pub fn djb2(string: &Str) -> i64 {
    string.bytes().iter().fold(5381u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into())).into()
}

#[inline]
pub fn sha256(heap: &Heap, bytes: &Array<u8>) -> Owned<Array<u8>> {
    Array::create(heap, &Sha256::digest(bytes.elements()))
}
