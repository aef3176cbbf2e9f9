//! The two lowest layers are a crate of their own here, with no fibers, schedulers or green threads beside them. A
//! target that cannot switch stacks needs that.

#![allow(dead_code, unused_imports, reason = "the higher layers use the rest")]

#[path = "../src/platform/mod.rs"]
mod platform;
#[path = "../src/values/mod.rs"]
mod values;

use values::text::format;
use values::{Heap, Str};

#[test]
fn text_needs_only_a_heap() {
    let heap = Heap::new(false);
    let text = Str::create(&heap, b"the answer is ");
    format::append_int(&heap, &text, 42);
    assert_eq!(text.bytes(), b"the answer is 42");
}
