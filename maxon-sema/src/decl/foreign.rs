//! Finds the C types of an `extern` function, or of one that a library exports.

use maxon_syntax::ast::{self, CFunction, CType, Extern};
use maxon_syntax::{Code, Span};

use super::Declarations;
use crate::findings::{Findings, error};
use crate::hir::{self, FunctionId, Type};

const ALLOWED: &str = "C takes the library's `CInt`, `CUInt`, `CLong`, `CULong`, `CSize`, `Byte`, `Real`, `bool`, \
                       `String`, `ByteArray` and `CPointer`";

/// The body of a function whose signature has been resolved.
pub(super) fn body(
    decls: &Declarations<'_>,
    id: FunctionId,
    ast: &ast::Function,
    written: &Extern,
    findings: &mut Findings,
) -> hir::FunctionBody {
    let role = |position| if written.vars.contains(&position) { Role::Var } else { Role::Argument };
    signature(decls, id, ast, role, findings).map_or(hir::FunctionBody::Faulty, |(params, result)| {
        hir::FunctionBody::Extern(CFunction {
            symbol: decls.text(ast.name).into(),
            library: written.library.clone(),
            is_blocking: written.is_blocking,
            params,
            result,
        })
    })
}

/// The C types of a function's parameters and of its result. Each type that has none is reported.
pub(crate) fn signature(
    decls: &Declarations<'_>,
    id: FunctionId,
    ast: &ast::Function,
    role_at: impl Fn(usize) -> Role,
    findings: &mut Findings,
) -> Option<(Vec<CType>, Option<CType>)> {
    let function = &decls.program.functions[id];
    let mut checked = |ty: &Type, span: Span, role: Role| {
        let found = c_type(decls, ty).ok_or(("has no counterpart in C", ALLOWED)).and_then(|c| role.adapt(c));
        let report = |(problem, help): (&str, &str)| {
            let shown = decls.show(ty, &decls.scopes[decls.functions[id].scope]);
            findings.report(error(Code::UNSUPPORTED, span, format!("`{shown}` {problem}")).with_help(help));
        };
        if *ty == Type::Error { None } else { found.map_err(report).ok() }
    };
    let param = |(position, (param, ast)): (usize, (&hir::Param, &ast::Param))| {
        checked(&param.ty, ast.ty.span, role_at(position))
    };
    let params: Vec<_> = function.params.iter().zip(&ast.params).enumerate().map(param).collect();
    let result = ast.returns.as_ref().map(|ty| checked(&function.result, ty.span, Role::Result));
    Some((params.into_iter().collect::<Option<_>>()?, result.map_or(Some(None), |found| found.map(Some))?))
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Argument,
    Var,
    Result,
}

impl Role {
    /// The type in this role, or else what is wrong with it and what to do.
    fn adapt(self, ty: CType) -> Result<CType, (&'static str, &'static str)> {
        match (self, ty) {
            (Role::Var, CType::Bytes) => Ok(CType::VarBytes),
            (Role::Var, CType::Pointer) => Ok(CType::VarPointer),
            (Role::Var, _) => Err(("cannot follow `var`", "C can write only to a `ByteArray` or a `CPointer`")),
            (Role::Result, CType::Bytes) => {
                Err(("cannot come from C, which would not say its length", "have C fill a `var` `ByteArray`"))
            }
            _ => Ok(ty),
        }
    }
}

fn c_type(decls: &Declarations<'_>, ty: &Type) -> Option<CType> {
    let known = &decls.known;
    let aliases = [
        (known.c_int, CType::Int),
        (known.c_uint, CType::UInt),
        (known.c_long, CType::Long),
        (known.c_ulong, CType::ULong),
        (known.c_size, CType::Size),
        (known.byte, CType::Byte),
        (known.real, CType::Double),
    ];
    match ty {
        Type::Bool => Some(CType::Bool),
        _ if ty.adt_id() == Some(known.string) => Some(CType::Text),
        _ if ty.adt_id() == Some(known.c_pointer) => Some(CType::Pointer),
        _ if known.element_of(ty) == Some(&decls.aliased(known.byte)) => Some(CType::Bytes),
        _ => aliases.into_iter().find(|&(alias, _)| decls.aliased(alias) == *ty).map(|(_, c)| c),
    }
}
