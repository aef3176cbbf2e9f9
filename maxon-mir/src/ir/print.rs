//! The text form of MIR, for `--emit=mir` and for tests.

use std::fmt::{self, Display, Formatter, Write};

use super::{
    AdtKind, Argument, Body, Call, Callee, Check, Code, Function, FunctionId, FunctionRef, Id, LocalId, Message, Mode,
    Operand, Origin, Part, Passing, Place, Program, Rvalue, StatementKind, Storage, TerminatorKind, Ty, Width,
};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.to_text(|_| String::new()))
    }
}

impl Program {
    /// The text form: the user's functions, then the library's. `remark` adds text after each signature.
    pub fn to_text(&self, remark: impl Fn(FunctionId) -> String) -> String {
        let mut text = String::new();
        for global in self.globals.values().filter(|global| global.origin == Origin::User) {
            let keyword = if global.mutable { "var" } else { "let" };
            text += &format!("{keyword} @{}: {}\n\n", global.name, self.type_name(&global.ty));
        }
        for origin in [Origin::User, Origin::Library] {
            for (id, function) in self.functions.iter().filter(|(_, function)| function.origin == origin) {
                if let Code::Body(body) = &function.code {
                    text += &Printer { program: self, body }.function(function, &remark(id));
                }
            }
        }
        text
    }

    /// A type as the text form and messages spell it.
    pub fn type_name(&self, ty: &Ty) -> String {
        let names = |types: &[Ty], separator| join(types.iter().map(|ty| self.type_name(ty)), separator);
        match ty {
            Ty::Unit => "void".into(),
            Ty::Bool => "bool".into(),
            Ty::Int(Width::I64) => "int".into(),
            Ty::Int(width) => format!("u{}", width.bytes() * 8),
            Ty::Float => "float".into(),
            Ty::String => "String".into(),
            Ty::Character => "Character".into(),
            Ty::Resource => "Resource".into(),
            Ty::SharedResource => "SharedResource".into(),
            Ty::Array(element) => format!("Array<{}>", self.type_name(element)),
            Ty::Adt(id, args) if args.is_empty() => self.adts[*id].name.clone(),
            Ty::Adt(id, args) => format!("{}<{}>", self.adts[*id].name, names(args, ", ")),
            Ty::Tuple(items) => format!("({})", names(items, ", ")),
            Ty::Sum(items) => format!("({})", names(items, " | ")),
            Ty::Function(shape) => format!("fn({}) -> {}", names(&shape.params, ", "), self.type_name(&shape.result)),
            Ty::Dynamic(Some(interface)) => self.interfaces[*interface].name.clone(),
            Ty::Dynamic(None) => "Dynamic".into(),
            Ty::Promise(_) => format!("Promise<{}>", join(ty.children().map(|ty| self.type_name(ty)), ", ")),
            Ty::Handle(state) => format!("{}.handle", self.type_name(state)),
            Ty::Param(index) => format!("T{index}"),
            Ty::Count(count) => count.to_string(),
        }
    }
}

fn join(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}

fn quoted(bytes: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(bytes))
}

struct Printer<'a> {
    program: &'a Program,
    body: &'a Body,
}

