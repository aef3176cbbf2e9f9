//! Names and types: the syntax tree in, the typed tree out.
//!
//! Types flow both ways. An expression is checked with what its context wants of it, which is how `[]`, `Ok(x)` and a
//! `usize` literal get theirs.

mod calls;
mod control;
mod coverage;
mod declarations;
mod expr;
mod patterns;
mod variables;

use maxon_syntax::{Code, Diagnostic, Span};

use self::declarations::{Declarations, Signature};
use self::variables::Frame;
use crate::syntax::ast::{self, Item};
use crate::tree::{Expr, ExprKind, Function, Program, Role};
use crate::types::{OK, Type};

pub fn check(items: &[Item<'_>], diagnostics: &mut Vec<Diagnostic>) -> Program {
    let declarations = Declarations::of(items, diagnostics);
    let main = declarations.function_names.get("main").copied();
    diagnostics.extend(main.and_then(|main| entry_fault(&declarations.signatures[main])));
    let mut checker = Checker { declarations: &declarations, diagnostics, frames: Vec::new(), tasks: Vec::new() };
    let mut functions: Vec<_> = declarations.signatures.iter().map(|signature| checker.function(signature)).collect();
    functions.append(&mut checker.tasks);
    Program { types: declarations.types, functions, main }
}

fn entry_fault(main: &Signature<'_>) -> Option<Diagnostic> {
    let is_valid = main.params.is_empty() && (main.result.fits(&Type::Void) || main.result == Type::Int);
    let error = Diagnostic::new(
        Code::MAIN_SIGNATURE,
        main.syntax.name.span,
        "`main` takes nothing, and returns nothing or an exit code",
    );
    (!is_valid).then(|| error.with_help("write `fn main()` or `fn main(): int`"))
}

struct Checker<'a, 'd> {
    declarations: &'a Declarations<'a>,
    diagnostics: &'d mut Vec<Diagnostic>,
    /// The function being checked, then each `spawn` body that encloses the current expression.
    frames: Vec<Frame<'a>>,
    /// The finished `spawn` bodies. They are numbered after the declared functions.
    tasks: Vec<Function>,
}

/// What the context wants of an expression.
#[derive(Clone, Copy)]
enum Want<'t> {
    /// Only its effect.
    Nothing,
    /// A value of any type.
    Anything,
    /// A value of this type.
    Exactly(&'t Type),
    /// A value of any type, but this one where the expression leaves the choice open.
    Preferably(&'t Type),
}

impl<'t> Want<'t> {
    fn ty(self) -> Option<&'t Type> {
        match self {
            Want::Exactly(ty) | Want::Preferably(ty) => Some(ty),
            Want::Nothing | Want::Anything => None,
        }
    }

    /// The type for a literal. Where a `Result` is due, that is its `Ok` side.
    fn literal_type(self) -> Option<&'t Type> {
        self.ty().map(|ty| ty.side(OK).unwrap_or(ty))
    }

    fn exactly(ty: Option<&'t Type>) -> Want<'t> {
        ty.map_or(Want::Anything, Want::Exactly)
    }
}

impl<'a> Checker<'a, '_> {
    fn function(&mut self, signature: &Signature<'a>) -> Function {
        let syntax = signature.syntax;
        self.frames.push(Frame::new(syntax.name.text.into(), syntax.name.span, Some(signature.result.clone())));
        for ((name, _), ty) in syntax.params.iter().zip(&signature.params) {
            let param = self.declare(*name, ty.clone(), Role::Parameter);
            self.frame().function.params.push(param);
        }
        self.finish_body(&syntax.body).function
    }

    /// Checks the body of the innermost frame, and takes that frame off the stack.
    fn finish_body(&mut self, body: &ast::Expr<'a>) -> Frame<'a> {
        let result = self.frame().result.clone();
        let value = match &result {
            Some(Type::Void) => self.expr(body, Want::Nothing),
            Some(result) => self.expr(body, Want::Preferably(result)),
            None => self.expr(body, Want::Anything),
        };
        let end = Span { start: body.span.end - 1, ..body.span };
        if let Some(result) = result.filter(|result| value.ty == Type::Void && !returnable(&Type::Void, result)) {
            let message = format!("this can end without returning its `{}`", self.show(&result));
            self.report(
                Diagnostic::new(Code::MISSING_RETURN, end, message)
                    .with_help("end every path with `return` or a value"),
            );
        } else {
            let span =
                if let ExprKind::Block(all) = &value.kind { all.last().map_or(end, |last| last.span) } else { end };
            self.frame().returned.push((value.ty.clone(), span));
        }
        let mut frame = self.frames.pop().expect("a body is checked in a frame");
        let result = frame.settled_result();
        for (ty, span) in frame.returned.iter().filter(|(ty, _)| !returnable(ty, &result)) {
            self.mismatch(*span, result.side(OK).filter(|_| ty.side(OK).is_none()).unwrap_or(&result), ty);
        }
        (frame.function.result, frame.function.body) =
            (result, Expr::new(ExprKind::Return(Box::new(value)), Type::Never, end));
        frame
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("an expression is checked in a frame")
    }

    fn show(&self, ty: &Type) -> String {
        self.declarations.types.show(ty)
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Expr {
        let span = diagnostic.span.unwrap_or_default();
        self.diagnostics.push(diagnostic);
        Expr::unknown(span)
    }

    fn error(&mut self, code: Code, span: Span, message: String) -> Expr {
        self.report(Diagnostic::new(code, span, message))
    }

    fn mismatch(&mut self, span: Span, wanted: &Type, found: &Type) -> Expr {
        let error = Diagnostic::new(
            Code::TYPE_MISMATCH,
            span,
            format!("expected `{}`, found `{}`", self.show(wanted), self.show(found)),
        );
        self.report(match found {
            Type::Task(value) if **value == *wanted => error.with_help("get the task's result with `.await()`"),
            Type::Result(sides) if sides[OK] == *wanted => {
                error.with_help("deal with the error: `?`, `catch`, `match` or `unwrap_or`")
            }
            _ => error,
        })
    }
}

fn returnable(ty: &Type, result: &Type) -> bool {
    ty.fits(result) || result.side(OK) == Some(ty)
}
