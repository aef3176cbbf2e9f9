//! What `--coverage` reports: a table, the same as JSON, and an lcov file.

use std::collections::BTreeMap;

use maxon_cli::{Coverage, Project};
use serde_json::{Value, json};

/// The most runs of missed lines that a row of the table names.
const MOST_RUNS: usize = 8;

/// The coverage of every file but the tests themselves.
pub struct Report {
    files: Vec<FileReport>,
}

struct FileReport {
    name: String,
    path: String,
    lines: BTreeMap<u32, u64>,
}

impl Report {
    pub fn new(project: &Project, coverage: Coverage) -> Report {
        let files = coverage.into_iter().filter_map(|(id, lines)| {
            let file = project.files.get(id.index()).filter(|file| !file.is_test() && !lines.is_empty())?;
            Some(FileReport { name: file.name.clone(), path: file.path.display().to_string(), lines })
        });
        Report { files: files.collect() }
    }

    pub fn text(&self) -> String {
        let row = |run: usize, all: usize, name: &str| {
            // Rounded down, so that 100% means every line.
            let permille = (1000 * run).checked_div(all).unwrap_or(1000);
            format!(" {:>3}.{}% {:>11}  {name}", permille / 10, permille % 10, format!("{run}/{all}"))
        };
        let rows = self.files.iter().map(|file| row(file.run(), file.lines.len(), &file.name) + &file.missed() + "\n");
        let (run, all) = self.files.iter().fold((0, 0), |(run, all), file| (run + file.run(), all + file.lines.len()));
        format!("\nLines run:\n{}{}\n", rows.collect::<String>(), row(run, all, "in all"))
    }

    pub fn json(&self) -> Value {
        self.files
            .iter()
            .map(|file| json!({ "file": file.name, "lines": file.lines.len(), "run": file.run() }))
            .collect()
    }

    pub fn lcov(&self) -> String {
        let record = |file: &FileReport| {
            let counts: String = file.lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")).collect();
            let path = file.path.replace(['\n', '\r'], "?");
            format!("SF:{path}\n{counts}LF:{}\nLH:{}\nend_of_record\n", file.lines.len(), file.run())
        };
        self.files.iter().map(record).collect()
    }
}

impl FileReport {
    fn run(&self) -> usize {
        self.lines.values().filter(|&&count| count > 0).count()
    }

    /// As in `  (not 4, 9-12)`.
    fn missed(&self) -> String {
        let lines: Vec<_> = self.lines.iter().map(|(&line, &count)| (line, count == 0)).collect();
        let runs = lines.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1).map(|run| match run {
            [(first, _), .., (last, _)] => format!("{first}-{last}"),
            _ => run[0].0.to_string(),
        });
        let mut runs: Vec<_> = runs.collect();
        if runs.len() > MOST_RUNS {
            runs.splice(MOST_RUNS.., ["…".into()]);
        }
        if runs.is_empty() { String::new() } else { format!("  (not {})", runs.join(", ")) }
    }
}
