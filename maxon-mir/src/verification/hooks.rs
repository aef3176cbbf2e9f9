//! The runtime's `mx_facts_` functions, and the MIR that calls them.

use crate::facts::Selector;
use crate::ir::{
    Argument, BinaryOp, Builder, Call, Code, Function, FunctionId, GlobalId, Id, Intrinsic, Local, LocalId, LocalKind,
    Member, Operand, Origin, Place, Program, RuntimeFunction, Rvalue, Ty,
};

/// One step of a path, as the runtime compares them. It knows only the first two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step(i64);

impl Step {
    /// Ends a path.
    pub const END: Step = Step(0);
    /// Stands for any steps.
    pub const BELOW: Step = Step(1);
    pub const ELEMENT: Step = Step(2);
    pub const OUTCOME: Step = Step(3);

    pub fn param(index: usize) -> Step {
        Step::numbered(4, index as i64)
    }

    pub fn global(global: GlobalId) -> Step {
        Step::numbered(5, global.index() as i64)
    }

    pub fn capture(index: usize) -> Step {
        Step::numbered(6, index as i64)
    }

    pub fn member(Member { case, index }: Member) -> Step {
        Step::numbered(7, i64::from(case) << 24 | i64::from(index))
    }

    fn numbered(kind: i64, number: i64) -> Step {
        Step(number << 3 | kind)
    }

    /// The step that the running program takes for `selector`. It takes none into a coroutine's arguments.
    pub fn of(selector: Selector) -> Option<Step> {
        Some(match selector {
            Selector::Member(member) | Selector::Unseen(member) => Step::member(member),
            Selector::Element | Selector::Removed => Step::ELEMENT,
            Selector::Capture { index, .. } => Step::capture(index as usize),
            Selector::Outcome => Step::OUTCOME,
            Selector::Below => Step::BELOW,
            Selector::Argument(_) => return None,
        })
    }
}

/// Something to tell the runtime.
pub(super) enum Probe {
    /// A call begins. It may write what `paths` lead to from `params`, and `title` names it in a report.
    Enter { function: FunctionId, paths: Vec<Step>, params: Vec<(Step, LocalId)>, title: String },
    /// `value` has been read out of `holder`.
    Read { holder: LocalId, step: Step, value: LocalId },
    /// `value` has come from a global, a capture or a promise. Only a global's is sure to be older than the call.
    Found { step: Step, value: LocalId, is_old: bool },
    /// A value is about to be stored.
    Store(LocalId),
    /// The elements of `source` from `start` to `end` are about to be stored in another array.
    Copy { source: LocalId, start: Operand, end: Operand },
    /// The record that `fields` lead to from `record` is about to be written, at `place`.
    Write { record: LocalId, fields: Vec<(Member, Ty)>, place: String },
    /// The record that `fields` lead to from `left` must not be that of `right`.
    Distinct { left: LocalId, fields: Vec<(Member, Ty)>, right: LocalId, report: String },
}

/// The runtime functions, as the checked program declares them.
pub(super) struct Hooks {
    enter: FunctionId,
    given: FunctionId,
    read: FunctionId,
    found: FunctionId,
    store: FunctionId,
    write: FunctionId,
    distinct: FunctionId,
}

impl Hooks {
    pub fn declare(program: &mut Program) -> Hooks {
        let mut declare = |name: &str, params: &[Ty], result: Ty| {
            let symbol = format!("mx_facts_{name}");
            let signature = Function::new(&symbol, Default::default(), params.into(), result, None);
            let code = Code::Runtime(RuntimeFunction { symbol, effect: true, ..RuntimeFunction::default() });
            program.functions.alloc(Function { origin: Origin::Library, code, ..signature })
        };
        Hooks {
            enter: declare("enter", &[Ty::INT, Ty::array(Ty::INT), Ty::String], Ty::Resource),
            given: declare("given", &[Ty::Resource, Ty::INT, Ty::INT], Ty::Unit),
            read: declare("read", &[Ty::INT, Ty::INT, Ty::INT], Ty::Unit),
            found: declare("found", &[Ty::INT, Ty::INT, Ty::Bool], Ty::Unit),
            store: declare("store", &[Ty::INT], Ty::Unit),
            write: declare("write", &[Ty::INT, Ty::String], Ty::Unit),
            distinct: declare("distinct", &[Ty::INT, Ty::INT, Ty::String], Ty::Unit),
        }
    }

