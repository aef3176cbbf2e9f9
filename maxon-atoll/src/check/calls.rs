//! Calls of functions, and the methods of tasks, lists, strings and results.

use maxon_syntax::{Code, Diagnostic, Span};

use super::{Checker, Want};
use crate::syntax::ast::{self, Name};
use crate::tree::{Builtin, Expr, ExprKind, Pattern};
use crate::types::{ERR, OK, Type};

const BUILT_IN_FUNCTIONS: [&str; 4] = ["println", "sleep", "Ok", "Err"];

impl<'a> Checker<'a, '_> {
    pub(super) fn call(&mut self, name: Name<'a>, args: &[ast::Expr<'a>], want: Want<'_>, span: Span) -> Expr {
        let declarations = self.declarations;
        if let Some(&id) = declarations.function_names.get(name.text) {
            let signature = &declarations.signatures[id];
            if args.len() != signature.params.len() {
                let error = wrong_count(name, signature.params.len(), args.len());
                self.report(error.with_label(signature.syntax.name.span, "declared here"));
            }
            let args = args.iter().zip(&signature.params).map(|(arg, ty)| self.expr(arg, Want::Exactly(ty))).collect();
            self.frame().function.callees.push(id);
            return Expr::new(ExprKind::Call(id, args), signature.result.clone(), span);
        }
        match (name.text, args) {
            ("println", [] | [_]) => {
                let newline = Expr::new(ExprKind::Text("\n".into()), Type::String, span);
                let mut pieces = match args.first().map(|arg| self.printable(arg)) {
                    Some(Expr { kind: ExprKind::Interpolate(pieces), .. }) => pieces,
                    other => other.into_iter().collect(),
                };
                pieces.push(newline);
                builtin(Builtin::Print, Expr::new(ExprKind::Interpolate(pieces), Type::String, span), Type::Void, span)
            }
            ("sleep", [duration]) => {
                self.frame().function.waits = true;
                builtin(Builtin::Sleep, self.expr(duration, Want::Exactly(&Type::Int)), Type::Void, span)
            }
            ("Ok", [] | [_]) => self.wrap(OK, args.first(), want, span),
            ("Err", [error]) => self.wrap(ERR, Some(error), want, span),
            (text, _) if BUILT_IN_FUNCTIONS.contains(&text) => self.report(wrong_count(name, 1, args.len())),
            (text, _) => {
                let known = declarations.function_names.keys().copied().chain(BUILT_IN_FUNCTIONS);
                self.report(
                    Diagnostic::new(Code::UNKNOWN_FUNCTION, name.span, format!("there is no function `{text}`"))
                        .with_suggestion(text, known),
                )
            }
        }
    }

    /// `Ok(value)` or `Err(value)`.
    fn wrap(&mut self, case: usize, value: Option<&ast::Expr<'a>>, want: Want<'_>, span: Span) -> Expr {
        let Some((ty, side)) = want.ty().and_then(|ty| Some((ty, ty.side(case)?))) else {
            let error = Diagnostic::new(Code::NO_USABLE_TYPE, span, "nothing says which `Result` this is");
            return self.report(error.with_help("give its type, as in `outcome: int ! LoadError = Ok(1)`"));
        };
        let value = match value {
            Some(value) => self.expr(value, Want::Exactly(side)),
            None => self.convert(Expr::void(span), side),
        };
        Expr::new(ExprKind::Construct(case, vec![0], vec![value]), ty.clone(), span)
    }

    pub(super) fn method(
        &mut self,
        receiver: &ast::Expr<'a>,
        name: Name<'a>,
        args: &[ast::Expr<'a>],
        want: Want<'_>,
        span: Span,
    ) -> Expr {
        let receiver = self.expr(receiver, Want::Anything);
        let ty = receiver.ty.clone();
        match (&ty, name.text, args) {
            (Type::Unknown, ..) => Expr::unknown(span),
            (Type::Task(value), "await", []) => {
                self.frame().function.waits = true;
                builtin(Builtin::Await, receiver, (**value).clone(), span)
            }
            (Type::Task(_), "cancel", []) => builtin(Builtin::Cancel, receiver, Type::Void, span),
            (Type::Task(_), "raw_handle", []) => builtin(Builtin::RawHandle, receiver, Type::Usize, span),
            (Type::List(_) | Type::String, "len", []) => builtin(
                Builtin::Length,
                receiver,
                want.literal_type().filter(|ty| ty.is_integer()).cloned().unwrap_or(Type::Int),
                span,
            ),
            (Type::List(element), "add", [value]) => {
                self.require_mutable(&receiver, true);
                Expr::new(
                    ExprKind::Add(Box::new([receiver, self.expr(value, Want::Exactly(element))])),
                    Type::Void,
                    span,
                )
            }
            (Type::Result(sides), "unwrap_or", [fallback]) => {
                let fallback = self.expr(fallback, Want::Exactly(&sides[OK]));
                self.unwrap_or(receiver, fallback, &sides[OK], span)
            }
            (_, text, _) if let Some(&(_, count)) = methods(&ty).iter().find(|(known, _)| *known == text) => {
                self.report(wrong_count(name, count, args.len()))
            }
            (_, text, _) => {
                let error = Diagnostic::new(
                    Code::UNKNOWN_FUNCTION,
                    name.span,
                    format!("`{}` has no method `{text}`", self.show(&ty)),
                );
                let known: Vec<_> = methods(&ty).iter().map(|(name, _)| format!("`{name}`")).collect();
                self.report(Diagnostic {
                    help: (!known.is_empty()).then(|| format!("it has {}", known.join(", "))),
                    ..error
                })
            }
        }
    }

    /// The fallback is an argument like any other, so it is evaluated even if it is not needed.
    fn unwrap_or(&mut self, result: Expr, fallback: Expr, ty: &Type, span: Span) -> Expr {
        let mut steps = Vec::new();
        let [result, fallback] = [("result", result), ("fallback", fallback)].map(|(name, value)| {
            let (variable, read) = self.hidden(name, value.ty.clone(), span);
            steps.push(Expr::new(ExprKind::Let(Pattern::Bind(variable), Box::new(value)), Type::Void, span));
            read
        });
        let arms = vec![self.ok_arm(ty, span), (Pattern::Any, fallback)];
        steps.push(Expr::new(ExprKind::Match(Box::new(result), arms), ty.clone(), span));
        Expr::new(ExprKind::Block(steps), ty.clone(), span)
    }
}

/// The methods of a type, each with its number of arguments.
fn methods(ty: &Type) -> &'static [(&'static str, usize)] {
    match ty {
        Type::Task(_) => &[("await", 0), ("cancel", 0), ("raw_handle", 0)],
        Type::List(_) => &[("add", 1), ("len", 0)],
        Type::String => &[("len", 0)],
        Type::Result(_) => &[("unwrap_or", 1)],
        _ => &[],
    }
}

fn builtin(operation: Builtin, operand: Expr, ty: Type, span: Span) -> Expr {
    Expr::new(ExprKind::Builtin(operation, Box::new(operand)), ty, span)
}

fn wrong_count(name: Name<'_>, wanted: usize, given: usize) -> Diagnostic {
    let plural = if wanted == 1 { "" } else { "s" };
    Diagnostic::new(
        Code::ARGUMENT_COUNT,
        name.span,
        format!("`{}` takes {wanted} argument{plural}, not {given}", name.text),
    )
}
