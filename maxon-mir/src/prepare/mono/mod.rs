//! Monomorphisation: makes one function for each [`Instance`] that the program reaches.
//!
//! An instance is keyed by *concrete* source types, which still tell an enum from an integer. What goes into
//! the new program are *erased* types, which say only how a value is laid out.

#[cfg(feature = "lower")]
pub(crate) mod again;
mod body;
mod clones;
mod cycles;
mod decisions;
mod dispatch;
mod entries;
mod types;

use std::collections::{BTreeMap, VecDeque};

use maxon_syntax::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::ir::{
    Builder, Call, Code, Function, FunctionId, FunctionRef, Global, GlobalId, Operand, Origin, Outcome, Place, Program,
    RequirementId, Rvalue, TerminatorKind, Ty,
};
use types::Types;

/// The most functions that a program may need.
const MOST_INSTANCES: usize = 2_000_000;

/// A function that the prepared program needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Instance {
    /// A declared function at concrete type arguments.
    Declared(FunctionRef),
    /// The same, where the parameters at these positions are text that it must copy if it keeps it.
    Copying(FunctionRef, Vec<usize>),
    /// A body that does nothing but call a function of the runtime, so that it can be a value.
    Forwarder(FunctionRef),
    /// The deep copy of a concrete type.
    Clone(Ty),
    /// Calls the witness for the dynamic type of its first argument. The parameters and outcome are erased.
    Dispatch(RequirementId, Vec<Ty>, Outcome),
    /// What a coroutine or task runs: it owns its arguments, and calls this prepared function.
    Task(FunctionId),
    /// What restarts a supervised service: it calls this prepared factory on clones of arguments of these concrete types.
    Restart(FunctionId, Vec<Ty>),
    /// What a message runs: it owns its arguments, and calls the handler. The concrete error is the reply's.
    Message(FunctionRef, Option<Ty>),
    /// Gives `stopped` at a reply's concrete error type.
    Stopped(Ty),
}

struct Mono<'a> {
    source: &'a Program,
    facts: &'a Facts,
    types: Types<'a>,
    output: Program,
    instances: FxHashMap<Instance, FunctionId>,
    pending: VecDeque<(Instance, FunctionId)>,
    /// The functions that switch over the dynamic types, with how many of those their bodies cover.
    switches: Vec<(Instance, FunctionId, Option<usize>)>,
    globals: BTreeMap<GlobalId, GlobalId>,
    holdings: cycles::Holdings,
    /// The user's code on whose behalf instances are being made.
    cause: Span,
    error: Option<Diagnostic>,
}

pub(super) fn run(source: &Program, facts: &Facts) -> Result<Program, Box<Diagnostic>> {
    let mut mono = Mono::new(source, facts);
    mono.instantiate_program()?;
    mono.output.is_hosted = source.is_hosted;
    mono.output.counts_functions = !mono.holdings.closures.is_empty();
    mono.output.startup = mono.startup();
    let Mono { mut output, types, .. } = mono;
    (output.adts, output.dynamic_types) = types.finish();
    let written =
        source.functions.values().filter(|function| function.origin == Origin::User && function.body().is_some());
    output.source_functions = written.map(|function| (function.span, function.name.clone())).collect();
    output.source_functions.sort();
    Ok(output)
}

