//! Runs the test program as often as it takes to give every test an outcome.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::slice;
use std::time::{Duration, Instant};

use maxon_cli::{Error, Result, TestEvent, TestEventKind};
use wait_timeout::ChildExt;

use super::{Case, Outcome, State};
use crate::arguments::Test;

const LEAK_STATUS: i32 = 101;
/// What a failed assertion throws. It has already described itself.
const ASSERTION: &str = "TestFailure.assertion";

pub struct Runner<'a> {
    pub program: PathBuf,
    /// How many tests the program has, selected or not.
    pub total: usize,
    pub request: &'a Test,
}

impl Runner<'_> {
    /// One outcome for each case.
    pub fn run(&self, cases: &[Case]) -> Result<Vec<Outcome>> {
        let seeds = self.request.seed.map(|seed| seed..=seed).or(self.request.seeds.map(|count| 1..=count.get()));
        // A seed replays a failure only if the test had its process to itself.
        let shares = !self.request.isolate && seeds.is_none();
        let allowed = self.request.bail.map_or(usize::MAX, |failures| failures.get());
        let mut outcomes: Vec<Outcome> = Vec::new();
        while let Some(first) = cases.get(outcomes.len())
            && outcomes.iter().filter(|outcome| outcome.state != State::Passed).count() < allowed
        {
            let rest = &cases[outcomes.len()..];
            let batch = if shares { rest.iter().take_while(|case| case.file == first.file).count() } else { 1 };
            match &seeds {
                Some(seeds) => outcomes.push(self.explore(first, seeds.clone())?),
                None => outcomes.extend(self.process(&rest[..batch], None)?),
            }
        }
        outcomes.resize(cases.len(), Outcome::new(State::DidNotRun, "stopped by --bail"));
        Ok(outcomes)
    }

    /// Runs a test under each schedule, until one fails.
    fn explore(&self, case: &Case, seeds: impl Iterator<Item = u64>) -> Result<Outcome> {
        let start = Instant::now();
        for seed in seeds {
            let outcome = self.process(slice::from_ref(case), Some(seed))?.remove(0);
            if outcome.state != State::Passed {
                return Ok(Outcome { seed: Some(seed), duration: start.elapsed(), ..outcome });
            }
        }
        Ok(Outcome { duration: start.elapsed(), ..Outcome::new(State::Passed, "") })
    }

    /// Runs `cases` in one process. Returns the outcomes of those that it got to: at least one.
    fn process(&self, cases: &[Case], seed: Option<u64>) -> Result<Vec<Outcome>> {
        let (status, output) = self.execute(cases, seed).map_err(Error::io("run", &self.program))?;
        let events = TestEvent::split(&output);
        let mut outcomes = Vec::new();
        for (case, events) in cases.iter().zip(events.chunks(2)) {
            let [start, end] = events else {
                outcomes.push(self.cut_short(status, events[0].output));
                return Ok(outcomes);
            };
            let mut outcome = Outcome::new(State::Passed, start.output);
            if let TestEventKind::Threw { line, error } = end.kind {
                outcome.state = State::Failed;
                if error != ASSERTION || start.output.is_empty() {
                    outcome.detail = format!("{}threw {error}\nat {}:{line}\n", ended(start.output), case.file);
                }
            }
            outcomes.push(Outcome { duration: Duration::from_nanos(end.nanos.saturating_sub(start.nanos)), ..outcome });
        }
        let Some(last) = events.last() else {
            let why = self.cut_short(status, &output).detail;
            return Ok(vec![Outcome::new(State::DidNotRun, why); cases.len()]);
        };
        if status.is_some_and(|status| status.success()) {
            return Ok(outcomes);
        }
        // The process failed outside any test, as it does for a leak. Running each alone finds the culprit.
        if outcomes.len() > 1 {
            let alone =
                cases[..outcomes.len()].iter().map(|case| Ok(self.process(slice::from_ref(case), seed)?.remove(0)));
            let alone = alone.collect::<Result<Vec<_>>>()?;
            if alone.iter().any(|outcome| !matches!(outcome.state, State::Passed | State::Failed)) {
                return Ok(alone);
            }
        }
        if let Some(blamed) = outcomes.last_mut() {
            *blamed = self.cut_short(status, &(ended(&blamed.detail) + last.output));
        }
        Ok(outcomes)
    }

    /// The outcome of the test to blame for a process that ended badly, or not at all.
    fn cut_short(&self, status: Option<ExitStatus>, output: &str) -> Outcome {
        let (state, why) = match status {
            None => (State::TimedOut, format!("still running after {} ms", self.request.timeout)),
            Some(status) if status.code() == Some(LEAK_STATUS) => (State::Leaked, status.to_string()),
            Some(status) => (State::Crashed, status.to_string()),
        };
        Outcome::new(state, ended(output) + &why)
    }

    /// How the process ended, unless it ran out of time, and all that it wrote.
    fn execute(&self, cases: &[Case], seed: Option<u64>) -> std::io::Result<(Option<ExitStatus>, String)> {
        let mut selection = vec!['0'; self.total];
        cases.iter().for_each(|case| selection[case.index] = '1');
        // A file, unlike a pipe, is not held open by a child process that outlives the test.
        let log = tempfile::NamedTempFile::new()?;
        let stream = || File::options().append(true).open(log.path());
        let mut command =
            crate::run::launch(&self.request.settings.runner().map_err(std::io::Error::other)?, &self.program);
        command.arg(String::from_iter(selection)).stdin(Stdio::null()).stdout(stream()?).stderr(stream()?);
        if let Some(seed) = seed {
            command.env("MAXON_SCHEDULER", "sim").env("MAXON_SEED", seed.to_string());
        }
        let mut child = command.spawn()?;
        let status = child.wait_timeout(Duration::from_millis(self.request.timeout.get()))?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        Ok((status, String::from_utf8_lossy(&fs::read(log.path())?).into_owned()))
    }
}

/// `text` as whole lines.
fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}
