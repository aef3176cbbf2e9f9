//! Uniform access to what the IR mentions: operands, locals, successors, operations and block orders.

use maxon_syntax::Span;
use smallvec::{SmallVec, smallvec};

use super::{
    Argument, Block, BlockId, Body, Callee, FunctionId, Id, LocalId, LocalKind, Location, Mode, Operand, Part, Place,
    Rvalue, StatementKind, TerminatorKind,
};

/// Defines a traversal once for shared and once for mutable references.
macro_rules! traversals {
    ($operands:ident, $uses:ident, $local:ident $(, $mutable:tt)?) => {
        impl Place {
            fn $local(&$($mutable)? self) -> Option<&$($mutable)? LocalId> {
                match self {
                    Place::Local(local) | Place::Field(local, _) => Some(local),
                    Place::Global(_) => None,
                }
            }
        }

        impl Argument {
            fn $operands(&$($mutable)? self, visit: &mut impl FnMut(Input<&$($mutable)? Operand, &$($mutable)? LocalId>)) {
                match &$($mutable)? self.mode {
                    Mode::Address(place) => place.$local().into_iter().for_each(|local| visit(Input::Local(local))),
                    _ => visit(Input::Operand(&$($mutable)? self.value)),
                }
            }
        }

        impl Rvalue {
            fn $operands(&$($mutable)? self, visit: &mut impl FnMut(Input<&$($mutable)? Operand, &$($mutable)? LocalId>)) {
                match self {
                    Rvalue::Text(_) | Rvalue::StaticText(_) | Rvalue::SizeOf(_) | Rvalue::CountOf(_) => {}
                    Rvalue::Use(value) | Rvalue::Unary(_, value) | Rvalue::Wrap(value, _) | Rvalue::Clone(value) => {
                        visit(Input::Operand(value));
                    }
                    Rvalue::Binary(_, left, right) => {
                        visit(Input::Operand(left));
                        visit(Input::Operand(right));
                    }
                    Rvalue::Move(local)
                    | Rvalue::Tag(local)
                    | Rvalue::Unwrap(local)
                    | Rvalue::Await(local)
                    | Rvalue::Join(local)
                    | Rvalue::Cancel(local)
                    | Rvalue::Shutdown(local) => visit(Input::Local(local)),
                    Rvalue::Load(place) => place.$local().into_iter().for_each(|local| visit(Input::Local(local))),
                    Rvalue::Interpolate(parts) => {
                        for part in parts {
                            if let Part::Value(value, _) | Part::Onto(value) | Part::Continuing(value) = part {
                                visit(Input::Operand(value));
                            }
                        }
                    }
                    Rvalue::Construct(_, args) | Rvalue::Array(args) | Rvalue::OwningClosure(_, args) => {
                        for arg in args {
                            arg.$operands(visit);
                        }
                    }
                    Rvalue::Closure(_, captures) => {
                        for local in captures {
                            visit(Input::Local(local));
                        }
                    }
                    Rvalue::Intrinsic(_, values) => {
                        for value in values {
                            visit(Input::Operand(value));
                        }
                    }
                    Rvalue::Call(call) | Rvalue::Start(_, call) => {
                        if let Callee::Value(local) = &$($mutable)? call.callee {
                            visit(Input::Local(local));
                        }
                        for arg in &$($mutable)? call.args {
                            arg.$operands(visit);
                        }
                    }
                    Rvalue::Spawn(state) => state.$operands(visit),
                    Rvalue::Send(message) | Rvalue::Request(message) => {
                        message.handle.$operands(visit);
                        for arg in &$($mutable)? message.args {
                            arg.$operands(visit);
                        }
                    }
                }
            }

            /// Visits each local that it reads.
            pub fn $uses(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? LocalId)) {
                self.$operands(&mut |input| traversals!(@local input, visit));
            }
        }

        impl StatementKind {
            fn $operands(&$($mutable)? self, visit: &mut impl FnMut(Input<&$($mutable)? Operand, &$($mutable)? LocalId>)) {
                match self {
                    StatementKind::Assign(_, value) => value.$operands(visit),
                    StatementKind::Store(place, value) => {
                        place.$local().into_iter().for_each(|local| visit(Input::Local(local)));
                        visit(Input::Operand(value));
                    }
                    StatementKind::Check(value, _) => visit(Input::Operand(value)),
                    StatementKind::Retain(local) | StatementKind::Release(local) => visit(Input::Local(local)),
                    StatementKind::Freeze(loan) => {
                        for (root, _) in &$($mutable)? loan.roots {
                            visit(Input::Local(root));
                        }
                        for viewer in &$($mutable)? loan.viewers {
                            visit(Input::Local(viewer));
                        }
                    }
                    StatementKind::End(_) | StatementKind::Discard { .. } | StatementKind::Poll => {}
                }
            }

            /// Visits each local that it reads.
            pub fn $uses(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? LocalId)) {
                self.$operands(&mut |input| traversals!(@local input, visit));
            }
        }

        impl TerminatorKind {
            fn $operands(&$($mutable)? self, visit: &mut impl FnMut(Input<&$($mutable)? Operand, &$($mutable)? LocalId>)) {
                match self {
                    TerminatorKind::Goto(_) | TerminatorKind::Unreachable => {}
                    TerminatorKind::Branch { condition: value, .. }
                    | TerminatorKind::Switch { value, .. }
                    | TerminatorKind::Return(value)
                    | TerminatorKind::Throw(value)
                    | TerminatorKind::Panic(value) => visit(Input::Operand(value)),
                    TerminatorKind::Try { operation, .. } => operation.$operands(visit),
                }
            }

            /// Visits each local that it reads.
            pub fn $uses(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? LocalId)) {
                self.$operands(&mut |input| traversals!(@local input, visit));
            }
        }
    };
    (@local $input:ident, $visit:ident) => {
        if let Input::Local(local) | Input::Operand(Operand::Local(local)) = $input {
            $visit(local);
        }
    };
}

