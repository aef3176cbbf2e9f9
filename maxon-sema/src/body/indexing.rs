//! What one body adds to the editor's [`crate::index`].

use maxon_syntax::Span;
use maxon_syntax::ast::Ident;

use super::Checker;
use super::names::Base;
use crate::decl::{Derived, Head, Item, Owner, member};
use crate::hir::{ExprKind, Field, LocalId, LocalKind, Type};
use crate::index::{Reference, Symbol, SymbolKind};

impl Checker<'_, '_> {
    pub(super) fn is_indexed(&self) -> bool {
        self.decls.is_indexing && self.decls.focus.map_or(!self.in_library(), |file| file == self.scope.file)
    }

    /// Notes the locals, fields and cases that the body names. Declared items are noted as they are resolved.
    pub(super) fn index_body(&mut self) {
        let declared = self.locals.arena.iter().map(|(id, local)| (local.span, self.local_symbol(id)));
        let used = self.exprs.values().filter_map(|expr| {
            let symbol = match expr.kind {
                ExprKind::Local(local) => self.local_symbol(local),
                ExprKind::Field(base, position) => {
                    field_symbol(&self.decls.fields(self.ty(base).adt_id()?)[position as usize])
                }
                ExprKind::Case(ordinal, _) => {
                    let case = &self.decls.cases(expr.ty.adt_id()?)[ordinal as usize];
                    Symbol::new(&case.name, SymbolKind::Case, case.span)
                }
                _ => return None,
            };
            let text = self.decls.sources.snippet(expr.span);
            let path = if symbol.kind == SymbolKind::Case { text.split('(').next()? } else { text };
            let end = expr.span.start + path.len() as u32;
            Some((Span { start: end.checked_sub(symbol.name.len() as u32)?, end, ..expr.span }, symbol))
        });
        let is_written = |(span, symbol): &(Span, Symbol)| {
            !symbol.name.is_empty() && self.decls.sources[span.file].text().get(span.range()) == Some(&symbol.name)
        };
        let found: Vec<_> =
            declared.chain(used).filter(is_written).map(|(span, symbol)| Reference { span, symbol }).collect();
        self.findings.index.references.extend(found);
    }

    /// Notes a name that leaves no expression of its own: a label, a field in a literal, or a case in a pattern.
    pub(super) fn index_label(&mut self, label: Ident, kind: SymbolKind, declaration: Span) {
        if self.is_indexed() {
            let symbol = Symbol::new(self.decls.text(label), kind, declaration);
            self.findings.index.references.push(Reference { span: label.span, symbol });
        }
    }

    fn local_symbol(&self, id: LocalId) -> Symbol {
        let local = &self.locals.arena[id];
        let kind = if local.kind == LocalKind::Parameter { SymbolKind::Parameter } else { SymbolKind::Variable };
        Symbol { ty: Some(self.show(&local.ty)), ..Symbol::new(&local.name, kind, local.span) }
    }

    /// Lists the variables and members that are in scope, if the cursor is in `span`. A later call knows better.
    pub(super) fn offer_scope(&mut self, span: Span) {
        let Some(cursor) = self.decls.cursor.filter(|&cursor| span.contains(cursor)) else { return };
        if self.decls.sources[cursor.file].text()[..cursor.start as usize].ends_with('.') {
            return;
        }
        let mut offers: Vec<_> = self.locals.visible().map(|local| self.local_symbol(local)).collect();
        if let Some(own) = self.scope.owner.map(|owner| self.decls.self_type(owner)) {
            offers.extend(self.locals.receiver.map(|_| self.instance_members(&own)).unwrap_or_default());
            offers.extend(self.static_members(&own));
            // Cases and what the compiler provides cannot be named bare.
            offers.retain(|offer| offer.declaration.is_some() && offer.kind != SymbolKind::Case);
        }
        self.findings.index.offers = offers;
    }

