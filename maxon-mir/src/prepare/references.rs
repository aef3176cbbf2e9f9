//! By-reference parameters: those that are assigned, those passed on to such a parameter, and the captures of a closure
//! that stays in its frame.
//!
//! Functions of one shape whose address is taken can stand in for each other, so they all take an address if one of
//! them assigns. That must not show in the others, which would see their argument change under them. So where a
//! parameter is by reference for that reason alone, the caller passes the address of a copy, and stores the copy back
//! if it has changed.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, NodeFiltered, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite_bodies;
use crate::ir::{
    Argument, Body, Builder, Call, Callee, Code, Function, FunctionId, Id, Intrinsic, Local, LocalId, Location, Mode,
    Operand, Passing, Place, Program, Rvalue, Statement, StatementKind, Storage, TerminatorKind, Ty,
};

/// Whose parameters they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Function(FunctionId),
    /// Every function value of this type.
    Shape(Ty),
}

type Parameter = (Owner, usize);

/// What a by-reference parameter is given the address of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Original,
    Copy,
}

pub(super) fn run(program: &mut Program) {
    let by_reference = solve(program);
    let operations = program.functions.values().filter_map(Function::body).flat_map(Body::operations);
    let in_frame = operations.filter(|operation| matches!(operation.rvalue, Rvalue::Closure(..)));
    let in_frame: FxHashSet<FunctionId> = in_frame.filter_map(|operation| operation.rvalue.function_value()).collect();
    for (id, function) in program.functions.iter_mut() {
        let declared = function.declared_params().len();
        for index in 0..function.params.len() {
            if (index >= declared && in_frame.contains(&id)) || by_reference.contains_key(&(Owner::Function(id), index))
            {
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
fn place_of(body: &Body, definitions: &[smallvec::SmallVec<[Location; 1]>], arg: &Argument) -> Option<Place> {
    let place = body.place_of(definitions, arg);
    place.filter(|place| !matches!(place, Place::Local(local) if body.locals[*local].kind.is_immutable()))
}

/// Follows "if this parameter is by reference, so is that one" from the parameters that are assigned.
fn solve(program: &Program) -> FxHashMap<Parameter, Target> {
    let mut graph = DiGraph::<Option<Parameter>, ()>::new();
    let assigned = graph.add_node(None);
    let mut nodes = FxHashMap::<Parameter, NodeIndex>::default();
    let mut implies = |cause: Option<Parameter>, effect: Parameter| {
        let mut node = |param: Parameter| *nodes.entry(param.clone()).or_insert_with(|| graph.add_node(Some(param)));
        let (from, to) = (cause.map_or(assigned, &mut node), node(effect));
        graph.add_edge(from, to, ());
    };
    for (id, function) in program.functions.iter() {
        if let Code::Runtime(runtime) = &function.code {
            runtime.assigns.iter().for_each(|&index| implies(None, (Owner::Function(id), index)));
        }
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
                        if let Some(Place::Local(local)) = place_of(body, &definitions, arg)
                            && let (Some(param), Some(callee)) = (own(local), owner(body, call))
                        {
                            implies(Some((callee, index)), param);
                        }
                    }
                }
                value if let Some(target) = value.function_value() => {
                    let shape = Owner::Shape(body.locals[operation.target].ty.clone());
                    for index in 0..program.functions[target].declared_params().len() {
                        implies(Some((shape.clone(), index)), (Owner::Function(target), index));
                        implies(Some((Owner::Function(target), index)), (shape.clone(), index));
                    }
                }
                _ => {}
            }
        }
    }
    let named = NodeFiltered::from_fn(&graph, |node| !matches!(graph[node], Some((Owner::Shape(_), _))));
    let all = Dfs::new(&graph, assigned).iter(&graph).map(|node| (node, Target::Copy));
    let really_assigned = Dfs::new(&named, assigned).iter(&named).map(|node| (node, Target::Original));
    all.chain(really_assigned).filter_map(|(node, target)| Some((graph[node].clone()?, target))).collect()
}

/// An argument for a by-reference parameter.
struct Reference {
    index: usize,
    arg: Argument,
    target: Target,
    /// The variable or field that it was read from, if it may be assigned, and then any payloads behind that.
    places: Vec<Place>,
}

fn pass_addresses(body: &mut Body, by_reference: &FxHashMap<Parameter, Target>) {
    let definitions = body.definitions();
    let mut calls = Vec::new();
    for operation in body.operations() {
        let Rvalue::Call(call) = operation.rvalue else { continue };
        let reference = |(index, arg): (usize, &Argument)| {
            let target = *by_reference.get(&(owner(body, call)?, index))?;
            let place = place_of(body, &definitions, arg);
            let payloads = place.into_iter().flat_map(|place| body.payloads_behind(&definitions, place));
            Some(Reference { index, arg: *arg, target, places: place.into_iter().chain(payloads).collect() })
        };
        calls.push((operation.at, call.args.iter().enumerate().filter_map(reference).collect::<Vec<_>>()));
    }
    calls.retain(|(_, references)| !references.is_empty());
    // Later calls first, since code that is added at a call moves those that follow it.
    calls.iter().rev().for_each(|(at, references)| rewrite_call(body, *at, references));
    if !calls.is_empty() {
        body.sort_blocks();
    }
}

/// Passes the address of each argument's variable or field, or else of a new variable that holds its value.
fn rewrite_call(body: &mut Body, at: Location, references: &[Reference]) {
    let mut copies = Vec::new();
    for Reference { index, arg, target, places } in references {
        let mut copy = || {
            let local = body.locals.alloc(Local::temporary(body.type_of(arg.value).clone(), arg.span));
            copies.push(Statement::assign(local, Rvalue::Use(arg.value), arg.span));
            local
        };
        let address = match (&places[..], target) {
            (&[place], Target::Original) => place,
            ([], _) => Place::Local(copy()),
            ([place, payloads @ ..], _) => {
                let (before, passed) = (copy(), copy());
                Builder::insert_after(body, at, |code| store_back(code, before, passed, *place, payloads));
                Place::Local(passed)
            }
        };
        let block = &mut body.blocks[at.block];
        if let (Some(StatementKind::Assign(_, call)), _) | (None, TerminatorKind::Try { operation: call, .. }) = (
            block.statements.get_mut(at.index as usize).map(|statement| &mut statement.kind),
            &mut block.terminator.kind,
        ) {
            let arg = &mut call.arguments_mut()[*index];
            (arg.value, arg.mode) = (Operand::Unit, Mode::Address(address));
        }
    }
    body.blocks[at.block].statements.splice(at.index as usize..at.index as usize, copies);
}

/// Stores `copy` in `place`, and in the payload behind that, unless it still holds what it did `before` the call.
fn store_back(code: &mut Builder, before: LocalId, copy: LocalId, place: Place, payloads: &[Place]) {
    let is_unchanged = code.intrinsic(Ty::Bool, Intrinsic::Identical, [before.into(), copy.into()]);
    let (changed, done) = (code.block(), code.block());
    code.branch(is_unchanged.into(), done, changed);
    code.enter(changed);
    match place {
        Place::Local(variable) => code.assign(variable, Rvalue::Use(copy.into())),
        _ => code.store(place, copy),
    }
    for payload in payloads {
        if let Place::Field(union, member) = *payload {
            code.store_payload(union, member, copy);
        }
    }
    code.enter(done);
}
