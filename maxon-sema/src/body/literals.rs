//! Literals: scalars, text, tuples, arrays, maps, ranges and `Type from literal`.

use maxon_syntax::ast::{self, Literal};
use maxon_syntax::{Code, Span};

use super::coerce::Slot;
use super::{Checker, in_order};
use crate::decl::member;
use crate::findings::{counted, error};
use crate::hir::{Brand, ExprId, ExprKind, Type};
use crate::types::{Constant, infer};

impl Checker<'_, '_> {
    pub(super) fn literal(&mut self, literal: &Literal, span: Span) -> ExprId {
        let known = &self.decls.known;
        match (literal, Constant::of(literal)) {
            (_, Some(constant)) => self.constant_node(constant, constant.ty(), span),
            (Literal::Character(text), _) => self.node(ExprKind::Text(text.as_str().into()), known.character(), span),
            (Literal::Bytes(bytes), _) => {
                let ty = self.decls.aliased(known.byte_array).with_brand(Brand::NONE);
                self.node(ExprKind::Bytes(bytes[..].into()), ty, span)
            }
            (Literal::String(text), _) => self.string(text, span),
            _ => unreachable!("every other literal is a constant"),
        }
    }

    /// A literal whose type is made of those of its parts, and is faulty if any of them is.
    fn compound(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        if ty.has_error() { self.faulty(span) } else { self.node(kind, ty, span) }
    }

    pub(super) fn tuple(&mut self, written: &[ast::ExprId], hint: Option<&Type>, span: Span) -> ExprId {
        let hints = if let Some(Type::Tuple(types)) = hint { &types[..] } else { &[] };
        let items: Vec<_> = written.iter().enumerate().map(|(at, &item)| self.value(item, hints.get(at))).collect();
        let ty = Type::Tuple(items.iter().map(|&item| self.ty(item).clone()).collect());
        self.compound(ExprKind::Record(in_order(items)), ty, span)
    }

    pub(super) fn array(&mut self, written: &[ast::ExprId], element: Option<&Type>, span: Span) -> ExprId {
        let mut element = element.filter(|element| !element.is_open()).cloned();
        let items = written.iter().map(|&item| self.entry(item, &mut element)).collect();
        self.array_node(items, element, span)
    }

    fn array_node(&mut self, items: Vec<ExprId>, element: Option<Type>, span: Span) -> ExprId {
        self.compound(ExprKind::Array(items), self.decls.known.array_of(element.unwrap_or(Type::Unbound)), span)
    }

    /// One element, key or value. The first sets the type if nothing else has.
    fn entry(&mut self, written: ast::ExprId, ty: &mut Option<Type>) -> ExprId {
        let value = self.value(written, ty.as_ref());
        let ty = ty.get_or_insert_with(|| self.ty(value).clone());
        self.coerce(value, ty, Slot::Checked)
    }

    pub(super) fn map(&mut self, written: &[(ast::ExprId, ast::ExprId)], hint: Option<&Type>, span: Span) -> ExprId {
        let map = self.decls.known.map;
        let hints = hint.filter(|hint| hint.adt_id() == Some(map) && !hint.is_open()).map_or(&[][..], Type::args);
        let mut types = [hints.first().cloned(), hints.get(1).cloned()];
        let (mut columns, mut statements) = ([Vec::new(), Vec::new()], Vec::new());
        for (column, written) in written.iter().flat_map(|&(key, value)| [(0, key), (1, value)]) {
            let mut entry = self.entry(written, &mut types[column]);
            // The keys and the values go into separate arrays, yet are computed in the order written.
            if !self.exprs[entry].kind.children().is_empty() || matches!(self.exprs[entry].kind, ExprKind::Call(_)) {
                let (local, statement) = self.hold(entry);
                statements.push(statement);
                entry = self.local_node(local, self.span(entry));
            }
            columns[column].push(entry);
        }
        let type_args = types.map(|ty| ty.unwrap_or(Type::Error));
        if let Some(diagnostic) = self.decls.unmet_constraint(&Type::adt(map, type_args.clone()), self.scope, span) {
            return self.fail(diagnostic);
        }
        let array = |(items, ty): (Vec<ExprId>, &Type)| self.array_node(items, Some(ty.clone()), span);
        let arrays: Vec<_> = columns.into_iter().zip(&type_args).map(array).collect();
        let built = self.library_call(map, member::INIT, &type_args, &arrays, span);
        self.compound(ExprKind::Block(statements, Some(built)), self.ty(built).clone(), span)
    }

