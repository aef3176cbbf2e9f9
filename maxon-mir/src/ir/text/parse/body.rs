//! Reads a function's locals and blocks. Their numbers in the text are only names, and need not be consecutive.

use maxon_syntax::Span;
use rustc_hash::FxHashMap;

use super::line::Line;
use super::names::Names;
use crate::ir::text::tokens::{Kind, Read, fault};
use crate::ir::text::words::Worded;
use crate::ir::{
    AdtKind, Argument, BinaryOp, Block, BlockId, Body, Call, Callee, Check, Format, Id, Intrinsic, Loan, Local,
    LocalId, LocalKind, Member, Message, Mode, Operand, Param, Part, Passing, Place, Program, Rvalue, Statement,
    StatementKind, Storage, Terminator, TerminatorKind, Ty, UnaryOp,
};

pub(super) struct BodyReader<'a> {
    names: &'a Names,
    /// Its types are complete.
    program: &'a Program,
    body: Body,
    locals: FxHashMap<u32, LocalId>,
    blocks: FxHashMap<u32, BlockId>,
}

fn local_token<'l>(line: &mut Line<'l>) -> Read<(Option<&'l str>, u32)> {
    let local =
        line.take(|kind| if let Kind::Local(name, number) = kind { Some((name.as_deref(), *number)) } else { None });
    local.map_or_else(|| line.expected("a local, such as `%1`,"), Ok)
}

fn block_number(line: &mut Line<'_>) -> Option<u32> {
    line.word(|word| word.strip_prefix('b')?.parse().ok())
}

/// The number of the block that this line opens.
fn opened_block(mut line: Line<'_>) -> Option<u32> {
    block_number(&mut line).filter(|_| line.read(|line| line.expect(":")).is_ok())
}

