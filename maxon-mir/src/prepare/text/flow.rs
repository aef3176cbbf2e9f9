//! Where strings go in the whole program, and so which of them are ever written.
//!
//! Each place that can hold a string is a node, and an edge leads to wherever its string may go next. It ignores the
//! order of statements, and has one node for a field in all records, and one for the elements of all arrays.
//!
//! ```text
//!   "n/a" ──> name ──> Row.label ──> shown          nothing appends to these, so the literal needs no record
//!   ""    ──> line ──> elements  ──> first          `line` is appended to, so `first` may change too
//! ```

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graphmap::DiGraphMap;
use petgraph::unionfind::UnionFind;
use petgraph::visit::NodeIndexable;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use crate::ir::{
    AdtId, Argument, Body, Call, Callee, Code, FunctionId, GlobalId, Id, Intrinsic, LocalId, Location, Member, Mode,
    Operand, Operation, Part, Passing, Place, Program, Rvalue, StatementKind, TerminatorKind, Ty,
};

/// A place that can hold a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Holder {
    Local(FunctionId, LocalId),
    /// What a function returns or throws.
    Result(FunctionId),
    Field(AdtId, Member),
    Element,
    Global(GlobalId),
    /// The argument at this position of any function value.
    Argument(usize),
    /// The result of any function value.
    AnyResult,
    /// Wherever this does not follow a string: a promise, a message, an interface value or a test of identity.
    Elsewhere,
}

/// Holders that may have one and the same written string.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Group(usize);

pub(super) struct Flow {
    graph: DiGraphMap<Holder, (), FxBuildHasher>,
    /// Each local through which a string is written, and where.
    pub writes: Vec<(FunctionId, Location, Holder)>,
    /// The locals that are given a view, which lies in a frame.
    pub views: Vec<Holder>,
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let mut flow = Flow { graph: DiGraphMap::default(), writes: Vec::new(), views: Vec::new() };
        flow.graph.add_node(Holder::Elsewhere);
        for (id, function) in program.functions.iter() {
            if let Some(body) = function.body() {
                let mut reader = Reader { program, id, body, flow: &mut flow };
                body.locations().for_each(|at| reader.read(at));
            }
        }
        flow
    }

    /// The holders whose string may be written later, or may get to one of `others`.
    pub fn leading_to_writes(&self, others: impl IntoIterator<Item = Holder>) -> FxHashSet<Holder> {
        let ends = self.writes.iter().map(|write| write.2).chain([Holder::Elsewhere]).chain(others);
        self.spread(ends.collect(), Incoming)
    }

    /// `sources`, and every holder that may be given a string of theirs.
    pub fn following(&self, sources: FxHashSet<Holder>) -> FxHashSet<Holder> {
        self.spread(sources, Outgoing)
    }

    fn spread(&self, mut found: FxHashSet<Holder>, direction: Direction) -> FxHashSet<Holder> {
        let mut pending = Vec::from_iter(found.iter().copied());
        while let Some(holder) = pending.pop() {
            pending.extend(self.graph.neighbors_directed(holder, direction).filter(|&next| found.insert(next)));
        }
        found
    }

    /// Gives the group of each holder whose string may change.
    pub fn groups(&self) -> impl Fn(Holder) -> Option<Group> {
        let (changing, graph) = (self.following(self.leading_to_writes([])), &self.graph);
        let mut groups = UnionFind::new(graph.node_count());
        for (from, to, ()) in graph.all_edges().filter(|edge| changing.contains(&edge.0)) {
            groups.union(graph.to_index(from), graph.to_index(to));
        }
        move |holder| changing.contains(&holder).then(|| Group(groups.find(graph.to_index(holder))))
    }
}

/// The fields and elements of these types that hold strings.
pub(super) fn holders_in(program: &Program, types: impl IntoIterator<Item = Ty>) -> Vec<Holder> {
    let mut found = Vec::new();
    for ty in types {
        match &ty {
            Ty::Array(element) if **element == Ty::String => found.push(Holder::Element),
            Ty::Adt(id, _) => {
                let strings = program.members(&ty).into_iter().filter(|(_, held)| *held == Ty::String);
                found.extend(strings.map(|(member, _)| Holder::Field(*id, member)));
            }
            _ => {}
        }
    }
    found
}

/// Adds the edges of one body.
struct Reader<'a> {
    program: &'a Program,
    id: FunctionId,
    body: &'a Body,
    flow: &'a mut Flow,
}

