//! Checks that a program is well formed: types that agree, locals assigned before they are read, and nothing from the
//! wrong form of MIR. The later stages rely on all of this, and do not check it again.
//!
//! This file checks the declarations. It does not check that counts balance or that indices are in bounds.

mod body;
mod intrinsics;
mod operations;

use maxon_syntax::{Diagnostic, Span};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Adt, AdtKind, Code, Function, FunctionId, Global, Intrinsic, Passing, Program, Service, Ty};

/// Which of MIR's two forms a program is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// As a front end builds it.
    Source,
    /// Without type parameters, as every pass of [`prepare`](crate::prepare()) leaves it.
    Prepared,
}

/// Finds the first way in which `program` is ill formed.
///
/// # Errors
/// With the position of the fault, where it has one.
pub fn verify(program: &Program, phase: Phase) -> Result<(), Box<Diagnostic>> {
    let verifier = Verifier { program, phase };
    for adt in program.adts.values() {
        verifier.adt(adt).map_err(|fault| report(None, &format!("the type `{}`", adt.name), &fault))?;
    }
    for service in &program.services {
        let name = &program.adts[service.adt].name;
        verifier.service(service).map_err(|fault| report(None, &format!("the service `{name}`"), &fault))?;
    }
    for global in program.globals.values() {
        verifier.global(global).map_err(|fault| report(Some(global.span), &format!("`@{}`", global.name), &fault))?;
    }
    verifier.whole().map_err(|fault| report(None, "this program", &fault))?;
    let function = |function: &Function| {
        let outcome = verifier.signature(function).map_err(|fault| (function.span, fault));
        let outcome = outcome.and_then(|()| function.body().map_or(Ok(()), |body| verifier.body(function, body)));
        outcome
            .err()
            .map(|(span, fault)| report(Some(span), &format!("`{}{}`", function.name, function.instance), &fault))
    };
    program.functions.values().collect::<Vec<_>>().into_par_iter().find_map_first(function).map_or(Ok(()), Err)?;
    verifier.values().map_err(|fault| report(None, "this program", &fault))
}

fn report(span: Option<Span>, subject: &str, fault: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(maxon_syntax::Code::ILL_FORMED_MIR, span, format!("{subject} has {fault}")))
}

/// The error completes the sentence "this has …".
type Verdict = Result<(), String>;

fn require(condition: bool, fault: &str) -> Verdict {
    if condition { Ok(()) } else { Err(fault.to_owned()) }
}

#[derive(Clone, Copy)]
struct Verifier<'a> {
    program: &'a Program,
    phase: Phase,
}

