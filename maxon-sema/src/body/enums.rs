//! Cases as values, and the members that every enum and union has.

use maxon_syntax::ast::{self, Ident};
use maxon_syntax::{Code, Span};

use super::arguments::{Selected, Site};
use super::coerce::Slot;
use super::methods::Candidate;
use super::{Checker, Operation, in_order};
use crate::decl::{Backing, Derived, Head, member};
use crate::findings::{counted, error, quoted_list, suggest};
use crate::hir::{AdtId, AdtKind, Callee, Conversion, ExprId, ExprKind, Param, Type};
use crate::index::SymbolKind;
use crate::types::Constant;

impl Checker<'_, '_> {
    /// `Type.case`, `Type.allCases` or `Type.allCaseNames`.
    pub(super) fn static_enum_value(&mut self, adt: AdtId, ident: Ident, span: Span) -> Option<ExprId> {
        let (declared, name) = (self.decls.enums.get(adt)?, self.decls.text(ident));
        let Some(&ordinal) = self.decls.adts[adt].positions.get(name) else {
            let which = match name {
                member::ALL_CASES => Derived::AllCases,
                member::ALL_CASE_NAMES => Derived::AllCaseNames,
                _ => return None,
            };
            return declared.derived(which).map(|_| self.derived_call(adt, which, &[], span));
        };
        let payloads: Vec<_> = self.decls.cases(adt)[ordinal as usize].fields.iter().map(|field| &field.name).collect();
        Some(match payloads.is_empty() {
            true => self.case_node(adt, ordinal, span),
            false => self.fail(error(
                Code::ARGUMENT_COUNT,
                span,
                format!("the case `{name}` needs {}", quoted_list(&payloads)),
            )),
        })
    }

    pub(super) fn case_node(&mut self, adt: AdtId, ordinal: u32, span: Span) -> ExprId {
        self.node(ExprKind::Case(ordinal, Vec::new()), Type::adt(adt, []), span)
    }

    pub(super) fn derived_call(&mut self, adt: AdtId, which: Derived, args: &[ExprId], span: Span) -> ExprId {
        let Some(function) = self.decls.enums[adt].derived(which) else { return self.faulty(span) };
        let callee = Candidate::function(self.decls, function, Vec::new(), 0);
        self.call_node(callee, in_order(args.iter().copied()), span, span).id
    }

    /// `Type.case(…)`, `Type.fromName(…)` or `Type.fromRawValue(…)`.
    pub(super) fn static_enum_call(&mut self, adt: AdtId, site: &Site<'_>) -> Option<Operation> {
        let (decls, name) = (self.decls, self.decls.text(site.name));
        let declared = decls.enums.get(adt)?;
        if let Some(&ordinal) = decls.adts[adt].positions.get(name) {
            let case = &decls.cases(adt)[ordinal as usize];
            let param = |it: &crate::hir::Field| Param { name: it.name.clone(), span: it.span, ty: it.ty.clone() };
            let params: Vec<Param> = case.fields.iter().map(param).collect();
            let id = match self.select([Candidate::case(adt, &params, case.span)].into(), site) {
                Some(Selected { args, .. }) => self.node(ExprKind::Case(ordinal, args), Type::adt(adt, []), site.span),
                None => self.faulty(site.span),
            };
            return Some(id.into());
        }
        let which = match name {
            member::FROM_NAME => Derived::FromName,
            member::FROM_RAW_VALUE => Derived::FromRawValue,
            _ => return None,
        };
        let callee = Candidate::function(decls, declared.derived(which)?, Vec::new(), 0);
        if let Some(ast::ExprKind::Literal(ast::Literal::String(text))) =
            site.args.first().map(|it| &self.ast[it.value].kind)
            && which == Derived::FromName
        {
            return Some(Operation { id: self.named_case(adt, text, site), throws: callee.throws() });
        }
        let operation = self.finish_call(None, [callee].into(), site);
        if let ExprKind::Call(call) = &self.exprs[operation.id].kind
            && matches!(call.callee, Callee::Function(..))
            && which == Derived::FromRawValue
            && !self.may_be_raw_value(adt, call.args[0].value)
        {
            let span = self.span(call.args[0].value);
            let message =
                format!("no case of `{}` has the raw value {}", decls.program.adts[adt].name, self.quote(span));
            return Some(self.fail(error(Code::UNKNOWN_CASE, span, message)).into());
        }
        Some(operation)
    }

    /// Whether a value is anything but a literal that no case has.
    fn may_be_raw_value(&self, adt: AdtId, value: ExprId) -> bool {
        let backing = &self.decls.enums[adt].backing;
        let has = |constant| (0..self.decls.cases(adt).len() as u32).any(|it| backing.number(it) == Some(constant));
        match (&self.exprs[value].kind, backing) {
            _ if self.is_faulty(value) => true,
            (ExprKind::Text(text), Backing::Text(_, texts)) => texts.contains(&&**text),
            (ExprKind::Int(raw), _) => has(Constant::Int((*raw).into())),
            (ExprKind::Float(raw), _) => has(Constant::Float(*raw)),
            _ => true,
        }
    }

