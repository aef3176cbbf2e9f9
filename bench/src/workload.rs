//! A workload: a directory with one program in several languages, and an optional `workload.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Workload {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub directory: PathBuf,
    pub measure: Measure,
    processors: Vec<u32>,
    /// Each is one case, and the only argument of the program that is measured or of its client.
    arguments: Vec<u64>,
    /// One more case for an echo server.
    idle_connections: Option<u64>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// From start to exit.
    Time,
    /// The same, as the mean of many runs, and the size of the executable.
    Startup,
    /// Peak resident bytes for each of as many things as the argument asks for.
    Memory,
    /// The program prints a port and echoes what comes to it. `client.c` measures it.
    Echo,
    /// The share of a processor that such a server uses while its connections are silent.
    Idle,
    /// The program prints a port and serves HTTP on it. `wrk` measures it.
    Http,
    /// The same under `client.c`. That costs less than `wrk`, which cannot keep a quick server busy from one processor.
    LightHttp,
    /// The same over TLS, with the `certificate.pem` and `key.pem` in its working directory.
    Https,
    /// The program's first word is its own figure, in microseconds.
    Reported,
}

pub struct Case {
    pub label: String,
    pub measure: Measure,
    pub processors: u32,
    pub argument: Option<u64>,
}

impl Default for Workload {
    fn default() -> Workload {
        let (name, directory, arguments) = Default::default();
        Workload { name, directory, measure: Measure::Time, processors: vec![1], arguments, idle_connections: None }
    }
}

/// In the order of their names.
pub fn find(parent: &Path) -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for entry in parent.read_dir()? {
        let entry = entry?;
        let (directory, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if !directory.is_dir() {
            continue;
        }
        let settings = directory.join("workload.toml");
        let text = if settings.exists() { std::fs::read_to_string(&settings)? } else { String::new() };
        let described = toml::from_str(&text).with_context(|| settings.display().to_string())?;
        workloads.push(Workload { name, directory, ..described });
    }
    workloads.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(workloads)
}

impl Workload {
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        Some(self.directory.join(name)).filter(|path| path.exists())
    }

    pub fn matches(&self, filter: &str) -> bool {
        self.name.starts_with(filter) || filter == self.group().unwrap_or("workloads")
    }

    /// The group whose geometric mean it counts towards, if any.
    pub fn group(&self) -> Option<&'static str> {
        if self.is_kernel() { Some("kernels") } else { self.file("job.maxon").map(|_| "everyday") }
    }

    /// Whether it is straight-line code, which is held against C.
    pub fn is_kernel(&self) -> bool {
        self.file("kernel.maxon").is_some()
    }

    pub fn cases(&self) -> Vec<Case> {
        let arguments: Vec<_> = self.arguments.iter().copied().map(Some).collect();
        let case = |argument: Option<u64>, processors| {
            let label = argument.map_or_else(|| self.name.clone(), |argument| format!("{} {argument}", self.name));
            Case { label, measure: self.measure, processors, argument }
        };
        let arguments = if arguments.is_empty() { vec![None] } else { arguments };
        let idle = self.idle_connections.map(|count| Case {
            label: format!("{} {count} idle", self.name),
            measure: Measure::Idle,
            processors: 2,
            argument: Some(count),
        });
        let cases = arguments.into_iter().flat_map(|argument| self.processors.iter().map(move |&n| case(argument, n)));
        let mut cases: Vec<_> = cases.chain(idle).collect();
        let lighter =
            |case: &Case| Case { label: format!("{} light", case.label), measure: Measure::LightHttp, ..*case };
        cases.extend(cases.iter().filter(|case| case.measure == Measure::Http).map(lighter).collect::<Vec<_>>());
        cases
    }
}
