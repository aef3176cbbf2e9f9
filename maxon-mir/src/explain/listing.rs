//! The facts about each of the user's functions as text, which is what `maxon facts` prints.

use std::fmt::{self, Display, Formatter};

use maxon_syntax::SourceMap;

use super::{Names, describe_doubt, position};
use crate::FunctionView;
use crate::facts::alias::{Event, Keeper};
use crate::facts::{Facts, Path, Root, SendProof, Summary, WriteKind, sends};
use crate::ir::{Function, LocalId, Origin, Program};

/// Shows [`Facts`] with the names and positions of the source. [`Facts::display`] makes one.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    program: &'a Program,
    facts: &'a Facts,
    sources: &'a SourceMap,
}

impl Facts {
    /// These facts about `program`, for people to read.
    pub fn display<'a>(&'a self, program: &'a Program, sources: &'a SourceMap) -> Listing<'a> {
        Listing { program, facts: self, sources }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Listing { program, facts, sources } = *self;
        let (proofs, mut separator) = (sends(program, facts), "");
        let users = program.functions.iter().filter(|(_, function)| function.origin == Origin::User);
        for view in users.filter_map(|(id, _)| FunctionView::of(program, facts, id)) {
            let place = position(sources, view.function.span).unwrap_or_default();
            writeln!(
                out,
                "{}{} {} {place}",
                std::mem::replace(&mut separator, "\n"),
                view.function.name,
                facts.effects(view.id)
            )?;
            facts
                .summary(view.id)
                .describe(program, view.function)
                .iter()
                .try_for_each(|it| writeln!(out, "  {it}"))?;

            let names = Names::of(&view, sources);
            let events = view.trace.events.iter().filter_map(|(at, event)| Some((*at, event.describe(&view, &names)?)));
            let own = proofs.iter().filter(|proof| proof.function == view.id);
            let mut lines: Vec<_> = events.chain(own.map(|proof| (proof.at, verdict(&view, proof)))).collect();
            let line_of =
                |at| sources.get(view.body.span_at(at).file).map_or(0, |it| it.line(view.body.span_at(at).start));
            lines.sort_by_key(|(at, _)| line_of(*at));
            lines.dedup_by(|next, last| line_of(next.0) == line_of(last.0) && next.1 == last.1);
            lines.iter().try_for_each(|(at, text)| writeln!(out, "  {:>4}: {text}", line_of(*at)))?;
        }
        Ok(())
    }
}

fn verdict(view: &FunctionView<'_>, proof: &SendProof) -> String {
    match &proof.doubt {
        None => format!("the {} is proved", proof.kind.word()),
        Some(doubt) => format!("the {} is not proved: {}", proof.kind.word(), describe_doubt(view, proof, doubt)),
    }
}

impl Summary {
    /// One line for each thing that a call of `function` may do, such as "writes *order.line".
    pub fn describe(&self, program: &Program, function: &Function) -> Vec<String> {
        let name = |path: &Path| Names::in_summary(program, function, path);
        let param = |index: u32| name(&Path::of(Root::Param(index))).trim_start_matches('*').to_owned();
        let result = |path: &Path| if *path == Path::of(Root::RESULT) { "a new record".into() } else { name(path) };
        let mut lines: Vec<_> = self.result.iter().map(|path| format!("returns {}", result(path))).collect();
        lines.extend(self.result_shared.then(|| "its result may have another owner".into()));
        lines.extend(self.error.iter().map(|path| format!("throws {}", name(path))));
        lines.extend(
            self.links.iter().map(|link| format!("stores {} in {}", name(&link.2), name(&link.0.then(link.1)))),
        );
        lines.extend(self.writes.iter().map(|(path, kind)| match kind {
            WriteKind::Direct => format!("writes {}", name(path)),
            WriteKind::ByMethod => format!("writes {} as a method may", name(path)),
        }));
        lines.extend(
            self.assumptions
                .iter()
                .map(|it| format!("takes {} to be apart from {}", name(&it.written), name(&it.seen))),
        );
        lines.extend(self.rebinds.iter().map(|index| format!("assigns {}", param(index))));
        lines.extend(self.consumes.iter().map(|index| format!("consumes {}", param(index))));
        lines.extend(self.awaits.keys().map(|path| format!("awaits {}", name(path))));
        lines.dedup();
        lines
    }
}

impl Event {
    /// What happens, such as "`first` is Order@12.line". A return has no line of its own besides its handover.
    pub fn describe(&self, view: &FunctionView<'_>, names: &Names<'_>) -> Option<String> {
        let list = |locals: &mut dyn Iterator<Item = LocalId>| {
            let mut labels: Vec<_> = locals.map(|local| format!("`{}`", view.body.locals[local].label())).collect();
            labels.sort();
            labels.dedup();
            labels.join(", ")
        };
        let records = match self {
            Event::Write(write) => &write.objects,
            Event::Keep(keep) => &keep.objects,
            Event::Bind(binding) => &binding.objects,
            Event::Hand(handover) => &handover.graph,
        };
        let records = Some(names.objects(records)).filter(|records| !records.is_empty())?;
        Some(match self {
            Event::Write(write) => {
                let who = if write.started.is_some() { "a coroutine " } else { "" };
                let deed = if write.writer.changes_records() { "writes" } else { "replaces" };
                match list(&mut write.readers.iter().map(|reader| reader.local)) {
                    readers if readers.is_empty() => format!("{who}{deed} {records}"),
                    readers => format!("{who}{deed} {records}, still read through {readers}"),
                }
            }
            Event::Keep(keep) if keep.keeper == Keeper::Caller => return None,
            Event::Keep(keep) => format!("{records} is kept by {}", names.objects(&keep.holders)),
            Event::Bind(binding) => {
                let owner = if binding.sole_owner { "owns" } else { "is" };
                format!("`{}` {owner} {records}", view.body.locals[binding.local].label())
            }
            Event::Hand(handover) => format!("{} {records}", if handover.crosses { "sends" } else { "gives back" }),
        })
    }
}
