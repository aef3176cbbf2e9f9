//! The entry point of a test program, built directly in MIR.
//!
//! The program's one argument has a `1` or a `0` for each test, in source order. It runs those marked `1`, and reports
//! on stderr in records that [`TestEvent::split`] reads back:
//!
//! ```text
//! MARK start TEST NANOS \n      MARK pass TEST NANOS \n      MARK throw TEST NANOS LINE Type.case \n
//! ```

use maxon_mir::Program;
use maxon_mir::ir::{
    BinaryOp, Builder, Call, Code, Format, Function, FunctionId, Id, Intrinsic, LocalId, Member, Operand, Origin, Part,
    Place, RuntimeFunction, Rvalue, TerminatorKind, Ty,
};
use maxon_sema::hir;
use maxon_syntax::Span;

const MARK: &str = "\x1emaxon-test ";

/// Something that a program compiled with [`Entry::Tests`](crate::Entry::Tests) has reported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestEvent<'a> {
    /// The test's position in the HIR's list.
    pub test: usize,
    /// The program's clock.
    pub nanos: u64,
    /// What happened.
    pub kind: TestEventKind<'a>,
    /// What the program wrote from then until its next report.
    pub output: &'a str,
}

/// The kinds of [`TestEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestEventKind<'a> {
    /// The test began.
    Started,
    /// It returned.
    Passed,
    /// An error left it.
    Threw {
        /// The line that it left from.
        line: u32,
        /// The error, as `Type.case`.
        error: &'a str,
    },
}

impl<'a> TestEvent<'a> {
    /// The reports in what a test program wrote to stderr.
    pub fn split(output: &'a str) -> Vec<TestEvent<'a>> {
        let read = |record: &'a str| {
            let (line, output) = record.split_once('\n')?;
            let mut words = line.split(' ');
            let (kind, test, nanos) = (words.next()?, words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            let kind = match kind {
                "start" => TestEventKind::Started,
                "pass" => TestEventKind::Passed,
                _ => TestEventKind::Threw { line: words.next()?.parse().ok()?, error: words.next()? },
            };
            Some(TestEvent { test, nanos, kind, output })
        };
        output.split(MARK).skip(1).filter_map(read).collect()
    }
}

/// Adds the entry point to `program`, which was lowered from the HIR that has `tests`.
pub(crate) fn add(program: &mut Program, tests: &[hir::Test]) {
    let span = Span::default();
    let arguments = runtime(program, "mx_arguments", vec![], Ty::array(Ty::String));
    let reporter = Reporter {
        clock: runtime(program, "mx_clock_nanos", vec![], Ty::INT),
        print: runtime(program, "mx_print_error", vec![Ty::String], Ty::Unit),
    };
    let mut code = Builder::with_params([], span);
    let arguments = call(&mut code, arguments, [], Ty::array(Ty::String));
    let done = code.block();
    let count = code.intrinsic(Ty::INT, Intrinsic::ArrayLength, [arguments.into()]);
    let has_selection = code.binary(BinaryOp::Equal, count, Operand::Int(2));
    code.guard(has_selection, done);
    let selection = code.intrinsic(Ty::String, Intrinsic::ArrayGet, [arguments.into(), Operand::Int(1)]);
    let length = code.intrinsic(Ty::INT, Intrinsic::StringLength, [selection.into()]);
    let is_whole = code.binary(BinaryOp::Equal, length, Operand::Int(tests.len() as i64));
    code.guard(is_whole, done);

    for (index, test) in tests.iter().enumerate() {
        let (function, next) = (FunctionId::at(test.function.index()), code.block());
        let flag = code.intrinsic(Ty::INT, Intrinsic::StringByte, [selection.into(), Operand::Int(index as i64)]);
        let is_selected = code.binary(BinaryOp::Equal, flag, Operand::Int(b'1'.into()));
        code.guard(is_selected, next);
        reporter.report(&mut code, "start", index, &[]);
        let failure = program.functions[function].error.clone().unwrap_or(Ty::Unit);
        let attempt = code.attempt(Rvalue::Call(Call::direct(function, [], span)), Ty::Unit, failure);
        let error = code.compute(Ty::String, Rvalue::Load(Place::Field(attempt.error, Member::field(0))));
        let line = code.compute(Ty::INT, Rvalue::Load(Place::Field(attempt.error, Member::field(1))));
        reporter.report(&mut code, "throw", index, &[line, error]);
        code.goto(next);
        code.enter(attempt.success);
        reporter.report(&mut code, "pass", index, &[]);
        code.enter(next);
    }
    code.enter(done);
    code.terminate(TerminatorKind::Return(Operand::Int(0)));
    let entry = Function::new("tests", span, vec![], Ty::INT, None);
    program.entry =
        Some(program.functions.alloc(Function { origin: Origin::Library, code: Code::Body(code.finish()), ..entry }));
}

struct Reporter {
    clock: FunctionId,
    print: FunctionId,
}

impl Reporter {
    fn report(&self, code: &mut Builder, kind: &str, test: usize, details: &[LocalId]) {
        let text = |text: &str| Part::Text(text.as_bytes().into());
        let now = call(code, self.clock, [], Ty::INT);
        let mut parts = vec![text(&format!("{MARK}{kind} {test}"))];
        for &value in [now].iter().chain(details) {
            parts.extend([text(" "), Part::Value(value.into(), Format::default())]);
        }
        parts.push(text("\n"));
        let record = code.compute(Ty::String, Rvalue::Interpolate(parts));
        call(code, self.print, [record.into()], Ty::Unit);
    }
}

pub(crate) fn runtime(program: &mut Program, symbol: &str, params: Vec<Ty>, result: Ty) -> FunctionId {
    let code = Code::Runtime(RuntimeFunction { symbol: symbol.into(), effect: true, ..RuntimeFunction::default() });
    program.functions.alloc(Function {
        origin: Origin::Library,
        code,
        ..Function::new(symbol, Span::default(), params, result, None)
    })
}

pub(crate) fn call(
    code: &mut Builder,
    function: FunctionId,
    args: impl IntoIterator<Item = Operand>,
    result: Ty,
) -> LocalId {
    code.compute(result, Rvalue::Call(Call::direct(function, args, code.span)))
}
