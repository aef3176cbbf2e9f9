//! Writes a function's locals and blocks.

use std::fmt::Write;

use super::{Item, Printer, dotted_name, flag, list, name, prefix};
use crate::ir::text::tokens::quoted;
use crate::ir::text::words::Worded;
use crate::ir::{
    AdtKind, Argument, Body, Call, Callee, Check, Format, Id, Loan, LocalId, LocalKind, Message, Mode, Operand, Part,
    Passing, Place, Rvalue, StatementKind, Storage, TerminatorKind, Ty,
};

pub(super) struct BodyPrinter<'a> {
    pub printer: &'a Printer<'a>,
    pub body: &'a Body,
}

impl BodyPrinter<'_> {
    pub fn param(&self, index: usize, passing: Passing) -> String {
        let local = LocalId::at(index);
        let is_cell = self.body.locals[local].storage == Storage::Cell;
        self.declaration(local, LocalKind::Param, [passing.word(), flag(is_cell, Storage::Cell.word())])
    }

    /// The lines between the braces. The first `params` locals are in the signature instead.
    pub fn text(&self, params: usize) -> String {
        let mut text = String::new();
        for (id, local) in self.body.locals.iter().skip(params) {
            _ = writeln!(text, "    {}", self.declaration(id, LocalKind::Temporary, ["", local.storage.word()]));
        }
        for (id, block) in self.body.blocks.iter() {
            _ = writeln!(text, "  b{}:", id.index());
            for statement in &block.statements {
                _ = writeln!(text, "    {}", self.statement(&statement.kind));
            }
            _ = writeln!(text, "    {}", self.terminator(&block.terminator.kind));
        }
        text
    }

    /// `usual` is the kind that goes without saying here, and `words` stand before the type.
    fn declaration(&self, id: LocalId, usual: LocalKind, words: [&str; 2]) -> String {
        let local = &self.body.locals[id];
        let kind = prefix([flag(local.kind != usual, local.kind.word())]);
        format!("{kind}{}: {}{}", self.local(id), prefix(words), self.printer.ty(&local.ty))
    }

    fn statement(&self, statement: &StatementKind) -> String {
        match statement {
            StatementKind::Assign(local, value) => format!("{} = {}", self.local(*local), self.rvalue(value)),
            StatementKind::Store(place, value) => format!("store {} = {}", self.place(*place), self.operand(*value)),
            StatementKind::Check(value, check) => format!("check {} {}", self.operand(*value), condition(check)),
            StatementKind::End(local) => format!("end {}", self.local(*local)),
            StatementKind::Discard { result, acknowledged } => {
                format!("discard {}{}", self.local(*result), flag(*acknowledged, " acknowledged"))
            }
            StatementKind::Retain(local) => format!("retain {}", self.local(*local)),
            StatementKind::Release(local) => format!("release {}", self.local(*local)),
            StatementKind::Poll => "poll".into(),
            StatementKind::Freeze(loan) => {
                let Loan { handler, roots, viewers } = &**loan;
                let roots = list(roots.iter().map(|(root, param)| format!("{}: {}", name(param), self.local(*root))));
                format!("freeze {}({roots}) [{}]", dotted_name(handler), self.locals(viewers))
            }
        }
    }

    fn terminator(&self, terminator: &TerminatorKind) -> String {
        match terminator {
            TerminatorKind::Goto(target) => format!("goto b{}", target.index()),
            TerminatorKind::Branch { condition, then, otherwise } => {
                format!("if {} goto b{} else b{}", self.operand(*condition), then.index(), otherwise.index())
            }
            TerminatorKind::Switch { value, cases, default } => {
                let cases = list(cases.iter().map(|(value, target)| format!("{value}: b{}", target.index())));
                format!("switch {} [{cases}] else b{}", self.operand(*value), default.index())
            }
            TerminatorKind::Try { operation, value, error, success, failure } => format!(
                "try {} -> {} in b{}, else {} in b{}",
                self.rvalue(operation),
                self.local(*value),
                success.index(),
                self.local(*error),
                failure.index()
            ),
            TerminatorKind::Return(value) => format!("return {}", self.operand(*value)),
            TerminatorKind::Throw(value) => format!("throw {}", self.operand(*value)),
            TerminatorKind::Panic(value) => format!("panic {}", self.operand(*value)),
            TerminatorKind::Unreachable => "unreachable".into(),
        }
    }

    fn rvalue(&self, value: &Rvalue) -> String {
        let (printer, on) = (self.printer, |verb: &str, local: &LocalId| format!("{verb} {}", self.local(*local)));
        let applied = |name: &str, operands: &[Operand]| {
            format!("{name}({})", list(operands.iter().map(|&operand| self.operand(operand))))
        };
        match value {
            Rvalue::Use(operand) => self.operand(*operand),
            Rvalue::Move(local) => on("move", local),
            Rvalue::Load(place) => format!("load {}", self.place(*place)),
            Rvalue::Unary(op, operand) => applied(op.word(), &[*operand]),
            Rvalue::Binary(op, left, right) => applied(op.word(), &[*left, *right]),
            Rvalue::Intrinsic(intrinsic, operands) => applied(intrinsic.name(), operands),
            Rvalue::Text(bytes) => quoted(bytes, '"'),
            Rvalue::StaticText(bytes) => format!("static {}", quoted(bytes, '"')),
            Rvalue::Interpolate(parts) => format!("interpolate({})", list(parts.iter().map(|part| self.part(part)))),
            Rvalue::Construct(case, args) => format!("construct #{case}({})", self.arguments(args)),
            Rvalue::Array(args) => format!("[{}]", self.arguments(args)),
            Rvalue::Tag(local) => on("tag", local),
            Rvalue::Wrap(operand, tag) => format!("wrap #{tag} {}", self.operand(*operand)),
            Rvalue::Unwrap(local) => on("unwrap", local),
            Rvalue::Closure(function, captures) => {
                format!("closure {}[{}]", printer.function_ref(function), self.locals(captures))
            }
            Rvalue::OwningClosure(function, captures) => {
                format!("owning closure {}[{}]", printer.function_label(*function), self.arguments(captures))
            }
            Rvalue::Clone(operand) => format!("clone {}", self.operand(*operand)),
            Rvalue::SizeOf(ty) => format!("sizeof {}", printer.ty(ty)),
            Rvalue::CountOf(ty) => format!("countof {}", printer.ty(ty)),
            Rvalue::Call(call) => format!("call {}", self.call(call)),
            Rvalue::Start(concurrency, call) => format!("start {} {}", concurrency.word(), self.call(call)),
            Rvalue::Await(local) => on("await", local),
            Rvalue::Join(local) => on("join", local),
            Rvalue::Cancel(local) => on("cancel", local),
            Rvalue::Spawn(state) => format!("spawn {}", self.argument(state)),
            Rvalue::Send(message) => format!("send {}", self.message(message)),
            Rvalue::Request(message) => format!("request {}", self.message(message)),
            Rvalue::Shutdown(local) => on("shutdown", local),
        }
    }

    fn part(&self, part: &Part) -> String {
        let (operand, Format { width, zero_pad, radix, unsigned, places }) = match part {
            Part::Text(bytes) => return quoted(bytes, '"'),
            Part::Continuing(string) => return format!("continuing {}", self.operand(*string)),
            Part::Onto(string) => return format!("onto {}", self.operand(*string)),
            Part::Value(operand, format) => (self.operand(*operand), *format),
        };
        let width = if width > 0 { format!("width {width}") } else { String::new() };
        let places = places.map(|places| format!("places {places}")).unwrap_or_default();
        let words = [&operand, &width, flag(zero_pad, "zeros"), radix.word(), flag(unsigned, "unsigned"), &places];
        prefix(words).trim_end().into()
    }

    fn call(&self, Call { callee, args }: &Call) -> String {
        let callee = match callee {
            Callee::Function(function) => self.printer.function_ref(function),
            Callee::Requirement(id, ty) => {
                format!("<{}>.{}", self.printer.ty(ty), self.printer.label(Item::Requirement(*id)))
            }
            Callee::Value(local) => self.local(*local),
        };
        format!("{callee}({})", self.arguments(args))
    }

    fn message(&self, Message { handle, handler, args, stopped }: &Message) -> String {
        let stopped = stopped.map(|id| format!(" or {}", self.printer.function_label(id))).unwrap_or_default();
        let handler = self.printer.function_ref(handler);
        format!("{handler}({}) to {}{stopped}", self.arguments(args), self.argument(handle))
    }

    fn arguments(&self, args: &[Argument]) -> String {
        list(args.iter().map(|arg| self.argument(arg)))
    }

    fn argument(&self, arg: &Argument) -> String {
        let word = match arg.mode {
            Mode::Address(place) => return format!("&{}", self.place(place)),
            Mode::Plain => "",
            Mode::UnownedText => "unowned ",
            Mode::Converted => "converted ",
            Mode::Surrendered => "surrender ",
            Mode::Lent => "lend ",
            Mode::Owned => "owned ",
            Mode::WithConstants => "with_constants ",
        };
        format!("{word}{}", self.operand(arg.value))
    }

    fn place(&self, place: Place) -> String {
        let (base, member) = match place {
            Place::Local(local) => return self.local(local),
            Place::Global(global) => return self.printer.label(Item::Global(global)),
            Place::Field(base, member) => (base, member),
        };
        let Ty::Adt(id, _) = &self.body.locals[base].ty else {
            return format!("{}.{}", self.local(base), member.case + member.index);
        };
        let adt = &self.printer.program.adts[*id];
        let case = &adt.cases[member.case as usize];
        let field = name(&case.fields[member.index as usize].name);
        match adt.kind {
            AdtKind::Union => format!("{}.{}.{field}", self.local(base), name(&case.name)),
            _ => format!("{}.{field}", self.local(base)),
        }
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Local(local) => self.local(local),
            Operand::Int(value) => value.to_string(),
            Operand::Float(value) => float(value),
            Operand::Bool(value) => value.to_string(),
            Operand::Unit => "void".into(),
        }
    }

    fn locals(&self, locals: &[LocalId]) -> String {
        list(locals.iter().map(|&local| self.local(local)))
    }

    fn local(&self, local: LocalId) -> String {
        format!("{}%{}", self.body.locals[local].name.as_deref().map(name).unwrap_or_default(), local.index())
    }
}

fn condition(check: &Check) -> String {
    match check {
        Check::IntRange { low, high, alias, .. } => format!("in {}({low} to {high})", dotted_name(alias)),
        Check::FloatRange { low, high, alias, .. } => {
            format!("in {}({} to {})", dotted_name(alias), float(*low), float(*high))
        }
        Check::Divisor => "is divisor".into(),
        Check::Unfrozen => "is unfrozen".into(),
        Check::ShiftCount => "is shift_count".into(),
    }
}

/// An infinity or a NaN is written as its bits.
fn float(value: f64) -> String {
    if value.is_finite() { format!("{value:?}") } else { format!("bits {}", value.to_bits()) }
}