impl<'a> BodyReader<'a> {
    pub fn new(names: &'a Names, program: &'a Program) -> BodyReader<'a> {
        BodyReader { names, program, body: Body::default(), locals: FxHashMap::default(), blocks: FxHashMap::default() }
    }

    pub fn param(&mut self, line: &mut Line<'_>) -> Read<Param> {
        let mut passing = Passing::Borrowed;
        let ty = self.declare(line, LocalKind::Param, |line| {
            passing = line.worded().unwrap_or(passing);
            (passing == Passing::Reference).then_some(Storage::Reference).or_else(|| line.worded())
        })?;
        Ok(Param { ty, passing })
    }

    /// Reads the lines between the braces. `end` is the closing brace.
    pub fn finish(mut self, lines: &[Line<'_>], end: Span) -> Read<Body> {
        let starts: Vec<_> =
            lines.iter().enumerate().filter_map(|(at, line)| Some((at, opened_block(*line)?))).collect();
        let Some(&(first, _)) = starts.first() else { return fault(end, "this function has no block, such as `b0:`") };
        for line in &lines[..first] {
            line.read(|line| self.declare(line, LocalKind::Temporary, Line::worded))?;
        }
        for (index, &(at, number)) in starts.iter().enumerate() {
            if self.blocks.insert(number, BlockId::at(index)).is_some() {
                return fault(lines[at].span(), format!("there is already a block `b{number}`"));
            }
        }
        for (index, &(at, _)) in starts.iter().enumerate() {
            let next = starts.get(index + 1).map_or(lines.len(), |&(next, _)| next);
            let Some((last, others)) = lines[at + 1..next].split_last() else {
                return fault(lines[at].span(), "this block is empty");
            };
            let statement =
                |line: &Line<'_>| Ok(Statement { kind: line.read(|it| self.statement(it))?, span: line.span() });
            let statements = others.iter().map(statement).collect::<Read<_>>()?;
            let terminator = Terminator { kind: last.read(|line| self.terminator(line))?, span: last.span() };
            self.body.blocks.alloc(Block { statements, terminator });
        }
        self.body.sort_blocks();
        Ok(self.body)
    }

    /// Reads `kind name%1: storage type`. Without a kind the local has the `usual` one.
    fn declare<'l>(
        &mut self,
        line: &mut Line<'l>,
        usual: LocalKind,
        storage: impl FnOnce(&mut Line<'l>) -> Option<Storage>,
    ) -> Read<Ty> {
        let (kind, span, (name, number)) = (line.worded().unwrap_or(usual), line.here(), local_token(line)?);
        line.expect(":")?;
        let (storage, ty) = (storage(line).unwrap_or(Storage::Value), self.names.ty(line)?);
        let id = self.body.locals.alloc(Local { name: name.map(Into::into), ty: ty.clone(), kind, span, storage });
        match self.locals.insert(number, id) {
            Some(_) => fault(span, format!("there is already a local `%{number}`")),
            None => Ok(ty),
        }
    }

    fn local(&self, line: &mut Line<'_>) -> Read<LocalId> {
        let (span, (name, number)) = (line.here(), local_token(line)?);
        match self.locals.get(&number) {
            Some(&id) if name.is_none() || name == self.body.locals[id].name.as_deref() => Ok(id),
            _ => fault(span, format!("there is no local `{}%{number}`", name.unwrap_or_default())),
        }
    }

    fn block(&self, line: &mut Line<'_>) -> Read<BlockId> {
        let span = line.here();
        let Some(number) = block_number(line) else { return line.expected("a block, such as `b1`,") };
        self.blocks.get(&number).copied().map_or_else(|| fault(span, format!("there is no block `b{number}`")), Ok)
    }

    fn statement(&self, line: &mut Line<'_>) -> Read<StatementKind> {
        let start = *line;
        if let Some(Kind::Local(..)) = line.peek() {
            return Ok(StatementKind::Assign(self.local(line)?, line.after("=", |line| self.rvalue(line))?));
        }
        Ok(match line.word(Some) {
            Some("store") => StatementKind::Store(self.place(line)?, line.after("=", |line| self.operand(line))?),
            Some("check") => StatementKind::Check(self.operand(line)?, self.condition(line)?),
            Some("end") => StatementKind::End(self.local(line)?),
            Some("discard") => {
                StatementKind::Discard { result: self.local(line)?, acknowledged: line.eat("acknowledged") }
            }
            Some("retain") => StatementKind::Retain(self.local(line)?),
            Some("release") => StatementKind::Release(self.local(line)?),
            Some("poll") => StatementKind::Poll,
            Some("freeze") => {
                let root = |line: &mut Line<'_>| {
                    let param = line.name()?;
                    Ok((line.after(":", |line| self.local(line))?, param.into()))
                };
                let (handler, roots) = (line.dotted_name()?.into(), line.list("()", root)?);
                StatementKind::Freeze(Box::new(Loan { handler, roots, viewers: self.captures(line)? }))
            }
            _ => return start.expected("a statement, since the block goes on,"),
        })
    }

    fn condition(&self, line: &mut Line<'_>) -> Read<Check> {
        if line.eat("is") {
            let check = line.word(|word| match word {
                "divisor" => Some(Check::Divisor),
                "unfrozen" => Some(Check::Unfrozen),
                "shift_count" => Some(Check::ShiftCount),
                _ => None,
            });
            return check.map_or_else(|| line.expected("`divisor`, `unfrozen` or `shift_count`"), Ok);
        }
        let (alias, start) = (line.after("in", Line::dotted_name)?.into(), line.here());
        let bounds = (line.after("(", |line| self.operand(line))?, line.after("to", |line| self.operand(line))?);
        line.expect(")")?;
        match bounds {
            (Operand::Int(low), Operand::Int(high)) => Ok(Check::IntRange { low, high, alias, parameter: None }),
            (Operand::Float(low), Operand::Float(high)) => Ok(Check::FloatRange { low, high, alias, parameter: None }),
            _ => fault(line.since(start), "the bounds of a range are two integers or two floats"),
        }
    }

    fn terminator(&self, line: &mut Line<'_>) -> Read<TerminatorKind> {
        let (start, block, local) =
            (*line, |line: &mut Line<'_>| self.block(line), |line: &mut Line<'_>| self.local(line));
        Ok(match line.word(Some) {
            Some("goto") => TerminatorKind::Goto(block(line)?),
            Some("if") => TerminatorKind::Branch {
                condition: self.operand(line)?,
                then: line.after("goto", block)?,
                otherwise: line.after("else", block)?,
            },
            Some("switch") => TerminatorKind::Switch {
                value: self.operand(line)?,
                cases: line.list("[]", |line| Ok((line.integer()?, line.after(":", block)?)))?,
                default: line.after("else", block)?,
            },
            Some("try") => TerminatorKind::Try {
                operation: self.rvalue(line)?,
                value: line.after("->", local)?,
                success: line.after("in", block)?,
                error: line.after(",", |line| line.after("else", local))?,
                failure: line.after("in", block)?,
            },
            Some("return") => TerminatorKind::Return(self.operand(line)?),
            Some("throw") => TerminatorKind::Throw(self.operand(line)?),
            Some("panic") => TerminatorKind::Panic(self.operand(line)?),
            Some("unreachable") => TerminatorKind::Unreachable,
            _ => return start.expected("the end of the block, such as `goto` or `return`,"),
        })
    }

    fn rvalue(&self, line: &mut Line<'_>) -> Read<Rvalue> {
        if let Some(bytes) = line.text() {
            return Ok(Rvalue::Text(bytes.into()));
        }
        if line.sees("[") {
            return self.arguments(line, "[]").map(Rvalue::Array);
        }
        let (start, names) = (*line, self.names);
        Ok(match line.word(Some) {
            None | Some("true" | "false" | "void" | "bits") => {
                *line = start;
                Rvalue::Use(self.operand(line)?)
            }
            Some("move") => Rvalue::Move(self.local(line)?),
            Some("load") => Rvalue::Load(self.place(line)?),
            Some("static") => Rvalue::StaticText(line.text().map_or_else(|| line.expected("text"), Ok)?.into()),
            Some("interpolate") => Rvalue::Interpolate(line.list("()", |line| self.part(line))?),
            Some("construct") => Rvalue::Construct(line.after("#", Line::integer)?, self.arguments(line, "()")?),
            Some("tag") => Rvalue::Tag(self.local(line)?),
            Some("wrap") => {
                let tag = line.after("#", Line::integer)?;
                Rvalue::Wrap(self.operand(line)?, tag)
            }
            Some("unwrap") => Rvalue::Unwrap(self.local(line)?),
            Some("closure") => Rvalue::Closure(names.function_ref(line)?, self.captures(line)?),
            Some("owning") => {
                let function = line.after("closure", |line| names.functions.find(line))?;
                Rvalue::OwningClosure(function, self.arguments(line, "[]")?)
            }
            Some("clone") if !line.sees("(") => Rvalue::Clone(self.operand(line)?),
            Some("sizeof") => Rvalue::SizeOf(names.ty(line)?),
            Some("countof") => Rvalue::CountOf(names.ty(line)?),
            Some("call") => Rvalue::Call(self.call(line)?),
            Some("start") => Rvalue::Start(
                line.worded().map_or_else(|| line.expected("`coroutine`, `task` or `restart`"), Ok)?,
                self.call(line)?,
            ),
            Some("await") => Rvalue::Await(self.local(line)?),
            Some("join") => Rvalue::Join(self.local(line)?),
            Some("cancel") => Rvalue::Cancel(self.local(line)?),
            Some("spawn") => Rvalue::Spawn(self.argument(line)?),
            Some("send") => Rvalue::Send(self.message(line)?),
            Some("request") => Rvalue::Request(self.message(line)?),
            Some("shutdown") => Rvalue::Shutdown(self.local(line)?),
            Some(_) => {
                *line = start;
                self.named_operation(line)?
            }
        })
    }

    /// Reads an operator or an intrinsic, which is written like a call.
    fn named_operation(&self, line: &mut Line<'_>) -> Read<Rvalue> {
        let (start, name) = (line.here(), line.dotted_name()?);
        let (unary, binary, intrinsic) =
            (UnaryOp::from_word(&name), BinaryOp::from_word(&name), Intrinsic::named(&name));
        if (unary, binary, intrinsic) == (None, None, None) {
            return fault(line.since(start), format!("there is no operation `{name}`"));
        }
        match (unary, binary, intrinsic, &line.list("()", |line| self.operand(line))?[..]) {
            (Some(op), _, _, &[operand]) => Ok(Rvalue::Unary(op, operand)),
            (_, Some(op), _, &[left, right]) => Ok(Rvalue::Binary(op, left, right)),
            (_, _, Some(intrinsic), operands) => Ok(Rvalue::Intrinsic(intrinsic, operands.to_vec())),
            _ => fault(line.since(start), format!("`{name}` does not take this number of operands")),
        }
    }

    fn part(&self, line: &mut Line<'_>) -> Read<Part> {
        if let Some(bytes) = line.text() {
            return Ok(Part::Text(bytes.into()));
        }
        if line.eat("onto") {
            return self.operand(line).map(Part::Onto);
        }
        if line.eat("continuing") {
            return self.operand(line).map(Part::Continuing);
        }
        let operand = self.operand(line)?;
        let format = Format {
            width: line.if_after("width", Line::integer)?.unwrap_or(0),
            zero_pad: line.eat("zeros"),
            radix: line.worded().unwrap_or_default(),
            unsigned: line.eat("unsigned"),
            places: line.if_after("places", Line::integer)?,
        };
        Ok(Part::Value(operand, format))
    }

    fn call(&self, line: &mut Line<'_>) -> Read<Call> {
        let callee = if let Some(Kind::Local(..)) = line.peek() {
            Callee::Value(self.local(line)?)
        } else if let Some(ty) = line.if_after("<", |line| self.names.ty(line))? {
            line.expect(">")?;
            Callee::Requirement(line.after(".", |line| self.names.requirements.find(line))?, ty)
        } else {
            Callee::Function(self.names.function_ref(line)?)
        };
        Ok(Call { callee, args: self.arguments(line, "()")? })
    }

    fn message(&self, line: &mut Line<'_>) -> Read<Box<Message>> {
        Ok(Box::new(Message {
            handler: self.names.function_ref(line)?,
            args: self.arguments(line, "()")?,
            handle: line.after("to", |line| self.argument(line))?,
            stopped: line.if_after("or", |line| self.names.functions.find(line))?,
        }))
    }

    fn captures(&self, line: &mut Line<'_>) -> Read<Vec<LocalId>> {
        line.list("[]", |line| self.local(line))
    }

    fn arguments(&self, line: &mut Line<'_>, brackets: &str) -> Read<Vec<Argument>> {
        line.list(brackets, |line| self.argument(line))
    }

    fn argument(&self, line: &mut Line<'_>) -> Read<Argument> {
        let start = line.here();
        if let Some(place) = line.if_after("&", |line| self.place(line))? {
            return Ok(Argument { value: Operand::Unit, mode: Mode::Address(place), span: line.since(start) });
        }
        let mode = line.word(|word| match word {
            "unowned" => Some(Mode::UnownedText),
            "converted" => Some(Mode::Converted),
            "surrender" => Some(Mode::Surrendered),
            "lend" => Some(Mode::Lent),
            "owned" => Some(Mode::Owned),
            "with_constants" => Some(Mode::WithConstants),
            _ => None,
        });
        Ok(Argument { value: self.operand(line)?, mode: mode.unwrap_or(Mode::Plain), span: line.since(start) })
    }

    fn place(&self, line: &mut Line<'_>) -> Read<Place> {
        if line.sees("@") {
            return self.names.global(line).map(Place::Global);
        }
        let (start, base) = (line.here(), self.local(line)?);
        if !line.eat(".") {
            return Ok(Place::Local(base));
        }
        let ty = &self.body.locals[base].ty;
        let member = match ty {
            Ty::Tuple(_) => Some(Member { case: 0, index: line.integer()? }),
            Ty::Sum(_) => Some(Member { case: line.integer()?, index: 0 }),
            Ty::Adt(id, _) => {
                let adt = &self.program.adts[*id];
                let (case, field) = match adt.kind {
                    AdtKind::Union => (line.name()?, line.after(".", Line::name)?),
                    _ => (String::new(), line.name()?),
                };
                (0..).zip(&adt.cases).find(|(_, it)| it.name == case).and_then(|(case, found)| {
                    Some(Member { case, index: found.fields.iter().position(|it| it.name == field)? as u32 })
                })
            }
            _ => None,
        };
        let unknown = || fault(line.since(start), "the type of this local has no such field");
        member.map(|member| Place::Field(base, member)).map_or_else(unknown, Ok)
    }

    fn operand(&self, line: &mut Line<'_>) -> Read<Operand> {
        let constant = line.take(|kind| match *kind {
            Kind::Float(value) => Some(Operand::Float(value)),
            Kind::Word("void") => Some(Operand::Unit),
            Kind::Word(word) => word.parse().ok().map(Operand::Bool),
            _ => None,
        });
        match line.peek() {
            _ if let Some(constant) = constant => Ok(constant),
            _ if line.eat("bits") => line.integer().map(|bits| Operand::Float(f64::from_bits(bits))),
            Some(Kind::Local(..)) => self.local(line).map(Operand::Local),
            Some(Kind::Integer(_)) => line.integer().map(Operand::Int),
            _ => line.expected("a local or a constant"),
        }
    }
}
