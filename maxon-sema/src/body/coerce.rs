//! The implicit conversions: what a value becomes when it is put where another type is declared.

use maxon_syntax::{Code, Diagnostic, Span};

use super::Checker;
use crate::findings::error;
use crate::hir::{Brand, Conversion, ExprId, ExprKind, InterfaceId, Type, TypeConstructor};
use crate::types::{Constant, identical, interchangeable, names_agree};

/// The kind of place that takes a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    /// An argument, field or element, whose range is checked.
    Checked,
    /// A local variable, whose range is not.
    Variable,
    /// The operand of `return`, or an index, which converts as a cast does.
    Result,
    /// The value after `otherwise`.
    Fallback,
}

/// What [`Checker::fit`] charges for a value that has no alias, and for one that changes its representation. A subtype
/// as its ancestor lies between them, by how many steps apart they are.
pub(super) const UNNAMED: u32 = 64;
const CONVERTED: u32 = 2 * UNNAMED;

impl Checker<'_, '_> {
    pub(super) fn coerce(&mut self, id: ExprId, to: &Type, slot: Slot) -> ExprId {
        let renames = slot == Slot::Result;
        match (&self.ty(id).clone(), to) {
            (Type::Never | Type::Error, _) => id,
            (_, Type::Error) => self.faulty(self.span(id)),
            (from @ Type::Int(_), Type::Int(_)) | (from @ Type::Float(_), Type::Float(_))
                if renames || names_agree(from, to) || self.decls.steps_up(from, to).is_some() =>
            {
                self.confine(id, to, slot)
            }
            (from @ Type::Int(_), Type::Float(_)) if renames || from.alias().is_none() => {
                let converted = self.int_to_float(id);
                self.confine(converted, to, slot)
            }
            (from, Type::Int(_) | Type::Float(_)) if self.raw_number_type(from).is_some() => {
                let raw = self.as_number(id);
                self.coerce(raw, to, slot)
            }
            (_, Type::Interface(interface, args)) => self.as_interface(id, *interface, args, to, slot),
            _ if self.reshape_literal(id, to, slot) => id,
            (from, _) if interchangeable(from, to) => id,
            (from, _) if renames && interchangeable(&from.clone().with_brand(Brand::NONE), to) => id,
            (Type::Handle(from, _), Type::Handle(service, _)) if from == service && to.is_open() => {
                self.convert(Conversion::Rename, id, to.clone())
            }
            _ => self.fail(self.mismatch(id, to, slot)),
        }
    }

    /// What it costs to coerce a value, for choosing an overload; none if it cannot be done.
    pub(super) fn fit(&self, id: ExprId, to: &Type) -> Option<u32> {
        let worse = |worst: u32, cost: Option<u32>| Some(cost?.max(worst));
        match (&self.exprs[id].kind, to) {
            (ExprKind::Array(items), _) if let Some(element) = self.decls.known.element_of(to) => {
                items.iter().map(|&item| self.fit(item, element)).try_fold(0, worse)
            }
            (ExprKind::Record(items), Type::Tuple(types)) if self.is_tuple_of(id, types.len()) => {
                items.iter().zip(types.iter()).map(|(item, ty)| self.fit(item.value, ty)).try_fold(0, worse)
            }
            _ => self.type_fit(self.ty(id), to),
        }
    }

    pub(super) fn type_fit(&self, from: &Type, to: &Type) -> Option<u32> {
        match (from, to) {
            (Type::Never | Type::Error, _) | (_, Type::Error) => Some(0),
            _ if let Some(steps) = self.decls.steps_up(from, to) => Some(UNNAMED + steps.min(UNNAMED - 1)),
            (Type::Int(_), Type::Int(_)) | (Type::Float(_), Type::Float(_)) => {
                names_agree(from, to).then_some(if from.alias() == to.alias() { 0 } else { UNNAMED })
            }
            (Type::Int(_), Type::Float(_)) => from.alias().is_none().then_some(CONVERTED + UNNAMED),
            (_, Type::Int(_) | Type::Float(_)) => Some(self.type_fit(&self.raw_number_type(from)?, to)? + CONVERTED),
            _ if interchangeable(from, to) => {
                Some(if identical(from, to) && from.brand() == to.brand() { 0 } else { UNNAMED })
            }
            (_, Type::Interface(interface, _)) => {
                self.decls.conformance(from, *interface, &self.scope.assumptions).map(|_| CONVERTED)
            }
            _ => None,
        }
    }

