//! `maxon why`: what one name may be or hold, and the statements behind each of those beliefs.

use std::fmt::Write;

use maxon_syntax::{FileId, SourceMap, Span};

use super::{Deed, Names, Step, StepKind, Trails, describe_doubt, position};
use crate::FunctionView;
use crate::facts::alias::{Object, ObjectSet, is_tracked};
use crate::facts::{Facts, Root, sends_of};
use crate::ir::{Function, Id, LocalId, LocalKind, Origin, Program};

/// Explains the variable, parameter or global that is called `name` at a line, which counts from 1.
///
/// # Errors
/// With a message, if there is no such name there.
pub fn why(
    program: &Program,
    facts: &Facts,
    sources: &SourceMap,
    (file, line, name): (FileId, u32, &str),
) -> Result<String, String> {
    let lines = |span: Span| sources[file].line(span.start)..=sources[file].line(span.end);
    let mut around: Vec<_> = (program.functions.iter())
        .filter(|(_, it)| it.origin == Origin::User && it.span.file == file && lines(extent(it)).contains(&line))
        .filter_map(|(id, _)| FunctionView::of(program, facts, id))
        .collect();
    around.sort_by_key(|view| view.function.span.end - view.function.span.start);
    let declared = |view: &FunctionView<'_>| {
        let named = view
            .body
            .locals
            .iter()
            .filter(|(_, it)| it.name.is_some() && !matches!(it.kind, LocalKind::Capture { .. }));
        named
            .filter(|(_, it)| *lines(it.span).start() <= line)
            .map(|(id, it)| (it.span, id, it.label().to_owned()))
            .collect::<Vec<_>>()
    };
    for view in &around {
        if let Some((_, local, _)) = declared(view).into_iter().filter(|it| it.2 == name).max() {
            return Ok(Report::new(view, sources).local(local));
        }
    }
    if let Some((id, global)) = program.globals.iter().find(|(_, it)| it.name == name && it.origin == Origin::User) {
        let (place, ty) = (position(sources, global.span).unwrap_or_default(), program.type_name(&global.ty));
        let mut text =
            format!("`{name}` is a module-level {} of type {ty}, declared at {place}.\n", keyword(global.mutable));
        text.extend(facts.lets.reached.contains(&id).then_some("\nServices can reach it, so nothing may write it.\n"));
        for view in facts.judged.iter().filter_map(|&node| FunctionView::of_node(program, facts, node)) {
            let own: ObjectSet = view.trace.objects.find(Root::Global(id)).into_iter().collect();
            let mut report = Report::new(&view, sources);
            report.writes(&own);
            text += &report.text;
        }
        return Ok(text);
    }
    let mut known: Vec<_> = around.iter().flat_map(declared).map(|(.., name)| format!("`{name}`")).collect();
    known.sort();
    known.dedup();
    let others = if known.is_empty() { String::new() } else { format!("; the names there are {}", known.join(", ")) };
    Err(format!("nothing is called `{name}` at {}:{line}{others}", sources.name(file)))
}

/// A front end may give a function the span of its name alone.
fn extent(function: &Function) -> Span {
    let locals = function.body().into_iter().flat_map(|body| body.locals.values()).map(|local| local.span);
    let ends = locals.filter(|span| span.file == function.span.file).map(|span| span.end);
    Span { end: ends.fold(function.span.end, u32::max), ..function.span }
}

fn keyword(is_mutable: bool) -> &'static str {
    if is_mutable { "`var`" } else { "`let`" }
}

/// The text so far.
struct Report<'a> {
    view: &'a FunctionView<'a>,
    sources: &'a SourceMap,
    names: Names<'a>,
    text: String,
}

