//! Statements.

use super::{Parse, Parser};
use crate::ast::*;
use crate::token::Kind;
use crate::{Code, Diagnostic};

impl Parser<'_> {
    pub(super) fn stmt(&mut self) -> Parse<StmtId> {
        let start = self.span();
        self.chain = 0;
        let kind = match self.peek() {
            Kind::If => self.if_stmt(),
            Kind::While => self.while_stmt(),
            Kind::For => self.for_stmt(),
            Kind::Match => self.matching(false).map(StmtKind::Match),
            Kind::Try if self.at_try_block() => self.try_block(),
            _ => self.simple(),
        }?;
        Ok(self.alloc_stmt(kind, start))
    }

    pub(super) fn at_try_block(&self) -> bool {
        self.at(Kind::Try)
            && (self.nth(1) == Kind::Newline || (self.nth(1), self.nth(2)) == (Kind::Quoted, Kind::Newline))
    }

    /// A statement that opens no block of its own.
    fn simple(&mut self) -> Parse<StmtKind> {
        match self.peek() {
            Kind::Heap | Kind::Let | Kind::Var => self.declaration(),
            _ if self.at_leave() => self.leave_kind(),
            Kind::LParen if self.at_tuple_assignment() => {
                self.bump();
                Ok(StmtKind::AssignTuple { slots: self.list(Kind::RParen, Self::slot)?, value: self.initializer()? })
            }
            Kind::Name if self.at_word("_") && self.nth(1) == Kind::Eq => {
                self.bump();
                self.initializer().map(StmtKind::Discard)
            }
            Kind::Else if self.nth(1) != Kind::Eq => Err(self.refuse(
                Code::UNEXPECTED_TOKEN,
                "this `else` follows no `end`",
                "put it on the line of the `if`'s `end`",
            )),
            Kind::Otherwise if self.nth(1) != Kind::Eq => Err(self.otherwise_without_try()),
            Kind::Dot => {
                Err(self.refuse(Code::UNEXPECTED_TOKEN, "a line cannot start with `.`", "join it to the line above"))
            }
            Kind::LParen | Kind::LBracket | Kind::StringOpen | Kind::Quoted | Kind::Integer => {
                self.assignment_or_call()
            }
            kind if kind.is_word() => self.assignment_or_call(),
            _ => Err(self.expected(Code::UNEXPECTED_TOKEN, "a statement")),
        }
    }

    fn declaration(&mut self) -> Parse<StmtKind> {
        let heap = self.eat(Kind::Heap);
        if !matches!(self.peek(), Kind::Let | Kind::Var) {
            return Err(self.expected(Code::MISSING_TOKEN, "`let` or `var`"));
        }
        Ok(StmtKind::Let { heap, mutable: self.mutability(), binder: self.binder()?, value: self.initializer()? })
    }

    /// Consumes `let` or `var`, and says whether it was `var`.
    pub(super) fn mutability(&mut self) -> bool {
        let mutable = self.at(Kind::Var);
        self.bump();
        mutable
    }

    pub(super) fn initializer(&mut self) -> Parse<ExprId> {
        if matches!(self.peek(), Kind::Colon | Kind::As) {
            let message = format!("expected `=`, found {}", self.peek().describe());
            return Err(self.refuse(
                Code::MISSING_TOKEN,
                message,
                "a variable has the type of its value: write `= value as Type`",
            ));
        }
        self.expect(Kind::Eq)?;
        self.expr()
    }

    fn binder(&mut self) -> Parse<Binder> {
        let start = self.span();
        if !self.eat(Kind::LParen) {
            return self.new_name().map(Binder::Name);
        }
        let names = self.separated(Kind::Comma, Self::new_name)?;
        self.expect(Kind::RParen).map(|_| Binder::Tuple(names, self.since(start)))
    }

    fn at_tuple_assignment(&self) -> bool {
        let slots = (1..).take_while(|&ahead| self.nth(ahead).is_word() || self.nth(ahead) == Kind::Comma).count();
        (self.nth(slots + 1), self.nth(slots + 2)) == (Kind::RParen, Kind::Eq)
    }

    fn slot(&mut self) -> Parse<Slot> {
        let declares = matches!(self.peek(), Kind::Let | Kind::Var).then(|| self.mutability());
        Ok(Slot { declares, name: if declares.is_some() { self.new_name()? } else { self.name()? } })
    }

    fn assignment_or_call(&mut self) -> Parse<StmtKind> {
        let place = (0..).take_while(|&ahead| {
            let kind = self.nth(ahead);
            if ahead % 2 == 1 { kind == Kind::Dot } else { kind.is_word() || kind == Kind::Integer }
        });
        let after = place.count();
        if matches!(self.nth(after), Kind::Plus | Kind::Minus | Kind::Star | Kind::Slash)
            && self.nth(after + 1) == Kind::Eq
        {
            self.at += after;
            return Err(self.refuse(
                Code::UNEXPECTED_TOKEN,
                "there is no compound assignment",
                "write it out, as in `x = x + 1`",
            ));
        }
        let expr = self.expr()?;
        let span = self.ast[expr].span;
        let fault = |message, help| Diagnostic::new(Code::UNEXPECTED_TOKEN, span, message).with_help(help);
        if self.eat(Kind::Eq) {
            if !self.is_place(expr) {
                return Err(self.fail(fault("this cannot be assigned to", "assign to a variable or a field of one")));
            }
            return Ok(StmtKind::Assign { target: expr, value: self.expr()? });
        }
        match self.ast[expr].kind {
            ExprKind::Call(..) | ExprKind::Try(..) | ExprKind::Await(_) | ExprKind::Async(_) | ExprKind::Spawn(..) => {
                Ok(StmtKind::Expr(expr))
            }
            _ if self.at(Kind::LBracket) => Err(self.expected(Code::UNEXPECTED_TOKEN, "`=` or `(`")),
            _ => Err(self.fail(fault("this is not a statement", "a statement declares, assigns or calls something"))),
        }
    }

    fn is_place(&self, mut expr: ExprId) -> bool {
        while let ExprKind::Member(base, _) | ExprKind::Element(base, _) = self.ast[expr].kind {
            expr = base;
        }
        matches!(self.ast[expr].kind, ExprKind::Name(_) | ExprKind::SelfValue)
    }

    /// The statement of a `then` arm.
    pub(super) fn simple_stmt(&mut self) -> Parse<StmtId> {
        let start = self.span();
        self.simple().map(|kind| self.alloc_stmt(kind, start))
    }

    /// Whether the cursor is at a jump or a `panic`.
    pub(super) fn at_leave(&self) -> bool {
        matches!(self.peek(), Kind::Return | Kind::Throw | Kind::Break | Kind::Continue)
            || (self.peek(), self.nth(1)) == (Kind::Panic, Kind::LParen)
    }

    /// A jump, a `panic` or `throws e`.
    pub(super) fn leave(&mut self) -> Parse<StmtId> {
        let start = self.span();
        self.leave_kind().map(|kind| self.alloc_stmt(kind, start))
    }

    fn leave_kind(&mut self) -> Parse<StmtKind> {
        let keyword = self.peek();
        self.bump();
        let ends = matches!(self.peek(), Kind::Newline | Kind::RParen | Kind::RBracket | Kind::Comma | Kind::HoleClose);
        Ok(match keyword {
            Kind::Return if ends || self.at_fallthrough() => StmtKind::Return(None),
            Kind::Return => StmtKind::Return(Some(self.expr()?)),
            Kind::Break => StmtKind::Break(self.at(Kind::Quoted).then(|| self.quoted_label())),
            Kind::Continue => StmtKind::Continue(self.at(Kind::Quoted).then(|| self.quoted_label())),
            Kind::Panic => {
                self.expect(Kind::LParen)?;
                if !self.at(Kind::StringOpen) {
                    return Err(self.refuse(
                        Code::MISSING_TOKEN,
                        "`panic` takes a string literal",
                        "interpolate the value: `panic(\"{value}\")`",
                    ));
                }
                let message = self.string()?;
                self.expect(Kind::RParen).map(|_| StmtKind::Panic(message))?
            }
            _ => StmtKind::Throw(self.expr()?),
        })
    }

    fn if_stmt(&mut self) -> Parse<StmtKind> {
        let mut branches = Vec::new();
        while self.eat(Kind::If) {
            self.chain = 0;
            branches
                .push(Branch { condition: self.condition()?, body: self.labelled_block(Code::MISSING_BLOCK_LABEL)? });
            if !self.eat(Kind::Else) {
                return Ok(StmtKind::If { branches, otherwise: None });
            }
        }
        let otherwise = Else { binding: self.catch()?, body: self.labelled_block(Code::MISSING_BLOCK_LABEL)? };
        Ok(StmtKind::If { branches, otherwise: Some(otherwise) })
    }

    fn condition(&mut self) -> Parse<Condition> {
        if matches!(self.peek(), Kind::Let | Kind::Var) && self.nth(2) == Kind::Eq {
            let mutable = self.mutability();
            let binding = Some((self.new_name()?, mutable));
            self.bump();
            let start = self.expect(Kind::Try)?;
            return Ok(Condition::Try { binding, attempt: self.attempt()?, span: self.since(start) });
        }
        let expr = self.expr()?;
        Ok(match self.ast[expr] {
            Expr { kind: ExprKind::Try(attempt, None), span } => Condition::Try { binding: None, attempt, span },
            _ => Condition::Expr(expr),
        })
    }

    /// `(e)`, if it is there.
    pub(super) fn catch(&mut self) -> Parse<Option<Ident>> {
        self.after(Kind::LParen, |parser| {
            let name = parser.new_name()?;
            parser.expect(Kind::RParen).map(|_| name)
        })
    }

    fn while_stmt(&mut self) -> Parse<StmtKind> {
        self.bump();
        Ok(StmtKind::While { condition: self.expr()?, body: self.labelled_block(Code::MISSING_TOKEN)? })
    }

    fn for_stmt(&mut self) -> Parse<StmtKind> {
        self.bump();
        let binder = self.binder()?;
        self.expect(Kind::In)?;
        Ok(StmtKind::For { binder, iterable: self.expr()?, body: self.labelled_block(Code::MISSING_BLOCK_LABEL)? })
    }

    fn try_block(&mut self) -> Parse<StmtKind> {
        let start = self.bump();
        let body = self.labelled_block(Code::MISSING_BLOCK_LABEL)?;
        let after_body = self.at;
        self.skip_newlines();
        let fault = |span, message| {
            Diagnostic::new(Code::MISSING_HANDLER, span, message)
                .with_help("handle its errors with `otherwise (e) 'label'`")
        };
        if !self.eat(Kind::Otherwise) {
            self.at = after_body;
            return Err(self.fail(fault(start, "this try block has no `otherwise`")));
        }
        let binding = self.catch()?;
        if matches!(self.peek(), Kind::Panic | Kind::Throws) {
            return Ok(StmtKind::Try { body, binding, handler: TryHandler::Leave(self.leave()?) });
        }
        if binding.is_none() && !self.at(Kind::Quoted) {
            return Err(self.fail(fault(self.span(), "a try block's handler is a block, a `panic` or a `throws`")));
        }
        Ok(StmtKind::Try { body, binding, handler: TryHandler::Block(self.labelled_block(Code::MISSING_BLOCK_LABEL)?) })
    }
}
