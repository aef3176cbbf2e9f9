//! Where the language moves, lends or copies a value instead of sharing it.
//!
//! The choice follows from the form of the source alone. Whether it is allowed is for the checks to say.

use maxon_sema::hir::{self, Conversion, ExprId, ExprKind, Type};

use super::function::Lowering;
use super::same;
use crate::ir::{ElementUse, LocalId, LocalKind, Mode, Operand, Rvalue, Ty};

/// Why a `let` cannot give its string away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TextOrigin {
    /// It is bound to a literal.
    Literal,
    /// It is bound to part of something else.
    Borrowed,
}

impl Lowering<'_> {
    /// `let name = value` or `var name = value`, whose scope has not begun yet.
    pub fn initialize(&mut self, name: hir::LocalId, value: ExprId) {
        let local = self.local(name);
        if self.kind_of(local).is_immutable() || self.kind_of(local) == LocalKind::Temporary {
            self.text_origins.extend(self.text_origin(value).map(|origin| (name, origin)));
        }
        // A `var` that is declared on an element borrows it, and may write to it.
        let borrows = self.reads_element(value);
        self.bind(local, value, !borrows);
    }

    /// Gives a variable a value: moved from a variable, copied if it is another's string, and otherwise shared.
    pub fn bind(&mut self, target: LocalId, value: ExprId, may_copy: bool) {
        let kind = self.kind_of(target);
        let is_writable = !kind.is_immutable() && kind != LocalKind::Temporary;
        let rvalue = if is_writable && may_copy && self.must_copy(value) {
            Rvalue::Use(self.copy(value))
        } else if let Some(source) = self.moved_into(kind, value) {
            Rvalue::Move(source)
        } else {
            Rvalue::Use(self.expr(value))
        };
        self.builder.assign(target, rvalue);
    }

    /// A value that a field, element, payload or global is about to hold.
    pub fn stored(&mut self, value: ExprId) -> (Operand, Mode) {
        (if self.must_copy(value) { self.copy(value) } else { self.expr(value) }, Mode::Plain)
    }

    /// An argument of a call.
    pub fn passed(&mut self, value: ExprId) -> (Operand, Mode) {
        let mode = match self.node(value).kind {
            ExprKind::Convert(..) => Mode::Converted,
            _ if self.must_copy(value) => Mode::UnownedText,
            _ => Mode::Plain,
        };
        (self.expr(value), mode)
    }

    /// An argument of a message.
    pub fn sent(&mut self, value: ExprId) -> (Operand, Mode) {
        self.given_away(value, true)
    }

    /// An argument of a service's factory.
    pub fn surrendered(&mut self, value: ExprId) -> (Operand, Mode) {
        match self.type_of(value) {
            Ty::Handle(_) => self.passed(value),
            ty if !self.is_counted(&ty) => self.passed(value),
            _ => (self.given_away(value, false).0, Mode::Surrendered),
        }
    }

    fn given_away(&mut self, value: ExprId, lends: bool) -> (Operand, Mode) {
        let ty = self.type_of(value);
        if let ExprKind::Convert(conversion @ (Conversion::ToInterface | Conversion::Rename), inner) =
            self.node(value).kind
        {
            let (given, mode) = self.given_away(inner, lends);
            return (self.convert(conversion, given, &self.type_of(inner), ty), mode);
        }
        let is_literal_binding = self.variable(value).is_some() && self.text_origin(value) == Some(TextOrigin::Literal);
        if ty == Ty::Character || is_literal_binding {
            return (self.copy(value), Mode::Plain);
        }
        match self.variable(value).filter(|_| self.is_counted(&ty)) {
            Some(local) if lends && self.kind_of(local) == LocalKind::Let => (local.into(), Mode::Lent),
            Some(local) if matches!(self.kind_of(local), LocalKind::Let | LocalKind::Var) => {
                let outer = std::mem::replace(&mut self.builder.span, self.input.body.exprs[value].span);
                let moved = self.builder.compute(ty, Rvalue::Move(local));
                self.builder.span = outer;
                (moved.into(), Mode::Plain)
            }
            _ => (self.expr(value), Mode::Plain),
        }
    }

    fn copy(&mut self, value: ExprId) -> Operand {
        let original = self.expr(value);
        self.builder.compute(self.type_of(value), Rvalue::Clone(original)).into()
    }

    /// The local, if the expression is a bare name.
    fn variable(&mut self, value: ExprId) -> Option<LocalId> {
        if let ExprKind::Local(name) = self.node(value).kind { Some(self.local(name)) } else { None }
    }

    /// The variable that moves when `value` is bound to a local of this kind.
    fn moved_into(&mut self, target: LocalKind, value: ExprId) -> Option<LocalId> {
        let (source, ty) = (self.variable(value)?, self.type_of(value));
        let moves = match (self.kind_of(source), target) {
            _ if self.node(value).ty == Type::CString => false,
            _ if !self.is_counted(&ty) || matches!(ty, Ty::Promise(_) | Ty::Param(_)) => false,
            (LocalKind::Var, LocalKind::Let | LocalKind::Var) => true,
            (LocalKind::Let, LocalKind::Var) => self.input.program.is_writable(&ty),
            _ => false,
        };
        moves.then_some(source)
    }

    fn must_copy(&self, value: ExprId) -> bool {
        match self.text_origin(value) {
            Some(TextOrigin::Borrowed) => true,
            Some(TextOrigin::Literal) => matches!(self.node(value).kind, ExprKind::Local(_)),
            None => false,
        }
    }

    /// Why the expression's string is not its own, if it is a string and is not.
    fn text_origin(&self, value: ExprId) -> Option<TextOrigin> {
        let node = self.node(value);
        if !matches!(node.ty, Type::Adt(id, ..) if self.input.source.adts[id].known == Some(hir::KnownAdt::String)) {
            return None;
        }
        let borrowed = |value| self.text_origin(value).filter(|&origin| origin == TextOrigin::Borrowed);
        match &node.kind {
            ExprKind::Text(_) => Some(TextOrigin::Literal),
            ExprKind::Field(..) | ExprKind::Global(_) => Some(TextOrigin::Borrowed),
            ExprKind::Local(name) => match self.input.body.locals[*name].kind {
                hir::LocalKind::LoopVariable | hir::LocalKind::Pattern { .. } => Some(TextOrigin::Borrowed),
                _ => self.text_origins.get(name).copied(),
            },
            ExprKind::If(_, then, otherwise) => borrowed(*then).or_else(|| borrowed((*otherwise)?)),
            ExprKind::Match(matched) => matched.arms.iter().find_map(|arm| borrowed(arm.body)),
            ExprKind::Block(_, Some(last)) => borrowed(*last),
            _ => self.reads_element(value).then_some(TextOrigin::Borrowed),
        }
    }

    /// Whether the expression asks a collection or iterator of the library for an element that stays there.
    pub fn reads_element(&self, value: ExprId) -> bool {
        match &self.node(value).kind {
            ExprKind::Try(attempt) => self.reads_element(attempt.body),
            ExprKind::Call(call) if let hir::Callee::Function(callee, _) = call.callee => {
                self.input.program.functions[same(callee)].element_use.is_some_and(ElementUse::is_read)
            }
            _ => false,
        }
    }
}