    /// `fromName` with a literal, which takes the case's payloads by position.
    fn named_case(&mut self, adt: AdtId, name: &str, site: &Site<'_>) -> ExprId {
        let (decls, given) = (self.decls, &site.args[1..]);
        let Some(&ordinal) = decls.adts[adt].positions.get(name) else {
            let message = format!("`{}` has no case `{name}`", decls.program.adts[adt].name);
            let names = decls.cases(adt).iter().map(|case| case.name.as_str());
            return self.fail(suggest(
                error(Code::UNKNOWN_CASE, self.ast[site.args[0].value].span, message),
                name,
                names,
            ));
        };
        let fields = &decls.cases(adt)[ordinal as usize].fields;
        if fields.len() != given.len() {
            let message = format!("`{name}` has {}, not {}", counted(fields.len(), "payload"), given.len());
            return self.fail(error(Code::ARGUMENT_COUNT, site.name.span, message));
        }
        let values = given.iter().zip(fields).map(|(arg, field)| self.value_as(arg.value, &field.ty, Slot::Checked));
        let kind = ExprKind::Case(ordinal, in_order(values));
        self.node(kind, Type::adt(adt, []), site.span)
    }

    /// `value.name`, `value.ordinal`, `value.rawValue`, or a field of a raw value that is a record.
    pub(super) fn case_property(&mut self, value: ExprId, name: Ident, span: Span) -> Option<ExprId> {
        if matches!(self.ty(value), Type::ErrorSet(_)) && self.decls.text(name) == member::NAME {
            return Some(self.case_text(value, false));
        }
        let adt = self.ty(value).adt_id().filter(|&adt| self.has_property(adt, name))?;
        let ordinal = self.ordinal(value);
        Some(self.property_at(adt, ordinal, name, span))
    }

    /// `Type.case.name` and the like, for which a case needs none of its payloads.
    pub(super) fn property_of_bare_case(&mut self, base: ast::ExprId, name: Ident, span: Span) -> Option<ExprId> {
        let ast::ExprKind::Member(outer, case) = self.ast[base].kind else { return None };
        let ast::ExprKind::Name(outer_name) = self.ast[outer].kind else { return None };
        let outer = Ident { name: outer_name, span: self.ast[outer].span };
        if self.locals.find(outer.name).is_some() || self.own_field(self.decls.text(outer)).is_some() {
            return None;
        }
        let Head::Type(Type::Adt(adt, ..)) = self.resolver().name(outer)? else { return None };
        let ordinal =
            *self.decls.adts[adt].positions.get(self.decls.text(case)).filter(|_| self.has_property(adt, name))?;
        self.index_label(case, SymbolKind::Case, self.decls.cases(adt)[ordinal as usize].span);
        let ordinal = self.node(ExprKind::Int(ordinal.into()), Type::INT, self.ast[base].span);
        Some(self.property_at(adt, ordinal, name, span))
    }

    fn has_property(&self, adt: AdtId, name: Ident) -> bool {
        let (decls, name) = (self.decls, self.decls.text(name));
        let is_field = |record: AdtId| decls.fields(record).iter().any(|field| field.name == name);
        decls.enums.get(adt).is_some_and(|declared| {
            matches!(name, member::NAME | member::ORDINAL | member::RAW_VALUE)
                || declared.backing.ty().adt_id().is_some_and(is_field)
        })
    }

    fn property_at(&mut self, adt: AdtId, ordinal: ExprId, name: Ident, span: Span) -> ExprId {
        self.reach_into(adt, span);
        let property = match self.decls.text(name) {
            member::NAME => self.derived_call(adt, Derived::Name, &[ordinal], span),
            member::ORDINAL => ordinal,
            member::RAW_VALUE => self.raw_value_at(adt, ordinal),
            _ => {
                let record = self.raw_value_at(adt, ordinal);
                return self.field(record, name, span);
            }
        };
        self.exprs[property].span = span;
        self.mark(property).is_accessor = true;
        property
    }

    pub(super) fn ordinal(&mut self, value: ExprId) -> ExprId {
        match &self.exprs[value].kind {
            ExprKind::Case(ordinal, payloads) if payloads.is_empty() => {
                self.node(ExprKind::Int((*ordinal).into()), Type::INT, self.span(value))
            }
            _ => self.convert(Conversion::Ordinal, value, Type::INT),
        }
    }

    pub(super) fn raw_value(&mut self, value: ExprId, adt: AdtId) -> ExprId {
        let ordinal = self.ordinal(value);
        self.raw_value_at(adt, ordinal)
    }

    fn raw_value_at(&mut self, adt: AdtId, ordinal: ExprId) -> ExprId {
        let (backing, span) = (&self.decls.enums[adt].backing, self.span(ordinal));
        match (&self.exprs[ordinal].kind, backing) {
            (_, Backing::Ordinal) => ordinal,
            (&ExprKind::Int(known), _) if let Some(raw) = backing.number(known as u32) => {
                self.constant_node(raw, raw.ty(), span)
            }
            _ => self.derived_call(adt, Derived::RawValue, &[ordinal], span),
        }
    }

    /// The kind of number that the values of an enum convert to, if they do.
    pub(super) fn raw_number_type(&self, ty: &Type) -> Option<Type> {
        let adt = ty.adt_id().filter(|&adt| matches!(self.decls.program.adts[adt].kind, AdtKind::Enum(_)))?;
        let backing = &self.decls.enums[adt].backing;
        matches!(backing, Backing::Ordinal | Backing::Int(_) | Backing::Float(_)).then(|| backing.ty())
    }

    /// The raw value, if this is a case that converts to a number; otherwise the expression itself.
    pub(super) fn as_number(&mut self, value: ExprId) -> ExprId {
        match self.ty(value).adt_id().filter(|_| self.raw_number_type(self.ty(value)).is_some()) {
            Some(adt) => self.raw_value(value, adt),
            None => value,
        }
    }
}
