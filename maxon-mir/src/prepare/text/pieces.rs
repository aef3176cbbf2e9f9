//! Makes views of the slices and characters that are [only ever read](super::only_read).
//!
//! ```text
//! key = call slice(line, 0, sign)       →      held = line
//!                                              key = string.view(held, 0, sign)
//! same = string.equals(key, wanted)            same = string.equals(key, wanted)
//! ```
//!
//! A view points into the string that it was cut from. So a piece stays a copy if that string
//! [may be written](super::flow) while the piece is still to be read. `counts` keeps the string alive for as long.

use petgraph::visit::{Dfs, Reversed};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Flow, Group, Holder};
use super::only_read::Kept;
use crate::dataflow::Liveness;
use crate::facts::{CallGraph, Effects};
use crate::ir::{
    Body, Code, FunctionId, Intrinsic, Local, LocalId, Location, Operand, Part, Program, RuntimeFunction, Rvalue,
    Statement, StatementKind, Ty,
};

pub(in crate::prepare) fn run(program: &mut Program, optimize: bool) {
    if !optimize {
        return;
    }
    let kept = Kept::of(program);
    read_characters_as_text(program, &kept);
    let (flow, calls) = (Flow::of(program), CallGraph::of(program));
    let group_of = flow.groups();
    let mut writers = Writers::of(&flow, &group_of, &calls);
    let mut views = Vec::new();
    for (id, body) in program.functions.iter().filter_map(|(id, function)| Some((id, function.body()?))) {
        let cuts = body.operations().filter_map(|it| Some((it.target, cut_from(program, it.rvalue)?)));
        let pieces = Vec::from_iter(cuts.filter(|&(piece, _)| !kept.has(id, piece)));
        let at_risk = pieces.iter().filter_map(|&(piece, source)| Some((piece, group_of(Holder::Local(id, source))?)));
        let spoilt = writers.spoilt(program, id, body, &at_risk.collect());
        views.push((id, FxHashSet::from_iter(pieces.into_iter().map(|it| it.0).filter(|it| !spoilt.contains(it)))));
    }
    for (id, views) in views.into_iter().filter(|it| !it.1.is_empty()) {
        program.functions[id].body_mut().into_iter().for_each(|body| make_views(body, &views));
    }
}

/// A character is laid out as a string is, so where `"{c}"` is only read, `c` itself will do.
fn read_characters_as_text(program: &mut Program, kept: &Kept) {
    for (id, function) in program.functions.iter_mut() {
        let Some(Body { locals, blocks }) = function.body_mut() else { continue };
        for statement in blocks.values_mut().flat_map(|block| &mut block.statements) {
            if let StatementKind::Assign(target, value) = &mut statement.kind
                && let Rvalue::Interpolate(parts) = value
                && let [Part::Value(Operand::Local(character), _)] = parts[..]
                && locals[character].ty == Ty::Character
                && !kept.has(id, *target)
            {
                *value = Rvalue::Intrinsic(Intrinsic::Retype, vec![character.into()]);
            }
        }
    }
}

/// The string that an operation cuts a piece out of.
fn cut_from(program: &Program, value: &Rvalue) -> Option<LocalId> {
    let Rvalue::Call(call) = value else { return None };
    let Code::Runtime(runtime) = &program.functions[call.function()?].code else { return None };
    [RuntimeFunction::SLICE, RuntimeFunction::CHARACTER]
        .contains(&&*runtime.symbol)
        .then(|| call.args[0].value.local())?
}

fn make_views(body: &mut Body, views: &FxHashSet<LocalId>) {
    let Body { locals, blocks } = body;
    for block in blocks.values_mut() {
        for mut statement in std::mem::take(&mut block.statements) {
            if let StatementKind::Assign(target, value) = &mut statement.kind
                && views.contains(target)
                && let [source, start, end] = *value.arguments()
                && let Operand::Local(source) = source.value
            {
                // The source's own variable may be assigned again.
                let held = locals.alloc(Local::temporary(locals[source].ty.clone(), statement.span));
                block.statements.push(Statement::assign(held, Rvalue::Use(source.into()), statement.span));
                *value = Rvalue::Intrinsic(Intrinsic::StringView, vec![held.into(), start.value, end.value]);
            }
            block.statements.push(statement);
        }
    }
}

/// What may write the strings of each group.
struct Writers<'a> {
    calls: &'a CallGraph,
    effects: Vec<Effects>,
    places: FxHashMap<Group, FxHashSet<(FunctionId, Location)>>,
    /// The nodes of the call graph that lead to one of those places, once they have been asked for.
    callers: FxHashMap<Group, FxHashSet<usize>>,
}

impl<'a> Writers<'a> {
    fn of(flow: &Flow, group_of: impl Fn(Holder) -> Option<Group>, calls: &'a CallGraph) -> Writers<'a> {
        let mut places = FxHashMap::<Group, FxHashSet<_>>::default();
        for &(function, at, holder) in &flow.writes {
            group_of(holder).into_iter().for_each(|group| _ = places.entry(group).or_default().insert((function, at)));
        }
        Writers { calls, effects: Effects::of_all(calls, &calls.layers()), places, callers: FxHashMap::default() }
    }

    /// Those of these pieces, each with the group of its source, that are still to be read when that may be written.
    fn spoilt(
        &mut self,
        program: &Program,
        id: FunctionId,
        body: &Body,
        pieces: &FxHashMap<LocalId, Group>,
    ) -> FxHashSet<LocalId> {
        let mut spoilt = FxHashSet::default();
        if pieces.is_empty() {
            return spoilt;
        }
        // To read a copy of a piece, or a piece of it, is to read the piece.
        let definitions = body.definitions();
        let origin = |&local: &LocalId| match body.sole_definition(&definitions, local)? {
            Rvalue::Use(copied) => copied.local(),
            Rvalue::Intrinsic(Intrinsic::Retype, copied) => copied[0].local(),
            value => cut_from(program, value),
        };
        let read_through = |local: LocalId| {
            let text = Some(local).filter(|&it| body.locals[it].ty.is_text());
            std::iter::successors(text, origin).take(body.locals.len()).filter(|it| pieces.contains_key(it))
        };
        let liveness = Liveness::with_reads(body, |local, read| read_through(local).for_each(read));
        for (block, _) in body.blocks.iter() {
            let mut live = liveness.at_end(block);
            for at in body.locations_in(block).rev() {
                body.operation(at).into_iter().for_each(|operation| _ = live.remove(operation.target));
                body.each_use_at(at, |&local| live.extend(read_through(local)));
                spoilt.extend(live.iter().filter(|piece| self.may_write(program, id, body, at, pieces[piece])));
            }
        }
        spoilt
    }

    /// During a wait, a sibling coroutine may write anything.
    fn may_write(&mut self, program: &Program, id: FunctionId, body: &Body, at: Location, group: Group) -> bool {
        let (Some(places), Some(operation)) = (self.places.get(&group), body.operation(at)) else { return false };
        let Rvalue::Call(call) = operation.rvalue else {
            return places.contains(&(id, at)) || Effects::of_operation(operation.rvalue).waits;
        };
        let callers = self.callers.entry(group).or_insert_with(|| {
            let graph = Reversed(&self.calls.graph);
            let mut search = Dfs::empty(graph);
            search.stack.extend(places.iter().map(|place| CallGraph::node(place.0)));
            std::iter::from_fn(|| search.next(graph)).map(|node| node.index()).collect()
        });
        let callee = self.calls.callee(program, body, call).index();
        places.contains(&(id, at)) || callers.contains(&callee) || self.effects[callee].waits
    }
}
