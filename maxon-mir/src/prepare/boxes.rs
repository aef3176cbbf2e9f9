//! Moves to the heap the mutable variables that an owning closure captures.
//!
//! Such a variable becomes a record with one field, a *box*, which its function and every closure that captures it
//! share. Its declaration makes a new box, so each pass of a loop has its own:
//!
//! ```text
//! n = 0                        n = construct(0)
//! f = owning closure [n]   →   f = owning closure [n]
//! n = 5                        store n.value = 5
//! ```

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Adt, AdtKind, Argument, Body, Case, Field, FunctionId, Id, Local, LocalId, LocalKind, Location, Member, Place,
    Program, Rvalue, Statement, StatementKind, Ty,
};

pub(super) fn run(program: &mut Program) {
    let mut box_types = FxHashMap::<Ty, Ty>::default();
    for (id, variables) in boxed_variables(program) {
        let Some(mut body) = program.functions[id].body_mut().map(std::mem::take) else { continue };
        let held: BTreeMap<LocalId, Ty> = variables.into_iter().map(|it| (it, body.locals[it].ty.clone())).collect();
        for (&variable, ty) in &held {
            let boxed = box_types.entry(ty.clone()).or_insert_with(|| declare_box(program, ty));
            program.functions[id].params.get_mut(variable.index()).into_iter().for_each(|it| it.ty = boxed.clone());
            body.locals[variable] = Local { ty: boxed.clone(), kind: LocalKind::Let, ..body.locals[variable].clone() };
        }
        route_through_boxes(&mut body, &held, program.functions[id].params.len());
        program.functions[id].code = crate::ir::Code::Body(body);
    }
}

/// For each function, its variables and captures that need a box.
fn boxed_variables(program: &Program) -> BTreeMap<FunctionId, BTreeSet<LocalId>> {
    let bodies = || program.functions.iter().filter_map(|(id, function)| Some((id, function.body()?)));
    let operations = bodies().filter(|_| program.counts_functions).flat_map(|(_, body)| body.operations());
    let owning = operations.filter(|it| matches!(it.rvalue, Rvalue::OwningClosure(..)));
    let owning: FxHashSet<FunctionId> = owning.filter_map(|it| it.rvalue.function_value()).collect();
    let mut pending = Vec::new();
    for (id, body) in bodies().filter(|_| !owning.is_empty()) {
        for (closure, captures) in body.operations().filter_map(|it| it.rvalue.closure()) {
            let needs_box = |&(index, local): &(usize, LocalId)| {
                matches!(body.locals[local].kind, LocalKind::Var | LocalKind::WritableBinding)
                    && program.is_captured_by(closure, index, &|it| owning.contains(&it))
            };
            pending.extend(captures.into_iter().enumerate().filter(needs_box).map(|(_, local)| (id, local)));
        }
    }
    // Every closure that captures such a variable gets the box, whether it owns its captures or not.
    let mut boxed = BTreeMap::<FunctionId, BTreeSet<LocalId>>::new();
    while let Some((id, variable)) = pending.pop() {
        let body = program.functions[id].body().filter(|_| boxed.entry(id).or_default().insert(variable));
        for (closure, captures) in body.into_iter().flat_map(Body::operations).filter_map(|it| it.rvalue.closure()) {
            let first = program.functions[closure].declared_params().len();
            pending.extend(captures.iter().position(|&it| it == variable).map(|at| (closure, LocalId::at(first + at))));
        }
    }
    boxed
}

fn declare_box(program: &mut Program, ty: &Ty) -> Ty {
    let fields = vec![Field { name: "value".into(), ty: ty.clone(), mutable: true }];
    let name = format!("Captured<{}>", program.type_name(ty));
    Ty::adt(program.adts.alloc(Adt { name, kind: AdtKind::Record, cases: vec![Case { name: String::new(), fields }] }))
}

/// `held` has the type of the value in each box.
fn route_through_boxes(body: &mut Body, held: &BTreeMap<LocalId, Ty>, params: usize) {
    let definitions = body.definitions();
    let Body { locals, blocks } = body;
    let value_of = |variable| Place::Field(variable, Member::field(0));
    for (block_id, block) in blocks.iter_mut() {
        let mut routed = Vec::with_capacity(block.statements.len());
        let mut temporary = |variable: &LocalId, span| locals.alloc(Local::temporary(held[variable].clone(), span));
        for (mut statement, index) in std::mem::take(&mut block.statements).into_iter().zip(0..) {
            let (span, at) = (statement.span, Location { block: block_id, index });
            // A payload is bound by a load, once for each pattern of its arm.
            let binds_payload = matches!(statement.kind, StatementKind::Assign(_, Rvalue::Load(_)));
            if let StatementKind::Assign(_, value) = &mut statement.kind
                && let Rvalue::Move(variable) = *value
                && held.contains_key(&variable)
            {
                *value = Rvalue::Use(variable.into());
            }
            if !matches!(&statement.kind, StatementKind::Assign(_, value) if value.function_value().is_some()) {
                statement.kind.each_use_mut(|local| {
                    if held.contains_key(local) {
                        let variable = std::mem::replace(local, temporary(&{ *local }, span));
                        routed.push(Statement::assign(*local, Rvalue::Load(value_of(variable)), span));
                    }
                });
            }
            match statement.kind {
                StatementKind::Assign(variable, value) if held.contains_key(&variable) => {
                    let new = temporary(&variable, span);
                    routed.push(Statement::assign(new, value, span));
                    let declares =
                        variable.index() >= params && (binds_payload || definitions[variable.index()][0] == at);
                    let kind = match declares {
                        true => StatementKind::Assign(variable, Rvalue::Construct(0, vec![Argument::plain(new, span)])),
                        false => StatementKind::Store(value_of(variable), new.into()),
                    };
                    routed.push(Statement { kind, span });
                }
                _ => routed.push(statement),
            }
        }
        let span = block.terminator.span;
        block.terminator.kind.each_use_mut(|local| {
            if held.contains_key(local) {
                let variable = std::mem::replace(local, temporary(&{ *local }, span));
                routed.push(Statement::assign(*local, Rvalue::Load(value_of(variable)), span));
            }
        });
        block.statements = routed;
    }
}
