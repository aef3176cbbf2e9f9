//! The variables of one body: which are in scope, which closures capture them, and which are never read.

use la_arena::{Arena, ArenaMap};
use maxon_syntax::ast::Ident;
use maxon_syntax::{Code, Diagnostic, Span, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::findings::error;
use crate::hir::{ExprId, ExprKind, Local, LocalId, LocalKind, Type};
use crate::types::Constant;

#[derive(Default)]
pub(super) struct Locals {
    pub arena: Arena<Local>,
    pub facts: ArenaMap<LocalId, Facts>,
    pub params: Vec<LocalId>,
    pub receiver: Option<LocalId>,
    /// In a factory, the local that holds each field which `self.field = …` sets ahead of the literal.
    pub preset_fields: Vec<(u32, LocalId)>,
    in_scope: FxHashMap<Symbol, LocalId>,
    /// Each name in scope in order of declaration, with the local that it hides.
    declared: Vec<(Symbol, Option<LocalId>)>,
    /// The number of locals that were made before the innermost scope opened.
    scope_start: usize,
    /// What each open closure captures so far, outermost first.
    closures: Vec<Vec<LocalId>>,
}

/// What checking knows of a local beyond what the HIR keeps.
pub(super) struct Facts {
    pub is_used: bool,
    /// Whether it, and the fields reached through it, may be assigned.
    pub is_writable: bool,
    /// Whether its value is sure to lie in the range of its alias.
    pub is_in_range: bool,
    pub constant: Option<Constant>,
    /// The number of closures around its declaration.
    closure_depth: usize,
}

/// What closing a scope goes back to.
pub(super) struct OpenScope {
    declared: usize,
    scope_start: usize,
}

impl Locals {
    pub fn find(&self, name: Symbol) -> Option<LocalId> {
        self.in_scope.get(&name).copied()
    }

    /// The names in scope, innermost first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.visible().map(|local| self.arena[local].name.as_str())
    }

    /// The locals in scope, innermost first.
    pub fn visible(&self) -> impl Iterator<Item = LocalId> {
        self.declared.iter().rev().map(|(name, _)| self.in_scope[name])
    }

    pub fn open_scope(&mut self) -> OpenScope {
        OpenScope {
            declared: self.declared.len(),
            scope_start: std::mem::replace(&mut self.scope_start, self.arena.len()),
        }
    }

    pub fn close_scope(&mut self, scope: OpenScope) {
        self.scope_start = scope.scope_start;
        for (name, hidden) in self.declared.drain(scope.declared..).rev() {
            match hidden {
                Some(hidden) => self.in_scope.insert(name, hidden),
                None => self.in_scope.remove(&name),
            };
        }
    }

    pub fn in_closure(&self) -> bool {
        !self.closures.is_empty()
    }

    pub fn open_closure(&mut self) {
        self.closures.push(Vec::new());
    }

    /// Ends the innermost closure, and returns what it captures.
    pub fn close_closure(&mut self) -> Vec<LocalId> {
        self.closures.pop().unwrap_or_default()
    }

    /// Makes every closure between the local's declaration and here capture it.
    pub fn capture(&mut self, local: LocalId) {
        for captures in &mut self.closures[self.facts[local].closure_depth..] {
            if !captures.contains(&local) {
                captures.push(local);
            }
        }
    }

    /// The errors for names that the body declares and never uses. A name that is declared again needs one use in all.
    pub fn unused(&self) -> Vec<Diagnostic> {
        let named = |is_used| {
            self.arena.iter().filter(move |&(id, _)| self.facts[id].is_used == is_used).map(|(_, local)| local)
        };
        let mut unused: Vec<&Local> = named(false).filter(|local| local.name != "_").collect();
        if !unused.is_empty() {
            let used: FxHashSet<&str> = named(true).map(|local| local.name.as_str()).collect();
            unused.retain(|local| !used.contains(local.name.as_str()));
        }
        let refuse = |local: &Local| {
            let (what, help) = match local.kind {
                LocalKind::Parameter => ("parameter", "name it `_` if it has to stay"),
                LocalKind::Let | LocalKind::Var => ("variable", "remove it; `_ = call()` drops a result"),
                LocalKind::Error => ("error", "leave out the name and its parentheses"),
                _ => ("binding", "write `_` in its place"),
            };
            error(Code::UNUSED_NAME, local.span, format!("the {what} `{}` is never used", local.name)).with_help(help)
        };
        unused.into_iter().map(refuse).collect()
    }
}

impl Checker<'_, '_> {
    /// Brings a written name into scope. `_` gets a local too, which nothing can name.
    pub(super) fn declare(&mut self, ident: Ident, kind: LocalKind, ty: Type) -> LocalId {
        let name = self.decls.text(ident);
        let local = self.unnamed_local(name, kind, ty, ident.span);
        if name == "_" {
            return local;
        }
        self.locals.facts[local].is_used = false;
        let hidden = self.locals.in_scope.insert(ident.name, local);
        self.locals.declared.push((ident.name, hidden));
        let is_in_this_scope = |other: &LocalId| u32::from(other.into_raw()) as usize >= self.locals.scope_start;
        if let Some(first) = hidden.filter(is_in_this_scope).filter(|_| kind != LocalKind::Parameter) {
            let diagnostic =
                error(Code::DECLARED_TWICE, ident.span, format!("`{name}` is already declared in this block"))
                    .with_label(self.locals.arena[first].span, "first declared here");
            self.report(diagnostic.with_help("choose another name, or assign to the first one"));
        } else if let Some(field) = self.own_field(name).filter(|_| !self.in_library()) {
            let diagnostic =
                error(Code::DECLARED_TWICE, ident.span, format!("`{name}` would hide the field of that name"));
            self.report(diagnostic.with_label(field.span, "the field").with_help("choose another name"));
        }
        local
    }

    /// A local that is not entered in any scope.
    pub(super) fn unnamed_local(&mut self, name: &str, kind: LocalKind, ty: Type, span: Span) -> LocalId {
        self.is_poisoned |= ty.has_error();
        let local = self.locals.arena.alloc(Local { name: name.into(), span, ty, kind });
        let is_writable = matches!(kind, LocalKind::Var | LocalKind::Parameter | LocalKind::Receiver);
        let is_in_range = !matches!(kind, LocalKind::Let | LocalKind::Var | LocalKind::Temporary);
        let closure_depth = self.locals.closures.len();
        self.locals
            .facts
            .insert(local, Facts { is_used: true, is_writable, is_in_range, constant: None, closure_depth });
        local
    }

    pub(super) fn temporary(&mut self, ty: Type, span: Span) -> LocalId {
        self.unnamed_local("", LocalKind::Temporary, ty, span)
    }

    /// A temporary for a value, and the statement that fills it.
    pub(super) fn hold(&mut self, value: ExprId) -> (LocalId, ExprId) {
        let span = self.span(value);
        let local = self.temporary(self.ty(value).clone(), span);
        (local, self.node(ExprKind::Let(local, Some(value)), Type::Unit, span))
    }

    pub(super) fn read(&mut self, local: LocalId, span: Span) -> ExprId {
        self.locals.facts[local].is_used = true;
        self.locals.capture(local);
        self.local_node(local, span)
    }

    /// Runs `check` in a scope of its own.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.locals.open_scope();
        let result = check(self);
        self.locals.close_scope(scope);
        result
    }
}
