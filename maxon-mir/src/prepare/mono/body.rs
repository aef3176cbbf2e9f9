//! Instantiates a declared function's body. At each call, the callee's summary decides which strings are copied and
//! which promises leave their slots.

use maxon_syntax::Span;

use super::cycles::{OwningClosure, Wrapping};
use super::{Instance, Mono, decisions};
use crate::facts::CallGraph;
use crate::ir::{
    Argument, Body, Builder, Call, Callee, Check, Code, Concurrency, Function, FunctionId, FunctionRef, Id, Intrinsic,
    Local, LocalId, LocalKind, Location, Message, Mode, Operand, Origin, Outcome, Place, Receiver, Rvalue, Statement,
    StatementKind, TerminatorKind, Ty,
};

/// One body that is being instantiated.
struct Instantiation<'m, 'a> {
    mono: &'m mut Mono<'a>,
    function: FunctionId,
    generic: &'a Body,
    type_args: &'m [Ty],
    /// The positions of the parameters that hold text which is not theirs.
    unowned: &'m [usize],
    origin: Origin,
    locals: la_arena::Arena<Local>,
    /// The statements of the current block so far.
    statements: Vec<Statement>,
    /// The statement in hand, and its source.
    at: Location,
    span: Span,
}

impl<'a> Mono<'a> {
    /// The code of a declared function. `builder` has its parameters, in case that code has to be written.
    pub(super) fn instantiate(&mut self, function: &FunctionRef, unowned: &[usize], mut builder: Builder) -> Code {
        let declared = &self.source.functions[function.id];
        if declared.origin == Origin::User {
            self.cause = declared.span;
        }
        match &declared.code {
            Code::Body(generic) => Code::Body(self.instantiate_body(function, unowned, generic, declared.origin)),
            Code::Intrinsic(intrinsic) => {
                let operands = builder.body().locals.iter().map(|(param, _)| param.into()).collect();
                let result = self.types.concrete(&declared.result, &function.type_args);
                let value = builder.compute(self.types.erase(&result), self.intrinsic(*intrinsic, operands, &result));
                builder.terminate(TerminatorKind::Return(value.into()));
                Code::Body(builder.finish())
            }
            Code::Runtime(_) => declared.code.clone(),
            Code::Missing => {
                self.missing(&declared.name);
                Code::Missing
            }
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, operands: Vec<Operand>, result: &Ty) -> Rvalue {
        match intrinsic {
            Intrinsic::Clone => self.clone_of(operands[0], result),
            Intrinsic::Detach => Rvalue::Use(operands[0]),
            _ => Rvalue::Intrinsic(intrinsic, operands),
        }
    }

    fn instantiate_body(
        &mut self,
        function: &FunctionRef,
        unowned: &[usize],
        generic: &'a Body,
        origin: Origin,
    ) -> Body {
        let Body { mut locals, mut blocks } = decisions::apply(self.source, self.facts, function.id, generic);
        locals.values_mut().for_each(|local| local.ty = self.types.instantiate(&local.ty, &function.type_args));
        let (at, span) = (Location { block: generic.entry(), index: 0 }, self.cause);
        let (type_args, function, statements) = (&function.type_args, function.id, Vec::new());
        let mut this =
            Instantiation { mono: self, function, generic, type_args, unowned, origin, locals, statements, at, span };
        for (id, block) in blocks.iter_mut() {
            this.at = Location { block: id, index: 0 };
            for statement in std::mem::take(&mut block.statements) {
                this.statement(statement);
                this.at.index += 1;
            }
            if let TerminatorKind::Try { operation, value, error, .. } = &mut block.terminator.kind {
                this.span = block.terminator.span;
                this.rvalue(operation, *value, Some(*error));
            }
            block.statements = std::mem::take(&mut this.statements);
        }
        Body { locals: this.locals, blocks }
    }
}

impl Instantiation<'_, '_> {
    fn concrete(&mut self, ty: &Ty) -> Ty {
        self.mono.types.concrete(ty, self.type_args)
    }

    fn concrete_type_of(&mut self, operand: impl Into<Operand>) -> Ty {
        self.concrete(self.generic.type_of(operand.into()))
    }

