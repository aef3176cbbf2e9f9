//! The probes that hold a call to its summary.
//!
//! The runtime follows each record by the way in which the call comes to it. For a summary that lists `order.line`:
//!
//! ```text
//! fn edit(order) {            enter; `order` is an old record, one step short of a listed path
//!     let line = order.line   read: `line` is old too, and at the end of that path
//!     line.count = 1          write: allowed
//!     order.total = 1         write: old, and at the end of no path, so the program stops
//! }
//! ```
//!
//! Reads and stores are followed in all code. Writes are reported in the user's code, where a call of the library counts
//! as writing what its summary says: the library hides on purpose how a map or a socket changes inside.

use maxon_syntax::SourceMap;

use super::Side;
use super::hooks::{Probe, Step};
use crate::FunctionView;
use crate::explain::position;
use crate::facts::{Path, Root, Selector};
use crate::ir::{
    AdtKind, Call, Code, Id, Intrinsic, LocalId, Location, Member, Operand, Operation, Origin, Place, Rvalue,
    StatementKind, Ty,
};

pub(super) fn probes(view: &FunctionView<'_>, sources: &SourceMap) -> Vec<(Location, Side, Probe)> {
    let (body, is_users) = (view.body, view.function.origin == Origin::User);
    let start = Location { block: body.entry(), index: 0 };
    let mut found: Vec<_> = entry(view, sources).into_iter().map(|probe| (start, Side::Before, probe)).collect();
    for at in body.locations() {
        let mut add = |side, probe| found.push((at, side, probe));
        let write = |record: LocalId, fields: Vec<(Member, Ty)>| {
            let ty = view.program.type_name(fields.last().map_or(&body.locals[record].ty, |(_, ty)| ty));
            let place = position(sources, body.span_at(at)).unwrap_or_default();
            Probe::Write { record, fields, place: format!("the '{ty}' that is written at {place}") }
        };
        if let Some(&StatementKind::Store(place, value)) = body.statement(at) {
            record(view, value).into_iter().for_each(|value| add(Side::Before, Probe::Store(value)));
            if let (Place::Field(holder, _), true) = (place, is_users) {
                add(Side::Before, write(holder, Vec::new()));
            }
        }
        let Some(operation) = body.operation(at) else { continue };
        moves_of_records(view, operation).into_iter().for_each(|(side, probe)| add(side, probe));
        match operation.rvalue {
            Rvalue::Intrinsic(intrinsic, operands) if is_users && intrinsic.writes_array() => {
                record(view, operands[0]).into_iter().for_each(|array| add(Side::Before, write(array, Vec::new())));
            }
            Rvalue::Call(call) if is_users => {
                written_by_library(view, at, call).for_each(|(arg, fields)| add(Side::Before, write(arg, fields)));
            }
            _ => {}
        }
    }
    found
}

/// The local of an operand that may be a record.
fn record(view: &FunctionView<'_>, value: Operand) -> Option<LocalId> {
    value.local().filter(|&local| view.program.is_counted(&view.body.locals[local].ty))
}

fn entry(view: &FunctionView<'_>, sources: &SourceMap) -> Vec<Probe> {
    let declared = view.function.declared_params().len();
    let step = |index: usize| index.checked_sub(declared).map_or(Step::param(index), Step::capture);
    let given =
        (0..view.function.params.len()).filter_map(|it| Some((step(it), record(view, LocalId::at(it).into())?)));
    let params: Vec<_> = given.collect();
    let captures = params.iter().filter(|(_, local)| local.index() >= declared);
    let mut probes: Vec<_> = captures.map(|&(step, value)| Probe::Found { step, value, is_old: false }).collect();
    if view.function.origin == Origin::User {
        let paths =
            view.facts.summary(view.id).writes.iter().filter_map(|(path, _)| steps_of(path)).flatten().collect();
        let place = position(sources, view.function.span).unwrap_or_default();
        probes.push(Probe::Enter {
            function: view.id,
            paths,
            params,
            title: format!("'{}' at {place}", view.function.name),
        });
    }
    probes
}