impl Verifier<'_> {
    fn whole(&self) -> Verdict {
        let program = self.program;
        if let Some(entry) = program.entry {
            self.is_run_alone(entry, "an entry point")?;
            let result = &program.functions[entry].result;
            require(*result == Ty::Unit || self.is_integer(result), "an entry point that gives no integer")?;
        }
        if let Some(startup) = program.startup {
            self.only_in(Phase::Prepared, "a startup function")?;
            self.gives(startup, &Ty::Unit, "a startup function")?;
        }
        for &clone in program.clones.values() {
            let Function { params, result, error, .. } = &program.functions[clone];
            let is_clone = matches!(&params[..], [only] if only.ty == *result) && error.is_none();
            require(is_clone, "a clone function that does not take and give its own type")?;
        }
        if program.counts_functions || !program.dynamic_types.is_empty() {
            self.only_in(Phase::Prepared, "counted functions or dynamic types")?;
        }
        if !program.services.is_empty() || !program.requirements.is_empty() || !program.clones.is_empty() {
            self.only_in(Phase::Source, "services, requirements or clone functions")?;
        }
        require(program.services.is_sorted_by(|one, next| one.adt < next.adt), "services repeated or out of order")?;
        let witnesses = program.requirements.values().flat_map(|requirement| requirement.witnesses.values());
        let types = witnesses.flat_map(|witness| witness.type_args.iter());
        types.chain(program.dynamic_types.iter().map(|it| &it.ty)).try_for_each(|ty| self.argument_type(ty))
    }

    /// For a program whose bodies are well formed.
    fn values(&self) -> Verdict {
        let listed = &self.program.by_value;
        if listed.is_empty() {
            return Ok(());
        }
        self.only_in(Phase::Prepared, "a type that is held by value")?;
        let allowed = self.program.types_by_value(|id| listed.contains_key(&id));
        match listed.iter().find(|(id, contents)| allowed.get(id) != Some(contents)) {
            Some((&id, _)) => Err(format!("a type `{}` that cannot be such a value", self.program.adts[id].name)),
            None => Ok(()),
        }
    }

    fn adt(&self, adt: &Adt) -> Verdict {
        match adt.kind {
            AdtKind::Union => require(!adt.cases.is_empty(), "no case")?,
            AdtKind::Record | AdtKind::Scalar(_) => require(adt.cases.len() == 1, "other than one case")?,
        }
        let mut cases = FxHashSet::default();
        for case in &adt.cases {
            let mut fields = FxHashSet::default();
            require(cases.insert(&case.name), "two cases with one name")?;
            require(case.fields.iter().all(|field| fields.insert(&field.name)), "two fields with one name")?;
        }
        adt.fields().try_for_each(|field| self.ty(&field.ty))
    }

    fn service(&self, service: &Service) -> Verdict {
        let takes_state = |&handler: &FunctionId| {
            let handler = &self.program.functions[handler];
            matches!(handler.params.first().map(|param| &param.ty), Some(Ty::Adt(adt, _)) if *adt == service.adt)
                && handler.captures == 0
        };
        require(service.messages.iter().all(takes_state), "a handler that does not take its state first")
    }

    fn global(&self, global: &Global) -> Verdict {
        self.ty(&global.ty)?;
        match global.initializer {
            None => Ok(()),
            Some(initializer) => {
                self.only_in(Phase::Source, "an initialiser")?;
                self.gives(initializer, &global.ty, "an initialiser")
            }
        }
    }

    /// Checks a function that nothing gives arguments to.
    fn is_run_alone(&self, function: FunctionId, role: &str) -> Verdict {
        require(self.program.functions[function].params.is_empty(), &format!("{role} with parameters"))
    }

    /// Checks a function that takes nothing, cannot fail and gives a `result`.
    fn gives(&self, function: FunctionId, result: &Ty, role: &str) -> Verdict {
        self.is_run_alone(function, role)?;
        require(self.program.functions[function].error.is_none(), &format!("{role} that can fail"))?;
        self.agree(&self.program.functions[function].result, result)
    }

    fn signature(&self, function: &Function) -> Verdict {
        let params: Vec<&Ty> = function.params.iter().map(|param| &param.ty).collect();
        params.iter().copied().chain([&function.result]).chain(&function.error).try_for_each(|ty| self.ty(ty))?;
        require(function.captures <= params.len(), "more captures than parameters")?;
        require(function.captures == 0 || function.body().is_some(), "captures but no body")?;
        if function.unwinds || function.params.iter().any(|param| param.passing != Passing::Borrowed) {
            self.only_in(Phase::Prepared, "`unwinding`, `owned` or `ref`")?;
        }
        match &function.code {
            Code::Body(_) => Ok(()),
            Code::Missing => self.only_in(Phase::Source, "no code"),
            Code::Intrinsic(intrinsic) => {
                self.only_in(Phase::Source, "an intrinsic for a body")?;
                require(function.error.is_none(), "an intrinsic for a body, which cannot fail")?;
                require(*intrinsic != Intrinsic::Snapshot, "`snapshot` for a body, which is no function")?;
                self.intrinsic(*intrinsic, &params, &function.result)
            }
            Code::Runtime(runtime) => {
                let is_name = runtime.symbol.starts_with(|c: char| !c.is_ascii_digit())
                    && runtime.symbol.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                require(is_name, "a symbol that is no name in C")?;
                require(runtime.writes.iter().all(|&index| index < params.len()), "`writes` for no parameter")
            }
        }
    }

    fn only_in(&self, phase: Phase, what: &str) -> Verdict {
        match phase {
            _ if self.phase == phase => Ok(()),
            Phase::Source => Err(format!("{what}, which only source MIR may have")),
            Phase::Prepared => Err(format!("{what}, which only prepared MIR may have")),
        }
    }

    /// Checks the type of a value.
    fn ty(&self, ty: &Ty) -> Verdict {
        let form = match ty {
            Ty::Count(_) => return Err("a number in place of a type".into()),
            Ty::Param(_) | Ty::Tuple(_) | Ty::Sum(_) | Ty::Dynamic(Some(_)) => Phase::Source,
            Ty::Adt(_, args) if !args.is_empty() => Phase::Source,
            Ty::Dynamic(None) => Phase::Prepared,
            _ => self.phase,
        };
        if form != self.phase {
            return self.only_in(form, &format!("the type `{}`", self.program.type_name(ty)));
        }
        ty.children()
            .try_for_each(|inner| if matches!(ty, Ty::Adt(..)) { self.argument_type(inner) } else { self.ty(inner) })
    }

    /// Checks a type argument, which may be a number.
    fn argument_type(&self, ty: &Ty) -> Verdict {
        if matches!(ty, Ty::Count(_)) { self.only_in(Phase::Source, "a number as a type") } else { self.ty(ty) }
    }

    fn is_integer(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Int(_) | Ty::Adt(..)) && !self.program.is_counted(ty)
    }

    /// Source types need only be able to agree; prepared types must have one layout.
    fn agrees(&self, found: &Ty, expected: &Ty) -> bool {
        found == expected
            || (self.is_integer(found) && self.is_integer(expected))
            || (found.is_text() && expected.is_text())
            || (self.phase == Phase::Source && found.may_equal(expected))
    }

    fn agree(&self, found: &Ty, expected: &Ty) -> Verdict {
        if self.agrees(found, expected) {
            return Ok(());
        }
        self.misfit(found, &format!("`{}`", self.program.type_name(expected)))
    }

    /// Checks that `found` is one of `choices`, which the words `due` describe.
    fn is_among(&self, found: &Ty, choices: &[Ty], due: &str) -> Verdict {
        if choices.iter().any(|choice| self.agrees(found, choice)) { Ok(()) } else { self.misfit(found, due) }
    }

    fn misfit<T>(&self, found: &Ty, due: &str) -> Result<T, String> {
        Err(format!("`{}` where {due} is due", self.program.type_name(found)))
    }
}
