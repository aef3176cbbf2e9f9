//! Which functions check the stack on entry, and for how much room.
//!
//! The runtime promises [`GUARANTEE`] bytes to every entry from it and after every check. So only recursive functions
//! need one, and those whose callees could go deeper than that. The check is also where a green thread is preempted.

use maxon_mir::Program;
use maxon_mir::facts::CallGraph;
use maxon_mir::ir::{Body, Call, FunctionId, Id, Intrinsic, Rvalue, StatementKind, Ty};

/// `MX_STACK_GUARANTEE`.
const GUARANTEE: usize = 16_384;
/// A frame larger than this is claimed only after the check, in a function of its own.
const LARGEST_UNGUARDED_FRAME: usize = 4096;
/// Return address, saved registers and outgoing arguments.
const FRAME_OVERHEAD: usize = 128;
/// Two of the largest records or unions that are held by value.
const VALUE_COPY: usize = 64;
/// The most statements that may run, loops aside, between two chances of preemption.
const LONGEST_RUN: usize = 1_000_000;

/// A function's check.
#[derive(Clone, Copy)]
pub(crate) struct Check {
    /// The bytes that it and its unchecked callees may use.
    pub need: usize,
    /// Whether the body is a second C function, which the first calls after the check.
    pub is_separate: bool,
}

/// The checks of a whole program.
pub(crate) struct Plan {
    calls: CallGraph,
    checks: Vec<Option<Check>>,
    /// For each node of the call graph that can reach itself, one node of its cycle.
    cycles: Vec<Option<usize>>,
}

/// What a call costs its caller before the next check.
#[derive(Clone, Copy, Default)]
struct Cost {
    bytes: usize,
    statements: usize,
}

impl Plan {
    pub fn of(program: &Program) -> Plan {
        let calls = CallGraph::of(program);
        let nodes = calls.graph.node_count();
        let (mut costs, mut checks, mut cycles) = (vec![Cost::default(); nodes], vec![None; nodes], vec![None; nodes]);
        let body_of = |node| program.functions[calls.function(node)?].body();
        let frame_size = |body| frame_size(program, body);
        let before_check = |frame: usize| Cost {
            bytes: if frame > LARGEST_UNGUARDED_FRAME { FRAME_OVERHEAD } else { frame },
            statements: 0,
        };
        for component in calls.layers().iter().flatten() {
            let is_recursive = calls.is_recursive(component);
            for &node in component.iter().filter(|_| is_recursive) {
                cycles[node.index()] = Some(component[0].index());
                costs[node.index()] = before_check(body_of(node).map_or(LARGEST_UNGUARDED_FRAME, frame_size));
            }
            for &node in component {
                let frame = body_of(node).map_or(0, frame_size);
                let callees = || calls.callees(node).map(|callee| costs[callee.index()]);
                let bytes = frame + callees().map(|cost| cost.bytes).max().unwrap_or(0);
                let statements = body_of(node).map_or(0, Body::size) + callees().map(|it| it.statements).sum::<usize>();
                let is_checked = is_recursive || bytes > GUARANTEE || statements > LONGEST_RUN;
                costs[node.index()] = if is_checked && body_of(node).is_some() {
                    checks[node.index()] = Some(Check { need: bytes, is_separate: frame > LARGEST_UNGUARDED_FRAME });
                    before_check(frame)
                } else {
                    Cost { bytes, statements }
                };
            }
        }
        Plan { calls, checks, cycles }
    }

    pub fn check(&self, function: FunctionId) -> Option<Check> {
        self.checks[function.index()]
    }

    /// Whether a call in the body of `caller` can lead back to it.
    pub fn recurses(&self, program: &Program, caller: FunctionId, body: &Body, call: &Call) -> bool {
        let cycle = self.cycles[caller.index()];
        cycle.is_some() && cycle == self.cycles[self.calls.callee(program, body, call).index()]
    }
}

/// A bound that holds for a C compiler which gives every variable and compound literal a slot of its own.
fn frame_size(program: &Program, body: &Body) -> usize {
    let is_wide = |ty: &Ty| program.is_by_value(ty);
    let locals = body.locals.values().map(|local| if matches!(local.ty, Ty::Dynamic(_)) { 48 } else { 8 });
    // Wherever such a value is made or read, there may be a temporary and the variables of a helper for it.
    let mut copies = body.locals.values().filter(|local| is_wide(&local.ty)).count();
    copies += body.operations().filter(|operation| is_wide(&body.locals[operation.target].ty)).count();
    body.locations().for_each(|at| body.each_use_at(at, |&it| copies += usize::from(is_wide(&body.locals[it].ty))));
    let operations = body.operations().map(|operation| match operation.rvalue {
        Rvalue::Closure(_, captures) => 2 * (32 + 8 * captures.len()),
        Rvalue::OwningClosure(_, captures) => 16 * captures.len(),
        Rvalue::Send(message) | Rvalue::Request(message) => 32 + 64 * message.args.len(),
        Rvalue::Call(call) => 8 * call.args.len().saturating_sub(4),
        Rvalue::Intrinsic(Intrinsic::StringView, _) => 128,
        Rvalue::Intrinsic(Intrinsic::ArrayTable, items) if items.iter().all(|it| it.is_finite_constant()) => 0,
        Rvalue::Intrinsic(Intrinsic::ArrayTable, items) => 96 + VALUE_COPY / 2 * items.len(),
        Rvalue::Spawn(_) => 64,
        Rvalue::Start(..) | Rvalue::Await(_) | Rvalue::Join(_) => 32,
        _ => 0,
    });
    let loans = body.statements().map(|statement| match &statement.kind {
        StatementKind::Freeze(loan) => 48 * (loan.roots.len() + loan.viewers.len()),
        _ => 0,
    });
    FRAME_OVERHEAD + copies * VALUE_COPY + locals.chain(operations).chain(loans).sum::<usize>()
}
