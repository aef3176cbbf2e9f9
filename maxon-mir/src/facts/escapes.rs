//! Which closures may outlive the variables that they capture.
//!
//! A closure that is only called or passed down can point into the frame that makes it. Any other has to own what it
//! captures. Memory safety rests on telling the two apart, so this uses no alias fact. It follows each closure forward
//! through the text of the program, to every local that may hold it or a record with it inside, and gives up at the
//! first store.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use maxon_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CallGraph, Changes};
use crate::ir::{
    Body, Call, Code, FunctionId, Id, Intrinsic, LocalId, LocalKind, Location, Operation, Origin, Program, Rvalue,
    StatementKind, TerminatorKind, Ty,
};

/// The fate of every closure that cannot stay in its frame.
#[derive(Debug, Default)]
pub struct Escapes {
    fates: BTreeMap<FunctionId, Fate>,
    /// For each closure whose search met only direct calls, the functions that it looked at. While those stay the same,
    /// so does its fate.
    searched: FxHashMap<FunctionId, Vec<FunctionId>>,
}

/// What may happen to a closure. If nothing does, it stays in its frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fate {
    /// Where it may leave its function: by a `return`, a store, a message or `async`.
    pub leaves: Option<Span>,
    /// Where it may be put in something that existed before it, which its captures might reach.
    pub stored: Option<Span>,
    /// A variable may keep it into a later pass of the loop that declares one of its captures.
    pub outlives_pass: bool,
}

impl Escapes {
    pub(super) fn of(program: &Program, calls: &CallGraph, earlier: Option<(&Escapes, &Changes)>) -> Escapes {
        let mut texts = Texts { program, calls, uses: FxHashMap::default(), callers: OnceCell::new(), read: None };
        let mut found = Escapes::default();
        for (maker, body) in calls.bodies_that(program, |skim| skim.takes_address) {
            let loops = OnceCell::new();
            for operation in body.operations() {
                let Rvalue::Closure(closure, captures) = operation.rvalue else { continue };
                if captures.is_empty() || earlier.is_some_and(|earlier| found.take_over(closure.id, earlier).is_some())
                {
                    continue;
                }
                let (in_loop, definitions) = loops.get_or_init(|| (body.blocks_in_loops(), body.definitions()));
                let declared_in_loop =
                    |local: &LocalId| definitions[local.index()].first().is_some_and(|at| in_loop[at.block.index()]);
                let may_hold_itself = captures.iter().any(|&it| may_hold_function(program, &body.locals[it].ty));
                texts.read = Some(vec![maker]);
                let mut fate = Search::new(&mut texts, maker, may_hold_itself).run(operation);
                fate.outlives_pass &= captures.iter().any(declared_in_loop);
                if fate.leaves.is_some() || fate.outlives_pass {
                    found.fates.insert(closure.id, fate);
                }
                found.searched.extend(texts.read.take().map(|read| (closure.id, read)));
            }
        }
        found
    }

    /// Copies what was found for a closure in the program's previous version, if that still holds.
    fn take_over(&mut self, closure: FunctionId, (earlier, changes): (&Escapes, &Changes)) -> Option<()> {
        let old = changes.unchanged(closure.index())?;
        let as_it_is = |old: &FunctionId| changes.new_ids[old.index()].filter(|new| !changes.is_changed[new.index()]);
        self.searched.insert(closure, earlier.searched.get(&old)?.iter().map(as_it_is).collect::<Option<_>>()?);
        self.fates.extend(earlier.fate(old).map(|fate| (closure, fate)));
        Some(())
    }

    /// What may happen to a closure, unless it stays in its frame.
    pub fn fate(&self, closure: FunctionId) -> Option<Fate> {
        self.fates.get(&closure).copied()
    }

    /// Whether every closure stays in its frame.
    pub fn is_empty(&self) -> bool {
        self.fates.is_empty()
    }
}

fn may_hold_function(program: &Program, ty: &Ty) -> bool {
    program.holds(ty, |ty| matches!(ty, Ty::Function(_) | Ty::Param(_) | Ty::Dynamic(_) | Ty::Promise(_)))
}

/// Indexes of the program's text, each made when a search first needs it.
struct Texts<'a> {
    program: &'a Program,
    calls: &'a CallGraph,
    /// For each local of a function, where it is read.
    uses: FxHashMap<FunctionId, Vec<Vec<Location>>>,
    /// For each function, the calls that may run it.
    callers: OnceCell<FxHashMap<FunctionId, Vec<(FunctionId, Location)>>>,
    /// The functions that the present search has looked at, until it comes to depend on the rest of the program.
    read: Option<Vec<FunctionId>>,
}

