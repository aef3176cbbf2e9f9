//! Builds a workload's programs, each with its language's usual optimised settings.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::workload::{Measure, Workload};

pub struct Tools {
    pub maxon: PathBuf,
    pub go: PathBuf,
    tokio_manifest: PathBuf,
    pub scratch: PathBuf,
}

pub struct Contender {
    pub name: &'static str,
    pub program: PathBuf,
    pub is_maxon: bool,
    pub reactor: Option<&'static str>,
}

pub struct Built {
    /// Maxon's come first.
    pub contenders: Vec<Contender>,
    pub client: Option<PathBuf>,
    /// What the contenders are clients of.
    pub server: Option<PathBuf>,
    /// Where they run.
    pub directory: PathBuf,
}

impl Tools {
    pub fn prepare(bench: &Path, maxon: Option<PathBuf>, go: PathBuf) -> Result<Tools> {
        let target = bench.with_file_name("target");
        let maxon = match maxon {
            Some(given) => given,
            None => {
                eprintln!("Building the compiler in release mode");
                let build = ["build", "--release", "-p", "maxon-cli", "--target-dir"];
                succeed(Command::new(env!("CARGO")).args(build).arg(&target).current_dir(bench))?;
                target.join("release/maxon")
            }
        };
        Ok(Tools { maxon, go, tokio_manifest: bench.join("tokio/Cargo.toml"), scratch: target.join("bench") })
    }

    pub fn build(&self, workload: &Workload) -> Result<Built> {
        let scratch = self.scratch.join(&workload.name);
        std::fs::create_dir_all(&scratch)?;
        let ours = |name, program, reactor| Contender { name, program, is_maxon: true, reactor };
        let mut contenders = if let Some(kernel) = workload.file("kernel.maxon") {
            let hosted = |host: &str| {
                let project = scratch.join(format!("{host}-source"));
                std::fs::create_dir_all(&project)?;
                std::fs::copy(&kernel, project.join("kernel.maxon"))?;
                std::fs::copy(workload.directory.with_file_name(format!("{host}.maxon")), project.join("main.maxon"))?;
                self.maxon(&[project], scratch.join(host))
            };
            vec![ours("Maxon", hosted("direct")?, None), ours("in a service", hosted("in_service")?, None)]
        } else if let Some(job) = workload.file("job.maxon") {
            let sources = [job, workload.directory.with_file_name("host.maxon")];
            vec![ours("Maxon", self.maxon(&sources, scratch.join("maxon"))?, None)]
        } else {
            let source = workload.file("main.maxon").or_else(|| workload.file("main.atoll"));
            let program = self.maxon(&[source.context("it has no Maxon or Atoll source")?], scratch.join("maxon"))?;
            match workload.measure {
                Measure::Echo | Measure::Http | Measure::Https => {
                    ["io-uring", "polling"].map(|name| ours(name, program.clone(), Some(name))).into()
                }
                _ => vec![ours("Maxon", program, None)],
            }
        };
        let peers = [
            ("C", workload.file("main.c").map(|source| c(&source, scratch.join("c")))),
            ("Go", workload.file("main.go").map(|source| self.go(&source, scratch.join("go")))),
            ("Tokio", workload.file("main.rs").map(|_| self.tokio(&workload.name))),
        ];
        for (name, program) in peers {
            contenders.extend(program.transpose()?.map(|program| Contender {
                name,
                program,
                is_maxon: false,
                reactor: None,
            }));
        }
        let client = matches!(workload.measure, Measure::Echo | Measure::Http)
            .then(|| c(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/client.c")), scratch.join("client")))
            .transpose()?;
        let server = workload.file("server.go").map(|source| self.go(&source, scratch.join("server"))).transpose()?;
        if workload.measure == Measure::Https {
            let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost";
            let files = ["-keyout", "key.pem", "-out", "certificate.pem"];
            succeed(Command::new("openssl").args(request.split(' ')).args(files).current_dir(&scratch))?;
        }
        Ok(Built { contenders, client, server, directory: scratch })
    }

    fn maxon(&self, sources: &[PathBuf], program: PathBuf) -> Result<PathBuf> {
        succeed(Command::new(&self.maxon).arg("build").args(sources).arg("-o").arg(&program)).map(|()| program)
    }

    fn go(&self, source: &Path, program: PathBuf) -> Result<PathBuf> {
        let mut go = Command::new(&self.go);
        let cgo = if std::fs::read_to_string(source)?.contains("import \"C\"") { "1" } else { "0" };
        go.args(["build", "-o"]).arg(&program).arg(source).env("CGO_ENABLED", cgo).env("GOTOOLCHAIN", "local");
        go.env("CC", "cc");
        succeed(&mut go).context("the Go peers need Go: install it, or name it with --go").map(|()| program)
    }

    fn tokio(&self, name: &str) -> Result<PathBuf> {
        let (mut cargo, target) = (Command::new(env!("CARGO")), self.scratch.join("tokio"));
        cargo.args(["build", "--quiet", "--release", "--bin", name, "--manifest-path"]).arg(&self.tokio_manifest);
        succeed(cargo.arg("--target-dir").arg(&target)).map(|()| target.join("release").join(name))
    }
}

fn c(source: &Path, program: PathBuf) -> Result<PathBuf> {
    succeed(Command::new("cc").arg("-O2").arg(source).args(["-lm", "-o"]).arg(&program)).map(|()| program)
}

fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
