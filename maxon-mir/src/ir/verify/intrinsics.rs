//! The signature of each intrinsic.

use std::mem::discriminant;

use super::{Phase, Verdict, Verifier, require};
use crate::ir::{Intrinsic, Outcome, Ty};

/// What may stand for an operand or the result.
#[derive(Clone, Copy)]
enum Slot {
    Void,
    Bool,
    Int,
    Float,
    Number,
    Text,
    Array,
    /// The element type of the first operand.
    Element,
    /// The type of the first operand.
    Same,
    /// Text, if the first operand is. In prepared MIR, also another record for a record, another array for an array…
    Alike,
    Promise,
    Promises,
    Handle,
    Any,
}

/// The operands and the result.
fn signature(intrinsic: Intrinsic, operands: usize) -> (&'static [Slot], Slot) {
    use Intrinsic as I;
    use Slot::{Alike, Any, Array, Bool, Element, Float, Handle, Int, Number, Promise, Promises, Same, Text, Void};
    match intrinsic {
        I::ArrayNew | I::ArrayTable => (&[], Array),
        I::ArrayLength | I::ArrayCapacity | I::ArrayIntegerWidth => (&[Array], Int),
        I::ArrayHas | I::ArrayVacant => (&[Array, Int], Bool),
        I::ArrayGet | I::ArrayRemove => (&[Array, Int], Element),
        I::ArraySet | I::ArrayInsert => (&[Array, Int, Element], Void),
        I::ArrayPush => (&[Array, Element], Void),
        I::ArrayPop => (&[Array], Element),
        I::CheckFilled if operands == 1 => (&[Array], Void),
        I::ArrayReserve | I::ArrayTruncate | I::ArrayExtendZeroed | I::ArrayPrefetch | I::CheckFilled => {
            (&[Array, Int], Void)
        }
        I::ArrayExchange => (&[Array, Int, Same, Int], Void),
        I::ArraySwap => (&[Array, Int, Int], Void),
        I::ArrayAppendRange => (&[Array, Same, Int, Int], Void),
        I::StringLength => (&[Text], Int),
        I::StringByte => (&[Text, Int], Int),
        I::StringEquals => (&[Text, Text], Bool),
        I::StringView => (&[Text, Int, Int], Text),
        I::Retype => (&[Any], Alike),
        I::Snapshot => (&[Text], Text),
        I::Detach | I::Clone => (&[Any], Same),
        I::Identical => (&[Any, Same], Bool),
        I::Compare => (&[Number, Same], Int),
        I::Address => (&[Any], Int),
        I::KeepAlive => (&[], Void),
        I::Leftover => (&[Array], Any),
        I::FloatBits | I::Trunc => (&[Float], Int),
        I::FloatFromBits => (&[Int], Float),
        I::Abs | I::Sqrt | I::Floor | I::Ceil | I::Round | I::Sin | I::Cos | I::Tan | I::Atan => (&[Float], Float),
        I::Exp | I::Log | I::Log2 | I::Log10 => (&[Float], Float),
        I::Min | I::Max | I::Atan2 | I::Pow => (&[Float, Float], Float),
        I::TrailingZeros => (&[Int], Int),
        I::Mix | I::ShiftRightUnsigned => (&[Int, Int], Int),
        I::CheckIndex => (&[Int], Void),
        I::AwaitAny => (&[Promises], Int),
        I::AwaitWithin => (&[Promise, Int], Bool),
        I::PromiseToken => (&[Promise], Int),
        I::PromiseTransfer => (&[Promise], Same),
        I::Uncopyable => (&[Any], Any),
        I::Supervise => (&[Handle, Any], Void),
        I::Raise => (&[Text], Void),
        I::Unwinding => (&[], Bool),
        I::Unwound => (&[], Any),
        I::WaitSite => (&[Bool], Void),
    }
}

/// The one form of MIR that may have this intrinsic, unless both may.
fn form(intrinsic: Intrinsic) -> Option<Phase> {
    use Intrinsic as I;
    match intrinsic {
        I::ArrayIntegerWidth | I::Detach | I::Clone | I::Snapshot => Some(Phase::Source),
        I::ArrayTable | I::StringView | I::Leftover => Some(Phase::Prepared),
        I::CheckFilled | I::Identical | I::KeepAlive | I::Raise | I::Unwinding | I::Unwound | I::WaitSite => {
            Some(Phase::Prepared)
        }
        _ => None,
    }
}

impl Verifier<'_> {
    pub(super) fn intrinsic(&self, intrinsic: Intrinsic, operands: &[&Ty], result: &Ty) -> Verdict {
        if let Some(form) = form(intrinsic).filter(|&form| form != self.phase) {
            return self.only_in(form, &format!("`{}`", intrinsic.name()));
        }
        let (slots, gives) = signature(intrinsic, operands.len());
        if intrinsic == Intrinsic::ArrayTable {
            require(!operands.is_empty(), "a table with no elements")?;
            return operands.iter().try_for_each(|ty| self.agree(ty, self.element_of(result)?));
        }
        let takes_any_number = intrinsic == Intrinsic::KeepAlive;
        require(operands.len() == slots.len() || takes_any_number, "the wrong number of operands")?;
        let mut all = operands.iter().copied().zip(slots).chain([(result, &gives)]);
        all.try_for_each(|(ty, slot)| match slot {
            Slot::Void => self.agree(ty, &Ty::Unit),
            Slot::Bool => self.agree(ty, &Ty::Bool),
            Slot::Int => self.agree(ty, &Ty::INT),
            Slot::Float => self.agree(ty, &Ty::Float),
            Slot::Number => self.is_among(ty, &[Ty::INT, Ty::Float], "a number"),
            Slot::Text => self.agree(ty, &Ty::String),
            Slot::Array => self.element_of(ty).map(drop),
            Slot::Element => self.agree(ty, self.element_of(operands[0])?),
            Slot::Same => self.agree(ty, operands[0]),
            Slot::Alike if self.phase == Phase::Prepared && discriminant(ty) == discriminant(operands[0]) => Ok(()),
            Slot::Alike => self.agree(ty, &Ty::String).and(self.agree(operands[0], &Ty::String)),
            Slot::Promise => self.promised(ty).map(drop),
            Slot::Promises => self.promised(self.element_of(ty)?).map(drop),
            Slot::Handle => self.state_of(ty).map(drop),
            Slot::Any => Ok(()),
        })
    }

    pub(super) fn element_of<'t>(&self, array: &'t Ty) -> Result<&'t Ty, String> {
        if let Ty::Array(element) = array { Ok(element) } else { self.misfit(array, "an array") }
    }

    pub(super) fn promised<'t>(&self, promise: &'t Ty) -> Result<&'t Outcome, String> {
        if let Ty::Promise(outcome) = promise { Ok(outcome) } else { self.misfit(promise, "a promise") }
    }

    pub(super) fn state_of<'t>(&self, handle: &'t Ty) -> Result<&'t Ty, String> {
        if let Ty::Handle(state) = handle { Ok(state) } else { self.misfit(handle, "a service's handle") }
    }
}
