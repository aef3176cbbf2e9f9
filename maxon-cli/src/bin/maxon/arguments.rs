//! The grammar of the command line. Doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum, ValueHint};
use maxon_cli::mir::facts;
use maxon_cli::mir::facts::alias::{AliasAnalysis, AliasOptions, Limits, PointsTo};
use maxon_cli::{Linkage, Options, Result, Target, Toolchain};

use crate::console::Console;

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} ({}) ({})", env!("CARGO_PKG_VERSION"), env!("MAXON_REVISION"), Target::default().name())
});

/// Compiles Maxon programs to native executables, through C.
#[derive(Parser)]
#[command(name = "maxon", version = VERSION.as_str(), args_override_self = true)]
#[command(after_help = "`maxon FILE [ARGS]...` is short for `maxon execute FILE [ARGS]...`.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Subcommand)]
pub enum Command {
    /// Produce an executable or a C library
    Build(Build),
    /// Report a program's errors without building it
    Check(Check),
    /// Run a source file, a directory, or a task of ./tasks.maxon
    Run(Run),
    /// Run a source file or a directory
    Execute(Run),
    /// Run the `test` declarations in a directory's *.test.maxon files
    Test(Test),
    /// Rewrite source files in the standard layout
    Fmt {
        /// A file or a directory
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Change nothing; exit with 1 if a file is not in that layout
        #[arg(long)]
        check: bool,
    },
    /// Print one of the graphs that the analyses work on, also for a refused program
    Graph(Graph),
    /// Print, export or measure what the analyses know, also for a refused program
    Facts(Facts),
    /// Say what a name may be or hold, and which statements and calls make it so
    Why(Why),
    /// Show the rule behind an error code, with a refused program and its fix
    Explain {
        /// Such as E3005; without one, list them all
        code: Option<String>,
    },
    /// Serve an editor, by the Language Server Protocol on stdin and stdout
    LspServer {
        /// Has no effect: some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Start a project
    Init {
        /// Where; created if need be
        #[arg(default_value = ".")]
        directory: PathBuf,
    },
    /// Show the build caches, or empty them
    Cache { action: Option<CacheAction> },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the version
    Version,
    #[command(external_subcommand)]
    Script(Vec<OsString>),
}

#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// How to write diagnostics
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    /// When to use colour; `auto` heeds NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// How much progress to show: none, error, info, debug or trace
    #[arg(long, global = true, value_name = "[CATEGORY:]LEVEL", value_parser = log_level)]
    pub log: Option<LogLevel>,
}

#[derive(Args, Clone, Default)]
pub struct Build {
    /// Files and directories that form one program, or a target of ./project.maxon
    pub paths: Vec<PathBuf>,
    /// Where to write the result
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Print a stage's result instead; `--emit=c -o DIR` writes a directory that `make` builds
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Stage>,
    /// With `--emit=c -o DIR`, write the runtime as Rust source, which `make` has Cargo build
    #[arg(long, requires = "emit", requires = "output", conflicts_with = "runtime")]
    pub runtime_source: bool,
    /// Write a C library and its header to the directory that -o names, in place of an executable
    #[arg(long, value_name = "KIND", value_parser = linkage_parser())]
    pub lib: Option<Linkage>,
    /// Also write the prepared MIR to OUTPUT.ir
    #[arg(long)]
    pub emit_ir: bool,
    /// Has no effect: there is no debug side file to leave out
    #[arg(long, hide = true)]
    pub no_debug_info: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Check {
    /// Files and directories that form one program
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Print a stage's result
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Stage>,
    /// Check it as a C library, which needs no `main`
    #[arg(long)]
    pub lib: bool,
    /// First rewrite the files with every repair that needs no decision
    #[arg(long, conflicts_with = "emit")]
    pub fix: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args, Default)]