    pub fn write(&self, code: &mut Builder, probe: &Probe) {
        match probe {
            Probe::Enter { function, paths, params, title } => {
                let steps = paths.iter().map(|step| Argument::plain(Operand::Int(step.0), code.span)).collect();
                let (paths, title) = (code.compute(Ty::array(Ty::INT), Rvalue::Array(steps)), text(code, title));
                // A `let` keeps a resource until the function ends, however it ends, and that closes the watch.
                let watch = code.local(Local { kind: LocalKind::Let, ..Local::temporary(Ty::Resource, code.span) });
                let args = [Operand::Int(function.index() as i64), paths.into(), title];
                code.assign(watch, Rvalue::Call(Call::direct(self.enter, args, code.span)));
                for &(step, param) in params {
                    let record = address(code, param);
                    call(code, self.given, [watch.into(), Operand::Int(step.0), record]);
                }
            }
            &Probe::Read { holder, step, value } => {
                let args = [address(code, holder), Operand::Int(step.0), address(code, value)];
                call(code, self.read, args);
            }
            &Probe::Found { step, value, is_old } => {
                let args = [Operand::Int(step.0), address(code, value), Operand::Bool(is_old)];
                call(code, self.found, args);
            }
            &Probe::Store(value) => {
                let record = address(code, value);
                call(code, self.store, [record]);
            }
            &Probe::Copy { source, start, end } => self.copy(code, source, start, end),
            Probe::Write { record, fields, place } => {
                let mut holder = *record;
                for (member, ty) in fields {
                    let value = code.compute(ty.clone(), Rvalue::Load(Place::Field(holder, *member)));
                    self.write(code, &Probe::Read { holder, step: Step::member(*member), value });
                    holder = value;
                }
                let args = [address(code, holder), text(code, place)];
                call(code, self.write, args);
            }
            Probe::Distinct { left, fields, right, report } => {
                let load = |holder, (member, ty): &(Member, Ty)| {
                    code.compute(ty.clone(), Rvalue::Load(Place::Field(holder, *member)))
                };
                let left = fields.iter().fold(*left, load);
                let args = [address(code, left), address(code, *right), text(code, report)];
                call(code, self.distinct, args);
            }
        }
    }

    /// A loop that reads and stores each element, as the copy is about to.
    fn copy(&self, code: &mut Builder, source: LocalId, start: Operand, end: Operand) {
        let element = code.body().locals[source].ty.children().next().cloned().unwrap_or(Ty::Unit);
        let (index, head, done) = (code.compute(Ty::INT, Rvalue::Use(start)), code.block(), code.block());
        code.enter(head);
        let is_inside = code.binary(BinaryOp::Less, index, end);
        code.guard(is_inside, done);
        let (is_vacant, next) =
            (code.intrinsic(Ty::Bool, Intrinsic::ArrayVacant, [source.into(), index.into()]), code.block());
        let is_filled = code.binary(BinaryOp::Equal, is_vacant, Operand::Bool(false));
        code.guard(is_filled, next);
        let value = code.intrinsic(element, Intrinsic::ArrayGet, [source.into(), index.into()]);
        self.write(code, &Probe::Read { holder: source, step: Step::ELEMENT, value });
        self.write(code, &Probe::Store(value));
        code.enter(next);
        code.assign(index, Rvalue::Binary(BinaryOp::Add, index.into(), Operand::Int(1)));
        code.goto(head);
        code.enter(done);
    }
}

fn call<const N: usize>(code: &mut Builder, hook: FunctionId, args: [Operand; N]) {
    code.compute(Ty::Unit, Rvalue::Call(Call::direct(hook, args, code.span)));
}

fn address(code: &mut Builder, value: LocalId) -> Operand {
    code.intrinsic(Ty::INT, Intrinsic::Address, [value.into()]).into()
}

fn text(code: &mut Builder, text: &str) -> Operand {
    code.compute(Ty::String, Rvalue::Text(text.as_bytes().into())).into()
}