    /// Lists what `base` offers, if the cursor is on the name that is selected from it.
    pub(super) fn offer_members(&mut self, base: &Base, name: Ident) {
        if !self.decls.cursor.is_some_and(|cursor| name.span.contains(cursor)) {
            return;
        }
        self.findings.index.offers = match base {
            Base::Value(value) => self.instance_members(self.ty(*value)),
            Base::Type(Head::Namespace(directory)) => {
                let (decls, file) = (self.decls, self.scope.file);
                let inside =
                    decls.names.all.iter().filter(|(_, it)| decls.files[it.span.file.index()].directory == directory);
                inside.filter(|(_, it)| decls.can_see(file, it)).map(|(_, it)| Symbol::of(decls, it.item)).collect()
            }
            Base::Type(head) => {
                let ty = self.resolver().unapplied(head.clone(), name.span);
                self.static_members(&ty)
            }
        };
    }

    fn instance_members(&self, ty: &Type) -> Vec<Symbol> {
        let (decls, mut members) = (self.decls, self.functions_of(ty, true));
        let built_in =
            |kind, names: &[&str]| names.iter().map(|name| Symbol::new(name, kind, None)).collect::<Vec<_>>();
        match *ty {
            Type::Handle(service, _) => {
                members.extend(decls.adts[service].messages.iter().map(|&id| Symbol::of(decls, Item::Function(id))));
                members.extend(built_in(SymbolKind::Method, &[member::SHUTDOWN]));
            }
            Type::Adt(adt, ..) if adt == decls.known.promise => return built_in(SymbolKind::Method, &[member::CANCEL]),
            Type::Adt(adt, ..) if decls.is_record(adt) => {
                let fields =
                    decls.fields(adt).iter().zip(0..).filter(|&(_, position)| self.can_reach_field(adt, position));
                members.extend(fields.map(|(field, _)| field_symbol(field)));
            }
            Type::Adt(..) => {
                members.extend(built_in(SymbolKind::Field, &[member::NAME, member::ORDINAL, member::RAW_VALUE]))
            }
            _ => return members,
        }
        if decls.clone_obstacle(ty).is_none() && members.iter().all(|member| member.name != member::CLONE) {
            members.extend(built_in(SymbolKind::Method, &[member::CLONE]));
        }
        members
    }

    fn static_members(&self, ty: &Type) -> Vec<Symbol> {
        let (decls, mut members) = (self.decls, self.functions_of(ty, false));
        let Some(adt) = ty.adt_id() else { return members };
        let entries = decls.member_lists.get(&adt.into()).into_iter().flatten();
        let globals = entries.filter(|(_, entry)| entry.item.is_global() && decls.can_see(self.scope.file, entry));
        members.extend(globals.map(|(_, entry)| Symbol::of(decls, entry.item)));
        members.extend(decls.cases(adt).iter().map(|case| Symbol::new(&case.name, SymbolKind::Case, case.span)));
        for which in [Derived::AllCases, Derived::AllCaseNames, Derived::FromName, Derived::FromRawValue] {
            let derived = decls.enums.get(adt).and_then(|declared| declared.derived(which));
            members.extend(derived.map(|id| Symbol::of(decls, Item::Function(id))));
        }
        members
    }

    /// The visible functions of a type, its own and those that it gets from interfaces.
    fn functions_of(&self, ty: &Type, has_receiver: bool) -> Vec<Symbol> {
        let decls = self.decls;
        let own = ty.constructor().map(Owner::Type);
        let lists =
            decls.member_lists.iter().filter(|(owner, _)| matches!(owner, Owner::Interface(_)) || Some(**owner) == own);
        let mut names: Vec<&str> = lists.flat_map(|(_, list)| list).map(|&(name, _)| name).collect();
        names.sort_unstable();
        names.dedup();
        names.retain(|name| !name.starts_with("__"));
        let usable = names.into_iter().flat_map(|name| self.methods(ty, name).usable);
        usable.filter(|candidate| candidate.has_receiver == has_receiver).map(|it| Symbol::of(decls, it.item)).collect()
    }
}

fn field_symbol(field: &Field) -> Symbol {
    Symbol::new(&field.name, SymbolKind::Field, field.span)
}