    fn function_ref(&mut self, function: &FunctionRef) -> FunctionRef {
        FunctionRef { id: function.id, type_args: self.mono.types.concrete_all(&function.type_args, self.type_args) }
    }

    /// Replaces an operand with the result of an operation on it.
    fn pass_through(&mut self, operand: &mut Operand, operation: impl FnOnce(Operand) -> Rvalue) {
        let Some(local) = operand.local() else { return };
        let result = self.locals.alloc(Local::temporary(self.locals[local].ty.clone(), self.span));
        self.statements.push(Statement::assign(result, operation(*operand), self.span));
        *operand = result.into();
    }

    /// A promise that the user stores leaves whatever held it before.
    fn transfer(&mut self, stored: &mut Operand) {
        if self.origin == Origin::User && stored.local().is_some_and(|local| self.locals[local].ty.is_promise()) {
            self.pass_through(stored, |promise| Rvalue::Intrinsic(Intrinsic::PromiseTransfer, vec![promise]));
        }
    }

    /// Notes that the interface value `target` gets `value`, and gives that value's concrete type.
    fn note_wrapping(&mut self, value: Operand, target: LocalId) -> Ty {
        let (interface, held) = (self.concrete_type_of(target), self.concrete_type_of(value));
        if interface != held {
            let span = if self.origin == Origin::User { self.span } else { self.mono.cause };
            self.mono.holdings.wrappings.push(Wrapping { interface, held: held.clone(), span });
        }
        held
    }

    /// Notes that `value` is stored in `holder`, or through a parameter, in case that puts a closure inside itself.
    fn note_store(&mut self, holder: Option<Operand>, value: Operand) {
        if !self.mono.facts.escapes.is_empty() && !self.is_plain_function(value) {
            let store = (holder.map(|holder| self.concrete_type_of(holder)), self.concrete_type_of(value));
            self.mono.holdings.stores.insert(store);
        }
    }

    /// Whether an operand is a function value that has just been made, and captures nothing.
    fn is_plain_function(&self, value: Operand) -> bool {
        let is_temporary = |local: &LocalId| self.generic.locals[*local].kind == LocalKind::Temporary;
        let Some(local) = value.local().filter(is_temporary) else { return false };
        matches!(self.generic.type_of(value), Ty::Function(_))
            && self
                .generic
                .operations()
                .filter(|it| it.target == local)
                .all(|it| matches!(it.rvalue, Rvalue::Closure(_, all) if all.is_empty()))
    }

