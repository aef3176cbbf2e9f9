//! The benchmark driver: builds each workload in every language that it has, checks that the outputs agree, runs the
//! programs interleaved and prints ratios. See `bench/README.md`.

mod build;
mod builds;
mod compiler;
mod editing;
mod measure;
mod report;
mod servers;
mod workload;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::build::Tools;
use crate::report::Report;

/// Measures Maxon against C, Go and Tokio.
#[derive(Parser)]
struct Options {
    /// Run only the workloads whose names start with one of these.
    filters: Vec<String>,
    /// How often each program is run.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// A compiler to measure, in place of a release build of this checkout.
    #[arg(long)]
    maxon: Option<PathBuf>,
    /// The Go command.
    #[arg(long, default_value = "go")]
    go: PathBuf,
    /// Count processor time instead of elapsed time, which is steadier on a busy machine.
    #[arg(long)]
    cpu_time: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut workloads = workload::find(&bench.join("workloads"))?;
    workloads.extend(workload::find(&bench.join("kernels"))?);
    workloads.extend(workload::find(&bench.join("everyday"))?);
    workloads.retain(|it| options.filters.is_empty() || options.filters.iter().any(|filter| it.matches(filter)));
    let wants = |name| options.filters.is_empty() || options.filters.iter().any(|filter| filter == name);
    let (times_compiler, times_builds) = (wants(compiler::NAME), wants(builds::NAME));
    ensure!(
        times_compiler || times_builds || wants(editing::NAME) || !workloads.is_empty(),
        "no workload's name starts with any of {:?}",
        options.filters
    );

    let tools = Tools::prepare(bench, options.maxon, options.go)?;
    let mut report = Report::default();
    for workload in &workloads {
        let built = tools.build(workload).with_context(|| format!("cannot build {}", workload.name))?;
        for case in workload.cases() {
            let samples = measure::interleaved(&built, &case, options.rounds, options.cpu_time)
                .with_context(|| format!("cannot measure {}", case.label))?;
            report.case(workload, &case, &built.contenders, &samples);
        }
    }
    report.summary();
    if times_compiler {
        let (hello, scratch) = (bench.join("workloads/hello"), tools.scratch.join(compiler::NAME));
        let Options { rounds, cpu_time, .. } = options;
        compiler::Subject { maxon: &tools.maxon, hello, scratch, rounds, cpu_time }.measure()?;
    }
    if wants(editing::NAME) {
        editing::measure(&tools.maxon, &tools.scratch.join(editing::NAME), options.rounds)?;
    }
    if times_builds {
        builds::measure(&tools, options.rounds)?;
    }
    Ok(())
}
