//! By-reference parameters: those that are assigned, those passed on to such a parameter, and captures.
//!
//! Functions of one shape whose address is taken can stand in for each other, so they all agree.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::rewrite_bodies;
use crate::ir::{
    Body, Call, Callee, FunctionId, Id, Local, LocalId, Location, Mode, Operand, Passing, Place, Program, Rvalue,
    Statement, StatementKind, Storage, TerminatorKind, Ty,
};

/// Whose parameters they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Function(FunctionId),
    /// Every function value of this type.
    Shape(Ty),
}

type Parameter = (Owner, usize);

pub(super) fn run(program: &mut Program) {
    let by_reference = solve(program);
    for (id, function) in program.functions.iter_mut() {
        let declared = function.declared_params().len();
        for index in 0..function.params.len() {
            if index >= declared || by_reference.contains(&(Owner::Function(id), index)) {
                function.params[index].passing = Passing::Reference;
                function
                    .body_mut()
                    .into_iter()
                    .for_each(|body| body.locals[LocalId::at(index)].storage = Storage::Reference);
            }
        }
    }
    if !by_reference.is_empty() {
        rewrite_bodies(program, |_, _, body| pass_addresses(body, &by_reference));
    }
}

fn owner(body: &Body, call: &Call) -> Option<Owner> {
    match call.callee {
        Callee::Value(local) => Some(Owner::Shape(body.locals[local].ty.clone())),
        _ => call.function().map(Owner::Function),
    }
}

/// The variable or field that an argument was read from.
fn place_of(body: &Body, definitions: &[SmallVec<[Location; 1]>], value: Operand) -> Option<Place> {
    let place = body.origin_of(definitions, value.local()?);
    place.filter(|place| !matches!(place, Place::Local(local) if body.locals[*local].kind.is_immutable()))
}

/// Follows "if this parameter is by reference, so is that one" from the parameters that are assigned.
fn solve(program: &Program) -> FxHashSet<Parameter> {
    let mut graph = DiGraph::<Option<Parameter>, ()>::new();
    let assigned = graph.add_node(None);
    let mut nodes = FxHashMap::<Parameter, NodeIndex>::default();
    let mut implies = |cause: Option<Parameter>, effect: Parameter| {
        let mut node = |param: Parameter| *nodes.entry(param.clone()).or_insert_with(|| graph.add_node(Some(param)));
        let (from, to) = (cause.map_or(assigned, &mut node), node(effect));
        graph.add_edge(from, to, ());
    };
    for (id, function) in program.functions.iter() {
        let Some(body) = function.body() else { continue };
        let definitions = body.definitions();
        let own = |local: LocalId| {
            (local.index() < function.declared_params().len()).then(|| (Owner::Function(id), local.index()))
        };
        for operation in body.operations() {
            own(operation.target).into_iter().for_each(|param| implies(None, param));
            match operation.rvalue {
                Rvalue::Call(call) => {
                    for (index, arg) in call.args.iter().enumerate() {
                        if let Some(Place::Local(local)) = place_of(body, &definitions, arg.value)
                            && let (Some(param), Some(callee)) = (own(local), owner(body, call))
                        {
                            implies(Some((callee, index)), param);
                        }
                    }
                }
                Rvalue::Closure(target, _) => {
                    let (shape, target) = (Owner::Shape(body.locals[operation.target].ty.clone()), target.id);
                    for index in 0..program.functions[target].declared_params().len() {
                        implies(Some((shape.clone(), index)), (Owner::Function(target), index));
                        implies(Some((Owner::Function(target), index)), (shape.clone(), index));
                    }
                }
                _ => {}
            }
        }
    }
    let mut search = Dfs::new(&graph, assigned);
    std::iter::from_fn(|| search.next(&graph)).filter_map(|node| graph[node].clone()).collect()
}

/// Passes the address of the argument's variable or field, or else of a new variable that holds its value.
fn pass_addresses(body: &mut Body, by_reference: &FxHashSet<Parameter>) {
    let definitions = body.definitions();
    let mut found = Vec::new();
    for operation in body.operations() {
        let Rvalue::Call(call) = operation.rvalue else { continue };
        for (index, arg) in call.args.iter().enumerate() {
            if owner(body, call).is_some_and(|callee| by_reference.contains(&(callee, index))) {
                found.push((operation.at, index, *arg, place_of(body, &definitions, arg.value)));
            }
        }
    }
    let mut spills = Vec::new();
    for (at, index, arg, place) in found {
        let place = place.unwrap_or_else(|| {
            let spill = body.locals.alloc(Local::temporary(body.type_of(arg.value).clone(), arg.span));
            spills.push((at, Statement::assign(spill, Rvalue::Use(arg.value), arg.span)));
            Place::Local(spill)
        });
        let block = &mut body.blocks[at.block];
        if let (Some(StatementKind::Assign(_, call)), _) | (None, TerminatorKind::Try { operation: call, .. }) = (
            block.statements.get_mut(at.index as usize).map(|statement| &mut statement.kind),
            &mut block.terminator.kind,
        ) {
            let arg = &mut call.arguments_mut()[index];
            (arg.value, arg.mode) = (Operand::Unit, Mode::Address(place));
        }
    }
    for (at, spill) in spills.into_iter().rev() {
        body.blocks[at.block].statements.insert(at.index as usize, spill);
    }
}
