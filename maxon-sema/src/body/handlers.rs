//! Rules on the shape of checked code around errors: how a handler matches its error, and needless look-ups.

use maxon_syntax::{Code, Diagnostic};
use rustc_hash::FxHashMap;

use super::{Checker, Marks};
use crate::decl::member;
use crate::findings::error;
use crate::hir::{BinaryOp, Callee, Expr, ExprId, ExprKind, JumpTarget, LocalId, Operands, Type};

type Exprs = la_arena::Arena<Expr>;

impl Checker<'_, '_> {
    /// A handler that names its error uses it. One that matches an error which may hold a payload among several types
    /// does so exactly once.
    pub(super) fn check_handler(&mut self, handler: ExprId, caught: LocalId) {
        let (local, decls) = (&self.locals.arena[caught], self.decls);
        if !self.is_sound() {
            return;
        }
        if !std::mem::replace(&mut self.locals.facts[caught].is_used, true) {
            let diagnostic =
                error(Code::ERROR_IGNORED, local.span, format!("this handler never uses `{}`", local.name));
            return self.report(diagnostic.with_help("match it, print it, or leave out the name and its parentheses"));
        }
        let has_payload = |member: &Type| !decls.is_scalar(member);
        let mut walk =
            MatchCount { exprs: &self.exprs, marks: &self.marks, caught, inner_targets: Vec::new(), catching: 0 };
        if matches!(&local.ty, Type::ErrorSet(members) if members.iter().any(has_payload))
            && walk.first_match(handler).is_some()
            && let Err(diagnostic) = walk.after(handler, State::Pending)
        {
            let help = format!("match `{}` exactly once on every path through the handler", local.name);
            self.report(diagnostic.with_help(help));
        }
    }

    /// Refuses `if map.contains(key)` whose block begins with `try map.get(key) otherwise`.
    pub(super) fn refuse_double_lookup(&mut self, condition: ExprId, block: ExprId) {
        let Some(tested) = self.method_arguments(condition, member::CONTAINS) else { return };
        let ExprKind::Block(statements, _) = &self.exprs[block].kind else { return };
        let first = statements.first().and_then(|&first| self.exprs[first].kind.children().last().copied());
        let Some(ExprKind::Try(attempt)) = first.map(|value| &self.exprs[value].kind) else { return };
        let is_same = |(a, b): (&ExprId, &ExprId)| is_same_value(&self.exprs, *a, *b);
        if self.method_arguments(attempt.body, member::GET).is_some_and(|read| read.iter().zip(&tested).all(is_same))
            && self.decls.known.element_of(self.ty(tested[0])).is_none()
        {
            let lookup = self.span(attempt.body);
            let diagnostic = error(Code::REPEATED_LOOKUP, self.span(condition), "this looks the key up twice");
            let help = format!("do it once: `if let value = try {}`", self.quote(lookup));
            self.report(diagnostic.with_label(lookup, "the second time").with_help(help));
        }
    }

    /// The receiver and only argument of a call to a method of this name.
    fn method_arguments(&self, id: ExprId, name: &str) -> Option<[ExprId; 2]> {
        let ExprKind::Call(call) = &self.exprs[id].kind else { return None };
        let (Callee::Function(function, _), [receiver, key]) = (&call.callee, &call.args[..]) else { return None };
        let function = &self.decls.program.functions[*function];
        (function.has_receiver && self.decls.sources.snippet(function.span) == name)
            .then_some([receiver.value, key.value])
    }
}

/// Whether two reads are sure to give one value. Those of a global are not: the first call may write it.
fn is_same_value(exprs: &Exprs, a: ExprId, b: ExprId) -> bool {
    match (&exprs[a].kind, &exprs[b].kind) {
        (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
        (ExprKind::Int(a), ExprKind::Int(b)) => a == b,
        (ExprKind::Text(a), ExprKind::Text(b)) => a == b,
        (ExprKind::Field(a, x), ExprKind::Field(b, y)) => x == y && is_same_value(exprs, *a, *b),
        (ExprKind::RangeCheck(_, a, _), ExprKind::RangeCheck(_, b, _)) => is_same_value(exprs, *a, *b),
        _ => false,
    }
}

/// Whether the error has been matched on the paths that reach a point.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Pending,
    Matched,
    /// No path gets here.
    Left,
}

/// Follows the paths through a handler.
struct MatchCount<'e> {
    exprs: &'e Exprs,
    marks: &'e FxHashMap<ExprId, Marks>,
    caught: LocalId,
    /// The loops and matches that were opened inside the handler, which a jump can name without leaving it.
    inner_targets: Vec<JumpTarget>,
    /// The number of try blocks that were opened inside the handler.
    catching: u32,
}

