//! `maxon facts --stats`: what the analyses achieve on one program, or on a folder of them.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use maxon_mir::{Facts, Stats};
use maxon_syntax::Code;

use crate::{Entry, Options, Project, Result, Walk, compile, on_compiler_threads};

/// Counts over some programs. All but the refusals and the time are over those that are accepted.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    /// The name of the alias analysis.
    pub analysis: String,
    /// How many programs there are.
    pub programs: usize,
    /// How many of them are refused.
    pub refused: usize,
    /// How often each error occurs.
    pub errors: BTreeMap<Code, usize>,
    /// What is proved, and what is left to do at run time.
    pub stats: Stats,
    /// How long the facts take to compute. For any analysis but the built-in one, that includes a run of the built-in one.
    pub time: Duration,
}

impl Measurement {
    /// Measures each program in `paths`. A folder with more than one `main` in it is not a program itself: each of its
    /// source files is one, and its subfolders are looked at in the same way.
    ///
    /// # Errors
    /// If a path cannot be read.
    pub fn of_all(paths: &[impl AsRef<Path>], options: &Options) -> Result<Measurement> {
        let mut total = Measurement::default();
        for project in programs(&paths.iter().map(|path| path.as_ref().to_owned()).collect::<Vec<_>>())? {
            total.add(&project, options)?;
        }
        Ok(total)
    }

    /// Adds one program to the counts.
    ///
    /// # Errors
    /// If it is accepted and still cannot be prepared.
    pub fn add(&mut self, project: &Project, options: &Options) -> Result<()> {
        let entry = if mains(project) > 0 { Entry::Main } else { Entry::None };
        let compilation = compile(project, &Options { entry, ..options.clone() });
        self.analysis = options.alias.chosen().name().into();
        self.programs += 1;
        self.refused += usize::from(!compilation.diagnostics().is_empty());
        compilation.diagnostics().iter().for_each(|error| *self.errors.entry(error.code).or_default() += 1);
        let Some((program, facts)) = compilation.analyzed() else { return Ok(()) };
        on_compiler_threads(|| {
            let start = Instant::now();
            let _facts = Facts::with(program, &options.alias);
            self.time += start.elapsed();
            if compilation.diagnostics().is_empty() {
                self.stats += Stats::of_source(program, facts);
                if let Some(instances) = program.entry.and_then(|_| maxon_mir::instantiate(program, facts).ok()) {
                    self.stats += Stats::of_code(&instances, &compilation.prepared()?);
                }
            }
            Ok(())
        })
    }

    fn counts(&self) -> [(&'static str, u128); 10] {
        let Stats { sends_proved, sends_walked, retains, releases, frozen_checks, records, records_off_heap } =
            self.stats;
        let counts = [
            ("programs", self.programs),
            ("programs refused", self.refused),
            ("sends proved", sends_proved),
            ("sends walked", sends_walked),
            ("retains left", retains),
            ("releases left", releases),
            ("frozen checks left", frozen_checks),
            ("records made", records),
            ("records off the heap", records_off_heap),
        ];
        std::array::from_fn(|row| {
            counts.get(row).map_or(("milliseconds", self.time.as_millis()), |it| (it.0, it.1 as u128))
        })
    }

    /// One object, with the rows of the text form as its keys.
    pub fn to_json(&self) -> String {
        let errors: BTreeMap<_, _> = self.errors.iter().map(|(code, count)| (code.to_string(), count)).collect();
        let mut object = serde_json::json!({ "analysis": self.analysis, "errors": errors });
        self.counts().into_iter().for_each(|(name, count)| object[name.replace(' ', "_")] = (count as u64).into());
        format!("{object:#}\n")
    }
}

impl Display for Measurement {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:<22}{:>10}", "analysis", self.analysis)?;
        self.counts().iter().try_for_each(|(name, count)| writeln!(out, "{name:<22}{count:>10}"))?;
        self.errors.iter().try_for_each(|(code, count)| writeln!(out, "{:<22}{count:>10}", format!("errors {code}")))
    }
}

/// How many of a project's files declare a `main`. The text decides, since some of them may not parse.
fn mains(project: &Project) -> usize {
    let is_main =
        |line: &str| ["function main(", "export function main(", "fn main("].iter().any(|it| line.starts_with(it));
    let lines = |bytes| {
        String::from_utf8_lossy(bytes).lines().any(|line| is_main(line.trim_start_matches(['\u{feff}', ' ', '\t'])))
    };
    project.files.iter().filter(|file| lines(&file.bytes)).count()
}

fn programs(paths: &[PathBuf]) -> Result<Vec<Project>> {
    let whole = Project::load(paths)?;
    if mains(&whole) <= 1 {
        return Ok(vec![whole]);
    }
    let mut parts = paths.to_vec();
    if let [folder] = paths {
        let files = Walk::Program.find(folder)?;
        let child = |file: &PathBuf| Some(folder.join(file.strip_prefix(folder).ok()?.components().next()?));
        parts = files.iter().filter_map(child).collect();
        parts.dedup();
    }
    Ok(parts.into_iter().map(|part| programs(&[part])).collect::<Result<Vec<_>>>()?.concat())
}