/// Something that is read: an operand, or a local in a position where a constant cannot stand.
enum Input<O, L> {
    Operand(O),
    Local(L),
}

traversals!(inputs, each_use, local);
traversals!(inputs_mut, each_use_mut, local_mut, mut);

impl Input<&mut Operand, &mut LocalId> {
    fn replace(self, replacement: &impl Fn(LocalId) -> Option<Operand>) {
        match self {
            Input::Operand(operand) => *operand = operand.local().and_then(replacement).unwrap_or(*operand),
            Input::Local(local) => *local = replacement(*local).and_then(Operand::local).unwrap_or(*local),
        }
    }
}

impl Rvalue {
    /// Visits each place that it reads or takes the address of.
    pub fn each_place_mut(&mut self, mut visit: impl FnMut(&mut Place)) {
        if let Rvalue::Load(place) = self {
            visit(place);
        }
        for arg in self.arguments_mut() {
            if let Mode::Address(place) = &mut arg.mode {
                visit(place);
            }
        }
    }

    /// Visits each function that it names.
    pub fn each_function(&self, mut visit: impl FnMut(FunctionId)) {
        match self {
            _ if let Some(function) = self.function_value() => visit(function),
            Rvalue::Call(call) | Rvalue::Start(_, call) => call.function().into_iter().for_each(visit),
            Rvalue::Send(message) | Rvalue::Request(message) => {
                visit(message.handler.id);
                message.stopped.into_iter().for_each(visit);
            }
            _ => {}
        }
    }
}

impl StatementKind {
    /// Reads something else in place of some locals, wherever that is allowed.
    pub fn replace_uses(&mut self, replacement: &impl Fn(LocalId) -> Option<Operand>) {
        self.inputs_mut(&mut |input| input.replace(replacement));
    }

    /// The local that it assigns.
    pub fn defined(&self) -> Option<LocalId> {
        match self {
            StatementKind::Assign(local, _) => Some(*local),
            _ => None,
        }
    }
}

impl TerminatorKind {
    /// Reads something else in place of some locals, wherever that is allowed.
    pub fn replace_uses(&mut self, replacement: &impl Fn(LocalId) -> Option<Operand>) {
        self.inputs_mut(&mut |input| input.replace(replacement));
    }

    /// The blocks that control can go to, one for each edge.
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            TerminatorKind::Goto(target) => smallvec![*target],
            TerminatorKind::Branch { then, otherwise, .. } => smallvec![*then, *otherwise],
            TerminatorKind::Switch { cases, default, .. } => {
                cases.iter().map(|&(_, target)| target).chain([*default]).collect()
            }
            TerminatorKind::Try { success, failure, .. } => smallvec![*success, *failure],
            _ => SmallVec::new(),
        }
    }

    /// The blocks that control can go to, one for each edge.
    pub fn successors_mut(&mut self) -> SmallVec<[&mut BlockId; 2]> {
        match self {
            TerminatorKind::Goto(target) => smallvec![target],
            TerminatorKind::Branch { then, otherwise, .. } => smallvec![then, otherwise],
            TerminatorKind::Switch { cases, default, .. } => {
                cases.iter_mut().map(|(_, target)| target).chain([default]).collect()
            }
            TerminatorKind::Try { success, failure, .. } => smallvec![success, failure],
            _ => SmallVec::new(),
        }
    }

    /// The local that is assigned on the way to `successor`.
    pub fn defined_towards(&self, successor: BlockId) -> Option<LocalId> {
        match self {
            TerminatorKind::Try { value, error, success, .. } => {
                Some(if successor == *success { *value } else { *error })
            }
            _ => None,
        }
    }
}