/// A path as the running program takes it. It sees no closure or promise as a holder, so a path through one starts
/// afresh there, with "capture 2 of any closure". Nor does it see a global or a captured variable as a record.
fn steps_of(path: &Path) -> Option<Vec<Step>> {
    let (mut steps, mut is_variable) = match path.root {
        Root::Param(index) => (vec![Step::param(index as usize)], false),
        Root::Global(global) => (vec![Step::global(global)], true),
        _ => (Vec::new(), false),
    };
    let mut also = Vec::new();
    for &selector in &path.steps {
        match selector {
            Selector::Capture { .. } | Selector::Outcome => steps.clear(),
            // Whatever lies below may lie in a closure or a promise, or be the variable's own value.
            Selector::Below if is_variable => also = [&steps[..], &[Step::END, Step::BELOW, Step::END]].concat(),
            Selector::Below => also = vec![Step::BELOW, Step::END],
            _ => {}
        }
        if !is_variable || selector == Selector::Below {
            steps.push(Step::of(selector)?);
        }
        is_variable = matches!(selector, Selector::Capture { mutable: true, .. });
    }
    (!is_variable && !steps.is_empty()).then(|| [steps, vec![Step::END], also].concat())
}

/// The probes for an operation that takes a record out of something, or puts one in.
fn moves_of_records(view: &FunctionView<'_>, operation: Operation<'_>) -> Vec<(Side, Probe)> {
    let (intrinsic, operands): (_, Vec<Operand>) = match operation.rvalue {
        Rvalue::Intrinsic(intrinsic, operands) => (Some(*intrinsic), operands.clone()),
        Rvalue::Call(call)
            if let Some(&Code::Intrinsic(it)) = call.function().map(|id| &view.program.functions[id].code) =>
        {
            (Some(it), call.args.iter().map(|arg| arg.value).collect())
        }
        _ => (None, Vec::new()),
    };
    let (result, array) = (record(view, operation.target.into()), operands.first().and_then(|it| it.local()));
    let read = |holder, step| {
        result.filter(|&value| value != holder).map(|value| (Side::After, Probe::Read { holder, step, value }))
    };
    let found = |step, is_old| result.map(|value| (Side::After, Probe::Found { step, value, is_old }));
    let store = |value: Operand| record(view, value).map(|value| (Side::Before, Probe::Store(value)));
    let probe = match (operation.rvalue, intrinsic, array) {
        (Rvalue::Load(Place::Field(holder, member)), ..) => read(*holder, Step::member(*member)),
        (Rvalue::Load(Place::Global(global)), ..) => found(Step::global(*global), true),
        (Rvalue::Await(_), ..) => found(Step::OUTCOME, false),
        (_, Some(Intrinsic::ArrayGet | Intrinsic::ArrayPop | Intrinsic::ArrayRemove), Some(array)) => {
            read(array, Step::ELEMENT)
        }
        (_, Some(Intrinsic::ArrayAppendRange), _) => {
            let has_records =
                |&array: &LocalId| view.body.locals[array].ty.children().any(|it| view.program.is_counted(it));
            let copy = |source| (Side::Before, Probe::Copy { source, start: operands[2], end: operands[3] });
            operands[1].local().filter(has_records).map(copy)
        }
        (_, Some(intrinsic), _) => intrinsic.stored_operand().and_then(|index| store(operands[index])),
        _ => None,
    };
    probe.into_iter().collect()
}

/// The arguments, and the records in their fields, that a call of the library writes whatever its type arguments are.
fn written_by_library<'v>(
    view: &'v FunctionView<'_>,
    at: Location,
    call: &'v Call,
) -> impl Iterator<Item = (LocalId, Vec<(Member, Ty)>)> + 'v {
    let program = view.program;
    let callee = call.function().map(|id| &program.functions[id]).filter(|callee| callee.origin == Origin::Library);
    view.summary_at(at).writes.iter().filter_map(move |(path, _)| {
        let Root::Param(index) = path.root else { return None };
        let arg = record(view, call.args.get(index as usize)?.value)?;
        let (mut declared, mut actual) = (callee?.params[index as usize].ty.clone(), view.body.locals[arg].ty.clone());
        let mut fields = Vec::new();
        for step in &path.steps {
            let is_record = matches!(declared, Ty::Adt(id, _) if program.adts[id].kind == AdtKind::Record);
            let (&Selector::Member(member), true) = (step, is_record) else { return None };
            (declared, actual) = (program.member_type(&declared, member)?, program.member_type(&actual, member)?);
            fields.push((member, actual.clone()));
        }
        (!matches!(declared, Ty::Param(_) | Ty::Dynamic(_))).then_some((arg, fields))
    })
}
