//! Line coverage, by the C compiler's own instrumentation.
//!
//! A debug build maps its C back to the source with `#line`, so `cc --coverage` counts the lines of the source. Each
//! run adds its counts to files beside the objects, and `gcov` reads those.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use maxon_mir::ir::Origin;
use maxon_syntax::FileId;
use rayon::prelude::*;

use super::toolchain::{Job, Toolchain, command, quoted, words};
use crate::line_marks::line_starts;
use crate::{Compilation, Error, Result, on_compiler_threads};

/// Services count on several threads at once.
const FLAGS: [&str; 2] = ["--coverage", "-fprofile-update=atomic"];

/// An executable that counts the lines that it runs.
#[derive(Debug)]
pub struct Covered<'a> {
    compilation: &'a Compilation,
    executable: PathBuf,
    objects: Vec<PathBuf>,
    gcov: Vec<String>,
}

/// For each file of a project, how often each line that has code was run.
pub type Coverage = BTreeMap<FileId, BTreeMap<u32, u64>>;

impl Compilation {
    /// Builds an executable that counts its lines, in `folder`, which is emptied first.
    ///
    /// # Errors
    /// As [`Compilation::build`], if the options lack `debug` or `coverage`, or if the C compiler has no `gcov` and the
    /// variable `GCOV` names none.
    pub fn build_covered(&self, toolchain: &Toolchain, folder: &Path) -> Result<Covered<'_>> {
        if !self.options.debug || !self.options.coverage {
            return Err(Error::Usage("counting lines takes the options `debug` and `coverage`".into()));
        }
        let program = self.executable_c()?;
        let job = Job::new(toolchain, &program, &self.options, self.extras()?)?;
        let gcov = gcov_of(&job.tools)?;
        if folder.exists() {
            fs::remove_dir_all(folder).map_err(Error::io("remove", folder))?;
        }
        // An object records where its counts go, so it cannot come from the cache.
        let compile = |unit: &maxon_codegen_c::CFile| {
            let place = folder.join(&unit.name);
            fs::create_dir_all(&place).map_err(Error::io("create", &place))?;
            let object = place.join("unit.o");
            job.tools.compile(&program, unit, true, &FLAGS, &object).map(|()| object)
        };
        let objects: Vec<_> = on_compiler_threads(|| program.units.par_iter().map(compile).collect::<Result<_>>())?;
        let executable = folder.join("program");
        job.link_objects(objects.clone(), &executable, &FLAGS)?;
        Ok(Covered { compilation: self, executable, objects, gcov })
    }
}

impl Covered<'_> {
    /// The program to run.
    pub fn executable(&self) -> &Path {
        &self.executable
    }

    /// The counts of all its runs so far. A run that a signal ended has added nothing.
    ///
    /// # Errors
    /// If `gcov` fails.
    pub fn coverage(&self) -> Result<Coverage> {
        let (sources, (program, _)) = (self.compilation.sources(), self.compilation.accepted()?);
        let written = program.functions.values().filter(|function| function.origin == Origin::User);
        let written: Vec<_> = written.filter_map(|function| Some((function.span, function.body()?))).collect();
        let files: BTreeMap<_, _> = written.iter().map(|(span, _)| (sources.path(span.file), span.file)).collect();
        let mut counted = Coverage::new();
        for object in &self.objects {
            for (path, lines) in read_listing(&self.listing(object)?) {
                let Some(&file) = files.get(path) else { continue };
                for (line, count) in lines {
                    *counted.entry(file).or_default().entry(line).or_default() += count;
                }
            }
        }
        let mut coverage = Coverage::new();
        for (extent, body) in written {
            let lines: Vec<u32> =
                line_starts(body, extent, sources).iter().map(|&(_, span)| sources.line(span)).collect();
            let count = |line: &u32| counted.get(&extent.file)?.get(line).copied();
            // A function that nothing calls has no C, so only the MIR knows its lines.
            let in_absence = lines.iter().all(|line| count(line).is_none()).then_some(0);
            let counts = lines.iter().filter_map(|line| Some((*line, count(line).or(in_absence)?)));
            coverage.entry(extent.file).or_default().extend(counts);
        }
        Ok(coverage)
    }

    fn listing(&self, object: &Path) -> Result<String> {
        let problem = match command(&self.gcov).arg("-t").arg(object).env("LC_ALL", "C").output() {
            Ok(output) if output.status.success() => return Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Ok(output) => format!("failed ({}){}", output.status, quoted(&output.stderr)),
            Err(error) => format!("cannot be started: {error}"),
        };
        Err(Error::Usage(format!("`{}` {problem}\nset GCOV to the one for your C compiler", self.gcov.join(" "))))
    }
}

/// The format of the counts changes between versions, so the reader is the one that was installed with the compiler.
fn gcov_of(tools: &Toolchain) -> Result<Vec<String>> {
    if let Some(chosen) = std::env::var("GCOV").ok().filter(|chosen| !chosen.trim().is_empty()) {
        return words("GCOV", &chosen);
    }
    let beside = |compiler: PathBuf| {
        let name = compiler.file_name()?.to_str()?;
        let sibling = |name: &str| compiler.with_file_name(name).display().to_string();
        if name.contains("clang") {
            return Some(vec![sibling("llvm-cov"), "gcov".into()]);
        }
        name.rsplit_once("gcc").map(|(before, after)| vec![sibling(&format!("{before}gcov{after}"))])
    };
    tools.programs().find_map(beside).ok_or_else(|| {
        Error::Usage(format!("coverage takes gcc or clang, and the C compiler is `{}`", tools.cc.join(" ")))
    })
}

/// Reads rows of `COUNT:LINE:TEXT`. A count is `-` for a line with no code and `#####` for one that never ran, and
/// line 0 names the file. A line that several C functions share comes first with their sum, and then once for each.
fn read_listing(listing: &str) -> Vec<(&str, BTreeMap<u32, u64>)> {
    let mut files = Vec::new();
    for row in listing.lines() {
        let [count, line, text] = row.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        match (count.trim().trim_end_matches('*'), line.trim().parse()) {
            (_, Ok(0)) => files.extend(text.strip_prefix("Source:").map(|path| (path, BTreeMap::new()))),
            ("-", _) | (_, Err(_)) => {}
            (count, Ok(line)) => {
                if let Some((_, lines)) = files.last_mut() {
                    lines.entry(line).or_insert(count.parse().unwrap_or(0));
                }
            }
        }
    }
    files
}