/// For each local, the locations that assign it.
pub type Definitions = Vec<SmallVec<[Location; 1]>>;

/// An [`Rvalue`] in its place: the right side of an assignment, or the operation of a `Try`.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    /// Where it is.
    pub at: Location,
    /// The source that it came from.
    pub span: Span,
    /// What it computes.
    pub rvalue: &'a Rvalue,
    /// The local that gets its value.
    pub target: LocalId,
    /// The local that gets its error, if it can fail.
    pub error: Option<LocalId>,
}

impl Operation<'_> {
    /// The locals that it may assign: its target, and then the one for its error.
    pub fn assigned(self) -> impl Iterator<Item = LocalId> + Clone + use<> {
        std::iter::once(self.target).chain(self.error)
    }
}

impl Block {
    /// Visits every local that the block mentions, in any role.
    pub fn each_local_mut(&mut self, mut visit: impl FnMut(&mut LocalId)) {
        for statement in &mut self.statements {
            statement.kind.each_use_mut(&mut visit);
            if let StatementKind::Assign(local, _)
            | StatementKind::End(local)
            | StatementKind::Discard { result: local, .. } = &mut statement.kind
            {
                visit(local);
            }
        }
        self.terminator.kind.each_use_mut(&mut visit);
        if let TerminatorKind::Try { value, error, .. } = &mut self.terminator.kind {
            visit(value);
            visit(error);
        }
    }

    /// Its operations, for rewriting in place.
    pub fn rvalues_mut(&mut self) -> impl Iterator<Item = &mut Rvalue> {
        let assigned = self.statements.iter_mut().filter_map(|statement| match &mut statement.kind {
            StatementKind::Assign(_, value) => Some(value),
            _ => None,
        });
        assigned.chain(match &mut self.terminator.kind {
            TerminatorKind::Try { operation, .. } => Some(operation),
            _ => None,
        })
    }
}

