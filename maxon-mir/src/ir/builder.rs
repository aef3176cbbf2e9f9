//! Builds a [`Body`] one statement at a time.

use maxon_syntax::Span;

use super::{
    BinaryOp, Block, BlockId, Body, Id, Intrinsic, Local, LocalId, LocalKind, Location, Member, Operand, Place, Rvalue,
    Statement, StatementKind, Terminator, TerminatorKind, Ty,
};

/// A body under construction, with a current block and a current source position.
///
/// Code added after a terminator goes to a block that nothing reaches, and [`Builder::finish`] drops it, so a
/// front end need not track reachability.
#[derive(Debug)]
pub struct Builder {
    /// The source position that new statements get.
    pub span: Span,
    body: Body,
    current: Option<BlockId>,
}

impl Builder {
    /// Starts a body whose first locals are `params`.
    pub fn new(params: impl IntoIterator<Item = Local>, span: Span) -> Builder {
        let mut builder = Builder { span, body: Body::default(), current: None };
        builder.body.locals = params.into_iter().collect();
        builder.current = Some(builder.block());
        builder
    }

    /// Starts a body with unnamed parameters of these types.
    pub fn with_params(types: impl IntoIterator<Item = Ty>, span: Span) -> Builder {
        Builder::new(types.into_iter().map(|ty| Local { kind: LocalKind::Param, ..Local::temporary(ty, span) }), span)
    }

    /// Adds code to a finished body, right after the operation at `at`, on each of its ways out. Locations that come
    /// before `at` stay valid. The blocks are out of order afterwards, until [`Body::sort_blocks`].
    pub fn insert_after(body: &mut Body, at: Location, mut write: impl FnMut(&mut Builder)) {
        if let Some(&TerminatorKind::Try { failure, .. }) = body.terminator(at) {
            Builder::insert_on_edge(body, at, failure, &mut write);
        }
        Builder::insert_after_success(body, at, write);
    }

    /// The same, but not on the way out for a failure.
    pub fn insert_after_success(body: &mut Body, at: Location, write: impl FnOnce(&mut Builder)) {
        match body.terminator(at) {
            Some(&TerminatorKind::Try { success, .. }) => Builder::insert_on_edge(body, at, success, write),
            _ => Builder::split(body, Location { index: at.index + 1, ..at }, body.span_at(at), write),
        }
    }

    /// Adds code right before the statement or terminator at `at`, in the same way.
    pub fn insert_before(body: &mut Body, at: Location, write: impl FnOnce(&mut Builder)) {
        Builder::split(body, at, body.span_at(at), write);
    }

    /// Moves everything from `at` on to a new block, and gets there by way of new code.
    fn split(body: &mut Body, at: Location, span: Span, write: impl FnOnce(&mut Builder)) {
        let block = &mut body.blocks[at.block];
        let rest =
            Block { statements: block.statements.split_off(at.index as usize), terminator: block.terminator.clone() };
        let rest = body.blocks.alloc(rest);
        body.blocks[at.block].terminator = Terminator { kind: TerminatorKind::Goto(rest), span };
        Builder::insert_on_edge(body, at, rest, write);
    }

    /// Leads the terminator at `at` to `next` by way of new code.
    fn insert_on_edge(body: &mut Body, at: Location, next: BlockId, write: impl FnOnce(&mut Builder)) {
        let mut builder = Builder { span: body.span_at(at), body: std::mem::take(body), current: None };
        let start = builder.block();
        builder.enter(start);
        write(&mut builder);
        builder.goto(next);
        *body = builder.body;
        let ways_out = body.blocks[at.block].terminator.kind.successors_mut();
        ways_out.into_iter().filter(|way| **way == next).for_each(|way| *way = start);
    }

    /// The local of the parameter at `index`.
    pub fn param(&self, index: usize) -> LocalId {
        LocalId::at(index)
    }

    /// The body so far.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// Adds a local.
    pub fn local(&mut self, local: Local) -> LocalId {
        self.body.locals.alloc(local)
    }

    /// Adds an unnamed local.
    pub fn temporary(&mut self, ty: Ty) -> LocalId {
        self.local(Local::temporary(ty, self.span))
    }

    /// Adds an empty block, without entering it.
    pub fn block(&mut self) -> BlockId {
        self.body.blocks.alloc(Block::ending(TerminatorKind::Unreachable, self.span))
    }

