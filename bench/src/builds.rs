//! Times the builds of a program of about 5,000 lines, beside its twin in Go: cold, and after two kinds of edit.
//!
//! All times are processor time, that of the C compiler and the linker included. For Go, a cold build is one whose
//! package is not in the cache: its standard library is, as Maxon's runtime is.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::build::Tools;
use crate::compiler::show;
use crate::measure::run;

/// The name that selects these measurements.
pub const NAME: &str = "builds";

const MODULES: usize = 78;
/// How many sizes of record there are.
const SIZES: usize = 6;
const MAXON: &str = include_str!("../compiler/catalog.maxon");
const GO: &str = include_str!("../compiler/catalog.go");

/// What is done to the program before each build. The edits are to its second module, and add up.
const STEPS: [(&str, &str, &str); 3] =
    [("cold", "", ""), ("after a new comment", "// ", "// New.\n// "), ("after a changed line", " * 7 ", " * 9 ")];

pub fn measure(tools: &Tools, rounds: u32) -> Result<()> {
    let scratch = tools.scratch.join(NAME);
    let round = || -> Result<[Vec<f64>; 4]> {
        let (go, expected) = build_go(tools, &scratch)?;
        let ours = |in_one_file, flags: &[&str]| {
            let (times, output) = build_maxon(tools, &scratch, in_one_file, flags)?;
            ensure!(output == expected, "the program prints {output:?}, but its twin {expected:?}");
            Ok(times)
        };
        Ok([go, ours(false, &[])?, ours(true, &[])?, ours(false, &["--debug"])?])
    };
    // This fills Go's cache with its standard library.
    build_go(tools, &scratch)?;
    let rounds = (0..rounds).map(|_| round()).collect::<Result<Vec<_>>>()?;
    for (step, (label, ..)) in STEPS.iter().enumerate() {
        println!("a build of {MODULES} modules, {label}");
        show("Go, seconds", &rounds, |round| round[0][step]);
        for (index, way) in (1..).zip(["a file each", "one file", "--debug"]) {
            show(&format!("{way}, seconds"), &rounds, |round| round[index][step]);
            show("  over Go's", &rounds, |round| round[index][step] / round[0][step]);
        }
    }
    Ok(())
}

/// The modules after the edits up to `step`.
fn modules(template: &str, step: usize) -> Vec<String> {
    let module = |number: usize| {
        let line = |line: &str| match line.contains("spare") && !line.starts_with("//") {
            true => (0..number % SIZES).map(|field| line.replace("spare", &format!("spare{field}"))).collect(),
            false => line.to_owned(),
        };
        template.split_inclusive('\n').map(line).collect::<String>().replace("This", &number.to_string())
    };
    let mut modules: Vec<String> = (0..MODULES).map(module).collect();
    STEPS[..=step].iter().for_each(|(_, old, new)| modules[1] = modules[1].replacen(old, new, 1));
    modules
}

fn emptied(directory: PathBuf) -> Result<PathBuf> {
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    fs::create_dir_all(&directory)?;
    Ok(directory)
}

/// The time of each step, and what the last build prints.
fn time_steps(program: &Path, build: &mut Command, write: impl Fn(usize) -> Result<()>) -> Result<(Vec<f64>, String)> {
    let step = |step| write(step).and_then(|()| Ok(run(build)?.cpu_seconds));
    Ok(((0..STEPS.len()).map(step).collect::<Result<_>>()?, run(&mut Command::new(program))?.output))
}

fn build_maxon(tools: &Tools, scratch: &Path, in_one_file: bool, flags: &[&str]) -> Result<(Vec<f64>, String)> {
    let (project, program) = (emptied(scratch.join("maxon"))?, scratch.join("program"));
    let calls: String = (0..MODULES).map(|number| format!("\tprint(\"{{report{number}(34)}}\\n\")\n")).collect();
    let main = format!("function main() returns ExitCode\n{calls}\treturn 0\nend 'main'\n");
    let mut build = Command::new(&tools.maxon);
    build.arg("build").arg(&project).args(flags).arg("-o").arg(&program);
    time_steps(&program, build.env("MAXON_RUN_CACHE_ROOT", emptied(scratch.join("cache"))?), |step| {
        let mut files = modules(MAXON, step);
        files.push(main.clone());
        if in_one_file {
            // What each file declares for itself needs a name of its own, and nothing is exported.
            let own = |(number, text): (usize, &String)| {
                let aliases = ["Number", "Index", "Items"].into_iter();
                let text = aliases.fold(text.clone(), |text, alias| text.replace(alias, &format!("{alias}{number}")));
                text.replace("export function", "function")
            };
            files = vec![files.iter().enumerate().map(own).collect()];
        }
        write_all(&project, &files, "maxon")
    })
}

fn build_go(tools: &Tools, scratch: &Path) -> Result<(Vec<f64>, String)> {
    let (project, program) = (emptied(scratch.join("go"))?, scratch.join("twin"));
    let calls: String = (0..MODULES).map(|number| format!("\tfmt.Println(report{number}(34))\n")).collect();
    // A constant that no earlier round has had keeps the package from being found in the cache.
    let now = std::time::UNIX_EPOCH.elapsed()?.as_nanos();
    let main = format!("package main\n\nimport \"fmt\"\n\nconst built = {now}\n\nfunc main() {{\n{calls}}}\n");
    fs::write(project.join("go.mod"), "module catalog\n\ngo 1.22\n")?;
    let mut build = Command::new(&tools.go);
    build.args(["build", "-buildvcs=false", "-o"]).arg(&program).current_dir(&project);
    time_steps(&program, build.env("CGO_ENABLED", "0").env("GOTOOLCHAIN", "local"), |step| {
        write_all(&project, &[modules(GO, step), vec![main.clone()]].concat(), "go")
    })
}

fn write_all(project: &Path, files: &[String], extension: &str) -> Result<()> {
    for (number, text) in files.iter().enumerate() {
        fs::write(project.join(format!("module{number}.{extension}")), text)?;
    }
    Ok(())
}