impl Body {
    /// The operation at a location, if there is one.
    #[inline]
    pub fn operation(&self, at: Location) -> Option<Operation<'_>> {
        let block = &self.blocks[at.block];
        if let Some(statement) = block.statements.get(at.index as usize) {
            let StatementKind::Assign(target, rvalue) = &statement.kind else { return None };
            return Some(Operation { at, span: statement.span, rvalue, target: *target, error: None });
        }
        let TerminatorKind::Try { operation, value, error, .. } = &block.terminator.kind else { return None };
        Some(Operation { at, span: block.terminator.span, rvalue: operation, target: *value, error: Some(*error) })
    }

    /// The statement at a location, unless that is a terminator's.
    pub fn statement(&self, at: Location) -> Option<&StatementKind> {
        self.blocks[at.block].statements.get(at.index as usize).map(|statement| &statement.kind)
    }

    /// The terminator at a location, unless that is a statement's.
    pub fn terminator(&self, at: Location) -> Option<&TerminatorKind> {
        let block = &self.blocks[at.block];
        (at.index as usize == block.statements.len()).then_some(&block.terminator.kind)
    }

    /// The values that leave the function at `at`, other than by a call: for a service, or as its result or error.
    pub fn leaving_at(&self, at: Location) -> SmallVec<[Argument; 2]> {
        match (self.operation(at).map(|operation| operation.rvalue), self.terminator(at)) {
            (Some(send @ (Rvalue::Send(_) | Rvalue::Spawn(_) | Rvalue::Start(super::Concurrency::Restart, _))), _) => {
                send.arguments().into()
            }
            (_, Some(TerminatorKind::Return(value) | TerminatorKind::Throw(value))) => {
                smallvec::smallvec![Argument::plain(*value, self.span_at(at))]
            }
            _ => SmallVec::new(),
        }
    }

    /// Visits each local that is read at a location.
    pub fn each_use_at(&self, at: Location, visit: impl FnMut(&LocalId)) {
        match self.statement(at) {
            Some(statement) => statement.each_use(visit),
            None => self.blocks[at.block].terminator.kind.each_use(visit),
        }
    }

    /// The locations of one block, its terminator last.
    pub fn locations_in(&self, block: BlockId) -> impl DoubleEndedIterator<Item = Location> + use<> {
        (0..self.blocks[block].statements.len() as u32 + 1).map(move |index| Location { block, index })
    }

    /// Every location, block by block.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        self.blocks.iter().flat_map(|(block, _)| self.locations_in(block))
    }

    /// Every operation, block by block.
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        // Most analyses start here, and one cursor is faster than nested iterators.
        let (mut block, mut index) = (0, 0);
        std::iter::from_fn(move || {
            while block < self.blocks.len() {
                let at = Location { block: BlockId::at(block), index };
                let is_last = index as usize == self.blocks[at.block].statements.len();
                (block, index) = if is_last { (block + 1, 0) } else { (block, index + 1) };
                if let Some(operation) = self.operation(at) {
                    return Some(operation);
                }
            }
            None
        })
    }

    /// Every statement with its position in the source, block by block.
    pub fn statements(&self) -> impl Iterator<Item = &super::Statement> {
        self.blocks.values().flat_map(|block| &block.statements)
    }

    /// The operation that assigns a local, if there is just one. `definitions` comes from [`Body::definitions`].
    pub fn sole_definition(&self, definitions: &[SmallVec<[Location; 1]>], local: LocalId) -> Option<&Rvalue> {
        let &[at] = &definitions.get(local.index())?[..] else { return None };
        Some(self.operation(at)?.rvalue)
    }

    /// The variable, field or global that a callee changes by assigning an argument, unless that is a mere value.
    pub fn place_of(&self, definitions: &[SmallVec<[Location; 1]>], arg: &Argument) -> Option<Place> {
        let mut local = arg.value.local().filter(|_| arg.mode != Mode::Converted)?;
        while self.locals[local].kind == LocalKind::Temporary {
            match *self.sole_definition(definitions, local)? {
                Rvalue::Load(place) => return Some(place),
                Rvalue::Use(source) => local = source.local()?,
                _ => return None,
            }
        }
        Some(Place::Local(local))
    }

    /// The payloads of a matched union that `place` may stand for, if it is a name that is bound to one and may be
    /// assigned. An arm with several patterns binds it to one payload of each case.
    pub fn payloads_behind(&self, definitions: &[SmallVec<[Location; 1]>], place: Place) -> Vec<Place> {
        let Place::Local(local) = place else { return Vec::new() };
        let bindings =
            definitions[local.index()].iter().filter(|_| self.locals[local].kind == LocalKind::WritableBinding);
        let loaded = |value: &Rvalue| if let Rvalue::Load(payload) = value { Some(*payload) } else { None };
        bindings.filter_map(|&at| loaded(self.operation(at)?.rvalue)).collect()
    }

    /// The number of statements and terminators.
    pub fn size(&self) -> usize {
        self.blocks.values().map(|block| block.statements.len() + 1).sum()
    }

    /// The reachable blocks, each before its successors except along a loop's back edge.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = vec![(self.entry(), self.blocks[self.entry()].terminator.kind.successors())];
        seen[0] = true;
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
                Some(next) => path.push((next, self.blocks[next].terminator.kind.successors())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each block, the blocks that lead to it, one for each edge.
    pub fn predecessors(&self) -> Vec<SmallVec<[BlockId; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter() {
            for successor in block.terminator.kind.successors() {
                predecessors[successor.index()].push(id);
            }
        }
        predecessors
    }

    /// For each block, whether it may lie in a loop. The blocks must be in reverse postorder.
    pub fn blocks_in_loops(&self) -> Vec<bool> {
        let mut in_loop = vec![false; self.blocks.len()];
        let mut earliest_header = usize::MAX;
        for (id, block) in self.blocks.iter().rev() {
            let targets = block.terminator.kind.successors().into_iter().map(Id::index);
            earliest_header = targets.fold(earliest_header, usize::min);
            in_loop[id.index()] = earliest_header <= id.index();
        }
        in_loop
    }

    /// For each local, the locations that assign it.
    pub fn definitions(&self) -> Definitions {
        let mut definitions = vec![SmallVec::new(); self.locals.len()];
        for operation in self.operations() {
            for local in operation.assigned() {
                definitions[local.index()].push(operation.at);
            }
        }
        definitions
    }

    /// For each local, how many times it is read.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.locals.len()];
        for at in self.locations() {
            self.each_use_at(at, |local| counts[local.index()] += 1);
        }
        counts
    }

    /// Drops the unreachable blocks and numbers the rest in reverse postorder.
    pub fn sort_blocks(&mut self) {
        let order = self.reverse_postorder();
        let mut renumbered = vec![self.entry(); self.blocks.len()];
        for (position, block) in order.iter().enumerate() {
            renumbered[block.index()] = BlockId::at(position);
        }
        let mut old = std::mem::take(&mut self.blocks);
        let emptied = || Block::ending(TerminatorKind::Unreachable, Span::default());
        self.blocks = order.into_iter().map(|block| std::mem::replace(&mut old[block], emptied())).collect();
        for block in self.blocks.values_mut() {
            for successor in block.terminator.kind.successors_mut() {
                *successor = renumbered[successor.index()];
            }
        }
    }
}