type Walk = Result<State, Box<Diagnostic>>;

impl MatchCount<'_> {
    fn is_match(&self, id: ExprId) -> bool {
        let ExprKind::Match(matched) = &self.exprs[id].kind else { return false };
        let is_written = !self.marks.get(&id).is_some_and(|marks| marks.is_supplied);
        is_written && matches!(self.exprs[matched.subject].kind, ExprKind::Local(local) if local == self.caught)
    }

    fn first_match(&self, root: ExprId) -> Option<ExprId> {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if self.is_match(id) {
                return Some(id);
            }
            pending.extend(self.exprs[id].kind.children().into_iter().rev());
        }
        None
    }

    fn refuse(&self, id: ExprId, message: &str) -> Walk {
        Err(Box::new(error(Code::COMBINED_ERROR_UNMATCHED, self.exprs[id].span, message)))
    }

    fn after(&mut self, id: ExprId, mut state: State) -> Walk {
        if state != State::Pending {
            let again = self.first_match(id).filter(|_| state == State::Matched);
            let state = if self.exprs[id].ty == Type::Never { State::Left } else { state };
            return again.map_or(Ok(state), |again| self.refuse(again, "the error is matched a second time here"));
        }
        match &self.exprs[id].kind {
            ExprKind::If(condition, then, otherwise) => {
                let state = self.after(*condition, state)?;
                let ends = [self.after(*then, state)?, otherwise.map_or(Ok(state), |it| self.after(it, state))?];
                self.join(id, &ends)
            }
            ExprKind::Match(matched) => {
                let state = if self.is_match(id) { State::Matched } else { self.after(matched.subject, state)? };
                self.inner_targets.push(matched.target);
                let (mut ends, mut fallen) = (Vec::new(), State::Left);
                for arm in &matched.arms {
                    let start = self.join(arm.body, &[state, std::mem::replace(&mut fallen, State::Left)])?;
                    let end = self.after(arm.body, start)?;
                    if arm.falls_through { fallen = end } else { ends.push(end) }
                }
                self.join(id, &ends)
            }
            ExprKind::Loop(looped) => {
                self.inner_targets.push(looped.target);
                match self.first_match(id) {
                    Some(inside) => self.refuse(inside, "a loop may match the error many times, or never"),
                    None => self.after(looped.body, state).map(|_| state),
                }
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, Operands::Bool, left, right) => {
                let state = self.after(*left, state)?;
                let ends = [state, self.after(*right, state)?];
                self.join(id, &ends)
            }
            ExprKind::Try(attempt) => {
                self.catching += 1;
                let done = self.after(attempt.body, state)?;
                self.catching -= 1;
                let failed = if attempt.covers_operands { state } else { done };
                let success = attempt.success.map_or(Ok(done), |success| self.after(success, done))?;
                let ends = [success, self.after(attempt.handler, failed)?];
                self.join(id, &ends)
            }
            kind => {
                for child in kind.children() {
                    state = self.after(child, state)?;
                }
                match self.leaves(id) {
                    true if state == State::Pending => self.refuse(id, "this leaves before the error is matched"),
                    _ if self.exprs[id].ty == Type::Never => Ok(State::Left),
                    _ => Ok(state),
                }
            }
        }
    }

    /// Whether the expression itself can leave the handler, other than by a panic.
    fn leaves(&self, id: ExprId) -> bool {
        match &self.exprs[id].kind {
            ExprKind::Return(_) => true,
            ExprKind::Break(target) | ExprKind::Continue(target) => !self.inner_targets.contains(target),
            _ if self.catching > 0 => false,
            ExprKind::Call(call) => call.throws.is_some(),
            ExprKind::Await(promise) => self.exprs[*promise].ty.args().get(1) != Some(&Type::Never),
            kind => {
                matches!(kind, ExprKind::Throw(_) | ExprKind::Binary(BinaryOp::CheckedDiv | BinaryOp::CheckedRem, ..))
            }
        }
    }

    fn join(&self, id: ExprId, ends: &[State]) -> Walk {
        match (ends.contains(&State::Pending), ends.contains(&State::Matched)) {
            (true, true) => self.refuse(id, "only some of the paths through this match the error"),
            (true, false) => Ok(State::Pending),
            (false, true) => Ok(State::Matched),
            (false, false) => Ok(State::Left),
        }
    }
}
