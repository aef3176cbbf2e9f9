//! Says why a graph cannot cross, and where in it the cause lies.
//!
//! The walk itself remembers no path, since it nearly always succeeds. After a fault the edges are followed a second
//! time, nearest objects first, so that the report has the shortest way to the cause.

use std::collections::VecDeque;
use std::fmt;

use rustc_hash::FxHashMap;

use super::{Object, Root, Type, Walk};
use crate::values::Text;

/// What is wrong with an object.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    SecondOwner,
    Frozen,
    Bound,
}

/// Why a graph cannot cross. It shows as the end of a sentence about that graph.
pub struct Refusal {
    fault: Fault,
    type_name: Text,
    path: String,
}

#[derive(Default)]
pub(super) struct Search {
    /// The object whose edges are being followed; none for the roots.
    holder: Option<Object>,
    /// For each object so far, the holder and the step by which it was first reached, and its type.
    found: FxHashMap<Object, (Option<Object>, Text, &'static Type)>,
    pending: VecDeque<Object>,
}

impl Search {
    pub fn edge(&mut self, object: Object, kind: &'static Type, step: Text) {
        self.found.entry(object).or_insert_with(|| {
            self.pending.push_back(object);
            (self.holder, step, kind)
        });
    }
}

impl Walk {
    #[cold]
    pub(super) fn explain(&mut self, roots: &[Root], (culprit, fault): (Object, Fault)) -> Refusal {
        self.search = Some(Search::default());
        self.visit(roots, super::Side::Graph);
        while let Some(search) = self.search.as_mut().filter(|search| !search.found.contains_key(&culprit))
            && let Some(object) = search.pending.pop_front()
        {
            search.holder = Some(object);
            let (.., kind) = search.found[&object];
            kind.trace.into_iter().for_each(|trace| trace(object, self));
        }
        let found = self.search.take().unwrap_or_default().found;
        let way: Vec<_> =
            std::iter::successors(found.get(&culprit), |(holder, ..)| found.get(holder.as_ref()?)).collect();
        let path = way.iter().rev().map(|(_, step, _)| step.to_string()).collect();
        Refusal { fault, type_name: way.first().map_or(Text::NULL, |(.., kind)| kind.name), path }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.fault {
            Fault::SecondOwner => "has a second owner outside it; give it a clone of its own",
            Fault::Frozen => "is lent or belongs to a module-level `let`; give it a clone of its own",
            Fault::Bound => "cannot leave its green thread",
        };
        write!(out, "holds a '{}' at `{}` that {why}", self.type_name, self.path)
    }
}
