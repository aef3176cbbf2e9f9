//! What one look at a body tells: its own effects, and which of the searches through the program have to enter it.
//!
//! Each such search is after something that few bodies have. Reading all of them for each would cost more than the
//! searches themselves, above all when an edit has changed only one.

use super::Effects;
use crate::ir::{Body, Callee, Concurrency, Function, Operation, Rvalue};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Skim {
    /// Those of its own operations, without any callee's.
    pub effects: Effects,
    /// It makes a function value.
    pub takes_address: bool,
    /// It calls one.
    pub calls_value: bool,
    /// It spawns a supervised service.
    pub supervises: bool,
    /// It reads or assigns a global.
    pub uses_globals: bool,
    /// It may have a say in which instances there are.
    pub shapes_instances: bool,
}

impl Skim {
    pub fn of(function: &Function) -> Skim {
        let (mut takes_address, mut calls_value, mut supervises) = (false, false, false);
        for Operation { rvalue, .. } in function.body().into_iter().flat_map(Body::operations) {
            takes_address |= rvalue.function_value().is_some();
            calls_value |= rvalue.call().is_some_and(|call| matches!(call.callee, Callee::Value(_)));
            supervises |= matches!(rvalue, Rvalue::Start(Concurrency::Restart, _));
        }
        Skim {
            effects: super::effects::own_effects(function),
            takes_address,
            calls_value,
            supervises,
            uses_globals: function.body().is_some_and(|body| super::accessed_globals(body).next().is_some()),
            shapes_instances: super::calls::shapes_instances(function),
        }
    }
}
