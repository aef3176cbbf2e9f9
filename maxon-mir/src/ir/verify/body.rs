//! Checks a body's locals, its statements and the ways between its blocks.

use std::ops::Deref;

use maxon_syntax::Span;
use rustc_hash::FxHashSet;

use super::{Phase, Verdict, Verifier, require};
use crate::dataflow::Liveness;
use crate::ir::{
    Body, Check, Function, Id, Local, LocalId, LocalKind, Location, Operand, Passing, Place, StatementKind, Storage,
    TerminatorKind, Ty,
};

pub(super) struct BodyVerifier<'a> {
    verifier: Verifier<'a>,
    function: &'a Function,
    pub body: &'a Body,
}

impl<'a> Deref for BodyVerifier<'a> {
    type Target = Verifier<'a>;

    fn deref(&self) -> &Verifier<'a> {
        &self.verifier
    }
}

impl Verifier<'_> {
    pub(super) fn body(self, function: &Function, body: &Body) -> Result<(), (Span, String)> {
        let verifier = BodyVerifier { verifier: self, function, body };
        require(!body.blocks.is_empty(), "no entry block")
            .and(require(body.locals.len() >= function.params.len(), "fewer locals than parameters"))
            .map_err(|fault| (function.span, fault))?;
        for (id, local) in body.locals.iter() {
            verifier.local(id, local).map_err(|fault| (local.span, fault))?;
        }
        for block in body.blocks.values() {
            let mut in_range = true;
            block.clone().each_local_mut(|local| in_range &= local.index() < body.locals.len());
            let can_follow = |next: &crate::ir::BlockId| (1..body.blocks.len()).contains(&next.index());
            require(in_range, "a local out of range")
                .and(require(
                    block.terminator.kind.successors().iter().all(can_follow),
                    "a jump to its entry or to no block",
                ))
                .map_err(|fault| (block.terminator.span, fault))?;
        }
        for at in body.locations() {
            verifier.location(at).map_err(|fault| (body.span_at(at), fault))?;
        }
        let is_variable =
            |local: LocalId| local.index() >= function.params.len() && body.locals[local].storage == Storage::Value;
        match Liveness::of(body, is_variable).at_start(body.entry()).iter().next() {
            Some(local) => Err((body.locals[local].span, "a local that may be read before it is assigned".into())),
            None => Ok(()),
        }
    }
}

impl BodyVerifier<'_> {
    fn local(&self, id: LocalId, local: &Local) -> Verdict {
        self.ty(&local.ty)?;
        if local.storage != Storage::Value {
            self.only_in(Phase::Prepared, "a cell or a reference")?;
        }
        let param = self.function.params.get(id.index());
        if self.phase == Phase::Source {
            let is_capture = param.is_some() && id.index() >= self.function.declared_params().len();
            let says_so = matches!(local.kind, LocalKind::Capture { .. });
            require(is_capture == says_so, "a capture that is not marked as one, or the reverse")?;
            require(param.is_some() || local.kind != LocalKind::Param, "a `param` that is none")?;
        }
        let Some(param) = param else { return Ok(()) };
        let is_reference = param.passing == Passing::Reference;
        require(
            is_reference == (local.storage == Storage::Reference),
            "a parameter that is stored unlike it is passed",
        )?;
        self.agree(&local.ty, &param.ty)
    }

    fn location(&self, at: Location) -> Verdict {
        if let Some(terminator) = self.body.terminator(at) {
            self.terminator(terminator)?;
        }
        match self.body.operation(at) {
            Some(operation) => self.operation(operation),
            None => self.body.statement(at).map_or(Ok(()), |statement| self.statement(statement)),
        }
    }

    fn statement(&self, statement: &StatementKind) -> Verdict {
        match statement {
            StatementKind::Assign(..) | StatementKind::End(_) => Ok(()),
            StatementKind::Store(place, value) => self.fits(*value, &self.place(*place)?),
            StatementKind::Check(value, Check::FloatRange { .. }) => self.fits(*value, &Ty::Float),
            StatementKind::Check(value, Check::Unfrozen) => {
                self.only_in(Phase::Prepared, "a check for a frozen record")?;
                match self.body.type_of(*value) {
                    Ty::Adt(..) | Ty::Array(_) | Ty::String | Ty::Character | Ty::Resource => Ok(()),
                    other => self.misfit(other, "a record"),
                }
            }
            StatementKind::Check(value, _) => self.fits(*value, &Ty::INT),
            StatementKind::Discard { .. } => self.only_in(Phase::Source, "a `discard`"),
            StatementKind::Retain(local) | StatementKind::Release(local) => {
                self.only_in(Phase::Prepared, "a count step")?;
                let ty = self.type_of(*local);
                if self.program.is_counted(ty) { Ok(()) } else { self.misfit(ty, "a counted value") }
            }
            StatementKind::Poll => self.only_in(Phase::Prepared, "a `poll`"),
            StatementKind::Freeze(_) => self.only_in(Phase::Prepared, "a `freeze`"),
        }
    }

    fn terminator(&self, terminator: &TerminatorKind) -> Verdict {
        match terminator {
            TerminatorKind::Goto(_) | TerminatorKind::Unreachable => Ok(()),
            TerminatorKind::Branch { condition, .. } => self.fits(*condition, &Ty::Bool),
            TerminatorKind::Switch { value, cases, .. } => {
                let mut seen = FxHashSet::default();
                require(cases.iter().all(|(value, _)| seen.insert(value)), "a switch that lists a value twice")?;
                self.fits(*value, &Ty::INT)
            }
            TerminatorKind::Try { success, failure, .. } => require(success != failure, "a `try` with one way out"),
            TerminatorKind::Return(value) => self.fits(*value, &self.function.result),
            TerminatorKind::Panic(value) => self.fits(*value, &Ty::String),
            TerminatorKind::Throw(value) => {
                self.fits(*value, self.function.error.as_ref().ok_or("a `throw`, but is not declared with `throws`")?)
            }
        }
    }

    pub fn place(&self, place: Place) -> Result<Ty, String> {
        match place {
            Place::Local(local) => {
                self.only_in(Phase::Prepared, "a local as a place")?;
                Ok(self.type_of(local).clone())
            }
            Place::Global(global) => {
                let global = &self.program.globals[global];
                let has_value = global.initializer.is_some() || self.phase == Phase::Prepared;
                require(has_value, "a use of a global without an initialiser").map(|()| global.ty.clone())
            }
            Place::Field(base, member) => {
                self.program.member_type(self.type_of(base), member).ok_or_else(|| "a field that its type lacks".into())
            }
        }
    }

    pub fn type_of(&self, operand: impl Into<Operand>) -> &Ty {
        self.body.type_of(operand.into())
    }

    pub fn fits(&self, operand: impl Into<Operand>, ty: &Ty) -> Verdict {
        self.agree(self.type_of(operand), ty)
    }
}