impl<'a> Mono<'a> {
    fn new(source: &'a Program, facts: &'a Facts) -> Mono<'a> {
        Mono {
            source,
            facts,
            types: Types::new(source),
            output: Program::default(),
            instances: FxHashMap::default(),
            pending: VecDeque::new(),
            switches: Vec::new(),
            globals: BTreeMap::new(),
            holdings: cycles::Holdings::default(),
            cause: Span::default(),
            error: None,
        }
    }

    /// Makes all that the entry point and the globals need, and checks what may hold what.
    fn instantiate_program(&mut self) -> Result<(), Box<Diagnostic>> {
        let source = self.source;
        self.output.entry = source.entry.map(|entry| self.need(Instance::Declared(entry.into())));
        for (id, _) in
            source.globals.iter().filter(|(_, global)| global.origin == Origin::User && global.initializer.is_some())
        {
            self.global(id);
        }
        self.drain()?;
        if let Some(error) = self.holdings.check(source, &mut self.types) {
            return Err(Box::new(error));
        }
        Ok(())
    }

    /// The function for an instance. It has its signature at once, and its body later.
    fn need(&mut self, instance: Instance) -> FunctionId {
        if let Some(&id) = self.instances.get(&instance) {
            return id;
        }
        let signature = self.signature(&instance);
        let id = self.output.functions.alloc(signature);
        self.instances.insert(instance.clone(), id);
        match instance {
            Instance::Dispatch(..) | Instance::Clone(Ty::Dynamic(_)) => self.switches.push((instance, id, None)),
            _ => self.pending.push_back((instance, id)),
        }
        id
    }

    fn drain(&mut self) -> Result<(), Box<Diagnostic>> {
        loop {
            while let Some((instance, id)) = self.pending.pop_front() {
                self.output.functions[id].code = self.code(&instance, id);
                if self.types.overflowed() || self.instances.len() > MOST_INSTANCES {
                    self.error = Some(types::endless_instantiation(self.cause));
                }
                if let Some(error) = self.error.take() {
                    return Err(Box::new(error));
                }
            }
            let known = Some(self.types.dynamic().len());
            let stale: Vec<usize> = (0..self.switches.len()).filter(|&index| self.switches[index].2 != known).collect();
            if stale.is_empty() {
                return Ok(());
            }
            for index in stale {
                self.switches[index].2 = known;
                self.pending.push_back((self.switches[index].0.clone(), self.switches[index].1));
            }
        }
    }

    fn signature(&mut self, instance: &Instance) -> Function {
        match instance {
            Instance::Declared(function) | Instance::Forwarder(function) => self.declared_signature(function),
            Instance::Copying(function, _) => {
                let declared = self.declared_signature(function);
                Function { instance: format!("{}[copying]", declared.instance), ..declared }
            }
            Instance::Clone(ty) => {
                let erased = self.types.erase(ty);
                self.helper(format!("{}.clone", self.source.type_name(ty)), vec![erased.clone()], erased, None)
            }
            Instance::Dispatch(requirement, params, outcome) => {
                let name = self.source.requirements[*requirement].name.clone();
                self.helper(name, params.clone(), outcome.value.clone(), outcome.error.clone())
            }
            Instance::Task(target) => entries::owning(&self.output.functions[*target], "task", 0),
            Instance::Restart(factory, args) => {
                entries::owning(&self.output.functions[*factory], "restart", args.len())
            }
            Instance::Message(handler, error) => {
                let error = error.as_ref().map(|error| self.types.erase(error));
                let overlaps = self.source.functions[handler.id].overlaps;
                Function { error, overlaps, ..entries::owning(&self.declared_signature(handler), "message", 1) }
            }
            Instance::Stopped(error) => {
                let error = self.types.erase(error);
                self.helper("ServiceError.stopped".into(), Vec::new(), error, None)
            }
        }
    }

    fn code(&mut self, instance: &Instance, id: FunctionId) -> Code {
        let function = &self.output.functions[id];
        let mut builder = Builder::with_params(function.params.iter().map(|param| param.ty.clone()), function.span);
        match instance {
            Instance::Declared(declared) => return self.instantiate(declared, &[], builder),
            Instance::Copying(declared, unowned) => return self.instantiate(declared, unowned, builder),
            Instance::Forwarder(declared) => {
                let target = self.need(Instance::Declared(declared.clone()));
                self.task_entry(&mut builder, target);
            }
            Instance::Clone(ty) => self.derive_clone(&mut builder, ty),
            Instance::Dispatch(requirement, ..) => self.dispatch(&mut builder, *requirement, id),
            Instance::Task(target) => self.task_entry(&mut builder, *target),
            Instance::Restart(factory, args) => self.restart_entry(&mut builder, *factory, args),
            Instance::Message(handler, error) => builder = self.message_entry(id, handler, error.as_ref()),
            Instance::Stopped(error) => self.stopped(&mut builder, error),
        }
        Code::Body(builder.finish())
    }

    fn declared_signature(&mut self, function: &FunctionRef) -> Function {
        let declared = &self.source.functions[function.id];
        let mut erase = |ty: &Ty| self.types.instantiate(ty, &function.type_args);
        let params = declared.params.iter().map(|param| erase(&param.ty)).collect();
        let (result, error) = (erase(&declared.result), declared.error.as_ref().map(erase));
        let arguments: Vec<_> = function.type_args.iter().map(|ty| self.source.type_name(ty)).collect();
        Function {
            instance: if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) },
            origin: declared.origin,
            receiver: declared.receiver,
            is_out_of_line: declared.is_out_of_line,
            captures: declared.captures,
            ..Function::new(&declared.name, declared.span, params, result, error)
        }
    }

    /// The signature of a function that the compiler writes.
    fn helper(&self, name: String, params: Vec<Ty>, result: Ty, error: Option<Ty>) -> Function {
        Function { origin: Origin::Library, ..Function::new(name, self.cause, params, result, error) }
    }

    fn global(&mut self, id: GlobalId) -> GlobalId {
        if let Some(&known) = self.globals.get(&id) {
            return known;
        }
        let declared = &self.source.globals[id];
        declared.initializer.into_iter().for_each(|initializer| _ = self.need(Instance::Declared(initializer.into())));
        let (ty, frozen) = (self.types.instantiate(&declared.ty, &[]), self.facts.lets.frozen.contains(&id));
        let global = Global { ty, frozen, initializer: None, ..declared.clone() };
        let global = self.output.globals.alloc(global);
        self.globals.insert(id, global);
        global
    }

    fn startup(&mut self) -> Option<FunctionId> {
        let span = self.source.globals[*self.globals.keys().next()?].span;
        let mut builder = Builder::new([], span);
        for id in &self.facts.initializers.order {
            let (Some(&global), Some(initializer)) = (self.globals.get(id), self.source.globals[*id].initializer)
            else {
                continue;
            };
            builder.span = self.source.globals[*id].span;
            let call = Call::direct(self.instances[&Instance::Declared(initializer.into())], [], builder.span);
            let value = builder.compute(self.output.globals[global].ty.clone(), Rvalue::Call(call));
            builder.store(Place::Global(global), value);
        }
        builder.terminate(TerminatorKind::Return(Operand::Unit));
        let signature = self.helper("initialize_globals".into(), Vec::new(), Ty::Unit, None);
        Some(self.output.functions.alloc(Function { span, code: Code::Body(builder.finish()), ..signature }))
    }

    /// Reports that the front end left out code that the program reaches.
    fn missing(&mut self, what: &str) {
        let error = Diagnostic::new(
            maxon_syntax::Code::COMPILER_FAULT,
            self.cause,
            format!("the compiler has no code for `{what}`"),
        );
        self.error.get_or_insert(error.with_note("this is a fault in the compiler, not in the program"));
    }
}
