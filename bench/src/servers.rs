//! Measures a server by putting it under load, on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

use crate::build::Built;
use crate::measure::{Sample, run};
use crate::workload::{Case, Measure};

/// A program that has printed the port on which it listens. Dropping this ends it.
pub struct Server {
    process: Child,
    pub port: String,
}

impl Server {
    pub fn start(command: &mut Command) -> Result<Server> {
        let mut server =
            Server { process: command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?, port: String::new() };
        let line = server.process.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
        server.port = line.context("the server printed no port")?;
        Ok(server)
    }

    fn cpu_seconds(&self) -> f64 {
        let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: both pointers are to locals.
        unsafe {
            libc::clock_getcpuclockid(self.process.id() as libc::pid_t, &mut clock);
            libc::clock_gettime(clock, &mut time);
        }
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // They fail only if it has ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The client checks every reply.
pub fn under_own_client(built: &Built, command: &mut Command, case: &Case) -> Result<Sample> {
    let client = built.client.as_ref().context("no client was built for it")?;
    let server = Server::start(command)?;
    let watched = (case.measure == Measure::Idle).then(|| server.process.id().to_string());
    let connections = case.argument.unwrap_or(1).to_string();
    let protocol = if case.measure == Measure::LightHttp { "http" } else { "echo" };
    let output = run(Command::new(client).arg(protocol).arg(&server.port).arg(connections).args(watched))?.output;
    let (cost, tail) = output.trim().split_once(' ').context("the client printed no figures")?;
    Ok(Sample { cost: cost.parse()?, tail: Some(tail.parse()?) })
}

pub fn http(command: &mut Command, case: &Case, cpu_time: bool) -> Result<Sample> {
    let server = Server::start(command)?;
    let scheme = if case.measure == Measure::Https { "https" } else { "http" };
    let mut wrk = Command::new("wrk");
    wrk.args(["--threads=1", "--duration=1s", "--script", concat!(env!("CARGO_MANIFEST_DIR"), "/src/figures.lua")]);
    wrk.arg(format!("--connections={}", case.argument.unwrap_or(1)))
        .arg(format!("{scheme}://127.0.0.1:{}/", server.port));
    let output = run(&mut wrk).context("the HTTP workloads need `wrk`")?.output;
    let figures: Result<Vec<f64>, _> = output.lines().last().unwrap_or("").split(' ').map(str::parse).collect();
    let Ok(&[requests, seconds, tail, 0.0]) = figures.as_deref() else { anyhow::bail!("requests failed:\n{output}") };
    Ok(Sample { cost: if cpu_time { server.cpu_seconds() } else { seconds } / requests, tail: Some(tail) })
}