    /// Continues in `block`. The current block falls into it unless it has ended.
    pub fn enter(&mut self, block: BlockId) {
        self.goto(block);
        self.current = Some(block);
    }

    /// Adds a statement.
    pub fn push(&mut self, kind: StatementKind) {
        let block = self.current.unwrap_or_else(|| self.block());
        self.current = Some(block);
        self.body.blocks[block].statements.push(Statement { kind, span: self.span });
    }

    /// Adds `local = value`.
    pub fn assign(&mut self, local: LocalId, value: Rvalue) {
        self.push(StatementKind::Assign(local, value));
    }

    /// Adds a store.
    pub fn store(&mut self, place: Place, value: impl Into<Operand>) {
        self.push(StatementKind::Store(place, value.into()));
    }

    /// Stores a payload, provided that its union has that case.
    pub fn store_payload(&mut self, union: LocalId, payload: Member, value: LocalId) {
        let case = self.compute(Ty::INT, Rvalue::Tag(union));
        let (matches, skip) = (self.binary(BinaryOp::Equal, case, Operand::Int(payload.case.into())), self.block());
        self.guard(matches, skip);
        self.store(Place::Field(union, payload), value);
        self.enter(skip);
    }

    /// Computes a value into a new temporary.
    pub fn compute(&mut self, ty: Ty, value: Rvalue) -> LocalId {
        let local = self.temporary(ty);
        self.assign(local, value);
        local
    }

    /// The operand as a local: itself, or a new temporary that holds the constant.
    pub fn materialize(&mut self, value: Operand, ty: &Ty) -> LocalId {
        value.local().unwrap_or_else(|| self.compute(ty.clone(), Rvalue::Use(value)))
    }

    /// Computes a binary operation into a new temporary.
    pub fn binary(&mut self, op: BinaryOp, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        let left = left.into();
        let ty = match self.body.type_of(left) {
            _ if op.is_comparison() => Ty::Bool,
            ty @ (Ty::Bool | Ty::Float) => ty.clone(),
            _ => Ty::INT,
        };
        self.compute(ty, Rvalue::Binary(op, left, right.into())).into()
    }

    /// Computes an intrinsic into a new temporary.
    pub fn intrinsic(&mut self, ty: Ty, intrinsic: Intrinsic, operands: impl Into<Vec<Operand>>) -> LocalId {
        self.compute(ty, Rvalue::Intrinsic(intrinsic, operands.into()))
    }

    /// Ends the current block.
    pub fn terminate(&mut self, kind: TerminatorKind) {
        if let Some(block) = self.current.take() {
            self.body.blocks[block].terminator = Terminator { kind, span: self.span };
        }
    }

    /// Ends the current block with a jump.
    pub fn goto(&mut self, target: BlockId) {
        self.terminate(TerminatorKind::Goto(target));
    }

    /// Ends the current block with a two-way branch.
    pub fn branch(&mut self, condition: Operand, then: BlockId, otherwise: BlockId) {
        self.terminate(TerminatorKind::Branch { condition, then, otherwise });
    }

    /// Goes on only if `condition` holds, and jumps to `otherwise` if not.
    pub fn guard(&mut self, condition: Operand, otherwise: BlockId) {
        let then = self.block();
        self.branch(condition, then, otherwise);
        self.enter(then);
    }

    /// Runs an operation that can fail and enters the block for its failure.
    ///
    /// The caller deals with the error, ends that block, and then enters [`Attempt::success`].
    pub fn attempt(&mut self, operation: Rvalue, value: Ty, error: Ty) -> Attempt {
        let (value, error) = (self.temporary(value), self.temporary(error));
        let (success, failure) = (self.block(), self.block());
        self.terminate(TerminatorKind::Try { operation, value, error, success, failure });
        self.enter(failure);
        Attempt { value, error, success }
    }

    /// The finished body, with its blocks in reverse postorder.
    pub fn finish(mut self) -> Body {
        self.body.sort_blocks();
        self.body
    }
}

/// The results of [`Builder::attempt`].
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    /// Holds the value in `success`.
    pub value: LocalId,
    /// Holds the error in the current block.
    pub error: LocalId,
    /// Where control goes when the operation succeeds.
    pub success: BlockId,
}