impl Reader<'_> {
    /// `None` stands for a value that is no string, here and below.
    fn holder(&self, value: impl Into<Operand>) -> Option<Holder> {
        let local = value.into().local().filter(|&local| self.body.locals[local].ty == Ty::String)?;
        Some(Holder::Local(self.id, local))
    }

    fn place(&self, place: Place) -> Option<Holder> {
        match place {
            Place::Local(local) => self.holder(local),
            Place::Global(global) => (self.program.globals[global].ty == Ty::String).then_some(Holder::Global(global)),
            Place::Field(base, member) => self.field(&self.body.locals[base].ty, member),
        }
    }

    fn field(&self, record: &Ty, member: Member) -> Option<Holder> {
        let Ty::Adt(id, _) = record else { return None };
        (self.program.member_type(record, member)? == Ty::String).then_some(Holder::Field(*id, member))
    }

    fn edge(&mut self, from: impl Into<Option<Holder>>, to: impl Into<Option<Holder>>) {
        if let Some((from, to)) = from.into().zip(to.into()) {
            self.flow.graph.add_edge(from, to, ());
        }
    }

    fn both_ways(&mut self, one: impl Into<Option<Holder>> + Copy, other: Holder) {
        self.edge(one, other);
        self.edge(other, one);
    }

    fn write(&mut self, at: Location, holder: Option<Holder>) {
        self.flow.writes.extend(holder.map(|holder| (self.id, at, self.flow.graph.add_node(holder))));
    }

    fn read(&mut self, at: Location) {
        match (self.body.operation(at), self.body.statement(at), self.body.terminator(at)) {
            (Some(operation), ..) => self.operation(operation),
            (_, Some(&StatementKind::Store(place, value)), _) => self.edge(self.holder(value), self.place(place)),
            (_, Some(StatementKind::Freeze(_)), _) => self.lose_operands(at),
            (.., Some(&(TerminatorKind::Return(value) | TerminatorKind::Throw(value)))) => {
                self.edge(self.holder(value), Holder::Result(self.id));
            }
            _ => {}
        }
    }

    fn operation(&mut self, operation: Operation<'_>) {
        let target = self.holder(operation.target);
        match operation.rvalue {
            Rvalue::Text(_) | Rvalue::StaticText(_) | Rvalue::Clone(_) => {}
            Rvalue::Interpolate(parts) => {
                if let [Part::Onto(string), ..] = parts[..] {
                    self.write(operation.at, self.holder(string));
                }
            }
            Rvalue::Use(value) => self.edge(self.holder(*value), target),
            Rvalue::Move(cell) => self.edge(self.holder(*cell), target),
            Rvalue::Load(place) => self.edge(self.place(*place), target),
            Rvalue::Construct(case, args) => {
                for (arg, index) in args.iter().zip(0..) {
                    let field = self.field(&self.body.locals[operation.target].ty, Member { case: *case, index });
                    self.edge(self.holder(arg.value), field);
                }
            }
            Rvalue::Array(items) => items.iter().for_each(|item| self.edge(self.holder(item.value), Holder::Element)),
            Rvalue::Intrinsic(Intrinsic::ArrayGet | Intrinsic::ArrayPop | Intrinsic::ArrayRemove, _) => {
                self.edge(Holder::Element, target);
            }
            Rvalue::Intrinsic(intrinsic, operands) if let Some(stored) = intrinsic.stored_operand() => {
                self.edge(self.holder(operands[stored]), Holder::Element);
            }
            Rvalue::Intrinsic(Intrinsic::StringView, _) => self.flow.views.extend(target),
            Rvalue::Intrinsic(intrinsic, _) if intrinsic.only_reads_text() => {}
            Rvalue::Call(call) => self.call(operation, call),
            value if let Some((function, captures)) = value.closure() => self.function_value(function, &captures),
            other => {
                self.lose_operands(operation.at);
                operation.assigned().for_each(|local| self.edge(Holder::Elsewhere, self.holder(local)));
                other.each_function(|entry| {
                    self.parameters(entry).into_iter().for_each(|(_, param)| self.edge(Holder::Elsewhere, param));
                    self.edge(Holder::Result(entry), Holder::Elsewhere);
                });
            }
        }
    }

    fn lose_operands(&mut self, at: Location) {
        self.body.each_use_at(at, |&local| self.edge(self.holder(local), Holder::Elsewhere));
    }

    fn parameters(&self, function: FunctionId) -> SmallVec<[(usize, Holder); 2]> {
        let strings = self.program.functions[function].params.iter().enumerate().filter(|it| it.1.ty == Ty::String);
        strings.map(|(index, _)| (index, Holder::Local(function, LocalId::at(index)))).collect()
    }

    /// A parameter or a capture may be assigned, which shows in the caller.
    fn function_value(&mut self, function: FunctionId, captures: &[LocalId]) {
        let declared = self.program.functions[function].declared_params().len();
        for (index, param) in self.parameters(function) {
            match index.checked_sub(declared) {
                Some(capture) => self.both_ways(self.holder(captures[capture]), param),
                None if self.program.functions[function].params[index].passing == Passing::Reference => {
                    self.both_ways(Holder::Argument(index), param);
                }
                None => self.edge(Holder::Argument(index), param),
            }
        }
        self.edge(Holder::Result(function), Holder::AnyResult);
    }

    fn call(&mut self, operation: Operation<'_>, call: &Call) {
        let callee = if let Callee::Function(function) = &call.callee { Some(function.id) } else { None };
        if let Some(Code::Runtime(runtime)) = callee.map(|id| &self.program.functions[id].code) {
            // What the runtime gives is new.
            let written = runtime.writes.iter().chain(&runtime.assigns);
            return written.for_each(|&index| self.written_by_runtime(operation.at, &call.args[index]));
        }
        for (index, arg) in call.args.iter().enumerate() {
            let param = callee.map_or(Holder::Argument(index), |id| Holder::Local(id, LocalId::at(index)));
            match arg.mode {
                Mode::Address(place) => self.both_ways(self.place(place), param),
                _ => self.edge(self.holder(arg.value), param),
            }
        }
        let result = callee.map_or(Holder::AnyResult, Holder::Result);
        operation.assigned().for_each(|local| self.edge(result, self.holder(local)));
    }

    fn written_by_runtime(&mut self, at: Location, arg: &Argument) {
        let own = if let Mode::Address(place) = arg.mode { self.place(place) } else { self.holder(arg.value) };
        let inside = holders_in(self.program, self.program.held_types([self.body.type_of(arg.value).clone()]));
        own.into_iter().chain(inside).for_each(|holder| self.write(at, Some(holder)));
    }
}
