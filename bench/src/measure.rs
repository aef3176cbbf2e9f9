//! Runs programs and takes their figures.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::build::{Built, Contender};
use crate::servers::{Server, http, under_own_client};
use crate::workload::{Case, Measure};

const STARTUP_RUNS: u32 = 100;

/// The figures of one run. Less is better.
#[derive(Clone, Copy)]
pub struct Sample {
    /// Seconds, bytes, a share of a processor, or seconds for each request.
    pub cost: f64,
    /// The 99th percentile of a request's seconds.
    pub tail: Option<f64>,
}

pub struct Run {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
    pub output: String,
}

/// For each contender, a sample from each round. Each round starts with another contender.
pub fn interleaved(built: &Built, case: &Case, rounds: u32, cpu_time: bool) -> Result<Vec<Vec<Sample>>> {
    let count = built.contenders.len();
    let (mut samples, mut agreed) = (vec![Vec::new(); count], None);
    for round in 0..if matches!(case.measure, Measure::Memory | Measure::Idle) { 1 } else { rounds as usize } {
        for index in (0..count).map(|offset| (round + offset) % count) {
            let contender = &built.contenders[index];
            let (sample, output) = sample(built, contender, case, cpu_time).context(contender.name)?;
            let (first, expected) = agreed.get_or_insert_with(|| (contender.name, output.clone()));
            ensure!(output == *expected, "{} printed {output:?}, but {first} {expected:?}", contender.name);
            samples[index].push(sample);
        }
    }
    Ok(samples)
}

fn sample(built: &Built, who: &Contender, case: &Case, cpu_time: bool) -> Result<(Sample, String)> {
    let ours = || command(built, who, case);
    match case.measure {
        Measure::Echo | Measure::Idle | Measure::LightHttp => {
            return Ok((under_own_client(built, &mut ours(), case)?, String::new()));
        }
        Measure::Http | Measure::Https => return Ok((http(&mut ours(), case, cpu_time)?, String::new())),
        _ => {}
    }
    let server = built.server.as_ref().map(|server| Server::start(&mut Command::new(server))).transpose()?;
    let port = server.as_ref().map(|server| ("PORT", &server.port));
    let once = |argument: Option<u64>| run(ours().envs(port).args(argument.map(|number| number.to_string())));
    let time = |run: &Run| if cpu_time { run.cpu_seconds } else { run.seconds };
    let first = once(case.argument)?;
    let cost = match case.measure {
        Measure::Reported => {
            let (figure, rest) = first.output.split_once(' ').context("it printed no figure")?;
            return Ok((Sample { cost: figure.parse::<f64>()? / 1e6, tail: None }, rest.to_owned()));
        }
        Measure::Startup => {
            let runs = (0..STARTUP_RUNS).map(|_| once(case.argument).map(|run| time(&run)));
            runs.sum::<Result<f64>>()? / f64::from(STARTUP_RUNS)
        }
        Measure::Memory => {
            (first.peak_bytes - once(Some(1))?.peak_bytes) / case.argument.context("it needs `arguments`")? as f64
        }
        _ => time(&first),
    };
    Ok((Sample { cost, tail: None }, first.output))
}

fn command(built: &Built, who: &Contender, case: &Case) -> Command {
    let mut command = Command::new(&who.program);
    command.current_dir(&built.directory).envs(
        ["MAXON_MAX_PROCS", "GOMAXPROCS", "TOKIO_WORKER_THREADS"].map(|name| (name, case.processors.to_string())),
    );
    command.envs(who.reactor.map(|reactor| ("MAXON_REACTOR", reactor)));
    command
}

pub fn run(command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let (mut output, mut status) = (String::new(), 0);
    child.stdout.take().context("no pipe")?.read_to_string(&mut output)?;
    // SAFETY: all zeros is a valid `rusage`, and both pointers are to locals.
    let (reaped, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage), usage)
    };
    let seconds = start.elapsed().as_secs_f64();
    ensure!(reaped > 0 && status == 0, "{command:?} ended with wait status {status:#x}");
    let cpu_seconds =
        [usage.ru_utime, usage.ru_stime].iter().map(|it| it.tv_sec as f64 + it.tv_usec as f64 / 1e6).sum();
    Ok(Run { seconds, cpu_seconds, peak_bytes: usage.ru_maxrss as f64 * 1024.0, output })
}