impl<'a> Texts<'a> {
    fn body(&self, function: FunctionId) -> &'a Body {
        self.program.functions[function].body().expect("a search enters only functions that have a body")
    }

    fn uses(&mut self, function: FunctionId, local: LocalId) -> Vec<Location> {
        self.read.iter_mut().for_each(|read| read.push(function));
        let body = self.body(function);
        let all = self.uses.entry(function).or_insert_with(|| {
            let mut uses = vec![Vec::new(); body.locals.len()];
            body.locations().for_each(|at| body.each_use_at(at, |local| uses[local.index()].push(at)));
            uses
        });
        all[local.index()].clone()
    }

    /// The functions that the call at `at` may run.
    fn targets(&self, caller: FunctionId, at: Location) -> Vec<FunctionId> {
        let Some(node) = self.calls.target(CallGraph::node(caller), at) else { return Vec::new() };
        let candidates = || self.calls.callees(node).filter_map(|target| self.calls.function(target)).collect();
        self.calls.function(node).map_or_else(candidates, |function| vec![function])
    }

    fn callers(&self, callee: FunctionId) -> Vec<(FunctionId, Location)> {
        let all = self.callers.get_or_init(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for (caller, function) in self.program.functions.iter() {
                for at in function.body().into_iter().flat_map(Body::operations).map(|operation| operation.at) {
                    self.targets(caller, at).into_iter().for_each(|it| all.entry(it).or_default().push((caller, at)));
                }
            }
            all
        });
        all.get(&callee).cloned().unwrap_or_default()
    }
}

/// Follows one closure.
struct Search<'t, 'a> {
    texts: &'t mut Texts<'a>,
    maker: FunctionId,
    /// Only a closure that may hold itself is followed on after it has left, to see whether it is stored.
    follows_to_store: bool,
    fate: Fate,
    carriers: FxHashSet<(FunctionId, LocalId)>,
    /// The carriers to look at, each with the last place on the way to it in the user's code.
    pending: Vec<(FunctionId, LocalId, Span)>,
    /// For each function that the closure has been passed down to, the calls that did so.
    passed_down: FxHashMap<FunctionId, Vec<(FunctionId, Location)>>,
    /// The functions that may return it.
    returning: FxHashSet<FunctionId>,
}

impl<'t, 'a> Search<'t, 'a> {
    fn new(texts: &'t mut Texts<'a>, maker: FunctionId, follows_to_store: bool) -> Self {
        let (fate, carriers, pending, passed_down, returning) = Default::default();
        Search { texts, maker, follows_to_store, fate, carriers, pending, passed_down, returning }
    }

    fn run(mut self, made: Operation<'_>) -> Fate {
        self.assign(self.maker, made.target, made.span);
        while let Some((function, carrier, cause)) = self.pending.pop() {
            if self.fate.leaves.is_some() && (self.fate.stored.is_some() || !self.follows_to_store) {
                break;
            }
            let is_users = self.texts.program.functions[function].origin == Origin::User;
            for at in self.texts.uses(function, carrier) {
                self.follow(
                    function,
                    carrier,
                    at,
                    if is_users { self.texts.body(function).span_at(at) } else { cause },
                );
            }
        }
        self.fate
    }

    fn follow(&mut self, function: FunctionId, carrier: LocalId, at: Location, span: Span) {
        let body = self.texts.body(function);
        let Some(operation) = body.operation(at) else {
            return match (body.statement(at), body.terminator(at)) {
                (Some(StatementKind::Store(_, value)), _) if *value == carrier.into() => self.store(span),
                (_, Some(TerminatorKind::Return(_) | TerminatorKind::Throw(_))) => self.give_back(function, span),
                _ => {}
            };
        };
        match operation.rvalue {
            Rvalue::Call(call) => self.pass(function, operation, call, carrier, span),
            Rvalue::Start(_, call) => {
                self.leave(span);
                self.pass(function, operation, call, carrier, span);
            }
            Rvalue::Send(_) | Rvalue::Spawn(_) => self.leave(span),
            Rvalue::Intrinsic(intrinsic, operands) => {
                let positions = (0..operands.len()).filter(|&index| operands[index] == carrier.into());
                positions.for_each(|index| self.intrinsic(function, operation, *intrinsic, index, span));
            }
            Rvalue::Closure(inner, captures) => {
                let first = self.texts.program.functions[inner.id].declared_params().len();
                for (index, _) in (first..).zip(captures).filter(|(_, local)| **local == carrier) {
                    self.carry(inner.id, LocalId::at(index), span);
                }
                self.assign(function, operation.target, span);
            }
            other => {
                self.texts.read.take_if(|_| matches!(other, Rvalue::Clone(_)));
                // A hand-written `clone` may keep a part of the original.
                if matches!(other, Rvalue::Clone(_)) && !self.texts.targets(function, at).is_empty() {
                    self.store(span);
                }
                self.produce(function, operation, span);
            }
        }
    }

