//! The bodies that the compiler writes: the members of enums and unions, and adapters for requirements.

use maxon_syntax::ast::BinaryOp::Eq;
use maxon_syntax::{Code, Span};

use super::coerce::Slot;
use super::methods::Candidate;
use super::{Checker, in_order};
use crate::decl::{Backing, Derived, member};
use crate::findings::error;
use crate::hir::{self, AdtId, Arm, Conversion, ExprId, ExprKind, FunctionId, LocalId, LocalKind, Pattern, Type};

impl Checker<'_, '_> {
    pub(super) fn synthetic_params(&mut self, function: &hir::Function) -> Vec<LocalId> {
        let local =
            |param: &hir::Param| self.unnamed_local(&param.name, LocalKind::Parameter, param.ty.clone(), param.span);
        self.locals.params = function.params.iter().map(local).collect();
        self.locals.params.clone()
    }

    fn param_reads(&mut self, function: &hir::Function) -> Vec<ExprId> {
        self.synthetic_params(function).into_iter().map(|param| self.local_node(param, function.span)).collect()
    }

    /// Calls a witness that throws its own type, for a requirement that throws `Error`.
    pub(super) fn adapter_body(&mut self, function: &hir::Function, target: FunctionId) -> ExprId {
        let (args, span) = (in_order(self.param_reads(function)), function.span);
        let type_args = (0..function.type_param_count).map(Type::Param).collect();
        let call = self.call_node(Candidate::function(self.decls, target, type_args, 0), args, span, span);
        if let Some((thrown, wanted)) = call.throws.zip(function.throws.clone()) {
            self.convert_error(call.id, thrown, |this, error| this.convert(Conversion::ToInterface, error, wanted));
        }
        self.return_node(call.id)
    }

    pub(super) fn derived_body(&mut self, function: &hir::Function, adt: AdtId, kind: Derived) -> ExprId {
        let (params, span, cases) = (self.param_reads(function), function.span, self.decls.cases(adt));
        let ordinals = 0..cases.len() as u32;
        let name = |this: &mut Self, ordinal: u32| this.string(&cases[ordinal as usize].name, span);
        let value = match kind {
            Derived::Name => self.by_ordinal(params[0], adt, &function.result, name),
            Derived::RawValue => {
                self.by_ordinal(params[0], adt, &function.result, |this, ordinal| this.raw_literal(adt, ordinal))
            }
            Derived::AllCases => {
                let items = ordinals.map(|ordinal| self.case_node(adt, ordinal, span)).collect();
                self.node(ExprKind::Array(items), function.result.clone(), span)
            }
            Derived::AllCaseNames => {
                let items = ordinals.map(|ordinal| name(self, ordinal)).collect();
                self.node(ExprKind::Array(items), function.result.clone(), span)
            }
            Derived::FromName => self.look_up_case(function, adt, name),
            Derived::FromRawValue => self.look_up_case(function, adt, |this, ordinal| this.raw_literal(adt, ordinal)),
            Derived::Hash => {
                let raw = match self.decls.enums[adt].backing {
                    Backing::Computed(_) => self.ordinal(params[0]),
                    _ => self.raw_value(params[0], adt),
                };
                self.invoke(raw, member::HASH, &[], span).map_or(raw, |call| call.id)
            }
            Derived::Equals => {
                let [left, right] = [params[0], params[1]].map(|case| self.ordinal(case));
                self.comparison(Eq, left, right, span)
            }
        };
        self.return_node(value)
    }

    /// A `match` with an arm for the position of each case.
    fn by_ordinal(
        &mut self,
        subject: ExprId,
        adt: AdtId,
        ty: &Type,
        value: impl Fn(&mut Self, u32) -> ExprId,
    ) -> ExprId {
        let count = self.decls.cases(adt).len() as u32;
        let arm = |ordinal: u32| Arm {
            patterns: vec![Pattern::Int(ordinal.into(), ordinal.into())],
            body: value(self, ordinal),
            falls_through: false,
        };
        let arms = (0..count).map(arm).collect();
        self.synthetic_match(subject, arms, ty.clone(), self.span(subject))
    }

