//! The seam at which the alias analysis can be replaced.
//!
//! The solver asks an [`AliasAnalysis`] about each of the user's functions, callees first. The library's functions are
//! always answered by the built-in [`PointsTo`].

use std::fmt::Debug;
use std::sync::Arc;

use super::{ByType, Callees, Crossing, Trace};
use crate::facts::{Effects, Path, Summary};
use crate::ir::{Body, Function, Location, Program};

/// Says which records the values of a function may be. The ownership rules, the graphs and the exports read its answers.
///
/// Code is always generated from the built-in answers, so a wrong analysis can change which programs are accepted,
/// and cannot corrupt memory.
pub trait AliasAnalysis: Debug + Send + Sync {
    /// What reports call it.
    fn name(&self) -> &str;

    /// Analyses one function. Functions are analysed in parallel, and a recursive one until its summary stops growing.
    fn analyze(&self, question: &Question<'_>) -> Answer;
}

/// One function to analyse, with what is already known of its callees.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The program.
    pub program: &'a Program,
    /// The function's declaration.
    pub function: &'a Function,
    /// Its control-flow graph.
    pub body: &'a Body,
    /// How much detail the user has asked for.
    pub limits: Limits,
    /// Whether [`Answer::crossings`] will be read. They cost time, and only the proofs of sends need them.
    pub wants_crossings: bool,
    pub(in crate::facts) callees: Callees<'a>,
}

/// What an [`AliasAnalysis`] has found in one function.
#[derive(Debug, Default)]
pub struct Answer {
    /// What a call may do. The parameters that it assigns or consumes are not a matter of aliasing, so
    /// [`Summary::rebinds`] and [`Summary::consumes`] are taken from the built-in answer.
    pub summary: Summary,
    /// What each statement does.
    pub trace: Trace,
    /// What lies in each value that is sent or returned. A send that is not listed is not proved.
    pub crossings: Vec<Crossing>,
}

/// Where an analysis stops telling records apart. Beyond a limit it says "may", so a lower one can only refuse more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most fields and elements that a path spells out, from 1 to [`Path::DEEPEST`].
    pub depth: usize,
    /// A summary with more paths than this has its longest ones shortened.
    pub paths: usize,
}

/// Which analysis to use, and how far.
#[derive(Clone, Debug, Default)]
pub struct AliasOptions {
    /// The analysis, unless it is [`PointsTo`].
    pub analysis: Option<Arc<dyn AliasAnalysis>>,
    /// Its limits.
    pub limits: Limits,
}

/// The built-in analysis, which is sensitive to flow and to fields. The [module](super) describes it.
#[derive(Clone, Copy, Debug)]
pub struct PointsTo;

impl AliasAnalysis for PointsTo {
    fn name(&self) -> &str {
        "points-to"
    }

    fn analyze(&self, question: &Question<'_>) -> Answer {
        super::analyze(question)
    }
}

impl<'a> Question<'a> {
    /// The summary of everything that the operation at `at` may run, if it calls or starts anything.
    pub fn summary_at(&self, at: Location) -> Option<&'a Summary> {
        self.body.operation(at)?.rvalue.call().map(|_| self.callees.summary_at(at))
    }

    /// The effects of the same.
    pub fn effects_at(&self, at: Location) -> Option<Effects> {
        self.body.operation(at)?.rvalue.call().map(|_| self.callees.effects[self.callees.node_at(at).index()])
    }
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { depth: Path::DEEPEST, paths: 256 }
    }
}

impl AliasOptions {
    /// The analyses that come with the compiler.
    pub fn shipped() -> [Arc<dyn AliasAnalysis>; 2] {
        [Arc::new(PointsTo), Arc::new(ByType)]
    }

    /// The analysis that is in use.
    pub fn chosen(&self) -> &dyn AliasAnalysis {
        self.analysis.as_deref().unwrap_or(&PointsTo)
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.analysis.is_none() && self.limits == Limits::default()
    }
}