    fn is_tuple_of(&self, id: ExprId, length: usize) -> bool {
        matches!(self.ty(id), Type::Tuple(types) if types.len() == length)
    }

    /// Gives an array or tuple literal the wanted type by coercing its elements, and says whether it was one.
    fn reshape_literal(&mut self, id: ExprId, to: &Type, slot: Slot) -> bool {
        let kind = match (&self.exprs[id].kind, to) {
            _ if to.is_open() => return false,
            (ExprKind::Array(items), _) if let Some(element) = self.decls.known.element_of(to) => {
                if self.ty(id).args() == to.args() || self.ty(id).brand() != Brand::NONE {
                    return false;
                }
                ExprKind::Array(
                    items.clone().into_iter().map(|item| self.coerce(item, element, Slot::Checked)).collect(),
                )
            }
            (ExprKind::Record(items), Type::Tuple(types)) if self.is_tuple_of(id, types.len()) => {
                let (mut items, slot) = (items.clone(), if slot == Slot::Result { slot } else { Slot::Checked });
                items
                    .iter_mut()
                    .zip(types.iter())
                    .for_each(|(item, ty)| item.value = self.coerce(item.value, ty, slot));
                ExprKind::Record(items)
            }
            _ => return false,
        };
        (self.exprs[id].kind, self.exprs[id].ty) = (kind, to.clone().with_brand(Brand::NONE));
        true
    }

    fn as_interface(&mut self, id: ExprId, interface: InterfaceId, wanted: &[Type], to: &Type, slot: Slot) -> ExprId {
        let from = self.ty(id);
        let Some(bound) = self.decls.conformance(from, interface, &self.scope.assumptions) else {
            return self.fail(self.mismatch(id, to, slot));
        };
        let agree = |(bound, wanted): (&Type, &Type)| match wanted {
            Type::Interface(inner, _) => self.decls.conformance(bound, *inner, &self.scope.assumptions).is_some(),
            _ => *wanted == Type::Unbound || interchangeable(bound, wanted),
        };
        if !bound.iter().zip(wanted).all(agree) {
            let actual = self.show(&Type::Interface(interface, bound.into()));
            let message = format!("expected `{}`, but `{}` is `{actual}`", self.show(to), self.show(from));
            return self.fail(error(Code::BINDING_MISMATCH, self.span(id), message));
        }
        match from {
            Type::Interface(own, _) if *own == interface => id,
            _ => self.convert(Conversion::ToInterface, id, to.clone()),
        }
    }

    pub(super) fn convert(&mut self, conversion: Conversion, id: ExprId, to: Type) -> ExprId {
        self.node(ExprKind::Convert(conversion, id), to, self.span(id))
    }

    pub(super) fn int_to_float(&mut self, id: ExprId) -> ExprId {
        match self.constant(id) {
            Some(constant) => self.folded(Constant::Float(constant.to_float()), &[id], Type::FLOAT, self.span(id)),
            None => self.convert(Conversion::IntToFloat, id, Type::FLOAT),
        }
    }