    /// A `match` with an arm for each case of an enum, a union or an error set.
    pub(super) fn by_case(
        &mut self,
        subject: ExprId,
        ty: &Type,
        mut value: impl FnMut(&mut Self, AdtId, u32) -> ExprId,
    ) -> ExprId {
        let subject_type = self.ty(subject).clone();
        let mut arms = Vec::new();
        for (adt, member) in
            subject_type.error_members().iter().zip(0..).filter_map(|(ty, at)| Some((ty.adt_id()?, at)))
        {
            let member = matches!(subject_type, Type::ErrorSet(_)).then_some(member);
            for ordinal in 0..self.decls.cases(adt).len() as u32 {
                let patterns = vec![Pattern::Case { member, ordinal, bindings: Vec::new() }];
                arms.push(Arm { patterns, body: value(self, adt, ordinal), falls_through: false });
            }
        }
        self.synthetic_match(subject, arms, ty.clone(), self.span(subject))
    }

    fn synthetic_match(&mut self, subject: ExprId, arms: Vec<Arm>, ty: Type, span: Span) -> ExprId {
        let matched = hir::Match { target: self.jumps.fresh_target(), subject, arms };
        let id = self.node(ExprKind::Match(Box::new(matched)), ty, span);
        self.mark(id).is_supplied = true;
        id
    }

    /// The case without a payload whose `key` is the only parameter, or else the function's error.
    fn look_up_case(&mut self, function: &hir::Function, adt: AdtId, key: impl Fn(&mut Self, u32) -> ExprId) -> ExprId {
        let (param, span) = (self.locals.params[0], function.span);
        let mut arms = Vec::new();
        for (_, ordinal) in self.decls.cases(adt).iter().zip(0..).filter(|(case, _)| case.fields.is_empty()) {
            let key = key(self, ordinal);
            let pattern = match self.exprs[key].kind {
                ExprKind::Int(raw) => Pattern::Int(raw, raw),
                _ => {
                    let given = self.local_node(param, span);
                    Pattern::Test(self.comparison(Eq, given, key, span))
                }
            };
            arms.push(Arm { patterns: vec![pattern], body: self.case_node(adt, ordinal, span), falls_through: false });
        }
        let error = self.node(ExprKind::Case(0, Vec::new()), function.throws.clone().unwrap_or(Type::Error), span);
        let body = self.node(ExprKind::Throw(error), Type::Never, span);
        arms.push(Arm { patterns: Vec::new(), body, falls_through: false });
        let subject = self.local_node(param, span);
        self.synthetic_match(subject, arms, function.result.clone(), span)
    }

    fn raw_literal(&mut self, adt: AdtId, ordinal: u32) -> ExprId {
        let declared = &self.decls.enums[adt];
        let span = self.decls.cases(adt)[ordinal as usize].span;
        match (&declared.backing, declared.written.get(ordinal as usize).and_then(|case| case.raw)) {
            (backing, _) if let Some(number) = backing.number(ordinal) => self.constant_node(number, number.ty(), span),
            (Backing::Text(ty, texts), _) => {
                self.node(ExprKind::Text(texts[ordinal as usize].into()), ty.clone(), span)
            }
            (Backing::Computed(ty), Some(raw)) if *ty != Type::Error => {
                let value = self.value(raw, Some(ty));
                if self.fit(value, ty).is_some() {
                    return self.coerce(value, ty, Slot::Checked);
                }
                let (wanted, found) = (self.show(ty), self.show_type_of(value));
                self.fail(error(
                    Code::MIXED_RAW_VALUES,
                    span,
                    format!("the first raw value is `{wanted}`, but this one is `{found}`"),
                ))
            }
            _ => self.faulty(span),
        }
    }
}