    pub(super) fn range_value(&mut self, bounds: [ast::ExprId; 2], inclusive: bool, span: Span) -> ExprId {
        let bounds = bounds.map(|bound| {
            let bound = self.value(bound, None);
            self.range_bound(bound)
        });
        let known = &self.decls.known;
        self.library_call(if inclusive { known.range } else { known.open_range }, member::CREATE, &[], &bounds, span)
    }

    pub(super) fn built_from(
        &mut self,
        path: &ast::Path,
        written: ast::ExprId,
        hint: Option<&Type>,
        span: Span,
    ) -> ExprId {
        let (decls, mut resolver) = (self.decls, self.resolver());
        let mut ty = resolver.path(path).map_or(Type::Error, |head| resolver.unapplied(head, path.span));
        if let Some(hint) = hint.filter(|hint| ty.is_open() && hint.constructor() == ty.constructor()) {
            ty = hint.clone();
        }
        let (interface, is_array) = match self.ast[written].kind {
            _ if ty == Type::Error => return self.faulty(span),
            ast::ExprKind::Array(_) => (decls.known.from_array, true),
            ast::ExprKind::Literal(Literal::Character(_)) => (decls.known.from_character, false),
            _ => (decls.known.from_string, false),
        };
        if is_array && ty.adt_id() == Some(decls.known.array) {
            let array = if ty.is_open() { self.initial_value(written) } else { self.value(written, Some(&ty)) };
            self.exprs[array].ty = self.ty(array).clone().with_brand(ty.brand());
            return array;
        }
        let Some(bound) = decls.conformance(&ty, interface, &self.scope.assumptions) else {
            let (shown, wanted) = (self.show(&ty), &decls.program.interfaces[interface].name);
            let diagnostic = error(Code::TYPE_MISMATCH, span, format!("`{shown}` cannot be built from this literal"));
            return self.fail(diagnostic.with_help(format!("it would have to implement `{wanted}`")));
        };
        let literal = match bound.first().filter(|element| !element.is_open()) {
            Some(element) => self.value(written, Some(&decls.known.array_of(element.clone()))),
            None => self.initial_value(written),
        };
        if is_array && !self.is_faulty(literal) {
            ty = self.instance_for(ty, literal, span);
        }
        match self.find_method(&ty, member::INIT, false, &[literal]).filter(|_| !self.is_faulty(literal)) {
            Some(init) => self.call_node(init, in_order([literal]), path.span, span).id,
            None => self.faulty(span),
        }
    }

    /// The instance of a collection that holds the elements of this array literal.
    fn instance_for(&mut self, ty: Type, literal: ExprId, span: Span) -> Type {
        let (decls, Type::Adt(adt, args, brand)) = (self.decls, &ty) else { return ty };
        let mut args = args.to_vec();
        if let Some(conformance) =
            decls.conformances.get(&(crate::hir::TypeConstructor::Adt(*adt), decls.known.from_array))
            && ty.is_open()
        {
            infer(&conformance.args[0], &self.ty(literal).args()[0], &mut args);
        }
        if *adt == decls.known.vector {
            let length = self.exprs[literal].kind.children().len();
            match args[1] {
                Type::Count(wanted) if wanted as usize != length => {
                    let wanted = counted(wanted as usize, "element");
                    self.report(error(
                        Code::TYPE_MISMATCH,
                        span,
                        format!("`{}` has {wanted}, not {length}", self.show(&ty)),
                    ));
                }
                Type::Unbound => args[1] = Type::Count(length as u32),
                _ => {}
            }
        }
        let instance = Type::Adt(*adt, args.into(), *brand);
        self.findings.diagnostics.extend(decls.unmet_constraint(&instance, self.scope, span).filter(|_| ty.is_open()));
        instance
    }
}