impl<'a> Report<'a> {
    fn new(view: &'a FunctionView<'a>, sources: &'a SourceMap) -> Report<'a> {
        Report { view, sources, names: Names::of(view, sources), text: String::new() }
    }

    fn local(mut self, local: LocalId) -> String {
        let (view, declared) = (self.view, &self.view.body.locals[local]);
        let kind = match declared.kind {
            LocalKind::Param => "parameter",
            kind => keyword(!kind.is_immutable()),
        };
        let (ty, place) =
            (view.program.type_name(&declared.ty), position(self.sources, declared.span).unwrap_or_default());
        _ = writeln!(
            self.text,
            "`{}` is a {kind} of type {ty} in `{}`, declared at {place}.",
            declared.label(),
            view.function.name
        );
        if !is_tracked(view.program, &declared.ty) {
            return self.text + "\nIt is a plain value, so it shares nothing.\n";
        }

        let bindings = || view.trace.bindings().map(|(_, binding)| binding).filter(|binding| binding.local == local);
        let given =
            view.trace.objects.find(Root::Param(local.index() as u32)).filter(|_| declared.kind == LocalKind::Param);
        let own = view.trace.objects.records(&bindings().flat_map(|it| it.objects.iter()).chain(given).collect());
        for object in own.iter() {
            let is_sole =
                bindings().filter(|it| it.objects.contains(object)).all(|it| it.sole_owner) && Some(object) != given;
            let belief =
                format!("It may be {}{}", self.names.object(object), if is_sole { ", which it owns" } else { "" });
            self.belief(&belief, &Trails::of_value(view, local.into(), view.trace.objects.root(object)));
        }
        self.contents(&own);
        self.sharers(local, &own);
        self.writes(&own);
        for send in sends_of(view.program, view.facts, &[view.id]) {
            if view.provenance.variable(send.value.into()) == Some(local) {
                let doubt =
                    send.doubt.as_ref().map(|doubt| format!("not proved: {}", describe_doubt(view, &send, doubt)));
                let (place, verdict) =
                    (position(self.sources, send.span).unwrap_or_default(), doubt.unwrap_or("proved".into()));
                _ = writeln!(self.text, "\nIts {} at {place} is {verdict}.", send.kind.word());
            }
        }
        self.text
    }

    /// Whether an object is one of `records`, or lies inside one.
    fn is_within(&self, object: Object, records: &ObjectSet) -> bool {
        self.view.trace.objects.ancestry(object).any(|outer| records.contains(outer))
    }

    /// What has been stored inside `own`, and inside that.
    fn contents(&mut self, own: &ObjectSet) {
        let (view, mut known) = (self.view, own.clone());
        while let Some((at, keep, held)) = view.trace.keeps().find_map(|(at, keep)| {
            let is_inside = keep.holders.iter().any(|holder| self.is_within(holder, &known));
            Some((
                at,
                keep,
                view.trace.objects.records(&keep.objects).iter().find(|&it| is_inside && !known.contains(it))?,
            ))
        }) {
            known.insert(held);
            let root = view.trace.objects.root(held);
            let stored = Trails::of_statement(view, at, (keep.value, root), Deed::Keeps);
            let belief =
                format!("It may hold {}, inside {}", self.names.object(held), self.names.objects(&keep.holders));
            self.belief(&belief, &[stored, Trails::of_value(view, keep.value, root)].concat());
        }
    }

    /// The other names for one of `own`, or for a record that it is a part of.
    fn sharers(&mut self, local: LocalId, own: &ObjectSet) {
        let view = self.view;
        let sees = |objects: &ObjectSet| own.iter().any(|object| self.is_within(object, objects));
        let others = view.trace.bindings().map(|(_, it)| it).filter(|it| it.local != local && sees(&it.objects));
        let mut others: Vec<_> = others.map(|it| format!("`{}`", view.body.locals[it.local].label())).collect();
        others.sort();
        others.dedup();
        if !others.is_empty() {
            _ = writeln!(self.text, "\nIt may also be reached through {}.", others.join(", "));
        }
    }

    fn writes(&mut self, own: &ObjectSet) {
        let view = self.view;
        for (at, write) in view.trace.writes().filter(|(_, write)| write.writer.changes_records()) {
            let written: ObjectSet = write.objects.iter().filter(|&object| self.is_within(object, own)).collect();
            let Some(first) = written.iter().next() else { continue };
            let record = (write.through, view.trace.objects.root(first));
            let by = if write.started.is_some() { " by a coroutine" } else { "" };
            let belief = format!("{} may be written{by} in `{}`", self.names.objects(&written), view.function.name);
            self.belief(&belief, &Trails::of_statement(view, write.started.unwrap_or(at), record, Deed::Writes));
        }
    }

    /// Adds a belief, and below it each line of its trail. A belief that has been given is not repeated.
    fn belief(&mut self, belief: &str, trail: &[Step]) {
        let place = |step: &Step| self.sources.get(step.span.file).map(|file| (file, file.line(step.span.start)));
        let mut text = format!("\n{belief}{}\n", if trail.is_empty() { "." } else { ":" });
        for steps in trail.chunk_by(|left, right| {
            (left.span.file, place(left).map(|it| it.1)) == (right.span.file, place(right).map(|it| it.1))
        }) {
            let Some((file, line)) = place(&steps[0]) else { continue };
            let source = file.text().lines().nth(line as usize - 1).unwrap_or_default().trim();
            let mut remarks: Vec<_> = steps.iter().map(|step| self.remark(step)).collect();
            remarks.dedup();
            remarks.reverse();
            _ = writeln!(text, "  {}:{line}: {source}\n      {}", file.name(), remarks.join(", "));
        }
        if !self.text.contains(&text) {
            self.text += &text;
        }
    }

    fn remark(&self, step: &Step) -> String {
        let function = &self.view.program.functions[step.function];
        let name = |local: LocalId| function.body().map_or("", |body| body.locals[local].label());
        match step.kind {
            StepKind::Made => "made here".into(),
            StepKind::Given(param) => format!("given to `{}` as `{}`", function.name, name(param)),
            StepKind::Read => "read".into(),
            StepKind::Named(local) => format!("named `{}`", name(local)),
            StepKind::Call => "the result of a call".into(),
            StepKind::Returned => format!("returned by `{}`", function.name),
            StepKind::PassedOn => "passed to a callee".into(),
            StepKind::Done(Deed::Writes) => "written here".into(),
            StepKind::Done(Deed::Keeps) => "stored here".into(),
        }
    }
}
