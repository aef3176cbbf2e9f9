//! Measures the compiler itself: checking a large generated project, building hello world, and running from the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::measure::{Run, run};
use crate::report::Spread;

/// The name that selects these measurements.
pub const NAME: &str = "compiler";

const MODULE: &str = include_str!("../compiler/module.maxon");
const FILES_IN_A_DIRECTORY: usize = 25;

pub struct Subject<'a> {
    pub maxon: &'a Path,
    /// The directory of the hello-world workload.
    pub hello: PathBuf,
    pub scratch: PathBuf,
    pub rounds: u32,
    pub cpu_time: bool,
}

impl Subject<'_> {
    pub fn measure(&self) -> Result<()> {
        self.checking()?;
        self.building()
    }

    fn checking(&self) -> Result<()> {
        let (small, large) = (self.scratch.join("small"), self.scratch.join("large"));
        let (lines, more_lines) = (generate(&small, 100_000)?, generate(&large, 1_000_000)?);
        let check = |project: &Path, threads: &str| {
            run(Command::new(self.maxon).arg("check").arg(project).env("RAYON_NUM_THREADS", threads))
        };
        let rounds = self.repeat(|| Ok([check(&small, "1")?, check(&small, "2")?, check(&large, "2")?]))?;
        println!("maxon check of {lines} lines");
        show("lines a second, 1 thread", &rounds, |[one, ..]| lines as f64 / self.time(one));
        show("lines a second, 2 threads", &rounds, |[_, two, _]| lines as f64 / self.time(two));
        show("2 threads over 1, in speed", &rounds, |[one, two, _]| self.time(one) / self.time(two));
        show("peak MB", &rounds, |[_, two, _]| two.peak_bytes / 1e6);
        println!("maxon check of {more_lines} lines, over that of {lines}");
        show("time", &rounds, |[_, small, large]| self.time(large) / self.time(small));
        show("memory", &rounds, |[_, small, large]| large.peak_bytes / small.peak_bytes);
        Ok(())
    }

    fn building(&self) -> Result<()> {
        let (source, program) = (self.scratch.join("hello.maxon"), self.scratch.join("hello"));
        let text = fs::read_to_string(self.hello.join("main.maxon"))?;
        let maxon = |action: &str| {
            let mut command = Command::new(self.maxon);
            command.arg(action).arg(&source).env("MAXON_RUN_CACHE_ROOT", &self.scratch);
            command
        };
        let rounds = self.repeat(|| {
            // A greeting that no earlier round has had keeps the build from finding its object in the cache.
            fs::write(
                &source,
                text.replacen("print(\"", &format!("print(\"{:?}", std::time::UNIX_EPOCH.elapsed()?), 1),
            )?;
            let c = run(Command::new("cc").arg("-O2").arg(self.hello.join("main.c")).arg("-o").arg(&program))?;
            let built = run(maxon("build").arg("-o").arg(&program))?;
            run(&mut maxon("run"))?;
            Ok([c, built, run(&mut Command::new(&program))?, run(&mut maxon("run"))?])
        })?;
        println!("hello world");
        show("maxon build over cc -O2, in time", &rounds, |[c, built, ..]| self.time(built) / self.time(c));
        show("ms that a cached maxon run adds", &rounds, |[.., bare, cached]| {
            (self.time(cached) - self.time(bare)) * 1e3
        });
        Ok(())
    }

    /// The results of the rounds, after one that warms the caches.
    fn repeat<T>(&self, round: impl Fn() -> Result<T>) -> Result<Vec<T>> {
        round()?;
        (0..self.rounds).map(|_| round()).collect()
    }

    fn time(&self, run: &Run) -> f64 {
        if self.cpu_time { run.cpu_seconds } else { run.seconds }
    }
}

pub fn show<T>(label: &str, rounds: &[T], figure: impl Fn(&T) -> f64) {
    let Spread { least, median, most } = Spread::of(rounds.iter().map(figure));
    let places = if median < 100.0 { 2 } else { 0 };
    println!("  {label:<34}{median:10.places$} ({least:.places$} to {most:.places$})");
}

/// Writes a project of at least this many lines, and returns how many it has.
pub fn generate(root: &Path, lines: usize) -> Result<usize> {
    let each = MODULE.lines().count();
    let files = lines.div_ceil(each);
    if root.exists() {
        fs::remove_dir_all(root)?;
    }
    for file in 0..files {
        let directory = root.join(format!("part{}", file / FILES_IN_A_DIRECTORY));
        let text =
            MODULE.replace("This", &file.to_string()).replace("Prior", &((file + files - 1) % files).to_string());
        fs::create_dir_all(&directory)?;
        fs::write(directory.join(format!("module{file}.maxon")), text)?;
    }
    fs::write(
        root.join("main.maxon"),
        "function main() returns ExitCode\n\tprint(\"{run0(1)}\\n\")\n\treturn 0\nend 'main'\n",
    )?;
    Ok(files * each)
}
