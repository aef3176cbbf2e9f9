//! Checks that a program is well formed: ids in range, types that agree, locals assigned before they are read,
//! and nothing from the wrong phase.

use super::{
    Body, Call, Callee, Function, Id, LocalId, Location, Member, Mode, Operand, Passing, Place, Program, Rvalue,
    StatementKind, Storage, TerminatorKind, Ty,
};
use crate::dataflow::Liveness;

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
/// A description of the fault, naming the function and the location.
pub fn verify(program: &Program, phase: Phase) -> Result<(), String> {
    for function in program.functions.values() {
        let Some(body) = function.body() else { continue };
        Verifier { program, function, body, phase }
            .body()
            .map_err(|fault| format!("in {}{}: {fault}", function.name, function.instance))?;
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    body: &'a Body,
    phase: Phase,
}

type Verdict = Result<(), String>;

fn require(condition: bool, fault: &str) -> Verdict {
    if condition { Ok(()) } else { Err(fault.to_owned()) }
}

impl Verifier<'_> {
    fn body(&self) -> Verdict {
        let body = self.body;
        require(!body.blocks.is_empty(), "no entry block")?;
        require(body.locals.len() >= self.function.params.len(), "fewer locals than parameters")?;
        for block in body.blocks.values() {
            let mut in_range = true;
            block.clone().each_local_mut(|local| in_range &= local.index() < body.locals.len());
            require(in_range, "a local out of range")?;
            for successor in block.terminator.kind.successors() {
                require((1..body.blocks.len()).contains(&successor.index()), "a jump to the entry or out of range")?;
            }
        }
        for local in body.locals.values().filter(|_| self.phase == Phase::Prepared) {
            require(is_concrete(&local.ty), "a source type in prepared MIR")?;
        }
        for at in body.locations() {
            self.location(at).map_err(|fault| format!("b{}[{}]: {fault}", at.block.index(), at.index))?;
        }
        let is_variable = |local: LocalId| {
            local.index() >= self.function.params.len() && body.locals[local].storage == Storage::Value
        };
        match Liveness::of(body, is_variable).at_start(body.entry()).iter().next() {
            Some(local) => Err(format!("%{} may be read before it is assigned", local.index())),
            None => Ok(()),
        }
    }

    fn location(&self, at: Location) -> Verdict {
        if let Some(operation) = self.body.operation(at) {
            return self.rvalue(operation.rvalue, &self.body.locals[operation.target].ty, operation.error.is_some());
        }
        match (self.body.statement(at), self.body.terminator(at)) {
            (Some(StatementKind::Store(place, value)), _) => self.fits(*value, &self.place(*place)?),
            (
                Some(
                    StatementKind::Retain(_)
                    | StatementKind::Release(_)
                    | StatementKind::Poll
                    | StatementKind::Freeze(_),
                ),
                _,
            ) => require(self.phase == Phase::Prepared, "a prepared statement in source MIR"),
            (_, Some(TerminatorKind::Branch { condition, .. })) => self.fits(*condition, &Ty::Bool),
            (_, Some(TerminatorKind::Switch { value, .. })) => self.fits(*value, &Ty::INT),
            (_, Some(TerminatorKind::Return(value))) => self.fits(*value, &self.function.result),
            (_, Some(TerminatorKind::Panic(value))) => self.fits(*value, &Ty::String),
            (_, Some(TerminatorKind::Throw(value))) => {
                self.fits(*value, self.function.error.as_ref().ok_or("a throw in a function that cannot fail")?)
            }
            _ => Ok(()),
        }
    }

    fn rvalue(&self, value: &Rvalue, ty: &Ty, may_fail: bool) -> Verdict {
        match value {
            Rvalue::Use(operand) | Rvalue::Clone(operand) => self.fits(*operand, ty),
            Rvalue::Move(local) => self.fits((*local).into(), ty),
            Rvalue::Load(place) => self.agree(&self.place(*place)?, ty),
            Rvalue::Binary(_, left, right) => self.fits(*left, self.body.type_of(*right)),
            Rvalue::Construct(case, args) => args.iter().zip(0..).try_for_each(|(arg, index)| {
                let field = self.program.member_type(ty, Member { case: *case, index });
                self.fits(arg.value, &field.ok_or("more arguments than fields")?)
            }),
            Rvalue::Call(call) => self.call(call, Some((ty, may_fail))),
            Rvalue::Start(_, call) => self.call(call, None),
            Rvalue::Await(promise) => match &self.body.locals[*promise].ty {
                Ty::Promise(outcome) => require(outcome.error.is_some() == may_fail, "an await with the wrong edges"),
                _ => Err("an await of something that is no promise".into()),
            },
            Rvalue::SizeOf(_) | Rvalue::CountOf(_) => require(self.phase == Phase::Source, "an unresolved constant"),
            _ => Ok(()),
        }
    }

    fn call(&self, call: &Call, outcome: Option<(&Ty, bool)>) -> Verdict {
        let reference = match &call.callee {
            Callee::Function(reference) => reference,
            Callee::Requirement(..) => return require(self.phase == Phase::Source, "an unresolved requirement"),
            Callee::Value(_) => return Ok(()),
        };
        let callee = &self.program.functions[reference.id];
        require(callee.params.len() == call.args.len(), &format!("wrong number of arguments for {}", callee.name))?;
        for (arg, param) in call.args.iter().zip(&callee.params) {
            let expected = param.ty.substitute(&reference.type_args);
            match arg.mode {
                Mode::Address(place) => self.agree(&self.place(place)?, &expected)?,
                _ => {
                    require(param.passing != Passing::Reference, "a value where an address is due")?;
                    self.fits(arg.value, &expected)?;
                }
            }
        }
        let Some((result, may_fail)) = outcome else { return Ok(()) };
        require(callee.error.is_some() == may_fail, &format!("a call of {} with the wrong edges", callee.name))?;
        self.agree(&callee.result.substitute(&reference.type_args), result)
    }

    fn place(&self, place: Place) -> Result<Ty, String> {
        match place {
            Place::Local(local) => Ok(self.body.locals[local].ty.clone()),
            Place::Global(global) => Ok(self.program.globals[global].ty.clone()),
            Place::Field(base, member) => {
                self.program.member_type(&self.body.locals[base].ty, member).ok_or_else(|| "no such field".into())
            }
        }
    }

    fn fits(&self, operand: Operand, ty: &Ty) -> Verdict {
        self.agree(self.body.type_of(operand), ty)
    }

    /// Source types need only be able to agree; prepared types must have one layout.
    fn agree(&self, found: &Ty, expected: &Ty) -> Verdict {
        let is_integer = |ty: &Ty| matches!(ty, Ty::Int(_) | Ty::Adt(..)) && !self.program.is_counted(ty);
        let agrees = found == expected
            || (is_integer(found) && is_integer(expected))
            || (found.is_text() && expected.is_text())
            || (self.phase == Phase::Source && found.may_equal(expected));
        if agrees {
            return Ok(());
        }
        Err(format!("{} where {} is due", self.program.type_name(found), self.program.type_name(expected)))
    }
}

fn is_concrete(ty: &Ty) -> bool {
    match ty {
        Ty::Param(_) | Ty::Count(_) | Ty::Tuple(_) | Ty::Sum(_) | Ty::Dynamic(Some(_)) => false,
        Ty::Adt(_, args) => args.is_empty(),
        _ => ty.children().all(is_concrete),
    }
}