impl Printer<'_> {
    fn function(&self, function: &Function, remark: &str) -> String {
        let params = function.params.iter().enumerate().map(|(index, param)| {
            let passing = match param.passing {
                Passing::Borrowed => "",
                Passing::Owned => "owned ",
                Passing::Reference => "ref ",
            };
            format!("{}: {passing}{}", self.local(LocalId::at(index)), self.program.type_name(&param.ty))
        });
        let throws = function.error.as_ref().map(|error| format!(" throws {}", self.program.type_name(error)));
        let mut text = format!(
            "{}{}fn {}{}({}) -> {}{}{remark} {{\n",
            if function.overlaps { "overlapping " } else { "" },
            if function.unwinds { "unwinding " } else { "" },
            function.name,
            function.instance,
            join(params, ", "),
            self.program.type_name(&function.result),
            throws.unwrap_or_default(),
        );
        for (id, local) in self.body.locals.iter().skip(function.params.len()) {
            let storage = match local.storage {
                Storage::Value => "",
                Storage::Cell => "cell ",
                Storage::Reference => "ref ",
            };
            _ = writeln!(text, "    {}: {storage}{}", self.local(id), self.program.type_name(&local.ty));
        }
        for (id, block) in self.body.blocks.iter() {
            _ = writeln!(text, "  b{}:", id.index());
            for statement in &block.statements {
                _ = writeln!(text, "    {}", self.statement(&statement.kind));
            }
            _ = writeln!(text, "    {}", self.terminator(&block.terminator.kind));
        }
        text + "}\n\n"
    }

    fn statement(&self, statement: &StatementKind) -> String {
        match statement {
            StatementKind::Assign(local, value) => format!("{} = {}", self.local(*local), self.rvalue(value)),
            StatementKind::Store(place, value) => format!("store {} = {}", self.place(*place), self.operand(*value)),
            StatementKind::Check(value, check) => {
                let condition = match check {
                    Check::IntRange { low, high, alias } => format!("in {alias} ({low} to {high})"),
                    Check::FloatRange { low, high, alias } => format!("in {alias} ({low:?} to {high:?})"),
                    Check::Divisor => "is a divisor".into(),
                    Check::Unfrozen => "is not frozen".into(),
                    Check::ShiftCount => "is a shift count".into(),
                };
                format!("check {} {condition}", self.operand(*value))
            }
            StatementKind::End(local) => format!("end {}", self.local(*local)),
            StatementKind::Discard { result, .. } => format!("discard {}", self.local(*result)),
            StatementKind::Retain(local) => format!("retain {}", self.local(*local)),
            StatementKind::Release(local) => format!("release {}", self.local(*local)),
            StatementKind::Poll => "poll".into(),
            StatementKind::Freeze(loan) => {
                let roots = join(loan.roots.iter().map(|(root, name)| format!("{name}: {}", self.local(*root))), ", ");
                let viewers = join(loan.viewers.iter().map(|viewer| self.local(*viewer)), ", ");
                format!("freeze {}({roots}) [{viewers}]", loan.handler)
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
                let cases = join(cases.iter().map(|(value, target)| format!("{value}: b{}", target.index())), ", ");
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
        let on = |verb: &str, local: &LocalId| format!("{verb} {}", self.local(*local));
        match value {
            Rvalue::Use(operand) => self.operand(*operand),
            Rvalue::Move(local) => on("move", local),
            Rvalue::Load(place) => format!("load {}", self.place(*place)),
            Rvalue::Unary(op, operand) => format!("{op:?}({})", self.operand(*operand)),
            Rvalue::Binary(op, left, right) => format!("{op:?}({}, {})", self.operand(*left), self.operand(*right)),
            Rvalue::Text(bytes) => quoted(bytes),
            Rvalue::StaticText(bytes) => format!("static {}", quoted(bytes)),
            Rvalue::Interpolate(parts) => {
                let parts = parts.iter().map(|part| match part {
                    Part::Text(bytes) => quoted(bytes),
                    Part::Value(operand, _) => self.operand(*operand),
                });
                format!("interpolate({})", join(parts, ", "))
            }
            Rvalue::Construct(case, args) => format!("construct #{case}({})", self.arguments(args)),
            Rvalue::Array(args) => format!("[{}]", self.arguments(args)),
            Rvalue::Tag(local) => on("tag", local),
            Rvalue::Wrap(operand, tag) => format!("wrap #{tag} {}", self.operand(*operand)),
            Rvalue::Unwrap(local) => on("unwrap", local),
            Rvalue::Closure(function, captures) => {
                let captures = join(captures.iter().map(|local| self.local(*local)), ", ");
                format!("closure {}[{captures}]", self.function_name(function))
            }
            Rvalue::OwningClosure(function, captures) => {
                format!("owning closure {}[{}]", self.function_name(&(*function).into()), self.arguments(captures))
            }
            Rvalue::Clone(operand) => format!("clone {}", self.operand(*operand)),
            Rvalue::SizeOf(ty) => format!("sizeof {}", self.program.type_name(ty)),
            Rvalue::CountOf(ty) => format!("countof {}", self.program.type_name(ty)),
            Rvalue::Intrinsic(intrinsic, operands) => {
                format!("{}({})", intrinsic.name(), join(operands.iter().map(|value| self.operand(*value)), ", "))
            }
            Rvalue::Call(call) => format!("call {}", self.call(call)),
            Rvalue::Start(concurrency, call) => format!("start {concurrency:?} {}", self.call(call)),
            Rvalue::Await(local) => on("await", local),
            Rvalue::Join(local) => on("join", local),
            Rvalue::Cancel(local) => on("cancel", local),
            Rvalue::Spawn(state) => format!("spawn {}", self.operand(state.value)),
            Rvalue::Send(message) => format!("send {}", self.message(message)),
            Rvalue::Request(message) => format!("request {}", self.message(message)),
            Rvalue::Shutdown(local) => on("shutdown", local),
        }
    }

    fn call(&self, call: &Call) -> String {
        let callee = match &call.callee {
            Callee::Function(function) => self.function_name(function),
            Callee::Requirement(requirement, ty) => {
                format!("{} of {}", self.program.requirements[*requirement].name, self.program.type_name(ty))
            }
            Callee::Value(local) => self.local(*local),
        };
        format!("{callee}({})", self.arguments(&call.args))
    }

    fn message(&self, message: &Message) -> String {
        let handle = self.operand(message.handle.value);
        format!("{}({}) to {handle}", self.function_name(&message.handler), self.arguments(&message.args))
    }

    fn function_name(&self, reference: &FunctionRef) -> String {
        let function = &self.program.functions[reference.id];
        if reference.type_args.is_empty() {
            return format!("{}{}", function.name, function.instance);
        }
        format!("{}<{}>", function.name, join(reference.type_args.iter().map(|ty| self.program.type_name(ty)), ", "))
    }

    fn arguments(&self, args: &[Argument]) -> String {
        let args = args.iter().map(|arg| match arg.mode {
            Mode::Address(place) => format!("&{}", self.place(place)),
            Mode::Lent => format!("lend {}", self.operand(arg.value)),
            Mode::Converted => format!("converted {}", self.operand(arg.value)),
            Mode::WithConstants => format!("with_constants {}", self.operand(arg.value)),
            _ => self.operand(arg.value),
        });
        join(args, ", ")
    }

    fn place(&self, place: Place) -> String {
        let (base, member) = match place {
            Place::Local(local) => return self.local(local),
            Place::Global(global) => return format!("@{}", self.program.globals[global].name),
            Place::Field(base, member) => (base, member),
        };
        let Ty::Adt(id, _) = &self.body.locals[base].ty else {
            return format!("{}.{}", self.local(base), member.case + member.index);
        };
        let adt = &self.program.adts[*id];
        let case = &adt.cases[member.case as usize];
        let field = &case.fields[member.index as usize].name;
        match adt.kind {
            AdtKind::Union => format!("{}.{}.{field}", self.local(base), case.name),
            _ => format!("{}.{field}", self.local(base)),
        }
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Local(local) => self.local(local),
            Operand::Int(value) => value.to_string(),
            Operand::Float(value) => format!("{value:?}"),
            Operand::Bool(value) => value.to_string(),
            Operand::Unit => "()".into(),
        }
    }

    fn local(&self, local: LocalId) -> String {
        format!("{}%{}", self.body.locals[local].name.as_deref().unwrap_or_default(), local.index())
    }
}