    fn mismatch(&self, id: ExprId, to: &Type, slot: Slot) -> Diagnostic {
        let (from, span, text) = (self.ty(id), self.span(id), self.quote(self.span(id)));
        let (wanted, found) = (self.show(to), self.show(from));
        let refuse = |code| {
            let code = if slot == Slot::Fallback { Code::INVALID_TRY_OUTCOME } else { code };
            let diagnostic = error(code, span, format!("expected `{wanted}`, found `{found}`"));
            if wanted == found { diagnostic.with_note("these are two types that have one name") } else { diagnostic }
        };
        let is_promise = |ty: &Type| ty.adt_id() == Some(self.decls.known.promise);
        match (from, to) {
            (Type::Float(_), Type::Int(_)) => self.with_integer_advice(refuse(Code::IMPOSSIBLE_CONVERSION), id),
            _ if (from.is_number() && to.is_number()) || interchangeable(&from.clone().with_brand(Brand::NONE), to) => {
                refuse(Code::TYPE_MISMATCH)
                    .with_help(format!("each alias is its own type: write `{}`", self.cast_text(id, &wanted)))
                    .with_fix(self.add_cast(id, to))
            }
            _ if is_promise(from) && is_promise(to) && interchangeable(&from.args()[0], &to.args()[0]) => {
                let shown = self.show(&from.clone().with_brand(Brand::NONE));
                error(Code::PROMISE_LOSES_ERROR, span, format!("`{wanted}` does not have the error of this `{shown}`"))
                    .with_help(format!("declare the place with an alias of `{shown}`"))
            }
            _ if is_promise(from) && self.type_fit(&from.args()[0], to).is_some() => {
                refuse(Code::TYPE_MISMATCH).with_help(format!("wait for the result: `await {text}`"))
            }
            _ if to.is_open() && (*to == Type::Unbound || from.constructor() == to.constructor()) => error(
                Code::UNFIXED_TYPE_PARAMETER,
                span,
                format!("this `{found}` goes where a type parameter has not been fixed"),
            )
            .with_help("name the generic type's instance with an alias, and declare the place with that"),
            (Type::Adt(adt, ..), Type::Interface(interface, _))
                if self.decls.conformances.contains_key(&(TypeConstructor::Adt(*adt), *interface)) =>
            {
                refuse(Code::UNMET_CONSTRAINT)
                    .with_note("only the instances that meet an extension's `where` clause have its conformance")
            }
            (Type::Adt(adt, ..), Type::Interface(..)) if !self.decls.program.adts[*adt].is_library => {
                refuse(Code::TYPE_MISMATCH).with_help(format!("add `implements {wanted}` to `{found}`"))
            }
            _ if from.constructor() == to.constructor() && from.args() == [Type::INT] && to.brand() != Brand::NONE => {
                refuse(Code::TYPE_MISMATCH)
                    .with_help(format!("give the elements their alias where it is made: `{wanted} from […]`"))
            }
            _ if *to == self.decls.known.string() && (from.is_number() || *from == Type::Bool) => {
                refuse(Code::TYPE_MISMATCH).with_help(format!("interpolate it: `\"{{{text}}}\"`"))
            }
            _ => refuse(Code::TYPE_MISMATCH),
        }
    }

    /// Says how to get an integer in place of this float.
    pub(super) fn with_integer_advice(&self, diagnostic: Diagnostic, float: ExprId) -> Diagnostic {
        if self.comes_from_integers(float) {
            return diagnostic
                .with_note("`min` and `max` give a float, which cannot hold every integer above 2^53")
                .with_help("for integers, write `a.min(b)` or `a.max(b)`");
        }
        diagnostic.with_help(format!("drop the fraction: `trunc({})`", self.quote(self.span(float))))
    }

    /// Whether a float is `min` or `max` of integers, or a variable that was declared with one.
    fn comes_from_integers(&self, float: ExprId) -> bool {
        let declares = |local| {
            self.exprs.values().any(|it| matches!(it.kind, ExprKind::Let(name, Some(value)) if name == local && self.marks(value).is_float_of_integers))
        };
        self.marks(float).is_float_of_integers
            || matches!(self.exprs[float].kind, ExprKind::Local(local) if declares(local))
    }

    /// The source of a cast of this expression, for a suggestion.
    pub(super) fn cast_text(&self, id: ExprId, to: &str) -> String {
        let text = self.quote(self.span(id));
        if self.is_tight(self.span(id)) { format!("{text} as {to}") } else { format!("({text}) as {to}") }
    }

    /// Brings the values of a conditional's branches to one type, and returns it.
    pub(super) fn unify(&mut self, values: &mut [ExprId], hint: Option<&Type>, code: Code, span: Span) -> Type {
        let mut common = Type::Never;
        for &value in &*values {
            let next = self.ty(value);
            let is_vague = |ty: &Type| ty.is_open() || (ty.alias().is_none() && ty.brand() == Brand::NONE);
            common = match (self.fit(value, &common), self.type_fit(&common, next)) {
                _ if *next == Type::Error || common == Type::Error => Type::Error,
                _ if *next == Type::Never => continue,
                _ if common == Type::Never || (common.is_open() && common.constructor() == next.constructor()) => {
                    next.clone()
                }
                (Some(_), Some(_)) if is_vague(&common) => next.clone(),
                (Some(_), _) => continue,
                (None, Some(_)) => next.clone(),
                (None, None) => match hint.filter(|hint| values.iter().all(|&it| self.fit(it, hint).is_some())) {
                    Some(hint) => hint.clone(),
                    None => {
                        let (first, other) = (self.show(&common), self.show(next));
                        let diagnostic = error(code, span, format!("one branch gives `{first}` and another `{other}`"));
                        self.report(diagnostic.with_label(self.span(value), format!("this is the `{other}`")));
                        Type::Error
                    }
                },
            };
        }
        values.iter_mut().for_each(|value| *value = self.coerce(*value, &common, Slot::Variable));
        common
    }
}
