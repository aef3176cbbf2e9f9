//! Runs a search once where the source runs it twice, as when a map is read and then written at one key.
//!
//! A *search* is a function that loops, changes nothing and gives a number or a `bool`. Given the same arguments, and with
//! no write in between, it gives the same answer:
//!
//! ```text
//! first = call find(table, key)               first = call find(table, key)
//! …                                     →     …
//! second = call find(table, key)              second = first
//! ```

use smallvec::SmallVec;

use crate::ir::{
    BinaryOp, Body, Code, Function, FunctionId, Id, Intrinsic, LocalId, Location, Member, Mode, Operand, Place, Rvalue,
    StatementKind, Storage, Ty,
};

/// How many results are remembered at once.
const MOST_KNOWN: usize = 24;

/// What a call of a function may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conduct {
    Anything,
    /// It changes nothing, and its result depends on nothing but its arguments and what they lead to.
    OnlyReads,
    Searches,
}

impl Conduct {
    pub fn of_declared(function: &Function) -> Conduct {
        let Code::Runtime(runtime) = &function.code else { return Conduct::Anything };
        let is_pure = !(runtime.effect || runtime.waits || runtime.needs_os || runtime.foreign.is_some());
        if is_pure && runtime.writes.is_empty() && runtime.assigns.is_empty() {
            Conduct::OnlyReads
        } else {
            Conduct::Anything
        }
    }

    /// `known` has the conduct of every function that the body calls.
    pub fn of(function: &Function, body: &Body, known: &[Conduct]) -> Conduct {
        let gives_scalar = function.error.is_none() && matches!(function.result, Ty::Int(_) | Ty::Bool);
        match body.locations().all(|at| only_reads(body, known, at)) {
            false => Conduct::Anything,
            true if gives_scalar && body.blocks_in_loops().contains(&true) => Conduct::Searches,
            true => Conduct::OnlyReads,
        }
    }
}

/// A check may panic, but would then have done so the first time.
fn only_reads(body: &Body, known: &[Conduct], at: Location) -> bool {
    let Some(operation) = body.operation(at) else {
        return matches!(body.statement(at), None | Some(StatementKind::Check(..)));
    };
    match operation.rvalue {
        Rvalue::Call(call) => call.function().is_some_and(|id| known[id.index()] != Conduct::Anything),
        Rvalue::Intrinsic(Intrinsic::PromiseToken | Intrinsic::Address | Intrinsic::Leftover, _) => false,
        Rvalue::Intrinsic(intrinsic, _) => intrinsic.is_pure() || intrinsic.may_panic(),
        Rvalue::Use(_) | Rvalue::Load(_) | Rvalue::Unary(..) | Rvalue::Binary(..) | Rvalue::Tag(_) => true,
        Rvalue::Unwrap(_) | Rvalue::Wrap(..) | Rvalue::Construct(..) | Rvalue::Text(_) | Rvalue::Interpolate(_) => true,
        _ => false,
    }
}

/// A way to compute a value from operands.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Copy,
    Field(Member),
    Binary(BinaryOp),
    Element,
    Search(FunctionId),
}

/// A local that still holds what a step gives for these operands.
#[derive(Clone, PartialEq)]
struct Known {
    step: Step,
    operands: SmallVec<[Operand; 2]>,
    local: LocalId,
}

/// The blocks are in reverse postorder. Nothing is known at the head of a loop.
pub(super) fn reuse(body: &mut Body, conducts: &[Conduct]) {
    let predecessors = body.predecessors();
    let (mut at_end, mut repeats) = (Vec::<Vec<Known>>::new(), Vec::new());
    for (block, _) in body.blocks.iter() {
        let mut earlier =
            predecessors[block.index()].iter().map(|from| at_end.get(from.index()).map_or(&[][..], |it| it));
        let mut known = earlier.next().unwrap_or_default().to_vec();
        earlier.for_each(|other| known.retain(|it| other.contains(it)));
        for at in body.locations_in(block) {
            if !only_reads(body, conducts, at) {
                known.clear();
            }
            let Some(operation) = body.operation(at) else { continue };
            let computed = step_of(body, conducts, operation.rvalue).filter(|_| body.statement(at).is_some());
            let mut new = computed.map(|(step, operands)| {
                let operands = operands.into_iter().map(|operand| original(&known, operand)).collect();
                Known { step, operands, local: operation.target }
            });
            if let Some(new) = &mut new
                && let Some(first) = known.iter().find(|it| (it.step, &it.operands) == (new.step, &new.operands))
                && new.step != Step::Copy
            {
                repeats.extend(matches!(new.step, Step::Search(_)).then_some((at, first.local)));
                (new.step, new.operands) = (Step::Copy, [first.local.into()].into_iter().collect());
            }
            for assigned in operation.assigned() {
                known.retain(|it| it.local != assigned && !it.operands.contains(&assigned.into()));
            }
            known.extend(new.filter(|it| !it.operands.contains(&it.local.into())));
            known.drain(..known.len().saturating_sub(MOST_KNOWN));
        }
        at_end.push(known);
    }
    for (at, first) in repeats {
        if let StatementKind::Assign(_, value) = &mut body.blocks[at.block].statements[at.index as usize].kind {
            *value = Rvalue::Use(first.into());
        }
    }
}

/// The earliest operand that is known to have the same value.
fn original(known: &[Known], operand: Operand) -> Operand {
    known.iter().find(|it| it.step == Step::Copy && operand == it.local.into()).map_or(operand, |it| it.operands[0])
}

fn step_of(body: &Body, conducts: &[Conduct], value: &Rvalue) -> Option<(Step, SmallVec<[Operand; 2]>)> {
    let (step, operands): (Step, SmallVec<[Operand; 2]>) = match value {
        Rvalue::Use(copied) => (Step::Copy, [*copied].into_iter().collect()),
        Rvalue::Load(Place::Field(base, member)) => (Step::Field(*member), [(*base).into()].into_iter().collect()),
        Rvalue::Binary(op, left, right) => (Step::Binary(*op), [*left, *right].into()),
        Rvalue::Intrinsic(Intrinsic::ArrayGet, operands) => (Step::Element, operands[..].into()),
        Rvalue::Call(call) if call.args.iter().all(|arg| !matches!(arg.mode, Mode::Address(_))) => {
            let search = call.function().filter(|id| conducts[id.index()] == Conduct::Searches)?;
            (Step::Search(search), call.args.iter().map(|arg| arg.value).collect())
        }
        _ => return None,
    };
    // 0.0 and -0.0 are equal as operands, but are two values.
    let is_plain = |operand: &Operand| match operand {
        Operand::Local(local) => body.locals[*local].storage == Storage::Value,
        constant => !matches!(constant, Operand::Float(_)),
    };
    operands.iter().all(is_plain).then_some((step, operands))
}