    fn note_intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand]) {
        if let Some(stored) = intrinsic.stored_operand() {
            self.note_store(Some(operands[0]), operands[stored]);
        } else if intrinsic == Intrinsic::ArrayAppendRange && !self.mono.facts.escapes.is_empty() {
            let array = self.concrete_type_of(operands[0]);
            self.mono.holdings.stores.extend(array.children().map(|element| (Some(array.clone()), element.clone())));
        }
    }

    /// A closure that may outlive its frame becomes one that owns its captures.
    fn closure(&mut self, function: &FunctionRef, captures: &[LocalId], target: LocalId) -> Rvalue {
        let is_runtime = matches!(self.mono.source.functions[function.id].code, Code::Runtime(_));
        let declared = self.function_ref(function);
        let id = self.mono.need(if is_runtime { Instance::Forwarder(declared) } else { Instance::Declared(declared) });
        let Some(fate) = self.mono.facts.escapes.fate(function.id) else {
            return Rvalue::Closure(id.into(), captures.to_vec());
        };
        let mut held = Vec::new();
        for &local in captures {
            let later = self.generic.operations().filter(|it| it.target == local).skip(1);
            let is_assigned =
                later.filter_map(|it| it.rvalue.copied_local()).any(|it| !self.is_plain_function(it.into()));
            let (ty, kind) = (self.concrete_type_of(local), self.generic.locals[local].kind);
            held.push((ty, is_assigned || kind == LocalKind::Capture { mutable: true }));
        }
        let closure =
            OwningClosure { ty: self.concrete_type_of(target), captures: held, span: self.span, stored: fate.stored };
        self.mono.holdings.closures.push(closure);
        Rvalue::OwningClosure(id, captures.iter().map(|&local| Argument::plain(local, self.span)).collect())
    }

    fn place(&mut self, place: &mut Place) {
        if let Place::Global(global) = place {
            *global = self.mono.global(*global);
        }
    }

    fn statement(&mut self, mut statement: Statement) {
        self.span = statement.span;
        match &mut statement.kind {
            StatementKind::Discard { .. } => return,
            StatementKind::Assign(target, value) => {
                if matches!(self.generic.locals[*target].kind, LocalKind::Param | LocalKind::Capture { .. }) {
                    self.note_store(None, (*target).into());
                }
                self.rvalue(value, *target, None);
            }
            StatementKind::Store(place, value) => {
                if let Place::Field(record, _) = *place {
                    self.note_store(Some(record.into()), *value);
                }
                self.place(place);
                self.transfer(value);
            }
            StatementKind::Check(_, Check::IntRange { parameter, .. } | Check::FloatRange { parameter, .. })
                if let Some((function, local)) = *parameter =>
            {
                *parameter = None;
                let function = &self.mono.source.functions[function];
                statement.span = function.body().map_or(function.span, |body| body.locals[local].span);
            }
            _ => {}
        }
        self.statements.push(statement);
    }

    fn rvalue(&mut self, value: &mut Rvalue, target: LocalId, error: Option<LocalId>) {
        match value {
            Rvalue::Load(place) => self.place(place),
            Rvalue::Construct(_, args) | Rvalue::Array(args) => {
                args.iter_mut().for_each(|arg| self.transfer(&mut arg.value))
            }
            Rvalue::Wrap(operand, tag) => match self.note_wrapping(*operand, target) {
                Ty::Dynamic(_) => *value = Rvalue::Use(*operand),
                ty => *tag = self.mono.types.tag(&ty),
            },
            Rvalue::Use(operand) if matches!(self.locals[target].ty, Ty::Dynamic(_)) => {
                self.note_wrapping(*operand, target);
            }
            Rvalue::Closure(function, captures) => *value = self.closure(function, captures, target),
            Rvalue::Intrinsic(intrinsic, operands) => self.note_intrinsic(*intrinsic, operands),
            Rvalue::Clone(operand) => {
                let ty = self.concrete_type_of(target);
                *value = self.mono.clone_of(*operand, &ty);
            }
            Rvalue::SizeOf(ty) => {
                let ty = self.concrete(ty);
                *value = Rvalue::Use(Operand::Int(self.mono.types.size_of(&ty)));
            }
            Rvalue::CountOf(ty) => {
                *value =
                    Rvalue::Use(Operand::Int(if let Ty::Count(count) = self.concrete(ty) { count as i64 } else { 0 }));
            }
            Rvalue::Call(call) => {
                let code = call.function().map(|id| &self.mono.source.functions[id].code);
                if let Some(Code::Intrinsic(intrinsic)) = code {
                    self.note_intrinsic(*intrinsic, &call.args.iter().map(|arg| arg.value).collect::<Vec<_>>());
                }
                let unowned = self.arguments(call, true);
                if let Some(Code::Intrinsic(Intrinsic::ArrayIntegerWidth)) = code {
                    let array = self.concrete_type_of(call.args[0].value);
                    let width = if let Some(Ty::Int(width)) = array.children().next() { width.bytes() } else { 0 };
                    *value = Rvalue::Use(Operand::Int(width as i64));
                } else if let Some(Code::Intrinsic(intrinsic)) = code {
                    let result = self.concrete_type_of(target);
                    *value = self.mono.intrinsic(*intrinsic, call.args.iter().map(|arg| arg.value).collect(), &result);
                } else {
                    let error = error.map(|error| self.locals[error].ty.clone());
                    self.callee(call, unowned, Outcome { value: self.locals[target].ty.clone(), error });
                }
            }
            Rvalue::Start(concurrency, call) => {
                let Ty::Promise(outcome) = self.locals[target].ty.clone() else { return };
                let types = call.args.iter().map(|arg| self.concrete_type_of(arg.value)).collect();
                let unowned = self.arguments(call, false);
                self.callee(call, unowned, (*outcome).clone());
                let Some(started) = call.function() else { return };
                let entry = if *concurrency == Concurrency::Restart {
                    self.locals[target].ty = Ty::INT;
                    Instance::Restart(started, types)
                } else {
                    Instance::Task(started)
                };
                call.callee = Callee::Function(self.mono.need(entry).into());
            }
            Rvalue::Send(message) => self.message(message, target),
            _ => {}
        }
    }

    /// Copies the text that the callee keeps and the caller does not own. With `may_defer` some is left for the
    /// callee to copy, and their positions are returned.
    fn arguments(&mut self, call: &mut Call, may_defer: bool) -> Vec<usize> {
        let source = self.mono.source;
        let summary = self.mono.facts.call_summary(CallGraph::node(self.function), self.at);
        let callee = call.function().filter(|_| may_defer).map(|id| &source.functions[id]);
        let mut deferred = Vec::new();
        for (index, arg) in call.args.iter_mut().enumerate() {
            let is_unowned = arg.mode == Mode::UnownedText
                || arg.value.local().is_some_and(|local| self.unowned.contains(&local.index()));
            if arg.mode != Mode::Converted {
                arg.mode = Mode::Plain;
            }
            if summary.keeps_param(index) && !summary.rebinds.contains(index as u32) {
                if is_unowned && callee.is_some_and(|callee| only_passes_on(callee, index)) {
                    deferred.push(index);
                } else if is_unowned {
                    self.pass_through(&mut arg.value, Rvalue::Clone);
                }
                self.transfer(&mut arg.value);
            }
        }
        deferred
    }

    fn callee(&mut self, call: &mut Call, unowned: Vec<usize>, outcome: Outcome) {
        let instance = match &call.callee {
            Callee::Value(_) => return,
            Callee::Function(function) if unowned.is_empty() => Instance::Declared(self.function_ref(function)),
            Callee::Function(function) => Instance::Copying(self.function_ref(function), unowned),
            Callee::Requirement(requirement, ty) => match self.concrete(ty) {
                Ty::Dynamic(_) => {
                    let erased = |value: Operand| {
                        value.local().map_or(self.generic.type_of(value), |local| &self.locals[local].ty)
                    };
                    Instance::Dispatch(
                        *requirement,
                        call.args.iter().map(|arg| erased(arg.value).clone()).collect(),
                        outcome,
                    )
                }
                ty => match self.mono.witness(*requirement, &ty) {
                    Some(witness) => Instance::Declared(witness),
                    None => {
                        let source = self.mono.source;
                        return self.mono.missing(&format!(
                            "{} of {}",
                            source.requirements[*requirement].name,
                            source.type_name(&ty)
                        ));
                    }
                },
            },
        };
        call.callee = Callee::Function(self.mono.need(instance).into());
    }

    fn message(&mut self, message: &mut Message, reply: LocalId) {
        if let Some(loan) = decisions::loan(self.mono.source, self.mono.facts, self.function, self.at, message) {
            self.statements.push(Statement { kind: StatementKind::Freeze(Box::new(loan)), span: self.span });
        }
        let error = if let Ty::Promise(outcome) = self.concrete_type_of(reply) { outcome.error.clone() } else { None };
        message.stopped = error.clone().map(|error| self.mono.need(Instance::Stopped(error)));
        let handler = self.function_ref(&message.handler);
        message.handler = self.mono.need(Instance::Message(handler, error)).into();
        message.handle.mode = Mode::Plain;
    }
}

/// Whether a collection's method does nothing with a parameter but pass it to calls that cannot give it back. It can
/// then copy the text itself at the moment it keeps it, which a map seldom does with a key.
fn only_passes_on(method: &Function, index: usize) -> bool {
    let is_library_method = (method.origin, method.receiver) == (Origin::Library, Receiver::Collection);
    let Some(body) = method.body().filter(|_| is_library_method) else { return false };
    body.locations().all(|at| {
        let mut is_read = false;
        body.each_use_at(at, |local| is_read |= local.index() == index);
        !is_read
            || body.operation(at).is_some_and(|operation| {
                matches!(operation.rvalue, Rvalue::Call(_))
                    && matches!(body.locals[operation.target].ty, Ty::Unit | Ty::Bool | Ty::Int(_))
            })
    })
}