    fn pass(&mut self, caller: FunctionId, operation: Operation<'_>, call: &Call, carrier: LocalId, span: Span) {
        // To call a closure hands it to nobody.
        if call.function().is_none() && call.args.iter().all(|arg| arg.value != carrier.into()) {
            return;
        }
        let callees = self.texts.targets(caller, operation.at);
        let program = self.texts.program;
        let is_copy = |id: FunctionId| matches!(program.functions[id].code, Code::Intrinsic(Intrinsic::Clone));
        match (call.function().filter(|&callee| !is_copy(callee)), &mut self.texts.read) {
            (Some(callee), Some(read)) => read.push(callee),
            (_, read) => *read = None,
        }
        if call.function().is_some_and(is_copy) {
            return if callees.iter().all(|&it| is_copy(it)) {
                self.produce(caller, operation, span)
            } else {
                self.store(span)
            };
        }
        for index in (0..call.args.len()).filter(|&index| call.args[index].value == carrier.into()) {
            for &callee in &callees {
                match self.texts.program.functions[callee].code {
                    Code::Body(_) => {
                        self.passed_down.entry(callee).or_default().push((caller, operation.at));
                        self.carry(callee, LocalId::at(index), span);
                        if self.returning.contains(&callee) {
                            self.produce(caller, operation, span);
                        }
                    }
                    Code::Intrinsic(intrinsic) => self.intrinsic(caller, operation, intrinsic, index, span),
                    Code::Runtime(_) => self.store(span),
                    Code::Missing => {}
                }
            }
        }
    }

    fn intrinsic(
        &mut self,
        function: FunctionId,
        operation: Operation<'_>,
        which: Intrinsic,
        index: usize,
        span: Span,
    ) {
        if which.stored_operand() == Some(index) || (which, index) == (Intrinsic::ArrayAppendRange, 1) {
            self.store(span);
        }
        self.produce(function, operation, span);
    }

    /// `function` returns or throws a carrier: to the calls that have passed it down, or else to all of its callers.
    fn give_back(&mut self, function: FunctionId, span: Span) {
        if !self.returning.insert(function) {
            return;
        }
        let is_closure = self.texts.program.functions[function].captures > 0;
        let calls = match self.passed_down.get(&function) {
            Some(calls) if function != self.maker && !is_closure => calls.clone(),
            _ => {
                self.leave(span);
                self.texts.read.take_if(|_| self.follows_to_store);
                if self.follows_to_store { self.texts.callers(function) } else { Vec::new() }
            }
        };
        for (caller, at) in calls {
            self.texts.body(caller).operation(at).into_iter().for_each(|call| self.produce(caller, call, span));
        }
    }

    /// What an operation gives may hold the closure.
    fn produce(&mut self, function: FunctionId, operation: Operation<'_>, span: Span) {
        operation.assigned().for_each(|local| self.assign(function, local, span));
    }

    fn assign(&mut self, function: FunctionId, local: LocalId, span: Span) {
        let body = self.texts.body(function);
        if !may_hold_function(self.texts.program, &body.locals[local].ty) {
            return;
        }
        match body.locals[local].kind {
            LocalKind::Param | LocalKind::Capture { .. } => self.store(span),
            LocalKind::Var if body.operations().filter(|it| it.target == local).count() > 1 => {
                self.fate.outlives_pass = true;
                let captures = |it: Operation<'_>| matches!(it.rvalue, Rvalue::Closure(_, all) if all.contains(&local));
                if body.operations().any(captures) {
                    self.fate.stored.get_or_insert(span);
                }
            }
            _ => {}
        }
        self.carry(function, local, span);
    }

    fn carry(&mut self, function: FunctionId, local: LocalId, span: Span) {
        if self.carriers.insert((function, local)) {
            self.pending.push((function, local, span));
        }
    }

    fn leave(&mut self, span: Span) {
        self.fate.leaves.get_or_insert(span);
    }

    fn store(&mut self, span: Span) {
        self.leave(span);
        self.fate.stored.get_or_insert(span);
    }
}
