//! Operators, calls and `try`. Chains of operators are loops, so their length costs no stack.

use unicode_segmentation::UnicodeSegmentation;

use super::{Parse, Parser, Reported};
use crate::ast::*;
use crate::token::Kind;
use crate::{Code, MAX_CHAIN, Span, literal};

impl Parser<'_> {
    pub(super) fn alloc(&mut self, kind: ExprKind, start: Span) -> ExprId {
        let span = self.since(start);
        self.ast.exprs.alloc(Expr { kind, span })
    }

    /// Allocates one more link of a chain that nests to the left.
    fn link(&mut self, kind: ExprKind, start: Span) -> Parse<ExprId> {
        self.chain += 1;
        if self.chain > MAX_CHAIN {
            let message = format!("this expression chains more than {MAX_CHAIN} operations");
            return Err(self.refuse(Code::UNSUPPORTED, message, "split it into several statements"));
        }
        Ok(self.alloc(kind, start))
    }

    pub(super) fn expr(&mut self) -> Parse<ExprId> {
        let outer = std::mem::take(&mut self.chain);
        let expr = self.nested(Self::conditional);
        self.chain = self.chain.max(outer);
        expr
    }

    fn conditional(&mut self) -> Parse<ExprId> {
        let start = self.span();
        let then = self.range()?;
        if self.at(Kind::Otherwise) {
            return Err(self.otherwise_without_try());
        }
        if !self.eat(Kind::If) {
            return Ok(then);
        }
        let condition = self.range()?;
        self.expect(Kind::Else)?;
        let otherwise = self.expr()?;
        Ok(self.alloc(ExprKind::Conditional { condition, then, otherwise }, start))
    }

    pub(super) fn otherwise_without_try(&mut self) -> Reported {
        self.refuse(
            Code::OTHERWISE_WITHOUT_TRY,
            "this `otherwise` has no `try`",
            "write `try` directly before the call that can throw",
        )
    }

    fn range(&mut self) -> Parse<ExprId> {
        let first = self.span();
        let start = self.binary(0)?;
        let Some(inclusive) = self.range_operator() else { return Ok(start) };
        let end = self.binary(0)?;
        Ok(self.alloc(ExprKind::Range { start, end, inclusive }, first))
    }

    fn binary_operator(&self) -> Option<BinaryOp> {
        Some(match self.peek() {
            Kind::Star => BinaryOp::Mul,
            Kind::Slash => BinaryOp::Div,
            Kind::Mod => BinaryOp::Mod,
            Kind::Plus => BinaryOp::Add,
            Kind::Minus => BinaryOp::Sub,
            Kind::Shl => BinaryOp::Shl,
            Kind::Shr => BinaryOp::Shr,
            Kind::EqEq => BinaryOp::Eq,
            Kind::NotEq => BinaryOp::Ne,
            Kind::Less => BinaryOp::Lt,
            Kind::LessEq => BinaryOp::Le,
            Kind::Greater => BinaryOp::Gt,
            Kind::GreaterEq => BinaryOp::Ge,
            Kind::Is if self.nth(1) == Kind::Not => BinaryOp::IsNot,
            Kind::Is => BinaryOp::Is,
            Kind::And if !self.at_fallthrough() => BinaryOp::And,
            Kind::Xor => BinaryOp::Xor,
            Kind::Or => BinaryOp::Or,
            _ => return None,
        })
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Parse<ExprId> {
        let start = self.span();
        let mut lhs = self.unary()?;
        while self.eat(Kind::As) {
            let ty = self.ty()?;
            lhs = self.link(ExprKind::Cast(lhs, ty), start)?;
        }
        while let Some(op) = self.binary_operator().filter(|op| op.precedence() > floor) {
            let op_span = if op == BinaryOp::IsNot { self.bump().to(self.bump()) } else { self.bump() };
            let outer = std::mem::take(&mut self.chain);
            let rhs = self.nested(|parser| parser.binary(op.precedence()))?;
            self.chain = self.chain.max(outer);
            lhs = self.link(ExprKind::Binary { op, op_span, lhs, rhs }, start)?;
        }
        Ok(lhs)
    }

    fn unary(&mut self) -> Parse<ExprId> {
        let (start, keyword) = (self.span(), self.peek());
        let prefixed = match keyword {
            Kind::Minus => !self.at_number() || self.nth(2) == Kind::Dot,
            Kind::Name => self.at_spawn(),
            _ => matches!(keyword, Kind::Not | Kind::Await | Kind::Async | Kind::Try),
        };
        if !prefixed {
            return self.postfix();
        }
        self.bump();
        let kind = match keyword {
            Kind::Minus if self.at(Kind::Minus) => return Err(self.expected(Code::NO_USABLE_VALUE, "an expression")),
            Kind::Minus => ExprKind::Unary(UnaryOp::Neg, self.postfix()?),
            Kind::Not => ExprKind::Unary(UnaryOp::Not, self.nested(Self::unary)?),
            Kind::Await => ExprKind::Await(self.nested(Self::unary)?),
            Kind::Async => ExprKind::Async(self.postfix()?),
            Kind::Try => ExprKind::Try(self.attempt()?, self.after(Kind::Otherwise, Self::handler)?.map(Box::new)),
            _ => {
                let supervision = self.supervision();
                ExprKind::Spawn(self.postfix()?, supervision)
            }
        };
        Ok(self.alloc(kind, start))
    }

    /// `supervised` is a keyword only between `spawn` and a name.
    fn supervision(&mut self) -> Supervision {
        if !(self.at_word("supervised") && matches!(self.nth(1), Kind::Name | Kind::SelfType | Kind::SelfValue)) {
            return Supervision::None;
        }
        self.bump();
        Supervision::Restarts
    }

    fn at_spawn(&self) -> bool {
        self.at_word("spawn") && matches!(self.nth(1), Kind::Name | Kind::SelfType | Kind::SelfValue)
    }

    /// The operand of `try`.
    pub(super) fn attempt(&mut self) -> Parse<ExprId> {
        if matches!(self.peek(), Kind::Await | Kind::Async) || self.at_spawn() {
            self.nested(Self::unary)
        } else {
            self.postfix()
        }
    }

    fn handler(&mut self) -> Parse<Handler> {
        let catches = [Kind::LParen, Kind::Name, Kind::RParen, Kind::Quoted, Kind::Newline];
        if self.at(Kind::Ignore) {
            Ok(Handler::Ignore(self.bump()))
        } else if self.at_leave() {
            self.leave().map(Handler::Leave)
        } else if catches.iter().enumerate().all(|(ahead, &kind)| self.nth(ahead) == kind) || self.at_handler_label() {
            Ok(Handler::Block(self.catch()?, self.labelled_block(Code::MISSING_BLOCK_LABEL)?))
        } else {
            self.expr().map(Handler::Value)
        }
    }

    /// Whether a quoted token that ends the line opens a block. One that could be a character does so only if its
    /// next mention in this function follows an `end`.
    fn at_handler_label(&self) -> bool {
        if (self.peek(), self.nth(1)) != (Kind::Quoted, Kind::Newline) {
            return false;
        }
        let quoted = self.source(self.span());
        let text = literal::unescape(&quoted[1..quoted.len() - 1], self.span(), false);
        if !text.is_ok_and(|text| text.graphemes(true).count() == 1) {
            return true;
        }
        let rest = &self.tokens[self.at + 1..];
        let starts_function = |pair: &[crate::Token]| pair[0].kind == Kind::Function && pair[1].kind.is_word();
        let mention =
            rest.windows(2).take_while(|pair| !starts_function(pair)).find(|pair| self.source(pair[1].span) == quoted);
        match mention.filter(|pair| pair[0].kind == Kind::End) {
            Some(pair) => !self
                .open
                .iter()
                .any(|open| self.source(open.span) == quoted && self.indent(pair[0].span) < self.indent(self.span())),
            None => false,
        }
    }

    fn postfix(&mut self) -> Parse<ExprId> {
        let start = self.span();
        let mut expr = self.atom()?;
        loop {
            let kind = if self.eat(Kind::LParen) {
                ExprKind::Call(expr, self.list(Kind::RParen, Self::argument)?)
            } else if !self.eat(Kind::Dot) {
                return Ok(expr);
            } else if self.at(Kind::Integer) {
                ExprKind::Element(expr, u32::try_from(self.integer()).unwrap_or(u32::MAX))
            } else {
                ExprKind::Member(expr, self.word()?)
            };
            expr = self.link(kind, start)?;
        }
    }

    fn argument(&mut self) -> Parse<Arg> {
        let label = (self.peek().is_word() && self.nth(1) == Kind::Colon).then(|| self.ident());
        self.at += usize::from(label.is_some());
        Ok(Arg { label, value: self.expr()? })
    }
}
