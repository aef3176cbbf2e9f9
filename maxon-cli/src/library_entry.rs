//! The entry point of a C library, built directly in MIR. The runtime runs it once for each call from the host:
//!
//! ```text
//! switch mx_export_index():
//!   0: n = mx_export_take_integer(0)
//!      try result = triple(n) otherwise: mx_export_fail("Type.case")
//!      mx_export_give_integer(result)
//!   1: ...
//! ```
//!
//! So every analysis and pass sees an export as a function that `main` calls.

use maxon_mir::Program;
use maxon_mir::ir::{
    Builder, Call, Code, Function, FunctionId, Id, Local, LocalId, LocalKind, Operand, Origin, Part, Rvalue,
    TerminatorKind, Ty,
};
use maxon_sema::hir;
use maxon_syntax::Span;
use maxon_syntax::ast::CType;

use crate::test_entry::{call, runtime};

/// Adds the entry point to `program`, which was lowered from `source`.
pub(crate) fn add(program: &mut Program, source: &hir::Program) {
    let span = Span::default();
    let mut code = Builder::with_params([], span);
    let index = call(&mut code, runtime(program, "mx_export_index", vec![], Ty::INT), [], Ty::INT);
    let (cases, done): (Vec<_>, _) = ((0..).zip(source.exports.iter().map(|_| code.block())).collect(), code.block());
    code.terminate(TerminatorKind::Switch { value: index.into(), cases: cases.clone(), default: done });
    for (export, (_, block)) in source.exports.iter().zip(cases) {
        code.enter(block);
        code.span = source.functions[export.function].span;
        let id = FunctionId::at(export.function.index());
        let Function { params, result, error, .. } = program.functions[id].clone();
        let take = |(position, (param, &c_type)): (i64, (&maxon_mir::ir::Param, &CType))| {
            let take =
                runtime(program, &format!("mx_export_take_{}", carrier(c_type)), vec![Ty::INT], param.ty.clone());
            // The function may assign its parameter.
            let local =
                code.local(Local { kind: LocalKind::WritableBinding, ..Local::temporary(param.ty.clone(), span) });
            code.assign(local, Rvalue::Call(Call::direct(take, [Operand::Int(position)], span)));
            Operand::from(local)
        };
        let arguments: Vec<_> = (0..).zip(params.iter().zip(&export.params)).map(take).collect();
        let operation = Rvalue::Call(Call::direct(id, arguments, code.span));
        let value = match error {
            None => code.compute(result.clone(), operation),
            Some(error) => {
                let attempt = code.attempt(operation, result.clone(), error);
                let reason = describe(&mut code, program, source, export, attempt.error);
                call(
                    &mut code,
                    runtime(program, "mx_export_fail", vec![Ty::String], Ty::Unit),
                    [reason.into()],
                    Ty::Unit,
                );
                code.goto(done);
                code.enter(attempt.success);
                attempt.value
            }
        };
        if let Some(c_type) = export.result {
            let give = runtime(program, &format!("mx_export_give_{}", carrier(c_type)), vec![result], Ty::Unit);
            call(&mut code, give, [value.into()], Ty::Unit);
        }
        code.goto(done);
    }
    code.enter(done);
    code.terminate(TerminatorKind::Return(Operand::Int(0)));
    let entry = Function::new("exports", span, vec![], Ty::INT, None);
    program.entry =
        Some(program.functions.alloc(Function { origin: Origin::Library, code: Code::Body(code.finish()), ..entry }));
    program.is_hosted = true;
}

/// The last word in the names of the runtime's functions that carry such a value.
fn carrier(c_type: CType) -> &'static str {
    match c_type {
        CType::Double => "real",
        CType::Text => "text",
        CType::Bytes => "bytes",
        _ => "integer",
    }
}

/// `Type.case`, for what an export has thrown. An error that is held at an interface type has no such name.
fn describe(
    code: &mut Builder,
    program: &Program,
    source: &hir::Program,
    export: &hir::Export,
    error: LocalId,
) -> LocalId {
    let text = |text: String| Rvalue::Interpolate(vec![Part::Text(text.as_bytes().into())]);
    let reason = code.compute(Ty::String, text(format!("`{}` threw an error", export.name)));
    let Some(hir::Type::Adt(thrown, ..)) = source.functions[export.function].throws else { return reason };
    let hir::Adt { name, kind: hir::AdtKind::Enum(cases) | hir::AdtKind::Union(cases), .. } = &source.adts[thrown]
    else {
        return reason;
    };
    let is_counted = program.is_counted(code.body().type_of(error.into()));
    let ordinal = code.compute(Ty::INT, if is_counted { Rvalue::Tag(error) } else { Rvalue::Use(error.into()) });
    let (blocks, named): (Vec<_>, _) = ((0..).zip(cases.iter().map(|_| code.block())).collect(), code.block());
    code.terminate(TerminatorKind::Switch { value: ordinal.into(), cases: blocks.clone(), default: named });
    for (case, (_, block)) in cases.iter().zip(blocks) {
        code.enter(block);
        code.assign(reason, text(format!("{name}.{}", case.name)));
        code.goto(named);
    }
    code.enter(named);
    reason
}
