//! Checks that each operation has the operands that it needs, and gives what its target holds.

use super::body::BodyVerifier;
use super::{Phase, Verdict, require};
use crate::ir::{
    AdtKind, Argument, BinaryOp, Call, Callee, Concurrency, FunctionRef, LocalId, Message, Mode, Operand, Operation,
    Outcome, Param, Part, Passing, Rvalue, Ty, UnaryOp,
};

/// What a computation must end with: a value of one type, or else perhaps an error of another.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    value: &'a Ty,
    error: Option<&'a Ty>,
}

impl<'a> From<&'a Outcome> for Wanted<'a> {
    fn from(outcome: &'a Outcome) -> Wanted<'a> {
        Wanted { value: &outcome.value, error: outcome.error.as_ref() }
    }
}

impl BodyVerifier<'_> {
    pub fn operation(&self, operation: Operation<'_>) -> Verdict {
        let wanted =
            Wanted { value: self.type_of(operation.target), error: operation.error.map(|it| self.type_of(it)) };
        operation.rvalue.arguments().iter().try_for_each(|arg| self.mode(arg.mode, operation.rvalue))?;
        match operation.rvalue {
            Rvalue::Call(call) => self.call(call, Some(wanted)),
            Rvalue::Await(promise) => self.ends_with(self.promised(self.type_of(*promise))?.into(), wanted),
            Rvalue::Join(task) => {
                let value = &self.promised(self.type_of(*task))?.value;
                self.ends_with(Wanted { value, error: Some(&Ty::INT) }, wanted)
            }
            Rvalue::Request(message) => {
                self.only_in(Phase::Prepared, "a `request`")?;
                require(wanted.error.is_some(), "a `request` without `try`")?;
                self.message(message, Some(wanted))
            }
            _ if wanted.error.is_some() => Err("a `try` of something that cannot fail".into()),
            value => self.rvalue(value, wanted.value),
        }
    }

    /// Checks an operation that cannot fail, whose target has the type `ty`.
    fn rvalue(&self, value: &Rvalue, ty: &Ty) -> Verdict {
        match value {
            Rvalue::Use(operand) => self.fits(*operand, ty),
            Rvalue::Move(local) => self.fits(*local, ty),
            Rvalue::Load(place) => self.agree(&self.place(*place)?, ty),
            Rvalue::Unary(op, operand) => self.unary(*op, self.type_of(*operand), ty),
            Rvalue::Binary(op, left, right) => {
                self.fits(*right, self.type_of(*left))?;
                self.binary(*op, self.type_of(*left), ty)
            }
            Rvalue::Text(_) => self.agree(&Ty::String, ty),
            Rvalue::StaticText(_) => self.only_in(Phase::Prepared, "static text").and(self.agree(&Ty::String, ty)),
            Rvalue::Interpolate(parts) if let [Part::Onto(string), parts @ ..] = &parts[..] => {
                self.only_in(Phase::Prepared, "`onto`").and(self.fits(*string, &Ty::String))?;
                parts.iter().try_for_each(|part| self.part(part)).and(self.agree(&Ty::Unit, ty))
            }
            Rvalue::Interpolate(parts) if let [Part::Continuing(string), parts @ ..] = &parts[..] => {
                self.only_in(Phase::Prepared, "`continuing`").and(self.fits(*string, &Ty::String))?;
                parts.iter().try_for_each(|part| self.part(part)).and(self.agree(&Ty::String, ty))
            }
            Rvalue::Interpolate(parts) => {
                parts.iter().try_for_each(|part| self.part(part)).and(self.agree(&Ty::String, ty))
            }
            Rvalue::Construct(case, args) => self.construct(*case, args, ty),
            Rvalue::Array(items) => {
                let element = self.element_of(ty)?;
                items.iter().try_for_each(|item| self.fits(item.value, element))
            }
            Rvalue::Tag(local) => match self.type_of(*local) {
                Ty::Adt(id, _) if self.program.adts[*id].kind == AdtKind::Union => self.agree(&Ty::INT, ty),
                Ty::Sum(_) | Ty::Dynamic(_) => self.agree(&Ty::INT, ty),
                other => self.misfit(other, "a union"),
            },
            Rvalue::Wrap(operand, tag) => {
                if self.phase == Phase::Prepared {
                    let held = (*tag as usize).checked_sub(1).and_then(|at| self.program.dynamic_types.get(at));
                    self.fits(*operand, &held.ok_or("a tag that no dynamic type has")?.ty)?;
                }
                require(*self.type_of(*operand) != Ty::Unit, "a `wrap` of no value")?;
                if matches!(ty, Ty::Dynamic(_)) { Ok(()) } else { self.misfit(ty, "an interface") }
            }
            Rvalue::Unwrap(local) => {
                self.only_in(Phase::Prepared, "an `unwrap`")?;
                let is_held = self.program.dynamic_types.iter().any(|held| self.agrees(&held.ty, ty));
                require(is_held, "an `unwrap` to a type that is not dynamic")?;
                self.fits(*local, &Ty::Dynamic(None))
            }
            Rvalue::Closure(function, captures) => self.closure(function, captures.iter().map(|&it| it.into()), ty),
            Rvalue::OwningClosure(function, captures) => {
                require(self.program.counts_functions, "an owning closure, but function values are not counted")?;
                self.closure(&(*function).into(), captures.iter().map(|capture| capture.value), ty)
            }
            Rvalue::Clone(operand) => {
                let is_flat = ty.is_text() || matches!(ty, Ty::Array(element) if !self.program.is_counted(element));
                if !is_flat {
                    self.only_in(Phase::Source, "a deep copy")?;
                }
                self.fits(*operand, ty)
            }
            Rvalue::SizeOf(of) | Rvalue::CountOf(of) => {
                self.only_in(Phase::Source, "`sizeof` or `countof`")?;
                self.argument_type(of).and(self.agree(&Ty::INT, ty))
            }
            Rvalue::Intrinsic(intrinsic, operands) => {
                self.intrinsic(*intrinsic, &operands.iter().map(|&it| self.type_of(it)).collect::<Vec<_>>(), ty)
            }
            Rvalue::Start(concurrency, call) => self.start(*concurrency, call, ty),
            Rvalue::Cancel(promise) => self.promised(self.type_of(*promise)).and(self.agree(&Ty::Unit, ty)),
            Rvalue::Spawn(state) => self.fits(state.value, self.state_of(ty)?),
            Rvalue::Send(message) if *ty == Ty::Unit => self.message(message, None),
            Rvalue::Send(message) => self.message(message, Some(self.promised(ty)?.into())),
            Rvalue::Shutdown(handle) => self.state_of(self.type_of(*handle)).and(self.agree(&Ty::Unit, ty)),
            Rvalue::Call(_) | Rvalue::Await(_) | Rvalue::Join(_) | Rvalue::Request(_) => Ok(()),
        }
    }

    fn mode(&self, mode: Mode, of: &Rvalue) -> Verdict {
        match mode {
            Mode::Address(_) => require(matches!(of, Rvalue::Call(_)), "an address that goes to no call"),
            Mode::Lent => require(of.message().is_some(), "a loan that goes to no service"),
            Mode::Owned => self.only_in(Phase::Prepared, "`owned`"),
            Mode::WithConstants => self.only_in(Phase::Prepared, "`with_constants`"),
            Mode::Plain | Mode::UnownedText | Mode::Converted | Mode::Surrendered => Ok(()),
        }
    }

    fn unary(&self, op: UnaryOp, operand: &Ty, result: &Ty) -> Verdict {
        match op {
            UnaryOp::Negate => {
                self.is_among(operand, &[Ty::INT, Ty::Float], "a number").and(self.agree(operand, result))
            }
            UnaryOp::Not => {
                self.is_among(operand, &[Ty::INT, Ty::Bool], "an integer or a `bool`").and(self.agree(operand, result))
            }
            UnaryOp::IntToFloat | UnaryOp::UnsignedToFloat => {
                self.agree(operand, &Ty::INT).and(self.agree(&Ty::Float, result))
            }
            UnaryOp::BoolToInt => self.agree(operand, &Ty::Bool).and(self.agree(&Ty::INT, result)),
        }
    }

    fn binary(&self, op: BinaryOp, operands: &Ty, result: &Ty) -> Verdict {
        use BinaryOp::{Add, And, Divide, Equal, Less, LessEqual, Multiply, NotEqual, Or, Subtract, Xor};
        match op {
            Equal | NotEqual if matches!(operands, Ty::Unit | Ty::Dynamic(_)) => {
                self.misfit(operands, "a scalar or record")
            }
            Equal | NotEqual => Ok(()),
            Less | LessEqual => self.is_among(operands, &[Ty::INT, Ty::Float, Ty::Bool], "a scalar"),
            Add | Subtract | Multiply | Divide => self.is_among(operands, &[Ty::INT, Ty::Float], "a number"),
            And | Or | Xor => self.is_among(operands, &[Ty::INT, Ty::Bool], "an integer or a `bool`"),
            _ => self.agree(operands, &Ty::INT),
        }?;
        self.agree(if op.is_comparison() { &Ty::Bool } else { operands }, result)
    }

    fn part(&self, part: &Part) -> Verdict {
        let value = match part {
            Part::Text(_) => return Ok(()),
            Part::Value(value, _) => value,
            Part::Onto(string) | Part::Continuing(string) => {
                return self
                    .misfit(self.type_of(*string), "a part, since only the first may be `onto` or `continuing`");
            }
        };
        self.is_among(self.type_of(*value), &[Ty::INT, Ty::Float, Ty::Bool, Ty::String], "a scalar or text")
    }

    fn construct(&self, case: u32, args: &[Argument], ty: &Ty) -> Verdict {
        let cases = match ty {
            Ty::Adt(id, _) if !matches!(self.program.adts[*id].kind, AdtKind::Scalar(_)) => {
                self.program.adts[*id].cases.len()
            }
            Ty::Sum(members) => members.len(),
            Ty::Tuple(_) => 1,
            _ => return self.misfit(ty, "a record or union"),
        };
        require((case as usize) < cases, "a case that its type lacks")?;
        let fields = self.program.members(ty).into_iter().filter(|(member, _)| member.case == case);
        let fields: Vec<_> = fields.map(|(_, ty)| Param { ty, passing: Passing::Borrowed }).collect();
        self.arguments(args, &fields, &[])
    }

    fn closure(&self, function: &FunctionRef, captures: impl ExactSizeIterator<Item = Operand>, ty: &Ty) -> Verdict {
        self.type_arguments(function)?;
        let (declared, types) = (&self.program.functions[function.id], &function.type_args);
        let (params, captured) = declared.params.split_at(declared.params.len().saturating_sub(declared.captures));
        require(captures.len() == captured.len(), "the wrong number of captures")?;
        require(declared.error.is_none(), "a function value that can fail")?;
        captures.zip(captured).try_for_each(|(capture, param)| self.fits(capture, &param.ty.substitute(types)))?;
        match ty {
            Ty::Function(shape) if shape.params.len() == params.len() => {
                let found = params.iter().map(|param| &param.ty).chain([&declared.result]);
                found.zip(ty.children()).try_for_each(|(found, due)| self.agree(&found.substitute(types), due))
            }
            _ => self.misfit(ty, "the type of that function"),
        }
    }

    fn start(&self, concurrency: Concurrency, call: &Call, ty: &Ty) -> Verdict {
        require(!matches!(call.callee, Callee::Value(_)), "a `start` of a function value")?;
        match concurrency {
            Concurrency::Restart if self.phase == Phase::Prepared => {
                self.agree(&Ty::INT, ty).and(self.call(call, None))
            }
            // A task fails only to unwind, so its promise has no error.
            Concurrency::Task => {
                self.call(call, Some(Wanted { value: &self.promised(ty)?.value, error: Some(&Ty::INT) }))
            }
            _ => self.call(call, Some(self.promised(ty)?.into())),
        }
    }

    fn call(&self, call: &Call, wanted: Option<Wanted<'_>>) -> Verdict {
        match &call.callee {
            Callee::Function(function) => self.direct_call(function, &call.args, 0, wanted),
            Callee::Value(local) => self.value_call(*local, &call.args, wanted),
            // A requirement has no signature. The types are compared once the call has become a direct one.
            Callee::Requirement(id, ty) => {
                self.only_in(Phase::Source, "a call of a requirement").and(self.ty(ty))?;
                require(!matches!(ty, Ty::Dynamic(_)) || !call.args.is_empty(), "a dynamic call without a receiver")?;
                let mut witnesses =
                    self.program.requirements[*id].witnesses.values().map(|it| &self.program.functions[it.id]);
                let fits = witnesses.all(|witness| witness.params.len() == call.args.len() && witness.captures == 0);
                require(fits, "the wrong number of arguments for a witness")
            }
        }
    }

    /// `args` are for the parameters from position `first` on.
    fn direct_call(
        &self,
        function: &FunctionRef,
        args: &[Argument],
        first: usize,
        wanted: Option<Wanted<'_>>,
    ) -> Verdict {
        self.type_arguments(function)?;
        let (callee, types) = (&self.program.functions[function.id], &function.type_args);
        // Once prepared, a call may pass a closure's captures as its last arguments.
        if callee.captures > 0 {
            self.only_in(Phase::Prepared, "a direct call of a closure")?;
        }
        self.arguments(args, callee.params.get(first..).unwrap_or_default(), types)?;
        let (value, error) = (callee.result.substitute(types), callee.error.as_ref().map(|it| it.substitute(types)));
        wanted.map_or(Ok(()), |wanted| self.ends_with(Wanted { value: &value, error: error.as_ref() }, wanted))
    }

    fn value_call(&self, function: LocalId, args: &[Argument], wanted: Option<Wanted<'_>>) -> Verdict {
        let Ty::Function(shape) = self.type_of(function) else {
            return self.misfit(self.type_of(function), "a function");
        };
        require(args.len() == shape.params.len(), "the wrong number of arguments")?;
        for (arg, param) in args.iter().zip(&shape.params) {
            if let Mode::Address(place) = arg.mode {
                self.agree(&self.place(place)?, param)
            } else {
                self.fits(arg.value, param)
            }?;
        }
        wanted.map_or(Ok(()), |wanted| self.ends_with(Wanted { value: &shape.result, error: None }, wanted))
    }

    /// Without a `reply`, the message is one-way.
    fn message(&self, message: &Message, reply: Option<Wanted<'_>>) -> Verdict {
        let (state, handler) = (self.state_of(self.type_of(message.handle.value))?, &message.handler);
        let declared = &self.program.functions[handler.id];
        let receiver = declared.params.first().ok_or("a message whose handler takes no state")?;
        self.agree(&receiver.ty.substitute(&handler.type_args), state)?;
        if self.phase == Phase::Prepared {
            require(declared.body().is_some(), "a message whose handler has no body")?;
            if let Some(stopped) = message.stopped {
                self.gives(stopped, declared.error.as_ref().unwrap_or(&Ty::INT), "an `or` function")?;
            }
        } else {
            let is_listed = self.program.service(state).is_none_or(|service| service.messages.contains(&handler.id));
            require(is_listed, "a message that its service does not list")?;
        }
        self.direct_call(handler, &message.args, 1, None)?;
        let Some(reply) = reply else { return Ok(()) };
        // The reply's error is that of a stopped service, in a sum with the handler's own if that can fail.
        let is_error_right = match (reply.error, &declared.error) {
            (None, _) => false,
            _ if self.phase == Phase::Prepared => message.stopped.is_some(),
            (Some(Ty::Sum(members)), Some(_)) => members.len() == 2,
            (Some(error), own) => own.is_none() && self.is_integer(error),
        };
        require(is_error_right, "a reply that does not fail as a stopped service does")?;
        self.agree(&declared.result.substitute(&handler.type_args), reply.value)
    }

    fn type_arguments(&self, function: &FunctionRef) -> Verdict {
        if !function.type_args.is_empty() {
            self.only_in(Phase::Source, "type arguments")?;
        }
        function.type_args.iter().try_for_each(|ty| self.argument_type(ty))
    }

    fn arguments(&self, args: &[Argument], params: &[Param], types: &[Ty]) -> Verdict {
        if args.len() != params.len() {
            return Err(format!("the wrong number of arguments: {} for {}", args.len(), params.len()));
        }
        args.iter().zip(params).try_for_each(|(arg, param)| match (arg.mode, param.passing) {
            (Mode::Address(place), Passing::Reference) => self.agree(&self.place(place)?, &param.ty),
            (Mode::Address(_), _) => Err("an address where a value is due".into()),
            (_, Passing::Reference) => Err("a value where an address is due".into()),
            _ => self.fits(arg.value, &param.ty.substitute(types)),
        })
    }

    fn ends_with(&self, found: Wanted<'_>, wanted: Wanted<'_>) -> Verdict {
        match (found.error, wanted.error) {
            (Some(found), Some(wanted)) => self.agree(found, wanted)?,
            (Some(_), None) => return Err("no `try` on something that can fail".into()),
            (None, Some(_)) => return Err("a `try` of something that cannot fail".into()),
            (None, None) => {}
        }
        self.agree(found.value, wanted.value)
    }
}
