//! The outcomes of a test run, as text or JSON.

use std::time::Duration;

use serde_json::json;

use super::{Case, Outcome, State, coverage};

const GREEN: u8 = 32;
const RED: u8 = 31;

pub struct Summary {
    /// In source order.
    pub results: Vec<(Case, Outcome)>,
    pub compiling: Duration,
    pub running: Duration,
    pub coverage: Option<coverage::Report>,
}

/// The answer to `--list`.
pub fn list(cases: &[Case], as_json: bool) -> String {
    if as_json {
        return format!("{}\n", json!({ "tests": cases }));
    }
    cases.iter().map(|case| format!("{} > {}\n", case.file, case.name)).collect()
}

impl Summary {
    pub fn text(&self, timed: bool, colored: bool) -> String {
        if self.results.is_empty() {
            return "no tests found\n".into();
        }
        let paint =
            |color: u8, text: &str| if colored { format!("\x1b[{color}m{text}\x1b[0m") } else { text.to_owned() };
        let files: Vec<_> = self.results.chunk_by(|a, b| a.0.file == b.0.file).collect();
        let mut text = String::new();
        for file in &files {
            text += &format!("{}:\n", file[0].0.file);
            for (case, outcome) in *file {
                let mark = if outcome.state == State::Passed { paint(GREEN, "✓") } else { paint(RED, "✗") };
                let time = if timed { format!(" [{:.2}ms]", milliseconds(outcome.duration)) } else { String::new() };
                text += &format!("  {mark} {}{time}\n", case.name);
            }
            text += "\n";
        }
        for (case, outcome) in self.results.iter().filter(|(_, outcome)| outcome.state != State::Passed) {
            text += &format!("{}  {} > {}\n", paint(RED, heading(outcome.state)), case.file, case.name);
            text.extend(outcome.detail.lines().map(|line| format!("  {line}\n")));
            text.extend(outcome.seed.map(|seed| format!("  replay it with --seed={seed}\n")));
            text += "\n";
        }
        let (passed, all) = (self.passed(), self.results.len());
        text += &format!(" {passed} pass\n {} fail\n\n", all - passed);
        text += &format!(" {} across {}.", counted(all, "test"), counted(files.len(), "file"));
        if timed {
            text += &format!(" compile {}ms, run {}ms", self.compiling.as_millis(), self.running.as_millis());
        }
        text + "\n" + &self.coverage.as_ref().map(coverage::Report::text).unwrap_or_default()
    }

    pub fn json(&self, timed: bool) -> String {
        let test = |(case, outcome): &(Case, Outcome)| {
            let mut test = json!({
                "file": case.file, "line": case.line, "name": case.name,
                "state": outcome.state, "detail": outcome.detail, "seed": outcome.seed,
            });
            if timed {
                test["milliseconds"] = milliseconds(outcome.duration).into();
            }
            test
        };
        let tests: Vec<_> = self.results.iter().map(test).collect();
        let mut whole = json!({ "passed": self.passed(), "failed": tests.len() - self.passed(), "tests": tests });
        if let Some(coverage) = &self.coverage {
            whole["coverage"] = coverage.json();
        }
        format!("{whole}\n")
    }

    fn passed(&self) -> usize {
        self.results.iter().filter(|(_, outcome)| outcome.state == State::Passed).count()
    }
}

fn heading(state: State) -> &'static str {
    match state {
        State::Passed => "PASS",
        State::Failed => "FAIL",
        State::Crashed => "CRASHED",
        State::TimedOut => "TIMED OUT",
        State::DidNotRun => "DID NOT RUN",
        State::Leaked => "LEAKED",
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
