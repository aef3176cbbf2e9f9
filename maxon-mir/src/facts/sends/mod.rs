//! Which sends are proved never to stop the program with exit 96.
//!
//! Before a value goes to another green thread, the runtime walks it, and stops if a record that can be written has an
//! owner outside it. A send is *proved* if the types rule that out, or if the alias analysis finds every such record to
//! be new and out of anything else's reach.
//!
//! ```text
//! var order = Order{line: Line{}}
//! let line = order.line
//! shop.take(order)            // not proved: `line` is a second owner of `order.line` ...
//! print("{line.count}")       // ... because it is read again
//! ```
//!
//! A proof is only ever a reason to accept or refuse a program. The walk runs all the same.

mod owners;
mod types;

use maxon_syntax::Span;
use petgraph::graph::NodeIndex;
use rayon::prelude::*;

use super::{CallGraph, Facts, Path};
use crate::ir::{Argument, Concurrency, FunctionId, LocalId, Location, Mode, Program, Rvalue, Ty};
use owners::Owners;
use types::Types;

/// One value that crosses to another green thread.
#[derive(Clone, Debug)]
pub struct SendProof {
    /// The function that sends it.
    pub function: FunctionId,
    /// The send, the spawn or the end of the handler.
    pub at: Location,
    /// The expression that gives the value.
    pub span: Span,
    /// The local that holds it.
    pub value: LocalId,
    /// How it crosses.
    pub kind: SendKind,
    /// What could not be ruled out. Without one, the send is proved.
    pub doubt: Option<Doubt>,
}

/// How a value crosses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendKind {
    /// As a message's argument that the sender gives up.
    Move,
    /// As a message's argument that the sender goes on reading.
    Lend,
    /// As the state of a new service.
    Spawn,
    /// As an argument that a supervised service keeps for its restarts.
    Restart,
    /// As a handler's result or error.
    Reply,
}

/// A part of a sent value at which the walk might stop.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// The way to it from the value, which stands as [`Root::Param`](super::Root::Param) 0.
    pub path: Path,
    /// Why it might.
    pub reason: Reason,
}

/// Why a part of a sent value is in doubt.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// A value of this type may be one that cannot leave its green thread, such as a closure or a socket.
    MayBeBound(Ty),
    /// It comes from the caller, a global or the service's state, any of which may go on holding it.
    NotNew,
    /// This local may still own it.
    Named(LocalId),
    /// It has been stored in a record that is not sent, or taken from one.
    HeldElsewhere,
    /// A coroutine that starts here is given a value of such a type, and may still hold it.
    Coroutine(Span),
    /// The alias analysis does not say what the value holds.
    Unknown,
}

impl SendKind {
    /// The word for it in reports.
    pub fn word(self) -> &'static str {
        match self {
            SendKind::Move => "move",
            SendKind::Lend => "lend",
            SendKind::Spawn => "spawn",
            SendKind::Restart => "restart",
            SendKind::Reply => "reply",
        }
    }
}

/// The verdict on every counted value that crosses, in the order of the functions. It analyses the senders again, in
/// more detail than the rules need.
pub fn sends(program: &Program, facts: &Facts) -> Vec<SendProof> {
    let functions: Vec<_> = program.functions.iter().filter(|_| !program.services.is_empty()).map(|it| it.0).collect();
    sends_of(program, facts, &functions)
}

/// The same for some functions only.
pub fn sends_of(program: &Program, facts: &Facts, functions: &[FunctionId]) -> Vec<SendProof> {
    let types = Types::of(program);
    functions.par_iter().flat_map_iter(|&function| prove(program, facts, &types, function)).collect()
}

fn prove(program: &Program, facts: &Facts, types: &Types<'_>, function: FunctionId) -> Vec<SendProof> {
    let Some(body) = program.functions[function].body() else { return Vec::new() };
    let service = program.services.iter().find(|service| service.messages.contains(&function));
    let node: NodeIndex = CallGraph::node(function);
    let (mut owners, mut proofs) = (None, Vec::new());
    for at in body.locations() {
        let rvalue = body.operation(at).map(|operation| operation.rvalue);
        for arg in body.leaving_at(at).into_iter().filter(|_| rvalue.is_some() || service.is_some()) {
            let Some(value) = arg.value.local() else { continue };
            let declared = &body.locals[value].ty;
            if !super::alias::is_tracked(program, declared) {
                continue;
            }
            let mut proof = SendProof { function, at, span: arg.span, value, kind: kind_of(rvalue, arg), doubt: None };
            // A generic handler's reply is walked at the types that the spawns fix.
            for ty in types.instances(declared, service).iter().filter(|ty| !types.is_harmless(ty)) {
                let owners = owners.get_or_insert_with(|| Owners::of(program, facts, types, node));
                proof.doubt = proof.doubt.take().or_else(|| owners.doubt(&proof, ty));
            }
            proofs.push(proof);
        }
    }
    proofs
}

fn kind_of(rvalue: Option<&Rvalue>, arg: Argument) -> SendKind {
    match rvalue {
        None => SendKind::Reply,
        Some(Rvalue::Spawn(_)) => SendKind::Spawn,
        Some(Rvalue::Start(Concurrency::Restart, _)) => SendKind::Restart,
        Some(_) if arg.mode == Mode::Lent => SendKind::Lend,
        Some(_) => SendKind::Move,
    }
}
