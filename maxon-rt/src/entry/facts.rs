//! The checks of `--verify-facts`. A record is its address, or 0 for a value that is none.

use crate::green::Cx;
use crate::system::facts::{self, Guard};
use crate::system::resource::{Handle, Resource, handle};
use crate::values::{Array, Str};

/// Watches a call until the result is released. `steps` has the paths that it may write, each closed by 0.
#[unsafe(no_mangle)]
extern "C" fn mx_facts_enter(cx: Cx, function: i64, steps: &Array<i64>, title: &Str) -> Handle<Guard> {
    handle(cx, facts::enter(cx, function, steps.elements(), title.bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn mx_facts_given(cx: Cx, watch: &Resource<Guard>, step: i64, record: i64) {
    facts::given(cx, watch, step, record);
}

#[unsafe(no_mangle)]
extern "C" fn mx_facts_found(cx: Cx, step: i64, record: i64, is_old: bool) {
    facts::found(cx, step, record, is_old);
}

#[unsafe(no_mangle)]
extern "C" fn mx_facts_read(cx: Cx, holder: i64, step: i64, record: i64) {
    facts::read(cx, holder, step, record);
}

#[unsafe(no_mangle)]
extern "C" fn mx_facts_store(cx: Cx, record: i64) {
    facts::store(cx, record);
}

/// Ends the program if a watched call may not write the record.
#[unsafe(no_mangle)]
extern "C" fn mx_facts_write(cx: Cx, record: i64, what: &Str) {
    facts::write(cx, record, what.bytes());
}

/// Ends the program if the two are one record.
#[unsafe(no_mangle)]
extern "C" fn mx_facts_distinct(_: Cx, left: i64, right: i64, names: &Str) {
    facts::distinct(left, right, names.bytes());
}
