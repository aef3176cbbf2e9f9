//! Record literals, and the fields that a factory sets ahead of one with `self.field = …`.

use maxon_syntax::ast::{self, Ident};
use maxon_syntax::{Code, Span};

use super::Checker;
use super::coerce::Slot;
use super::methods::Candidate;
use crate::decl::{Head, member};
use crate::findings::{error, quoted_list, suggest};
use crate::hir::{AdtId, Arg, ExprId, ExprKind, LocalId, Type};
use crate::index::SymbolKind;

impl Checker<'_, '_> {
    /// `Type{…}`. Only one that `is_returned` takes the preset fields.
    pub(super) fn record(
        &mut self,
        path: &ast::Path,
        written: &[(Ident, ast::ExprId)],
        is_returned: bool,
        span: Span,
    ) -> ExprId {
        let (decls, mut resolver) = (self.decls, self.resolver());
        let head = resolver.path(path);
        let mut ty = head.clone().map_or(Type::Error, |head| resolver.unapplied(head, path.span));
        // A generic method may return another instance of its own type.
        if let (Some(Head::Generic(adt)), Some(function)) = (head, self.function())
            && is_returned
            && self.scope.outer.is_some()
            && function.result.adt_id() == Some(adt)
        {
            ty = function.result.clone();
        }
        let adt = match ty.adt_id().filter(|&adt| decls.is_record(adt)) {
            Some(adt) => adt,
            None if ty == Type::Error => return self.faulty(span),
            None => {
                return self.fail(error(
                    Code::TYPE_MISMATCH,
                    path.span,
                    format!("`{}` is not a record type", self.show(&ty)),
                ));
            }
        };
        let declared = &decls.program.adts[adt];
        let is_aliased = path.segments.last().is_some_and(|&last| decls.text(last) != declared.name);
        let is_inside = self.scope.owner == Some(adt.into());
        if declared.is_library && !(is_inside && self.in_library()) {
            if let Some(create) =
                self.find_method(&ty, member::CREATE, false, &[]).filter(|_| is_aliased && written.is_empty())
            {
                return self.call_node(create, Vec::new(), path.span, span).id;
            }
            return self.outside_its_type(&declared.name, path.span);
        }
        if !is_inside && !is_aliased && !self.is_derived() {
            return self.outside_its_type(&declared.name, path.span);
        }

        let fields = decls.fields(adt);
        let mut given = vec![false; fields.len()];
        let mut args = Vec::with_capacity(fields.len());
        for &(label, value) in written {
            let name = decls.text(label);
            let Some(&position) = decls.adts[adt].positions.get(name) else {
                let diagnostic =
                    error(Code::UNKNOWN_FIELD, label.span, format!("`{}` has no field `{name}`", declared.name));
                return self.fail(suggest(diagnostic, name, fields.iter().map(|field| field.name.as_str())));
            };
            if std::mem::replace(&mut given[position as usize], true) {
                return self.fail(error(Code::REPEATED_ARGUMENT, label.span, format!("`{name}` is given twice")));
            }
            self.index_label(label, SymbolKind::Field, fields[position as usize].span);
            let field_type = fields[position as usize].ty.instantiate(ty.args(), ty.brand());
            args.push(Arg { position, value: self.value_as(value, &field_type, Slot::Checked) });
        }
        let mut missing = Vec::new();
        for (field, position) in fields.iter().zip(0..).filter(|&(_, position)| !given[position as usize]) {
            let preset = self.assigned_preset(position).filter(|_| is_returned && is_inside);
            match preset.map(|local| self.local_node(local, span)).or_else(|| self.field_default(&ty, position, span)) {
                Some(value) => args.push(Arg { position, value }),
                None => missing.push(&field.name),
            }
        }
        if !missing.is_empty() {
            let diagnostic = error(
                Code::FIELD_WITHOUT_VALUE,
                span,
                format!("this `{}` has no value for {}", declared.name, quoted_list(&missing)),
            );
            return self.fail(diagnostic.with_help(format!("add `{}: …`, or give the field a default", missing[0])));
        }
        self.node(ExprKind::Record(args), ty, span)
    }

