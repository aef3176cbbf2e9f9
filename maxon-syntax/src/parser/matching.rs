//! `match`: its arms and patterns.

use super::{Parse, Parser};
use crate::Code;
use crate::ast::*;
use crate::token::Kind;

impl Parser<'_> {
    /// A `match`, whose arms give values if it is an expression.
    pub(super) fn matching(&mut self, is_expr: bool) -> Parse<Box<Match>> {
        let start = self.bump();
        let subject = self.expr()?;
        let header = start.to(self.span());
        let label = self.opening_label(Code::MISSING_BLOCK_LABEL)?;
        let mut arms = Vec::new();
        let indent = self.indent(start);
        let ends = |parser: &Self| parser.at_end_of_arms(indent);
        let end =
            self.lines(label, Code::WRONG_MATCH_LABEL, ends, |parser| parser.arm(is_expr).map(|arm| arms.push(arm)))?;
        if let Some(early) = arms.iter().rev().skip(1).rfind(|arm| arm.patterns.is_empty()) {
            self.report(
                Code::DEFAULT_NOT_LAST,
                early.span,
                "`default` must be the last arm",
                "move it below the other arms",
            );
            self.skips += 1;
        }
        Ok(Box::new(Match { subject, label, arms, header, end }))
    }

    /// Whether the line at the cursor ends a `match` whose header is indented so far.
    ///
    /// A case may be named by any keyword, so an arm can start as a declaration or an `end` does. A faulty one is still
    /// an arm: taking it for the end would make an error of every line that follows.
    fn at_end_of_arms(&self, indent: usize) -> bool {
        use Kind::*;
        match self.peek() {
            End => {
                matches!(self.nth(1), Quoted | Newline | Eof)
                    || (self.indent(self.span()) <= indent && !self.arm_follows())
            }
            _ => self.at_declaration() && self.indent(self.span()) < indent.max(1) && !self.arm_follows(),
        }
    }

    fn arm_follows(&self) -> bool {
        use Kind::*;
        matches!(self.nth(1), LParen | Then | Gives | Or | Panic | Throws | To | Upto)
    }

    fn arm(&mut self, is_expr: bool) -> Parse<Arm> {
        let start = self.span();
        let patterns = if self.eat(Kind::Default) { Vec::new() } else { self.alternatives()? };
        let action = match self.peek() {
            Kind::Then if !is_expr => self.then()?,
            Kind::Gives if is_expr => {
                self.bump();
                Action::Gives(self.expr()?)
            }
            Kind::Panic | Kind::Throws => Action::Leave(self.leave()?),
            Kind::Then => {
                return Err(self.refuse(
                    Code::UNEXPECTED_TOKEN,
                    "this `match` is an expression",
                    "write `gives value`",
                ));
            }
            Kind::Gives => {
                let help = "write `then statement`, or use the value, as in `let x = match …`";
                return Err(self.refuse(
                    Code::UNEXPECTED_TOKEN,
                    "this `match` is a statement, so its arms give nothing",
                    help,
                ));
            }
            _ => return Err(self.expected(Code::MISSING_TOKEN, if is_expr { "`gives`" } else { "`then`" })),
        };
        if is_expr && self.at_fallthrough() {
            return Err(self.refuse(
                Code::UNEXPECTED_TOKEN,
                "a `match` expression cannot fall through",
                "join the patterns with `or`",
            ));
        }
        Ok(Arm { patterns, action, span: self.since(start) })
    }

    pub(super) fn at_fallthrough(&self) -> bool {
        (self.peek(), self.nth(1)) == (Kind::And, Kind::Fallthrough)
    }

    fn then(&mut self) -> Parse<Action> {
        self.bump();
        let (message, help) = ("a `match` arm cannot open a block", "move the block into a function and call that");
        if matches!(self.peek(), Kind::If | Kind::While | Kind::For | Kind::Match) || self.at_try_block() {
            return Err(self.refuse(Code::BLOCK_IN_ARM, message, help));
        }
        let start = self.span();
        let stmt = self.simple_stmt()?;
        if let StmtKind::Expr(expr) | StmtKind::Discard(expr) | StmtKind::Assign { value: expr, .. } =
            self.ast[stmt].kind
            && let ExprKind::Try(_, Some(handler)) = &self.ast[expr].kind
            && matches!(**handler, Handler::Block(..))
        {
            self.report(Code::BLOCK_IN_ARM, start, message, help);
        }
        let fallthrough = self.at_fallthrough().then(|| self.bump().to(self.bump()));
        if let (Some(span), StmtKind::Return(_)) = (fallthrough, &self.ast[stmt].kind) {
            self.report(
                Code::FALLTHROUGH_AFTER_RETURN,
                span,
                "nothing falls through after `return`",
                "remove `and fallthrough`",
            );
        }
        Ok(Action::Then { stmt, fallthrough })
    }

    fn alternatives(&mut self) -> Parse<Vec<Pattern>> {
        let mut patterns = vec![self.pattern()?];
        let mut crowded = false;
        while self.eat(Kind::Or) {
            if !self.at(Kind::Newline) && !std::mem::replace(&mut crowded, true) {
                self.report(
                    Code::ALTERNATIVES_ON_ONE_LINE,
                    self.span(),
                    "each alternative needs its own line",
                    "break the line after `or`",
                );
            }
            self.skip_newlines();
            patterns.push(self.pattern()?);
        }
        Ok(patterns)
    }

    fn pattern(&mut self) -> Parse<Pattern> {
        let start = self.span();
        let open_below = self.at_word("min") && matches!(self.nth(1), Kind::To | Kind::Upto);
        let kind = if open_below || self.at_constant() {
            let low = if open_below { Err(self.bump()) } else { Ok(self.constant()?) };
            match (self.range_operator(), low.ok()) {
                (None, Some(value)) => PatternKind::Constant(value),
                (inclusive, low) => {
                    let open_above = self.at_word("max").then(|| self.bump()).is_some();
                    let high = if open_above { None } else { Some(self.constant()?) };
                    PatternKind::Range { low, high, inclusive: inclusive == Some(true) }
                }
            }
        } else if self.peek().is_word() {
            self.case_pattern()?
        } else {
            return Err(self.expected(Code::NO_USABLE_VALUE, "a pattern"));
        };
        Ok(Pattern { kind, span: self.since(start) })
    }

    fn case_pattern(&mut self) -> Parse<PatternKind> {
        let first = self.ident();
        let (qualifier, name) = if self.eat(Kind::Dot) { (Some(first), self.word()?) } else { (None, first) };
        let bindings = self.after(Kind::LParen, |parser| parser.list(Kind::RParen, Self::new_name))?;
        if matches!(self.peek(), Kind::To | Kind::Upto) {
            return Err(self.refuse(
                Code::RANGE_OF_CASES,
                "cases do not form a range",
                "list them with `or`, one on each line",
            ));
        }
        Ok(PatternKind::Case { qualifier, name, bindings })
    }
}
