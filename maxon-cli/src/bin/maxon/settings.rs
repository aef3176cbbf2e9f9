//! The flags that say how a program is compiled, and the `Options` and `Toolchain` that they stand for.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use maxon_cli::mir::facts;
use maxon_cli::mir::facts::alias::{AliasAnalysis, AliasOptions, Limits, PointsTo};
use maxon_cli::{Options, Result, Target, Toolchain};

use crate::console::Console;

/// How a program is compiled, whatever is then done with it.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Compilation")]
pub struct Settings {
    /// The machine to compile for [default: this one]
    #[arg(long, value_parser = target_parser())]
    pub target: Option<Target>,
    /// Link against musl, into an executable that needs no other file
    #[arg(long = "static")]
    pub is_static: bool,
    /// Replace the value of a top-level string constant
    #[arg(long = "define", value_name = "NAME=VALUE", value_parser = definition)]
    pub defines: Vec<(String, String)>,
    /// Leave out optimisation, and let a debugger step through the source
    #[arg(long)]
    pub debug: bool,
    /// The program's default reactor; MAXON_REACTOR overrides it [auto, io-uring, polling]
    #[arg(long, value_name = "NAME")]
    pub reactor: Option<String>,
    /// The program's default scheduler; MAXON_SCHEDULER overrides it
    #[arg(long, value_name = "NAME", value_parser = ["native", "may", "sim"])]
    pub scheduler: Option<String>,
    /// Have the program trace its scheduling to stderr, unless MAXON_TRACE names a file
    #[arg(long)]
    pub async_trace: bool,
    /// The C compiler [default: $CC, or cc, or one that suits the target]
    #[arg(long, value_name = "COMMAND")]
    pub cc: Option<String>,
    /// Link this build of maxon-rt in place of the embedded one
    #[arg(long, value_name = "ARCHIVE")]
    pub runtime: Option<PathBuf>,
    #[command(flatten)]
    pub analysis: Analysis,
}

/// What the ownership rules are checked with.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Ownership analysis")]
pub struct Analysis {
    /// Refuse each send and reply that could still stop the program with exit 96
    #[arg(long)]
    pub prove_sends: bool,
    /// Have the program check the alias facts as it runs, and stop with exit 97 at a wrong one
    #[arg(long)]
    pub verify_facts: bool,
    /// The alias analysis that the rules read [default: points-to]
    #[arg(long, value_name = "NAME", value_parser = alias_parser())]
    pub alias: Option<Arc<dyn AliasAnalysis>>,
    /// How many fields and elements deep it tells records apart, from 1 to 12 [default: 12]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=facts::Path::DEEPEST as i64))]
    pub alias_depth: Option<u8>,
    /// How many paths a function's summary may have before its longest are shortened [default: 256]
    #[arg(long, value_name = "N")]
    pub alias_paths: Option<usize>,
}

impl Settings {
    pub fn options(&self) -> Result<Options> {
        // Another runtime may bring reactors of its own.
        if let (Some(reactor), None) = (self.reactor.as_deref(), &self.runtime)
            && !matches!(reactor, "auto" | "io-uring" | "polling")
        {
            return Err(maxon_cli::Error::Usage(format!(
                "there is no reactor `{reactor}`; use auto, io-uring or polling"
            )));
        }
        let Settings { target, is_static, defines, debug, reactor, scheduler, async_trace, .. } = self.clone();
        Ok(Options {
            target: target.unwrap_or_default(),
            is_static,
            defines,
            debug,
            reactor,
            scheduler,
            async_trace,
            alias: self.analysis.alias_options(),
            prove_sends: self.analysis.prove_sends,
            verify_facts: self.analysis.verify_facts,
            ..Options::default()
        })
    }

    pub fn toolchain(&self, console: &Console) -> Result<Toolchain> {
        let toolchain = Toolchain::from_env()?.with_cc(self.cc.as_deref().unwrap_or_default())?;
        Ok(Toolchain { runtime: self.runtime.clone(), observer: console.observer(), ..toolchain })
    }

    /// The toolchain for a program that runs here whatever the target, as a manifest does.
    pub fn own_toolchain(&self, console: &Console) -> Result<Toolchain> {
        let toolchain = self.toolchain(console)?;
        let is_for_here = self.foreign_target().is_none() && !self.is_static;
        Ok(if is_for_here {
            toolchain
        } else {
            Toolchain { observer: toolchain.observer, ..Toolchain::new(toolchain.cache) }
        })
    }

    fn foreign_target(&self) -> Option<&Target> {
        self.target.as_ref().filter(|&target| *target != Target::default())
    }

    /// The words to put before a program in order to run it, which for another machine are `MAXON_RUNNER`.
    pub fn runner(&self) -> Result<Vec<String>> {
        let Some(target) = self.foreign_target() else { return Ok(Vec::new()) };
        let words = std::env::var("MAXON_RUNNER").ok().and_then(|command| shlex::split(&command));
        words.filter(|words| !words.is_empty()).ok_or_else(|| {
            let advice = "set MAXON_RUNNER to a command that can, such as an emulator";
            maxon_cli::Error::Usage(format!("this machine cannot run a program for {}; {advice}", target.name()))
        })
    }
}

impl Analysis {
    fn alias_options(&self) -> AliasOptions {
        let usual = Limits::default();
        let (depth, paths) =
            (self.alias_depth.map_or(usual.depth, usize::from), self.alias_paths.unwrap_or(usual.paths));
        let analysis = self.alias.clone().filter(|analysis| analysis.name() != PointsTo.name());
        AliasOptions { analysis, limits: Limits { depth, paths } }
    }
}

fn alias_parser() -> impl TypedValueParser<Value = Arc<dyn AliasAnalysis>> {
    static SHIPPED: LazyLock<[Arc<dyn AliasAnalysis>; 2]> = LazyLock::new(AliasOptions::shipped);
    let named = |name: String| SHIPPED.iter().find(|analysis| analysis.name() == name).cloned().ok_or("unknown");
    PossibleValuesParser::new(SHIPPED.iter().map(|analysis| analysis.name())).try_map(named)
}

fn target_parser() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.map(|(name, _)| name)).try_map(|name| Target::named(&name).ok_or("unknown"))
}

pub fn definition(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