    fn outside_its_type(&mut self, name: &str, span: Span) -> ExprId {
        let diagnostic =
            error(Code::FOREIGN_RECORD_LITERAL, span, format!("only `{name}` itself can write a literal of `{name}`"));
        self.fail(diagnostic.with_help(format!("call a static function that returns one, such as `{name}.create(…)`")))
    }

    fn field_default(&mut self, record: &Type, position: u32, span: Span) -> Option<ExprId> {
        let default = self.decls.adts[record.adt_id()?].fields[position as usize].default?;
        let callee = Candidate::function(self.decls, default, record.args().to_vec(), 0);
        Some(self.call_node(callee, Vec::new(), span, span).id)
    }

    /// The field that `base.name` means, if `base` is `self` and this is a static function that returns its type.
    fn factory_field(&self, base: ast::ExprId, name: Ident) -> Option<(AdtId, u32)> {
        let factory =
            self.function().filter(|it| !it.has_receiver && matches!(self.ast[base].kind, ast::ExprKind::SelfValue))?;
        let adt = factory.owner.filter(|&adt| factory.result.adt_id() == Some(adt) && self.decls.is_record(adt))?;
        Some((adt, *self.decls.adts[adt].positions.get(self.decls.text(name))?))
    }

    /// The local that an assignment to `self.name` sets in a factory.
    pub(super) fn preset_field(&mut self, base: ast::ExprId, name: Ident) -> Option<LocalId> {
        let (adt, position) = self.factory_field(base, name)?;
        self.index_label(name, SymbolKind::Field, self.decls.fields(adt)[position as usize].span);
        if let Some(&(_, local)) = self.locals.preset_fields.iter().find(|&&(field, _)| field == position) {
            return Some(local);
        }
        let local = self.temporary(self.decls.fields(adt)[position as usize].ty.clone(), name.span);
        self.locals.preset_fields.push((position, local));
        Some(local)
    }

    pub(super) fn read_preset_field(&mut self, base: ast::ExprId, name: Ident, span: Span) -> Option<ExprId> {
        let (adt, position) = self.factory_field(base, name)?;
        let local = self.assigned_preset(position)?;
        self.index_label(name, SymbolKind::Field, self.decls.fields(adt)[position as usize].span);
        Some(self.local_node(local, span))
    }

    /// The local for a preset field, if every path to here has given it a value.
    fn assigned_preset(&self, position: u32) -> Option<LocalId> {
        let &(_, local) = self.locals.preset_fields.iter().find(|&&(field, _)| field == position)?;
        let has_default = self.decls.adts[self.function()?.owner?].fields[position as usize].default.is_some();
        (has_default || self.statements.iter().any(|&statement| self.always_assigns(statement, local))).then_some(local)
    }

    /// Whether every path that gets through a statement assigns the local.
    fn always_assigns(&self, id: ExprId, local: LocalId) -> bool {
        let assigns = |id: &ExprId| self.always_assigns(*id, local);
        match &self.exprs[id].kind {
            ExprKind::Assign(target, _) => matches!(self.exprs[*target].kind, ExprKind::Local(it) if it == local),
            ExprKind::Block(statements, last) => statements.iter().chain(last).any(assigns),
            ExprKind::If(_, then, Some(otherwise)) => assigns(then) && assigns(otherwise),
            ExprKind::Match(matched) => matched.arms.iter().all(|arm| assigns(&arm.body)),
            ExprKind::Try(attempt) => assigns(&attempt.success.unwrap_or(attempt.body)) && assigns(&attempt.handler),
            kind => matches!(kind, ExprKind::Return(_) | ExprKind::Throw(_) | ExprKind::Panic(_)),
        }
    }

    /// A factory's body after the declarations of its preset fields, which start as their defaults.
    pub(super) fn with_preset_fields(&mut self, body: ExprId) -> ExprId {
        let Some(factory) = self.function().filter(|_| !self.locals.preset_fields.is_empty()) else { return body };
        let (mut statements, span) = (Vec::new(), self.span(body));
        for (position, local) in std::mem::take(&mut self.locals.preset_fields) {
            let default = self.field_default(&factory.result, position, factory.span);
            statements.push(self.node(ExprKind::Let(local, default), Type::Unit, factory.span));
        }
        statements.push(body);
        self.sequence(statements, span)
    }
}