pub struct Run {
    /// What to run, then its arguments
    #[arg(trailing_var_arg = true, value_name = "PATH [ARGS]", value_hint = ValueHint::AnyPath)]
    pub words: Vec<OsString>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Graph {
    /// Files and directories that form one program
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Which graph
    #[arg(long, default_value = "calls")]
    pub kind: GraphKind,
    /// How to write it
    #[arg(long, default_value = "dot")]
    pub format: GraphFormat,
    /// Only this function, and what it leads to
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Only what lies at most this many calls or awaits from that function, or from `main`
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Also show the library's functions, and the records inside its types
    #[arg(long)]
    pub library: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Facts {
    /// Files and directories that form one program; with --stats, also a folder of programs
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// How to write them
    #[arg(long, default_value = "text")]
    pub format: FactsFormat,
    /// Where to write them: a directory for `datalog`, and otherwise a file
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Count what is proved, what is left to run time and what is refused
    #[arg(long)]
    pub stats: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Why {
    /// A variable, parameter or global, and a line at which it is known
    #[arg(value_name = "FILE:LINE:NAME", value_parser = name_at_line)]
    pub name: (PathBuf, u32, String),
    /// Files and directories that form the program [default: FILE]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Test {
    /// The project
    #[arg(default_value = ".")]
    pub directory: PathBuf,
    /// Only tests whose name or file contains one of these, in any case
    #[arg(short = 't', long, value_name = "TEXT", value_delimiter = ',')]
    pub filter: Vec<String>,
    /// Name the tests without compiling them
    #[arg(long)]
    pub list: bool,
    /// Run each test in a process of its own
    #[arg(long)]
    pub isolate: bool,
    /// Start nothing more after this many failures
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    pub bail: Option<NonZeroUsize>,
    /// How long one process may run
    #[arg(long, value_name = "MS", default_value = "5000")]
    pub timeout: NonZeroU64,
    /// Run each test under this many schedules of the `sim` scheduler
    #[arg(long, value_name = "N")]
    pub seeds: Option<NonZeroU64>,
    /// Replay the one schedule of this seed
    #[arg(long, conflicts_with = "seeds")]
    pub seed: Option<u64>,
    /// Count the lines that the tests run, and write them to an lcov file [default: DIRECTORY/.maxon/lcov.info]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, conflicts_with = "list")]
    pub coverage: Option<Option<PathBuf>>,
    /// Leave durations out of the report
    #[arg(long)]
    pub no_timing: bool,
    /// Report in JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub settings: Settings,
}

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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FactsFormat {
    /// For people
    Text,
    /// One object, with a list of rows for each relation
    Json,
    /// A tab-separated file for each relation, and their Soufflé declarations
    Datalog,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    /// The syntax trees
    Ast,
    /// The typed program
    Hir,
    /// The control-flow graphs that the analyses read
    Mir,
    /// The same, as the back end gets them
    PreparedMir,
    /// The C
    C,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Short,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum LogLevel {
    None,
    Error,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphKind {
    /// Which function calls which
    Calls,
    /// Which service awaits which
    Awaits,
    /// In each function, which value owns, borrows, moves or lends which
    Ownership,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphFormat {
    Dot,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CacheAction {
    /// Remove every cached build
    Clear,
}

impl Arguments {
    /// Reads the process's arguments. If they ask for help or make no sense, answers and gives the exit status.
    pub fn read() -> std::result::Result<Arguments, ExitCode> {
        Arguments::try_parse().map_err(|error| {
            match error.get(ContextKind::InvalidArg).map(ToString::to_string) {
                Some(option) if error.kind() == ErrorKind::UnknownArgument && option.starts_with('-') => {
                    let similar = error.get(ContextKind::SuggestedArg);
                    let hint = similar.map(|similar| format!("\n  did you mean {similar}?")).unwrap_or_default();
                    eprintln!("error: unknown option: {option}{hint}");
                }
                _ => drop(error.print()),
            }
            let command = std::env::args_os().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-"));
            match command {
                _ if !error.use_stderr() => ExitCode::SUCCESS,
                Some(command) if command == "test" => ExitCode::from(2),
                _ => ExitCode::FAILURE,
            }
        })
    }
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

fn name_at_line(text: &str) -> std::result::Result<(PathBuf, u32, String), &'static str> {
    let parts = text.rsplit_once(':').and_then(|(place, name)| Some((place.rsplit_once(':')?, name)));
    let parsed = parts.and_then(|((file, line), name)| Some((file.into(), line.parse().ok()?, name.into())));
    parsed.ok_or("write FILE:LINE:NAME, as in main.maxon:12:order")
}

fn target_parser() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.map(|(name, _)| name)).try_map(|name| Target::named(&name).ok_or("unknown"))
}

fn linkage_parser() -> impl TypedValueParser<Value = Linkage> {
    let linkage = |kind: String| if kind == "static" { Linkage::Static } else { Linkage::Shared };
    PossibleValuesParser::new(["static", "shared"]).map(linkage)
}

pub fn definition(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Every category is accepted, and all share one level.
fn log_level(text: &str) -> std::result::Result<LogLevel, String> {
    const CATEGORIES: [&str; 8] = ["compiler", "lexer", "parser", "semantic", "ir", "codegen", "binary", "testing"];
    let (category, level) = text.split_once(':').unwrap_or((CATEGORIES[0], text));
    if !CATEGORIES.contains(&category) {
        return Err(format!("the categories are {}", CATEGORIES.join(", ")));
    }
    LogLevel::from_str(level, true).map_err(|_| "the levels are none, error, info, debug and trace".into())
}
