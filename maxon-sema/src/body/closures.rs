//! Closures, and declared functions as values.

use maxon_syntax::ast::{self, Ident};
use maxon_syntax::{Code, Span};

use super::Checker;
use super::coerce::Slot;
use crate::decl::{Entry, Item};
use crate::findings::{counted, error};
use crate::hir::{self, Brand, ExprId, ExprKind, LocalKind, Type};
use crate::types::interchangeable;

impl Checker<'_, '_> {
    /// A closure. Only one that is written as an argument may take its parameters' types from the hint.
    pub(super) fn closure(
        &mut self,
        written: &[(Ident, Option<ast::Type>)],
        body: ast::ExprId,
        hint: Option<&Type>,
        is_argument: bool,
        span: Span,
    ) -> ExprId {
        let shape = if let Some(Type::Function(types, _)) = hint { types.split_last() } else { None };
        let offered = shape.filter(|_| is_argument).map(|(_, inputs)| inputs);
        let mut types = Vec::new();
        for (position, (name, ty)) in written.iter().enumerate() {
            types.push(match ty {
                Some(ty) => self.resolver().resolve(ty),
                None if hint == Some(&Type::Error) => Type::Error,
                None => self.offered_type(*name, position, offered),
            });
        }

        let outer = (std::mem::take(&mut self.jumps.open), std::mem::take(&mut self.try_blocks));
        let scope = self.locals.open_scope();
        self.locals.open_closure();
        let declare = |((name, _), ty): (&(Ident, _), &Type)| self.declare(*name, LocalKind::Parameter, ty.clone());
        let params = written.iter().zip(&types).map(declare).collect();
        let wanted = shape.map(|(result, _)| result).filter(|result| **result != Type::Unit && !result.is_open());
        let body = self.expr(body, wanted);
        let result = wanted.filter(|wanted| self.fit(body, wanted).is_some()).unwrap_or(self.ty(body)).clone();
        let body = self.coerce(body, &result, Slot::Checked);
        let captures = self.locals.close_closure();
        self.locals.close_scope(scope);
        (self.jumps.open, self.try_blocks) = outer;

        types.push(result);
        let closure = hir::Closure { params, captures, body };
        self.node(ExprKind::Closure(Box::new(closure)), Type::Function(types.into(), Brand::NONE), span)
    }

    fn offered_type(&mut self, name: Ident, position: usize, offered: Option<&[Type]>) -> Type {
        let text = self.decls.text(name);
        let diagnostic = match offered {
            Some(types) if let Some(ty) = types.get(position).filter(|ty| !ty.is_open()) => return ty.clone(),
            Some(types) if position >= types.len() => {
                let message =
                    format!("this closure is given {}, so `{text}` has no type", counted(types.len(), "argument"));
                error(Code::NO_USABLE_TYPE, name.span, message).with_help("remove the parameter")
            }
            _ => error(Code::UNSUPPORTED, name.span, format!("nothing here says what type `{text}` has"))
                .with_help(format!("write the type after the name: `{text} Type`")),
        };
        self.report(diagnostic);
        Type::Error
    }

    /// The one of these functions that a name means as a value. The hint chooses among overloads.
    pub(super) fn function_value(
        &mut self,
        found: &[Entry],
        type_args: &[Type],
        hint: Option<&Type>,
        span: Span,
    ) -> ExprId {
        let (decls, name) = (self.decls, self.decls.sources.snippet(span));
        let function = |entry: &Entry| if let Item::Function(id) = entry.item { Some(id) } else { None };
        let type_of = |id| {
            decls.function_type(id).substitute(&self.type_args_as_value(id, type_args, hint, span).unwrap_or_default())
        };
        let mut ids: Vec<_> = found.iter().filter_map(function).collect();
        if let Some(hint) = hint.filter(|hint| ids.iter().any(|&id| interchangeable(&type_of(id), hint))) {
            ids.retain(|&id| interchangeable(&type_of(id), hint));
            if ids.iter().any(|&id| decls.own_type_params(id) == 0) {
                ids.retain(|&id| decls.own_type_params(id) == 0);
            }
        }
        let [id] = ids[..] else {
            return self.fail(match found.iter().all(|entry| entry.span.file == found[0].span.file) {
                true => error(Code::AMBIGUOUS_CALL, span, format!("`{name}` is overloaded, so it is no one value"))
                    .with_help("write a closure that calls the overload you mean"),
                false => decls.ambiguity_error(Code::AMBIGUOUS_FUNCTION, span, name, found),
            });
        };
        self.findings.mentions.push((span, Item::Function(id)));
        if let Some(thrown) = &decls.program.functions[id].throws {
            let message = format!("`{name}` throws `{}`, which a function value cannot", self.show(thrown));
            return self.fail(
                error(Code::THROWING_FUNCTION_VALUE, span, message)
                    .with_help("wrap it in a function that catches the error"),
            );
        }
        match self.type_args_as_value(id, type_args, hint, span) {
            Ok(all) => {
                self.node(ExprKind::Function(id, all.clone().into()), decls.function_type(id).substitute(&all), span)
            }
            Err(fault) => self.fail(*fault),
        }
    }
}
